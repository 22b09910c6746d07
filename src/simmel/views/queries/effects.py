"""The picture of `effects`: a dot for each measure that is settled, and a band for one that is only bounded."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from simmel.views.style import (
    BLUE,
    FAINT,
    GREY,
    INK,
    ORANGE,
    at_right,
    heading,
    legend,
    named_rows,
    picture,
)

_Z_95 = 1.96


class Row(NamedTuple):
    name: str
    text: str
    value: float | None
    bounds: tuple[float, float] | None
    standard_error: float


def effects_figure(title: str, differences: Sequence[Row], probabilities: Sequence[Row]) -> Figure:
    groups: Mapping[str, Sequence[Row]] = {"Difference made": differences, "Probabilities of causation": probabilities}
    groups = {name: rows for name, rows in groups.items() if rows}
    figure = picture(title, 8, 0.4 + sum(0.7 + 0.32 * len(rows) for rows in groups.values()))
    grid = figure.add_gridspec(len(groups), 1, height_ratios=[len(rows) for rows in groups.values()])
    for place, (name, rows) in enumerate(groups.items()):
        axes = figure.add_subplot(grid[place])
        _panel(axes, rows)
        heading(axes, name)
        if rows is probabilities:
            axes.set_xlim(-0.02, 1.02)
    if any(row.bounds or row.standard_error for row in (*differences, *probabilities)):
        legend(figure)
    return figure


def _panel(axes: Axes, rows: Sequence[Row]) -> None:
    axes.axvline(0, color=GREY, linewidth=0.8)
    for place, row in enumerate(rows):
        axes.axhline(place, color=FAINT, linewidth=0.6, zorder=0)
        _mark(axes, place, row)
        at_right(axes, place, row.text)
    named_rows(axes, [row.name for row in rows], 44)


def _mark(axes: Axes, place: int, row: Row) -> None:
    if row.bounds is not None:
        axes.plot(row.bounds, (place, place), color=ORANGE, linewidth=7, solid_capstyle="butt", label="bounds")
    if row.value is not None:
        axes.plot(row.value, place, "o", color=BLUE, zorder=3, label="value")
        if margin := _Z_95 * row.standard_error:
            ends = (row.value - margin, row.value + margin)
            axes.plot(ends, (place, place), "|-", color=INK, linewidth=1, label="95% interval")
