"""The picture of a replication: people against the model, with a panel for each measure."""

import itertools
import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from simmel.views.style import (
    BLUE,
    FAINT,
    GREY,
    INK,
    LARGE,
    LITERAL,
    ORANGE,
    SMALL,
    legend,
    picture,
    ruled,
    shortened,
)

_COLUMNS = 3
_PANEL = 3.5  # inches
_LABEL_ROOM = np.array([0.08, 0.05])
"""Misses closer than these shares of a panel's width and height share one label."""

Row = Mapping[str, Any]


def replication_figure(title: str, measures: Mapping[str, Row], items: Sequence[Row]) -> Figure:
    """`measures` and `items` are as in the report's `to_dict`."""
    rows = math.ceil(len(measures) / _COLUMNS)
    columns = math.ceil(len(measures) / rows)
    figure = picture(title, max(5, _PANEL * columns), (_PANEL + 0.85) * rows + 0.3)
    for index, (name, summary) in enumerate(measures.items()):
        place = index % rows * columns + index // rows + 1  # downwards, so that related measures share a column
        _panel(figure.add_subplot(rows, columns, place), name, summary, [i for i in items if i["measure"] == name])
    legend(figure)
    return figure


def _panel(axes: Axes, name: str, summary: Row, items: Sequence[Row]) -> None:
    points, misses = _points(items), _points(summary["worst"])
    if np.isin(points, (0, 1)).all():
        _counts(axes, points)
        _list(axes, [f"differs: {miss['item']}" for miss in summary["worst"]])
    else:
        _scatter(axes, points, misses)
        _list(axes, [f"{number}  {miss['item']}" for number, miss in enumerate(summary["worst"], start=1)])
    _frame(axes, name, summary)


def _scatter(axes: Axes, points: np.ndarray, misses: np.ndarray) -> None:
    span = np.ptp(points) or 1
    limits = (points.min() - 0.08 * span, points.max() + 0.08 * span)
    room = min(1, math.sqrt(100 / len(points)))
    axes.scatter(
        points[:, 0], points[:, 1], s=26 * room, color=BLUE, alpha=0.2 + 0.5 * room, linewidths=0, label="item"
    )
    axes.scatter(misses[:, 0], misses[:, 1], s=28, color=ORANGE, linewidths=0, label="largest misses")
    axes.plot(limits, limits, color=FAINT, linestyle="--", zorder=0, label="perfect agreement")
    _number(axes, misses, span)
    axes.set(xlim=limits, ylim=limits, aspect="equal")


def _points(items: Sequence[Row]) -> np.ndarray:
    return np.array([(item["model"], item["human"]) for item in items]).reshape(-1, 2)


def _frame(axes: Axes, name: str, summary: Row) -> None:
    r = "undefined" if summary["r"] is None else f"{summary['r']:.3f}"
    published = "" if summary["published_r"] is None else f" (published {summary['published_r']:.3f})"
    ruled(axes, name, "model", summary["against"], f"r {r}{published}, RMSE {summary['rmse']:#.4g}")


def _counts(axes: Axes, points: np.ndarray) -> None:
    """How many items have each pair of answers."""
    for model, human in itertools.product((0, 1), repeat=2):
        count = int((points == (model, human)).all(axis=1).sum())
        color, text = (BLUE, "agree") if model == human else (ORANGE, "differ")
        tint = 0.1 + 0.5 * count / len(points) if count else 0.03
        axes.add_patch(Rectangle((model - 0.48, human - 0.48), 0.96, 0.96, color=color, alpha=tint, linewidth=0))
        axes.text(model, human, f"{count:,}", ha="center", va="bottom", size=LARGE, weight="bold", color=INK)
        axes.text(model, human - 0.04, text, ha="center", va="top", size=SMALL, color=GREY)
    axes.set(xlim=(-0.5, 1.5), ylim=(-0.5, 1.5), xticks=(0, 1), yticks=(0, 1), aspect="equal")
    axes.set(xticklabels=("no", "yes"), yticklabels=("no", "yes"))


def _number(axes: Axes, misses: np.ndarray, span: float) -> None:
    """Each number goes on the side away from the diagonal, where no other point can be."""
    groups: dict[int, list[int]] = {}
    for index, miss in enumerate(misses):
        near = (first for first in groups if (np.abs(miss - misses[first]) < _LABEL_ROOM * span).all())
        groups.setdefault(next(near, index), []).append(index + 1)
    for first, numbers in groups.items():
        side = 1 if misses[first, 1] > misses[first, 0] else -1
        text, ha = ",".join(map(str, numbers)), "right" if side > 0 else "left"
        axes.annotate(text, misses[first], (-3 * side, 6 * side), textcoords="offset points", ha=ha, va="center").set(
            size=SMALL - 1, color=ORANGE, weight="bold"
        )


def _list(axes: Axes, misses: Sequence[str]) -> None:
    """The misses' names go under the panel, where their length is no trouble."""
    text = "\n".join(shortened(miss, 46) for miss in misses)
    axes.annotate(text, (0, 0), (0, -38), "axes fraction", "offset points", va="top").set(
        size=SMALL - 1, color=ORANGE, **LITERAL
    )
