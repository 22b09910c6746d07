"""Who met whom in the actual clip, and how they were moving: what the choice of causal words looks at."""

import functools
from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

import numpy as np

from simmel.physics.counterfactuals.influence import Event, onsets
from simmel.physics.engine.machine import Array
from simmel.physics.outcomes.tracks import Tracks, tracks
from simmel.physics.world import World

_STILL = 1e-3
"""A body is at rest if its speed would not take it this share of the smallest size in the whole clip."""
_SAME_STEPS = 2
"""Meetings are at the same time if they are within this many steps."""


class Blow(NamedTuple):
    """A body's velocity at the frame `before` a meeting, and what the meeting added to it."""

    before: float
    time: float
    own: list[float]
    imparted: list[float]


class Meetings:
    def __init__(self, actual: World, events: Sequence[Event]) -> None:
        self._world, self._scene, self._events = actual, actual.stage.description, events

    def is_active(self, cause: str, patients: Collection[str]) -> bool:
        """A push or a link always is. A body is if it moved before it met a patient or, meeting none, at all."""
        if cause not in self._tracks.names:
            return cause not in self._scene.things
        met = [event.time for event in self._of(cause, self._events) if {event.first, event.second} & {*patients}]
        last = self._last_frame(met[0]) if met else len(self._tracks.times)
        speeds = np.linalg.norm(self._velocities(cause)[: last + 1], axis=1)
        return bool(speeds.max() * self._scene.duration > _STILL * self._world.layout.smallest_size)

    def partners(self, patients: Collection[str]) -> set[str]:
        pairs = [{event.first, event.second} for event in self._events if event.kind != "region"]
        return {name for pair in pairs if not pair.isdisjoint(patients) for name in pair}.difference(patients)

    def repeats(self, cause: str, imagined: Iterable[Event]) -> bool:
        """Whether the cause's first imagined meeting, if it has any, also took place in the actual clip."""
        first = self._of(cause, imagined)[:1]
        return all(any(self._same(event, actual) for actual in self._events) for event in first)

    def blow(self, cause: str, patient: str) -> Blow | None:
        """The contact by which the cause first reached the patient, itself or through other bodies."""
        time = onsets(self._events, {cause: 0}, self._scene.movers).get(patient)
        if time is None:
            return None
        times, velocities, before = self._tracks.times, self._velocities(patient), self._last_frame(time)
        after = min(before + 2, len(times) - 1)
        fallen = np.multiply(self._scene.gravity, times[after] - times[before])
        imparted = velocities[after] - velocities[before] - fallen
        return Blow(float(times[before]), time, velocities[before].tolist(), imparted.tolist())

    def _of(self, cause: str, events: Iterable[Event]) -> list[Event]:
        """A cause's meetings with things that can pass an effect on: movable bodies, and buttons."""
        lively = {*self._scene.movers, *(button for body in self._scene.bodies.values() for button in body.buttons)}
        own = [event for event in events if event.kind != "region" and cause in (event.first, event.second)]
        return [event for event in own if {event.first, event.second} - {cause} <= lively]

    def _same(self, one: Event, other: Event) -> bool:
        near = abs(one.time - other.time) <= _SAME_STEPS * self._world.step
        return near and {one.first, one.second} == {other.first, other.second}

    @functools.cached_property
    def _tracks(self) -> Tracks:
        return tracks(self._world)

    def _velocities(self, name: str) -> Array:
        dimension = self._scene.dimension
        return self._tracks.states[0, :, self._tracks.names.index(name), dimension : 2 * dimension]

    def _last_frame(self, time: float) -> int:
        """The last that is clearly before this time."""
        return max(int(np.searchsorted(self._tracks.times, time - 1e-6 * self._world.step)) - 1, 0)
