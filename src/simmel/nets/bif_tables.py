"""Each variable's mechanism as one full table, which is all that BIF can hold."""

import math

import numpy as np

from simmel.core.errors import SimmelError
from simmel.nets.exact import Eliminator, Query
from simmel.nets.graph import Table
from simmel.nets.net import Net

LARGEST_FLATTENED = 2**17
"""Cells: enough for 16 parents with two states each."""


class FullTables:
    """`tables[name]` has an axis for each of `net.parents[name]`, then one for the variable's own states."""

    def __init__(self, net: Net) -> None:
        self._net, self._eliminator = net, Eliminator(net.graph)

    def shape(self, name: str) -> tuple[int, ...]:
        return tuple(len(self._net.states(member)) for member in (*self._net.parents[name], name))

    def __getitem__(self, name: str) -> Table:
        graph, shape = self._net.graph, self.shape(name)
        node, parents = graph.index[name], tuple(graph.index[parent] for parent in self._net.parents[name])
        if graph.nodes[node].parents == parents:
            return graph.nodes[node].table
        plan = self._eliminator.plan(Query((node,), (), parents)) if math.prod(shape) <= LARGEST_FLATTENED else None
        if plan is None:
            raise SimmelError(
                f"{name} has {len(parents)} parents, and as a full table it would pass the limit of "
                f"{LARGEST_FLATTENED:,} cells; save it as TOML or JSON"
            )
        weights = self._eliminator.weights(plan, np.array(list(np.ndindex(shape[:-1])), np.int64))
        return np.asarray(weights / weights.sum(axis=1, keepdims=True)).reshape(shape)
