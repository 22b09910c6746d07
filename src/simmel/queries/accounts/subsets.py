"""Families of sets as tables of truth values: an axis for each possible member, with index 1 if it is in the set."""

import functools
from collections.abc import Iterable

import numpy as np

from simmel.core.expressions import Values


def along(table: Values, axis: int) -> Values:
    """A view of the table with that axis first."""
    return table.swapaxes(0, axis)


def summed(costs: Iterable[Iterable[int]]) -> Values:
    """The table whose cells add up one cost from each axis."""
    return functools.reduce(np.add.outer, (np.fromiter(axis, np.uint16) for axis in costs), np.zeros((), np.uint16))


def sizes(family: Values) -> Values:
    """The size of the set in each cell."""
    return summed(map(range, family.shape))


def minimal(family: Values) -> Values:
    """The sets that contain no other set of the family."""
    covered, larger = family.copy(), np.zeros_like(family)
    for axis in range(family.ndim):
        along(covered, axis)[1:] |= along(covered, axis)[:1]
    for axis in range(family.ndim):
        along(larger, axis)[1:] |= along(covered, axis)[:1]
    return family & ~larger
