"""Distributions with honest errors, and the running totals that turn samples into them."""

import copy
import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from simmel.core.errors import ImpossibleError, SimmelError

EXACT = "exact"
ENOUGH = 100
"""With fewer effective samples than this, the standard error is itself poorly known."""
_Z_95 = 1.959963984540054
_BLOCK = 1 << 16
"""Samples are added up in blocks of this size however they arrive, so that sums round the same way every time."""
_LARGEST = 1e140
"""Squares of values below this can be added up without overflow."""
_ENOUGH_KEPT, _MOST_KEPT, _NEGLIGIBLE = 10_000, 1 << 19, 20
"""Draws are kept until they are worth the first of these or number the second, unless lighter by the third in logs."""
_MOST_VALUES = 1000
"""A whole-number target with more values than this gets a mean and SD only."""


class Draws(NamedTuple):
    """Values of a quantity. A log weight of minus infinity marks a sample that the evidence rules out."""

    values: NDArray[Any]
    log_weights: NDArray[np.float64] | None = None


def label(value: object) -> str:
    """A value as a key of a distribution."""
    return str(value).lower() if isinstance(value, (bool, np.bool_)) else str(value)


def wilson(p: float, n: float, z: float = _Z_95) -> tuple[float, float]:
    """The Wilson score interval for a share `p` of `n` samples. Unlike p +- z SE, it has width at 0 and 1."""
    centre = (p + z * z / (2 * n)) / (1 + z * z / n)
    half = z * math.sqrt(p * (1 - p) / n + z * z / (4 * n * n)) / (1 + z * z / n)
    return max(0.0, min(p, centre - half)), min(1.0, max(p, centre + half))


@dataclass(frozen=True)
class Estimate:
    """The distribution of a quantity, and how well it is known.

    Attributes:
        distribution: value -> probability. Empty for a continuous quantity.
        mean, sd: for a numeric quantity.
        method: "exact", or the way that it was sampled.
        samples: how many were drawn; 0 if exact.
        effective_samples: how many independent, unweighted samples they are worth.
        draws: some of the values, for a histogram.
        diagnostics: whatever else the method reports on itself. Answers print the one called "warning".
        reach: if few samples count, the SD of the values before weighting.
    """

    distribution: Mapping[str, float]
    mean: float | None = None
    sd: float | None = None
    method: str = EXACT
    samples: int = 0
    effective_samples: float = math.inf
    draws: Draws | None = field(default=None, repr=False, compare=False)
    diagnostics: Mapping[str, Any] = field(default_factory=dict)
    reach: float = 0.0

    @classmethod
    def exact(cls, draws: Draws, *, listed: bool = False) -> "Estimate":
        """From every possible case, each with its weight."""
        tally = Tally(listed=listed)
        tally.add(draws)
        found = tally.weighted()
        return cls(found.distribution, found.mean, found.sd, draws=found.draws)

    @classmethod
    def of(cls, values: Sequence[Any], weights: Sequence[float]) -> "Estimate":
        """From the exact weight of each distinct value. They keep their order, except that true comes before false."""
        total = sum(weights)
        if not total:
            raise ImpossibleError
        if values[0] is False and len(values) == 2:
            return cls({"true": weights[1] / total, "false": weights[0] / total})
        distribution = {label(value): weight / total for value, weight in zip(values, weights, strict=True)}
        if type(values[0]) not in (int, float):
            return cls(distribution)
        shares = list(zip(values, distribution.values(), strict=True))
        mean = math.fsum(value * p for value, p in shares)
        return cls(distribution, mean, math.sqrt(math.fsum((value - mean) ** 2 * p for value, p in shares)))

    @property
    def is_exact(self) -> bool:
        return self.method == EXACT

    def warned(self, trouble: str) -> "Estimate":
        warning = f"{trouble}, so the error may be understated; draw more samples"
        return replace(self, diagnostics={**self.diagnostics, "warning": warning})

    def checked(self) -> "Estimate":
        """With a warning and a wider error, if the evidence left few of the samples that were drawn."""
        if self.effective_samples >= min(ENOUGH, self.samples / 2):
            return self
        reach = float(np.std(self.draws.values)) if self.draws and self.sd is not None else 0.0
        trouble = f"the evidence leaves only {self.effective_samples:.3g} effective samples"
        return replace(self, reach=reach).warned(trouble)

    def interval(self, value: str, z: float = _Z_95) -> tuple[float, float]:
        """The 95% Wilson interval of one value's probability."""
        p = self.distribution.get(value, 0.0)
        return (p, p) if self.is_exact else wilson(p, self.effective_samples, z)

    @property
    def credible_interval(self) -> tuple[float, float] | None:
        """For a continuous quantity, the range that leaves 2.5% of its probability on either side."""
        if self.distribution or self.mean is None or self.draws is None:
            return None
        values, log_weights = self.draws
        weights = None if log_weights is None else np.exp(log_weights - log_weights.max())
        low, high = np.quantile(values, [0.025, 0.975], weights=weights, method="inverted_cdf")
        return float(low), float(high)

    def error(self, value: str) -> float:
        """The standard error of one value's probability, as half of the Wilson interval at one SD."""
        low, high = self.interval(value, z=1.0)
        return (high - low) / 2

    @property
    def standard_error(self) -> float:
        """The standard error of the mean for a numeric quantity, or else the largest of any probability.

        Samples that all give one value have no spread, so they too get the error of its probability: for a continuous
        quantity, times the size of that value, or 1 if it is 0.
        A few heavy samples understate the SD. As in Wilson's interval, a term in 1 / n then allows for two more that
        fall anywhere within `reach`. It fades out as n nears `ENOUGH`.
        """
        n = self.effective_samples
        if self.sd is None or len(self.distribution) == 1:
            return max(map(self.error, self.distribution))
        error = self.sd / math.sqrt(n) + 2 * self.reach * max(0.0, 1 / n - 1 / ENOUGH)
        return error if error or self.is_exact else (abs(self.mean or 0) or 1) / (2 * (n + 1))


