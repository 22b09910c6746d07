"""Finding the models among a folder's files."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from simmel.core.errors import SimmelError, located
from simmel.core.model import Model
from simmel.loading import build, file_type, load, read_content


def models_in(folder: Path) -> dict[str, Model]:
    """By the names of their files. Programs are left alone, since loading one runs it."""
    return models_among([path for path in folder.iterdir() if _ending(path) != ".py"], folder)


def models_among(paths: Iterable[Path], where: Path) -> dict[str, Model]:
    """Experiments, designs, manifests, exports and any other files may lie among them."""
    found = [(stem(path), model) for path in sorted(paths) if (model := _model(path)) is not None]
    if not found:
        raise SimmelError(f"there is no model file in {where}")
    return by_name(found)


def by_name(named: Iterable[tuple[str, Model]]) -> dict[str, Model]:
    found: dict[str, Model] = {}
    for name, model in named:
        if name in found:
            raise SimmelError(f"two files are named {name!r}; rename one, or give a table of names and files")
        found[name] = model
    return found


def stem(path: Path) -> str:
    """A file's name without its endings."""
    return path.name[: path.name.lower().rindex(ending)] if (ending := _ending(path)) else path.stem


def _ending(path: Path) -> str | None:
    try:
        return file_type(path, others=[".py"])
    except SimmelError:
        return None


def _model(path: Path) -> Model | None:
    if (ending := _ending(path)) is None or path.name.startswith(".") or path.is_dir():
        return None
    if ending == ".py":
        return load(path)
    with located(str(path)):
        content = read_content(path)
        return build(content, path) if _is_model(content, ending) else None


def _is_model(content: Any, ending: str) -> bool:
    """Much else is saved as JSON, so there a model must say its kind, or be a Virtual Tools level."""
    keys = content if isinstance(content, Mapping) else {}
    return keys.get("kind") not in ("experiment", "design") and (ending != ".json" or "kind" in keys or "world" in keys)
