"""Pictures of what was learned: edges, rival theories and the worth of interventions."""

import graphlib
import itertools
from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure
from matplotlib.patches import FancyArrowPatch

from simmel.core.priors import Reals
from simmel.views.charts import Bar, bars, greatest
from simmel.views.nets.layout import lay_out
from simmel.views.style import (
    BLUE,
    GREY,
    INK,
    LITERAL,
    NORMAL,
    SMALL,
    bare,
    color_scale,
    heading,
    labelled,
    picture,
    shortened,
)

_FAINTEST = 0.05
"""A diagram leaves out edges that are less probable."""
_MOST_IN_DIAGRAM, _MOST_ARROWS, _MOST_BARS = 12, 20, 12
_LAYER, _LANE = 1.25, 0.7  # inches
_SHADES = LinearSegmentedColormap.from_list("edges", ["#f4f6f8", BLUE])

Point = tuple[float, float]


def graph_figure(
    title: str, names: Sequence[str], hidden: Sequence[str], edges: Reals, theories: Sequence[Bar] = ()
) -> Figure:
    """A diagram, or a matrix if that would be crowded, and beside it any rival theories. `edges` is [cause, effect]."""
    fits = len(names) <= _MOST_IN_DIAGRAM and (edges >= _FAINTEST).sum() <= _MOST_ARROWS
    diagram = _Diagram(names, edges) if fits else None
    side = max(4.5, 1.8 + 0.17 * len(names))
    width, height = (max(diagram.width, 4.2), diagram.height) if diagram else (side + 0.8, side)
    widths = [width, 3.8] if theories else [width]
    figure = picture(title, sum(widths), max(height + 0.4, 0.8 + 0.3 * min(len(theories), _MOST_BARS)))
    axes = figure.subplots(1, len(widths), width_ratios=widths, squeeze=False)[0]
    if diagram:
        diagram.draw(axes[0], hidden)
    else:
        _matrix(axes[0], names, edges)
    if theories:
        _ranked(axes[1], theories, 1, "Probability of each theory")
        axes[1].set(box_aspect=0.1 + 0.1 * min(len(theories), _MOST_BARS), anchor="N")
    return figure


def _ranked(axes: Axes, rows: Sequence[Bar], top: float | None, title: str) -> None:
    by_name = {row.name: row for row in rows}
    shown = greatest(list(by_name), lambda name: by_name[name].value, _MOST_BARS)
    bars(axes, [by_name[name] for name in shown], top, ".3f", 32)
    heading(axes, title if len(shown) == len(rows) else f"{title}: {len(shown)} of {len(rows):,}")


