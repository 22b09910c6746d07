"""The frames of a scene in the plane."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import numpy as np
import shapely
from matplotlib.colors import to_rgba
from matplotlib.path import Path
from matplotlib.transforms import Affine2D

from simmel.physics.engine.machine import Array
from simmel.physics.format.shapes import Piece
from simmel.physics.format.things import Spring
from simmel.views.films.screen import Screen
from simmel.views.scenes.cameras import faces
from simmel.views.scenes.solids import Pose
from simmel.views.style import GREY, INK

if TYPE_CHECKING:
    from simmel.views.films.scenes import SceneFilm

_TRAIL, _TURNING = 0.6, 0.25
"""Seconds: how much of its path a body trails, and over how much a figure's direction is averaged."""


def _path(pieces: list[Piece]) -> Path:
    if len(pieces) == 1 and pieces[0].radius:
        return Path.circle(tuple(pieces[0].centre), pieces[0].radius)
    rings = shapely.get_rings(shapely.get_parts(shapely.orient_polygons(faces(pieces)[0].area)))
    return Path.make_compound_path(*(Path(shapely.get_coordinates(ring), closed=True) for ring in rings))


class Plane:
    """Each body's outline is made once, and only moved and filled for a frame."""

    def __init__(self, film: "SceneFilm", screen: Screen, view: Array) -> None:
        self._film, self._screen, own = film, screen, Pose(np.eye(2), np.zeros(2))
        axes = film.set(screen, view, film.walls(), film.regions(occluding=False)).axes
        self._restore, self._page = screen.backdrop(), Affine2D(axes.transData.get_matrix())
        self._renderer = screen.canvas.get_renderer()
        self._paths = {name: _path(film.actors.item(name, own).pieces) for name in film.shown(film.run)}
        self._ghosts = {name: _path(film.ghost_actors.item(name, own).pieces) for name in film.shown(film.ghosts)}
        self._labels = {name: film.label(name) for name in self._paths if film.names}
        self._covers = [(_path(item.pieces), item.color) for item in film.regions(occluding=True)]

    def __call__(self, time: float) -> Array:
        self._restore()
        film, bodies = self._film, self._film.bodies(time)
        for name, state, opacity in film.ghostly(time, bodies):
            color = film.actors.color(name)
            self._fill(self._ghosts[name], state[[0, 1, 4]], to_rgba(color, opacity), to_rgba(color, 2 * opacity))
        for places, width, color in film.drops(time):
            self._dots(places, width, color)
        for line, color in [*self._links(bodies, time), *self._trails(time)]:
            self._fill(Path(line), np.zeros(3), None, color, 1.2)
        for name, state in bodies.items():
            angle = self._heading(name, time) if film.actors.has_figure(name) else state[4]
            self._fill(self._paths[name], np.array([*state[:2], angle]), to_rgba(film.actors.color(name)), INK)
            if film.names:
                self._fill(self._labels[name], np.array([*state[:2], 0]), to_rgba("white"), "none", 0)
        for path, color in self._covers:
            self._fill(path, np.zeros(3), to_rgba(color), color)
        return self._screen.pixels()

    def _fill(self, path: Path, pose: Array, face: Any, edge: Any, width: float = 0.7) -> None:
        self._screen.fill(path, Affine2D().rotate_deg(pose[2]).translate(*pose[:2]) + self._page, face, edge, width)

    def _dots(self, places: Array, width: float, color: Any) -> None:
        pen, size = self._renderer.new_gc(), Affine2D().scale(width / 2 * self._page.get_matrix()[0, 0])
        pen.set_linewidth(0)
        pen.set_snap(False)
        self._renderer.draw_markers(pen, Path.unit_circle(), size, Path(places), self._page, color)

    def _links(self, bodies: dict[str, Array], time: float) -> Iterator[tuple[Array, Any]]:
        """Springs, and the rods from pins to the bodies that hang on them."""
        solids = self._film.actors.solids

        def carried(name: str | None, point: Any) -> Array:
            if name not in bodies:
                return np.asarray(point)
            start, now = solids.start(name), Pose.of(bodies[name])
            return np.asarray(now.centre + now.frame @ start.frame.T @ (point - start.centre))

        for own, link in self._film.scene.links.items():
            if {own, *link.bodies}.intersection(self._film.removed) or not link.holds(time):
                continue
            if isinstance(link, Spring):
                ends = link.ends or [solids.layout.centre(name) for name in link.bodies]
                yield np.array([carried(*end) for end in zip([*link.bodies, None], ends, strict=False)]), GREY
            else:
                for name in set(link.bodies).intersection(bodies):
                    yield np.array([carried(name, link.at), bodies[name][:2]]), GREY

    def _trails(self, time: float) -> Iterator[tuple[Array, Any]]:
        track = self._film.run.track
        recent = slice(*np.searchsorted(track.times, [time - _TRAIL, time]))
        for index, name in enumerate(track.names if self._film.trails and recent.stop - recent.start > 1 else ()):
            if name in self._paths:
                yield track.states[0, recent, index, :2], to_rgba(self._film.actors.color(name), 0.3)

    def _heading(self, name: str, time: float) -> float:
        """A figure points the way that it has lately been going."""
        track = self._film.run.track
        ages, speeds = time - track.times, np.nan_to_num(track.states[0, :, track.names.index(name), 2:4])
        vx, vy = np.exp(-np.maximum(ages, 0) / _TURNING) * (ages > -_TURNING / 3) @ speeds
        return float(np.degrees(np.arctan2(vy, vx)))
