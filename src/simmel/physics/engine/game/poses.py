"""Where parts are, and which couples are near. Nothing is worked out again for a body that has not moved."""

from simmel.physics.engine.kernels import kernel, stage
from simmel.physics.engine.lanes import Mask, some, where
from simmel.physics.engine.state import NEVER
from simmel.physics.engine.stepped.poses import place_polygon
from simmel.physics.engine.stepped.state import Rig
from simmel.physics.engine.vectors import apply, boxes_overlap, frame_of, grown, lower, upper

_LEASH, _LEASH_TICKS = 0.4, 10
"""A leash leaves room of so many sizes all round, and for so many ticks of travel."""


@kernel
def has_moved(rig: Rig, body: int) -> bool:
    """Since the last tick, in any lane. At the start of a call, all have."""
    return rig.world.changed[body].value == rig.world.loop.ticks


@kernel
def place_parts(rig: Rig, running: Mask) -> bool:
    """True if any has left its leash."""
    world, placed, strayed = rig.world, -1, False
    for index in range(len(rig.parts)):
        of, part, leash = rig.part_of[index], rig.parts[index], rig.game.leashes[index]
        if not has_moved(rig, of.body):
            continue
        body, rigid = world.bodies[of.body], rig.rigids[of.body]
        part.centre = body.position
        if of.vertices or some(abs(part.own_centre.x) + abs(part.own_centre.y) > 0):
            if placed != of.body:
                rigid.frame, placed = frame_of(body.angle, rigid.orientation), of.body
            part.centre += apply(rigid.frame, part.own_centre)
        low, high = grown(part.centre, -part.radius), grown(part.centre, part.radius)
        if of.vertices:
            low, high = place_polygon(rig, index)
        absence = where(body.present > 0, 0, NEVER)
        part.low, part.high = grown(low, absence), grown(high, -absence)
        if index < rig.counts.solid_parts:
            strayed |= some(running & ~boxes_overlap(leash.low, leash.high, part.high, part.low))
    return strayed


@stage
def find_near(rig: Rig, running: Mask) -> None:
    """Put each part on a new leash, and list the couples whose leashes overlap or that have just been touching."""
    game, world = rig.game, rig.world
    for index in range(rig.counts.solid_parts):
        part, leash, which = rig.parts[index], game.leashes[index], rig.part_of[index].body
        travel = world.bodies[which].velocity * (_LEASH_TICKS * world.clock.step)
        margin = rig.rigids[which].size * (_LEASH if which < world.loop.movers else 0.0)
        leash.low = grown(lower(part.low, part.low + travel), -margin)
        leash.high = grown(upper(part.high, part.high + travel), margin)
    count = 0
    for index in range(len(game.couples)):
        couple = game.couples[index]
        a, b = game.leashes[couple.first_part], game.leashes[couple.second_part]
        game.near[count].value = index
        count += some(running & boxes_overlap(a.low, a.high, b.low, b.high)) | (couple.points > 0)
    game.tally.near = count
