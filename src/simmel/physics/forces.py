"""Forces between kinds of body, rough patches and impetus: from a scene's description to the engine's fields."""

import itertools
import math
from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING

import numpy as np

from simmel.physics.counterfactuals.influence import Event
from simmel.physics.engine.fields import Force, Impetus, Patch
from simmel.physics.engine.machine import Array, Machine, Ties
from simmel.physics.engine.state import Clock
from simmel.physics.format.description import Description

if TYPE_CHECKING:
    from simmel.physics.packing import Layout

_SAG = 0.002
"""A force's acceleration at contact, times the step squared, is kept below this share of the distance there."""
_ROUGH_SAG = 0.01
"""Likewise for a patch, and the smallest radius."""
_LARGEST_LOSS = 0.05
"""The share of its impetus that a body may lose in a step."""
_MEMORY = 8
"""A body takes on the curvature of its path over this many of its radii."""


def pairs_of(scene: Description, force: str) -> list[tuple[str, str]]:
    """The bodies between which a force acts, in the order of its kinds. At least one of each pair can move."""
    pairs = {tuple(sorted(pair)): pair for pair in itertools.product(*map(scene.members, scene.forces[force].between))}
    return [
        (a, b)
        for _, (a, b) in sorted(pairs.items())
        if a != b and not (scene.bodies[a].fixed and scene.bodies[b].fixed)
    ]


def crossings_of(layout: "Layout") -> list[tuple[str, str]]:
    """Each movable body with each rough patch, in the order of the engine's records."""
    return [(mover, patch) for patch in layout.description.patches for mover in layout.movers]


def ties_of(layout: "Layout", histories: Mapping[tuple[str, str], int]) -> Ties:
    scene, index = layout.description, layout.index
    pairs = [(index[a], index[b], by) for by, name in enumerate(sorted(scene.forces)) for a, b in pairs_of(scene, name)]
    crossings = [(index[mover], index[patch], histories[mover, patch]) for mover, patch in crossings_of(layout)]
    first, second = (np.array(rows, np.int64).reshape(-1, 3) for rows in (pairs, crossings))
    return Ties(first, second, len(scene.forces), len(layout.movers) * (scene.dynamics == "impetus"))


def fill_fields(layout: "Layout", machine: Machine, template: Array) -> None:
    scene = layout.description
    if not scene.has_fields:
        return
    machine.view(template, Clock)["stillness"] = 0  # a body that is still may yet be drawn away
    forces, impetus = machine.view(template, Force), machine.view(template, Impetus)
    forces["strength"] = [force.strength for _, force in sorted(scene.forces.items())]
    forces["core"], forces["present"] = layout.smallest_size, 1
    machine.view(template, Patch)["roughness"] = [scene.regions[name].roughness for _, name in crossings_of(layout)]
    sizes, given = np.array([layout.solids[name].size for name in layout.movers[: len(impetus)]]), scene.impetus
    impetus["dissipation"], impetus["memory"] = given.dissipation, _MEMORY * sizes
    usual = np.sqrt(math.hypot(*scene.gravity) * sizes)  # slower than this, a ball rolls round an edge
    impetus["threshold"] = usual if given.threshold is None else given.threshold


def fields_step(layout: "Layout") -> float:
    """The longest step at which they are accurate."""
    scene, rates = layout.description, [0.0]
    for name, force in scene.forces.items():
        for pair in pairs_of(scene, name):
            give = sum(1 / layout.mass(body) for body in pair if not scene.bodies[body].fixed)
            rates.append(math.sqrt(abs(force.strength) * give / sum(layout.solids[b].size for b in pair) ** 3 / _SAG))
    rates += [math.sqrt((scene.regions[p].roughness or 0) / layout.smallest_size / _ROUGH_SAG) for p in scene.patches]
    rates += [scene.impetus.dissipation / _LARGEST_LOSS] * (scene.dynamics == "impetus")
    return 1 / max(rates) if max(rates) else math.inf


def field_events(scene: Description, happenings: Sequence[Event]) -> Iterator[Event]:
    """Influence travels along a force at all times, and from a patch to what is on it."""
    for name in (name for name, force in scene.forces.items() if force.strength):
        for a, b in pairs_of(scene, name):
            yield from (Event(0, scene.duration, *pair, "contact") for pair in ((a, b), (name, a), (name, b)))
    rough = {name for name in scene.patches if scene.regions[name].roughness}
    yield from (event._replace(kind="contact") for event in happenings if event.second in rough)


def altered_fields(old: Description, new: Description) -> set[str]:
    """The sources of influence: forces and patches that differ, and every body if the dynamics do."""
    before, after = _settings(old), _settings(new)
    return {name for name in after if name in before and before[name] != after[name]}


def _settings(scene: Description) -> dict[str, object]:
    return {
        **{name: (force.strength, pairs_of(scene, name)) for name, force in scene.forces.items()},
        **{name: region.roughness or 0 for name, region in scene.regions.items()},
        **dict.fromkeys(scene.movers, scene.dynamics == "impetus" and scene.impetus),
    }
