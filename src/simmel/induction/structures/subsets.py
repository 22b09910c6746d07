"""Tables with an entry for each subset, indexed by bitmask."""

from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from simmel.induction.structures.families import Floats, Masks


@cache
def layers(size: int) -> list[Masks]:
    """The subsets with no member, those with one, and so on."""
    counts = np.bitwise_count(np.arange(1 << size))
    return [np.flatnonzero(counts == count) for count in range(size + 1)]


def over_subsets(values: NDArray[Any], start: NDArray[Any] | int = 0) -> NDArray[Any]:
    """`start` plus the sum of each subset of the values, along the first axis."""
    sums = np.empty((1 << len(values), *values.shape[1:]), values.dtype)
    sums[0] = start
    for index, value in enumerate(values):
        np.add(sums[: 1 << index], value, out=sums[1 << index : 2 << index])
    return sums


def accumulate(table: Floats, combine: np.ufunc) -> Floats:
    """Combine each entry with those of its subsets: the zeta transform. On a reversed table, with its supersets."""
    table, half = table.copy(), len(table) // 2
    for _ in range(len(table).bit_length() - 1):
        combine(table[half:], table[:half], out=table[half:])
        table = np.stack([table[:half], table[half:]], axis=1).ravel()  # rotates the bits, so each is highest once
    return table


def squeeze(masks: Masks, bit: int) -> Masks:
    """Take a bit out, moving the higher ones down."""
    return masks & (1 << bit) - 1 | masks >> bit + 1 << bit


def spread(masks: Masks, bit: int) -> Masks:
    """Put a zero bit in, moving the higher ones up."""
    return masks & (1 << bit) - 1 | masks >> bit << bit + 1
