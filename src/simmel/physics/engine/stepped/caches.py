"""Saving and restoring what manifolds carry, lane by lane, so that a sample resumes exactly beside any other samples.

A saved manifold is a row of numbers: its two parts, the first fields of `Manifold`, and those of each `Touch`.
"""

from simmel.physics.engine.kernels import kernel, stage
from simmel.physics.engine.lanes import WIDTH
from simmel.physics.engine.records import Array
from simmel.physics.engine.stepped.broad import key_of, parts_of, sort
from simmel.physics.engine.stepped.manifolds import look_up
from simmel.physics.engine.stepped.state import Manifold, Rig, Touch, live_slots, touch_room

_ACTIVE = Manifold.fields["active"]
_MANIFOLD, _TOUCH = _ACTIVE + 1, Touch.fields["carried"] + 1


def row_length(touches: int) -> int:
    return 2 + _MANIFOLD + touches * _TOUCH


@stage
def save(rig: Rig, lane: int, rows: Array) -> int:
    """Gives how many rows were written."""
    manifolds, touches, count = rig.manifold_numbers, rig.touch_numbers, 0
    for slot in live_slots(rig):
        points = int(manifolds[slot, _ACTIVE, lane])
        if not points:
            continue
        if count == len(rows):
            rig.world.loop.wanting = max(rig.world.loop.wanting, 1)
            break
        rows[count, 0], rows[count, 1] = parts_of(rig, rig.meetings[slot].key)
        for field in range(_MANIFOLD):
            rows[count, 2 + field] = manifolds[slot, field, lane]
        for place in range(points * _TOUCH):
            rows[count, 2 + _MANIFOLD + place] = touches[slot * touch_room(rig) + place // _TOUCH, place % _TOUCH, lane]
        count += 1
    return count


@stage
def restore(rig: Rig, rows: Array, counts: Array, samples: Array) -> None:
    """Make the lanes' saved manifolds those of the last tick. `samples` has the sample in each lane."""
    manifolds, touches, room, live = rig.manifold_numbers, rig.touch_numbers, touch_room(rig), 0
    for lane in range(len(samples)):
        known = live
        for row in range(counts[samples[lane]]):
            key = key_of(rig, int(rows[samples[lane], row, 0]), int(rows[samples[lane], row, 1]))
            if _find(rig, key, known) < 0:
                rig.world.loop.wanting = max(rig.world.loop.wanting, live + 1 - len(rig.keys))
                rig.keys[min(live, len(rig.keys) - 1)].value, live = key, min(live + 1, len(rig.keys))
        sort(rig.keys, live)
    rig.counts.first, rig.counts.live = 0, 0 if rig.world.loop.wanting else live
    for slot in range(rig.counts.live):
        meeting, (a, b) = rig.meetings[slot], parts_of(rig, rig.keys[slot].value)
        meeting.key, meeting.touches = rig.keys[slot].value, 0
        meeting.first, meeting.second = rig.part_of[a].body, rig.part_of[b].body
        look_up(rig, meeting)
        for place in range(WIDTH * _MANIFOLD):
            manifolds[slot, place // WIDTH, place % WIDTH] = 0
        for place in range(WIDTH * _TOUCH * room):
            touches[slot * room + place // (WIDTH * _TOUCH), place // WIDTH % _TOUCH, place % WIDTH] = 0
    for lane in range(WIDTH if rig.counts.live else 0):
        sample = samples[min(lane, len(samples) - 1)]
        for row in range(counts[sample]):
            slot = _find(rig, key_of(rig, int(rows[sample, row, 0]), int(rows[sample, row, 1])), live)
            points = int(rows[sample, row, 2 + _ACTIVE])
            rig.meetings[slot].touches = max(rig.meetings[slot].touches, points)
            for field in range(_MANIFOLD):
                manifolds[slot, field, lane] = rows[sample, row, 2 + field]
            for place in range(points * _TOUCH):
                touches[slot * room + place // _TOUCH, place % _TOUCH, lane] = rows[sample, row, 2 + _MANIFOLD + place]


@kernel
def _find(rig: Rig, key: int, count: int) -> int:
    """Its place among the first so many keys, which are in order, or -1."""
    low, high = 0, count
    while low < high:
        middle = (low + high) // 2
        low, high = (middle + 1, high) if rig.keys[middle].value < key else (low, middle)
    return low if low < count and rig.keys[low].value == key else -1
