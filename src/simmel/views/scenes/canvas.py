"""The marks that make up the picture of a scene, in the plane or in space: solids, outlines, paths and names."""

from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

import numpy as np
import shapely
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import to_rgb
from matplotlib.patches import Circle, Patch, PathPatch
from matplotlib.path import Path
from matplotlib.ticker import MaxNLocator

from simmel.physics.engine.machine import Array
from simmel.physics.format.shapes import Piece
from simmel.views.scenes import cameras
from simmel.views.scenes.cameras import LIGHT, Face, Screen, faces, project
from simmel.views.scenes.runs import known
from simmel.views.scenes.solids import extremes
from simmel.views.style import FAINT, GREY, INK, LITERAL, SMALL, shortened

SCENERY, SHADOW, CLOUD, PATH, BODY, COVER, MARK = range(1, 8)
PAPER = "#fafaf8"
HATCH = "xxxxx"
SHADE, SUNLIT = (*to_rgb(INK), 0.2), 0.5
"""The colour of shadows. They fall on fixed faces that meet the light at more than this cosine."""
_SMALLEST_TEXT = 5.5
_SPHERE_BANDS = 12


class Item(NamedTuple):
    """An opaque solid."""

    name: str
    pieces: list[Piece]
    color: str
    fixed: bool = False
    sticky: bool = False


