"""The manifold of two parts: its normal, and the points that could touch within this tick."""

from simmel.physics.engine.formulas import Vec
from simmel.physics.engine.kernels import by_type, kernel, stage
from simmel.physics.engine.lanes import Lanes, Mask, fill, maximum, minimum, some, where
from simmel.physics.engine.state import NEVER
from simmel.physics.engine.stepped.boxes import edge_gap, edge_point, face_gap, face_points, nearest_on_box
from simmel.physics.engine.stepped.polygons import best_edge, clipped, facing_edge, nearest_on_polygon
from simmel.physics.engine.stepped.poses import NEARBY, is_flat
from simmel.physics.engine.stepped.state import Rig, touch_room
from simmel.physics.engine.vectors import cross, direction, dot, length, pick, zero

_NEWTON_STEPS = 6
SLOP = 0.002
"""A gap or an overlap smaller than this, times the smaller body's size, is a plain contact."""


@stage
def collide(rig: Rig, slot: int, a: int, b: int, lanes: Mask) -> None:
    """Fill in a manifold whose bodies are set. Its `gap` is right even where it gets no points."""
    meeting, manifold = rig.meetings[slot], rig.manifolds[slot]
    meeting.touches = 0
    rigid_a, rigid_b = rig.rigids[meeting.first], rig.rigids[meeting.second]
    size = minimum(rigid_a.size, rigid_b.size)
    manifold.slop, manifold.margin = SLOP * size, NEARBY * size + maximum(rigid_a.startle, rigid_b.startle)
    manifold.active = manifold.approach = fill(manifold.slop, 0)
    manifold.shift = zero(manifold.shift)
    if rig.part_of[a].vertices and rig.part_of[b].vertices:
        _two_solids(rig, slot, a, b, lanes)
    else:
        _with_ball(rig, slot, a, b, lanes)


@kernel
def _with_ball(rig: Rig, slot: int, a: int, b: int, lanes: Mask) -> None:
    """The normal is the one that they will meet along, by Newton's method. So a ball can pass close by a corner."""
    meeting, manifold, step = rig.meetings[slot], rig.manifolds[slot], rig.world.clock.step
    swapped = rig.part_of[a].vertices != 0
    ball, other = rig.parts[b if swapped else a], a if swapped else b
    velocity = rig.world.bodies[meeting.first].velocity - rig.world.bodies[meeting.second].velocity
    own, time, normal, gap = -velocity if swapped else velocity, fill(step, 0), velocity, step
    for count in range(_NEWTON_STEPS):
        centre = ball.centre + own * time
        if rig.part_of[other].vertices:
            normal, gap = _nearest(rig, other, centre)
        else:
            normal, gap = direction(centre - rig.parts[other].centre)
        gap, closing = gap - (ball.radius + rig.parts[other].radius), -dot(normal, own)
        going = lanes & (gap > 0.01 * manifold.slop) & (gap < closing * (step - time))
        if count == _NEWTON_STEPS - 1 or not some(going):
            gap += closing * time
            break
        time = where(going, time + gap / closing, time)
    manifold.normal, manifold.gap, manifold.shift = -normal if swapped else normal, gap, velocity * time
    point = ball.centre - normal * ball.radius
    _add_point(rig, slot, point - manifold.shift if swapped else point, gap, lanes)


@kernel
def _add_point(rig: Rig, slot: int, point: Vec, gap: Lanes, lanes: Mask) -> None:
    """Give the point to each lane in which it could close, in that lane's first free place. `active` counts them."""
    if not some(lanes & (gap < NEVER)):
        return
    meeting, manifold, room = rig.meetings[slot], rig.manifolds[slot], touch_room(rig)
    a, b = rig.world.bodies[meeting.first], rig.world.bodies[meeting.second]
    at = point - a.position
    closing = dot(
        manifold.normal, b.velocity + cross(b.rotation, point - b.position) - a.velocity - cross(a.rotation, at)
    )
    lanes &= (gap < 1.2 * maximum(closing, 0) * rig.world.clock.step + manifold.margin) & (manifold.active < room)
    if not some(lanes):
        return
    if some(lanes & (manifold.active >= meeting.touches)):
        touch = rig.touches[slot * room + meeting.touches]
        touch.at, touch.gap = zero(at), fill(gap, NEVER)
        touch.carried = fill(gap, 0)
        meeting.touches += 1
    for place in range(meeting.touches):
        touch, here = rig.touches[slot * room + place], lanes & (abs(manifold.active - place) < 0.5)
        touch.at, touch.gap = pick(here, at, touch.at), where(here, gap, touch.gap)
    manifold.active += where(lanes, 1, 0)
    manifold.approach = maximum(manifold.approach, where(lanes & (gap < closing * rig.world.clock.step), closing, 0))


