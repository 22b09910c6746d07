"""What `do` means in a scene: an edit to the file's content, which is then checked like any other file."""

import math
from collections.abc import Mapping
from typing import Any

from simmel.core.errors import SimmelError, brief, located, unknown
from simmel.core.schema import number
from simmel.physics.description import Body, Description, Material, Noise, two_numbers

_SETTINGS = ("duration", "gravity", "step", "bounce_threshold")
_COMPONENTS = {"x": ("position", 0), "y": ("position", 1), "vx": ("velocity", 0), "vy": ("velocity", 1)}
_RIVALS = {"mass": "density", "density": "mass", "circle": "box", "box": "circle"}
"""Setting one of these drops the other."""
_ONLY_IF_MOVABLE = ("mass", "density", "damping", "velocity", "spin", "noise")
"""Fixing a body drops the file's values of these."""
_CLASHES = [("mass", "density"), ("circle", "box"), ("radius", "box"), ("radius", "circle")]
_CLASHES += [(component, polar) for component in ("vx", "vy") for polar in ("speed", "heading")]
"""Setting the second of a pair would undo the first."""


def settable(description: Description) -> list[str]:
    """Every name that `do` accepts."""
    names = [*description.parameters, *_SETTINGS, *description.outcomes]
    names += [f"material.{key}" for key in Material.model_fields] + [f"noise.{key}" for key in Noise.model_fields]
    return [f"{name}.{key}" for name in description.things for key in _properties(description, name)] + names


def _properties(description: Description, name: str) -> list[str]:
    keys = [*type(description.things[name]).model_fields, "x", "y", "radius"]
    if name in description.bodies:
        keys += ["vx", "vy", "speed", "heading", *(f"noise.{key}" for key in Noise.model_fields)]
    return keys


def edited(content: Mapping[str, Any], description: Description, do: Mapping[str, Any]) -> dict[str, Any]:
    """The content with each value set. The original is left alone."""
    content = dict(content)
    _check_clashes(do)
    for name in sorted(do, key=lambda name: (name not in description.parameters, _turn(name))):
        owner, _, key = name.partition(".")
        if key and owner in description.things and key in _properties(description, owner):
            section = next(s for s in ("bodies", "regions", "teleports") if owner in getattr(description, s))
            parameters = {name: number(value, {}) for name, value in content.get("parameters", {}).items()}
            thing = dict(content[section][owner])
            with located(name):
                if key == "speed" and f"{owner}.heading" in do:
                    thing["velocity"] = [1, 0]  # so that a body at rest can be given both
                thing = _with_property(thing, key, do[name], parameters)
            content[section] = {**content[section], owner: thing}
        elif name in description.parameters:
            with located(name):
                content["parameters"] = {**content["parameters"], name: number(do[name], {})}
        elif name in description.outcomes:
            if not isinstance(do[name], int | float) or not abs(do[name]) < math.inf:
                raise SimmelError(f"{name}: an outcome is true, false or a finite number, not {brief(do[name])}")
            content["outcomes"] = {**content["outcomes"], name: repr(do[name])}
        elif name in _SETTINGS:
            content[name] = do[name]
        elif key and owner in ("material", "noise"):
            content[owner] = {**content.get(owner, {}), key: do[name]}
        else:
            raise unknown("name", name, settable(description))
    return content


def _turn(name: str) -> int:
    """Wholes are set before their parts, and speed before heading, so that the order of `do` does not matter."""
    key = name.partition(".")[2]
    return -1 if key == "fixed" else 2 if key == "heading" else int(key in (*_COMPONENTS, "speed") or "." in key)


def _check_clashes(do: Mapping[str, Any]) -> None:
    for name in do:
        owner, _, key = name.partition(".")
        for first, second in _CLASHES:
            if key == first and f"{owner}.{second}" in do:
                raise SimmelError(f"cannot set both {name} and {owner}.{second}")


def _with_property(thing: dict[str, Any], key: str, value: Any, parameters: Mapping[str, float]) -> dict[str, Any]:
    if key in _COMPONENTS:
        vector, axis = _COMPONENTS[key]
        components = list(two_numbers(thing.get(vector, (0, 0))))
        components[axis] = value
        return thing | {vector: components}
    if key in ("speed", "heading"):
        velocity = [number(component, parameters) for component in two_numbers(thing.get("velocity", (0, 0)))]
        return thing | {"velocity": _redirected(velocity[0], velocity[1], key, number(value, parameters))}
    if key.startswith("noise."):
        if not isinstance(noise := thing.get("noise") or {}, Mapping):
            raise SimmelError(f"noise must be a table of keys and values, not {brief(noise)}")
        return thing | {"noise": {**noise, key.removeprefix("noise."): value}}
    key = "circle" if key == "radius" else key
    if key == "fixed" and value is True:
        thing = {name: given for name, given in thing.items() if name not in _ONLY_IF_MOVABLE}
    thing.pop(_RIVALS.get(key, key), None)
    return thing | {key: value}


def _redirected(vx: float, vy: float, key: str, value: float) -> list[float]:
    speed = math.hypot(vx, vy)
    if key == "speed" and value < 0:
        raise SimmelError(f"must not be negative, not {value:g}")
    if speed == 0 and (key, value) != ("speed", 0):
        raise SimmelError("the body is at rest, so it has no heading; set its velocity instead")
    if key == "speed":
        return [vx * (value / speed), vy * (value / speed)] if speed else [0.0, 0.0]
    turn = math.radians(value - math.degrees(math.atan2(vy, vx)))
    return [vx * math.cos(turn) - vy * math.sin(turn), vx * math.sin(turn) + vy * math.cos(turn)]


def setting(description: Description, name: str) -> tuple[float, float]:
    """The value of a numeric property, and a distance from it that covers the changes worth considering."""
    owner = name.partition(".")[0]
    values = {
        parameter: (value, abs(value) or 1.0)
        for parameter, value in {**description.parameters, "duration": description.duration}.items()
    }
    if owner in description.things:
        values |= {f"{owner}.{key}": entry for key, entry in _numeric_properties(description, owner).items()}
    if name not in values:
        others = [f"{thing}.{key}" for thing in description.things for key in _numeric_properties(description, thing)]
        raise unknown("numeric quantity", name, [*others, *values])
    return values[name]


def _numeric_properties(description: Description, name: str) -> dict[str, tuple[float, float]]:
    thing = description.things[name]
    length = 10 * max(description.bodies[mover].circle or 0 for mover in description.movers)
    found = {"x": (thing.position[0], length), "y": (thing.position[1], length)}
    found |= {"radius": (thing.circle, thing.circle)} if thing.circle else {"angle": (thing.angle, 90.0)}
    if isinstance(thing, Body):
        found |= {key: (description.material_of(thing, key), 1.0) for key in ("friction", "restitution")}
    if isinstance(thing, Body) and not thing.fixed:
        (vx, vy), mass = thing.velocity, description.mass_of(thing)
        pace = math.hypot(vx, vy) or length / description.duration
        found |= {"vx": (vx, pace), "vy": (vy, pace), "mass": (mass, 10 * mass), "spin": (thing.spin, 3600.0)}
        found |= {"damping": (description.material_of(thing, "damping"), 10 / description.duration)}
        if vx or vy:
            found |= {"speed": (pace, pace), "heading": (math.degrees(math.atan2(vy, vx)), 180.0)}
    return found
