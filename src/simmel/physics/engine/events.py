"""What an event does: kicks take effect, bodies enter regions or jump, and histories and the log take note."""

from simmel.physics.engine.contacts import bodies_of, is_impact
from simmel.physics.engine.game.state import Couple
from simmel.physics.engine.kernels import kernel
from simmel.physics.engine.lanes import Lanes, Mask, fill, maximum, minimum, some, where
from simmel.physics.engine.motion import catch_up
from simmel.physics.engine.noise import disturb_bounce, disturb_leaving
from simmel.physics.engine.state import NEVER, SOLID, TELEPORT, Body, Pair, World
from simmel.physics.engine.stepped.state import Meeting
from simmel.physics.engine.survey import wake_all, widen_watch

Named = Pair | Meeting | Couple
"""Whatever names two bodies and their history."""


@kernel
def note(world: World, pair: Named, lanes: Mask, time: Lanes, fresh: Mask) -> None:
    """Note a contact or an entry. In the log, one that is not `fresh` only prolongs the pair's last entry.

    The log goes on counting when it is full, so that the caller learns that it needs more room.
    """
    watched, loop, key = pair.history, world.loop, pair.first * len(world.bodies) + pair.second
    if watched >= 0:
        world.histories[watched].first = minimum(world.histories[watched].first, where(lanes, time, NEVER))
    if not len(world.log) or not some(lanes):
        return
    last = world.last_entry[key].value - 1
    if last >= 0 and some(time <= world.log[last].until + where(fresh, 0, 2 * world.clock.step)):
        world.log[last].until = maximum(world.log[last].until, time)
        return
    if loop.logged < len(world.log):
        world.log[loop.logged].time = world.log[loop.logged].until = time
        world.log_pairs[loop.logged].value, world.last_entry[key].value = key, loop.logged + 1
    loop.logged += 1


@kernel
def apply_kicks(world: World, now: Lanes, time: Lanes) -> None:
    """Let the solved impulses take effect."""
    for index in range(world.loop.solving):
        slot = world.solving[index].value
        contact = world.contacts[slot]
        pressed, impact = contact.impulse > 0, is_impact(world, contact)
        note(world, world.pairs[world.near[slot].value], pressed, time, impact)
        for body in bodies_of(world, slot):
            body.struck = maximum(body.struck, where(pressed, where(impact, 2, 1), 0))
            body.supported = where(pressed & (contact.bounce <= 0), 1, body.supported)
        if world.loop.leaving:
            a, b = bodies_of(world, slot)
            for body, other in ((a, b), (b, a)):
                body.clinging = where(pressed & (other.marked > 0), body.leaving_noise, body.clinging)
                body.rebounding = where(pressed & (contact.bounce * other.marked > 0), 1, body.rebounding)
    for index in range(2 * world.loop.solving):
        pair = world.pairs[world.near[world.solving[index // 2].value].value]
        which = pair.second if index % 2 else pair.first
        if which < world.loop.movers and world.changed[which].value < world.loop.round:
            world.changed[which].value = world.loop.round
            _kick(world, world.bodies[which], now, time)
            widen_watch(world, which)


@kernel
def _kick(world: World, body: Body, now: Lanes, time: Lanes) -> None:
    pressed = body.struck > 0
    catch_up(body, pressed, now)
    body.vx += where(pressed, body.kick_x, 0)
    body.vy += where(pressed, body.kick_y, 0)
    body.spin += where(pressed, body.kick_spin, 0)
    body.angle -= where(pressed, body.kick_spin * now, 0)  # the tick's end adds the new spin over the whole tick
    body.freed = where(pressed, minimum(body.freed, time), body.freed)
    disturb_bounce(world, body, body.struck > 1, time)
    if world.loop.leaving:
        disturb_leaving(world, body, body.rebounding > 0, time)
        body.rebounding = fill(now, 0)
    body.kick_x = body.kick_y = body.kick_spin = body.struck = fill(now, 0)


@kernel
def cross_boundaries(world: World, now: Lanes, time: Lanes, due: Mask) -> bool:
    """Move bodies into and out of regions, and through teleports. True if any jumped."""
    jumped = False
    for index in range(world.loop.playing):
        slot = world.playing[index].value
        pair = world.pairs[world.near[slot].value]
        if pair.role == SOLID:
            continue
        crossing = due & (world.contacts[slot].when <= now)
        if not some(crossing):
            continue
        entering, history = cross(world, pair, crossing, time), world.histories[pair.history]
        history.crossed_in_tick = where(crossing, now, history.crossed_in_tick)
        world.changed[pair.first].value = world.loop.round
        if pair.role == TELEPORT and _jump(world.bodies[pair.first], world.bodies[pair.second], entering, now, time):
            wake_all(world)
            jumped = True
    return jumped


@kernel
def cross(world: World, pair: Pair, crossing: Mask, time: Lanes) -> Mask:
    """Take a body over a region's boundary. Gives the lanes in which it is entering."""
    history = world.histories[pair.history]
    entering = crossing & (history.inside <= 0)
    note(world, pair, entering, time, entering)
    history.longest = maximum(history.longest, where(crossing & ~entering, time - history.crossed, 0))
    history.inside = where(crossing, 1 - history.inside, history.inside)
    history.crossed = where(crossing, time, history.crossed)
    return entering


@kernel
def _jump(body: Body, teleport: Body, entering: Mask, now: Lanes, time: Lanes) -> bool:
    """Arriving inside a teleport does not set it off, so two of them can lead to each other."""
    going = entering & (body.jumped_at < time) & (minimum(body.freed, teleport.freed) < NEVER)
    catch_up(body, going, now)
    body.x, body.y = where(going, teleport.exit_x, body.x), where(going, teleport.exit_y, body.y)
    body.jumped_at = where(going, time, body.jumped_at)
    body.freed = where(going, minimum(body.freed, time), body.freed)
    return some(going)
