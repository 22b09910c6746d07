"""Particles are kept sorted in strips, so that a particle's later neighbours lie in a few runs."""

import numpy as np

from simmel.physics.engine.kernels import kernel, stage
from simmel.physics.engine.lanes import fill
from simmel.physics.particles.sph.runs import WIDTH, load, store
from simmel.physics.particles.sph.state import ANCHOR_X, MOVED_X, REACH, SKIN, Fluid, X, Y, single, unsigned

DIGIT = 11
"""The most bits that one pass of the sort takes."""
_COLUMNS, _LAST_CELL = 6, 30_000
"""A strip is cut into cells, so many to its height. Particles beyond the last cell count as being in it."""
_PLACE = 24
"""The low bits of a key, which hold the particle's place before the sort."""


@stage
def list_runs(fluid: Fluid, count: int, rows: int) -> bool:
    """Sort so many rows of the state, and list the runs. False if there are too many."""
    width, cells = _set_keys(fluid, count)
    _sort_keys(fluid, count, cells)
    _reorder(fluid, count, rows)
    keys, used, above = fluid.keys[0], 0, 0
    for i in range(count):
        cell = keys[i] >> _PLACE
        for _ in range(2):  # as in `_cover`
            above += keys[unsigned(above)] < (cell + width - _COLUMNS) << _PLACE
        while keys[unsigned(above)] < (cell + width - _COLUMNS) << _PLACE:
            above += 1
        used, covered = _cover(fluid, i, i + 1, cell + _COLUMNS, used, 2)
        used, covered = _cover(fluid, i, max(covered, above), cell + width + _COLUMNS, used, 3)
        if used + 2 * WIDTH > len(fluid.runs):
            return False
    fluid.owners[used] = count
    return True


@kernel
def _cover(fluid: Fluid, i: int, start: int, last_cell: int, used: int, usual: int) -> tuple[int, int]:
    """Add runs up to a cell. The usual number are tried without a branch, which the processor could not foresee."""
    keys, runs, owners, bound = fluid.keys[0], fluid.runs, fluid.owners, (last_cell + 1) << _PLACE
    for _ in range(usual):
        runs[unsigned(used)], owners[unsigned(used)], needed = start, i, keys[unsigned(start)] < bound
        used, start = used + needed, start + WIDTH * needed
    while keys[unsigned(start)] < bound and used + WIDTH < len(runs):
        runs[unsigned(used)], owners[unsigned(used)] = start, i
        used, start = used + 1, start + WIDTH
    return used, start


@kernel
def _set_keys(fluid: Fluid, count: int) -> tuple[int, int]:
    """Gives the number of cells in a strip, and in all."""
    state, keys, right, top = fluid.state, fluid.keys, 0, 0
    left, low = state[X, 0], state[Y, 0]
    for i in range(count):
        left, low = min(left, state[X, i]), min(low, state[Y, i])
    for i in range(count):
        keys[0, i] = np.int32(min((state[X, i] - left) * single(_COLUMNS / (REACH + SKIN)), single(_LAST_CELL)))
        keys[1, i] = np.int32(min((state[Y, i] - low) * single(1 / (REACH + SKIN)), single(_LAST_CELL)))
        right, top = max(right, keys[0, i]), max(top, keys[1, i])
    width = right + 1 + _COLUMNS
    for i in range(count):
        keys[0, i] = (keys[1, i] * width + keys[0, i]) << _PLACE | i
    return width, (top + 1) * width


@kernel
def _sort_keys(fluid: Fluid, count: int, cells: int) -> None:
    """A radix sort."""
    keys, sorted_keys, tallies, shift = fluid.keys[0], fluid.keys[1], fluid.tallies, _PLACE
    while cells > 1:
        digits = min(cells, 1 << DIGIT)
        for digit in range(digits):
            tallies[digit] = 0
        for i in range(count):
            tallies[unsigned(keys[i] >> shift & ((1 << DIGIT) - 1))] += 1
        before = 0
        for digit in range(digits):
            tallies[digit], before = before, before + tallies[digit]
        for i in range(count):
            own = unsigned(keys[i] >> shift & ((1 << DIGIT) - 1))
            sorted_keys[unsigned(tallies[own])] = keys[i]
            tallies[own] += 1
        for i in range(count):
            keys[i] = sorted_keys[i]
        shift, cells = shift + DIGIT, ((cells - 1) >> DIGIT) + 1


@kernel
def _reorder(fluid: Fluid, count: int, rows: int) -> None:
    state, spare = fluid.state, fluid.spare
    for row in range(rows):
        store(spare, 0, count, load(state, row, count))
        for i in range(count):
            spare[0, i] = state[row, unsigned(fluid.keys[0, i] & ((1 << _PLACE) - 1))]
        for i in range(0, count, WIDTH):
            store(state, row, i, load(spare, 0, i))
    for i in range(0, count, WIDTH):
        for axis in range(2):
            store(state, ANCHOR_X + axis, i, load(state, X + axis, i))
            store(state, MOVED_X + axis, i, fill(load(state, X, 0), 0.0))
