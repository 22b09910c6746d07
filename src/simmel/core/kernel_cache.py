"""Keeping compiled kernels on disk, in such a way that the disk can never make a query fail or go wrong.

Numba's own cache lists numbered files in an index. A kill, or two processes that save at once, can leave the index
pointing at other code, and a damaged file or a full disk is an error. Here each variant has one file, which is named
by all that it depends on, starts with its checksum, and is written whole. Whatever is amiss, the kernel is compiled.
"""

import hashlib
import pickle
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import llvmlite
import numba
from numba.core import caching, serialize

from simmel.core.errors import SimmelError
from simmel.core.files import replacing, sealed
from simmel.core.version import __version__

_VERSIONS = (__version__, numba.__version__, llvmlite.__version__)
_CHECKSUM = hashlib.sha256().digest_size


class _ReadOnly(caching.InTreeCacheLocator):  # type: ignore[misc]
    """The folder beside the source, for a user who can write nowhere."""

    def ensure_cache_path(self) -> None:
        """Numba would refuse to go on without a folder that it can write to."""


class _Places(caching.CompileResultCacheImpl):  # type: ignore[misc]
    _locator_classes = [*caching.CacheImpl._locator_classes, _ReadOnly]


class _Files:
    """Kernels are saved in the first folder. The second has those that came with a read-only installation."""

    def __init__(self, folders: list[Path], name: str, source_stamp: object) -> None:
        self._folders, self._name, self._stamp = folders, name, source_stamp

    def load(self, key: object) -> Any:
        for folder in self._folders:
            with suppress(OSError):
                content = (folder / self._file(key)).read_bytes()
                if content[:_CHECKSUM] == hashlib.sha256(content[_CHECKSUM:]).digest():
                    saved_key, kernel = pickle.loads(content[_CHECKSUM:])
                    if saved_key == key:
                        return kernel
        return None

    def save(self, key: object, kernel: object) -> None:
        content = serialize.dumps((key, kernel))
        with sealed(""), replacing(self._folders[0] / self._file(key)) as draft:
            draft.write_bytes(hashlib.sha256(content).digest() + content)

    def _file(self, key: object) -> str:
        return f"{self._name}.{hashlib.sha256(repr((_VERSIONS, self._stamp, key)).encode()).hexdigest()[:24]}.nbc"


class KernelCache(caching.FunctionCache):  # type: ignore[misc]
    _impl_class = _Places

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        folders = [Path(self.cache_path)]
        if not numba.config.CACHE_DIR:
            folders.append(Path(function.__code__.co_filename).parent / "__pycache__")
        self._cache_file = _Files(folders, self._impl.filename_base, self._impl.locator.get_source_stamp())

    def save_overload(self, signature: object, compiled: object) -> None:
        try:
            super().save_overload(signature, compiled)
        except (OSError, SimmelError):
            _say_unsaved()


@cache
def _say_unsaved() -> None:
    advice = "set NUMBA_CACHE_DIR to a folder with room that you can write to"
    print(f"simmel: compiled code cannot be kept for the next run; {advice}.", file=sys.stderr, flush=True)
