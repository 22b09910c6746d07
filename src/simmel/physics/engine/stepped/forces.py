"""Everything that acts on bodies besides contacts: pushes, scripts, springs and pins."""

from simmel.physics.engine.formulas import Vec, formula
from simmel.physics.engine.kernels import kernel, stage
from simmel.physics.engine.lanes import Lanes, Mask, maximum, minimum, some, where
from simmel.physics.engine.state import NEVER
from simmel.physics.engine.stepped.poses import is_free
from simmel.physics.engine.stepped.state import Link, Push, Rig
from simmel.physics.engine.vectors import TINY, apply, cross, direction, dot, only, turned, zero

_FORESIGHT = 64
"""The pushes that may act are listed once in so many ticks."""


@kernel
def _share(push: Push, start: Lanes, end: Lanes) -> Lanes:
    """How much of a push falls between two times."""
    rate = 1 / maximum(push.duration, 1e-3 * (end - start))
    done, before = (end - push.time) * rate, (start - push.time) * rate
    return (minimum(maximum(done, 0), 1) - minimum(maximum(before, 0), 1)) * push.present


@kernel
def driven_lanes(rig: Rig) -> Mask:
    """Those in which a push, a script or a spring can do work in this tick."""
    clock = rig.world.clock
    driven = clock.span < 0
    for place in range(rig.counts.timely):
        index = rig.timely[place].value
        driven |= _share(rig.pushes[index], (clock.tick - 1) * clock.step, (clock.tick + 1) * clock.step) > 0
        driven |= rig.pushes[index].live > 0
    for index in range(len(rig.links)):
        driven |= rig.links[index].stiffness * rig.links[index].present > 0
    return driven


@kernel
def _list_timely(rig: Rig) -> None:
    """A long script has thousands of legs, of which few are near their time."""
    clock, count = rig.world.clock, 0
    early, late = (clock.tick - 2) * clock.step, (clock.tick + (_FORESIGHT + 2)) * clock.step
    for index in range(len(rig.pushes)):
        push, rig.timely[count].value = rig.pushes[index], index
        count += some((push.time < late) & (push.time + push.duration > early)) | (rig.push_ends[index].pin != 0)
    rig.counts.timely = count
    rig.world.loop.work += len(rig.pushes)


@stage
def follow_scripts(rig: Rig) -> None:
    """Give each body on a script its mean velocity over this tick."""
    world, clock = rig.world, rig.world.clock
    if world.loop.ticks % _FORESIGHT == 0:
        _list_timely(rig)
    for index in range(world.loop.movers, rig.counts.moving):
        body = world.bodies[index]
        body.velocity, body.rotation = zero(body.velocity), zero(body.rotation)
    for place in range(rig.counts.timely):
        index = rig.timely[place].value
        if rig.push_ends[index].pin:
            _obey_button(rig, index)
        elif rig.push_ends[index].first >= world.loop.movers:
            body, leg = world.bodies[rig.push_ends[index].first], rig.pushes[index]
            rate = _share(leg, clock.tick * clock.step, (clock.tick + 1) * clock.step) / clock.step
            body.velocity += leg.amount * where(clock.span > 0, rate, 0)
            body.rotation += leg.twist * where(clock.span > 0, rate, 0)


@kernel
def _obey_button(rig: Rig, index: int) -> None:
    body, leg, clock = rig.world.bodies[rig.push_ends[index].first], rig.pushes[index], rig.world.clock
    way, distance = direction(leg.arm + leg.amount - body.position)
    going = (leg.live * leg.present * clock.span > 0) & (distance > 1e-3 * leg.speed * clock.step)
    body.velocity += only(going, way * minimum(leg.speed, distance / clock.step))
    clock.busy_until = maximum(clock.busy_until, where(going, (clock.tick + 2) * clock.step, 0))


@stage
def press_buttons(rig: Rig, running: Mask) -> None:
    """A leg whose button was touched in this tick takes over from the other legs of its body."""
    clock = rig.world.clock
    for place in range(rig.counts.timely):
        index = rig.timely[place].value
        ends, pressed = rig.push_ends[index], running & ~running
        for slot in range(rig.counts.first, rig.counts.first + (rig.counts.live if ends.pin else 0)):
            if rig.meetings[slot].second == ends.second:
                pressed |= running & (rig.manifolds[slot].pressed < NEVER)
        for other in range(len(rig.pushes) if some(pressed) else 0):
            if rig.push_ends[other].first == ends.first:
                rig.pushes[other].live = where(pressed, 0, rig.pushes[other].live)
        if ends.pin:
            rig.pushes[index].live = where(pressed, 1, rig.pushes[index].live)
            clock.busy_until = maximum(clock.busy_until, where(pressed, (clock.tick + 2) * clock.step, 0))


