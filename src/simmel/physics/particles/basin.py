"""Where the liquids start and what is in their way, as outlines, edges and particles."""

import functools
import math
from collections.abc import Mapping
from typing import Any

import numpy as np
import shapely

from simmel.core.errors import IllegalError, SimmelError, located
from simmel.physics.engine.machine import Array
from simmel.physics.format.shapes import Piece, Solid, frame_of, interior_of, origin_of, outline, pieces_of
from simmel.physics.particles.description import FEWEST_PARTICLES, LiquidDescription

_SAG = 0.03
"""A curved wall is cut into edges that stray from it by at most this many spacings."""
_SEGMENTS = 32
_OVERLAP = 0.01


def turned(points: Array, angle: Array | float) -> Array:
    """Points have x and y along their first axis."""
    cos, sin = np.cos(angle), np.sin(angle)
    return np.array([cos * points[0] - sin * points[1], sin * points[0] + cos * points[1]])


def _placed(shape: Any, pose: Array) -> Any:
    return shapely.transform(shape, lambda points: turned(points.T, pose[2]).T + pose[:2])


def segments(shape: Any) -> Array:
    """Each edge's two ends. The inside is on its left."""
    rings = shapely.get_rings(shapely.get_parts(shapely.orient_polygons(shape)))
    ends = [np.hstack([points[:-1], points[1:]]) for points in map(shapely.get_coordinates, rings)]
    return np.concatenate([np.zeros((0, 4)), *ends])


class Basin:
    """One sample's geometry. `poses` has each body's centre and angle at the start."""

    def __init__(self, scene: LiquidDescription, solids: Mapping[str, Solid], poses: Mapping[str, Array]) -> None:
        self.scene, self._solids, self._poses = scene, solids, poses
        self.up = -np.array(scene.gravity) / math.hypot(*scene.gravity) if any(scene.gravity) else np.array([0, 1.0])
        self._outlines = {name: outline(solids[name].pieces, _SEGMENTS) for name in sorted(scene.bodies)}
        self.walls = {name: _placed(own, poses[name]) for name, own in self._outlines.items()}
        self._spaces: dict[str, list[Piece]] = {}
        self.areas: dict[str, Any] = {}
        for name in scene.substances:
            with located(f"liquids.{name}"):
                self.areas[name] = self._area(name)
        self.spacing = math.sqrt(sum(area.area for area in self.areas.values()) / scene.particles)

    def _area(self, name: str) -> Any:
        liquid = self.scene.liquids[name]
        if liquid.fills:
            area = self._filled(liquid.fills, liquid.level)
            for layer in self.scene.liquids.values():
                if layer.fills == liquid.fills and layer.level < liquid.level:
                    area = area.difference(self._filled(liquid.fills, layer.level))
        else:
            pieces = [piece.placed(frame_of(liquid, 2), origin_of(liquid, 2)) for piece in pieces_of(liquid, 2)]
            area = outline(pieces, _SEGMENTS)
        whole = area.area
        for wall in self.walls.values():
            area = area.difference(wall) if area.intersects(wall) else area
        if area.area <= 1e-6 * whole:
            raise IllegalError(
                "has no room: it is inside a body, or its container is too little filled or too far tipped"
            )
        for other, taken in self.areas.items():
            if area.intersection(taken).area > _OVERLAP * min(area.area, taken.area):
                raise IllegalError(f"overlaps {other}")
        return area

    def _filled(self, container: str, level: float) -> Any:
        corners = np.array(self.scene.bodies[container].container) - self._solids[container].centre
        corners = turned(corners.T, self._poses[container][2]).T + self._poses[container][:2]
        inside = shapely.make_valid(shapely.Polygon(corners), method="structure")
        heights, size = corners @ self.up, 2 * inside.length
        top = heights.min() + level * (heights[[0, -1]].min() - heights.min())
        surface, along = corners[0] + (top - heights[0]) * self.up, size * self.up[::-1] * (1, -1)
        return inside.intersection(
            shapely.Polygon(
                [surface - along, surface + along, surface + along - size * self.up, surface - along - size * self.up]
            )
        )

    @functools.cached_property
    def particles(self) -> dict[str, Array]:
        """The x and y of each liquid's, with a share of them in proportion to its area."""
        totals = np.round(np.cumsum([0, *(area.area for area in self.areas.values())]) / self.spacing**2)
        counts = dict(zip(self.areas, np.diff(totals).astype(int).tolist(), strict=True))
        for name in (name for name, count in counts.items() if count < FEWEST_PARTICLES):
            raise SimmelError(
                f"liquids.{name}: gets only {counts[name]} of the particles, and needs {FEWEST_PARTICLES}; "
                "raise `particles`"
            )
        return {name: _spread(area, counts[name], self.spacing) for name, area in self.areas.items()}

    @functools.cached_property
    def edges(self) -> dict[str, Array]:
        """Each body's, from its centre and along its axes, in spacings: the start, the direction and the length."""
        found = {}
        for name, own in self._outlines.items():
            ends = segments(own.simplify(min(_SAG * self.spacing, 0.05 * self._solids[name].size))) / self.spacing
            lengths = np.hypot(*(ways := ends[:, 2:] - ends[:, :2]).T)
            found[name] = np.column_stack([ends[:, :2], ways / lengths[:, None], lengths])
        return found

    def space(self, name: str) -> list[Piece]:
        """Of a region, or of the inside of a container, from its centre and along its axes."""
        solid, body = self._solids[name], self.scene.bodies.get(name)
        if body and name not in self._spaces:
            self._spaces[name] = [piece.placed(np.eye(2), -solid.centre) for piece in interior_of(body)]
        return self._spaces.get(name, solid.pieces)

    def shifted(self, name: str, shift: Array, jitter: Array) -> Array:
        """A liquid's particles, moved along each axis until something is in the way, and then each by its jitter."""
        points, ends = self.particles[name].copy(), self._obstacles[name]
        for axis, amount in enumerate(shift):
            ahead = _crossings(ends, points[1 - axis], axis) - points[axis, :, None]
            room = np.abs(ahead[ahead * amount > 0]).min(initial=math.inf) - self.spacing / 2
            points[axis] += math.copysign(min(abs(amount), max(room, 0)), amount)
        starts, ways = ends[:, :2] @ [1, 1j], (ends[:, 2:] - ends[:, :2]) @ [1, 1j]
        offsets = (points[0] + 1j * points[1])[:, None] - starts
        gaps = np.abs(offsets - np.clip((offsets / ways).real, 0, 1) * ways).min(axis=1, initial=math.inf)
        return np.asarray(points + jitter * (gaps > 2 * np.hypot(*jitter)))

    @functools.cached_property
    def _obstacles(self) -> dict[str, Array]:
        """For each liquid, the ends of the edges of the bodies and of the other liquids."""
        ends = {name: segments(own.simplify(_SAG * self.spacing)) for name, own in (self.walls | self.areas).items()}
        others = {name: [own for other, own in ends.items() if other != name] for name in self.areas}
        return {name: np.concatenate([np.zeros((0, 4)), *own]) for name, own in others.items()}


