"""What an agent may be heading for: a goal, perhaps by way of a subgoal, perhaps changing as it goes."""

import functools
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from simmel.core.errors import SimmelError, located
from simmel.core.expressions import Values
from simmel.minds.description import Description
from simmel.minds.grids.maps import weighted
from simmel.minds.problem import Reals

NO_SUBGOAL = "none"
_MOST_AIMS = 100_000


@dataclass(frozen=True)
class Aims:
    """Each aim is a goal, a subgoal or none, and whether that is still ahead. Arrays have an entry for each aim.

    Attributes:
        destinations: by destination and state, whether it is reached there. Goals come first, then subgoals.
        heading: the destination that the aim heads for now.
        then: the aim that follows once a subgoal is reached; otherwise the aim itself.
        switch: the chance, before each step but the first, of drawing another goal in proportion to its prior.
    """

    goals: tuple[str, ...]
    subgoals: tuple[str, ...]
    destinations: Values
    goal: Values
    subgoal: Values
    heading: Values
    then: Values
    prior: Reals
    switch: float

    def __len__(self) -> int:
        return len(self.goal)

    @classmethod
    def of(
        cls, description: Description, reached: Callable[[str], Values], everywhere: Callable[[], list[str]]
    ) -> "Aims":
        """`reached` gives the states in which a goal, as the file writes it, is met."""
        goals, listed = weighted(description.goals), description.subgoals or []
        subgoals = everywhere() if isinstance(listed, str) else list(dict.fromkeys(listed))
        if len(goals) * (1 + 2 * len(subgoals)) > _MOST_AIMS:
            raise SimmelError(f"subgoals: with the goals they make more than the limit of {_MOST_AIMS:,} combinations")
        destinations: list[Values] = []
        for key, names in (("goals", goals), ("subgoals", subgoals)):
            with located(key):
                destinations += map(reached, names)
        count, share = len(subgoals), description.subgoal_prior if subgoals else 0
        goal, subgoal, heading, then, shares = _layout(len(goals), count, share)
        prior = np.array(list(goals.values()))[goal] * shares
        labels = (NO_SUBGOAL, *subgoals) if subgoals else ()
        return cls(
            tuple(goals), labels, np.array(destinations), goal, subgoal, heading, then, prior, description.switch
        )

    def settled(self, aims: Values, states: Values) -> Values:
        """The aims, once any subgoal that is reached in these states has been ticked off."""
        return np.where(self.destinations[self.heading[aims], states], self.then[aims], aims) if self.subgoals else aims

    def arrived(self, aims: Values, states: Values) -> Values:
        """Whether a settled aim's goal is reached."""
        return np.asarray(self.destinations[self.heading[aims], states])

    def switches(self, possible: Reals) -> Reals:
        """From each goal to each, given the prior weight of those that are possible."""
        others = possible * (1 - np.eye(len(possible)))
        totals = others.sum(axis=1, keepdims=True)
        leaving = self.switch * np.divide(others, totals, out=np.zeros_like(others), where=totals > 0)
        return np.asarray(leaving + np.diag(1 - leaving.sum(axis=1)))


@functools.lru_cache(maxsize=32)
def _layout(goals: int, count: int, share: float) -> tuple[Values, Values, Values, Values, Reals]:
    """For each goal: no subgoal, then each subgoal ahead, then each behind. Last comes their share of its prior."""
    goal, stage = np.divmod(np.arange(goals * (1 + 2 * count)), 1 + 2 * count)
    ahead = (stage >= 1) & (stage <= count)
    subgoal = np.where(stage > count, stage - count, stage)
    heading, then = np.where(ahead, goals + subgoal - 1, goal), np.arange(len(goal)) + ahead * count
    return goal, subgoal, heading, then, np.where(ahead, share / max(count, 1), (1 - share) * (stage == 0))
