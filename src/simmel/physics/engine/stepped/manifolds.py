"""Keeping the list of manifolds from tick to tick, with the impulses that they carry."""

from simmel.physics.engine.kernels import kernel, stage
from simmel.physics.engine.lanes import Lanes, Mask, fill, maximum, minimum, some, where
from simmel.physics.engine.state import NEVER, SOLID
from simmel.physics.engine.stepped.broad import find_keys, near_lanes, parts_of
from simmel.physics.engine.stepped.forces import lasts
from simmel.physics.engine.stepped.narrow import collide
from simmel.physics.engine.stepped.state import Ends, Meeting, Rig, live_slots, points_of
from simmel.physics.engine.vectors import direction, dot, only, zero

_STARTLING = 0.7
"""A blow that could send a body further than this many sizes within the tick makes it look all around."""


@kernel
def age_manifolds(rig: Rig) -> None:
    """Make the last tick's manifolds the old ones."""
    rig.counts.first, rig.counts.old = len(rig.keys) - rig.counts.first, rig.counts.live


@stage
def find_manifolds(rig: Rig) -> None:
    """List this tick's manifolds in order of key, each starting from what it carried at the end of the last."""
    counts = rig.counts
    old, counts.live = len(rig.keys) - counts.first, 0
    end = old + counts.old
    for index in range(find_keys(rig)):
        slot, key = counts.first + counts.live, rig.keys[index].value
        meeting, (a, b) = rig.meetings[slot], parts_of(rig, key)
        while old < end and rig.meetings[old].key < key:
            old += 1
        known = old < end and rig.meetings[old].key == key
        meeting.key, meeting.first, meeting.second = key, rig.part_of[a].body, rig.part_of[b].body
        if known:
            meeting.history, meeting.pinned = rig.meetings[old].history, rig.meetings[old].pinned
        else:
            look_up(rig, meeting)
        lanes = near_lanes(rig, a, b)
        if meeting.pinned:
            lanes = _unpinned(rig, meeting, lanes)
            if not some(lanes):
                continue
        collide(rig, slot, a, b, lanes)
        if meeting.touches:
            manifold = rig.manifolds[slot]
            manifold.friction_impulse, manifold.twist_impulse = zero(manifold.normal), zero(manifold.twist_impulse)
            if known:
                _inherit(rig, slot, old)
            counts.live += 1
    rig.world.loop.work += 20 * counts.live


@kernel
def look_up(rig: Rig, meeting: Meeting) -> None:
    """Whether its bodies have a history, and a pin."""
    meeting.history, meeting.pinned = -1, 0
    for index in range(len(rig.links)):
        meeting.pinned |= _pins(rig.link_ends[index], meeting)
    for index in range(len(rig.watched)):
        pair = rig.watched[index]
        if pair.first == meeting.first and pair.second == meeting.second and pair.role == SOLID:
            meeting.history = pair.history
            break


@kernel
def _pins(ends: Ends, meeting: Meeting) -> bool:
    return ends.first == meeting.first and ends.second == meeting.second and ends.pin != 0


@kernel
def _unpinned(rig: Rig, meeting: Meeting, lanes: Mask) -> Mask:
    """Bodies do not collide while they are pinned together."""
    for index in range(len(rig.links)):
        if _pins(rig.link_ends[index], meeting):
            lanes &= ~lasts(rig, rig.links[index])
    return lanes


@kernel
def _inherit(rig: Rig, slot: int, old: int) -> None:
    """Each old point hands its impulse to the nearest new one, unless the contact has turned to another side."""
    manifold, before = rig.manifolds[slot], rig.manifolds[old]
    same = (manifold.active * before.active > 0) & (dot(manifold.normal, before.normal) > 0.8)
    sliding = before.friction_impulse - manifold.normal * dot(before.friction_impulse, manifold.normal)
    manifold.friction_impulse, manifold.twist_impulse = only(same, sliding), only(same, before.twist_impulse)
    for theirs in points_of(rig, old):
        giver = rig.touches[theirs]
        giving = same & (giver.carried > 0)
        if not some(giving):
            continue
        nearest = fill(giver.carried, NEVER)
        for ours in points_of(rig, slot):
            nearest = minimum(nearest, _distance(rig, ours, theirs))
        for ours in points_of(rig, slot):
            touch, taking = rig.touches[ours], giving & (_distance(rig, ours, theirs) <= nearest)
            touch.carried += where(taking, giver.carried, 0)
            giving &= ~taking


@kernel
def _distance(rig: Rig, ours: int, theirs: int) -> Lanes:
    offset = rig.touches[ours].at - rig.touches[theirs].at
    return where(rig.touches[ours].gap < NEVER, dot(offset, offset), NEVER)


@stage
def push_apart(rig: Rig, lanes: Mask, passes: int, tolerated: float) -> Mask:
    """Shift bodies, without turning them or giving them speed, until no overlap is deeper than `tolerated` slops.

    Gives the lanes that had an overlap deeper than two slops. The others are left alone.
    """
    deep = lanes & ~lanes
    for slot in live_slots(rig):
        manifold = rig.manifolds[slot]
        deep |= lanes & (manifold.active > 0) & (manifold.gap < -2 * manifold.slop)
    for _ in range(passes if some(deep) else 0):
        for slot in live_slots(rig):
            manifold = rig.manifolds[slot]
            a, b = rig.rigids[rig.meetings[slot].first], rig.rigids[rig.meetings[slot].second]
            depth = -(manifold.gap + dot(manifold.normal, a.moved - b.moved)) - tolerated * manifold.slop
            push = only(
                deep & (manifold.active > 0) & (depth > 0),
                manifold.normal * (depth / (a.inverse_mass + b.inverse_mass)),
            )
            a.moved += push * a.inverse_mass
            b.moved -= push * b.inverse_mass
    return deep


@kernel
def lift_out(rig: Rig, lanes: Mask) -> None:
    """Raise bodies that are lodged in fixed ones, as between two pieces of a wall that push opposite ways."""
    up = direction(-rig.world.clock.gravity)[0]
    for slot in range(rig.counts.first, rig.counts.first + rig.counts.live if some(lanes) else 0):
        manifold, rigid = rig.manifolds[slot], rig.rigids[rig.meetings[slot].first]
        if rig.meetings[slot].second >= rig.world.loop.movers:
            rigid.moved += only(lanes & (manifold.active > 0) & (manifold.gap < -0.5 * rigid.size), up * rigid.size)


@kernel
def startle(rig: Rig, lanes: Mask) -> Mask:
    """Widen the reach of bodies that a hard blow may send towards something new. Gives the lanes that have any."""
    world, found = rig.world, lanes & ~lanes
    for slot in live_slots(rig):
        meeting, manifold = rig.meetings[slot], rig.manifolds[slot]
        bounce = maximum(world.bodies[meeting.first].restitution, world.bodies[meeting.second].restitution)
        passed_on = maximum(rig.rigids[meeting.first].startle, rig.rigids[meeting.second].startle) - manifold.gap
        reach = maximum((1 + bounce) * manifold.approach * world.clock.step, passed_on)
        if not some(reach > _STARTLING * minimum(rig.rigids[meeting.first].size, rig.rigids[meeting.second].size)):
            continue
        for which in (meeting.first, meeting.second):
            rigid = rig.rigids[which]
            hit = lanes & (manifold.active * world.bodies[which].inverse_mass > 0)
            hit &= reach > rigid.startle + _STARTLING * rigid.size
            rigid.startle = where(hit, reach, rigid.startle)
            found |= hit
    return found
