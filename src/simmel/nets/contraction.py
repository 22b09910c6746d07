"""Carrying out a plan, for each row of evidence."""

import math

import numpy as np
from numpy.typing import NDArray

from simmel.core.compiling import entry_point, helper

Ints = NDArray[np.int64]
Reals = NDArray[np.float64]

TINY = 1e-140
"""Each result is rescaled to a largest entry of 1. While none is between 0 and this, no product can underflow."""
DONE, IMPOSSIBLE, UNDERFLOW = range(3)


@helper
def _accumulate(a: Reals, b: Reals, out: Reals, axes: Ints, counters: Ints, logs: bool) -> None:
    """out += a * b over the axes, each a row of (length, stride in a, in b, in out)."""
    last = len(axes) - 1
    length, step_a, step_b, step_out = (
        (axes[last, 0], axes[last, 1], axes[last, 2], axes[last, 3]) if last >= 0 else (1, 0, 0, 0)
    )
    i = j = k = 0
    while True:
        for n in range(length):
            x, y, place = a[np.uint64(i + n * step_a)], b[np.uint64(j + n * step_b)], np.uint64(k + n * step_out)
            out[place] = np.logaddexp(out[place], x + y) if logs else out[place] + x * y
        axis = last - 1
        while axis >= 0 and counters[axis] == axes[axis, 0] - 1:
            back, counters[axis] = counters[axis], 0
            i, j, k = i - back * axes[axis, 1], j - back * axes[axis, 2], k - back * axes[axis, 3]
            axis -= 1
        if axis < 0:
            return
        counters[axis] += 1
        i, j, k = i + axes[axis, 1], j + axes[axis, 2], k + axes[axis, 3]


@helper
def _rescale(out: Reals, logs: bool) -> int:
    largest, smallest = -math.inf, math.inf
    for value in out:
        largest, smallest = max(largest, value), min(smallest, value if value > 0 else math.inf)
    if largest == (-math.inf if logs else 0.0):
        return IMPOSSIBLE
    if not logs and smallest < TINY * largest:
        return UNDERFLOW
    inverse = 1 / largest
    for index in range(len(out)):
        out[index] = out[index] - largest if logs else out[index] * inverse
    return DONE


@entry_point("exact inference")
def contract(
    tables: Reals, places: Ints, slices: Ints, steps: Ints, axes: Ints, rows: Ints, results: Reals, logs: bool
) -> int:
    """Fill each row of `results` with the last cells that the steps leave for that row of observed states.

    `tables` starts with ones, and then has node n's table at `places[n]`. Each row of `slices` says that a column of
    `rows` picks a slice of a node's table: (column, node, stride). With `logs`, the tables are logarithms.
    Gives -1, or else for the first row that fails 3 x its number + the reason.
    """
    scratch, counters = np.empty(steps[-1, 4] + steps[-1, 5]), np.zeros(64, np.int64)
    for row in range(len(rows)):
        starts = places.copy()
        for index in range(len(slices)):
            starts[slices[index, 1]] += slices[index, 2] * rows[row, slices[index, 0]]
        for index in range(len(steps)):
            step = steps[index]
            a = tables[starts[step[1]] :] if step[1] >= 0 else tables if step[1] == -1 else scratch[step[0] :]
            b = tables[starts[step[3]] :] if step[3] >= 0 else tables if step[3] == -1 else scratch[step[2] :]
            out = scratch[step[4] : step[4] + step[5]]
            for cell in range(len(out)):
                out[cell] = -math.inf if logs else 0.0
            _accumulate(a, b, out, axes[step[6] : step[7]], counters, logs)
            failure = _rescale(out, logs)
            if failure != DONE:
                return 3 * row + failure
        first = len(scratch) - results.shape[1]
        for cell in range(results.shape[1]):
            results[row, cell] = np.exp(scratch[first + cell]) if logs else scratch[first + cell]
    return -1
