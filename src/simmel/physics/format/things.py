"""The things that a scene file can hold: bodies, regions, links and pushes, with their shapes and noise."""

import re
from collections.abc import Mapping
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, StrictBool, WrapValidator, field_validator, model_validator

from simmel.core.errors import SimmelError, brief, unknown
from simmel.core.schema import Fraction, Name, NonNegative, Number, Positive, Section

MOST_THINGS = 2000
MOST_CORNERS = 500
MOST_DEGREES = 100_000

SHAPES = ("circle", "sphere", "box", "polygon", "capsule", "container", "parts")


def coordinates(value: Any) -> Any:
    value = value.tolist() if hasattr(value, "tolist") else value
    if not isinstance(value, list | tuple) or len(value) not in (2, 3):
        raise SimmelError(f"must be two numbers, as in [0, 0], or three in a 3D scene, not {brief(value)}")
    return value


def _per_axis(value: Any) -> Any:
    return (value,) if isinstance(value, int | float | str) else coordinates(value)


def _one_or_three(value: Any, read: Any) -> Any:
    value = value.tolist() if hasattr(value, "tolist") else value
    if isinstance(value, list | tuple) and len(value) != 3:
        raise SimmelError(f"must be a number, or three in a 3D scene, not {brief(value)}")
    return read(value) if isinstance(value, list | tuple) else read([value])[0]


Point = Annotated[tuple[Number, ...], BeforeValidator(coordinates)]
Size = Annotated[tuple[Positive, ...], BeforeValidator(coordinates)]
Spread = Annotated[tuple[NonNegative, ...], BeforeValidator(_per_axis, json_schema_input_type=float | list[float])]
Corners = Annotated[list[tuple[Number, Number]], Field(min_length=3, max_length=MOST_CORNERS)]
Approximation = Literal["shape", "hull", "box"]
if TYPE_CHECKING:
    Turn = float | tuple[float, ...]
else:
    Turn = Annotated[tuple[Number, ...], WrapValidator(_one_or_three, json_schema_input_type=float | list[float])]
"""Degrees about z, or in space about each axis."""


class Noise(Section):
    """Standard deviations. A body's own table overrides the scene's, key by key."""

    position: Spread = (0.0,)
    velocity: Spread = (0.0,)
    heading: NonNegative = 0.0  # degrees per square-root second
    bounce_direction: Annotated[NonNegative, Field(le=180)] = 0.0  # degrees
    bounce_strength: Fraction = 0.0  # as a share of the speed
    collision_direction: Annotated[NonNegative, Field(le=180)] = 0.0  # degrees, of an impact's normal
    collision_strength: Fraction = 0.0  # of an impact's restitution
    angle: Annotated[NonNegative, Field(le=180)] = 0.0  # degrees about z
    size: Fraction = 0.0  # of the logarithm, as for the next two
    mass: Annotated[NonNegative, Field(le=3)] = 0.0
    friction: Annotated[NonNegative, Field(le=3)] = 0.0
    restitution: Fraction = 0.0
    direction: Annotated[NonNegative, Field(le=180)] = 0.0  # degrees, of the starting velocity
    leaving_mean: Annotated[NonNegative, Field(le=10)] = 1.0  # of a factor on the speed, before it is cut at zero
    leaving_sd: Annotated[NonNegative, Field(le=10)] = 0.0
    leaving_bodies: Annotated[list[str], Field(min_length=1)] | None = None  # all, unless stated


class Material(Section):
    friction: NonNegative = 0.5
    restitution: NonNegative = 0.0  # above 1 only for the game solver
    density: Positive = 1.0
    damping: NonNegative = 0.0  # per second


class Form(Section):
    """A shape, or one part of a compound one. Corners are offsets from `position`, about which `angle` turns them."""

    circle: Positive | None = None
    sphere: Positive | None = None
    box: Size | None = None
    polygon: Corners | None = None
    capsule: tuple[Positive, Positive] | None = None  # the length between the centres of its ends, and its radius
    container: Corners | None = None
    thickness: Positive | None = None
    parts: Annotated[list["Form"], Field(min_length=1, max_length=MOST_CORNERS)] | None = None
    position: Point | None = None
    angle: Turn = 0.0
    quaternion: tuple[Number, Number, Number, Number] | None = None

    @model_validator(mode="after")
    def _one_shape(self) -> Self:
        if sum(getattr(self, key) is not None for key in SHAPES) != 1:
            raise SimmelError(
                f"needs one shape, such as circle = radius or box = [width, height] ({', '.join(SHAPES)})"
            )
        if (self.container is None) != (self.thickness is None):
            raise SimmelError("a container needs a thickness, and no other shape has one")
        if self.quaternion and ("angle" in self.model_fields_set or not any(self.quaternion)):
            raise SimmelError("quaternion: must not be zero, nor be given with an angle")
        return self

    @model_validator(mode="before")
    @classmethod
    def _no_radius(cls, given: Any) -> Any:
        if isinstance(given, dict) and "radius" in given:
            raise SimmelError(f"unknown key 'radius'; write circle = {brief(given['radius'])}")
        return given


class Shape(Form):
    color: str | None = None

    @field_validator("color")
    @classmethod
    def _drawable(cls, color: str | None) -> str | None:
        if color is not None and not re.fullmatch("#[0-9a-fA-F]{6}", color):
            from matplotlib.colors import CSS4_COLORS, is_color_like

            if not is_color_like(color):
                raise unknown("colour", color, ["#rrggbb", *CSS4_COLORS])
        return color

    @model_validator(mode="after")
    def _placed(self) -> Self:
        if self.position is None and not (self.polygon or self.container or self.parts):
            raise SimmelError("position: is required")
        return self


