"""Weakly compressible smoothed particle hydrodynamics, after Monaghan (1994), with sand after Bui et al. (2008).

Lengths are in particle spacings, times in ticks and masses in the heaviest particle's. A particle's density is a sum
over its neighbours, so volume cannot drift. Particles are kept sorted in strips, so its neighbours lie in a few runs.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from simmel.core.compiling import entry_point
from simmel.physics.engine.kernels import kernel
from simmel.physics.engine.lanes import fill, maximum, minimum, some, sqrt, where
from simmel.physics.engine.machine import Array
from simmel.physics.particles.runs import WIDTH, fused, load, store, total, totals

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
FAR = 1e9
_NX, _NY, _SLOWEST = WIDTH, 2 * WIDTH, 3 * WIDTH
"""Where a contact has, after its gaps, its normals and the least speeds along them that keep the clearance."""
_f: Any = np.float32


class Fluid(NamedTuple):
    """The particles, and room to work. Rows of `state` are padded with particles that are far away."""

    state: Array
    spare: Array
    keys: Array
    tallies: Array
    firsts: Array
    runs: Array
    slopes: Array
    sums: Array
    near: Array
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
                fluid.runs[np.uint32(used)], used, covered = covered, used + 1, covered + WIDTH
        fluid.firsts[i + 1] = used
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
def _beside(state: Any, i: int, walls: Any, edge: int) -> tuple[Any, Any]:
    """How far a block of particles is in front of an edge, and past its ends. A long edge needs double precision."""
    x, y, tx, ty = state[X, i], state[Y, i], walls.placed[edge, 2], walls.placed[edge, 3]
    ex, ey, dx, dy = x - walls.placed[edge, 0], y - walls.placed[edge, 1], load(state, X, i) - x, load(state, Y, i) - y
    along, first = dx * tx + dy * ty, -(ex * tx + ey * ty)
    return dx * ty - dy * tx + (ex * ty - ey * tx), along - minimum(maximum(along, first), first + walls.edges[edge, 4])


@kernel
def _list_walls(fluid: Any, count: int, walls: Any, tick: int, margin: float) -> int:
    """The pairs of a block of particles and an edge that could meet. Gives their number, or -1 for too many."""
    used = 0
    for edge in range(len(walls.edges)):
        for i in range(0, count if walls.poses[tick + 1, walls.owners[edge], 3] else 0, WIDTH):
            out, past = _beside(fluid.state, i, walls, edge)
            if used == len(fluid.near):
                return -1
            fluid.near[used, 0], fluid.near[used, 1] = i, edge
            used += some((out > -margin) & (out * out + past * past < (WALL_REACH + margin) ** 2))
    return used


@kernel
def _measure_walls(fluid: Any, count: int, walls: Any, pairs: int) -> None:
    """Each pair's gaps and normals, and each particle's least gap. An edge that faces away is far off."""
    state, contacts = fluid.state, fluid.contacts
    for i in range(0, count, WIDTH):
        store(state, GAP, i, fill(load(state, X, 0), WALL_REACH))
    for pair in range(pairs):
        i, edge = fluid.near[pair, 0], fluid.near[pair, 1]
        (out, past), tx, ty = _beside(state, i, walls, edge), walls.placed[edge, 2], walls.placed[edge, 3]
        gap = sqrt(out * out + past * past + 1e-12)
        store(contacts, pair, _NX, (out * ty + past * tx) / gap)
        store(contacts, pair, _NY, (past * ty - out * tx) / gap)
        gap = where(out > 0.0, gap, FAR)
        store(contacts, pair, 0, gap)
        store(state, GAP, i, minimum(load(state, GAP, i), gap))


@kernel
def _densities(fluid: Any, count: int) -> None:
    """Left in `AX`. The slope of the kernel for each neighbour is kept for the forces."""
    state, firsts = fluid.state, fluid.firsts
    for i in range(count):
        x, y, density = state[X, i], state[Y, i], fill(load(state, X, 0), 0.0)
        for run in range(firsts[i], firsts[i + 1]):
            dx, dy = x - load(state, X, fluid.runs[run]), y - load(state, Y, fluid.runs[run])
            rest = maximum(fused(sqrt(fused(dx, dx, dy * dy)), -1 / REACH, 1.0), 0.0)
            square = rest * rest
            store(fluid.slopes, run, 0, square * rest)
            density = fused(square * square, fused(rest, -4.0, 5.0), density)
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
            j, slope = fluid.runs[run], load(fluid.slopes, run, 0)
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
    state, firsts, core = fluid.state, fluid.firsts, _f(CORE_STIFFNESS * physics.sound**2 / SLOPE)
    for i in range(count):
        x, y, vx, vy, pressure = state[X, i], state[Y, i], state[VX, i], state[VY, i], state[PRESSURE, i]
        thickness, ax, ay = state[THICKNESS, i], fill(load(state, X, 0), 0.0), fill(load(state, X, 0), 0.0)
        for run in range(firsts[i], firsts[i + 1]):
            j, slope = fluid.runs[run], load(fluid.slopes, run, 0)
            dx, dy = x - load(state, X, j), y - load(state, Y, j)
            closing = fused(load(state, VX, j) - vx, dx, (load(state, VY, j) - vy) * dy)
            stress = fused(thickness * load(state, THICKNESS, j), closing, pressure + load(state, PRESSURE, j))
            push = fused(stress, slope, maximum(fused(slope, core, -core * _f(CORE)), 0.0))
            ax, ay = fused(push, dx, ax), fused(push, dy, ay)
        store(fluid.sums, i, 0, ax)
        store(fluid.sums, i, WIDTH, ay)
    for i in range(count if physics.sandy else 0):
        ax, ay = load(fluid.sums, i, 0), load(fluid.sums, i, WIDTH)
        for run in range(firsts[i], firsts[i + 1]):
            j, slope = fluid.runs[run], load(fluid.slopes, run, 0)
            dx, dy = slope * (state[X, i] - load(state, X, j)), slope * (state[Y, i] - load(state, Y, j))
            stretch, shear = state[STRETCH, i] + load(state, STRETCH, j), state[SHEAR, i] + load(state, SHEAR, j)
            ax, ay = ax - (stretch * dx + shear * dy), ay - (shear * dx - stretch * dy)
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
def _meet_walls(fluid: Any, walls: Any, pairs: int, physics: Any, tick: int, step: float, touches: Any) -> None:
    """The nearest wall pushes and drags. No wall may be neared beyond the clearance, at any speed."""
    state, contacts, motions, rate = fluid.state, fluid.contacts, walls.motions, 1 / step
    for pair in range(pairs):
        i, body = fluid.near[pair, 0], walls.owners[fluid.near[pair, 1]]
        gap, nx, ny = load(contacts, pair, 0), load(contacts, pair, _NX), load(contacts, pair, _NY)
        vx, vy, least = load(state, VX, i), load(state, VY, i), load(state, GAP, i)
        wx = motions[body, 4] - motions[body, 6] * (load(state, Y, i) - motions[body, 1])
        wy = motions[body, 5] + motions[body, 6] * (load(state, X, i) - motions[body, 0])
        slowest = wx * nx + wy * ny + minimum(CLEARANCE - gap, 0.1 * (CLEARANCE - gap)) * rate
        along, lacking = (vy - wy) * nx - (vx - wx) * ny + motions[body, 6] * gap, slowest - vx * nx - vy * ny
        depth = where(gap <= least, 1.0 - gap * (1 / WALL_REACH), 0.0)
        slope = depth * depth * (1.5 / WALL_REACH * step)
        push = maximum(slope * load(state, PRESSURE, i) * load(state, LIGHTNESS, i), lacking)
        drag = 2.0 * slope * load(state, DRAG, i)
        slip, touching = along * drag / (drag + gap), (gap < TOUCH) | (lacking > 0.0)
        if physics.sandy:
            sine = load(state, STRENGTH, i)
            grip = push * walls.poses[tick, body, 4] * sqrt(sine / sqrt(1.0 - sine * sine))
            slip = where(sine > 0.0, minimum(maximum(along, -grip), grip), slip)
        for liquid in range(touches.shape[1]):
            touches[tick, liquid, body] |= some(touching & (abs(load(state, LIQUID, i) - liquid) < 0.5))
        store(contacts, pair, _SLOWEST, slowest)
        store(state, GAP, i, where(gap <= least, -1.0, least))
        store(state, VX, i, vx + push * nx + slip * ny)
        store(state, VY, i, vy + push * ny - slip * nx)


@kernel
def _stop_at_walls(fluid: Any, pairs: int, step: float) -> bool:
    """In a corner, one wall can turn a particle into another. Gives whether that happened."""
    state, contacts, stopped = fluid.state, fluid.contacts, False
    for pair in range(pairs):
        i, nx, ny = fluid.near[pair, 0], load(contacts, pair, _NX), load(contacts, pair, _NY)
        lacking = load(contacts, pair, _SLOWEST) - load(state, VX, i) * nx - load(state, VY, i) * ny
        if some(lacking > 1e-3 / step):
            stopped, lacking = True, where(lacking > 1e-3 / step, lacking, 0.0)
            store(state, VX, i, load(state, VX, i) + lacking * nx)
            store(state, VY, i, load(state, VY, i) + lacking * ny)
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
                pairs, travel = _list_walls(fluid, count, walls, tick, SKIN + stride), 0.0
            if pairs < 0:
                return CRUSHED
            _measure_walls(fluid, count, walls, pairs)
            _densities(fluid, count)
            _pressures(fluid, count, physics, step)
            if physics.sandy:
                _strain(fluid, count, physics, step)
            _forces(fluid, count, physics)
            _accelerate(state, count, physics, step)
            _meet_walls(fluid, walls, pairs, physics, tick, step, touches)
            for _ in range(4):
                if not _stop_at_walls(fluid, pairs, step):
                    break
            for row in range(VX, VY + 1):
                store(state, row, count, fill(load(state, X, 0), 0.0))
            stale, travel = _move(state, count, step), travel + stride
        for i in range(count):
            for row in range(4):
                frames[tick, row, int(state[NUMBER, i])] = state[row, i]
    return FINE
