"""The scenes that the network can represent, packed so that it runs them."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, fields
from typing import Any

from simmel.core.errors import SimmelError
from simmel.core.schema import Header, Section
from simmel.neural.interaction.machine import LearnedMachine
from simmel.neural.perceptrons import Weights
from simmel.physics.format.description import Description
from simmel.physics.packing import Layout, Watched, Watching
from simmel.physics.stage import Stage

MOST_DISCS, MOST_FIXED = 100, 100

_SCENE = {"duration", "gravity", "step", "bounce_threshold", "solver", "sleep", "view", "material", "noise", "bodies"}
_SCENE |= {"regions", "outcomes", "priors", "senses", *Header.model_fields}
_PLACE = {"circle", "box", "position", "angle", "color"}
_BODY = {*_PLACE, "fixed", "velocity", "spin", "mass", "density", "friction", "restitution", "damping", "noise"}
_NOISE = {"position", "velocity", "heading", "direction", "bounce_direction", "bounce_strength", "angle", "size"}
_NOISE |= {"mass", "friction", "restitution"}


def check_representable(scene: Description) -> None:
    for place in _beyond(scene):
        raise SimmelError(
            f"{place}: an interaction network cannot represent this. "
            "It takes discs among fixed discs and boxes in the plane, with gravity, damping and regions"
        )
    if len(scene.movers) > MOST_DISCS or len(scene.things) - len(scene.movers) > MOST_FIXED:
        raise SimmelError(
            f"bodies: an interaction network takes up to {MOST_DISCS} discs and {MOST_FIXED} fixed things"
        )


def _beyond(scene: Description) -> Iterator[str]:
    yield from ["gravity in 3D"] * (scene.dimension == 3)
    yield from ["solver"] * (scene.solver not in (None, "exact", "stepped"))
    yield from _other_keys("", scene, _SCENE)
    yield from _other_keys("noise.", scene.noise, _NOISE)
    for name, body in scene.bodies.items():
        yield from _other_keys(f"bodies.{name}.", body, _BODY if body.fixed else _BODY - {"box"})
        yield from _other_keys(f"bodies.{name}.noise.", body.noise, _NOISE) if body.noise else ()
    for name, region in scene.regions.items():
        yield from _other_keys(f"regions.{name}.", region, {*_PLACE, "by", "occludes"})


def _other_keys(place: str, table: Section, allowed: set[str]) -> Iterator[str]:
    """Those that are not allowed and say more than their default."""
    for key in sorted(table.model_fields_set - allowed):
        if getattr(table, key) != type(table).model_fields[key].get_default(call_default_factory=True):
            yield place + key


def for_exact_solver(content: Mapping[str, Any]) -> dict[str, Any]:
    """The network learns from that solver, and keeps its state in that solver's rows."""
    return {**content, "solver": "exact"}


@dataclass(frozen=True)
class LearnedLayout(Layout):
    weights: Weights = field(default_factory=dict)
    known: frozenset[str] = frozenset()

    def learned(self, watched: Watched) -> LearnedMachine:
        machine = super().machine(watched).machine
        own = {key.name: getattr(machine, key.name) for key in fields(machine)}
        return LearnedMachine(**own, weights=self.weights, known=self.known)

    def machine(self, watched: Watched) -> Watching:
        return super().machine(watched)._replace(machine=self.learned(watched))


def stage_class(weights: Weights, known: frozenset[str]) -> type[Stage]:
    """An edited stage has the class of its original, so the network goes along with every intervention."""

    def packed(scene: Description) -> Layout:
        check_representable(scene)
        if scene.solver != "exact":
            raise SimmelError("solver: cannot be set, since the network takes its place")
        return LearnedLayout(scene, weights=weights, known=known)

    return type("LearnedStage", (Stage,), {"packer": staticmethod(packed)})
