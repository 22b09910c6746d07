"""Which parts are near each other in some lane: sort and sweep, on boxes that cover all lanes."""

from simmel.physics.engine.kernels import kernel, stage
from simmel.physics.engine.lanes import Mask, some
from simmel.physics.engine.records import Table
from simmel.physics.engine.state import Index
from simmel.physics.engine.stepped.poses import is_free
from simmel.physics.engine.stepped.state import Box, Rig
from simmel.physics.engine.vectors import boxes_overlap


@kernel
def key_of(rig: Rig, a: int, b: int) -> int:
    """Contacts are solved in order of key. Those with one sum share no part, so the processor can overlap them."""
    return (a + b) * len(rig.parts) + min(a, b)


@kernel
def parts_of(rig: Rig, key: int) -> tuple[int, int]:
    first = key % len(rig.parts)
    return first, key // len(rig.parts) - first


@kernel
def near_lanes(rig: Rig, a: int, b: int) -> Mask:
    first, second, world = rig.part_of[a].body, rig.part_of[b].body, rig.world
    free = is_free(world.bodies[first], rig.rigids[first]) & is_free(world.bodies[second], rig.rigids[second])
    part_a, part_b = rig.parts[a], rig.parts[b]
    return free & (world.clock.span > 0) & boxes_overlap(part_a.low, part_a.high, part_b.low, part_b.high)


@kernel
def _along(box: Box, axis: int) -> tuple[float, float]:
    return (box.low_x, box.high_x) if axis == 0 else (box.low_y, box.high_y) if axis == 1 else (box.low_z, box.high_z)


@stage
def find_keys(rig: Rig) -> int:
    """List the keys of the near pairs of parts, in order. Gives how many."""
    lone = rig.counts.solid_parts > 1 and rig.part_of[1].body >= rig.world.loop.movers
    count = _try_all(rig) if lone else _sweep(rig)
    rig.world.loop.wanting = max(rig.world.loop.wanting, count - len(rig.keys))
    sort(rig.keys, min(count, len(rig.keys)))
    return min(count, len(rig.keys))


@kernel
def _try_all(rig: Rig) -> int:
    """With one movable part, that is quicker than going past the pairs of fixed ones."""
    count = 0
    for other in range(1, rig.counts.solid_parts):
        count = _try_pair(rig, 0, other, count)
    return count


@kernel
def _try_pair(rig: Rig, a: int, b: int, count: int) -> int:
    if not (_may_meet(rig, a, b) and some(near_lanes(rig, a, b))):
        return count
    rig.keys[min(count, len(rig.keys) - 1)].value = key_of(rig, a, b)
    return count + 1


@kernel
def _sweep(rig: Rig) -> int:
    order, axis, count = rig.by_low, rig.counts.sweep_axis, 0
    for place in range(len(order)):  # the order hardly changes between ticks
        part = order[place].value
        while place and _along(rig.boxes[order[place - 1].value], axis)[0] > _along(rig.boxes[part], axis)[0]:
            order[place].value = order[place - 1].value
            place -= 1
        order[place].value = part
    for place in range(len(order)):
        a = order[place].value
        for later in range(place + 1, len(order)):
            b = order[later].value
            if _along(rig.boxes[b], axis)[0] > _along(rig.boxes[a], axis)[1]:
                break
            count = _try_pair(rig, a, b, count)
    return count


@kernel
def _may_meet(rig: Rig, a: int, b: int) -> bool:
    one, other = rig.boxes[a], rig.boxes[b]
    first, second = rig.part_of[min(a, b)].body, rig.part_of[max(a, b)].body
    apart = (one.low_x > other.high_x) | (other.low_x > one.high_x) | (one.low_y > other.high_y)
    apart |= (other.low_y > one.high_y) | (one.low_z > other.high_z) | (other.low_z > one.high_z)
    return not apart and first != second and first < rig.world.loop.movers


@stage
def sort(values: Table[Index], count: int) -> None:
    """Shell's sort, which needs no memory."""
    gap = 1
    while 9 * gap < count:
        gap = 3 * gap + 1
    while gap:
        for start in range(gap, count):
            value, place = values[start].value, start
            while place >= gap and values[place - gap].value > value:
                values[place].value = values[place - gap].value
                place -= gap
            values[place].value = value
        gap //= 3
