"""Finding contacts, which exist only once parts overlap, and working out what stays the same while they are solved."""

from simmel.physics.engine.formulas import Vec
from simmel.physics.engine.game.state import Arbiter, Couple, Spot
from simmel.physics.engine.kernels import kernel, stage
from simmel.physics.engine.lanes import Lanes, Mask, fill, maximum, minimum, some, sqrt, where
from simmel.physics.engine.noise import collision_noise
from simmel.physics.engine.stepped.polygons import best_edge, clipped, facing_edge, nearest_on_polygon
from simmel.physics.engine.stepped.state import Rig
from simmel.physics.engine.vectors import boxes_overlap, cross, direction, dot, pick, rotated

_DEEP = 1.1
"""Undoing an overlap stops once it is down to this many slops, since it would never quite get to one."""
_HAIR = 0.01
"""Of the slop: what counts as no length at all."""


@stage
def collide(rig: Rig, index: int, running: Mask) -> None:
    couple, arbiter, clock = rig.game.couples[index], rig.game.arbiters[index], rig.world.clock
    a, b = rig.parts[couple.first_part], rig.parts[couple.second_part]
    lanes, had = running & boxes_overlap(a.low, a.high, b.low, b.high), couple.points
    couple.points = couple.stale = 0
    if some(lanes):
        if rig.part_of[couple.first_part].vertices and rig.part_of[couple.second_part].vertices:
            gap = _two_polygons(rig, index, lanes)
        else:
            gap = _with_ball(rig, index, lanes)
    if couple.points:
        first, second = rig.world.bodies[couple.first], rig.world.bodies[couple.second]
        excess = -clock.recovery * (gap + clock.slack)
        arbiter.excess = where((arbiter.touching > 0) & (gap < -_DEEP * clock.slack), excess, 0)
        arbiter.friction = sqrt(first.friction * second.friction)
        arbiter.restitution = sqrt(first.restitution * second.restitution)
        couple.deep = some(arbiter.excess > 0)
    for place in range(2 * index + couple.points, 2 * index + had):
        rig.game.spots[place].impulse = rig.game.spots[place].friction_impulse = fill(clock.step, 0)


@kernel
def _with_ball(rig: Rig, index: int, lanes: Mask) -> Lanes:
    couple, arbiter = rig.game.couples[index], rig.game.arbiters[index]
    swapped = rig.part_of[couple.first_part].vertices != 0
    ball = rig.parts[couple.second_part if swapped else couple.first_part]
    other = couple.first_part if swapped else couple.second_part
    if rig.part_of[other].vertices:
        normal, gap = nearest_on_polygon(rig, other, ball.centre)
    else:
        normal, gap = direction(ball.centre - rig.parts[other].centre)
    gap -= ball.radius + rig.parts[other].radius
    lanes &= gap <= 0
    if some(lanes):
        arbiter.normal, arbiter.touching, couple.points = -normal if swapped else normal, where(lanes, 1, 0), 1
        _set_spot(rig, index, 0, ball.centre - normal * ball.radius, lanes)
    return gap


@kernel
def _two_polygons(rig: Rig, index: int, lanes: Mask) -> Lanes:
    """The points keep their order along the contact, whichever polygon lends its face, and so keep their impulses."""
    couple, arbiter, hair = rig.game.couples[index], rig.game.arbiters[index], _HAIR * rig.world.clock.slack
    a, b = rig.part_of[couple.first_part], rig.part_of[couple.second_part]
    gap_b, normal_b, start_b, end_b = best_edge(rig, b, a)
    if not some(lanes & (gap_b <= 0)):
        return gap_b
    gap_a, normal_a, start_a, end_a = best_edge(rig, a, b)
    on_a, gap = gap_a > gap_b + hair, maximum(gap_a, gap_b)
    if not some(lanes & (gap <= 0)):
        return gap
    (first_a, second_a), (first_b, second_b) = facing_edge(rig, a, normal_b), facing_edge(rig, b, normal_a)
    (one, gap_one), (other, gap_other) = clipped(
        pick(on_a, normal_a, normal_b), pick(on_a, start_a, start_b), pick(on_a, end_a, end_b),
        pick(on_a, first_b, first_a), pick(on_a, second_b, second_a), hair,
    )  # fmt: skip
    lanes &= maximum(gap, minimum(gap_one, gap_other)) <= 0
    arbiter.normal, arbiter.touching = pick(on_a, -normal_a, normal_b), where(lanes, 1, 0)
    couple.points = 2 * some(lanes)
    for place in range(couple.points):
        swapped = on_a if place else ~on_a
        touching = lanes & (where(swapped, gap_other, gap_one) <= 0)
        _set_spot(rig, index, place, pick(swapped, other, one), touching)
    return gap


