"""A* over arrangements of blocks. A move is simulated only once it lies on the most promising way."""

import heapq
import itertools
from collections.abc import Callable
from typing import NamedTuple

from simmel.core.errors import SimmelError
from simmel.core.running import progress
from simmel.towers.building.moves import Builder, Move, State
from simmel.towers.building.site import Mask

MOST_STATES = 30_000
_DIGITS = 9
"""Costs are rounded, so that orders which are equally good tie, and the search goes deep before it goes wide."""

_HASTE = 1e6
"""A search in haste counts the effort that is left this many times, and so never turns back unless it must."""

Way = tuple["Way", Move] | None


class Job(NamedTuple):
    """To fill the targets among some `places`, when these are `filled` at first."""

    builder: Builder
    places: Mask
    filled: Mask
    hands: int


def cheapest(job: Job, penalty: Callable[[Move], float], *, hasty: bool = False) -> list[Move] | None:
    """The moves of least effort and penalty, or None if there is no way. If `hasty`, merely a good way."""
    builder, haste = job.builder, _HASTE if hasty else 1.0
    ticket, done, first = itertools.count(), set[State](), State(job.filled)
    queue: list[tuple[float, float, int, float, bool, State, Way]] = [(0, 0, next(ticket), 0, True, first, None)]
    with progress("Searching", MOST_STATES) as advance:
        while queue:
            _, left, _, cost, judged, state, way = heapq.heappop(queue)
            if state in done:
                continue
            if way and not judged:
                cost += penalty(way[1])
                heapq.heappush(queue, (round(cost + left, _DIGITS), left, next(ticket), cost, True, state, way))
                continue
            if not builder.site.goal & job.places & ~state.filled:
                return _unwound(way)
            done.add(state)
            _check_size(len(done))
            advance(1)
            for move in (own for own in builder.moves(state, job.places, job.hands) if own.after not in done):
                left, spent = haste * builder.least_effort(move.after.filled, job.places), cost + move.effort
                entry = round(spent + left, _DIGITS), left, next(ticket), spent, False, move.after, (way, move)
                heapq.heappush(queue, entry)
    return None


class TooHardError(SimmelError):
    """The search has used up its allowance."""


def _check_size(states: int) -> None:
    if states > MOST_STATES:
        raise TooHardError(f"the search passed its limit of {MOST_STATES:,} arrangements; use fewer blocks")


def _unwound(way: Way) -> list[Move]:
    moves = []
    while way:
        way, move = way
        moves.append(move)
    return moves[::-1]
