"""The runs of a scene that a picture shows, as lines and poses that can be drawn."""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from simmel.physics.counterfactuals.influence import Event
from simmel.physics.engine.machine import Array
from simmel.physics.outcomes.tracks import Tracks, tracks
from simmel.physics.world import World
from simmel.views.scenes.solids import Pose, Solids, meeting_point

_MOST_CONTACTS = 25


class Run(NamedTuple):
    """One sample. `paths` has each body's places, with a row of NaN at every jump, and `value` is the target's."""

    track: Tracks
    paths: dict[str, Array]
    moved: set[str]
    value: str = ""

    def states(self, name: str) -> Array:
        """A body's fields, in each frame in which it is present."""
        return known(self.track.states[0, :, self.track.names.index(name)])

    def pose(self, name: str, time: float) -> Pose:
        """Of a body that is present at some time. After it has gone, this is where it was last."""
        states = self.states(name)
        return Pose.of(np.array([np.interp(time, self.track.times[: len(states)], field) for field in states.T]))


def run_of(world: World, track: Tracks, value: str = "") -> Run:
    paths = {name: _path(world, track, name) for name in track.names}
    moved = {name for name, path in paths.items() if np.linalg.norm(path[-1] - path[0]) > moving_distance(world, name)}
    return Run(track, paths, moved, value)


def actual_run(world: World) -> Run:
    track, recording = tracks(world, samples=world.typical), world.conditions.recording
    return run_of(world, track._replace(events=recording.events) if recording else track)


def moving_distance(world: World, name: str) -> float:
    """A body has moved if it ends further than this from where it started: half of its least width."""
    return world.layout.solids[name].size


def _path(world: World, track: Tracks, name: str) -> Array:
    """A jump is a logged teleport, or any move that the body's speed cannot explain, such as one made by `do`."""
    states, axes = track.states[0, :, track.names.index(name)], world.stage.description.dimension
    places, speeds = states[:, :axes], np.linalg.norm(states[:, axes : 2 * axes], axis=1)
    reach = 2 * np.maximum(speeds[:-1], speeds[1:]) * np.diff(track.times) + world.layout.solids[name].size
    jumps = np.linalg.norm(np.diff(places, axis=0), axis=1) > reach
    times = [event.time for event in track.events if event.kind == "teleport" and name == event.first]
    slack = 1e-3 * world.step  # a teleport on the dot of a frame may show on either side of it
    for time in times:
        jumps |= (track.times[:-1] <= time + slack) & (track.times[1:] >= time - slack)
    return np.insert(places, np.flatnonzero(jumps) + 1, np.nan, axis=0)


def contacts(run: Run, solids: Solids, blocks: Collection[str]) -> Array:
    """Where bodies met, unless that is too often to mark. Of contacts with blocks, only a body's first is marked."""
    tracked = set(run.paths).difference(blocks)
    events = [e for e in run.track.events if e.kind == "contact" and tracked & {e.first, e.second}]
    events = [event for event in events if event.time > 0 or event.until == 0]  # not those that rest from the start
    strikes = [event for event in events if event.first in blocks or event.second in blocks]
    firsts = {(tracked & {event.first, event.second}).pop(): event for event in reversed(strikes)}
    events = [*firsts.values(), *(event for event in events if {event.first, event.second}.isdisjoint(blocks))]
    points = [_contact(run, solids, event) for event in events] if len(events) <= _MOST_CONTACTS else []
    return np.array(points).reshape(-1, solids.scene.dimension)


def _contact(run: Run, solids: Solids, event: Event) -> Array:
    names = sorted((event.first, event.second), key=lambda name: name not in run.paths)
    return meeting_point(*(solids.body(n, run.pose(n, event.time) if n in run.paths else None) for n in names))


def known(points: Array) -> Array:
    """The points without the gaps."""
    return np.asarray(points[np.isfinite(points).all(axis=1)])
