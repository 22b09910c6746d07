"""Compiling kernels with Numba: on first use, saying so, and cached on disk."""

import hashlib
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core import event

from simmel.core.kernel_cache import KernelCache

_Function = TypeVar("_Function", bound=Callable[..., Any])
_purposes: dict[Any, str] = {}


def entry_point(what: str, sources: Sequence[Path] = (), **options: Any) -> Callable[[_Function], _Function]:
    """Compile a function that Python calls. `what` names it in the notice; several functions may share one.

    Numba's cache notices edits only in the function's own file. If it calls others, give their folders as `sources`.
    """

    def decorate(function: _Function) -> _Function:
        if sources:
            function.__qualname__ += f"_{_digest(sources)}"  # which names its files in the cache
        compiled = numba.njit(function, nogil=True, error_model="numpy", no_cfunc_wrapper=True, **options)
        compiled._cache = KernelCache(function)
        _purposes[compiled] = what
        return cast(_Function, compiled)

    return decorate


def _digest(folders: Sequence[Path]) -> str:
    files = (file for folder in folders for file in sorted(folder.rglob("*.py")))
    return hashlib.sha256(b"".join(file.read_bytes() for file in files)).hexdigest()[:12]


def helper(function: _Function) -> _Function:
    """Compile a function that only other compiled functions call."""
    return cast(_Function, numba.njit(function, error_model="numpy", no_cpython_wrapper=True, no_cfunc_wrapper=True))


class _Announcer(event.Listener):  # type: ignore[misc]
    def __init__(self) -> None:
        self._said: set[str] = set()

    def on_start(self, happening: Any) -> None:
        what = _purposes.get(happening.data["dispatcher"])
        if what is not None and what not in self._said:
            self._said.add(what)
            print(f"simmel: compiling {what}; this takes some seconds, once.", file=sys.stderr, flush=True)

    def on_end(self, happening: Any) -> None:
        """Nothing to add."""


event.register("numba:compile", _Announcer())
