"""Weakly compressible smoothed particle hydrodynamics, after Monaghan (1994), with sand after Bui et al. (2008).

Lengths are in particle spacings, times in ticks and masses in the heaviest particle's. A particle's density is a sum
over its neighbours, so volume cannot drift. Particles are kept sorted in strips, so its neighbours lie in a few runs.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from simmel.core.compiling import entry_point
from simmel.physics.engine.lanes import fill, kernel, maximum, minimum, some, sqrt, where
from simmel.physics.engine.machine import Array
from simmel.physics.particles.runs import WIDTH, load, store, total, totals

X, Y, VX, VY, DENSITY, NUMBER, STRETCH, SHEAR, LIGHTNESS, THICKNESS, DRAG, STRENGTH, LIQUID = range(13)
"""The rows of the state that go with a particle. Stretch and shear are the stress in sand, apart from its pressure."""
ANCHOR_X, ANCHOR_Y, MOVED_X, MOVED_Y, PRESSURE, GAP, AX, AY, ROWS = range(13, 22)
FINE, CRUSHED = range(2)

REACH = 2.4
"""Of Wendland's kernel, W = PEAK (1 - q)^4 (1 + 4 q), where q is the distance over this."""
PEAK = 7 / (math.pi * REACH**2)
SLOPE = 20 * PEAK / REACH**2
"""-W' / r is this times (1 - q)^3."""
VISCOUS = 36 * 4 / (5 * REACH**2)
"""16 over the integral of -W' r^3, which makes the force between pairs add up to the viscosity times the Laplacian."""
REST = 1.0
"""The sum of W over a lattice is 1% more, which is about how much a liquid's own weight squeezes it."""
WALL_REACH = 1.8
"""A wall at a distance d adds (1 - d / this)^3 / 2 to the density, which is about what liquid in its place would."""
CLEARANCE, TOUCH = 0.5, 0.8
CORE, CORE_STIFFNESS = (1 - 0.8 / REACH) ** 3, 0.15
"""Closer than 0.8, particles repel even without pressure, so a thin film does not bunch up."""
BULK = 0.4
"""Bulk viscosity, over the speed of sound. It damps sound, and does not slow a flow."""
RIGIDITY = 0.3
"""The shear modulus of sand, over its bulk modulus."""
SKIN = 0.6
"""Lists of neighbours reach this much further, and are made anew once anything has gone half as far."""
FARTHEST = 0.5
"""No particle moves further in a step."""
_DENSEST, _MOST_HURRY = 1.6, 50
_COLUMNS, _LAST_CELL = 6, 30_000
"""A strip is cut into cells, so many to its height. Particles beyond the last cell count as being in it."""
_f: Any = np.float32


class Fluid(NamedTuple):
    """The particles, and room to work. Rows of `state` are padded with particles that are far away.

    A run is a particle and the first of some neighbours. It `carries` -1, or infinity if it is the particle's first.
    """

    state: Array
    spare: Array
    keys: Array
    tallies: Array
    firsts: Array
    runs: Array
    carries: Array
    slopes: Array
    sums: Array
    near: Array
    met: Array
    contacts: Array


class Walls(NamedTuple):
    """Edges, with the solid on their left. Where not all can be obeyed, a later one prevails.

    Attributes:
        edges: where each starts and ends, from its body's centre and along its axes.
        owners: the body of each.
        poses: x, y, angle, presence and the root of the friction, by tick and body.
        placed: room for each edge's start, direction and length in the world.
        motions: room for each body's x, y, cos, sin, vx, vy, spin.
    """

    edges: Array
    owners: Array
    poses: Array
    placed: Array
    motions: Array


class Physics(NamedTuple):
    """`stiffness` is the bulk modulus, `steps` the fewest in a tick, and `keep` the share of speed kept in a step."""

    gravity_x: float
    gravity_y: float
    stiffness: float
    sound: float
    steps: int
    keep: float
    sandy: bool


