"""Motion between events. Within a tick a body goes straight, at its mean velocity over that tick.

That makes free flight exact at every tick, under gravity or under damping.
"""

from simmel.physics.engine.kernels import kernel
from simmel.physics.engine.lanes import Lanes, Mask, fill, maximum, where
from simmel.physics.engine.state import Body, World
from simmel.physics.engine.survey import keep_watch
from simmel.physics.engine.vectors import dot


@kernel
def start_forces(world: World) -> None:
    """Go from the velocity at the tick's start to its mean over the tick."""
    clock, running = world.clock, world.clock.span > 0
    for index in range(world.loop.movers):
        body = world.bodies[index]
        fall = where(body.supported > 0, clock.span, 0.5 * clock.span)
        drag = where(running, body.early_drag, 1)
        body.vx = body.vx * drag + clock.gravity_x * fall
        body.vy = body.vy * drag + clock.gravity_y * fall
        body.spin *= drag
        body.supported = where(running, 0, body.supported)
        keep_watch(world, index)


@kernel
def finish_forces(world: World) -> None:
    """Go on to the velocity at the tick's end.

    A supported body puts off this half of its fall until the next tick's solver can cancel it. So between ticks, a
    body that rests has no velocity.
    """
    clock = world.clock
    for index in range(world.loop.movers):
        body = world.bodies[index]
        fall = where(body.supported > 0, 0, 0.5 * clock.span)
        drag = where(clock.span > 0, body.late_drag, 1)
        body.angle += body.spin * clock.span
        body.drop = maximum(body.drop, dot(body.position - body.start, clock.gravity))
        body.vx = (body.vx + clock.gravity_x * fall) * drag
        body.vy = (body.vy + clock.gravity_y * fall) * drag
        body.spin *= drag


@kernel
def catch_up(body: Body, lanes: Mask, now: Lanes) -> None:
    """Bring a body to `now`, before its path changes. Others stay put, so their rounding never depends on this one."""
    ahead = where(lanes, now - body.since, 0)
    body.x += body.vx * ahead
    body.y += body.vy * ahead
    body.since = where(lanes, now, body.since)


@kernel
def move(world: World) -> None:
    """Bring every body to the end of the tick."""
    for index in range(world.loop.movers):
        body = world.bodies[index]
        ahead = world.clock.span - body.since
        body.x += body.vx * ahead
        body.y += body.vy * ahead
        body.since = fill(ahead, 0)
