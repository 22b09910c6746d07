"""The runs of a scene that a picture shows, as lines and poses that can be drawn."""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from simmel.core.estimates import label
from simmel.core.model import Sampling
from simmel.physics.engine.machine import Array
from simmel.physics.influence import Event
from simmel.physics.rollouts import Rollouts
from simmel.physics.tracks import Tracks, tracks
from simmel.physics.world import World
from simmel.views.solids import Pose, Solids, meeting_point

_CLOUD, _SMALLEST_CLOUD = 80, 10
_PATHS_PER_CLOUD = 500
"""A scene with many bodies gets a smaller cloud."""
_CLOUD_FRAMES = 1001
_MOST_CONTACTS = 25
_MOST_WEIGHED = 50_000


class Run(NamedTuple):
    """One sample. `paths` has each body's places, with a row of NaN at every jump, and `value` is the target's."""

    track: Tracks
    paths: dict[str, Array]
    value: str = ""

    def states(self, name: str) -> Array:
        """A body's fields, in each frame in which it is present."""
        return known(self.track.states[0, :, self.track.names.index(name)])

    def pose(self, name: str, time: float) -> Pose:
        """Of a body that is present at some time. After it has gone, this is where it was last."""
        states = self.states(name)
        return Pose.of(np.array([np.interp(time, self.track.times[: len(states)], field) for field in states.T]))

    def travel(self, name: str) -> float:
        """How far a body ends from where it started."""
        places = known(self.paths[name])
        return float(np.linalg.norm(places[-1] - places[0])) if len(places) else 0.0


def run_of(world: World, track: Tracks, value: str = "") -> Run:
    return Run(track, {name: _path(world, track, name) for name in track.names}, value)


def actual_run(world: World) -> Run:
    track, recording = tracks(world), world.conditions.recording
    return run_of(world, track._replace(events=recording.events) if recording else track)


def cloud(quantity: Rollouts, sampling: Sampling) -> list[Run]:
    """A few of the answer's own samples, each as likely to be among them as the evidence makes it."""
    world = quantity.world
    wanted = min(_CLOUD, max(_SMALLEST_CLOUD, _PATHS_PER_CLOUD // len(world.layout.movers)))
    values, log_weights = _draws(quantity, sampling, wanted)
    picks = _picks(log_weights, wanted)
    runs = {
        index: run_of(world, tracks(world, sampling.seed, range(index, index + 1), _CLOUD_FRAMES), label(values[index]))
        for index in dict.fromkeys(picks)
    }
    return [runs[index] for index in picks]


def _draws(quantity: Rollouts, sampling: Sampling, wanted: int) -> tuple[Array, Array]:
    """Values and log weights: until enough agree with evidence that is all or nothing, and otherwise many more."""
    total, size = quantity.world.cases or sampling.samples, wanted
    values, log_weights = list[Array](), np.zeros(0)
    while (start := len(log_weights)) < total:
        drawn, weighed = quantity.sample(sampling.seed, range(start, min(start + size, total)))
        values.append(drawn)
        log_weights = np.append(log_weights, np.zeros(len(drawn)) if weighed is None else weighed)
        possible, size = log_weights[log_weights > -np.inf], quantity.chunk
        if len(possible) >= (_MOST_WEIGHED if possible.any() else wanted):
            break
    return np.concatenate(values), log_weights


def _picks(log_weights: Array, wanted: int) -> list[int]:
    """The first samples if those that are possible weigh the same, and otherwise a systematic resample."""
    possible = np.flatnonzero(log_weights > -np.inf)
    if not log_weights[possible].any():
        return list(possible[:wanted].tolist())
    totals = np.cumsum(np.exp(log_weights - log_weights.max()))
    return list(np.searchsorted(totals, (np.arange(wanted) + 0.5) / wanted * totals[-1]).tolist())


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
