"""The state of a scene in which nothing moves but by a script. It needs no engine, and so none of its compiling."""

from collections.abc import Mapping

import numpy as np

from simmel.physics.engine.machine import Array, Start
from simmel.physics.interventions.drivers import slots_of
from simmel.physics.world import World

_DRIVEN = (("x", "vx", "amount_0"), ("y", "vy", "amount_1"), ("angle", "spin", "twist_0"))
"""A body's field, its rate, and the field of a leg of its script that adds to it."""


def scripted_frames(
    world: World, start: Start, stops: Array, wanted: Array, changes: Mapping[int, tuple[int, float]]
) -> Array:
    """By stop, wanted row and sample. `changes` gives some rows a new value from some tick on."""
    ticks, moved = stops[:, None], dict[int, Array]()

    def first(row: int) -> Array:
        return start.given.get(row, start.template[row : row + 1])

    def unmoved(row: int) -> Array:
        return np.where(ticks >= changes[row][0], changes[row][1], first(row)) if row in changes else first(row)

    for name in world.layout.scripted:
        for leg in slots_of(world.layout, f"{name}.script"):
            begins, lasts, present = (world.row(leg, field) for field in ("time", "duration", "present"))
            until = np.minimum(ticks, changes[present][0]) if present in changes else ticks
            share = (until * world.step - first(begins)) / first(lasts)
            for place, rate, field in _DRIVEN:
                amount, under_way = first(world.row(leg, field)), (share > 0) & (share <= 1 + 1e-9) & (until == ticks)
                for key, gain in ((place, np.clip(share, 0, 1)), (rate, under_way / first(lasts))):
                    row = world.row(name, key)
                    moved[row] = moved.get(row, 0) + amount * gain
    frames = np.zeros((len(stops), len(wanted), start.samples))
    for column, row in enumerate(wanted.tolist()):
        frames[:, column] = unmoved(row) + moved.get(row, 0)
    return frames
