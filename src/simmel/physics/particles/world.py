"""A world with liquids. The engine runs its bodies, and the particles then flow among their paths."""

import dataclasses
import functools
import math
from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING, TypeVar, cast

import numpy as np

from simmel.core.errors import SimmelError
from simmel.physics.counterfactuals.influence import Event
from simmel.physics.engine.machine import Array, Decided, Output, Precision
from simmel.physics.interventions.changes import Changes
from simmel.physics.interventions.drivers import Slot
from simmel.physics.particles.basin import Basin
from simmel.physics.particles.description import LiquidDescription
from simmel.physics.particles.flowing import CrushedError, compile_kernel
from simmel.physics.particles.gauges import KINDS, Gauge, measure
from simmel.physics.particles.packing import LiquidLayout
from simmel.physics.particles.samples import POSE, Leg, Sample, draw
from simmel.physics.particles.scripts import scripted_frames
from simmel.physics.particles.terms import LiquidOutcomes
from simmel.physics.stage import Stage
from simmel.physics.uncertainty.chance import Chance, Demands
from simmel.physics.world import Conditions, World

if TYPE_CHECKING:
    import pandas as pd

Result = TypeVar("Result")

_GAUGES = 2**40
"""Rows from here on are not the engine's. Each stands for a gauge."""
_RETRY_SOUND = 4
"""A sample that diverges is run again with sound this much faster, and so with a step this much shorter."""
_TABLE_FRAMES = 101
_LATER = ("velocity", "vx", "vy", "spin")


class LiquidWorld(World):
    """To the rest of the scene's code, what is measured of a liquid is just more rows of the state."""

    chunk, gains_by_stopping = 4, False

    def __init__(self, conditions: Conditions) -> None:
        changes = conditions.changes
        self.scene = cast(LiquidDescription, changes.after.description)
        _check(changes, self.scene)
        self.liquids = [name for name in self.scene.substances if name not in changes.intervention.remove]
        self._onsets = {name: time for name, time in conditions.onsets.items() if name in self.liquids}
        rest = {name: time for name, time in conditions.onsets.items() if name not in self.scene.liquids}
        super().__init__(conditions._replace(onsets=rest))
        self._names = KINDS, self.scene.substances, sorted(self.scene.things)

    def gauge_row(self, gauge: Gauge) -> int:
        places = [names.index(name) for names, name in zip(self._names, gauge, strict=True)]
        return _GAUGES + int(np.ravel_multi_index(places, list(map(len, self._names))))

    def _gauge(self, row: int) -> Gauge:
        places = np.unravel_index(row - _GAUGES, list(map(len, self._names)))
        return Gauge(*(names[int(place)] for names, place in zip(self._names, places, strict=True)))

    def row(self, thing: str | Slot, field: str) -> int:
        if isinstance(thing, str) and thing in self.scene.liquids:
            return self.gauge_row(Gauge(field, thing, thing))
        return super().row(thing, field)

    @functools.cached_property
    def demands(self) -> Demands:
        draw(self.scene, self._onsets, demands := super().demands)
        return demands

    @functools.cached_property
    def cases(self) -> int | None:
        return None if draw(self.scene, self._onsets, Chance(0, range(1))) else super().cases

    @functools.cached_property
    def _refined(self) -> World:
        return World(self.conditions)._refined

    def warm_up(self) -> None:
        if self.layout.movers:
            super().warm_up()
        compile_kernel()

    @functools.cached_property
    def precision(self) -> Precision:
        return super().precision if self.layout.movers else np.float64

    def _attempt(
        self, chance: Chance, template: Array, stops: Array, wanted: Array, log_size: int, decided: Decided | None
    ) -> Output:
        if self.layout.movers:
            return super()._attempt(chance, template, stops, wanted, log_size, decided)
        start, turn = self._prepared(chance, template)[0], self._turning_point
        frames = scripted_frames(self, start, stops, wanted, {row: (turn, new) for row, new in self._midway.items()})
        return Output(frames, np.zeros((0, 2), np.int64), np.zeros((0, 2)))

    def watch(self, chance: Chance, stops: Array, rows: Iterable[int], decided: Decided | None = None) -> Array:
        wanted = np.fromiter(rows, np.int64)
        frames, ours = np.zeros((len(stops), len(wanted), len(chance.samples))), wanted >= _GAUGES
        if not ours.all():
            frames[:, ~ours] = super().watch(chance, stops, wanted[~ours])
        gauges = list(map(self._gauge, wanted[ours].tolist()))
        for index, sample in enumerate(self.samples(chance, int(stops[-1])) if gauges else ()):
            frames[:, ours, index] = retried(sample, lambda own: measure(own, gauges, stops))
        return frames

    def trace(self, seed: int, samples: range, frames: int, rows: Iterable[int]) -> tuple[Array, Output]:
        stops = np.append(np.arange(0, self.ticks, math.ceil(self.ticks / (frames - 1))), self.ticks)
        _, log = super().trace(seed, samples, 2, [])
        return stops * self.step, log._replace(frames=self.watch(Chance(seed, samples), stops, rows))

    def other_events(self, seed: int, sample: int) -> list[Event]:
        """A liquid's contact with a body lasts from its first touch to its last. Liquids are in touch all along."""
        (own,) = self.samples(Chance(seed, range(sample, sample + 1)), self.ticks)
        events = [Event(0, self.scene.duration, a, b, "contact") for a in own.liquids for b in own.liquids if a < b]
        touches = retried(own, lambda run: [leg.touches for leg in run.legs()])
        for place, liquid in enumerate(own.liquids):
            for body, series in zip(own.bodies, np.concatenate(touches)[:, place].T, strict=True):
                times = (np.flatnonzero(series) * self.step).tolist()
                events += [Event(times[0], times[-1], liquid, body, "contact")] if times else []
        return events

    def film(self, seed: int, sample: int, frames: int) -> tuple[Sample, Leg]:
        """One sample's particles, at up to so many even times from start to end."""
        (own,) = self.samples(Chance(seed, range(sample, sample + 1)), self.ticks)
        stops = np.unique(np.linspace(0, self.ticks, min(frames, self.ticks + 1)).round().astype(np.int64))

        def keep(run: Sample) -> Leg:
            legs = list(run.legs(stops))
            empty = Leg(stops, np.zeros((len(stops), 4, 0)), np.zeros((len(stops), 0, 0)))
            return Leg(*map(np.concatenate, zip(*legs, strict=True))) if legs else empty

        return own, retried(own, keep)

    def table(self, seed: int) -> "pd.DataFrame":
        """The first sample's particles over time."""
        import pandas as pd

        sample, (ticks, frames, _) = self.film(seed, 0, _TABLE_FRAMES)
        names = [name for name in sample.liquids for _ in sample.basin.particles[name].T]
        labels = {"liquid": np.tile(names, len(ticks)), "particle": np.tile(range(len(names)), len(ticks))}
        motion = {field: frames[:, row].ravel() for row, field in enumerate(("x", "y", "vx", "vy"))}
        return pd.DataFrame({"time": np.repeat(ticks * self.step, len(names)), **labels, **motion})

    def samples(self, chance: Chance, ticks: int) -> Iterator[Sample]:
        """Each is ready to run for so many ticks."""
        names, ticks = self.layout.names, max(ticks, 1)
        rows = [self.row(name, field) for name in names for field in POSE]
        paths = super().watch(chance, np.arange(ticks + 1), rows)
        paths = paths.reshape(ticks + 1, len(names), len(POSE), len(chance.samples))
        hidden, draws = chance.values(self.priors), draw(self.scene, self._onsets, chance)
        onsets = {name: math.ceil(time / self.step - 1e-9) for name, time in self._onsets.items()}
        for index in range(len(chance.samples)):
            poses = {name: _steadied(paths[:, place, :, index]) for place, name in enumerate(names)}
            scene, basin, sound = self._setting({name: own[index] for name, own in hidden.items()}, poses)
            drawn = {stream: own[index] for stream, own in draws.items()}
            yield Sample(scene, basin, self.liquids, poses, ticks, self.step, sound, drawn, onsets)

    def _setting(self, hidden: dict[str, float], poses: dict[str, Array]) -> tuple[LiquidDescription, Basin, float]:
        """A sample's own scene. Its geometry is worked out anew only if it differs from the file's."""
        layout = cast(LiquidLayout, self._first.layout)
        scene = cast(LiquidDescription, self._first.hidden.described(hidden)) if hidden else layout.scene
        if hidden and _geometry(scene) != _geometry(layout.scene):
            layout = LiquidLayout(scene)
        sound = layout.sound(scene) if hidden else layout.usual_sound
        starts = {name: poses[name][0, :3] for name in scene.bodies}
        usual = np.column_stack([layout.bodies["position"][:, :2], layout.bodies["angle"]])
        moved = any((abs(pose - usual[layout.index[name]]) > 1e-6 * abs(pose)).any() for name, pose in starts.items())
        return scene, Basin(scene, layout.solids, starts) if moved else layout.basin, sound


