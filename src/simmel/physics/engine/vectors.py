"""Vectors and rotations, in two dimensions or three.

A spin has one component in the plane and three in space. A frame is a rotation matrix, whose columns are a body's axes.
"""

import functools
import math
import operator
from collections.abc import Iterable

from simmel.physics.engine.formulas import Vec, formula
from simmel.physics.engine.lanes import Lanes, Mask, Real, fill, maximum, minimum, rint, sqrt, where

TINY = 1e-30


def total(values: Iterable[Lanes]) -> Lanes:
    return functools.reduce(operator.add, values)


def columns(matrix: Vec) -> list[Vec]:
    size = math.isqrt(len(matrix))
    return [Vec(matrix.parts[start : start + size]) for start in range(0, len(matrix), size)]


def sign(value: Lanes) -> Lanes:
    return where(value < 0, -1, 1)


@formula
def zero(like: Vec) -> Vec:
    return Vec(fill(part, 0) for part in like.parts)


@formula
def pick(mask: Mask, then: Vec, otherwise: Vec) -> Vec:
    return Vec(where(mask, a, b) for a, b in zip(then.parts, otherwise.parts, strict=True))


@formula
def only(mask: Mask, vector: Vec) -> Vec:
    """The vector where the mask is true, and otherwise zero."""
    return pick(mask, vector, zero(vector))


@formula
def dot(a: Vec, b: Vec) -> Lanes:
    return total(x * y for x, y in zip(a.parts, b.parts, strict=True))


@formula
def length(vector: Vec) -> Lanes:
    return abs(vector[0]) if len(vector) == 1 else sqrt(dot(vector, vector))


@formula
def direction(vector: Vec) -> tuple[Vec, Lanes]:
    """A unit vector and the length. With no length it points along the last axis, which is usually up."""
    size = length(vector)
    unit = vector * (1 / maximum(size, TINY))
    return Vec([*unit.parts[:-1], where(size > 0, unit[-1], 1)]), size


@formula
def cross(a: Vec, b: Vec) -> Vec:
    """Of two vectors, which gives a spin, or of a spin and a vector."""
    if len(a) == 1:
        return Vec([-(a[0] * b[1]), a[0] * b[0]])
    if len(a) == 2:
        return Vec([a[0] * b[1] - a[1] * b[0]])
    return Vec(a[(i + 1) % 3] * b[(i + 2) % 3] - a[(i + 2) % 3] * b[(i + 1) % 3] for i in range(3))


@formula
def apply(matrix: Vec, vector: Vec) -> Vec:
    return functools.reduce(
        operator.add, (axis * part for axis, part in zip(columns(matrix), vector.parts, strict=True))
    )


@formula
def unapply(frame: Vec, vector: Vec) -> Vec:
    return Vec(dot(axis, vector) for axis in columns(frame))


@formula
def compose(outer: Vec, inner: Vec) -> Vec:
    return Vec(part for axis in columns(inner) for part in apply(outer, axis).parts)


@formula
def in_frame(frame: Vec, tensor: Vec) -> Vec:
    """A body's inertia, or its inverse, along the world's axes."""
    if len(tensor) == 1:
        return tensor
    return compose(compose(frame, tensor), Vec(frame[3 * (index % 3) + index // 3] for index in range(9)))


@formula
def lower(a: Vec, b: Vec) -> Vec:
    return Vec(map(minimum, a.parts, b.parts))


@formula
def upper(a: Vec, b: Vec) -> Vec:
    return Vec(map(maximum, a.parts, b.parts))


@formula
def grown(vector: Vec, amount: Real) -> Vec:
    return Vec(part + amount for part in vector.parts)


@formula
def last(vector: Vec) -> Lanes:
    return vector[-1]


@formula
def boxes_overlap(low_a: Vec, high_a: Vec, low_b: Vec, high_b: Vec) -> Mask:
    return functools.reduce(maximum, upper(low_a - high_b, low_b - high_a).parts) <= 0


@formula
def turned(arm: Vec, angle: Vec) -> Vec:
    """The arm after a small turn, to second order."""
    first = cross(angle, arm)
    return arm + first + cross(angle, first) * 0.5


@formula
def frame_of(angle: Lanes, quaternion: Vec) -> Vec:
    """From the angle in the plane, where the quaternion has only one component, or from the quaternion in space."""
    if len(quaternion) == 1:
        cos, sin = _cos_and_sin(angle)
        return Vec([cos, sin, -sin, cos])
    w, x, y, z = quaternion.parts
    halves = [0.5 - y * y - z * z, x * y + w * z, x * z - w * y, x * y - w * z, 0.5 - x * x - z * z, y * z + w * x]
    return Vec([*halves, x * z + w * y, y * z - w * x, 0.5 - x * x - y * y]) * 2


@formula
def rotated(vector: Vec, angle: Lanes) -> Vec:
    """About the z axis."""
    cos, sin = _cos_and_sin(angle)
    return Vec([cos * vector[0] - sin * vector[1], sin * vector[0] + cos * vector[1], *vector.parts[2:]])


def _cos_and_sin(angle: Lanes) -> tuple[Lanes, Lanes]:
    """From the series for an eighth of the angle, which is then doubled three times."""
    turns = angle * (1 / math.tau)
    part = (turns - rint(turns)) * (math.tau / 8)
    square, sin, cos = part * part, fill(part, 1), fill(part, 1)
    for order in (10, 8, 6, 4, 2):
        sin, cos = 1 - sin * square * (1 / (order * (order + 1))), 1 - cos * square * (1 / (order * (order - 1)))
    sin = sin * part
    for _ in range(3):
        cos, sin = 1 - 2 * sin * sin, 2 * sin * cos
    return cos, sin


@formula
def spun(quaternion: Vec, angle: Vec) -> Vec:
    """The orientation after a turn about the world's axes. In the plane it is not used, and stays as it is."""
    if len(quaternion) == 1:
        return quaternion
    square = dot(angle, angle)
    half = angle * (0.5 + square * (1 / 24 + square * (1 / 240)))  # tan(angle / 2), along the axis
    w, axis = quaternion[0], Vec(quaternion.parts[1:])
    product = Vec([w - dot(half, axis), *(axis + half * w + cross(half, axis)).parts])
    return pick(square > 0, product * (1 / length(product)), quaternion)
