"""Trees with one root and one parent each, summed by the matrix-tree theorem.

The determinant is found by eliminating one variable at a time without any subtraction, so it is stable in logs. Node 0
stands above the root. Its edges are made so costly that graphs with two roots weigh less than rounding error.
"""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from simmel.core.randomness import uniform
from simmel.induction.structures.families import (
    Families,
    Floats,
    Masks,
    Posterior,
    choose,
    finite,
    single_masks,
    single_parents,
    single_shares,
)


class Trees(Posterior):
    def __init__(self, candidates: Sequence[Families]) -> None:
        super().__init__(candidates)
        weights = np.roll(single_parents(candidates), 1, axis=0)
        peaks = finite(weights.max(axis=0))
        weights -= peaks
        least = finite(weights).min(axis=0).sum()
        cost = 50 + self.size * np.log(self.size + 1) - least
        weights[0] -= cost
        self._stages = [np.column_stack([np.full(self.size + 1, -np.inf), weights])]
        """The weights among nodes 0 to k, at index k, with those of paths through later nodes folded in."""
        for _ in range(self.size):
            self._stages.insert(0, np.logaddexp(self._stages[0][:-1, :-1], _detours(self._stages[0])))
        total = sum(np.logaddexp.reduce(stage[:-1, -1]) for stage in self._stages[1:]) + cost
        self.log_normaliser = float(total + peaks.sum()) if total > least - 1 else -np.inf

    @cached_property
    def families(self) -> list[Floats]:
        """Differentiate the elimination: an edge's probability is d log Z / d log weight."""
        shares = np.zeros((1, 1))
        for node, stage in enumerate(self._stages[1:], 1):
            flow = shares * self._detour_chances(node)
            shares = np.pad(shares - flow, (0, 1))
            shares[-1, :-1] = flow.sum(axis=0)
            shares[:-1, -1] = flow.sum(axis=1) + (1 - flow.sum()) * np.exp(_entries(stage))
        return single_shares(self.candidates, np.roll(shares[:, 1:], -1, axis=0))

    def draw(self, seed: int, samples: range) -> Masks:
        """Put the nodes back. Each takes over the edges that ran through it, then picks a parent not below it."""
        parents = np.zeros((len(samples), self.size + 1), np.int64)
        for node, stage in enumerate(self._stages[1:], 1):
            chances = self._detour_chances(node)
            for child in range(1, node):
                parents[uniform(seed, f"detour/{node}/{child}", samples) < chances[parents[:, child], child], child] = (
                    node
                )
            parents[:, node] = node
            options = np.where(_tops(parents)[:, :node] == node, -np.inf, stage[:-1, -1])
            parents[:, node] = choose(options, uniform(seed, f"parent/{node}", samples))
        return single_masks(self.size)[parents[:, 1:] - 1]

    def best(self) -> Masks:
        return single_masks(self.size)[_best_parents(self._stages[-1])[1:] - 1]

    def _detour_chances(self, node: int) -> Floats:
        return np.exp(_detours(self._stages[node]) - finite(self._stages[node - 1]))


def _entries(stage: Floats) -> Floats:
    """The last node's weights for each parent, normalised."""
    return np.asarray(stage[:-1, -1] - finite(np.logaddexp.reduce(stage[:-1, -1])))


def _detours(stage: Floats) -> Floats:
    """The weight of each path of two edges through the last node."""
    detours = _entries(stage)[:, None] + stage[-1, :-1]
    np.fill_diagonal(detours, -np.inf)
    return detours


def _tops(parents: Masks) -> Masks:
    """Where following parents ends up: at a node that is its own parent, or on a cycle."""
    for _ in range(parents.shape[-1].bit_length()):
        parents = np.take_along_axis(parents, parents, axis=-1)
    return parents


def _best_parents(weights: Floats) -> Masks:
    """Chu, Liu and Edmonds's algorithm: take each node's best parent, and contract any cycle into one node."""
    parents = weights.argmax(axis=0)
    tops = _tops(parents)
    if not tops.any():
        return np.asarray(parents)
    cycle = [tops.max()]
    while parents[cycle[-1]] != cycle[0]:
        cycle.append(parents[cycle[-1]])
    inside, outside = np.array(cycle), np.setdiff1d(np.arange(len(weights)), cycle)
    entering = weights[np.ix_(outside, inside)] - weights[parents[inside], inside]
    leaving = weights[np.ix_(inside, outside)]
    smaller = np.pad(weights[np.ix_(outside, outside)], (0, 1), constant_values=-np.inf)
    smaller[:-1, -1], smaller[-1, :-1] = entering.max(axis=1), leaving.max(axis=0)
    found = _best_parents(smaller)
    from_cycle = found[:-1] == len(outside)
    parents[outside] = np.where(from_cycle, inside[leaving.argmax(axis=0)], outside[found[:-1] % len(outside)])
    parents[inside[entering[found[-1]].argmax()]] = outside[found[-1]]
    return np.asarray(parents)
