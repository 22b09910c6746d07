"""The one reader of users' tables: CSV, TSV, JSON and Excel files as people save them, data frames, lists of rows."""

import os
import re
import unicodedata
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from simmel.core.errors import SimmelError, brief, located, unknown

if TYPE_CHECKING:
    import pandas as pd

_BLANKS = ("", "na", "n/a", "#n/a", "nan", "<na>", "null")
_TRUTHS = {
    **dict.fromkeys(("1", "yes", "y", "true", "t", "present", "on"), 1),
    **dict.fromkeys(("0", "no", "n", "false", "f", "absent", "off"), 0),
    **dict.fromkeys(("", "none", "?"), -1),
    # Excel translates TRUE and FALSE as it saves.
    **dict.fromkeys(("wahr", "vrai", "verdadero", "verdadeiro", "vero", "waar"), 1),
    **dict.fromkeys(("falsch", "faux", "falso", "onwaar"), 0),
}
_SUMMARY = re.compile(r"((grand )?total|sum|mean|average|avg)s?:?", re.I)
_GROUPED = "may have a thousands separator; save numbers without"


@dataclass(frozen=True)
class Table:
    """Cells by column name. The frame's index says where each row is in the source.

    Each way of reading a column converts its distinct cells only.
    """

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
        return f"{self.source} {self.frame.index[int(row)]}".lstrip()

    def distinct(self, column: str) -> tuple[NDArray[np.intp], list[str]]:
        """A code for each row, and the text of each code, in order of first appearance."""
        return _distinct(self.frame[column])

    def texts(self, column: str) -> NDArray[np.object_]:
        """A column of text without spaces around it. A blank or NA is the empty text."""
        codes, texts = self.distinct(column)
        return np.array(texts, object)[codes]

    def truths(self, column: str) -> NDArray[np.int8]:
        """A column of yes and no, however they are spelled: 1, 0, and -1 where a value is missing."""
        codes, texts = self.distinct(column)
        spellings = [re.sub(r"^\+?([01])([.,]0+)?(e\+?0+)?$", r"\1", text.lower()) for text in texts]
        problem = "is neither true nor false; write 1 or 0, yes or no, or leave it blank"
        self._refuse(np.array([spelling not in _TRUTHS for spelling in spellings])[codes], column, problem)
        return np.array([_TRUTHS[spelling] for spelling in spellings], np.int8)[codes]

    def numbers(self, column: str, *, blanks: bool = False) -> NDArray[np.float64]:
        """A column of finite numbers, with NaN for any `blanks`.

        A comma is a decimal mark, unless it could as well separate thousands.
        """
        import pandas as pd

        if pd.api.types.is_numeric_dtype(self.frame[column]):
            values = self.frame[column].to_numpy(np.float64, na_value=np.nan)
            self._refuse(np.isinf(values) if blanks else ~np.isfinite(values), column, "is not a finite number")
            return values
        codes, texts = self.distinct(column)
        cells = self._with_points(pd.Series(texts, dtype=str).str.replace("\N{MINUS SIGN}", "-"), codes, column)
        finite = np.isfinite(pd.to_numeric(cells, errors="coerce").to_numpy(np.float64))
        self._refuse(~(finite | ((cells == "").to_numpy() & blanks))[codes], column, "is not a finite number")
        return cells.where(finite).to_numpy(np.float64)[codes]

    def counts(self, column: str, most: int) -> NDArray[np.int64]:
        """A column of whole numbers from 0 to `most`. 1.000 could be one or a thousand, so it is refused."""
        codes, texts = self.distinct(column)
        grouped = [bool(re.fullmatch(r"[1-9]\d{0,2}([.,'\s]\d{3})+", text)) for text in texts]
        self._refuse(np.array(grouped)[codes], column, _GROUPED)
        values = self.numbers(column)
        self._refuse((values < 0) | (values > most) | (values % 1 > 0), column, f"is not a count from 0 to {most:,}")
        return values.astype(np.int64)

    def names(self, column: str, valid: Collection[str]) -> NDArray[np.str_]:
        """A column of names, in the spelling of `valid`. Letter case matters only where it tells two names apart."""
        codes, cells = self.frame[column].astype(str).factorize(use_na_sentinel=False)
        spellings = [_spelling(str(cell).strip(), valid) for cell in cells]
        if None in spellings:
            with located(self.place((codes == spellings.index(None)).argmax())):
                raise unknown(column, str(cells[spellings.index(None)]).strip(), valid)
        return np.array(spellings, str).take(codes)

    def _with_points(self, cells: "pd.Series[str]", codes: NDArray[np.intp], column: str) -> "pd.Series[str]":
        commas = cells.str.contains(",", regex=False).to_numpy(bool)
        if not commas.any():
            self._check_points(cells, codes, column)
            return cells
        grouped = cells.str.fullmatch(r"[+-]?[1-9]\d{0,2},\d{3}").to_numpy(bool)
        points = cells.str.contains(".", regex=False).to_numpy(bool)
        if grouped[commas].all() or points.any():
            self._refuse((commas & (points | grouped))[codes], column, _GROUPED)
            self._refuse(commas[codes], column, _GROUPED)
        return cells.str.replace(",", ".")

    def _check_points(self, cells: "pd.Series[str]", codes: NDArray[np.intp], column: str) -> None:
        """Where other columns have decimal commas, 1.430 may be more than a thousand."""
        points = cells.str.contains(".", regex=False).to_numpy(bool)
        if points.any() and all(re.fullmatch(r"[+-]?[1-9]\d{0,2}\.\d{3}", cell) for cell in cells[points]):
            others = (text for other in self.columns for text in self.distinct(other)[1])
            if any(re.fullmatch(r"-?\d+,\d+", text) for text in others):
                self._refuse(points[codes], column, _GROUPED)

    def _refuse(self, rows: NDArray[Any], column: str, problem: str) -> None:
        """Name the first of the marked rows, if any is."""
        if rows.any():
            row = int(rows.argmax())
            raise SimmelError(f"{self.place(row)}: {column} = {brief(self.frame[column].iloc[[row]].item())} {problem}")


