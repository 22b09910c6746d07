"""Finding an experiment's models, and reading its table of items."""

import glob
import json
import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from simmel.core.errors import SimmelError, brief, located, unknown
from simmel.core.model import Model
from simmel.examples import example_paths
from simmel.loading import load, read_content

_DATA_FILES = (".toml", ".json", ".bif", ".bif.gz")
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
    found: dict[str, Model] = {}
    for file in (file for entry in listed for file in _files(entry, folder)):
        if (name := Path(file.name.removesuffix(".gz")).stem) in found:
            raise SimmelError(f"two files are named {name!r}; give a table of names and files instead")
        found[name] = model_from(file, folder)
    return found


def _files(entry: Any, folder: Path) -> list[Path]:
    """Paths from the folder. A folder's `.py` files are left alone, since loading one runs it."""
    if not isinstance(entry, str | os.PathLike):
        raise SimmelError(f"expected a folder, a glob, files, or a mapping from names to models, not {brief(entry)}")
    if (folder / entry).is_dir():
        names = [Path(entry, path.name) for path in (folder / entry).iterdir() if path.name.endswith(_DATA_FILES)]
    elif not (folder / entry).exists() and set(str(entry)) & set("*?["):
        names = list(map(Path, glob.glob(str(entry), root_dir=folder, recursive=True)))  # noqa: PTH207 (may be absolute)
    else:
        return [Path(entry)]
    if not (files := sorted(name for name in names if _is_model(folder / name))):
        raise SimmelError(f"there is no model file in {folder / entry}")
    return files


def _is_model(path: Path) -> bool:
    """Experiments, designs, manifests and exports may lie among the stimuli."""
    if path.name.startswith(".") or path.suffix not in (".toml", ".json"):
        return not path.name.startswith(".") and path.name.endswith((*_DATA_FILES, ".py"))
    with located(str(path)):
        content = read_content(path)
    kind = content.get("kind") if isinstance(content, Mapping) else None
    return kind not in ("experiment", "design") and (kind is not None or path.suffix == ".toml")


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
            pairs = zip(table.frame[column], texts, strict=True)
            return [cell if isinstance(cell, list | tuple | dict) else _value(text) for cell, text in pairs]
    return [text or None for text in texts]


def _value(text: str) -> Any:
    try:
        return json.loads(text.lower() if text.lower() in ("true", "false") else text)
    except (ValueError, RecursionError):
        return text or None
