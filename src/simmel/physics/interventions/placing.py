"""Putting a tool into a scene, and where that is allowed."""

import functools
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from simmel.core.errors import IllegalError, SimmelError, brief, located, unknown
from simmel.core.schema import number
from simmel.physics.engine.machine import Array
from simmel.physics.format.description import PLACED, Description
from simmel.physics.format.shapes import Piece, frame_of, pieces_of
from simmel.physics.packing import Layout

_HAIR = 1e-9
"""Within this share of the area's size, two things only touch. As in the game, a tool may touch only what can move."""


class Placement(NamedTuple):
    tool: str
    x: float
    y: float

    def __str__(self) -> str:
        return f"{self.tool} at [{self.x:g}, {self.y:g}]"

    @classmethod
    def read(cls, given: Any, tools: Mapping[str, Any], parameters: Mapping[str, float]) -> "Placement":
        """From a tool's name and two numbers, in a list or as text with commas between them."""
        if not tools:
            raise SimmelError("the scene has no [tools]")
        parts = [part.strip(" '\"") for part in given.strip("[]() ").split(",")] if isinstance(given, str) else given
        if not isinstance(parts, Sequence) or len(parts) != 3:
            raise SimmelError(
                f'must be a tool and where it goes, as in ["{next(iter(tools))}", 0, 0], not {brief(given)}'
            )
        if not isinstance(parts[0], str) or parts[0] not in tools:
            raise unknown("tool", parts[0], tools)
        return cls(parts[0], number(parts[1], parameters), number(parts[2], parameters))


def without_placement(content: Mapping[str, Any]) -> tuple[Mapping[str, Any], Placement | None]:
    """Turn the key `place`, if there is one, into a body. It takes the place of any tool placed before."""
    if "place" not in content:
        return content, None
    rest = {key: value for key, value in content.items() if key != "place"}
    tables = {key: rest.get(key, {}) for key in ("tools", "bodies", "parameters")}
    if not all(isinstance(table, Mapping) for table in tables.values()):
        return rest, None  # which is refused next, with the field's name
    with located("place"):
        parameters = {name: number(value, {}) for name, value in tables["parameters"].items()}
        placement = Placement.read(content["place"], tables["tools"], parameters)
    return with_tool(rest, placement), placement


def with_tool(content: Mapping[str, Any], placement: Placement) -> Mapping[str, Any]:
    """The content with the tool as a body, whether or not it may go there."""
    if not isinstance(tool := content["tools"][placement.tool], Mapping):
        return content
    return {**content, "bodies": {**content.get("bodies", {}), PLACED: {**tool, "position": list(placement[1:])}}}


def check_placement(layout: Layout, placement: Placement) -> None:
    for reason in Clearance(layout).objections(placement.tool, np.array([placement[1:]])).values():
        raise IllegalError(reason)


def tool_pieces(scene: Description, tool: str) -> list[Piece]:
    """As they are with the tool at the origin."""
    with located(f"tools.{tool}"):
        return [piece.placed(frame_of(scene.tools[tool], 2), np.zeros(2)) for piece in pieces_of(scene.tools[tool], 2)]


