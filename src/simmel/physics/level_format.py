"""The level files of the Virtual Tools game (Allen, Smith and Tenenbaum, 2020): their keys."""

# ruff: noqa: N815 (the keys are the authors')

from collections.abc import Mapping
from typing import Annotated, Any, Self

from pydantic import Field, model_validator

from simmel.core.errors import SimmelError, located, unknown
from simmel.core.schema import Fraction, NonNegative, Number, Positive, Section
from simmel.physics.things import MOST_CORNERS, MOST_THINGS, Corners

Pair = tuple[Number, Number]
Polygons = Annotated[list[Corners], Field(min_length=1, max_length=MOST_CORNERS)]

_SHAPES = {
    "Ball": ("position", "radius"),
    "Poly": ("vertices",),
    "Compound": ("polys",),
    "Goal": ("vertices",),
    "Container": ("points", "width"),
    "Segment": ("p1", "p2", "width"),
}
_CONDITIONS = {
    "SpecificInGoal": ("obj",),
    "ManyInGoal": ("objlist",),
    "AnyInGoal": (),
    "SpecificTouch": ("obj",),
    "AnyTouch": (),
}


def _check_type(entry: "Object | Condition", needs: Mapping[str, tuple[str, ...]]) -> None:
    with located("type"):
        if entry.type not in needs:
            raise unknown("type", entry.type, needs)
    for key in needs[entry.type]:
        if getattr(entry, key) in (None, []):
            raise SimmelError(f"{key}: is required in a {entry.type}")


class Defaults(Section):
    density: NonNegative = 1.0
    friction: NonNegative = 0.5
    elasticity: Fraction = 0.5
    color: Any = None
    bk_color: Any = None


class Object(Section):
    type: str
    name: Any = None
    color: Any = None
    innerColor: Any = None
    outerColor: Any = None
    density: NonNegative | None = None
    friction: NonNegative | None = None
    elasticity: Fraction | None = None
    velocity: Pair | None = None
    position: Pair | None = None
    radius: Positive | None = None
    vertices: Corners | None = None
    polys: Polygons | None = None
    points: Corners | None = None
    width: Positive | None = None
    p1: Pair | None = None
    p2: Pair | None = None

    @model_validator(mode="after")
    def _complete(self) -> Self:
        _check_type(self, _SHAPES)
        return self


class Block(Section):
    vertices: Corners
    color: Any = None
    name: Any = None
    type: Any = None


class Condition(Section):
    type: str
    goal: str
    duration: NonNegative
    obj: str | None = None
    objlist: list[str] | None = None
    exclusions: list[str] | None = None

    @model_validator(mode="after")
    def _complete(self) -> Self:
        _check_type(self, _CONDITIONS)
        return self


class World(Section):
    dims: tuple[Positive, Positive]
    gravity: Number
    bts: Positive = 0.01
    defaults: Defaults = Field(default_factory=Defaults)
    objects: Annotated[dict[str, Object], Field(max_length=MOST_THINGS)]
    blocks: Annotated[dict[str, Block], Field(max_length=MOST_THINGS)] = {}
    constraints: Annotated[dict[str, Any] | list[Any], Field(max_length=0)] = {}
    gcond: Condition


class Level(Section):
    world: World
    tools: Annotated[dict[str, Polygons], Field(min_length=1)]
    toolNames: list[str] = []
    sucText: str = ""
    name: Any = None
