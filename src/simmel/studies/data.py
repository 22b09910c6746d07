"""A study's files: downloaded from its authors and checked, or read from a folder that the user names."""

import csv
import hashlib
import os
import sys
import zipfile
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple, TypeVar

from simmel.core.errors import SimmelError, located, unknown
from simmel.core.files import StrPath, read_bytes, replacing

Content = TypeVar("Content")

_TIMEOUT = 30
"""Seconds of silence after which a download is given up."""
_MALFORMED = (ValueError, LookupError, TypeError, AttributeError, csv.Error, zipfile.BadZipFile)


class Repository(NamedTuple):
    """Where files are published: the address under which they lie, and the SHA-256 of each, by path."""

    url: str
    files: Mapping[str, str]


def github(repository: str, commit: str, files: Mapping[str, str]) -> Repository:
    """The files of "owner/name" at one commit."""
    return Repository(f"https://raw.githubusercontent.com/{repository}/{commit}", files)


def data_folder(data: StrPath | None) -> Path | None:
    """The folder that the argument or SIMMEL_DATA names. None means that files are downloaded."""
    place, named = ("SIMMEL_DATA", os.environ.get("SIMMEL_DATA") or None) if data is None else ("data", data)
    if named is None:
        return None
    if not isinstance(named, str | os.PathLike) or not Path(named).expanduser().is_dir():
        raise SimmelError(f"{place}: there is no folder {named}")
    return Path(named).expanduser()


class Data:
    """The files of one study. Each method hands a file's path to `parse`, and names the file if that fails."""

    def __init__(self, study: str, repositories: Sequence[Repository], folder: Path | None) -> None:
        self._study, self._folder = study, folder
        self._homes = {name: repository for repository in repositories for name in repository.files}
        self.altered: set[str] = set()
        """The files read from the user's folder that are not the published ones."""

    def origin(self, name: str, parse: Callable[[Path], Content]) -> Content:
        """Read one of the authors' files, by its path in their repository."""
        if name not in self._homes:
            raise unknown(f"file of {self._study}:", name, self._homes)
        url, digest = f"{self._homes[name].url}/{name}", self._homes[name].files[name]
        if self._folder is None:
            return _parsed(self._download(name, url, digest), parse)
        path = self._in_folder(f"origin/{name}", url)
        if _parsed(path, _sha256) != digest:
            self.altered.add(name)
        return _parsed(path, parse)

    def table(self, name: str, parse: Callable[[Path], Content], published: str) -> Content:
        """Read a file that cannot be downloaded. `published` tells a user who lacks it where to look."""
        return _parsed(self._in_folder(name, published), parse)

    def _in_folder(self, name: str, published: str) -> Path:
        path = (self._folder or Path("DIR")) / self._study / name
        if self._folder is None or not path.is_file():
            problem = "is missing" if self._folder else "cannot be downloaded, so give --data DIR or set SIMMEL_DATA"
            raise SimmelError(f"the study needs {path}, which {problem}. It is published at {published}")
        return path

    def _download(self, name: str, url: str, digest: str) -> Path:
        """The cache is laid out like a data folder, so it can be carried to a machine without a network."""
        import pooch

        cache = Path(os.environ.get("SIMMEL_CACHE") or pooch.os_cache("simmel")).expanduser()
        path = cache / "studies" / self._study / "origin" / name
        if os.path.isfile(path) and _parsed(path, _sha256) == digest:  # noqa: PTH113 (never raises)
            return path
        advice = f"To do without, save it as DIR/{self._study}/origin/{name} and give --data DIR or set SIMMEL_DATA"
        print(f"simmel: downloading {url}", file=sys.stderr, flush=True)
        with replacing(path) as draft:
            try:
                draft.parent.mkdir(parents=True, exist_ok=True)
                pooch.HTTPDownloader(timeout=_TIMEOUT)(url, draft, None)
            except OSError as error:
                raise SimmelError(f"cannot download {url} ({_reason(error)}). {advice}") from None
            if _sha256(draft) != digest:
                raise SimmelError(f"{url} does not have the expected SHA-256, {digest}, so it was discarded")
        return path


def _sha256(path: Path) -> str:
    return hashlib.sha256(read_bytes(path)).hexdigest()


def _reason(error: BaseException) -> str:
    """The first cause of a failure, without the layers that the HTTP library wraps around it."""
    return str(error) if error.__context__ is None else _reason(error.__context__)


def _parsed(path: Path, parse: Callable[[Path], Content]) -> Content:
    with located(str(path)):
        try:
            return parse(path)
        except SimmelError:
            raise
        except (*_MALFORMED, OSError) as error:
            raise SimmelError(f"cannot be read as the study expects ({type(error).__name__}: {error})") from None
