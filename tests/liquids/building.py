"""Small scenes with liquids."""

import numpy as np

import simmel

FLOOR = {"box": [60, 0.2], "position": [0, -0.1], "fixed": True}


def scene(liquid, bodies, duration, particles=200, **more):
    content = {"kind": "scene", "gravity": [0, -10], "duration": duration, "particles": particles}
    return simmel.load(content | {"liquids": {"water": liquid}, "bodies": bodies} | more)


def block(width, height, left=0.0, bottom=0.0, **more):
    return {"box": [width, height], "position": [left + width / 2, bottom + height / 2], **more}


def tank(width, height, thickness=0.02, **more):
    """Its inside goes from the origin up and to the right."""
    low, right = -thickness / 2, width + thickness / 2
    corners = [[low, height], [low, low], [right, low], [right, height]]
    return {"container": corners, "thickness": thickness, "fixed": True, **more}


def particles(model, **more):
    """The times, and x, y, vx and vy by field, time and particle."""
    table = simmel.simulate(model, **more).particles
    times = np.unique(table.time)
    return times, table[["x", "y", "vx", "vy"]].to_numpy().T.reshape(4, len(times), -1)


def value(model, target, **more):
    return simmel.predict(model, target, **more).mean


def drip(quiet=False):
    """A few particles, which a ramp turns away from a cup. Nothing comes near the post, if there is one."""
    bodies = {
        "ramp": {"box": [1.6, 0.1], "position": [0.5, 1.2], "angle": -50, "fixed": True},
        "post": {"circle": 0.1, "position": [-3, 3], "fixed": True},
        "cup": tank(1, 0.5, position=[0, -0.3]),
    }
    liquid = block(0.5, 0.5, 0.25, 1.6, viscosity=0.05, noise={} if quiet else {"position": 0.02, "heading": 5})
    if quiet:
        del bodies["post"]
    outcomes = {"spilled": "share(water, cup) < 0.5"}
    return scene(liquid, bodies, 0.8, 12, outcomes=outcomes, target="spilled", step=0.04)
