"""A table of positions over time that stands as the actual clip."""

import dataclasses
import math
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from simmel.core.errors import SimmelError, located
from simmel.core.tables import Table, read_table
from simmel.physics.engine.machine import Array, Machine
from simmel.physics.influence import Event
from simmel.physics.packing import Layout

_TOUCHING = 0.02
"""In a recording, a gap below this share of the radius may be a contact."""
_DEFLECTION = 0.02
"""A contact must change the relative velocity by this share of it, unless gravity could hold the bodies together."""
_SMOOTHING = 0.2
"""Seconds over which a velocity is averaged, where none is recorded and motion is uniform."""


class Track(NamedTuple):
    """One body's frames: times, and x, y, vx, vy."""

    times: Array
    states: Array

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

    @classmethod
    def read(cls, layout: Layout, folder: Path) -> "Recording":
        scene = layout.description
        with located("recording"):
            table = _table(scene.recording, folder, ["time", "body", "x", "y"], ["vx", "vy", "angle", "spin"])
            tracks = _read_tracks(table, layout)
        if scene.events is None:
            events = _find_events(tracks, layout)
        else:
            with located("events"):
                events = _read_events(
                    _table(scene.events, folder, ["time", "first", "second"], ["until", "kind"]), layout
                )
        if "vx" not in table and not any(scene.gravity) and not layout.bodies["damping"].any():
            tracks = {name: _smoothed(track, name, events) for name, track in tracks.items()}
        return cls(tracks, sorted(events))

    def first_contact(self, first: str, second: str) -> float:
        met = (
            event for event in self.events if event.kind == "contact" and {first, second} == {event.first, event.second}
        )
        return next((event.time for event in met), math.inf)

    def script(self, machine: Machine, layout: Layout, ticks: int, step: float) -> Machine:
        """The engine with this recording to follow."""
        if set(layout.movers) != set(self.tracks):
            raise SimmelError("do: in a scene with a recording, what is fixed cannot be changed")
        times = np.arange(ticks + 1) * step
        for track in self.tracks.values():
            _check_covers(track, times[-1], "the recording")
        states = np.stack([self.tracks[name].at(times) for name in layout.movers], axis=1)
        cues = []
        for event in self.events:
            # A body must be let go at a frame from before the contact, since later ones show its effect.
            before = min(_frame_before(self.tracks[name], event.time) for name in event[2:4] if name in self.tracks)
            first, second = layout.index[event.first], layout.index[event.second]
            cues.append((first, second, math.floor(before / step + 1e-9), math.floor(event.until / step)))
            if event.kind == "teleport":
                _hold_course(states[:, first], self.tracks[event.first], times, before)
        return dataclasses.replace(machine, cues=np.array(cues, np.int64).reshape(-1, 4), recording=states)


def _frame_before(track: Track, time: float) -> float:
    return float(track.times[max(0, int(np.searchsorted(track.times, time - 1e-9)) - 1)])


def _hold_course(states: Array, track: Track, times: Array, frame: float) -> None:
    """Between the frames on either side of a jump, go straight on instead of streaking across the scene."""
    index = int(np.searchsorted(track.times, frame))
    between = (times > frame) & (times < track.times[min(index + 1, len(track.times) - 1)] - 1e-9)
    states[between] = track.states[index]
    states[between, :2] += np.outer(times[between] - frame, track.states[index, 2:])


def _table(source: Any, folder: Path, required: list[str], optional: list[str]) -> Table:
    return read_table(folder / source if isinstance(source, str | Path) else source, required, optional)


def _read_tracks(table: Table, layout: Layout) -> dict[str, Track]:
    if ("vx" in table) != ("vy" in table):
        raise SimmelError("needs both of the columns vx and vy, or neither")
    bodies, times = table.names("body", layout.names), table.numbers("time")
    values = np.column_stack([table.numbers(column) for column in ("x", "y", "vx", "vy") if column in table])
    tracks = {}
    for name in layout.movers:
        rows = np.flatnonzero(bodies == name)
        rows = rows[np.argsort(times[rows], kind="stable")]
        if len(rows) < 2:
            raise SimmelError(f"needs at least two rows for each movable body, and has {len(rows)} for {name}")
        for repeat in rows[1:][np.diff(times[rows]) == 0]:
            raise SimmelError(f"{table.place(repeat)}: {name} is at time {times[repeat]:g} twice")
        states = values[rows]
        if "vx" not in table:
            velocities = np.diff(states, axis=0) / np.diff(times[rows])[:, None]
            states = np.hstack([states, np.vstack([velocities[:1], velocities])])
        tracks[name] = Track(times[rows], states)
        _check_covers(tracks[name], layout.description.duration, f"the track of {name}")
        _check_start(tracks[name], layout, name)
    return tracks


def _check_covers(track: Track, duration: float, what: str) -> None:
    frame = 1.5 * float(np.median(np.diff(track.times)))
    if track.times[0] > frame or track.times[-1] < duration - frame:
        raise SimmelError(
            f"{what} runs from {track.times[0]:g} s to {track.times[-1]:g} s, but the scene from 0 s to {duration:g} s"
        )


