"""The answer of `infer` with particles: beliefs and surprise as a clip unfolds."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, cast

from simmel.core import limits
from simmel.core.errors import SimmelError
from simmel.core.following import Curves, Followable, Followed
from simmel.core.kinds import noun
from simmel.core.reports import Sheet
from simmel.queries.asking import footer, row_count
from simmel.queries.infer import Inference
from simmel.queries.prediction import Prediction, Question

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MOST_PARTICLES, MOST_MOVES, _MOVES = 100_000, 100, 4
_ROWS_SHOWN, _COLUMNS_SHOWN = 25, 6
_DEFINITION = "P(each target | do, all that was seen up to each time)"


@dataclass(frozen=True, repr=False)
class Unfolding(Inference):
    """The posterior at the end, and how it came about. Each curve has an entry for each of `times`.

    The first entry is from before anything was seen.
    """

    followed: Followed

    @property
    def times(self) -> list[float]:
        return self.followed.times

    @property
    def timeline(self) -> dict[str, Any]:
        """Variable -> value -> probabilities; or for a continuous one, its `mean`, `sd`, `low` and `high`."""
        return dict(self.followed.timeline)

    @property
    def places(self) -> dict[str, Curves]:
        """Where each body is believed to be at each moment, seen or not: `places["ball.x"]["mean"]`."""
        return dict(self.followed.places)

    @property
    def surprise(self) -> list[float]:
        """Minus the log of how likely each moment's evidence was, against a perfect match, in nats."""
        return self.followed.surprise

    @property
    def violations(self) -> list[dict[str, Any]]:
        """The `time` of each thing that could not be explained, and `what` it was."""
        return [own._asdict() for own in self.followed.violations]

    def to_dict(self) -> dict[str, Any]:
        own = {key: getattr(self, key) for key in ("times", "places", "surprise", "violations")}
        return super().to_dict() | own

    def _columns(self) -> Iterator[tuple[str, list[str]]]:
        for name, curves in self.timeline.items():
            if not self.posterior[name]:
                yield name, [f"{mean:.4g} ± {sd:.2g}" for mean, sd in zip(curves["mean"], curves["sd"], strict=True)]
            values = ["true"] if "true" in curves else list(self.posterior[name])
            yield from ((f"{name} = {value}", [f"{p:.3f}" for p in curves[value]]) for value in values)

    def sheet(self) -> Sheet:
        columns, count = dict(list(self._columns())[:_COLUMNS_SHOWN]), len(self.times)
        peak = self.surprise.index(max(self.surprise))
        shown = sorted({*range(0, count, math.ceil(count / _ROWS_SHOWN)), peak, count - 1})
        rows = [
            [f"{self.times[at]:.4g}" if at else "before", *(own[at] for own in columns.values())]
            + [f"{self.surprise[at]:.1f}"] * bool(at)
            + [""] * (not at)
            for at in shown
        ]
        notes = [f"At {time:.4g} s, {what}." for time, what in self.followed.violations[:_ROWS_SHOWN]]
        notes = notes or ["Everything that was seen could be explained."]
        notes += [f"{len(shown) - 1} of {count - 1} moments; to_dict() has them all."] * (len(shown) < count)
        return Sheet(self._title, ["time", *columns, "surprise"], rows, [*notes, footer(self.to_dict())])

    @property
    def _title(self) -> str:
        return f"{self.question.title(with_evidence=False)}, as the clip unfolds"

    def figure(self) -> "Figure":
        from simmel.views.queries.unfolding import unfolding_figure

        return unfolding_figure(self._title, self.followed)


def unfold(question: Question, targets: Sequence[str] | None, particles: int, moves: int | None) -> Unfolding:
    model, count = question.model, limits.whole_number("particles", particles, 1, MOST_PARTICLES)
    if not hasattr(model, "follow"):
        raise SimmelError(f"particles: {noun(model.kind)} has no clip to follow; leave it out")
    if row_count(question.see) or targets == ():
        raise SimmelError(
            "particles: needs a target or the default ones, and one value for each name in see, not lists"
        )
    question = question._replace(sampling=question.sampling._replace(samples=count), definition=_DEFINITION)
    moves = limits.whole_number("moves", _MOVES if moves is None else moves, 0, MOST_MOVES)
    followed = cast(Followable, model).follow(targets, question.see, question.intervention, question.sampling, moves)
    parts = {name: Prediction(question._replace(target=name), *own) for name, own in followed.final.items()}
    return Unfolding(question, parts, followed)
