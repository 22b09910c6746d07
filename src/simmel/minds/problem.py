"""A decision problem as tables. Every world becomes one, and it is all that planners and observers see."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from simmel.core.errors import SimmelError
from simmel.core.expressions import Term, Values

Reals = NDArray[np.float64]
Indices = NDArray[np.int32]

MOST_OUTCOMES = 30_000_000
"""The limit on states x actions x chance outcomes."""


class Start(NamedTuple):
    """One way for an episode to begin: the state, and the hidden variables that pick it, such as `world`."""

    state: int
    chance: float
    variables: dict[str, str | bool]


class Facts(Protocol):
    """What can be said of a state, and of a step that was watched."""

    @property
    def names(self) -> Sequence[str]:
        """Examples of the terms that `fact` knows, for messages."""

    def fact(self, term: Term) -> Values | None:
        """The term's value in each state, or None if there is no such term."""

    def goal(self, name: str) -> Values | None:
        """The states that a bare name stands for as a goal, such as a place, or None."""

    def obstacle(self, state: int, action: str) -> str:
        """Why an action cannot be taken, to finish the sentence "step 3 (left) ..."."""

    @property
    def looks(self) -> Values:
        """For each state, a number for where the agent is. It means the same in every variant of the world."""


@dataclass(frozen=True, eq=False)
class Problem:
    """Tables are indexed by state, action and chance outcome.

    Attributes:
        successors: the next state, or -1. An action is available if its first outcome has one.
        chances: the probability of each outcome. Chance events of the world come in the same order everywhere.
        bundles: which row of `amounts` the agent gets.
        amounts: how much of each of `payoffs` is in a bundle. Amounts of costs are negative.
        payoffs: the traits that put a value on those amounts, such as "cost.mud" and "reward.banana".
    """

    actions: tuple[str, ...]
    successors: Indices
    chances: Reals
    bundles: Indices
    amounts: Reals
    payoffs: tuple[str, ...]
    starts: tuple[Start, ...]
    facts: Facts

    @property
    def size(self) -> int:
        return len(self.successors)

    def steps_from(self, states: Values, most: int) -> Values:
        """For each state, the fewest steps that can lead there from any of these, or -1 if that is more than `most`."""
        steps = np.full(self.size, -1, np.int32)
        for count in range(most + 1):
            steps[states] = count
            after = self.successors[states].ravel()
            if not len(states := np.unique(after[(after >= 0) & (steps[after] < 0)])):
                break
        return steps


def check_size(states: int, actions: int, outcomes: int) -> None:
    if states * actions * outcomes > MOST_OUTCOMES:
        raise SimmelError(
            f"the state space is too large: at least {states:,} states with {actions} actions and {outcomes} chance "
            f"outcomes pass the limit of {MOST_OUTCOMES:,} in all. Use fewer things, keys, doors or boxes"
        )
