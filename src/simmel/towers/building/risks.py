"""The chance that a part-built tower falls, by noisy simulation."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from simmel.core.estimates import Estimate
from simmel.core.estimation import estimate
from simmel.core.interventions import NOTHING
from simmel.core.model import Sampling
from simmel.physics.scene import Scene
from simmel.towers.building.moves import Move
from simmel.towers.building.site import Mask, Site, bit, linked, members

_KEPT = ("kind", "duration", "gravity", "step", "bounce_threshold", "solver", "sleep", "approximation")
_ONLY_IF_MOVABLE = {"mass", "density", "damping", "velocity", "spin", "noise"}


@dataclass
class Risks:
    """Each group of blocks is simulated once, under the target scene's noise. A block in a hand is fixed."""

    site: Site
    sampling: Sampling
    estimates: dict[tuple[Mask, int | None], Estimate] = field(default_factory=dict)

    def of(self, move: Move) -> tuple[float, float]:
        """That what the block leaves behind falls, or what it joins; and the standard error."""
        parts = [self._estimate(*own) for own in self._disturbed(move)]
        standing = math.prod(own.distribution.get("false", 0.0) for own in parts)
        return 1 - standing, math.hypot(*(own.standard_error for own in parts))

    def _disturbed(self, move: Move) -> Iterator[tuple[Mask, int | None]]:
        site, found = self.site, dict[tuple[Mask, int | None], None]()
        stages = [(move.lifted, linked(site.neighbours, bit(move.source)), move.holding)]
        if move.destination is not None:
            stages.append((move.after.filled, 1 << move.destination, move.after.held))
        for filled, around, held in stages:
            for stack in site.stacks(filled, around):
                found[stack, held if stack & bit(held) else None] = None
        return (own for own in found if own[0] != bit(own[1]))

    def _estimate(self, stack: Mask, held: int | None) -> Estimate:
        if (stack, held) not in self.estimates:
            quantity = self.scene(stack, held).forecast("count_fell() > 0", {}, NOTHING)
            self.estimates[stack, held] = estimate([quantity], self.sampling)[0]
        return self.estimates[stack, held]

    def scene(self, stack: Mask, held: int | None) -> Scene:
        site, whole = self.site, self.site.target.description
        bodies: dict[str, Any] = {}
        for place in members(stack | site.ground):
            own, name = site.layouts[place].description if place < site.places else whole, site.bodies[place].name
            body = own.bodies[name].model_dump(
                exclude_unset=True, warnings=False, exclude=_ONLY_IF_MOVABLE if place == held else None
            )
            bodies[name] = body | {"fixed": True} if place == held else body
        content = whole.model_dump(exclude_unset=True, warnings=False, include={*_KEPT, "material", "noise"})
        if surfaces := content.get("noise", {}).pop("leaving_bodies", None):
            content["noise"]["leaving_bodies"] = [name for name in surfaces if name in bodies] or None
        return Scene(content | {"bodies": bodies})
