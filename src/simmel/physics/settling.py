"""How far perceptual noise leaves a body above its place in a pile. Dropping into that place is not a fall."""

import functools
from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np

from simmel.core.expressions import Values
from simmel.physics.format.shapes import bounds
from simmel.physics.format.support import upward
from simmel.physics.packing import Layout

if TYPE_CHECKING:
    from simmel.physics.world import World


class Settling:
    """For bodies that rest on something in the starting layout. A place moves with the sizes of those beneath it."""

    def __init__(self, world: "World", layout: Layout) -> None:
        self._world, self._layout, self._up = world, layout, upward(layout.description)
        self._axes = "xyz"[: len(self._up)]
        self._beneath: dict[str, list[str]] = {}
        if any(map(self._is_unsettled, layout.movers)):
            for upper, lower in layout.supports:
                if not any(f"{upper}.{key}" in layout.description.priors for key in ("position", self._axes[-1])):
                    self._beneath.setdefault(upper, []).append(lower)

    def hovering(self, row: Callable[[int], Values]) -> dict[str, Values]:
        """The height of each such body's start above its place, or 0. `row` reads the samples' state."""
        world, hovering, raised_top = self._world, {}, dict[str, Values]()
        for name, half_height in self._half_heights.items():
            size = world.row(name, self._layout.size_field)
            growth = half_height * (row(size) / world.template[size] - 1) if self._is_resized(name) else np.zeros(1)
            base = functools.reduce(np.maximum, (raised_top.get(lower, np.zeros(1)) for lower in self._beneath[name]))
            raised_top[name] = base + 2 * growth
            raised = sum(
                up * (row(world.row(name, f"start_{axis}")) - world.template[world.row(name, axis)])
                for up, axis in zip(self._up, self._axes, strict=True)
            )
            hovering[name] = np.maximum(raised - base - growth, 0)
        return hovering

    @functools.cached_property
    def _half_heights(self) -> dict[str, float]:
        """From the bottom up."""
        layout = self._layout
        names = sorted(self._beneath, key=lambda name: layout.centre(name)[: len(self._up)] @ self._up)
        return {name: float(np.ptp(bounds(layout.placed(name)), axis=0) @ np.abs(self._up)) / 2 for name in names}

    def _is_resized(self, name: str) -> bool:
        scene = self._layout.description
        return bool(scene.noise_of(scene.bodies[name], "size"))

    def _is_unsettled(self, name: str) -> bool:
        scene = self._layout.description
        body = scene.bodies[name]
        lifted = np.any(self._up * scene.spread_of(body, "position"))
        return bool(lifted or scene.noise_of(body, "angle") or self._is_resized(name))
