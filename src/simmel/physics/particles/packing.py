"""The layout of a scene with liquids, and how stiff they must be."""

import functools
import itertools
import math
from collections.abc import Iterator
from typing import cast

import numpy as np
import shapely

from simmel.core.errors import SimmelError
from simmel.physics.format.shapes import origin_of
from simmel.physics.packing import Layout
from simmel.physics.particles.basin import Basin
from simmel.physics.particles.description import LiquidDescription
from simmel.physics.particles.flowing import COURANT, DIFFUSION
from simmel.physics.rigging import Rigging

MOST_STEPS, MOST_WORK = 5_000_000, 20_000_000_000
"""Of one run: its steps, and those times its particles."""
_FEWEST_TICKS, _LONGEST_TICK, _TURN = 200, 0.02, 3
"""In a tick, a script turns a body by at most the last of these, in degrees."""
_LONGEST_WAIT = 5_000_000
"""Particles times steps in a tick, during which Ctrl-C is not heard."""
_DEPTHS, _SPEEDS = 7, 3
"""Sound is at least so many times as fast as a wave on the liquid, and as anything falls or moves. So the liquid is
squeezed by 1% on average at rest, and by about 10% in the hardest impact."""


class LiquidLayout(Layout):
    """The engine holds the bodies alone, of which none need be movable."""

    @property
    def scene(self) -> LiquidDescription:
        return cast(LiquidDescription, self.description)

    @functools.cached_property
    def rigging(self) -> Rigging:
        return Rigging(self)

    @functools.cached_property
    def basin(self) -> Basin:
        """With the bodies where the file puts them."""
        poses = {name: np.append(self.centre(name), self.bodies["angle"][self.index[name]]) for name in self.names}
        return Basin(self.scene, self.solids, poses)

    @functools.cached_property
    def smallest_size(self) -> float:
        return min((self.solids[name].size for name in self.movers), default=self.basin.spacing / 2)

    @functools.cached_property
    def step(self) -> float:
        """A tick, in which the particles take as many steps as they need."""
        legs = [seconds / max(1, degrees / _TURN) for _, seconds, _, degrees in _legs(self.scene)]
        own = min(self.description.duration / _FEWEST_TICKS, _LONGEST_TICK, *legs)
        step = self.description.step or min(own, Layout(self.description).step if self.movers else own)
        return min(step, _LONGEST_WAIT / self._rate / self.scene.particles)

    def sound(self, scene: LiquidDescription) -> float:
        """For a variant of the scene. It follows the file, so it stays the same if a body is removed or nudged."""
        basin, pull = self.basin, math.hypot(*scene.gravity)
        heights = shapely.get_coordinates(list(basin.areas.values())) @ basin.up
        lowest = (shapely.get_coordinates(list(basin.walls.values())) @ basin.up).min(initial=heights.min())
        depth = max(*(np.ptp(shapely.get_coordinates(area) @ basin.up) for area in basin.areas.values()), 0)
        speeds = [math.hypot(*getattr(own, "velocity", ())) for own in scene.things.values()]
        for name, seconds, way, degrees in _legs(scene):
            radius = self.solids[name].extent + math.hypot(*self.solids[name].centre)
            speeds.append((way + math.radians(degrees) * radius) / seconds)
        fall = 2 * pull * min(heights.max() - lowest, pull * scene.duration**2 / 2)
        wave = math.sqrt(pull * max(depth, basin.spacing * math.sqrt(scene.particles) / 2))
        return max(
            _DEPTHS * wave,
            _SPEEDS * math.sqrt(max(speeds) ** 2 + fall),
            _FEWEST_TICKS * basin.spacing / scene.duration / 4,
        )

    @functools.cached_property
    def usual_sound(self) -> float:
        return self.sound(self.scene)

    @property
    def _rate(self) -> float:
        """About how many steps the particles take in a second."""
        viscosity, spacing = max(liquid.viscosity for liquid in self.scene.liquids.values()), self.basin.spacing
        return self.usual_sound / spacing / COURANT + viscosity / spacing**2 / DIFFUSION

    def check_length(self) -> None:
        count = sum(points.shape[1] for points in self.basin.particles.values())
        check_work(self.scene.duration * self._rate, count)
        super().check_length()

    def check_overlaps(self) -> None:
        if self.movers:
            super().check_overlaps()


def check_work(steps: float, particles: int) -> None:
    if steps > MOST_STEPS or steps * particles > MOST_WORK:
        raise SimmelError(
            f"liquids: a run would take {steps:,.0f} steps of {particles:,} particles, but the limit is {MOST_STEPS:,} "
            f"steps, and {MOST_WORK:.0e} for the two multiplied. Lower `particles`, the duration, the viscosity or "
            "the speeds. Viscosity is in the scene's length squared per second"
        )


def _legs(scene: LiquidDescription) -> Iterator[tuple[str, float, float, float]]:
    """Each leg of a script: the body, and the seconds, distance and degrees that it takes."""
    for name, body in scene.bodies.items():
        poses = [(0.0, origin_of(body, 2), cast(float, body.angle))]
        for point in body.script or ():
            _, place, angle = poses[-1]
            turn = angle if point.angle is None else cast(float, point.angle)
            poses.append((point.time, np.array(point.position or place), turn))
        for (start, here, old), (end, there, new) in itertools.pairwise(poses):
            yield name, end - start, math.dist(here, there), abs(new - old)
