"""The scene file: its keys, their defaults and their limits."""

import math
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, StrictBool, field_validator, model_validator

from simmel.core.errors import SimmelError, brief, located, unknown
from simmel.core.schema import Fraction, Header, Name, NonNegative, Number, Positive, Section

LONGEST_DURATION = 3600
MOST_MOVERS = 250
MOST_THINGS = 2000


def two_numbers(value: Any) -> Any:
    value = value.tolist() if hasattr(value, "tolist") else value
    if not isinstance(value, list | tuple) or len(value) != 2:
        flat = "; scenes are two-dimensional" if isinstance(value, list | tuple) and len(value) == 3 else ""
        raise SimmelError(f"must be two numbers, as in [0, 0], not {brief(value)}{flat}")
    return value


def _per_axis(value: Any) -> Any:
    return (value, value) if isinstance(value, int | float | str) else two_numbers(value)


Point = Annotated[tuple[Number, Number], BeforeValidator(two_numbers)]
Size = Annotated[tuple[Positive, Positive], BeforeValidator(two_numbers)]
Spread = Annotated[tuple[NonNegative, NonNegative], BeforeValidator(_per_axis)]


class Noise(Section):
    """Standard deviations. A body's own table overrides the scene's, key by key."""

    position: Spread = (0.0, 0.0)
    velocity: Spread = (0.0, 0.0)
    heading: NonNegative = 0.0  # degrees per square-root second
    bounce_direction: Annotated[NonNegative, Field(le=180)] = 0.0  # degrees
    bounce_strength: Fraction = 0.0  # as a share of the speed


class Material(Section):
    friction: NonNegative = 0.5
    restitution: Fraction = 0.0
    density: Positive = 1.0
    damping: NonNegative = 0.0  # per second


class Shape(Section):
    circle: Positive | None = None
    box: Size | None = None
    position: Point
    angle: Number = 0.0
    color: str | None = None

    @model_validator(mode="before")
    @classmethod
    def _no_radius(cls, given: Any) -> Any:
        if isinstance(given, dict) and "radius" in given:
            raise SimmelError(f"unknown key 'radius'; write circle = {brief(given['radius'])}")
        return given

    @field_validator("color")
    @classmethod
    def _drawable(cls, color: str | None) -> str | None:
        if color is not None:
            from matplotlib.colors import CSS4_COLORS, is_color_like

            if not is_color_like(color):
                raise unknown("colour", color, ["#rrggbb", *CSS4_COLORS])
        return color

    @model_validator(mode="after")
    def _one_shape(self) -> Self:
        if (self.circle is None) == (self.box is None):
            raise SimmelError("needs one shape: either circle = radius or box = [width, height]")
        return self


class Body(Shape, Material):
    velocity: Point = (0.0, 0.0)
    spin: Number = 0.0  # degrees per second
    mass: Positive | None = None
    fixed: StrictBool = False
    noise: Noise | None = None

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.box and not self.fixed:
            raise SimmelError("only circles can move: a box needs fixed = true")
        if self.fixed and (any(self.velocity) or self.spin or self.noise):
            raise SimmelError("a fixed body cannot have a velocity, a spin or noise")
        for key in ("mass", "density", "damping"):
            if self.fixed and key in self.model_fields_set:
                raise SimmelError(f"a fixed body never moves, so it cannot have a {key}")
        if self.mass is not None and "density" in self.model_fields_set:
            raise SimmelError("has both a mass and a density; give one")
        return self


class Region(Shape):
    by: Literal["overlap", "centre"] = "overlap"
    """A body is inside if any part of it is, or only if its centre is."""


class Teleport(Region):
    exit: Point
    bodies: list[str] | None = None
    """Which bodies it takes: all, unless stated."""


class Description(Header):
    """The content of a scene file."""

    kind: Literal["scene"]
    duration: Annotated[Positive, Field(le=LONGEST_DURATION)]
    gravity: Point
    step: Positive | None = None
    bounce_threshold: NonNegative | None = None
    view: tuple[Point, Point] | None = None
    material: Material = Field(default_factory=Material)
    noise: Noise = Field(default_factory=Noise)
    bodies: Annotated[dict[Name, Body], Field(max_length=MOST_THINGS)]
    regions: Annotated[dict[Name, Region], Field(max_length=MOST_THINGS)] = {}
    teleports: Annotated[dict[Name, Teleport], Field(max_length=MOST_THINGS)] = {}
    outcomes: dict[Name, str] = {}
    recording: Any = None
    events: Any = None

    @property
    def movers(self) -> list[str]:
        return [name for name, body in self.bodies.items() if not body.fixed]

    @property
    def things(self) -> dict[str, Shape]:
        return {**self.bodies, **self.regions, **self.teleports}

    def material_of(self, body: Body, key: str) -> float:
        return float(getattr(body if key in body.model_fields_set else self.material, key))

    def noise_of(self, body: Body, key: str) -> Any:
        return getattr(body.noise if body.noise and key in body.noise.model_fields_set else self.noise, key)

    def mass_of(self, body: Body) -> float:
        return body.mass or self.material_of(body, "density") * math.pi * (body.circle or 0) ** 2

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        section_of: dict[str, str] = {}
        for section in ("parameters", "bodies", "regions", "teleports", "outcomes"):
            for name in getattr(self, section):
                if section_of.setdefault(name, section) != section:
                    raise SimmelError(f"{section}.{name}: that name is already used under {section_of[name]}")
        movers = self.movers
        if not 1 <= len(movers) <= MOST_MOVERS:
            raise SimmelError(f"bodies: a scene has from 1 to {MOST_MOVERS} movable bodies, not {len(movers):,}")
        for name, teleport in self.teleports.items():
            for stranger in set(teleport.bodies or ()) - set(movers):
                with located(f"teleports.{name}.bodies"):
                    raise unknown("movable body", stranger, movers)
        if self.view and not (self.view[0][0] < self.view[1][0] and self.view[0][1] < self.view[1][1]):
            raise SimmelError("view: must be the lower left corner and then the upper right one")
        if self.events is not None and self.recording is None:
            raise SimmelError("events: needs a recording")
        return self
