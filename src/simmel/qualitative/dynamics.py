"""Which qualitative states can follow which: influence resolution and limit analysis."""

import functools
import itertools
from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import NamedTuple

from simmel.core.errors import SimmelError, located
from simmel.core.expressions import Expression, Term
from simmel.qualitative.conditions import DIRECTIONS, condition
from simmel.qualitative.description import Dependent, Description

Signs = frozenset[int]
Processes = tuple[str, ...]
ANY = frozenset((-1, 0, 1))
_REMEMBERED = 64
MOST_STATES, MOST_MOVING = 10_000, 12
"""Each subset of the quantities that near a landmark may be the first to get there."""


class State(NamedTuple):
    """By `Dynamics.names`. `net` is the sign of the influences on each, which an end of its scale may hold back."""

    facts: frozenset[str]
    places: tuple[int, ...]
    net: tuple[int, ...]


def added(signs: Iterable[int]) -> Signs:
    """The signs that a sum can have."""
    found = set(signs) - {0}
    return ANY if len(found) == 2 else frozenset(found or {0})


def _leaving(state: State, steps: list[int]) -> list[int]:
    return [index for index, step in enumerate(steps) if step and state.places[index] % 2 == 0]


class Dynamics:
    def __init__(self, description: Description, removed: Collection[str] = ()) -> None:
        self.description, self.names = description, description.order
        self.quantities = [description.quantities[name] for name in self.names]
        self._when: dict[str, Expression] = {}
        for name, process in description.processes.items():
            with located(f"processes.{name}.when"):
                self._when[name] = condition(description, "false" if name in removed else process.when, of_process=True)
        self._running = functools.cache(self._active)
        self._pushed = functools.cache(self._pushes_of)
        self._driven = functools.lru_cache(_REMEMBERED)(self._driven_signs)

    def holds(self, expression: Expression, state: State) -> bool:
        def lookup(term: Term) -> int:
            if term.arguments:
                return self.direction(state, self.names.index(str(term.arguments[0]))) == DIRECTIONS[term.name]
            if term.name in self.description.quantities:
                return state.places[self.names.index(term.name)]
            return term.name in (self.active(state) if term.name in self._when else state.facts)

        return bool(expression.evaluate(lookup))

    def active(self, state: State) -> Processes:
        return self._running(state.facts, state.places)

    def _active(self, facts: frozenset[str], places: tuple[int, ...]) -> Processes:
        return tuple(name for name, when in self._when.items() if self.holds(when, State(facts, places, ())))

    def direction(self, state: State, index: int) -> int:
        """A quantity cannot pass an end of its scale."""
        place, net = state.places[index], state.net[index]
        return net if place % 2 or self.quantities[index].is_reachable(place + net) else 0

    def resolved(self, state: State, before: State | None = None) -> Iterator[State]:
        """Each way to fill in the directions of a state that has none yet."""
        driven, nets = self._driven(self.active(state), before), [state.net]
        for index, signs in enumerate(driven):
            nets = [
                (*net, own) for net in nets for own in signs or self._followed(state._replace(net=net), index, before)
            ]
            del nets[MOST_STATES + 1 :]
        return (State(state.facts, state.places, net) for net in nets)

    def _driven_signs(self, active: Processes, before: State | None) -> list[list[int]]:
        """The signs that each quantity's net influence can have, falling. One that follows others has none yet."""
        found = []
        for index, quantity in enumerate(self.quantities):
            possible = frozenset[int]() if quantity.proportionalities else self._influences(active, index)
            if possible and before is not None:
                possible = possible & self._continuations(before, active, index) or possible
            found.append(sorted(possible, reverse=True))
        return found

    def _followed(self, state: State, index: int, before: State | None) -> list[int]:
        """Likewise for one that follows others. It turns only through steady, unless something has jumped."""
        possible = added(self._following(state, self.quantities[index]))
        if before is not None and before.places == state.places:
            possible = frozenset(sign for sign in possible if abs(sign - before.net[index]) <= 1) or possible
        return sorted(possible, reverse=True)

    def successors(self, state: State) -> Iterator[State]:
        """Leaving a landmark takes no time, so it comes before anything reaches one."""
        steps, racing = self._steps(state), self.racing(state)
        leaving = _leaving(state, steps)
        for first in itertools.chain.from_iterable(itertools.combinations(racing, n) for n in range(len(racing) + 1)):
            places = list(state.places)
            for index in (*leaving, *first):
                places[index] += steps[index]
            yield from (one for one in self.resolved(State(state.facts, tuple(places), ()), state) if one != state)

    def racing(self, state: State) -> list[int]:
        """The quantities of which any may be the first to reach a landmark. In an instant there are none."""
        nearing = [] if _leaving(state, self._steps(state)) else self._nearing(state)
        if len(nearing) > MOST_MOVING:
            raise SimmelError(f"{len(nearing)} quantities move at once, and {MOST_MOVING} may; split the model")
        return [] if not nearing or self._is_turning(state) else nearing

    def _steps(self, state: State) -> list[int]:
        return [self.direction(state, index) for index in range(len(self.names))]

    def can_last(self, state: State) -> bool:
        """Whether nothing more has to happen."""
        return not self._nearing(state) and not self._is_turning(state)

    def _nearing(self, state: State) -> list[int]:
        ahead = zip(self._steps(state), state.places, strict=True)
        return [i for i, (step, place) in enumerate(ahead) if step and self.quantities[i].is_reachable(place + step)]

    def _is_turning(self, state: State) -> bool:
        """Whether some balance of influences is tipping at this very instant."""
        trends = (self._trend(state, index) for index, net in enumerate(state.net) if not net)
        return any(0 not in trend for trend in trends)

    def _pushes_of(self, active: Processes, index: int) -> Mapping[str, int]:
        signs = {name: self.description.processes[name].sign(self.names[index]) for name in active}
        return {name: sign for name, sign in signs.items() if sign}

    def _following(self, state: State, dependent: Dependent) -> list[int]:
        return [sign * self.direction(state, self.names.index(name)) for name, sign in dependent.proportionalities]

    def _influences(self, active: Processes, index: int) -> Signs:
        pushes = self._pushed(active, index)
        for sign in (1, -1):
            own, against = ([name for name in pushes if pushes[name] == side] for side in (sign, -sign))
            if against and self._outweigh(own, against):
                return frozenset({sign})
        return added(pushes.values())

    def _outweigh(self, own: list[str], against: list[str]) -> bool:
        """Whether each process against is matched by a stronger one of its own."""
        return not against or any(
            self._outweigh([other for other in own if other != name], against[1:])
            for name in own
            if against[0] in self.description.processes[name].stronger_than
        )

    def _trend(self, state: State, index: int) -> Signs:
        """The way in which the net influence is changing, while opposed processes run."""
        pushes = self._pushed(self.active(state), index)
        rates = {name: self._following(state, self.description.processes[name]) for name in pushes}
        return added(pushes[name] * sign for name in pushes for sign in rates[name]) if pushes else frozenset({0})

    def _continuations(self, before: State, active: Processes, index: int) -> Signs:
        """The net influence drifts through zero as rates change, and jumps as processes start and stop."""
        old, trend = before.net[index], self._trend(before, index)
        drifted = {max(-1, min(1, old + step)) for step in trend} | ({old} if old else set())
        then, now = self._pushed(self.active(before), index), self._pushed(active, index)
        jumps = [now.get(name, 0) - then.get(name, 0) for name in {*then, *now}]
        return frozenset().union(*(added([sign, *jumps]) for sign in drifted))
