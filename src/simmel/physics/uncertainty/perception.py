"""Noise in how a body is perceived at the start."""

from collections.abc import Iterator

import numpy as np

from simmel.physics.engine.machine import Array
from simmel.physics.format.description import Description
from simmel.physics.format.support import upward
from simmel.physics.interventions.changes import Jitter
from simmel.physics.uncertainty.variation import Variation

_PROPERTIES = ("angle", "size", "mass", "friction", "restitution")
_SINKING = 0.5
"""In sizes, so a quarter of its least width."""


def misperceptions(scene: Description, name: str) -> Iterator[Jitter]:
    body = scene.bodies[name]
    spreads = [
        *zip(("x", "y", "z"), scene.spread_of(body, "position"), strict=False),
        *zip(("vx", "vy", "vz"), scene.spread_of(body, "velocity"), strict=False),
        *((key, scene.noise_of(body, key)) for key in _PROPERTIES),
    ]
    return (Jitter(name, field, sd, f"{name}.{field}") for field, sd in spreads if sd)


def misperceive(variation: Variation, name: str, field: str, error: Array) -> None:
    """The error in a size, a mass or a friction is one in its logarithm, so that it stays positive."""
    match field:
        case "angle":
            variation.turn(name, np.radians(error))
        case "size":
            variation.stretch(name, [np.exp(error)] * variation.layout.description.dimension)
        case "mass":
            variation.weigh(name, np.exp(error))
        case "friction":
            variation.roughen(name, np.exp(error))
        case "restitution":
            variation.enliven(name, error)
        case "x" | "y" | "z":
            variation.add(name, field, _above_support(variation, name, "xyz".index(field), error))
        case _:
            variation.add(name, field, error)


def _above_support(variation: Variation, name: str, axis: int, error: Array) -> Array:
    """The solver lifts a body out of what it rests on. Sunk any deeper than this, it might come out underneath."""
    layout = variation.layout
    if abs(up := upward(layout.description)[axis]) < 1:
        return error
    deepest = _SINKING * layout.solids[name].size
    too_deep = error * up < -deepest
    return np.where(too_deep, -deepest * up, error) if too_deep.any() and name in variation.resting else error
