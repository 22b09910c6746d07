"""Telling when a rollout has blown up, so that it is never averaged in."""

from simmel.physics.engine.formulas import Vec, formula
from simmel.physics.engine.kernels import kernel, stage
from simmel.physics.engine.lanes import Lanes, Mask, fill, maximum, minimum, where
from simmel.physics.engine.state import NEVER
from simmel.physics.engine.stepped.forces import driven_lanes
from simmel.physics.engine.stepped.state import Rig, live_slots
from simmel.physics.engine.vectors import TINY, apply, dot, frame_of, unapply

_LONGEST_BURIAL = 50
"""A lane has diverged if, for this many ticks, some body is more than half of its width inside another."""


@kernel
def kinetic_energy(rig: Rig) -> Lanes:
    energy = fill(rig.world.clock.step, 0)
    for index in range(rig.world.loop.movers):
        body, rigid = rig.world.bodies[index], rig.rigids[index]
        frame = frame_of(body.angle, rigid.orientation)  # `rigid.frame` is that of the tick's start
        twice = dot(body.velocity, body.velocity) + _spinning(body.rotation, frame, rigid.own_inertia)
        energy += where(body.present > 0, 0.5 * twice / maximum(body.inverse_mass, TINY), 0)
    return energy


@formula
def _spinning(spin: Vec, frame: Vec, inertia: Vec) -> Lanes:
    own = spin if len(spin) == 1 else unapply(frame, spin)
    return dot(own, apply(inertia, own))


@stage
def check_health(rig: Rig, running: Mask, energy_before: Lanes) -> None:
    """Contacts and pins can only take energy away. A lane has diverged if they have supplied most of its motion,
    and more than would lift every body by a few times its size.
    """
    world, clock, energy = rig.world, rig.world.clock, kinetic_energy(rig)
    gain, allowed, excused = energy - energy_before, 0.75 * energy, driven_lanes(rig)
    for index in range(world.loop.movers):
        body, rigid = world.bodies[index], rig.rigids[index]
        mass = body.present / maximum(body.inverse_mass, TINY)
        gain -= mass * dot(clock.gravity, rigid.moved)
        allowed += mass * rigid.size * clock.pace * (rig.counts.substeps / clock.step)
        excused |= (rigid.struck < NEVER) & (
            body.strength_noise + body.direction_noise + body.normal_noise + body.restitution_noise > 0
        )
    clock.gained = where(running & ~excused, maximum(clock.gained + gain, 0), clock.gained)
    deep = running & ~running
    for slot in live_slots(rig):
        meeting, manifold = rig.meetings[slot], rig.manifolds[slot]
        second = rig.rigids[meeting.second if meeting.second < world.loop.movers else meeting.first]
        deep |= (manifold.active > 0) & (manifold.gap < -minimum(rig.rigids[meeting.first].size, second.size))
    clock.buried = where(running, where(deep, clock.buried + 1, 0), clock.buried)
    finite = 0 * energy < 1
    healthy = finite & (clock.gained <= allowed) & (clock.buried < _LONGEST_BURIAL)
    clock.diverged = where(running & ~healthy, 1, clock.diverged)
