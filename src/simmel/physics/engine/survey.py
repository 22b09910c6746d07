"""Which pairs are near, and when each will next meet.

A pair is looked at again only when its bodies, at their top speeds, could have closed the gap. That schedule is
shared by all lanes, but it only skips pairs that could do nothing, so no lane's result depends on it.
"""

import math

from simmel.physics.engine.geometry import Path, blur, first_touch, relative_path, separation_at
from simmel.physics.engine.kernels import kernel
from simmel.physics.engine.lanes import Lanes, Mask, fill, least, maximum, minimum, rounding, some, where
from simmel.physics.engine.state import NEVER, SOLID, Body, Contact, Pair, World

_HEADROOM = 1.15
"""A top speed is set this far above the speed, so that it seldom needs raising."""
_MARGIN = 1.02
"""Bounds on sizes and distances are this generous, which covers rounding."""
_LONGEST_SLEEP = 1e6


@kernel
def measure_bounds(world: World) -> None:
    """Start the bounds afresh, for a new group of lanes."""
    slack = -least(-world.clock.slack)
    for index in range(len(world.bodies)):
        body, bounds = world.bodies[index], world.bounds[index]
        body.absence = where(body.present > 0, 0, NEVER)
        bounds.radius, bounds.speed, bounds.stride = slack - _MARGIN * least(-body.radius), 0, 0
        _raise_top_speed(world, index)
    wake_all(world)


@kernel
def wake_all(world: World) -> None:
    for index in range(len(world.due)):
        world.due[index].value = 0


@kernel
def keep_watch(world: World, mover: int) -> None:
    """Call this when a body's speed may have grown, before `find_near`."""
    if _raise_top_speed(world, mover):
        for place in _places_of(world, mover):
            world.due[world.by_mover[place].value].value = 0


@kernel
def widen_watch(world: World, mover: int) -> None:
    """The same after `find_near`, for a body whose path has changed in this round. It adds to the list."""
    if _raise_top_speed(world, mover):
        for place in _places_of(world, mover):
            if world.due[world.by_mover[place].value].value > world.loop.ticks:
                world.loop.near = _schedule(world, world.by_mover[place].value, world.loop.near)


@kernel
def _places_of(world: World, mover: int) -> range:
    return range(world.by_mover[mover].value, world.by_mover[mover + 1].value)


@kernel
def _raise_top_speed(world: World, index: int) -> bool:
    body, bounds = world.bodies[index], world.bounds[index]
    squared = where(body.present > 0, body.vx * body.vx + body.vy * body.vy, 0)
    if not some(squared > bounds.speed * bounds.speed):
        return False
    bounds.speed = _HEADROOM * math.sqrt(-least(-squared))
    bounds.stride = -_MARGIN * bounds.speed * least(-world.clock.step)
    return True


@kernel
def find_near(world: World) -> bool:
    """List the pairs that might meet in the rest of this tick. True if there are any.

    The loops avoid branches, so that the processor can work on several pairs at once.
    """
    ticks, awake, count = world.loop.ticks, 0, 0
    for index in range(len(world.pairs)):
        world.near[awake].value = index
        awake += world.due[index].value <= ticks
    for slot in range(awake):
        count = _schedule(world, world.near[slot].value, count)
    world.loop.near = count
    world.loop.work += awake + len(world.pairs) // 8
    return count > 0


@kernel
def _schedule(world: World, index: int, count: int) -> int:
    """Work out when a pair is next due, and list it after so many others if that is now. Gives the list's length."""
    pair = world.pairs[index]
    a, b = world.bounds[pair.first], world.bounds[pair.second]
    gap = _least_distance(world, pair) - (a.radius + b.radius)
    ticks = gap / (a.stride + b.stride)
    sleep = int(min(ticks if ticks > 0 else 0.0, _LONGEST_SLEEP))
    world.due[index].value, world.near[count].value = world.loop.ticks + sleep, index
    return count + (sleep == 0)


