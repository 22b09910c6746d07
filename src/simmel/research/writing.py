"""Writing tidy tables that R and spreadsheets can open."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

from simmel.core.files import StrPath, replacing

_FORMULA = ("=", "+", "-", "@", "\t", "\r")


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
    return f"'{value}" if isinstance(value, str) and value.startswith(_FORMULA) else value
