"""Contact points of boxes in space. Normals point from the second box to the first."""

import itertools
from typing import NamedTuple

from simmel.physics.engine.formulas import Vec, formula
from simmel.physics.engine.lanes import Lanes, Mask, fill, maximum, minimum, sqrt, where
from simmel.physics.engine.state import NEVER
from simmel.physics.engine.stepped.state import GRAZE
from simmel.physics.engine.vectors import (
    apply,
    columns,
    cross,
    direction,
    dot,
    lower,
    pick,
    sign,
    total,
    unapply,
    upper,
)

_PARALLEL = 1e-3
"""Two edges whose squared sine is below this give no axis of their own."""


class _Face(NamedTuple):
    """A face of a box: its outward normal, its two axes, and the box's half sides along all three."""

    normal: Vec
    u: Vec
    v: Vec
    half: Vec

    def or_if(self, mask: Mask, other: "_Face") -> "_Face":
        return _Face(*(pick(mask, theirs, ours) for ours, theirs in zip(self, other, strict=True)))


def _best_face(frame: Vec, half: Vec, towards: Vec, scores: list[Lanes]) -> tuple[_Face, Lanes]:
    """Of the three faces on the side of `towards`, the one with the highest score."""
    axes, heights = columns(frame), unapply(frame, towards)
    faces = [
        _Face(axes[i] * sign(heights[i]), axes[i - 2], axes[i - 1], Vec([half[i], half[i - 2], half[i - 1]]))
        for i in range(3)
    ]
    face, best = faces[0], scores[0]
    for other, score in zip(faces[1:], scores[1:], strict=True):
        face, best = face.or_if(score > best, other), maximum(score, best)
    return face, best


def _reach(frame: Vec, half: Vec, axis: Vec) -> Lanes:
    return total(abs(dot(own, axis)) * side for own, side in zip(columns(frame), half.parts, strict=True))


@formula
def nearest_on_box(centre: Vec, frame: Vec, half: Vec, point: Vec) -> tuple[Vec, Lanes]:
    """The direction in which a point gets away from the box, and its distance, which is negative inside."""
    local = unapply(frame, point - centre)
    outward, distance = direction(local - lower(upper(local, -half), half))
    face, depth = _best_face(frame, half, point - centre, [abs(local[i]) - half[i] for i in range(3)])
    return pick(depth > 0, apply(frame, outward), face.normal), where(depth > 0, distance, depth)


@formula
def face_gap(offset: Vec, frame: Vec, half: Vec, other_frame: Vec, other_half: Vec) -> tuple[Lanes, tuple[Vec, ...]]:
    """The face of a box that another, at this offset, is furthest outside of: that distance, and the face."""
    gaps = [
        abs(dot(offset, axis)) - half[i] - _reach(other_frame, other_half, axis)
        for i, axis in enumerate(columns(frame))
    ]
    face, gap = _best_face(frame, half, offset, gaps)
    return gap, tuple(face)


@formula
def edge_gap(offset: Vec, frame_a: Vec, half_a: Vec, frame_b: Vec, half_b: Vec) -> tuple[Lanes, Vec, Vec]:
    """The widest gap across an edge of each box, the first being at this offset: the gap, and the two edges."""
    axes_a, axes_b, local = columns(frame_a), columns(frame_b), unapply(frame_a, offset)
    c = [[dot(a, b) for b in axes_b] for a in axes_a]
    best, edge_a, edge_b = fill(offset[0], -NEVER), axes_a[0], axes_b[0]
    for i, j in itertools.product(range(3), repeat=2):
        reach = half_a[i - 2] * abs(c[i - 1][j]) + half_a[i - 1] * abs(c[i - 2][j])
        reach += half_b[j - 2] * abs(c[i][j - 1]) + half_b[j - 1] * abs(c[i][j - 2])
        square = c[i - 1][j] * c[i - 1][j] + c[i - 2][j] * c[i - 2][j]
        gap = (abs(local[i - 1] * c[i - 2][j] - local[i - 2] * c[i - 1][j]) - reach) / sqrt(maximum(square, _PARALLEL))
        better = (gap > best) & (square > _PARALLEL)
        best, edge_a, edge_b = (
            where(better, gap, best),
            pick(better, axes_a[i], edge_a),
            pick(better, axes_b[j], edge_b),
        )
    return best, edge_a, edge_b


