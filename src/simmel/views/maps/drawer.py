"""The drawer for agents: the map, the path that was watched, and the paths that may follow or might have been.

A panel is drawn in `LAYERS`, each a function of a `View` that gives its entries for the legend.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, cast

import numpy as np
from matplotlib.artist import Artist
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from simmel.core.estimates import label
from simmel.core.expressions import Values
from simmel.minds.grids.grid import Grid
from simmel.minds.knowing.sight import Sight
from simmel.minds.observing.attribution import Attribution
from simmel.minds.observing.watching import Watching
from simmel.minds.playing.futures import Future
from simmel.minds.replay import Replay
from simmel.minds.variables import NEXT
from simmel.minds.variants import Variant
from simmel.views.drawers import Key, Panel, Subject
from simmel.views.maps.floor import CLOUD, MARK, OTHER, SHADE, TEXT, Floor
from simmel.views.style import BLUE, GREY, INK, PALETTE, SMALL

_CLOUD = 60
_SPREAD = 0.24
"""Sampled paths are set off from the middles of the cells by up to this much, so that they can be told apart."""
_NUMBERED = 8
"""About this many steps of a path are numbered, to match it with the posterior over time."""

_SEEN_FIRST, _SEEN_LATER, _LIGHT = "#ffd84d", "#7fd1c0", 0.35
_MOST_SIGHT_LINES = 50_000
"""Past this many cells x steps only the view from the start is drawn, and past this many cells none."""


@dataclass(frozen=True)
class View:
    """What a layer needs: where to draw, the evidence, and the world that is shown, which may be an imagined one."""

    subject: Subject
    panel: Panel
    floor: Floor
    watching: Watching
    variant: Variant

    @property
    def is_imagined(self) -> bool:
        return self.variant is not self.watching.variant

    @cached_property
    def replay(self) -> Replay:
        """If the evidence leaves the watched path open, this has the likeliest cell after each step."""
        return Replay.of(self.watching.variant.setting, self.watching.likeliest_states(self.subject.sampling.seed))

    @property
    def chances(self) -> Values:
        """Of each way for the episode to start."""
        forced = self.variant.starts if self.is_imagined else None
        return self.watching.chances if forced is None else self.watching.chances @ forced

    @property
    def worlds(self) -> list[int]:
        """Those of the map's worlds that this one may be."""
        starts, names = self.variant.setting.problem.starts, self.floor.layout.worlds
        possible = {start.variables.get("world", "") for start, p in zip(starts, self.chances, strict=True) if p}
        return [number for number, name in enumerate(names) if name in possible]


def cells(variant: Variant, states: Values) -> Values:
    """Where the agent is in each state, as rows of [x, y]."""
    return Replay.of(variant.setting, states).cells


def _scenery(view: View) -> list[Artist]:
    goals, before = view.variant.setting.aims.goals, cast(Grid, view.watching.agent.variant.setting.grid).map
    asked = [cast(Future, quantity).target.text for _, quantity in view.panel.parts] or [view.subject.target]
    colored = "goal" in asked and len(goals) <= len(PALETTE)
    colors = dict(zip(goals, PALETTE if colored else [INK] * len(goals), strict=False))
    floor = view.floor
    return [*floor.ground(view.worlds), *floor.names(view.worlds, colors, floor.starts), *floor.ghosts(before)]


def _start(view: View) -> list[Artist]:
    states = np.array([start.state for start in view.variant.setting.problem.starts])[view.chances > 0]
    starts, floor = np.unique(cells(view.variant, states), axis=0), view.floor
    sizes = [floor.mark * (1.3 if floor.is_marked(*cell) else 0.45) for cell in starts]  # a ring goes around a place
    x, y = starts.T
    floor.axes.scatter(x, y, np.square(sizes), "white", edgecolors=INK, lw=1.6, zorder=MARK - 0.5, clip_on=False)
    return [Line2D([], [], marker="o", ls="none", ms=6, mfc="white", mec=INK, mew=1.6, label="start")]


def _watched(view: View) -> list[Artist]:
    if not view.watching.steps:
        return []
    path = view.replay.cells
    if view.is_imagined:
        return view.floor.path(path, INK, "actual path", dotted=True)
    if isinstance(view.panel.quantity, Attribution):
        _number(view.floor, path)
    return view.floor.path(path, INK, "watched path")


def _other(view: View) -> list[Artist]:
    """Where a second agent starts, and its likeliest way while the path was watched."""
    if (path := view.replay.other) is None:
        return []
    style: dict[str, Any] = {"marker": "o", "ls": "none", "mfc": "white", "mec": OTHER, "mew": 1.6}
    view.floor.axes.plot(*path[0], ms=0.62 * view.floor.mark, zorder=MARK - 0.6, clip_on=False, **style)
    walked = [] if view.is_imagined else view.floor.path(path, OTHER, "the other's likeliest path")
    return [Line2D([], [], ms=7, label="the other's start", **style), *walked]


def _boxes(view: View) -> list[Artist]:
    """Where the watched path has left each box that it moved."""
    if view.is_imagined:
        return []
    moved = [path for path in view.replay.boxes.swapaxes(0, 1) if (path != path[0]).any()]
    return [artist for path in moved for artist in view.floor.moved_box(path)]


