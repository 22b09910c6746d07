"""Noise in motion. Each draw is a hash of the body's key and a counter, so there is no generator to keep in step."""

from simmel.physics.engine.lanes import Bits, Lanes, Mask, kernel, maximum, some, to_bits, to_lanes, where
from simmel.physics.engine.records import gather
from simmel.physics.engine.state import Body, World

QUANTILES = 4096
_BYTE_SUM_SD = (4 * (256**2 - 1) / 12) ** 0.5
_BOUNCE_COUNTERS = 1 << 30
"""Bounces count from here, and ticks from 0."""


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
    word = _draw(body, to_bits(body.bounces) + _BOUNCE_COUNTERS)
    direction = where(noisy, body.direction_noise * gather(world.quantiles, word & (QUANTILES - 1)), 0)
    strength = where(noisy, body.strength_noise * gather(world.quantiles, (word >> 16) & (QUANTILES - 1)), 0)
    for _ in range(8):  # `_turn` is accurate for small angles
        _turn(body, direction * (1 / 8))
    body.vx *= maximum(1 + strength, 0)
    body.vy *= maximum(1 + strength, 0)
    body.bounces += where(noisy, 1, 0)
    body.bounced_at = where(noisy, time, body.bounced_at)
