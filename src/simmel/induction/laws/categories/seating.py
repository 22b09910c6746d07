"""The moves of `partitions`, compiled for many objects. Running sums make a move cost only the trials it touches."""

import math
import random
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from simmel.core.compiling import entry_point
from simmel.induction.laws.categories.likelihood import Likelihood
from simmel.induction.laws.features import Indices, Reals
from simmel.induction.laws.partitions import SPLITS_AND_MERGES
from simmel.induction.structures.families import members_of

_uncounted = entry_point("the sampler of categories", _nrt=False)
_OUT, _LOST = -1, 30.0
Rng = np.random.Generator


class Room(NamedTuple):
    """The data, and sums over the objects that are seated. Categories are numbered, and may be empty."""

    fits: Reals
    """[pair, outcome, law]"""
    log_prior: Reals
    ends: Indices
    """An object, its role, its partner and their pair: a row for each end of each pair, sorted by object."""
    starts: Indices
    marks: Indices
    """[object, feature]: its value's column in `counts`, or -1."""
    kinds: Indices
    """How many values each feature has."""
    smoothing: float
    concentration: float
    domains: Indices
    seats: Indices
    sizes: Indices
    counts: Indices
    """[category, column]: first how many members have each feature, and then each value."""
    sums: Reals
    """[category of causes, category of effects, outcome, law]"""
    own: Reals
    """[role, partners' category, outcome, law] for the object in hand. A third role is for trials on itself."""
    used: Indices
    """One number, which is above that of every category."""


class Seating:
    """A sweep, as `partitions.sort` takes it."""

    def __init__(self, likelihood: Likelihood, domains: Sequence[int]) -> None:
        seen, given, self._fits = likelihood.seen, likelihood.description, likelihood.fits
        size, kinds = len(seen.things), np.array([len(values) for values in given.columns.values()], np.intp)
        marks = np.where(seen.values < 0, -1, len(kinds) + kinds.cumsum() - kinds + seen.values)
        homes = np.array([next(n for n, own in enumerate(domains) if own >> item & 1) for item in range(size)])
        ends, shape = _ends(*seen.pairs), self._fits[0].shape[1:]
        self._room = Room(
            fits=self._fits[0],
            log_prior=likelihood.log_prior,
            ends=ends,
            starts=np.searchsorted(ends[:, 0], np.arange(size + 1)),
            marks=marks,
            kinds=kinds,
            smoothing=float(given.smoothing),
            concentration=float(given.concentration),
            domains=homes,
            seats=np.zeros(size, np.intp),
            sizes=np.zeros(size + 2, np.intp),
            counts=np.zeros((size + 2, len(kinds) + kinds.sum()), np.intp),
            sums=np.zeros((size + 2, size + 2, *shape)),
            own=np.zeros((3, size + 2, *shape)),
            used=np.zeros(1, np.intp),
        )

    def __call__(self, groups: list[int], variant: int, generator: random.Random) -> list[int]:
        room, seats = self._room._replace(fits=self._fits[variant]), np.empty_like(self._room.seats)
        for seat, group in enumerate(groups):
            seats[members_of(group)] = seat
        used, room.seats[:] = room.used[0], _OUT
        room.sums[:used, :used], room.counts[:], room.sizes[:], room.used[0] = 0, 0, 0, 0
        _sweep(room, seats, np.empty(len(seats) + 2), np.random.default_rng(generator.getrandbits(64)))
        return [
            sum(1 << item for item in np.flatnonzero(room.seats == seat).tolist()) for seat in np.unique(room.seats)
        ]


def _ends(causes: Indices, effects: Indices) -> Indices:
    pairs, apart = np.arange(len(causes)), causes != effects
    forwards = np.column_stack([causes, np.where(apart, 0, 2), effects, pairs])
    ends = np.concatenate([forwards, np.column_stack([effects, np.ones_like(pairs), causes, pairs])[apart]])
    return np.ascontiguousarray(ends[np.argsort(ends[:, 0], kind="stable")])


@_uncounted
def _sweep(room: Room, seats: Indices, flags: Reals, rng: Rng) -> None:
    for item in range(len(seats)):
        _pick_up(room, item)
        _shift(room, item, seats[item], True)
    for item in range(len(seats)):
        _reseat(room, item, flags, rng)
    for _ in range(2 * SPLITS_AND_MERGES):
        first, second = int(rng.random() * len(seats)), int(rng.random() * len(seats))
        while room.domains[second] != room.domains[first]:
            second = int(rng.random() * len(seats))
        if first != second:
            _split_or_merge(room, first, second, seats, flags, rng)


@_uncounted
def _reseat(room: Room, item: int, weighed: Reals, rng: Rng) -> None:
    """A Gibbs step. The greatest gain, once each has Gumbel noise, is a draw in proportion to the odds."""
    _pick_up(room, item)
    best = _vacant(room)
    top = _gain(room, item, best) - math.log(-math.log(rng.random()))
    for seat in range(room.used[0]):
        weighed[seat] = 0
    for other in range(len(room.seats)):
        seat = room.seats[other]
        if seat != _OUT and room.domains[other] == room.domains[item] and not weighed[seat]:
            weighed[seat], gain = 1, _gain(room, item, seat) - math.log(-math.log(rng.random()))
            if gain > top:
                best, top = seat, gain
    _shift(room, item, best, True)