def _check_start(track: Track, layout: Layout, name: str) -> None:
    """A start far from the file's means other units, another origin or another clip."""
    body, (x, y, vx, vy) = layout.description.bodies[name], track.at(np.zeros(1))[0]
    if math.dist(body.position, (x, y)) > (body.circle or 0):
        raise SimmelError(f"{name} starts at [{x:g}, {y:g}], far from its position in the scene, {list(body.position)}")
    if math.hypot(vx, vy) * 100 < math.hypot(*body.velocity) and track.times[-1] > 100 * layout.description.duration:
        raise SimmelError(f"its times run to {track.times[-1]:g}; they must be in seconds")


def _read_events(table: Table, layout: Layout) -> list[Event]:
    scene, times = layout.description, table.numbers("time")
    firsts, seconds = (table.names(column, layout.names).tolist() for column in ("first", "second"))
    untils = table.numbers("until") if "until" in table else times
    events = []
    for row, pair in enumerate(zip(firsts, seconds, strict=True)):
        first, second = sorted(pair, key=layout.index.__getitem__)
        if first not in layout.movers or first == second or untils[row] < times[row]:
            raise SimmelError(f"{table.place(row)}: needs two things, one of them movable, and no end before its time")
        if second in scene.bodies:
            events.append(Event(float(times[row]), float(untils[row]), first, second, "contact"))
        elif second in scene.teleports and first in (scene.teleports[second].bodies or layout.movers):
            events.append(Event(float(times[row]), float(times[row]), first, second, "teleport"))
    return events


def _find_events(tracks: dict[str, Track], layout: Layout) -> list[Event]:
    """Work out the contacts and jumps from positions alone."""
    events = []
    for mover, first in enumerate(layout.movers):
        for second in layout.names[mover + 1 :]:
            if second in layout.description.bodies:
                events += _find_contacts(tracks, layout, first, second)
            elif second in layout.description.teleports:
                events += _find_jumps(tracks[first], layout, first, second)
    return events


def _approach(track: Track, layout: Layout, first: str, second: str, centre: Array) -> tuple[Array, Array, Array]:
    """The gap and its normal at each frame, and the relative velocity over each interval between frames."""
    offsets = track.states[:, :2] - centre
    gaps, nx, ny = layout.gaps(layout.index[first], layout.index[second], offsets[:, 0], offsets[:, 1])
    return gaps, np.column_stack([nx, ny]), np.diff(offsets, axis=0) / np.diff(track.times)[:, None]


def _find_contacts(tracks: dict[str, Track], layout: Layout, first: str, second: str) -> list[Event]:
    """Two bodies met between two frames if they had time to close the gap and reopen it, and were deflected apart."""
    track, scene = tracks[first], layout.description
    centre = tracks[second].at(track.times)[:, :2] if second in tracks else np.array(scene.bodies[second].position)
    gaps, normals, velocities = _approach(track, layout, first, second, centre)
    before, after = np.vstack([velocities[:1], velocities[:-1]]), np.vstack([velocities[1:], velocities[-1:]])
    speeds, lengths = np.maximum(np.hypot(*before.T), np.hypot(*after.T)), np.diff(track.times)
    touching, open_gaps = _TOUCHING * (scene.bodies[first].circle or 0), np.maximum(gaps, 0)
    both = open_gaps[:-1] + open_gaps[1:]
    deflected = ((after - before) * (normals[:-1] + normals[1:]) / 2).sum(axis=1) > _DEFLECTION * speeds
    met = (deflected & (both <= speeds * lengths + touching)) | (any(scene.gravity) & (both <= touching))
    closing = -(before * normals[:-1]).sum(axis=1)
    moments = track.times[:-1] + np.minimum(
        lengths, open_gaps[:-1] / np.maximum(closing, 1e-300 + 1e-9 * open_gaps[:-1])
    )
    starts, ends = np.flatnonzero(np.diff(np.r_[0, met, 0])).reshape(-1, 2).T
    return [
        Event(float(moments[a]), float(moments[b - 1]), first, second, "contact")
        for a, b in zip(starts, ends, strict=True)
    ]


def _find_jumps(track: Track, layout: Layout, first: str, second: str) -> list[Event]:
    """A body jumped if it was within a frame's travel of the entrance, and then as near to the exit."""
    teleport = layout.description.teleports[second]
    gaps, _, velocities = _approach(track, layout, first, second, np.array(teleport.position))
    travel = 1.5 * np.hypot(*np.vstack([velocities[:1], velocities[:-1]]).T) * np.diff(track.times)
    arrived = np.hypot(*(track.states[1:, :2] - teleport.exit).T) <= travel
    leapt = np.hypot(*np.diff(track.states[:, :2], axis=0).T) > travel
    return [
        Event(time, time, first, second, "teleport")
        for time in track.times[1:][(gaps[:-1] <= travel) & arrived & leapt].tolist()
    ]


def _smoothed(track: Track, name: str, events: list[Event]) -> Track:
    """Average each velocity back to the body's last event, so that positions rounded to pixels still give a heading."""
    frames = np.arange(len(track.times))
    ends = np.array([0.0, *sorted(event.until for event in events if name in (event.first, event.second))])
    last_event = ends[np.maximum(np.searchsorted(ends, track.times - 1e-9) - 1, 0)]
    since = np.searchsorted(track.times, np.maximum(last_event, track.times - _SMOOTHING) - 1e-9)
    since = np.minimum(since, np.maximum(frames - 1, 0))
    until = np.where(since == frames, frames + 1, frames)
    velocities = (track.states[until, :2] - track.states[since, :2]) / (track.times[until] - track.times[since])[
        :, None
    ]
    return Track(track.times, np.hstack([track.states[:, :2], velocities]))
