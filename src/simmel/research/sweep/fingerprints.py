"""A digest of everything on which a sweep's results depend."""

import hashlib
import json
import marshal
import os
import pickle
from collections.abc import Mapping, Sequence
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

from simmel.core.model import Sampling
from simmel.core.version import __version__
from simmel.research.editing import content_of
from simmel.research.experiment import Experiment


def fingerprint(experiment: Experiment, axes: Mapping[str, Any], sampling: Sampling) -> str:
    """It takes in the files that models and questions name, but not where they lie, nor the number of workers."""
    folders = [experiment.folder, Path()]
    items = [[name, _model(item.model), _plain(item.question, folders)] for name, item in experiment.items.items()]
    shared = _plain([experiment.question, experiment.parameters, axes], folders)
    return _digest(json.dumps([__version__, sampling.samples, sampling.seed, shared, items]).encode())


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def _model(model: Any) -> Any:
    folders = [Path(model.source or "").parent]
    if (content := content_of(model)) is not None:
        return _plain([content, model.weights] if hasattr(model, "on") else content, folders)  # a trained network
    if model.kind == "program":
        return _plain([getattr(model, "_text", None) or model.function, model.parameters], folders)
    return _digest(pickle.dumps(model))


def _plain(value: Any, folders: Sequence[Path], within: tuple[Any, ...] = ()) -> Any:
    if isinstance(value, Mapping):
        return [[str(key), _plain(part, folders, within)] for key, part in value.items()]
    if isinstance(value, list | tuple):
        return [_plain(part, folders, within) for part in value]
    if isinstance(value, str | os.PathLike):
        files = (folder / value for folder in folders if os.path.isfile(folder / value))  # noqa: PTH113 (never raises)
        return [str(value), *(_digest(file.read_bytes()) for file in files)]
    if isinstance(value, FunctionType):
        return value.__qualname__ if value in within else _function(value, folders, (*within, value))
    if isinstance(value, ModuleType | type):
        return value.__name__
    if isinstance(value, set | frozenset):
        return sorted(map(repr, value))
    return value if isinstance(value, bool | int | float | None) else _digest(pickle.dumps(value))


def _function(function: FunctionType, folders: Sequence[Path], within: tuple[Any, ...]) -> Any:
    """Its code, and the values and the functions of its own module that it uses."""
    if function.__module__ != within[0].__module__:
        return function.__qualname__
    code = _codes(function.__code__)
    used = {name: function.__globals__.get(name) for one in code for name in one.co_names}
    cells = [cell.cell_contents for cell in function.__closure__ or ()]
    constants = [[c for c in one.co_consts if not isinstance(c, CodeType)] for one in code]
    parts = [used, cells, constants, function.__defaults__, function.__kwdefaults__, vars(function)]
    return [_digest(marshal.dumps([one.co_code for one in code], 2)), _plain(parts, folders, within)]


def _codes(code: CodeType) -> list[CodeType]:
    return [code, *(inner for one in code.co_consts if isinstance(one, CodeType) for inner in _codes(one))]
