"""Solving the contacts of one instant together.

An instant takes one or more rounds. If any contact can bounce, the round solves all those that are approaching, and
leaves the others to later rounds. This is the generalised reflection of Smith, Kaufman, Vouga, Tamstorf and Grinspun:
it keeps symmetry and energy, and lets the last ball of a row fly off. Otherwise the round solves every touching
contact without bounce, which is how bodies rest and slide on each other.
"""

from simmel.physics.engine.geometry import blur, relative_path, separation_at
from simmel.physics.engine.kernels import kernel
from simmel.physics.engine.lanes import Lanes, Mask, maximum, minimum, rounding, some, sqrt, where
from simmel.physics.engine.state import NEVER, SOLID, Body, Contact, World
from simmel.physics.engine.survey import contact_slack, resting_speed

_PASSES = 20_000
"""The most passes over the contacts in a round. Whatever still approaches afterwards starts another round."""
_PLAIN_PASSES, _EASING = 3000, 16
"""Later passes overshoot more and more. A light body squeezed by one M times its mass then settles in some multiple of
the root of M passes, where plain ones take a multiple of M. Plain ones come first because they suit friction better."""
_HASTE = 1e-3
"""In a tick that is crowded with events, impacts this share of a tick apart are taken for a lasting contact."""


@kernel
def bodies_of(world: World, slot: int) -> tuple[Body, Body]:
    pair = world.pairs[world.near[slot].value]
    return world.bodies[pair.first], world.bodies[pair.second]


@kernel
def gather_contacts(world: World, now: Lanes, due: Mask, elastic: Mask, crowded: bool) -> Mask:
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
        if crowded:
            fast &= ~_collapsing(world, a, b, path.time, now)
        contact.bounce = where(fast, sqrt(a.restitution * b.restitution), 0)
        bouncing |= contact.bounce > 0
        world.solving[count].value = slot
        count += 1
    world.loop.solving = count
    return bouncing


@kernel
def _collapsing(world: World, a: Body, b: Body, last_turn: Lanes, now: Lanes) -> Mask:
    """Whether an impact loses energy and comes hard on the last. A cluster can have endless such impacts in a tick."""
    return (a.restitution * b.restitution < 1) & (last_turn > 0) & (now - last_turn < _HASTE * world.clock.span)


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
        if world.loop.forced:
            contact.friction = sqrt(a.friction * b.friction)
            turning = a.inverse_inertia * a.radius * a.radius + b.inverse_inertia * b.radius * b.radius
            contact.tangent_mass = 1 / (a.inverse_mass + b.inverse_mass + turning)


@kernel
def solve_contacts(world: World, due: Mask) -> Mask:
    """Find the impulses by projected over-relaxation, and leave their sum in each body's kick.

    Gives the lanes that had not settled when the passes ran out.
    A correction within tolerance is not made, so a settled contact stays as it is however long others need.
    """
    unsettled = due
    for done in range(_PASSES):
        unsettled, overshoot = due & ~due, 2 - _EASING / (_EASING + max(done - _PLAIN_PASSES, 0))
        for index in range(world.loop.solving):
            contact = world.contacts[world.solving[index].value]
            a, b = bodies_of(world, world.solving[index].value)
            unsettled |= _push(contact, a, b, overshoot)
            if world.loop.forced:
                unsettled |= _rub(contact, a, b)
        world.loop.work += world.loop.solving
        if not some(unsettled):
            break
    return unsettled


@kernel
def _push(contact: Contact, a: Body, b: Body, overshoot: float) -> Mask:
    achieved = (a.kick_x - b.kick_x) * contact.nx + (a.kick_y - b.kick_y) * contact.ny
    change = maximum((contact.needed - achieved) * contact.normal_mass, -contact.impulse)
    worthwhile = abs(change) > _tolerance(contact, a, b) * contact.normal_mass
    if not some(worthwhile):
        return worthwhile
    change = where(worthwhile, maximum(overshoot * change, -contact.impulse), 0)
    contact.impulse += change
    _apply(a, b, change * contact.nx, change * contact.ny)
    return worthwhile


@kernel
def _rub(contact: Contact, a: Body, b: Body) -> Mask:
    """Coulomb friction, along the normal turned a quarter anticlockwise."""
    slip = contact.sliding + (a.kick_y - b.kick_y) * contact.nx - (a.kick_x - b.kick_x) * contact.ny
    slip -= a.kick_spin * a.radius + b.kick_spin * b.radius
    limit = contact.friction * contact.impulse
    change = (
        minimum(maximum(contact.tangent_impulse - slip * contact.tangent_mass, -limit), limit) - contact.tangent_impulse
    )
    worthwhile = abs(change) > _tolerance(contact, a, b) * contact.tangent_mass
    if not some(worthwhile):
        return worthwhile
    change = where(worthwhile, change, 0)
    contact.tangent_impulse += change
    _apply(a, b, -change * contact.ny, change * contact.nx)
    a.kick_spin -= change * a.radius * a.inverse_inertia
    b.kick_spin -= change * b.radius * b.inverse_inertia
    return worthwhile


@kernel
def _tolerance(contact: Contact, a: Body, b: Body) -> Lanes:
    """An error in speed that is not worth correcting. Nothing can be settled more finely than the kicks are rounded."""
    return contact.tolerance + 0.25 * rounding(abs(a.kick_x) + abs(a.kick_y) + abs(b.kick_x) + abs(b.kick_y))


@kernel
def _apply(a: Body, b: Body, impulse_x: Lanes, impulse_y: Lanes) -> None:
    a.kick_x += impulse_x * a.inverse_mass
    a.kick_y += impulse_y * a.inverse_mass
    b.kick_x -= impulse_x * b.inverse_mass
    b.kick_y -= impulse_y * b.inverse_mass
