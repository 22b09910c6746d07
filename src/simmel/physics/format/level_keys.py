"""The level files of the Virtual Tools game (Allen, Smith and Tenenbaum, 2020): their keys."""

# ruff: noqa: N815 (the keys are the authors')

import difflib
from collections.abc import Mapping
from typing import Annotated, Any, Self

from pydantic import Field, model_validator

from simmel.core.errors import SimmelError, brief, located, unknown
from simmel.core.schema import NonNegative, Number, Positive, Section
from simmel.physics.format.things import MOST_CORNERS, MOST_THINGS, Corners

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
_LABELS = ("color", "outerColor", "toolNames", "sucText")
_PHYSICAL = (
    *("mass", "moment", "inertia", "restitution", "damping", "static", "fixed", "gravity", "force"),
    *("angle", "rotation", "spin", "angular_velocity"),
)
"""Words that would change the physics, so they are refused where the format does not have them."""


class _Entry(Section):
    """Levels carry labels and colours under many keys. Those are passed over, and a null is as good as no key."""

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, given: Any) -> Any:
        if not isinstance(given, Mapping):
            raise SimmelError(f"must be a table of keys and values, not {brief(given)}")
        fields = cls.__pydantic_fields__
        meaningful = [*_PHYSICAL, *(key for key in fields if key not in _LABELS)]
        for key in given:
            if key not in fields and difflib.get_close_matches(str(key).lower(), meaningful, cutoff=0.8):
                raise unknown("key", key, fields)
        return {key: value for key, value in given.items() if key in fields and not _is_blank(value)}


def _is_blank(value: Any) -> bool:
    return value is None or (isinstance(value, list) and not value)


def _check_type(entry: "Object | Condition", needs: Mapping[str, tuple[str, ...]]) -> None:
    with located("type"):
        if entry.type not in needs:
            raise unknown("type", entry.type, needs)
    for key in needs[entry.type]:
        if getattr(entry, key) is None:
            raise SimmelError(f"{key}: is required in a {entry.type}")


class Defaults(_Entry):
    density: NonNegative = 1.0
    friction: NonNegative = 0.5
    elasticity: NonNegative = 0.5


class Object(_Entry):
    type: str
    color: Any = None
    outerColor: Any = None
    density: NonNegative | None = None
    friction: NonNegative | None = None
    elasticity: NonNegative | None = None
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


class Block(_Entry):
    vertices: Corners


class Condition(_Entry):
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


class World(_Entry):
    dims: tuple[Positive, Positive]
    gravity: Number
    bts: Positive = 0.01
    defaults: Defaults = Field(default_factory=Defaults)
    objects: Annotated[dict[str, Object], Field(max_length=MOST_THINGS)]
    blocks: Annotated[dict[str, Block], Field(max_length=MOST_THINGS)] = {}
    constraints: Annotated[dict[str, Any] | list[Any], Field(max_length=0)] = {}
    gcond: Condition


class Level(_Entry):
    world: World
    tools: Annotated[dict[str, Polygons], Field(min_length=1)]
    toolNames: list[str] = []
    sucText: str = ""
