"""Priors in model files: a number, a list of equally likely numbers, or a table that names a distribution."""

from collections.abc import Mapping
from dataclasses import dataclass
from statistics import NormalDist
from typing import Annotated, Any, Literal

import numpy as np
from numpy.typing import NDArray
from pydantic import PlainValidator, ValidationInfo

from simmel.core import randomness
from simmel.core.errors import SimmelError, brief, located, unknown
from simmel.core.schema import number

Reals = NDArray[np.float64]

_FAMILIES = {
    "uniform": "low, high",
    "log_uniform": "low, high",
    "normal": "mean, sd",
    "log_normal": "median, sd of the log",
    "gamma": "shape, scale",
    "beta": "a, b",
}
_SIGNED = ("uniform", "normal")
_KEYS = ("values", "weights", "zero", *_FAMILIES)
_Key: Any = Literal[_KEYS]
Written: Any = float | list[float] | dict[_Key, float | list[float]]
"""A prior as a file gives it, for the JSON Schema."""


@dataclass(frozen=True)
class Prior:
    """Either listed `values` with their `weights`, or a continuous `family` with two `arguments`.

    `zero` is the chance that a continuous one is exactly 0 instead.
    """

    values: tuple[float, ...] = ()
    weights: tuple[float, ...] = ()
    family: str | None = None
    arguments: tuple[float, ...] = ()
    zero: float = 0.0

    @classmethod
    def certain(cls, value: float) -> "Prior":
        return cls((float(value),), (1.0,))

    @property
    def is_certain(self) -> bool:
        return len(self.values) == 1

    @property
    def bounds(self) -> tuple[float, float]:
        """The least and the greatest value that it can take."""
        if self.family is None:
            return min(self.values), max(self.values)
        unbounded = {"normal": (-np.inf, np.inf), "log_normal": (5e-324, np.inf), "gamma": (5e-324, np.inf)}
        low, high = (unbounded | {"beta": (0.0, 1.0)}).get(self.family, self.arguments)
        return (min(low, 0), max(high, 0)) if self.zero else (low, high)

    def draw(self, seed: int, name: str, samples: range) -> Reals:
        if self.family is None:
            return np.array(self.values)[pick(np.array(self.weights), randomness.uniform(seed, name, samples))]
        unit = (randomness.normal if self.family.endswith("normal") else randomness.uniform)(seed, name, samples)
        return np.where(randomness.uniform(seed, f"{name}/zero", samples) < self.zero, 0, self._scaled(unit))

    def quantile(self, shares: Reals) -> Reals:
        """The values that uniform draws stand for. The lowest draws go to `zero`."""
        rest = np.clip((shares - self.zero) / (1 - self.zero), 1e-300, 1 - 1e-16)
        if self.family is None:
            return np.array(self.values)[pick(np.array(self.weights), rest)]
        unit = np.vectorize(NormalDist().inv_cdf, [float])(rest) if self.family.endswith("normal") else rest
        return np.where(shares < self.zero, 0, self._scaled(unit))

    def _scaled(self, unit: Reals) -> Reals:
        """From a standard uniform or normal draw."""
        a, b = self.arguments
        values = {
            "uniform": lambda: a + (b - a) * unit,
            "log_uniform": lambda: a * (b / a) ** unit,
            "normal": lambda: a + b * unit,
            "log_normal": lambda: a * np.exp(b * unit),
            "gamma": lambda: b * _standard_gamma(a, unit),
            "beta": lambda: _beta(a, b, unit),
        }[str(self.family)]
        return np.asarray(values())  # type: ignore[no-untyped-call]


def _standard_gamma(shape: float, shares: Reals) -> Reals:
    from scipy.special import gammaincinv

    return np.asarray(gammaincinv(shape, shares))


def _beta(a: float, b: float, shares: Reals) -> Reals:
    from scipy.special import betaincinv

    return np.asarray(betaincinv(a, b, shares))


def pick(weights: Reals, uniforms: Reals) -> NDArray[np.intp]:
    """An index for each uniform draw, from one list of weights or from a row of them for each draw."""
    edges = np.cumsum(weights, axis=-1)
    if edges.ndim == 1:
        return np.asarray(np.searchsorted(edges, uniforms * edges[-1]))
    return np.asarray((edges < (uniforms * edges[:, -1])[:, None]).sum(axis=-1))


def read_prior(given: Any, parameters: Mapping[str, float]) -> Prior:
    if isinstance(given, Prior):
        return given
    if not isinstance(given, Mapping):
        listed = isinstance(given, list | tuple | range | np.ndarray)
        return _listed(given if listed else [given], None, parameters)
    for key in given.keys() - set(_KEYS):
        raise unknown("key of a prior", key, _KEYS)
    if "values" in given and given.keys() <= {"values", "weights"}:
        return _listed(given["values"], given.get("weights"), parameters)
    families = list(given.keys() - {"zero"})
    if len(families) != 1 or families[0] not in _FAMILIES:
        raise SimmelError(f"a prior has values and weights, or one of {', '.join(_FAMILIES)}, not {brief(dict(given))}")
    return _continuous(families[0], given[families[0]], number(given.get("zero", 0), parameters), parameters)


def _numbers(given: Any, parameters: Mapping[str, float]) -> list[float]:
    if not isinstance(given, list | tuple | range | np.ndarray) or not len(given):
        raise SimmelError(f"must be a list of numbers, not {brief(given)}")
    return [number(value, parameters) for value in given]


def _listed(values: Any, weights: Any, parameters: Mapping[str, float]) -> Prior:
    values = _numbers(values, parameters)
    weights = [1.0] * len(values) if weights is None else _numbers(weights, parameters)
    if len(weights) != len(values) or min(weights) < 0 or not sum(weights):
        raise SimmelError("needs a weight for each value, none negative and not all zero")
    if len(set(values)) < len(values):
        raise SimmelError(f"lists a value twice: {brief(values)}")
    return Prior(tuple(values), tuple(weight / sum(weights) for weight in weights))


def _continuous(family: str, given: Any, zero: float, parameters: Mapping[str, float]) -> Prior:
    with located(family):
        a, b, *more = (*_numbers(given, parameters), np.nan)
        if len(more) != 1 or not (b > (a if family.endswith("uniform") else 0) and (a > 0 or family in _SIGNED)):
            raise SimmelError(f"must be [{_FAMILIES[family]}] with some spread, not {brief(given)}")
    if not 0 <= zero < 1:
        raise SimmelError(f"zero: must be a probability below 1, not {zero:g}")
    return Prior(family=family, arguments=(a, b), zero=zero)


def uncertain(low: float = -np.inf, high: float = np.inf) -> PlainValidator:
    """The validator of a field that is a number or a prior, all of whose values lie within these bounds."""

    def read(given: Any, info: ValidationInfo) -> Prior:
        prior = read_prior(given, info.context or {})
        if prior.bounds[0] < low or prior.bounds[1] > high:
            wanted = f"at least {low:g}" if high == np.inf else f"from {low:g} to {high:g}"
            raise SimmelError(f"must be {wanted}, not {brief(given)}")
        return prior

    return PlainValidator(read, json_schema_input_type=Written)


Uncertain = Annotated[Prior, uncertain()]
UncertainAmount = Annotated[Prior, uncertain(0)]
UncertainFraction = Annotated[Prior, uncertain(0, 1)]