@kernel
def _sort(fluid: Any, count: int, rows: int) -> int:
    """By strip and then by cell, with a radix sort. Gives the number of cells in a strip."""
    state, keys, tallies = fluid.state, fluid.keys, fluid.tallies
    left, low, right, top = state[X, 0], state[Y, 0], 0, 0
    for i in range(count):
        left, low = min(left, state[X, i]), min(low, state[Y, i])
    for i in range(count):
        keys[2, i] = int(min((state[X, i] - left) * _f(_COLUMNS / (REACH + SKIN)), _f(_LAST_CELL)))
        keys[3, i] = int(min((state[Y, i] - low) * _f(1 / (REACH + SKIN)), _f(_LAST_CELL)))
        right, top = max(right, keys[2, i]), max(top, keys[3, i])
    width, shift, at = right + 1 + _COLUMNS, 0, 0
    for i in range(count):
        keys[0, i], keys[1, i] = keys[3, i] * width + keys[2, i], i
    while at or ((top + 1) * width) >> shift:
        for digit in range(257):
            tallies[digit] = 0
        for i in range(count):
            tallies[((keys[at, i] >> shift) & 255) + 1] += 1
        for digit in range(256):
            tallies[digit + 1] += tallies[digit]
        for i in range(count):
            digit = (keys[at, i] >> shift) & 255
            place = np.uint32(tallies[digit])
            keys[2 - at, place], keys[3 - at, place], tallies[digit] = keys[at, i], keys[at + 1, i], place + 1
        shift, at = shift + 8, 2 - at
    for row in range(rows):
        store(fluid.spare, 0, count, load(state, row, count))
        for i in range(count):
            fluid.spare[0, i] = state[row, np.uint32(keys[1, i])]
        for i in range(0, count, WIDTH):
            store(state, row, i, load(fluid.spare, 0, i))
    for i in range(count):
        state[ANCHOR_X, i], state[ANCHOR_Y, i], state[MOVED_X, i], state[MOVED_Y, i] = state[X, i], state[Y, i], 0, 0
    return int(width)


@kernel
def _list_runs(fluid: Any, count: int, width: int) -> bool:
    """For each particle, runs that cover its neighbours in three strips once each. False if there are too many."""
    keys, used, below, level, above = fluid.keys, 0, 0, 0, 0
    for i in range(count):
        own, covered = keys[0, i] - _COLUMNS, 0
        while keys[0, np.uint32(below)] < own - width:
            below += 1
        while keys[0, np.uint32(level)] < own:
            level += 1
        while keys[0, np.uint32(above)] < own + width:
            above += 1
        for strip, first in enumerate((below, level, above)):
            covered = max(covered, first)
            while keys[0, np.uint32(covered)] <= own + (strip - 1) * width + 2 * _COLUMNS:
                if used == len(fluid.runs):
                    return False
                at, used = np.uint32(used), used + 1
                fluid.runs[at, 0], fluid.runs[at, 1], fluid.carries[at], covered = i, covered, -1, covered + WIDTH
        fluid.firsts[i + 1], fluid.carries[fluid.firsts[i]] = used, math.inf
    return True


@kernel
def _place(walls: Any, tick: int, share: float, everything: bool) -> float:
    """Put the edges where they are at this share of the tick. Gives the greatest speed of any."""
    poses, motions, fastest = walls.poses, walls.motions, 0.0
    for body in range(len(motions)):
        for axis in range(3):
            motions[body, 4 + axis] = poses[tick + 1, body, axis] - poses[tick, body, axis]
            motions[body, axis] = poses[tick, body, axis] + share * motions[body, 4 + axis]
        motions[body, 7] = everything or motions[body, 4] != 0 or motions[body, 5] != 0 or motions[body, 6] != 0
        if motions[body, 7]:
            motions[body, 2], motions[body, 3] = math.cos(motions[body, 2]), math.sin(motions[body, 2])
    for edge in range(len(walls.edges)):
        body = walls.owners[edge]
        if motions[body, 7]:
            cos, sin, own = motions[body, 2], motions[body, 3], walls.edges
            x, y = cos * own[edge, 0] - sin * own[edge, 1], sin * own[edge, 0] + cos * own[edge, 1]
            walls.placed[edge, 0], walls.placed[edge, 1] = motions[body, 0] + x, motions[body, 1] + y
            walls.placed[edge, 2] = cos * own[edge, 2] - sin * own[edge, 3]
            walls.placed[edge, 3] = sin * own[edge, 2] + cos * own[edge, 3]
            vx, vy = motions[body, 4] - motions[body, 6] * y, motions[body, 5] + motions[body, 6] * x
            fastest = max(fastest, vx * vx + vy * vy)
    return math.sqrt(fastest)


