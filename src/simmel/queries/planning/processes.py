"""Gaussian processes for the loss over a space of actions: in simulation, and in reality."""

import itertools
import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from simmel.core import randomness
from simmel.queries.planning.actions import Menu, Points

Reals = Points

_LENGTHS = (0.03, 0.06, 0.12, 0.25, 0.5, 1.0, 2.0)
"""How far, in shares of a range, the loss stays alike."""
_ROUGHNESS = (1e-3, 0.03, 0.1, 0.3)
"""The SD of what no smooth curve can follow, over that of the losses."""
_ACROSS_CHOICES = 0.2
"""The correlation between actions that differ in one discrete choice."""
_SHIFTS, _SHIFT = 96, 0.12
"""So many offsets of the ranges are weighed. They are drawn with this SD, and together are as likely as no offset."""
_BIASES = {0.05: 0.4, 0.3: 0.35, 1.0: 0.2, 4.0: 0.04, 20.0: 0.01}
_NOISES = {0.01: 0.3, 0.15: 0.3, 0.5: 0.25, 1.2: 0.15}
"""The prior on the SD of the bias, and of one real trial, over the SD of simulated runs."""
_BIAS_LENGTHS = (0.12, 0.5)
"""Half of the bias is the same everywhere, and the rest changes over one of these lengths."""
_TOSS_VARIANCE, _LAPSE = 0.2, 0.03
_AT_ONCE = 256
_NEGLIGIBLE = 9
"""Settings that are less likely than the best by this much, in logs, are left out of the average."""


class Belief(NamedTuple):
    """About the expected loss at some points."""

    mean: Reals
    sd: Reals

    def improvement(self, best: float) -> Reals:
        """By how much each is expected to come below the best so far."""
        gain, sd = best - self.mean, np.maximum(self.sd, 1e-100)
        z = np.clip(gain / sd, -30, 30)
        below = np.array([math.erfc(-own / math.sqrt(2)) / 2 for own in z.tolist()])
        return np.asarray(gain * below + sd * np.exp(-z * z / 2) / math.sqrt(2 * math.pi))


def correlation(menu: Menu, lengths: Reals | float, first: Points, second: Points) -> Reals:
    """Matern's kernel of order 3/2 over the ranges."""
    a, b = (points[:, menu.continuous] * (math.sqrt(3) / lengths) for points in (first, second))
    apart = np.sqrt(np.maximum(np.square(a).sum(axis=1)[:, None] + np.square(b).sum(axis=1) - 2 * a @ b.T, 0))
    found = (1 + apart) * np.exp(-apart)
    for column in np.flatnonzero(~menu.continuous):
        found *= np.where(first[:, column, None] == second[:, column], 1, _ACROSS_CHOICES)
    return np.asarray(found)


def _fit(covariance: Reals, residuals: Reals) -> tuple[Reals, Reals]:
    """The log likelihood of each row of residuals, up to a constant, and the matrix that whitens them."""
    whitener = np.linalg.inv(np.linalg.cholesky(covariance))
    return np.log(np.diag(whitener)).sum() - np.square(residuals @ whitener.T).sum(axis=-1) / 2, whitener


def _tossed(losses: Reals, residuals: Reals, whitener: Reals) -> Reals:
    """The same for yes-or-no losses: the chance of each is the mean that the process had after the ones before it."""
    chances = (losses - residuals @ whitener.T / np.diag(whitener)).clip(_LAPSE, 1 - _LAPSE)
    return np.asarray(np.log(np.where(losses == 1, chances, 1 - chances)).sum(axis=-1))


class Simulated:
    """The model's expected loss, from estimates with known errors. Its smoothness is fitted by maximum likelihood."""

    def __init__(self, menu: Menu, points: Points, losses: Reals, errors: Reals, like: "Simulated | None") -> None:
        self.menu, self._points, self._errors = menu, points, errors
        self._level, self._scale = losses.mean(), losses.std() or 1.0
        self._residuals = (losses - self._level) / self._scale
        self._settings: Reals = like._settings if like else self._fitted()
        self._whitener = self._likelihood(self._settings)[1]
        self._weights = self._whitener.T @ (self._whitener @ self._residuals)

    def _likelihood(self, settings: Reals) -> tuple[Reals, Reals]:
        noise = np.diag(settings[0] ** 2 + (self._errors / self._scale) ** 2)
        return _fit(correlation(self.menu, settings[1:], self._points, self._points) + noise, self._residuals)

    def _fitted(self) -> Reals:
        """The roughness and then each range's length, one after another."""
        settings = np.array([0.1, *[0.25] * self.menu.continuous.sum()])
        for place in [*range(1, len(settings)), *range(len(settings))]:
            rivals = [
                np.where(np.arange(len(settings)) == place, v, settings) for v in (_LENGTHS, _ROUGHNESS)[not place]
            ]
            settings = max(rivals, key=lambda rival: float(self._likelihood(rival)[0]))
        return settings

    def mean(self, points: Points) -> Reals:
        return np.asarray(self._level + self._scale * self._alike(points) @ self._weights)

    def __call__(self, points: Points) -> Belief:
        known = np.square(self._alike(points) @ self._whitener.T).sum(axis=1)
        return Belief(self.mean(points), self._scale * np.sqrt(np.maximum(1 - known, 1e-12)))

    def _alike(self, points: Points) -> Reals:
        return correlation(self.menu, self._settings[1:], points, self._points)


