"""The shapes of a scene's things, wherever a run has taken them."""

from typing import NamedTuple

import numpy as np

from simmel.physics.engine.machine import Array
from simmel.physics.format.shapes import Piece, depth, frame_of, pieces_of, rotation
from simmel.physics.format.things import Body
from simmel.physics.packing import Layout

CROWD = 12
"""With more movable bodies than this, only those that matter to a panel get names and strong paths."""
_RESTING = 0.25
"""A body rests on another if the gap between them is below this share of its size."""
_PROJECTIONS = 30


class Pose(NamedTuple):
    frame: Array
    centre: Array

    @classmethod
    def of(cls, state: Array) -> "Pose":
        """From a body's fields in one frame of a track."""
        if len(state) > 6:
            return cls(rotation(state[6:10]), state[:3])
        cos, sin = np.cos(np.radians(state[4])), np.sin(np.radians(state[4]))
        return cls(np.array([[cos, -sin], [sin, cos]]), state[:2])


class Solids:
    """Each thing as it looks, which is its shape in the file even if the engine has a simpler body for it."""

    def __init__(self, layout: Layout) -> None:
        self.layout, self.scene, self._things = layout, layout.description, layout.description.things
        self._shapes: dict[str, list[Piece]] = {}

    def start(self, name: str) -> Pose:
        return Pose(frame_of(self._things[name], self.scene.dimension), self.layout.centre(name))

    def shape(self, name: str, pose: Pose | None = None) -> list[Piece]:
        pose = pose or self.start(name)
        return [piece.placed(*pose) for piece in self._own_shape(name)]

    def body(self, name: str, pose: Pose | None = None) -> list[Piece]:
        """What collides."""
        return [piece.placed(*pose) for piece in self.layout.solids[name].pieces] if pose else self.layout.placed(name)

    def _own_shape(self, name: str) -> list[Piece]:
        if name not in self._shapes:
            thing, solid, axes = self._things[name], self.layout.solids[name], self.scene.dimension
            exact = not isinstance(thing, Body) or (thing.approximation or self.scene.approximation) == "shape"
            self._shapes[name] = (
                solid.pieces if exact else [p.placed(np.eye(axes), -solid.centre) for p in pieces_of(thing, axes)]
            )
        return self._shapes[name]

    def is_approximated(self, name: str) -> bool:
        shape, body = self._own_shape(name), self.layout.solids[name].pieces
        mine, its = shape[0].corners, body[0].corners
        return len(shape) != len(body) or mine.shape != its.shape or not np.allclose(mine, its, atol=0)

    def is_round(self, name: str) -> bool:
        return len(shape := self._own_shape(name)) == 1 and shape[0].radius > 0

    def blocks(self) -> set[str]:
        """The bodies of a tower or a pile: two or more that start at rest under gravity, on something or in a crowd.

        A few that are pinned make a mechanism, whose paths tell more.
        """
        still = [name for name in self.layout.movers if not any(self.scene.bodies[name].velocity)]
        pinned = {name for joint in self.scene.joints.values() for name in joint.bodies}
        still = still if len(still) > CROWD else [name for name in still if name not in pinned]
        found = {name for name in still if any(self.scene.gravity) and (len(still) > CROWD or self._rests(name))}
        return found if len(found) > 1 else set()

    def _rests(self, name: str) -> bool:
        gap, own = _RESTING * self.layout.solids[name].size, self.body(name)
        others = (other for other in self.scene.bodies if other != name)
        return any(depth(a, b) > -gap for other in others for b in self.body(other) for a in own)


def extremes(pieces: list[Piece]) -> Array:
    """The corners of the pieces, and for a ball those of the square or cube around it."""
    boxes = (Piece.box([2 * p.radius] * len(p.centre)).corners + p.centre if p.radius else p.corners for p in pieces)
    return np.concatenate(list(boxes))


def meeting_point(first: list[Piece], second: list[Piece]) -> Array:
    """Where two bodies touch: found by going back and forth between the nearest points of their closest pieces."""
    pairs = [(a, b) for a in first for b in second]
    a, b = max(pairs, key=lambda pair: depth(*pair)) if len(pairs) > 1 else pairs[0]
    point = a.centre
    for _ in range(1 if a.radius else _PROJECTIONS):
        point = _nearest(a, _nearest(b, point))
    return point


def _nearest(piece: Piece, point: Array) -> Array:
    offset = point - piece.centre
    if piece.radius:
        return np.asarray(piece.centre + offset * piece.radius / max(piece.radius, float(np.linalg.norm(offset))))
    if piece.half.any():
        return np.asarray(piece.centre + piece.frame @ np.clip(offset @ piece.frame, -piece.half, piece.half))
    edges, offsets = np.roll(piece.corners, -1, axis=0) - piece.corners, point - piece.corners
    if ((offsets * piece.normals).sum(axis=1) <= 0).all():
        return point
    feet = piece.corners + edges * np.clip((offsets * edges).sum(axis=1) / (edges**2).sum(axis=1), 0, 1)[:, None]
    return np.asarray(feet[np.linalg.norm(feet - point, axis=1).argmin()])
