"""Contingency tables from what users have: four counts, a table of counts, or a table of trials."""

import os
from collections.abc import Mapping
from typing import Any

import numpy as np

from simmel.core import limits
from simmel.core.errors import SimmelError, brief, located
from simmel.core.tables import Table, read_table
from simmel.induction.contingencies.measures import DIRECTIONS, Case
from simmel.induction.contingencies.strength import Counts

MOST_TRIALS = 10**9
"""In one cell. Rounding costs a log likelihood about 1e-16 for each trial."""
MOST_TABLES = 10_000
_LABELS = ("name", "direction")


def read_cases(data: Any, cause: str | None, effect: str | None, direction: str) -> tuple[list[Case], int]:
    """The tables, and how many trials were left out of them."""
    if cause is not None or effect is not None:
        pair = [cause or "cause", effect or "effect"]
        if pair[0] == pair[1]:
            raise SimmelError(f"cause and effect: must be two columns, but both are {brief(cause)}")
        return _from_trials(read_table(data, pair, [*_LABELS, "do"], others=True), pair[0], pair[1], direction)
    if not _is_table(data):
        return _from_numbers(data, direction), 0
    try:
        table = read_table(data, (), [*Counts._fields, "cause", "effect", "do", *_LABELS])
    except SimmelError as error:
        hint = ". For trials, you may name the cause's and the effect's columns" * ("unknown column" in str(error))
        raise SimmelError(f"{error}{hint}") from None
    columns = set(table.columns) - set(_LABELS)
    if columns == set(Counts._fields):
        return _from_counts(table, direction), 0
    if columns - {"do"} == {"cause", "effect"}:
        return _from_trials(table, "cause", "effect", direction)
    raise SimmelError(f"needs either the columns a, b, c and d, or cause and effect, not {brief(table.columns)}")


def _is_table(data: Any) -> bool:
    rows = isinstance(data, list | tuple) and any(isinstance(row, Mapping) for row in data)
    return rows or isinstance(data, str | os.PathLike | Mapping) or hasattr(data, "columns")


def _check_number(tables: int) -> None:
    if not 1 <= tables <= MOST_TABLES:
        raise SimmelError(f"takes from 1 to {MOST_TABLES:,} tables at once, not {tables:,}")


def _from_numbers(data: Any, direction: str) -> list[Case]:
    cells = np.array(data, object)
    if cells.shape[-1:] != (4,) and cells.shape[-2:] != (2, 2):
        raise SimmelError(f"expected the four counts a, b, c and d, a list of such, or a table, not {brief(data)}")
    _check_number(len(rows := cells.reshape(-1, 4).tolist()))
    cases = []
    for number, row in enumerate(rows, start=1):
        with located(f"table {number}" if len(rows) > 1 else None):
            counts = (limits.whole_number(*cell, 0, MOST_TRIALS) for cell in zip(Counts._fields, row, strict=True))
            cases.append(Case(str(number), Counts(*counts), direction))
    return cases


def _directions(table: Table, default: str) -> list[str]:
    return table.names("direction", DIRECTIONS).tolist() if "direction" in table else [default] * len(table)


def _from_counts(table: Table, direction: str) -> list[Case]:
    _check_number(len(table))
    cells = np.column_stack([table.counts(column, MOST_TRIALS) for column in Counts._fields]).tolist()
    names = table.texts("name") if "name" in table else [""] * len(table)
    rows = enumerate(zip(names, cells, _directions(table, direction), strict=True), start=1)
    return [Case(name or str(number), Counts(*counts), way) for number, (name, counts, way) in rows]


def _from_trials(table: Table, cause: str, effect: str, direction: str) -> tuple[list[Case], int]:
    """Trials with one name and direction make one table. One that set the effect says nothing of its causes."""
    import pandas as pd

    causes, effects = table.truths(cause), table.truths(effect)
    usable = (causes >= 0) & (effects >= 0)
    if "do" in table:
        codes, texts = table.distinct("do")
        usable &= np.array([effect.lower() not in text.lower().replace(",", " ").split() for text in texts], bool)[
            codes
        ]
    names = table.texts("name") if "name" in table else np.full(len(table), f"{cause} -> {effect}", object)
    groups, keys = pd.MultiIndex.from_arrays([names, _directions(table, direction)]).factorize()
    _check_number(len(keys))
    cells = np.bincount((4 * groups + 3 - 2 * causes - effects)[usable], minlength=4 * len(keys)).reshape(-1, 4)
    cases = [Case(name, Counts(*counts), way) for (name, way), counts in zip(keys, cells.tolist(), strict=True)]
    return cases, int((~usable).sum())
