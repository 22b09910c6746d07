"""Saving pictures."""

import io
from pathlib import Path
from typing import TYPE_CHECKING

from simmel.core.errors import SimmelError, located, unknown
from simmel.core.files import StrPath, check_folder, replacing

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_FORMATS = (".png", ".pdf", ".svg", ".jpg", ".jpeg", ".eps", ".tif", ".tiff", ".webp")


def check_picture_path(path: StrPath) -> None:
    """Refuse a path that could not be saved to, before any work is spent."""
    if Path(path).suffix.lower() not in _FORMATS:
        with located(f"cannot write {path}"):
            raise unknown("picture format", Path(path).suffix, _FORMATS)
    check_folder(path)


def check_animation_path(path: StrPath) -> None:
    if Path(path).suffix.lower() != ".gif":
        raise SimmelError(f"cannot write {path}: an animation's name must end in .gif")
    check_folder(path)


def save_picture(figure: "Figure", path: StrPath) -> None:
    """It is drawn in memory, since Matplotlib's own writers break on a full disk."""
    figure.savefig(picture := io.BytesIO(), format=Path(path).suffix.lower().removeprefix("."))
    with replacing(path) as draft:
        draft.write_bytes(picture.getvalue())
