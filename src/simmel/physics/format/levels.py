"""From a Virtual Tools level to the content of a scene."""

import itertools
import keyword
import math
import re
from collections.abc import Mapping
from typing import Any

import numpy as np

from simmel.core.errors import SimmelError, located, unknown
from simmel.core.schema import validated
from simmel.physics.engine.machine import Array
from simmel.physics.format.description import PLACED
from simmel.physics.format.level_keys import Defaults, Level, Object, World

TIME_LIMIT = 20
CLOCK = 1.1
"""The game's physics runs for this many seconds in each second of its clock, by which all its times are given."""
_SLOP = 0.1
_COLOURS = {"red": "#d62728", "blue": "#3b6fd4", "green": "#1b9e77", "black": "#3a3f47", "grey": "#8a9099"}
_TOOL_COLOUR = "#e69f00"

Table = dict[str, Any]
Polygon = list[tuple[float, float]]


def scene_of(content: Mapping[str, Any]) -> Table:
    """The game's engine multiplies two bodies' materials, so each value is squared for the geometric mean."""
    level = validated(Level, content)
    world, usual = level.world, level.world.defaults
    for name in level.toolNames:
        with located("toolNames"):
            if name not in level.tools:
                raise unknown("tool", name, level.tools)
    names = _names([*world.objects, *(f"blocks.{name}" for name in world.blocks)], taken={"win", PLACED, *level.tools})
    solid = {name: thing for name, thing in world.objects.items() if thing.type != "Goal"}
    regions = {name: thing for name, thing in world.objects.items() if thing.type == "Goal"}
    areas = {name: (thing.vertices, "green") for name, thing in regions.items()}
    areas |= {f"blocks.{name}": (block.vertices, "grey") for name, block in world.blocks.items()}
    with located("world.gcond"):
        win = _win(world, names)
    return {
        "kind": "scene",
        "description": level.sucText,
        "duration": TIME_LIMIT * CLOCK,
        "gravity": [0, -world.gravity],
        "target": "win",
        "solver": "game",
        "step": world.bts,
        "slop": _SLOP,
        "overlaps": "resolve",
        **{key: [[0, 0], list(world.dims)] for key in ("view", "area")},
        "material": {"friction": usual.friction**2, "restitution": usual.elasticity**2},
        "bodies": {names[name]: _body(name, thing, usual) for name, thing in solid.items()},
        "regions": {
            names[name]: {"polygon": corners, "barred": True, "color": _COLOURS[colour]}
            for name, (corners, colour) in areas.items()
        },
        "tools": {name: _welded(polygons, 1) | {"color": _TOOL_COLOUR} for name, polygons in level.tools.items()},
        "outcomes": {"win": win},
    }


def _names(given: list[str], taken: set[str]) -> dict[str, str]:
    """Each name as it is, or if an expression could not use that, with underscores."""
    names = {}
    for original in given:
        name = re.sub(r"^_+", "_", re.sub(r"\W|^(?=\d|$)", "_", original.removeprefix("blocks.")))
        while (
            name in taken
            or keyword.iskeyword(name)
            or name in ("true", "false")
            or (name != original and name in given)
        ):
            name += "_" if name.strip("_") else "x"
        taken.add(name)
        names[original] = name
    return names


def _is_fixed(thing: Object, usual: Defaults) -> bool:
    return thing.type == "Goal" or not (usual.density if thing.density is None else thing.density)


def _body(name: str, thing: Object, usual: Defaults) -> Table:
    density = 0 if _is_fixed(thing, usual) else thing.density or usual.density
    with located(f"world.objects.{name}"):
        body = _shape(thing, density)
    materials = {"friction": thing.friction, "restitution": thing.elasticity}
    body |= {key: value**2 for key, value in materials.items() if value is not None}
    if colour := _colour(thing.outerColor or thing.color):
        body["color"] = colour
    if not density:
        return body | {"fixed": True}
    return body | ({} if "mass" in body else {"density": density}) | {"velocity": list(thing.velocity or (0, 0))}


def _colour(given: Any) -> str | None:
    """Colours mean nothing to the physics, so one that is not understood is left to the picture."""
    if isinstance(given, list) and len(given) >= 3 and all(type(part) is int and 0 <= part < 256 for part in given):
        return "#" + bytes(given[:3]).hex()
    return _COLOURS.get(given) if isinstance(given, str) else None


def _shape(thing: Object, density: float) -> Table:
    if thing.type == "Ball":
        return {"circle": thing.radius, "position": thing.position}
    if thing.type == "Segment":
        return _segment(np.array(thing.p1), np.array(thing.p2), (thing.width or 0) / 2)
    if thing.type == "Container":
        points, radius = np.array(thing.points), (thing.width or 0) / 2
        cup = {"parts": [{"polygon": side} for side in _sides(points, radius)], "interior": thing.points}
        return cup | (_cup_mass(points, radius, density) if density else {})
    return _welded([thing.vertices or []] if thing.type == "Poly" else thing.polys or [], density)


