"""The impulses at contacts: in each substep, one pass of projected Gauss-Seidel there and back, from the last impulses.

Three things would make a tall stack sway ever more, or bounce like a spring, and so are not done: going through the
contacts one way only, pushing overlaps apart with these impulses, and carrying an impact into the next substep.
"""

from simmel.physics.engine.formulas import Vec, formula
from simmel.physics.engine.kernels import kernel
from simmel.physics.engine.lanes import Lanes, Mask, fill, maximum, minimum, some, sqrt, where
from simmel.physics.engine.state import NEVER
from simmel.physics.engine.stepped.state import Rig, Touch, points_of, touch_room
from simmel.physics.engine.vectors import TINY, apply, cross, direction, dot, length, only, zero

Motion = tuple[Vec, Vec, Vec, Vec]
"""The velocity and the spin of the first body, and of the second."""


@kernel
def prepare(rig: Rig, slot: int) -> None:
    """Work out what stays the same through the tick's substeps."""
    meeting, manifold = rig.meetings[slot], rig.manifolds[slot]
    a, b = rig.world.bodies[meeting.first], rig.world.bodies[meeting.second]
    rigid_a, rigid_b, normal = rig.rigids[meeting.first], rig.rigids[meeting.second], manifold.normal
    linear, offset = rigid_a.inverse_mass + rigid_b.inverse_mass, a.position - b.position + manifold.shift
    centre, weight, meeting.apart = zero(normal), fill(linear, TINY), 0
    for index in points_of(rig, slot):
        touch = rig.touches[index]
        touch.arm_a, touch.arm_b = cross(touch.at, normal), cross(touch.at + offset, normal)
        touch.swing_a, touch.swing_b = (
            apply(rigid_a.inverse_inertia, touch.arm_a),
            apply(rigid_b.inverse_inertia, touch.arm_b),
        )
        exists = touch.gap < NEVER
        touch.mass = where(exists, 1 / (linear + dot(touch.arm_a, touch.swing_a) + dot(touch.arm_b, touch.swing_b)), 0)
        touch.allowance = fill(linear, 0)
        meeting.apart |= some(exists & (touch.gap > manifold.slop))
        touch.impulse = where(exists, manifold.slop / maximum(touch.gap - manifold.gap, manifold.slop), 0)
        centre, weight = centre + touch.at * touch.impulse, weight + touch.impulse
    manifold.arm_a = centre * (1 / weight)  # friction acts amid the points, and mostly those that are closest
    manifold.arm_b, manifold.twist_radius = manifold.arm_a + offset, fill(linear, 0)
    for index in points_of(rig, slot):
        manifold.twist_radius += length(rig.touches[index].at - manifold.arm_a) * rig.touches[index].impulse / weight
    masses = _friction_masses(
        normal, linear, manifold.arm_a, manifold.arm_b, rigid_a.inverse_inertia, rigid_b.inverse_inertia
    )
    manifold.friction_mass, manifold.twist_mass = masses
    manifold.friction, manifold.restitution = sqrt(a.friction * b.friction), sqrt(a.restitution * b.restitution)
    manifold.pressed = fill(linear, NEVER)
    meeting.lively, meeting.sticky = some(a.restitution + b.restitution > 0), some(rigid_b.sticky > 0)


@formula
def _friction_masses(
    normal: Vec, linear: Lanes, arm_a: Vec, arm_b: Vec, inverse_a: Vec, inverse_b: Vec
) -> tuple[Lanes, Lanes]:
    """One mass serves every direction of sliding, so that friction is exactly against it. It is the least of them."""
    if len(normal) == 2:
        tangents = [Vec([-normal[1], normal[0]])]
    else:
        upright = abs(normal[2]) > 0.7
        first = direction(cross(normal, Vec([where(upright, 1, 0), fill(linear, 0), where(upright, 0, 1)])))[0]
        tangents = [first, cross(normal, first)]
    moments = [[cross(arm, tangent) for tangent in tangents] for arm in (arm_a, arm_b)]

    def give(i: int, j: int) -> Lanes:
        return dot(moments[0][i], apply(inverse_a, moments[0][j])) + dot(moments[1][i], apply(inverse_b, moments[1][j]))

    if len(normal) == 2:
        return 1 / (linear + give(0, 0)), fill(linear, 0)
    twist = dot(normal, apply(inverse_a, normal) + apply(inverse_b, normal))
    return 1 / (linear + maximum(give(0, 0), give(1, 1)) + abs(give(0, 1))), 1 / maximum(twist, TINY)


