"""The prior over laws.

At the top, each sort of force exists or does not. Below that, each pair of kinds, patch and scene has one of the sorts
that exist, or none. At the bottom, each strength is normal, with the sign that its sort needs.
"""

import itertools
from collections.abc import Sequence

import numpy as np

from simmel.core.priors import Reals
from simmel.induction.forces.description import SORTS, Description
from simmel.induction.forces.laws import Law

_WORLDS = np.array(list(itertools.product((0, 1), repeat=len(SORTS))))
"""Each combination of sorts of force that might exist."""


class Hierarchy:
    def __init__(self, laws: Sequence[Law], theory: Description) -> None:
        self.laws = [law for law in laws if law.states]
        chances = np.array([getattr(theory.exists, sort) for sort in SORTS])
        self._top = np.where(_WORLDS, chances, 1 - chances).prod(axis=1)
        self._tables = [_table(law, theory.applies) for law in self.laws]

    def joint(self, hypotheses: Reals) -> Reals:
        """By hypothesis and world: the prior of both, as a factor on a standard normal density of its strengths."""
        joint = np.tile(self._top, (len(hypotheses), 1))
        for law, table in zip(self.laws, self._tables, strict=True):
            joint *= table[law.state(hypotheses)]
            if law.sort == "roughness":
                joint *= hypotheses[:, law.columns] >= 0
        return joint

    def exists(self, hypotheses: Reals) -> Reals:
        """By hypothesis and sort, the probability that it exists."""
        joint = self.joint(hypotheses)
        return np.asarray(joint @ _WORLDS / joint.sum(axis=1, keepdims=True))


def _table(law: Law, applies: float) -> Reals:
    """By state and world. A strength of one sign has twice the density of a normal one."""
    available = _WORLDS[:, [SORTS.index(state) for state in law.states[1:]]].T
    present = applies * available / np.maximum(available.sum(axis=0), 1)
    return np.vstack([1 - present.sum(axis=0), present * (1 if law.sort == "pull" else 2)])