def _distinct(cells: "pd.Series[Any]") -> tuple[NDArray[np.intp], list[str]]:
    import pandas as pd

    if cells.dtype == object and pd.api.types.infer_dtype(cells).startswith("mixed"):
        cells = cells.map(_text, na_action="ignore")
    codes, found = cells.array.factorize(use_na_sentinel=False)
    return codes, list(map(_text, np.where(found.isna(), "", np.asarray(found, object))))


def _text(cell: Any) -> str:
    """A whole number has no decimals, and a list has spaces between its entries."""
    if type(cell) in (list, tuple, set):
        return " ".join(map(str, cell))
    text = str(int(cell) if isinstance(cell, float) and cell.is_integer() else cell).strip()
    return "" if text.lower() in _BLANKS else unicodedata.normalize("NFC", text)


def folded(text: str) -> str:
    """The same for any letter case, and for any way of storing an accent."""
    return unicodedata.normalize("NFC", text.strip().casefold())


def _spelling(text: str, valid: Collection[str]) -> str | None:
    matches = [text] if text in valid else [name for name in valid if folded(name) == folded(text)]
    return matches[0] if len(matches) == 1 else None


def read_table(source: Any, required: Sequence[str], optional: Sequence[str] = (), *, others: bool = False) -> Table:
    """Read a path, a data frame, a list of rows or a mapping of columns. Columns may come in any order and letter case.

    A column that is neither required nor optional is an error, unless `others` lets it in under its own name.
    """
    columns = _Columns(list(dict.fromkeys(required)), list(dict.fromkeys([*required, *optional])), others)
    if isinstance(source, str | os.PathLike):
        return _read_file(source, columns)
    frame = _frame(source, required)
    labels = list(map(_label, frame.columns))
    columns.check_cells(frame, labels)
    return Table(columns.named(_without(frame, [""] * len(labels)), labels), "row")


@dataclass(frozen=True)
class _Columns:
    """The columns that a caller takes."""

    required: Sequence[str]
    known: Sequence[str]
    others: bool

    def named(self, frame: "pd.DataFrame", labels: Sequence[str]) -> "pd.DataFrame":
        """Give columns their proper spelling. One with no name, such as saved row numbers, is dropped."""
        names = [self._name(label) for label in labels if label]
        for name in dict.fromkeys([*self.required, *names]):
            if names.count(name) != 1:
                raise SimmelError(f"needs one column {name!r}, and has {names.count(name)}")
        kept = frame if all(labels) else frame.loc[:, [bool(label) for label in labels]]
        return kept.set_axis(names, axis="columns")

    def check_cells(self, frame: "pd.DataFrame", labels: Sequence[str]) -> None:
        """Rows in memory have no header, so an unknown column is blamed on the first row that uses it."""
        for place, label in enumerate(labels):
            if label and not self.others and _spelling(label, self.known) is None and len(frame):
                with located(f"row {frame.index[int(frame.iloc[:, place].notna().to_numpy().argmax())]}"):
                    self._name(label)

    def matches(self, cells: Sequence[Any]) -> int:
        """How many of the known names a row has."""
        return len({*map(folded, self.known)} & {folded(str(cell)) for cell in cells})

    def _name(self, label: str) -> str:
        name = _spelling(label, self.known)
        if name is None and not self.others:
            raise SimmelError(f"{unknown('column', label, self.known)}; rename it or delete it")
        return name or label


