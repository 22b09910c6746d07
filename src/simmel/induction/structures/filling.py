"""The Markov chain for fixed noisy gates and data with some gaps. It draws the missing values with the graph.

Every new filling changes every family's score. So moves are screened on a filling that stays put for a round, whose
scores are cached, and only the few that pass are judged on the chain's own.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from simmel.induction.structures import moves
from simmel.induction.structures.blocks import Pools, Rng
from simmel.induction.structures.convergence import Walk
from simmel.induction.structures.families import Masks, members
from simmel.induction.structures.likelihood import Scorer
from simmel.induction.structures.pools import NO_POOLS
from simmel.induction.structures.priors import EdgePrior
from simmel.induction.structures.summing import refill
from simmel.induction.structures.walks import ScoredWalk, new_cache, scored_target

_WARMING = 8
"""Sweeps at each size of the growing data with which a chain starts."""
_FLATTENING = 0.6
"""Blocks are proposed less keenly than the screen would have it, since its filling overstates what the data say."""


class State(NamedTuple):
    """`own` holds the chain's filling."""

    graph: Masks
    screen: moves.Cache
    own: moves.Weights


class FillingWalk(Walk):
    """`unknown` has each case's gaps, and a case that has any counts once. No case may be impossible."""

    def __init__(self, prior: EdgePrior, scorer: Scorer, unknown: Masks) -> None:
        self.prior, self.scorer, self._unknown = prior, scorer, unknown
        self._screen = ScoredWalk(prior, self._at_random(np.random.default_rng(0)))
        self.longest = min(self._screen.longest // 2, Walk.longest)

    def _at_random(self, rng: Rng) -> Scorer:
        """Fill each gap from some other case."""
        columns = self.scorer.columns.copy()
        cases, variables = np.nonzero(members(self._unknown, len(columns)))
        columns[variables, cases] = columns[variables, rng.integers(columns.shape[1], size=len(cases))]
        return self.scorer._replace(columns=columns)

    def start(self, rng: Rng) -> State:
        """Take the data in by doubling, so that a chain is not caught by the first fair graph that it meets."""
        target, counts = scored_target(self.prior, self._at_random(rng)), self.scorer.counts
        state = State(*self._screen.start(rng), moves.Weights(target, new_cache(self.scorer, 1 << 11)))
        for share in 0.5 ** np.arange(int(np.log2(max(counts.max(axis=0).sum() / 8, 1))), -1, -1):
            fewer = target.scorer._replace(counts=rng.binomial(counts.max(axis=0), share) * (counts > 0))
            own = state.own._replace(target=target._replace(scorer=fewer))
            self._sweeps(state.graph, own, own, NO_POOLS, _WARMING, rng)
        return state

    def advance(self, state: State, sweeps: int, rng: Rng) -> Masks:
        screen = moves.Weights(self._screen.target, state.screen)
        pools = self._screen.pools[0]._replace(weights=_FLATTENING * self._screen.pools[0].weights)
        return self._sweeps(state.graph, screen, state.own, pools, sweeps, rng)

    def _sweeps(
        self, graph: Masks, screen: moves.Weights, own: moves.Weights, pools: Pools, count: int, rng: Rng
    ) -> Masks:
        visited, gaps = np.empty((count, len(graph)), np.int64), np.tile(self._unknown, (3, 1))
        for row in range(count):
            moves.sweep(screen, own, gaps, pools, graph, rng, visited[row : row + 1])
            refill(own.target.scorer, gaps, graph, rng)
            own.cache.keys[:] = -1
        return visited

    def adapt(self, states: Sequence[State], graphs: Masks) -> None:
        """The next screen takes its cases from each chain in turn."""
        columns = self.scorer.columns.copy()
        for chain, state in enumerate(states):
            columns[:, chain :: len(states)] = state.own.target.scorer.columns[:, chain :: len(states)]
            state.screen.keys[:] = -1
        self._screen = ScoredWalk(self.prior, self.scorer._replace(columns=columns))
        self._screen.adapt([], graphs)
