"""The picture of a net: a card for each variable, in layers, with causes above their effects."""

import itertools
import textwrap
from collections.abc import Sequence

from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.patches import Patch, PathPatch, Polygon
from matplotlib.path import Path

from simmel.core.estimates import Estimate
from simmel.core.model import Quantity
from simmel.views.drawers import Panel, Subject
from simmel.views.nets.cards import BORDER, SEEN, SET, Box, Card, card_height, card_width
from simmel.views.nets.layout import Edge, lay_out
from simmel.views.nets.worlds import Excerpt, World
from simmel.views.style import BLUE, DARK_SLATE, GREY, INK, ORANGE, SMALL

_BETWEEN_LAYERS, _BETWEEN_CARDS, _LANE, _MARGIN, _TIP = 0.55, 0.25, 0.16, 0.08, 0.085
_NOTE_WIDTH = 3.5
_MOST_STRENGTHS = 12
_RED = "#b3261e"

Point = tuple[float, float]


def size(quantities: Sequence[Quantity]) -> tuple[float, float]:
    """The inches that each world takes."""
    diagram = _Diagram(quantities)
    return diagram.width, diagram.height


def draw(subject: Subject, panels: Sequence[Panel]) -> list[Artist]:
    diagram = _Diagram([*(panel.quantity for panel in panels), *(part for p in panels for _, part in p.parts)])
    preventers = diagram.excerpt.preventers()
    keys = {key for panel in panels for key in _Painter(subject, diagram, panel, preventers).paint()}
    return [artist for artist in _keys() if artist.get_label() in keys]


def _keys() -> list[Artist]:
    return [
        Patch(fc="white", ec=BLUE, lw=2, label="target"),
        Patch(fc=SEEN, label="seen"),
        Patch(fc=SET, label="set"),
        Patch(fc=ORANGE, label="changed"),
        Line2D([0, 1], [0, 0], color=DARK_SLATE, lw=1.1, marker=">", ms=4.5, label="influences"),
        Line2D([0, 1], [0, 0], color=_RED, lw=1.1, marker="|", ms=8, mew=1.8, label="prevents"),
        Line2D([0, 1], [0, 0], color=BORDER, lw=1.1, ls=(0, (2, 2)), marker="x", mec=INK, mew=1.4, label="cut"),
        Line2D([0, 1], [0, 0], color=INK, lw=0.7, label="95% interval"),
    ]


class _Diagram:
    """Where everything goes, which is the same in every world of a picture."""

    def __init__(self, quantities: Sequence[Quantity]) -> None:
        self.excerpt = excerpt = Excerpt(quantities)
        variables = excerpt.parents.keys() & excerpt.net.parents.keys()
        labels = [label for name in variables for label in excerpt.net.states(name).labels[:20]]
        width = card_width(list(excerpt.parents), labels)
        self._layout = layout = lay_out(excerpt.parents, width + _BETWEEN_CARDS, _LANE)
        heights = {name: card_height(excerpt.states(name)) for name in excerpt.parents}
        self._bands: list[Point] = []
        top = _MARGIN + 0.15 * any(map(excerpt.unseen_parents, excerpt.parents))
        for at in range(max(layout.layer.values()) + 1):
            self._bands.append((top, top + max(heights[name] for name in heights if layout.layer[name] == at)))
            top = self._bands[-1][1] + _BETWEEN_LAYERS
        self.boxes = {n: Box(layout.x[n], self._bands[layout.layer[n]][0], width, heights[n]) for n in heights}
        self.edges, self.width = list(layout.bends), max(layout.width, _NOTE_WIDTH if excerpt.note() else 0)
        self.note = textwrap.wrap(excerpt.note(), int(14 * self.width))
        self.height = self._bands[-1][1] + _MARGIN + (0.1 + 0.17 * len(self.note) if self.note else 0)

    def route(self, edge: Edge) -> list[Point]:
        """The ends of the edge's upright stretches, two in each layer. It curves only between layers."""
        first, bends = self._layout.layer[edge[0]], self._layout.bends[edge]
        start, end, top = self._port(edge, 0), self._port(edge, 1), self.boxes[edge[1]].top
        between = [(x, y) for x, band in zip(bends, self._bands[first + 1 :], strict=False) for y in band]
        leaving = [(start, self.boxes[edge[0]].bottom), (start, self._bands[first][1])]
        return [*leaving, *between, (end, top - 1.6 * _TIP), (end, top - 0.5 * _TIP)]

    def _port(self, edge: Edge, end: int) -> float:
        """Edges meet a card side by side, in the order of the places that they lead to."""

        def leads_to(other: Edge) -> float:
            return (self._layout.bends[other] or [self.boxes[other[1 - end]].x])[-end]

        together, box = sorted((e for e in self.edges if e[end] == edge[end]), key=leads_to), self.boxes[edge[end]]
        share = 0.55 if end and self.excerpt.unseen_parents(edge[1]) else 0.85  # that note takes the right corner
        step = min(0.3, share * box.width / len(together))
        return box.x + step * (together.index(edge) - (len(together) - 1) / 2)