class Canvas:
    """Axes that show one frame of a scene. In space, the solids come first, since they hide what is drawn later."""

    def __init__(self, axes: Axes, frame: Array, dimension: int, *, ticks: bool) -> None:
        self.axes, self.frame, self._flat = axes, frame, dimension == 2
        self.size = float((frame[1] - frame[0]).max())
        self._screen, self._fronts = Screen([], self.size), dict[str, Any]()
        self._window = shapely.box(*(frame + np.array([[-0.1], [0.1]]) * self.size).ravel())
        self._points_per_unit = 80 * float((axes.bbox.size / np.ptp(frame, axis=0)).min()) / axes.figure.dpi
        axes.set(xlim=frame[:, 0], ylim=frame[:, 1], aspect="equal", facecolor=PAPER)
        axes.spines[:].set_color(FAINT)
        axes.tick_params(labelsize=SMALL - 1, labelcolor=GREY, color=FAINT)
        if not (ticks and self._flat):
            axes.set(xticks=[], yticks=[])

    def solids(self, items: Sequence[Item], *, keyed: bool = True) -> None:
        shown = [faces(item.pieces) for item in items]
        if not self._flat:
            self._screen = Screen([face for own in shown for face in own], self.size)
        if keyed and not self._flat:
            self._axes_key()
        for item, own in zip(items, shown, strict=True):
            areas = [self._screen.visible(face).intersection(self._window) for face in own]
            self._fronts[item.name] = max(areas, key=lambda area: area.area)
            for face, area in zip(own, areas, strict=True):
                self._face(item, face, area)
                if item.fixed and not self._flat and not face.radius and face.normal @ LIGHT > SUNLIT:
                    self._ground(face, area, [piece for other in items for piece in other.pieces])

    def _face(self, item: Item, face: Face, area: Any) -> None:
        color = np.array(to_rgb(item.color))
        style: dict[str, Any] = {"edgecolor": GREY if item.fixed else INK, "hatch": HATCH if item.sticky else None}
        style |= {"linewidth": 0.4 * (item.sticky or not self._flat) if item.fixed else 0.7}
        style |= {"zorder": BODY if self._flat and not item.fixed else SCENERY, "gid": item.name}
        if self._flat and _is_disc(item.pieces):
            radius = max(item.pieces[0].radius, 0 if item.fixed else 0.006 * self.size)
            self._add(Circle(tuple(item.pieces[0].centre), radius), facecolor=item.color, **style)
        elif face.radius:
            self._sphere(face, area, color)
            self.area(area, facecolor="none", **style)
        else:
            self.area(area, facecolor=item.color if self._flat else lit(color, face.normal @ LIGHT), **style)

    def _sphere(self, face: Face, area: Any, color: Array) -> None:
        """Ever smaller and brighter discs, closing in on the point that faces the light."""
        for share in np.arange(_SPHERE_BANDS) / _SPHERE_BANDS:
            disc = shapely.Point(project(face.centre + 0.6 * share * face.radius * LIGHT))
            band = area.intersection(disc.buffer(face.radius * (1 - share)))
            self.area(band, facecolor=lit(color, 1.7 * share - 0.2), linewidth=0, zorder=SCENERY)

    def _ground(self, face: Face, area: Any, pieces: Sequence[Piece]) -> None:
        """Shadows show how high things are, and the grid on a level floor how far apart."""
        shade = cameras.shadow(face, pieces).intersection(area)
        self.area(shade, facecolor=SHADE, linewidth=0, zorder=SHADOW, gid="shadow")
        if face.normal[2] > 1 - 1e-9:
            lines = cameras.grid(face, self.frame, self._spacing).intersection(area)
            paths = [Path(shapely.get_coordinates(line)) for line in shapely.get_parts(lines) if line.length]
            style = {"edgecolor": (*to_rgb(INK), 0.1), "linewidth": 0.5, "fill": False, "zorder": SHADOW}
            self._add(PathPatch(Path.make_compound_path(*paths)), **style)

    @property
    def _spacing(self) -> float:
        return float(np.diff(MaxNLocator(14, steps=[1, 2, 5, 10]).tick_values(0, self.size))[0])

    def _axes_key(self) -> None:
        """The three axes in a corner, each as long as a square of the grid."""
        origin = self.frame[0] + 0.04 * self.size + (0, 0.15 * self._spacing)
        for name, arm in zip("xyz", project(np.eye(3)), strict=True):
            tip = origin + arm * self._spacing
            self._add(PathPatch(Path([origin, tip])), edgecolor=GREY, linewidth=0.8, zorder=MARK)
            text = f"x ({self._spacing:g})" if name == "x" else name
            place = tip + arm / np.linalg.norm(arm) * (2 if name == "x" else 5) / self._points_per_unit
            self._text(text, place, color=GREY, size=SMALL - 2, va="center", ha="left" if name == "x" else "center")

    def outline(self, pieces: list[Piece], **style: Any) -> None:
        """A shape that hides nothing."""
        if self._flat and _is_disc(pieces):
            self._add(Circle(tuple(pieces[0].centre), pieces[0].radius), **style)
        elif not self._window.disjoint(shapely.MultiPoint(project(extremes(pieces))).envelope):
            self.area([self._screen.visible(face) for face in faces(pieces)], **style)

    def area(self, areas: Any, **style: Any) -> None:
        polygons = [part for part in shapely.get_parts(shapely.orient_polygons(areas)) if part.area]
        if paths := [Path(shapely.get_coordinates(ring), closed=True) for ring in shapely.get_rings(polygons or None)]:
            self._add(PathPatch(Path.make_compound_path(*paths)), joinstyle="round", **style)

    def _add(self, patch: Patch, **style: Any) -> None:
        self.axes.add_artist(patch).set(**style)

    def inscribe(self, item: Item, texts: Sequence[str]) -> bool:
        """Write the first of the texts that fits on a solid's largest face. False if none does."""
        front = self._fronts[item.name]
        if not front.area:
            return False
        middle = front.centroid if front.contains(front.centroid) else front.representative_point()
        ink = "white" if np.dot(to_rgb(item.color), (0.3, 0.59, 0.11)) < 0.55 else INK
        for text in texts:
            for size in np.arange(SMALL, _SMALLEST_TEXT - 0.1, -0.5):
                half = np.array([0.31 * len(text), 0.42]) * size / self._points_per_unit
                if front.contains(shapely.box(*(middle.coords[0] - half), *(middle.coords[0] + half))):
                    weight = "bold" if len(text) <= 2 else "normal"
                    self._text(text, middle.coords[0], color=ink, va="center_baseline", size=size, weight=weight)
                    return True
        return False

    def caption(self, text: str, points: Array, color: str, lift: float = 0.008) -> None:
        """Above these points, with a backing. At the top of the frame it goes among them, or under something small."""
        places = np.clip(project(points), *self.frame)
        if np.ptp(places, axis=0).all() or self.within(points).all():
            line, gap = 1.4 * SMALL / self._points_per_unit, lift * self.size
            top, highest = places[:, 1].max() + gap, self.frame[1, 1] - line
            if top > highest:
                top = places[:, 1].min() - gap - line if np.ptp(places[:, 1]) < 2 * line else highest
            backing = {"facecolor": PAPER, "alpha": 0.75, "linewidth": 0, "pad": 0.5}
            middle = (places[:, 0].min() + places[:, 0].max()) / 2
            self._text(shortened(text, 22), (middle, top), color=color, va="bottom", size=SMALL - 1, bbox=backing)

    def _text(self, text: str, place: Sequence[float] | Array, **style: Any) -> None:
        self.axes.text(place[0], place[1], text, ha="center", zorder=MARK, clip_on=True, **LITERAL).set(**style)

    def path(self, path: Array, color: str, **style: Any) -> None:
        self.axes.plot(*self._screen.seen(path).T, color=color, zorder=PATH, scalex=False, scaley=False, **style)

    def cloud(self, paths: Collection[Array], colors: Sequence[str], opacity: float) -> None:
        seen = [self._screen.seen(path) for path in paths]
        lines = LineCollection(seen, colors=colors, alpha=opacity, linewidths=0.8, zorder=CLOUD)
        self.axes.add_collection(lines, autolim=False)

    def arrowhead(self, path: Array, color: str, *, whole: bool = False) -> None:
        """At the last place where the path is in view. A `whole` arrow comes straight from the path's start."""
        places = self._screen.seen(path)
        for last in np.flatnonzero(self.within(places))[-1:]:
            away = np.flatnonzero(~(np.hypot(*(places[:last] - places[last]).T) <= 0.01 * self.size))
            for tail in known(places[away[:1] if whole else away[-1:]]):
                self.arrow(tail, places[last], color, zorder=PATH, **{"alpha": 0.6} if whole else {})

    def arrow(self, tail: Array, tip: Array, color: str, zorder: int = MARK, **style: Any) -> None:
        arrow = {"arrowstyle": "-|>", "color": color, "shrinkA": 0, "shrinkB": 0, "mutation_scale": 11} | style
        self.axes.annotate("", tuple(project(tip)), tuple(project(tail)), arrowprops=arrow, zorder=zorder)

    def marks(self, points: Array, **style: Any) -> None:
        """Markers or a line over everything else."""
        self.axes.plot(*project(points).T, zorder=MARK, scalex=False, scaley=False, **style)

    def within(self, points: Array, margin: float = 0) -> Array:
        places = project(points)
        return np.asarray(((places >= self.frame[0] + margin) & (places <= self.frame[1] - margin)).all(axis=1))


def _is_disc(pieces: Sequence[Piece]) -> bool:
    return len(pieces) == 1 and pieces[0].radius > 0


def lit(color: Array, light: Array | float) -> Any:
    """A colour on a surface that meets the light at this cosine."""
    return np.clip(color * (0.8 + 0.24 * light) + 0.12 * np.maximum(0, light - 0.4), 0, 1)
