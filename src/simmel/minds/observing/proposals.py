"""Drawing traits from where the evidence puts them, when few draws from the prior would explain it.

This is adaptive importance sampling. Each uncertain trait is a function of a standard normal. A pilot moves a mixture
of normals towards the posterior, by heeding more of the likelihood in each round. The pilot's draws are then thrown
away, so the samples that count are independent, and their weights are exact whatever the pilot found.
"""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np

from simmel.core import randomness
from simmel.core.errors import ImpossibleError
from simmel.core.priors import Prior
from simmel.core.running import checkpoint
from simmel.inference.weights import shares, systematic, worth
from simmel.minds.problem import Reals
from simmel.minds.traits import Traits

_PILOT, _ROUNDS = 1000, 12
_ENOUGH = 100
"""Effective samples of a pilot's round that are enough to fit the next, or to do without one."""
_KERNELS, _BANDWIDTH = 128, 0.8
_FROM_PRIOR = 0.1
"""The share that still comes from the prior, so that no part of it is left out and every weight is bounded."""

Likelihood = Callable[[Traits], Reals]
"""The log weight of each hypothesis, once the evidence has been added to its `log_prior`."""


@dataclass(frozen=True, eq=False)
class Proposal:
    """Normals about each of `centres`, with the covariance `root @ root.T`."""

    priors: Mapping[str, Prior]
    centres: Reals
    root: Reals

    def draw(self, seed: int, samples: range) -> Traits:
        return self.traits(self.points(seed, samples))

    def points(self, seed: int, samples: range) -> Reals:
        noise = np.column_stack([randomness.normal(seed, name, samples) for name in _uncertain(self.priors)])
        centres = self.centres[(randomness.uniform(seed, "kernel", samples) * len(self.centres)).astype(int)]
        from_prior = randomness.uniform(seed, "from prior", samples) < _FROM_PRIOR
        return np.where(from_prior[:, None], noise, centres + np.einsum("ij,nj->ni", self.root, noise))

    def traits(self, points: Reals) -> Traits:
        """The traits at these points, each weighed by the prior's density over the proposal's."""
        shares = np.vectorize(math.erfc, [float])(-points.T / math.sqrt(2)) / 2
        columns = {name: np.array(prior.values) for name, prior in self.priors.items()} | {
            name: self.priors[name].quantile(own) for name, own in zip(_uncertain(self.priors), shares, strict=True)
        }
        white, centres = (np.einsum("ij,nj->ni", np.linalg.inv(self.root), own) for own in (points, self.centres))
        kernels = np.logaddexp.reduce([-np.square(white - centre).sum(axis=1) / 2 for centre in centres])
        ratio = kernels - np.log(len(centres)) - np.log(np.diag(self.root)).sum() + np.square(points).sum(axis=1) / 2
        return Traits(columns, -np.logaddexp(math.log(_FROM_PRIOR), math.log1p(-_FROM_PRIOR) + ratio))


def adapted(priors: Mapping[str, Prior], likelihood: Likelihood, seed: int, chunk: int) -> Proposal | None:
    """A proposal near the posterior, or None if the prior will do. Raises ImpossibleError if no draw fits."""
    count = len(_uncertain(priors))
    proposal = Proposal(priors, np.zeros((1, count)), np.eye(count))
    for number in range(_ROUNDS):
        points = proposal.points(randomness.stream(seed, f"pilot/{number}"), range(_PILOT))
        parts = [proposal.traits(points[first : first + chunk]) for first in range(0, _PILOT, chunk)]
        before = np.concatenate([part.log_prior for part in parts])
        evidence = np.concatenate(list(map(likelihood, parts))) - before
        heeded, weights = _tempered(before, evidence)
        if heeded == 1 and not number:
            return None
        proposal = _fitted(priors, points, weights)
        if heeded == 1:
            break
        checkpoint()
    return proposal


def _uncertain(priors: Mapping[str, Prior]) -> list[str]:
    return [name for name, prior in priors.items() if not prior.is_certain]


def _tempered(before: Reals, evidence: Reals) -> tuple[float, Reals]:
    """The highest power of the likelihood that leaves enough samples, and their weights, which sum to 1."""
    if evidence.max() == -np.inf:
        raise ImpossibleError
    for power in (0.7 ** np.arange(80)).tolist():
        if worth(weights := shares(before + power * evidence)) >= _ENOUGH:
            break
    return power, weights


def _fitted(priors: Mapping[str, Prior], points: Reals, weights: Reals) -> Proposal:
    """Kernels on some of the points. The fewer that have weight, the more of the prior's spread the kernels keep."""
    offsets, scarcity = points - weights @ points, np.square(weights).sum()
    spread = (offsets.T * weights) @ offsets + scarcity**2 * np.eye(points.shape[1])
    centres = points[systematic(weights, _KERNELS)]
    return Proposal(priors, centres, _BANDWIDTH * np.linalg.cholesky(spread))