@kernel
def _set_spot(rig: Rig, index: int, place: int, point: Vec, lanes: Mask) -> None:
    couple, spot = rig.game.couples[index], rig.game.spots[2 * index + place]
    spot.arm = point - rig.world.bodies[couple.first].position
    spot.impulse, spot.friction_impulse = where(lanes, spot.impulse, 0), where(lanes, spot.friction_impulse, 0)
    _weigh(rig, couple, rig.game.arbiters[index], spot, lanes)


@kernel
def _weigh(rig: Rig, couple: Couple, arbiter: Arbiter, spot: Spot, lanes: Mask) -> None:
    """The tangent is the normal turned anticlockwise, so its moment is the arm's part along the normal."""
    a, b = rig.world.bodies[couple.first], rig.world.bodies[couple.second]
    arm_a, arm_b, normal = spot.arm, spot.arm + (a.position - b.position), arbiter.normal
    spot.arm_a, spot.arm_b = cross(arm_a, normal).x, cross(arm_b, normal).x
    spot.drag_a, spot.drag_b = dot(arm_a, normal), dot(arm_b, normal)
    linear, turn_a, turn_b = a.inverse_mass + b.inverse_mass, a.inverse_inertia, b.inverse_inertia
    give = linear + turn_a * spot.arm_a * spot.arm_a + turn_b * spot.arm_b * spot.arm_b
    slide = linear + turn_a * spot.drag_a * spot.drag_a + turn_b * spot.drag_b * spot.drag_b
    spot.mass, spot.friction_mass = where(lanes, 1 / give, 0), where(lanes, 1 / slide, 0)


@kernel
def set_rebounds(rig: Rig, index: int, time: Lanes) -> Mask:
    """From the speeds before this tick's gravity, however slow. Gives the lanes in which it is an impact."""
    couple, arbiter = rig.game.couples[index], rig.game.arbiters[index]
    a, b = rig.world.bodies[couple.first], rig.world.bodies[couple.second]
    impact = _aim(rig, index, arbiter.restitution) > rig.world.clock.bounce_threshold
    if rig.world.loop.colliding and some(impact):
        turn, gain = collision_noise(rig.world, a, b, impact, time)
        arbiter.normal, couple.stale = rotated(arbiter.normal, turn), 1
        for place in range(2 * index, 2 * index + couple.points):
            _weigh(rig, couple, arbiter, rig.game.spots[place], rig.game.spots[place].mass > 0)
        _aim(rig, index, maximum(arbiter.restitution + gain, 0))
    return impact


@kernel
def _aim(rig: Rig, index: int, restitution: Lanes) -> Lanes:
    """Gives the fastest approach of any point."""
    couple = rig.game.couples[index]
    a, b = rig.world.bodies[couple.first], rig.world.bodies[couple.second]
    linear, fastest = dot(rig.game.arbiters[index].normal, b.velocity - a.velocity), fill(restitution, 0)
    for place in range(2 * index, 2 * index + couple.points):
        spot = rig.game.spots[place]
        closing = where(spot.mass > 0, linear + (b.spin * spot.arm_b - a.spin * spot.arm_a), 0)
        spot.rebound, spot.shove, fastest = restitution * closing, fill(closing, 0), maximum(fastest, closing)
    return fastest
