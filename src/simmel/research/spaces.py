"""Where free parameters may lie: within a range, or among listed values."""

import itertools
import math
from collections.abc import Mapping
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from simmel.core.errors import SimmelError, brief, located, unknown
from simmel.core.schema import number

Reals = NDArray[np.float64]

MOST_RANGES, MOST_COMBINATIONS = 8, 1000
KEYS = ("low", "high", "log", "values")
_WIDE = 20
"""A positive range whose ends differ by this factor is searched on a log scale, unless it says otherwise."""


class Range(NamedTuple):
    """A search sees it as running from 0 to 1."""

    low: float
    high: float
    spacing: Literal["even", "log", "square"] = "even"

    def at(self, share: Any) -> Any:
        if self.spacing == "log":
            return np.minimum(self.low * (self.high / self.low) ** share, self.high)
        share = share * (9 * share + 1) / 10 if self.spacing == "square" else share  # finer at the low end
        return self.low * (1 - share) + self.high * share


class Space:
    """Free parameters, each given as `[low, high]`, `{low, high, log}` or `{values = [...]}`."""

    def __init__(self, free: Mapping[str, Any] | None = None) -> None:
        self.ranges: dict[str, Range] = {}
        self.lists: dict[str, list[Any]] = {}
        for name, given in (free or {}).items():
            with located(name):
                if isinstance(given, Mapping) and "values" in given:
                    self.lists[name] = _values(given)
                else:
                    self.ranges[name] = given if isinstance(given, Range) else _range(given)
        if len(self.ranges) > MOST_RANGES:
            raise SimmelError(f"{len(self.ranges)} parameters have ranges, and the limit is {MOST_RANGES}")
        if (count := math.prod(map(len, self.lists.values()))) > MOST_COMBINATIONS:
            raise SimmelError(f"the lists make {count:,} combinations, and the limit is {MOST_COMBINATIONS:,}")
        self.combinations = [dict(zip(self.lists, own, strict=True)) for own in itertools.product(*self.lists.values())]

    @property
    def names(self) -> list[str]:
        return [*self.ranges, *self.lists]

    def at(self, places: Reals) -> dict[str, Any]:
        """The value of each range, from places along the last axis."""
        return {name: own.at(places[..., axis]) for axis, (name, own) in enumerate(self.ranges.items())}

    def values(self, place: Reals, combination: int) -> dict[str, Any]:
        return {name: float(value) for name, value in self.at(place).items()} | self.combinations[combination]

    def spread(self) -> Reals:
        """Places that fill the ranges, from end to end, with the middle among them."""
        if (size := len(self.ranges)) <= 2:
            return np.array(list(itertools.product(np.linspace(0, 1, 9 if size == 1 else 5), repeat=size)))
        return np.vstack([np.full(size, 0.5), (1.1 * scattered(8 * size, size) - 0.05).clip(0, 1)])


def scattered(count: int, size: int) -> Reals:
    """Points that fill a cube evenly: the multiples of a generalised golden ratio's powers."""
    ratio = 2.0
    for _ in range(50):
        ratio = (1 + ratio) ** (1 / (size + 1))
    return np.asarray((0.5 + np.outer(np.arange(1, count + 1), ratio ** -np.arange(1.0, size + 1))) % 1)


def _values(given: Mapping[str, Any]) -> list[Any]:
    values = given["values"]
    if len(given) > 1 or not isinstance(values, list | tuple | range | np.ndarray) or not len(values):
        raise SimmelError(f"values must be a list of those to try, with no other key, not {brief(given)}")
    return [value.item() if isinstance(value, np.generic) else value for value in values]


def _range(given: Any) -> Range:
    if isinstance(given, list | tuple) and len(given) == 2:
        given = {"low": given[0], "high": given[1]}
    for key in given.keys() - set(KEYS) if isinstance(given, Mapping) else ():
        raise unknown("key", key, KEYS)
    if not isinstance(given, Mapping) or not given.keys() >= {"low", "high"}:
        raise SimmelError(f"must be a range, [low, high], or a list to try, {{values = [...]}}, not {brief(given)}")
    low, high = number(given["low"], {}), number(given["high"], {})
    log = given.get("log", 0 < _WIDE * low <= high)
    if low >= high or (log and low <= 0):
        raise SimmelError(f"must run upwards{', from above 0' * bool(log)}, not from {low:g} to {high:g}")
    return Range(low, high, "log" if log else "even")
