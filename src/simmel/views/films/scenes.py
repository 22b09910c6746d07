"""Films of scenes, as a participant would see them: occluders hide things, and nothing gives the outcome away."""

import copy
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple, cast

import numpy as np
from matplotlib.colors import to_rgb, to_rgba
from matplotlib.path import Path

from simmel.core.errors import SimmelError
from simmel.physics.engine.machine import Array
from simmel.physics.format.shapes import Piece
from simmel.physics.format.things import Region, Teleport
from simmel.physics.outcomes.tracks import Tracks
from simmel.physics.particles.world import LiquidWorld
from simmel.physics.stage import Stage
from simmel.physics.world import World
from simmel.views.films.motion import states_at
from simmel.views.films.plane import Plane
from simmel.views.films.screen import Screen, Shots, lettering
from simmel.views.films.space import Space
from simmel.views.scenes import liquids, scenery
from simmel.views.scenes.canvas import SHADOW, Canvas, Item
from simmel.views.scenes.framing import frame
from simmel.views.scenes.runs import run_of
from simmel.views.scenes.solids import Pose, Solids
from simmel.views.style import GREY, PALETTE

_TRIANGLE = np.array([[1, 0], [-0.7, 0.714], [-0.7, -0.714]])
_FLOW_FPS, _MOST_KEPT = 120, 5_000_000
"""Particles are recorded this often and drawn between, unless that would keep more places than this."""
_AWAY = np.full(3, np.inf)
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
        self.ghost_actors = Actors(ghosts.world) if ghosts else self.actors
        self.flows = [_flow(one) for one in (run, ghosts) if one and self.scene.substances]
        if self.flows:
            self.view = liquids.frame_of(self.flows)
            return
        runs = [run_of(one.world, one.track._replace(states=one.track.states[:1])) for one in (run, ghosts) if one]
        self.view = frame([self.actors.solids], runs, self.actors.solids.blocks())

    def shots(self, screen: Screen, view: Array) -> Shots:
        """Until the time of an intervention, walls and regions are as the file has them."""
        drawing, changes = Plane if self.scene.dimension == 2 else Space, self.run.world.conditions.changes
        after = drawing(self, screen, screen.fitted(view))
        if not changes.intervention.time:
            return after
        first = copy.copy(self)
        first.actors, first.scene, first.removed = Actors(changes.before), changes.before.description, ()
        before = drawing(first, Screen(screen.size), screen.fitted(view))
        return lambda time: (before if time < changes.intervention.time else after)(time)

    def shown(self, run: Run | None) -> list[str]:
        """The bodies that move in a run."""
        return [name for name in run.track.names if name in self.scene.bodies] if run else []

    def label(self, name: str) -> Path:
        size = self.actors.solids.layout.solids[name].size
        return lettering(name, 1.5 * size, 0.8 * size)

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
        if self.ghosts is None:
            return
        axes, track, solids = self.scene.dimension, self.ghosts.track, self.actors.solids.layout.solids
        states = states_at(track, axes, time)
        gaps = np.linalg.norm(states[..., :axes] - [actual.get(n, _AWAY)[:axes] for n in track.names], axis=-1)
        least = [0.05 * solids[name].size if name in self.scene.bodies else np.inf for name in track.names]
        for sample, body in np.argwhere(gaps > least):
            yield track.names[body], states[sample, body], 0.35 * len(states) ** -0.7

    def walls(self) -> list[Item]:
        return scenery.walls(self.actors.solids, self.removed)

    def regions(self, *, occluding: bool) -> Iterator[Item]:
        for name, thing in self.scene.things.items():
            if isinstance(thing, Region) and name not in self.removed and thing.occludes == occluding:
                usual = _OCCLUDER if occluding else scenery.TELEPORT if isinstance(thing, Teleport) else scenery.REGION
                yield Item(name, self.actors.solids.shape(name), thing.color or usual, fixed=True)

    def set(self, screen: Screen, view: Array, solids: list[Item], tinted: Iterable[Item]) -> Canvas:
        """What never moves: these solids and regions, and the exits of teleports."""
        canvas = Canvas(screen.axes(), view, self.scene.dimension, ticks=False)
        canvas.solids(solids, keyed=False)
        for region in tinted:
            style = {"facecolor": (*to_rgb(region.color), 0.25), "edgecolor": region.color, "linewidth": 0.8}
            canvas.outline(region.pieces, zorder=SHADOW, **style)
        for region in self.regions(occluding=False):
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
