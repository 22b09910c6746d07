"""What the end of a tick takes note of: contacts, regions, and a scene that has come to rest."""

from simmel.physics.engine.events import cross, note
from simmel.physics.engine.lanes import Mask, kernel, minimum, outline, some, where
from simmel.physics.engine.noise import CLEARANCE, disturb_bounce, let_go, note_beside
from simmel.physics.engine.state import NEVER, TELEPORT
from simmel.physics.engine.stepped.broad import near_lanes
from simmel.physics.engine.stepped.narrow import collide
from simmel.physics.engine.stepped.poses import is_free
from simmel.physics.engine.stepped.state import Rig
from simmel.physics.engine.vectors import length, only, pick


@kernel
def note_contacts(rig: Rig) -> None:
    world, clock = rig.world, rig.world.clock
    for slot in range(rig.counts.first, rig.counts.first + rig.counts.live):
        meeting, manifold = rig.meetings[slot], rig.manifolds[slot]
        pressed, time = manifold.pressed < NEVER, clock.tick * clock.step + manifold.pressed
        impact = pressed & (manifold.approach > clock.bounce_threshold)
        note(world, meeting, pressed, time, impact)
        for which in (meeting.first, meeting.second):
            if world.loop.leaving:
                body, other = world.bodies[which], world.bodies[meeting.first + meeting.second - which]
                body.clinging = where(pressed & (other.marked > 0), body.leaving_noise, body.clinging)
            world.bodies[which].supported = where(pressed & ~impact, 1, world.bodies[which].supported)
            rig.rigids[which].struck = minimum(rig.rigids[which].struck, where(impact, time, NEVER))
    for index in range(world.loop.movers):
        struck = rig.rigids[index].struck
        disturb_bounce(world, world.bodies[index], struck < NEVER, struck)


@outline
def leave_bodies(rig: Rig) -> None:
    """Disturb the bodies that have come clear of a marked one."""
    for slot in range(rig.counts.first, rig.counts.first + rig.counts.live):
        meeting, manifold = rig.meetings[slot], rig.manifolds[slot]
        for own, other in ((meeting.first, meeting.second), (meeting.second, meeting.first)):
            close = (manifold.active > 0) & (manifold.gap < CLEARANCE * rig.rigids[own].size)
            note_beside(rig.world.bodies[own], rig.world.bodies[other], close)
    let_go(rig.world)


@outline
def cross_regions(rig: Rig, lanes: Mask) -> Mask:
    """Take bodies into and out of regions, as they stand at the tick's start. Gives the lanes in which any jumped."""
    world, clock, spare = rig.world, rig.world.clock, 2 * len(rig.keys)
    inside, jumped, time = clock.span < 0, clock.span < 0, clock.tick * clock.step
    for index in range(len(rig.sensors)):
        sensor, pair = rig.sensors[index], rig.watched[rig.sensors[index].pair]
        near = lanes & near_lanes(rig, sensor.first, sensor.second)
        if some(near):
            rig.meetings[spare].first, rig.meetings[spare].second = pair.first, pair.second
            collide(rig, spare, sensor.first, sensor.second, near)
            inside |= near & (rig.manifolds[spare].gap < 0)
        if index + 1 < len(rig.sensors) and rig.sensors[index + 1].pair == sensor.pair:
            continue
        body, rigid, was = world.bodies[pair.first], rig.rigids[pair.first], world.histories[pair.history].inside > 0
        entering = cross(world, pair, is_free(body, rigid) & lanes & ((inside & ~was) | (was & ~inside)), time)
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
    clock.quiet = where(still, clock.quiet + clock.span, where(running, 0, clock.quiet))
    asleep = still & (clock.buried <= 0) & (clock.quiet > clock.patience) & (clock.tick * clock.step > clock.busy_until)
    if not some(asleep):
        return
    clock.tick = where(asleep, clock.last_tick, clock.tick)
    for index in range(world.loop.movers):
        body = world.bodies[index]
        body.velocity, body.rotation = only(~asleep, body.velocity), only(~asleep, body.rotation)
    for slot in range(rig.counts.first, rig.counts.first + rig.counts.live if len(world.log) else 0):
        entry = world.last_entry[rig.meetings[slot].first * len(world.bodies) + rig.meetings[slot].second].value - 1
        if entry >= 0 and some(rig.manifolds[slot].pressed < NEVER):
            world.log[entry].until = clock.last_tick * clock.step
