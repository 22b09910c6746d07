"""From the shapes that a file describes to convex pieces, and their mass."""

import functools
import itertools
import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from simmel.core.errors import SimmelError, located
from simmel.physics.engine.machine import Array
from simmel.physics.format.things import Body, Form, Shape

if TYPE_CHECKING:
    from shapely import Geometry

_ARC_SEGMENTS = 64
"""For a quarter of a circle, where an outline is needed for its mass."""
_HULL_SEGMENTS = 4
_CORNERS = {2: np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]]), 3: np.array(list(itertools.product((-1, 1), repeat=3)))}
_REMEMBERED = 4096
"""So many outlines are kept once worked out, since each intervention on a scene has mostly the same ones."""

Outline = tuple[tuple[float, float], ...]


class Piece(NamedTuple):
    """A ball if it has a radius. Otherwise a polygon, whose corners go anticlockwise, or in space a box."""

    centre: Array
    corners: Array
    frame: Array
    half: Array
    radius: float = 0.0

    @classmethod
    def ball(cls, centre: Array, radius: float) -> "Piece":
        return cls(centre, centre[None], np.eye(len(centre)), 0 * centre, radius)

    @classmethod
    def box(cls, sides: Sequence[float] | Array) -> "Piece":
        half = np.array(sides) / 2
        return cls(0 * half, _CORNERS[len(half)] * half, np.eye(len(half)), half)

    @classmethod
    def polygon(cls, corners: Array) -> "Piece":
        return cls(corners.mean(axis=0), corners, np.eye(2), np.zeros(2))

    def placed(self, frame: Array, position: Array) -> "Piece":
        centre, corners = frame @ self.centre + position, self.corners @ frame.T + position
        return Piece(centre, corners, frame @ self.frame, self.half, self.radius)

    @property
    def normals(self) -> Array:
        """Of the edge that starts at each corner, or of a box's faces. A ball has none."""
        if self.radius or len(self.centre) == 3:
            return self.frame.T[: 0 if self.radius else 3]
        edges = np.concatenate([self.corners[1:], self.corners[:1]]) - self.corners
        return np.asarray(edges[:, ::-1] * [1, -1] / np.hypot(*edges.T)[:, None])


class Solid(NamedTuple):
    """A body along its own axes, with its centre of mass at the origin.

    Attributes:
        centre: where that is, from the `position` in the file, before any turn.
        volume: of the shape itself, even if `pieces` only approximate it.
        inertia: over its mass; a 1 x 1 matrix in the plane.
        size: half of its least width.
    """

    pieces: list[Piece]
    centre: Array
    volume: float
    inertia: Array
    size: float

    @property
    def extent(self) -> float:
        return max(float(np.linalg.norm(piece.corners, axis=1).max()) + piece.radius for piece in self.pieces)


def quaternion_of(form: Form) -> Array:
    """Three angles turn about x, then y, then z, and a single one about z."""
    if form.quaternion:
        return np.asarray(np.array(form.quaternion) / math.hypot(*form.quaternion))
    halves = np.radians(form.angle if isinstance(form.angle, tuple) else (0, 0, form.angle)) / 2
    (a, b, c), (d, e, f) = np.cos(halves), np.sin(halves)
    return np.array([a * b * c + d * e * f, d * b * c - a * e * f, a * e * c + d * b * f, a * b * f - d * e * c])


def frame_of(form: Form, dimension: int) -> Array:
    """The matrix that takes the shape's own axes to the world's."""
    if not form.angle and not form.quaternion:
        return np.eye(dimension)
    return rotation(quaternion_of(form))[:dimension, :dimension]


def rotation(quaternion: Array) -> Array:
    """The matrix of a unit quaternion, or those of many along the first axis."""
    w, axis = quaternion[..., :1, None], quaternion[..., None, 1:]
    outer = axis * axis.swapaxes(-1, -2)
    return np.asarray(
        (w * w - axis @ axis.swapaxes(-1, -2)) * np.eye(3) + 2 * outer + 2 * w * np.cross(np.eye(3), axis)
    )


def solid_of(shape: Shape, dimension: int, approximation: str) -> Solid:
    pieces = pieces_of(shape, dimension)
    volume, centre, inertia = _mass(pieces)
    if approximation != "shape" and (len(pieces) > 1 or approximation == "box"):
        pieces = [_hull(pieces) if approximation == "hull" else _bounding_box(pieces)]
        _, centre, inertia = _mass(pieces)
    if isinstance(shape, Body):
        centre = np.array(shape.centre) if shape.centre else centre
        inertia = np.array([[shape.gyration**2]]) if shape.gyration else inertia
    centred = [piece.placed(np.eye(dimension), -centre) for piece in pieces] if centre.any() else pieces
    return Solid(centred, centre, volume, inertia, _size(pieces))


