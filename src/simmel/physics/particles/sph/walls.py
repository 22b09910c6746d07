"""What the edges of bodies do to particles."""

import math

from simmel.physics.engine.kernels import kernel, stage
from simmel.physics.engine.lanes import Lanes, fill, maximum, minimum, some, sqrt, where
from simmel.physics.engine.records import Array
from simmel.physics.particles.sph.runs import WIDTH, load, store
from simmel.physics.particles.sph.state import (
    CLEARANCE,
    DRAG,
    FAR,
    GAP,
    LIGHTNESS,
    LIQUID,
    PRESSURE,
    STRENGTH,
    TOUCH,
    VX,
    VY,
    WALL_REACH,
    Fluid,
    Physics,
    Walls,
    X,
    Y,
    unsigned,
)

_NX, _NY, _SLOWEST = WIDTH, 2 * WIDTH, 3 * WIDTH
"""Where a contact has, after its gaps, its normals and the least speeds along them that keep the clearance."""


@stage
def place_walls(walls: Walls, tick: int, share: float, everything: bool) -> float:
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
            tx, ty = cos * own[edge, 2] - sin * own[edge, 3], sin * own[edge, 2] + cos * own[edge, 3]
            start, placed = (motions[body, 0] + x) * tx + (motions[body, 1] + y) * ty, walls.placed[edge]
            placed[0], placed[1], placed[2] = tx, ty, (motions[body, 0] + x) * ty - (motions[body, 1] + y) * tx
            placed[3], placed[4] = start, start + own[edge, 4]
            vx, vy = motions[body, 4] - motions[body, 6] * y, motions[body, 5] + motions[body, 6] * x
            fastest = max(fastest, vx * vx + vy * vy)
    return math.sqrt(fastest)


@kernel
def _line(walls: Walls, edge: int) -> tuple[float, ...]:
    placed = walls.placed
    return placed[edge, 0], placed[edge, 1], placed[edge, 2], placed[edge, 3], placed[edge, 4]


@kernel
def _beside(state: Array, i: int, line: tuple[float, ...]) -> tuple[Lanes, Lanes]:
    """How far a block of particles is in front of an edge, and past its ends."""
    (tx, ty, distance, start, end), x, y = line, load(state, X, i), load(state, Y, i)
    along = x * tx + y * ty
    return x * ty - y * tx - distance, along - minimum(maximum(along, start), end)


@stage
def list_walls(fluid: Fluid, count: int, walls: Walls, tick: int, margin: float) -> int:
    """The pairs of a block of particles and an edge that could meet. Gives their number, or -1 for too many."""
    used = 0
    for edge in range(len(walls.edges)):
        line = _line(walls, edge)
        for i in range(0, count if walls.poses[tick + 1, walls.owners[edge], 3] else 0, WIDTH):
            out, past = _beside(fluid.state, i, line)
            if used == len(fluid.near):
                return -1
            fluid.near[unsigned(used), 0], fluid.near[unsigned(used), 1] = i, edge
            used += some((out > -margin) & (out * out + past * past < (WALL_REACH + margin) ** 2))
    return used


@stage
def measure_walls(fluid: Fluid, count: int, walls: Walls, pairs: int) -> None:
    """Each pair's gaps and normals, and each particle's least gap. An edge that faces away is far off."""
    state, contacts = fluid.state, fluid.contacts
    for block in range(0, count, WIDTH):
        store(state, GAP, block, fill(load(state, X, 0), WALL_REACH))
    for pair in range(pairs):
        i, line = fluid.near[pair, 0], _line(walls, fluid.near[pair, 1])
        (out, past), tx, ty = _beside(state, i, line), line[0], line[1]
        gap = sqrt(out * out + past * past + 1e-12)
        store(contacts, pair, _NX, (out * ty + past * tx) / gap)
        store(contacts, pair, _NY, (past * ty - out * tx) / gap)
        gap = where(out > 0.0, gap, FAR)
        store(contacts, pair, 0, gap)
        store(state, GAP, i, minimum(load(state, GAP, i), gap))


@stage
def meet_walls(
    fluid: Fluid, walls: Walls, pairs: int, physics: Physics, tick: int, step: float, touches: Array
) -> None:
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
def stop_at_walls(fluid: Fluid, pairs: int, step: float) -> bool:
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
