"""Which blocks fall, how many, which way and how far, all from one set of rollouts."""

import math
from collections import defaultdict
from collections.abc import Callable, Mapping
from contextlib import closing
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from simmel.core.errors import SimmelError, unknown
from simmel.core.estimates import Draws, Estimate, Tally
from simmel.core.expressions import Values
from simmel.core.interventions import Intervention, Names
from simmel.core.model import Model, Sampling
from simmel.core.reports import Report, Sheet
from simmel.core.running import in_order, progress
from simmel.physics.interventions.changes import Changes
from simmel.physics.outcomes.falls import scatter
from simmel.physics.outcomes.final_state import Ending, Reader
from simmel.physics.scene import Scene
from simmel.physics.world import World
from simmel.queries.asking import SAMPLES, Do, asking, footer, intervention_of, provenance
from simmel.queries.prediction import summary
from simmel.towers.blocks import actual_clip, fall_terms, under_gravity

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_SHARE = 256
"""The most samples in one job, so that all cores get some."""


@dataclass(frozen=True, repr=False)
class Falls(Report):
    """How a tower falls. `answer["b3"]` is the probability that this block does.

    Attributes:
        blocks: for each block that is not removed, whether it falls.
        count: how many do.
        any: whether any does.
        distance: the furthest sideways that one goes; 0 if none does.
        heading: the two components of the unit vector along the fall, which are 0 if there is none.
    """

    title: str
    definition: str
    sampling: Sampling
    blocks: Mapping[str, Estimate]
    count: Estimate
    any: Estimate
    distance: Estimate
    heading: tuple[Estimate, Estimate]

    def __getitem__(self, block: str) -> float:
        if block not in self.blocks:
            raise unknown("block", block, self.blocks)
        return _chance(self.blocks[block])

    @property
    def probability(self) -> float:
        """That anything falls."""
        return _chance(self.any)

    @property
    def direction(self) -> float | None:
        """The circular mean of the falls' directions, in degrees from x. None if they have no mean."""
        x, y = (part.mean or 0.0 for part in self.heading)
        return math.degrees(math.atan2(y, x)) if x or y else None

    @property
    def agreement(self) -> float:
        """The mean resultant length of those directions: 1 if all are the same, and near 0 if they are anywhere."""
        return min(1.0, math.hypot(*(part.mean or 0.0 for part in self.heading)) / (self.probability or 1))

    def to_dict(self) -> dict[str, Any]:
        numbers = {"count": self.count, "distance": self.distance}
        return {
            "probability": self.probability,
            "standard_error": self.any.standard_error,
            "blocks": {block: self[block] for block in self.blocks},
            "intervals": {block: list(found.interval("true")) for block, found in self.blocks.items()},
            **{name: summary(found) | {"standard_error": found.standard_error} for name, found in numbers.items()},
            "direction": self.direction,
            "agreement": self.agreement,
        } | provenance([self.count], self.sampling, self.definition)

    def sheet(self) -> Sheet:
        rows = [
            [name, f"{_chance(found):.3f}", "{:.3f} to {:.3f}".format(*found.interval("true"))]
            for name, found in (*self.blocks.items(), ("any block", self.any))
        ]
        notes = [f"On average {self.count.mean:.3g} fall, and the furthest goes {self.distance.mean:.3g} sideways."]
        if self.direction is not None:
            notes.append(f"The mean direction is {self.direction:.0f} degrees, with agreement {self.agreement:.2f}.")
        return Sheet(self.title, ["block", "falls", "95% interval"], rows, [*notes, footer(self.to_dict())])

    def figure(self) -> "Figure":
        from simmel.views.objects.blocks import blocks_figure

        bars = {block: (self[block], found.interval("true")) for block, found in self.blocks.items()}
        return blocks_figure(self.title, "Probability of falling", bars, self.count)


def _chance(found: Estimate) -> float:
    return found.distribution.get("true", 0.0)


def falls(
    scene: Model,
    do: Do = None,
    remove: Names | None = None,
    *,
    into: str | None = None,
    watched: bool = False,
    samples: int = SAMPLES,
    seed: int = 0,
    workers: int | None = None,
) -> Falls:
    """Which blocks fall, how many, which way and how far.

    Args:
        scene, do, remove, samples, seed, workers: as for `predict`.
        into: a region. A block then counts as fallen only if it enters that. Direction and distance are unaffected.
        watched: keep what was watched, as `counterfactual` does: only what the intervention reaches is noisy.
    """
    scene, sampling = under_gravity(scene), Sampling.checked(samples, seed, workers)
    with asking(scene, {}, sampling):
        if scene.description.earlier:
            raise SimmelError("earlier: falls does not learn from earlier trials; ask predict for count_fell() instead")
        intervention = intervention_of(do, remove)
        movers = Changes(scene.stage, intervention).after.description.movers
        if not (blocks := [name for name in movers if name not in intervention.remove]):
            raise SimmelError("remove: no block is left to fall")
        terms = fall_terms(scene, blocks, into)
        world = _world(scene, intervention, "count_fell()" if into is None else f"count_entered({into})", watched)
        *each, count, some, distance, x, y = _estimates(Reader.of(world, _reading(world, blocks, terms)), sampling)
    title = (
        "Which blocks fall" + (f" into {into}" if into else "") + (f", after {intervention}" if intervention else "")
    )
    definition = f"P({fall_terms(scene, ['block'], into)[0]}), as in {'counterfactual' if watched else 'predict'}"
    return Falls(title, definition, sampling, dict(zip(blocks, each, strict=True)), count, some, distance, (x, y))


def _world(scene: Scene, intervention: Intervention, target: str, watched: bool) -> World:
    if watched:
        return actual_clip(scene).imagine(target, intervention).world
    changes = Changes(scene.stage, intervention)
    outcomes = changes.after.outcomes
    return scene.future(changes, outcomes.pairs_in([outcomes.read(target)]))


def _reading(world: World, blocks: list[str], terms: list[str]) -> Callable[[Ending], list[Values]]:
    outcomes = world.stage.outcomes
    expressions = [outcomes.read(term) for term in terms]

    def read(end: Ending) -> list[Values]:
        fallen = [outcomes.evaluate(expression, end) for expression in expressions]
        count, (_, x, y, distance) = np.sum(fallen, axis=0), scatter(end, blocks)
        scale = (count > 0) / np.maximum(np.hypot(x, y), 1e-300)
        return [*fallen, count, count > 0, distance, x * scale, y * scale]

    return read


def _estimates(reader: Reader, sampling: Sampling) -> list[Estimate]:
    """Of each of the readings."""
    if cases := reader.world.cases:
        return [Estimate.exact(Draws(values)) for values in reader(0, range(cases))]
    reader.world.warm_up()
    size, tallies = min(reader.world.chunk, _SHARE), defaultdict[int, Tally](Tally)
    jobs = (range(start, min(start + size, sampling.samples)) for start in range(0, sampling.samples, size))
    results = in_order(lambda samples: reader(sampling.seed, samples), jobs, sampling.workers)
    with progress("Sampling", sampling.samples) as advance, closing(results):
        for samples, readings in results:
            for index, values in enumerate(readings):
                tallies[index].add(Draws(values))
            advance(len(samples))
    return [tally.estimate() for tally in tallies.values()]