class Clearance:
    """Tools must keep clear of bodies, of what they hold, and of barred regions, as all these are at the start."""

    def __init__(self, layout: Layout) -> None:
        self._scene, self._area = layout.description, np.array(layout.description.area)
        self._obstacles, self._clashes = list(_obstacles(layout)), functools.cache(self._find_clashes)
        self._hair = _HAIR * np.ptp(self._area, axis=0).max()
        self._boxes = _boxes([piece for _, piece, _ in self._obstacles]) + np.array([[-self._hair], [self._hair]])

    def objections(self, tool: str, points: Array) -> dict[int, str]:
        """Why the tool may not go to each of the points where it may not."""
        reasons = {index: reason for reason, broken in [*self._faults(tool, points)][::-1] for index in broken.tolist()}
        return {i: f"place: {Placement(tool, *points[i])} is illegal: it {reason}" for i, reason in reasons.items()}

    def allows(self, tool: str, points: Array) -> Array:
        """For each row of x and y, whether the tool may go there."""
        legal = np.ones(len(points), bool)
        for _, broken in self._faults(tool, points):
            legal[broken] = False
        return legal

    def _faults(self, tool: str, points: Array) -> Iterator[tuple[str, Array]]:
        """Rules, each with the numbers of some points that break it."""
        low, high = self._area
        outside = ~((points > low) & (points < high)).all(axis=1)
        yield f"is not within the area, from {low.tolist()} to {high.tolist()}", np.flatnonzero(outside)
        (x, y), (boxes, clashes) = points.T, self._clashes(tool)
        (left, bottom), (right, top) = boxes.transpose(1, 2, 0)[..., None]
        near = (left < x) & (x < right) & (bottom < y) & (y < top)
        for index in np.flatnonzero(near.any(axis=1)):
            (what, gaps, loose), which = clashes[index], np.flatnonzero(near[index])
            yield f"overlaps {what}", which[gaps(points[which]) < self._hair * (-1 if loose else 1)]

    def _find_clashes(self, tool: str) -> tuple[Array, list[tuple[str, "_Gaps", bool]]]:
        """For each piece of the tool and each obstacle: a box around the places where they could meet, and the test."""
        pieces = tool_pieces(self._scene, tool)
        boxes = (self._boxes - _boxes(pieces)[:, None, ::-1]).reshape(-1, 2, 2)
        return boxes, [(what, _Gaps(own, other), loose) for own in pieces for what, other, loose in self._obstacles]


def _obstacles(layout: Layout) -> Iterator[tuple[str, Piece, bool]]:
    """Each piece, with what to call it and whether it can move."""
    for name, thing in layout.description.things.items():
        if name in layout.description.bodies and name != PLACED:
            yield from ((name, piece, name in layout.movers) for piece in layout.placed(name))
            inside = (piece.placed(frame_of(thing, 2), layout.centre(name)) for piece in layout.interior(name))
            yield from ((f"the inside of {name}", piece, name in layout.movers) for piece in inside)
        elif getattr(thing, "barred", False):
            yield from ((f"the barred region {name}", piece, False) for piece in layout.placed(name))


def _boxes(pieces: Sequence[Piece]) -> Array:
    """By piece, the lower left and upper right corners."""
    return np.array([(p.corners.min(axis=0) - p.radius, p.corners.max(axis=0) + p.radius) for p in pieces])


@dataclass(frozen=True)
class _Gaps:
    """For each shift of the piece, gives a number that is negative if it then overlaps the obstacle."""

    piece: Piece
    obstacle: Piece

    def __call__(self, shifts: Array) -> Array:
        for ball, other, sign in ((self.piece, self.obstacle, 1), (self.obstacle, self.piece, -1)):
            if ball.radius:
                return distances(ball.centre + sign * shifts, other) - ball.radius
        axes, offsets = self._separating
        return np.asarray((shifts @ axes + offsets).max(axis=1))

    @functools.cached_property
    def _separating(self) -> tuple[Array, Array]:
        axes = np.concatenate([self.obstacle.normals, -self.piece.normals]).T
        return axes, (self.piece.corners @ axes).min(axis=0) - (self.obstacle.corners @ axes).max(axis=0)


def distances(points: Array, piece: Piece) -> Array:
    """From each point to a piece; 0 inside a polygon."""
    if piece.radius:
        return np.asarray(np.linalg.norm(points - piece.centre, axis=1) - piece.radius)
    offsets, edges = points[:, None] - piece.corners, np.roll(piece.corners, -1, axis=0) - piece.corners
    shares = np.clip((offsets * edges).sum(axis=2) / (edges * edges).sum(axis=1), 0, 1)
    nearest = np.linalg.norm(offsets - shares[..., None] * edges, axis=2).min(axis=1)
    return np.where(((offsets * piece.normals).sum(axis=2) > 0).any(axis=1), nearest, 0)
