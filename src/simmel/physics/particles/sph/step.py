"""A run of the particles, as an outline of its stages."""

import math
from pathlib import Path

from simmel.core.compiling import entry_point
from simmel.physics import engine
from simmel.physics.engine.kernels import kernel
from simmel.physics.engine.lanes import fill, some
from simmel.physics.engine.records import Array
from simmel.physics.particles.sph.neighbours import list_runs
from simmel.physics.particles.sph.pairs import accelerate, find_pressures, strain
from simmel.physics.particles.sph.runs import WIDTH, load, store
from simmel.physics.particles.sph.state import (
    ANCHOR_X,
    ANCHOR_Y,
    CRUSHED,
    DENSITY,
    FARTHEST,
    FINE,
    LIGHTNESS,
    LIQUID,
    MOVED_X,
    MOVED_Y,
    NUMBER,
    SHEAR,
    SKIN,
    VX,
    VY,
    Fluid,
    Physics,
    Walls,
    X,
    Y,
    single,
    unsigned,
)
from simmel.physics.particles.sph.walls import list_walls, measure_walls, meet_walls, place_walls, stop_at_walls

_DENSEST, _MOST_HURRY = 1.6, 50


@kernel
def _move(state: Array, count: int, step: float) -> bool:
    """Small moves add up apart from the position, where they would be rounded away. Gives whether lists are stale."""
    stale = False
    for i in range(0, count, WIDTH):
        x, y = load(state, MOVED_X, i) + step * load(state, VX, i), load(state, MOVED_Y, i) + step * load(state, VY, i)
        store(state, MOVED_X, i, x)
        store(state, MOVED_Y, i, y)
        store(state, X, i, load(state, ANCHOR_X, i) + x)
        store(state, Y, i, load(state, ANCHOR_Y, i) + y)
        stale |= some(x * x + y * y > (SKIN / 2) ** 2)
    return stale


@kernel
def _begin_tick(state: Array, count: int, dials: Array, tick: int) -> float:
    """Turn each liquid's velocity and set its properties. Gives the greatest speed, or infinity if it is crushed."""
    fastest = single(0)
    for i in range(count):
        liquid, vx, vy = int(state[LIQUID, i]), state[VX, i], state[VY, i]
        cos, sin = dials[tick, liquid, 4], dials[tick, liquid, 5]
        state[VX, i], state[VY, i], fastest = cos * vx - sin * vy, sin * vx + cos * vy, max(fastest, vx * vx + vy * vy)
        for row in range(4):
            state[LIGHTNESS + row, i] = dials[tick, liquid, row]
        if not (state[DENSITY, i] < _DENSEST and abs(vx) + abs(vy) < math.inf):
            return math.inf
    return math.sqrt(fastest)


@entry_point("the solver for liquids", sources=[Path(engine.__file__).parent, Path(__file__).parent], _nrt=False)
def advance(fluid: Fluid, walls: Walls, physics: Physics, dials: Array, frames: Array, touches: Array) -> int:
    """Run a tick for each frame, and keep x, y, vx and vy by particle in it, and which liquid touched which body.

    `dials` has, by tick and liquid, the rows from `LIGHTNESS` to `STRENGTH`, and the cosine and sine of a turn.
    """
    state, count, stale = fluid.state, frames.shape[2], True
    rows = LIQUID + 1 if dials.shape[1] > 1 else SHEAR + 1 if physics.sandy else NUMBER + 1  # those that differ
    for tick in range(len(frames)):
        hurry = _begin_tick(state, count, dials, tick) / FARTHEST
        if not hurry < _MOST_HURRY * physics.steps:
            return CRUSHED
        steps = max(physics.steps, math.ceil(hurry))
        step, pairs, travel = 1 / steps, 0, math.inf
        for number in range(steps):
            stride = place_walls(walls, tick, number * step, number == 0) * step
            if stale and not list_runs(fluid, count, rows):
                return CRUSHED
            if stale or travel > SKIN / 2:
                pairs, travel = list_walls(fluid, count, walls, tick, SKIN + stride), 0.0
            if pairs < 0:
                return CRUSHED
            measure_walls(fluid, count, walls, pairs)
            find_pressures(fluid, count, physics, step)
            if physics.sandy:
                strain(fluid, count, physics, step)
            accelerate(fluid, count, physics, step)
            meet_walls(fluid, walls, pairs, physics, tick, step, touches)
            for _ in range(4):
                if not stop_at_walls(fluid, pairs, step):
                    break
            for row in range(VX, VY + 1):
                store(state, row, count, fill(load(state, X, 0), 0.0))
            stale, travel = _move(state, count, step), travel + stride
        for i in range(count):
            for row in range(4):
                frames[tick, row, unsigned(state[NUMBER, i])] = state[row, i]
    return FINE
