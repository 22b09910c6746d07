"""Families of distributions. Their methods take parameters and values that are scalars or arrays alike."""

import functools
import math
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from simmel.core.errors import unknown
from simmel.core.estimates import label
from simmel.inference.process import TAILS
from simmel.programs.batch import PLAIN, concrete, raw

if TYPE_CHECKING:
    from simmel.programs.trace import Lanes

_MOST_CUTS = 2**16
_LARGEST = 1e15


def _special() -> Any:
    import scipy.special

    return scipy.special


def _positive(*numbers: Any) -> Any:
    return functools.reduce(np.logical_and, [(number > 0) & (number < math.inf) for number in numbers])


def _whole(number: Any) -> Any:
    return (abs(number) < _LARGEST) & (number == np.floor(number + 0.0))


def _within(inside: Any, log_density: Any) -> Any:
    return np.where(inside, log_density, -np.inf)


@dataclass(frozen=True)
class Family:
    """`rule` says what `valid` checks. `kind` is NumPy's letter for the type of the values.

    `quantile` is the inverse of the CDF. `span` is the range of uniform noise that gives a value, and `cuts` are all
    the ends of such ranges, unless they are too many.
    """

    rule: ClassVar[str] = ""
    kind: ClassVar[str | None] = "f"
    invertible: ClassVar[bool] = True
    view: ClassVar[str] = "uniform"
    valid: ClassVar[Any]
    quantile: ClassVar[Any]
    log_density: ClassVar[Any]
    cdf: ClassVar[Any]

    def draw(self, lanes: "Lanes", name: str, *parameters: Any) -> Any:
        return self.value(lanes, self.from_noise(lanes.noise(self.view, name), *parameters))

    def from_noise(self, noise: Any, *parameters: Any) -> Any:
        return self.quantile(noise, *parameters)

    def value(self, lanes: "Lanes", code: Any) -> Any:
        """What the program is handed, given what `quantile` gave."""
        return lanes.wrap(code)

    def code(self, value: Any) -> Any:
        """The inverse of `value`."""
        return raw(value)

    def cuts(self, *parameters: Any) -> Any:
        return TAILS if self.kind == "i" else None

    def span(self, x: Any, *parameters: Any) -> tuple[Any, Any]:
        return self.cdf(x - (self.kind == "i"), *parameters), self.cdf(x, *parameters)


class Flip(Family):
    rule, kind = "p must be from 0 to 1", "b"

    def valid(self, p: Any) -> Any:
        return (p >= 0) & (p <= 1)

    def quantile(self, u: Any, p: Any) -> Any:
        return u < p

    def log_density(self, x: Any, p: Any) -> Any:
        return np.where(x, np.log(p + 0.0), np.log1p(0.0 - p))

    def cuts(self, *parameters: Any) -> Any:
        return np.asarray(parameters[0], float)[..., None]

    def span(self, x: Any, *parameters: Any) -> tuple[Any, Any]:
        return np.where(x, 0.0, parameters[0]), np.where(x, parameters[0], 1.0)


