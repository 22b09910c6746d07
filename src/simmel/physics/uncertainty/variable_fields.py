"""Which numbers of a scene file can be varied between samples without packing the scene again, and how."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from simmel.physics.engine.machine import Array
from simmel.physics.format.things import Body
from simmel.physics.interventions.drivers import slots_of
from simmel.physics.packing import Layout
from simmel.physics.uncertainty.variation import Amount, Variation

Change = Callable[[Variation, Array, Array], None]
"""Takes a number of the file from its old value to each sample's new one."""

_SPINS = ("spin", "spin_y", "spin_z")


def change_of(layout: Layout, path: tuple[Any, ...]) -> Change | None:
    """The change for the number at this place in the file, or None if there is no shortcut."""
    scene = layout.description
    match path:
        case ("liquids", *_):
            return lambda vary, old, new: None  # the engine does not hold them
        case ("gravity", int(axis)):
            return lambda vary, old, new: vary.add_gravity(axis, new - old)
        case ("pushes", str(push), "impulse" | "force" | "velocity", int(axis)):
            return lambda vary, old, new: vary.add_push(push, axis, new - old)
        case ("joints" | "springs", str(link), "until"):
            return lambda vary, old, new: vary.add(slots_of(layout, link)[0], "until", new - old)
        case ("forces", str(force), "strength"):
            return lambda vary, old, new: vary.add_strength(force, new - old)
        case ("regions", str(region), "roughness"):
            return lambda vary, old, new: vary.add_roughness(region, new - old)
        case ("impetus", str(key)):
            return lambda vary, old, new: vary.add_impetus(key, new - old)
        case ("material", "friction" | "restitution" | "density" as key):
            owners = [name for name, body in scene.bodies.items() if _inherits(body, key)]
            return functools.partial(_material, owners, key)
        case ("bodies", str(name), "friction" | "restitution" | "density" | "mass" as key):
            return functools.partial(_material, [name], key)
        case ("bodies", str(name), "velocity", int(axis)):
            return lambda vary, old, new: vary.add(name, f"v{'xyz'[axis]}", new - old)
        case ("bodies", str(name), "spin", *axes):
            field = _SPINS[axes[0] if axes else 2 * (scene.dimension == 3)]
            return lambda vary, old, new: vary.add(name, field, np.radians(new - old))
        case ("bodies" | "regions" | "teleports", str(name), *rest) if _is_plain(layout, name):
            return _geometry(layout, name, rest)
    return None


def _inherits(body: Body, key: str) -> bool:
    return key not in body.model_fields_set and (key != "density" or (not body.fixed and body.mass is None))


def _material(names: list[str], key: str, vary: Variation, old: Array, new: Array) -> None:
    for name in names:
        if key in ("mass", "density"):
            vary.weigh(name, new / old)
        else:
            vary.add(name, key, new - old)


def _is_plain(layout: Layout, name: str) -> bool:
    """Whether nothing else is measured from the thing's place or axes."""
    scene = layout.description
    aimed = [push.bodies or layout.movers for push in scene.pushes.values() if push.at]
    tied = [link.bodies for link in scene.links.values()]
    return not any(name in bodies for bodies in (*aimed, *tied, layout.scripted))


def _geometry(layout: Layout, name: str, path: list[Any]) -> Change | None:
    axes = range(layout.description.dimension)
    match path:
        case ["position", int(axis)]:
            return lambda vary, old, new: vary.add(name, "xyz"[axis], new - old)
        case ["angle"] if not layout.solids[name].centre.any():
            return lambda vary, old, new: vary.turn(name, np.radians(new - old))
        case ["circle" | "sphere"]:
            return lambda vary, old, new: vary.stretch(name, [new / old] * len(axes))
        case ["box", int(axis)]:

            def lengthen(vary: Variation, old: Array, new: Array) -> None:
                factors: list[Amount] = [new / old if other == axis else 1.0 for other in axes]
                vary.stretch(name, factors)

            return lengthen
    return None
