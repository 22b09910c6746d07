"""Files of tables as grids of cells: from the header down, with each row under its number in the file."""

import csv
import io
import itertools
import json
import re
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from simmel.core import limits
from simmel.core.documents import json_documents
from simmel.core.errors import SimmelError
from simmel.core.files import read_bytes, read_text

WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
JSON = (".json", ".jsonl", ".ndjson")
_SEPARATORS = "\t,;|"
"""Tabs come first, so that a single column is not split at its decimal commas."""
_TITLE_LINES = 50
"""The header may come this far down, below titles and notes."""

Matches = Callable[[Sequence[Any]], int]
"""How many of the expected names a row has."""


class Header(NamedTuple):
    """A row that may be the header, with how many of the expected names it has."""

    matches: int
    row: int
    cells: Sequence[Any]

    @property
    def filled(self) -> int:
        return sum(bool(str(cell).strip()) for cell in self.cells)


def check_size(rows: int, columns: int) -> None:
    if rows * columns > limits.TABLE_CELLS:
        raise SimmelError(f"has {rows:,} rows of {columns:,} cells, past the limit of {limits.TABLE_CELLS:,} cells")


def text_grid(path: Path, matches: Matches) -> pd.DataFrame:
    """The separator is the one under which some early line has most of the expected names."""
    text = read_text(path).replace("\n\ufeff", "\n")  # files that were joined keep their byte-order marks
    text = text.rstrip("\n").removesuffix("\n```")  # the end of a block that was copied from a page
    *lines, _ = f"{text}\n".split("\n", _TITLE_LINES)
    try:
        splits = {mark: [_split(line, mark) for line in lines] for mark in _SEPARATORS}
    except csv.Error as error:
        raise SimmelError(f"cannot be read as a table: {error}") from None
    headers = {mark: _header(rows, matches) for mark, rows in splits.items()}
    mark = max(headers, key=lambda mark: (headers[mark].matches, len(headers[mark].cells)))
    start = headers[mark].row
    width = 1 + max(map(len, splits[mark][start:]))
    check_size(text.count("\n") - start, width - 1)
    body = text.split("\n", start)[-1]
    grid = _parsed(body, mark, width, start)
    return grid.set_axis(start + _line_numbers(grid, body))


def _split(line: str, separator: str) -> list[str]:
    if len(line) > csv.field_size_limit():  # a cell may hold a whole picture, and only short ones can be names
        line = re.sub(r'"(?:[^"]|"")*+"', lambda cell: cell[0] if len(cell[0]) < 1000 else "long", line)
    return (
        [] if re.fullmatch(r'"?sep=.*', line) else next(csv.reader([line], delimiter=separator, skipinitialspace=True))
    )


def _parsed(text: str, separator: str, width: int, start: int) -> pd.DataFrame:
    try:
        return pd.read_csv(
            io.BytesIO(f"{separator * (width - 1)}\n{text}".encode()),
            sep=separator,
            header=0,
            names=list(range(width)),
            dtype=object,
            na_filter=False,
            skip_blank_lines=False,
            skipinitialspace=True,
        )
    except pd.errors.ParserError as error:
        if long := re.search(r"line (\d+), saw (\d+)", str(error)):
            raise SimmelError(f"line {start + int(long[1]) - 1} has {long[2]} cells, more than the header") from None
        if unclosed := re.search(r"inside string starting at row (\d+)", str(error)):
            raise SimmelError(f"line {start + int(unclosed[1])} opens a quotation that is never closed") from None
        raise SimmelError(f"cannot be read as a table: {error}") from None


def _line_numbers(grid: pd.DataFrame, text: str) -> NDArray[np.int64]:
    """The line on which each row starts. A quoted cell may take up several."""
    spans = np.ones(len(grid), np.int64)
    if text.count("\n", 0, -1) >= len(grid):
        for _, cells in grid.items():
            codes, distinct = cells.factorize()
            spans += np.array([cell.count("\n") for cell in distinct], np.int64)[codes]
    return np.asarray(spans.cumsum() - spans + 1)


def json_grid(path: Path) -> pd.DataFrame:
    """An array of objects, or a line for each object or array. A nested value stays JSON, as it would in a CSV file."""
    rows = [row for part in json_documents(read_text(path)) for row in (part if isinstance(part, list) else [part])]
    if not all(isinstance(row, dict) for row in rows):
        raise SimmelError("must hold an array of objects, one for each row")
    names = list(dict.fromkeys(name for row in rows for name in row))
    check_size(len(rows), len(names))
    cells = ([row.get(name, "") for name in names] for row in rows)
    texts = [[cell if isinstance(cell, str) else json.dumps(cell, ensure_ascii=False) for cell in row] for row in cells]
    return pd.DataFrame([names, *texts], dtype=object)


def workbook_grid(path: Path, matches: Matches) -> tuple[str, pd.DataFrame]:
    """The name and the cells of the one sheet that has most of the expected names."""
    grids = {name: pd.DataFrame(rows, dtype=object) for name, rows in _sheets(path).items() if rows}
    headers = {name: _header(grid.head(_TITLE_LINES).to_numpy().tolist(), matches) for name, grid in grids.items()}
    most = max((header.matches for header in headers.values()), default=0)
    best = [name for name, header in headers.items() if header.matches == most]
    if not best:
        raise SimmelError("has no header: every sheet is empty")
    if len(best) > 1:
        found = "such a table on each" if most else "no expected column on any"
        raise SimmelError(f"has {found} of the sheets {', '.join(best)}; save the right one on its own")
    grid = grids[best[0]]
    return best[0], grid.set_axis(grid.index + 1).iloc[headers[best[0]].row :]


def _sheets(path: Path) -> dict[str, list[list[Any]]]:
    from python_calamine import CalamineError, load_workbook

    try:
        book = load_workbook(io.BytesIO(read_bytes(path)))
        sheets = [book.get_sheet_by_name(name, load_merged_cells=False) for name in book.sheet_names]
    except CalamineError as error:
        raise SimmelError(f"cannot be read as a workbook ({error}); if it is text, name it .csv") from None
    for sheet in sheets:
        check_size(sheet.total_height, sheet.total_width)
    return {sheet.name: sheet.to_python(skip_empty_area=False, preserve_errors=True) for sheet in sheets}


def _header(rows: Iterable[Sequence[Any]], matches: Matches) -> Header:
    """The first row with most of the expected names. If none has any, the first that is too full to be a title."""
    found = [Header(matches(cells), row, cells) for row, cells in enumerate(itertools.islice(rows, _TITLE_LINES))]
    best = max(found, key=lambda header: header.matches)
    fullest = max(header.filled for header in found)
    return (
        best if best.matches else next(header for header in found if 2 * header.filled >= min(fullest + 1, 2 * fullest))
    )