@kernel
def gap_and_closing(rig: Rig, slot: int, touch: Touch) -> tuple[Lanes, Lanes]:
    """A point's gap after the substeps so far, and the speed at which it is closing."""
    meeting, normal = rig.meetings[slot], rig.manifolds[slot].normal
    a, b = rig.world.bodies[meeting.first], rig.world.bodies[meeting.second]
    rigid_a, rigid_b = rig.rigids[meeting.first], rig.rigids[meeting.second]
    opened = _parting(normal, touch.arm_a, touch.arm_b, rigid_a.moved - rigid_b.moved, rigid_a.turned, rigid_b.turned)
    return touch.gap + opened, -_parting(
        normal, touch.arm_a, touch.arm_b, a.velocity - b.velocity, a.rotation, b.rotation
    )


@formula
def _parting(normal: Vec, arm_a: Vec, arm_b: Vec, linear: Vec, spin_a: Vec, spin_b: Vec) -> Lanes:
    return dot(normal, linear) + (dot(arm_a, spin_a) - dot(arm_b, spin_b))


@kernel
def stick(rig: Rig, slot: int, substep: Lanes) -> None:
    """A body that lands on something sticky in this substep is stuck. It goes sideways only until then."""
    meeting, normal = rig.meetings[slot], rig.manifolds[slot].normal
    body, rigid, sticky = rig.world.bodies[meeting.first], rig.rigids[meeting.first], rig.rigids[meeting.second].sticky
    for index in points_of(rig, slot):
        gap, closing = gap_and_closing(rig, slot, rig.touches[index])
        room = maximum(gap, 0) * (1 / substep)
        sticking = (rig.touches[index].mass * sticky > 0) & (closing > room) & (rigid.stuck <= 0)
        sideways = body.velocity - normal * dot(normal, body.velocity)
        rigid.moved += only(sticking, sideways * (substep * room / closing))
        body.velocity -= only(sticking, sideways)
        rigid.stuck = where(sticking, 1, rigid.stuck)


@kernel
def look_ahead(rig: Rig, slot: int, rate: Lanes) -> None:
    """Let open points close no further than their gap, at this rate of substeps."""
    meeting, manifold = rig.meetings[slot], rig.manifolds[slot]
    springy = rig.world.bodies[meeting.first].restitution + rig.world.bodies[meeting.second].restitution > 0
    for index in points_of(rig, slot):
        touch = rig.touches[index]
        gap = gap_and_closing(rig, slot, touch)[0]
        is_open = (touch.mass > 0) & ((touch.gap > manifold.slop) | (springy & (gap > manifold.slop)))
        touch.allowance = where(is_open, maximum(gap, 0) * rate, 0)


@kernel
def warm_start(rig: Rig, slot: int) -> None:
    meeting, manifold = rig.meetings[slot], rig.manifolds[slot]
    a, b = rig.world.bodies[meeting.first], rig.world.bodies[meeting.second]
    rigid_a, rigid_b = rig.rigids[meeting.first], rig.rigids[meeting.second]
    wa, wb, load = a.rotation, b.rotation, fill(manifold.gap, 0)
    for index in points_of(rig, slot):
        touch = rig.touches[index]
        wa, wb, load = wa + touch.swing_a * touch.carried, wb - touch.swing_b * touch.carried, load + touch.carried
        touch.impulse = touch.carried
    manifold.load, impulse = load, manifold.normal * load + manifold.friction_impulse
    a.velocity += impulse * rigid_a.inverse_mass
    a.rotation = wa + _swing(rigid_a.inverse_inertia, manifold.arm_a, manifold.friction_impulse, manifold.twist_impulse)
    if meeting.second < rig.world.loop.movers:
        b.velocity -= impulse * rigid_b.inverse_mass
        b.rotation = wb - _swing(
            rigid_b.inverse_inertia, manifold.arm_b, manifold.friction_impulse, manifold.twist_impulse
        )


@formula
def _swing(inverse_inertia: Vec, arm: Vec, impulse: Vec, twist: Vec) -> Vec:
    return apply(inverse_inertia, cross(arm, impulse) if len(arm) == 2 else cross(arm, impulse) + twist)


@kernel
def solve(rig: Rig, slot: int, lanes: Mask, tolerance: Lanes, most: int, backwards: bool) -> None:
    """Go over a manifold's points and its friction, in that order or the reverse, while speeds change by more than
    the tolerance. `most` limits the passes.
    """
    if rig.meetings[slot].second < rig.counts.moving:
        _solve(rig, slot, lanes, tolerance, most, backwards, True)
    else:
        _solve(rig, slot, lanes, tolerance, most, backwards, False)


@kernel
def _solve(rig: Rig, slot: int, lanes: Mask, tolerance: Lanes, most: int, backwards: bool, both: bool) -> None:
    """The last two are constants wherever this is pasted in. Unless `both` move, the second body is left out."""
    a, b = rig.world.bodies[rig.meetings[slot].first], rig.world.bodies[rig.meetings[slot].second]
    busy, motion = lanes & (rig.manifolds[slot].active > 0), (a.velocity, a.rotation, b.velocity, b.rotation)
    for _ in range(most):
        if backwards:
            motion = _rub(rig, slot, motion, busy, both)
        motion, violent = _press(rig, slot, motion, busy, tolerance, backwards, both)
        if not backwards:
            motion = _rub(rig, slot, motion, busy, both)
        busy = violent
        if not some(busy):
            break
    a.velocity, a.rotation = motion[0], motion[1]
    if both:
        b.velocity, b.rotation = motion[2], motion[3]