def _crossings(ends: Array, levels: Array, axis: int) -> Array:
    """Where lines along an axis, at these levels of the other one, cross each edge. NaN if they do not."""
    start, end, first, last = ends[:, axis], ends[:, 2 + axis], ends[:, 1 - axis], ends[:, 3 - axis]
    crossed = (first <= levels[:, None]) != (last <= levels[:, None])
    return np.asarray(start + (end - start) * (levels[:, None] - first) / np.where(crossed, last - first, np.nan))


def _spread(area: Any, count: int, spacing: float) -> Array:
    """In rows about a spacing apart, and evenly along them."""
    chords = []
    for part in (part for part in shapely.get_parts(area) if part.area):
        _, low, _, top = part.bounds
        rows = max(1, round((top - low) / spacing))
        levels = low + (np.arange(rows) + 0.5) * (top - low) / rows
        for level, crossings in zip(levels, np.sort(_crossings(segments(part), levels, 0)), strict=True):
            pairs = crossings[np.isfinite(crossings)].reshape(-1, 2)
            chords += [(left, right, level, (right - left) * (top - low) / rows) for left, right in pairs]
    lefts, rights, levels, areas = np.transpose(chords)
    firsts = np.floor(np.append(0, areas.cumsum()) / areas.sum() * count + 0.4999).astype(int)
    chord = np.repeat(np.arange(len(areas)), counts := np.diff(firsts))
    shares = (np.arange(count) - firsts[chord] + 0.5) / counts[chord]
    return np.array([lefts[chord] + shares * (rights - lefts)[chord], levels[chord]])
