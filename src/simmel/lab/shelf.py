"""The models that a page can open: the examples, the file that the command named, and uploads."""

import functools
import hashlib
import threading
import tomllib
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import NamedTuple

from simmel.core.errors import SimmelError, brief, located
from simmel.core.files import sealed
from simmel.core.model import Model
from simmel.examples import description, example, example_paths
from simmel.lab.listing import loading
from simmel.loading import build, parse_content

_UPLOADS_KEPT = 32
_LONGEST_LISTED = 20_000
"""In the Python for a longer upload, it is loaded by its name."""
_UPLOAD_TYPES = (".toml", ".json", ".bif")
_NO_FILES = "an uploaded model cannot name other files; write the table into it, or start with `simmel lab FILE`"


class Opened(NamedTuple):
    """`loading` is the Python that gives the model."""

    key: str
    name: str
    model: Model
    loading: str
    trusted: bool = True

    def guard(self) -> AbstractContextManager[None]:
        """All work on the model is done within this."""
        return nullcontext() if self.trusted else sealed(_NO_FILES)


class Shelf:
    def __init__(self, given: Model | None) -> None:
        self._given = None if given is None else _given(given)
        self.first = self._given.key if self._given else "chain"
        self._uploads: dict[str, Opened] = {}
        self._lock = threading.Lock()

    def find(self, key: str) -> Opened:
        if self._given and key == self._given.key:
            return self._given
        if found := self._uploads.get(key):
            return found
        if ":" in key:
            raise SimmelError("the lab no longer has this file; open it again")
        return _example(key)

    def upload(self, name: str, text: str) -> Opened:
        """The text is parsed as data. The name gives its type and its title, and is never opened."""
        if (suffix := Path(name).suffix.lower()) not in _UPLOAD_TYPES:
            raise SimmelError(f"{brief(name)}: the page opens only data files ({', '.join(_UPLOAD_TYPES)})")
        with located(name), sealed(_NO_FILES):
            model = build(content := parse_content(text.removeprefix("\ufeff"), suffix), None)
        key = "upload:" + hashlib.sha256(repr((name, text)).encode()).hexdigest()
        code = loading(content) if suffix != ".bif" and len(text) <= _LONGEST_LISTED else f"simmel.load({name!r})"
        opened = Opened(key, Path(name).stem, model, code, trusted=False)
        with self._lock:
            others = [pair for pair in self._uploads.items() if pair[0] != key]
            self._uploads = dict([*others, (key, opened)][-_UPLOADS_KEPT:])
        return opened


def _given(model: Model) -> Opened:
    path = Path(model.source or "model").resolve()
    for name, own in example_paths().items():
        if own.resolve() == path:
            return _example(name)
    return Opened("file:", path.stem, model, f"simmel.load({str(path)!r})")


@functools.cache
def _example(name: str) -> Opened:
    return Opened(name, name, example(name), f"simmel.example({name!r})")


@functools.cache
def catalogue() -> list[dict[str, str]]:
    return [
        {"name": name, "kind": _kind(path), "description": description(name).partition(" Try:")[0]}
        for name, path in example_paths().items()
    ]


def _kind(path: Path) -> str:
    return "program" if path.suffix == ".py" else str(tomllib.loads(path.read_text(encoding="utf-8"))["kind"])
