"""The outcome in fine grain: the target, together with the links that produced it.

A parent *helped produce* a node's value if it belongs to a smallest set of parents that makes that value at least as
likely as it was, whatever the other parents are. For an equation this is Wright's test of a necessary element of a
sufficient set; for a noisy link it is that the cause was present and the link worked.

A node differs in fine grain if its value differs, or a parent that helped produce it differs in fine grain, or a parent
that is present now helps produce it and did not before.
"""

import functools

import numpy as np

from simmel.core.errors import SimmelError
from simmel.core.expressions import Values
from simmel.nets.graph import Node, Table, certain
from simmel.nets.twin import Twin, World, unlike

_MOST_WORK = 2e8


def value_differs(twin: Twin, imagined: World, index: int) -> int:
    """The twin's node that is true if a node's value differs from its actual one."""
    node = imagined.graph.nodes[index]
    return unequal(twin, node, twin.copies[twin.actual, index], twin.copies[imagined, index])


def unequal(twin: Twin, node: Node, first: int, second: int) -> int:
    """The twin's node that is true if two copies of a node differ."""
    count = len(node.states)
    table = twin.memo.get(count, [], lambda: certain(unlike(node.name, count), 2))
    return twin.add(node.name, (first, second), table)


def production_differs(twin: Twin, imagined: World, target: int) -> int:
    """The twin's node that is true if the target differs in fine grain."""
    differs, cut = dict[int, int](), imagined.cut
    for index in sorted(imagined.graph.ancestors([target], cut)):
        differs[index] = value_differs(twin, imagined, index)
        disturbed = any(
            twin.known.get(differs[parent]) != 0 for parent in imagined.graph.nodes[index].parents if index not in cut
        )
        if disturbed and twin.known.get(differs[index]) != 1:
            differs[index] = _links_differ(twin, imagined, index, differs)
    return differs[target]


def _links_differ(twin: Twin, imagined: World, index: int, differs: dict[int, int]) -> int:
    node, so_far = imagined.graph.nodes[index], differs[index]
    helped = (_helped(twin, world, index) for world in (twin.actual, imagined))
    for parent, was, now in zip(node.parents, *helped, strict=True):
        inputs = so_far, was, differs[parent], now, twin.copies[imagined, parent]
        states = imagined.graph.nodes[parent].states
        so_far = twin.add(node.name, inputs, _reasons(len(states), states.absent))
    return so_far


def _helped(twin: Twin, world: World, index: int) -> list[int]:
    node = world.graph.nodes[index]
    family = [twin.copies[world, member] for member in (*node.parents, index)]
    tables = twin.memo.get("producers", [node.table], lambda: [certain(cases, 2) for cases in producers(node)])
    return [twin.add(node.name, family, table) for table in tables]


@functools.lru_cache(maxsize=64)
def _reasons(count: int, absent: int | None) -> Table:
    """It differs already, or a parent that helped produce it differs, or one that is present newly helps."""
    already, was, differs, now, state = np.indices((2, 2, 2, 2, count))
    return certain(already | (was & differs) | (now & (1 - was) & (state != absent)), 2)


def producers(node: Node) -> list[Values]:
    """For each parent, whether it helped produce the node's value, by the states of the parents and the node."""
    count, table = len(node.parents), node.table
    if 2**count * table.size * count > _MOST_WORK:
        raise SimmelError(f"{node.name} has too large a table to tell which parents produce it; use noisy_or or equals")
    helped = [np.zeros(table.shape, bool) for _ in range(count)]
    suffices: list[Values] = []
    for subset in range(2**count):
        members = [parent for parent in range(count) if subset >> parent & 1]
        others = tuple(parent for parent in range(count) if parent not in members)
        suffices.append(table.min(axis=others, keepdims=True) >= table * (1 - 1e-12))
        smallest = functools.reduce(
            np.logical_and, (~suffices[subset ^ 1 << member] for member in members), suffices[-1]
        )
        for member in members:
            helped[member] |= smallest
    return helped
