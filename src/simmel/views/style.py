"""The look that all pictures share."""

import io
import textwrap
from collections.abc import Sequence
from typing import Any

from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine

INK, GREY, FAINT = "#22262b", "#6b727c", "#d9dce1"
BLUE, ORANGE = "#0072b2", "#e0700f"
PALETTE = (BLUE, ORANGE, "#009e73", "#cc79a7", "#56b4e9", "#b8a400")
"""After Okabe and Ito's colours, which stay apart for colour-blind readers."""

SMALL, NORMAL, LARGE = 9, 10.5, 13
LITERAL: dict[str, Any] = {"parse_math": False, "usetex": False}
"""Keyword arguments for any text that a user wrote, so that a dollar sign stays a dollar sign."""

_PAD = 0.1  # inches
_LETTERS_PER_INCH = 9


class Picture(Figure):
    """A figure that shows in a notebook even if pyplot was never imported."""

    def _repr_png_(self) -> bytes:
        self.savefig(buffer := io.BytesIO(), format="png", dpi=100)
        return buffer.getvalue()


def picture(title: str, width: float, height: float) -> Picture:
    """An empty figure with that many inches under its title."""
    lines = textwrap.wrap(title, int(width * _LETTERS_PER_INCH), max_lines=3, placeholder=" …")
    layout = ConstrainedLayoutEngine(w_pad=_PAD, h_pad=0.7 * _PAD)
    figure = Picture((width, height + 0.25 + 0.25 * len(lines)), dpi=150, facecolor="white", layout=layout)
    figure.suptitle("\n".join(lines), x=_PAD / width, ha="left", size=LARGE, weight="bold", color=INK, **LITERAL)
    return figure


def shortened(text: str, letters: int = 24) -> str:
    return text if len(text) <= letters else text[: letters - 1] + "…"


def heading(axes: Axes, text: str) -> None:
    axes.set_title(shortened(text, 44), loc="left", size=NORMAL, color=INK, **LITERAL)


def bare(axes: Axes) -> None:
    axes.spines[:].set_visible(False)
    axes.tick_params(which="both", length=0, labelsize=SMALL, labelcolor=INK)
    axes.tick_params("x", labelcolor=GREY)


def legend(figure: Figure, artists: Sequence[Artist]) -> None:
    """One legend under everything, with an entry for each distinct label."""
    entries = {str(artist.get_label()): artist for artist in artists}
    if not entries:
        return
    labels = [shortened(label, 40) for label in entries]
    inches = 0.7 + 0.065 * sum(map(len, labels)) / len(labels)
    columns = max(1, int(figure.get_figwidth() / inches))
    box = figure.legend(
        entries.values(), labels, loc="outside lower center", ncols=columns, frameon=False, fontsize=SMALL
    )
    for text in box.get_texts():
        text.set(color=INK, **LITERAL)