@kernel
def _list_walls(fluid: Any, count: int, walls: Any, tick: int, reach: float) -> int:
    """The pairs of a particle and an edge that are within reach. Gives their number, or -1 if there are too many."""
    state, placed, used = fluid.state, walls.placed, 0
    for edge in range(len(placed)):
        tx, ty = _f(placed[edge, 2]), _f(placed[edge, 3])
        for i in range(0, count if walls.poses[tick + 1, walls.owners[edge], 3] else 0, WIDTH):
            dx, dy = load(state, X, i) - placed[edge, 0], load(state, Y, i) - placed[edge, 1]
            along, out = dx * tx + dy * ty, dx * ty - dy * tx
            beyond = maximum(maximum(-along, along - walls.edges[edge, 4]), maximum(out, WALL_REACH - out))
            if some(beyond < reach):
                store(fluid.slopes, 0, 0, beyond)
                for lane in range(min(WIDTH, count - i)):
                    if used == len(fluid.near):
                        return -1
                    fluid.near[used, 0], fluid.near[used, 1] = i + lane, edge
                    used += fluid.slopes[0, lane] < reach
    return used


@kernel
def _measure_walls(fluid: Any, count: int, walls: Any, pairs: int, reach: float) -> int:
    """The gap and normal of each edge that faces a particle within reach, and each particle's least gap."""
    state, placed, contacts, used = fluid.state, walls.placed, fluid.contacts, np.uint32(0)
    for i in range(count):
        state[GAP, i] = WALL_REACH
    for pair in range(pairs):
        i, edge = fluid.near[pair, 0], fluid.near[pair, 1]
        dx, dy, tx, ty = state[X, i] - placed[edge, 0], state[Y, i] - placed[edge, 1], placed[edge, 2], placed[edge, 3]
        along, out = dx * tx + dy * ty, dx * ty - dy * tx
        past = along - min(max(along, 0.0), walls.edges[edge, 4])
        gap = math.sqrt(_f(out * out + past * past))
        contacts[used, 0], fluid.met[used, 0], fluid.met[used, 1] = gap, i, walls.owners[edge]
        contacts[used, 1], contacts[used, 2] = _f(out * ty + past * tx) / gap, _f(past * ty - out * tx) / gap
        state[GAP, i] = min(state[GAP, i], gap if out > 0 else _f(WALL_REACH))
        used = np.uint32(used + ((out > 0) & (gap < reach)))
    return int(used)


@kernel
def _densities(fluid: Any, count: int) -> None:
    """Left in `AX`. The slope of the kernel for each neighbour is kept for the forces.

    One flat loop over all runs has no branch to guess wrong. A particle's sum starts afresh at its first run.
    """
    state, runs, density = fluid.state, fluid.runs, fill(load(fluid.state, X, 0), 0.0)
    for run in range(fluid.firsts[count]):
        i, j = runs[run, 0], runs[run, 1]
        dx, dy = state[X, i] - load(state, X, j), state[Y, i] - load(state, Y, j)
        rest = maximum(1.0 - sqrt(dx * dx + dy * dy) * (1 / REACH), 0.0)
        slope = rest * rest * rest
        store(fluid.slopes, run, 0, slope)
        density = where(density > fluid.carries[run], density, 0.0) + slope * rest * (5.0 - 4.0 * rest)
        store(fluid.sums, i, 0, density)
    for i in range(0, count, WIDTH):
        store(state, AX, i, totals(fluid.sums, i, 0))


@kernel
def _pressures(fluid: Any, count: int, physics: Any, step: float) -> None:
    """Never below zero, so a free surface does not pull."""
    state, bulk = fluid.state, BULK / (physics.sound * step)
    for i in range(0, count, WIDTH):
        wall = 1.0 - load(state, GAP, i) * (1 / WALL_REACH)
        density = PEAK * load(state, AX, i) + 0.5 * wall * wall * wall
        excess = density - REST + bulk * minimum(density - load(state, DENSITY, i), 0.1)
        store(state, PRESSURE, i, physics.stiffness * maximum(excess, 0.0))
        store(state, DENSITY, i, density)


