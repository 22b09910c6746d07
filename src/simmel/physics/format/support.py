"""Which bodies rest on which, from their shapes and where they are."""

from collections.abc import Collection, Iterable, Mapping
from typing import TYPE_CHECKING

import numpy as np

from simmel.physics.engine.machine import Array
from simmel.physics.format.description import Description
from simmel.physics.format.shapes import Piece, bounds, depth

if TYPE_CHECKING:
    from simmel.physics.packing import Layout

NEAR = 0.15
"""A gap of up to this many of the upper body's sizes is contact. Other engines leave such a skin around shapes."""
UPWARD = 0.1
"""A contact bears weight if its normal has at least this upward part."""

Placed = Mapping[str, list[Piece]]


def upward(scene: Description) -> Array:
    """The unit vector against gravity, or zero if there is none."""
    return np.asarray(-np.array(scene.gravity) / (np.linalg.norm(scene.gravity) or 1))


def supports(layout: "Layout", placed: Placed | None = None) -> list[tuple[str, str]]:
    """Each movable body, paired with each body that it rests on: at the start, unless they are `placed` elsewhere."""
    if not (up := upward(layout.description)).any():
        return []
    placed = placed or {name: layout.placed(name) for name in layout.description.bodies}
    names, (lows, highs) = list(placed), map(np.array, zip(*map(bounds, placed.values()), strict=True))
    found = []
    for name in layout.movers:
        own, near = names.index(name), NEAR * layout.solids[name].size
        around = np.flatnonzero(np.minimum(highs[own] - lows, highs - lows[own]).min(axis=1) > -near)
        found += [(name, names[i]) for i in around if i != own and _rests(placed[name], placed[names[i]], near, up)]
    return found


def _rests(upper: list[Piece], lower: list[Piece], near: float, up: Array) -> bool:
    """Whether they touch, and would overlap more if the first sank a little."""
    sinking = near / 100
    return any(
        (now := depth(a, b)) > -near and depth(a.placed(np.eye(len(up)), -sinking * up), b) > now + UPWARD * sinking
        for a in upper
        for b in lower
    )


def resting_on(pairs: Collection[tuple[str, str]], bases: Iterable[str]) -> list[str]:
    """The bodies that rest on the bases, directly or through others."""
    bases = set(bases)
    reached = set(bases)
    while more := {upper for upper, lower in pairs if lower in reached} - reached:
        reached |= more
    return sorted(reached - bases)
