"""Lines of sight, and the shortest ways round the fixed bodies."""

import functools
from collections.abc import Collection
from typing import Any

import numpy as np

from simmel.core.compiling import entry_point
from simmel.core.errors import SimmelError
from simmel.physics.engine.machine import Array
from simmel.physics.format.shapes import outline
from simmel.physics.packing import Layout

MOST_CORNERS = 200
_ARC_SEGMENTS, _AT_ONCE = 2, 512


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
        a, b = np.broadcast_arrays(a, b)
        return np.asarray(_clear(a.flatten(), b.flatten(), self._starts, self._spans)).reshape(a.shape)

    def route(self, a: Array, b: Array, clearance: float) -> Array:
        """The length of the shortest way, which rounds corners at that distance. It is infinite if there is none."""
        a, b = np.broadcast_arrays(a, b)
        lengths, (corners, between) = np.abs(a - b), self._network(clearance)
        blocked = np.flatnonzero(~self.clear(a, b))
        if len(blocked):
            ends, which = np.unique(b[blocked], return_inverse=True)
            onwards = np.full((len(ends), len(corners)), np.inf)
            for last, ways in zip(self._legs(ends, corners).T, between, strict=True):
                np.minimum(onwards, last[:, None] + ways, out=onwards)
            lengths[blocked] = (self._legs(a[blocked], corners) + onwards[which]).min(axis=1, initial=np.inf)
        return np.where(np.isnan(a + b), np.nan, lengths)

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


@entry_point("lines of sight")
def _clear(firsts: Array, seconds: Array, starts: Array, spans: Array) -> Array:
    """Two segments cross if the ends of each lie on either side of the other."""
    found = np.ones(len(firsts), np.bool_)
    for begin in range(0, len(firsts), _AT_ONCE):
        own, ends = firsts[begin : begin + _AT_ONCE], seconds[begin : begin + _AT_ONCE]
        xs, ys, dxs, dys = own.real.copy(), own.imag.copy(), ends.real - own.real, ends.imag - own.imag
        clear = found[begin : begin + _AT_ONCE]
        for edge in range(len(starts)):
            start, span = starts[edge], spans[edge]
            for line in range(len(clear)):  # without branches, so that it is vectorised
                x, y, dx, dy = start.real - xs[line], start.imag - ys[line], dxs[line], dys[line]
                side, turn, offset = dx * y - dy * x, dx * span.imag - dy * span.real, span.real * y - span.imag * x
                clear[line] &= not ((side * (side + turn) <= 0) & (offset * (offset + turn) < 0))
    return found


def _rings(area: Any) -> list[Array]:
    """Closed lines with the solid on their left."""
    import shapely

    parts = shapely.get_parts(shapely.orient_polygons(area))
    return [shapely.get_coordinates(ring) @ np.array([1, 1j]) for ring in shapely.get_rings(parts)]


def _outward(ring: Array) -> Array:
    edges = np.diff(ring)
    return np.asarray(ring[:-1][(np.roll(edges, 1).conj() * edges).imag > 0])
