"""How close did it come to going the other way?"""

import itertools
from collections.abc import Callable
from dataclasses import dataclass
from numbers import Real
from typing import TYPE_CHECKING, Any

import numpy as np

from simmel.core import limits
from simmel.core.errors import SimmelError, brief, located
from simmel.core.estimation import estimate
from simmel.core.interventions import Intervention, assignments
from simmel.core.kinds import noun, refusal
from simmel.core.model import Evidence, Model, Sampling, Situation, Tunable
from simmel.core.reports import Report, Sheet
from simmel.core.running import progress
from simmel.core.version import __version__
from simmel.queries.asking import asking, target_of

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_HALVINGS = 30


@dataclass(frozen=True, repr=False)
class Almost(Report):
    """The smallest change to a quantity that flips an outcome. `change` is None if the search found none."""

    kind: str
    target: str
    outcome: str
    quantity: str
    actual: float
    change: float | None
    within: float
    resolution: float
    """The widest spacing of the search on its way out. A flip confined to a narrower range may have been missed."""
    situation: Situation

    @property
    def value(self) -> float | None:
        """The quantity's value at the flip."""
        return None if self.change is None else self.actual + self.change

    def to_dict(self) -> dict[str, Any]:
        keys = ("kind", "target", "outcome", "quantity", "actual", "value", "change", "within", "resolution")
        return {
            "query": "almost",
            **{key: getattr(self, key) for key in keys},
            "method": "scan and bisection, without noise",
            "seed": None,
            "samples": 0,
            "standard_error": None,
            "definition": "the smallest change to the quantity, at the start, that changes the target",
            "version": __version__,
        }

    def _title(self) -> str:
        return f"How nearly was {self.target!r} not {self.outcome}?"

    def sheet(self) -> Sheet:
        flip = ["none", "none"] if self.change is None else [f"{self.value:.6g}", f"{self.change:+.4g}"]
        notes = [f"Searched {self.within:.4g} to either side without noise, in steps of at most {self.resolution:.2g}."]
        header = ["quantity", "actual", "flips at", "change"]
        return Sheet(
            self._title(), header, [[self.quantity, f"{self.actual:.6g}", *flip]], [*notes, f"Simmel {__version__}."]
        )

    def figure(self) -> "Figure":
        from simmel.views.drawers import Subject
        from simmel.views.queries.answers import almost_figure

        verdict, flipped = f"No change to {self.quantity} within {self.within:.3g} flips it.", None
        if self.value is not None and isinstance(self.situation, Tunable):
            verdict = f"It flips if {self.quantity} changes by {self.change:+.3g}."
            flipped = self.situation.retuned(self.target, self.quantity, self.value)
        subject = Subject(f"{self._title()} {verdict}", self.kind, self.target, Sampling(1, 0, 1))
        return almost_figure(subject, self.situation.imagine(self.target, Intervention()), flipped)


def almost(
    model: Model,
    target: str | None = None,
    *,
    quantity: str,
    see: Evidence | None = None,
    within: float | None = None,
    steps: int = 400,
) -> Almost:
    """The smallest change to a named quantity that would have flipped the outcome.

    Args:
        model, target, see: as for `counterfactual`.
        quantity: a parameter, or a number such as "A.heading", "A.speed" or "brick.y".
        within: how far to search on either side. The default suits the quantity.
        steps: how many values to try on either side. They lie closest together near the actual value.
    """
    steps, sampling = limits.whole_number("steps", steps, 1, 1_000_000), Sampling(1, 0, 1)
    if within is not None and not (isinstance(within, Real) and 0 < within <= limits.MAGNITUDE):
        raise SimmelError(f"within: must be a number above zero, not {brief(within)}")
    with asking(model, see := assignments("see", see), sampling):
        target, situation = target_of(model, target), model.situation(see, None)
        if not isinstance(situation, Tunable):
            raise refusal(f"{noun(model.kind)} has no continuous quantities for almost", model)
        tunable: Tunable = situation
        with located("quantity"):
            actual, reach = tunable.setting(str(quantity))
        (found,) = estimate([situation.imagine(target, Intervention())], sampling)
        if not found.distribution:
            raise SimmelError(f"target: {target} is continuous, but almost needs an outcome, such as '{target} > 0'")
        outcome = max(found.distribution, key=found.distribution.__getitem__)

        def flips(change: float) -> bool:
            try:
                retuned = tunable.retuned(target, quantity, actual + change)
            except SimmelError:
                return False  # an impossible value, such as one that puts a ball inside a wall
            return not estimate([retuned], sampling)[0].distribution.get(outcome)

        distances = (within or reach) * np.linspace(0, 1, steps + 1) ** 2
        change, searched = _search(flips, distances.tolist())
    resolution = float(distances[searched] - distances[searched - 1])
    return Almost(model.kind, target, outcome, quantity, actual, change, float(distances[-1]), resolution, situation)


def _search(flips: Callable[[float], bool], distances: list[float]) -> tuple[float | None, int]:
    """Go outwards on both sides until the outcome flips, then close in. Also gives how many steps that took."""
    with progress("Searching", len(distances)) as advance:
        for step, (near, far) in enumerate(itertools.pairwise(distances), start=1):
            advance(1)
            if edges := [_bisect(flips, side * near, side * far) for side in (1, -1) if flips(side * far)]:
                return min(edges, key=abs), step
    return None, len(distances) - 1


def _bisect(flips: Callable[[float], bool], same: float, flipped: float) -> float:
    for _ in range(_HALVINGS):
        middle = (same + flipped) / 2
        same, flipped = (same, middle) if flips(middle) else (middle, flipped)
    return flipped