def _segment(start: Array, end: Array, radius: float) -> Table:
    (dx, dy), middle = (end - start).tolist(), ((start + end) / 2).tolist()
    if not dx and not dy:
        return {"circle": radius, "position": middle}
    return {"capsule": [math.hypot(dx, dy), radius], "position": middle, "angle": math.degrees(math.atan2(dy, dx))}


def _welded(polygons: list[Polygon], density: float) -> Table:
    """In the game, mass counts twice where polygons overlap."""
    if len(polygons) == 1:
        return {"polygon": polygons[0]}
    shape: Table = {"parts": [{"polygon": polygon} for polygon in polygons]}
    area, centre, gyration = _lamina(polygons)
    return shape | ({"mass": density * area, "centre": centre, "gyration": gyration} if density and area else {})


def _lamina(polygons: list[Polygon]) -> tuple[float, list[float], float]:
    """The sum of their areas, its centroid, and its radius of gyration, from a fan of triangles."""
    origin, area, first, second = np.array(polygons[0][0]), 0.0, np.zeros(2), 0.0
    for a in (np.array(polygon) - origin for polygon in polygons):
        b = np.roll(a, -1, axis=0)
        areas = (a[:, 0] * b[:, 1] - a[:, 1] * b[:, 0]) / 2
        areas *= np.sign(areas.sum())
        area, first = area + float(areas.sum()), first + areas @ (a + b) / 3
        second += areas @ (a * a + a * b + b * b).sum(axis=1) / 6
    centre = first / (area or 1)
    return area, (origin + centre).tolist(), math.sqrt(max(float(second / (area or 1) - centre @ centre), 0))


def _sides(points: Array, radius: float) -> list[list[list[float]]]:
    """A quadrilateral for each side of a cup. Its corners lie along the axes or the diagonals from the cup's points."""
    import shapely

    edges = np.diff(points, axis=0)
    if not np.abs(edges).sum(axis=1).all():
        raise SimmelError("points: two in a row are the same")
    across = np.where(np.abs(edges) >= np.abs(edges[:, ::-1]), np.sign(edges), 0)[:, ::-1] * [-1, 1]
    offsets = radius * np.clip([across[0], *(across[:-1] + across[1:]), across[-1]], -1, 1)
    if len(points) == 4 and points[0, 1] > points[1, 1] and points[3, 1] > points[2, 1]:  # however its sides slant
        way = np.sign(points[2, 0] - points[1, 0])
        offsets = radius * np.array([[way, 0], [way, 1], [-way, 1], [-way, 0]])
    ends = itertools.pairwise(zip(points + offsets, points - offsets, strict=True))
    return [shapely.get_coordinates(shapely.MultiPoint([*a, *b]).convex_hull)[:-1].tolist() for a, b in ends]


def _cup_mass(points: Array, radius: float, density: float) -> Table:
    """As the game has it: thin rods for the inertia, about the centroid of the space inside."""
    centre, lengths = _lamina([points.tolist()])[1], np.linalg.norm(np.diff(points, axis=0), axis=1)
    arms = np.linalg.norm((points[:-1] + points[1:]) / 2 - centre, axis=1)
    area, moment = math.pi * radius**2 + 2 * radius * lengths.sum(), 2 * radius * lengths @ (lengths**2 / 12 + arms**2)
    return {"mass": float(density * area), "centre": centre, "gyration": math.sqrt(moment / area)}


def _win(world: World, names: Mapping[str, str]) -> str:
    condition, objects = world.gcond, world.objects
    solids = [name for name, thing in objects.items() if thing.type != "Goal"] + [PLACED]
    movers = [name for name in solids if name == PLACED or not _is_fixed(objects[name], world.defaults)]
    touch, names = condition.type.endswith("Touch"), {**names, PLACED: PLACED}
    goals = solids if touch else [name for name, thing in objects.items() if thing.type in ("Goal", "Container")]
    _check_names("goal", "solid object" if touch else "goal or container", [condition.goal], goals)
    able = [name for name in (solids if touch and condition.goal in movers else movers) if name != condition.goal]
    if condition.type.startswith("Any"):
        _check_names("exclusions", "object", condition.exclusions or [], [*objects, PLACED])
        winners = [name for name in able if name not in (condition.exclusions or ())]
    else:
        key = "objlist" if condition.type == "ManyInGoal" else "obj"
        winners = condition.objlist or [] if key == "objlist" else [str(condition.obj)]
        _check_names(key, "movable object", winners, able)
    if not winners:
        raise SimmelError("exclusions: leave no object that could win")
    goal, seconds = names[condition.goal], f"{condition.duration * CLOCK:.10g}"
    if condition.type == "ManyInGoal":
        return f"occupied({goal}, {seconds}, {', '.join(names[name] for name in dict.fromkeys(winners))})"
    if not touch:
        return " or ".join(f"stayed({names[name]}, {goal}, {seconds})" for name in winners)
    pairs = (f"{names[name]}, {goal}" if name in movers else f"{goal}, {names[name]}" for name in winners)
    return " or ".join(f"touching({pair}, {seconds})" if condition.duration else f"touched({pair})" for pair in pairs)


def _check_names(key: str, what: str, given: Any, valid: list[str]) -> None:
    for name in given:
        with located(key):
            if name not in valid:
                raise unknown(what, name, valid)
