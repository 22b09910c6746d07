"""Features of objects: how files state them, how tables give them, and how likely a category makes them."""

import contextlib
import math
from collections.abc import Sequence
from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray
from pydantic import BeforeValidator

from simmel.core.errors import SimmelError, brief, located, unknown
from simmel.core.estimates import label
from simmel.core.schema import Name, number
from simmel.core.tables import Table

Reals = NDArray[np.float64]
Indices = NDArray[np.intp]

MISSING = -1
_MOST_VALUES = 1000
_MOST_COUNT = 1_000_000


def _values(given: Any) -> tuple[Any, ...]:
    if not isinstance(given, list | tuple | range) or not 0 < len(given) <= _MOST_VALUES:
        raise SimmelError(f"must list from 1 to {_MOST_VALUES:,} values, not {brief(given)}")
    if len({isinstance(value, str) + 2 * isinstance(value, bool) for value in given}) > 1:
        raise SimmelError(f"must list only texts, only numbers or only truth values, not {brief(given)}")
    if not isinstance(given[0], str | bool):
        given = [int(value) if value % 1 == 0 else value for value in (number(value, {}) for value in given)]
    if len({label(value).lower() for value in given}) < len(given):
        raise SimmelError(f"lists a value twice: {brief(given)}")
    return tuple(given)


Features = dict[Name, Annotated[tuple[Any, ...], BeforeValidator(_values)]]
"""Each feature's possible values."""


def position(name: str, values: Sequence[Any], given: object) -> int:
    """Which of a feature's values is meant. Letter case does not matter, and 3.0 is 3."""
    labels, text = [label(value) for value in values], label(given)
    for spelled, wanted in ((labels, text), ([value.lower() for value in labels], text.lower())):
        if wanted in spelled:
            return spelled.index(wanted)
    with contextlib.suppress(ValueError):
        amount = float(text.replace(",", "."))
        return labels.index(f"{amount:g}") if isinstance(values[0], str) else values.index(amount)
    raise unknown(f"value of {name}:", given, labels)


def column_of(table: Table, column: str, values: Sequence[Any]) -> Indices:
    """The position of each row's value, or `MISSING`."""
    if column not in table:
        return np.full(len(table.frame), MISSING)
    if isinstance(values[0], bool):
        truths = table.truths(column)
        codes, texts = np.where(truths < 0, 2, truths), ["false", "true", ""]
    else:
        codes, texts = table.distinct(column)
    positions = np.full(len(texts), MISSING)
    for code, row in zip(*np.unique(codes, return_index=True), strict=True):
        with located(table.place(row)):
            positions[code] = position(column, values, texts[code]) if texts[code] else MISSING
    return positions[codes]


def counts_of(table: Table) -> Indices:
    """How many trials each row stands for. A blank is one."""
    if "count" not in table:
        return np.ones(len(table.frame), np.intp)
    codes, texts = table.distinct("count")
    counts = []
    for code, text in enumerate(texts):
        whole = (text or "1").removesuffix(".0").removesuffix(",0")
        if not whole.isdecimal() or len(whole) > 9 or int(whole) > _MOST_COUNT:
            place = table.place((codes == code).argmax())
            raise SimmelError(f"{place}: count = {brief(text)} is not a whole number from 0 to {_MOST_COUNT:,}")
        counts.append(int(whole))
    return np.array(counts, np.intp)[codes]


class Counts:
    """The features of some items. In a category, each feature's values have a symmetric Dirichlet prior.

    Args:
        values: a row for each item and a column for each feature, holding positions or `MISSING`.
        sizes: how many values each feature has.
        smoothing: the Dirichlet's count for each value.
        weights: the power to which each feature's likelihood is raised.
    """

    def __init__(self, values: Indices, sizes: Sequence[int], smoothing: float, weights: Sequence[float]) -> None:
        self.values, self._smoothing = values, smoothing
        self._starts = np.cumsum([0, *sizes])
        self._marks = np.zeros((len(values), self._starts[-1]), np.intp)
        items, features = np.nonzero(values != MISSING)
        self._marks[items, self._starts[features] + values[items, features]] = 1
        # The marginal likelihood is a ratio of rising factorials, which are looked up by count.
        steps = np.arange(len(values))
        self._above = np.outer(np.repeat(weights, sizes), _rising(smoothing + steps))
        self._below = np.outer(weights, np.ones(len(values) + 1))
        for feature, size in enumerate(sizes):
            self._below[feature] *= _rising(size * smoothing + steps)

    def log_likelihood(self, members: NDArray[np.bool_]) -> float:
        """Of the members' features, if they are one category."""
        if not len(self._below):
            return 0.0
        counts = members @ self._marks
        totals = np.add.reduceat(counts, self._starts[:-1])
        above, below = self._above[np.arange(len(counts)), counts], self._below[np.arange(len(totals)), totals]
        return float(above.sum() - below.sum())

    def smoothed(self, members: NDArray[np.bool_], feature: int) -> Reals:
        """The Dirichlet's counts, once it has seen the members. `members` may have a row for each of many groups."""
        return np.asarray(members @ self._marks[:, self._starts[feature] : self._starts[feature + 1]] + self._smoothing)


def _rising(factors: NDArray[Any]) -> Reals:
    return np.concatenate([[0.0], np.cumsum([math.log(factor) for factor in factors])])
