"""What an intervention does to the engine's state."""

import dataclasses
import functools
import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from simmel.core.errors import SimmelError, located, unknown
from simmel.core.interventions import Intervention
from simmel.core.schema import number
from simmel.physics.engine.machine import Machine
from simmel.physics.engine.state import MOTION_NOISE, Body
from simmel.physics.forces import altered_fields
from simmel.physics.format.description import PLACED, Description
from simmel.physics.format.soft_bodies import members
from simmel.physics.format.things import Form
from simmel.physics.interventions import removal_noise
from simmel.physics.interventions.drivers import Slot, dials_of, drivers_of, slots_of
from simmel.physics.stage import Stage
from simmel.physics.uncertainty.chance import Chance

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


Offset = tuple[str | Slot, str, np.ndarray]
"""What to add to one field of one thing, in each sample."""


class Jitter(NamedTuple):
    """Normal noise on one field of one thing, drawn from the stream of that name."""

    thing: str | Slot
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
            with located(argument):
                check_removable(scene, names)
        if scene.wholes:
            object.__setattr__(self, "intervention", _in_parts(self.after.description, intervention))
        if intervention.time >= scene.duration:
            raise SimmelError(f"time: the scene ends at {scene.duration:g} s, before {intervention.time:g} s")
        if intervention.time:
            self._check_pins()
        if self.after is not self.before and intervention.time:
            self._check_midway()

    def _check_pins(self) -> None:
        """A pin would snap a body back from anywhere else at a speed that only the step decides."""
        scene, intervention = self.after.description, self.intervention
        moved = {thing for thing, field in self.forced if field in ("x", "y", "z", "angle")}.union(intervention.change)
        for name, joint in scene.joints.items():
            held = moved.intersection([name, *joint.bodies])
            if held and name not in intervention.remove and joint.holds(intervention.time):
                raise SimmelError(
                    f"time: while {name} holds, {min(held)} can be moved only at the start; remove {name} as well"
                )

    def _check_midway(self) -> None:
        for name in self.intervention.do:
            if name == "place":
                raise SimmelError("do: a tool can be placed only at the start")
            if name.rpartition(".")[2] in ("speed", "heading") and "noise." not in name and name != "jolt.speed":
                raise SimmelError(f"do: {name} can be set only at the start; later, set the velocity")
        old, new = (_structure(stage.layout.machine(()).machine) for stage in (self.before, self.after))
        clocks = {(stage.description.duration, stage.description.step) for stage in (self.before, self.after)}
        if self.before.layout.names != self.after.layout.names or old != new or len(clocks) > 1:
            raise SimmelError(
                "do: kinds, dynamics, what is rough, the duration, the step, shapes and what is fixed "
                "can be set only at the start"
            )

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
    def absent(self) -> list[str | Slot]:
        """What is removed, as the engine has it."""
        layout, removed = self.after.layout, self.intervention.remove
        return [part for name in removed for part in ([name] if name in layout.index else slots_of(layout, name))]

    @functools.cached_property
    def jolted(self) -> list[str]:
        """The bodies that a removal tosses."""
        jolt, removed, time = self.after.description.jolt, self.intervention.remove, self.intervention.time
        if not removed or jolt is None or not jolt.speed.bounds[1]:
            return []
        return removal_noise.jolted_by(self.before if time else self.after, removed, time)

    def kicks(self, chance: Chance) -> Iterator[Offset]:
        return removal_noise.kicks(self.after.description, self.jolted, chance)

    @functools.cached_property
    def sources(self) -> set[str]:
        """The things that are removed or made physically different. Setting a value to what it was changes nothing."""
        before, after, sources = self.before, self.after, {*self.intervention.remove, *self.jolted}
        if after is before:
            return sources
        if self.intervention.time:
            sources |= {thing for thing, _ in self.forced}
        sources |= {str(jitter.thing) for jitter in self._own_noise() if jitter.sd}
        old, new = before.description, after.description
        if old.wholes and old.springs.keys() != new.springs.keys():
            raise SimmelError("do: an imagined rope or soft body must keep its beads and ties; remove a link instead")
        if (old.gravity, old.bounce_threshold) != (new.gravity, new.bounce_threshold):
            sources |= set(after.layout.free)
        if PLACED in new.bodies and PLACED not in old.bodies:
            return sources | {PLACED} | replace(self, before=self._with_tool).sources
        sources |= {name for name in new.substances if old.things[name] != new.things[name]}
        sources |= {name for name in new.teleports if new.teleports[name].bodies != old.teleports[name].bodies}
        sources |= {name for name in new.things if after.layout.rigging and _make_up(old, name) != _make_up(new, name)}
        sources |= {name for name in {*drivers_of(old), *drivers_of(new)} if _driver(old, name) != _driver(new, name)}
        sources |= altered_fields(old, new)
        physical = [field for field in Body.fields if field not in _NOISE_FIELDS]
        same_order = before.layout.bodies[[before.layout.index[name] for name in after.layout.names]]
        differs = same_order[physical] != after.layout.bodies[physical]
        return sources | {after.layout.names[index] for index in np.flatnonzero(differs)}

    @functools.cached_property
    def delays(self) -> dict[str, float]:
        """For each link that only lets go at another time, the first moment at which that makes a difference."""
        old, new = self.before.description.links, self.after.description.links
        return {
            name: min(link.until or math.inf, old[name].until or math.inf)
            for name, link in new.items()
            if name in old and link.until != old[name].until and vars(link) == vars(old[name]) | {"until": link.until}
        }

    @property
    def _with_tool(self) -> Stage:
        """The scene as it was, but for the tool, so that the two can be compared thing by thing."""
        bodies = {**self.before.content["bodies"], PLACED: self.after.content["bodies"][PLACED]}
        return type(self.before)({**self.before.content, "bodies": bodies}, at_start=False)

    @functools.cached_property
    def jitters(self) -> list[Jitter]:
        """The noise that comes with the intervention itself."""
        changed = self.intervention.change if self.intervention.amount == "moderate" else ()
        moves = [
            Jitter(part, field, _MODERATE * unit, f"change/{name}.{'xy'[axis]}")
            for name in changed
            for part, field, unit, axis in self._dials(name)
        ]
        return moves + [jitter for jitter in self._own_noise() if jitter.sd]

    def nudges(self, samples: range) -> Iterator[Offset]:
        """The thing, the field and the offsets of a slight change. Samples take the directions in turn."""
        if self.intervention.amount == "slight":
            slight = _SLIGHT_IF_STEPPED if self.after.layout.rigging else _SLIGHT
            for count, name in enumerate(self.intervention.change, start=1):
                angle = count + 2 * math.pi / NUDGES * (np.array(samples) % NUDGES)
                for part, field, unit, axis in self._dials(name):
                    yield part, field, slight * unit * (np.sin if axis else np.cos)(angle)

    def _dials(self, name: str) -> list[tuple[str | Slot, str, float, int]]:
        """What `change` varies, its unit, and which of two draws it takes. A stacked body stays at its height."""
        layout, scene = self.after.layout, self.after.description
        if name not in layout.index:
            return [(*dial, 0) for dial in dials_of(layout, name)]
        stacked = any(name in pair for pair in self._supports)
        axes = [axis for axis in range(2) if not (stacked and abs(scene.gravity[axis]) == math.hypot(*scene.gravity))]
        return [(name, "xy"[axis], self._size(name), axis) for axis in axes]

    @functools.cached_property
    def _supports(self) -> list[tuple[str, str]]:
        return self.after.layout.supports if self.after.layout.rigging else []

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
    return [np.asarray(table).tobytes() for table in (*(t for t in tables if isinstance(t, np.ndarray)), *machine.ties)]


def check_removable(scene: Description, names: Iterable[str]) -> None:
    known = [*scene.wholes, *scene.things, *drivers_of(scene)]
    for name in sorted(set(names).difference(known)):
        raise unknown("body", name, known)


def _in_parts(scene: Description, intervention: Intervention) -> Intervention:
    """Removing a rope or a soft body removes its beads and springs. Changing it changes its beads."""
    parts = {name: members(name, whole) for name, whole in scene.wholes.items()}
    remove = [part for name in intervention.remove for table in parts.get(name, [[name]]) for part in table]
    change = [part for name in intervention.change for part in parts.get(name, [[name]])[0]]
    return dataclasses.replace(intervention, remove=tuple(remove), change=tuple(change))


def _make_up(scene: Description, name: str) -> list[object]:
    """What the engine's record of a body leaves out."""
    thing = scene.things[name]
    return [
        scene.approximation,
        *(getattr(thing, key, None) for key in (*Form.model_fields, "sticky", "approximation", "interior")),
    ]


def _driver(scene: Description, name: str) -> object:
    owner, _, script = name.partition(".")
    return scene.bodies[owner].script if script else {**scene.links, **scene.pushes, **scene.forces}[name]
