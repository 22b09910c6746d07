"""Finding an experiment's models, and reading its table of items."""

import glob
import json
import os
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from simmel.core.errors import SimmelError, brief, unknown
from simmel.core.files import portable
from simmel.core.model import Model
from simmel.examples import example_paths
from simmel.folders import by_name, models_among, models_in, stem
from simmel.loading import load

_DIGITS = re.compile(r"[+-]?\d+([.,'\xa0\u2019\u202f]\d{3})*([.,]\d+)?")
_TABLES = ("do", "see", "set", "weights")
"""Arguments that are tables themselves, so that a column can be `do.A.speed`."""


def model_from(source: Any, folder: Path) -> Model:
    """A model, or what `load` takes, or an example's name. A file wins over an example."""
    if hasattr(source, "forecast"):
        return source  # type: ignore[no-any-return]
    if not isinstance(source, str | os.PathLike):
        return load(source)
    if (folder / source).is_file() or Path(source).suffix:
        return load(folder / source)
    if str(source) not in example_paths():
        raise unknown("file, folder or example", str(source), example_paths())
    return load(example_paths()[str(source)])


def stimuli_from(source: Any, folder: Path) -> dict[str, Model]:
    """Models by name, from a mapping, or from a folder, a glob or a list of files, each named by its stem."""
    if isinstance(source, Mapping):
        return {str(name): model_from(one, folder) for name, one in source.items()}
    listed = [source] if isinstance(source, str | os.PathLike) or not isinstance(source, Iterable) else list(source)
    return by_name(pair for entry in listed for pair in _named(entry, folder).items())


def _named(entry: Any, folder: Path) -> dict[str, Model]:
    if not isinstance(entry, str | os.PathLike):
        raise SimmelError(f"expected a folder, a glob, files, or a mapping from names to models, not {brief(entry)}")
    if (path := portable(folder / entry)).is_dir():
        return models_in(path)
    if not path.exists() and set(str(entry)) & set("*?["):
        names = glob.glob(str(portable(entry)), root_dir=folder, recursive=True)  # noqa: PTH207 (may be absolute)
        return models_among((folder / name for name in names), path)
    return {stem(path): model_from(entry, folder)}


def items_from(source: Any, folder: Path) -> dict[str, dict[str, Any]]:
    """Each item's own arguments, from a mapping of them, or from a table with the column `item`."""
    if isinstance(source, Mapping) and not isinstance(source.get("item"), list):
        for name, own in source.items():
            if not isinstance(own, Mapping):
                raise SimmelError(f"{name}: must be a table of keys and values, not {brief(own)}")
        return {str(name): dict(own) for name, own in source.items()}
    from simmel.core.tables import read_table

    table = read_table(folder / source if isinstance(source, str | os.PathLike) else source, ["item"], others=True)
    items: dict[str, dict[str, Any]] = {}
    for row, name in enumerate(table.texts("item")):
        if not name or name in items:
            raise SimmelError(f"{table.place(row)}: " + (f"item {name!r} is repeated" if name else "item is blank"))
        items[name] = {}
    for column in table.columns:
        for own, value in zip(items.values(), _cells(table, column), strict=True):
            if column != "item" and value is not None:
                _put(own, column, value)
    return items


def _put(own: dict[str, Any], column: str, value: Any) -> None:
    argument, _, name = column.partition(".")
    if name and argument.lower() in _TABLES:
        own.setdefault(argument.lower(), {})[name] = value
    else:
        own[column.lower()] = value


def _cells(table: Any, column: str) -> list[Any]:
    """Numbers, truth values, JSON or text, and None for a blank."""
    texts = table.texts(column)
    if column.lower() not in ("stimulus", "read"):
        try:
            numbers = table.numbers(column, blanks=True).tolist()
            return [None if n != n else int(n) if n.is_integer() else n for n in numbers]
        except SimmelError:
            if all(_DIGITS.fullmatch(text) for text in texts if text):  # they are numbers, with marks that leave doubt
                raise
            pairs = zip(table.frame[column], texts, strict=True)
            return [cell if isinstance(cell, list | tuple | dict) else _value(text) for cell, text in pairs]
    return [text or None for text in texts]


def _value(text: str) -> Any:
    try:
        return json.loads(text.lower() if text.lower() in ("true", "false") else text)
    except (ValueError, RecursionError):
        return text or None
