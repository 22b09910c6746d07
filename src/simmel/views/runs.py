"""The runs of a scene that a picture shows, as lines that can be drawn."""

from typing import NamedTuple

import numpy as np

from simmel.core.estimates import label
from simmel.core.model import Sampling
from simmel.physics.engine.machine import Array
from simmel.physics.influence import Event
from simmel.physics.rollouts import Rollouts
from simmel.physics.tracks import Tracks, tracks
from simmel.physics.world import World

_CLOUD, _SMALLEST_CLOUD = 80, 10
_PATHS_PER_CLOUD = 500
"""A scene with many balls gets a smaller cloud."""
_CLOUD_FRAMES = 1001


class Run(NamedTuple):
    """One sample. `paths` has each body's places, with a row of NaN at every jump, and `value` is the target's."""

    paths: dict[str, Array]
    contacts: Array
    value: str = ""


def run_of(world: World, track: Tracks, value: str = "") -> Run:
    paths = {name: _path(world, track, name) for name in track.names}
    touches = [event for event in track.events if event.kind == "contact"]
    return Run(paths, np.array([_contact(world, track, event) for event in touches]).reshape(-1, 2), value)


def actual_run(world: World) -> Run:
    track, recording = tracks(world), world.conditions.recording
    return run_of(world, track._replace(events=recording.events) if recording else track)


def cloud(quantity: Rollouts, sampling: Sampling) -> list[Run]:
    """The first few of the answer's own samples that agree with its evidence."""
    world = quantity.world
    wanted = min(_CLOUD, max(_SMALLEST_CLOUD, _PATHS_PER_CLOUD // len(world.layout.movers)))
    total, runs = world.cases or sampling.samples, list[Run]()
    start, size = 0, wanted
    while start < total and len(runs) < wanted:
        samples = range(start, min(start + size, total))
        values, log_weights = quantity.sample(sampling.seed, samples)
        agreeing = range(len(samples)) if log_weights is None else np.flatnonzero(log_weights > -np.inf).tolist()
        for index in agreeing[: wanted - len(runs)]:
            track = tracks(world, sampling.seed, samples[index : index + 1], _CLOUD_FRAMES)
            runs.append(run_of(world, track._replace(events=_teleports(track)), label(values[index])))
        start, size = samples.stop, quantity.chunk
    return runs


def _teleports(track: Tracks) -> list[Event]:
    return [event for event in track.events if event.kind == "teleport"]


def _path(world: World, track: Tracks, name: str) -> Array:
    """A jump is a logged teleport, or any move that the body's speed cannot explain, such as one made by `do`."""
    states = track.states[0, :, track.names.index(name)]
    places, speeds = states[:, :2], np.hypot(*states[:, 2:4].T)
    reach = 2 * np.maximum(speeds[:-1], speeds[1:]) * np.diff(track.times) + _radius(world, name)
    jumps = np.hypot(*np.diff(places, axis=0).T) > reach
    times = [event.time for event in _teleports(track) if name in (event.first, event.second)]
    slack = 1e-3 * world.step  # a teleport on the dot of a frame may show on either side of it
    for time in times:
        jumps |= (track.times[:-1] <= time + slack) & (track.times[1:] >= time - slack)
    return np.insert(places, np.flatnonzero(jumps) + 1, np.nan, axis=0)


def _radius(world: World, name: str) -> float:
    return world.stage.description.things[name].circle or 0.0


def _contact(world: World, track: Tracks, event: Event) -> Array:
    """The point on a moving ball's rim that is nearest to the thing that it met."""
    ball, other = sorted((event.first, event.second), key=lambda name: name not in track.names)
    centre, shape = _place(track, ball, event.time), world.stage.description.things[other]
    nearest = _place(track, other, event.time) if other in track.names else np.array(shape.position)
    if shape.box:
        turn, half = np.exp(1j * np.radians(shape.angle)), np.array(shape.box) / 2
        local = complex(*(centre - nearest)) / turn
        offset = complex(*np.clip((local.real, local.imag), -half, half)) * turn
        nearest = nearest + np.array([offset.real, offset.imag])
    return np.asarray(centre + (nearest - centre) * _radius(world, ball) / (np.hypot(*(nearest - centre)) or 1))


def _place(track: Tracks, name: str, time: float) -> Array:
    return np.array([np.interp(time, track.times, track.states[0, :, track.names.index(name), i]) for i in (0, 1)])


def known(points: Array) -> Array:
    """The points without the gaps."""
    return np.asarray(points[np.isfinite(points).all(axis=1)])
