"""Small levels in the game's format."""


def box(left, bottom, right, top):
    return [[left, bottom], [left, top], [right, top], [right, bottom]]


def poly(*sides, density=0, **more):
    return {"type": "Poly", "color": "black", "density": density, "vertices": box(*sides), **more}


def ball(x, y, **more):
    return {"type": "Ball", "color": "red", "density": 1, "position": [x, y], "radius": 15, **more}


def goal(*sides):
    return poly(*sides) | {"type": "Goal", "color": "green"}


def level(objects, condition, blocks=None, gravity=200):
    walls = {"_Floor": poly(-1, -1, 601, 1), "_Left": poly(-1, -1, 1, 601), "_Right": poly(599, -1, 601, 601)}
    world = {
        "dims": [600, 600],
        "bts": 0.01,
        "gravity": gravity,
        "defaults": {"density": 1, "friction": 0.5, "elasticity": 0.5, "color": "black", "bk_color": "white"},
        "objects": walls | objects,
        "blocks": blocks or {},
        "constraints": {},
        "gcond": condition,
    }
    shapes = {"obj1": [[[-20, 0], [0, 20], [20, 0], [0, -20]]], "obj2": [box(-40, 0, 40, 10), box(-5, -30, 5, 0)]}
    return {"world": world, "tools": shapes, "toolNames": list(shapes), "sucText": "Win"}


def ledge():
    """A ball to knock off a ledge into a cup."""
    cup = {"type": "Container", "density": 0, "points": [[290, 90], [290, 5], [420, 5], [420, 90]], "width": 10}
    objects = {"Ledge": poly(0, 0, 280, 150), "Cup": cup, "Ball": ball(200, 165)}
    blocks = {"Sky": {"color": "grey", "vertices": box(400, 400, 600, 600)}}
    return level(objects, {"type": "SpecificInGoal", "goal": "Cup", "obj": "Ball", "duration": 2}, blocks)
