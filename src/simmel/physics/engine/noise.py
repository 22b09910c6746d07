"""Noise in motion. Each draw is a hash of the body's key and a counter, so there is no generator to keep in step."""

from simmel.physics.engine.kernels import kernel, stage
from simmel.physics.engine.lanes import Bits, Lanes, Mask, fill, maximum, minimum, some, to_bits, to_lanes, where
from simmel.physics.engine.records import gather
from simmel.physics.engine.state import Body, World

QUANTILES = 4096
_BYTE_SUM_SD = (4 * (256**2 - 1) / 12) ** 0.5
_BOUNCE_COUNTERS, _LEAVING_COUNTERS, _AIM_COUNTER = 1 << 30, 1 << 29, (1 << 29) - 1
"""Each kind of draw counts from its own number, and ticks from 0."""
CLEARANCE = 0.01
"""A body has left another once the gap is this many times its own size."""


@kernel
def _mix(word: Bits) -> Bits:
    """The finaliser of MurmurHash3: each bit of the word flips half of the result's bits."""
    word = (word ^ (word >> 16)) * 0x85EBCA6B
    word = (word ^ (word >> 13)) * 0xC2B2AE35
    return word ^ (word >> 16)


@kernel
def _draw(body: Body, counter: Bits) -> Bits:
    return _mix((to_bits(body.key_high) << 8) ^ to_bits(body.key_low) ^ (counter * 0x9E3779B9))


@kernel
def _turn(body: Body, angle: Lanes) -> None:
    """Turn the velocity, keeping the speed. The tangent of the half angle gives a sine and cosine of exact length."""
    half = 0.5 * angle
    tangent = half + half * half * half * (1 / 3)
    sin = 2 * tangent / (1 + tangent * tangent)
    versine = sin * tangent
    vx, vy = body.vx, body.vy
    body.vx = vx - (versine * vx + sin * vy)
    body.vy = vy + (sin * vx - versine * vy)


@kernel
def _turn_far(body: Body, angle: Lanes) -> None:
    """In parts, since `_turn` is accurate only for small angles."""
    for _ in range(8):
        _turn(body, angle * (1 / 8))


@kernel
def begin_noise(world: World) -> None:
    """Before a run's first tick, see whether any body has noise on leaving another, or on its collisions."""
    world.loop.leaving = world.loop.colliding = 0
    for index in range(world.loop.movers):
        world.loop.leaving |= some(world.bodies[index].leaving_noise > 0)
        world.loop.colliding |= some(world.bodies[index].normal_noise + world.bodies[index].restitution_noise > 0)


@kernel
def collision_draws(world: World, body: Body, noisy: Mask) -> tuple[Lanes, Lanes]:
    """Two standard normal draws for the body's next collision."""
    word = _draw(body, to_bits(body.bounces) + _BOUNCE_COUNTERS)
    body.bounces += where(noisy, 1, 0)
    return gather(world.quantiles, word & (QUANTILES - 1)), gather(world.quantiles, (word >> 16) & (QUANTILES - 1))


@kernel
def collision_noise(world: World, a: Body, b: Body, impact: Mask, time: Lanes) -> tuple[Lanes, Lanes]:
    """The turn of an impact's normal and the change in its restitution. The noisier of the two bodies sets each."""
    in_a, in_b = where(impact & (a.onset <= time), 1, 0), where(impact & (b.onset <= time), 1, 0)
    turning = maximum(in_a * a.normal_noise, in_b * b.normal_noise)
    spread = maximum(in_a * a.restitution_noise, in_b * b.restitution_noise)
    owner = a if some(a.normal_noise + a.restitution_noise > 0) else b
    turn, gain = collision_draws(world, owner, turning + spread > 0)
    return turning * turn, spread * gain


@kernel
def disturb_aim(world: World) -> None:
    """Turn the starting velocity of each body that is noisy from the start."""
    starting = (world.clock.tick < 1) & (world.clock.span > 0)
    for index in range(world.loop.movers if some(starting) else 0):
        body = world.bodies[index]
        noisy = starting & (body.onset <= 0) & (body.aim_noise > 0)
        if some(noisy):
            word = _draw(body, to_bits(fill(body.onset, 0)) + _AIM_COUNTER)
            _turn_far(body, where(noisy, body.aim_noise * gather(world.quantiles, word & (QUANTILES - 1)), 0))


@kernel
def drift_headings(world: World) -> None:
    """One tick of a random walk in each noisy body's direction.

    A turn stands for the half tick on either side of it, and a body's first for all the time from its onset. That makes
    the walk accurate to second order in the step. A turn is the sum of four random bytes, which is much cheaper than a
    normal draw and cannot be told from one after a few ticks.
    """
    clock = world.clock
    scale = where(clock.span > 0, clock.root_step * (1 / _BYTE_SUM_SD), 0)
    for index in range(world.loop.movers):
        body = world.bodies[index]
        share = where(clock.tick > body.onset_tick, 1, where(clock.tick < body.onset_tick, 0, body.first_turn))
        sd = share * body.heading_noise * scale
        if some(sd > 0):
            word = _draw(body, to_bits(clock.tick))
            halves = (word & 0x00FF00FF) + ((word >> 8) & 0x00FF00FF)
            _turn(body, sd * (to_lanes(sd, (halves + (halves >> 16)) & 0xFFFF) - 510))


@kernel
def disturb_bounce(world: World, body: Body, struck: Mask, time: Lanes) -> None:
    """Note the time of an impact. Turn and scale the body's velocity, once however many rounds the instant takes."""
    body.impact_at = where(struck, time, body.impact_at)
    noisy = struck & (body.onset <= time) & (body.bounced_at < time) & (body.direction_noise + body.strength_noise > 0)
    if not some(noisy):
        return
    direction, strength = collision_draws(world, body, noisy)
    _turn_far(body, where(noisy, body.direction_noise * direction, 0))
    body.velocity *= maximum(1 + where(noisy, body.strength_noise * strength, 0), 0)
    body.bounced_at = where(noisy, time, body.bounced_at)


@kernel
def disturb_leaving(world: World, body: Body, leaving: Mask, time: Lanes) -> None:
    """Scale the velocity of a body that is leaving a marked one, by a normal draw from the quantiles above zero."""
    noisy = leaving & (body.onset <= time) & (body.left_at < time) & (body.leaving_noise > 0)
    body.clinging = where(leaving, 0, body.clinging)
    if not some(noisy):
        return
    uniform = to_lanes(time, _draw(body, to_bits(body.leavings) + _LEAVING_COUNTERS) >> 8) * 2.0**-24
    rank = minimum((body.leaving_cut + (1 - body.leaving_cut) * uniform) * QUANTILES, QUANTILES - 1)
    factor = body.leaving_mean + body.leaving_sd * gather(world.quantiles, to_bits(rank))
    body.velocity *= where(noisy, maximum(factor, 0), 1)
    body.leavings += where(noisy, 1, 0)
    body.left_at = where(noisy, time, body.left_at)


@kernel
def note_beside(body: Body, other: Body, close: Mask) -> None:
    body.beside = where(close & (other.marked * other.present > 0), 1, body.beside)


@stage
def let_go(world: World) -> None:
    """Disturb the bodies that clung to a marked one, and that `note_beside` has not found beside any in this tick."""
    clock = world.clock
    for index in range(world.loop.movers):
        body = world.bodies[index]
        disturb_leaving(world, body, (body.clinging > body.beside) & (clock.span > 0), clock.tick * clock.step)
        body.beside = fill(body.beside, 0)
