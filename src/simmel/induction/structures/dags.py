"""All acyclic graphs, summed by inclusion and exclusion over sets of variables (Tian and He, 2009).

Let A_j(U) be the total weight of j's parent sets within U. Let H(U) be the total weight of the graphs on U alone, and
R(U) that of the ways to give parents to everything outside U. With T ranging over non-empty sets,

    H(S) = sum over T within S of (-1)^(|T| + 1) H(S - T) prod_{j in T} A_j(S - T)
    R(U) = sum over T outside U of (-1)^(|T| + 1) R(U + T) prod_{j in T} A_j(U)

Each graph counts once, however many orders it has. No term exceeds its sum, since it weighs some of the same graphs,
so cancellation is mild. Each sum is scaled by its best order's weight, which is within a factor of n! of it.
"""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache, cached_property

import numpy as np

from simmel.core.randomness import uniform
from simmel.core.running import checkpoint, progress
from simmel.induction.structures.families import (
    Families,
    Floats,
    Masks,
    Posterior,
    choose,
    finite,
    log,
    members,
    members_of,
)
from simmel.induction.structures.subsets import accumulate, layers, over_subsets, spread, squeeze

_NEGLIGIBLE = 80.0
"""Nats. Even counted once for each of the 5e15 layerings of 16 variables, such a share is below rounding error."""
_TERMS = 1 << 16
"""Terms summed at once, so that they stay in the processor's cache."""


