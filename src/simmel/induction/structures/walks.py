"""The Markov chain over acyclic graphs whose weight factors by family."""

import math
from abc import abstractmethod
from collections.abc import Sequence

import numpy as np

from simmel.core.errors import ImpossibleError
from simmel.core.running import checkpoint
from simmel.induction.structures import moves
from simmel.induction.structures.blocks import LARGEST_BLOCK, USUAL_BLOCK, Pools
from simmel.induction.structures.compiled import score_all
from simmel.induction.structures.convergence import FactoredWalk
from simmel.induction.structures.families import Families, Floats, Masks, members
from simmel.induction.structures.likelihood import Scorer, new_scratch
from simmel.induction.structures.priors import EdgePrior
from simmel.induction.structures.scores import Cases, k2
from simmel.induction.structures.subsets import accumulate, over_subsets

_LONGEST = 250_000
"""Sweeps times variables, in a chain's longest round."""
_LIKELY_PARENTS = 11
_POOLED_SETS, _POOLED_NATS = 200, 14.0
"""A pool keeps the sets that would most often be chosen under a random order, and those that chains stand on."""
_IMPOSSIBLE = -1000.0
"""Nats for an impossible case, times the number of values in the data, so that no gain elsewhere makes up for it."""
_NO_GAPS = np.zeros((3, 0), np.int64)
NO_POOLS = Pools(np.zeros(0, np.int64), np.zeros(0, np.int64), np.zeros(0, np.int64), np.zeros(0), np.zeros((0, 0)), 0)

State = tuple[Masks, moves.Cache]


