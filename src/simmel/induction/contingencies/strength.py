"""The posterior over the strengths of a link, by quadrature that follows the peak however narrow it is.

For a generative cause, let q = 1 - w0 be the chance that the background fails, and s = 1 - w1 that the cause does. The
effect stays away with probability q without the cause, and q s with it. A preventive cause is the same with the effect
and its absence swapped, and q = w0. In u = ln q and v = ln s the posterior is log-concave, so each integral has one
peak, found in closed form, and one point on either side past which nothing counts. Tanh-sinh nodes crowd towards those
points, which is where a zero cell puts its sharp edges.
"""

import functools
import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from simmel.inference.weights import log_sum, shares

Reals = NDArray[np.float64]

_NEGLIGIBLE = 60.0
"""How far the log density has fallen where an integral ends."""
_NEAREST, _FARTHEST = 1e-18, 200.0
"""An end lies between these distances from its peak."""
_HALVINGS = 18
_STEP = 1 / 12
_TIMES = np.arange(-34, 35) * _STEP
_NODES = 1 / (1 + np.exp(-np.pi * np.sinh(_TIMES)))
_WEIGHTS = _STEP * np.pi * np.cosh(_TIMES) * _NODES * _NODES[::-1]


class Counts(NamedTuple):
    """Trials with cause and effect, with the cause alone, with the effect alone, and with neither."""

    a: int
    b: int
    c: int
    d: int


class Strength(NamedTuple):
    mean: float
    sd: float


@dataclass(frozen=True)
class Link:
    """The graph in which the cause generates the effect by a noisy-OR, or prevents it by a noisy-AND-NOT."""

    counts: Counts
    generative: bool

    @property
    def support(self) -> float:
        """ln P(data | link) - ln P(data | no link), under uniform priors: Griffiths and Tenenbaum (2005)."""
        from scipy.special import betaln

        (a, b, c, d), (_, _, log_weights) = self.counts, self._grid
        return float(log_sum(log_weights, None) - betaln(a + c + 1, b + d + 1))

    def strength(self, alpha: float) -> Strength:
        """Of w1, under the sparse-and-strong prior of Lu et al. (2008). That is uniform if `alpha` is 0."""
        u, v, log_weights = self._grid
        weights = (shares(log_weights, None) * self._prior(u, v, alpha)).sum(axis=1)
        strengths = -np.expm1(v[:, 0])
        mean = np.average(strengths, weights=weights)
        return Strength(float(mean), math.sqrt(np.average((strengths - mean) ** 2, weights=weights)))

    def density(self, alpha: float) -> tuple[Reals, Reals]:
        """Values of w1, close together wherever it matters, and the posterior density at each."""
        u, v, log_weights = self._grid
        top = log_weights.max()
        total = (np.exp(log_weights - top) * self._prior(u, v, alpha)).sum()
        least, most = -math.expm1(v.max()), -math.expm1(v.min())
        strengths = np.union1d(np.linspace(0, 1, 101), np.linspace(least, most, 301)).clip(0, 1 - 1e-12)
        v = np.log1p(-strengths)[:, None]
        u, log_weights = self._across(v)
        return strengths, (np.exp(log_weights - v - top) * self._prior(u, v, alpha)).sum(axis=1) / total

    def _prior(self, u: Reals, v: Reals, alpha: float) -> Reals:
        """One cause or the other is strong, and not both. A preventer needs a strong background either way."""
        q, s = np.exp(u), np.exp(v)
        strong, weak = 1 - q + s, (q if self.generative else 1 - q) + 1 - s
        return np.asarray(np.exp(-alpha * strong) + np.exp(-alpha * weak))

    @functools.cached_property
    def _cells(self) -> Counts:
        """The counts, with the outcome that the cause works against in the place of the effect."""
        a, b, c, d = self.counts
        return Counts(b, a, d, c) if self.generative else self.counts

    def _log_density(self, u: Reals, v: Reals) -> Reals:
        """The likelihood, times the uniform prior's q s."""
        a, b, c, d = self._cells
        return (a + 1) * (u + v) + c * u + b * _log_complement(u + v) + d * _log_complement(u)

    def _best_u(self, v: Reals) -> Reals:
        """The smaller root of the quadratic in q at which the log density is level."""
        (a, b, c, d), s = self._cells, np.exp(v)
        k = a + c + 1.0
        x, y = k + d, s * (k + b)
        return np.asarray(np.minimum(0, np.log(2 * k / (x + y + np.sqrt((x - y) ** 2 + 4 * s * d * b)))))

    def _across(self, v: Reals) -> tuple[Reals, Reals]:
        """For a column of v, a row of nodes in u, and their log weights."""
        peaks = self._best_u(v)
        u, log_weights = _between(peaks, _ends(peaks, lambda u: self._log_density(u, v)))
        return u, log_weights + self._log_density(u, v)

    @functools.cached_property
    def _grid(self) -> tuple[Reals, Reals, Reals]:
        """Nodes in u and v, and the log of the posterior mass at each before it is normalised."""
        a, b, c, d = self._cells
        against, base = (a + 1) / (a + b + 1), c / (c + d) if d else 1.0
        peak = np.array([[math.log(against / max(base, against))]])
        ends = _ends(peak, lambda v: self._log_density(self._best_u(v), v))
        corner = np.clip(math.log(against), ends[:, :1], ends[:, 1:])  # below it, even q = 1 is too small
        v, outer = _between(peak, corner, ends)
        u, inner = self._across(v.T)
        return u, v.T, outer.T + inner


def _log_complement(log_p: Reals) -> Reals:
    return np.log(np.maximum(-np.expm1(log_p), 1e-300))


def _ends(peaks: Reals, log_density: Callable[[Reals], Reals]) -> Reals:
    """For a column of peaks of concave functions on x <= 0, the points on either side past which nothing counts."""
    floor, sides = log_density(peaks) - _NEGLIGIBLE, np.array([-1.0, 1.0])
    near, far = np.full((len(peaks), 2), _NEAREST), np.full((len(peaks), 2), _FARTHEST)
    for _ in range(_HALVINGS):
        middle = np.sqrt(near * far)
        inside = log_density(np.minimum(0, peaks + sides * middle)) > floor
        near, far = np.where(inside, middle, near), np.where(inside, far, middle)
    return np.asarray(np.minimum(0, peaks + sides * far))


def _between(*columns: Reals) -> tuple[Reals, Reals]:
    """For each row of points, nodes between the neighbouring ones, and the logs of their weights."""
    points = np.sort(np.hstack(columns))[..., None]
    widths = np.diff(points, axis=1)
    nodes, weights = points[:, 1:] - widths * _NODES, np.maximum(widths * _WEIGHTS, 1e-300)
    return nodes.reshape(len(points), -1), np.log(weights).reshape(len(points), -1)
