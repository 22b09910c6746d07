"""Virtual Tools levels built in pymunk, straight from their files: the peer in the benchmark and in tests."""

import math

import numpy as np
import pymunk

STEPS_PER_CHECK, CHECK_SECONDS, TIME_LIMIT = 11, 0.1, 20


def play(level, tool=None, x=0, y=0):
    """Whether this placement wins. It takes the conditions SpecificInGoal and ManyInGoal."""
    world, space = level["world"], pymunk.Space()
    condition, space.gravity = world["gcond"], (0, -float(world["gravity"]))
    objects = {name: world["defaults"] | thing for name, thing in world["objects"].items()}
    if tool is not None:
        polygons = [np.add(polygon, (x, y)).tolist() for polygon in level["tools"][tool]]
        objects["PLACED"] = world["defaults"] | {"type": "Compound", "polys": polygons, "density": 1}
    shapes = {name: _add(space, thing) for name, thing in objects.items()}
    for name in condition.get("objlist") or [condition["obj"]]:
        for shape in shapes[name]:
            shape.collision_type = 1
    shapes[condition["goal"]][-1].collision_type = 2
    inside, steps, since = set(), 0, math.inf

    def begin(arbiter, *_):
        nonlocal since
        inside.add(arbiter.shapes[0])
        since = min(since, steps)

    def separate(arbiter, *_):
        nonlocal since
        inside.discard(arbiter.shapes[0])
        since = since if inside else math.inf

    space.on_collision(1, 2, begin=begin, separate=separate)
    step, needed = float(world["bts"]), float(condition["duration"]) / CHECK_SECONDS * STEPS_PER_CHECK
    while steps < TIME_LIMIT / CHECK_SECONDS * STEPS_PER_CHECK and steps - since < needed:
        for _ in range(STEPS_PER_CHECK):
            space.step(step)
        steps += STEPS_PER_CHECK
    return steps - since >= needed


def _add(space, thing):
    """The object's shapes, with its goal region last."""
    kind, density = thing["type"], float(thing["density"])
    body = pymunk.Body() if density and kind != "Goal" else pymunk.Body(body_type=pymunk.Body.STATIC)
    if kind == "Ball":
        shapes = [pymunk.Circle(body, thing["radius"], thing["position"])]
    elif kind == "Container":
        shapes = [pymunk.Poly(body, corners) for corners in (*_sides(thing), thing["points"])]
    else:
        shapes = [pymunk.Poly(body, corners) for corners in thing.get("polys") or [thing["vertices"]]]
    shapes[-1].sensor = kind in ("Goal", "Container")
    for shape in shapes:
        shape.friction, shape.elasticity = float(thing["friction"]), float(thing["elasticity"])
        if density and not shapes[-1].sensor:
            shape.density = density
    if density and kind == "Container":
        body.mass, body.center_of_gravity, body.moment = _cup_mass(thing, shapes[-1].center_of_gravity)
        body.position = 0, 0
    body.velocity = thing.get("velocity", (0, 0))
    space.add(body, *shapes)
    return shapes


def _sides(cup):
    r = cup["width"] / 2
    ends = [
        [(x + r * dx, y + r * dy), (x - r * dx, y - r * dy)]
        for (x, y), (dx, dy) in zip(cup["points"], [(1, 0), (1, 1), (1, -1), (1, 0)], strict=True)
    ]
    return [ends[side] + ends[side + 1] for side in range(3)]


def _cup_mass(cup, centre):
    r, points = cup["width"] / 2, [pymunk.Vec2d(*point) for point in cup["points"]]
    sides = [(abs(points[i + 1] - points[i]), abs((points[i + 1] + points[i]) / 2 - centre)) for i in range(3)]
    mass = math.pi * r**2 + sum(2 * r * length for length, _ in sides)
    moment = sum(2 * r * length * (length**2 / 12 + arm**2) for length, arm in sides)
    return cup["density"] * mass, centre, cup["density"] * moment
