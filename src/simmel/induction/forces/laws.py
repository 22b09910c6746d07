"""The laws that a theory leaves open, and the scenes in which they are at work."""

import functools
import itertools
import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

import numpy as np

from simmel.core.errors import SimmelError, brief
from simmel.core.priors import Reals
from simmel.induction.forces.description import Scales
from simmel.physics.stage import Stage

MOST_BODIES, MOST_NUMBERS = 12, 40
_RADII = 5
"""By default a force gives so many radii a second squared, at so many radii."""
_STATES = {"force": ("none", "attraction", "repulsion"), "pull": ("none", "pull"), "roughness": ("none", "roughness")}


class Law(NamedTuple):
    """One open question. Its numbers are the `columns` of a hypothesis, in units of `scale`; a mass's is a log."""

    sort: Literal["force", "pull", "roughness", "mass"]
    about: tuple[str, ...]
    scale: float
    columns: range

    @property
    def name(self) -> str:
        return "_".join((self.sort, *self.about))

    @property
    def parameters(self) -> list[str]:
        return [f"{self.name}_{axis}" for axis in "xy"] if self.sort == "pull" else [self.name]

    @property
    def states(self) -> tuple[str, ...]:
        return _STATES.get(self.sort, ())

    def values(self, hypotheses: Reals) -> Reals:
        """By hypothesis and parameter, in the scene's units. A mass is a factor on what the scene gives."""
        values = hypotheses[:, self.columns] * self.scale
        return np.exp(values) if self.sort == "mass" else values

    def state(self, hypotheses: Reals) -> Any:
        """The index in `states` for each hypothesis."""
        own = hypotheses[:, self.columns[0]]
        return np.where((own < 0) & (self.sort == "force"), 2, own != 0)


def known_stage(content: Any) -> Stage:
    """What is known of a scene. Its motion must follow from where its bodies are and how they move, at any time."""
    if not isinstance(content, Mapping):
        raise SimmelError(f"must be a scene's file name or its content, not {brief(content)}")
    stage = Stage({"kind": "scene", "gravity": [0, 0], **content, "solver": "exact"})
    scene = stage.description
    for key in ("priors", "recording", "teleports", "earlier"):
        if getattr(scene, key):
            raise SimmelError(f"{key}: cannot be in a scene whose laws are to be learned")
    if scene.dynamics != "newton":
        raise SimmelError("dynamics: laws are learned under Newton's")
    if len(scene.movers) > MOST_BODIES:
        raise SimmelError(
            f"bodies: laws are learned from at most {MOST_BODIES} movable bodies, not {len(scene.movers)}"
        )
    return stage


def kinds_of(stage: Stage) -> dict[str, list[str]]:
    """The bodies of each kind. A movable one without a kind is its own, and a fixed one is inert."""
    bodies = stage.description.bodies
    kinds = {name: body.kind or name for name, body in bodies.items() if body.kind or not body.fixed}
    return {kind: stage.description.members(kind) for kind in kinds.values()}


@dataclass(frozen=True)
class Setting:
    """A scene, and those of the laws that bear on it."""

    name: str
    stage: Stage
    laws: Sequence[Law]

    @functools.cached_property
    def step(self) -> float:
        """The engine's, under laws of the usual strength."""
        usual = {name: float(law.sort == "mass") or law.scale for law in self.laws for name in law.parameters}
        return float(Stage(self.content(usual), at_start=False).layout.step)

    def weighed(self, law: Law) -> list[str]:
        return [name for name in kinds_of(self.stage)[law.about[0]] if name in self.stage.layout.movers]

    def content(self, values: Mapping[str, float]) -> dict[str, Any]:
        """The scene's file with the laws in it, each number a parameter with one of these values."""
        given, scene = self.stage.content, self.stage.description
        forces, regions, bodies = (dict(given.get(key, {})) for key in ("forces", "regions", "bodies"))
        gravity: Sequence[Any] = given["gravity"]
        for law in self.laws:
            if law.sort == "force":
                forces["_".join(law.about)] = {"between": list(law.about), "strength": law.name}
            elif law.sort == "roughness":
                regions[law.about[0]] = {**regions[law.about[0]], "roughness": law.name}
            elif law.sort == "pull":
                gravity = [f"{known!r} + {name}" for known, name in zip(scene.gravity, law.parameters, strict=True)]
            for name in self.weighed(law) if law.sort == "mass" else ():
                rest = {key: value for key, value in bodies[name].items() if key != "density"}
                bodies[name] = rest | {"mass": f"{float(self.stage.layout.mass(name))!r} * {law.name}"}
        parameters = scene.parameters | {name: values[name] for law in self.laws for name in law.parameters}
        changed = {"forces": forces, "regions": regions, "bodies": bodies, "gravity": gravity, "parameters": parameters}
        return {**given, **changed}