@kernel
def _kick(rig: Rig, index: int, lanes: Mask, arm: Vec, impulse: Vec, twist: Vec) -> None:
    body, rigid = rig.world.bodies[index], rig.rigids[index]
    body.velocity += only(lanes, impulse * rigid.inverse_mass)
    body.rotation += only(lanes, apply(rigid.inverse_inertia, cross(arm, impulse) + twist))


@stage
def apply_pushes(rig: Rig, start: Lanes, end: Lanes) -> None:
    for place in range(rig.counts.timely):
        index = rig.timely[place].value
        which, push = rig.push_ends[index].first, rig.pushes[index]
        if which < rig.world.loop.movers:
            share, lanes = _share(push, start, end), is_free(rig.world.bodies[which], rig.rigids[which])
            arm = apply(rig.rigids[which].frame, push.arm)
            _kick(rig, which, lanes & (rig.world.clock.span > 0), arm, push.amount * share, push.twist * share)


@kernel
def lasts(rig: Rig, link: Link) -> Mask:
    """A link lets go at the tick nearest to its time."""
    return (rig.world.clock.tick + 0.5) * rig.world.clock.step < link.until


@kernel
def cut_links(rig: Rig) -> None:
    for index in range(len(rig.links)):
        link = rig.links[index]
        link.present = where((rig.world.clock.span > 0) & ~lasts(rig, link), 0, link.present)


@stage
def apply_links(rig: Rig, substep: Lanes, pins: bool) -> None:
    """Apply the springs, or else the pins.

    A pin takes the impulse that brings its two points together by the end of the substep, which keeps a pendulum's
    energy.
    """
    world = rig.world
    for index in range(len(rig.links)):
        link, ends = rig.links[index], rig.link_ends[index]
        if (ends.pin != 0) != pins:
            continue
        a, b, rigid_a, rigid_b = (
            world.bodies[ends.first],
            world.bodies[ends.second],
            rig.rigids[ends.first],
            rig.rigids[ends.second],
        )
        arm_a, arm_b = (
            turned(apply(rigid_a.frame, link.arm_a), rigid_a.turned),
            turned(apply(rigid_b.frame, link.arm_b), rigid_b.turned),
        )
        offset = (a.position - b.position) + (rigid_a.moved - rigid_b.moved)
        if pins:
            ahead = turned(arm_a, a.rotation * substep) - turned(arm_b, b.rotation * substep)
            wanted = (offset + ahead) * (-1 / substep) - (a.velocity - b.velocity)
            linear = rigid_a.inverse_mass + rigid_b.inverse_mass
            impulse = _impulse_for(wanted, linear, arm_a, arm_b, rigid_a.inverse_inertia, rigid_b.inverse_inertia)
        else:
            axis, distance = direction(offset + arm_a - arm_b)
            speed = dot(axis, a.velocity + cross(a.rotation, arm_a) - b.velocity - cross(b.rotation, arm_b))
            impulse = axis * (-substep * (link.stiffness * (distance - link.rest_length) + link.damping * speed))
        lanes = is_free(a, rigid_a) & is_free(b, rigid_b) & (link.present * world.clock.span > 0)
        _kick(rig, ends.first, lanes, arm_a, impulse, zero(a.rotation))
        _kick(rig, ends.second, lanes, arm_b, -impulse, zero(a.rotation))


@formula
def _impulse_for(wanted: Vec, linear: Lanes, arm_a: Vec, arm_b: Vec, inverse_a: Vec, inverse_b: Vec) -> Vec:
    """The impulse between two points that changes their relative velocity so. Conjugate gradients are exact in one step
    for each dimension.
    """
    impulse, heading, rest = zero(wanted), wanted, wanted
    for _ in range(len(wanted)):
        swings = [
            cross(apply(inverse, cross(arm, heading)), arm) for arm, inverse in ((arm_a, inverse_a), (arm_b, inverse_b))
        ]
        response, before = heading * linear + swings[0] + swings[1], dot(rest, rest)
        step = before / maximum(dot(heading, response), TINY)
        impulse, rest = impulse + heading * step, rest - response * step
        heading = rest + heading * (dot(rest, rest) / maximum(before, TINY))
    return impulse
