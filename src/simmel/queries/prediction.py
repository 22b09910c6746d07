"""The answers of `predict` and `counterfactual`."""

import functools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

from simmel.core.errors import SimmelError, unknown
from simmel.core.estimates import Estimate, ExactRows, label
from simmel.core.interventions import Intervention, spell
from simmel.core.model import Evidence, Model, Quantity, Sampling
from simmel.core.reports import Report, Sheet
from simmel.queries.asking import footer, origin_of, provenance, rows_of, shortened

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_ROWS_SHOWN = 30


class Question(NamedTuple):
    """What was asked."""

    query: str
    model: Model
    target: str
    see: Evidence
    intervention: Intervention
    sampling: Sampling
    definition: str

    def title(self, *, with_evidence: bool = True) -> str:
        evidence = f", given {shortened(spell(self.see))}" if self.see and with_evidence else ""
        if self.query == "counterfactual":
            return f"{self.target}, as it would have been under {self.intervention}{evidence}"
        by = f", by {self.model.reasoner}" if hasattr(self.model, "reasoner") else ""
        return self.target + (f", after {self.intervention}" if self.intervention else "") + evidence + by

    def to_dict(self) -> dict[str, Any]:
        asked = {"query": self.query, "kind": self.model.kind, "target": self.target, "see": dict(self.see)}
        return asked | {"intervention": self.intervention.to_dict()} | origin_of(self.model)


def summary(found: Estimate) -> dict[str, Any]:
    shares: dict[str, Any] = {"distribution": dict(found.distribution)} if found.distribution else {}
    return shares if found.mean is None else shares | {"mean": found.mean, "sd": found.sd}


