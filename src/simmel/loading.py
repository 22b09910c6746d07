"""Making a model from a file or a mapping."""

import importlib
import os
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from simmel.core.documents import parse_json, parse_toml
from simmel.core.errors import SimmelError, brief, located, unknown
from simmel.core.files import StrPath, portable, read_text
from simmel.core.model import Model

_FILE_TYPES = (".toml", ".json", ".bif", ".bif.gz")
_KINDS = {
    "scene": ("simmel.physics.scene", "Scene"),
    "net": ("simmel.nets.net", "Net"),
    "agent": ("simmel.minds.agent", "Agent"),
    "embodied": ("simmel.joint.model", "Embodied"),
    "qualitative": ("simmel.qualitative.model", "Qualitative"),
    "theory": ("simmel.induction.theories", "theory"),
}
"""Each kind's class, which takes the content and its path. It is imported only when a model of that kind is loaded."""


def load(source: StrPath | Mapping[str, Any] | Callable[..., Any]) -> Model:
    """Read a model from a TOML, JSON, BIF or gzipped BIF file or a Virtual Tools level, or from such a mapping.

    A function or a `.py` file is a program. Loading such a file runs it. A `.npz` file is a trained network.
    """
    if callable(source):
        from simmel.programs.program import Program

        return Program(source)
    if isinstance(source, Mapping):
        return _proofread(build(source, None))
    if not isinstance(source, str | os.PathLike):
        raise SimmelError(f"expected a file's path or a mapping, or a function, not {brief(source)}")
    path = portable(source)
    with located(str(source)):
        if (suffix := file_type(path, others=[".py", ".npz"])) == ".py":
            from simmel.programs.program import ProgramFile

            return ProgramFile(read_text(path), path)
        if suffix == ".npz":
            from simmel.neural.opening import opened

            return opened(path)
        return _proofread(build(read_content(path), path))


def _proofread(model: Model) -> Model:
    if hasattr(model, "proofread"):
        model.proofread()
    return model


def file_type(path: Path, others: Sequence[str] = ()) -> str:
    """The ending of a data file's name, or one of the `others`. The .txt that Notepad adds does not count."""
    endings, name = [*_FILE_TYPES, *others], path.name.lower().removesuffix(".txt")
    if found := [ending for ending in endings if name.endswith(ending)]:
        return found[0]
    raise unknown("file type", "".join(path.suffixes[-2:]) if name.endswith(".gz") else path.suffix, endings)


def read_content(path: Path) -> Any:
    """What a file holds, as plain data."""
    suffix = file_type(path)
    return parse_content(read_text(path), suffix)


def parse_content(text: str, suffix: str) -> Any:
    """The same for the text of a file of this `file_type`."""
    if suffix.startswith(".bif"):
        from simmel.nets.bif import read_bif

        return read_bif(text)
    return parse_toml(text) if suffix == ".toml" else parse_json(text)


def build(content: Any, path: Path | None) -> Model:
    """The model with this content. The files that it names are found from `path`."""
    if isinstance(content, Mapping) and "world" in content and "kind" not in content:
        from simmel.physics.format.levels import scene_of

        content = scene_of(content)
    if not isinstance(content, Mapping) or "kind" not in content:
        raise SimmelError(f"kind: is required, and is one of {', '.join(_KINDS)}")
    if content.get("format", 1) != 1:
        raise SimmelError(f"format: this version of Simmel reads format 1, not {brief(content['format'])}")
    if not isinstance(content["kind"], str) or content["kind"] not in _KINDS:
        raise unknown("kind", content["kind"], _KINDS)
    if content["kind"] == "scene" and "network" in content:
        from simmel.neural.opening import with_network

        return with_network(content, path)
    module, name = _KINDS[content["kind"]]
    model: Model = getattr(importlib.import_module(module), name)(content, path)
    if content.get("plan") is not None:
        from simmel.core.schema import Header, validated

        header = validated(Header, {key: content[key] for key in ("kind", "parameters", "plan") if key in content})
        vars(model).setdefault("planning", header.plan)  # the defaults of `plan`, whatever the kind
    return model
