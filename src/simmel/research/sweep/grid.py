"""The combinations of values that a sweep runs."""

import itertools
from collections.abc import Mapping
from typing import Any

import numpy as np

from simmel.core import limits
from simmel.core.errors import SimmelError, brief, located, unknown
from simmel.core.interventions import assignments
from simmel.core.schema import number
from simmel.research.experiment import dotted

MOST_RUNS = 2_000_000
_SPACINGS = {"linear": np.linspace, "log": np.geomspace}


def axes_of(given: Any) -> dict[str, list[Any]]:
    """Each parameter's values."""
    found = {}
    for name, values in dotted(assignments("sweep", given), tuple(_SPACINGS)).items():
        with located(f"sweep: {name}"):
            found[name] = _values(values)
    return found


def combinations(axes: Mapping[str, list[Any]]) -> list[dict[str, Any]]:
    return [dict(zip(axes, values, strict=True)) for values in itertools.product(*axes.values())]


def _values(given: Any) -> list[Any]:
    if isinstance(given, Mapping):
        for key in given.keys() - _SPACINGS.keys():
            raise unknown("key", key, _SPACINGS)
        if len(given) == 1 and isinstance(ends := next(iter(given.values())), list | tuple) and len(ends) == 3:
            return _spaced(next(iter(given)), number(ends[0], {}), number(ends[1], {}), ends[2])
    if not isinstance(given, list | tuple | range) or not 0 < len(given) <= MOST_RUNS:
        raise SimmelError(f"must be a list of values, or such as {{ linear = [low, high, count] }}, not {brief(given)}")
    if len(set(map(repr, given))) < len(given):
        raise SimmelError(f"lists a value twice: {brief(given)}")
    return list(given)


def _spaced(spacing: str, low: float, high: float, count: Any) -> list[float]:
    if low >= high or (spacing == "log" and low <= 0):
        raise SimmelError(f"{spacing}: must go up from low to high{', above zero' * (spacing == 'log')}")
    values = _SPACINGS[spacing](low, high, limits.whole_number("count", count, 2, MOST_RUNS))  # type: ignore[operator]
    return [float(f"{value:.12g}") for value in values]