class Space:
    """All the laws of some scenes. Kinds and patches are shared by name, and each scene has its own pull.

    A hypothesis has `size` numbers. Motion is much nearer to linear in its `width` effects, in which a force is divided
    by the mass of its first kind, and again, in a column among the `reactions`, by that of its second.
    """

    def __init__(self, stages: Mapping[str, Stage], scales: Scales, sorts: Sequence[str]) -> None:
        self._stages, self._scales, self._sorts = stages, _filled(scales, next(iter(stages.values()))), sorts
        self._laws: dict[tuple[str, tuple[str, ...]], Law] = {}
        self._units: set[str] = set()
        self.size = 0
        self.settings = {name: Setting(name, stage, list(self._open_in(name))) for name, stage in stages.items()}
        self.laws = list(self._laws.values())
        unlike = [law for law in self.laws if law.sort == "force" and len(set(law.about)) > 1]
        self.reactions = {law: column for column, law in enumerate(unlike, self.size)}
        self.width = self.size + len(unlike)
        if not 1 <= self.size <= MOST_NUMBERS:
            raise SimmelError(f"leaves {self.size} numbers to learn, but takes 1 to {MOST_NUMBERS}; use fewer kinds")

    def _law(self, sort: Any, *about: str) -> Law:
        if (sort, about) not in self._laws:
            columns = range(self.size, self.size + 1 + (sort == "pull"))
            self._laws[sort, about], self.size = Law(sort, about, self._scales[sort], columns), columns.stop
        return self._laws[sort, about]

    def _open_in(self, name: str) -> Iterator[Law]:
        scene, kinds = self._stages[name].description, kinds_of(self._stages[name])
        stated = [sorted(force.between) for force in scene.forces.values()]
        for pair in itertools.combinations_with_replacement(sorted(kinds), 2):
            bodies = {body for kind in pair for body in kinds[kind]}
            possible = len(bodies) > 1 and bodies & set(scene.movers) and list(pair) not in stated
            if possible and {"attraction", "repulsion"} & set(self._sorts):
                yield self._law("force", *pair)
        if "pull" in self._sorts:
            yield self._law("pull", *[name] * (len(self._stages) > 1))
        if "roughness" in self._sorts:
            yield from (self._law("roughness", own) for own in scene.regions if own not in scene.patches)
        moving = [kind for kind, bodies in kinds.items() if set(bodies) & set(scene.movers)]
        if not any(kind in self._units or ("mass", (kind,)) in self._laws for kind in moving):
            self._units.add(moving[0])  # motion shows only the ratios of masses
        yield from (self._law("mass", kind) for kind in moving if kind not in self._units and self._scales["mass"])

    def heft(self, kind: str, hypotheses: Reals) -> Reals:
        """The factor on a kind's mass, under each hypothesis or row of effects."""
        law = self._laws.get(("mass", (kind,)))
        return np.ones(len(hypotheses)) if law is None else law.values(hypotheses)[:, 0]

    @functools.cached_property
    def sides(self) -> Reals:
        """By number and side: the effect that it has, or -1, and the column and scale of the mass that divides it."""
        sides = np.array([[(column, 0, 0), (-1, 0, 0)] for column in range(self.size)], float)
        for law in (law for law in self.laws if law.sort == "force"):
            for side, row in enumerate((law.columns[0], self.reactions.get(law, -1))):
                mass = self._laws.get(("mass", (law.about[side],)))
                sides[law.columns[0], side] = (row, mass.columns[0], mass.scale) if mass else (row, 0, 0)
        return sides

    def effects(self, hypotheses: Reals) -> Reals:
        effects = np.zeros((len(hypotheses), self.width + 1))
        for rows, masses, scales in self.sides.transpose(1, 2, 0):
            effects[:, rows.astype(int)] = hypotheses * np.exp(-scales * hypotheses[:, masses.astype(int)])
        return effects[:, :-1]

    def strengths(self, law: Law, effects: Reals) -> tuple[Reals, Reals]:
        """The strength of a force on each of its two kinds. They are equal if the effects are a hypothesis's."""
        first, second = law.columns[0], self.reactions.get(law, law.columns[0])
        return (
            law.scale * effects[:, first] * self.heft(law.about[0], effects),
            law.scale * effects[:, second] * self.heft(law.about[1], effects),
        )

    def nearest(self, effects: Reals) -> Reals:
        """The hypotheses that split the difference between each force's two sides."""
        hypotheses = effects[:, : self.size].copy()
        for law in (law for law in self.laws if law.sort == "force"):
            hypotheses[:, law.columns[0]] = np.mean(self.strengths(law, effects), axis=0) / law.scale
        return hypotheses

    @functools.cached_property
    def parameters(self) -> list[str]:
        return [name for law in self.laws for name in law.parameters]

    def values(self, hypotheses: Reals) -> dict[str, Reals]:
        """Each parameter's value under each hypothesis."""
        return {
            name: own for law in self.laws for name, own in zip(law.parameters, law.values(hypotheses).T, strict=True)
        }


def _filled(scales: Scales, stage: Stage) -> dict[str, float]:
    layout = stage.layout
    length = _RADII * float(np.mean([layout.solids[name].size for name in layout.movers]))
    mass = math.exp(np.mean([math.log(layout.mass(name)) for name in layout.movers]))
    usual = {"force": mass * length**3, "pull": length, "roughness": length}
    return usual | scales.model_dump(exclude_none=True)