class Dags(Posterior):
    def __init__(self, candidates: Sequence[Families]) -> None:
        super().__init__(candidates)
        peaks = finite(np.array([own.weights.max(initial=-np.inf) for own in candidates]))
        self._centred = [Families(own.parents, own.weights - peak) for own, peak in zip(candidates, peaks, strict=True)]
        self._within = self._tabulate(np.logaddexp)
        self._before, self._after = _best_orders_before(self._within), _best_orders_after(self._within)
        self._heads = self._sum_heads()
        self.log_normaliser = float(self._heads[-1] + peaks.sum())

    @cached_property
    def families(self) -> list[Floats]:
        """Given that U is exactly a variable's non-descendants, it picks among its sets within U by their weights."""
        found = []
        for child, own in enumerate(self._centred):
            others = spread(np.arange(1 << self.size - 1), child)
            rates = log(self._tails[1][child, others]) - finite(self._within[child, others])
            rates = accumulate(rates[::-1], np.logaddexp)[::-1]
            shares = np.exp(own.weights + rates[squeeze(own.parents, child)])
            found.append(shares / shares.sum())
        return found

    def best(self) -> Masks:
        within = self._tabulate(np.maximum)
        before, graph, left = _best_orders_before(within), np.zeros(self.size, np.int64), (1 << self.size) - 1
        while left:
            sink = max(members_of(left), key=lambda j: before[left ^ 1 << j] + within[j, left ^ 1 << j])
            left ^= 1 << sink
            parents, weights = self._centred[sink]
            graph[sink] = parents[np.where(parents & ~left, -np.inf, weights).argmax()]
        return graph

    def draw(self, seed: int, samples: range) -> Masks:
        """Peel off layers of sources, each with a parent in the layer before (Talvitie, Vuoksenmaa and Koivisto)."""
        layer_draws = np.array([uniform(seed, f"layer/{placed}", samples) for placed in range(self.size)])
        placed, last = np.zeros((2, len(samples)), np.int64)
        above, previous = np.zeros((2, len(samples), self.size), np.int64)
        for count in range(self.size):
            ready = np.flatnonzero(np.bitwise_count(placed) == count)
            for upper, rows in _groups(placed[ready], ready):
                checkpoint()
                chosen = self._next_layers(upper, last[rows], layer_draws[count, rows])
                inside = members(chosen, self.size)
                above[rows] += inside * upper
                previous[rows] += inside * last[rows, None]
                placed[rows], last[rows] = upper | chosen, chosen
        draws = [uniform(seed, f"parents/{child}", samples) for child in range(self.size)]
        return np.stack([self._parents(j, above[:, j], previous[:, j], draws[j]) for j in range(self.size)], axis=1)

    def _next_layers(self, upper: int, lasts: Masks, draws: Floats) -> Masks:
        """The sources among what is outside `upper`, given that each has a parent in the last layer."""
        rest = np.array(members_of(~upper & (1 << self.size) - 1))
        sets, tails = over_subsets(1 << rest), self._tails[0]
        at_least = np.exp(over_subsets(self._within[rest, upper]) + tails[upper | sets] - tails[upper])
        exactly = log(accumulate(at_least[::-1], np.subtract)[::-1])
        exactly[0] = -np.inf
        chosen = np.empty_like(lasts)
        for last, rows in _groups(lasts, np.arange(len(lasts))):
            missing = self._within[rest, upper & ~last] - finite(self._within[rest, upper])
            touching = over_subsets(log(-np.expm1(missing))) if upper else 0.0
            chosen[rows] = sets[choose(exactly + touching, draws[rows])]
        return chosen

    def _parents(self, child: int, above: Masks, previous: Masks, draws: Floats) -> Masks:
        parents, weights = self._centred[child]
        chosen = np.zeros_like(above)
        for key, rows in _groups(above << self.size | previous, np.arange(len(above))):
            if key:
                checkpoint()
                fitting = np.flatnonzero(parents & ~(key >> self.size) == 0)
                fitting = fitting[parents[fitting] & key != 0]
                chosen[rows] = parents[fitting[choose(weights[fitting], draws[rows])]]
        return chosen

    def _tabulate(self, combine: np.ufunc) -> Floats:
        """Each variable's weights combined over the parent sets within each set, [variable, set]."""
        tables = np.empty((self.size, 1 << self.size))
        for child, own in enumerate(self._centred):
            table = np.full(1 << self.size - 1, -np.inf)
            table[squeeze(own.parents, child)] = own.weights
            tables[child].reshape(-1, 2, 1 << child)[:] = accumulate(table, combine).reshape(-1, 1, 1 << child)
        return tables

    def _sum_heads(self) -> Floats:
        """log H."""
        scale, scaled, heads = finite(self._before), np.zeros(1 << self.size), np.full(1 << self.size, -np.inf)
        scaled[0] = 1
        for sets, _, reached, terms in self._extensions(range(self.size)):
            heads[sets] = log(scaled[sets]) + scale[sets]
            terms += heads[sets]
            terms -= scale.take(reached)
            np.add.at(scaled, reached[1:].ravel(), _signed(terms)[1:].ravel())
        heads[-1:] = log(scaled[-1:]) + scale[-1:]
        return heads

    @cached_property
    def _tails(self) -> tuple[Floats, Floats]:
        """log R, and the probability that each set is exactly a variable's non-descendants, [variable, set]."""
        tails, exactly = np.full(1 << self.size, -np.inf), np.zeros((self.size, 1 << self.size))
        tails[-1] = 0
        for sets, rest, reached, terms in self._extensions(range(self.size)[::-1]):
            terms += tails.take(reached)
            terms -= self._after[sets]
            terms, share = _signed(terms), np.exp(self._heads[sets] + self._after[sets] - self._heads[-1])
            for variables in rest[::-1]:
                terms, holding = terms[: len(terms) // 2], terms[len(terms) // 2 :]
                exactly[variables, sets] = share * holding.sum(axis=0)
                terms += holding
            tails[sets] = log(terms[0]) + self._after[sets]
        return tails, exactly

    def _extensions(self, sizes: range) -> Iterator[tuple[Masks, Masks, Masks, Floats]]:
        """Batches of sets U, each with the variables outside it, every U + T and every log prod A_j(U), [T, U].

        A set is left out if the graphs in which it holds all its own ancestors provably have a negligible share.
        """
        matters = self._before + self._after > self._before[-1] - math.lgamma(self.size + 1) - _NEGLIGIBLE
        by_size = {size: layers(self.size)[size][matters[layers(self.size)[size]]] for size in sizes}
        total = sum(len(sets) << self.size - size for size, sets in by_size.items())
        with progress("Summing over graphs", total) as advance:
            for size, layer in by_size.items():
                step = max(1, _TERMS >> self.size - size)
                outside = np.nonzero(~members(layer, self.size))[1].reshape(-1, self.size - size).T
                for start in range(0, len(layer), step):
                    checkpoint()
                    sets, rest = layer[start : start + step], outside[:, start : start + step]
                    yield sets, rest, over_subsets(1 << rest, sets), over_subsets(self._within[rest, sets])
                    advance(len(sets) << self.size - size)


def _best_orders_before(within: Floats) -> Floats:
    """For each set, the greatest log weight of the graphs on it that agree with one order."""
    variables = np.arange(len(within))[:, None]
    best = np.full(within.shape[1], -np.inf)
    best[0] = 0
    for sets in layers(len(within))[1:]:
        others = sets ^ 1 << variables  # where this adds the variable, `best` is still -inf
        best[sets] = (best[others] + within[variables, others]).max(axis=0)
    return best


def _best_orders_after(within: Floats) -> Floats:
    """The same for the variables outside each set, which may also take parents from it."""
    variables = np.arange(len(within))[:, None]
    best = np.full(within.shape[1], -np.inf)
    best[-1] = 0
    for sets in layers(len(within))[-2::-1]:
        best[sets] = (best[sets ^ 1 << variables] + within[:, sets]).max(axis=0)
    return best


def _signed(logs: Floats) -> Floats:
    """(-1)^(|T| + 1) exp(logs), in place."""
    np.exp(logs, out=logs)
    logs *= _signs(len(logs))
    return logs


@cache
def _signs(count: int) -> Floats:
    return np.where(np.bitwise_count(np.arange(count)) % 2, 1.0, -1.0)[:, None]


def _groups(keys: Masks, rows: Masks) -> Iterator[tuple[int, Masks]]:
    groups = defaultdict(list)
    for key, row in zip(keys.tolist(), rows.tolist(), strict=True):
        groups[key].append(row)
    return ((key, np.array(group)) for key, group in groups.items())