@dataclass(frozen=True)
class ExactRows(Sequence[Estimate]):
    """Exact distributions over the same values, with a row of `probabilities` for each row of evidence."""

    values: Sequence[Any]
    probabilities: NDArray[np.float64]

    def __len__(self) -> int:
        return len(self.probabilities)

    def __getitem__(self, row: Any) -> Any:
        if isinstance(row, slice):
            return ExactRows(self.values, self.probabilities[row])
        return Estimate.of(self.values, self.probabilities[row].tolist())

    def columns(self) -> dict[str, Any]:
        """`distribution`, and for numbers `mean` and `sd`, with a list wherever one estimate has a number."""
        pairs = list(zip(map(label, self.values), self.probabilities.T.tolist(), strict=True))
        columns: dict[str, Any] = {
            "distribution": dict(sorted(pairs, reverse=True) if self.values[0] is False else pairs)
        }
        if type(self.values[0]) in (int, float):
            means = self.probabilities @ self.values
            variances = (self.probabilities * np.square(np.subtract.outer(means, self.values))).sum(axis=1)
            columns |= {"mean": means.tolist(), "sd": np.sqrt(variances).tolist()}
        return columns | {"standard_error": [0.0] * len(self)}


class Tally:
    """Running totals over weighted samples, in constant memory. Fractions get shares only if they are `listed`."""

    def __init__(self, *, listed: bool = False) -> None:
        self._waiting: list[Draws] = []
        self._unread = 0
        self._first: Draws | None = None
        self._samples = 0
        self._sums = _Sums(listed)
        self._squared: _Sums | None = None  # the same with the weights squared, once they are uneven

    def add(self, draws: Draws) -> None:
        """Take the next samples, which must arrive in order."""
        self._waiting.append(draws)
        self._unread += len(draws.values)
        if self._unread >= _BLOCK:
            self._read(self._unread - self._unread % _BLOCK)

    def estimate(self) -> Estimate:
        """What independent samples so far say, and how far it can be trusted."""
        return self.discounted().checked()

    def discounted(self) -> Estimate:
        """With effective samples that allow for how the weights vary with the values."""
        found = self.weighted()
        discount = _discount(found, self._squared.estimate()) if self._squared else 1.0
        return replace(found, effective_samples=found.effective_samples * discount)

    def weighted(self) -> Estimate:
        """The weighted shares and moments, for a caller that works out their error by itself."""
        self._read(self._unread)
        if self._first is None:
            raise ImpossibleError(
                f"is impossible or too rare to sample: none of {self._samples:,} samples agrees with it"
            )
        method = "importance sampling" if self._squared else "sampling"
        return replace(self._sums.estimate(), method=method, samples=self._samples, draws=self._first)

    def _read(self, count: int) -> None:
        if not count:
            return
        values, log_weights = _joined(self._waiting)
        for start in range(0, count, _BLOCK):
            block = slice(start, min(start + _BLOCK, count))
            self._add_block(values[block], None if log_weights is None else log_weights[block])
        self._waiting = [Draws(values[count:], None if log_weights is None else log_weights[count:])]
        self._unread -= count

    def _add_block(self, values: NDArray[Any], log_weights: NDArray[np.float64] | None) -> None:
        self._samples += len(values)
        if log_weights is None:
            log_weights = np.zeros(len(values))
        else:
            if not (log_weights < np.inf).all():
                raise SimmelError("the likelihood of the evidence is not finite in some samples")
            possible = log_weights > -np.inf
            values, log_weights = values[possible], log_weights[possible]
            if self._squared is None and log_weights.any():
                self._squared = copy.deepcopy(self._sums)
        if not len(values):
            return
        self._keep(values, log_weights)
        self._sums.add(values, log_weights)
        if self._squared:
            self._squared.add(values, 2 * log_weights)

    def _keep(self, values: NDArray[Any], log_weights: NDArray[np.float64]) -> None:
        """Keep the first block, and more for as long as uneven weights leave too few samples for a quantile."""
        if self._first is None:
            self._first = Draws(values, log_weights)
        elif values.dtype.kind == "f" and self._sums.estimate().effective_samples < _ENOUGH_KEPT:
            weighty = log_weights > log_weights.max() - _NEGLIGIBLE
            if len(self._first.values) < _MOST_KEPT:
                self._first = _joined([self._first, Draws(values[weighty], log_weights[weighty])])