@dataclass
class Real:
    """Reality: real(a) = simulated(a + offset) + bias(a), where the bias is a Gaussian process of its own.

    The offset, the size of the bias and the noise of a trial are unknown, so beliefs are averaged over them.
    `scale` is the SD of single simulated runs. Beliefs are about the points of `pool`.
    """

    simulated: Simulated
    pool: Points
    scale: float
    seed: int

    def __post_init__(self) -> None:
        ranges = self.simulated.menu.continuous
        draws = randomness.normal(self.seed, "plan/offsets", range(_SHIFTS // 2 * len(ranges))).reshape(-1, len(ranges))
        self._offsets = np.vstack([0 * draws[:1], *[draws, -draws] * int(ranges.any())]) * _SHIFT * ranges
        self._log_prior = np.log([1.0, *[1 / _SHIFTS] * (len(self._offsets) - 1)])
        self._expected, self._doubt = self._shifted(self.pool), self.simulated(self.pool).sd

    def _shifted(self, points: Points) -> Reals:
        """By offset and point."""
        shifted = np.where(self.simulated.menu.continuous, (points + self._offsets[:, None]).clip(0, 1), points)
        parts = np.array_split(shifted.reshape(-1, points.shape[1]), -(-shifted[..., 0].size // _AT_ONCE))
        return np.concatenate(list(map(self.simulated.mean, parts))).reshape(len(self._offsets), -1)

    def given(self, points: Points, losses: Reals, variances: Reals, *, tosses: bool) -> Belief:
        """After these trials. `variances` are those of single simulated runs there, below which a trial's never is.

        `tosses` are yes-or-no trials left to chance. Their variance depends on the offset, so a usual one stands in.
        """
        variances = np.full(len(losses), _TOSS_VARIANCE) if tosses else variances
        residuals, menu, fits = losses - self._shifted(points), self.simulated.menu, []
        for length in _BIAS_LENGTHS:
            own, across = ((1 + correlation(menu, length, some, points)) / 2 for some in (points, self.pool))
            for (bias, bias_prior), (noise, noise_prior) in itertools.product(_BIASES.items(), _NOISES.items()):
                spread, blur = (bias * self.scale) ** 2, (noise * self.scale) ** 2 + np.mean(self._doubt**2)
                log_likelihoods, whitener = _fit(spread * own + np.diag(blur + variances), residuals)
                log_likelihoods = _tossed(losses, residuals, whitener) if tosses else log_likelihoods
                log_weights = log_likelihoods + self._log_prior + math.log(bias_prior * noise_prior)
                fits.append(_Fit(log_weights, whitener, spread, across))
        return self._averaged(fits, residuals)

    def _averaged(self, fits: list["_Fit"], residuals: Reals) -> Belief:
        most, centre = max(fit.log_weights.max() for fit in fits), self._expected[0]
        total, (first, second) = 0.0, np.zeros((2, len(self.pool)))
        for fit in fits:
            if (likely := fit.log_weights > most - _NEGLIGIBLE).any():
                weights, gains = np.exp(fit.log_weights[likely] - most), fit.spread * fit.across @ fit.whitener.T
                means = self._expected[likely] - centre + residuals[likely] @ fit.whitener.T @ gains.T
                total, first = total + weights.sum(), first + weights @ means
                second += weights @ np.square(means) + weights.sum() * (fit.spread - np.square(gains).sum(axis=1))
        variance = second / total - (first / total) ** 2 + self._doubt**2
        return Belief(centre + first / total, np.sqrt(np.maximum(variance, 1e-24)))


class _Fit(NamedTuple):
    """One size of bias and of noise: the log weight of each offset, and the bias's variance and correlations."""

    log_weights: Reals
    whitener: Reals
    spread: float
    across: Reals
