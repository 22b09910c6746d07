"""Solving the contacts of one instant together.

An instant takes one or more rounds. If any contact can bounce, the round solves all those that are approaching, and
leaves the others to later rounds. This is the generalised reflection of Smith, Kaufman, Vouga, Tamstorf and Grinspun:
it keeps symmetry and energy, and lets the last ball of a row fly off. Otherwise the round solves every touching
contact without bounce, which is how bodies rest and slide on each other.
"""

from simmel.physics.engine.geometry import blur, relative_path, separation_at
from simmel.physics.engine.lanes import Lanes, Mask, kernel, maximum, minimum, some, sqrt, where
from simmel.physics.engine.state import NEVER, SOLID, Body, Contact, World
from simmel.physics.engine.survey import contact_slack, resting_speed

_PASSES = 200
"""The most passes over the contacts in a round. Whatever still approaches afterwards starts another round."""


@kernel
def bodies_of(world: World, slot: int) -> tuple[Body, Body]:
    pair = world.pairs[world.near[slot].value]
    return world.bodies[pair.first], world.bodies[pair.second]


@kernel
def gather_contacts(world: World, now: Lanes, due: Mask, elastic: Mask) -> Mask:
    """List the contacts that exist at `now` in the lanes that are due. Gives the lanes in which one will bounce."""
    count, bouncing = 0, due & ~due
    for index in range(world.loop.playing):
        slot = world.playing[index].value
        pair, contact = world.pairs[world.near[slot].value], world.contacts[slot]
        if pair.role != SOLID:
            continue
        possible = due & ((contact.when < NEVER) | (contact.touching > 0))
        if not some(possible):
            continue
        a, b = world.bodies[pair.first], world.bodies[pair.second]
        path = relative_path(a, b)
        gap, nx, ny = separation_at(a, b, pair.boxed, path, now)
        exists = possible & ((contact.when <= now) | (gap < contact_slack(world, blur(a, path, world.clock.span))))
        if not some(exists):
            continue
        contact.nx, contact.ny, contact.gap = nx, ny, gap
        contact.closing = -(path.vx * nx + path.vy * ny)
        contact.sliding = path.vy * nx - path.vx * ny - (a.spin * a.radius + b.spin * b.radius)
        contact.tolerance = 0.25 * resting_speed(world, a, b)
        contact.normal_mass = where(exists, 1 / (a.inverse_mass + b.inverse_mass), 0)
        fast = exists & elastic & is_impact(world, contact)
        contact.bounce = where(fast, sqrt(a.restitution * b.restitution), 0)
        bouncing |= contact.bounce > 0
        world.solving[count].value = slot
        count += 1
    world.loop.solving = count
    return bouncing


@kernel
def is_impact(world: World, contact: Contact) -> Mask:
    return contact.closing > world.clock.bounce_threshold + 2 * contact.tolerance


@kernel
def prepare_contacts(world: World, now: Lanes, bouncing: Mask) -> None:
    """Decide which contacts take part in this round, and how fast each must be parting after it."""
    clock = world.clock
    for index in range(world.loop.solving):
        contact = world.contacts[world.solving[index].value]
        a, b = bodies_of(world, world.solving[index].value)
        contact.normal_mass = where(bouncing & (contact.closing <= 2 * contact.tolerance), 0, contact.normal_mass)
        # A falling body holds its mean velocity over the tick, but a bounce acts on its true velocity, which is that of
        # `lag` seconds more of falling. Two movable bodies fall alike, so their relative velocity has no lag.
        lag = where((contact.bounce > 0) & (b.inverse_mass + a.supported <= 0), now - 0.5 * clock.span, 0)
        pull = clock.gravity_x * contact.nx + clock.gravity_y * contact.ny
        rebound = maximum(contact.bounce * contact.closing - (1 + contact.bounce) * pull * lag, 0)
        contact.sliding += (clock.gravity_y * contact.nx - clock.gravity_x * contact.ny) * lag
        # Without a bounce, what is left of the gap may still close by the end of the tick.
        allowance = where(bouncing | (clock.slack <= 0), 0, maximum(contact.gap, 0) / (clock.span - now))
        contact.needed = where(
            contact.normal_mass > 0, contact.closing + where(contact.bounce > 0, rebound, -allowance), 0
        )
        contact.impulse = contact.tangent_impulse = where(bouncing, 0, 0)
        contact.friction = sqrt(a.friction * b.friction)
        turning = a.inverse_inertia * a.radius * a.radius + b.inverse_inertia * b.radius * b.radius
        contact.tangent_mass = 1 / (a.inverse_mass + b.inverse_mass + turning)


@kernel
def solve_contacts(world: World) -> None:
    """Find the impulses by projected Gauss-Seidel, and leave their sum in each body's kick.

    A correction within tolerance is not made, so a settled contact stays as it is however long others need.
    """
    for _ in range(_PASSES):
        unsettled = False
        for index in range(world.loop.solving):
            contact = world.contacts[world.solving[index].value]
            a, b = bodies_of(world, world.solving[index].value)
            unsettled |= _push(contact, a, b)
            if world.loop.forced:
                unsettled |= _rub(contact, a, b)
        world.loop.work += world.loop.solving
        if not unsettled:
            break


@kernel
def _push(contact: Contact, a: Body, b: Body) -> bool:
    achieved = (a.kick_x - b.kick_x) * contact.nx + (a.kick_y - b.kick_y) * contact.ny
    change = maximum((contact.needed - achieved) * contact.normal_mass, -contact.impulse)
    worthwhile = abs(change) > contact.tolerance * contact.normal_mass
    if not some(worthwhile):
        return False
    change = where(worthwhile, change, 0)
    contact.impulse += change
    _apply(a, b, change * contact.nx, change * contact.ny)
    return True


@kernel
def _rub(contact: Contact, a: Body, b: Body) -> bool:
    """Coulomb friction, along the normal turned a quarter anticlockwise."""
    slip = contact.sliding + (a.kick_y - b.kick_y) * contact.nx - (a.kick_x - b.kick_x) * contact.ny
    slip -= a.kick_spin * a.radius + b.kick_spin * b.radius
    limit = contact.friction * contact.impulse
    change = (
        minimum(maximum(contact.tangent_impulse - slip * contact.tangent_mass, -limit), limit) - contact.tangent_impulse
    )
    worthwhile = abs(change) > contact.tolerance * contact.tangent_mass
    if not some(worthwhile):
        return False
    change = where(worthwhile, change, 0)
    contact.tangent_impulse += change
    _apply(a, b, -change * contact.ny, change * contact.nx)
    a.kick_spin -= change * a.radius * a.inverse_inertia
    b.kick_spin -= change * b.radius * b.inverse_inertia
    return True


@kernel
def _apply(a: Body, b: Body, impulse_x: Lanes, impulse_y: Lanes) -> None:
    a.kick_x += impulse_x * a.inverse_mass
    a.kick_y += impulse_y * a.inverse_mass
    b.kick_x -= impulse_x * b.inverse_mass
    b.kick_y -= impulse_y * b.inverse_mass
