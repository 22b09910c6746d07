"""Choosing the parent sets that the block move proposes.

There are two kinds of pool. One has subsets of a variable's few likely parents, and leaves its other parents alone.
The other has whole sets, for when they fit far better than their parts do, as tables with few rows in each cell can.
"""

import functools
import math
from collections.abc import Callable, Sequence

import numpy as np

from simmel.core.running import checkpoint
from simmel.induction.structures.blocks import LARGEST_BLOCK, USUAL_BLOCK, Pools
from simmel.induction.structures.families import Families, Floats, Masks, members
from simmel.induction.structures.moves import Target
from simmel.induction.structures.subsets import accumulate, over_subsets
from simmel.inference.weights import shares

NO_POOLS = Pools(np.zeros(0, np.int64), np.zeros(0, np.int64), np.zeros(0, np.int64), np.zeros(0), np.zeros((0, 0)), 0)
_LIKELY_PARENTS = 11
_POOLED_SETS, _POOLED_NATS = 200, 14.0
"""A pool keeps the sets that would most often be chosen under a random order, and those that chains stand on."""
_FEWEST_WHOLE, _MOST_WHOLE = 200, 2000
"""Of the sets found and of those visited. The more the chains disagree about a variable, the more it has."""
_ORDERS, _RANKED, _LARGEST_SOUGHT = 100, 10_000, 8
_SEARCH = 2_000_000_000
"""Families times cases that may be scored in the search for whole sets."""
_STUCK, _PATIENCE = 0.5, 128
"""Whole sets are brought in if, after a round of so many draws, two chains differ by this much on some edge."""


