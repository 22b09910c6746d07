"""Reading and checking a variable's probability table."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from simmel.core.errors import SimmelError, brief, located
from simmel.core.schema import number
from simmel.nets.graph import LARGEST_TABLE, Table
from simmel.nets.states import BOOLEAN, States

_ROUNDING = 1.000001e-3
"""A row that misses 1 by no more than this, as 0.333 three times does, is rescaled."""
_LAST_DIGITS = 1e-14
"""A row that misses 1 by less is left as it is, so that a table that is saved and loaded again keeps every digit."""


def read_table(
    given: Any, name: str, states: States, parents: Mapping[str, States], parameters: Mapping[str, float]
) -> Table:
    """A table by rows, `{"yes, no": row}`, or as nested lists with a level for each parent.

    A row lists the probability of each state. For a variable without named states it is just that of being true.
    """
    shape = tuple(map(len, parents.values()))
    if math.prod(shape) * len(states) > LARGEST_TABLE:
        raise SimmelError(f"would have more than the limit of {LARGEST_TABLE:,} cells; consider noisy_or or equals")
    if isinstance(given, Mapping) and parents:
        table = _by_rows(given, name, states, parents, parameters)
    else:
        table = _row(given, name, states, parameters, shape)
    if not (table.min() >= 0 and table.max() <= 2):
        _refuse(table, states, parents)
    totals = table.sum(axis=-1, keepdims=True)
    misses = np.abs(totals - 1)
    if (worst := misses.max()) > _ROUNDING:
        _refuse(table, states, parents)
    return table if worst <= _LAST_DIGITS else np.asarray(table / np.where(misses > _LAST_DIGITS, totals, 1))


def _by_rows(
    given: Mapping[Any, Any], name: str, states: States, parents: Mapping[str, States], parameters: Mapping[str, float]
) -> Table:
    table = np.full((*map(len, parents.values()), len(states)), np.nan)
    for key, row in given.items():
        with located(f"row {brief(key)}"):
            parts = key if isinstance(key, tuple) else str(key).split(",") if len(parents) > 1 else [key]
            if len(parts) != len(parents):
                raise SimmelError(f"must name a state of each of {', '.join(parents)}, with commas between")
            parts = [part.strip() if isinstance(part, str) else part for part in parts]
            place = tuple(own.index(part, parent) for (parent, own), part in zip(parents.items(), parts, strict=True))
            if not np.isnan(table[place][0]):
                raise SimmelError("is given twice")
            table[place] = _row(row, name, states, parameters, ())
    for missing in np.argwhere(np.isnan(table[..., 0])):
        raise SimmelError(f"has no row for {_spell(missing, parents)}")
    return table


def _row(given: Any, name: str, states: States, parameters: Mapping[str, float], shape: tuple[int, ...]) -> Table:
    """One row, or nested lists of rows of that shape."""
    if isinstance(given, Mapping):
        row = np.zeros(len(states))
        for state, p in given.items():
            row[states.index(state, name)] = number(p, parameters)
        return row
    if isinstance(given, np.ndarray) and given.dtype == np.float64:
        cells = given
    else:
        cells = np.array(given, dtype=object)
        cells = np.array([number(cell, parameters) for cell in cells.flat], np.float64).reshape(cells.shape)
    if states is BOOLEAN and cells.shape == shape:
        return np.stack([1 - cells, cells], axis=-1)
    if states is BOOLEAN or cells.shape != (*shape, len(states)):
        entry = (
            "the probability of true, since it has no `states`" if states is BOOLEAN else f"{len(states)} probabilities"
        )
        nesting = f"nested lists of shape {' x '.join(map(str, shape))} in which each entry is " if shape else ""
        raise SimmelError(f"must be {nesting}{entry}, not {brief(given)}")
    return cells


@np.errstate(over="ignore", invalid="ignore")
def _refuse(table: Table, states: States, parents: Mapping[str, States]) -> None:
    wrong = ~((table >= 0).all(axis=-1) & (np.abs(table.sum(axis=-1) - 1) <= _ROUNDING))
    place = np.argwhere(wrong)[0]
    row = table[tuple(place)]
    with located(f"the row for {_spell(place, parents)}" if parents else None):
        if states is BOOLEAN:
            raise SimmelError(f"must be a probability from 0 to 1, not {row[1]:g}")
        if not (row >= 0).all():
            raise SimmelError(f"has a probability that is negative or no number: {brief(row.tolist())}")
        raise SimmelError(f"sums to {row.sum():.6g}, not to 1")


def _spell(place: Any, parents: Mapping[str, States]) -> str:
    return ", ".join(
        f"{name}={states.labels[index]}" for (name, states), index in zip(parents.items(), place, strict=True)
    )