def _discount(plain: Estimate, squared: Estimate) -> float:
    """The variance of a weighted mean is sum(w^2 (x - mean)^2) / sum(w)^2, which `squared` has the sums for.

    It exceeds what the weights alone suggest when the heavy samples lie far from the mean.
    """
    ratios = [
        p * (1 - p) / (squared.distribution.get(value, 0.0) * (1 - 2 * p) + p * p)
        for value, p in plain.distribution.items()
        if 1e-9 < p < 1 - 1e-9
    ]
    if plain.sd and plain.mean is not None and squared.mean is not None and squared.sd:
        ratios.append(plain.sd**2 / (squared.sd**2 + (squared.mean - plain.mean) ** 2))
    ratio = min([1.0, *ratios])
    return 1.0 if ratio > 1 - 1e-9 else ratio


class _Sums:
    """The weight of each value, and the weighted moments."""

    def __init__(self, listed: bool) -> None:
        self._listed = listed
        self._log_unit = -math.inf  # the totals below count in units of exp(this), so that weights cannot underflow
        self._weight = self._squared_weight = self._spread = self._mean = 0.0
        self._shares: dict[Any, float] | None = {}
        self._numeric = True

    def estimate(self) -> Estimate:
        shares = self._shares or {}
        order = sorted(shares, reverse=all(isinstance(value, bool) for value in shares))
        return Estimate(
            {label(value): min(1.0, shares[value] / self._weight) for value in order},
            mean=self._mean if self._numeric else None,
            sd=math.sqrt(self._spread / self._weight) if self._numeric else None,
            effective_samples=self._weight**2 / self._squared_weight,
        )

    def add(self, values: NDArray[Any], log_weights: NDArray[np.float64]) -> None:
        self._rescale(float(log_weights.max()))
        weights = np.exp(log_weights - self._log_unit) if self._log_unit or log_weights.any() else log_weights + 1
        if not weights.any():
            return
        self._count(values, weights)
        self._numeric &= values.dtype.kind in "iuf"
        if self._numeric:
            self._add_moments(values.astype(np.float64), weights)
        self._weight += float(weights.sum())
        self._squared_weight += float(np.square(weights).sum())

    def _rescale(self, log_weight: float) -> None:
        if log_weight > self._log_unit:
            factor = math.exp(self._log_unit - log_weight)
            self._log_unit = log_weight
            self._weight *= factor
            self._squared_weight *= factor * factor
            self._spread *= factor
            if self._shares:
                self._shares = {value: share * factor for value, share in self._shares.items()}

    def _count(self, values: NDArray[Any], weights: NDArray[np.float64]) -> None:
        if self._shares is None or (values.dtype.kind == "f" and not self._listed):
            self._shares = None
            return
        seen, index = (
            (np.array([False, True]), values) if values.dtype == bool else np.unique(values, return_inverse=True)
        )
        for value, share in zip(seen.tolist(), np.bincount(index, weights, len(seen)).tolist(), strict=True):
            self._shares[value] = self._shares.get(value, 0.0) + share
        if values.dtype.kind in "iu" and len(self._shares) > _MOST_VALUES:
            self._shares = None

    def _add_moments(self, values: NDArray[np.float64], weights: NDArray[np.float64]) -> None:
        """Merge a block's mean and squared deviations into the totals, by Chan's formula."""
        if not (np.abs(values) < _LARGEST).all():
            raise SimmelError(
                "target: its value is not finite, or too large to average, in some samples. "
                "Look for a division by zero, a removed thing, or the time of something that never came"
            )
        weight = float(weights.sum())
        mean = float(values[0] + (weights * (values - values[0])).sum() / weight)
        shift, share = mean - self._mean, weight / (self._weight + weight)
        self._spread += float((weights * np.square(values - mean)).sum()) + shift * shift * self._weight * share
        self._mean += shift * share


def _joined(parts: Iterable[Draws]) -> Draws:
    parts = [part for part in parts if len(part.values)]
    values = np.concatenate([part.values for part in parts])
    if all(part.log_weights is None for part in parts):
        return Draws(values)
    return Draws(values, np.concatenate([np.zeros(len(v)) if w is None else w for v, w in parts]))
