"""Holding bodies to a recording until something frees them."""

from simmel.physics.engine.kernels import stage
from simmel.physics.engine.lanes import minimum, to_bits, where
from simmel.physics.engine.records import gather
from simmel.physics.engine.state import NEVER, World
from simmel.physics.engine.survey import measure_bounds


@stage
def free_bodies(world: World) -> None:
    """Free a body just before its recorded contact with one that is no longer on the recording."""
    clock = world.clock
    for index in range(len(world.cues)):
        cue = world.cues[index]
        a, b = world.bodies[cue.first], world.bodies[cue.second]
        broken = (clock.tick >= cue.tick) & (clock.tick <= cue.until) & (minimum(a.freed, b.freed) < NEVER)
        time = where(broken & (clock.span > 0), clock.tick * clock.step, NEVER)
        a.freed = minimum(a.freed, time)
        if cue.second < world.loop.movers:
            b.freed = minimum(b.freed, time)


@stage
def follow_recording(world: World) -> None:
    """Put the bodies that are not free where the recording has them at this tick."""
    frame = to_bits(world.clock.tick) * (4 * world.loop.movers)
    for index in range(world.loop.movers):
        body, row = world.bodies[index], frame + 4 * index
        free = body.freed < NEVER
        body.x = where(free, body.x, gather(world.recording, row))
        body.y = where(free, body.y, gather(world.recording, row + 1))
        body.vx = where(free, body.vx, gather(world.recording, row + 2))
        body.vy = where(free, body.vy, gather(world.recording, row + 3))
    measure_bounds(world)
