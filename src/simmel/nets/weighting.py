"""A net as a `Process` for the samplers. Run from the prior, it is likelihood weighting."""

import itertools
import math
from collections import Counter
from collections.abc import Mapping

import numpy as np

from simmel.core.expressions import Values
from simmel.core.running import checkpoint
from simmel.inference.process import Noise, Obstacles, Reals, Runs
from simmel.nets.graph import Graph, Node

_DRAWS_PER_CHUNK = 4_000_000
_MOST_SUMMED = 64
"""The cells of a table that are summed over for each sample."""


class Weighting:
    """Draws the nodes in order, and weighs each that is seen. It reads `values` at the kept nodes' joint state."""

    def __init__(
        self, graph: Graph, kept: tuple[int, ...], seen: Mapping[int, int], fixed: Mapping[int, int], values: Values
    ) -> None:
        self._nodes, self._kept, self._seen, self._fixed, self._values = graph.nodes, kept, seen, fixed, values
        self._order = sorted(graph.ancestors([*kept, *seen], fixed))
        self._evidence = sorted(graph.ancestors(seen, fixed))
        self._summed = self._private()
        self.chunk = max(256, min(_DRAWS_PER_CHUNK // len(self._order), 65_536))
        tables = {id(self._nodes[index].table): self._nodes[index].table for index in self._order}
        self._functions = {key: table.argmax(axis=-1) for key, table in tables.items() if _is_certain(table)}

    def _private(self) -> set[int]:
        """Nodes that lead by a single path to one that is seen, as a noisy-OR's links do. They are summed out.

        Were they drawn, a seen gate could only accept or reject each sample, and much evidence would reject them all.
        """
        nodes, free = self._nodes, [index for index in self._order if index not in self._fixed]
        uses = Counter([*self._kept, *self._seen, *self._fixed, *(p for one in free for p in nodes[one].parents)])
        summed: set[int] = set()
        waiting = [index for index in free if index in self._seen]
        while waiting:
            node = nodes[waiting.pop()]
            private = [parent for parent in node.parents if uses[parent] == 1]
            if math.prod(len(nodes[parent].states) for parent in private) * len(node.states) <= _MOST_SUMMED:
                summed.update(private)
                waiting += private
        return summed

    def __call__(self, noise: Noise, stage: range | None = None) -> Runs:
        drawn, obstacles, observations = dict[int, Values](), Obstacles(), 0
        log_weights = earlier = np.zeros(noise.count)
        for index in self._order if stage is None else self._evidence:
            if index not in self._seen:
                drawn[index] = self._draw(index, drawn, noise)
                continue
            drawn[index], observations = np.asarray(self._seen[index]), observations + 1
            log_weights = self._weighed(index, drawn, log_weights, obstacles)
            earlier = log_weights if stage and observations <= stage.start else earlier
            if stage and observations == stage.stop:
                break
        readings = [self._read(drawn, log_weights > -np.inf)] if stage is None else []
        return Runs(log_weights, readings, obstacles, earlier, observations < len(self._seen))

    def _draw(self, index: int, drawn: dict[int, Values], noise: Noise) -> Values:
        """A node's state in each lane, or in all. For a summed one, its distribution."""
        node = self._nodes[index]
        if index in self._fixed:
            return np.asarray(self._fixed[index])
        if index in self._summed:
            return self._chances(node, drawn)
        if (function := self._functions.get(id(node.table))) is not None:
            return np.asarray(function[tuple(drawn[parent] for parent in node.parents)])
        checkpoint()
        name, lanes = f"{node.name}/{index}", np.arange(noise.count)
        cuts = node.table.cumsum(axis=-1)[..., :-1][tuple(drawn[parent] for parent in node.parents)]
        if noise.divide:
            noise.divide(name, lanes, cuts)
        return np.asarray((cuts < noise.uniform(name, lanes)[:, None]).sum(axis=-1))

    def _weighed(self, index: int, drawn: dict[int, Values], log_weights: Reals, obstacles: Obstacles) -> Reals:
        node, state = self._nodes[index], self._seen[index]
        with np.errstate(divide="ignore"):
            after = log_weights + np.log(self._chances(node, drawn)[..., state])
        piece, passed = f"{node.name}={node.states.labels[state]}", int(np.count_nonzero(after > -np.inf))
        obstacles.update({(piece, True): passed, (piece, False): int((log_weights > -np.inf).sum()) - passed})
        return np.asarray(after)

    def _chances(self, node: Node, drawn: dict[int, Values]) -> Reals:
        """A node's distribution in each sample, or in all. A summed parent has a distribution in place of a state."""
        summed = [parent in self._summed for parent in node.parents]
        table = node.table.transpose(*np.argsort(summed, kind="stable"), -1)
        chances = table[tuple(drawn[parent] for parent in node.parents if parent not in self._summed)]
        for left, parent in zip(range(sum(summed), 0, -1), itertools.compress(node.parents, summed), strict=True):
            shares = drawn.pop(parent)
            chances = (chances * shares.reshape(*shares.shape, *[1] * left)).sum(axis=-left - 1)
        return np.asarray(chances)

    def _read(self, drawn: dict[int, Values], live: Values) -> Values:
        lengths = [len(self._nodes[node].states) for node in self._kept]
        joint = np.ravel_multi_index([drawn[node] for node in self._kept], lengths)
        return np.asarray(self._values[np.broadcast_to(joint, live.shape)[live]])


def _is_certain(table: Reals) -> bool:
    return bool(np.count_nonzero(table) * table.shape[-1] == table.size)
