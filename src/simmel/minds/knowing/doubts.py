"""The problem of an agent that does not know which world it is in.

A *doubt* is what it has not ruled out: two or more worlds, each with the state that things would be in there. How one
doubt leads to another is the same for every initial belief, which only tilts the chances. Once a single world is left,
the agent is in a state of the objective problem, where belief no longer matters.

The observer's problem has the objective states, and then one for each doubt and each world that it leaves.
"""

import dataclasses
import functools
import itertools
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np

from simmel.core.errors import SimmelError
from simmel.core.expressions import Term, Values
from simmel.core.running import checkpoint
from simmel.minds.aims import Aims
from simmel.minds.knowing.sight import Glances
from simmel.minds.problem import Facts, Problem, Start, check_size

MOST_DOUBTS = 200_000

Doubt = tuple[tuple[int, int], ...]
"""Pairs of a world and its state."""


class Senses(Protocol):
    def percept(self, state: int) -> Hashable:
        """What the agent is sure to perceive in a state."""

    def glances(self, states: Sequence[int]) -> Glances:
        """What else it may see, in states that have the same percept."""


class Outcome(NamedTuple):
    """Where an action may lead from a doubt. `chance` holds in each of the worlds that are left `after` it."""

    doubt: int
    action: int
    chance: float
    bundle: int
    after: Doubt


class Doubts:
    """Every doubt that can come about, numbered in the order found.

    Besides what it senses, the agent notices what it can do, what it pays and gets, and which goals are met.

    Attributes:
        objective: for each of the observer's states, the objective one.
        doubt: for each of them, the doubt's number, or -1 if the agent knows the world.
        states: by doubt and world, the observer's state, or -1 if that world is ruled out.
        possible: by doubt and world, whether it is left.
    """

    def __init__(self, base: Problem, aims: Aims, senses: Senses, worlds: Sequence[str]) -> None:
        self.base, self.aims, self.senses, self.worlds = base, aims, senses, worlds
        self._noticed = np.packbits(np.column_stack([base.successors[:, :, 0] >= 0, aims.destinations.T]), axis=1)
        self._finished = np.asarray(aims.destinations.all(axis=0)) & (not aims.subgoals)
        self._listed: dict[int, list[tuple[int, float, int, int]]] = {}
        self.numbers: dict[Doubt, int] = {}
        self._first = [self._at_first(start) for start in base.starts]
        self.outcomes = list(self._explore())
        members = [(number, *member) for doubt, number in self.numbers.items() for member in doubt]
        number, world, state = np.array(members, int).reshape(-1, 3).T
        self.objective, self.doubt = np.append(np.arange(base.size), state), np.append(np.full(base.size, -1), number)
        self.states = np.full((len(self.numbers), len(worlds)), -1)
        self.states[number, world] = np.arange(base.size, len(self.objective))
        self.possible = self.states >= 0

    def world_of(self, start: Start) -> int:
        return self.worlds.index(str(start.variables["world"]))

    def _at_first(self, start: Start) -> Doubt:
        """The agent knows where it starts, and sees whatever is in full view from there."""
        place = start.variables.get("start")
        doubt = tuple(
            (self.world_of(own), own.state) for own in self.base.starts if own.variables.get("start") == place
        )
        return next(
            after for _, _, after in self._perceive(doubt, [0] * len(doubt)) if doubt[self.world_of(start)] in after
        )

    def _perceive(self, doubt: Doubt, bundles: Sequence[int]) -> Iterator[tuple[float, int, Doubt]]:
        """The chance of each doubt that may be left, with the bundle that its worlds share."""
        felt = [
            (bundle, self._noticed[state].tobytes(), self.senses.percept(state))
            for bundle, (_, state) in zip(bundles, doubt, strict=True)
        ]
        for alike in _split(doubt, felt):
            bundle = bundles[doubt.index(alike[0])]
            for chance, seen in self.senses.glances([state for _, state in alike]):
                yield from ((chance, bundle, after) for after in _split(alike, seen))

    def _explore(self) -> Iterator[Outcome]:
        waiting = list(dict.fromkeys(doubt for doubt in self._first if len(doubt) > 1))
        self.numbers.update({doubt: number for number, doubt in enumerate(waiting)})
        perceive = functools.cache(lambda *given: list(self._perceive(*given)))
        for number, doubt in enumerate(waiting):
            for action, event, moved, bundles in self._steps(doubt):
                for chance, bundle, after in perceive(moved, bundles):
                    if len(after) > 1 and self.numbers.setdefault(after, len(waiting)) == len(waiting):
                        waiting.append(after)
                    yield Outcome(number, action, event * chance, bundle, after)
            if len(waiting) > MOST_DOUBTS:
                raise SimmelError(f"the state space is too large: the agent's doubts pass the limit of {MOST_DOUBTS:,}")
            checkpoint()

    def _steps(self, doubt: Doubt) -> Iterator[tuple[int, float, Doubt, tuple[int, ...]]]:
        """Each action and chance event, with what becomes of each world. Nothing follows once every goal is met."""
        worlds, states = zip(*doubt, strict=True)
        if self._finished[states[0]]:
            return
        for steps in itertools.zip_longest(*map(self._exits, states), fillvalue=(len(self.base.actions), 0, 0, 0)):
            actions, chances, afters, bundles = zip(*steps, strict=True)
            if min(actions) != max(actions) or max(chances) - min(chances) > 1e-12:
                raise SimmelError(
                    f"problem: {self.base.actions[min(actions)]!r} has different chances in worlds that the agent "
                    "cannot tell apart. Give it the same number of results with the same chances, in the same order"
                )
            yield actions[0], chances[0], tuple(zip(worlds, afters, strict=True)), bundles

    def _exits(self, state: int) -> list[tuple[int, float, int, int]]:
        """The action, chance, next state and bundle of each outcome."""
        if state not in self._listed:
            tables = (table[state].tolist() for table in (self.base.chances, self.base.successors, self.base.bundles))
            self._listed[state] = [
                (action, chance, after, bundle)
                for action, rows in enumerate(zip(*tables, strict=True))
                for chance, after, bundle in zip(*rows, strict=True)
                if after >= 0
            ]
        return self._listed[state]

    def state(self, doubt: Doubt, world: int) -> int:
        """The observer's state for this doubt, if this world is the true one."""
        return int(self.states[self.numbers[doubt], world]) if len(doubt) > 1 else doubt[0][1]

    def problem(self, knows: float, knowing: Values) -> Problem:
        """The observer's problem. Each start comes twice: not knowing the world, and knowing it."""
        rows = [
            (self.states.item(own.doubt, world), own.action, self.state(own.after, world), own.bundle, own.chance)
            for own in self.outcomes
            for world, _ in own.after
        ]
        columns = np.array(rows).reshape(-1, 5).T
        starts = tuple(
            Start(
                start.state if knowing[known * len(self._first)] else self.state(first, self.world_of(start)),
                start.chance * (knows if known else 1 - knows),
                start.variables | {"knows": known},
            )
            for known in (False, True)
            for start, first in zip(self.base.starts, self._first, strict=True)
        )
        problem = extended(self.base, len(self.objective), *columns)
        return dataclasses.replace(problem, starts=starts, facts=TrueFacts(self.base.facts, self.objective))


