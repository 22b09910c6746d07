"""Films of scenes, as a participant would see them: occluders hide things, and nothing gives the outcome away."""

import copy
from collections.abc import Iterator
from typing import Any, NamedTuple, cast

import numpy as np
import shapely
from matplotlib.colors import to_rgb, to_rgba
from matplotlib.path import Path
from matplotlib.textpath import TextPath
from matplotlib.transforms import Affine2D

from simmel.core.errors import SimmelError
from simmel.physics.engine.machine import Array
from simmel.physics.format.shapes import Piece
from simmel.physics.format.things import Region, Spring, Teleport
from simmel.physics.outcomes.tracks import Tracks
from simmel.physics.particles.world import LiquidWorld
from simmel.physics.stage import Stage
from simmel.physics.world import World
from simmel.views.films.motion import states_at
from simmel.views.films.screen import Screen, Shots
from simmel.views.scenes import liquids, scenery
from simmel.views.scenes.cameras import faces
from simmel.views.scenes.canvas import COVER, SHADOW, Canvas, Item
from simmel.views.scenes.framing import frame
from simmel.views.scenes.runs import run_of
from simmel.views.scenes.solids import Pose, Solids
from simmel.views.style import GREY, INK, PALETTE

_TRIANGLE = np.array([[1, 0], [-0.7, 0.714], [-0.7, -0.714]])
_TRAIL, _TURNING = 0.6, 0.25
"""Seconds: how much of its path a body trails, and over how much a figure's direction is averaged."""
_FLOW_FPS, _MOST_KEPT = 120, 5_000_000
"""Particles are recorded this often and drawn between, unless that would keep more places than this."""
_OCCLUDER = "#8d96a3"


class Run(NamedTuple):
    """One or more samples of a world."""

    world: World
    track: Tracks
    seed: int = 0


class Actors:
    """How the bodies that move look."""

    def __init__(self, world: World | Stage) -> None:
        self.solids, self._agents = Solids(world.layout), getattr(world.layout.description, "agents", {})
        self._movers = self.solids.scene.movers

    def color(self, name: str) -> str:
        body = self.solids.scene.bodies[name]
        return body.color or (GREY if body.fixed else PALETTE[self._movers.index(name) % len(PALETTE)])

    def has_figure(self, name: str) -> bool:
        return name in self._agents and self._agents[name].figure is not None

    def item(self, name: str, pose: Pose) -> Item:
        if not self.has_figure(name):
            return Item(name, self.solids.shape(name, pose), self.color(name))
        triangle = Piece.polygon(_TRIANGLE * self.solids.layout.solids[name].extent)
        return Item(name, [triangle.placed(*pose)], self.color(name))


