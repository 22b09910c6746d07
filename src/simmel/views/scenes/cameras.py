"""From the world to the page: the flat faces that a solid shows, what hides them, and the shadows on them."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import shapely

from simmel.physics.engine.machine import Array
from simmel.physics.format.shapes import Piece, outline

_AZIMUTH, _ELEVATION = np.radians([-68, 24])
_TOWARDS = np.array([*np.cos(_ELEVATION) * np.array([np.cos(_AZIMUTH), np.sin(_AZIMUTH)]), np.sin(_ELEVATION)])
_RIGHT = np.array([-np.sin(_AZIMUTH), np.cos(_AZIMUTH), 0])
VIEW = np.array([_RIGHT, np.cross(_TOWARDS, _RIGHT), _TOWARDS])
"""Takes a point in space to its place on the page and its nearness to the eye. Parallel lines stay parallel."""
LIGHT = np.array([-0.28, -0.36, 0.89])
"""Towards the sun, which is high behind the viewer's left shoulder."""
_SEGMENTS = 12
_SQUARE = np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]])
_RING = np.column_stack([wave(np.linspace(0, 2 * np.pi, 4 * _SEGMENTS, endpoint=False)) for wave in (np.cos, np.sin)])


class Face(NamedTuple):
    """A flat patch of a solid, with its `area` on the page. A sphere's is its cross-section that faces the eye."""

    area: Any
    centre: Array
    normal: Array
    radius: float = 0.0

    def nearness(self, places: Array) -> Array:
        """Of its plane, under these places on the page."""
        normal = VIEW @ self.normal
        return np.asarray((self.normal @ self.centre - places @ normal[:2]) / normal[2])


def project(points: Array) -> Array:
    """Where points of the plane or of space go on the page."""
    return points if points.shape[-1] == 2 else np.asarray(points @ VIEW[:2].T)


def faces(pieces: Sequence[Piece]) -> list[Face]:
    """Those that are turned to the eye. In the plane, all the pieces make one."""
    if len(pieces[0].centre) == 2:
        return [Face(_union(pieces), pieces[0].centre, _TOWARDS)]
    return [face for piece in pieces for face in _faces(piece)]


def _union(pieces: Sequence[Piece]) -> Any:
    """Rounding leaves cracks between pieces that have been turned, and these are closed."""
    area = outline(pieces, _SEGMENTS)
    crack = 1e-7 * area.length
    return area.buffer(crack, join_style="mitre").buffer(-crack, join_style="mitre") if len(pieces) > 1 else area


def _faces(piece: Piece) -> list[Face]:
    if piece.radius:
        disc = shapely.Polygon(project(piece.centre) + piece.radius * _RING)
        return [Face(disc, piece.centre, _TOWARDS, piece.radius)]
    found, arms = [], (piece.frame * piece.half).T
    for axis, facing in enumerate(_TOWARDS @ piece.frame):
        if abs(facing) > 1e-6:
            centre = piece.centre + np.sign(facing) * arms[axis]
            corners = centre + _SQUARE @ np.delete(arms, axis, axis=0)
            found.append(Face(shapely.Polygon(project(corners)), centre, np.sign(facing) * piece.frame[:, axis]))
    return found


class Screen:
    """The opaque faces of a picture. Two are compared wherever they overlap, so no order of drawing is needed."""

    def __init__(self, opaque: Sequence[Face], size: float) -> None:
        self._opaque, self._slack = opaque, 1e-6 * size
        self._tree = shapely.STRtree([face.area for face in opaque])

    def visible(self, face: Face) -> Any:
        """The part of a face's area that nothing hides."""
        others = (self._opaque[index] for index in self._tree.query(face.area))
        covers = [self._cover(face, other) for other in others if other is not face]
        return face.area.difference(shapely.union_all(covers)) if any(covers) else face.area

    def _cover(self, face: Face, other: Face) -> Any:
        """Where the other is in front: their overlap, which is convex, cut at the line where their planes cross."""
        ring = shapely.get_coordinates(face.area.intersection(other.area))
        lead = other.nearness(ring) - face.nearness(ring) - self._slack
        if len(ring) < 4 or lead.max() <= 0:
            return None
        crossing = np.flatnonzero(lead[:-1] * lead[1:] < 0)
        shares = (lead[crossing] / (lead[crossing] - lead[crossing + 1]))[:, None]
        cuts = ring[crossing] + shares * (ring[crossing + 1] - ring[crossing])
        return shapely.MultiPoint(np.concatenate([ring[lead >= 0], cuts])).convex_hull.buffer(
            self._slack, join_style="bevel"
        )

    def seen(self, points: Array) -> Array:
        """Points on the page, with NaN for those that are hidden."""
        places = project(points).copy()
        for face in self._opaque:
            within = np.flatnonzero(shapely.contains_xy(face.area, *places.T))
            places[within[face.nearness(places[within]) > points[within] @ _TOWARDS + self._slack]] = np.nan
        return places


def shadow(face: Face, pieces: Sequence[Piece]) -> Any:
    """On the page, the shadow that the pieces above a face's plane throw on it."""
    across = np.linalg.svd(LIGHT[None])[2][1:]
    shadows = []
    for piece in pieces:
        points = piece.centre + piece.radius * _RING @ across if piece.radius else piece.corners
        heights = (points - face.centre) @ face.normal
        if heights.mean() > 0:
            thrown = points - np.outer(heights.clip(0) / (LIGHT @ face.normal), LIGHT)
            shadows.append(shapely.MultiPoint(project(thrown - np.outer(heights.clip(None, 0), face.normal))))
    return shapely.union_all(shapely.convex_hull(shadows))


def grid(face: Face, frame: Array, spacing: float) -> Any:
    """On the page, the lines of whole x and y on a level face, as far as the frame reaches."""
    places = np.array(np.meshgrid(*frame.T)).reshape(2, -1).T
    ground = (np.column_stack([places, face.nearness(places)]) @ VIEW)[:, :2] / spacing
    (x0, y0), (x1, y1) = np.floor(ground.min(axis=0)), np.ceil(ground.max(axis=0))
    lines = [[(x, y0, 0), (x, y1, 0)] for x in np.arange(x0, x1)] + [
        [(x0, y, 0), (x1, y, 0)] for y in np.arange(y0, y1)
    ]
    return shapely.multilinestrings(project(spacing * np.array(lines) + (0, 0, face.centre[2])))
