"""The paths and events of a world's samples."""

from typing import NamedTuple

import numpy as np

from simmel.physics.counterfactuals.influence import Event, EventKind
from simmel.physics.engine.machine import Array, Output
from simmel.physics.world import World

FIELDS = {
    2: ("x", "y", "vx", "vy", "angle", "spin"),
    3: ("x", "y", "z", "vx", "vy", "vz", "qw", "qx", "qy", "qz", "spin_x", "spin_y", "spin_z"),
}
IN_ENGINE = {"spin_x": "spin", **{f"q{part}": f"orientation_{index}" for index, part in enumerate("wxyz")}}


class Tracks(NamedTuple):
    """How some samples ran.

    Attributes:
        times: of the frames.
        names: the bodies that move, in the file's order.
        states: indexed by sample, frame, body and `fields`. Angles are degrees. A removed body's are NaN.
        events: in order of time. They are known only if there is a single sample.
    """

    times: Array
    names: list[str]
    states: Array
    events: list[Event]
    fields: tuple[str, ...]


def tracks(world: World, seed: int = 0, samples: range = range(1), frames: int = 10_001) -> Tracks:
    """Run the samples, keeping a frame at every step, or fewer if there would be more than `frames`."""
    scene = world.stage.description
    names, fields = (
        [name for name, body in scene.bodies.items() if body.script or not body.fixed] + scene.substances,
        FIELDS[scene.dimension],
    )
    rows = [world.row(name, IN_ENGINE.get(field, field)) for name in names for field in (*fields, "present")]
    times, output = world.trace(seed, samples, frames, rows)
    states = np.moveaxis(output.frames, 2, 0).reshape(len(samples), len(times), len(names), len(fields) + 1)
    states = np.where(states[..., -1:] > 0, states[..., :-1], np.nan)
    angular = [index for index, field in enumerate(fields) if field.startswith(("angle", "spin"))]
    states[..., angular] = np.degrees(states[..., angular])
    events = logged_events(world, output)
    events += world.other_events(seed, samples[0]) if len(samples) == 1 else []
    return Tracks(times, names, states, sorted(events, key=lambda event: event.time), fields)


def logged_events(world: World, output: Output) -> list[Event]:
    pairs = [(world.layout.names[first], world.layout.names[second]) for first, second in output.log_pairs.tolist()]
    spans = output.log_times.tolist()
    return [Event(time, until, *pair, _kind(world, *pair)) for pair, (time, until) in zip(pairs, spans, strict=True)]


def _kind(world: World, first: str, second: str) -> EventKind:
    if second in world.stage.description.bodies:
        return "contact"
    return "teleport" if world.layout.takes(second, first) else "region"
