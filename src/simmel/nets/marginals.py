"""A net's quantities: the distribution of some nodes of a graph, exactly or else by likelihood weighting."""

import dataclasses
import functools
import itertools
import math
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from simmel.core import randomness
from simmel.core.errors import SimmelError
from simmel.core.estimates import EXACT, Draws, Estimate
from simmel.core.estimation import estimate
from simmel.core.expressions import Values
from simmel.core.model import Sampling
from simmel.nets.contraction import Reals
from simmel.nets.exact import MOST_CELLS, Eliminator, Query
from simmel.nets.graph import Graph, Node
from simmel.nets.planning import Ints
from simmel.nets.states import States

_DRAWS_PER_CHUNK = 1_000_000
_MOST_SUMMED = 64
"""The cells of a table that are summed over for each sample."""


@dataclass
class Marginal:
    """The joint distribution of the `kept` nodes, given states that are `seen` and `set`."""

    graph: Graph
    eliminator: Eliminator
    kept: tuple[int, ...]
    seen: Mapping[int, int]
    set: Mapping[int, int]

    @property
    def states(self) -> States:
        """The states of the kept node, or every combination of those of several."""
        if len(self.kept) == 1:
            return self.graph.nodes[self.kept[0]].states
        combinations = itertools.product(*(self.graph.nodes[node].states.labels for node in self.kept))
        return States(tuple(map(", ".join, combinations)), None)

    def probabilities(self, rows: Ints | None = None) -> Reals | None:
        """The exact distribution, or one for each row of other states for the seen nodes. None if it is too big."""
        given = (*self.seen, *self.set)
        free = tuple(node for node in self.kept if node not in given)
        plan = self.eliminator.plan(Query(free, tuple(self.seen), tuple(self.set)))
        if plan is None:
            return None
        if rows is None:
            rows = np.array([(*self.seen.values(), *self.set.values())], np.int64)
        elif self.set:
            rows = np.hstack([rows, np.tile(list(self.set.values()), (len(rows), 1))])
        weights = self.eliminator.weights(plan, rows)
        if len(free) < len(self.kept):
            lengths = [len(self.graph.nodes[node].states) for node in self.kept]
            joint = np.zeros((len(rows), *lengths))
            for row, states in enumerate(rows.tolist()):
                place = tuple(states[given.index(node)] if node in given else slice(None) for node in self.kept)
                joint[row][place] = weights[row].reshape(joint[row][place].shape)
            weights = joint.reshape(len(rows), -1)
        return weights

    def solve(self, sampling: Sampling) -> Estimate:
        weights = None if sampling.method == "sampling" else self.probabilities()
        if weights is not None:
            return Estimate.of(self.states.values, weights[0].tolist())
        if sampling.method == EXACT:
            raise SimmelError(f"the query is too big to be exact: it needs more than {MOST_CELLS:,.0f} cells")
        (found,) = estimate([_Sampler(self)], sampling)
        return dataclasses.replace(found, method="likelihood weighting")

    @functools.cached_property
    def _order(self) -> list[int]:
        return sorted(self.graph.ancestors([*self.kept, *self.seen], self.set))

    @property
    def chunk(self) -> int:
        return max(256, min(_DRAWS_PER_CHUNK // len(self._order), 65_536))

    @functools.cached_property
    def _summed(self) -> frozenset[int]:
        """Nodes that lead by a single path to one that is seen, as a noisy-OR's links do. They are summed out.

        Were they drawn, a seen gate could only accept or reject each sample, and much evidence would reject them all.
        """
        nodes, free = self.graph.nodes, [index for index in self._order if index not in self.set]
        uses = Counter([*self.kept, *self.seen, *self.set, *(parent for one in free for parent in nodes[one].parents)])
        summed: list[int] = []
        waiting = [index for index in free if index in self.seen]
        while waiting:
            node = nodes[waiting.pop()]
            private = [parent for parent in node.parents if uses[parent] == 1]
            if math.prod(len(nodes[parent].states) for parent in private) * len(node.states) <= _MOST_SUMMED:
                summed += private
                waiting += private
        return frozenset(summed)

    def _chances(self, node: Node, drawn: dict[int, Values]) -> Reals:
        """A node's distribution in each sample, or in all. A summed parent has a distribution in place of a state."""
        summed = [parent in self._summed for parent in node.parents]
        table = node.table.transpose(*np.argsort(summed, kind="stable"), -1)
        chances = table[tuple(drawn[parent] for parent in node.parents if parent not in self._summed)]
        for left, parent in zip(range(sum(summed), 0, -1), itertools.compress(node.parents, summed), strict=True):
            shares = drawn.pop(parent)
            chances = (chances * shares.reshape(*shares.shape, *[1] * left)).sum(axis=-left - 1)
        return np.asarray(chances)

    def sample(self, seed: int, samples: range) -> Draws:
        drawn: dict[int, Values] = {}
        log_weights = np.zeros(len(samples))
        for index in self._order:
            node = self.graph.nodes[index]
            if index in self.set:
                drawn[index] = np.full(len(samples), self.set[index], np.int16)
            elif index in self.seen:
                with np.errstate(divide="ignore"):
                    log_weights += np.log(self._chances(node, drawn)[..., self.seen[index]])
                drawn[index] = np.full(len(samples), self.seen[index], np.int16)
            elif index in self._summed:
                drawn[index] = self._chances(node, drawn)
            else:
                cuts = np.cumsum(self._chances(node, drawn), axis=-1)[..., :-1]
                draws = randomness.uniform(seed, f"{node.name}/{index}", samples)
                drawn[index] = (cuts < draws[:, None]).sum(axis=-1, dtype=np.int16)
        lengths = [len(self.graph.nodes[node].states) for node in self.kept]
        values = self.states.array[np.ravel_multi_index([drawn[node] for node in self.kept], lengths)]
        return Draws(values, log_weights if self.seen else None)


@dataclass(frozen=True)
class _Sampler:
    """A marginal with its exact route closed."""

    marginal: Marginal

    @property
    def chunk(self) -> int:
        return self.marginal.chunk

    @property
    def labels(self) -> tuple[str, ...]:
        """Every state, in the order of an exact answer."""
        states = self.marginal.states
        return tuple(Estimate.of(states.values, [1.0] * len(states)).distribution)

    def solve(self, sampling: Sampling) -> None:
        return None

    def sample(self, seed: int, samples: range) -> Draws:
        return self.marginal.sample(seed, samples)
