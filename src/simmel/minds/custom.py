"""A decision problem that the user writes in Python."""

import functools
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass
from numbers import Real
from typing import Any, Protocol

import numpy as np

from simmel.core.errors import SimmelError, brief, located, unknown
from simmel.core.expressions import Term, Values
from simmel.core.running import checkpoint
from simmel.minds.description import Description
from simmel.minds.grids.maps import weighted
from simmel.minds.problem import Problem, Start, check_size

MOST_STATES = 1_000_000


class DecisionProblem(Protocol):
    """States are any hashable values. It may also have `payoffs(state, action, next_state)`, a mapping such as
    `{"cost.walk": 3, "reward.cake": 1}`; without it, each action has `cost.step` once.
    """

    @property
    def start(self) -> Hashable | Mapping[str, Hashable]:
        """The first state, or one for each possible world, by name."""

    def actions(self, state: Any) -> Iterable[str]:
        """What can be done there."""

    def step(self, state: Any, action: str) -> Hashable | Mapping[Hashable, float]:
        """The next state, or the probability of each."""

    def facts(self, state: Any) -> Mapping[str, bool | float | str]:
        """What goals and outcomes can ask of a state, by name."""


@dataclass(frozen=True, eq=False)
class CustomFacts:
    states: list[Hashable]
    columns: dict[str, Values]

    @property
    def names(self) -> list[str]:
        return list(self.columns)

    def fact(self, term: Term) -> Values | None:
        return self.columns.get(str(term))

    def goal(self, name: str) -> Values | None:
        return None

    def obstacle(self, state: int, action: str) -> str:
        return f"cannot be done in the state {brief(self.states[state])}"

    @functools.cached_property
    def looks(self) -> Values:
        return np.arange(len(self.states))


class _Numbers(dict[Any, int]):
    """Numbers each new key in turn."""

    def __missing__(self, key: Any) -> int:
        self[key] = len(self)
        return self[key]


def tabulate(description: Description) -> Problem:
    """Every state that can be reached, in the order found."""
    given: DecisionProblem = description.problem
    for part in ("start", "actions", "step", "facts"):
        if not hasattr(given, part):
            raise SimmelError(f"problem: must be an object with start, actions, step and facts, but has no {part}")
    states, actions, bundles = _Numbers(), _Numbers(), _Numbers()
    starts, rows = _starts(given, description, states), []
    waiting = list(states)
    for state in waiting:
        for action in given.actions(state):
            with located(f"problem: {brief(action)} in {brief(state)}"):
                for outcome, (after, chance) in enumerate(_outcomes(given.step(state, action))):
                    waiting += [] if after in states else [after]
                    bundle = bundles[_payoffs(given, state, action, after)]
                    rows.append((states[state], actions[str(action)], outcome, states[after], bundle, chance))
        if len(states) > MOST_STATES:
            raise SimmelError(f"problem: the state space is too large: more than the limit of {MOST_STATES:,} states")
        checkpoint()
    if not rows:
        raise SimmelError("problem: there is nothing that the agent can do at the start")
    *place, successor, bundle_of, chance_of = map(np.array, zip(*rows, strict=True))
    shape = len(states), len(actions), int(place[2].max()) + 1
    check_size(*shape)
    tables: tuple[Values, Values, Values] = np.full(shape, -1, np.int32), np.zeros(shape), np.zeros(shape, np.int32)
    for table, values in zip(tables, (successor, chance_of, bundle_of), strict=True):
        table[tuple(place)] = values
    payoffs = tuple(dict.fromkeys(name for bundle in bundles for name, _ in bundle))
    amounts = np.array([[dict(bundle).get(name, 0.0) for name in payoffs] for bundle in bundles])
    return Problem(tuple(actions), *tables, amounts, payoffs, starts, _facts(given, waiting))


def _starts(given: DecisionProblem, description: Description, states: _Numbers) -> tuple[Start, ...]:
    named = given.start if isinstance(given.start, Mapping) else {}
    for name in (description.world or {}).keys() - named.keys():
        with located("world"):
            raise unknown("world", name, named)
    if not named:
        return (Start(states[given.start], 1.0, {}),)
    chances = weighted(description.world or dict.fromkeys(named, 1))
    return tuple(Start(states[state], chances.get(name, 0), {"world": name}) for name, state in named.items())


def _outcomes(result: Any) -> list[tuple[Hashable, float]]:
    if not isinstance(result, Mapping):
        if not isinstance(result, Hashable):
            raise SimmelError(f"a state must be hashable, such as a tuple, not {brief(result)}")
        return [(result, 1.0)]
    chances = list(result.values())
    if not all(isinstance(p, Real) and float(p) >= 0 for p in chances) or not abs(sum(chances) - 1) < 1e-9:
        raise SimmelError(f"the chances of the next states must sum to 1, but are {brief(chances)}")
    return [(state, float(p)) for state, p in result.items() if p]


def _payoffs(given: Any, state: Hashable, action: str, after: Hashable) -> tuple[tuple[str, float], ...]:
    amounts = given.payoffs(state, action, after) if hasattr(given, "payoffs") else {"cost.step": 1}
    if not isinstance(amounts, Mapping) or not all(
        str(name).startswith(("cost.", "reward.")) and isinstance(amount, Real) and 0 <= float(amount) < np.inf
        for name, amount in amounts.items()
    ):
        raise SimmelError(f'payoffs must be like {{"cost.walk": 3, "reward.cake": 1}}, not {brief(amounts)}')
    return tuple(
        (name, -float(amount) if name.startswith("cost.") else float(amount)) for name, amount in amounts.items()
    )


def _facts(given: DecisionProblem, states: list[Hashable]) -> CustomFacts:
    rows = [given.facts(state) for state in states]
    for state, row in zip(states, rows, strict=True):
        if not isinstance(row, Mapping) or row.keys() != rows[0].keys():
            raise SimmelError(
                f"problem: facts must have the same names in every state, but {brief(state)} has {brief(row)}"
            )
    return CustomFacts(states, {name: np.array([row[name] for row in rows]) for name in rows[0]})
