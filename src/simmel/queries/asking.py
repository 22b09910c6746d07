"""What every query does first, and what every answer says about how it was reached."""

from collections.abc import Sequence
from typing import Any

from simmel.core.errors import ImpossibleError, SimmelError, brief, located, unknown
from simmel.core.estimates import EXACT, Estimate
from simmel.core.interventions import NOTHING, Intervention, Names, is_blank, names, spell
from simmel.core.kinds import noun
from simmel.core.model import Evidence, Model, Sampling
from simmel.core.version import __version__

Do = Evidence | Intervention | None

SAMPLES = 1000
_EVIDENCE_LETTERS = 400


def _check_model(model: Model, sampling: Sampling) -> None:
    if not hasattr(model, "forecast"):
        raise SimmelError(f"expected a model, not {brief(model)}; make one with simmel.load")
    if sampling.method is not None and sampling.method not in (methods := getattr(model, "methods", ())):
        raise unknown(f"method for this {model.kind}:", sampling.method, methods)


def watching(model: Model, path: Any) -> Model:
    """The model, with the path as evidence if there is one."""
    if path is None or not hasattr(model, "forecast"):
        return model
    if not hasattr(model, "watching"):
        raise SimmelError(f"path: {noun(model.kind)} has no moves; give its evidence with see")
    watched: Model = model.watching(path)
    return watched


def target_of(model: Model, target: Names | None) -> str:
    """The target, or the model's own if none is named. Several make one, with commas between them."""
    target = model.target if target is None else target
    if target is None:
        raise SimmelError("target: none was given, and the model has none of its own")
    return target if isinstance(target, str) else ", ".join(names("target", target))


class asking(located):  # noqa: N801 (like `located`)
    """Check the model. Errors inside the block name its file, and the evidence if that is impossible."""

    def __init__(self, model: Model, see: Evidence, sampling: Sampling) -> None:
        _check_model(model, sampling)
        self._place, self._see = model.source, see

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        if isinstance(error, ImpossibleError):
            rows = rows_of(self._see)
            evidence = f"row {error.row + 1}: see: {spell(rows[error.row])}" if rows else f"see: {spell(self._see)}"
            evidence = evidence if self._see else "the evidence"
            raise SimmelError(": ".join(filter(None, [self._place, f"{shortened(evidence)} {error}"]))) from None
        super().__exit__(kind, error, traceback)


def shortened(text: str) -> str:
    return text if len(text) <= _EVIDENCE_LETTERS else f"{text[:_EVIDENCE_LETTERS]}..."


def row_count(see: Evidence) -> int:
    """How many rows evidence with lists has, or 0 if it has no lists."""
    lengths = {name: len(value) for name, value in see.items() if isinstance(value, list)}
    if lengths and (len(set(lengths.values())) > 1 or 0 in lengths.values()):
        raise SimmelError(f"see: lists must have one length, above zero, but the lengths are {spell(lengths)}")
    return next(iter(lengths.values()), 0)


def rows_of(see: Evidence, most: int | None = None) -> list[dict[str, Any]]:
    """The rows of evidence that has lists. A single value stands in every row, and a blank cell was not seen."""

    def seen(row: int) -> dict[str, Any]:
        cells = {name: value[row] if isinstance(value, list) else value for name, value in see.items()}
        return {name: cell for name, cell in cells.items() if not (is_blank(cell) and isinstance(see[name], list))}

    return list(map(seen, range(row_count(see))[:most]))


def intervention_of(do: Do, remove: Names | None) -> Intervention:
    if isinstance(do, Intervention):
        return do + Intervention(remove=remove, time=do.time)
    return NOTHING if do is None and remove is None else Intervention(do, remove)


def method_of(estimates: Sequence[Estimate]) -> str:
    """The ways in which the estimates were sampled, or "exact" if none was."""
    return " and ".join(sorted({found.method for found in estimates} - {EXACT})) or EXACT


def provenance(estimates: Sequence[Estimate], sampling: Sampling, definition: str) -> dict[str, Any]:
    """The keys that every answer has, apart from its standard error."""
    sampled = [found for found in estimates if not found.is_exact]
    warnings = sorted({found.diagnostics["warning"] for found in estimates if "warning" in found.diagnostics})
    notes = sorted({found.diagnostics["note"] for found in estimates if "note" in found.diagnostics})
    return {key: texts[0] for key, texts in (("warning", warnings), ("note", notes)) if texts} | {
        "method": method_of(estimates),
        "seed": sampling.seed,
        "samples": max((found.samples for found in sampled), default=0),
        "effective_samples": min((found.effective_samples for found in sampled), default=None),
        "definition": definition,
        "version": __version__,
    }


def origin_of(model: object) -> dict[str, Any]:
    """What an answer adds if its model is a trained network, with a `note` on how good that is."""
    return {"learned": model.origin} if hasattr(model, "origin") else {}


def footer(facts: dict[str, Any]) -> str:
    """`provenance` in words."""
    warning = f"Warning: {facts['warning']}. " if "warning" in facts else ""
    warning += "".join(f"{own['note']} " for own in (facts, facts.get("learned", {})) if "note" in own)
    if facts["method"] == EXACT:
        return f"{warning}Exact. Simmel {facts['version']}."
    worth = round(facts["effective_samples"])
    effective = f" (worth {worth:,})" if worth < facts["samples"] else ""
    samples = f"{facts['samples']:,} samples{effective}"
    return f"{warning}By {facts['method']}: {samples}, seed {facts['seed']}. Simmel {facts['version']}."
