"""A digest of everything on which a sweep's results depend."""

import dis
import functools
import hashlib
import json
import marshal
import os
import pickle
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any, NamedTuple

from simmel.core.files import portable
from simmel.core.model import Sampling
from simmel.core.version import __version__
from simmel.research.editing import content_of
from simmel.research.experiment import Experiment
from simmel.research.sweep.imports import imported_by, sources

_DATA_FILE = re.compile(r"""["']([^"'\n]+\.(?:toml|json|bif|gz|csv|tsv|xlsx|npy|npz))["']""", re.I)


class Fingerprint(NamedTuple):
    """Digests of the sweep with its models, and of the modules and files that its programs draw on."""

    inputs: str
    imports: str


def fingerprint(experiment: Experiment, axes: Mapping[str, Any], sampling: Sampling) -> Fingerprint:
    """It takes in the files that models and questions name, but not where they lie, nor the number of workers."""
    inputs, folders = _Inputs(), [experiment.folder, Path()]
    items = [
        [name, inputs.model(one.model), inputs.plain(one.question, folders)] for name, one in experiment.items.items()
    ]
    shared = inputs.plain([experiment.question, experiment.parameters, axes], folders)
    parts = [__version__, sampling.samples, sampling.seed, shared, items], inputs.imports()
    return Fingerprint(*(_digest(json.dumps(part).encode()) for part in parts))


def data_files(experiment: Experiment) -> dict[Path, str]:
    """The digests of the files that models and questions name. Each run reads those anew."""
    inputs, questions = _Inputs(), [experiment.question, *(one.question for one in experiment.items.values())]
    inputs.plain([[own for own in one.values() if isinstance(own, str)] for one in questions], [experiment.folder])
    for model in {id(one.model): one.model for one in experiment.items.values()}.values():
        inputs.plain(content_of(model), [Path(model.source or "").parent])
    return inputs.files


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


class _Inputs:
    """Turns values into plain data, and notes the modules that they come from."""

    def __init__(self) -> None:
        self._modules: set[str] = set()
        self._homes: dict[Path, None] = {}
        self._loaded: list[Any] = []
        self.files: dict[Path, str] = {}

    def _file(self, path: Path) -> str:
        if path not in self.files:
            self.files[path] = _digest(path.read_bytes())
        return self.files[path]

    def imports(self) -> list[Any]:
        found = sources(self._modules, list(self._homes))
        return [*self._loaded, *([name, *map(self._file, files)] for name, files in found.items())]

    def model(self, model: Any) -> Any:
        folders = [Path(model.source or "").parent]
        if (content := content_of(model)) is not None:
            return self.plain([content, model.weights] if hasattr(model, "on") else content, folders)  # a network
        if model.kind != "program":
            return self._object(model, folders, ())
        if (text := getattr(model, "_text", None)) is None:
            return self.plain([model.function, model.parameters], folders)
        self._homes[folders[0]] = None
        self._modules.update(imported_by(text))
        self._modules.update(one.__name__ for one in model.function.__globals__.values() if type(one) is ModuleType)
        self._loaded += self.plain([_DATA_FILE.findall(text), model.parameters], [*folders, Path()])
        return self.plain([text, model.parameters], folders)

    def plain(self, value: Any, folders: Sequence[Path], within: tuple[Any, ...] = ()) -> Any:
        if isinstance(value, Mapping):
            return [[str(key), self.plain(part, folders, within)] for key, part in value.items()]
        if isinstance(value, list | tuple):
            return [self.plain(part, folders, within) for part in value]
        if isinstance(value, str | os.PathLike):
            files = filter(os.path.isfile, (portable(folder / value) for folder in folders))
            return [str(value), *map(self._file, files)]
        if isinstance(value, set | frozenset):
            return sorted(map(repr, value))
        if isinstance(value, ModuleType):
            self._modules.add(value.__name__)
            return value.__name__
        if isinstance(value, functools.partial):
            return self.plain([value.func, value.args, value.keywords], folders, within)
        if isinstance(value, MethodType):
            return self.plain([value.__func__, value.__self__], folders, within)
        if isinstance(value, FunctionType | type):
            return self._definition(value, folders, within)
        return value if isinstance(value, bool | int | float | None) else self._object(value, folders, within)

    def _definition(self, value: Any, folders: Sequence[Path], within: tuple[Any, ...]) -> Any:
        """Functions and classes of the first one's module are opened up. Others count as imports."""
        if any(value is outer for outer in within):
            return value.__qualname__
        if within and value.__module__ != within[0].__module__:
            self._modules.add(value.__module__ or "")
            self._loaded.append(self.plain(getattr(value, "__wrapped__", None), folders, within))
            return value.__qualname__
        if isinstance(value, FunctionType):
            return self._function(value, folders, (*within, value))
        members = {name: own for name, own in vars(value).items() if callable(own) or not name.startswith("_")}
        return self.plain([value.__bases__, members], folders, (*within, value))

    def _function(self, function: FunctionType, folders: Sequence[Path], within: tuple[Any, ...]) -> Any:
        """Its code, and the values that it uses."""
        code = _codes(function.__code__)
        steps = [step for one in code for step in dis.get_instructions(one)]
        self._modules.update(step.argval for step in steps if step.opname == "IMPORT_NAME")
        used = {name: function.__globals__.get(name) for one in code for name in one.co_names}
        cells = [cell.cell_contents for cell in function.__closure__ or ()]
        constants = [[c for c in one.co_consts if not isinstance(c, CodeType)] for one in code]
        parts = [used, cells, constants, function.__defaults__, function.__kwdefaults__, vars(function)]
        return [_digest(marshal.dumps([one.co_code for one in code], 2)), self.plain(parts, folders, within)]

    def _object(self, value: Any, folders: Sequence[Path], within: tuple[Any, ...]) -> Any:
        if hasattr(value, "forecast") and (content_of(value) is not None or value.kind == "program"):
            return self.model(value)
        if inner := getattr(value, "__wrapped__", None) or getattr(value, "fget", None):  # a cache or a property
            return self.plain(inner, folders, within)
        try:
            state = _digest(pickle.dumps(value))
        except (pickle.PicklingError, TypeError, AttributeError):  # it holds a lambda, say, or a lock
            parts = None if any(value is outer for outer in within) else getattr(value, "__dict__", None)
            state = self.plain(parts, folders, (*(within or [type(value)]), value))
        is_code = within or callable(value) or hasattr(value, "forecast")
        return [self._definition(type(value), folders, within), state] if is_code else state


def _codes(code: CodeType) -> list[CodeType]:
    return [code, *(inner for one in code.co_consts if isinstance(one, CodeType) for inner in _codes(one))]
