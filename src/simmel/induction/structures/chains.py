"""Chains, which are single directed paths through all the variables, summed over sets and their last members."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from simmel.core.randomness import uniform
from simmel.core.running import checkpoint
from simmel.induction.structures.families import (
    Families,
    Floats,
    Masks,
    Posterior,
    choose,
    finite,
    members,
    single_parents,
    single_shares,
)
from simmel.induction.structures.subsets import layers


class Chains(Posterior):
    def __init__(self, candidates: Sequence[Families]) -> None:
        super().__init__(candidates)
        self._weights = single_parents(candidates)
        self._paths = self._tabulate(np.logaddexp)
        self.log_normaliser = float(np.logaddexp.reduce(self._paths[-1]))

    @cached_property
    def families(self) -> list[Floats]:
        """Pass back the probability that the chain starts with each set and each last member of it."""
        shares, passing = np.zeros_like(self._weights), np.zeros_like(self._paths)
        passing[-1] = np.exp(self._paths[-1] - self.log_normaliser)
        for layer in layers(self.size)[:1:-1]:
            for last in range(self.size):
                sets = layer[layer >> last & 1 == 1]
                steps = self._paths[sets ^ 1 << last] + self._weights[:-1, last] - finite(self._paths[sets, last, None])
                passing[sets ^ 1 << last] += (flow := passing[sets, last, None] * np.exp(steps))
                shares[:-1, last] += flow.sum(axis=0)
        shares[-1] = passing[layers(self.size)[1]].diagonal()
        return single_shares(self.candidates, shares)

    def draw(self, seed: int, samples: range) -> Masks:
        return self._trace(self._paths, np.array([uniform(seed, f"link/{k}", samples) for k in range(self.size)]))

    def best(self) -> Masks:
        return np.asarray(self._trace(self._tabulate(np.maximum), None)[0])

    def _trace(self, paths: Floats, draws: Floats | None) -> Masks:
        """Follow chains back from their ends, by chance or else by the greatest weight."""
        count = 1 if draws is None else draws.shape[1]
        orders, left = np.empty((count, self.size), np.int64), np.full(count, (1 << self.size) - 1)
        onward = np.zeros((count, self.size))
        for place in range(self.size)[::-1]:
            options = paths[left] + onward
            orders[:, place] = last = options.argmax(axis=1) if draws is None else choose(options, draws[place])
            left, onward = left ^ 1 << last, self._weights[:-1, last].T
        return chains_of(orders)

    def _tabulate(self, combine: np.ufunc) -> Floats:
        """The combined log weight of the paths through each set that end at each variable, [set, last]."""
        paths = np.full((1 << self.size, self.size), -np.inf)
        paths[layers(self.size)[1], np.arange(self.size)] = self._weights[-1]
        for layer in layers(self.size)[2:]:
            checkpoint()
            for last, holds in enumerate(members(layer, self.size).T):
                paths[layer[holds], last] = combine.reduce(
                    paths[layer[holds] ^ 1 << last] + self._weights[:-1, last], 1
                )
        return paths


def chains_of(orders: Masks) -> Masks:
    """The graph that links each order of the variables into a path."""
    graphs = np.zeros_like(orders)
    np.put_along_axis(graphs, orders[..., 1:], 1 << orders[..., :-1], axis=-1)
    return graphs
