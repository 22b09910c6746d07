"""The marks that make up the picture of a scene: scenery, balls, paths and contacts."""

from collections.abc import Collection, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import CSS4_COLORS, is_color_like, to_rgb
from matplotlib.patches import Circle, Patch, Polygon

from simmel.core.errors import located, unknown
from simmel.physics.description import Body, Description, Shape, Teleport
from simmel.physics.engine.machine import Array
from simmel.views.framing import corners
from simmel.views.runs import known
from simmel.views.style import FAINT, GREY, INK, LITERAL, SMALL, shortened

WALL, REGION, TELEPORT = "#aeb4bd", "#1b9e77", "#8e5fb5"
CONTACT: dict[str, Any] = {"marker": "*", "ms": 9, "mfc": "#ffd84d", "mec": INK, "mew": 0.6, "linestyle": "none"}
GHOST: dict[str, Any] = {"facecolor": "none", "edgecolor": GREY, "linestyle": (0, (2.5, 2)), "linewidth": 1}
ACTUAL: dict[str, Any] = {"linewidth": 1.5, "linestyle": (0, (0.1, 2)), "dash_capstyle": "round"}
"""The actual path, in an imagined world."""

_SCENERY, _CLOUD, _PATH, _BALL, _MARK = range(1, 6)
_PAPER = "#fafaf8"
_LEGIBLE = 0.022
"""A ball holds its own name if its radius is at least this share of the frame."""


def check_colors(scene: Description) -> None:
    for section in ("bodies", "regions", "teleports"):
        for name, thing in getattr(scene, section).items():
            if thing.color is not None and not is_color_like(thing.color):
                with located(f"{section}.{name}.color"):
                    raise unknown("colour", thing.color, ["#rrggbb", *CSS4_COLORS])


