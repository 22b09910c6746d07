"""What an intervention does to the engine's state."""

import functools
import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from simmel.core.errors import SimmelError, located, unknown
from simmel.core.interventions import Intervention
from simmel.core.schema import number
from simmel.physics.description import Description, Form, Joint, Push, Spring
from simmel.physics.engine.machine import Machine
from simmel.physics.engine.state import MOTION_NOISE, Body
from simmel.physics.stage import Stage

_MOTION = {
    "position": ("x", "y", "z"),
    "velocity": ("vx", "vy", "vz"),
    **{field: (field,) for field in ("x", "y", "z", "vx", "vy", "vz")},
    "spin": ("spin", "spin_y", "spin_z"),
    **dict.fromkeys(("angle", "quaternion"), ("angle",)),
}
"""Properties that change as a scene runs, and the engine's fields behind them."""
_NOISE_FIELDS = (*MOTION_NOISE, "leaving_mean", "leaving_sd", "leaving_cut", "marked")

_MODERATE, _SLIGHT = 1 / 3, 1e-5
"""How far `change` moves a body, in radii. The first is an SD: 10 px for a 30 px ball in Gerstenberg et al. (2021)."""
_SLIGHT_IF_STEPPED = 0.05
"""The stepped solver's contacts are right only to a small share of a size, so a slight change must be well above that.
"""
NUDGES = 4
"""A slight change is tried in this many directions, none of them along an axis or a diagonal."""


class Jitter(NamedTuple):
    """Normal noise on one field of one thing, drawn from the stream of that name."""

    thing: str
    field: str
    sd: float
    stream: str


@dataclass(frozen=True)
class Changes:
    """An intervention, checked against a scene."""

    before: Stage
    intervention: Intervention

    def __post_init__(self) -> None:
        scene, intervention = self.before.description, self.intervention
        for argument, names in (("remove", intervention.remove), ("change", intervention.change)):
            for name in set(names) - scene.things.keys():
                with located(argument):
                    raise unknown("body", name, scene.things)
        if intervention.time >= scene.duration:
            raise SimmelError(f"time: the scene ends at {scene.duration:g} s, before {intervention.time:g} s")
        if self.after is not self.before and intervention.time:
            self._check_midway()

    def _check_midway(self) -> None:
        for name in self.intervention.do:
            if name.rpartition(".")[2] in ("speed", "heading") and "noise." not in name:
                raise SimmelError(f"do: {name} can be set only at the start; later, set the velocity")
        old, new = (_structure(stage.layout.machine(()).machine) for stage in (self.before, self.after))
        clocks = {(stage.description.duration, stage.description.step) for stage in (self.before, self.after)}
        if self.before.layout.names != self.after.layout.names or old != new or len(clocks) > 1:
            raise SimmelError("do: the duration, the step, shapes and what is fixed can be set only at the start")

    @functools.cached_property
    def after(self) -> Stage:
        return self.before.edited(self.intervention.do, at_start=not self.intervention.time)

    @functools.cached_property
    def forced(self) -> list[tuple[str, str]]:
        """The things and fields of motion that `do` names outright."""
        named = (name.partition(".") for name in self.intervention.do)
        things = self.after.description.things
        return [(thing, field) for thing, _, key in named if thing in things for field in _MOTION.get(key, ())]

    @functools.cached_property
    def sources(self) -> set[str]:
        """The things that are removed or made physically different. Setting a value to what it was changes nothing."""
        before, after, sources = self.before, self.after, set(self.intervention.remove)
        if after is before:
            return sources
        if self.intervention.time:
            sources |= {thing for thing, _ in self.forced}
        sources |= {jitter.thing for jitter in self._own_noise() if jitter.sd}
        old, new = before.description, after.description
        if (old.gravity, old.bounce_threshold) != (new.gravity, new.bounce_threshold):
            sources |= set(new.movers)
        sources |= {name for name in new.teleports if new.teleports[name].bodies != old.teleports[name].bodies}
        sources |= {name for name in new.things if after.layout.rigging and _make_up(old, name) != _make_up(new, name)}
        physical = [field for field in Body.fields if field not in _NOISE_FIELDS]
        same_order = before.layout.bodies[[before.layout.index[name] for name in after.layout.names]]
        differs = same_order[physical] != after.layout.bodies[physical]
        return sources | {after.layout.names[index] for index in np.flatnonzero(differs)}

    @functools.cached_property
    def jitters(self) -> list[Jitter]:
        """The noise that comes with the intervention itself."""
        changed = self.intervention.change if self.intervention.amount == "moderate" else ()
        moves = [
            Jitter(name, axis, _MODERATE * self._size(name), f"change/{name}.{axis}")
            for name in changed
            for axis in "xy"
        ]
        return moves + [jitter for jitter in self._own_noise() if jitter.sd]

    def nudges(self, samples: range) -> Iterator[tuple[str, str, np.ndarray]]:
        """The thing, the field and the offsets of a slight change. Samples take the directions in turn."""
        if self.intervention.amount == "slight":
            slight = _SLIGHT_IF_STEPPED if self.after.layout.rigging else _SLIGHT
            for count, name in enumerate(self.intervention.change, start=1):
                angle = count + 2 * math.pi / NUDGES * (np.array(samples) % NUDGES)
                yield name, "x", slight * self._size(name) * np.cos(angle)
                yield name, "y", slight * self._size(name) * np.sin(angle)

    def _size(self, name: str) -> float:
        layout = self.after.layout
        return (
            layout.solids[name].size
            if name in layout.movers or layout.bodies["radius"][layout.index[name]]
            else layout.smallest_size
        )

    def _own_noise(self) -> Iterator[Jitter]:
        for name, spread in self.intervention.noise.items():
            thing, _, key = name.partition(".")
            if (
                thing not in self.after.description.movers
                or key not in _MOTION
                or key in ("angle", "quaternion", "spin")
            ):
                raise SimmelError(f"noise: {name} cannot be noisy; a movable body's position and velocity can")
            fields = _MOTION[key][: self.after.description.dimension]
            with located(f"noise: {name}"):
                sds = [number(sd, {}) for sd in (spread if isinstance(spread, list) else [spread] * len(fields))]
                if len(sds) != len(fields) or min(sds) < 0:
                    raise SimmelError("needs one SD, or one for each axis, and none negative")
            yield from (Jitter(thing, field, sd, f"do/{thing}.{field}") for field, sd in zip(fields, sds, strict=True))


def _structure(machine: Machine) -> list[bytes]:
    tables = vars(machine.assembly).values() if machine.assembly else [machine.pairs]
    return [table.tobytes() for table in tables if isinstance(table, np.ndarray)]


def _make_up(scene: Description, name: str) -> list[object]:
    """What the engine's record of a body leaves out: its shape, its script, and what is tied to it or pushes it."""
    thing = scene.things[name]
    acting: list[Joint | Spring | Push] = [*scene.links.values(), *scene.pushes.values()]
    own = [getattr(thing, key, None) for key in (*Form.model_fields, "script", "sticky", "approximation")]
    return [*own, scene.approximation, *(entry for entry in acting if name in (entry.bodies or scene.movers))]
