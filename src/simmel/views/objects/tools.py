"""Where learners put their tools, and how soon they win."""

from collections.abc import Iterator

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator, PercentFormatter

from simmel.core.estimates import wilson
from simmel.physics.engine.machine import Array
from simmel.physics.packing import Layout
from simmel.views.scenes import scenery
from simmel.views.scenes.canvas import Canvas, Item
from simmel.views.scenes.solids import Solids
from simmel.views.style import BLUE, FAINT, GREY, ORANGE, bare, heading, labelled, legend, picture

_MARKERS = "o^sDvP*X"


def practice_figure(title: str, layout: Layout, log: Array, solved_by: Array, runs: int) -> Figure:
    """`log` has a row for each attempt: run, attempt, tool, x, y, won."""
    figure = picture(title, 9, 4.9)
    level, curve = figure.subplots(1, 2, width_ratios=[1.15, 1])
    legend(figure, list(_placements(level, layout, log)))
    _curve(curve, solved_by, runs)
    return figure


def _placements(axes: Axes, layout: Layout, log: Array) -> Iterator[Artist]:
    scene, solids = layout.description, Solids(layout)
    canvas = Canvas(axes, np.array(scene.view or scene.area), 2, ticks=False)
    movers = [Item(name, solids.shape(name), scene.bodies[name].color or GREY) for name in layout.movers]
    canvas.solids([*scenery.walls(solids, ()), *movers])
    yield from scenery.places(canvas, solids, solids, ())
    heading(axes, "Every attempt")
    for won, (color, label) in enumerate(((ORANGE, "lost"), (BLUE, "won"))):
        yield Line2D([], [], color=color, linewidth=5, label=label)
        for number in range(len(scene.tools)):
            style = {"marker": _MARKERS[number % len(_MARKERS)], "ms": 4, "mew": 0, "linestyle": "none"}
            canvas.marks(log[(log[:, 2] == number) & (log[:, 5] == won), 3:5], color=color, alpha=0.6, **style)
    for marker, tool in zip(_MARKERS, scene.tools, strict=False):
        yield Line2D([], [], color=GREY, marker=marker, ms=5, linestyle="none", label=tool)


def _curve(axes: Axes, solved_by: Array, runs: int) -> None:
    attempts, (low, high) = np.arange(1, len(solved_by) + 1), np.array([wilson(share, runs) for share in solved_by]).T
    axes.fill_between(attempts, low, high, color=BLUE, alpha=0.15, linewidth=0)
    axes.plot(attempts, solved_by, color=BLUE, marker="o", ms=4, clip_on=False)
    axes.set_ylim(0, 1)
    labelled(axes, "attempts")
    axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.grid(axis="y", color=FAINT, linewidth=0.6)
    heading(axes, "Solved so far, with its 95% interval")
    bare(axes)
