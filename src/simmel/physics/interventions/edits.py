"""What `do` means in a scene: an edit to the file's content, which is then checked like any other file."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

from simmel.core.errors import SimmelError, brief, located, unknown
from simmel.core.schema import number
from simmel.physics.format.description import SECTIONS, Description, Senses
from simmel.physics.format.things import SHAPES, Body, Impetus, Material, Noise, coordinates
from simmel.physics.packing import Layout

_SETTINGS = (
    *("duration", "gravity", "step", "bounce_threshold", "solver", "slop", "sleep", "approximation", "place"),
    "dynamics",
)
_COMPONENTS = {
    "x": ("position", 0),
    "y": ("position", 1),
    "z": ("position", 2),
    "vx": ("velocity", 0),
    "vy": ("velocity", 1),
    "vz": ("velocity", 2),
}
_POLAR = ("speed", "heading")
_RIVALS = (("mass", "density"), SHAPES, ("angle", "quaternion"), ("impulse", "force"))
"""Setting one of a group drops the others."""
_ONLY_IF_MOVABLE = ("mass", "density", "damping", "velocity", "spin", "noise", "centre", "gyration")
"""Fixing a body drops the file's values of these."""
_CLASHES = [("mass", "density"), ("circle", "box"), ("radius", "box"), ("radius", "circle")]
_CLASHES += [(component, polar) for component in ("vx", "vy") for polar in ("speed", "heading")]
"""Setting the second of a pair would undo the first."""


def settable(description: Description) -> list[str]:
    """Every name that `do` accepts."""
    names = [*description.parameters, *_SETTINGS, *description.outcomes, "jolt.speed", "jolt.tilt"]
    names += [f"material.{key}" for key in Material.model_fields] + [f"noise.{key}" for key in Noise.model_fields]
    names += [f"impetus.{key}" for key in Impetus.model_fields]
    names += [f"senses.{key}" for key in Senses.model_fields]
    return [f"{name}.{key}" for name in _entries(description) for key in _properties(description, name)] + names


def _entries(description: Description) -> dict[str, str]:
    """The section of everything that has a name and properties."""
    sections = (*SECTIONS, *description.more_sections)
    return {name: section for section in sections for name in getattr(description, section)}


def _properties(description: Description, name: str) -> list[str]:
    axes = "xyz"[: description.dimension]
    keys = list(type(getattr(description, _entries(description)[name])[name]).model_fields)
    if name in description.things:
        keys += [*axes, "radius"]
    if name in description.bodies or name in description.substances:
        noises = getattr(description.things[name], "noise_table", Noise).model_fields
        keys += [*(f"v{axis}" for axis in axes), "speed", "heading", *(f"noise.{key}" for key in noises)]
    return keys


def edited(content: Mapping[str, Any], description: Description, do: Mapping[str, Any]) -> dict[str, Any]:
    """The content with each value set. The original is left alone."""
    content = dict(content)
    _check_clashes(do)
    if content.get("priors"):
        content["priors"] = {name: prior for name, prior in content["priors"].items() if not _is_cut(name, do)}
    for name in sorted(do, key=lambda name: (name not in description.parameters, _turn(name))):
        owner, _, key = name.partition(".")
        if key == "heading" and do.get(f"{owner}.speed") == 0:
            continue  # any heading is as good as another
        if key and (section := _entries(description).get(owner)) and key in _properties(description, owner):
            parameters = {name: number(value, {}) for name, value in content.get("parameters", {}).items()}
            if owner not in content.get(section, {}):
                raise SimmelError(f"{name}: {owner} is part of a rope or a soft body; set a key of the whole")
            thing = dict(content[section][owner])
            with located(name):
                if key == "speed" and f"{owner}.heading" in do:
                    thing["velocity"] = [1, 0, 0][: description.dimension]  # so that a body at rest can be given both
                thing = _with_property(thing, key, do[name], parameters, description.dimension)
            content[section] = {**content[section], owner: thing}
        elif name in description.parameters:
            with located(name):
                content["parameters"] = {**content["parameters"], name: number(do[name], {})}
        elif name in description.outcomes:
            if not isinstance(do[name], int | float) or not abs(do[name]) < math.inf:
                raise SimmelError(f"{name}: an outcome is true, false or a finite number, not {brief(do[name])}")
            content["outcomes"] = {**content["outcomes"], name: repr(do[name])}
        elif name in _SETTINGS or (name == "particles" and description.substances):
            content[name] = do[name]
        elif key and owner in ("material", "noise", "jolt", "senses", "impetus"):
            content[owner] = {**content.get(owner, {}), key: do[name]}
        else:
            raise unknown("name", name, settable(description))
    return content


def _is_cut(uncertain: str, do: Mapping[str, Any]) -> bool:
    """Whether `do` takes the place of this prior."""
    owner, _, key = uncertain.partition(".")
    given = {name.partition(".")[2] for name in do if name.partition(".")[0] == owner}
    for other in given:
        if (key in _POLAR and other in ("vx", "vy")) or (key in ("vx", "vy") and other in _POLAR):
            raise SimmelError(f"cannot set {owner}.{other} while {uncertain} has a prior; set {owner}.velocity")
    key = {"radius": "circle"}.get(key, key)
    whole = _COMPONENTS[key][0] if key in _COMPONENTS else "velocity" if key in _POLAR else key
    rivals = next((group for group in _RIVALS if key in group), ())
    fixing = do.get(f"{owner}.fixed") is True and whole in _ONLY_IF_MOVABLE
    return fixing or bool(given & {key, whole, *rivals, *["radius"] * (key in SHAPES)})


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


