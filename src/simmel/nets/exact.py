"""Exact answers from a graph, by variable elimination."""

import contextlib
import functools
import itertools
import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from simmel.core.errors import ImpossibleError
from simmel.core.running import checkpoint, progress
from simmel.nets import planning
from simmel.nets.contraction import IMPOSSIBLE, TINY, Reals, contract
from simmel.nets.graph import Graph
from simmel.nets.planning import Ints

MOST_CELLS = 3e7
"""A query whose tables would have more cells than this in all is too big. Each takes 8 bytes, and up to twice that."""
_CELLS_PER_CALL = 5_000_000
_PLANS_KEPT = 512


class Query(NamedTuple):
    """The nodes whose joint distribution is wanted, those that are seen, and those that are set."""

    kept: tuple[int, ...]
    seen: tuple[int, ...]
    set: tuple[int, ...]


class Plan(NamedTuple):
    """The steps for a query, whatever values are seen and set. They leave `width` cells, to be taken in `order`."""

    slices: Ints
    steps: Ints
    axes: Ints
    cells: int
    width: int
    order: Ints | None = None


class Eliminator:
    """A graph in the flat arrays that the kernels take, and the plans made for it."""

    def __init__(self, graph: Graph) -> None:
        nodes = graph.nodes
        self._lengths = np.array([node.table.shape[-1] for node in nodes], np.int64)
        self._starts = np.cumsum([0, *(len(node.parents) + 1 for node in nodes)])
        self._members = np.array(
            [member for index, node in enumerate(nodes) for member in (*node.parents, index)], np.int64
        )
        parts = [np.ones(self._lengths.max()), *(node.table.ravel() for node in nodes)]
        self._tables, self._places = np.concatenate(parts), np.cumsum([len(part) for part in parts[:-1]])
        self._positive = np.minimum.reduceat(self._tables, self._places) > 0
        self._has_tiny = bool(self._tables[self._tables > 0].min() < TINY)
        self._uses: list[list[tuple[int, int]]] = [[] for _ in nodes]
        for index, node in enumerate(nodes):
            stride = node.table.size
            for member, length in zip((*node.parents, index), node.table.shape, strict=True):
                self._uses[member].append((index, stride := stride // length))
        self._plans: dict[Query, Plan | None] = {}

    def plan(self, query: Query) -> Plan | None:
        """None if the query is too big. No kept node may be seen or set."""
        with contextlib.suppress(KeyError):
            return self._plans[query]
        if len(self._plans) >= _PLANS_KEPT:
            self._plans.clear()
        found = self._plans[query] = self._plan(query, planning.KEPT)
        return found

    def _plan(self, query: Query, role: int) -> Plan | None:
        roles = np.zeros(len(self._lengths), np.int64)
        for nodes, their_role in zip(query, (role, planning.SEEN, planning.SET), strict=True):
            for node in nodes:
                roles[node] = their_role
        if role == planning.KEPT and math.prod(int(self._lengths[node]) for node in query.kept) > MOST_CELLS:
            return None
        steps, axes, order, cells = planning.plan(
            self._starts, self._members, self._lengths, self._positive, roles, MOST_CELLS
        )
        if cells < 0:
            return None
        slices = [(column, *use) for column, node in enumerate(query.seen + query.set) for use in self._uses[node]]
        found = Plan(np.array(slices, np.int64).reshape(-1, 3), steps, axes, cells, int(steps[-1, planning.OUT_SIZE]))
        if role != planning.KEPT or len(query.kept) < 2:
            return found
        outermost_first = order[::-1][: len(query.kept)].tolist()
        cell_numbers = np.arange(found.width).reshape(self._lengths[outermost_first])
        return found._replace(
            order=cell_numbers.transpose([outermost_first.index(node) for node in query.kept]).ravel()
        )

    def weights(self, plan: Plan, rows: Ints) -> Reals:
        """For each row of states (the seen, then the set), the joint of the kept nodes, up to a factor."""
        results = np.empty((len(rows), plan.width))
        if len(rows) == 1:
            self._contract(plan, rows, results, 0)
        else:
            size = max(1, _CELLS_PER_CALL // plan.cells)
            with progress("Rows", len(rows)) as advance:
                for start in range(0, len(rows), size):
                    self._contract(plan, rows[start : start + size], results[start : start + size], start)
                    checkpoint()
                    advance(size)
        return results if plan.order is None else results[:, plan.order]

    def _contract(self, plan: Plan, rows: Ints, results: Reals, first_row: int) -> None:
        """Work in plain numbers, and start again in logarithms if they could underflow."""
        for logs in (True,) if self._has_tiny else (False, True):
            tables = self._log_tables if logs else self._tables
            failure = contract(tables, self._places, plan.slices, plan.steps, plan.axes, rows, results, logs)
            if failure < 0:
                return
            if failure % 3 == IMPOSSIBLE:
                raise ImpossibleError.in_row(first_row + failure // 3)

    @functools.cached_property
    def _log_tables(self) -> Reals:
        with np.errstate(divide="ignore"):
            return np.asarray(np.log(self._tables))

    def marginals(self, query: Query, states: Sequence[int]) -> dict[int, Reals] | None:
        """The distribution of each kept node on its own, from one pass forwards and one back. None if too big."""
        forwards = self._plan(query, planning.PROBED)
        if forwards is None or forwards.cells > MOST_CELLS / 10:
            return None
        plan, probed = _with_derivatives(forwards, self._lengths)
        weights = self.weights(plan, np.array([states], np.int64).reshape(1, -1))[0]
        parts = np.split(weights, np.cumsum(self._lengths[probed])[:-1])
        return {node: part / part.sum() for node, part in zip(probed, parts, strict=True)}


def _with_derivatives(plan: Plan, lengths: Ints) -> tuple[Plan, list[int]]:
    """Add steps that differentiate the result by each probe, and give the probed nodes in the order that they come.

    For a step out = a * b, the derivative by a is (the derivative by out) * b, over the same axes.
    """
    steps, axes, cells = plan.steps.tolist(), [plan.axes], plan.cells
    sizes = {step[planning.OUT_PLACE]: step[planning.OUT_SIZE] for step in steps}
    derivatives, probes = {steps[-1][planning.OUT_PLACE]: (0, planning.ONES)}, []
    axis_count = len(plan.axes)

    def add(by_out: tuple[int, int], other: list[int], own_axes: Ints, size: int) -> tuple[int, int]:
        nonlocal cells, axis_count
        steps.append([*by_out, *other, cells, size, axis_count, axis_count + len(own_axes)])
        axes.append(own_axes)
        cells, axis_count = cells + size, axis_count + len(own_axes)
        return cells - size, planning.SCRATCH

    for step, side in itertools.product(plan.steps.tolist()[::-1], (0, 1)):
        (place, table), other = step[2 * side : 2 * side + 2], step[2 - 2 * side : 4 - 2 * side]
        columns = [planning.LENGTH, planning.OUT_STRIDE, planning.B_STRIDE - side, planning.A_STRIDE + side]
        own_axes = plan.axes[step[planning.FIRST_AXIS] : step[planning.END_AXIS], columns]
        if table == planning.SCRATCH:
            derivatives[place] = add(derivatives[step[planning.OUT_PLACE]], other, own_axes, sizes[place])
        elif place < 0:
            probes.append((-1 - place, derivatives[step[planning.OUT_PLACE]], other, own_axes))
    for node, by_out, other, own_axes in probes:
        add(by_out, other, own_axes, int(lengths[node]))
    probed = [probe[0] for probe in probes]
    all_axes = np.ascontiguousarray(np.concatenate(axes))
    return Plan(plan.slices, np.array(steps, np.int64), all_axes, cells, int(lengths[probed].sum())), probed
