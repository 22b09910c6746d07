"""What can be measured of a liquid in the course of a run."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from simmel.physics.engine.machine import Array
from simmel.physics.format.shapes import Piece
from simmel.physics.particles.basin import turned
from simmel.physics.particles.samples import Leg, Sample

POURED = 0.05
"""A liquid has poured once this share of it has left the container."""

_OF_PARTICLES: dict[str, Callable[[Array, float], Array]] = {
    **{key: lambda own, _, row=row: own[:, row].mean(axis=1) for row, key in enumerate(("x", "y", "vx", "vy"))},
    "left": lambda own, spacing: own[:, 0].min(axis=1) - spacing / 2,
    "right": lambda own, spacing: own[:, 0].max(axis=1) + spacing / 2,
    "bottom": lambda own, spacing: own[:, 1].min(axis=1) - spacing / 2,
    "top": lambda own, spacing: own[:, 1].max(axis=1) + spacing / 2,
    "speed": lambda own, _: np.hypot(own[:, 2], own[:, 3]).mean(axis=1),
}
PROPERTIES = (*_OF_PARTICLES, "viscosity", "friction_angle")
_OF_HISTORY = ("time_touched", "time_entered", "pour_time", "pour_angle")
_ZEROS = ("z", "vz", "angle", "spin")
KINDS = (*PROPERTIES, "present", "share", *_OF_HISTORY, *_ZEROS)


class Gauge(NamedTuple):
    """One of `KINDS`, of a liquid and perhaps a body or a region."""

    kind: str
    liquid: str
    thing: str


def measure(sample: Sample, gauges: Sequence[Gauge], stops: Array) -> Array:
    """By stop and gauge. What was removed has no properties, is nowhere, and never does anything."""
    series = np.full((len(gauges), sample.ticks + 1), np.nan)
    watched = [(row, gauge) for row, gauge in zip(series, gauges, strict=True) if _needs_particles(sample, gauge)]
    spaces = {gauge.thing: sample.basin.space(gauge.thing) for _, gauge in watched if _is_of_space(gauge)}
    always = any(gauge.kind in _OF_HISTORY for _, gauge in watched)
    for leg in sample.legs(None if always else stops) if watched else ():
        for row, gauge in watched:
            row[leg.ticks] = _instant(sample, gauge, leg, spaces.get(gauge.thing, []))
    return np.array([_finished(sample, gauge, row)[stops] for row, gauge in zip(series, gauges, strict=True)]).T


def _is_of_space(gauge: Gauge) -> bool:
    return gauge.kind in ("share", "time_entered", "pour_time", "pour_angle")


def _needs_particles(sample: Sample, gauge: Gauge) -> bool:
    return gauge.liquid in sample.liquids and gauge.kind in (*_OF_PARTICLES, "share", *_OF_HISTORY)


def _instant(sample: Sample, gauge: Gauge, leg: Leg, space: Sequence[Piece]) -> Array:
    own = leg.frames[..., sample.members(gauge.liquid)]
    if gauge.kind in _OF_PARTICLES:
        return _OF_PARTICLES[gauge.kind](own, sample.basin.spacing)
    if gauge.kind == "time_touched":
        return leg.touches[:, sample.liquids.index(gauge.liquid), sample.bodies.index(gauge.thing)]
    x, y, angle, present, _ = sample.poses[gauge.thing][leg.ticks].T[..., None]
    points = turned(np.array([own[:, 0] - x, own[:, 1] - y]), -angle)
    return np.asarray((np.logical_or.reduce([_within(piece, points) for piece in space]) * present).mean(axis=1))


def _within(piece: Piece, points: Array) -> Array:
    if piece.radius:
        return np.asarray(np.hypot(points[0] - piece.centre[0], points[1] - piece.centre[1]) <= piece.radius)
    sides = zip(piece.normals, piece.corners, strict=True)
    return np.asarray(np.logical_and.reduce([n[0] * points[0] + n[1] * points[1] <= n @ at for n, at in sides]))


def _finished(sample: Sample, gauge: Gauge, series: Array) -> Array:
    """The gauge's value at each tick, from what was measured then and before."""
    kind, present = gauge.kind, gauge.liquid in sample.liquids
    if kind in _OF_HISTORY:
        happened = np.maximum.accumulate(series) - series >= POURED - 1e-9 if kind.startswith("pour") else series > 0
        tick = int(happened.argmax())
        value = np.degrees(sample.poses[gauge.thing][tick, 2]) if kind == "pour_angle" else tick * sample.step
        return np.where(np.logical_or.accumulate(happened), value, np.inf)
    if kind in ("viscosity", "friction_angle") and present:
        return np.asarray(getattr(sample, kind)(gauge.liquid))
    if kind in ("present", *_ZEROS) or (kind == "share" and not present):
        return np.full_like(series, kind == "present" and present)
    return series
