"""From a scene, the paths of its bodies and some random numbers to one run of the particles."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from simmel.core import randomness
from simmel.physics.engine.machine import Array
from simmel.physics.particles.basin import Basin
from simmel.physics.particles.description import STEEPEST, LiquidDescription
from simmel.physics.particles.flowing import Setup, flow
from simmel.physics.particles.packing import check_work
from simmel.physics.uncertainty.chance import Chance

POSE = ("x", "y", "angle", "present", "friction")
_JITTER = 0.05
"""With noise in its position, each of a liquid's particles is also out of place by an SD of up to so many spacings."""

Draws = Mapping[tuple[str, str], Array]
"""By liquid and stream, for each sample: a normal draw, or for "motion" and "particles" a key."""


def draw(scene: LiquidDescription, onsets: Mapping[str, float], chance: Chance) -> Draws:
    """Noise in how a liquid starts applies only if it is noisy from the start."""
    found: dict[tuple[str, str], Array] = {}
    for name, onset in onsets.items():
        streams = [key for key in ("viscosity", "friction_angle") if scene.liquid_noise(name, key)]
        for key, prefix in (("position", ""), ("velocity", "v")) if onset <= 0 else ():
            sds = np.broadcast_to(scene.liquid_noise(name, key), 2)
            streams += [prefix + axis for axis, sd in zip("xy", sds, strict=True) if sd]
        keys = ["motion"] * bool(scene.liquid_noise(name, "heading")) + ["particles"] * bool({"x", "y"} & {*streams})
        found |= {(name, stream): chance.normal(f"{name}.{stream}") for stream in streams}
        found |= {(name, stream): chance.bits(f"{name}.{stream}") for stream in keys}
    return found


class Leg(NamedTuple):
    """Some ticks of a run. `frames` has x, y, vx and vy by tick and particle; `touches` is by tick, liquid and body."""

    ticks: Array
    frames: Array
    touches: Array


@dataclass(frozen=True)
class Sample:
    """One run.

    Attributes:
        liquids: those that are present.
        poses: of each body and region, by tick and `POSE`.
        drawn: the sample's own entry of each of `Draws`.
        onsets: the tick at which each noisy liquid becomes so.
    """

    scene: LiquidDescription
    basin: Basin
    liquids: list[str]
    poses: Mapping[str, Array]
    ticks: int
    step: float
    sound: float
    drawn: Mapping[tuple[str, str], float]
    onsets: Mapping[str, int]

    @property
    def bodies(self) -> list[str]:
        """Fixed ones come last, so that a particle which is crushed against one does not go through it."""
        bodies = self.scene.bodies
        return sorted(bodies, key=lambda name: (bodies[name].fixed, not bodies[name].script, name))

    def members(self, liquid: str) -> slice:
        """Which particles are of a liquid."""
        counts = [self.basin.particles[name].shape[1] for name in self.liquids]
        place = self.liquids.index(liquid)
        return slice(sum(counts[:place]), sum(counts[: place + 1]))

    def _normal(self, liquid: str, key: str) -> Array:
        """By tick: an offset that starts with the noise."""
        offset = self.drawn.get((liquid, key), 0) * self.scene.liquid_noise(liquid, key)
        return np.asarray(offset * (np.arange(self.ticks + 1) >= self.onsets.get(liquid, 0)))

    def viscosity(self, liquid: str) -> Array:
        return np.asarray(self.scene.liquids[liquid].viscosity * np.exp(self._normal(liquid, "viscosity")))

    def friction_angle(self, liquid: str) -> Array:
        return np.clip(self.scene.liquids[liquid].friction_angle + self._normal(liquid, "friction_angle"), 0, STEEPEST)

    def _turns(self, liquid: str) -> Array:
        if (liquid, "motion") not in self.drawn:
            return np.zeros(self.ticks + 1)
        turns = randomness.normal(int(self.drawn[liquid, "motion"]), "turns", ticks := range(self.ticks + 1))
        sd = math.radians(self.scene.liquid_noise(liquid, "heading")) * math.sqrt(self.step)
        return np.asarray(sd * turns * (np.array(ticks) >= self.onsets[liquid]))

    def _start(self, liquid: str) -> Array:
        def offset(key: str, prefix: str) -> Array:
            draws = [self.drawn.get((liquid, prefix + axis), 0) for axis in "xy"]
            return np.asarray(np.multiply(self.scene.liquid_noise(liquid, key), draws))

        points = self.basin.particles[liquid]
        if (liquid, "particles") in self.drawn:
            sd = min(_JITTER * self.basin.spacing, max(self.scene.liquid_noise(liquid, "position")))
            jitter = sd * randomness.normal(int(self.drawn[liquid, "particles"]), "jitter", range(points.size))
            points = self.basin.shifted(liquid, offset("position", ""), jitter.reshape(2, -1))
        velocity = offset("velocity", "v") + (self.scene.liquids[liquid].velocity or 0)
        return np.concatenate([points, np.broadcast_to(velocity[:, None], points.shape)])

    @property
    def _units(self) -> tuple[Array, Array]:
        """The kernel's zero and its unit, for x, y, vx and vy."""
        middle, spacing = self.basin.particles[self.liquids[0]].mean(axis=1), self.basin.spacing
        return np.append(middle, [0, 0])[:, None], spacing / np.array([[1], [1], [self.step], [self.step]])

    @property
    def setup(self) -> Setup:
        (zero, unit), spacing, step, bodies = self._units, self.basin.spacing, self.step, self.bodies
        starts, edges = list(map(self._start, self.liquids)), [self.basin.edges[name] for name in bodies]
        poses = np.zeros((self.ticks + 1, len(bodies), len(POSE)))
        for place, name in enumerate(bodies):
            poses[:, place] = self.poses[name]
        poses[..., :2], poses[..., 4] = (poses[..., :2] - zero[:2, 0]) / spacing, np.sqrt(poses[..., 4])
        densities, (pull_x, pull_y) = np.array(list(map(self.scene.density_of, self.liquids))), self.scene.gravity
        viscosities, angles, turns = (
            np.column_stack(list(map(read, self.liquids)))[:-1]
            for read in (self.viscosity, self.friction_angle, self._turns)
        )
        return Setup(
            start=(np.hstack(starts) - zero) / unit,
            liquids=np.repeat(np.arange(len(starts)), [own.shape[1] for own in starts]),
            edges=np.concatenate([np.zeros((0, 5)), *edges]),
            owners=np.repeat(np.arange(len(edges)), [len(own) for own in edges]),
            poses=poses,
            gravity=(pull_x * step**2 / spacing, pull_y * step**2 / spacing),
            sound=float(self.sound * step / spacing),
            masses=densities / densities.max(),
            viscosities=viscosities * step / spacing**2,
            strengths=np.sin(np.radians(angles)),
            turns=turns,
        )

    def legs(self, stops: Array | None = None) -> Iterator[Leg]:
        """In the scene's own units: the given ticks, or all from 0."""
        if not self.liquids:
            return
        setup, (zero, unit), tick = self.setup, self._units, 0
        check_work(self.ticks * setup.physics(slice(None)).steps, len(setup.liquids))
        for frames, touches in flow(setup):
            ticks = (
                np.arange(tick, tick + len(frames))
                if stops is None
                else stops[(tick <= stops) & (stops < tick + len(frames))]
            )
            if len(ticks):
                yield Leg(ticks, frames[ticks - tick] * unit + zero, touches[ticks - tick])
            tick += len(frames)