def _label(cell: Any) -> str:
    return re.sub(r"^Unnamed: \d+$", "", _text(cell) if isinstance(cell, float) else str(cell).strip())


def _frame(source: Any, required: Sequence[str]) -> "pd.DataFrame":
    import pandas as pd

    from simmel.core.grids import check_size

    if isinstance(source, list | tuple) and all(isinstance(row, Mapping) for row in source):
        source = pd.DataFrame(list(source), columns=None if source else list(required))
    elif isinstance(source, Mapping) and all(isinstance(cells, list | np.ndarray) for cells in source.values()):
        if len(set(map(len, source.values()))) > 1:
            raise SimmelError("must have columns that are lists of one length")
        source = pd.DataFrame({name: list(cells) for name, cells in source.items()})
    if not isinstance(source, pd.DataFrame):
        raise SimmelError(
            f"must be a file's name, a data frame, a list of rows or a mapping of columns, not {brief(source)}"
        )
    check_size(*source.shape)
    return pd.DataFrame(columns=list(required)) if source.shape == (0, 0) else source


def _read_file(source: str | os.PathLike[str], columns: _Columns) -> Table:
    from simmel.core import grids

    with located(str(source)):
        if (path := Path(source)).suffix.lower() in grids.WORKBOOKS:
            sheet, grid = grids.workbook_grid(path, columns.matches)
            place = f"{source}, sheet {sheet}, row"
        elif path.name.lower().removesuffix(".gz").removesuffix(".txt").endswith(grids.JSON):
            place, grid = f"{source}, record", grids.json_grid(path)
        else:
            place, grid = f"{source}, line", grids.text_grid(path, columns.matches)
        labels = list(map(_label, grid.iloc[0])) if len(grid) else []
        if not any(_spelling(label, columns.known) if columns.required else label for label in labels):
            raise SimmelError(f"has no header with the columns {', '.join(columns.required or columns.known)}")
    header, rows = list(map(_text, grid.iloc[0])), grid.iloc[1:]
    rows = _without(rows, [""] * len(header))
    if any(name.lower() not in _TRUTHS for name in header):  # under the names T and F, a row of T and F is data
        rows = _without(rows, header)
    _check_unnamed(Table(rows, place), labels)
    _check_summaries(Table(rows, place))
    with located(f"{place} {grid.index[0]}"):
        return Table(columns.named(rows, labels), place)


def _without(frame: "pd.DataFrame", texts: Sequence[str]) -> "pd.DataFrame":
    """Drop the rows that have just these texts: the blank ones, or those that repeat the header."""
    rows = np.arange(len(frame))
    for (_, cells), text in zip(frame.items(), texts, strict=True):
        codes, found = _distinct(cells if len(rows) == len(frame) else cells.iloc[rows])
        if not len(rows := rows[(np.array(found, object) == text)[codes]]):
            return frame
    return frame.take(np.delete(np.arange(len(frame)), rows))


def _check_unnamed(table: Table, labels: Sequence[str]) -> None:
    """Only the columns before the first name may hold anything without having a name."""
    for column, label in enumerate(labels):
        if not label and any(labels[:column]):
            for row in np.flatnonzero(table.texts(table.columns[column]) != ""):
                raise SimmelError(f"{table.place(row)} has {column + 1} cells, but column {column + 1} has no name")


def _check_summaries(table: Table) -> None:
    """A row of totals or means at the foot of a spreadsheet must not pass for a case or a person.

    A condition may be called "average" too. Then its name is repeated, or it has other text beside it.
    """
    for row in range(max(2, len(table) - 5), len(table)):
        cells: dict[Any, str] = {
            column: text for column, cell in table.frame.iloc[row].items() if (text := _text(cell))
        }
        label = cells.pop(column := next(iter(cells)))
        if _SUMMARY.fullmatch(label) and label not in table.texts(column)[:row] and _sums_up(cells, table.frame[:row]):
            raise SimmelError(
                f"{table.place(row)}: the row {label!r} sums up those above it; delete it, or rename it if it is a case"
            )


def _sums_up(cells: Mapping[Any, str], above: "pd.DataFrame") -> bool:
    """Whether the cells are all the sums, or all the means, of their columns, to the last digit that each shows."""
    import pandas as pd

    def numbers(texts: "pd.Series[Any]") -> "pd.Series[float]":
        return pd.to_numeric(texts.astype(str).str.replace(",", "."), errors="coerce")

    shown = pd.Series({column: text for column, text in cells.items() if text[0] != "#"}, dtype=str)  # as #DIV/0!
    slack = 0.5 * 0.1 ** shown.str.replace(r"^[^.,]*[.,]?", "", regex=True).str.len() + 1e-9
    columns = above[shown.index].apply(numbers)
    return len(shown) > 0 and any((abs(numbers(shown) - own) <= slack).all() for own in (columns.sum(), columns.mean()))
