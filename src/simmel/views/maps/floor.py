"""The marks that make up the picture of a map. A cell [x, y] is the unit square around that point, with y downwards."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import to_rgb
from matplotlib.lines import Line2D
from matplotlib.patches import Patch, Rectangle
from matplotlib.ticker import MaxNLocator

from simmel.core.expressions import Values
from simmel.minds.grids.maps import Map
from simmel.views.style import DARK_SLATE, FAINT, GREY, INK, LITERAL, SMALL, shortened

GROUND, SHADE, CLOUD, PATH, MARK, TEXT = range(1, 7)
"""The order in which things are stacked."""
GHOST: dict[str, Any] = {"facecolor": "none", "edgecolor": GREY, "linestyle": (0, (2.5, 2)), "linewidth": 1}

OTHER = "#6a3d9a"
"""The colour of a second agent."""

_PAPER, _WOOD = "#fbfbf9", "#8a5a2b"
_SOLIDS = {"wall": "#8d96a3", "glass": "#c5e3f2"}
_TERRAINS = ("#eadbb8", "#cfe5c3", "#cddff2", "#e8d0e0", "#f3d2c1", "#dcdcdc")
_SHAPES = {
    "place": ("o", "white"),
    "thing": ("D", "#d5ecc8"),
    "key": ("P", "#ffd84d"),
    "door": ("s", "#c99a63"),
    "gate": ("H", "#d8c7ee"),
    "box": ("s", "#f0dfc0"),
}
_EDGE: dict[str, Any] = {"mec": INK, "mew": 0.7}
_MOST_MARKS = 60
"""A name on more cells than this tints them, instead of marking each."""
_RULED = 40
"""A map with a longer side than this gets no lines between its cells."""


class Floor:
    """Axes that show a map. Each method that draws gives its entries for the legend.

    Attributes:
        points: about how wide a cell is on the page.
        mark: the width of a mark, which stays legible however small the cells are.
    """

    def __init__(self, axes: Axes, layout: Map) -> None:
        self.axes, self.layout = axes, layout
        height, width = layout.labels.shape
        self.is_large = max(height, width) > _RULED
        room = np.array(axes.get_position().size) * axes.figure.bbox.size * 72 / axes.figure.dpi
        self.points = float(min(room[0] / width, room[1] / height))
        self.mark = float(np.clip(0.68 * self.points, 10, 22))
        axes.set(xlim=(-0.5, width - 0.5), ylim=(height - 0.5, -0.5), aspect="equal", facecolor=_PAPER)
        axes.spines[:].set_color(GREY)
        axes.tick_params(labelsize=SMALL - 1, labelcolor=GREY, length=0)
        for axis in (axes.xaxis, axes.yaxis):
            axis.set_major_locator(MaxNLocator("auto", integer=True, min_n_ticks=1, steps=[1, 2, 5, 10]))
        if not self.is_large:
            axes.hlines(np.arange(height - 1) + 0.5, -0.5, width - 0.5, FAINT, lw=0.5, zorder=SHADE)
            axes.vlines(np.arange(width - 1) + 0.5, -0.5, height - 0.5, FAINT, lw=0.5, zorder=SHADE)

    @property
    def starts(self) -> list[str]:
        """The names of places that only say where an agent starts."""
        other = self.layout.description.other
        return ["S", *([other.start] if other else [])]

    def shade(self, strength: Values, color: str, zorder: float = SHADE) -> None:
        """Tint each cell, by row and column, with an opacity from 0 to 1."""
        image = np.empty((*strength.shape, 4), np.float32)
        image[..., :3], image[..., 3] = to_rgb(color), strength
        self.axes.imshow(image, interpolation="none", zorder=zorder)

    def ground(self, worlds: Sequence[int]) -> list[Artist]:
        """Terrains, walls and fences. What is there in only some of these worlds is paler."""
        layout, artists = self.layout, list[Artist]()
        terrains = np.array([symbol.terrain for symbol in layout.symbols])
        for number, name in enumerate(name for name in dict.fromkeys(terrains.tolist()) if name != "floor"):
            if (share := (terrains == name)[layout.ground[worlds]].mean(axis=0)).any():
                self.shade(share, color := _TERRAINS[number % len(_TERRAINS)], GROUND)
                artists.append(Patch(color=color, label=name))
        for kind, color in _SOLIDS.items():
            if (share := layout.of_type(kind)[layout.codes[worlds]].mean(axis=0)).any():
                self.shade(share, FAINT if self.is_large and kind == "wall" else color, SHADE + 0.5)
                artists += [Patch(color=color, label=kind)] * (kind != "wall")
        return artists + self._fences()

    def _fences(self) -> list[Artist]:
        pairs = np.array(self.layout.description.fences, float).reshape(-1, 2, 2)
        middles, across = pairs.mean(axis=1), (pairs[:, 1] - pairs[:, 0])[:, ::-1] / 2
        self.lines(list(np.stack([middles - across, middles + across], 1)), colors=_WOOD, lw=2.5, zorder=PATH)
        return [Line2D([], [], color=_WOOD, lw=2.5, label="fence")] * bool(len(pairs))

    def names(
        self, worlds: Sequence[int], colors: Mapping[str, str], unmarked: Sequence[str], kinds: Sequence[str] = ()
    ) -> list[Artist]:
        """Whatever has a name or can be handled, but for the `unmarked` names and `kinds`.

        Where the worlds differ, the cell lists what may be there.
        """
        layout, codes, artists = self.layout, self.layout.codes[worlds], list[Artist]()
        varies = (codes != codes[0]).any(axis=0)
        for code, (name, symbol) in enumerate(zip(layout.names, layout.symbols, strict=True)):
            cells = np.argwhere((codes[0] == code) & ~varies)[:, ::-1]
            is_scenery = symbol.type in _SOLIDS or (symbol.type == "place" and symbol.terrain != "floor")
            if (
                not len(cells)
                or name in unmarked
                or symbol.type in kinds
                or (name is None and symbol.type in ("place", *_SOLIDS))
            ):
                continue
            if is_scenery and name not in colors:
                if symbol.type in _SOLIDS:
                    self.text(cells[len(cells) // 2], name or "", INK if self.is_large else "white")
            elif len(cells) > _MOST_MARKS:
                self.shade(0.4 * (codes[0] == code), colors.get(name or "", DARK_SLATE))
                self.text(cells[len(cells) // 2], name or symbol.type, INK)
            else:
                artists += self.marks(cells, symbol.type, name or "", colors.get(name or ""))
        for y, x in np.argwhere(varies)[:_MOST_MARKS]:
            options = dict.fromkeys(layout.names[code] or layout.characters[code] for code in codes[:, y, x])
            self.axes.add_artist(Rectangle((x - 0.45, y - 0.45), 0.9, 0.9, fill=False, ec=INK, ls=":", zorder=MARK))
            self.text((x, y), "/".join(option for option in options if option not in ".#") + "?", INK)
        return artists + [Patch(fill=False, ec=INK, ls=":", label="depends on the world")] * bool(varies.any())

    def mark_of(self, kind: str, color: str | None = None) -> Line2D:
        """How a kind of thing is marked, as yet on no cell."""
        shape, usual = _SHAPES.get(kind, _SHAPES["place"])
        size = self.mark * {"D": 0.8, "P": 1.15, "H": 1.1}.get(shape, 1)
        return self.axes.plot([], [], shape, ms=size, mfc=color or usual, zorder=MARK, clip_on=False, **_EDGE)[0]

    def marks(self, cells: Values, kind: str, name: str, color: str | None) -> list[Artist]:
        self.mark_of(kind, color).set_data(*cells.T)
        shape, usual = _SHAPES.get(kind, _SHAPES["place"])
        for cell in cells if name else ():
            self.text(cell, name, "white" if color else INK)
        return [Line2D([], [], ms=7, marker=shape, mfc=usual, label=kind, ls="none", **_EDGE)] * (kind != "place")

    def is_marked(self, x: int, y: int) -> bool:
        return any(self.layout.names[code] not in (None, *self.starts) for code in self.layout.codes[:, y, x])

    def moved_box(self, cells: Values) -> list[Artist]:
        """A dashed way from where it starts to a hollow box where it ends."""
        hollow: dict[str, Any] = {"marker": "s", "mfc": "none", "mec": _WOOD, "mew": 1.4}
        self.axes.plot(*cells.T, color=_WOOD, lw=1.2, ls=(0, (2, 2)), zorder=PATH - 0.5)
        self.axes.plot(*cells[-1], ms=self.mark, zorder=MARK, clip_on=False, **hollow)
        return [Line2D([], [], ms=7, ls="none", label="where a box was left", **hollow)]

    def text(self, cell: Any, text: str, color: str) -> None:
        """One or two letters fit within a mark. A longer name goes under it."""
        size, style = min(SMALL + 1, 0.62 * self.mark), {"ha": "center", "zorder": TEXT, **LITERAL}
        if len(text) <= 2:
            self.axes.text(cell[0], cell[1], text, va="center_baseline", size=size, weight="bold", color=color, **style)
            return
        backing = {"facecolor": _PAPER, "alpha": 0.85, "linewidth": 0, "pad": 0.6}
        style |= {"va": "top", "size": SMALL - 1, "color": INK, "bbox": backing, "textcoords": "offset points"}
        self.axes.annotate(shortened(text, 14), tuple(cell), (0, -0.6 * self.mark), **style).set_in_layout(False)

    def ghosts(self, before: Map) -> list[Artist]:
        """Outline what an intervention took away or moved."""
        if before.labels.shape != self.layout.labels.shape:
            return []
        was, now = (np.array([n or "" for n in own.names])[own.codes[0]] for own in (before, self.layout))
        gone = np.argwhere((was != now) & (was != ""))
        for y, x in gone[: 10 * _MOST_MARKS]:
            self.axes.add_artist(Rectangle((x - 0.42, y - 0.42), 0.84, 0.84, zorder=PATH, **GHOST))
        return [Patch(label="removed or moved", **GHOST)] * bool(len(gone))

    def lines(self, paths: Sequence[Values], **style: Any) -> None:
        self.axes.add_collection(LineCollection(paths, capstyle="round", joinstyle="round", **style), autolim=False)

    def path(self, cells: Values, color: str, label: str, *, dotted: bool = False) -> list[Artist]:
        """A walk with an arrowhead. It keeps to its right, so that a way back shows beside the way out."""
        cells = cells[np.r_[True, np.diff(cells, axis=0).any(axis=1)]].astype(float)
        if len(cells) < 2:
            return []
        moves = np.diff(cells, axis=0)
        if len(np.unique(cells, axis=0)) < len(cells):
            aside = 0.09 * moves[:, ::-1] * (-1, 1)
            before, after = np.r_[aside[:1], aside], np.r_[aside, aside[-1:]]
            corner = (np.abs((before * after).sum(axis=1)) < 1e-9)[:, None]
            cells = np.stack([cells + before + corner * after, cells + after + corner * before], 1).reshape(-1, 2)
        style: dict[str, Any] = {"color": color, "lw": 1.1 if self.is_large else 1.9}
        style |= {"linestyle": (0, (0.1, 1.8)), "dash_capstyle": "round"} if dotted else {}
        if not self.is_large:  # stop short of whatever is on the last cell
            cells[(cells == cells[-1]).all(axis=1) & (np.arange(len(cells)) >= len(cells) - 2)] -= 0.3 * moves[-1]
        self.axes.plot(*cells.T, zorder=PATH, scalex=False, scaley=False, **style)
        arrow = {"arrowstyle": "-|>", "color": color, "shrinkA": 0, "shrinkB": 0, "mutation_scale": 13}
        tip = cells[-1] + 0.05 * moves[-1]
        self.axes.annotate("", tuple(tip), tuple(tip - 0.01 * moves[-1]), arrowprops=arrow, zorder=PATH)
        return [Line2D([], [], label=label, **style)]
