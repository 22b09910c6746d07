import numpy as np

import simmel


def scene(bodies, duration=1.0, gravity=(0, 0), restitution=1, friction=0, **rest):
    material = {"friction": friction, "restitution": restitution}
    content = {"kind": "scene", "duration": duration, "gravity": gravity, "material": material, "bodies": bodies}
    return simmel.load(content | rest)


def ball(position, velocity=(0, 0), radius=1, **rest):
    return {"circle": radius, "position": position, "velocity": velocity, **rest}


def wall(position, size, **rest):
    return {"box": size, "position": position, "fixed": True, **rest}


def room(half=10, thickness=1):
    """Four walls whose inner faces are at +-half."""
    reach, length = half + thickness / 2, 2 * (half + thickness)
    sides = {"east": (reach, 0), "west": (-reach, 0), "north": (0, reach), "south": (0, -reach)}
    return {name: wall(at, (thickness, length) if at[0] else (length, thickness)) for name, at in sides.items()}


def end(model, **options):
    """Each body's final x, y, vx, vy, angle and spin."""
    final = simmel.simulate(model, **options).to_dict()["final"]
    return {name: np.array(list(state.values())) for name, state in final.items()}