@kernel
def _strain(fluid: Any, count: int, physics: Any, step: float) -> None:
    """Sand is elastic up to the Mohr-Coulomb limit, where the shear is the pressure times sin(friction angle)."""
    state, gain = fluid.state, _f(RIGIDITY * physics.stiffness * SLOPE * step)
    for i in range(count):
        stretch = shear = fill(load(state, X, 0), 0.0)
        for run in range(fluid.firsts[i], fluid.firsts[i + 1]):
            j, slope = fluid.runs[run, 1], load(fluid.slopes, run, 0)
            dx, dy = slope * (state[X, i] - load(state, X, j)), slope * (state[Y, i] - load(state, Y, j))
            du, dv = state[VX, i] - load(state, VX, j), state[VY, i] - load(state, VY, j)
            stretch, shear = stretch + (du * dx - dv * dy), shear + (du * dy + dv * dx)
        a, b = state[STRETCH, i] + gain * total(stretch), state[SHEAR, i] + gain * total(shear)
        size, most = math.sqrt(a * a + b * b), state[STRENGTH, i] * state[PRESSURE, i]
        scale = most / size if size > most else _f(1)
        state[STRETCH, i], state[SHEAR, i] = scale * a, scale * b


@kernel
def _forces(fluid: Any, count: int, physics: Any) -> None:
    """Pressure and viscosity act along the line between two particles, so they keep momentum and its moment."""
    state, runs, core = fluid.state, fluid.runs, _f(CORE_STIFFNESS * physics.sound**2 / SLOPE)
    ax = ay = fill(load(state, X, 0), 0.0)
    for run in range(fluid.firsts[count]):
        i, j, slope = runs[run, 0], runs[run, 1], load(fluid.slopes, run, 0)
        dx, dy = state[X, i] - load(state, X, j), state[Y, i] - load(state, Y, j)
        parting = (state[VX, i] - load(state, VX, j)) * dx + (state[VY, i] - load(state, VY, j)) * dy
        viscous = state[THICKNESS, i] * load(state, THICKNESS, j) * parting
        push = (state[PRESSURE, i] + load(state, PRESSURE, j) - viscous) * slope + core * maximum(slope - CORE, 0.0)
        fx, fy, same = push * dx, push * dy, slope > fluid.carries[run]
        if physics.sandy:
            stretch, shear = state[STRETCH, i] + load(state, STRETCH, j), state[SHEAR, i] + load(state, SHEAR, j)
            fx, fy = fx - slope * (stretch * dx + shear * dy), fy - slope * (shear * dx - stretch * dy)
        ax, ay = where(same, ax, 0.0) + fx, where(same, ay, 0.0) + fy
        store(fluid.sums, i, 0, ax)
        store(fluid.sums, i, WIDTH, ay)
    for i in range(0, count, WIDTH):
        store(state, AX, i, totals(fluid.sums, i, 0))
        store(state, AY, i, totals(fluid.sums, i, WIDTH))


@kernel
def _accelerate(state: Any, count: int, physics: Any, step: float) -> None:
    for i in range(0, count, WIDTH):
        gain = load(state, LIGHTNESS, i) * (SLOPE * step)
        store(state, VX, i, physics.keep * load(state, VX, i) + gain * load(state, AX, i) + physics.gravity_x * step)
        store(state, VY, i, physics.keep * load(state, VY, i) + gain * load(state, AY, i) + physics.gravity_y * step)


