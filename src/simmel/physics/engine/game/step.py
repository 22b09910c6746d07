"""One tick of the game solver, as an outline of its stages."""

from simmel.physics.engine.events import note
from simmel.physics.engine.game.contacts import collide, set_rebounds
from simmel.physics.engine.game.poses import find_near, has_moved, place_parts
from simmel.physics.engine.game.solver import solve
from simmel.physics.engine.kernels import kernel, stage
from simmel.physics.engine.lanes import Lanes, Mask, fill, maximum, some, where
from simmel.physics.engine.noise import disturb_aim, disturb_bounce, drift_headings
from simmel.physics.engine.state import NEVER
from simmel.physics.engine.step import mark_start
from simmel.physics.engine.stepped.happenings import cross_regions, doze, prolong
from simmel.physics.engine.stepped.state import Rig
from simmel.physics.engine.vectors import dot, only, zero


@stage
def tick(rig: Rig) -> None:
    world, clock = rig.world, rig.world.clock
    running = (clock.tick < clock.last_tick) & (clock.diverged <= 0)
    thinned = some((clock.span > 0) & ~running)
    clock.span, time = where(running, clock.step, 0), clock.tick * clock.step
    if world.loop.ticks == 0:
        _begin(rig, running)
    if world.loop.wandering:
        drift_headings(world)
    if place_parts(rig, running) or world.loop.ticks == 0:
        find_near(rig, running)
    cross_regions(rig, running)
    struck = _find_contacts(rig, running, thinned, time)
    for index in range(world.loop.movers):
        body, rigid = world.bodies[index], rig.rigids[index]
        body.velocity += clock.gravity * (clock.span * body.present)
        rigid.moved, rigid.twisted, rigid.stirred = zero(rigid.moved), fill(time, 0), fill(time, 0)
    solve(rig)
    still = _move(rig, running)
    for index in range(world.loop.movers if struck else 0):
        disturb_bounce(world, world.bodies[index], rig.rigids[index].struck > time - 0.5 * clock.step, time)
    clock.tick += where(running, 1, 0)
    if doze(world, still, running) and len(world.log):
        for place in range(rig.game.tally.touching):
            prolong(world, rig.game.couples[rig.game.touching[place].value])
    world.loop.work += 2 * (world.loop.movers + 5 * rig.game.tally.near)


@stage
def _begin(rig: Rig, running: Mask) -> None:
    """Before the first tick of a call. A new scene's bodies take one step at their starting velocities."""
    world, fresh = rig.world, running & (rig.world.clock.started <= 0)
    mark_start(world)
    disturb_aim(world)
    world.loop.wandering = 0
    for index in range(len(world.bodies)):
        body, rigid = world.bodies[index], rig.rigids[index]
        world.changed[index].value = 0
        world.loop.wandering |= some(body.heading_noise > 0)
        body.position += only(fresh, body.velocity * world.clock.step)
        rigid.struck = fill(body.x, -NEVER)


@kernel
def _find_contacts(rig: Rig, running: Mask, thinned: bool, time: Lanes) -> bool:
    """List the couples that touch. All are looked at again once a lane has ended. True if there is any impact."""
    game, world, count, struck = rig.game, rig.world, 0, False
    for place in range(game.tally.near):
        index = game.near[place].value
        couple = game.couples[index]
        if thinned | (couple.stale != 0) | has_moved(rig, couple.first) | has_moved(rig, couple.second):
            collide(rig, index, running)
        if not couple.points:
            continue
        game.touching[count].value, count = index, count + 1
        impact = set_rebounds(rig, index, time)
        if couple.history >= 0 or len(world.log):
            note(world, couple, game.arbiters[index].touching > 0, time, impact)
        if some(impact):
            struck = True
            for which in (couple.first, couple.second):
                rig.rigids[which].struck = maximum(rig.rigids[which].struck, where(impact, time, -NEVER))
    game.tally.touching = count
    return struck


@kernel
def _move(rig: Rig, running: Mask) -> Mask:
    """A body that is all but still stays exactly where it is. Gives the lanes in which all do."""
    world, clock, still = rig.world, rig.world.clock, running
    for index in range(world.loop.movers):
        body, rigid = world.bodies[index], rig.rigids[index]
        shift, turn = body.velocity * clock.step + rigid.moved, body.spin * clock.step + rigid.twisted
        travel = abs(shift.x) + abs(shift.y) + abs(turn) * rigid.extent
        moving = running & (body.present > 0) & ~(travel < clock.stillness * rigid.size * clock.step)
        if some(moving):
            body.position, body.angle = body.position + only(moving, shift), body.angle + where(moving, turn, 0)
            body.drop = maximum(body.drop, dot(body.position - body.start, clock.gravity))
            clock.diverged += where(moving & ~(travel < NEVER), 1, 0)
            clock.effort += where(moving, 1, 0)
            world.changed[index].value = world.loop.ticks + 1
            still &= ~moving
    return still
