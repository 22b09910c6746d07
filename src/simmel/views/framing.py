"""Choosing how much of a scene to show."""

from collections.abc import Iterable, Sequence

import numpy as np

from simmel.physics.description import Description, Shape
from simmel.physics.engine.machine import Array
from simmel.views.runs import Run, known

_SHAPE = np.array([4 / 3, 1])
_MARGIN = 0.04


def frame(scenes: Sequence[Description], runs: Sequence[Run]) -> Array:
    """The lower left and upper right corners: the scene's `view`, or else the action and the scenery near it.

    A ball that leaves the scenery far behind is let go, and so are the far ends of a very long wall.
    """
    scene = scenes[0]
    if scene.view:
        return np.array(scene.view)
    radius = max(scene.bodies[name].circle or 0 for name in scene.movers)
    paths = [known(path) for run in runs for path in run.paths.values()]
    starts = [np.array([scene.bodies[name].position for name in scene.movers]), *(path[:1] for path in paths)]
    places = [corners(place) for each in scenes for place in (*each.regions.values(), *each.teleports.values())]
    places += [np.array([teleport.exit]) for each in scenes for teleport in each.teleports.values()]
    walls = [corners(body) for each in scenes for body in each.bodies.values() if body.fixed]
    action = _bounds([*starts, *places, *(known(run.contacts) for run in runs)])
    motion = _bounds([action, *paths])
    if walls:
        motion = np.clip(motion, *_grown(_bounds([action, *walls]), 0.5, radius))
    near = _grown(motion, 1.0, radius)
    nearby = [np.where((near[0] <= wall) & (wall <= near[1]), wall, np.clip(wall, *motion)) for wall in walls]
    return _padded(_bounds([_grown(motion, 0, radius), *nearby]), grounded=scene.gravity[1] < 0)


def _padded(bounds: Array, *, grounded: bool) -> Array:
    """Widened to the panels' shape. Under gravity the spare height goes on top, as sky."""
    extent = bounds[1] - bounds[0]
    size = _SHAPE * (extent / _SHAPE).max()
    low, margin = bounds[0] - (size - extent) * (0.5, 0 if grounded else 0.5), _MARGIN * size
    return np.array([low - margin, low + size + margin])


def corners(shape: Shape) -> Array:
    """Of a box, or of the square around a circle."""
    half = np.array(shape.box) / 2 if shape.box else np.full(2, shape.circle)
    turn = np.exp(1j * np.radians(shape.angle if shape.box else 0))
    offsets = (np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)]) * half) @ (1, 1j) * turn
    return np.asarray(np.column_stack([offsets.real, offsets.imag]) + shape.position)


def _bounds(points: Iterable[Array]) -> Array:
    stacked = np.concatenate(list(points))
    return np.array([stacked.min(axis=0), stacked.max(axis=0)])


def _grown(bounds: Array, share: float, radius: float) -> Array:
    reach = share * ((bounds[1] - bounds[0]).max() + 20 * radius) + 1.5 * radius
    return np.array([bounds[0] - reach, bounds[1] + reach])
