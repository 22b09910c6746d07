"""Distances between shapes, and when a straight path first closes them."""

from typing import NamedTuple

from simmel.physics.engine.kernels import kernel
from simmel.physics.engine.lanes import Lanes, Mask, maximum, rounding, some, sqrt, where
from simmel.physics.engine.state import NEVER, Body

_NEWTON_STEPS = 40


class Path(NamedTuple):
    """One body as seen from another: offset (x, y) at `time`, and constant velocity."""

    time: Lanes
    x: Lanes
    y: Lanes
    vx: Lanes
    vy: Lanes


@kernel
def relative_path(a: Body, b: Body) -> Path:
    """The path of `a` relative to `b` since the later of their last turns. No third body enters into it."""
    time = maximum(a.since, b.since)
    ahead_a, ahead_b = time - a.since, time - b.since
    x = (a.x - b.x) + (a.vx * ahead_a - b.vx * ahead_b)
    y = (a.y - b.y) + (a.vy * ahead_a - b.vy * ahead_b)
    return Path(time, x, y, a.vx - b.vx, a.vy - b.vy)


@kernel
def separation(a: Body, b: Body, boxed: int, x: Lanes, y: Lanes) -> tuple[Lanes, Lanes, Lanes]:
    """The gap between disc `a`, at offset (x, y), and shape `b`, and the direction in which it grows fastest.

    The gap is negative where they overlap.
    """
    radii = a.radius * (1 - b.by_centre) + b.radius
    if not boxed:
        distance = sqrt(x * x + y * y)
        apart = distance > 0
        inverse = 1 / where(apart, distance, 1)
        return distance - radii, where(apart, x * inverse, 1), y * inverse
    along, across = b.cos * x + b.sin * y, b.cos * y - b.sin * x
    beyond_x, beyond_y = abs(along) - b.half_width, abs(across) - b.half_height
    distance = maximum(beyond_x, beyond_y)
    out_x = where(beyond_x > beyond_y, 1, 0)
    out_y = 1 - out_x
    corner = (beyond_x > 0) & (beyond_y > 0)
    if some(corner):
        distance = where(corner, sqrt(beyond_x * beyond_x + beyond_y * beyond_y), distance)
        inverse = 1 / where(corner, distance, 1)
        out_x, out_y = where(corner, beyond_x * inverse, out_x), where(corner, beyond_y * inverse, out_y)
    out_x, out_y = where(along < 0, -out_x, out_x), where(across < 0, -out_y, out_y)
    return distance - radii, b.cos * out_x - b.sin * out_y, b.sin * out_x + b.cos * out_y


@kernel
def separation_at(a: Body, b: Body, boxed: int, path: Path, time: Lanes) -> tuple[Lanes, Lanes, Lanes]:
    ahead = time - path.time
    return separation(a, b, boxed, path.x + path.vx * ahead, path.y + path.vy * ahead)


@kernel
def blur(a: Body, path: Path, span: Lanes) -> Lanes:
    """The error that rounding may leave in a gap."""
    return rounding(abs(a.x) + abs(a.y) + abs(path.x) + abs(path.y) + (abs(path.vx) + abs(path.vy)) * span)


@kernel
def first_touch(
    a: Body, b: Body, boxed: int, path: Path, start: Lanes, end: Lanes, close: Lanes, sink: Lanes, live: Mask
) -> tuple[Lanes, Lanes]:
    """When, between `start` and `end`, the gap falls to `close`, if it would go on to lose more than `sink`.

    Gives that time or NEVER, and the gap at `start`. Along a straight path the gap to a convex shape is convex in
    time, so Newton's method comes up to the root from before it and cannot step over a body, however thin or fast.
    It is exact in one step for a flat face.
    """
    time = start
    first_gap = start
    for step in range(_NEWTON_STEPS):
        gap, nx, ny = separation_at(a, b, boxed, path, time)
        if step == 0:
            first_gap = gap
        closing = -(path.vx * nx + path.vy * ny)
        live &= closing * (end - time) > maximum(gap, 0) + sink
        going = live & (gap > close)
        if not some(going):
            break
        time = where(going, time + gap / closing, time)
    return where(live, time, NEVER), first_gap