@kernel
def _least_distance(world: World, pair: Pair) -> float:
    """A lower bound over all lanes, not counting radii, from where the two were at their last turns."""
    a, b = world.bodies[pair.first], world.bodies[pair.second]
    x, y, absence = a.x - b.x, a.y - b.y, a.absence + b.absence
    if pair.role != SOLID and some(world.histories[pair.history].inside > absence):
        return 0.0
    if not pair.boxed:
        return math.sqrt(least(x * x + y * y + absence))
    along, across = b.cos * x + b.sin * y, b.cos * y - b.sin * x
    return least(maximum(abs(along) - b.half_width, abs(across) - b.half_height) + absence)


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
    """Time the next event of each near pair, if the list is new or its paths changed in the last round.

    Lists the contacts that are in play. Gives the earliest event in each lane, and whether any bodies overlap.
    """
    earliest, overlapping, count = fill(world.clock.span, NEVER), False, 0
    for index in range(world.loop.near if surveyed else _shortlist(world)):
        slot = index if surveyed else world.playing[index].value
        pair, contact = world.pairs[world.near[slot].value], world.contacts[slot]
        if surveyed or _has_turned(world, slot):
            world.in_play[slot].value = _might_meet(world, pair)
            if world.in_play[slot].value:
                overlapping |= _time_event(world, pair, contact)
                world.in_play[slot].value = some((contact.when < NEVER) | (contact.touching > 0))
        world.playing[count].value = slot
        count += world.in_play[slot].value
    for index in range(count):
        earliest = minimum(earliest, world.contacts[world.playing[index].value].when)
        _put_in_order(world, index)
    world.loop.playing = count
    world.loop.work += world.loop.near
    return earliest, overlapping


@kernel
def _shortlist(world: World) -> int:
    """List the near pairs that are in play or may have come into it, without a branch. Gives how many."""
    count = 0
    for slot in range(world.loop.near):
        world.playing[count].value = slot
        count += _has_turned(world, slot) | (world.in_play[slot].value != 0)
    return count


@kernel
def _has_turned(world: World, slot: int) -> bool:
    pair = world.pairs[world.near[slot].value]
    return max(world.changed[pair.first].value, world.changed[pair.second].value) == world.loop.round


@kernel
def _put_in_order(world: World, place: int) -> None:
    """Contacts are solved in the order of their pairs, whenever another lane may have had them listed."""
    playing, slot = world.playing, world.playing[place].value
    while place and world.near[playing[place - 1].value].value > world.near[slot].value:
        playing[place].value, playing[place - 1].value = playing[place - 1].value, slot
        place -= 1


@kernel
def _might_meet(world: World, pair: Pair) -> bool:
    """A cheap test. The squared distance of two discs is convex in time, so it stays above its tangent.

    A disc misses a box if it starts and ends beyond the same face.
    """
    if pair.role != SOLID:
        return True
    b = world.bodies[pair.second]
    path = relative_path(world.bodies[pair.first], b)
    radii = world.bounds[pair.first].radius + world.bounds[pair.second].radius
    left = world.clock.span - path.time
    if not pair.boxed:
        slope = 2 * minimum(path.x * path.vx + path.y * path.vy, 0)
        return some(path.x * path.x + path.y * path.y + slope * left < radii * radii)
    dx, dy = path.vx * (0.5 * left), path.vy * (0.5 * left)
    x, y = path.x + dx, path.y + dy
    along = abs(b.cos * x + b.sin * y) - abs(b.cos * dx + b.sin * dy) - b.half_width
    across = abs(b.cos * y - b.sin * x) - abs(b.cos * dy - b.sin * dx) - b.half_height
    return some(maximum(along, across) < radii)


@kernel
def _time_event(world: World, pair: Pair, contact: Contact) -> bool:
    a, b, span = world.bodies[pair.first], world.bodies[pair.second], world.clock.span
    path = relative_path(a, b)
    error = blur(a, path, span)
    if pair.role != SOLID:
        contact.when, contact.touching = _time_crossing(world, pair, path, error), fill(span, 0)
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
