"""Whether a target comes out differently in an imagined world than it did in the actual clip."""

import functools

import numpy as np

from simmel.core.expressions import Expression, Values
from simmel.core.model import Grain
from simmel.physics.outcomes.final_state import Ending, Reader
from simmel.physics.uncertainty.chance import Chance
from simmel.physics.world import World

SAME, SAME_IF_STEPPED = 1e-9, 0.01
"""Fine-grained outcomes are the same if they agree to this share of the smallest radius, or of the duration."""


class Comparison:
    """The actual outcome of one target. Its details are where its bodies end, and when its meetings began.

    A target about all bodies, such as `count_fell()`, has the details of all but those that are intervened on.
    """

    def __init__(self, actual: World, target: Expression) -> None:
        self.target, self._stage = target, actual.stage
        self.movers = [name for name in actual.stage.outcomes.things_in(target) if name in actual.layout.movers]
        self.unnamed = actual.stage.outcomes.unnamed_in(target)
        self._pairs = actual.stage.outcomes.pairs_in([target])
        self._actual = Reader.of(actual, lambda end: [self._value(end), *self._details(end).values()])

    @functools.cached_property
    def _only_outcome(self) -> list[Values]:
        return self._actual(0, range(1))

    def reader(self, world: World, grain: Grain, chance: Chance | None = None) -> Reader:
        """What tells, for each sample of the world, whether it differs. Only an edited stage lays out its rows anew.

        With a `chance`, each of its samples has an actual clip of its own.
        """
        read = functools.partial(self._differs, grain, self._actual.under(chance) if chance else self._only_outcome)
        deciding = [] if grain == "fine" else [self.target]
        if world.stage is self._stage:
            return Reader(world, read, self._actual.rows, deciding)
        return Reader.of(world, read, deciding)

    def _differs(self, grain: Grain, outcome: list[Values], end: Ending) -> list[Values]:
        differs = self._value(end) != outcome[0]
        if grain == "fine":
            same = SAME_IF_STEPPED if self._stage.layout.rigging else SAME
            intervention = end.world.conditions.changes.intervention
            exempt = {*intervention.remove, *intervention.change}.intersection(self.unnamed)
            with np.errstate(invalid="ignore"):  # two times that never came are both infinite
                for (about, detail), actual in zip(self._details(end).items(), outcome[1:], strict=True):
                    if about[0] not in exempt and about[2] not in exempt:
                        differs = differs | ~((detail == actual) | (np.abs(detail - actual) <= same))
        return [differs]

    def _value(self, end: Ending) -> Values:
        return end.world.stage.outcomes.evaluate(self.target, end)

    def _details(self, end: Ending) -> dict[tuple[str, str, str], Values]:
        """By the body, what is measured, and the other thing if there is one."""
        scene, size, bodies = self._stage.description, self._stage.layout.smallest_size, self.movers + self.unnamed
        places = {(name, axis, ""): end.body(name, axis) / size for name in bodies for axis in "xyz"[: scene.dimension]}
        return places | {(a, "first", b): end.history(a, b, "first") / scene.duration for a, b in self._pairs}