class Pooling:
    """`score` gives the log weight of a variable's parent sets, apart from the odds of their edges."""

    def __init__(self, target: Target, score: Callable[[int, Masks], Floats]) -> None:
        self._target, self._score, self._size = target, score, len(target.odds)
        self._free = (target.odds > -np.inf) & ~members(target.required, self._size).T
        self._closeness, self._is_stuck = np.zeros((self._size, self._size)), False
        self._trouble = np.zeros(self._size)
        self._subsets, self._promising = functools.cache(self._scored_subsets), functools.cache(self._sought)

    def adapt(self, graphs: Masks) -> None:
        """Likely parents are those that have been neighbours in any chain, and then the neighbours' neighbours.

        Blocks gather where the chains disagree, and grow larger if any chain seems stuck.
        """
        edges = members(graphs, self._size).mean(axis=1)
        adjacent = (edges + edges.transpose(0, 2, 1)).max(axis=0) ** 2
        self._closeness = np.maximum(adjacent, 0.5 * self._closeness)
        nearness = self._closeness + 0.05 * np.minimum(self._closeness @ self._closeness, 2)
        ranks = np.argsort(-np.where(self._free, nearness, -1), axis=0, kind="stable")[:_LIKELY_PARENTS]
        self._likely = [int((1 << own[self._free[own, child]]).sum()) for child, own in enumerate(ranks.T)]
        discord = np.ptp(edges, axis=0).max(axis=1)
        self._trouble = np.maximum(discord / max(discord.max(), 0.1), 0.8 * self._trouble)
        self._is_stuck |= graphs.shape[1] >= _PATIENCE and bool(discord.max() > _STUCK)
        focus = (self._trouble if self._is_stuck else discord) ** 4
        self._affinity = (nearness + 1e-3 + 0.1 * np.outer(focus, focus) * self._is_stuck) * (0.1 + focus)
        np.fill_diagonal(self._affinity, 0.05 + focus)
        self._largest, self._graphs = LARGEST_BLOCK if discord.max() > 0.9 else USUAL_BLOCK + 2 * self._is_stuck, graphs

    def pools(self, odds: Floats) -> list[Pools]:
        """To be used at random."""
        found = [self._packed(self._likely, [self._partial(child, odds) for child in range(self._size)])]
        if self._is_stuck:
            free = (1 << np.arange(self._size)) @ self._free
            found += 2 * [self._packed(free.tolist(), [self._whole(child, odds) for child in range(self._size)])]
        return found

    def _packed(self, likely: Sequence[int], pools: Sequence[Families]) -> Pools:
        sets, weights = zip(*map(_best_first, pools), strict=True)
        starts = np.cumsum([0, *map(len, sets)])
        return Pools(
            np.array(likely), starts, np.concatenate(sets), np.concatenate(weights), self._affinity, self._largest
        )

    def _scores(self, child: int, sets: Masks) -> Floats:
        """Of sets that leave out the required parents."""
        checkpoint()
        whole, scores = sets | self._target.required[child], np.full(len(sets), -np.inf)
        within = np.bitwise_count(whole) <= self._target.limit
        scores[within] = self._score(child, whole[within])
        return scores

    def _weighed(self, child: int, sets: Masks, odds: Floats) -> Floats:
        return self._scores(child, sets) + members(sets, self._size) @ np.where(self._free, odds, 0)[:, child]

    def _scored_subsets(self, child: int, likely: int) -> tuple[Masks, Masks, Floats]:
        parents = np.flatnonzero(members(np.array(likely), self._size))
        return parents, (sets := over_subsets(1 << parents)), self._scores(child, sets)

    def _partial(self, child: int, odds: Floats) -> Families:
        parents, sets, scores = self._subsets(child, self._likely[child])
        weights = scores + over_subsets(odds[parents, child])
        use = _chances_under_random_orders(weights)
        use[np.isin(sets, self._graphs[:, -1, child] & sets[-1]) & (weights > -np.inf)] = 0
        kept = np.argsort(-use, kind="stable")[: min(_POOLED_SETS, int((use > -_POOLED_NATS).sum()))]
        return Families(sets[kept], weights[kept])

    def _whole(self, child: int, odds: Floats) -> Families:
        """Those that a search found, and those that the chains visited most."""
        visited, visits = np.unique(self._graphs[..., child] & ~self._target.required[child], return_counts=True)
        count = int(_FEWEST_WHOLE + (_MOST_WHOLE - _FEWEST_WHOLE) * self._trouble[child] ** 3)
        sets = np.union1d(self._promising(child)[:count], visited[np.argsort(-visits, kind="stable")[:count]])
        weights = self._weighed(child, sets, odds)
        return Families(sets[weights > -np.inf], weights[weights > -np.inf])

    def _sought(self, child: int) -> Masks:
        """Grow the best sets of each size by one parent. Keep the ones most often chosen under random orders."""
        bits, sizes = 1 << np.flatnonzero(self._free[:, child]), min(self._target.limit, _LARGEST_SOUGHT)
        cost = (self._target.scorer.columns.shape[1] + 300) * self._size**2 * max(sizes, 1)
        sets, levels = np.zeros(1, np.int64), []
        for size in range(1, sizes + 2):
            levels.append(_best_first(Families(sets, self._weighed(child, sets, self._target.odds)), _RANKED))
            grown = (levels[-1].parents[: _SEARCH // cost + 1, None] | bits).ravel() if size <= sizes else sets[:0]
            sets = np.unique(grown[np.bitwise_count(grown) == size])
        sets, weights = map(np.concatenate, zip(*levels, strict=True))
        rng, use = np.random.default_rng(child), np.zeros(len(sets))
        for earlier in (rng.random((_ORDERS, len(bits))) < np.linspace(0, 1, _ORDERS)[:, None]) @ bits:
            fitting = np.flatnonzero(sets & ~earlier == 0)
            use[fitting] += shares(weights[fitting])
        return np.asarray(sets[np.argsort(-use, kind="stable")[: min(_MOST_WHOLE, np.count_nonzero(use > 1e-4))]])


def _best_first(pool: Families, most: int | None = None) -> Families:
    order = np.argsort(-pool.weights, kind="stable")[:most]
    return Families(pool.parents[order], pool.weights[order])


def _chances_under_random_orders(weights: Floats) -> Floats:
    """The log probability of each subset, if the choice is among those that a random order puts before the child."""
    size = len(weights).bit_length() - 1
    ways = np.log([(size + 1) * math.comb(size, count) for count in range(size + 1)])
    rates = -ways[np.bitwise_count(np.arange(len(weights)))] - (totals := accumulate(weights, np.logaddexp))
    return weights + accumulate(np.where(totals > -np.inf, rates, -np.inf)[::-1], np.logaddexp)[::-1]