@dataclass(frozen=True, repr=False)
class Prediction(Report):
    """The distribution of a target. `answer[value]` is one value's probability."""

    question: Question
    estimate: Estimate
    quantity: Quantity

    @property
    def distribution(self) -> Mapping[str, float]:
        """Value -> probability. Truth values are "true" and "false". Empty for a continuous target."""
        return self.estimate.distribution

    @property
    def probability(self) -> float:
        """The probability that a yes-or-no target is true."""
        if "true" not in self.distribution:
            raise SimmelError(f"{self.question.target} is not true or false; see `distribution`, or `mean` and `sd`")
        return self.distribution["true"]

    @property
    def mean(self) -> float | None:
        return self.estimate.mean

    @property
    def sd(self) -> float | None:
        return self.estimate.sd

    @property
    def credible_interval(self) -> tuple[float, float] | None:
        """The central 95% of a continuous target."""
        return self.estimate.credible_interval

    @property
    def standard_error(self) -> float:
        return self.estimate.standard_error

    @property
    def representatives(self) -> Sequence[Estimate]:
        """Estimates that show every way in which the answer was reached."""
        return [self.estimate]

    def __getitem__(self, value: object) -> float:
        if label(value) not in self.distribution:
            raise unknown(f"value of {self.question.target}:", value, self.distribution)
        return self.distribution[label(value)]

    def to_dict(self) -> dict[str, Any]:
        found, question = self.estimate, self.question
        errors: dict[str, Any] = {"standard_error": found.standard_error}
        if found.distribution:
            errors["intervals"] = {value: list(found.interval(value)) for value in found.distribution}
        if interval := found.credible_interval:
            errors["credible_interval"] = list(interval)
        checks = {"diagnostics": dict(found.diagnostics)} if found.diagnostics else {}
        facts = provenance([found], question.sampling, question.definition)
        return question.to_dict() | summary(found) | errors | facts | checks

    def sheet(self) -> Sheet:
        found, notes = self.estimate, [*self._notes(), footer(self.to_dict())]
        if not found.distribution:
            row = [self.question.target, f"{found.mean:.6g}", f"{found.sd:.4g}", f"{found.standard_error:.2g}"]
            if found.sd and (interval := found.credible_interval):
                notes.insert(0, f"95% of it lies from {interval[0]:.4g} to {interval[1]:.4g}.")
            return Sheet(self.question.title(), ["target", "mean", "SD", "standard error"], [row], notes)
        if found.mean is not None:
            notes.insert(0, f"Mean {found.mean:.6g}, SD {found.sd:.4g}.")
        if found.is_exact:
            rows = [[value, f"{p:.6g}"] for value, p in found.distribution.items()]
            return Sheet(self.question.title(), ["value", "probability"], rows, notes)
        digits = max(3, len(str(found.samples)) // 2 + 1)
        rows = [
            [value, f"{p:.{digits}f}", " to ".join(f"{end:.{digits}f}" for end in found.interval(value))]
            for value, p in found.distribution.items()
        ]
        return Sheet(self.question.title(), ["value", "probability", "95% interval"], rows, notes)

    def _notes(self) -> list[str]:
        return []

    def figure(self) -> "Figure":
        from simmel.views.drawers import Subject
        from simmel.views.queries.answers import prediction_figure

        asked = self.question
        subject = Subject.of(asked.title(), asked.model, asked.target, asked.sampling)
        return prediction_figure(subject, self.estimate, self.quantity)


@dataclass(frozen=True, repr=False)
class Counterfactual(Prediction):
    """The distribution of a target in an imagined world. `actual` is the answer for the world as it was."""

    actual: Prediction

    def to_dict(self) -> dict[str, Any]:
        return super().to_dict() | {"actual": summary(self.actual.estimate)}

    def _notes(self) -> list[str]:
        found = self.actual.estimate
        if not found.distribution:
            return [f"In the actual world: {found.mean:.6g}" + (f" (SD {found.sd:.4g})." if found.sd else ".")]
        shares = [value if p == 1 else f"{value} ({p:.3g})" for value, p in found.distribution.items() if p]
        return [f"In the actual world: {', '.join(shares)}."]

    def figure(self) -> "Figure":
        from simmel.views.drawers import Subject
        from simmel.views.queries.answers import prediction_figure

        asked = self.question
        subject = Subject.of(asked.title(), asked.model, asked.target, asked.sampling)
        return prediction_figure(subject, self.estimate, self.quantity, (self.actual.estimate, self.actual.quantity))


@dataclass(frozen=True, repr=False)
class Predictions(Report):
    """An answer for each row of evidence. In `to_dict`, each number is a list with an entry for each row."""

    question: Question
    estimates: Sequence[Estimate]

    @functools.cached_property
    def _columns(self) -> dict[str, Any]:
        if isinstance(self.estimates, ExactRows):
            return self.estimates.columns()
        values = dict.fromkeys(value for found in self.estimates for value in found.distribution)
        distribution = {value: [found.distribution.get(value, 0.0) for found in self.estimates] for value in values}
        columns: dict[str, Any] = {"distribution": distribution} if distribution else {}
        if self.estimates[0].credible_interval:
            columns["credible_interval"] = [list(found.credible_interval or ()) for found in self.estimates]
        keys = [key for key in ("mean", "sd", "standard_error") if getattr(self.estimates[0], key) is not None]
        return columns | {key: [getattr(found, key) for found in self.estimates] for key in keys}

    @property
    def distribution(self) -> dict[str, list[float]]:
        return dict(self._columns.get("distribution", {}))

    @property
    def representatives(self) -> Sequence[Estimate]:
        return self.estimates[:1] if isinstance(self.estimates, ExactRows) else self.estimates

    def __len__(self) -> int:
        return len(self.estimates)

    def __getitem__(self, value: object) -> list[float]:
        distribution = self.distribution
        if label(value) not in distribution:
            raise unknown(f"value of {self.question.target}:", value, distribution)
        return distribution[label(value)]

    def to_dict(self) -> dict[str, Any]:
        question = self.question
        return (
            question.to_dict()
            | self._columns
            | provenance(self.representatives, question.sampling, question.definition)
        )

    def _labels(self) -> list[str]:
        return [spell(row) for row in rows_of(self.question.see, _ROWS_SHOWN)]

    def sheet(self) -> Sheet:
        facts = self.to_dict()
        columns = facts.get("distribution") or {"mean": facts["mean"], "SD": facts["sd"]}
        if facts["samples"]:
            columns = columns | {"standard error": facts["standard_error"]}
        rows = [
            [seen, *(f"{column[row]:.4g}" for column in columns.values())] for row, seen in enumerate(self._labels())
        ]
        more = (
            [f"The first {len(rows)} of {len(self):,} rows; to_dict() has them all."] if len(rows) < len(self) else []
        )
        return Sheet(self.question.title(with_evidence=False), ["given", *columns], rows, [*more, footer(facts)])

    def figure(self) -> "Figure":
        from simmel.views.queries.answers import rows_figure

        return rows_figure(self.question.title(with_evidence=False), self._labels(), self.estimates)