class FamilyWalk(FactoredWalk):
    def __init__(self, target: moves.Target) -> None:
        self.target, self.size = target, len(target.odds)
        self.longest = 1 << int(np.log2(_LONGEST / self.size))
        self.stride = max(1, min(64, 500_000 // (self.size * (target.scorer.columns.shape[1] + 500))))
        self._scores: dict[tuple[int, int], Floats] = {}
        self._free = (target.odds > -np.inf) & ~members(target.required, self.size).T
        self.pools = NO_POOLS
        self._closeness = np.zeros((self.size, self.size))

    @abstractmethod
    def score(self, child: int, sets: Masks) -> Floats:
        """The log weight of each parent set, apart from the odds of its edges."""

    @abstractmethod
    def first_graph(self, rng: np.random.Generator) -> Masks: ...

    def start(self, rng: np.random.Generator) -> State:
        return self.first_graph(rng), new_cache(self.target.scorer, 1 << min(self.size + 4, 19))

    def advance(self, state: State, sweeps: int, rng: np.random.Generator) -> Masks:
        visited = np.empty((sweeps, self.size), np.int64)
        weights = moves.Weights(self.target, state[1])
        moves.sweep(weights, weights, _NO_GAPS, self.pools, state[0], rng, visited)
        return visited

    def adapt(self, states: Sequence[State], graphs: Masks) -> None:
        """Likely parents are those that have been neighbours in any chain, and then the neighbours' neighbours.

        Blocks gather where the chains disagree, and grow larger if any chain seems stuck.
        """
        edges = members(graphs, self.size).mean(axis=1)
        adjacent = (edges + edges.transpose(0, 2, 1)).max(axis=0) ** 2
        self._closeness = np.maximum(adjacent, 0.5 * self._closeness)
        nearness = self._closeness + 0.05 * np.minimum(self._closeness @ self._closeness, 2)
        ranks = np.argsort(-np.where(self._free, nearness, -1), axis=0, kind="stable")[:_LIKELY_PARENTS]
        self._likely = [np.sort(own[self._free[own, child]]) for child, own in enumerate(ranks.T)]
        discord = np.ptp(edges, axis=0).max(axis=1)
        self._affinity = (nearness + 1e-3) * (0.1 + discord**4)
        np.fill_diagonal(self._affinity, 0.05 + discord**4)
        self._largest, self._latest = LARGEST_BLOCK if discord.max() > 0.9 else USUAL_BLOCK, graphs[:, -1]
        self._fill_pools()

    def tilt(self, odds: Floats) -> None:
        self.target = self.target._replace(odds=self.target.odds + odds)
        self._fill_pools()

    def _fill_pools(self) -> None:
        sets, weights = zip(*(self._pool(child, likely) for child, likely in enumerate(self._likely)), strict=True)
        self.pools = Pools(
            np.array([(1 << likely).sum() for likely in self._likely]),
            np.cumsum([0, *map(len, sets)]),
            np.concatenate(sets),
            np.concatenate(weights),
            self._affinity,
            self._largest,
        )

    def _pool(self, child: int, likely: Masks) -> Families:
        checkpoint()
        sets = over_subsets(1 << likely)
        if (key := (child, int(sets[-1]))) not in self._scores:
            whole = sets | self.target.required[child]
            within = np.bitwise_count(whole) <= self.target.limit
            self._scores[key] = np.full(len(sets), -np.inf)
            self._scores[key][within] = self.score(child, whole[within])
        weights = self._scores[key] + over_subsets(self.target.odds[likely, child])
        use = _chances_under_random_orders(weights)
        use[np.isin(sets, self._latest[:, child] & sets[-1]) & (weights > -np.inf)] = 0
        kept = np.argsort(-use, kind="stable")[: min(_POOLED_SETS, int((use > -_POOLED_NATS).sum()))]
        kept = kept[np.argsort(-weights[kept], kind="stable")]
        return Families(sets[kept], weights[kept])


class ScoredWalk(FamilyWalk):
    """Scores families as it meets them, so it needs no limit on parents."""

    def __init__(self, prior: EdgePrior, scorer: Scorer) -> None:
        self.prior, self.scorer = prior, scorer
        super().__init__(scored_target(prior, scorer))

    def score(self, child: int, sets: Masks) -> Floats:
        return score_all(self.target.scorer, child, sets)

    def first_graph(self, rng: np.random.Generator) -> Masks:
        return self.prior.random_graph(rng)

    def weigh(self, graph: Masks) -> float:
        scores = sum(score_all(self.scorer, child, graph[child : child + 1])[0] for child in range(self.size))
        return float(scores + self.prior.weigh(graph))


class ListedWalk(FamilyWalk):
    """Looks families up among candidates."""

    def __init__(self, candidates: Sequence[Families]) -> None:
        size = len(candidates)
        self.candidates = [Families(sets[logs > -np.inf], logs[logs > -np.inf]) for sets, logs in candidates]
        self.first_graph(np.random.default_rng(0))
        keys = np.concatenate([own.parents << 6 | child for child, own in enumerate(self.candidates)])
        order, weights = np.argsort(keys), np.concatenate([own.weights for own in self.candidates])
        allowed = np.array([np.bitwise_or.reduce(own.parents) for own in self.candidates])
        required = np.array([np.bitwise_and.reduce(own.parents) for own in self.candidates])
        odds = np.ascontiguousarray(np.where(members(allowed, size).T, 0.0, -np.inf))
        unused = k2(Cases.of(np.zeros((0, size), bool)))
        limit = int(np.bitwise_count(keys >> 6).max())
        super().__init__(moves.Target(odds, required, limit, keys[order], weights[order], unused))

    def score(self, child: int, sets: Masks) -> Floats:
        keys = self.target.keys
        found = np.searchsorted(keys, sets << 6 | child) % len(keys)
        return np.where(keys[found] == sets << 6 | child, self.target.listed[found], -np.inf)

    def weigh(self, graph: Masks) -> float:
        return float(sum(self.score(child, graph[child : child + 1])[0] for child in range(self.size)))

    def first_graph(self, rng: np.random.Generator) -> Masks:
        """Place any variable that has a set among those placed. If that gets stuck, no graph is possible."""
        graph, placed = np.zeros(len(self.candidates), np.int64), 0
        waiting = rng.permutation(len(graph)).tolist()
        while waiting:
            options = ((child, self.candidates[child].parents) for child in waiting)
            child, sets = next(((child, sets) for child, sets in options if not (sets & ~placed).all()), (0, None))
            if sets is None:
                raise ImpossibleError
            graph[child], placed = rng.choice(sets[sets & ~placed == 0]), placed | 1 << child
            waiting.remove(child)
        return graph


def _chances_under_random_orders(weights: Floats) -> Floats:
    """The log probability of each subset, if the choice is among those that a random order puts before the child."""
    size = len(weights).bit_length() - 1
    ways = np.log([(size + 1) * math.comb(size, count) for count in range(size + 1)])
    rates = -ways[np.bitwise_count(np.arange(len(weights)))] - (totals := accumulate(weights, np.logaddexp))
    return weights + accumulate(np.where(totals > -np.inf, rates, -np.inf)[::-1], np.logaddexp)[::-1]


def move_once(graph: Masks, prior: EdgePrior, scorer: Scorer, rng: np.random.Generator, sweeps: int = 1) -> None:
    """Sweeps of edge moves, in place, for a sampler that changes the cases or the strengths between calls."""
    weights = moves.Weights(scored_target(prior, scorer), new_cache(scorer, 1 << min(len(graph) + 4, 12)))
    moves.sweep(weights, weights, _NO_GAPS, NO_POOLS, graph, rng, np.empty((sweeps, len(graph)), np.int64))


def scored_target(prior: EdgePrior, scorer: Scorer) -> moves.Target:
    unlisted = np.zeros(0, np.int64), np.zeros(0)
    odds, impossible = np.ascontiguousarray(prior.odds), _IMPOSSIBLE * (1 + int(scorer.counts.sum()))
    return moves.Target(odds, prior.required, int(prior.limit), *unlisted, scorer._replace(impossible=impossible))


def new_cache(scorer: Scorer, slots: int) -> moves.Cache:
    return moves.Cache(np.full(slots, -1, np.int64), np.zeros(slots), new_scratch(scorer))
