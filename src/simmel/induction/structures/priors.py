"""Priors under which edges are independent, before cyclic graphs are dropped."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from simmel.induction.structures.families import Families, Floats, Masks, log, members, parent_sets


class EdgePrior(NamedTuple):
    odds: Floats
    """The log odds of each edge, [parent, child]: -inf if it is forbidden, and 0 if it is required."""
    required: Masks
    limit: int
    """The most parents that a variable may have."""

    @classmethod
    def of(cls, size: int, probabilities: ArrayLike = 0.5, limit: int | None = None) -> "EdgePrior":
        """From one probability, or one for each [parent, child]. 0 forbids an edge and 1 requires it."""
        chances = np.full((size, size), probabilities, float)
        np.fill_diagonal(chances, 0)
        odds = log(chances) - np.log1p(-chances * (chances < 1))
        return cls(odds, (1 << np.arange(size, dtype=np.int64)) @ (chances == 1), size if limit is None else limit)

    @property
    def allowed(self) -> Masks:
        return np.asarray((1 << np.arange(len(self.odds), dtype=np.int64)) @ (self.odds > -np.inf))

    def family_count(self) -> int:
        """How many candidates there are, without making them."""
        pairs = zip((self.allowed & ~self.required).tolist(), self.required.tolist(), strict=True)
        return sum(
            math.comb(free.bit_count(), k) for free, fixed in pairs for k in range(self.limit - fixed.bit_count() + 1)
        )

    def candidates(self) -> list[Families]:
        """Every permitted parent set, weighted by the odds of its edges."""
        sets = [
            parent_sets(allowed, self.limit, fixed) for allowed, fixed in zip(self.allowed, self.required, strict=True)
        ]
        odds = np.where(self.odds > -np.inf, self.odds, 0)
        return [Families(own, odds[:, child] @ members(own, len(sets)).T) for child, own in enumerate(sets)]
