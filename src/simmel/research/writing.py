"""Writing tidy tables that R and spreadsheets can open."""

import json
import re
from collections.abc import Mapping, Sequence
from typing import Any

from simmel.core.files import StrPath, replacing

_FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")
_NUMBER = re.compile(r"[+-]?\d+(\.\d+)?")


def write_csv(rows: Sequence[Mapping[str, Any]], path: StrPath) -> None:
    """Text that a spreadsheet would run as a formula gets an apostrophe before it."""
    import pandas as pd

    with replacing(path) as draft:
        pd.DataFrame([{_cell(key): _cell(value) for key, value in row.items()} for row in rows]).to_csv(
            draft, index=False
        )


def _cell(value: Any) -> Any:
    if isinstance(value, list | tuple | dict):
        return json.dumps(value, default=str)
    return inert(value)


def inert(cell: Any) -> Any:
    """Text that a spreadsheet would take for a formula gets an apostrophe in front."""
    return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) and not _NUMBER.fullmatch(cell) else cell
