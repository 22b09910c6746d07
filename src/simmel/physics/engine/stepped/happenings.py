"""What the end of a tick takes note of: contacts, regions, and a scene that has come to rest."""

from simmel.physics.engine.events import Named, cross, note
from simmel.physics.engine.kernels import by_type, kernel, stage
from simmel.physics.engine.lanes import Mask, minimum, some, where
from simmel.physics.engine.noise import CLEARANCE, disturb_bounce, let_go, note_beside
from simmel.physics.engine.state import APPROACH, CONTACT, NEVER, OCCUPANCY, TELEPORT, World
from simmel.physics.engine.stepped.broad import near_lanes
from simmel.physics.engine.stepped.collisions import disturb_collision
from simmel.physics.engine.stepped.gaps import gap_between, note_gap
from simmel.physics.engine.stepped.narrow import collide
from simmel.physics.engine.stepped.poses import is_free, is_game
from simmel.physics.engine.stepped.state import Rig, live_slots
from simmel.physics.engine.vectors import length, only, pick

_TOUCHING = 10
"""Bodies that are closer than this many slops are in lasting contact."""


@stage
def note_contacts(rig: Rig) -> None:
    world, clock = rig.world, rig.world.clock
    for slot in live_slots(rig):
        meeting, manifold = rig.meetings[slot], rig.manifolds[slot]
        pressed, time = manifold.pressed < NEVER, clock.tick * clock.step + manifold.pressed
        impact = pressed & (manifold.approach > clock.bounce_threshold)
        note(world, meeting, pressed, time, impact)
        if world.loop.colliding and some(impact):
            disturb_collision(rig, slot, impact, time)
        for which in (meeting.first, meeting.second):
            if world.loop.leaving:
                body, other = world.bodies[which], world.bodies[meeting.first + meeting.second - which]
                body.clinging = where(pressed & (other.marked > 0), body.leaving_noise, body.clinging)
            world.bodies[which].supported = where(pressed & ~impact, 1, world.bodies[which].supported)
            rig.rigids[which].struck = minimum(rig.rigids[which].struck, where(impact, time, NEVER))
    for index in range(world.loop.movers):
        struck = rig.rigids[index].struck
        disturb_bounce(world, world.bodies[index], struck < NEVER, struck)


@stage
def leave_bodies(rig: Rig) -> None:
    """Disturb the bodies that have come clear of a marked one."""
    for slot in live_slots(rig):
        meeting, manifold = rig.meetings[slot], rig.manifolds[slot]
        for own, other in ((meeting.first, meeting.second), (meeting.second, meeting.first)):
            close = (manifold.active > 0) & (manifold.gap < CLEARANCE * rig.rigids[own].size)
            note_beside(rig.world.bodies[own], rig.world.bodies[other], close)
    let_go(rig.world)


@kernel
def _meet_when_stepped(rig: Rig, a: int, b: int, lanes: Mask, solid: bool) -> Mask:
    spare = 2 * len(rig.keys)
    rig.meetings[spare].first, rig.meetings[spare].second = rig.part_of[a].body, rig.part_of[b].body
    collide(rig, spare, a, b, lanes)
    return rig.manifolds[spare].gap < rig.manifolds[spare].slop * (_TOUCHING * solid)


@kernel
def _meet_in_game(rig: Rig, a: int, b: int, lanes: Mask, solid: bool) -> Mask:
    return gap_between(rig, a, b) <= 0


_meet = by_type(lambda rig: _meet_in_game if is_game(rig) else _meet_when_stepped)


@stage
def cross_regions(rig: Rig, lanes: Mask) -> Mask:
    """Take bodies into and out of regions, as they stand at the tick's start. Gives the lanes in which any jumped."""
    world, clock = rig.world, rig.world.clock
    inside, jumped, time = clock.span < 0, clock.span < 0, clock.tick * clock.step
    for index in range(len(rig.sensors)):
        sensor, pair = rig.sensors[index], rig.watched[rig.sensors[index].pair]
        if pair.role == APPROACH:
            note_gap(rig, sensor.first, sensor.second, world.histories[pair.history], lanes)
            continue
        near = lanes & near_lanes(rig, sensor.first, sensor.second)
        if some(near):
            inside |= near & _meet(rig, sensor.first, sensor.second, near, pair.role == CONTACT)
        if index + 1 < len(rig.sensors) and rig.sensors[index + 1].pair == sensor.pair:
            continue
        body, rigid, was = world.bodies[pair.first], rig.rigids[pair.first], world.histories[pair.history].inside > 0
        free = lanes if pair.role == OCCUPANCY else lanes & is_free(body, rigid)
        entering = cross(world, pair, free & ((inside & ~was) | (was & ~inside)), time)
        if pair.role <= TELEPORT:
            rigid.stuck = where(entering & (rig.rigids[pair.second].sticky > 0), 1, rigid.stuck)
        if pair.role == TELEPORT:
            going = entering & ((body.jumped_at < 0) | (body.jumped_at < time - 1.5 * clock.step))
            body.position = pick(going, world.bodies[pair.second].exit, body.position)
            body.jumped_at = where(going, time, body.jumped_at)
            jumped |= going
        inside &= ~inside
    return jumped


@kernel
def fall_asleep(rig: Rig, running: Mask) -> None:
    """End the lanes in which every body has been still for long enough, and nothing more is planned."""
    world, clock, still = rig.world, rig.world.clock, running
    for index in range(world.loop.movers):
        body, rigid = world.bodies[index], rig.rigids[index]
        speed = length(body.velocity) + length(body.rotation) * rigid.extent
        still &= (speed < clock.stillness * rigid.size) | ~is_free(body, rigid)
    if doze(world, still, running):
        for slot in range(rig.counts.first, rig.counts.first + rig.counts.live if len(world.log) else 0):
            if some(rig.manifolds[slot].pressed < NEVER):
                prolong(world, rig.meetings[slot])


@kernel
def doze(world: World, still: Mask, running: Mask) -> bool:
    """Count how long each lane has been still. True if any has now ended."""
    clock = world.clock
    clock.quiet = where(still, clock.quiet + clock.span, where(running, 0, clock.quiet))
    asleep = still & (clock.buried <= 0) & (clock.quiet > clock.patience) & (clock.tick * clock.step > clock.busy_until)
    if not some(asleep):
        return False
    clock.tick = where(asleep, clock.last_tick, clock.tick)
    for index in range(world.loop.movers):
        body = world.bodies[index]
        body.velocity, body.rotation = only(~asleep, body.velocity), only(~asleep, body.rotation)
    return True


@kernel
def prolong(world: World, pair: Named) -> None:
    """In the log, let a contact of a scene that sleeps last to the end."""
    entry = world.last_entry[pair.first * len(world.bodies) + pair.second].value - 1
    if entry >= 0:
        world.log[entry].until = world.clock.last_tick * world.clock.step
