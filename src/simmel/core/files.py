"""Reading users' files, and writing files so that a failure never leaves half of one."""

import difflib
import gzip
import io
import math
import os
import shutil
import uuid
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path

from simmel.core import limits
from simmel.core.errors import SimmelError

StrPath = str | os.PathLike[str]

_refusal: ContextVar[str] = ContextVar("refusal", default="")
_drafts: set[Path] = set()


@contextmanager
def sealed(reason: str) -> Iterator[None]:
    """Within the block, reading or writing any file is an error with this message. It is for untrusted models."""
    token = _refusal.set(reason)
    try:
        yield
    finally:
        _refusal.reset(token)


def _check_unsealed() -> None:
    if reason := _refusal.get():
        raise SimmelError(reason)


def portable(path: StrPath) -> Path:
    """A path as it works here, even if it was written on Windows, with backslashes."""
    return Path(path if os.path.lexists(path) else os.fspath(path).replace("\\", "/"))


def read_bytes(path: Path) -> bytes:
    """The file's content, if it is within the limit."""
    _check_unsealed()
    path = portable(path)
    try:
        with path.open("rb") as file:
            size = os.fstat(file.fileno()).st_size  # a pipe has none
            content = b"" if size > limits.FILE_BYTES else file.read(size or limits.FILE_BYTES + 1)
    except FileNotFoundError as error:
        raise SimmelError(f"cannot read the file: {error.strerror}{_why_missing(path)}") from None
    except (OSError, ValueError) as error:
        raise SimmelError(f"cannot read the file: {getattr(error, 'strerror', error)}") from None
    if max(size, len(content)) > limits.FILE_BYTES:
        raise SimmelError(f"the file is larger than the limit of {limits.FILE_BYTES // 10**6} MB")
    return content


def _why_missing(path: Path) -> str:
    """Windows hides endings and ignores letter case, so the file is often there under a name much like it."""
    if set(str(path)) & set("\b\t\n\f\r"):
        return ". Between double quotes a backslash changes the letter after it, so write paths with /"
    with suppress(OSError):
        names = {own.name.lower(): own.name for own in path.parent.iterdir()}
        for nearest in difflib.get_close_matches(path.name.lower(), names, n=1, cutoff=0.7):
            return f"; did you mean {names[nearest]!r}?"
    return ""


def _unzipped(content: bytes) -> bytes:
    try:
        with gzip.open(io.BytesIO(content)) as stream:
            content = stream.read(limits.FILE_BYTES + 1)
    except (OSError, EOFError, zlib.error) as error:
        raise SimmelError(f"cannot unzip the file, which may be damaged or cut short: {error}") from None
    if len(content) > limits.FILE_BYTES:
        raise SimmelError(f"unzipped, the file is larger than the limit of {limits.FILE_BYTES // 10**6} MB")
    return content


def read_text(path: Path) -> str:
    """The text of a file, unzipped if its name ends in .gz."""
    return decoded(_unzipped(read_bytes(path)) if path.suffix.lower() == ".gz" else read_bytes(path))


def decoded(content: bytes) -> str:
    """Text as editors and spreadsheets save it, with `\\n` at the ends of its lines."""
    from charset_normalizer import from_bytes

    # With so small a sample, the first of these that fits is taken. Statistics would misread short files.
    found = from_bytes(content, steps=1, chunk_size=1, threshold=math.inf, cp_isolation=["utf_8", "utf_16", "cp1252"],
                       preemptive_behaviour=False).best()  # fmt: skip
    if found is None or "\0" in str(found):
        raise SimmelError("the file is not text in UTF-8, UTF-16 or Windows-1252; save it as UTF-8")
    return str(found).replace("\r\n", "\n").replace("\r", "\n")


def check_folder(path: StrPath) -> None:
    """Refuse a file that could not be written, before any work is spent on it."""
    if os.path.isdir(path):  # noqa: PTH112 (unlike Path.is_dir, it never raises)
        raise SimmelError(f"cannot write {path}: it is a folder")
    with _writing(path):
        if not Path(path).parent.is_dir():
            raise SimmelError(f"cannot write {path}: there is no folder {Path(path).parent}")
        _destination(path)


def make_folder(folder: Path) -> None:
    with _writing(folder):
        folder.mkdir(parents=True, exist_ok=True)


@contextmanager
def replacing(path: StrPath) -> Iterator[Path]:
    """Give a draft to write, which takes the place of `path` only if the block succeeds.

    The draft has the same ending, and may be made a folder. A link is written through, and permissions are kept.
    """
    _check_unsealed()
    with _writing(path):
        final = _destination(path)
        prefix = f".draft-{zlib.crc32(os.fsencode(final.name)):08x}-"
        _clear_abandoned(final.parent, prefix)
        draft = final.parent / f"{prefix}{os.getpid()}-{uuid.uuid4().hex[:8]}{Path(path).suffix}"
        try:
            _drafts.add(draft)
            if final.is_file():
                draft.touch(0o600)
            yield draft
            _commit(draft, final)
        finally:
            _remove(draft)
            _drafts.discard(draft)


def remove_drafts() -> None:
    """For a process that is about to end in the middle of its work."""
    for draft in list(_drafts):
        _remove(draft)


@contextmanager
def _writing(path: StrPath) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise SimmelError(f"cannot write {path}: {error.strerror or error}") from None


def _destination(path: StrPath) -> Path:
    final = Path(os.path.realpath(path))
    if final.exists() and not (final.is_file() or final.is_dir()):
        raise SimmelError(f"cannot write {path}: it is a device or a pipe, not a file")
    for place in (final, final.parent):
        if place.exists() and not os.access(place, os.W_OK):
            raise SimmelError(f"cannot write {path}: {place} is read-only")
    return final


def _commit(draft: Path, final: Path) -> None:
    """The content reaches the disk before the name does, so that a power cut leaves the old file or the new."""
    if draft.is_file():
        _flush(draft, os.O_RDWR)
    if final.exists():
        with suppress(OSError, AttributeError):  # not every user may, and not every system can
            shutil.copymode(final, draft)
            os.chown(draft, -1, final.stat().st_gid)
            os.chown(draft, final.stat().st_uid, -1)
    draft.replace(final)
    with suppress(OSError):  # Windows cannot open a folder
        _flush(final.parent, os.O_RDONLY)


def _flush(path: Path, mode: int) -> None:
    descriptor = os.open(path, mode)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def _clear_abandoned(folder: Path, prefix: str) -> None:
    """Remove the drafts of this file that killed processes left."""
    with suppress(OSError, ValueError):
        for name in os.listdir(folder):  # noqa: PTH208 (several times faster, and a folder may hold thousands)
            if name.startswith(prefix) and not _is_running(int(name.split("-")[2])):
                _remove(folder / name)


def _is_running(process: int) -> bool:
    import psutil

    return bool(psutil.pid_exists(process))


def _remove(draft: Path) -> None:
    with suppress(OSError):
        shutil.rmtree(draft) if draft.is_dir() else draft.unlink()
