"""Positions over time that stand as the actual clip, and the script by which the engine follows them."""

import dataclasses
import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from simmel.core.errors import SimmelError
from simmel.physics.counterfactuals.influence import Event
from simmel.physics.engine.machine import Array, Machine
from simmel.physics.packing import Layout

_THINNEST = 0.005
"""The step does not shorten further for a wall whose half-width is less than this share of a radius."""


class Track(NamedTuple):
    """One body's frames: times; x, y, vx, vy; and any `more` columns, such as z or the angle, in a table's units."""

    times: Array
    states: Array
    more: Mapping[str, Array] = {}

    def at(self, times: Array) -> Array:
        """States at other times. The velocity is that of the next frame, which looks back over the time between."""
        later = np.minimum(np.searchsorted(self.times, times - 1e-9), len(self.times) - 1)
        states = self.states[later]
        for axis in (0, 1):
            beyond = times - np.clip(times, self.times[0], self.times[-1])
            states[:, axis] = np.interp(times, self.times, self.states[:, axis]) + beyond * states[:, axis + 2]
        return states


@dataclass(frozen=True)
class Recording:
    """What people really saw: each movable body's track, and who met whom."""

    tracks: dict[str, Track]
    events: list[Event]
    step: float = math.inf
    """The longest at which the exact solver can follow it."""

    def first_contact(self, first: str, second: str) -> float:
        met = (
            event for event in self.events if event.kind == "contact" and {first, second} == {event.first, event.second}
        )
        return next((event.time for event in met), math.inf)

    def check_suits(self, layout: Layout) -> None:
        if set(layout.movers) != set(self.tracks):
            raise SimmelError("do: in a scene with a recording, what is fixed cannot be changed")
        for track in self.tracks.values():
            check_covers(track, layout.description.duration, "the recording")

    def script(self, machine: Machine, layout: Layout, ticks: int, step: float) -> Machine:
        """The engine with this recording to follow."""
        times = np.arange(ticks + 1) * step
        states = np.stack([self.tracks[name].at(times) for name in layout.movers], axis=1)
        cues = []
        for event in self.events:
            # A body must be let go at a frame from before the contact, since later ones show its effect.
            before = min(_frame_before(self.tracks[name], event.time) for name in event[2:4] if name in self.tracks)
            first, second = layout.index[event.first], layout.index[event.second]
            span = (math.floor(min(tick, ticks + 1)) for tick in (before / step + 1e-9, event.until / step))
            cues.append((first, second, *span))
            if event.kind == "teleport":
                _hold_course(states[:, first], self.tracks[event.first], times, before)
        return dataclasses.replace(machine, cues=np.array(cues, np.int64).reshape(-1, 4), recording=states)


def longest_step(tracks: Mapping[str, Track], layout: Layout) -> float:
    """A body on a recording goes straight for a whole step, so it overshoots each contact, listed as an event or not.

    At this step, that takes it less than half way through any wall, and no further than a quarter of its radius.
    """
    walls = (layout.solids[name].size for name, body in layout.description.bodies.items() if body.fixed)
    thinnest, rates = min(walls, default=math.inf), [1 / layout.description.duration]
    for name, track in tracks.items():
        radius, speeds = layout.solids[name].size, np.hypot(*track.states[:, 2:].T)
        speed = np.minimum(speeds[1:], speeds[:-1]).max()  # a single fast frame is a jump
        rates.append(speed / np.clip(thinnest, _THINNEST * radius, radius / 4))
    return float(1 / max(rates))


def _frame_before(track: Track, time: float) -> float:
    return float(track.times[max(0, int(np.searchsorted(track.times, time - 1e-9)) - 1)])


def _hold_course(states: Array, track: Track, times: Array, frame: float) -> None:
    """Between the frames on either side of a jump, go straight on instead of streaking across the scene."""
    index = int(np.searchsorted(track.times, frame))
    between = (times > frame) & (times < track.times[min(index + 1, len(track.times) - 1)] - 1e-9)
    states[between] = track.states[index]
    states[between, :2] += np.outer(times[between] - frame, track.states[index, 2:])


def check_covers(track: Track, duration: float, what: str) -> None:
    frame = 1.5 * float(np.median(np.diff(track.times)))
    if track.times[0] > frame or track.times[-1] < duration - frame:
        raise SimmelError(
            f"{what} runs from {track.times[0]:g} s to {track.times[-1]:g} s, but the scene from 0 s to {duration:g} s"
        )
