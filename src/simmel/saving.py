"""Writing a model to a file."""

import gzip
import itertools
import json
import os
import re
import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

import numpy as np
import tomli_w

from simmel.core import limits
from simmel.core.errors import SimmelError, brief, located
from simmel.core.estimates import label
from simmel.core.files import StrPath, check_folder, portable, replacing
from simmel.core.kinds import noun
from simmel.core.model import Model
from simmel.loading import file_type, load

if TYPE_CHECKING:
    from simmel.minds.agent import Agent
    from simmel.nets.net import Net
    from simmel.physics.scene import Scene

_TALL_LIST = re.compile(r"\[\n((?: +[^ \[\]{\n].*,\n)++) *\]")
"""A list of single values as tomli-w writes it, with a line for each."""


def save(model: Model, path: StrPath) -> None:
    """Write a model as `.toml` or `.json`, or a net as `.bif` or `.bif.gz`. Warns of what BIF loses."""
    for note in write(model, path):
        warnings.warn(note, stacklevel=2)


def write(model: Model, path: StrPath) -> list[str]:
    """Save the model, and return what was lost instead of warning of it."""
    if not isinstance(path, str | os.PathLike):
        raise SimmelError(f"expected a file's path, not {brief(path)}")
    if hasattr(model, "save"):  # a trained network
        model.save(path)
        return []
    check_folder(path)
    with located(f"cannot write {path}"):
        suffix = file_type(Path(path))
        if not can_save(model):
            raise SimmelError(f"only a net, a scene, an agent or a theory can be saved, not {brief(model)}")
        text, notes = _bif(model) if suffix.startswith(".bif") else (as_text(model, Path(path).parent, suffix), [])
        if len(data := text.encode()) > limits.FILE_BYTES:
            raise SimmelError(f"it would be larger than the {limits.FILE_BYTES // 10**6} MB that can be read back")
    with replacing(path) as draft:
        draft.write_bytes(gzip.compress(data, mtime=0) if suffix.endswith(".gz") else data)
    return notes


def _bif(model: Model) -> tuple[str, list[str]]:
    from simmel.nets.bif_writing import losses, write_bif
    from simmel.nets.net import Net

    if not isinstance(model, Net):
        raise SimmelError(f"BIF holds only nets; save {noun(model.kind)} as .toml or .json")
    return write_bif(model), losses(model)


def can_save(model: Model) -> bool:
    return getattr(model, "kind", None) in ("net", "scene", "agent", "embodied") or hasattr(model, "saved")


def as_text(model: Model, folder: Path, suffix: str) -> str:
    """The text of a `.toml` or `.json` file that is to lie in this folder."""
    if hasattr(model, "saved"):
        given = _plain(model.saved())
    elif model.kind == "agent":
        given = _plain({**cast("Agent", model).content, "path": cast("Agent", model).path})
    else:
        given = _net(cast("Net", model)) if model.kind == "net" else _scene(cast("Scene", model), folder)
    content = {"format": 1} | given | {"format": 1}
    if suffix == ".json":
        return json.dumps(content, indent=2, ensure_ascii=False) + "\n"
    return _TALL_LIST.sub(_on_one_line, tomli_w.dumps(content))


def _on_one_line(tall: re.Match[str]) -> str:
    return "[" + " ".join(line.lstrip(" ") for line in tall[1].removesuffix(",\n").split("\n")) + "]"


def _scene(scene: "Scene", folder: Path) -> dict[str, Any]:
    """The content, with the names of its tables' files made relative to the new folder."""
    content, home = dict(scene.stage.content), Path(scene.source or "").parent
    for key in ("recording", "events"):
        if isinstance(content.get(key), str | Path):
            content[key] = Path(os.path.relpath(portable(home / content[key]).resolve(), folder.resolve())).as_posix()
    return dict(_plain(content))


def _net(net: "Net") -> dict[str, Any]:
    variables = {name: _variable(net, name) for name in net.parents}
    content = dict(_plain({**net.content, "variables": variables}))
    load(content)  # a key made in Python, such as a tuple of states with commas in them, may not survive as text
    return content


def _variable(net: "Net", name: str) -> dict[str, Any]:
    """An array becomes labelled rows where the labels allow it, and states that were keys get a list of their own."""
    given = dict(net.content["variables"][name])
    if isinstance(given.get("p"), Mapping) and given.get("states") is None:
        given["states"] = list(given["p"])
    if isinstance(table := given.get("table"), np.ndarray) and net.parents[name]:
        labels = [net.states(parent).labels for parent in net.parents[name]]
        if all("," not in text and text == text.strip() for text in itertools.chain(*labels)):
            rows = table.reshape(-1, *table.shape[len(labels) :]).tolist()
            given["table"] = dict(zip(itertools.product(*labels), rows, strict=True))
    return given


def _plain(value: Any) -> Any:
    """Only what TOML and JSON both hold. A key whose value is None or NaN is as good as left out."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    elif hasattr(value, "columns"):
        value = value.to_dict("records")
    if value is None or isinstance(value, str | int | float):
        return value
    if hasattr(value, "items") and not hasattr(value, "tolist"):
        items = {_key(key): _plain(item) for key, item in value.items()}
        return {key: item for key, item in items.items() if item is not None and item == item}
    if hasattr(value, "__iter__"):
        return list(map(_plain, value))
    raise SimmelError(f"a file cannot hold {brief(value)}")


def _key(key: Any) -> str:
    return ", ".join(map(label, key)) if isinstance(key, tuple) else label(key)
