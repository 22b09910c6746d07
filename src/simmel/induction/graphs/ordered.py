"""Graphs whose permitted edges can make no cycle, as under a time order. Each variable then picks its parents alone."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from simmel.core.priors import Reals
from simmel.core.randomness import uniform
from simmel.induction.graphs.models import Ints, log_sum, shares
from simmel.induction.structures.families import Families, Posterior, choose


class Ordered(Posterior):
    def __init__(self, candidates: Sequence[Families]) -> None:
        super().__init__(candidates)
        self.log_normaliser = float(sum(log_sum(own.weights) for own in candidates))

    @cached_property
    def families(self) -> list[Reals]:
        return [shares(own.weights) for own in self.candidates]

    def draw(self, seed: int, samples: range) -> Ints:
        draws = (uniform(seed, f"parents/{effect}", samples) for effect in range(self.size))
        return np.column_stack(
            [own.parents[choose(own.weights, u)] for own, u in zip(self.candidates, draws, strict=True)]
        )

    def best(self) -> Ints:
        return np.array([own.parents[own.weights.argmax()] for own in self.candidates])
