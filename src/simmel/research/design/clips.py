"""What is checked of a scene's actual clip: that its outcome is no fluke, and that it looks like another."""

from typing import Any, cast

import numpy as np

from simmel.clips import simulate
from simmel.core.model import Model
from simmel.loading import load
from simmel.physics.scene import Scene
from simmel.queries.predict import predict

_JITTERS = 32
_SAME = 0.01
"""Clips are the same if no body is ever further than this share of the smallest size from where it is in the other."""


def has_clip(model: Model) -> bool:
    return isinstance(model, Scene) and not model.priors and not model.recording


def is_steady(model: Model, jitter: float, outcome: str) -> bool:
    """Whether the outcome survives shifts of every start, with an SD of `jitter` times the smallest size.

    Under gravity the shifts are level, so that what rests on something still does.
    """
    scene = cast(Scene, model)
    content: dict[str, Any] = dict(scene.stage.content)
    spread = [jitter * scene.stage.layout.smallest_size * (not pull) for pull in scene.description.gravity]
    bodies = {name: {k: v for k, v in body.items() if k != "noise"} for name, body in content["bodies"].items()}
    shaken = load(content | {"bodies": bodies, "noise": {"position": spread}})
    return predict(shaken, samples=_JITTERS, workers=1).distribution.get(outcome, 0) == 1


def look_alike(first: Model, second: Model) -> bool:
    """Whether everything moves alike. Of models with no clip, only a watched path is compared."""
    if not has_clip(first):
        return bool(getattr(first, "path", None) == getattr(second, "path", None))
    one, other = simulate(first), simulate(second)
    if one.bodies != other.bodies or one.times[-1] != other.times[-1]:
        return False
    places = np.apply_along_axis(lambda path: np.interp(one.times, other.times, path), 0, other.positions)
    between = np.abs(one.velocities).max() * other.times[1] * (len(one.times) != len(other.times))
    return np.allclose(one.positions, places, rtol=0, atol=_SAME * one.world.layout.smallest_size + between)
