"""A net reduced to probability tables, which is all that inference sees.

Noisy-ORs and long equations become small gates with nodes of their own, so that they stay factored.
"""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from simmel.core.errors import SimmelError, unknown
from simmel.nets.states import States

MOST_NODES = 30_000
LARGEST_TABLE = 10_000_000

Table = NDArray[np.float64]


class Node(NamedTuple):
    """Attributes:
    name: of the variable that it is, or is a gate of.
    parents: earlier nodes.
    table: an axis for each parent, then one for the node's own states.
    bare: whether the table is all that is known, so that its noise may not settle counterfactuals.
    """

    name: str
    states: States
    parents: tuple[int, ...]
    table: Table
    bare: bool = False


@dataclass
class Graph:
    """Nodes, each after its parents. `index` finds the node of each named variable."""

    nodes: list[Node] = field(default_factory=list)
    index: dict[str, int] = field(default_factory=dict)
    most: int = MOST_NODES

    def add(self, node: Node) -> int:
        if len(self.nodes) >= self.most:
            counting = "two for each noisy link" if self.most == MOST_NODES else "those of every world that is compared"
            raise SimmelError(f"the net needs more than the limit of {self.most:,} nodes, counting {counting}")
        self.nodes.append(node)
        return len(self.nodes) - 1

    def copy(self) -> "Graph":
        return Graph(list(self.nodes), self.index, self.most)

    def find(self, name: str) -> int:
        if name not in self.index:
            raise unknown("variable", name, self.index)
        return self.index[name]

    def ancestors(self, nodes: Iterable[int], cut: Iterable[int] = ()) -> set[int]:
        """The nodes and all that they descend from, not looking past those that are cut from their causes."""
        found, cut = set(nodes), set(cut)
        waiting = list(found)
        while waiting:
            node = waiting.pop()
            new = [] if node in cut else [parent for parent in self.nodes[node].parents if parent not in found]
            found.update(new)
            waiting += new
        return found

    def descendants(self, node: int) -> set[int]:
        """The node and all that descend from it."""
        found = {node}
        for index in range(node + 1, len(self.nodes)):
            if not found.isdisjoint(self.nodes[index].parents):
                found.add(index)
        return found


def certain(outcomes: NDArray[np.integer] | NDArray[np.bool_], count: int) -> Table:
    """The table of a node whose state is a function of its parents'."""
    return np.asarray(np.asarray(outcomes)[..., None] == np.arange(count), np.float64)


OR, AND, UNLESS = (certain(np.array(rows), 2) for rows in ([[0, 1], [1, 1]], [[0, 0], [0, 1]], [[0, 0], [1, 0]]))
"""The tables of `a or b`, `a and b` and `a and not b`."""
