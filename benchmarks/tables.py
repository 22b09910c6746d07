"""Random billiard tables, as scenes and in pymunk. The engine's tests use them too."""

import math
import random

import numpy as np
import pymunk

WALLS = {
    "top": ((400, 590), (800, 20)),
    "bottom": ((400, 10), (800, 20)),
    "left": ((10, 300), (20, 600)),
    "right": ((790, 300), (20, 600)),
}


def random_table(seed, balls, *, heading=14.1, duration=6.0, restitution=1.0):
    """A closed 800 x 600 table. Balls start anywhere, going any way at 100 to 300 px/s."""
    rng, radius, bodies = np.random.default_rng(seed), 30 if balls <= 12 else 15 if balls <= 100 else 8, {}
    while len(bodies) < balls:
        position = rng.uniform([25 + radius] * 2, [775 - radius, 575 - radius]).tolist()
        if all(math.dist(position, other["position"]) > 2 * radius + 5 for other in bodies.values()):
            speed, angle = rng.uniform(100, 300), rng.uniform(0, 2 * math.pi)
            velocity = [speed * math.cos(angle), speed * math.sin(angle)]
            bodies[f"b{len(bodies)}"] = {"circle": radius, "position": position, "velocity": velocity}
    bodies |= {name: {"box": size, "position": centre, "fixed": True} for name, (centre, size) in WALLS.items()}
    return {
        "kind": "scene",
        "duration": duration,
        "gravity": [0, 0],
        "target": "b0.x < 400",
        "material": {"friction": 0, "restitution": restitution},
        "noise": {"heading": heading},
        "bodies": bodies,
    }


def pymunk_rollout(scene, step, rng: random.Random | None = None):
    """Run the scene as a lab would, with the heading noise added in a lean Python loop. Gives the final positions."""
    space, balls = pymunk.Space(), {}
    space.gravity = scene["gravity"]
    for name, spec in scene["bodies"].items():
        body = pymunk.Body(body_type=pymunk.Body.STATIC if spec.get("fixed") else pymunk.Body.DYNAMIC)
        body.position, body.angle = spec["position"], math.radians(spec.get("angle", 0))
        shape = pymunk.Circle(body, spec["circle"]) if "circle" in spec else pymunk.Poly.create_box(body, spec["box"])
        # pymunk multiplies the values of the two shapes, where a scene takes their geometric mean.
        shape.elasticity, shape.friction = (math.sqrt(scene["material"][key]) for key in ("restitution", "friction"))
        space.add(body, shape)
        if not spec.get("fixed"):
            shape.density, body.velocity = spec.get("density", 1), spec.get("velocity", (0, 0))
            balls[name] = body
    sd = math.radians(scene["noise"]["heading"]) * math.sqrt(step) if rng else 0
    for _ in range(round(scene["duration"] / step)):
        for body in balls.values() if sd else ():
            (vx, vy), turn = body.velocity, rng.gauss(0, sd)
            cos, sin = math.cos(turn), math.sin(turn)
            body.velocity = vx * cos - vy * sin, vx * sin + vy * cos
        space.step(step)
    return {name: tuple(body.position) for name, body in balls.items()}