@kernel
def _meet_walls(fluid: Any, walls: Any, pairs: int, tick: int, step: float, touches: Any) -> None:
    """The nearest wall pushes and drags. No wall may be neared beyond the clearance, at any speed."""
    state, contacts, motions, rate = fluid.state, fluid.contacts, walls.motions, 1 / step
    for pair in range(pairs):
        i, body = fluid.met[pair, 0], fluid.met[pair, 1]
        gap, nx, ny = contacts[pair, 0], contacts[pair, 1], contacts[pair, 2]
        vx = motions[body, 4] - motions[body, 6] * (state[Y, i] - gap * ny - motions[body, 1])
        vy = motions[body, 5] + motions[body, 6] * (state[X, i] - gap * nx - motions[body, 0])
        slowest = contacts[pair, 3] = vx * nx + vy * ny + min(CLEARANCE - gap, 0.1 * (CLEARANCE - gap)) * rate
        along, lacking = (
            (state[VY, i] - vy) * nx - (state[VX, i] - vx) * ny,
            slowest - state[VX, i] * nx - state[VY, i] * ny,
        )
        slope = (gap == state[GAP, i]) * (1 - gap * (1 / WALL_REACH)) ** 2 * (1.5 / WALL_REACH * step)
        push, drag = max(slope * state[PRESSURE, i] * state[LIGHTNESS, i], lacking), 2 * slope * state[DRAG, i]
        slip, state[GAP, i] = along * drag / (drag + gap), state[GAP, i] - (slope > 0) * WALL_REACH
        touches[tick, np.uint32(state[LIQUID, i]), body] |= (gap < TOUCH) | (lacking > 0)
        if state[STRENGTH, i]:
            grip = (
                push
                * walls.poses[tick, body, 4]
                * math.sqrt(state[STRENGTH, i] / math.sqrt(1 - state[STRENGTH, i] ** 2))
            )
            slip = min(max(along, -grip), grip)
        state[VX, i] += push * nx + slip * ny
        state[VY, i] += push * ny - slip * nx


@kernel
def _stop_at_walls(fluid: Any, pairs: int, step: float) -> bool:
    """In a corner, one wall can turn a particle into another. Gives whether that happened."""
    state, contacts, stopped, slack = fluid.state, fluid.contacts, False, _f(1e-3 / step)
    for pair in range(pairs):
        i, nx, ny = fluid.met[pair, 0], contacts[pair, 1], contacts[pair, 2]
        lacking = contacts[pair, 3] - state[VX, i] * nx - state[VY, i] * ny
        if lacking > slack:
            state[VX, i], state[VY, i], stopped = state[VX, i] + lacking * nx, state[VY, i] + lacking * ny, True
    return stopped


@kernel
def _move(state: Any, count: int, step: float) -> bool:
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
def _begin_tick(state: Any, count: int, dials: Any, tick: int) -> float:
    """Turn each liquid's velocity and set its properties. Gives the greatest speed, or infinity if it is crushed."""
    fastest = _f(0)
    for i in range(count):
        liquid, vx, vy = int(state[LIQUID, i]), state[VX, i], state[VY, i]
        cos, sin = dials[tick, liquid, 4], dials[tick, liquid, 5]
        state[VX, i], state[VY, i], fastest = cos * vx - sin * vy, sin * vx + cos * vy, max(fastest, vx * vx + vy * vy)
        for row in range(4):
            state[LIGHTNESS + row, i] = dials[tick, liquid, row]
        if not (state[DENSITY, i] < _DENSEST and abs(vx) + abs(vy) < math.inf):
            return math.inf
    return math.sqrt(fastest)


@entry_point("the solver for liquids", _nrt=False)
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
            stride = _place(walls, tick, number * step, number == 0) * step
            if stale and not _list_runs(fluid, count, _sort(fluid, count, rows)):
                return CRUSHED
            if stale or travel > SKIN / 2:
                pairs, travel = _list_walls(fluid, count, walls, tick, WALL_REACH + SKIN + stride), 0.0
            if pairs < 0:
                return CRUSHED
            met = _measure_walls(fluid, count, walls, pairs, WALL_REACH + stride)
            _densities(fluid, count)
            _pressures(fluid, count, physics, step)
            if physics.sandy:
                _strain(fluid, count, physics, step)
            _forces(fluid, count, physics)
            _accelerate(state, count, physics, step)
            _meet_walls(fluid, walls, met, tick, step, touches)
            for _ in range(4):
                if not _stop_at_walls(fluid, met, step):
                    break
            for row in range(VX, VY + 1):
                store(state, row, count, fill(load(state, X, 0), 0.0))
            stale, travel = _move(state, count, step), travel + stride
        for i in range(count):
            for row in range(4):
                frames[tick, row, int(state[NUMBER, i])] = state[row, i]
    return FINE
