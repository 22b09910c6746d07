"""What every query does first, and what every answer says about how it was reached."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from simmel.core.errors import SimmelError, brief, located
from simmel.core.estimates import EXACT, Estimate, NoSupportError
from simmel.core.interventions import Intervention, Names, spell
from simmel.core.model import Evidence, Model, Sampling
from simmel.core.version import __version__

Do = Evidence | Intervention | None

SAMPLES = 1000


@contextmanager
def asking(model: Model, target: str | None) -> Iterator[str]:
    """Give the target, or the model's own if none is named. Errors inside the block name the model's file."""
    if not isinstance(model, Model):
        raise SimmelError(f"expected a model, not {brief(model)}; make one with simmel.load")
    with located(model.source):
        target = model.target if target is None else target
        if target is None:
            raise SimmelError("target: none was given, and the model has none of its own")
        if not isinstance(target, str):
            raise SimmelError(f"target: expected a name or an expression, not {brief(target)}")
        yield target


@contextmanager
def given(see: Evidence) -> Iterator[None]:
    """Name the evidence if no sample inside the block agrees with it."""
    try:
        yield
    except NoSupportError as error:
        raise SimmelError(f"see: {spell(see)} is impossible or too rare to sample: {error}") from None


def intervention_of(do: Do, remove: Names | None) -> Intervention:
    if not isinstance(do, Intervention):
        return Intervention(do, remove)
    return do + Intervention(remove=remove, time=do.time)


def method_of(estimates: Sequence[Estimate]) -> str:
    """The ways in which the estimates were sampled, or "exact" if none was."""
    return " and ".join(sorted({found.method for found in estimates} - {EXACT})) or EXACT


def provenance(estimates: Sequence[Estimate], sampling: Sampling, definition: str) -> dict[str, Any]:
    """The keys that every answer has, apart from its standard error."""
    sampled = [found for found in estimates if not found.is_exact]
    return {
        "method": method_of(estimates),
        "seed": sampling.seed,
        "samples": max((found.samples for found in sampled), default=0),
        "effective_samples": min((found.effective_samples for found in sampled), default=None),
        "definition": definition,
        "version": __version__,
    }


def footer(facts: dict[str, Any]) -> str:
    """`provenance` in words."""
    if facts["method"] == EXACT:
        return f"Exact. Simmel {facts['version']}."
    worth = round(facts["effective_samples"])
    effective = f" (worth {worth:,})" if worth < facts["samples"] else ""
    samples = f"{facts['samples']:,} samples{effective}"
    return f"By {facts['method']}: {samples}, seed {facts['seed']}. Simmel {facts['version']}."