class LiquidStage(Stage):
    schema, reader, packer, runner = LiquidDescription, LiquidOutcomes, LiquidLayout, LiquidWorld


def retried(sample: Sample, run: Callable[[Sample], Result]) -> Result:
    for sound in (sample.sound, _RETRY_SOUND * sample.sound):
        try:
            return run(dataclasses.replace(sample, sound=sound))
        except CrushedError:
            continue
    raise SimmelError(
        "a rollout diverged, even at a shorter step: a liquid was crushed. Look for a body that squeezes it with no "
        "way out, or strikes it far faster than anything starts"
    )


def _geometry(scene: LiquidDescription) -> list[object]:
    makeup = {"viscosity", "friction_angle", "density", "velocity", "friction", "restitution", "mass", "script"}
    things = [{key: value for key, value in thing if key not in makeup} for thing in scene.things.values()]
    return [scene.gravity, scene.particles, *things]


def _steadied(path: Array) -> Array:
    """With no jump in the angle, and nothing moving once it has gone."""
    path = np.column_stack([path[:, :2], np.unwrap(path[:, 2]) if np.ptp(path[:, 2]) else path[:, 2], path[:, 3:]])
    path[path[:, 3] <= 0, :3] = path[max(0, int(path[:, 3].sum()) - 1), :3]
    return path


def _check(changes: Changes, scene: LiquidDescription) -> None:
    intervention = changes.intervention
    for name in set(intervention.change) & scene.liquids.keys():
        raise SimmelError(f"{name} is a liquid, which can be removed but not nudged; name bodies as causes")
    for name in (*intervention.do, *intervention.remove, *intervention.change) if intervention.time else ():
        owner, _, key = name.partition(".")
        if owner in scene.liquids or (
            name not in intervention.remove and (key not in _LATER or owner not in scene.movers)
        ):
            raise SimmelError(
                f"time: in a scene with liquids, {name} can be changed only at the start. "
                "Later, a body can be removed or given a velocity"
            )
