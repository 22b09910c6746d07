"""What hidden things explain what was seen?"""

import functools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, cast

from simmel.core.errors import SimmelError, unknown
from simmel.core.estimates import Estimate
from simmel.core.estimation import estimate
from simmel.core.interventions import Names, assignments, names
from simmel.core.kinds import noun, refusal
from simmel.core.model import Evidence, Inferable, Model, Quantity, Sampling
from simmel.core.reports import Report, Sheet
from simmel.queries.asking import SAMPLES, Do, asking, footer, intervention_of, provenance, row_count, rows_of, watching
from simmel.queries.predict import predict
from simmel.queries.prediction import Prediction, Predictions, Question

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_DEFINITION = "P(each target | do, see), where see is observed after do"
_LINES_SHOWN = 200
_ROWS_SHOWN = 30


@dataclass(frozen=True, repr=False)
class Inference(Report):
    """The posterior of each hidden thing. `answer["rain"]` is one of them, as `predict` would give it."""

    question: Question
    parts: Mapping[str, Prediction | Predictions]

    @property
    def posterior(self) -> dict[str, dict[str, Any]]:
        """Variable -> value -> probability, or a list of them for rows of evidence. Empty for a continuous variable."""
        return {name: dict(part.distribution) for name, part in self.parts.items()}

    @functools.cached_property
    def timeline(self) -> dict[str, dict[str, list[float]]]:
        """For an agent: variable -> value -> probability at the start and after each step."""
        quantities = {name: part.quantity for name, part in self.parts.items() if isinstance(part, Prediction)}
        rows = {name: q.timeline(self.question.sampling) for name, q in quantities.items() if hasattr(q, "timeline")}
        return {name: found.columns()["distribution"] for name, found in rows.items() if found}

    def __getitem__(self, name: str) -> Prediction | Predictions:
        if name not in self.parts:
            raise unknown("target", name, self.parts)
        return self.parts[name]

    def _estimates(self) -> list[Estimate]:
        return [found for part in self.parts.values() for found in part.representatives]

    def to_dict(self) -> dict[str, Any]:
        question, each = self.question, {name: part.to_dict() for name, part in self.parts.items()}
        facts = question.to_dict() | {"target": list(each), "posterior": self.posterior}
        facts |= {"timeline": self.timeline} if self.timeline else {}
        for key, plural in (
            ("mean", "mean"),
            ("sd", "sd"),
            ("credible_interval", "credible_intervals"),
            ("standard_error", "standard_errors"),
            ("diagnostics", "diagnostics"),
        ):
            if found := {name: part[key] for name, part in each.items() if key in part}:
                facts[plural] = found
        facts["standard_error"] = max(found.standard_error for found in self._estimates())
        return facts | provenance(self._estimates(), question.sampling, question.definition)

    def sheet(self) -> Sheet:
        facts, rows = self.to_dict(), rows_of(self.question.see, _ROWS_SHOWN)
        lines = [line for name, part in self.parts.items() for line in _lines(name, part, facts["samples"] > 0)]
        column = "probability" if all(self.posterior.values()) else "posterior"
        header = [f"row {number}" for number in range(1, len(rows) + 1)] or [column]
        header += ["standard error"] if facts["samples"] else []
        notes = [f"The first {_LINES_SHOWN} of {len(lines):,} lines; to_dict() has them all."] * (
            len(lines) > _LINES_SHOWN
        )
        notes += [f"The first {len(rows)} rows of evidence."] * (len(rows) < row_count(self.question.see))
        title = self.question.title(with_evidence=not rows)
        return Sheet(title, ["variable", *header], lines[:_LINES_SHOWN], [*notes, footer(facts)])

    def figure(self) -> "Figure":
        from simmel.views.drawers import Subject
        from simmel.views.queries.posteriors import posterior_figure

        asked, first = self.question, next(iter(self.parts.values()))
        if len(self.parts) == 1 or isinstance(first, Predictions):
            if len(self.parts) > 1:
                raise SimmelError("plot: with rows of evidence, draw one target at a time")
            return first.figure()
        parts = {
            name: (part.estimate, part.quantity) for name, part in self.parts.items() if isinstance(part, Prediction)
        }
        return posterior_figure(Subject.of(asked.title(), asked.model, asked.target, asked.sampling), parts)


def _spread(found: Estimate) -> str:
    interval = found.credible_interval
    middle = f", 95% from {interval[0]:.4g} to {interval[1]:.4g}" if interval else ""
    return f"mean {found.mean:.4g}, SD {found.sd:.4g}{middle}"


def _lines(name: str, part: Prediction | Predictions, with_errors: bool) -> list[list[str]]:
    shown = [part.estimate] if isinstance(part, Prediction) else list(part.estimates[:_ROWS_SHOWN])
    if not shown[0].distribution:
        error = [f"{max(found.standard_error for found in shown):.2g}"] * with_errors
        return [[name, *map(_spread, shown), *error]]
    return [
        [f"{name} = {value}", *(f"{found.distribution.get(value, 0):.4g}" for found in shown)]
        + [f"{max(found.error(value) for found in shown):.2g}"] * with_errors
        for value in part.distribution
    ]


def infer(
    model: Model,
    target: Names | None = None,
    see: Evidence | None = None,
    path: Sequence[Any] | None = None,
    *,
    do: Do = None,
    remove: Names | None = None,
    samples: int = SAMPLES,
    seed: int = 0,
    workers: int | None = None,
    method: str | None = None,
    particles: int | None = None,
    moves: int | None = None,
) -> Inference:
    """The posterior distribution of each hidden thing, given evidence.

    Args:
        model, see, do, remove, samples, seed, workers, method: as for `predict`.
        target: one name or several. The default is everything that is hidden.
        path: the moves that an agent was seen to make.
        particles: follow a scene's evidence through time with so many, in place of `samples`, and give a timeline.
        moves: how many Metropolis steps each particle takes after a resampling; 4 by default.
    """
    sampling, see = Sampling.checked(samples, seed, workers, method), assignments("see", see)
    with asking(model := watching(model, path), see, sampling):
        if not hasattr(model, "posterior"):
            raise refusal(f"{noun(model.kind)} has nothing hidden to infer", model)
        targets, intervention = None if target is None else names("target", target), intervention_of(do, remove)
        title = "What is hidden" if targets is None else ", ".join(targets)
        question = Question("infer", model, title, see, intervention, sampling, _DEFINITION)
        if particles is not None:
            from simmel.queries.unfolding import unfold

            return unfold(question, targets, particles, moves)
        if moves is not None:
            raise SimmelError("moves: are those of a particle filter; give particles too")
        first_row = rows_of(see, 1)
        quantities = cast(Inferable, model).posterior(targets, first_row[0] if first_row else see, intervention)
        if not quantities:
            raise SimmelError("target: nothing is left to infer")
        if not first_row:
            return Inference(question, _solved(question, quantities))
    options: dict[str, Any] = sampling._asdict()
    spelled = {name: getattr(quantity, "as_target", name) for name, quantity in quantities.items()}
    return Inference(
        question, {name: predict(model, own, see, intervention, **options) for name, own in spelled.items()}
    )


def _solved(question: Question, quantities: Mapping[str, Quantity]) -> dict[str, Prediction | Predictions]:
    found = zip(quantities.items(), estimate(list(quantities.values()), question.sampling), strict=True)
    return {name: Prediction(question._replace(target=name), one, quantity) for (name, quantity), one in found}
