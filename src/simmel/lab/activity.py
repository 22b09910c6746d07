"""What the server is busy with: each page's latest request, and whether kernels are compiling."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from numba.core import event

from simmel.core.running import stopping


class Turns:
    """A page wants only the answer to its latest request, so a new one stops the one before."""

    def __init__(self) -> None:
        self._latest: dict[str, threading.Event] = {}
        self._lock = threading.Lock()

    @contextmanager
    def taken(self, page: str) -> Iterator[None]:
        stopped = threading.Event()
        with self._lock:
            if page and page in self._latest:
                self._latest[page].set()
            self._latest[page] = stopped
        try:
            with stopping(stopped):
                yield
        finally:
            with self._lock:
                if self._latest.get(page) is stopped:
                    del self._latest[page]


class _Compiler(event.Listener):  # type: ignore[misc]
    """Numba compiles one function at a time, and what that calls within it."""

    depth = 0

    def on_start(self, happening: Any) -> None:
        self.depth += 1

    def on_end(self, happening: Any) -> None:
        self.depth -= 1


_compiler = _Compiler()
event.register("numba:compile", _compiler)


def is_compiling() -> bool:
    return _compiler.depth > 0
