"""Reading users' files, and writing files so that a failure never leaves half of one."""

import gzip
import io
import math
import os
import uuid
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path

from simmel.core import limits
from simmel.core.errors import SimmelError

StrPath = str | os.PathLike[str]

_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
"""In order of preference: almost any bytes can be read as the last."""
_refusal: ContextVar[str] = ContextVar("refusal", default="")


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


def read_bytes(path: Path) -> bytes:
    """The file's content, if it is within the limit."""
    _check_unsealed()
    try:
        if path.stat().st_size > limits.FILE_BYTES:
            raise SimmelError(f"the file is larger than the limit of {limits.FILE_BYTES // 10**6} MB")
        return path.read_bytes()
    except OSError as error:
        raise SimmelError(f"cannot read the file: {error.strerror}") from None


def _unzipped(content: bytes) -> bytes:
    try:
        with gzip.open(io.BytesIO(content)) as stream:
            content = stream.read(limits.FILE_BYTES + 1)
    except (OSError, EOFError, zlib.error) as error:
        raise SimmelError(f"cannot unzip the file, which may be damaged or cut short: {error}") from None
    if len(content) > limits.FILE_BYTES:
        raise SimmelError(f"unzipped, the file is larger than the limit of {limits.FILE_BYTES // 10**6} MB")
    return content


def read_text(path: Path, *, gzipped: bool = False) -> str:
    """The text of a UTF-8 file."""
    try:
        return (_unzipped(read_bytes(path)) if gzipped else read_bytes(path)).decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise SimmelError(f"the file is not UTF-8 text (byte {error.start}); save it as UTF-8") from None


def read_any_text(path: Path) -> str:
    """The text of a file as a spreadsheet may save it: UTF-8, UTF-16 or Windows-1252, and perhaps gzipped."""
    from charset_normalizer import from_bytes

    content = _unzipped(read_bytes(path)) if path.suffix.lower() == ".gz" else read_bytes(path)
    readings = from_bytes(content, cp_isolation=_ENCODINGS, threshold=math.inf)
    found = min(readings, key=lambda reading: _ENCODINGS.index(reading.encoding), default=None)
    if found is None or "\0" in str(found):
        raise SimmelError("the file is not text in UTF-8, UTF-16 or Windows-1252; save it as CSV UTF-8, or as .xlsx")
    return str(found)


def check_folder(path: StrPath) -> None:
    """Refuse a file to be written whose folder is missing, or that is itself a folder."""
    if os.path.isdir(path):  # noqa: PTH112 (unlike Path.is_dir, it never raises)
        raise SimmelError(f"cannot write {path}: it is a folder")
    if not Path(path).parent.is_dir():
        raise SimmelError(f"cannot write {path}: there is no folder {Path(path).parent}")


@contextmanager
def replacing(path: StrPath) -> Iterator[Path]:
    """Give a temporary file to write, which takes the place of `path` only if the block succeeds."""
    _check_unsealed()
    final = Path(path)
    draft = final.parent / f".{uuid.uuid4().hex}{final.suffix}"
    try:
        try:
            yield draft
            draft.replace(final)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise SimmelError(f"cannot write {final}: {error.strerror or error}") from None
