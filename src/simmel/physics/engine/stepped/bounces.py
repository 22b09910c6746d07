"""Impacts that bounce. They are taken one pair at a time, so a blow runs down a row of balls and adds no energy."""

from simmel.physics.engine.formulas import Vec
from simmel.physics.engine.kernels import kernel, stage
from simmel.physics.engine.lanes import Lanes, Mask, fill, maximum, minimum, some, where
from simmel.physics.engine.state import NEVER
from simmel.physics.engine.stepped.solver import Motion, gap_and_closing, solve
from simmel.physics.engine.stepped.state import Rig, live_slots, points_of
from simmel.physics.engine.vectors import cross, dot, only, pick, zero

_FREE = 1e18
"""A speed that holds no point back, yet cannot overflow."""
_REPEATS = 100
"""A flat box has to leave with next to no spin, or it will come down on a corner."""
_EXCUSED = 1e-4
"""A blow may add this share of the energy that it turns around, which covers rounding."""
_PASSES = 8
"""What still closes after this many passes in one substep does not bounce."""


@stage
def bounce_all(rig: Rig, lanes: Mask, substep: Lanes, now: Lanes) -> None:
    for _ in range(_PASSES):
        bounced = False
        for slot in live_slots(rig):
            if rig.meetings[slot].lively:
                wait = _time_to_land(rig, slot)
                if some(lanes & (wait < substep)):
                    _bounce(rig, slot, lanes & (wait < substep), minimum(wait, substep), substep, now)
                    bounced = True
        if not bounced:
            break


@kernel
def _time_to_land(rig: Rig, slot: int) -> Lanes:
    """Of the first point that is fast enough to bounce, or NEVER."""
    meeting, manifold = rig.meetings[slot], rig.manifolds[slot]
    bouncy = (manifold.restitution > 0) & (rig.rigids[meeting.second].sticky + rig.rigids[meeting.first].stuck <= 0)
    wait = fill(manifold.gap, NEVER)
    for index in points_of(rig, slot):
        gap, closing = gap_and_closing(rig, slot, rig.touches[index])
        fast = bouncy & (rig.touches[index].mass > 0) & (closing > rig.world.clock.bounce_threshold)
        wait = where(fast, minimum(wait, maximum(gap, 0) / closing), wait)
    return wait


@kernel
def _bounce(rig: Rig, slot: int, lanes: Mask, wait: Lanes, substep: Lanes, now: Lanes) -> None:
    """Change the velocities now, and set the bodies back so that their new paths meet the old ones after `wait`."""
    meeting, manifold = rig.meetings[slot], rig.manifolds[slot]
    a, b = rig.world.bodies[meeting.first], rig.world.bodies[meeting.second]
    rigid_a, rigid_b = rig.rigids[meeting.first], rig.rigids[meeting.second]
    va, wa, vb, wb = a.velocity, a.rotation, b.velocity, b.rotation
    rubbing, twisting = manifold.friction_impulse, manifold.twist_impulse
    falling, lag = rigid_b.pull - rigid_a.pull, wait / substep - 0.5
    fastest = _ask_to_part(rig, slot, wait, dot(falling, manifold.normal) * lag)
    manifold.friction_impulse, manifold.twist_impulse, manifold.load = zero(rubbing), zero(twisting), fill(wait, 0)
    solve(rig, slot, lanes, 1e-6 * fastest, _REPEATS, False)
    _cap_energy(
        rig, slot, lanes & (manifold.friction > 0) & (manifold.restitution <= 1), (va, wa, vb, wb), falling * lag
    )
    manifold.friction_impulse, manifold.twist_impulse = rubbing, twisting
    rigid_a.moved += only(lanes, (va - a.velocity) * wait)
    rigid_a.turned += only(lanes, (wa - a.rotation) * wait)
    rigid_b.moved += only(lanes, (vb - b.velocity) * wait)
    rigid_b.turned += only(lanes, (wb - b.rotation) * wait)
    manifold.pressed = minimum(manifold.pressed, where(lanes, now + wait, NEVER))
    manifold.approach = maximum(manifold.approach, where(lanes, fastest, 0))


@kernel
def _cap_energy(rig: Rig, slot: int, lanes: Mask, before: Motion, fallen: Vec) -> None:
    """Restitution acts on speeds, which with friction at a corner can add energy. Scale such a blow to add none.

    A share s of it does the work s (start + s (end - start) / 2), where those are its powers at the two motions.
    """
    (va, wa, vb, wb), meeting = before, rig.meetings[slot]
    a, b = rig.world.bodies[meeting.first], rig.world.bodies[meeting.second]
    start = _power(rig, slot, va - vb - fallen, wa, wb)
    end = _power(rig, slot, a.velocity - b.velocity - fallen, a.rotation, b.rotation)
    gaining = lanes & (start < 0) & (start + end > -_EXCUSED * start)
    share = 2 * start / (start - end)
    a.velocity = pick(gaining, va + (a.velocity - va) * share, a.velocity)
    a.rotation = pick(gaining, wa + (a.rotation - wa) * share, a.rotation)
    b.velocity = pick(gaining, vb + (b.velocity - vb) * share, b.velocity)
    b.rotation = pick(gaining, wb + (b.rotation - wb) * share, b.rotation)


@kernel
def _power(rig: Rig, slot: int, linear: Vec, wa: Vec, wb: Vec) -> Lanes:
    """A manifold's impulses times the speeds along them, at this relative velocity and these spins."""
    manifold = rig.manifolds[slot]
    slip = linear + cross(wa, manifold.arm_a) - cross(wb, manifold.arm_b)
    power = dot(manifold.friction_impulse, slip) + dot(manifold.twist_impulse, wa - wb)
    for index in points_of(rig, slot):
        touch = rig.touches[index]
        power += touch.impulse * (dot(manifold.normal, linear) + dot(touch.arm_a, wa) - dot(touch.arm_b, wb))
    return power


@kernel
def _ask_to_part(rig: Rig, slot: int, wait: Lanes, fallen: Lanes) -> Lanes:
    """Give the points that touch after `wait` their parting speeds. Gives the fastest approach among them.

    Velocities are those of the middle of a substep, and by the landing gravity has added `fallen` to that.
    """
    manifold, fastest = rig.manifolds[slot], fill(wait, 0)
    for index in points_of(rig, slot):
        touch = rig.touches[index]
        gap, closing = gap_and_closing(rig, slot, touch)
        touching = (touch.mass > 0) & (gap - closing * wait < 2 * manifold.slop)
        parting = maximum(manifold.restitution * (closing + fallen) + fallen, 0)
        slack = maximum(-manifold.restitution * closing, 0)  # to stop a point that was parting would add energy
        allowance = where(closing > rig.world.clock.bounce_threshold, -parting, slack)
        touch.allowance = where(touching, allowance, _FREE)
        touch.impulse, fastest = fill(wait, 0), maximum(fastest, where(touching, closing, 0))
    return fastest
