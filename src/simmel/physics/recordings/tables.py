"""Reading a scene's `recording` and `events` tables, and refusing those that cannot be of this scene."""

import math
from pathlib import Path
from typing import Any

import numpy as np

from simmel.core.errors import SimmelError, located
from simmel.core.tables import Table, read_table
from simmel.physics.counterfactuals.influence import Event
from simmel.physics.packing import Layout
from simmel.physics.recordings.reconstruction import find_events, with_fitted_velocities
from simmel.physics.recordings.recording import Recording, Track, check_covers

_LONGEST = 9
"""A recording that lasts more than this many times its scene is taken to count frames or milliseconds."""


def read_recording(layout: Layout, folder: Path) -> Recording:
    """The scene's recording. File names are relative to `folder`."""
    scene = layout.description
    with located("recording"):
        table = _table(scene.recording, folder, ["time", "body", "x", "y"], ["vx", "vy", "angle", "spin", "frame"])
        tracks = _read_tracks(table, layout)
    if scene.events is None:
        events = find_events(tracks, layout)
    else:
        with located("events"):
            events = _read_events(_table(scene.events, folder, ["time", "first", "second"], ["until", "kind"]), layout)
    if "vx" not in table and not any(scene.gravity) and not layout.bodies["damping"].any():
        for name, track in tracks.items():
            own = [event for event in events if name in (event.first, event.second)]
            tracks[name] = with_fitted_velocities(track, scene.bodies[name].circle or 0, own)
    return Recording(tracks, sorted(events))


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
        check_covers(tracks[name], layout.description.duration, f"the track of {name}")
        _check_units(tracks[name], layout.description.duration, name)
        _check_start(tracks[name], layout, name)
    return tracks


def _check_start(track: Track, layout: Layout, name: str) -> None:
    """A start far from the file's means other units, another origin or another clip."""
    body, (x, y) = layout.description.bodies[name], track.at(np.zeros(1))[0, :2]
    if math.dist(layout.centre(name), (x, y)) > (body.circle or 0):
        place = layout.centre(name).tolist()
        raise SimmelError(f"{name} starts at [{x:g}, {y:g}], far from its position in the scene, {place}")


def _check_units(track: Track, duration: float, name: str) -> None:
    if track.times[-1] > _LONGEST * duration:
        raise SimmelError(
            f"its times run to {track.times[-1]:g}, but the scene lasts {duration:g} s; give them in seconds, "
            "or cut the table to the scene's length"
        )
    steps, speeds = np.hypot(*np.diff(track.states[:, :2], axis=0).T), np.hypot(*track.states[1:, 2:].T)
    moving = steps > 0
    ratios = (speeds * np.diff(track.times))[moving] / steps[moving]
    # Rounded positions move in jerks, which says nothing about units unless they move in most frames.
    if (
        moving.sum() >= 10
        and (moving[1:] & moving[:-1]).sum() > 0.8 * moving.sum()
        and not 1 / 3 < np.median(ratios) < 3
    ):
        raise SimmelError(f"vx and vy of {name} disagree with how its x and y change; they must be per second")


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