@_uncounted
def _split_or_merge(room: Room, first: int, second: int, order: Indices, sides: Reals, rng: Rng) -> None:
    """The members are seated together, then dealt out between the two anchors, and the winner is kept."""
    left, right, count = room.seats[first], room.seats[second], 2
    splitting, order[0], order[1] = left == right, first, second
    for item in range(len(order)):
        sides[item] = room.seats[item] == right
        if item != first and item != second and (room.seats[item] == left or room.seats[item] == right):
            place = 2 + int(rng.random() * (count - 1))
            order[count], count = order[place], count + 1
            order[place] = item
    right = _vacant(room) if splitting else right
    for_split = -_gather(room, order, count, left)
    _empty(room, order, count)
    for place in range(count):
        item = order[place]
        _pick_up(room, item)
        stay, go, goes = _gain(room, item, left), _gain(room, item, right), place == 1
        either = max(stay, go) + math.log1p(math.exp(-abs(stay - go)))
        if place > 1:
            goes = rng.random() < math.exp(go - either) if splitting else sides[item] > 0
        for_split += either if place > 1 else go if goes else stay
        _shift(room, item, right if goes else left, True)
    if splitting != (math.log(rng.random()) < (for_split if splitting else -for_split)):
        _gather(room, order, count, left)


@_uncounted
def _gather(room: Room, order: Indices, count: int, seat: int) -> float:
    """Seat the first objects of the order together. Gives what they add to the score of the rest."""
    _empty(room, order, count)
    total = 0.0
    for place in range(count):
        _pick_up(room, order[place])
        total += _gain(room, order[place], seat)
        _shift(room, order[place], seat, True)
    return total


@_uncounted
def _empty(room: Room, order: Indices, count: int) -> None:
    for place in range(count):
        _pick_up(room, order[place])


@_uncounted
def _vacant(room: Room) -> int:
    seat = 0
    while room.sizes[seat]:
        seat += 1
    return seat


@_uncounted
def _pick_up(room: Room, item: int) -> None:
    """Total an object's trials by its partners' categories, and take it out of its own."""
    fits, own = room.fits, room.own
    for role in range(3):
        for seat in range(min(room.used[0] + 2, own.shape[1])):
            for outcome in range(own.shape[2]):
                for law in range(own.shape[3]):
                    own[role, seat, outcome, law] = 0
    for end in range(room.starts[item], room.starts[item + 1]):
        role, pair = room.ends[end, 1], room.ends[end, 3]
        seat = 0 if role == 2 else room.seats[room.ends[end, 2]]
        for outcome in range(own.shape[2] if seat != _OUT else 0):
            for law in range(own.shape[3]):
                own[role, seat, outcome, law] += fits[pair, outcome, law]
    if room.seats[item] != _OUT:
        _shift(room, item, room.seats[item], False)


@_uncounted
def _shift(room: Room, item: int, seat: int, joins: bool) -> None:
    """Add the object in hand to a category, or subtract it."""
    sign, own, sums = 1 if joins else -1, room.own, room.sums
    room.seats[item], room.used[0] = seat if joins else _OUT, max(room.used[0], seat + 1)
    room.sizes[seat] += sign
    for feature in range(len(room.kinds)):
        if room.marks[item, feature] >= 0:
            room.counts[seat, feature] += sign
            room.counts[seat, room.marks[item, feature]] += sign
    for other in range(room.used[0]):
        for outcome in range(own.shape[2]):
            for law in range(own.shape[3]):
                itself = own[2, 0, outcome, law] if other == seat else 0.0
                sums[seat, other, outcome, law] += sign * (own[0, other, outcome, law] + itself)
                sums[other, seat, outcome, law] += sign * own[1, other, outcome, law]


@_uncounted
def _gain(room: Room, item: int, seat: int) -> float:
    """What the object in hand would add to the score by joining a category."""
    gain = math.log(room.sizes[seat] if room.sizes[seat] else room.concentration)
    for feature in range(len(room.kinds)):
        if room.marks[item, feature] >= 0:
            alike = room.counts[seat, room.marks[item, feature]] + room.smoothing
            gain += math.log(alike / (room.counts[seat, feature] + room.kinds[feature] * room.smoothing))
    for outcome in range(room.own.shape[2]):
        for other in range(max(room.used[0], seat + 1)):
            for role in range(2 if other != seat else 1):
                gain += _added(room.sums, room.own, room.log_prior, seat, other, role, outcome)
    return gain


@_uncounted
def _added(sums: Reals, own: Reals, log_prior: Reals, seat: int, other: int, role: int, outcome: int) -> float:
    """The change in the log evidence of one law. Within a category, trials in every role count."""
    cause, effect = (other, seat) if role else (seat, other)
    old_top, new_top, old, new = -math.inf, -math.inf, 0.0, 0.0
    is_tried = other == seat
    for law in range(len(log_prior)):
        is_tried |= own[role, other, outcome, law] != 0
    if not is_tried:
        return 0.0
    for adding in range(2):
        for law in range(len(log_prior)):
            before = sums[cause, effect, outcome, law] + log_prior[law]
            after = before + own[role, other, outcome, law]
            after += own[1, seat, outcome, law] + own[2, 0, outcome, law] if other == seat else 0.0
            if adding:
                old += math.exp(before - old_top) if before > old_top - _LOST else 0.0
                new += math.exp(after - new_top) if after > new_top - _LOST else 0.0
            else:
                old_top, new_top = max(old_top, before), max(new_top, after)
    return new_top - old_top + math.log(new / old)
