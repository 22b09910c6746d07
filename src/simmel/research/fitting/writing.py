"""Tidy tables, and CSV files that R reads and that a spreadsheet does not run."""

import csv
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import pandas as pd

from simmel.core.errors import SimmelError
from simmel.core.files import StrPath, check_folder, read_bytes, replacing
from simmel.research.fitting.settings import MAIN
from simmel.research.writing import inert

_FIRST_COLUMNS = {
    "estimates": ("model", "person", "parameter"),
    "models": ("model", "measure"),
    "items": ("model", "measure", "item"),
    "responses": ("row", "person", "item", "about"),
    "dropped": ("row", "reason"),
    "recovery": ("run", "parameter"),
}


def tidy(facts: Mapping[str, Any], responses: pd.DataFrame, recovery: Sequence[Any]) -> dict[str, pd.DataFrame]:
    estimates = [
        {"model": MAIN, "person": who, "parameter": name, "estimate": own["estimate"]}
        | dict(zip(("low", "high"), own["interval"] or (None, None), strict=True))
        | {"determined": own["determined"], "at_bound": own["at_bound"]}
        for who, found in (facts["people"] or {None: facts["estimates"]}).items()
        for name, own in found.items()
    ] + [
        {"model": rival, "parameter": name, "estimate": value, "determined": name not in own["undetermined"]}
        for rival, own in facts["models"].items()
        for name, value in own["estimates"].items()
        if rival != MAIN
    ]
    models = [
        {"model": name, "measure": measure, **facts["measures"][measure], **fit}
        | {key: value for key, value in own.items() if not isinstance(value, dict | list)}
        for name, own in facts["models"].items()
        for measure, fit in own["measures"].items()
    ]
    tables = {"estimates": estimates, "models": models, "items": facts["items"], "responses": responses}
    found = {name: pd.DataFrame(rows) for name, rows in tables.items()}
    return found | {
        "dropped": pd.DataFrame(facts["dropped"], columns=["row", "reason"]),
        "recovery": pd.DataFrame(list(recovery), columns=["run", "parameter", "true", "estimate"]),
    }


def csv_text(table: pd.DataFrame) -> str:
    """Text is quoted, truth is TRUE and FALSE, and what is missing is blank."""
    cells = (
        table.astype(object)
        .map(lambda cell: str(cell).upper() if isinstance(cell, bool) else inert(cell))
        .rename(columns=inert)
    )
    return cells.to_csv(index=False, quoting=csv.QUOTE_NONNUMERIC, lineterminator="\n")


def check_new_folder(folder: StrPath) -> None:
    """It may exist, or be one that can be made."""
    if Path(folder).exists() and not Path(folder).is_dir():
        raise SimmelError(f"cannot write into {folder}: it is a file")
    if not Path(folder).exists():
        check_folder(folder)


def write_files(texts: Mapping[str, str], folder: StrPath) -> None:
    """No file is replaced until all are written."""
    check_new_folder(folder)
    with ExitStack() as drafts:
        if not Path(folder).exists():
            (folder := drafts.enter_context(replacing(folder))).mkdir()
        for name, text in texts.items():
            drafts.enter_context(replacing(Path(folder, name))).write_text(text, encoding="utf-8", newline="")


def check_tables_folder(folder: StrPath) -> None:
    """A user's own items.csv or responses.csv must not be lost."""
    check_new_folder(folder)
    for name, columns in _FIRST_COLUMNS.items():
        start = ",".join(f'"{column}"' for column in columns).encode()
        if (path := Path(folder, f"{name}.csv")).is_file() and not read_bytes(path).startswith(start):
            raise SimmelError(f"cannot write into {folder}: its {path.name} is not from a fit; choose another folder")


def write_tables(tables: Mapping[str, pd.DataFrame], folder: StrPath) -> None:
    check_tables_folder(folder)
    write_files({f"{name}.csv": csv_text(table) for name, table in tables.items()}, folder)