@formula
def edge_point(
    centre_a: Vec, frame_a: Vec, half_a: Vec, centre_b: Vec, frame_b: Vec, half_b: Vec, edge_a: Vec, edge_b: Vec
) -> tuple[Vec, Vec]:
    """The normal across two edges, and where the first is nearest to the second."""
    normal = direction(cross(edge_a, edge_b))[0]
    normal *= sign(dot(normal, centre_a - centre_b))

    def corner(centre: Vec, frame: Vec, half: Vec, towards: Vec) -> Vec:
        return centre + apply(
            frame, Vec(sign(x) * side for x, side in zip(unapply(frame, towards).parts, half.parts, strict=True))
        )

    on_a, on_b, cosine = (
        corner(centre_a, frame_a, half_a, -normal),
        corner(centre_b, frame_b, half_b, normal),
        dot(edge_a, edge_b),
    )
    along = dot(on_b - on_a, edge_a - edge_b * cosine) / maximum(1 - cosine * cosine, _PARALLEL)
    start, reach = dot(on_a - centre_a, edge_a), _reach(frame_a, half_a, edge_a)
    return normal, on_a + edge_a * (minimum(maximum(start + along, -reach), reach) - start)


@formula
def face_points(
    centre: Vec,
    normal: Vec,
    u: Vec,
    v: Vec,
    half: Vec,
    other_centre: Vec,
    other_frame: Vec,
    other_half: Vec,
    slop: Lanes,
) -> tuple[tuple[Vec, Lanes], ...]:
    """The twelve possible corners of the overlap between a face and the other box's facing one, each with its gap.

    One that is no corner in a lane has the gap NEVER there. The face is taken a little wider than it is, so that flush
    edges count as inside it whichever way they round.
    """
    facing, _ = _best_face(other_frame, other_half, -normal, [abs(x) for x in unapply(other_frame, normal).parts])
    origin, frame = centre + normal * half[0], Vec([*u.parts, *v.parts, *normal.parts])
    middle = unapply(frame, other_centre + facing.normal * facing.half[0] - origin)
    first, second = unapply(frame, facing.u * facing.half[1]), unapply(frame, facing.v * facing.half[2])
    limits = half[1] + 0.1 * slop, half[2] + 0.1 * slop
    corners = [middle + first + second, middle - first + second, middle - first - second, middle + first - second]
    found = [point for i in range(4) for point in _clipped(corners[i - 1], corners[i], limits)]
    found += [_under(Vec([limits[0] * x, limits[1] * y]), middle, first, second) for x in (-1, 1) for y in (-1, 1)]
    overlaps = (
        side + _reach(other_frame, other_half, axis) - abs(dot(other_centre - centre, axis))
        for axis, side in ((u, half[1]), (v, half[2]))
    )
    meets = minimum(*overlaps) > GRAZE * slop
    return tuple((origin + apply(frame, point), where(valid & meets, point[2], NEVER)) for point, valid in found)


def _clipped(start: Vec, end: Vec, limits: tuple[Lanes, Lanes]) -> list[tuple[Vec, Mask]]:
    """Where an edge comes over the face, and where it leaves, unless it ends there and the next edge starts."""
    enters, leaves, run = fill(start[0], 0), fill(start[0], 1), end - start
    for axis, limit in enumerate(limits):
        inverse = sign(run[axis]) / maximum(abs(run[axis]), 1e-9 * limit)
        one, other = (-limit - start[axis]) * inverse, (limit - start[axis]) * inverse
        enters, leaves = maximum(enters, minimum(one, other)), minimum(leaves, maximum(one, other))
    return [(start + run * enters, enters < leaves), (start + run * leaves, (enters < leaves) & (leaves < 1))]


def _under(corner: Vec, middle: Vec, first: Vec, second: Vec) -> tuple[Vec, Mask]:
    """The point of the facing face that lies over one of this face's corners, and whether there is one."""
    x, y, inverse = corner[0] - middle[0], corner[1] - middle[1], 1 / (first[0] * second[1] - first[1] * second[0])
    a, b = (x * second[1] - y * second[0]) * inverse, (y * first[0] - x * first[1]) * inverse
    return middle + first * a + second * b, (abs(a) < 1) & (abs(b) < 1)
