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
from simmel.nets.graph import AND, OR, UNLESS, Node, certain
from simmel.nets.twin import Twin, World

_MOST_WORK = 2e8


def value_differs(twin: Twin, imagined: World, index: int) -> int:
    """The twin's node that is true if a node's value differs from its actual one."""
    node = imagined.graph.nodes[index]
    copies = twin.copies[twin.actual, index], twin.copies[imagined, index]
    return twin.add(node.name, copies, certain(~np.eye(len(node.states), dtype=bool), 2))


def production_differs(twin: Twin, imagined: World, target: int) -> int:
    """The twin's node that is true if the target differs in fine grain."""
    differs: dict[int, int] = {}
    for index in sorted(imagined.graph.ancestors([target], imagined.cut)):
        node = imagined.graph.nodes[index]
        reasons = [value_differs(twin, imagined, index)]
        disturbed = index not in imagined.cut and any(twin.known.get(differs[parent]) != 0 for parent in node.parents)
        if disturbed and twin.known.get(reasons[0]) != 1:
            reasons += _links_differ(twin, imagined, index, differs)
        differs[index] = functools.reduce(lambda a, b: twin.add("difference", (a, b), OR), reasons)
    return differs[target]


def _links_differ(twin: Twin, imagined: World, index: int, differs: dict[int, int]) -> list[int]:
    node, reasons = imagined.graph.nodes[index], []
    helped = [
        [
            twin.add(node.name, [twin.copies[world, member] for member in (*node.parents, index)], certain(cases, 2))
            for cases in producers(world.graph.nodes[index])
        ]
        for world in (twin.actual, imagined)
    ]
    for parent, was, now in zip(node.parents, *helped, strict=True):
        states = imagined.graph.nodes[parent].states
        present = twin.add(
            node.name, [twin.copies[imagined, parent]], certain(np.arange(len(states)) != states.absent, 2)
        )
        new = twin.add(node.name, (twin.add(node.name, (now, was), UNLESS), present), AND)
        reasons += [twin.add(node.name, (was, differs[parent]), AND), new]
    return reasons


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
