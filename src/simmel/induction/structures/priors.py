"""Priors under which edges are independent, before cyclic graphs are dropped."""

import decimal
import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from simmel.induction.structures.families import Families, Floats, Masks, log, members, parent_sets


class EdgePrior(NamedTuple):
    odds: Floats
    """The log odds of each edge, [parent, child]: -inf if it is forbidden, and 0 if it is required."""
    required: Masks
    limit: int
    """The most parents that a variable may have."""

    @classmethod
    def of(cls, size: int, probabilities: ArrayLike = 0.5, limit: int | None = None) -> "EdgePrior":
        """From one probability, or one for each [parent, child]. 0 forbids an edge and 1 requires it."""
        chances = np.full((size, size), probabilities, float)
        np.fill_diagonal(chances, 0)
        odds = log(chances) - np.log1p(-chances * (chances < 1))
        return cls(odds, (1 << np.arange(size, dtype=np.int64)) @ (chances == 1), size if limit is None else limit)

    @property
    def allowed(self) -> Masks:
        return np.asarray((1 << np.arange(len(self.odds), dtype=np.int64)) @ (self.odds > -np.inf))

    def family_count(self) -> int:
        """How many candidates there are, without making them."""
        pairs = zip((self.allowed & ~self.required).tolist(), self.required.tolist(), strict=True)
        return sum(
            math.comb(free.bit_count(), k) for free, fixed in pairs for k in range(self.limit - fixed.bit_count() + 1)
        )

    def candidates(self) -> list[Families]:
        """Every permitted parent set, weighted by the odds of its edges."""
        sets = [
            parent_sets(allowed, self.limit, fixed) for allowed, fixed in zip(self.allowed, self.required, strict=True)
        ]
        odds = np.where(self.odds > -np.inf, self.odds, 0)
        return [Families(own, odds[:, child] @ members(own, len(sets)).T) for child, own in enumerate(sets)]

    def closed_normaliser(self) -> float | None:
        """The log of the total weight of all acyclic graphs, at any size, or None where there is no closed form.

        There is one if the variables that could share a cycle are alike: as under one edge prior, or types in an order.
        """
        size, required = len(self.odds), members(self.required, len(self.odds)).T
        reach = np.linalg.matrix_power((self.odds > -np.inf) | np.eye(size, dtype=bool), size)
        total = 0.0
        for group in np.unique(reach & reach.T, axis=0):
            inner = self.odds[np.ix_(group, group)][~np.eye(group.sum(), dtype=bool)]
            outer = np.sort(np.where(required, -np.inf, self.odds)[np.ix_(~group, group)], axis=0)
            room = self.limit - required[:, group].sum(axis=0)
            unlike = (inner != inner[:1]).any() or (outer != outer[:, :1]).any() or np.ptp(room)
            if unlike or required[np.ix_(group, group)].any():
                return None
            total += _alike_total(len(room), inner.max(initial=-np.inf), outer[:, 0], int(room[0]))
        return total

    def weigh(self, graph: Masks) -> float:
        """The log odds of a graph's edges, or -inf if it is not permitted. Cycles are not looked for."""
        if (self.required & ~graph).any() or np.bitwise_count(graph).max() > self.limit:
            return -math.inf
        return float(self.odds[members(graph, len(graph)).T].sum())

    def random_graph(self, rng: np.random.Generator) -> Masks:
        """A sparse permitted graph in a random order, for a chain to start from. Required edges must be acyclic."""
        graph, allowed, placed = self.required.copy(), self.allowed, 0
        waiting = rng.permutation(len(graph)).tolist()
        while waiting:
            child = next(child for child in waiting if not graph[child] & ~placed)
            options = np.flatnonzero(members(allowed[child] & placed & ~graph[child], len(graph)))
            room = min(rng.integers(4), self.limit - int(graph[child]).bit_count())
            graph[child] |= (1 << rng.permutation(options)[:room]).sum()
            placed |= 1 << child
            waiting.remove(child)
        return graph


def _alike_total(size: int, odds: float, outside: Floats, limit: int) -> float:
    """Robinson's recursion over the number of sinks, with enough digits to absorb its cancellation."""
    with decimal.localcontext(prec=80, Emax=decimal.MAX_EMAX):
        by_count = [decimal.Decimal(int(count == 0)) for count in range(limit + 1)]
        within, totals = [], [decimal.Decimal(1)]
        for log_odds in [*outside, *[odds] * size]:
            within.append(sum(by_count, decimal.Decimal(0)))
            factor = decimal.Decimal(math.exp(log_odds))
            by_count = [
                own + factor * fewer for own, fewer in zip(by_count, [decimal.Decimal(0), *by_count], strict=False)
            ]
        for n in range(1, size + 1):
            terms = (math.comb(n, k) * (-within[len(outside) + n - k]) ** k * totals[n - k] for k in range(1, n + 1))
            totals.append(-sum(terms, decimal.Decimal(0)))
        return float(totals[-1].ln())
