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
    """`top` is the prior of each world, and `tables` are by law, sign (none, positive or negative) and world."""

    def __init__(self, laws: Sequence[Law], theory: Description) -> None:
        self.laws = [law for law in laws if law.states]
        chances = np.array([getattr(theory.exists, sort) for sort in SORTS])
        self.top = np.where(_WORLDS, chances, 1 - chances).prod(axis=1)
        self.tables = np.array([_table(law, theory.applies) for law in self.laws]).reshape(-1, 3, len(_WORLDS))

    def joint(self, hypotheses: Reals) -> Reals:
        """By hypothesis and world: the prior of both, as a factor on a standard normal density of its strengths."""
        values = hypotheses[:, [law.columns[0] for law in self.laws]]
        return np.asarray(self.top * self.tables[np.arange(len(self.laws)), np.sign(values).astype(int)].prod(axis=1))

    def exists(self, hypotheses: Reals) -> Reals:
        """By hypothesis and sort, the probability that it exists."""
        joint = self.joint(hypotheses)
        return np.asarray(joint @ _WORLDS / joint.sum(axis=1, keepdims=True))


def _table(law: Law, applies: float) -> Reals:
    """A strength of one sign has twice the density of a normal one."""
    available = _WORLDS[:, [SORTS.index(state) for state in law.states[1:]]].T
    present = applies * available / np.maximum(available.sum(axis=0), 1)
    signed = {"force": 2 * present, "pull": [*present, *present], "roughness": [*2 * present, *0 * present]}
    return np.vstack([1 - present.sum(axis=0), signed[law.sort]])