def pieces_of(form: Form, dimension: int) -> list[Piece]:
    """Along the shape's own axes, from its `position`."""
    if radius := form.circle or form.sphere:
        return [Piece.ball(np.zeros(dimension), radius)]
    if form.box:
        return [Piece.box(form.box)]
    if form.capsule:
        length, radius = form.capsule
        return [
            Piece.box((length, 2 * radius)),
            *(Piece.ball(np.array([end / 2, 0]), radius) for end in (-length, length)),
        ]
    if form.parts:
        pieces = []
        for index, part in enumerate(form.parts):
            with located(f"parts[{index}]"):
                pieces += [
                    p.placed(frame_of(part, dimension), origin_of(part, dimension)) for p in pieces_of(part, dimension)
                ]
        return pieces
    with located("polygon" if form.polygon else "container"):
        return list(_cut_up(tuple(form.polygon or form.container or ()), form.thickness))


def origin_of(form: Form, dimension: int) -> Array:
    return np.array(form.position) if form.position else np.zeros(dimension)


def interior_of(body: Body) -> list[Piece]:
    """The region that a body carries, or else the space that a container holds."""
    import shapely

    if body.interior:
        with located("interior"):
            return list(_cut_up(tuple(body.interior), None))
    return _convex_pieces(shapely.MultiPoint(body.container).convex_hull) if body.container else []


def opening_of(body: Body) -> Piece:
    """A sliver from the last corner of its interior or its container back to the first."""
    corners = np.array(body.interior or body.container)
    along = corners[0] - corners[-1]
    frame = np.column_stack([along, along[::-1] * (-1, 1)])
    return Piece.polygon(Piece.box((1, 1e-3)).corners @ frame.T + corners[-1] + along / 2)


@functools.lru_cache(_REMEMBERED)
def _cut_up(corners: Outline, thickness: float | None) -> list[Piece]:
    return _convex_pieces(_polygon(corners, thickness))


def _polygon(corners: Outline, thickness: float | None) -> "Geometry":
    """With a thickness, the corners are those of a container."""
    import shapely

    if thickness:
        line = shapely.LineString(corners)
        if not line.is_simple or line.is_closed or not line.convex_hull.area:
            raise SimmelError("must be an open line with a bend in it, which does not cross itself")
        return line.buffer(thickness / 2, cap_style="flat", join_style="mitre")
    polygon = shapely.Polygon(corners)
    if polygon.convex_hull.area <= 1e-12 * polygon.length**2:
        raise SimmelError("has zero area")
    if not polygon.is_valid:
        raise SimmelError(f"is self-crossing ({shapely.is_valid_reason(polygon)}); list its corners in order around it")
    return polygon


def _convex_pieces(polygon: Any) -> list[Piece]:
    """Triangles, joined wherever the result is still convex."""
    import shapely

    def is_convex(shape: Any) -> bool:
        return bool(shape.geom_type == "Polygon" and shape.convex_hull.area <= shape.area * (1 + 1e-9))

    waiting = [polygon] if is_convex(polygon) else list(shapely.constrained_delaunay_triangles(polygon).geoms)
    done = []
    while waiting:
        piece = waiting.pop()
        partner = next((other for other in waiting if piece.touches(other) and is_convex(piece.union(other))), None)
        if partner is None:
            done.append(piece)
        else:
            waiting[waiting.index(partner)] = piece.union(partner).convex_hull
    hulls = (shapely.orient_polygons(piece.convex_hull.simplify(1e-9 * piece.length)) for piece in done)
    return [Piece.polygon(np.array(hull.exterior.coords[:-1])) for hull in hulls]


def outline(pieces: Sequence[Piece], segments: int = _ARC_SEGMENTS) -> Any:
    """The union of pieces in the plane, as Shapely has it."""
    import shapely

    shapes = (
        shapely.Point(p.centre).buffer(p.radius, segments) if p.radius else shapely.Polygon(p.corners) for p in pieces
    )
    return shapely.orient_polygons(shapely.union_all(list(shapes)))


def _hull(pieces: list[Piece]) -> Piece:
    if len(pieces[0].centre) == 3:
        raise SimmelError(
            'approximation: in three dimensions a body of several parts can be its "box", but not its hull'
        )
    return _convex_pieces(outline(pieces, _HULL_SEGMENTS).convex_hull)[0]