class _Diagram:
    """Variables in layers, by the likeliest edges that make no cycle. The other edges run against the layers."""

    def __init__(self, names: Sequence[str], edges: Reals) -> None:
        self.arrows = {(names[i], names[j]): edges[i, j] for i, j in np.argwhere(edges >= _FAINTEST)}
        parents: dict[str, list[str]] = {name: [] for name in names}
        for cause, effect in sorted(self.arrows, key=lambda arrow: -round(self.arrows[arrow], 9)):
            if effect not in parents[cause] and _is_acyclic(parents | {effect: [*parents[effect], cause]}):
                parents[effect].append(cause)
        layout = lay_out(parents, 1.0 + 0.09 * max(len(shortened(name, 16)) for name in names), _LANE)
        self.places = {name: (layout.x[name], _LAYER * layout.layer[name] + 0.3) for name in names}
        self.width, self.height = layout.width, _LAYER * max(layout.layer.values()) + 0.6
        if len(set(layout.layer.values())) == len(names) > 2:  # in one column, arrows would hide each other
            self._on_a_circle(sorted(names, key=layout.layer.__getitem__))

    def _on_a_circle(self, order: Sequence[str]) -> None:
        radius, turns = 0.9 + 0.17 * len(order), np.linspace(0, 2 * np.pi, len(order), endpoint=False)
        x, y = radius * (1 - np.sin(turns)) + 0.8, radius * (1 - np.cos(turns)) + 0.3
        self.places = dict(zip(order, zip(x.tolist(), y.tolist(), strict=True), strict=True))
        self.width, self.height = 2 * radius + 1.6, float(y.max()) + 0.3

    def draw(self, axes: Axes, hidden: Sequence[str]) -> None:
        axes.set(xlim=(0, self.width), ylim=(self.height, 0), aspect="equal", anchor="N")
        axes.set_axis_off()
        heading(axes, f"Probability of each edge, from {_FAINTEST:g} up")
        boxes = {}
        for name, place in self.places.items():
            box = {"boxstyle": "round,pad=0.5", "fc": "white", "ec": GREY, "ls": "--" if name in hidden else "-"}
            text = axes.text(
                *place, shortened(name, 16), ha="center", va="center", size=NORMAL, color=INK, bbox=box, **LITERAL
            )
            boxes[name] = text.get_bbox_patch()
        labels: list[Point] = []
        paths = {arrow: self._path(*arrow, self._bend(*arrow)) for arrow in self.arrows}
        for (cause, effect), chance in sorted(self.arrows.items(), key=lambda item: item[1]):
            bend = self._bend(cause, effect)
            arrow = FancyArrowPatch(
                self.places[cause], self.places[effect], arrowstyle="-|>", connectionstyle=f"arc3,rad={bend}",
                patchA=boxes[cause], patchB=boxes[effect], shrinkA=2, shrinkB=3, mutation_scale=11 + 6 * chance,
                lw=0.7 + 2 * chance, color=_SHADES(0.3 + 0.7 * chance), zorder=4,
            )  # fmt: skip
            axes.add_patch(arrow)
            crowd = np.reshape(
                [*labels, *(p for other in paths if other != (cause, effect) for p in paths[other])], (-1, 2)
            )
            spots = [self._along(cause, effect, bend, share) for share in (0.5, 0.4, 0.6, 0.3, 0.68)]
            labels.append(max(spots, key=lambda spot: float(np.linalg.norm(crowd - spot, axis=1).min(initial=0.24))))
            backing = {"fc": "white", "ec": "none", "pad": 1.2}
            axes.text(
                *labels[-1], f"{chance:.2f}", ha="center", va="center", size=SMALL, color=INK, bbox=backing, zorder=5
            )

    def _along(self, cause: str, effect: str, bend: float, share: float) -> Point:
        """A point on Matplotlib's arc, which is a quadratic curve. The y axis points down."""
        (x0, y0), (x1, y1), swell = self.places[cause], self.places[effect], 2 * share * (1 - share) * bend
        return x0 + share * (x1 - x0) - swell * (y1 - y0), y0 + share * (y1 - y0) + swell * (x1 - x0)

    def _path(self, cause: str, effect: str, bend: float) -> list[Point]:
        return [self._along(cause, effect, bend, share) for share in np.linspace(0, 1, 41)]

    def _bend(self, cause: str, effect: str) -> float:
        """As straight as it can be while it stays clear of other variables, and of the edge that comes back."""
        others = np.array([place for name, place in self.places.items() if name not in (cause, effect)]).reshape(-1, 2)

        def clearance(bend: float) -> float:
            path = np.array(self._path(cause, effect, bend))
            return float(np.linalg.norm(path[:, None] - others, axis=-1).min(initial=0.42))

        least = 0.36 / float(np.hypot(*np.subtract(self.places[cause], self.places[effect])))
        both_ways = (effect, cause) in self.arrows
        return max([least, least + 0.15, least + 0.3] if both_ways else [0, 0.2, -0.2, 0.35, -0.35], key=clearance)


def _is_acyclic(parents: Mapping[str, Sequence[str]]) -> bool:
    try:
        graphlib.TopologicalSorter(parents).prepare()
    except graphlib.CycleError:
        return False
    return True


def _matrix(axes: Axes, names: Sequence[str], edges: Reals) -> None:
    shown = np.ma.masked_array(edges, np.eye(len(names), dtype=bool))
    image = axes.imshow(shown, cmap=_SHADES.with_extremes(bad="white"), vmin=0, vmax=1)
    labels = [shortened(name, 16) for name in names]
    axes.set_xticks(range(len(names)), labels, rotation=90 if max(map(len, labels)) > 2 else 0, **LITERAL)
    axes.set_yticks(range(len(names)), labels, **LITERAL)
    bare(axes)
    axes.tick_params(labelcolor=INK, labelsize=SMALL if len(names) < 25 else 7.5)
    labelled(axes, "effect", "cause")
    heading(axes, "Probability of each edge")
    for i, j in itertools.permutations(range(len(names) * (len(names) <= 8)), 2):
        axes.text(
            j, i, f"{edges[i, j]:.2f}", ha="center", va="center", size=8, color="white" if edges[i, j] > 0.6 else INK
        )
    color_scale(axes, image, ticks=(0, 0.5, 1))


def gain_figure(title: str, gains: Sequence[Bar]) -> Figure:
    figure = picture(title, 6.5, 0.8 + 0.3 * min(len(gains), _MOST_BARS))
    _ranked(figure.subplots(), gains, None, "Expected information gain, in bits")
    return figure
