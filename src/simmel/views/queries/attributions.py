"""The picture of an account of causation: each candidate's score, the numbers behind it, and its witness."""

import textwrap
from collections.abc import Mapping, Sequence

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from simmel.views import charts
from simmel.views.charts import Bar
from simmel.views.style import BLUE, GREY, INK, LITERAL, SLATE, SMALL, heading, picture

Rows = Mapping[str, Mapping[str, tuple[float, float] | None]]
"""Candidate -> each number, and "score" -> its value and standard error."""

_MOST_CANDIDATES = 20
_PARTS = ("part_of_cause", "normality", "necessity", "sufficiency", "success_with", "success_without")
"""The probabilities that are drawn beside the score, since it does not already show them."""
_WITNESS_LETTERS = 62


def attribution_figure(title: str, rows: Rows, witnesses: Mapping[str, str], caption: str) -> Figure:
    shown = charts.greatest(list(rows), lambda cause: (rows[cause]["score"] or (0, 0))[0], _MOST_CANDIDATES)
    parts = [name for name in _PARTS if name in rows[shown[0]]]
    widths = [3.0, *[1.7] * len(parts), *[4.2] * bool(witnesses)]
    figure = picture(title, max(6.0, sum(widths) + 1.2), 1.0 + 0.36 * len(shown))
    panels = figure.subplots(1, len(widths), squeeze=False, width_ratios=widths)[0]
    _column(panels[0], rows, shown, "score", 100)
    for axes, name in zip(panels[1:], parts, strict=False):
        _column(axes, rows, shown, name, 1)
        axes.set_yticks([])
    if witnesses:
        _witnesses(panels[-1], [witnesses.get(cause, "") for cause in shown])
    cut = f" The top {len(shown)} of {len(rows):,} candidates." if len(shown) < len(rows) else ""
    whiskers = " Whiskers are ± 2 standard errors." if panels[0].lines else ""
    figure.supxlabel(
        f"{caption}.{cut}{whiskers}",
        x=0.1 / figure.get_figwidth(),
        ha="left",
        size=SMALL,
        color=GREY,
        wrap=True,
        **LITERAL,
    )
    return figure


def _column(axes: Axes, rows: Rows, shown: Sequence[str], name: str, top: float) -> None:
    bars = []
    for place, cause in enumerate(shown):
        value, error = rows[cause][name] or (0, 0)
        bars.append(Bar.measured(cause, value, error, BLUE if name == "score" else SLATE, top))
        behind = next(iter(rows[cause].values())) if name == "score" else rows[cause][name]
        if behind is None:
            axes.text(top / 2, place, "undefined", ha="center", va="center", size=SMALL, color=GREY)
    charts.bars(axes, bars, top, ".0f" if name == "score" else ".2f", 28)
    heading(axes, name.replace("_", " ").capitalize())


def _witnesses(axes: Axes, stories: Sequence[str]) -> None:
    for place, story in enumerate(stories):
        text = textwrap.fill(story, _WITNESS_LETTERS, max_lines=2, placeholder=" …")
        axes.text(0, place, text, va="center", size=SMALL, color=INK, **LITERAL)
    axes.set_ylim(len(stories) - 0.5, -0.5)
    axes.set_axis_off()
    heading(axes, "Witness")