@kernel
def _two_polygons(rig: Rig, slot: int, a: int, b: int, lanes: Mask) -> None:
    """By separating axes."""
    manifold, one, other = rig.manifolds[slot], rig.part_of[a], rig.part_of[b]
    gap_a, normal_a, start_a, end_a = best_edge(rig, one, other)
    gap_b, normal_b, start_b, end_b = best_edge(rig, other, one)
    on_a = gap_a > gap_b + 0.05 * manifold.slop
    manifold.normal, manifold.gap = pick(on_a, -normal_a, normal_b), maximum(gap_a, gap_b)
    lanes &= where(on_a, gap_a, gap_b) < _widest_gap(rig, slot)
    if not some(lanes):
        return
    (first_a, second_a), (first_b, second_b) = facing_edge(rig, one, normal_b), facing_edge(rig, other, normal_a)
    points = clipped(
        pick(on_a, normal_a, normal_b), pick(on_a, start_a, start_b), pick(on_a, end_a, end_b),
        pick(on_a, first_b, first_a), pick(on_a, second_b, second_a), manifold.slop,
    )  # fmt: skip
    for point, gap in points:
        _add_point(rig, slot, point, gap, lanes)


@kernel
def _two_boxes(rig: Rig, slot: int, first: int, second: int, lanes: Mask) -> None:
    """By separating axes. A face wins over a pair of edges unless they are clearly further apart, as it has more
    points.
    """
    manifold, a, b = rig.manifolds[slot], rig.parts[first], rig.parts[second]
    gap_a, (normal_a, u_a, v_a, half_a) = face_gap(b.centre - a.centre, a.frame, a.half, b.frame, b.half)
    gap_b, (normal_b, u_b, v_b, half_b) = face_gap(a.centre - b.centre, b.frame, b.half, a.frame, a.half)
    on_a = gap_a > gap_b + 0.05 * manifold.slop
    manifold.normal, manifold.gap = pick(on_a, -normal_a, normal_b), maximum(gap_a, gap_b)
    lanes &= manifold.gap < _widest_gap(rig, slot)
    if not some(lanes):
        return
    gap, edge_a, edge_b = edge_gap(a.centre - b.centre, a.frame, a.half, b.frame, b.half)
    crossed = lanes & (gap > manifold.gap + manifold.slop + 0.05 * abs(manifold.gap))
    manifold.gap = maximum(gap, manifold.gap)
    if some(crossed):
        normal, point = edge_point(a.centre, a.frame, a.half, b.centre, b.frame, b.half, edge_a, edge_b)
        manifold.normal = pick(crossed, normal, manifold.normal)
        _add_point(rig, slot, point, gap, crossed)
    if some(lanes & ~crossed):
        points = face_points(
            pick(on_a, a.centre, b.centre), pick(on_a, normal_a, normal_b), pick(on_a, u_a, u_b), pick(on_a, v_a, v_b),
            pick(on_a, half_a, half_b), pick(on_a, b.centre, a.centre), pick(on_a, b.frame, a.frame),
            pick(on_a, b.half, a.half), manifold.slop,
        )  # fmt: skip
        for point, gap in points:
            _add_point(rig, slot, point, gap, lanes & ~crossed)


@kernel
def _widest_gap(rig: Rig, slot: int) -> Lanes:
    """No point of the two bodies can close more than this along the normal."""
    meeting, manifold = rig.meetings[slot], rig.manifolds[slot]
    a, b = rig.world.bodies[meeting.first], rig.world.bodies[meeting.second]
    turning = (
        length(a.rotation) * rig.rigids[meeting.first].extent + length(b.rotation) * rig.rigids[meeting.second].extent
    )
    closing = maximum(dot(manifold.normal, b.velocity - a.velocity) + turning, 0)
    return 1.2 * closing * rig.world.clock.step + manifold.margin


@kernel
def _nearest_on_box(rig: Rig, index: int, point: Vec) -> tuple[Vec, Lanes]:
    part = rig.parts[index]
    return nearest_on_box(part.centre, part.frame, part.half, point)


_two_solids = by_type(lambda rig: _two_polygons if is_flat(rig) else _two_boxes)
_nearest = by_type(lambda rig: nearest_on_polygon if is_flat(rig) else _nearest_on_box)
