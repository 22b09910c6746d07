"""Which pairs are near, and when each will next meet.

A pair is looked at again only when its bodies, at their top speeds, could have closed the gap. That schedule is
shared by all lanes, but it only skips pairs that could do nothing, so no lane's result depends on it.
"""

from simmel.physics.engine.geometry import Path, blur, first_touch, relative_path, separation_at
from simmel.physics.engine.lanes import Lanes, Mask, fill, kernel, least, maximum, minimum, rounding, some, sqrt, where
from simmel.physics.engine.state import NEVER, SOLID, Body, Contact, Pair, World

_HEADROOM = 1.25
"""A top speed is set this far above the speed, so that it seldom needs raising."""
_LONGEST_SLEEP = 1e6


@kernel
def wake_all(world: World) -> None:
    for index in range(len(world.due)):
        world.due[index].value = 0


@kernel
def raise_top_speed(body: Body) -> bool:
    """Keep a body's top speed above its speed. If it had to be raised, the caller must wake the pairs."""
    squared = body.vx * body.vx + body.vy * body.vy
    if not some(squared > body.top_speed * body.top_speed):
        return False
    body.top_speed = fill(squared, -_HEADROOM * least(-sqrt(squared)))
    return True


@kernel
def find_near(world: World, now: Lanes) -> bool:
    """List the pairs that might meet in the rest of this tick. True if any will, in some lane, on its present path.

    The loops avoid branches, so that the processor can work on several pairs at once.
    """
    clock, ticks, awake, count, threatened = world.clock, world.loop.ticks, 0, 0, False
    for index in range(len(world.pairs)):
        world.near[awake].value = index
        awake += world.due[index].value <= ticks
    for slot in range(awake):
        index = world.near[slot].value
        pair = world.pairs[index]
        a, b = world.bodies[pair.first], world.bodies[pair.second]
        path = relative_path(a, b)
        gap, nx, ny = separation_at(a, b, pair.boxed, path, now)
        closing = -(path.vx * nx + path.vy * ny)
        if pair.role != SOLID:
            inside = world.histories[pair.history].inside > 0
            gap, closing = where(inside, -gap, gap), where(inside, abs(path.vx) + abs(path.vy), closing)
        gap = where(a.present * b.present > 0, gap - (clock.slack + 16 * blur(a, path, clock.step)), NEVER)
        reach = (a.top_speed + b.top_speed) * clock.step * 1.02
        sleep = int(least(minimum(where(gap > 0, gap / reach, 0), _LONGEST_SLEEP)))
        threat = some(gap <= maximum(closing, 0) * clock.step * 1.02)
        world.due[index].value = ticks + sleep
        world.near[count].value, world.threats[count].value = index, threat
        world.contacts[count].when, world.contacts[count].touching = fill(gap, NEVER), fill(gap, 0)
        threatened |= threat
        count += sleep == 0
    world.loop.near = count
    world.loop.work += awake + len(world.pairs) // 16
    return threatened


@kernel
def can_collide(world: World, a: Body, b: Body) -> Mask:
    """Bodies that both follow the recording do not collide: what their contact did is already in the recording."""
    return (a.present * b.present * world.clock.span > 0) & (minimum(a.freed, b.freed) < NEVER)


@kernel
def resting_speed(world: World, a: Body, b: Body) -> Lanes:
    """An approach slower than this counts as none."""
    return world.clock.creep + rounding(abs(a.vx) + abs(a.vy) + abs(b.vx) + abs(b.vy))


@kernel
def contact_slack(world: World, error: Lanes) -> Lanes:
    """A gap smaller than this is a contact, given the error of rounding in it."""
    return 4 * error + world.clock.slack


@kernel
def sweep(world: World, surveyed: bool) -> tuple[Lanes, bool]:
    """Time the next event of the pairs that `find_near` has just found a threat, or else of those whose paths changed.

    Gives the earliest event in each lane, and whether any bodies overlap.
    """
    earliest, overlapping = fill(world.clock.span, NEVER), False
    for slot in range(world.loop.near):
        pair, contact = world.pairs[world.near[slot].value], world.contacts[slot]
        changed = max(world.changed[pair.first].value, world.changed[pair.second].value) == world.loop.round
        if world.threats[slot].value != 0 if surveyed else changed:
            overlapping |= _time_event(world, pair, contact)
        earliest = minimum(earliest, contact.when)
    world.loop.work += 2 * world.loop.near
    return earliest, overlapping


@kernel
def _time_event(world: World, pair: Pair, contact: Contact) -> bool:
    a, b, span = world.bodies[pair.first], world.bodies[pair.second], world.clock.span
    path = relative_path(a, b)
    error = blur(a, path, span)
    if pair.role != SOLID:
        contact.when = _time_crossing(world, pair, path, error)
        return False
    live, slack = can_collide(world, a, b), contact_slack(world, error)
    contact.when, gap = first_touch(
        a, b, pair.boxed, path, path.time, span, error, resting_speed(world, a, b) * span, live
    )
    contact.touching = where(live & (gap < slack), 1, 0)
    return some(live & (gap < -2 * slack))


@kernel
def _time_crossing(world: World, pair: Pair, path: Path, error: Lanes) -> Lanes:
    """When a body next enters or leaves a region. Leaving is entering with time run backwards.

    A body has left only once it is clear by more than rounding, so that it cannot flicker on the boundary.
    """
    a, b, span = world.bodies[pair.first], world.bodies[pair.second], world.clock.span
    history = world.histories[pair.history]
    inside, start = history.inside > 0, maximum(path.time, history.crossed_in_tick)
    live = a.present * b.present * span > 0
    last_gap, _, _ = separation_at(a, b, pair.boxed, path, span)
    leaving = live & inside & (last_gap > 4 * error)
    sign = where(inside, -1, 1)
    route = Path(sign * path.time, path.x, path.y, sign * path.vx, sign * path.vy)
    begin, end = where(inside, -span, start), where(inside, -start, span)
    time, gap = first_touch(a, b, pair.boxed, route, begin, end, error, 4 * error, leaving | (live & ~inside))
    entering = where(live & (gap < -4 * error), start, time)
    return where(inside, where(leaving, maximum(-time, start), NEVER), entering)
