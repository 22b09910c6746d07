"""Working out what a recording leaves unsaid: its contacts, its jumps and its velocities."""

import numpy as np

from simmel.physics.counterfactuals.influence import Event
from simmel.physics.engine.machine import Array
from simmel.physics.packing import Layout
from simmel.physics.recordings.recording import Track

_TOUCHING = 0.02
"""In a recording, a gap below this share of the radius may be a contact."""
_DEFLECTION = 0.02
"""A contact must change the relative velocity by this share of it, unless gravity could hold the bodies together."""
_STEADYING = 0.1
"""Seconds on either side of a contact over which velocities are taken, if positions are rounded."""
_STRAIGHT = 0.05
"""A stretch of a track is straight if it keeps this close to a line, in radii, or as close as whole pixels allow."""


def find_events(tracks: dict[str, Track], layout: Layout) -> list[Event]:
    """Work out the contacts and jumps from positions alone."""
    events, blur = [], _blur(list(tracks.values()))
    for mover, first in enumerate(layout.movers):
        for second in layout.names[mover + 1 :]:
            if second in layout.description.bodies:
                events += _find_contacts(tracks, layout, first, second, blur)
            elif second in layout.description.teleports:
                events += _find_jumps(tracks[first], layout, first, second)
    return events


def _blur(tracks: list[Track]) -> float:
    """How far rounding may have changed a distance along an axis: 1 if all positions are whole pixels, or else 0."""
    return float(all(np.all(track.states[:, :2] % 1 == 0) for track in tracks))


def _either_side(velocities: Array, count: int) -> tuple[Array, Array]:
    """The mean velocity over `count` intervals before each interval, and over as many after it."""
    totals, index = np.cumsum(np.vstack([[0, 0], velocities]), axis=0), np.arange(len(velocities))

    def mean(start: Array, stop: Array) -> Array:
        start, stop = np.clip(start, 0, len(index) - 1), np.clip(stop, 1, len(index))
        return np.asarray((totals[stop] - totals[start]) / (stop - start)[:, None])

    return mean(index - count, index), mean(index + 1, index + 1 + count)


def _approach(track: Track, layout: Layout, first: str, second: str, centre: Array) -> tuple[Array, Array, Array]:
    """The gap and its normal at each frame, and the relative velocity over each interval between frames."""
    offsets = track.states[:, :2] - centre
    gaps, nx, ny = layout.gaps(layout.index[first], layout.index[second], offsets[:, 0], offsets[:, 1])
    return gaps, np.column_stack([nx, ny]), np.diff(offsets, axis=0) / np.diff(track.times)[:, None]


def _find_contacts(tracks: dict[str, Track], layout: Layout, first: str, second: str, blur: float) -> list[Event]:
    """Two bodies met between two frames if they had time to close the gap and reopen it, and were deflected apart."""
    track, scene = tracks[first], layout.description
    centre = tracks[second].at(track.times)[:, :2] if second in tracks else np.array(scene.bodies[second].position)
    gaps, normals, velocities = _approach(track, layout, first, second, centre)
    frame = float(np.median(np.diff(track.times)))
    count = max(1, round(_STEADYING / frame)) if blur else 1
    before, after = _either_side(velocities, count)
    speeds, lengths = np.maximum(np.hypot(*before.T), np.hypot(*after.T)), np.diff(track.times)
    touching, open_gaps = _TOUCHING * (scene.bodies[first].circle or 0) + 2 * blur, np.maximum(gaps, 0)
    both = open_gaps[:-1] + open_gaps[1:]
    push = ((after - before) * (normals[:-1] + normals[1:]) / 2).sum(axis=1)
    deflected = push > _DEFLECTION * speeds + 2 * blur / (count * frame)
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


def with_fitted_velocities(track: Track, radius: float, events: list[Event]) -> Track:
    """Fit a line to each straight stretch between a body's events, so that rounded positions still give a heading."""
    times, positions = track.times, track.states[:, :2]
    tolerance = max(_STRAIGHT * radius, _blur([track]))
    # A frame at the very moment of a contact is from before it, but one at the moment of a jump is from after.
    cuts = [time + (1e-9 if event.kind == "contact" else -1e-9) for event in events for time in event[:2]]
    stretches = np.split(np.arange(len(times)), np.unique(np.searchsorted(times, cuts)))
    velocities = np.vstack([track.states[1:, 2:], track.states[-1:, 2:]])  # a lone frame looks ahead to the next
    while stretches:
        if len(frames := stretches.pop()) < 2:
            continue
        elapsed, offsets = times[frames] - times[frames].mean(), positions[frames] - positions[frames].mean(axis=0)
        velocities[frames] = slope = elapsed @ offsets / (elapsed @ elapsed)
        if len(frames) >= 4 and np.abs(offsets - np.outer(elapsed, slope)).max() > tolerance:
            stretches += np.array_split(frames, 2)
    return track._replace(states=np.hstack([positions, velocities]))
