"""Graphs whose permitted edges can make no cycle, as under a time order. Each variable then picks its parents alone."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from simmel.core.randomness import uniform
from simmel.induction.structures.families import Families, Floats, Masks, Posterior, choose
from simmel.inference.weights import log_sum, shares


class Ordered(Posterior):
    def __init__(self, candidates: Sequence[Families]) -> None:
        super().__init__(candidates)
        self.log_normaliser = float(sum(log_sum(own.weights) for own in candidates))

    @cached_property
    def families(self) -> list[Floats]:
        return [shares(own.weights) for own in self.candidates]

    def draw(self, seed: int, samples: range) -> Masks:
        draws = (uniform(seed, f"parents/{effect}", samples) for effect in range(self.size))
        return np.column_stack(
            [own.parents[choose(own.weights, u)] for own, u in zip(self.candidates, draws, strict=True)]
        )

    def best(self) -> Masks:
        return np.array([own.parents[own.weights.argmax()] for own in self.candidates])
