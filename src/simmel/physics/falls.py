"""What fell, which way and how far."""

import functools
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

import numpy as np

from simmel.core.expressions import Values

if TYPE_CHECKING:
    from simmel.physics.outcomes import Ending

_FALL = 0.5
"""A fall is a drop of this many sizes: a quarter of its least width. A tipping 2:1 brick drops twice that."""


def length(parts: Iterable[Values]) -> Values:
    return functools.reduce(np.hypot, parts)


def displacement(end: "Ending", name: str) -> list[Values]:
    return [end.body(name, axis) - end.body(name, f"start_{axis}") for axis in "xyz"]


def dropped(end: "Ending", name: str) -> Values:
    """The furthest that its centre was below where it started."""
    return end.body(name, "drop") / np.maximum(length(end.gravity), 1e-300)


def fell(end: "Ending", name: str) -> Values:
    return np.asarray(dropped(end, name) > _FALL * end.size(name))


def _sideways(end: "Ending", name: str) -> list[Values]:
    """A fallen body's displacement at right angles to gravity. It is zero for any other."""
    down, moved = [part / np.maximum(length(end.gravity), 1e-300) for part in end.gravity], displacement(end, name)
    along = sum(part * axis for part, axis in zip(moved, down, strict=True))
    return [np.where(fell(end, name), part - along * axis, 0) for part, axis in zip(moved, down, strict=True)]


def shift(axis: int, end: "Ending", names: Sequence[str]) -> Values:
    """The mean sideways displacement of those that fell, or 0 if none did."""
    fallen = sum(fell(end, name) for name in names)
    return np.asarray(sum(_sideways(end, name)[axis] for name in names) / np.maximum(fallen, 1))


def direction(end: "Ending", names: Sequence[str]) -> Values:
    """Of the shift, in degrees anticlockwise from x. It is NaN if nothing fell."""
    x, y = shift(0, end, names), shift(1, end, names)
    return np.where(sum(fell(end, name) for name in names), np.degrees(np.arctan2(y + 0.0, x)), np.nan)


def distance(end: "Ending", names: Sequence[str]) -> Values:
    """The furthest sideways that any fell."""
    return functools.reduce(np.maximum, (length(_sideways(end, name)) for name in names))
