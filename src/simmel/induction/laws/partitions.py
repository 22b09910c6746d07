"""The posterior over ways to sort items into groups: listed, or sampled by Gibbs sweeps and split-merge moves.

A group is a whole number with a bit for each member. Whatever belongs to a group is summed out in its score.
"""

import functools
import itertools
import math
import random
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from simmel.core.errors import SimmelError
from simmel.core.estimates import EXACT
from simmel.core.model import Sampling
from simmel.core.running import progress
from simmel.induction.laws.beliefs import Belief, accepts, choose, listed, visited
from simmel.induction.structures.families import members_of

_Group = TypeVar("_Group")

Sweep = Callable[[list[int], int, random.Random], list[int]]
"""Moves every item, given the groups and the number of the variant."""

MOST_ITEMS = 200
_LISTED_BY_DEFAULT, _MOST_LISTED = 25_000, 700_000
_REMEMBERED = 1 << 17
SPLITS_AND_MERGES = 3
"""Tried after each sweep."""


def unpacked(group: int, items: int) -> NDArray[np.bool_]:
    """Whether each of the first `items` is in the group."""
    packed = (group & (1 << items) - 1).to_bytes(items // 8 + 1, "little")
    return np.unpackbits(np.frombuffer(packed, np.uint8), count=items, bitorder="little").view(np.bool_)


members = functools.lru_cache(_REMEMBERED)(unpacked)


class Sorting(NamedTuple):
    """A hypothesis: the groups, and which of the scores holds."""

    groups: tuple[int, ...]
    variant: int = 0


class Scores:
    """The log posterior of a partition, up to a constant, under a Chinese restaurant process.

    Args:
        own: the log likelihood of what concerns one group.
        between: that of what concerns one group as the cause and another, or itself, as the effect.
        constant: that of what concerns none.
    """

    def __init__(
        self,
        concentration: float,
        own: Callable[[int], float],
        between: Callable[[int, int], float] | None = None,
        constant: float = 0.0,
    ) -> None:
        def alone(group: int) -> float:
            prior = math.log(concentration) + math.lgamma(group.bit_count())
            return prior + own(group) + (between(group, group) if between else 0.0)

        self._constant, self._alone = constant, functools.lru_cache(_REMEMBERED)(alone)
        self.seating = functools.lru_cache(_REMEMBERED // 4)(self._seating)
        self._both_ways = between and functools.lru_cache(_REMEMBERED)(lambda a, b: between(a, b) + between(b, a))

    def added(self, group: int, others: Sequence[int]) -> float:
        """What a group adds to the score of the others."""
        if not group:
            return 0.0
        links = self._both_ways
        return self._alone(group) + (sum([links(group, other) for other in others]) if links else 0.0)

    def gain(self, item: int, group: int, groups: Sequence[int]) -> float:
        """What an item adds by joining one of the groups, or the empty one."""
        others = [other for other in groups if other != group]
        return self.added(group | 1 << item, others) - self.added(group, others)

    def _seating(self, item: int, domain: int, groups: tuple[int, ...]) -> tuple[list[int], list[float]]:
        """Where an item could sit, and the running sum of the odds. A chain meets the same choice again and again."""
        seats = [0, *(group for group in groups if group & domain)]
        top = max(gains := [self.gain(item, group, groups) for group in seats])
        return seats, list(itertools.accumulate([math.exp(gain - top) for gain in gains]))

    def total(self, groups: Sequence[int]) -> float:
        return self._constant + sum([self.added(group, groups[:place]) for place, group in enumerate(groups)])


def sort(
    domains: Sequence[int], variants: Sequence[Scores], sampling: Sampling, advice: str, sweep: Sweep | None = None
) -> Belief[Sorting]:
    """The posterior over partitions. Only items of one domain share a group. The variants are equally likely."""
    count = len(variants) * math.prod(_bell(domain.bit_count()) for domain in domains)
    if sampling.method == EXACT and count > _MOST_LISTED:
        raise SimmelError(f"method: exact lists up to {_MOST_LISTED:,} partitions, and here are {count:.3g}; use mcmc")
    if sampling.method != EXACT and (sampling.method or count > _LISTED_BY_DEFAULT):
        sweep = sweep or functools.partial(_swept, domains, variants)
        return visited(functools.partial(_chain, domains, variants, sweep), sampling, advice)
    sortings, scores = [], []
    with progress("Learning", count) as advance:
        for parts in itertools.product(*(_partitions(members_of(domain)) for domain in domains)):
            for variant, score in enumerate(variants):
                sortings.append(Sorting(groups := sum(parts, ()), variant))
                scores.append(score.total(groups))
            advance(len(variants))
    return listed(sortings, scores, advice)


def _bell(items: int) -> int:
    row = [1]
    for _ in range(items):
        row = list(itertools.accumulate(row, initial=row[-1]))
    return row[0]


def _partitions(items: Sequence[int]) -> list[tuple[int, ...]]:
    found: list[tuple[int, ...]] = [()]
    for item in items:
        found = [
            (*groups[:place], group | 1 << item, *groups[place + 1 :])
            for groups in found
            for place, group in enumerate((*groups, 0))
        ]
    return found


def _chain(
    domains: Sequence[int], variants: Sequence[Scores], sweep: Sweep, generator: random.Random
) -> Iterator[tuple[Sorting, Sequence[float]]]:
    groups, variant = scattered(domains, generator), generator.randrange(len(variants))
    while True:
        groups = sweep(groups, variant, generator)
        variant = choose(generator, totals := [scores.total(groups) for scores in variants])
        yield Sorting(tuple(sorted(groups)), variant), (totals[variant], len(groups))


def _swept(
    domains: Sequence[int], variants: Sequence[Scores], groups: list[int], variant: int, generator: random.Random
) -> list[int]:
    for domain in domains:
        for item in members_of(domain):
            groups = _reseated(item, domain, groups, variants[variant], generator)
    for domain in [domain for domain in domains if domain.bit_count() > 1] * SPLITS_AND_MERGES:
        groups = _split_or_merged(domain, groups, variants[variant], generator)
    return groups


def scattered(domains: Sequence[int], generator: random.Random) -> list[int]:
    """A random start, so that chains which end up agreeing have come from different places."""
    groups: list[int] = []
    for domain in domains:
        seats = [0] * generator.randint(1, 6)
        for item in members_of(domain):
            seats[generator.randrange(len(seats))] |= 1 << item
        groups += filter(None, seats)
    return groups


def _reseated(item: int, domain: int, groups: list[int], scores: Scores, generator: random.Random) -> list[int]:
    """A Gibbs step."""
    groups = [rest for group in groups if (rest := group & ~(1 << item))]
    seats, odds = scores.seating(item, domain, tuple(sorted(groups)))
    seat = generator.choices(seats, cum_weights=odds)[0]
    return [seat | 1 << item, *(group for group in groups if group != seat)]


def _split_or_merged(domain: int, groups: list[int], scores: Scores, generator: random.Random) -> list[int]:
    """Two items are drawn. If together, their group is dealt out between them; if apart, their groups are merged.

    A merge is weighed by the chance that dealing would undo it.
    """
    anchors = [1 << item for item in generator.sample(members_of(domain), 2)]
    first, second = (next(group for group in groups if group & anchor) for anchor in anchors)
    others, whole = [group for group in groups if group not in (first, second)], first | second
    generator.shuffle(waiting := members_of(whole - sum(anchors)))
    halves, log_proposal = anchors, 0.0
    for item in waiting:
        gains = [scores.gain(item, half, [*others, *halves]) for half in halves]
        side = choose(generator, gains) if first == second else second >> item & 1
        log_proposal += gains[side] - max(gains) - math.log1p(math.exp(min(gains) - max(gains)))
        halves[side] |= 1 << item
    apart = scores.added(halves[0], others) + scores.added(halves[1], [*others, halves[0]])
    for_split = apart - scores.added(whole, others) - log_proposal
    if first == second:
        return [*others, *halves] if accepts(generator, for_split) else groups
    return [*others, whole] if accepts(generator, -for_split) else groups


def together(weights: NDArray[np.float64], partitions: Sequence[Sequence[int]], items: int) -> NDArray[np.float64]:
    """For each row of weights over the partitions, the probability that two items share a group."""
    groups, shares = group_shares(weights, partitions)
    inside = np.array([members(group, items) for group in groups], float)
    return np.array([(inside.T * row) @ inside for row in shares]).clip(0, 1)


def group_shares(
    weights: NDArray[np.float64], partitions: Sequence[Sequence[_Group]]
) -> tuple[list[_Group], NDArray[np.float64]]:
    """The groups that occur, and for each row of weights over the partitions, the probability of each."""
    places: dict[_Group, int] = {}
    columns = [places.setdefault(group, len(places)) for groups in partitions for group in groups]
    sizes = [len(groups) for groups in partitions]
    return list(places), np.array([np.bincount(columns, np.repeat(row, sizes)) for row in weights])