class SceneFilm:
    """`ghosts` are imagined runs, shown faintly wherever they part from the actual one."""

    def __init__(self, run: Run, ghosts: Run | None = None, *, names: bool = False, trails: bool = False) -> None:
        self.run, self.ghosts, self.names, self.trails = run, ghosts, names, trails
        self.actors, self.duration = Actors(run.world), float(run.track.times[-1])
        self.scene, self.removed = self.actors.solids.scene, run.world.conditions.changes.intervention.remove
        self.flows = [_flow(one) for one in (run, ghosts) if one and self.scene.substances]
        if self.flows:
            self.view = liquids.frame_of(self.flows)
            return
        runs = [run_of(one.world, one.track._replace(states=one.track.states[:1])) for one in (run, ghosts) if one]
        self.view = frame([self.actors.solids], runs, self.actors.solids.blocks())

    def shots(self, screen: Screen, view: Array) -> Shots:
        """Until the time of an intervention, walls and regions are as the file has them."""
        drawing, changes = _Flat if self.scene.dimension == 2 else _Solid, self.run.world.conditions.changes
        after = drawing(self, screen, screen.fitted(view))
        if not changes.intervention.time:
            return after
        first = copy.copy(self)
        first.actors, first.scene, first.removed = Actors(changes.before), changes.before.description, ()
        before = drawing(first, Screen(screen.size), screen.fitted(view))
        return lambda time: (before if time < changes.intervention.time else after)(time)

    def bodies(self, time: float) -> dict[str, Array]:
        states = states_at(self.run.track, self.scene.dimension, time)[0]
        named = zip(self.run.track.names, states, strict=True)
        return {name: state for name, state in named if name in self.scene.bodies and state[0] == state[0]}

    def drops(self, time: float) -> Iterator[tuple[Array, float, Any]]:
        """The places, the width and the colour of each liquid's particles. Those of a ghost come first."""
        for flow, opacity in reversed(list(zip(self.flows, (1, 0.2), strict=False))):
            place = np.interp(time, flow.film.ticks * flow.world.step, np.arange(len(flow.film.ticks)))
            for name in flow.sample.liquids:
                before, after = flow.film.frames[[int(place), int(np.ceil(place))]][:, :2, flow.sample.members(name)]
                places = before + (after - before) * (place % 1)
                yield places.T, 1.3 * flow.sample.basin.spacing, to_rgba(flow.color(name), opacity)

    def ghostly(self, time: float, actual: dict[str, Array]) -> Iterator[tuple[str, Array, float]]:
        """Each ghost's body, state and opacity."""
        axes, track = self.scene.dimension, self.ghosts.track if self.ghosts else None
        for sample in states_at(track, axes, time) if track else ():
            for name, state in zip(track.names if track else (), sample, strict=True):
                gap = np.linalg.norm(state[:axes] - actual[name][:axes]) if name in actual else np.inf
                if (
                    track
                    and name in self.scene.bodies
                    and state[0] == state[0]
                    and gap > 0.05 * self.actors.solids.layout.solids[name].size
                ):
                    yield name, state, 0.35 * len(track.states) ** -0.7

    def regions(self, *, occluding: bool) -> Iterator[Item]:
        for name, thing in self.scene.things.items():
            if isinstance(thing, Region) and name not in self.removed and thing.occludes == occluding:
                usual = _OCCLUDER if occluding else scenery.TELEPORT if isinstance(thing, Teleport) else scenery.REGION
                yield Item(name, self.actors.solids.shape(name), thing.color or usual, fixed=True)

    def set(self, screen: Screen, view: Array, solids: list[Item]) -> Canvas:
        """Walls and regions, with these further solids."""
        canvas = Canvas(screen.axes(), view, self.scene.dimension, ticks=False)
        canvas.solids([*scenery.walls(self.actors.solids, self.removed), *solids], keyed=False)
        for region in self.regions(occluding=False):
            style = {"facecolor": (*to_rgb(region.color), 0.25), "edgecolor": region.color, "linewidth": 0.8}
            canvas.outline(region.pieces, zorder=SHADOW, **style)
            if isinstance(thing := self.scene.things[region.name], Teleport):
                way_out = self.actors.solids.start(region.name)._replace(centre=np.array(thing.exit))
                pieces = self.actors.solids.shape(region.name, way_out)
                canvas.outline(pieces, zorder=SHADOW, **scenery.GHOST | {"edgecolor": region.color})
        return canvas


def _flow(run: Run) -> liquids.Shown:
    if len(run.track.states) > 1:
        raise SimmelError("ghosts: a scene with liquids can show just one")
    world = cast(LiquidWorld, run.world)
    frames = min(_FLOW_FPS * world.scene.duration, _MOST_KEPT / world.scene.particles)
    return liquids.Shown(world, *world.film(run.seed, 0, int(frames) + 2))


def _path(pieces: list[Piece]) -> Path:
    if len(pieces) == 1 and pieces[0].radius:
        return Path.circle(tuple(pieces[0].centre), pieces[0].radius)
    rings = shapely.get_rings(shapely.get_parts(shapely.orient_polygons(faces(pieces)[0].area)))
    return Path.make_compound_path(*(Path(shapely.get_coordinates(ring), closed=True) for ring in rings))