def bounds(pieces: Sequence[Piece]) -> tuple[Array, Array]:
    lows, highs = zip(
        *((p.corners.min(axis=0) - p.radius, p.corners.max(axis=0) + p.radius) for p in pieces), strict=True
    )
    return np.min(lows, axis=0), np.max(highs, axis=0)


def _bounding_box(pieces: list[Piece]) -> Piece:
    low, high = bounds(pieces)
    return Piece.box(high - low).placed(np.eye(len(low)), (low + high) / 2)


def _size(pieces: list[Piece]) -> float:
    first = pieces[0]
    if len(pieces) == 1 and (first.radius or first.half.any()):
        return first.radius or float(first.half.min())
    axes = np.concatenate([np.eye(len(first.centre)), *(piece.normals for piece in pieces)])
    reaches = np.concatenate([piece.corners @ axes.T + side * piece.radius for piece in pieces for side in (-1, 1)])
    return float(np.ptp(reaches, axis=0).min() / 2)


def _mass(pieces: list[Piece]) -> tuple[float, Array, Array]:
    """The volume, the centre of mass and the inertia over the mass. In the plane, where pieces overlap counts once."""
    first = pieces[0]
    if len(first.centre) == 3:
        return _mass_in_space(pieces)
    if len(pieces) == 1 and first.radius:
        return math.pi * first.radius**2, first.centre, np.array([[first.radius**2 / 2]])
    if len(pieces) == 1 and first.half.any():
        return 4 * float(first.half.prod()), first.centre, np.array([[first.half @ first.half / 3]])
    return _lamina(tuple((piece.corners.tobytes(), piece.radius) for piece in pieces))


@functools.lru_cache(_REMEMBERED)
def _lamina(pieces: tuple[tuple[bytes, float], ...]) -> tuple[float, Array, Array]:
    """Of pieces in the plane, each given by its corners and its radius."""
    corners = ((np.frombuffer(data).reshape(-1, 2), radius) for data, radius in pieces)
    union = outline([Piece.ball(own[0], radius) if radius else Piece.polygon(own) for own, radius in corners])
    centre, second_moment = np.array(union.centroid.coords[0]), 0.0
    for polygon in getattr(union, "geoms", [union]):
        for ring in (polygon.exterior, *polygon.interiors):
            a, b = np.array(ring.coords[:-1]) - centre, np.array(ring.coords[1:]) - centre
            second_moment += (a[:, 0] * b[:, 1] - a[:, 1] * b[:, 0]) @ (a * a + a * b + b * b).sum(axis=1) / 12
    return float(union.area), centre, np.array([[second_moment / union.area]])


def _mass_in_space(pieces: list[Piece]) -> tuple[float, Array, Array]:
    volumes = np.array([4 / 3 * math.pi * p.radius**3 if p.radius else 8 * p.half.prod() for p in pieces])
    centre, spread = volumes @ [piece.centre for piece in pieces] / volumes.sum(), np.zeros((3, 3))
    for piece, share in zip(pieces, volumes / volumes.sum(), strict=True):
        own = piece.frame * (piece.half**2 / 3 + piece.radius**2 / 5) @ piece.frame.T
        spread += share * (own + np.outer(piece.centre - centre, piece.centre - centre))
    return float(volumes.sum()), centre, np.trace(spread) * np.eye(3) - spread


def depth(a: Piece, b: Piece) -> float:
    """How far two pieces would have to move to be apart, by separating axes. It is negative if they are."""
    return overlap_along(a, b)[0]


def overlap_along(a: Piece, b: Piece) -> tuple[float, Array]:
    """Their `depth`, and the unit vector along which the first would have to move."""
    axes = [a.normals, b.normals]
    for ball, other in ((a, b), (b, a)):
        if ball.radius:
            offsets = other.corners - ball.centre
            across = [offsets - np.outer(offsets @ edge, edge) for edge in other.normals[: 3 * (len(a.centre) == 3)]]
            axes += [offsets, *across, np.eye(len(a.centre))]
    if len(a.centre) == 3:
        axes.append(np.cross(a.normals[:, None], b.normals[None]).reshape(-1, 3))
    every = np.concatenate(axes)
    lengths = np.linalg.norm(every, axis=1)
    every = every[lengths > 1e-9] / lengths[lengths > 1e-9, None]
    along_a, along_b = a.corners @ every.T, b.corners @ every.T
    overlaps = np.concatenate([along_b.max(axis=0) - along_a.min(axis=0), along_a.max(axis=0) - along_b.min(axis=0)])
    backwards, axis = divmod(least := int(overlaps.argmin()), len(every))
    return float(overlaps[least]) + a.radius + b.radius, -every[axis] if backwards else every[axis]
