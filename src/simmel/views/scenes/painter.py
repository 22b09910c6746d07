"""One world of a scene, on a canvas. A body gets its paths, unless it is a block of a tower or a pile.

Blocks are shaded by how often they move, and have ghosts where they end.
"""

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.colors import LinearSegmentedColormap, to_hex, to_rgb
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from simmel.physics.engine.machine import Array
from simmel.physics.format.shapes import Piece
from simmel.physics.world import World
from simmel.views.drawers import Key
from simmel.views.scenes import scenery
from simmel.views.scenes.canvas import BODY, CLOUD, PAPER, PATH, Canvas, Item
from simmel.views.scenes.clouds import Cloud
from simmel.views.scenes.runs import Run, contacts, known
from simmel.views.scenes.scenery import GHOST, WALL
from simmel.views.scenes.solids import CROWD, Pose, Solids, extremes
from simmel.views.style import GREY, INK

CONTACT: dict[str, Any] = {"marker": "*", "ms": 9, "mfc": "#ffd84d", "mec": INK, "mew": 0.6, "linestyle": "none"}
ACTUAL: dict[str, Any] = {"linewidth": 1.5, "linestyle": (0, (0.1, 2)), "dash_capstyle": "round"}
"""The actual path, in an imagined world."""

COLORS = ("#44aa99", "#aa4499", "#999933", "#6f63b8", "#cc6677", "#117733")
"""After Paul Tol's muted colours. They leave blue and orange to the outcomes."""
CROWD_COLOR = "#a9b0ba"
_SHADES = LinearSegmentedColormap.from_list("moves", ["#f6efdc", "#dc9aa4", "#7d2a62"])
_MOST_GHOSTS, _MOST_ENDINGS = 24, 12
_MOST_STROBES, _MOST_NAMED_BLOCKS = 7, 24


def starting_solids(world: World) -> Solids:
    changes = world.conditions.changes
    return Solids((changes.before if changes.intervention.time else changes.after).layout)