class _Flat:
    """Each body's outline is made once, and only moved and filled for a frame."""

    def __init__(self, film: SceneFilm, screen: Screen, view: Array) -> None:
        self._film, self._screen, own = film, screen, Pose(np.eye(2), np.zeros(2))
        axes = film.set(screen, view, []).axes
        self._restore, self._page = screen.backdrop(), Affine2D(axes.transData.get_matrix())
        self._renderer = screen.canvas.get_renderer()
        self._paths = {
            name: _path(film.actors.item(name, own).pieces)
            for name in film.run.track.names
            if name in film.scene.bodies
        }
        self._ghosts: dict[str, Path] = {}
        if film.ghosts:
            ghostly, names = Actors(film.ghosts.world), film.scene.bodies.keys() & film.ghosts.track.names
            self._ghosts = {name: _path(ghostly.item(name, own).pieces) for name in names}
        self._labels = {name: self._label(name) for name in self._paths if film.names}
        self._covers = [(_path(item.pieces), item.color) for item in film.regions(occluding=True)]

    def __call__(self, time: float) -> Array:
        self._restore()
        film, bodies = self._film, self._film.bodies(time)
        for name, state, opacity in film.ghostly(time, bodies):
            color = film.actors.color(name)
            self._fill(self._ghosts[name], state[[0, 1, 4]], to_rgba(color, opacity), to_rgba(color, 2 * opacity))
        for places, width, color in film.drops(time):
            self._dots(places, width, color)
        for line, color in [*self._links(bodies), *self._trails(time)]:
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
        pen = self._renderer.new_gc()
        pen.set_foreground(to_rgba(edge), isRGBA=True)
        pen.set_linewidth(width)
        pen.set_snap(False)
        self._renderer.draw_path(pen, path, Affine2D().rotate_deg(pose[2]).translate(*pose[:2]) + self._page, face)

    def _dots(self, places: Array, width: float, color: Any) -> None:
        pen, size = self._renderer.new_gc(), Affine2D().scale(width / 2 * self._page.get_matrix()[0, 0])
        pen.set_linewidth(0)
        pen.set_snap(False)
        self._renderer.draw_markers(pen, Path.unit_circle(), size, Path(places), self._page, color)

    def _label(self, name: str) -> Path:
        size = self._film.actors.solids.layout.solids[name].size
        letters = TextPath((0, 0), name, size=1)
        box = letters.get_extents()
        scale = min(0.8 * size / box.height, 1.5 * size / box.width)
        return letters.transformed(Affine2D().translate(*np.add(box.min, box.max) / -2).scale(scale))

    def _links(self, bodies: dict[str, Array]) -> Iterator[tuple[Array, Any]]:
        """Springs, and the rods from pins to the bodies that hang on them."""
        solids = self._film.actors.solids

        def carried(name: str | None, point: Any) -> Array:
            if name not in bodies:
                return np.asarray(point)
            start, now = solids.start(name), Pose.of(bodies[name])
            return np.asarray(now.centre + now.frame @ start.frame.T @ (point - start.centre))

        for own, link in self._film.scene.links.items():
            if {own, *link.bodies}.intersection(self._film.removed):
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


class _Solid:
    """In space, what hides what is worked out afresh for each frame in which anything has moved."""

    def __init__(self, film: SceneFilm, screen: Screen, view: Array) -> None:
        self._film, self._screen, self._view = film, screen, view
        self._drawn: Array | None = None

    def __call__(self, time: float) -> Array:
        film, bodies = self._film, self._film.bodies(time)
        ghosts = list(film.ghostly(time, bodies))
        states = np.array([*bodies.values(), *(state for _, state, _ in ghosts)])
        if self._drawn is None or not np.array_equal(states, self._drawn):
            self._screen.figure.clear()
            items = [film.actors.item(name, Pose.of(state)) for name, state in bodies.items()]
            canvas = film.set(self._screen, self._view, [*items, *film.regions(occluding=True)])
            for item in items if film.names else ():
                canvas.inscribe(item, [item.name])
            for name, state, opacity in ghosts:
                color, pieces = film.actors.color(name), film.actors.item(name, Pose.of(state)).pieces
                canvas.outline(pieces, facecolor=to_rgba(color, opacity), edgecolor=color, lw=0.4, zorder=COVER)
            self._screen.canvas.draw()
            self._drawn = states
        return self._screen.pixels()
