"""Spaces of actions: discrete choices and continuous ranges, and the intervention at each point."""

import functools
import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from simmel.core.errors import SimmelError, brief, located
from simmel.core.expressions import parse
from simmel.core.interventions import Intervention, Names, assignments
from simmel.core.schema import number

MOST_DIMENSIONS = 20

Values = Mapping[str, Any]
_Formula = Callable[[Sequence[Values]], list[Any]]


class Dimension(NamedTuple):
    """A choice among `options`, or else a range. A point has an option's index, or a share of the range."""

    name: str
    options: tuple[Any, ...] = ()
    low: float = 0.0
    high: float = 1.0

    def value(self, coordinate: float) -> Any:
        if self.options:
            return self.options[int(coordinate)]
        return min(self.high, self.low + coordinate * (self.high - self.low))

    def coordinate(self, value: Any) -> float:
        return self.options.index(value) if self.options else float((value - self.low) / (self.high - self.low))


@dataclass(frozen=True, init=False)
class Space:
    """Every combination of some discrete choices and continuous ranges.

    Args:
        ranges: name -> (low, high).
        choices: name -> a list of values.
        do: what every action sets. Its values may be expressions over the names above, as in `["tool", "x", "y"]`.
            A name that none of them uses is itself set.
        remove, time, noise: as in an `Intervention`, for every action.
    """

    dimensions: tuple[Dimension, ...]
    shared: Intervention
    noise: Values

    def __init__(
        self,
        ranges: Mapping[str, Iterable[float]] | None = None,
        choices: Mapping[str, Iterable[Any]] | None = None,
        *,
        do: Values | None = None,
        remove: Names | None = None,
        time: float = 0.0,
        noise: Values | None = None,
    ) -> None:
        dimensions = (
            *(_choice(*entry) for entry in assignments("choices", choices).items()),
            *(_range(*entry) for entry in assignments("ranges", ranges).items()),
        )
        shared = Intervention(do, remove, time=time)
        vars(self).update(dimensions=dimensions, shared=shared, noise=assignments("noise", noise))
        self._check()

    def _check(self) -> None:
        names = [dimension.name for dimension in self.dimensions]
        if not names:
            raise SimmelError("actions: the action space is empty; give it ranges or choices")
        if len(names) > MOST_DIMENSIONS:
            raise SimmelError(f"actions: a space may have {MOST_DIMENSIONS} dimensions, not {len(names)}")
        for name in names:
            if names.count(name) > 1 or (name in self.shared.do and name in self.direct):
                raise SimmelError(f"actions: {name!r} is given twice")

    @property
    def size(self) -> float:
        """How many actions there are: infinitely many if there is a range."""
        return math.prod(len(dimension.options) or math.inf for dimension in self.dimensions)

    @functools.cached_property
    def _formulas(self) -> tuple[dict[str, _Formula], set[str]]:
        names, used = {dimension.name for dimension in self.dimensions}, set[str]()
        return {name: _formula(given, names, used) for name, given in self.shared.do.items()}, used

    @functools.cached_property
    def direct(self) -> list[str]:
        """The dimensions that are themselves set."""
        return [dimension.name for dimension in self.dimensions if dimension.name not in self._formulas[1]]

    def values(self, point: Iterable[float]) -> dict[str, Any]:
        return {own.name: own.value(coordinate) for own, coordinate in zip(self.dimensions, point, strict=True)}

    def intervention(self, values: Values) -> Intervention:
        """The action that has this value in each dimension."""
        return self.interventions([assignments("values", values)])[0]

    def interventions(self, rows: Sequence[Values]) -> list[Intervention]:
        """The same for many at once."""
        columns = {name: [row[name] for row in rows] for name in self.direct}
        columns |= {name: formula(rows) for name, formula in self._formulas[0].items()}
        dos = [dict(zip(columns, own, strict=True)) for own in zip(*columns.values(), strict=True)]
        first = [Intervention(do, self.shared.remove, time=self.shared.time, noise=self.noise) for do in dos[:1]]
        return first + [first[0].revalued(do) for do in dos[1:]]

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_formulas"}


def _choice(name: str, given: Any) -> Dimension:
    if not isinstance(given, list | range):
        raise SimmelError(f"choices: {name}: must be a list of values, not {brief(given)}")
    if not given:
        raise SimmelError(f"choices: {name}: has no values, so the action space is empty")
    return Dimension(name, tuple({repr(option): option for option in given}.values()))


def _range(name: str, given: Any) -> Dimension:
    with located(f"ranges: {name}"):
        ends = [number(end, {}) for end in given] if isinstance(given, list) else []
        if len(ends) != 2 or not ends[0] < ends[1]:
            raise SimmelError(f"must be a low number and then a higher one, not {brief(given)}")
    return Dimension(name, (), *ends)


def _formula(given: Any, names: set[str], used: set[str]) -> _Formula:
    """Text that is an expression over the dimensions is worked out. Anything else stands for itself."""
    if isinstance(given, list) and given:
        parts = [_formula(part, names, used) for part in given]
        return lambda rows: list(map(list, zip(*(part(rows) for part in parts), strict=True)))
    if isinstance(given, str) and given in names:
        used.add(given)
        return lambda rows: [row[given] for row in rows]
    if not isinstance(given, str) or not (terms := _terms(given)) & names:
        return lambda rows: [given] * len(rows)
    if terms - names:
        raise SimmelError(f"do: {brief(given)} uses {min(terms - names)}, which is not among the ranges and choices")
    used |= terms
    return lambda rows: parse(given).evaluate(lambda term: np.array([row[str(term)] for row in rows])).tolist()


def _terms(text: str) -> set[str]:
    try:
        return set(map(str, parse(text).terms))
    except SimmelError:
        return set()
