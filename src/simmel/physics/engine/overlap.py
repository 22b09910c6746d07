"""Moving overlapping bodies apart, without giving them any speed."""

from simmel.physics.engine.geometry import blur, relative_path, separation_at
from simmel.physics.engine.kernels import stage
from simmel.physics.engine.lanes import Mask, fill, maximum, some, where
from simmel.physics.engine.state import SOLID, World
from simmel.physics.engine.survey import can_collide, contact_slack


@stage
def push_apart(world: World, allowed: Mask) -> bool:
    """One pass, at the start of a tick. Each body moves by the mean of its pushes, so their order does not matter.

    True if anything moved.
    """
    moved = False
    for slot in range(world.loop.near):
        pair = world.pairs[world.near[slot].value]
        if pair.role != SOLID:
            continue
        a, b = world.bodies[pair.first], world.bodies[pair.second]
        path = relative_path(a, b)
        gap, nx, ny = separation_at(a, b, pair.boxed, path, path.time)
        deep = allowed & can_collide(world, a, b) & (gap < -2 * contact_slack(world, blur(a, path, world.clock.span)))
        moved |= some(deep)
        push = where(deep, -gap / (a.inverse_mass + b.inverse_mass), 0)
        for body, share in ((a, push * a.inverse_mass), (b, -push * b.inverse_mass)):
            body.kick_x += share * nx
            body.kick_y += share * ny
            body.struck += where(deep, 1, 0)
    for index in range(world.loop.movers):
        body = world.bodies[index]
        body.x += body.kick_x / maximum(body.struck, 1)
        body.y += body.kick_y / maximum(body.struck, 1)
        body.kick_x = body.kick_y = body.struck = fill(body.x, 0)
    return moved
