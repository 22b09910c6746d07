"""The twin net: the actual world and imagined ones in a single graph, so that a counterfactual is an ordinary query.

Each imagined copy of a node depends on the earlier copies, which is what abduction over its noise comes to. Copies that
must agree are one node, and whatever is certain is worked out on the way.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from simmel.core.errors import located
from simmel.nets.coupling import Copy, Coupled, ordered
from simmel.nets.graph import Graph, Node, Table, certain
from simmel.nets.states import BOOLEAN, States


@dataclass(eq=False)
class World:
    """A net with some nodes cut from their causes.

    Attributes:
        graph: the same in every world, unless a parameter is set.
        fixed: nodes set to a state.
        borrowed: nodes set to their value in another world.
        changed: nodes set to any state but their actual one.
    """

    graph: Graph
    fixed: dict[int, int] = field(default_factory=dict)
    borrowed: dict[int, "World"] = field(default_factory=dict)
    changed: set[int] = field(default_factory=set)

    @property
    def cut(self) -> set[int]:
        return {*self.fixed, *self.borrowed, *self.changed}

    def lineage(self) -> list["World"]:
        """The worlds that it borrows from, and then itself."""
        return list(dict.fromkeys([*(world for lender in self.borrowed.values() for world in lender.lineage()), self]))


class Twin:
    """The twin net for some nodes of some worlds. The first world is the actual one, which the evidence describes."""

    def __init__(self, wanted: Mapping[World, Iterable[int]], evidence: Mapping[int, int]) -> None:
        self.graph = Graph()
        self.known: dict[int, int] = {}
        self.seen: dict[int, int] = {}
        self.open: dict[int, Coupled] = {}
        """The nodes whose tables rest on the assumption of ordered noise."""
        self.copies: dict[tuple[World, int], int] = {}
        self.actual = next(iter(wanted))
        needed = self._needed(wanted, evidence)
        for node in sorted(set().union(*needed.values())):
            with located(self.actual.graph.nodes[node].name):
                self._add_copies(node, [world for world in needed if node in needed[world]], evidence.get(node))

    def _needed(self, wanted: Mapping[World, Iterable[int]], evidence: Iterable[int]) -> dict[World, set[int]]:
        needed = {world: set(wanted.get(world, ())) for last in wanted for world in last.lineage()}
        needed[self.actual].update(evidence)
        for world in reversed(needed):
            needed[world] = world.graph.ancestors(needed[world], world.cut)
            needed[self.actual] |= world.changed & needed[world]
            for node in world.borrowed.keys() & needed[world]:
                needed[world.borrowed[node]].add(node)
        return needed

    def _add_copies(self, index: int, worlds: list[World], seen: int | None) -> None:
        by_inputs: dict[tuple[object, ...], int] = {}
        uncertain: list[Copy] = []
        for world in worlds:
            node = world.graph.nodes[index]
            if index in world.cut:
                self.copies[world, index] = self._forced(world, index)
                continue
            parents = tuple(self.copies[world, parent] for parent in node.parents)
            inputs = (
                id(node.table),
                *(-1 - self.known[parent] if parent in self.known else parent for parent in parents),
            )
            if inputs not in by_inputs:
                by_inputs[inputs] = self._run(node, parents, uncertain)
            copy = self.copies[world, index] = by_inputs[inputs]
            if world is self.actual and seen is not None:
                self.seen[copy] = self.known[copy] = seen

    def _forced(self, world: World, index: int) -> int:
        name, states = world.graph.nodes[index][:2]
        if index in world.borrowed:
            return self.copies[world.borrowed[index], index]
        if index in world.fixed:
            return self.add(name, (), certain(np.array(world.fixed[index]), len(states)), states)
        others = (1 - np.eye(len(states))) / (len(states) - 1) if len(states) > 1 else np.eye(1)
        return self.add(name, (self.copies[self.actual, index],), others, states)

    def _run(self, node: Node, parents: tuple[int, ...], uncertain: list[Copy]) -> int:
        """Add a copy that follows the mechanism. `uncertain` lists the copies that say something of its noise."""
        if self._sliced(parents, node.table)[1].astype(bool).sum(axis=-1).max() == 1:
            return self.add(node.name, parents, node.table, node.states)
        if uncertain:
            coupled = Coupled.of(Copy(node.table, parents), uncertain, self.graph, self.known)
            if node.bare and coupled.is_open():
                copy = self.graph.add(Node(node.name, node.states, coupled.scope, coupled.table(ordered)))
                self.open[copy] = coupled
            else:
                copy = self.add(node.name, coupled.scope, coupled.table(ordered), node.states)
        else:
            copy = self.add(node.name, parents, node.table, node.states)
        uncertain.append(Copy(node.table, parents, copy))
        return copy

    def add(self, name: str, parents: Sequence[int], table: Table, states: States = BOOLEAN) -> int:
        """Add a node. Parents that are known are sliced out, and one that is listed twice is taken once."""
        scope, table = self._sliced(parents, table)
        rows = table.reshape(-1, table.shape[-1])
        state = int(rows[0].argmax())
        if rows[:, state].min() < 1 or np.count_nonzero(rows) > len(rows):
            return self.graph.add(Node(name, states, scope, table))
        node = self.graph.add(Node(name, states, (), rows[0]))
        self.known[node] = state
        return node

    def _sliced(self, parents: Sequence[int], table: Table) -> tuple[tuple[int, ...], Table]:
        table = table[tuple(self.known.get(parent, slice(None)) for parent in parents)]
        unknown = [parent for parent in parents if parent not in self.known]
        scope = tuple(dict.fromkeys(unknown))
        if len(scope) < len(unknown):
            grid = np.indices([table.shape[unknown.index(parent)] for parent in scope], sparse=True)
            table = table[tuple(grid[scope.index(parent)] for parent in unknown)]
        return scope, table
