"""Scenes for the stepped solver, written once for the plane and for space. The last axis is up."""

import numpy as np
import pytest

import simmel
from simmel.core.interventions import Intervention

G = 10
both = pytest.mark.parametrize("dimension", [2, 3])


def at(dimension, along, up, across=0):
    return [along, up] if dimension == 2 else [along, across, up]


def about(dimension, degrees):
    """A turn that takes the first axis towards up."""
    return degrees if dimension == 2 else [0, -degrees, 0]


def block(dimension, along, up, width=1, height=1, **rest):
    return {"box": at(dimension, width, height, width), "position": at(dimension, along, up), **rest}


def round_body(dimension, along, up, radius=0.5, **rest):
    return {"circle" if dimension == 2 else "sphere": radius, "position": at(dimension, along, up), **rest}


def floor(dimension, **rest):
    return {"floor": block(dimension, 0, -0.5, 100, fixed=True, **rest)}


def rig(dimension, bodies, duration=1, pull=G, slope=0, friction=0.5, restitution=0, **rest):
    """On a slope, gravity leans towards the first axis."""
    gravity = at(dimension, pull * np.sin(np.radians(slope)), -pull * np.cos(np.radians(slope)))
    content = {"kind": "scene", "solver": "stepped", "duration": duration, "gravity": gravity, "bodies": bodies}
    return simmel.load(content | {"material": {"friction": friction, "restitution": restitution}} | rest)


def value(model, target, **options):
    return simmel.predict(model, f"1 * ({target})", **options).mean


def world_of(model):
    return model.forecast("1", {}, Intervention()).world


def path(model, name, *fields):
    """The times, and each of the engine's fields at every step. `up` and `vup` are along the last axis."""
    world, up = world_of(model), "xyz"[model.description.dimension - 1]
    times, output = world.trace(0, range(1), 100_000, [world.row(name, field.replace("up", up)) for field in fields])
    return times, *output.frames[:, :, 0].T


def last(model, name, *fields):
    return np.array(path(model, name, *fields)[1:])[:, -1]
