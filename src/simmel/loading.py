"""Making a model from a file or a mapping."""

import importlib
import json
import os
import tomllib
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from simmel.core.errors import SimmelError, brief, located, unknown
from simmel.core.files import StrPath, read_text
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
        return build(source, None)
    if not isinstance(source, str | os.PathLike):
        raise SimmelError(f"expected a file's path or a mapping, or a function, not {brief(source)}")
    with located(str(source)):
        if Path(source).suffix.lower() == ".py":
            from simmel.programs.program import ProgramFile

            return ProgramFile(read_text(Path(source)), Path(source))
        if Path(source).suffix.lower() == ".npz":
            from simmel.neural.opening import opened

            return opened(Path(source))
        file_type(Path(source), others=[".py", ".npz"])
        return build(read_content(Path(source)), Path(source))


def file_type(path: Path, others: Sequence[str] = ()) -> str:
    """The ending of a data file's name. `others` are further endings that the caller has already dealt with."""
    suffix = "".join(path.suffixes[-2:]) if path.suffix.lower() == ".gz" else path.suffix
    if suffix.lower() not in _FILE_TYPES:
        raise unknown("file type", suffix, [*_FILE_TYPES, *others])
    return suffix.lower()


def read_content(path: Path) -> Any:
    """What a file holds, as plain data."""
    suffix = file_type(path)
    return parse_content(read_text(path, gzipped=suffix == ".bif.gz"), suffix)


def parse_content(text: str, suffix: str) -> Any:
    """The same for the text of a file of this `file_type`."""
    parsers = {".toml": tomllib.loads, ".json": lambda text: json.loads(text, object_pairs_hook=_without_repeats)}
    if suffix not in parsers:
        from simmel.nets.bif import read_bif

        return read_bif(text)
    try:
        return parsers[suffix](text)
    except ValueError as error:
        raise SimmelError(f"not valid {suffix[1:].upper()}: {error}") from None
    except RecursionError:
        raise SimmelError("the content is nested too deeply") from None


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    table: dict[str, Any] = {}
    for key, value in pairs:
        if key in table:
            raise ValueError(f"the key {brief(key)} appears twice in one object")
        table[key] = value
    return table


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
