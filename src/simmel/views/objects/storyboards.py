"""A building job, with a frame for each move."""

import math
import textwrap
from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from simmel.physics.engine.machine import Array
from simmel.physics.format.shapes import Piece
from simmel.physics.packing import Layout
from simmel.views.scenes import scenery
from simmel.views.scenes.cameras import project
from simmel.views.scenes.canvas import PATH, Canvas, Item
from simmel.views.scenes.solids import Solids, extremes
from simmel.views.style import GREY, INK, LITERAL, SMALL, legend, picture

_STILL, _MOVED, _HELD = "#f6efdc", "#56b4e9", "#f0a35e"
_WIDTH, _MOST_COLUMNS = 12.0, 6


class Frame(NamedTuple):
    """The blocks after a move, the one that `moved`, where it `was`, and those that a hand stays on."""

    heading: str
    note: str
    blocks: Mapping[str, list[Piece]]
    moved: str | None = None
    was: list[Piece] | None = None
    held: Collection[str] = ()


def storyboard(title: str, layout: Layout, frames: Sequence[Frame]) -> Figure:
    view = _view([pieces for frame in frames for pieces in frame.blocks.values()])
    shape = float(np.divide(*np.ptp(view, axis=0)[::-1]))
    rows = math.ceil(len(frames) / (_MOST_COLUMNS if shape > 0.6 else 4))
    columns = math.ceil(len(frames) / rows)
    width = min(_WIDTH / columns, 2.2 if shape > 0.6 else 3)
    figure = picture(title, max(6.5, width * columns), rows * ((width - 0.2) * shape + 0.7) + 0.4)
    cells = figure.subplots(rows, columns, squeeze=False).ravel()
    for axes, frame in zip(cells, frames, strict=False):
        _draw(axes, view, layout, frame)
    for axes in cells[len(frames) :]:
        axes.set_visible(False)
    keys = {"just moved": _MOVED} | ({"in a hand": _HELD} if any(frame.held for frame in frames) else {})
    left = [Line2D([], [], color=GREY, ls=scenery.GHOST["linestyle"], label="where it was")]
    patches = [Patch(facecolor=color, edgecolor=INK, linewidth=0.7, label=label) for label, color in keys.items()]
    legend(figure, [*patches, *left * any(frame.was for frame in frames)])
    return figure


def _view(blocks: Sequence[list[Piece]]) -> Array:
    points = project(np.concatenate([extremes(pieces) for pieces in blocks]))
    low, high = points.min(axis=0), points.max(axis=0)
    size = np.maximum(high - low, (high - low).max() * np.array([0.7, 0.3]))
    corner, margin = np.array([(low[0] + high[0] - size[0]) / 2, low[1]]), 0.08 * size.max()
    return np.array([corner - margin, corner + size + margin])


def _draw(axes: Axes, view: Array, layout: Layout, frame: Frame) -> None:
    canvas = Canvas(axes, view, layout.description.dimension, ticks=False)
    colors = {frame.moved: _MOVED} | dict.fromkeys(frame.held, _HELD)
    items = [Item(name, pieces, colors.get(name, _STILL)) for name, pieces in frame.blocks.items()]
    canvas.solids([*scenery.walls(Solids(layout), ()), *items])
    for item in items:
        canvas.inscribe(item, [item.name])
    if frame.was:
        canvas.outline(frame.was, zorder=PATH, **scenery.GHOST)
    heading = textwrap.fill(frame.heading, 28, max_lines=2, placeholder=" …")
    axes.set_title(heading, loc="left", size=SMALL, color=INK, **LITERAL)
    axes.set_xlabel(frame.note, loc="left", size=SMALL - 1, color=GREY)
