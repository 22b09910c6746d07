"""The look that all pictures share."""

import io
import logging
import math
import re
import textwrap
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib import rcParams
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties, fontManager
from matplotlib.image import AxesImage
from matplotlib.layout_engine import ConstrainedLayoutEngine
from matplotlib.legend import Legend
from matplotlib.textpath import text_to_path

INK, GREY, FAINT = "#22262b", "#6b727c", "#d9dce1"
SLATE, DARK_SLATE = "#8793a3", "#566273"
BLUE, ORANGE = "#0072b2", "#e0700f"
PALETTE = (BLUE, ORANGE, "#009e73", "#cc79a7", "#56b4e9", "#b8a400")
"""After Okabe and Ito's colours, which stay apart for colour-blind readers."""

SMALL, NORMAL, LARGE = 9, 10.5, 13
_OTHER_SCRIPTS = re.compile(
    r"Noto Sans( CJK SC| (Devanagari|Thai|Bengali|Tamil))$|(PingFang SC|Hiragino Sans|Arial Unicode MS|Microsoft YaHei|"
    r"Yu Gothic|Malgun Gothic|Nirmala UI|Leelawadee UI|WenQuanYi \w+ Hei|Droid Sans Fallback)$"
)
FONTS = [*rcParams["font.family"], *sorted(filter(_OTHER_SCRIPTS.match, fontManager.get_font_names()))]
"""A letter that Matplotlib's own font lacks is taken from the first of the system's that has it."""
LITERAL: dict[str, Any] = {"parse_math": False, "usetex": False, "family": FONTS}
"""Keyword arguments for any text that a user wrote, so that a dollar sign stays a dollar sign."""

# Many of those have no bold, and Matplotlib would say so for every title, whatever its letters.
logging.getLogger("matplotlib.font_manager").addFilter(
    lambda record: not any(f"for {font}, now using" in record.getMessage() for font in FONTS[1:])
)

_PAD = 0.1  # inches
_LETTERS_PER_INCH = 9
_LEGEND: dict[str, Any] = {"frameon": False, "fontsize": SMALL}
_KEY = 0.62
"""Inches that an entry in a legend takes besides its words."""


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


def inches(text: str, size: float = SMALL, weight: str = "normal") -> float:
    """The width of a line of text."""
    font = FontProperties(family=FONTS, size=size, weight=weight)
    return float(text_to_path.get_text_width_height_descent(text[:80], font, ismath=False)[0]) / 72


def shortened(text: str, letters: int = 24) -> str:
    """Its middle goes, since names often differ only at their ends."""
    end = letters // 3
    return text if len(text) <= letters else f"{text[: letters - end - 1]}…{text[len(text) - end :]}"


def heading(axes: Axes, text: str, subheading: str = "") -> None:
    letters, pad = (36, 20) if subheading else (44, None)
    axes.set_title(shortened(text, letters), loc="left", pad=pad, size=NORMAL, color=INK, **LITERAL)
    if subheading:
        axes.annotate(subheading, (0, 1), (0, 6), "axes fraction", "offset points", size=SMALL, color=GREY, **LITERAL)


def labelled(axes: Axes, across: str = "", up: str = "") -> None:
    for axis, text in ((axes.xaxis, across), (axes.yaxis, up)):
        if text:
            axis.set_label_text(shortened(text, 72), size=SMALL, color=GREY, **LITERAL)


def bare(axes: Axes) -> None:
    axes.spines[:].set_visible(False)
    axes.tick_params(which="both", length=0, labelsize=SMALL, labelcolor=INK)
    axes.tick_params("x", labelcolor=GREY)


def ruled(axes: Axes, title: str, across: str = "", up: str = "", subheading: str = "") -> None:
    """Two light axes under a heading."""
    axes.spines[["top", "right"]].set_visible(False)
    axes.spines[:].set_color(GREY)
    axes.tick_params(labelsize=SMALL, labelcolor=INK, color=GREY, length=2)
    labelled(axes, across, up)
    heading(axes, title, subheading)


def named_rows(axes: Axes, names: Sequence[str], letters: int) -> None:
    """Bare axes with a row for each name, from the top."""
    axes.set_yticks(range(len(names)), [shortened(name, letters) for name in names], **LITERAL)
    axes.set_ylim(max(len(names), 1) - 0.5, -0.5)
    bare(axes)


def at_right(axes: Axes, row: int, text: str) -> None:
    axes.annotate(
        text, (1, row), (7, 0), ("axes fraction", "data"), "offset points", va="center", size=SMALL, color=INK
    )


def color_scale(axes: Axes, image: AxesImage, label: str = "", **options: Any) -> None:
    scale = axes.figure.colorbar(image, ax=axes, shrink=0.6, aspect=25, **options)
    scale.ax.spines[:].set_visible(False)
    scale.ax.tick_params(length=0, labelsize=SMALL, labelcolor=GREY)
    labelled(scale.ax, up=label)


def legend(figure: Figure, artists: Sequence[Artist] | None = None) -> None:
    """One legend under everything, with an entry for each distinct label: by default, all that the axes have."""
    if artists is None:
        artists = [artist for axes in figure.axes for artist in axes.get_legend_handles_labels()[0]]
    if entries := {str(artist.get_label()): artist for artist in artists}:
        labels = [shortened(label, 48) for label in entries]
        columns = _columns([inches(label) + _KEY for label in labels], figure.get_figwidth() + 0.1)
        _plain(figure.legend(entries.values(), labels, loc="outside lower center", ncols=columns, **_LEGEND))


def side_legend(axes: Axes, lines: Mapping[str, Artist]) -> None:
    labels = [shortened(name, 18) for name in lines]
    _plain(axes.legend(lines.values(), labels, loc="center left", bbox_to_anchor=(1, 0.5), labelspacing=0.3, **_LEGEND))


def _columns(widths: Sequence[float], room: float) -> int:
    """As few rows as will fit, evenly filled."""
    counts = (math.ceil(len(widths) / rows) for rows in range(1, len(widths) + 1))
    return next((count for count in counts if sum(map(max, np.array_split(widths, count))) <= room), 1)


def _plain(box: Legend) -> None:
    for text in box.get_texts():
        text.set(color=INK, **LITERAL)
