"""Many placements of tools at once, side by side in the engine's lanes."""

import functools
import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from simmel.core.errors import SimmelError
from simmel.core.interventions import Intervention
from simmel.core.priors import Prior
from simmel.physics.engine.lanes import WIDTH
from simmel.physics.engine.machine import Array, Start
from simmel.physics.format.description import PLACED
from simmel.physics.interventions.changes import Changes, Offset
from simmel.physics.interventions.placing import Clearance, Placement, with_tool
from simmel.physics.outcomes.final_state import Reader
from simmel.physics.stage import Stage
from simmel.physics.uncertainty.chance import Chance
from simmel.physics.world import Conditions, World

BATCH = 512
"""So many runs of one tool are in memory at once."""
_AT, _SAMPLE = "place", "sample"


class _Numbered(Chance):
    """Each run has the randomness of the sample whose number is `chosen` for it, so runs can share their noise."""

    @functools.cached_property
    def _span(self) -> tuple[Chance, Array]:
        first, last = int(self.chosen[_SAMPLE].min()), int(self.chosen[_SAMPLE].max())
        return Chance(self.seed, range(first, last + 1)), self.chosen[_SAMPLE] - first

    def _of_each(self, draw: Callable[[Chance], Array]) -> Array:
        return np.asarray(draw(self._span[0])[self._span[1]])

    def normal(self, name: str) -> Array:
        return self._of_each(lambda span: span.normal(name))

    def bits(self, name: str) -> Array:
        return self._of_each(lambda span: span.bits(name))

    def values(self, priors: Mapping[str, Prior]) -> dict[str, Array]:
        return {name: drawn[self._span[1]] for name, drawn in self._span[0].values(priors).items()}

    def part(self, some: slice) -> Chance:
        return _Numbered(**vars(super().part(some)))


class _ToolWorld(World):
    """A world whose tool is at the origin, until each run moves it to the place `chosen` for that run."""

    def _prepared(self, chance: Chance, template: Array) -> tuple[Start, list[Offset]]:
        start, offsets = super()._prepared(chance, template)
        for axis, shifts in zip("xy", chance.chosen[_AT].T, strict=True) if _AT in chance.chosen else ():
            row = self.row(PLACED, axis)
            start.given[row] = start.given.get(row, template[row]) + shifts
        return start, offsets


class Placements:
    """What some expressions come to in a scene, for any tools and places. Each tool is packed once.

    Tools are given by their numbers, and places as rows of x and y. Lanes that run together hold the same tool, since
    they would otherwise all pay for the one with the most corners.
    """

    def __init__(self, stage: Stage, targets: Sequence[str], remove: Sequence[str] = (), *, noise: bool = True) -> None:
        if stage.runner:
            raise SimmelError("placements cannot run side by side in this kind of scene; use predict or plan")
        self.stage, self.tools, self._remove, self._noise = stage, list(stage.description.tools), remove, noise
        self._expressions = [stage.outcomes.read(target) for target in targets]
        self._clearance, self.reader = Clearance(stage.layout), functools.cache(self._pack)

    def _pack(self, tool: int) -> Reader:
        stage = type(self.stage)(with_tool(self.stage.content, Placement(self.tools[tool], 0, 0)), at_start=False)
        changes, watched = Changes(stage, Intervention(remove=self._remove)), stage.outcomes.pairs_in(self._expressions)
        world = _ToolWorld(Conditions.ahead(changes, watched, noise=self._noise))
        world.warm_up()
        return Reader.of(
            world, lambda end: [stage.outcomes.evaluate(own, end) for own in self._expressions], self._expressions
        )

    def legal(self, tools: Array, points: Array) -> Array:
        legal = np.zeros(len(tools), bool)
        for tool in np.unique(tools):
            legal[tools == tool] = self._clearance.allows(self.tools[tool], points[tools == tool])
        return legal

    def objections(self, tools: Array, points: Array) -> dict[int, str]:
        """Why each illegal placement is so."""
        members = {self.tools[tool]: np.flatnonzero(tools == tool) for tool in np.unique(tools)}
        return {
            int(own[index]): reason
            for tool, own in members.items()
            for index, reason in self._clearance.objections(tool, points[own]).items()
        }

    def run(self, tools: Array, points: Array, seed: int = 0, samples: Array | None = None) -> list[Array]:
        """Each expression's value for each of one or more legal placements, with the noise of the numbered samples."""
        samples, batches, found = np.arange(len(tools)) if samples is None else samples, list[Array](), []
        for tool in np.unique(tools).tolist():
            own = np.flatnonzero(tools == tool)
            for batch in np.array_split(own[_alike_together(points[own])], math.ceil(len(own) / BATCH)):
                chance = _Numbered(seed, range(len(batch)), {_AT: points[batch], _SAMPLE: samples[batch]})
                found.append(self.reader(tool).under(chance))
                batches.append(batch)
        order = np.concatenate(batches).argsort()
        return [np.concatenate(parts)[order] for parts in zip(*found, strict=True)]


def _alike_together(points: Array) -> Array:
    """An order in which neighbours are near each other, so that lanes have their contacts in common."""
    strips = np.array_split(np.argsort(points[:, 0], kind="stable"), max(1, math.isqrt(len(points) // WIDTH)))
    return np.concatenate([strip[np.argsort(points[strip, 1] * (-1) ** count)] for count, strip in enumerate(strips)])


@dataclass(frozen=True)
class _Candidates:
    placements: Placements
    tools: Array
    points: Array
    illegal: Mapping[int, str]
    noisy: bool
    chunk: int = 2 * BATCH

    def run(self, which: Array, seed: int, samples: range) -> Array:
        each = which.repeat(len(samples))
        values = self.placements.run(self.tools[each], self.points[each], seed, np.tile(samples, len(which)))[0]
        return values.reshape(len(which), len(samples))


def placements_of(stage: Stage, target: str, interventions: Sequence[Intervention]) -> _Candidates | None:
    """For `plan`. None unless the actions differ only in their placements, and if there is any mistake."""
    rests = [{**own.to_dict(), "do": {**own.do, "place": "place" in own.do}} for own in interventions]
    first = interventions[0]
    if any(rest != rests[0] for rest in rests) or first.time or first.change or first.noise:
        return None
    try:
        stage = stage.edited({name: value for name, value in first.do.items() if name != "place"})
        scene, placements = stage.description, Placements(stage, [target], first.remove)
        given = [Placement.read(own.do["place"], scene.tools, scene.parameters) for own in interventions]
        tools, points = (
            np.array([placements.tools.index(own.tool) for own in given]),
            np.array([own[1:] for own in given]),
        )
        worlds = [placements.reader(tool).world for tool in np.unique(tools).tolist()]
    except SimmelError:
        return None
    if scene.priors:  # they may move things into a tool's way, or be few enough to sum over
        return None
    return _Candidates(
        placements, tools, points, placements.objections(tools, points), any(not w.cases for w in worlds)
    )
