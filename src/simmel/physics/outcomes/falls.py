"""What fell, which way and how far."""

import functools
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from simmel.core.expressions import Values

if TYPE_CHECKING:
    from simmel.physics.outcomes.terms import Ending

_FALL = 0.5
"""A fall is a drop of this many sizes: a quarter of its least width. A tipping 2:1 brick drops twice that."""
_STRAIGHT = 0.02
"""A body that goes fewer sizes than this sideways fell straight down. So rounding gives no fall a direction."""


def length(parts: Iterable[Values]) -> Values:
    return functools.reduce(np.hypot, parts)


def displacement(end: "Ending", name: str) -> list[Values]:
    return [end.body(name, axis) - end.body(name, f"start_{axis}") for axis in "xyz"]


def dropped(end: "Ending", name: str) -> Values:
    """The furthest that its centre was below where it started, or below its place in a pile if noise lifted it."""
    drop = end.body(name, "drop") / np.maximum(length(end.gravity), 1e-300)
    return np.maximum(drop - end.hovering.get(name, 0), 0)


def fell(end: "Ending", name: str) -> Values:
    return np.asarray(dropped(end, name) > _FALL * end.size(name))


class Scatter(NamedTuple):
    """How some bodies fell.

    Attributes:
        fallen: how many did.
        x, y: their mean displacement at right angles to gravity; 0 if none fell.
        distance: the furthest that any went that way.
    """

    fallen: Values
    x: Values
    y: Values
    distance: Values

    @property
    def direction(self) -> Values:
        """In degrees anticlockwise from x. It is NaN if nothing fell, or if the fall went to no side."""
        return np.where(np.hypot(self.x, self.y), np.degrees(np.arctan2(self.y + 0.0, self.x)), np.nan)


def scatter(end: "Ending", names: Sequence[str]) -> Scatter:
    down = np.array(end.gravity) / np.maximum(length(end.gravity), 1e-300)
    fallen = np.array([fell(end, name) for name in names])
    moved = np.where(fallen[:, None], [displacement(end, name) for name in names], 0)
    sideways, count = moved - (moved * down).sum(axis=1, keepdims=True) * down, fallen.sum(axis=0)
    least = _STRAIGHT * np.array([end.size(name) for name in names])
    sideways = np.where((np.linalg.norm(sideways, axis=1) < least)[:, None], 0, sideways)
    x, y, _ = sideways.sum(axis=0) / np.maximum(count, 1)
    return Scatter(count, x, y, np.linalg.norm(sideways, axis=1).max(axis=0))
