"""Reading a scene's `recording` and `events` tables, and refusing those that cannot be of this scene."""

import math
from pathlib import Path
from typing import Any

import numpy as np

from simmel.core.errors import SimmelError, located
from simmel.core.tables import Table, read_table
from simmel.physics.counterfactuals.influence import Event
from simmel.physics.engine.machine import Array
from simmel.physics.outcomes.tracks import FIELDS
from simmel.physics.packing import Layout
from simmel.physics.recordings.reconstruction import find_events, with_fitted_velocities
from simmel.physics.recordings.recording import Recording, Track, check_covers, longest_step
from simmel.physics.recordings.replay import RATES, replayed_events
from simmel.physics.stage import Stage

_PLANAR, _QUATERNION = ("x", "y", "vx", "vy"), ("qw", "qx", "qy", "qz")
_TOGETHER: dict[int, list[tuple[str, ...]]] = {
    2: [("vx", "vy")],
    3: [("vx", "vy", "vz"), _QUATERNION, ("spin_x", "spin_y", "spin_z")],
}
_LAGS = (2, 4, 8, 16)
_LONGEST = 9
"""A recording that lasts more than this many times its scene is taken to count frames or milliseconds."""


def read_recording(stage: Stage, folder: Path) -> Recording:
    """The scene's recording. File names are relative to `folder`."""
    scene, layout, axes = stage.description, stage.layout, "xyz"[: stage.description.dimension]
    with located("recording"):
        optional = [*(field for field in FIELDS[scene.dimension] if field not in axes), "frame"]
        table = _table(scene.recording, folder, ["time", "body", *axes], optional)
        tracks = _read_tracks(table, layout)
    if scene.events is not None:
        with located("events"):
            events = _read_events(_table(scene.events, folder, ["time", "first", "second"], ["until", "kind"]), layout)
    else:
        events = replayed_events(stage, tracks) if layout.rigging else find_events(tracks, layout)
    if layout.rigging:
        return Recording(tracks, sorted(events))
    if "vx" not in table and not any(scene.gravity) and not layout.bodies["damping"].any():
        for name, track in tracks.items():
            own = [event for event in events if name in (event.first, event.second)]
            tracks[name] = with_fitted_velocities(track, scene.bodies[name].circle or 0, own)
    return Recording(tracks, sorted(events), longest_step(tracks, layout))


def _table(source: Any, folder: Path, required: list[str], optional: list[str]) -> Table:
    return read_table(folder / source if isinstance(source, str | Path) else source, required, optional)


def _read_tracks(table: Table, layout: Layout) -> dict[str, Track]:
    for group in _TOGETHER[layout.description.dimension]:
        if len({column in table for column in group}) > 1:
            raise SimmelError(f"needs all of the columns {', '.join(group[:-1])} and {group[-1]}, or none of them")
    others = [field for field in FIELDS[layout.description.dimension] if field not in _PLANAR and field in table]
    more = {field: table.numbers(field) for field in others if layout.rigging}
    bodies, times = table.names("body", layout.names), table.numbers("time")
    values = np.column_stack([table.numbers(column) for column in _PLANAR if column in table])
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
            states = np.hstack([states, _rates(times[rows], states, steadied=bool(layout.rigging))])
        tracks[name] = Track(times[rows], states, _completed(times[rows], {k: own[rows] for k, own in more.items()}))
        _check_turns(tracks[name], layout, name)
        check_covers(tracks[name], layout.description.duration, f"the track of {name}")
        _check_units(tracks[name], layout.description.duration, name)
        _check_start(tracks[name], layout, name)
    return tracks


def _rates(times: Array, values: Array, *, steadied: bool = True) -> Array:
    """Over the time before each frame. The first has that of the second.

    To be `steadied`, each looks back as far as it agrees with all the shorter looks, within the tracking's jitter.
    """
    rates, spans = _slopes(times, values, 1)
    if steadied and len(times) > _LAGS[1]:
        jitter = np.median(np.abs(np.diff(rates, 2)), axis=-1, keepdims=True) * np.median(spans)
        low, high = rates - jitter / spans, rates + jitter / spans
        for longer, spans in (_slopes(times, values, lag) for lag in _LAGS if lag < len(times)):
            low, high = np.maximum(low, longer - jitter / spans), np.minimum(high, longer + jitter / spans)
            rates = np.where(low <= high, longer, rates)
    return rates.T


def _slopes(times: Array, values: Array, lag: int) -> tuple[Array, Array]:
    """By column and frame, over the last `lag` frames. And how long those took."""
    last = np.maximum(np.arange(len(times)), lag)
    spans = times[last] - times[last - lag]
    return (values[last] - values[last - lag]).T / spans, spans


def _completed(times: Array, columns: dict[str, Array]) -> dict[str, Array]:
    """With the rates that follow from them. An angle that wraps round is taken to turn the shorter way."""
    if "angle" in columns and "spin" not in columns:
        columns["angle"] = np.unwrap(columns["angle"], period=360)
    if "qw" in columns:
        length = np.linalg.norm([columns[part] for part in _QUATERNION], axis=0)
        if not np.allclose(length, 1, atol=0.05):
            raise SimmelError("qw, qx, qy and qz must make a quaternion of length 1")
        columns |= {part: columns[part] / length for part in _QUATERNION}
    return {rate: _rates(times, columns[key]) for key, rate in RATES.items() if key in columns} | columns


def _check_turns(track: Track, layout: Layout, name: str) -> None:
    body = layout.description.bodies[name]
    if not (body.circle or body.sphere or track.more.keys() & {"angle", "qw"}):
        wanted = "column angle" if layout.description.dimension == 2 else "columns qw, qx, qy and qz"
        raise SimmelError(f"{name} is not round, so it needs the {wanted}")


def _check_start(track: Track, layout: Layout, name: str) -> None:
    """A start far from the file's means other units, another origin or another clip."""
    start = [*track.at(np.zeros(1))[0, :2].tolist(), *track.more.get("z", np.zeros(0))[:1].tolist()]
    if math.dist(place := layout.centre(name).tolist(), start) > layout.solids[name].extent:
        shown = ", ".join(f"{part:g}" for part in start)
        raise SimmelError(f"{name} starts at [{shown}], far from its position in the scene, {place}")


def _check_units(track: Track, duration: float, name: str) -> None:
    if track.times[-1] > _LONGEST * duration:
        raise SimmelError(
            f"its times run to {track.times[-1]:g}, but the scene lasts {duration:g} s; give them in seconds, "
            "or cut the table to the scene's length"
        )
    moves, speeds = np.diff(track.states[:, :2], axis=0), np.hypot(*track.states[1:, 2:].T)
    moving, onwards = (steps := np.hypot(*moves.T)) > 0, (moves[1:] * moves[:-1]).sum(axis=1) > 0
    ratios = (speeds * np.diff(track.times))[moving] / steps[moving]
    # Rounding makes jerks and tracking makes jitter, so only steady motion says anything about units.
    if moving.sum() >= 10 and onwards.sum() > 0.8 * moving.sum() and not 1 / 3 < np.median(ratios) < 3:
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
