"""How one node's values in several worlds go together, given that they share its noise.

A table says how likely each state is for each row of parents, but not which states go together across rows. Where two
worlds reach the same row they agree, and a certain row is certain. Anything more is an assumption: a `Coupling`.
"""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from simmel.core.errors import SimmelError
from simmel.core.expressions import Values
from simmel.nets.graph import LARGEST_TABLE, Graph, Table

Coupling = Callable[[Table], Values] | None
"""One uniform draw picks the state, and this gives the order in which each row lays its states out.
None means a separate draw for each row."""


def ordered(table: Table) -> Values:
    """States in the file's order."""
    return np.broadcast_to(np.arange(table.shape[-1]), table.shape)


def shuffled(seed: int) -> Coupling:
    """Another order for each row."""
    return lambda table: np.random.default_rng(seed).random(table.shape).argsort(axis=-1)


class Copy(NamedTuple):
    """A node of the net in one world: its table, and its parents and itself as nodes of the twin net."""

    table: Table
    parents: tuple[int, ...]
    node: int = -1


@dataclass
class Coupled:
    """A copy whose noise has already shown itself in earlier copies. `grid` indexes each twin node that is involved."""

    new: Copy
    earlier: list[Copy]
    scope: tuple[int, ...]
    grid: dict[int, Values]
    shape: tuple[int, ...]

    @classmethod
    def of(cls, new: Copy, earlier: list[Copy], twin: Graph, known: Mapping[int, int]) -> "Coupled":
        involved = dict.fromkeys([*new.parents, *(node for copy in earlier for node in (*copy.parents, copy.node))])
        scope = tuple(node for node in involved if node not in known)
        shape = tuple(twin.nodes[node].table.shape[-1] for node in scope)
        if math.prod(shape) * new.table.shape[-1] > LARGEST_TABLE:
            raise SimmelError(
                f"its table is too large to follow through several worlds (limit: {LARGEST_TABLE:,} cells)"
            )
        grid = dict(zip(scope, np.indices(shape, sparse=True), strict=True))
        return cls(
            new,
            list(earlier),
            scope,
            grid | {node: np.asarray(known[node]) for node in involved if node in known},
            shape,
        )

    def rows(self, copy: Copy, table: Values | None = None) -> Values:
        """The row that a copy reaches in each case, from its table or one of that shape."""
        return np.asarray((copy.table if table is None else table)[tuple(self.grid[parent] for parent in copy.parents)])

    def same_row(self, copy: Copy) -> Values:
        same = np.full(self.shape, np.array_equal(copy.table, self.new.table))
        for ours, theirs in zip(self.new.parents, copy.parents, strict=True):
            same &= self.grid[ours] == self.grid[theirs]
        return same

    def is_open(self) -> bool:
        """Whether two different rows that are both uncertain can be reached, so that the coupling might matter."""
        uncertain = [self.rows(copy).max(axis=-1) < 1 for copy in self.earlier]
        repeats = np.logical_or.reduce([self.same_row(copy) for copy in self.earlier])
        return any((~repeats & was & (self.rows(self.new).max(axis=-1) < 1)).any() for was in uncertain)

    def table(self, coupling: Coupling) -> Table:
        """The new copy's distribution, given its parents and the earlier copies with theirs."""
        count = self.new.table.shape[-1]
        table = np.broadcast_to(self.rows(self.new), (*self.shape, count))
        if coupling is not None:
            low, high = np.zeros(self.shape), np.ones(self.shape)
            for copy in self.earlier:
                reached = tuple(self.grid[node] for node in (*copy.parents, copy.node))
                starts, ends = _intervals(copy.table, coupling)
                low, high = np.maximum(low, starts[reached]), np.minimum(high, ends[reached])
            starts, ends = (self.rows(self.new, edges) for edges in _intervals(self.new.table, coupling))
            overlap = np.maximum(np.minimum(high[..., None], ends) - np.maximum(low[..., None], starts), 0)
            total = overlap.sum(axis=-1, keepdims=True)
            table = np.where(total > 0, overlap / np.where(total > 0, total, 1), table)
        for copy in self.earlier:
            table = np.where(self.same_row(copy)[..., None], self.grid[copy.node][..., None] == np.arange(count), table)
        return np.asarray(table, np.float64)


def _intervals(table: Table, coupling: Callable[[Table], Values]) -> tuple[Table, Table]:
    """Where each state's share of the unit interval starts and ends."""
    order = coupling(table)
    ends = np.cumsum(np.take_along_axis(table, order, axis=-1), axis=-1)
    starts = np.concatenate([np.zeros_like(ends[..., :1]), ends[..., :-1]], axis=-1)
    back = order.argsort(axis=-1)
    return np.take_along_axis(starts, back, axis=-1), np.take_along_axis(ends, back, axis=-1)
