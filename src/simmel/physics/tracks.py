"""The paths and events of a world's samples."""

from typing import NamedTuple

import numpy as np

from simmel.physics.engine.machine import Array
from simmel.physics.engine.state import REGION, SOLID, TELEPORT
from simmel.physics.influence import Event, EventKind
from simmel.physics.world import World

FIELDS = ("x", "y", "vx", "vy", "angle", "spin")
_KINDS: dict[int, EventKind] = {SOLID: "contact", REGION: "region", TELEPORT: "teleport"}


class Tracks(NamedTuple):
    """How some samples ran.

    Attributes:
        times: of the frames.
        names: the movable bodies, in the file's order.
        states: indexed by sample, frame, body and `FIELDS`. Angles are degrees. A removed body's are NaN.
        events: in order of time. They are known only if there is a single sample.
    """

    times: Array
    names: list[str]
    states: Array
    events: list[Event]


def tracks(world: World, seed: int = 0, samples: range = range(1), frames: int = 10_001) -> Tracks:
    """Run the samples, keeping a frame at every step, or fewer if there would be more than `frames`."""
    names = world.stage.description.movers
    rows = [world.row(name, field) for name in names for field in (*FIELDS, "present")]
    times, output = world.trace(seed, samples, frames, rows)
    states = np.moveaxis(output.frames, 2, 0).reshape(len(samples), len(times), len(names), -1)
    states = np.where(states[..., -1:] > 0, states[..., :-1], np.nan)
    states[..., -2:] = np.degrees(states[..., -2:])
    everything = world.layout.names
    events = [
        Event(time, until, everything[first], everything[second], _KINDS[role])
        for (first, second, role), (time, until) in zip(
            world.machine.pairs[output.log_pairs, :3].tolist(), output.log_times.tolist(), strict=True
        )
    ]
    return Tracks(times, names, states, events)
