"""The source files of the modules that a program imports, and of those that its author's modules import in turn."""

import ast
import site
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from importlib.machinery import PathFinder
from pathlib import Path

_FIXED = {*sys.stdlib_module_names, "simmel", "__main__"}
"""Simmel has its version, and the functions of a script or a notebook are looked at one by one."""


def imported_by(source: str | bytes) -> Iterator[str]:
    """The modules that the source imports, even inside a function or a branch."""
    with suppress(SyntaxError, ValueError):
        for node in ast.walk(ast.parse(source)):
            if isinstance(node, ast.Import):
                yield from (alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
                yield node.module


def sources(modules: Iterable[str], folders: Sequence[Path]) -> dict[str, list[Path]]:
    """The files of each top-level package. Those that installed packages import are not followed."""
    installed = [*site.getsitepackages(), site.getusersitepackages()]
    found: dict[str, list[Path]] = {}
    waiting = list(modules)
    while waiting:
        if (name := waiting.pop().partition(".")[0]) not in found and name not in _FIXED:
            found[name] = _files(name, folders)
            own = [file for file in found[name] if not any(map(file.is_relative_to, installed))]
            waiting += [module for file in own for module in imported_by(file.read_bytes())]
    return {name: files for name, files in sorted(found.items()) if files}


def _files(name: str, folders: Sequence[Path]) -> list[Path]:
    loaded = getattr(sys.modules.get(name), "__spec__", None)
    if (spec := loaded or PathFinder.find_spec(name, [*map(str, folders), *sys.path])) is None:
        return []
    if spec.submodule_search_locations is not None:
        return [file for folder in spec.submodule_search_locations for file in sorted(Path(folder).rglob("*.py"))]
    return [Path(spec.origin)] if spec.origin and Path(spec.origin).is_file() else []
