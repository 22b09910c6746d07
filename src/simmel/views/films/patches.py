"""Boxes and balls as the patches that show them: faces, outlines and shadows. Lengths are in pixels."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from simmel.physics.engine.machine import Array
from simmel.views.films.raster import PATCH, SHADE, SOLID, VEIL
from simmel.views.scenes.cameras import LIGHT, VIEW
from simmel.views.scenes.canvas import lit

TURN = VIEW * np.array([[1], [-1], [1]])
"""From a direction in space to one on the screen, whose rows run downwards."""
SUN = TURN @ LIGHT
BALL_ARMS = np.linalg.svd(SUN[None])[2][::-1]
"""The axes of the cube around a ball. The first two lie across the light, as its shadow does."""
_NEXT, _LAST = [1, 2, 0], [2, 0, 1]
_STEEP = 3
"""An outline lies on top of a surface that falls away from it by up to so many pixels for each on the page."""


class Lumps(NamedTuple):
    """Pieces, a row for each. `arms` run from a centre to three of the faces, and a box has a radius of 0."""

    centres: Array
    arms: Array
    radii: Array
    colors: Array
    """Red, green and blue from 0 to 1, and opacity."""


class Faces(NamedTuple):
    """Those that are turned to the eye. `sides` run from a centre to two edges, and `of` gives each one's lump."""

    centres: Array
    normals: Array
    sides: Array
    of: Array

    @classmethod
    def seen(cls, lumps: Lumps) -> "Faces":
        outwards = lumps.arms * np.sign(lumps.arms[..., 2:])
        normals = _unit(outwards)
        kept = np.nonzero((normals[..., 2] > 1e-6) & (lumps.radii == 0)[:, None])
        sides = np.stack([lumps.arms[:, _NEXT], lumps.arms[:, _LAST]], axis=2)
        return cls((lumps.centres[:, None] + outwards)[kept], normals[kept], sides[kept], kept[0])

    def only(self, kept: Array) -> "Faces":
        return Faces(*(part[kept] for part in self))

    @property
    def slopes(self) -> Array:
        return np.asarray(-self.normals[:, :2] / self.normals[:, 2:])


def surfaces(lumps: Lumps, faces: Faces, kind: int) -> list[Array]:
    """Solids are lit by the sun, and veils are plain."""
    colors, across = lumps.colors[faces.of], _across(faces.sides)
    if kind == SOLID:
        colors[:, :3] = lit(colors[:, :3], faces.normals @ SUN[:, None])
    widths = abs((across * faces.sides[:, ::-1, :2]).sum(axis=-1))
    flat = _patches(kind, faces.centres, abs(faces.sides[..., 1]).sum(axis=1), across, widths, colors)
    flat["slope"], flat["rise"] = faces.slopes, abs(faces.sides[..., 2]).sum(axis=1)
    return [flat, *_discs(kind, lumps, lumps.colors, 0)]


def outlines(lumps: Lumps, faces: Faces, colors: Array, width: float) -> list[Array]:
    """`colors` has one for each lump."""
    lift, sides = np.array([0, 0, _STEEP * (width + 1) / 2]), np.concatenate([faces.sides] * 2, axis=1).reshape(-1, 3)
    middles = faces.centres[:, None] + np.concatenate([faces.sides[:, ::-1], -faces.sides[:, ::-1]], axis=1)
    lengths, along = np.hypot(sides[:, 0], sides[:, 1]) + 1e-9, _unit(sides[:, :2])
    axes, widths = np.stack([_across(sides), along], axis=1), np.column_stack([0 * lengths + width / 2, lengths])
    lines = _patches(
        VEIL, middles.reshape(-1, 3) + lift, abs(sides[:, 1]) + width, axes, widths, colors[faces.of.repeat(4)]
    )
    lines["slope"], lines["rise"] = along * (sides[:, 2] / lengths)[:, None], abs(sides[:, 2])
    rings = _discs(VEIL, lumps._replace(centres=lumps.centres + lift), colors, width / 2)
    for ring in rings:
        ring["hole"], ring["rise"] = ring["radius"] - width, np.inf
        ring["centre"][:, 2] += np.sqrt(ring["radius"] * (width + 1))  # a ball bulges steeply from its rim
    return [lines, *rings]


def shadows(lumps: Lumps, grounds: Faces) -> Array:
    """Seen from the sun, a box is where three slabs cross. Its shadow is what lies there, behind its lit faces."""
    heights = lumps.centres @ grounds.normals.T - (grounds.centres * grounds.normals).sum(axis=1)
    lump, ground = np.nonzero(heights + abs(lumps.arms @ grounds.normals.T).sum(axis=1) > 0.5)
    arms, normals, slopes = lumps.arms[lump], grounds.normals[ground], grounds.slopes[ground]
    rays = SUN / (normals @ SUN)[:, None]
    drops, thrown = rays * heights[lump, ground, None], arms - arms @ normals[..., None] * rays[:, None]
    sideways = _unit(arms[..., _NEXT] * SUN[_LAST] - arms[..., _LAST] * SUN[_NEXT])
    axes = np.concatenate([sideways, _unit(arms) * np.where(arms @ SUN > -1e-9, 1, -1)[..., None]], axis=1)
    widths = abs(axes @ arms.transpose(0, 2, 1)).sum(axis=-1) + (axes @ drops[..., None])[..., 0]
    on_page = axes[..., :2] + axes[..., 2:] * slopes[:, None]
    found = _patches(
        SHADE, lumps.centres[lump] - drops, abs(thrown[..., 1]).sum(axis=1), on_page, widths, np.ones((1, 4))
    )
    found["slabs"][:, 3:, 2], found["slope"], found["rise"], found["radius"] = (
        -np.inf,
        slopes,
        np.inf,
        lumps.radii[lump],
    )
    found["slabs"][found["radius"] > 0, 2] = 0, 0, -1, 1  # a ball's third axis points at the sun
    return found


def joined(parts: Sequence[Array]) -> Array:
    """As bytes, since NumPy is slow to compare the types of records."""
    return np.concatenate([part.view(np.uint8) for part in parts]).view(PATCH)


def _discs(kind: int, lumps: Lumps, colors: Array, wider: float) -> list[Array]:
    if not (balls := lumps.radii > 0).any():
        return []
    radii = lumps.radii[balls] + wider
    found = _patches(kind, lumps.centres[balls], radii, np.eye(2)[None], radii[:, None], colors[balls])
    found["radius"] = radii
    return [found]


def _patches(kind: int, centres: Array, reaches: Array, axes: Array, widths: Array, colors: Array) -> Array:
    """Each reaches its `widths` to either side of its centre, along its `axes`."""
    found, count = np.zeros(len(centres), PATCH), axes.shape[1]
    found["kind"], found["centre"], found["reach"], found["count"], found["hole"] = kind, centres, reaches, count, -1
    slabs = found["slabs"][:, :count]
    slabs[..., :2], slabs[..., 2], slabs[..., 3] = axes, -widths, widths
    found["color"], found["opacity"] = 255 * colors[:, :3], colors[:, 3]
    return found


def _across(vectors: Array) -> Array:
    """At a right angle to each, on the page."""
    return _unit(vectors[..., 1::-1] * (1, -1))


def _unit(vectors: Array) -> Array:
    return np.asarray(vectors / (np.sqrt((vectors * vectors).sum(axis=-1, keepdims=True)) + 1e-300))
