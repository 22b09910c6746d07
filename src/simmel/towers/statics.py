"""Whether a simple stack stands, by exact statics."""

from typing import Any

import numpy as np

from simmel.core.errors import SimmelError, located
from simmel.core.model import Model
from simmel.physics.engine.machine import Array
from simmel.physics.format.support import resting_on
from simmel.physics.packing import Layout
from simmel.towers.blocks import upright

_LEVEL = 1e-6
"""Corners are level if their heights differ by less than this share of the smallest size."""


def margin(scene: Model) -> float:
    """How far a simple stack is from tipping: positive if it stands, and negative if it falls.

    At each contact, take the centre of mass of all that it carries. The margin is the least distance by which one of
    these lies within its contact's patch. Each block must lie flat on exactly one other body.
    """
    layout = upright(scene)
    with located(scene.source):
        if layout.description.links:
            raise SimmelError("statics needs a simple stack, with no joints or springs")
        pairs = layout.supports
        return min(_margin_under(layout, pairs, block) for block in layout.movers)


def _margin_under(layout: Layout, pairs: list[tuple[str, str]], block: str) -> float:
    below = [lower for upper, lower in pairs if upper == block]
    if len(below) != 1:
        raise SimmelError(f"statics needs a simple stack, but {block} rests on {' and '.join(below) or 'nothing'}")
    load = [block, *resting_on(pairs, [block])]
    centre = np.average([layout.centre(name) for name in load], axis=0, weights=list(map(layout.mass, load)))[:-1]
    faces = _face(layout, block, -1), _face(layout, below[0], 1)
    if len(centre) == 1:
        return float(min(min(centre[0] - face.min(), face.max() - centre[0]) for face in faces))
    return _depth_within(faces, centre)


def _face(layout: Layout, name: str, side: int) -> Array:
    """The corners of a body's top or bottom, seen from above."""
    piece, *more = layout.placed(name)
    heights = side * piece.corners[:, -1]
    face = piece.corners[heights > heights.max() - _LEVEL * layout.smallest_size, :-1]
    if more or len(face) < layout.description.dimension:
        raise SimmelError(f"statics needs a simple stack, but {name} is not convex with level faces")
    return np.asarray(face)


def _depth_within(faces: tuple[Array, Array], point: Array) -> float:
    import shapely

    patch: Any = shapely.intersection_all([shapely.MultiPoint(face).convex_hull for face in faces])
    spot = shapely.Point(point)
    if patch.is_empty:
        raise SimmelError("statics needs a simple stack, but a block only leans on the edge of another")
    return float(patch.boundary.distance(spot) if patch.area and patch.contains(spot) else -patch.distance(spot))
