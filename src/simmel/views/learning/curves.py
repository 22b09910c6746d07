"""Learning curves."""

import itertools
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from simmel.views.charts import greatest
from simmel.views.style import (
    FAINT,
    GREY,
    INK,
    LITERAL,
    PALETTE,
    SMALL,
    bare,
    heading,
    legend,
    picture,
    shortened,
    side_legend,
)

_MOST_NAMED = 12


class Chart(NamedTuple):
    """Lines over trials. `dashed` are the same lines without transfer."""

    title: str
    lines: Mapping[str, Sequence[float]]
    dashed: Mapping[str, Sequence[float]]
    top: float | None


def curve_figure(title: str, trials: Sequence[int], systems: Sequence[str], charts: Sequence[Chart]) -> Figure:
    """A chart under another. Each system has a stretch of its own."""
    figure = picture(title, 8, 2.1 * len(charts) + 0.5)
    rows = figure.subplots(len(charts), sharex=True, squeeze=False)[:, 0]
    stretches = {system: np.flatnonzero(np.array(systems) == system) for system in dict.fromkeys(systems)}
    for axes, chart in zip(rows, charts, strict=True):
        peaks = {name: max(line[1:], default=0) for name, line in chart.lines.items()}
        shown = greatest(list(peaks), peaks.__getitem__, len(PALETTE))
        for name, color in zip(shown, PALETTE if len(chart.lines) > 1 else [INK], strict=False):
            for (lines, style), at in itertools.product(((chart.lines, "-"), (chart.dashed, "--")), stretches.values()):
                if name in lines:
                    x, y = np.array(trials)[at], np.array(lines[name])[at]
                    axes.plot(
                        x, y, style, color=color, lw=1.7 if style == "-" else 1, label=shortened(name), clip_on=False
                    )
        heading(
            axes, chart.title + (f": {len(shown)} of {len(chart.lines):,}" if len(shown) < len(chart.lines) else "")
        )
        _dress(axes, chart, [trials[at[0]] for at in stretches.values()][1:])
    for system, at in stretches.items() if 1 < len(stretches) <= _MOST_NAMED else ():
        middle = (trials[at[0]] + trials[at[-1]]) / 2, 0
        text = rows[-1].annotate(shortened(system, 14), middle, (0, -26), ("data", "axes fraction"), "offset points")
        text.set(ha="center", size=SMALL, color=INK, **LITERAL)
    rows[-1].set_xlabel("trials", size=SMALL, color=GREY, labelpad=18 if len(stretches) > 1 else 4)
    if any(chart.dashed for chart in charts):
        keys = (("-", 1.7, "with transfer"), ("--", 1, "each system alone"))
        legend(
            figure, [rows[0].plot([], [], style, color=INK, lw=width, label=label)[0] for style, width, label in keys]
        )
    return figure


def _dress(axes: Axes, chart: Chart, borders: Sequence[int]) -> None:
    bare(axes)
    axes.set_ylim(0, chart.top)
    axes.margins(x=0.01)
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.yaxis.set_major_locator(MaxNLocator(4))
    axes.grid(axis="y", color=FAINT, lw=0.6)
    for border in borders:
        axes.axvline(border, color=GREY, lw=0.6)
    if len(chart.lines) > 1:
        strong = (line for line in axes.lines if line.get_linestyle() == "-" and line.get_linewidth() > 1)
        side_legend(axes, {str(line.get_label()): line for line in strong})
