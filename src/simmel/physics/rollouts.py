"""A scene's quantities: what an expression comes to over the rollouts of one world."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from simmel.core.errors import SimmelError, brief, located
from simmel.core.estimates import Draws, Estimate
from simmel.core.expressions import Expression, Values
from simmel.core.interventions import spell
from simmel.core.model import Sampling
from simmel.core.schema import number
from simmel.physics.outcomes.final_state import Ending, Reader
from simmel.physics.stage import Stage
from simmel.physics.world import World

_SEEN_DIGITS = 1e-4
"""A number that was seen matches to this share of its size, or of the smallest radius."""


def agreement(stage: Stage, text: str, values: Values, seen: Any, countable: bool) -> Values:
    """Which values are the one that was seen. A fraction can be seen exactly only if its values are `countable`."""
    if values.dtype == bool:
        if not isinstance(seen, int | float) or seen not in (0, 1):
            raise SimmelError(f"see: {text} is true or false, not {brief(seen)}")
    elif isinstance(seen, bool) or not isinstance(seen, str if values.dtype.kind == "U" else int | float):
        raise SimmelError(f"see: {text} cannot be {brief(seen)}")
    if isinstance(seen, int | float) and seen not in (math.inf, -math.inf):
        with located(f"see: {text}"):
            number(+seen, {})
    if values.dtype.kind != "f":
        return np.asarray(values == seen)
    if not countable:
        raise SimmelError(
            f"see: under noise, {text} is never exactly {brief(seen)}; "
            f"see a comparison instead, such as 'abs({text.partition('@')[0]} - {seen}) < 1' being true, "
            f'or give the noise in seeing it, in [senses] or as {{"value": {seen}, "sd": 1}}'
        )
    return np.asarray(np.isclose(values, seen, _SEEN_DIGITS, _SEEN_DIGITS * stage.layout.smallest_size))


class Sighting:
    """Evidence about a scene: expressions, and the values that they had."""

    def __init__(self, stage: Stage, see: Mapping[str, Any]) -> None:
        self._see, self._stage = see, stage
        with located("see"):
            self.expressions = [stage.outcomes.read(text) for text in see]

    def check(self, end: Ending) -> list[Values]:
        """For each piece of evidence, which samples agree with it."""
        return [self._agrees(expression, end) for expression in self.expressions]

    def _agrees(self, expression: Expression, end: Ending) -> Values:
        values, text = self._stage.outcomes.evaluate(expression, end), expression.text
        return agreement(self._stage, text, values, self._see[text], bool(end.world.cases))

    def insist(self, world: World, happening: str) -> None:
        """Refuse evidence that a world without noise contradicts."""

        def read(end: Ending) -> list[Values]:
            return self.check(end) + [self._stage.outcomes.evaluate(expression, end) for expression in self.expressions]

        readings = Reader.of(world, read)(0, range(1)) if self._see else []
        for text, agrees, value in zip(self._see, readings, readings[len(self._see) :], strict=False):
            if not agrees.all():
                seen, found = spell({text: self._see[text]}), spell({text: value.item()})
                raise SimmelError(f"see: {seen} is impossible: it contradicts {happening}, in which {found}")


@dataclass(frozen=True)
class Rollouts:
    """The first of `reader`'s readings, among the samples in which all the others are true."""

    reader: Reader

    @classmethod
    def of(
        cls, world: World, read: Callable[[Ending], list[Values]], deciding: Sequence[Expression] = ()
    ) -> "Rollouts":
        return cls(Reader.of(world, read, deciding))

    @property
    def world(self) -> World:
        return self.reader.world

    @property
    def chunk(self) -> int:
        return self.world.chunk

    def solve(self, sampling: Sampling) -> Estimate | None:
        if self.world.cases:
            return Estimate.exact(self.sample(0, range(self.world.cases)))
        self.world.warm_up()
        return None

    def sample(self, seed: int, samples: range) -> Draws:
        values, *agreements = self.reader(seed, samples)
        if not agreements:
            return Draws(values)
        return Draws(values, np.where(np.logical_and.reduce(agreements), 0.0, -np.inf))
