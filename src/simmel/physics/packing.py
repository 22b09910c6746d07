"""From a scene's description to the engine's arrays."""

import functools
import math
from dataclasses import dataclass, field
from types import SimpleNamespace
from typing import Any

import numpy as np

from simmel.core.errors import SimmelError
from simmel.physics.description import Body, Description, Region, Teleport
from simmel.physics.engine.geometry import separation
from simmel.physics.engine.machine import BODY, Array, Machine
from simmel.physics.engine.state import REGION, SOLID, TELEPORT

MOST_TICKS = 1_000_000
_USUAL_STEP, _CROWDED_STEP, _CROWD = 0.05, 0.02, 20
"""Among more than `_CROWD` movable bodies a shorter step is faster, since fewer pairs are near in each."""
_FEWEST_TICKS = 100
_SAG = 0.002
"""Gravity times the step squared is kept below this share of the smallest radius."""
_LARGEST_TURN = 0.25
"""The SD of one tick's heading noise, in radians, is kept below this."""
_LARGEST_DRAG = 0.1

Watched = tuple[tuple[str, str], ...]


@dataclass(frozen=True)
class Layout:
    """Where each thing is in the engine's state: movable bodies first, and then by name.

    So the order of a file cannot change even the rounding of a result.
    """

    description: Description
    _machines: dict[Watched, tuple[Machine, dict[tuple[str, str], int]]] = field(default_factory=dict)
    _templates: dict[tuple[int, int], Array] = field(default_factory=dict)

    @functools.cached_property
    def movers(self) -> list[str]:
        return sorted(self.description.movers)

    @functools.cached_property
    def names(self) -> list[str]:
        scene = self.description
        return self.movers + sorted(scene.bodies.keys() - self.movers) + sorted({**scene.regions, **scene.teleports})

    @functools.cached_property
    def index(self) -> dict[str, int]:
        return {name: index for index, name in enumerate(self.names)}

    @functools.cached_property
    def bodies(self) -> Array:
        """The engine's `Body` records at the start, with no noise and apart from what depends on the step."""
        scene, records = self.description, np.zeros(len(self.names), BODY)
        things = scene.things
        for record, name in zip(records, self.names, strict=True):
            thing = things[name]
            record["x"], record["y"] = thing.position
            record["radius"], record["angle"], record["present"] = thing.circle or 0, math.radians(thing.angle), 1
            record["half_width"], record["half_height"] = (side / 2 for side in thing.box or (0, 0))
            record["cos"], record["sin"] = _cos_and_sin(thing.angle)
            record["by_centre"] = isinstance(thing, Region) and thing.by == "centre"
            if isinstance(thing, Teleport):
                record["exit_x"], record["exit_y"] = thing.exit
            if isinstance(thing, Body):
                _pack_body(record, scene, thing)
        records["bounced_at"] = records["jumped_at"] = -1
        return records

    @functools.cached_property
    def smallest_radius(self) -> float:
        return float(self.bodies["radius"][: len(self.movers)].min())

    @functools.cached_property
    def step(self) -> float:
        """The longest step at which noise, gravity and damping are accurate. Collisions are exact at any step."""
        scene, pull = self.description, math.hypot(*self.description.gravity)
        if scene.step:
            return scene.step
        heading, damping = self.bodies["heading_noise"].max(), self.bodies["damping"].max()
        return float(
            min(
                _USUAL_STEP if len(self.movers) <= _CROWD else _CROWDED_STEP,
                scene.duration / _FEWEST_TICKS,
                math.sqrt(_SAG * self.smallest_radius / pull) if pull else math.inf,
                (_LARGEST_TURN / heading) ** 2 if heading > 1 else math.inf,
                _LARGEST_DRAG / damping if damping > 1 else math.inf,
            )
        )

    @property
    def region_pairs(self) -> Watched:
        return tuple((mover, region) for mover in self.movers for region in sorted(self.description.regions))

    def machine(self, watched: Watched) -> tuple[Machine, dict[tuple[str, str], int]]:
        """The engine for this scene, keeping the history of the watched pairs; and the index of each history."""
        if watched not in self._machines:
            self._machines[watched] = self._build_machine(watched)
        return self._machines[watched]

    def _build_machine(self, watched: Watched) -> tuple[Machine, dict[tuple[str, str], int]]:
        scene, solids = self.description, len(self.description.bodies)
        roles = np.full((len(self.movers), len(self.names)), -1)
        roles[:, :solids] = np.where(np.tri(len(self.movers), solids, dtype=bool), -1, SOLID)
        for first, second in watched:
            if second in scene.regions or second in scene.teleports:
                roles[self.index[first], self.index[second]] = REGION
        tracked = list(watched)
        for name, teleport in sorted(scene.teleports.items()):
            for mover in sorted(self.movers if teleport.bodies is None else teleport.bodies):
                roles[self.index[mover], self.index[name]] = TELEPORT
                tracked.append((mover, name))
        histories = {pair: index for index, pair in enumerate(dict.fromkeys(tracked))}
        history = np.full_like(roles, -1)
        for (first, second), index in histories.items():
            history[self.index[first], self.index[second]] = index
        firsts, seconds = np.nonzero(roles >= 0)
        boxed = self.bodies["half_width"][seconds] > 0
        pairs = np.column_stack([firsts, seconds, roles[firsts, seconds], boxed, history[firsts, seconds]])
        return Machine(len(self.names), len(self.movers), len(histories), pairs.astype(np.int64)), histories

    def ticks(self, step: float, moment: float) -> int:
        """The fewest ticks of at most `step` that fill the duration and, if a few more can, put one at `moment`."""
        duration = self.description.duration
        fewest = max(1, math.ceil(duration / step - 1e-9))
        if not moment or self.description.step:
            return fewest
        counts = np.arange(fewest, fewest + 1000)
        misses = np.abs(np.round(counts * moment / duration) / counts - moment / duration)
        return int(counts[np.maximum(misses, 1e-12).argmin()])

    def template(self, machine: Machine, ticks: int) -> Array:
        """The state at time 0."""
        if (machine.rows, ticks) not in self._templates:
            self._templates[machine.rows, ticks] = self._build_template(machine, ticks)
        return self._templates[machine.rows, ticks].copy()

    def _build_template(self, machine: Machine, ticks: int) -> Array:
        scene, template = self.description, machine.blank()
        clock, bodies, _ = machine.fields(template)
        step, pull = scene.duration / ticks, math.hypot(*scene.gravity)
        clock["last_tick"], clock["step"] = ticks, step
        clock["gravity_x"], clock["gravity_y"] = scene.gravity
        # A resting body gains up to pull * step of speed in a tick. It must not bounce, nor lose touch for that long.
        clock["bounce_threshold"] = max(scene.bounce_threshold or 0, 3 * pull * step)
        clock["slack"], clock["creep"] = pull * step**2 / 4, pull * step / 1000
        bodies[:] = self.bodies
        decay = bodies["damping"] * step
        bodies["early_drag"] = np.divide(-np.expm1(-decay), decay, out=np.ones_like(decay), where=decay > 0)
        bodies["late_drag"] = np.exp(-decay) / bodies["early_drag"]
        return template

    def gaps(self, mover: int, others: slice | int, x: Array, y: Array) -> tuple[Array, Array, Array]:
        """The gap and its normal between a movable body, at offsets (x, y), and other things: by the engine's code."""
        a, b = (
            SimpleNamespace(**{key: self.bodies[key][which] for key in BODY.names or ()}) for which in (mover, others)
        )
        uncompiled: Any = separation
        gap, nx, ny = uncompiled.py_func(a, b, True, x, y)
        return gap, nx, ny

    def check_length(self) -> None:
        if self.description.duration > MOST_TICKS * self.step:
            raise SimmelError(
                f"duration: {self.description.duration:g} s at a step of {self.step:.3g} s is more than the limit of "
                f"{MOST_TICKS:,} steps. Strong gravity, heading noise or damping shortens the default step"
            )

    def check_overlaps(self) -> None:
        """Refuse a movable body that starts more than a quarter of its width inside another."""
        x, y, radius = self.bodies["x"], self.bodies["y"], self.bodies["radius"]
        solids = slice(len(self.description.bodies))
        for name in self.description.movers:
            mover = self.index[name]
            depth = -self.gaps(mover, solids, x[mover] - x[solids], y[mover] - y[solids])[0]
            depth[mover] = 0
            if depth.max() > radius[mover] / 2 * (1 + 1e-9):
                raise SimmelError(
                    f"bodies.{name}.position: {name} and {self.names[int(depth.argmax())]} overlap by "
                    f"{depth.max():.4g}, which is more than a quarter of {name}'s width ({2 * radius[mover]:g})"
                )


def _cos_and_sin(degrees: float) -> tuple[float, float]:
    """Exact at right angles, so that a box turned by one is the same as one with its sides swapped."""
    cos, sin = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
    return (round(cos), round(sin)) if degrees % 90 == 0 else (cos, sin)


def _pack_body(record: Any, scene: Description, body: Body) -> None:
    record["friction"], record["restitution"] = (scene.material_of(body, key) for key in ("friction", "restitution"))
    if body.fixed:
        return
    mass, radius = scene.mass_of(body), body.circle or 0
    if not mass * radius**2 > 1e-100:
        raise SimmelError(f"bodies: a radius of {radius:g} with a mass of {mass:g} is too small to simulate")
    record["vx"], record["vy"] = body.velocity
    record["spin"], record["damping"] = math.radians(body.spin), scene.material_of(body, "damping")
    record["inverse_mass"], record["inverse_inertia"] = 1 / mass, 2 / (mass * radius**2)
    record["heading_noise"] = math.radians(scene.noise_of(body, "heading"))
    record["direction_noise"] = math.radians(scene.noise_of(body, "bounce_direction"))
    record["strength_noise"] = scene.noise_of(body, "bounce_strength")
