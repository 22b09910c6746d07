"""The picture of a replication: people against the model, with a panel for each measure."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from simmel.views.style import BLUE, FAINT, GREY, INK, LITERAL, NORMAL, ORANGE, SMALL, legend, picture, shortened

_COLUMNS = 3
_PANEL = 3.5  # inches
_LABEL_ROOM = np.array([0.15, 0.08])
"""Misses closer than these shares of a panel's width and height share one label."""

Row = Mapping[str, Any]


def replication_figure(title: str, measures: Mapping[str, Row], items: Sequence[Row]) -> Figure:
    """`measures` and `items` are as in the report's `to_dict`."""
    rows = math.ceil(len(measures) / _COLUMNS)
    columns = math.ceil(len(measures) / rows)
    figure = picture(title, _PANEL * columns, (_PANEL + 0.35) * rows + 0.3)
    for index, (name, summary) in enumerate(measures.items()):
        place = index % rows * columns + index // rows + 1  # downwards, so that related measures share a column
        _panel(figure.add_subplot(rows, columns, place), name, summary, [i for i in items if i["measure"] == name])
    legend(figure, [artist for axes in figure.axes for artist in axes.get_legend_handles_labels()[0]])
    return figure


def _panel(axes: Axes, name: str, summary: Row, items: Sequence[Row]) -> None:
    points, misses = _points(items), _points(summary["worst"])
    span = np.ptp(points) or 1
    limits = (points.min() - 0.08 * span, points.max() + 0.08 * span)
    room = min(1, math.sqrt(100 / len(points)))
    axes.scatter(
        points[:, 0], points[:, 1], s=26 * room, color=BLUE, alpha=0.2 + 0.5 * room, linewidths=0, label="item"
    )
    axes.scatter(misses[:, 0], misses[:, 1], s=28, color=ORANGE, linewidths=0, label="largest misses")
    axes.plot(limits, limits, color=FAINT, linestyle="--", zorder=0, label="perfect agreement")
    for neighbours in _neighbourhoods(summary["worst"], span):
        _label(axes, neighbours)
    axes.set(xlim=limits, ylim=limits, aspect="equal")
    _frame(axes, name, summary)


def _points(items: Sequence[Row]) -> np.ndarray:
    return np.array([(item["model"], item["human"]) for item in items]).reshape(-1, 2)


def _frame(axes: Axes, name: str, summary: Row) -> None:
    r = "undefined" if summary["r"] is None else f"{summary['r']:.3f}"
    published = "" if summary["published_r"] is None else f" (published {summary['published_r']:.3f})"
    axes.set_title(shortened(name, 36), loc="left", size=NORMAL, color=INK, pad=20, **LITERAL)
    axes.text(0, 1.03, f"r {r}{published}, RMSE {summary['rmse']:#.4g}", transform=axes.transAxes, size=SMALL, c=GREY)
    axes.set_xlabel("model", size=SMALL, color=INK)
    axes.set_ylabel(summary["against"], size=SMALL, color=INK, **LITERAL)
    axes.tick_params(labelsize=SMALL, colors=GREY)
    axes.spines[["top", "right"]].set_visible(False)
    axes.spines[:].set_color(GREY)


def _neighbourhoods(misses: Sequence[Row], span: float) -> list[list[Row]]:
    groups: list[list[Row]] = []
    for miss in misses:
        for group in groups:
            if (np.abs(_points([miss]) - _points(group[:1])) < _LABEL_ROOM * span).all():
                group.append(miss)
                break
        else:
            groups.append([miss])
    return groups


def _label(axes: Axes, misses: Sequence[Row]) -> None:
    """The label goes on the side away from the diagonal, where no other point can be."""
    x, y = _points(misses).T
    above = y[0] > x[0]
    axes.annotate(
        ", ".join(shortened(miss["item"], 16) for miss in misses),
        (x.mean(), y.max() if above else y.min()),
        (-5, 5) if above else (5, -5),
        textcoords="offset points",
        ha="left" if above else "right",
        va="bottom" if above else "top",
        size=SMALL,
        color=ORANGE,
        **LITERAL,
    )
