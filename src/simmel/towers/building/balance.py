"""Exact statics for any arrangement: it stands if forces at its contacts, within their friction cones, can hold it."""

import itertools
import math
from collections.abc import Collection, Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np

from simmel.physics.engine.machine import Array
from simmel.physics.format.shapes import Piece, overlap_along
from simmel.physics.format.support import NEAR, UPWARD

_FLUSH = 0.01
"""Within this many sizes, corners are level with each other, and a sideways gap is closed."""
_CONE_EDGES = 8
_UNBALANCED = 1e-7
"""The share of a block's weight that may be left over by rounding."""


class Placed(NamedTuple):
    """A body in one of its places. `size` is half of its least width, and a fixed body has no mass."""

    name: str
    pieces: list[Piece]
    centre: Array
    size: float
    mass: float
    friction: float


class Contact(NamedTuple):
    """Each row is a push that the second body can give the first: an edge of the cone at a corner of the patch."""

    first: int
    second: int
    points: Array
    pushes: Array
    upward: float
    """Of the normal."""


def contacts(bodies: list[Placed], first: int, second: int) -> Iterator[Contact]:
    a, b = bodies[first], bodies[second]
    size = min(own.size for own in (a, b) if own.mass)
    for one, other in itertools.product(a.pieces, b.pieces):
        overlap, normal = overlap_along(one, other)
        if overlap > -size * (NEAR if abs(normal[-1]) > UPWARD else _FLUSH):
            tangents = np.linalg.svd(normal[None])[2][1:]
            if len(points := _patch(one, other, normal, tangents, size * _FLUSH)):
                cone = normal + math.sqrt(a.friction * b.friction) * _around(tangents)
                points, pushes = points.repeat(len(cone), axis=0), np.tile(cone, (len(points), 1))
                yield Contact(first, second, points, pushes, float(normal[-1]))


def _around(tangents: Array) -> Array:
    turns = np.arange(_CONE_EDGES) * 2 * np.pi / _CONE_EDGES
    return np.asarray(
        (np.column_stack([np.cos(turns), np.sin(turns)]) if len(tangents) == 2 else [[1], [-1]]) @ tangents
    )


def _patch(one: Piece, other: Piece, normal: Array, tangents: Array, flush: float) -> Array:
    """The corners of the place where they meet. Two faces that share only an edge or a corner do not meet."""
    import shapely

    features = [_nearest(one, -normal, flush), _nearest(other, normal, flush)]
    for single in (feature for feature in features if len(feature) == 1):
        return single
    flat = [feature @ tangents.T for feature in features]
    if len(tangents) == 1:
        ends = max(own.min() for own in flat), min(own.max() for own in flat)
        corners = np.array(ends if ends[1] - ends[0] > flush * 1e-3 else ())
    else:
        hulls: list[Any] = [shapely.MultiPoint(own).convex_hull for own in flat]
        both_faces = min(map(len, flat)) > 2
        shared = hulls[0].intersection(hulls[1] if both_faces else hulls[1].buffer(flush * 1e-3, quad_segs=1))
        corners = shapely.get_coordinates(shared if shared.area or not both_faces else shapely.Point())
    return np.asarray(corners.reshape(-1, len(tangents)) @ tangents + normal * (features[0] @ normal).mean())


def _nearest(piece: Piece, direction: Array, flush: float) -> Array:
    """The corner, edge or face that lies furthest that way."""
    along = piece.corners @ direction
    return np.asarray(piece.corners[along > along.max() - flush] + piece.radius * direction)


def is_balanced(bodies: list[Placed], free: Collection[int], touching: Iterable[Contact]) -> bool:
    """Whether the free bodies can be at rest, with all others held still."""
    from scipy.optimize import nnls

    rows, dimension = {body: row for row, body in enumerate(free)}, len(bodies[0].centre)
    blocks = []
    for contact in (own for own in touching if own.first in rows or own.second in rows):
        blocks.append(np.zeros((len(rows), 3 * (dimension - 1), len(contact.pushes))))
        for body, sign in ((contact.first, 1), (contact.second, -1)):
            if body in rows:
                blocks[-1][rows[body]] = sign * _effects(bodies[body], contact)
    if not blocks:
        return not rows
    weights = np.tile(np.arange(3 * (dimension - 1)) == dimension - 1, len(rows)).astype(float)
    effects = np.concatenate(blocks, axis=2).reshape(len(weights), -1)
    effects /= np.linalg.norm(effects, axis=0)
    return bool(
        np.abs(effects @ nnls(effects, weights, maxiter=100 * effects.shape[1])[0] - weights).max() < _UNBALANCED
    )


def _effects(body: Placed, contact: Contact) -> Array:
    """Of each push, the force and the torque, per unit of the body's mass and size."""
    arms, pushes = (contact.points - body.centre) / body.size, contact.pushes
    torques = np.cross(arms, pushes) if arms.shape[1] == 3 else arms[:, 0] * pushes[:, 1] - arms[:, 1] * pushes[:, 0]
    return np.asarray(np.column_stack([pushes, torques]).T / body.mass)
