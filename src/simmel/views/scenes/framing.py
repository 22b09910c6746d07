"""Choosing how much of a scene to show."""

import itertools
from collections.abc import Collection, Iterable, Sequence

import numpy as np

from simmel.physics.engine.machine import Array
from simmel.views.scenes.cameras import project
from simmel.views.scenes.runs import Run, known
from simmel.views.scenes.solids import Solids, extremes

_SHAPES = (4 / 3, 2.4)
"""The least and the greatest width of a frame, over its height."""
_MARGIN = 0.04
_STRAYS = 0.03
"""At each side, this share of the blocks that moved may end outside the frame."""


def frame(worlds: Sequence[Solids], runs: Sequence[Run], blocks: Collection[str]) -> Array:
    """The lower left and upper right corners on the page: the scene's `view`, or the action and the scenery near it.

    A body that leaves the scenery far behind is let go, and so are the far ends of a very long wall.
    """
    scene, layout = worlds[0].scene, worlds[0].layout
    if scene.view:
        return _bounds([project(np.array(list(itertools.product(*np.transpose(scene.view)))))])
    radius = float(np.median([layout.solids[name].extent for name in layout.movers]))
    firsts = [known(path)[:1] for run in runs for path in run.paths.values()]
    action = np.concatenate([*firsts, *(points for world in worlds for points in _landmarks(world))])
    walls = [extremes(world.body(name)) for world in worlds for name, body in world.scene.bodies.items() if body.fixed]
    motion = _motion(worlds[0], runs, blocks)
    if walls:
        motion = motion[_within(motion, _reach(action, walls, radius, scene.gravity, piled=bool(blocks)))]
    page = _grown(_bounds([project(action), project(motion)]), 0, radius)
    bounds = _bounds([action, motion])
    near = _grown(bounds, 0.2 if blocks else 0.4 if scene.dimension == 3 else 1, radius)
    nearby = [project(_near_part(wall, bounds, near)) for wall in walls]
    return padded(_bounds([page, *nearby]), grounded=scene.dimension == 2 and scene.gravity[1] < 0)


def _landmarks(world: Solids) -> list[Array]:
    """What is always in view: the bodies that move, where they start, and regions, exits and the ends of links."""
    scene = world.scene
    things = [name for name in scene.things if name not in scene.bodies] + world.layout.movers + world.layout.scripted
    points = [teleport.exit for teleport in scene.teleports.values()] + [joint.at for joint in scene.joints.values()]
    points += [end for spring in scene.springs.values() for end in spring.ends or ()]
    return [np.reshape(points, (-1, scene.dimension)), *(extremes(world.body(name)) for name in things)]


def _motion(world: Solids, runs: Sequence[Run], blocks: Collection[str]) -> Array:
    """The paths, and for blocks just where they end."""
    paths = [known(path) for run in runs for name, path in run.paths.items() if name not in blocks]
    none = np.zeros((0, world.scene.dimension))
    ends = np.concatenate(
        [none, *(known(run.paths[name])[-1:] for run in runs for name in blocks if name in run.paths)]
    )
    if len(ends):
        limits = [np.quantile(ends, _STRAYS, 0, method="lower"), np.quantile(ends, 1 - _STRAYS, 0, method="higher")]
        ends = np.clip(ends, *limits)
    return np.concatenate([ends, *paths])


def _reach(action: Array, walls: Sequence[Array], radius: float, gravity: Sequence[float], *, piled: bool) -> Array:
    """How far a body is followed. Long walls count only if there is nothing else, and a fall past them all is cut."""
    size = np.ptp(action, axis=0).max() + 20 * radius
    short = [wall for wall in walls if np.ptp(wall, axis=0).max() < 5 * size]
    reach = _grown(_bounds([action, *(short if short or piled else walls)]), 0.5, radius)
    if gravity[-1] < 0:
        reach[0, -1] = _bounds([action, *walls])[0, -1] - 0.15 * np.ptp(action, axis=0).max()
    return reach


def _near_part(wall: Array, bounds: Array, near: Array) -> Array:
    """A wall's corners, with those that are far away drawn in to the action. In space they are dropped."""
    if wall.shape[1] == 3:
        return np.asarray(wall[_within(wall, near)])
    return np.where((near[0] <= wall) & (wall <= near[1]), wall, np.clip(wall, *bounds))


def padded(bounds: Array, *, grounded: bool) -> Array:
    """Widened to a shape that suits a panel. Under gravity the spare height goes on top, as sky."""
    extent = bounds[1] - bounds[0]
    shape = np.array([np.clip(extent[0] / extent[1], *_SHAPES), 1])
    size = shape * (extent / shape).max()
    low, margin = bounds[0] - (size - extent) * (0.5, 0 if grounded else 0.5), _MARGIN * size
    return np.array([low - margin, low + size + margin])


def _within(points: Array, bounds: Array) -> Array:
    return np.asarray(((points >= bounds[0]) & (points <= bounds[1])).all(axis=1))


def _bounds(points: Iterable[Array]) -> Array:
    stacked = np.concatenate(list(points))
    return np.array([stacked.min(axis=0), stacked.max(axis=0)])


def _grown(bounds: Array, share: float, radius: float) -> Array:
    reach = share * ((bounds[1] - bounds[0]).max() + 20 * radius) + radius
    return np.array([bounds[0] - reach, bounds[1] + reach])