class Canvas:
    """Axes that show one frame of a scene."""

    def __init__(self, axes: Axes, frame: Array, *, ticks: bool) -> None:
        self.axes, self._frame = axes, frame
        self._size = float((frame[1] - frame[0]).max())
        axes.set(xlim=frame[:, 0], ylim=frame[:, 1], aspect="equal", facecolor=_PAPER)
        axes.spines[:].set_color(FAINT)
        axes.tick_params(labelsize=SMALL - 1, labelcolor=GREY, color=FAINT)
        if not ticks:
            axes.set(xticks=[], yticks=[])

    def scenery(self, name: str, thing: Shape, *, ghost: bool = False) -> None:
        """A fixed body, a region, or a teleport with its exit."""
        if isinstance(thing, Body):
            self._shape(thing, **(GHOST if ghost else {"facecolor": thing.color or WALL, "linewidth": 0}))
            return
        color = GREY if ghost else thing.color or (TELEPORT if isinstance(thing, Teleport) else REGION)
        style = GHOST if ghost else {"facecolor": (*to_rgb(color), 0.13), "edgecolor": color, "linewidth": 0.8}
        self._shape(thing, **style)
        self._caption(name, thing, color)
        if isinstance(thing, Teleport):
            way_out = thing.model_copy(update={"position": thing.exit})
            self._shape(way_out, **{**GHOST, "edgecolor": color})
            self._caption(f"{shortened(name, 12)} exit", way_out, color)

    def _shape(self, shape: Shape, **style: Any) -> None:
        x, y = shape.position or (0, 0)
        patch: Patch = Circle((x, y), shape.circle) if shape.circle else Polygon(corners(shape))
        self.axes.add_artist(patch).set(zorder=_SCENERY, **style)

    def _caption(self, text: str, shape: Shape, color: str) -> None:
        """Above the shape, or within it if it reaches the top of the frame."""
        points = np.clip(corners(shape), *self._frame)
        if np.ptp(points, axis=0).all():
            top = min(points[:, 1].max(), self._frame[1, 1] - 0.06 * self._size)
            self._tag(text, (points[:, 0].mean(), top), color)

    def _tag(self, text: str, place: Sequence[float], color: str) -> None:
        """A name above a point, on a backing that keeps it legible over paths."""
        backing = {"facecolor": _PAPER, "alpha": 0.75, "linewidth": 0, "pad": 0.5}
        above = (place[0], place[1] + 0.008 * self._size)
        self._text(shortened(text, 18), above, color=color, va="bottom", size=SMALL - 1, bbox=backing)

    def _text(self, text: str, place: Sequence[float], **style: Any) -> None:
        self.axes.text(place[0], place[1], text, ha="center", zorder=_MARK, clip_on=True, **style, **LITERAL)

    def ball(self, name: str | None, path: Array, radius: float, color: str | None) -> None:
        """A ball where it starts, or else where it comes into view. Without a colour, it is a ghost."""
        places = known(path)
        if len(places) and not self._within(places[:1]).all():
            places = places[self._within(places, radius)]
        if not len(places):
            return
        x, y = places[0]
        style = {"fc": color, "ec": INK, "lw": 0.7} if color else GHOST | {"facecolor": (*to_rgb(_PAPER), 0.7)}
        self.axes.add_artist(Circle((x, y), max(radius, 0.006 * self._size), zorder=_BALL, **style))
        if name and len(name) <= 2 and radius >= _LEGIBLE * self._size:
            ink = GREY if not color else "white" if np.dot(to_rgb(color), (0.3, 0.59, 0.11)) < 0.55 else INK
            self._text(name, (x, y), color=ink, va="center_baseline", size=SMALL, weight="bold")
        elif name:
            self._tag(name, (x, y + radius), INK if color else GREY)

    def path(self, path: Array, color: str, **style: Any) -> None:
        self.axes.plot(*path.T, color=color, zorder=_PATH, scalex=False, scaley=False, **style)

    def ending(self, path: Array, radius: float, color: str) -> None:
        """A ring where the ball ends or first vanishes, and an arrowhead at the last place where it is in view."""
        gaps = np.isnan(path[:, 0])
        for place in path[:-1][gaps[1:] & ~gaps[:-1]][:1]:
            self._ring(place, radius, color, 0.8)
        inside = np.flatnonzero(self._within(path))
        if not len(inside):
            return
        tip = path[inside[-1]]
        away = np.flatnonzero(~(np.hypot(*(path[: inside[-1]] - tip).T) <= 0.01 * self._size))
        if not len(away):
            return
        if inside[-1] == len(path) - 1:
            self._ring(tip, radius, color, 0.8)
        if np.isfinite(path[away[-1]]).all():
            arrow = {"arrowstyle": "-|>", "color": color, "shrinkA": 0, "shrinkB": 0, "mutation_scale": 11}
            self.axes.annotate("", tuple(tip), tuple(path[away[-1]]), arrowprops=arrow, zorder=_PATH)

    def cloud(self, paths: Collection[Array], colors: Sequence[str], opacity: float) -> None:
        lines = LineCollection(list(paths), colors=colors, alpha=opacity, linewidths=0.8, zorder=_CLOUD)
        self.axes.add_collection(lines, autolim=False)

    def halo(self, place: Array, radius: float, color: str) -> None:
        """A ring around a ball that never moves, which has no path to show a colour on."""
        self._ring(place, radius + 0.012 * self._size, color, 2)

    def _ring(self, place: Array, radius: float, color: str, width: float) -> None:
        self.axes.add_artist(Circle((place[0], place[1]), radius, fill=False, color=color, lw=width, zorder=_PATH))

    def contacts(self, points: Array) -> None:
        self.axes.plot(*points.T, zorder=_MARK, scalex=False, scaley=False, **CONTACT)

    def _within(self, points: Array, margin: float = 0) -> Array:
        return np.asarray(((points >= self._frame[0] + margin) & (points <= self._frame[1] - margin)).all(axis=1))