class Waypoint(Section):
    """Where a body is at a time; or where it heads, at a speed, whenever something touches the body named by `on`."""

    time: Positive = 0.0
    position: Point | None = None
    angle: Turn | None = None
    on: str | None = None
    speed: Positive | None = None

    @model_validator(mode="after")
    def _timed_or_switched(self) -> Self:
        if self.on is None and (not self.time or self.speed):
            raise SimmelError("needs a time; or else a button to wait for (on), with a position and a speed")
        if self.on is not None and (self.time or self.angle is not None or not (self.speed and self.position)):
            raise SimmelError("with a button (on), it needs a position and a speed, and has no time or angle")
        return self


class Body(Shape, Material):
    kind: Name | None = None
    velocity: Point = ()
    spin: Turn = 0.0  # degrees per second
    mass: Positive | None = None
    centre: Point | None = None  # of mass, as an offset like a corner
    gyration: Positive | None = None  # the inertia is the mass times its square
    interior: Corners | None = None  # a region that it carries
    fixed: StrictBool = False
    sticky: StrictBool = False
    script: Annotated[list[Waypoint], Field(min_length=1, max_length=MOST_THINGS)] | None = None
    approximation: Approximation | None = None
    noise: Noise | None = None

    @property
    def buttons(self) -> list[str]:
        return [waypoint.on for waypoint in self.script or () if waypoint.on is not None]

    @model_validator(mode="before")
    @classmethod
    def _script_fixes(cls, given: Any) -> Any:
        return {"fixed": True, **given} if isinstance(given, dict) and given.get("script") else given

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if (self.script or self.sticky) and not self.fixed:
            raise SimmelError("only a fixed body can have a script or be sticky")
        if self.quaternion and any(waypoint.angle is not None for waypoint in self.script or ()):
            raise SimmelError("script: can turn only a body that is placed by an angle, not by a quaternion")
        turns = (waypoint.angle for waypoint in self.script or () if waypoint.angle is not None)
        if sum(sum(map(abs, turn)) if isinstance(turn, tuple) else abs(turn) for turn in turns) > MOST_DEGREES:
            raise SimmelError(f"script: its angles may add up to {MOST_DEGREES:,} degrees")
        times = [waypoint.time for waypoint in self.script or () if waypoint.on is None]
        if self.buttons and (times or len(set(self.buttons)) < len(self.buttons)):
            raise SimmelError("script: either every waypoint has a time, or each has a button of its own")
        if times != sorted(set(times)):
            raise SimmelError(f"script: its times must increase, but are {brief(times)}")
        if self.fixed and (any(self.velocity) or self.spin or self.noise):
            raise SimmelError("a fixed body cannot have a velocity, a spin or noise")
        for key in ("mass", "density", "damping", "centre", "gyration"):
            if self.fixed and key in self.model_fields_set:
                raise SimmelError(f"a fixed body never moves, so it cannot have a {key}")
        if self.mass is not None and "density" in self.model_fields_set:
            raise SimmelError("has both a mass and a density; give one")
        return self


class Tool(Body):
    """A body that is not in the scene until it is placed."""

    @model_validator(mode="before")
    @classmethod
    def _unplaced(cls, given: Any) -> Any:
        if not isinstance(given, Mapping):
            return given
        for key in {"position", "script"} & set(given):
            raise SimmelError(f"a tool has no {key}; it goes where `place` puts it")
        return {**given, "position": (0, 0)}


class Region(Shape):
    by: Literal["overlap", "centre"] = "overlap"
    """A body is inside if any part of it is, or only if its centre is."""
    sticky: StrictBool = False
    occludes: StrictBool = False
    barred: StrictBool = False
    """Whether tools must be placed clear of it."""
    roughness: NonNegative | None = None  # the speed that a body on it loses in a second


class Teleport(Region):
    exit: Point
    bodies: list[str] | None = None
    """Which bodies it takes: all, unless stated."""


class Link(Section):
    """It ties two bodies together, or one to the world, `until` it lets go."""

    bodies: Annotated[list[str], Field(min_length=1, max_length=2)]
    until: Positive | None = None

    def holds(self, time: float) -> bool:
        return self.until is None or time < self.until


class Joint(Link):
    """A pin through a point of the world, as things stand at the start."""

    at: Point


class Spring(Link):
    """Its ends are points of the world at the start: by default the centres. So is its length, unless given."""

    stiffness: Positive
    ends: tuple[Point, Point] | None = None
    length: NonNegative | None = None
    damping: NonNegative = 0.0

    @model_validator(mode="after")
    def _anchored(self) -> Self:
        if len(self.bodies) == 1 and self.ends is None:
            raise SimmelError("a spring on one body needs `ends`, the second of which is fixed in the world")
        return self


class Force(Section):
    """It is strength / distance ** 2, between the centres of two kinds of body. A negative one repels."""

    between: tuple[str, str]
    strength: Number


class Impetus(Section):
    """Above the `threshold`, a level speed, a body's impetus keeps it from falling."""

    dissipation: NonNegative = 1.0  # per second
    threshold: NonNegative | None = None


class Push(Section):
    """An impulse, a force or a change of velocity, spread over `duration`. `at` is an offset from the centre."""

    bodies: Annotated[list[str], Field(min_length=1)] | None = None
    time: NonNegative = 0.0
    duration: NonNegative = 0.0
    impulse: Point | None = None
    force: Point | None = None
    velocity: Point | None = None
    at: Point | None = None

    @model_validator(mode="after")
    def _one_amount(self) -> Self:
        if sum(amount is not None for amount in (self.impulse, self.force, self.velocity)) != 1:
            raise SimmelError("needs exactly one of impulse, force and velocity")
        if self.force and not self.duration:
            raise SimmelError("a force needs a duration")
        return self
