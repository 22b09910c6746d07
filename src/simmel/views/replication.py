"""The picture of a replication: people against the model, with a panel for each measure."""

import math
import textwrap
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

_COLUMNS = 3
_PANEL = 3.4
"""Inches."""
_POINT, _MISS, _INK, _FAINT = "#2b6ca3", "#d1603d", "#444444", "#bbbbbb"
_LABEL_ROOM = np.array([0.12, 0.05])
"""The share of a panel's width and height that a label takes."""

Row = Mapping[str, Any]


def replication_figure(title: str, measures: Mapping[str, Row], items: Sequence[Row]) -> Figure:
    """`measures` and `items` are as in the report's `to_dict`."""
    rows = math.ceil(len(measures) / _COLUMNS)
    columns = math.ceil(len(measures) / rows)
    figure = Figure(figsize=(_PANEL * columns, (_PANEL + 0.3) * rows + 0.6), dpi=150, layout="constrained")
    figure.suptitle(textwrap.fill(title, 36 * columns), fontweight="bold", fontsize=11, parse_math=False)
    for index, (name, summary) in enumerate(measures.items()):
        place = index % rows * columns + index // rows + 1  # downwards, so that related measures share a column
        _panel(figure.add_subplot(rows, columns, place), name, summary, [i for i in items if i["measure"] == name])
    figure.supxlabel("Dashed: perfect agreement. Labelled: the largest misses.", fontsize=8, color=_INK)
    return figure


def _panel(axes: Axes, name: str, summary: Row, items: Sequence[Row]) -> None:
    points = np.array([(item["model"], item["human"]) for item in items])
    margin = 0.08 * (np.ptp(points) or 1)
    limits = (points.min() - margin, points.max() + margin)
    axes.plot(limits, limits, color=_FAINT, linestyle="--", linewidth=1, zorder=0)
    crowding = min(1, math.sqrt(100 / len(points)))
    axes.scatter(*points.T, s=26 * crowding, color=_POINT, alpha=0.2 + 0.55 * crowding, linewidths=0)
    _mark_misses(axes, summary["worst"], limits)
    axes.set(xlim=limits, ylim=limits, aspect="equal")
    axes.set_xlabel("model")
    axes.set_ylabel(summary["against"], parse_math=False)
    axes.spines[["top", "right"]].set_visible(False)
    axes.set_title(name, loc="left", fontsize=10, pad=18, parse_math=False)
    axes.text(0, 1.02, _fit(summary), transform=axes.transAxes, fontsize=8, color=_INK)


def _fit(summary: Row) -> str:
    r = "undefined" if summary["r"] is None else f"{summary['r']:.3f}"
    published = "" if summary["published_r"] is None else f" (published {summary['published_r']:.3f})"
    return f"r {r}{published}, RMSE {summary['rmse']:#.3g}"


def _mark_misses(axes: Axes, misses: Sequence[Row], limits: tuple[float, float]) -> None:
    """A label goes above its point, or below it if another label is in the way."""
    placed: list[Any] = []
    for miss in sorted(misses, key=lambda row: -row["human"]):
        point = (miss["model"], miss["human"])
        share = np.array(point) / (limits[1] - limits[0])
        below = any((np.abs(share - other) < _LABEL_ROOM).all() for other in placed)
        placed.append(share)
        axes.scatter(*point, s=28, color=_MISS, linewidths=0)
        axes.annotate(
            miss["item"],
            point,
            (0, -11 if below else 5),
            textcoords="offset points",
            ha="center",
            fontsize=7.5,
            color=_MISS,
            parse_math=False,
        )