@dataclass(frozen=True)
class Categorical(Family):
    """Its parameters are the options' weights."""

    options: tuple[Any, ...]
    rule, kind = "weights must be 0 or more, and not all 0", None

    def valid(self, *weights: Any) -> Any:
        return functools.reduce(np.logical_and, [weight >= 0 for weight in weights], _positive(sum(weights)))

    def cuts(self, *parameters: Any) -> Any:
        each = np.ndarray in map(type, parameters)
        totals = np.cumsum(np.stack(np.broadcast_arrays(*parameters), -1) if each else parameters, axis=-1, dtype=float)
        return totals[..., :-1] / totals[..., -1:]

    def quantile(self, u: Any, *weights: Any) -> Any:
        cuts = self.cuts(*weights)
        return cuts.searchsorted(u, "right") if cuts.ndim == 1 else (cuts <= np.asarray(u)[..., None]).sum(axis=-1)

    def value(self, lanes: "Lanes", code: Any) -> Any:
        kinds = set(map(type, self.options))
        if np.ndim(code) and len(kinds) == 1 and kinds <= set(PLAIN.values()):
            options = np.array(self.options)
            if options.dtype.kind in "bfU" or np.abs(options).max() < _LARGEST:
                return lanes.wrap(options[code])
        return self.options[concrete(lanes.wrap(code))]

    def code(self, value: Any) -> Any:
        """The first option that equals the value, or else that is spelled like it."""
        value, labels = concrete(value), [label(option) for option in self.options]
        if value in self.options:
            return self.options.index(value)
        if label(value) not in labels:
            raise unknown("option", value, labels)
        return labels.index(label(value))

    def log_density(self, x: Any, *weights: Any) -> Any:
        return np.log(weights[x] / sum(weights))

    def span(self, x: Any, *parameters: Any) -> tuple[Any, Any]:
        return sum(parameters[:x]) / sum(parameters), sum(parameters[: x + 1]) / sum(parameters)


class Integer(Family):
    rule, kind = "low and high must be whole numbers, with low at most high", "i"

    def valid(self, low: Any, high: Any) -> Any:
        return _whole(low) & _whole(high) & (low <= high)

    def quantile(self, u: Any, low: Any, high: Any) -> Any:
        return np.minimum(low + np.floor(u * (high + 1 - low)), high).astype(np.int64)

    def cdf(self, x: Any, low: Any, high: Any) -> Any:
        return (x + 1 - low) / (high + 1 - low)

    def log_density(self, x: Any, low: Any, high: Any) -> Any:
        return _within((low <= x) & (x <= high), -np.log(high + 1.0 - low))

    def cuts(self, *parameters: Any) -> Any:
        count = np.asarray(parameters[1] + 1 - parameters[0])
        return np.arange(1, count.max()) / count[..., None] if count.max() <= _MOST_CUTS else None


class _Count(Family):
    """Its quantile is found by bisection, below `ceiling`."""

    kind = "i"
    ceiling: ClassVar[Any]

    def quantile(self, u: Any, *parameters: Any) -> Any:
        low, high = np.asarray(-1), np.asarray(self.ceiling(*parameters)).astype(np.int64)
        for _ in range(int(high.max() + 1).bit_length()):
            middle = (low + high + 1) // 2
            reached = self.cdf(middle, *parameters) > u
            low, high = np.where(reached, low, middle), np.where(reached, middle, high)
        return high


class Binomial(_Count):
    rule = "n must be a whole number, 0 or more, and p from 0 to 1"

    def valid(self, n: Any, p: Any) -> Any:
        return _whole(n) & (n >= 0) & (p >= 0) & (p <= 1)

    def ceiling(self, n: Any, p: Any) -> Any:
        return n

    def cdf(self, x: Any, n: Any, p: Any) -> Any:
        inner = _special().betainc(np.maximum(n - x, 1.0), np.maximum(x + 1.0, 1.0), 1.0 - p)
        return np.where(x < 0, 0.0, np.where(x >= n, 1.0, inner))

    def log_density(self, x: Any, n: Any, p: Any) -> Any:
        special = _special()
        ways = -np.log(n + 1.0) - special.betaln(x + 1, n - x + 1)
        return _within((x >= 0) & (x <= n), ways + special.xlogy(x, p) + special.xlog1py(n - x, 0.0 - p))

    def cuts(self, *parameters: Any) -> Any:
        n, p = (np.asarray(parameter)[..., None] for parameter in parameters)
        return self.cdf(np.arange(n.max()), n, p) if n.max() <= _MOST_CUTS else TAILS


