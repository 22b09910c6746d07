"""The drawer for scenes: actual paths, and clouds of imagined ones."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from typing import cast

import numpy as np
from matplotlib.artist import Artist
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from simmel.physics.description import Description
from simmel.physics.engine.machine import Array
from simmel.physics.rollouts import Rollouts
from simmel.physics.tracks import Tracks
from simmel.physics.world import World
from simmel.views.canvas import ACTUAL, CONTACT, GHOST, Canvas, check_colors
from simmel.views.drawers import Key, Panel, Subject
from simmel.views.framing import frame
from simmel.views.runs import Run, actual_run, cloud, known, run_of
from simmel.views.style import INK, legend, picture

_BALL_COLORS = ("#44aa99", "#aa4499", "#999933", "#6f63b8", "#cc6677", "#117733")
"""After Paul Tol's muted colours. They leave blue and orange to the outcomes."""
_CROWD = 12
"""With more balls than this, only those that matter to the panel get names and strong paths."""
_CROWD_COLOR = "#a9b0ba"
_MOST_CONTACTS = 25


def draw(subject: Subject, panels: Sequence[Panel]) -> list[Artist]:
    """Draw each panel's world, all in one frame."""
    quantities = [cast(Rollouts, panel.quantity) for panel in panels]
    scenes = [quantity.world.stage.description for quantity in quantities]
    outcomes = quantities[0].world.stage.outcomes
    named = [name for name in outcomes.things_in(outcomes.read(subject.target)) if name in scenes[0].movers]
    as_it_was = next((panel.actual or panel.quantity for panel in panels if panel.actual or not panel.key), None)
    actual = actual_run(cast(Rollouts, as_it_was).world) if as_it_was else None
    clouds = [cloud(q, subject.sampling) if panel.key else [] for panel, q in zip(panels, quantities, strict=True)]
    view = frame(scenes, [*([actual] if actual else []), *(run for runs in clouds for run in runs)])
    artists: list[Artist] = []
    for panel, quantity, runs in zip(panels, quantities, clouds, strict=True):
        canvas = Canvas(panel.axes, view, ticks=scenes[0].view is None)
        painter = _Painter(canvas, quantity.world, named or scenes[0].movers, spotlight=bool(named))
        artists += painter.scenery()
        artists += painter.imagined(runs, panel.key, actual) if panel.key else painter.happened(cast(Run, actual))
    return artists


def clip_figure(title: str, world: World, track: Tracks) -> Figure:
    """One run of a scene."""
    figure, run, scene = picture(title, 6.4, 5.2), run_of(world, track), world.stage.description
    painter = _Painter(Canvas(figure.subplots(), frame([scene], [run]), ticks=True), world, scene.movers)
    legend(figure, [*painter.scenery(), *painter.happened(run)])
    return figure


@dataclass(frozen=True)
class _Painter:
    """Draws one world. Each method gives its entries for the legend.

    Attributes:
        focus: the balls whose paths tell the outcome.
        spotlight: whether they stand out from the other balls.
    """

    canvas: Canvas
    world: World
    focus: Collection[str]
    spotlight: bool = False

    @property
    def _scene(self) -> Description:
        return self.world.stage.description

    @property
    def _removed(self) -> Collection[str]:
        return self.world.conditions.changes.intervention.remove

    def scenery(self) -> list[Artist]:
        """What does not move, with a ghost of whatever the intervention took away or moved."""
        check_colors(self._scene)
        before, movers, moved = self.world.conditions.changes.before.description, self._scene.movers, False
        for name, thing in self._scene.things.items():
            if name in movers:
                continue
            old = before.things[name]
            if name in self._removed or (old.position, old.angle) != (thing.position, thing.angle):
                self.canvas.scenery(name, old, ghost=True)
                moved |= name not in self._removed
            if name not in self._removed:
                self.canvas.scenery(name, thing)
        return [Patch(label="removed or moved" if moved else "removed", **GHOST)] if moved or self._removed else []

    def happened(self, run: Run) -> list[Artist]:
        for name, path in run.paths.items():
            if self._stands_out(name):
                self.canvas.path(path, self._color(name), linewidth=1.6)
                self.canvas.ending(path, self._radius(name), self._color(name))
            else:
                self.canvas.path(path, self._color(name), linewidth=0.7, alpha=0.7)
        self._balls([run], None)
        artists: list[Artist] = []
        if 0 < len(run.contacts) <= _MOST_CONTACTS:
            self.canvas.contacts(run.contacts)
            artists.append(Line2D([], [], label="contact", **CONTACT))
        return artists

    def imagined(self, runs: Sequence[Run], key: Callable[[str], Key], actual: Run | None) -> list[Artist]:
        keys, single = [key(run.value) for run in runs], len(runs) == 1
        for name in self._scene.movers:
            paths = [run.paths[name] for run in runs]
            if name in self.focus:
                self._halo(name, paths, keys)
            if name in self.focus and single:
                self.canvas.path(paths[0], keys[0].color, linewidth=1.8)
                self.canvas.ending(paths[0], self._radius(name), keys[0].color)
            elif name in self.focus:
                self.canvas.cloud(paths, [key.color for key in keys], max(0.3, len(runs) ** -0.5))
            else:
                strength = 0.9 if self._stands_out(name) else 0.4
                self.canvas.cloud(paths, [self._color(name)], strength * len(runs) ** -0.5)
        self._balls(runs, actual)
        artists: list[Artist] = [Line2D([], [], color=color, label=label) for label, color in sorted(set(keys))]
        if actual is None:
            return artists
        for name, path in actual.paths.items():
            if name in self.focus and self._stands_out(name):
                self.canvas.path(path, INK, **ACTUAL)
        return [Line2D([], [], color=INK, label="actual path", **ACTUAL), *artists]

    def _halo(self, name: str, paths: Sequence[Array], keys: Sequence[Key]) -> None:
        still = [(path[0], key.color) for path, key in zip(paths, keys, strict=True) if (path == path[0]).all()]
        if 2 * len(still) > len(paths) and self.spotlight:
            self.canvas.halo(still[0][0], self._radius(name), still[0][1])

    def _balls(self, runs: Sequence[Run], actual: Run | None) -> None:
        for name in self._scene.movers:
            path, radius = _typical([run.paths[name] for run in runs]), self._radius(name)
            if len(known(path)):
                self.canvas.ball(name if self._stands_out(name) else None, path, radius, self._color(name))
            if name in self._removed:
                start = actual.paths[name] if actual else np.array([self._scene.bodies[name].position])
                self.canvas.ball(name, known(path)[-1:] if len(known(path)) else start, radius, None)

    def _stands_out(self, name: str) -> bool:
        return len(self._scene.movers) <= _CROWD or (self.spotlight and name in self.focus)

    def _radius(self, name: str) -> float:
        return self._scene.bodies[name].circle or 0.0

    def _color(self, name: str) -> str:
        if (own := self._scene.bodies[name].color) is not None:
            return own
        if self.spotlight and name in self.focus:
            return INK
        others = [other for other in self._scene.movers if not (self.spotlight and other in self.focus)]
        return _BALL_COLORS[others.index(name)] if len(others) <= len(_BALL_COLORS) else _CROWD_COLOR


def _typical(paths: Sequence[Array]) -> Array:
    """The first path, moved to start where the paths start on average."""
    return np.asarray(paths[0] - paths[0][0] + np.mean([path[0] for path in paths], axis=0))
