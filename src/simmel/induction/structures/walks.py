"""The Markov chain over acyclic graphs whose weight factors by family."""

from abc import abstractmethod
from collections.abc import Sequence

import numpy as np

from simmel.core.errors import ImpossibleError
from simmel.induction.structures import moves
from simmel.induction.structures.compiled import score_all
from simmel.induction.structures.convergence import FactoredWalk
from simmel.induction.structures.families import Families, Floats, Masks, members
from simmel.induction.structures.likelihood import Scorer, new_scratch
from simmel.induction.structures.pools import NO_POOLS, Pooling
from simmel.induction.structures.priors import EdgePrior
from simmel.induction.structures.scores import Cases, k2

_LONGEST = 250_000
"""Sweeps times variables, in a chain's longest round."""
_IMPOSSIBLE = -1000.0
"""Nats for an impossible case, times the number of values in the data, so that no gain elsewhere makes up for it."""
_NO_GAPS = np.zeros((3, 0), np.int64)
State = tuple[Masks, moves.Cache]


class FamilyWalk(FactoredWalk):
    def __init__(self, target: moves.Target) -> None:
        self.target, self.size = target, len(target.odds)
        self.longest = 1 << int(np.log2(_LONGEST / self.size))
        self.stride = max(1, min(64, 500_000 // (self.size * (target.scorer.columns.shape[1] + 500))))
        self._pooling, self.pools = Pooling(target, self.score), [NO_POOLS]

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
        for part in np.array_split(visited, len(self.pools)):
            moves.sweep(weights, weights, _NO_GAPS, self.pools[rng.integers(len(self.pools))], state[0], rng, part)
        return visited

    def adapt(self, states: Sequence[State], graphs: Masks) -> None:
        self._pooling.adapt(graphs)
        self.pools = self._pooling.pools(self.target.odds)

    def tilt(self, odds: Floats) -> None:
        self.target = self.target._replace(odds=self.target.odds + odds)
        self.pools = self._pooling.pools(self.target.odds)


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
