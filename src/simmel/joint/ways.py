"""Lines of sight, and the shortest ways round the fixed bodies."""

import functools
from collections.abc import Collection

import numpy as np

from simmel.core.errors import SimmelError
from simmel.physics.engine.machine import Array
from simmel.physics.packing import Layout
from simmel.physics.shapes import outline

MOST_CORNERS = 200
_ARC_SEGMENTS = 2
_CELLS = 250_000


class Walls:
    """The outline of some things that never move. Points are complex numbers, x + iy."""

    def __init__(self, layout: Layout, names: Collection[str]) -> None:
        self._outline = outline([piece for name in names for piece in layout.placed(name)], _ARC_SEGMENTS)
        rings = _rings(self._outline)
        self._starts = np.concatenate([np.zeros(0, complex), *(ring[:-1] for ring in rings)])
        self._spans = np.concatenate([np.zeros(0, complex), *map(np.diff, rings)])
        self._networks: dict[float, tuple[Array, Array]] = {}
        if len(self._starts) > MOST_CORNERS:
            raise SimmelError(f"sees and route take up to {MOST_CORNERS} corners, not {len(self._starts):,}")

    def clear(self, a: Array, b: Array) -> Array:
        """Whether the straight line between two points crosses no wall."""
        a, b = a[..., None], b[..., None]
        sides = _cross(self._spans, a - self._starts) * _cross(self._spans, b - self._starts)
        starts = _cross(b - a, self._starts - a)
        return np.asarray(~((sides < 0) & (starts * (starts + _cross(b - a, self._spans)) <= 0)).any(axis=-1))

    def route(self, a: Array, b: Array, clearance: float) -> Array:
        """The length of the shortest way, which rounds corners at that distance. It is infinite if there is none."""
        a, b = np.broadcast_arrays(a, b)
        lengths, (corners, between) = np.abs(a - b), self._network(clearance)
        blocked = np.flatnonzero(~self.clear(a, b))
        size = _CELLS // (1 + len(corners) * len(self._starts)) + 1
        for some in (blocked[start : start + size] for start in range(0, len(blocked), size)):
            ends, which = np.unique(b[some], return_inverse=True)
            onwards = (self._legs(ends, corners)[:, None] + between).min(axis=2, initial=np.inf)
            lengths[some] = (self._legs(a[some], corners) + onwards[which]).min(axis=1, initial=np.inf)
        return np.asarray(lengths)

    def _legs(self, points: Array, corners: Array) -> Array:
        return np.where(self.clear(points[:, None], corners), np.abs(points[:, None] - corners), np.inf)

    def _network(self, clearance: float) -> tuple[Array, Array]:
        """Places just off the outward corners, and the shortest ways between them (Floyd and Warshall)."""
        if clearance not in self._networks:
            rings = _rings(self._outline.buffer(clearance, join_style="mitre"))
            corners = np.concatenate([np.zeros(0, complex), *map(_outward, rings)])
            between = functools.reduce(
                lambda ways, via: np.minimum(ways, ways[:, via, None] + ways[via]),
                range(len(corners)),
                self._legs(corners, corners),
            )
            self._networks[clearance] = corners, between
        return self._networks[clearance]


def _cross(a: Array, b: Array) -> Array:
    return np.asarray(a.real * b.imag - a.imag * b.real)


def _rings(area: object) -> list[Array]:
    """Closed lines with the solid on their left."""
    import shapely

    parts = shapely.get_parts(shapely.orient_polygons(area))
    return [shapely.get_coordinates(ring) @ np.array([1, 1j]) for ring in shapely.get_rings(parts)]


def _outward(ring: Array) -> Array:
    edges = np.diff(ring)
    return np.asarray(ring[:-1][_cross(np.roll(edges, 1), edges) > 0])
