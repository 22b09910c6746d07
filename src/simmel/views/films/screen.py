"""The surface on which a film's frames are drawn."""

from collections.abc import Callable
from typing import Any, Protocol

import numpy as np
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.colors import to_rgba
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.path import Path
from matplotlib.textpath import TextPath
from matplotlib.transforms import Affine2D, Transform

from simmel.physics.engine.machine import Array
from simmel.views.style import FONTS

Size = tuple[int, int]
Shots = Callable[[float], Array]
"""From a time to its picture, by row, column and red, green, blue and opacity."""

_HEIGHT = 4.0
"""Inches, whatever the pixels, so that lines and letters keep their share of the picture."""


class Film(Protocol):
    """Something that lasts `duration` seconds, and lies within the lower left and upper right corners of `view`."""

    duration: float
    view: Array

    def shots(self, screen: "Screen", view: Array) -> Shots:
        """Draw what never moves, showing at least that view."""


def lettering(text: str, width: float, height: float) -> Path:
    """The outlines of its letters, around the origin and as large as will fit."""
    letters = TextPath((0, 0), text.replace("$", r"\$"), prop=FontProperties(family=FONTS, size=1))
    box = letters.get_extents()
    scale = min(height / box.height, width / box.width)
    return letters.transformed(Affine2D().translate(*np.add(box.min, box.max) / -2).scale(scale))


class Screen:
    def __init__(self, size: Size) -> None:
        self.size, dpi = size, size[1] / _HEIGHT
        self.figure = Figure(((size[0] + 1e-6) / dpi, (size[1] + 1e-6) / dpi), dpi, facecolor="white")
        self.canvas: Any = FigureCanvasAgg(self.figure)

    def axes(self) -> Axes:
        axes = self.figure.add_axes((0, 0, 1, 1))
        axes.set_axis_off()
        return axes

    def fitted(self, view: Array) -> Array:
        """The view, widened about its middle to the screen's shape."""
        shape = np.array(self.size)
        half = shape * (np.ptp(view, axis=0) / shape).max() / 2
        return np.array([view.mean(axis=0) - half, view.mean(axis=0) + half])

    def backdrop(self) -> Callable[[], None]:
        """Draw the figure, and give the way to come back to that."""
        self.canvas.draw()
        kept = self.canvas.copy_from_bbox(self.figure.bbox)
        return lambda: self.canvas.restore_region(kept)

    def show(self, pixels: Array) -> None:
        np.copyto(np.asarray(self.canvas.buffer_rgba()), pixels)

    def fill(self, path: Path, place: Transform, face: Any, edge: Any = "none", width: float = 0) -> None:
        """Straight onto the pixels, which is many times quicker than by way of an artist."""
        pen = (renderer := self.canvas.renderer).new_gc()
        pen.set_foreground(to_rgba(edge), isRGBA=True)
        pen.set_linewidth(width)
        pen.set_snap(False)
        renderer.draw_path(pen, path, place, face)

    def pixels(self) -> Array:
        return np.array(self.canvas.buffer_rgba())