def _number(floor: Floor, path: Values) -> None:
    every = next(n * 10**e for e in range(7) for n in (1, 2, 5) if n * 10**e * _NUMBERED >= len(path) - 1)
    steps: dict[tuple[int, int], list[str]] = {}
    for step in range(every, len(path), every):
        steps.setdefault(tuple(path[step]), []).append(str(step))
    floor.axes.plot(*path[every:-1:every].T, "o", ms=3.5, color=INK, zorder=MARK - 0.5)
    aside = 4 + 0.12 * floor.points * (len(np.unique(path, axis=0)) < len(path))  # a way back runs off centre
    for (x, y), numbers in steps.items():
        clear = max(aside, 0.42 * floor.mark) if floor.is_marked(x, y) else aside
        text = floor.axes.annotate(", ".join(numbers), (x, y), (clear, clear), textcoords="offset points", zorder=TEXT)
        text.set(size=SMALL - 1, color=INK, in_layout=False)


def _in_view(view: View) -> list[Artist]:
    """What an agent that may not know the world could see, at the start and along the watched path."""
    outlook, size = view.variant.setting.outlook, view.floor.layout.labels.size
    if outlook is None or view.is_imagined or not view.chances[~outlook.knowing].any() or size > _MOST_SIGHT_LINES:
        return []
    states = outlook.doubts.objective[view.watching.likeliest_states(view.subject.sampling.seed)]
    others = np.setdiff1d(states, states[:1]).tolist()
    sight, drawn = cast(Sight, outlook.doubts.senses), list[Artist]()
    first = sight.view(int(states[0]))
    layers = {"in view at the start": (first, _SEEN_FIRST)}
    if others and len(others) * size <= _MOST_SIGHT_LINES:
        later = np.max([first, *map(sight.view, others)], axis=0)
        layers["came into view"] = later - first, _SEEN_LATER
    for text, (shares, color) in layers.items():
        view.floor.shade(_LIGHT * shares, color, SHADE - 0.5)
        drawn += [Patch(color=color, alpha=_LIGHT, lw=0, label=text)] * bool(shares.any())
    return drawn


def _futures(view: View) -> list[Artist]:
    """Sampled paths, coloured by the target's value. On a large map, the chance of passing through each cell."""
    quantity, watching = cast(Future | Attribution, view.panel.quantity), view.watching
    if isinstance(quantity, Attribution):
        if view.panel.parts or NEXT not in watching.variant.vocabulary.terms([quantity.target]):
            return []
        quantity = Future(watching, quantity.target, quantity.sighting)
    trails = [trail for trail in quantity.trails(view.subject.sampling, _CLOUD) if len(trail.states) > 1]
    paths = [cells(trail.variant, trail.states) for trail in trails]
    if not paths:
        return []
    if view.floor.is_large:
        return _visits(view.floor, paths)
    keys = [view.panel.key(label(trail.value)) if view.panel.key else Key("sampled paths", GREY) for trail in trails]
    offsets = _SPREAD * (2 * (np.arange(1, len(paths) + 1)[:, None] * (0.7549, 0.5698) % 1) - 1)
    spread = [path + offset for path, offset in zip(paths, offsets, strict=True)]
    view.floor.lines(spread, colors=[key.color for key in keys], alpha=0.3, lw=0.8, zorder=CLOUD)
    ends = np.array([path[-1] for path in spread])
    view.floor.axes.scatter(ends[:, 0], ends[:, 1], s=5, c=[key.color for key in keys], linewidths=0, zorder=CLOUD)
    return [Line2D([], [], color=color, label=text) for text, color in sorted(set(keys))]


def _visits(floor: Floor, paths: Sequence[Values]) -> list[Artist]:
    shares = np.zeros(floor.layout.labels.shape)
    for path in paths:
        shares[path[:, 1], path[:, 0]] += 1 / _CLOUD
    floor.shade(np.minimum(shares, 1), BLUE, CLOUD)
    return [Patch(color=BLUE, alpha=p, lw=0, label=f"visited in {p:.0%} of samples") for p in (0.25, 1)]


LAYERS: list[Callable[[View], list[Artist]]] = [_start, _watched, _other, _boxes, _in_view, _futures, _scenery]
"""In the order of the legend. What lies on top is settled by the levels in `floor`."""


def shape(quantity: Future | Attribution) -> float:
    height, width = cast(Grid, quantity.watching.variant.setting.grid).map.labels.shape
    return float(height / width)


def draw(subject: Subject, panels: Sequence[Panel]) -> list[Artist]:
    artists = []
    for panel in panels:
        quantity = cast(Future | Attribution, panel.quantity)
        imagined = quantity.imagined if isinstance(quantity, Future) else None
        variant = imagined[0] if imagined else quantity.watching.variant
        view = View(subject, panel, Floor(panel.axes, cast(Grid, variant.setting.grid).map), quantity.watching, variant)
        artists += [artist for layer in LAYERS for artist in layer(view)]
    return artists
