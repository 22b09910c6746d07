"""The noise that comes with a removal: what rested on the removed body is tossed (Zhou et al., 2023)."""

from collections.abc import Iterator, Sequence

import numpy as np

from simmel.core.interventions import Intervention
from simmel.physics.engine.machine import Array
from simmel.physics.format.description import Description
from simmel.physics.format.shapes import rotation
from simmel.physics.format.support import Placed, resting_on, supports, upward
from simmel.physics.stage import Stage
from simmel.physics.uncertainty.chance import Chance


def jolted_by(stage: Stage, removed: Sequence[str], time: float) -> list[str]:
    """The bodies that rest on the removed ones at that time of the noise-free run."""
    return resting_on(supports(stage.layout, _placed_at(stage, time) if time else None), removed)


def _placed_at(stage: Stage, time: float) -> Placed:
    from simmel.physics.interventions.changes import Changes
    from simmel.physics.outcomes.tracks import tracks
    from simmel.physics.world import Conditions, World

    layout, dimension = stage.layout, stage.description.dimension
    run = tracks(World(Conditions(Changes(stage, Intervention()), {}, ())))
    placed = {name: layout.placed(name) for name in stage.description.bodies}
    for name, state in zip(run.names, run.states[0, np.abs(run.times - time).argmin()], strict=True):
        pose = dict(zip(run.fields, state, strict=True))
        half = np.radians(pose.get("angle", 0)) / 2
        turn = [pose[f"q{part}"] for part in "wxyz"] if dimension == 3 else [np.cos(half), 0, 0, np.sin(half)]
        frame = rotation(np.array(turn))[:dimension, :dimension]
        placed[name] = [piece.placed(frame, state[:dimension]) for piece in layout.solids[name].pieces]
    return placed


def kicks(scene: Description, bodies: Sequence[str], chance: Chance) -> Iterator[tuple[str, str, Array]]:
    """The body, the field and its offsets. In one sample all go the same way, each at a speed of its own."""
    if scene.jolt is None or not bodies:
        return
    drawn = chance.values({"jolt.tilt": scene.jolt.tilt} | {f"jolt.speed/{name}": scene.jolt.speed for name in bodies})
    tilt = np.radians(drawn["jolt.tilt"])[:, None]
    direction = np.cos(tilt) * upward(scene) + np.sin(tilt) * _sideways(upward(scene), chance)
    for name in bodies:
        speed = drawn[f"jolt.speed/{name}"]
        yield from ((name, f"v{axis}", speed * part) for axis, part in zip("xyz", direction.T, strict=False))


def _sideways(up: Array, chance: Chance) -> Array:
    """A quarter turn anticlockwise from up, or in space any level direction."""
    if len(up) == 2:
        return np.array([-up[1], up[0]])
    drawn = np.column_stack([chance.normal(f"jolt/{axis}") for axis in "xyz"])
    level = drawn - (drawn * up).sum(axis=1, keepdims=True) * up
    return np.asarray(level / np.linalg.norm(level, axis=1, keepdims=True))