class _Painter:
    """Draws one world, and notes which keys the legend needs."""

    def __init__(self, subject: Subject, diagram: _Diagram, panel: Panel, preventers: set[Edge]) -> None:
        self._sampling, self._diagram, self._preventers = subject.sampling, diagram, preventers
        self._axes, self._world = panel.axes, World(panel.quantity)
        self._actual = None if panel.actual is None else World(panel.actual)
        self._known = {World(quantity).target: found for found, quantity in panel.parts}
        self._keys: set[str] = set()

    def paint(self) -> set[str]:
        diagram, axes = self._diagram, self._axes
        axes.set(xlim=(0, diagram.width), ylim=(diagram.height, 0), aspect="equal", anchor="N")
        axes.set_axis_off()
        for edge in diagram.edges:
            self._edge(edge)
        for name, box in diagram.boxes.items():
            self._card(name, box)
        if diagram.note and self._actual is None:
            axes.text(_BETWEEN_CARDS / 2, diagram.height, "\n".join(diagram.note), va="bottom", size=SMALL, color=GREY)
        return self._keys

    def _card(self, name: str, box: Box) -> None:
        card, excerpt, world = Card(self._axes, box, name), self._diagram.excerpt, self._world
        tag = "set" if name in world.set else "seen" if name in world.see and self._actual is None else ""
        card.frame(tag, is_target=name in excerpt.targets)
        self._keys |= {tag, "target" if name in excerpt.targets else ""}
        if (more := excerpt.unseen_parents(name)) and tag != "set":
            text = f"+{more:,}"
            backing = {"fc": "white", "ec": "none", "pad": 0.5}
            self._axes.text(
                box.right, box.top - 0.03, text, ha="right", va="bottom", size=7.5, color=GREY, bbox=backing, zorder=1.5
            )
        found = self._known.get(name) or world.belief(name, self._sampling)
        if isinstance(found, str):
            card.say(found)
            return
        changed = self._actual is not None and _differ(found, self._actual.belief(name, self._sampling))
        card.bars(found, ORANGE if changed else BLUE)
        self._keys |= {"changed" if changed else "", "" if found.is_exact else "95% interval"}

    def _edge(self, edge: Edge) -> None:
        route, cut, prevents = self._diagram.route(edge), edge[1] in self._world.set, edge in self._preventers
        color = BORDER if cut else _RED if prevents else DARK_SLATE
        self._axes.add_patch(PathPatch(_curve(route), fc="none", ec=color, lw=1.1, ls=(0, (2, 2)) if cut else "-"))
        _tip(self._axes, route[-1], color, flat=prevents)
        self._keys.add("cut" if cut else "prevents" if prevents else "influences")
        x, y = ((one + other) / 2 for one, other in zip(route[-3], route[-2], strict=True))
        backing = {"fc": "white", "ec": "none", "pad": 1}
        if cut:
            self._axes.plot(x, y, "o", color="white", ms=11)
            self._axes.plot(x, y, "x", color=INK, ms=6, mew=1.4)
        elif (strength := self._world.strength(edge)) is not None and len(self._diagram.edges) <= _MOST_STRENGTHS:
            text = f"{strength:.3g}"
            self._axes.text(x, y, text, ha="center", va="center", size=7.5, color=color, bbox=backing)


def _differ(found: Estimate, actual: Estimate | str) -> bool:
    """By more than rounding or sampling could explain."""
    return isinstance(actual, Estimate) and any(
        abs(p - actual.distribution.get(state, 0)) > 1e-9 + 3 * (found.error(state) + actual.error(state))
        for state, p in found.distribution.items()
    )


def _curve(route: Sequence[Point]) -> Path:
    points = [route[0]]
    for (x0, y0), (x1, y1) in itertools.pairwise(route):
        points += [(x0, y0 + 0.45 * (y1 - y0)), (x1, y1 - 0.45 * (y1 - y0)), (x1, y1)]
    return Path(points, [Path.MOVETO, *[Path.CURVE4] * (len(points) - 1)])


def _tip(axes: Axes, end: Point, color: str, *, flat: bool) -> None:
    x, y = end
    if flat:
        axes.plot((x - 0.065, x + 0.065), (y, y), color=color, lw=1.8, solid_capstyle="butt")
    else:
        corners = [(x - 0.04, y - 0.7 * _TIP), (x + 0.04, y - 0.7 * _TIP), (x, y + 0.4 * _TIP)]
        axes.add_patch(Polygon(corners, fc=color, lw=0, zorder=2))