def _with_property(
    thing: dict[str, Any], key: str, value: Any, parameters: Mapping[str, float], dimension: int
) -> dict[str, Any]:
    if key in _COMPONENTS:
        vector, axis = _COMPONENTS[key]
        components = list(coordinates(thing.get(vector, [0] * dimension)))
        components[axis] = value
        return thing | {vector: components}
    if key in ("speed", "heading"):
        given = coordinates(thing.get("velocity", [0] * dimension))
        velocity = _redirected([number(part, parameters) for part in given], key, number(value, parameters))
        symbolic = any(isinstance(part, str) for part in (*given, value)) and any(velocity)
        return thing | {"velocity": _formulas(given, key, value) if symbolic else velocity}
    if key.startswith("noise."):
        if not isinstance(noise := thing.get("noise") or {}, Mapping):
            raise SimmelError(f"noise must be a table of keys and values, not {brief(noise)}")
        return thing | {"noise": {**noise, key.removeprefix("noise."): value}}
    key = ("circle" if dimension == 2 else "sphere") if key == "radius" else key
    if key == "fixed" and value is True:
        thing = {name: given for name, given in thing.items() if name not in _ONLY_IF_MOVABLE}
    rivals = next((group for group in _RIVALS if key in group), ())
    thing = {name: given for name, given in thing.items() if name not in rivals}
    return thing | {key: value}


def _redirected(velocity: list[float], key: str, value: float) -> list[float]:
    speed, (vx, vy, *upward) = math.hypot(*velocity), velocity
    if key == "speed" and value < 0:
        raise SimmelError(f"must not be negative, not {value:g}")
    if speed == 0 and (key, value) != ("speed", 0):
        raise SimmelError("the body is at rest, so it has no heading; set its velocity instead")
    if key == "speed":
        return [part * (value / speed) for part in velocity] if speed else velocity
    turn = math.radians(value - math.degrees(math.atan2(vy, vx)))
    return [vx * math.cos(turn) - vy * math.sin(turn), vx * math.sin(turn) + vy * math.cos(turn), *upward]


def _formulas(velocity: Sequence[Any], key: str, value: Any) -> list[str]:
    """The same as `_redirected`, as expressions, so that the velocity still follows the parameters in them."""
    squares = [f"({part})**2" for part in velocity]
    if key == "speed":
        return [f"({part}) * ({value}) / sqrt({' + '.join(squares)})" for part in velocity]
    return [*(f"sqrt({' + '.join(squares[:2])}) * {wave}({value})" for wave in ("cos", "sin")), *velocity[2:]]


def setting(layout: Layout, name: str) -> tuple[float, float]:
    """The value of a numeric property, and a distance from it that covers the changes worth considering."""
    description, owner = layout.description, name.partition(".")[0]
    values = {
        parameter: (value, abs(value) or 1.0)
        for parameter, value in {**description.parameters, "duration": description.duration}.items()
    }
    values |= {f"{own}.strength": (f.strength, abs(f.strength) or 1.0) for own, f in description.forces.items()}
    values |= {f"{own}.until": (link.until, link.until) for own, link in description.links.items() if link.until}
    if owner in description.things:
        values |= {f"{owner}.{key}": entry for key, entry in _numeric_properties(layout, owner).items()}
    if name not in values:
        others = [f"{thing}.{key}" for thing in description.things for key in _numeric_properties(layout, thing)]
        raise unknown("numeric quantity", name, [*others, *values])
    return values[name]


def _numeric_properties(layout: Layout, name: str) -> dict[str, tuple[float, float]]:
    description, sizes = layout.description, [layout.solids[mover].size for mover in layout.movers]
    thing, length = description.things[name], 10 * max(sizes, default=4 * layout.smallest_size)
    found = {
        axis: (at, length) for axis, at in zip("xyz", thing.position or [0.0] * description.dimension, strict=False)
    }
    if radius := thing.circle or thing.sphere:
        found["radius"] = radius, radius
    elif isinstance(thing.angle, float) and not thing.quaternion:
        found["angle"] = thing.angle, 90.0
    found |= {key: (own, own) for key in ("viscosity", "friction_angle", "level") if (own := getattr(thing, key, 0))}
    if isinstance(thing, Body):
        found |= {key: (description.material_of(thing, key), 1.0) for key in ("friction", "restitution")}
    if isinstance(thing, Body) and not thing.fixed:
        velocity, mass = thing.velocity or (0.0,) * description.dimension, layout.mass(name)
        (vx, vy, *_), pace = velocity, math.hypot(*velocity) or length / description.duration
        found |= {f"v{axis}": (part, pace) for axis, part in zip("xyz", velocity, strict=False)} | {
            "mass": (mass, 10 * mass)
        }
        found |= {"spin": (thing.spin, 3600.0)} if isinstance(thing.spin, float) else {}
        found |= {"damping": (description.material_of(thing, "damping"), 10 / description.duration)}
        if vx or vy:
            found |= {"speed": (pace, pace), "heading": (math.degrees(math.atan2(vy, vx)), 180.0)}
    return found