@kernel
def _press(
    rig: Rig, slot: int, motion: Motion, lanes: Mask, tolerance: Lanes, backwards: bool, both: bool
) -> tuple[Motion, Mask]:
    """Also gives the lanes in which the change was violent."""
    (va, wa, vb, wb), meeting, manifold = motion, rig.meetings[slot], rig.manifolds[slot]
    inverse_a, inverse_b = rig.rigids[meeting.first].inverse_mass, rig.rigids[meeting.second].inverse_mass
    parting, excess, added = dot(manifold.normal, va - vb if both else va), fill(tolerance, 0), fill(tolerance, 0)
    for count in range(touch_room(rig)):
        place = touch_room(rig) - 1 - count if backwards else count
        if place >= meeting.touches:
            continue
        touch = rig.touches[slot * touch_room(rig) + place]
        turning = dot(touch.arm_a, wa) - dot(touch.arm_b, wb) if both else dot(touch.arm_a, wa)
        change = where(lanes, maximum(((parting + touch.allowance) + turning) * -touch.mass, -touch.impulse), 0)
        touch.impulse += change
        parting, added = parting + change * (inverse_a + inverse_b), added + change
        wa, wb = wa + touch.swing_a * change, wb - touch.swing_b * change
        excess = maximum(abs(change) - tolerance * touch.mass, excess)
    va, vb = va + manifold.normal * (added * inverse_a), vb - manifold.normal * (added * inverse_b)
    manifold.load = maximum(manifold.load + added, 0)
    return (va, wa, vb, wb), excess > 0


@kernel
def _rub(rig: Rig, slot: int, motion: Motion, lanes: Mask, both: bool) -> Motion:
    (va, wa, vb, wb), meeting, manifold = motion, rig.meetings[slot], rig.manifolds[slot]
    a, b, limit = rig.rigids[meeting.first], rig.rigids[meeting.second], manifold.friction * manifold.load
    slip, spin = va + cross(wa, manifold.arm_a), wa
    if both:
        slip, spin = slip - (vb + cross(wb, manifold.arm_b)), spin - wb
    rubbing = _within(manifold.friction_impulse - slip * manifold.friction_mass, manifold.normal, limit)
    twisting = manifold.twist_impulse - spin * manifold.twist_mass
    twisting = _twist(twisting, manifold.normal, limit * manifold.twist_radius)
    rubbing, twisting = only(lanes, rubbing - manifold.friction_impulse), only(lanes, twisting - manifold.twist_impulse)
    manifold.friction_impulse += rubbing
    if len(twisting) > 1:
        manifold.twist_impulse += twisting
    wa += _swing(a.inverse_inertia, manifold.arm_a, rubbing, twisting)
    wb -= _swing(b.inverse_inertia, manifold.arm_b, rubbing, twisting)
    return va + rubbing * a.inverse_mass, wa, vb - rubbing * b.inverse_mass, wb


@kernel
def carry(rig: Rig, slot: int, now: Lanes, pace: Lanes) -> None:
    """Keep the substep's impulses for the next, except that none may grow by more than `pace` is worth."""
    manifold, load, carried = rig.manifolds[slot], fill(now, 0), fill(now, 0)
    for index in points_of(rig, slot):
        touch = rig.touches[index]
        touch.carried = minimum(touch.impulse, touch.carried + pace * touch.mass)
        load, carried = load + touch.impulse, carried + touch.carried
    manifold.pressed = minimum(manifold.pressed, where(load > 0, now, NEVER))
    share = where(carried < load, carried / load, 1)
    manifold.friction_impulse *= share
    if len(manifold.twist_impulse) > 1:
        manifold.twist_impulse *= share


@formula
def _within(impulse: Vec, normal: Vec, limit: Lanes) -> Vec:
    """The part of the impulse that lies along the surface, cut down to the limit."""
    if len(normal) == 2:
        tangent = Vec([-normal[1], normal[0]])
        return tangent * minimum(maximum(dot(impulse, tangent), -limit), limit)
    along = impulse - normal * dot(impulse, normal)
    return along * minimum(limit / maximum(length(along), TINY), 1)


@formula
def _twist(impulse: Vec, normal: Vec, limit: Lanes) -> Vec:
    """The part of an angular impulse that is about the normal, cut down to the limit. There is none in the plane."""
    return zero(impulse) if len(normal) == 2 else normal * minimum(maximum(dot(impulse, normal), -limit), limit)
