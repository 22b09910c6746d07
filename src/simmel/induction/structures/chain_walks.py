"""The Markov chain over chains: stretches are moved or turned round, at a ladder of temperatures."""

import math
from collections.abc import Sequence

import numpy as np

from simmel.core.compiling import entry_point, helper
from simmel.induction.structures.chains import chains_of
from simmel.induction.structures.convergence import FactoredWalk
from simmel.induction.structures.families import Families, Floats, Masks, finite, graph_weights, single_parents

_COOLING = 1.4
"""The ratio of neighbouring temperatures."""


class ChainWalk(FactoredWalk):
    """A state is an order of the variables for each temperature, coldest first."""

    def __init__(self, candidates: Sequence[Families]) -> None:
        self.candidates, self.size = candidates, len(candidates)
        weights = single_parents(candidates)
        weights -= finite(weights.max(axis=0))
        spread = 1 - finite(weights).min()
        forbidden = finite(weights).min(axis=0).sum() - 50 - math.lgamma(self.size + 1)  # below rounding error
        self._weights, self._forbidden = finite(weights), (weights == -np.inf).astype(float)
        self._betas = _COOLING ** -np.arange(int(math.log(4 * spread, _COOLING)) + 1.0)
        self._penalties = np.geomspace(-forbidden, 1, len(self._betas))

    def start(self, rng: np.random.Generator) -> Masks:
        return np.array([rng.permutation(self.size) for _ in self._betas])

    def advance(self, state: Masks, sweeps: int, rng: np.random.Generator) -> Masks:
        ladder = self._betas[:, None, None] * self._weights - self._penalties[:, None, None] * self._forbidden
        visited = np.empty((sweeps, self.size), np.int64)
        _sweep(ladder, state, rng, visited)
        return chains_of(visited)

    def weigh(self, graph: Masks) -> float:
        return float(graph_weights(self.candidates, graph))

    def tilt(self, odds: Floats) -> None:
        self._weights = self._weights + np.pad(odds, ((0, 1), (0, 0)))


@entry_point("the sampler of chains")
def _sweep(ladder: Floats, orders: Masks, rng: np.random.Generator, visited: Masks) -> None:
    size, proposal = orders.shape[1], orders[0].copy()
    for row in range(len(visited)):
        for level in range(len(ladder)):
            weight = _weigh(ladder[level], orders[level])
            for _ in range(4 * size):
                _propose(orders[level], proposal, rng)
                proposed = _weigh(ladder[level], proposal)
                if proposed >= weight or (proposed > weight - 40 and rng.random() < math.exp(proposed - weight)):
                    weight = proposed
                    _trade(orders[level], proposal)
        for level in range(row % 2, len(ladder) - 1, 2):
            cold, hot = orders[level], orders[level + 1]
            gain = _weigh(ladder[level], hot) - _weigh(ladder[level], cold)
            if math.log(rng.random()) < gain + _weigh(ladder[level + 1], cold) - _weigh(ladder[level + 1], hot):
                _trade(cold, hot)
        for place in range(size):
            visited[row, place] = orders[0, place]


@helper
def _propose(order: Masks, proposal: Masks, rng: np.random.Generator) -> None:
    """Within a stretch, bring the part after a cut to the front. Either part may be turned round."""
    size = len(order)
    one, other = int(rng.random() * (size + 1)), int(rng.random() * (size + 1))
    start, end, style = min(one, other), max(one, other), int(rng.random() * 32)
    start, end = 0 if style >> 2 in (0, 1) else start, size if style >> 2 in (0, 2) else end
    cut = start + int(rng.random() * (end - start + 1))
    for place in range(size):
        proposal[place] = order[place]
    for step in range(end - cut):
        proposal[start + step] = order[end - 1 - step if style & 1 else cut + step]
    for step in range(cut - start):
        proposal[start + end - cut + step] = order[cut - 1 - step if style & 2 else start + step]


@helper
def _weigh(weights: Floats, order: Masks) -> float:
    total = weights[-1, order[0]]
    for place in range(1, len(order)):
        total += weights[order[place - 1], order[place]]
    return float(total)


@helper
def _trade(first: Masks, second: Masks) -> None:
    for place in range(len(first)):
        first[place], second[place] = second[place], first[place]
