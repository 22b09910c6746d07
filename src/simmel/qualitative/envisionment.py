"""The graph of all possible futures, and the weight of each if every branch is as likely as its siblings."""

import itertools
import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence

import numpy as np

from simmel.core.errors import SimmelError
from simmel.core.expressions import Expression
from simmel.core.running import checkpoint
from simmel.qualitative.dynamics import MOST_STATES, Dynamics, State

MOST_TRANSITIONS, MOST_UNKNOWN_FACTS = 300_000, 10


class Envisionment:
    """States are numbered in the order in which they can first be reached."""

    def __init__(self, dynamics: Dynamics) -> None:
        self.dynamics, self.states, self._numbers = dynamics, list[State](), dict[State, int]()
        self._fewest, self._transitions = list[int](), 0
        """How many successors each state must have, which count towards the limit as soon as it is found."""
        self.starts = {self._number(state): weight for state, weight in self._starts()}
        self.successors: list[list[int]] = []
        for number, state in enumerate(self.states):
            checkpoint()
            self.successors.append([self._number(following) for following in dynamics.successors(state)])
            self._count(len(self.successors[number]) - self._fewest[number])
        self.lasting = [
            dynamics.can_last(s) or not after for s, after in zip(self.states, self.successors, strict=True)
        ]

    def _number(self, state: State) -> int:
        if state not in self._numbers:
            if len(self.states) == MOST_STATES:
                raise SimmelError(f"has more than {MOST_STATES:,} states; split it, or say which process is stronger")
            self._numbers[state] = len(self.states)
            self.states.append(state)
            self._fewest.append(2 ** len(self.dynamics.racing(state)) - 1)
            self._count(self._fewest[-1])
        return self._numbers[state]

    def _count(self, transitions: int) -> None:
        self._transitions += transitions
        if self._transitions > MOST_TRANSITIONS:
            raise SimmelError(f"has more than {MOST_TRANSITIONS:,} transitions; split the model")

    def _starts(self) -> Iterator[tuple[State, float]]:
        dynamics, facts = self.dynamics, self.dynamics.description.facts
        if sum(0 < p < 1 for p in facts.values()) > MOST_UNKNOWN_FACTS:
            raise SimmelError(f"facts: at most {MOST_UNKNOWN_FACTS} may be uncertain")
        places = tuple(quantity.place(quantity.start) for quantity in dynamics.quantities)
        options = [[(truth, w) for truth, w in ((True, p), (False, 1 - p)) if w] for p in map(float, facts.values())]
        for case in itertools.product(*options):
            true = frozenset(name for name, (truth, _) in zip(facts, case, strict=True) if truth)
            states = list(dynamics.resolved(State(true, places, ())))
            yield from ((state, math.prod(w for _, w in case) / len(states)) for state in states)

    def where(self, condition: Expression) -> list[bool]:
        return [self.dynamics.holds(condition, state) for state in self.states]

    def verdict(self, holds: Sequence[bool]) -> str:
        """Whether a state of these "must", "may" or "cannot" come. Going round in circles is a way to avoid it."""
        if not any(holds):
            return "cannot"
        doomed = {number for number, held in enumerate(holds) if held}
        free = [number for number, lasts in enumerate(self.lasting) if not lasts]
        while more := [n for n in free if n not in doomed and doomed.issuperset(self.successors[n])]:
            doomed.update(more)
        return "must" if doomed.issuperset(self.starts) else "may"

    def weights(self, conditions: Sequence[Expression]) -> dict[frozenset[int], float]:
        """For each set of the conditions, the weight of the futures in which just those hold at some time."""
        holds = [self.where(condition) for condition in conditions]
        true = [frozenset(i for i, held in enumerate(holds) if held[number]) for number in range(len(self.states))]
        arriving: dict[frozenset[int], dict[int, float]] = defaultdict(lambda: defaultdict(float))
        for number, weight in self.starts.items():
            arriving[true[number]][number] += weight
        found = {}
        while arriving:
            seen = min(arriving, key=len)
            entering = arriving.pop(seen)
            exits = self._exits(entering, [held <= seen for held in true])
            for number, weight in exits.items():
                arriving[seen | true[number]][number] += weight
            left = math.fsum(entering.values()) - math.fsum(exits.values())
            found[seen] = left if left > 1e-12 * math.fsum(entering.values()) else 0.0
        return found

    def _exits(self, entering: Mapping[int, float], inside: Sequence[bool]) -> dict[int, float]:
        """Where weight that enters a set of states leaves it. What cannot leave is not followed."""
        from scipy import sparse

        before = defaultdict(list)
        for number, successors in enumerate(self.successors):
            for following in successors if inside[number] else ():
                before[following].append(number)
        outside = [number for number, within in enumerate(inside) if not within]
        followed = _reached(outside, before)
        links = [
            (1 / (len(self.successors[number]) + self.lasting[number]), following, number)
            for number in followed
            for following in (self.successors[number] if inside[number] else ())
        ]
        if not links:
            return {}
        shares, rows, columns = zip(*links, strict=True)
        step = sparse.csc_array((shares, (rows, columns)), shape=(len(inside),) * 2)
        start = np.bincount(list(entering), list(entering.values()), len(inside))
        visits = np.atleast_1d(sparse.linalg.spsolve(sparse.eye_array(len(inside), format="csc") - step, start))
        return {number: float(visits[number]) for number in outside if visits[number] > 0}


def _reached(starts: Iterable[int], links: Mapping[int, list[int]]) -> list[int]:
    found = dict.fromkeys(frontier := list(starts))
    for number in frontier:
        frontier += [other for other in links.get(number, ()) if other not in found]
        found.update(dict.fromkeys(links.get(number, ())))
    return list(found)