def _split(doubt: Doubt, keys: Sequence[Hashable]) -> list[Doubt]:
    if keys.count(keys[0]) == len(keys):
        return [doubt]
    groups: dict[Hashable, Doubt] = {}
    for member, key in zip(doubt, keys, strict=True):
        groups[key] = (*groups.get(key, ()), member)
    return list(groups.values())


def extended(
    base: Problem, size: int, states: Values, actions: Values, afters: Values, bundles: Values, chances: Values
) -> Problem:
    """The problem with more states, given a list of their outcomes. Those of one action keep their order."""
    slots = (states * len(base.actions) + actions).astype(int)
    order = np.argsort(slots, kind="stable")
    ranks = np.arange(len(order)) - np.searchsorted(slots[order], slots[order])
    shape = size, len(base.actions), max(base.successors.shape[2], int(ranks.max(initial=0)) + 1)
    check_size(*shape)
    tables = {}
    for name, column, empty in (("successors", afters, -1), ("chances", chances, 0), ("bundles", bundles, 0)):
        old = getattr(base, name)
        tables[name] = table = np.full(shape, empty, old.dtype)
        table[: base.size, :, : old.shape[2]] = old
        table.reshape(-1, shape[2])[slots[order], ranks] = column[order]
    return dataclasses.replace(base, **tables)  # type: ignore[arg-type]


@dataclass(frozen=True, eq=False)
class TrueFacts:
    """Facts are about the true world, whatever the agent thinks."""

    base: Facts
    objective: Values

    @property
    def names(self) -> Sequence[str]:
        return self.base.names

    def fact(self, term: Term) -> Values | None:
        return None if (found := self.base.fact(term)) is None else found[self.objective]

    def goal(self, name: str) -> Values | None:
        return None if (found := self.base.goal(name)) is None else found[self.objective]

    def obstacle(self, state: int, action: str) -> str:
        return self.base.obstacle(int(self.objective[state]), action)

    @functools.cached_property
    def looks(self) -> Values:
        return np.asarray(self.base.looks[self.objective])