@dataclass(frozen=True)
class Painter:
    """Each method gives its entries for the legend. `named` are the movable bodies that the target names."""

    canvas: Canvas
    world: World
    solids: Solids
    blocks: Collection[str]
    named: Collection[str] = ()

    @property
    def _removed(self) -> Collection[str]:
        return self.world.conditions.changes.intervention.remove

    def happened(self, run: Run) -> Iterator[Artist]:
        yield from self._start(Cloud.of([run], self.blocks), None)
        for name in self._tracked(run):
            if self._stands_out(name):
                self._journey(run, name, self._color(name), 1.6)
            else:
                self.canvas.path(run.paths[name], self._color(name), linewidth=0.7, alpha=0.7)
        yield from self._ghosts([run], [GREY], self.blocks)
        if len(points := contacts(run, self.solids, self.blocks)):
            self.canvas.marks(points, **CONTACT)
            yield Line2D([], [], label="contact", **CONTACT)

    def imagined(self, cloud: Cloud, key: Callable[[str], Key], actual: Run | None) -> Iterator[Artist]:
        yield from self._start(cloud, actual)
        runs = cloud.runs
        keys, tracked = [key(run.value) for run in runs], self._tracked(runs[0])
        colors, focus = [key.color for key in keys], [name for name in tracked if self._in_focus(name)]
        for name in tracked:
            self._paths(name, runs, colors)
        turning = [name for name in focus if len(runs) > 1 and not self.solids.is_round(name)]
        yield from self._ghosts(runs, colors, [*self.blocks, *turning])
        for name in filter(self._stands_out, focus):
            if actual and name in actual.paths:
                self.canvas.path(actual.paths[name], INK, **ACTUAL)
                yield Line2D([], [], color=INK, label="actual path", **ACTUAL)
        for label, color in sorted(set(keys)):
            yield Line2D([], [], color=color, label=label) if focus else Patch(color=color, alpha=0.5, label=label)

    def _start(self, cloud: Cloud, actual: Run | None) -> Iterator[Artist]:
        """Everything as it is at first."""
        canvas, solids, removed, runs, shares = self.canvas, self.solids, self._removed, cloud.runs, cloud.shares
        poses = {name: pose for name in runs[0].paths if (pose := self._first_pose(name, runs))}
        items = [self._item(name, pose, shares.get(name)) for name, pose in poses.items()]
        after = Solids(self.world.layout)
        walls = scenery.walls(after, removed)
        canvas.solids([*walls, *items])
        scenery.landmarks(canvas, after, walls)
        for item in items:
            self._label(item, shares.get(item.name) if len(runs) > 1 else None)
        for name in set(removed).intersection(runs[0].paths):
            self._vanished(name, runs[0], actual)
        yield from scenery.places(canvas, after, Solids(self.world.conditions.changes.before.layout), removed)
        yield from scenery.approximations(canvas, solids, {w.name: after.start(w.name) for w in walls} | poses)
        gone = () if self.world.conditions.changes.intervention.time else removed
        yield from scenery.links(canvas, solids, gone)
        yield from scenery.pushes(canvas, solids, runs[0], gone)
        yield from self._shading_key(several=len(runs) > 1)

    def _shading_key(self, *, several: bool) -> Iterator[Artist]:
        if any(not self.solids.scene.bodies[name].color for name in self.blocks):
            for share, text in {0.0: "stays", 0.5: "moves half the time", 1.0: "moves"}.items():
                if several or share != 0.5:
                    yield Patch(facecolor=_SHADES(share), edgecolor=INK, linewidth=0.7, label=text)
        elif self.blocks and several:
            yield Patch(visible=False, label="%: how often it moves")

    def _item(self, name: str, pose: Pose, share: float | None) -> Item:
        body = self.solids.scene.bodies[name]
        color = self._color(name) if share is None else body.color or to_hex(_SHADES(float(share)))
        return Item(name, self.solids.shape(name, pose), color, sticky=body.sticky)

    def _first_pose(self, name: str, runs: Sequence[Run]) -> Pose | None:
        """Where a body typically starts, or else where it comes into view."""
        if not len(states := runs[0].states(name)):
            return None
        if name in self.blocks:
            return self.solids.start(name)
        path = runs[0].paths[name]
        starts = np.array([run.paths[name][0] for run in runs])
        typical = starts[np.linalg.norm(starts - np.median(starts, axis=0), axis=1).argmin()]
        places = known(path - path[0] + (typical if self.world.priors else starts.mean(axis=0)))
        inside = self.canvas.within(places, self.solids.layout.solids[name].extent)
        first = 0 if self.canvas.within(places[:1]).all() else int(inside.argmax())
        return Pose(Pose.of(states[first]).frame, places[first])

    def _label(self, item: Item, share: float | None) -> None:
        name = item.name
        if name.startswith(tuple(f"{whole}_" for whole in self.solids.scene.wholes)) and name not in self.named:
            return
        if name in self.blocks:
            if len(self.blocks) <= _MOST_NAMED_BLOCKS or name in self.named:
                self.canvas.inscribe(item, [name] if share is None else [f"{name} {share:.0%}", name])
        elif self._stands_out(name) and (self._is_pinned_through(name) or not self.canvas.inscribe(item, [name])):
            self.canvas.caption(name, extremes(item.pieces), INK)

    def _is_pinned_through(self, name: str) -> bool:
        """Whether a pin's mark would lie on a name that is written in the body's middle."""
        centre, near = self.solids.layout.centre(name), 0.03 * self.canvas.size
        return any(np.linalg.norm(joint.at - centre) < near for joint in self.solids.scene.joints.values())

    def _vanished(self, name: str, run: Run, actual: Run | None) -> None:
        """A ghost where a body was taken away, or where it would have come into view."""
        last = run.states(name)[-1:]
        pose = Pose.of(last[0]) if len(last) else self._first_pose(name, [actual]) if actual else None
        pieces = self.solids.shape(name, pose)
        self.canvas.outline(pieces, zorder=BODY, **GHOST | {"facecolor": (*to_rgb(PAPER), 0.7)})
        if name not in self.blocks:
            self.canvas.caption(name, extremes(pieces), GREY)

    def _paths(self, name: str, runs: Sequence[Run], colors: Sequence[str]) -> None:
        paths = [run.paths[name] for run in runs]
        if self.solids.scene.bodies[name].fixed:
            self._journey(runs[0], name, GREY, 1)
        elif not self._in_focus(name):
            strength = 0.9 if self._stands_out(name) else 0.4
            self.canvas.cloud(paths, [self._color(name)], strength * len(runs) ** -0.5)
        else:
            self._halo(name, paths, colors)
            if len(runs) == 1:
                self._journey(runs[0], name, colors[0], 1.8)
            else:
                self.canvas.cloud(paths, colors, max(0.3, len(runs) ** -0.5))

    def _journey(self, run: Run, name: str, color: str, width: float) -> None:
        """A path, and outlines: where it ends or first jumps, and on the way if the shape can show that it turns."""
        path, states = run.paths[name], run.states(name)
        self.canvas.path(path, color, linewidth=width)
        self.canvas.arrowhead(path, color)
        if not len(states):
            return
        jumps = np.flatnonzero(np.isnan(path[1:, 0]))[:1]
        strobes = [] if self.solids.is_round(name) else self._strobes(name, states)
        for index in {*strobes, *jumps, len(states) - 1}:
            style = {"linewidth": 0.6, "alpha": 0.5} if index in strobes else {"linewidth": 0.8}
            pieces = self.solids.shape(name, Pose.of(states[index]))
            self.canvas.outline(pieces, facecolor="none", edgecolor=color, zorder=PATH, **style)

    def _strobes(self, name: str, states: Array) -> list[int]:
        """Frames between the first and the last, evenly spread along the way that the body's corners go in view."""
        frames = np.unique(np.linspace(0, len(states) - 1, 100).astype(int))
        poses, extent = [Pose.of(state) for state in states[frames]], self.solids.layout.solids[name].extent
        centres, turns = map(np.array, ([pose.centre for pose in poses], [pose.frame.ravel() for pose in poses]))
        steps = np.linalg.norm(np.diff(np.hstack([centres, extent * turns]), axis=0), axis=1)
        way = np.cumsum(steps * self.canvas.within(centres[1:]))
        count = min(_MOST_STROBES, int(way[-1] / extent / 1.2)) if len(way) else 0
        return [int(frames[1 + np.searchsorted(way, way[-1] * step / count)]) for step in range(1, count)]

    def _ghosts(self, runs: Sequence[Run], colors: Sequence[str], names: Collection[str]) -> Iterator[Artist]:
        """Where these bodies end, if they move, in as many of the runs as can be told apart."""
        names, drawn = [name for name in runs[0].paths if name in names and name not in self._removed], 0
        fill, edge = (0.3, 0.9) if len(runs) == 1 else (0.07, 0.45)
        moving = [(run, color) for run, color in zip(runs, colors, strict=True) if run.moved.intersection(names)]
        for run, color in moving[:_MOST_ENDINGS]:
            style = {"facecolor": (*to_rgb(color), fill), "edgecolor": (*to_rgb(color), edge), "linewidth": 0.5}
            for name in (name for name in names if name in run.moved):
                self._ghost(run.states(name), name, color, style)
                drawn += 1
            if drawn >= _MOST_GHOSTS:
                break
        if drawn:
            yield Patch(label="where it ends", facecolor=(*to_rgb(GREY), 0.15), edgecolor=GREY, linewidth=0.5)

    def _ghost(self, states: Array, name: str, color: str, style: dict[str, Any]) -> None:
        """One that leaves the frame is shown on its way out, with an arrow."""
        canvas, extent = self.canvas, self.solids.layout.solids[name].extent
        places = states[:, : self.solids.scene.dimension]
        leaves = not canvas.within(places[-1:]).all()
        for index in np.flatnonzero(canvas.within(places, 1.5 * extent * leaves))[-1:]:
            pieces = self.solids.shape(name, Pose.of(states[index]))
            canvas.outline(pieces, zorder=CLOUD, gid=f"{name} at the end", **style)
            if leaves and canvas.within(places[index + 1 : index + 2]).all():
                canvas.arrowhead(places[index:], color, whole=True)

    def _halo(self, name: str, paths: Sequence[Array], colors: Sequence[str]) -> None:
        """A ring around a body that mostly stays put, and so has no path to show a colour on."""
        still = [(path[0], color) for path, color in zip(paths, colors, strict=True) if (path == path[0]).all()]
        if 2 * len(still) > len(paths) and self.named:
            ring = Piece.ball(still[0][0], self.solids.layout.solids[name].extent + 0.012 * self.canvas.size)
            self.canvas.outline([ring], facecolor="none", edgecolor=still[0][1], linewidth=2, zorder=PATH)

    def _tracked(self, run: Run) -> list[str]:
        return [name for name in run.paths if name not in self.blocks]

    def _in_focus(self, name: str) -> bool:
        """Whether its paths tell the outcome."""
        return name in (self.named or self.solids.layout.movers)

    def _stands_out(self, name: str) -> bool:
        return len(self.solids.layout.movers) - len(self.blocks) <= CROWD or name in self.named

    def _color(self, name: str) -> str:
        body = self.solids.scene.bodies[name]
        if body.color or body.fixed or name in self.named:
            return body.color or (WALL[2] if body.fixed else INK)
        others = [other for other in self.solids.scene.movers if other not in self.named and other not in self.blocks]
        return COLORS[others.index(name)] if len(others) <= len(COLORS) else CROWD_COLOR
