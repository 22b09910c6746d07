"""Drawing laws from the posterior, by many Metropolis chains side by side.

A step switches one law on or off, or changes the masses. Either way it then draws all the strengths afresh, from the
normal distribution that they have given the rest.
"""

from typing import NamedTuple

import numpy as np

from simmel.core import randomness
from simmel.core.priors import Reals
from simmel.core.running import checkpoint, progress
from simmel.induction.forces.hierarchy import Hierarchy
from simmel.induction.forces.laws import Space
from simmel.induction.forces.refining import Fit
from simmel.physics.engine.machine import Array

CHAINS, _WARM_UP, _MASS_STEPS = 100, 12, 10
"""After so many sweeps, each gives a draw. A sweep has a step for each law, and so many for the masses."""
_SWITCH = 0.8
_STRIDES = (0.05, 2.5)
"""The range of a step in the masses, against their spread if forces told nothing about them."""


class Drawn(NamedTuple):
    """Hypotheses, taken from the chains in turn, and how many independent ones they are worth."""

    hypotheses: Reals
    worth: float


def draw(space: Space, hierarchy: Hierarchy, fit: Fit, seed: int, samples: int) -> Drawn:
    chains, sweeps, kept = _Chains(space, hierarchy, fit, seed), _WARM_UP + max(2, -(-samples // CHAINS)), []
    with progress("Weighing laws", sweeps) as advance:
        for _ in range(sweeps):
            checkpoint()
            kept.append(chains.sweep())
            advance(1)
    draws = np.array(kept[_WARM_UP:])
    series = np.concatenate([draws, draws != 0], axis=2)
    between = series.mean(axis=0).var(axis=0, ddof=1)
    worths = CHAINS * series.var(axis=(0, 1))[between > 0] / between[between > 0]
    return Drawn(np.concatenate(draws)[:samples] + 0.0, float(worths.min(initial=samples)))


class _Chains:
    """They start with the laws that the data speak for switched on, where the prior allows."""

    def __init__(self, space: Space, hierarchy: Hierarchy, fit: Fit, seed: int) -> None:
        self._space, self._hierarchy, self._fit, self._seed, self._steps = space, hierarchy, fit, seed, 0
        self._masses = [law.columns[0] for law in space.laws if law.sort == "mass"]
        covariance = np.linalg.inv(fit.precision + np.eye(space.width))
        self._stride = np.linalg.cholesky(covariance[np.ix_(self._masses, self._masses)])
        best = space.nearest((covariance @ fit.shift)[None])[0]
        self._hypotheses, self._scores = np.zeros((CHAINS, space.size)), np.full(CHAINS, -np.inf)
        self._hypotheses[:, self._masses], self._active = best[self._masses], np.zeros((CHAINS, space.size), bool)
        for law in hierarchy.laws:
            alone = np.where(np.isin(np.arange(space.size), law.columns), best, 0)
            clear = (alone**2 > 4 * covariance.diagonal()[: space.size]).any()
            self._active[:, law.columns] = clear and hierarchy.joint(alone[None]).any()

    def _random(self, kind: str, count: int = 1) -> Reals:
        self._steps += 1
        numbers: Reals = getattr(randomness, kind)(self._seed, f"chains/{self._steps}", range(CHAINS * count))
        return numbers.reshape(CHAINS, count)

    def sweep(self) -> Reals:
        for _ in range(_MASS_STEPS if self._masses else 1):
            stride = _STRIDES[0] * (_STRIDES[1] / _STRIDES[0]) ** self._random("uniform") ** 0.5
            change = stride * self._random("normal", len(self._masses)) @ self._stride.T
            self._step(self._active, self._hypotheses[:, self._masses] + change)
        for law in self._hierarchy.laws:
            active = self._active.copy()
            active[:, law.columns] ^= self._random("uniform") < _SWITCH
            self._step(active, self._hypotheses[:, self._masses])
        return self._hypotheses.copy()

    def _step(self, active: Array, masses: Reals) -> None:
        drawn, evidence = self._complete(active, masses)
        with np.errstate(divide="ignore"):
            scores = evidence + np.log(self._hierarchy.joint(drawn).sum(axis=1))
        taken = scores > self._scores + np.log(self._random("uniform")[:, 0])
        self._hypotheses[taken], self._scores[taken], self._active[taken] = drawn[taken], scores[taken], active[taken]
        self._active[np.isinf(self._scores)] &= active[np.isinf(self._scores)]  # a start that the prior rules out

    def _complete(self, active: Array, masses: Reals) -> tuple[Reals, Reals]:
        """Hypotheses with these laws and masses, and the log evidence with the strengths integrated out."""
        (precision, shift), drawn = self._fit[:2], np.zeros(active.shape)
        drawn[:, self._masses] = masses
        gains = self._space.gains(drawn)
        settled, gains = (gains @ drawn[..., None])[..., 0], gains * active[:, None]
        left = shift - settled @ precision
        square = gains.transpose(0, 2, 1) @ precision @ gains + np.eye(active.shape[1])
        root, linear = np.linalg.cholesky(square), (left[:, None] @ gains).transpose(0, 2, 1)
        noise = root @ self._random("normal", active.shape[1])[..., None]
        centres, offsets = np.linalg.solve(square, np.concatenate([linear, noise], axis=2)).transpose(2, 0, 1)
        twice = (
            (settled * (shift + left)).sum(axis=1) + (centres * linear[..., 0]).sum(axis=1) - (masses**2).sum(axis=1)
        )
        return drawn + (centres + offsets) * active, twice / 2 - np.log(root.diagonal(axis1=1, axis2=2)).sum(axis=1)
