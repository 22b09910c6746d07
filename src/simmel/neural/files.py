"""A trained network's file: NumPy's `.npz`, with the weights and one JSON header. Nothing in it is ever run."""

import io
import json
import os
import zipfile
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from simmel.core.errors import SimmelError, brief
from simmel.core.files import StrPath, check_folder, read_bytes, replacing
from simmel.neural.perceptrons import Weights

SUFFIX, FORMAT = ".npz", 1
_MOST_BYTES = 50_000_000


def check_path(path: StrPath) -> None:
    if not isinstance(path, str | os.PathLike):
        raise SimmelError(f"expected a file's path, not {brief(path)}")
    if Path(path).suffix.lower() != SUFFIX:
        raise SimmelError(f"cannot write {path}: a network's file must end in {SUFFIX}")
    check_folder(path)


def write_network(path: StrPath, header: Mapping[str, Any], weights: Weights) -> None:
    check_path(path)
    text = json.dumps({"format": FORMAT, **header}, allow_nan=False)
    with replacing(path) as draft, draft.open("wb") as file:
        np.savez(file, header=np.frombuffer(text.encode(), np.uint8), **weights)


def read_network(path: Path) -> tuple[dict[str, Any], Weights]:
    content = io.BytesIO(read_bytes(path))
    try:
        with zipfile.ZipFile(content) as archive:
            if sum(entry.file_size for entry in archive.infolist()) > _MOST_BYTES:
                raise ValueError(f"unzipped, it is larger than {_MOST_BYTES // 10**6} MB")
            weights = {name.removesuffix(".npy"): _array(archive.read(name)) for name in archive.namelist()}
        if "header" not in weights or not isinstance(header := json.loads(weights.pop("header").tobytes()), dict):
            raise ValueError("it has no header")
    except (ValueError, EOFError, RuntimeError, MemoryError, zipfile.BadZipFile, zlib.error) as error:
        raise SimmelError(f"not a network that Simmel saved, or a damaged one: {error}") from None
    if (found := header.pop("format", None)) != FORMAT:
        raise SimmelError(f"format: this version of Simmel reads networks of format {FORMAT}, not {brief(found)}")
    return header, weights


def _array(content: bytes) -> Any:
    return np.lib.format.read_array(io.BytesIO(content), allow_pickle=False)


def check_weights(weights: Weights, expected: Weights) -> None:
    for name in sorted(weights.keys() | expected.keys()):
        found, wanted = weights.get(name), expected.get(name)
        if found is None or wanted is None or (found.shape, found.dtype) != (wanted.shape, wanted.dtype):
            raise SimmelError(f"the weights {brief(name)} are missing, extra or of the wrong shape")
        if not np.isfinite(found).all():
            raise SimmelError(f"the weights {brief(name)} are not all finite")
