"""Packing a scene for the game solver, which shares the stepped solver's bodies, parts and sensors."""

import dataclasses
import functools
from collections.abc import Mapping
from typing import TYPE_CHECKING

import numpy as np

from simmel.core.errors import SimmelError
from simmel.physics.engine.game.state import Couple
from simmel.physics.engine.machine import Array
from simmel.physics.engine.stepped.assembly import Assembly
from simmel.physics.format.description import Description
from simmel.physics.format.shapes import Piece
from simmel.physics.rigging import Rigging

if TYPE_CHECKING:
    from simmel.physics.packing import Layout

MOST_COUPLES = 50_000
_SLOP = 0.01
"""Unless the file says, bodies may stay inside each other by this share of the smallest size."""
_KEPT, _KEPT_FOR = 0.9, 1 / 60
"""So much of the overlap beyond that is left after so many seconds."""
_TOLERANCE = 0.005
"""Passes stop once they change speeds by less than this share of what a typical force adds in a tick."""


class GameRigging(Rigging):
    def __init__(self, layout: "Layout") -> None:
        if beyond := _beyond_game(layout.description):
            raise SimmelError(f'solver: "game" takes only free bodies in the plane, but the scene has {beyond}')
        super().__init__(layout)
        moving = sum(name in layout.movers for name, _ in self.pieces)
        if (couples := moving * (len(self.pieces) - (moving + 1) / 2)) > MOST_COUPLES:
            raise SimmelError(
                f'solver: "game" takes up to {MOST_COUPLES:,} pairs of convex parts that could meet, not {couples:,.0f}'
            )

    @functools.cached_property
    def substeps(self) -> int:
        """It has none. This makes its default step the stepped solver's for one or two bodies."""
        return 3

    def assembly(self, histories: Mapping[tuple[str, str], int]) -> tuple[Assembly, list[tuple[str, Piece]]]:
        assembly, pieces = super().assembly(histories)
        owners, movers = assembly.part_of[: assembly.solid_parts, 0], len(self.layout.movers)
        firsts, seconds = np.nonzero((owners[:, None] < owners) & (owners[:, None] < movers))
        history = np.full((movers, assembly.bodies), -1)
        for (first, second), index in histories.items():
            if second in self.scene.bodies:
                history[self.layout.index[first], self.layout.index[second]] = index
        couples = np.zeros((len(firsts), len(Couple.fields)), np.int64)
        bodies = owners[firsts], owners[seconds]
        couples[:, : Couple.fields["points"]] = np.column_stack([*bodies, history[bodies], firsts, seconds])
        return dataclasses.replace(assembly, couples=couples), pieces

    def _fill_clock(self, clock: Array, step: float) -> None:
        super()._fill_clock(clock, step)
        clock["slack"] = self.scene.slop or _SLOP * self.layout.smallest_size
        clock["recovery"] = 1 - _KEPT ** (step / _KEPT_FOR)
        clock["tolerance"] = _TOLERANCE * (self.pull * step or 0.01 * self.layout.smallest_size / step)
        clock["bounce_threshold"] *= 3  # which here only tells impacts, which get noise, from resting


def _beyond_game(scene: Description) -> str | None:
    bodies = scene.bodies.values()
    reasons = {
        "three dimensions": scene.dimension == 3,
        "joints, springs or pushes": scene.joints or scene.springs or scene.pushes,
        "a script or something sticky": any(
            getattr(thing, "script", None) or getattr(thing, "sticky", False) for thing in scene.things.values()
        ),
        "teleports": scene.teleports,
        "damping": any(scene.material_of(body, "damping") for body in bodies),
        "noise on leaving a body": any(
            (scene.noise_of(body, "leaving_mean"), scene.noise_of(body, "leaving_sd")) != (1, 0) for body in bodies
        ),
        "a bounce_threshold": scene.bounce_threshold,
    }
    return next((reason for reason, applies in reasons.items() if applies), None)
