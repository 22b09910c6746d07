"""The answer of `explain`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from simmel.core.errors import unknown
from simmel.core.estimates import Estimate
from simmel.core.interventions import Intervention
from simmel.core.model import Situation
from simmel.core.reports import Report, Sheet
from simmel.queries.asking import footer, provenance
from simmel.queries.aspects import ASPECTS, Measure
from simmel.queries.prediction import Question

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True, repr=False)
class Explanation(Report):
    """The aspects of causation for each candidate. `answer["A"]["whether"]` is one of them."""

    question: Question
    measures: Mapping[str, Mapping[str, Measure]]
    actual: Estimate
    alternatives: tuple[str, ...]
    alternatives_to: Mapping[str, Sequence[str]]
    weights: Mapping[str, float]
    estimates: Sequence[Estimate]
    situation: Situation

    @property
    def causes(self) -> dict[str, dict[str, float]]:
        """Candidate -> the five aspects, from 0 to 1, and the score, from 0 to 100."""
        return {cause: {name: m.value for name, m in row.items()} for cause, row in self.measures.items()}

    @property
    def standard_errors(self) -> dict[str, dict[str, float]]:
        return {cause: {name: m.error for name, m in row.items()} for cause, row in self.measures.items()}

    @property
    def outcome(self) -> str | None:
        """The target's actual value, or None if the evidence leaves it open."""
        return next((value for value, p in self.actual.distribution.items() if p > 1 - 1e-12), None)

    @property
    def verb(self) -> str:
        """What a high score means: "prevented" if the target did not come true, and otherwise "caused"."""
        return "prevented" if self.outcome == "false" else "caused"

    def __getitem__(self, candidate: str) -> dict[str, float]:
        if candidate not in self.measures:
            raise unknown("candidate", candidate, self.measures)
        return self.causes[candidate]

    def to_dict(self) -> dict[str, Any]:
        question, errors = self.question, self.standard_errors
        return {
            **{key: value for key, value in question.to_dict().items() if key != "intervention"},
            "outcome": self.outcome,
            "verb": self.verb,
            "causes": self.causes,
            "standard_errors": errors,
            "standard_error": max(row[name] for row in errors.values() for name in ASPECTS),
            "alternatives": list(self.alternatives),
            "alternatives_to": {cause: list(others) for cause, others in self.alternatives_to.items()},
            "weights": dict(self.weights),
            **provenance(self.estimates, question.sampling, question.definition),
        }

    def _title(self) -> str:
        value = "" if self.outcome in ("true", "false", None) else f" to be {self.outcome}"
        return f"What {self.verb} {self.question.target!r}{value}?"

    def sheet(self) -> Sheet:
        facts = self.to_dict()
        rows = [
            [cause, *(f"{row[name]:.3f}" for name in ASPECTS), f"{row['score']:.1f}"]
            for cause, row in self.causes.items()
        ]
        error = (
            f" Standard errors of the aspects are at most {facts['standard_error']:.2g}." if facts["samples"] else ""
        )
        notes = [f"Definition {facts['definition']}.{error}", footer(facts)]
        if self.outcome is None:
            notes.insert(0, "The evidence leaves the outcome open, so this averages over the ways it could have gone.")
        return Sheet(self._title(), ["candidate", *ASPECTS, "score"], rows, notes)

    def figure(self) -> "Figure":
        from simmel.views.drawers import Subject
        from simmel.views.queries.answers import explanation_figure

        asked = self.question
        return explanation_figure(
            Subject.of(self._title(), asked.model, asked.target, asked.sampling),
            self.measures,
            self.actual,
            lambda cause: self.situation.imagine(asked.target, Intervention(remove=cause)),
        )
