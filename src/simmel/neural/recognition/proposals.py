"""Importance sampling from a guess. Each run is weighted by prior over proposal, so any guess gives the posterior."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from simmel.core.estimates import Estimate
from simmel.core.model import Sampling
from simmel.core.priors import pick
from simmel.inference import routes
from simmel.inference.noise import Points
from simmel.inference.process import Ints, Noise, Process, Reals, Runs
from simmel.neural.recognition.network import Mixture

METHOD = "importance sampling from a recognition network"
PRIOR_SHARE, _WIDE_SHARE, _WIDENING = 0.2, 0.15, 2.5


def defended(guess: Mixture) -> Mixture:
    """The guess, a wider copy of it, and the prior. No run then weighs over five times its likelihood."""
    shares, means, whiteners = (np.asarray(own, np.float64) for own in guess)
    shares, size = np.exp(shares) / np.exp(shares).sum(), means.shape[1]
    return Mixture(
        np.log(
            np.concatenate([shares * (1 - PRIOR_SHARE - _WIDE_SHARE), shares * _WIDE_SHARE, [PRIOR_SHARE]]) + 1e-300
        ),
        np.concatenate([means, means, np.zeros((1, size))]),
        np.concatenate([whiteners, whiteners / _WIDENING, np.eye(size)[None]]),
    )


class Steered:
    """Other noise, except that the named streams have the normal scores in the columns of `points`."""

    divide = None

    def __init__(self, noise: Noise, names: Sequence[str], points: Reals) -> None:
        self._noise, self._held = noise, Points(0, noise.count, dict(zip(names, points.T, strict=True)))
        self.count, self.ticket = noise.count, noise.ticket

    def uniform(self, name: str, lanes: Ints) -> Reals:
        return (self._held if name in self._held.columns else self._noise).uniform(name, lanes)

    def normal(self, name: str, lanes: Ints) -> Reals:
        return (self._held if name in self._held.columns else self._noise).normal(name, lanes)


@dataclass(frozen=True)
class Guided:
    """The same process, with the named noise drawn from the proposal and weighted to match."""

    process: Process
    names: Sequence[str]
    proposal: Mixture

    @property
    def chunk(self) -> int:
        return self.process.chunk

    def __call__(self, noise: Noise, stage: range | None = None) -> Runs:
        lanes, (log_shares, means, whiteners) = np.arange(noise.count), self.proposal
        component = pick(np.exp(log_shares), noise.uniform("guess/component", lanes))
        scores = np.column_stack([noise.normal(name, lanes) for name in self.names])
        points = means[component] + (np.linalg.inv(whiteners)[component] * scores[:, None]).sum(axis=-1)
        runs = self.process(Steered(noise, self.names, points), stage)
        return runs._replace(
            log_weights=runs.log_weights - (points**2).sum(axis=1) / 2 - self.proposal.log_density(points)
        )


@dataclass(frozen=True)
class Route:
    """Samples from the `proposal` if there is one and it works, and otherwise as the scene alone would."""

    names: Sequence[str]
    proposal: Mixture | None
    reason: str = "its guess was poor"

    def __call__(self, process: Process, sampling: Sampling) -> list[Estimate]:
        found = routes.by_importance(Guided(process, self.names, self.proposal), sampling) if self.proposal else []
        if found and all(one.diagnostics["converged"] for one in found):
            return [replace(_noted(one, {"recognition": "used"}), method=METHOD) for one in found]
        note = {
            "recognition": f"not used: {self.reason}",
            "note": f"The recognition network was not used: {self.reason}.",
        }
        return [_noted(one, note) for one in routes.solve(process, sampling)]


def _noted(found: Estimate, facts: Mapping[str, Any]) -> Estimate:
    return replace(found, diagnostics={**found.diagnostics, **facts})
