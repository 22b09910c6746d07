"""Integrating a likelihood over a few uncertain probabilities.

The likelihood is a polynomial in each strength and leak, so Gaussian quadrature with enough nodes is exact. Where that
would take too many, the nodes are drawn by adaptive importance sampling.
"""

import functools
import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from simmel.core import randomness
from simmel.core.priors import Prior, Reals
from simmel.inference.weights import log_sum, shares, worth

_MOST_ON_AN_AXIS = 600
_FREEDOM = 8
"""Of the Student distribution that proposes. Its tails are heavier than the prior's, so weights are bounded."""
_ROUNDS, _KEPT = 80, 0.3
"""A proposal is refitted at most so often, each time to draws that are tempered until they are worth this share."""


class Nodes(NamedTuple):
    """Points, [node, unknown], whose weights add up to the integral. `samples` is 0 if that is exact."""

    points: Reals
    log_weights: Reals
    samples: int = 0

    @property
    def error(self) -> float:
        """The relative standard error of the integral."""
        if not self.samples or self.log_weights.max() == -np.inf:
            return 0.0
        return math.sqrt(max(0.0, 1 / worth(shares(self.log_weights)) - 1 / self.samples))


def _nodes_needed(prior: Prior, degree: int) -> float:
    if prior.family is None:
        return len(prior.values)
    gaussian = prior.family in ("uniform", "beta") and not prior.zero and max(prior.arguments) <= 200
    return degree // 2 + 1 if gaussian and degree // 2 < _MOST_ON_AN_AXIS else math.inf


def grid_size(priors: Sequence[Prior], degrees: Sequence[int]) -> float:
    """How many nodes are exact for polynomials of these degrees."""
    return math.prod(map(_nodes_needed, priors, degrees))


@functools.lru_cache(4096)
def _rule(prior: Prior, count: int) -> tuple[Reals, Reals]:
    if prior.family is None:
        values, weights = np.array(prior.values), np.array(prior.weights)
    else:
        from scipy.special import roots_jacobi

        (a, b), (low, high) = prior.arguments if prior.family == "beta" else (1, 1), prior.bounds
        with np.errstate(invalid="ignore"):  # SciPy divides by zero in a branch that it then discards
            roots, weights = roots_jacobi(count, b - 1, a - 1)
        values = low + (high - low) * (roots + 1) / 2
    return values[weights > 0], np.log(weights[weights > 0] / weights.sum())


def grid(priors: Sequence[Prior], degrees: Sequence[int]) -> Nodes:
    """The prior, as nodes that are exact for polynomials of these degrees."""
    rules = [_rule(prior, int(_nodes_needed(prior, degree))) for prior, degree in zip(priors, degrees, strict=True)]
    if not rules:
        return Nodes(np.zeros((1, 0)), np.zeros(1))
    points = np.stack(np.meshgrid(*(values for values, _ in rules), indexing="ij"), axis=-1)
    return Nodes(points.reshape(-1, len(rules)), functools.reduce(np.add.outer, (w for _, w in rules)).ravel())


class _Proposal(NamedTuple):
    """A Student distribution, in the space in which every prior is a standard normal."""

    centre: Reals
    scale: Reals

    def draw(self, generator: np.random.Generator, count: int) -> tuple[Reals, Reals]:
        """Points, and the log of their prior density over this one."""
        size = len(self.centre)
        unit = generator.standard_normal((count, size)) / np.sqrt(generator.chisquare(_FREEDOM, (count, 1)) / _FREEDOM)
        points = self.centre + unit @ self.scale.T
        constant = math.lgamma((_FREEDOM + size) / 2) - math.lgamma(_FREEDOM / 2) - size / 2 * math.log(_FREEDOM / 2)
        density = constant - (_FREEDOM + size) / 2 * np.log1p(np.square(unit).sum(axis=1) / _FREEDOM)
        return points, np.log(self.scale.diagonal()).sum() - density - np.square(points).sum(axis=1) / 2

    @classmethod
    def fitted(cls, points: Reals, weights: Reals) -> "_Proposal":
        offsets = points - (centre := weights @ points)
        return cls(
            centre, np.asarray(np.linalg.cholesky((offsets.T * weights) @ offsets + 1e-12 * np.eye(len(centre))))
        )


def _tempered(log_weights: Reals) -> tuple[Reals, bool]:
    """Weights that are flattened until enough of them count, and whether they needed no flattening."""
    possible = (log_weights > -np.inf).sum()
    for power in 0.7 ** np.arange(120):
        if worth(weights := shares(log_weights * power)) >= _KEPT * possible:
            break
    return weights, power == 1


def sampled(
    priors: Sequence[Prior], log_likelihood: Callable[[Reals], Reals], samples: int, seed: int, name: str
) -> Nodes:
    """Importance sampling from a proposal that is fitted first. The likelihood's last call is for the nodes."""
    from scipy.special import ndtr

    generator, free = np.random.default_rng(randomness.stream(seed, name)), [not p.is_certain for p in priors]
    if not any(free):
        points = np.array([[prior.values[0] for prior in priors]])
        return Nodes(points, log_likelihood(points))
    proposal, settled = _Proposal(np.zeros(sum(free)), np.eye(sum(free))), 0

    def weigh(count: int) -> tuple[Reals, Reals, Reals]:
        normal, ratios = proposal.draw(generator, count)
        points = np.zeros((count, len(priors)))
        points[:, free] = ndtr(normal)
        points = np.column_stack([prior.quantile(own) for prior, own in zip(priors, points.T, strict=True)])
        return normal, points, ratios + log_likelihood(points)

    for _ in range(_ROUNDS):
        normal, _, log_weights = weigh(min(60 * sum(free), max(samples, 20 * sum(free))))
        if (log_weights > -np.inf).sum() < 5 * sum(free) or settled == 2:
            break
        weights, is_plain = _tempered(log_weights)
        proposal, settled = _Proposal.fitted(normal, weights), settled + is_plain
    _, points, log_weights = weigh(samples)
    return Nodes(points, log_weights - math.log(samples), samples)


def total_error(parts: Sequence[Nodes]) -> float:
    """The relative standard error of a sum of integrals."""
    totals = np.array([log_sum(part.log_weights) for part in parts])
    return float(np.linalg.norm(shares(totals) * [part.error for part in parts])) if totals.max() > -np.inf else 0.0
