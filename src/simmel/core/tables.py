"""The one reader of users' tables: CSV and TSV files as people save them, data frames, and lists of rows."""

import csv
import io
import os
import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from simmel.core.errors import SimmelError, brief, located, unknown
from simmel.core.files import read_text

if TYPE_CHECKING:
    import pandas as pd

_SEPARATORS = ",;\t|"
_TITLE_LINES = 50
"""The header may come this far down, below titles and notes."""
_BLANKS = ("", "na", "n/a", "#n/a", "nan")
_TRUTHS = {
    **dict.fromkeys(("1", "yes", "y", "true", "t", "present", "on"), 1),
    **dict.fromkeys(("0", "no", "n", "false", "f", "absent", "off"), 0),
    **dict.fromkeys(("", "none", "?"), -1),
}


@dataclass(frozen=True)
class Table:
    """Cells by column name. The frame's index says where each row is in the source."""

    frame: "pd.DataFrame"
    source: str

    def __contains__(self, column: str) -> bool:
        return column in self.frame.columns

    def __len__(self) -> int:
        return len(self.frame)

    @property
    def columns(self) -> list[str]:
        return list(self.frame.columns)

    def place(self, row: int | np.integer[Any]) -> str:
        return f"{self.source} {self.frame.index[int(row)]}"

    def numbers(self, column: str) -> NDArray[np.float64]:
        """A column of finite numbers. A comma is a decimal mark, unless it could as well separate thousands."""
        import pandas as pd

        cells = self.frame[column]
        if not pd.api.types.is_numeric_dtype(cells):
            cells = cells.astype(str).str.strip().str.replace("\N{MINUS SIGN}", "-")
            commas = cells.str.contains(",", na=False).to_numpy()
            grouped = cells.str.fullmatch(r"[+-]?[1-9]\d{0,2},\d{3}", na=False).to_numpy()
            points = cells.str.contains(".", regex=False, na=False).to_numpy()
            if commas.any() and (grouped[commas].all() or points.any()):
                suspect = int((commas * (1 + (points | grouped))).argmax())
                raise self._error(suspect, column, "may have a thousands separator; save numbers without")
            cells = cells.str.replace(",", ".")
        for row in np.flatnonzero(~np.isfinite(pd.to_numeric(cells, errors="coerce").to_numpy(np.float64))):
            raise self._error(int(row), column, "is not a finite number")
        return cells.to_numpy(np.float64)

    def names(self, column: str, valid: Collection[str]) -> NDArray[np.str_]:
        """A column of names, in the spelling of `valid`. Letter case matters only where it tells two names apart."""
        cells = self.frame[column].astype(str).str.strip()
        spelling = {}
        for cell in cells.unique():
            matches = [cell] if cell in valid else [name for name in valid if name.lower() == str(cell).lower()]
            if len(matches) != 1:
                with located(self.place((cells == cell).to_numpy().argmax())):
                    raise unknown(column, cell, valid)
            spelling[cell] = matches[0]
        return cells.map(spelling).to_numpy(str)

    def truths(self, column: str) -> NDArray[np.int8]:
        """A column of yes and no, however they are spelled: 1, 0, and -1 where a value is missing."""
        codes, texts = self.distinct(column)
        spellings = [re.sub(r"^([01])[.,]0+$", r"\1", text.lower()) for text in texts]
        for code, spelling in enumerate(spellings):
            if spelling not in _TRUTHS:
                problem = "is neither true nor false; write 1 or 0, yes or no, or leave it blank"
                raise self._error(int((codes == code).argmax()), column, problem)
        return np.array([_TRUTHS[spelling] for spelling in spellings], np.int8)[codes]

    def texts(self, column: str) -> NDArray[np.object_]:
        """A column of text without spaces around it. A blank or NA is the empty text."""
        codes, texts = self.distinct(column)
        return np.array(texts, object)[codes]

    def distinct(self, column: str) -> tuple[NDArray[np.intp], list[str]]:
        """A code for each row, and the text of each code, in order of first appearance."""
        codes, cells = self.frame[column].astype(str).fillna("").factorize()
        texts = [cell.strip() for cell in cells]
        return codes, ["" if text.lower() in _BLANKS else text for text in texts]

    def _error(self, row: int, column: str, problem: str) -> SimmelError:
        return SimmelError(f"{self.place(row)}: {column} = {brief(self.frame[column].iloc[[row]].item())} {problem}")


def read_table(source: Any, required: Sequence[str], optional: Sequence[str] = (), *, others: bool = False) -> Table:
    """Read a path, a data frame or a list of rows. Columns may come in any order and letter case.

    A column that is neither required nor optional is an error, unless `others` lets it in under its own name.
    """
    import pandas as pd

    if isinstance(source, str | os.PathLike):
        with located(str(source)):
            return Table(
                _with_columns(_parse(read_text(Path(source)), required), required, optional, others), f"{source}, line"
            )
    rows = isinstance(source, list) and all(isinstance(row, Mapping) for row in source)
    if not rows and not isinstance(source, pd.DataFrame):
        raise SimmelError(f"must be a file's name, a data frame or a list of rows, not {brief(source)}")
    frame = pd.DataFrame(source).dropna(how="all")
    return Table(_with_columns(frame, required, optional, others), "row")


def _parse(text: str, required: Sequence[str]) -> "pd.DataFrame":
    """The header is the early line, under any of the separators, that has the most of the required columns."""
    import pandas as pd

    wanted, lines = {name.lower() for name in required}, io.StringIO(text, newline=None).readlines()
    try:
        matches = [
            (
                -len(wanted & {cell.strip().lower() for cell in next(csv.reader([line], delimiter=separator))}),
                number,
                separator,
            )
            for number, line in enumerate(lines[:_TITLE_LINES])
            for separator in _SEPARATORS
        ]
        found, start, separator = min(matches, default=(0, 0, ","))
        if not found:
            raise SimmelError(f"has no header with the columns {', '.join(required)}")
        reader = csv.reader(lines[start:], delimiter=separator, skipinitialspace=True)
        header = next(reader)
        rows = dict((start + reader.line_num, row) for row in reader if "".join(row).strip() and row != header)  # noqa: C402
    except csv.Error as error:
        raise SimmelError(f"cannot be read as a table: {error}") from None
    for number, row in rows.items():
        if "".join(row[len(header) :]).strip():
            raise SimmelError(f"line {number} has {len(row)} cells, but the header has {len(header)}")
    padded = [(row + [""] * len(header))[: len(header)] for row in rows.values()]
    return pd.DataFrame(padded, index=list(rows), columns=header)


def _with_columns(
    frame: "pd.DataFrame", required: Sequence[str], optional: Sequence[str], others: bool
) -> "pd.DataFrame":
    """Give columns their proper spelling. One with no name, such as saved row numbers, is dropped."""
    proper = {name.lower(): name for name in (*required, *optional)}
    labels = [re.sub(r"^Unnamed: \d+$", "", str(label).strip()) for label in frame.columns]
    if others:
        proper = {label.lower(): label for label in labels if label} | proper
    for label in filter(None, labels):
        if label.lower() not in proper:
            raise SimmelError(f"{unknown('column', label, proper.values())}; rename it or delete it")
    columns = [proper[label.lower()] for label in labels if label]
    for name in proper.values():
        if columns.count(name) > 1 or (name in required and name not in columns):
            raise SimmelError(f"needs one column {name!r}, and has {columns.count(name)}")
    return frame.loc[:, [bool(label) for label in labels]].set_axis(columns, axis="columns")
