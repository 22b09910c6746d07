"""The twin net: the actual world and imagined ones in a single graph, so that a counterfactual is an ordinary query.

Each imagined copy of a node depends on the earlier copies, which is what abduction over its noise comes to. Copies that
must agree are one node, and whatever is certain is worked out on the way.
"""

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeVar

import numpy as np

from simmel.core.errors import SimmelError, located
from simmel.core.expressions import Values
from simmel.nets.coupling import Copy, Coupled, ordered
from simmel.nets.graph import LARGEST_TABLE, MOST_NODES, Graph, Node, Table, certain
from simmel.nets.states import BOOLEAN, States

_LARGEST_KEPT = 256

Result = TypeVar("Result")


def unlike(name: str, count: int) -> Values:
    """For each pair of states, whether they differ."""
    if count**2 > LARGEST_TABLE:
        raise SimmelError(f"{name} has {count:,} states, too many to compare in two worlds; merge some of them")
    return ~np.eye(count, dtype=bool)


class Memo:
    """What has been worked out from some tables. The twins of one situation share it, since they are much alike."""

    def __init__(self) -> None:
        self._found: dict[Hashable, tuple[Any, Sequence[Table]]] = {}

    def get(self, key: Hashable, tables: Sequence[Table], work: Callable[[], Result]) -> Result:
        """The tables are told apart by identity, and so are kept alive. What comes of large ones is not kept."""
        if (found := self._found.get(key := (key, *map(id, tables)))) is None:
            found = work(), tables
            if sum(table.size for table in tables) <= _LARGEST_KEPT:
                self._found[key] = found
        result: Result = found[0]
        return result


class _Sliced(NamedTuple):
    """A table without the parents that are known or repeated.

    Attributes:
        places: those of the parents that are left.
        certain: whether each row allows one state.
        state: the one that all rows give, if there is one.
    """

    places: tuple[int, ...]
    table: Table
    certain: bool
    state: int | None

    @classmethod
    def of(cls, table: Table, pattern: tuple[int, ...]) -> "_Sliced":
        places = tuple(place for place, first in enumerate(pattern) if first == place)
        if len(places) < len(pattern):
            grid = dict(zip(places, np.indices([table.shape[place] for place in places], sparse=True), strict=True))
            table = table[tuple(grid[first] if first >= 0 else -1 - first for first in pattern)]
        rows = table.reshape(-1, table.shape[-1])
        certain, state = np.count_nonzero(rows) == len(rows), int(rows[0].argmax())
        if certain and rows[:, state].min() >= 1:
            return cls((), rows[0], True, state)
        return cls(places, table, bool(certain), None)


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

    def __init__(self, wanted: Mapping[World, Iterable[int]], evidence: Mapping[int, int], memo: Memo) -> None:
        self.graph, self.memo = Graph(most=3 * MOST_NODES), memo
        self.known: dict[int, int] = {}
        self.seen: dict[int, int] = {}
        self.open: dict[int, Coupled] = {}
        """The nodes whose tables rest on the assumption of ordered noise."""
        self.copies: dict[tuple[World, int], int] = {}
        self.actual = next(iter(wanted))
        needed = self._needed(wanted, evidence)
        for node in sorted(set().union(*needed.values())):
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
            parents = tuple([self.copies[world, parent] for parent in node.parents])
            inputs = id(node.table), *[-1 - self.known[one] if one in self.known else one for one in parents]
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
        others = unlike(name, len(states)) / (len(states) - 1) if len(states) > 1 else np.eye(1)
        return self.add(name, (self.copies[self.actual, index],), others, states)

    def _run(self, node: Node, parents: tuple[int, ...], uncertain: list[Copy]) -> int:
        """Add a copy that follows the mechanism. `uncertain` lists the copies that say something of its noise."""
        if self._sliced(parents, node.table).certain:
            return self.add(node.name, parents, node.table, node.states)
        copy = (
            self._coupled(node, parents, uncertain)
            if uncertain
            else self.add(node.name, parents, node.table, node.states)
        )
        uncertain.append(Copy(node.table, parents, copy))
        return copy

    def _coupled(self, node: Node, parents: tuple[int, ...], earlier: list[Copy]) -> int:
        def couple() -> Coupled:
            with located(node.name):
                return Coupled.of(Copy(node.table, parents), earlier, self.graph, self.known)

        if node.bare and (coupled := couple()).is_open():
            copy = self.graph.add(Node(node.name, node.states, coupled.scope, coupled.table(ordered)))
            self.open[copy] = coupled
            return copy
        involved = [*parents, *(one for copy in earlier for one in (*copy.parents, copy.node))]
        tables = [node.table, *(copy.table for copy in earlier)]
        table = self.memo.get(("coupled", self._pattern(involved)), tables, lambda: couple().table(ordered))
        return self.add(
            node.name, [one for one in dict.fromkeys(involved) if one not in self.known], table, node.states
        )

    def add(self, name: str, parents: Sequence[int], table: Table, states: States = BOOLEAN) -> int:
        """Add a node. Parents that are known are sliced out, and one that is listed twice is taken once."""
        places, table, _, state = self._sliced(parents, table)
        node = self.graph.add(Node(name, states, tuple([parents[place] for place in places]), table))
        if state is not None:
            self.known[node] = state
        return node

    def _pattern(self, nodes: Sequence[int]) -> tuple[int, ...]:
        """For each node, the place where it first comes, or if it is known, -1 minus its state."""
        return tuple([-1 - self.known[node] if node in self.known else nodes.index(node) for node in nodes])

    def _sliced(self, parents: Sequence[int], table: Table) -> _Sliced:
        pattern = self._pattern(parents)
        return self.memo.get(pattern, [table], lambda: _Sliced.of(table, pattern))