class Poisson(_Count):
    rule = "rate must be from 0 to 1e12"

    def valid(self, rate: Any) -> Any:
        return (rate >= 0) & (rate <= 1e12)

    def ceiling(self, rate: Any) -> Any:
        return rate + 10 * np.sqrt(rate + 0.0) + 30

    def cdf(self, x: Any, rate: Any) -> Any:
        return np.where(x < 0, 0.0, _special().pdtr(np.maximum(x, 0), rate))

    def log_density(self, x: Any, rate: Any) -> Any:
        return _within(x >= 0, _special().xlogy(x, rate) - rate - _special().gammaln(x + 1))


class Uniform(Family):
    rule = "low must be below high, and both finite"

    def valid(self, low: Any, high: Any) -> Any:
        return _positive(high + 0.0 - low)

    def quantile(self, u: Any, low: Any, high: Any) -> Any:
        return low + u * (high + 0.0 - low)

    def cdf(self, x: Any, low: Any, high: Any) -> Any:
        return (x - low) / (high + 0.0 - low)

    def log_density(self, x: Any, low: Any, high: Any) -> Any:
        return _within((low <= x) & (x <= high), -np.log(high + 0.0 - low))


class Normal(Family):
    rule, view = "mean must be finite, and sd above 0", "normal"

    def valid(self, mean: Any, sd: Any) -> Any:
        return (abs(mean) < math.inf) & (sd > 0) & (sd < math.inf)

    def from_noise(self, noise: Any, *parameters: Any) -> Any:
        mean, sd = parameters
        standard = type(mean) is not np.ndarray and type(sd) is not np.ndarray and (mean, sd) == (0, 1)
        return noise if standard else mean + sd * noise

    def quantile(self, u: Any, mean: Any, sd: Any) -> Any:
        return mean + sd * _special().ndtri(u)

    def cdf(self, x: Any, mean: Any, sd: Any) -> Any:
        return _special().ndtr((x - mean) / sd)

    def log_density(self, x: Any, mean: Any, sd: Any) -> Any:
        return -0.5 * np.square((x + 0.0 - mean) / sd) - np.log(sd * math.sqrt(2 * math.pi))


class Beta(Family):
    rule = "a and b must be above 0"

    def valid(self, a: Any, b: Any) -> Any:
        return _positive(a, b)

    def quantile(self, u: Any, a: Any, b: Any) -> Any:
        return _special().betaincinv(a, b, u)

    def cdf(self, x: Any, a: Any, b: Any) -> Any:
        return _special().betainc(a, b, x)

    def log_density(self, x: Any, a: Any, b: Any) -> Any:
        special = _special()
        return _within((x >= 0) & (x <= 1), special.xlogy(a - 1, x) + special.xlog1py(b - 1, -x) - special.betaln(a, b))


class Gamma(Family):
    rule = "shape and rate must be above 0"

    def valid(self, shape: Any, rate: Any) -> Any:
        return _positive(shape, rate)

    def quantile(self, u: Any, shape: Any, rate: Any) -> Any:
        exponential = type(shape) is not np.ndarray and shape == 1
        return (-np.log1p(-u) if exponential else _special().gammaincinv(shape, u)) / rate

    def cdf(self, x: Any, shape: Any, rate: Any) -> Any:
        return _special().gammainc(shape, x * rate)

    def log_density(self, x: Any, shape: Any, rate: Any) -> Any:
        scaled = _special().xlogy(shape - 1, x * rate) - x * rate - _special().gammaln(shape)
        return _within(x >= 0, scaled + np.log(rate + 0.0))


def categorical(options: tuple[Any, ...], weights: tuple[Any, ...]) -> tuple[Categorical, tuple[Any, ...]]:
    """The family and its parameters, with the weights of an option that is listed twice added up."""
    options = tuple(map(concrete, options))
    merged: dict[str, list[Any]] = {}
    for option, weight in zip(options, weights, strict=True):
        merged.setdefault(repr(option), [option]).append(weight)
    totals = (sum(rest) if len(rest) > 1 else rest[0] for _, *rest in merged.values())
    return Categorical(tuple(option for option, *_ in merged.values())), tuple(totals)
