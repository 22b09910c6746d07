"""The scene file: its keys, their defaults and their limits."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, StrictBool, ValidationInfo, WrapValidator, field_validator, model_validator

from simmel.core.errors import SimmelError, brief, located, unknown
from simmel.core.priors import Prior, Uncertain, UncertainAmount
from simmel.core.schema import Fraction, Header, Name, NonNegative, Number, Positive, Section

LONGEST_DURATION = 3600
MOST_MOVERS = 1000
MOST_THINGS = 2000
MOST_CORNERS = 500
MOST_TRIALS = 50
MOST_DEGREES = 100_000

INSIDE = "in "
"""Before a container's name in a watched pair, this stands for the space that it holds."""
SHAPES = ("circle", "sphere", "box", "polygon", "capsule", "container", "parts")
_ONLY_IN = {"circle": 2, "polygon": 2, "capsule": 2, "container": 2, "sphere": 3, "quaternion": 3}
_VECTORS = ("position", "velocity", "box", "exit", "at", "impulse", "force")
"""Keys that have a number for each axis, in whichever table they are."""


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
Spread = Annotated[tuple[NonNegative, ...], BeforeValidator(_per_axis)]
Corners = Annotated[list[tuple[Number, Number]], Field(min_length=3, max_length=MOST_CORNERS)]
Approximation = Literal["shape", "hull", "box"]
if TYPE_CHECKING:
    Turn = float | tuple[float, ...]
else:
    Turn = Annotated[tuple[Number, ...], WrapValidator(_one_or_three)]
"""Degrees about z, or in space about each axis."""


class Noise(Section):
    """Standard deviations. A body's own table overrides the scene's, key by key."""

    position: Spread = (0.0,)
    velocity: Spread = (0.0,)
    heading: NonNegative = 0.0  # degrees per square-root second
    bounce_direction: Annotated[NonNegative, Field(le=180)] = 0.0  # degrees
    bounce_strength: Fraction = 0.0  # as a share of the speed
    angle: Annotated[NonNegative, Field(le=180)] = 0.0  # degrees about z
    size: Fraction = 0.0  # of the logarithm, as for the next two
    mass: Annotated[NonNegative, Field(le=3)] = 0.0
    friction: Annotated[NonNegative, Field(le=3)] = 0.0
    restitution: Fraction = 0.0
    direction: Annotated[NonNegative, Field(le=180)] = 0.0  # degrees, of the starting velocity
    leaving_mean: Annotated[NonNegative, Field(le=10)] = 1.0  # of a factor on the speed, before it is cut at zero
    leaving_sd: Annotated[NonNegative, Field(le=10)] = 0.0
    leaving_bodies: Annotated[list[str], Field(min_length=1)] | None = None  # all, unless stated


class Senses(Section):
    """The standard deviations of what `see` reports."""

    position: NonNegative = 0.0
    velocity: NonNegative = 0.0
    weber: Fraction = 0.0  # a velocity's grows by this share of its size
    angle: NonNegative = 0.0  # degrees
    sound: NonNegative = 0.0  # seconds
    lapse: Annotated[NonNegative, Field(lt=1)] = 0.01  # the chance of missing a sound, and the number imagined in a run


class Earlier(Section):
    """A trial that was watched before: the scene with these changes, and what was seen of it."""

    see: Annotated[dict[str, Any], Field(min_length=1)]
    do: dict[str, Any] = {}
    remove: list[str] = []
    bodies: dict[str, Any] | None = None


class Material(Section):
    friction: NonNegative = 0.5
    restitution: Fraction = 0.0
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
        if color is not None:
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
    time: Positive
    position: Point | None = None
    angle: Turn | None = None


class Body(Shape, Material):
    velocity: Point = ()
    spin: Turn = 0.0  # degrees per second
    mass: Positive | None = None
    fixed: StrictBool = False
    sticky: StrictBool = False
    script: Annotated[list[Waypoint], Field(min_length=1, max_length=MOST_THINGS)] | None = None
    approximation: Approximation | None = None
    noise: Noise | None = None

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
        times = [waypoint.time for waypoint in self.script or ()]
        if times != sorted(set(times)):
            raise SimmelError(f"script: its times must increase, but are {brief(times)}")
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
    sticky: StrictBool = False
    occludes: StrictBool = False


class Teleport(Region):
    exit: Point
    bodies: list[str] | None = None
    """Which bodies it takes: all, unless stated."""


Linked = Annotated[list[str], Field(min_length=1, max_length=2)]
"""Two bodies, or one that is tied to the world."""


class Joint(Section):
    """A pin through a point of the world, as things stand at the start."""

    bodies: Linked
    at: Point


class Spring(Section):
    """Its ends are points of the world at the start: by default the centres. So is its length, unless given."""

    bodies: Linked
    stiffness: Positive
    ends: tuple[Point, Point] | None = None
    length: NonNegative | None = None
    damping: NonNegative = 0.0

    @model_validator(mode="after")
    def _anchored(self) -> Self:
        if len(self.bodies) == 1 and self.ends is None:
            raise SimmelError("a spring on one body needs `ends`, the second of which is fixed in the world")
        return self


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


class Jolt(Section):
    """What a removal does to the bodies that rested on the removed one. `tilt` is in degrees from straight up."""

    speed: UncertainAmount
    tilt: Uncertain = Prior.certain(0)


class Description(Header):
    """The content of a scene file."""

    kind: Literal["scene"]
    duration: Annotated[Positive, Field(le=LONGEST_DURATION)]
    gravity: Point
    step: Positive | None = None
    bounce_threshold: NonNegative | None = None
    solver: Literal["exact", "stepped"] | None = None
    sleep: StrictBool = True
    approximation: Approximation = "shape"
    view: tuple[Point, Point] | None = None
    material: Material = Field(default_factory=Material)
    noise: Noise = Field(default_factory=Noise)
    jolt: Jolt | None = None
    bodies: Annotated[dict[Name, Body], Field(max_length=MOST_THINGS)]
    regions: Annotated[dict[Name, Region], Field(max_length=MOST_THINGS)] = {}
    teleports: Annotated[dict[Name, Teleport], Field(max_length=MOST_THINGS)] = {}
    joints: Annotated[dict[Name, Joint], Field(max_length=MOST_THINGS)] = {}
    springs: Annotated[dict[Name, Spring], Field(max_length=MOST_THINGS)] = {}
    pushes: Annotated[dict[Name, Push], Field(max_length=MOST_THINGS)] = {}
    outcomes: dict[Name, str] = {}
    priors: dict[str, Uncertain] = {}
    senses: Senses = Field(default_factory=Senses)
    earlier: Annotated[list[Earlier], Field(max_length=MOST_TRIALS)] = []
    recording: Any = None
    events: Any = None

    @property
    def dimension(self) -> int:
        return len(self.gravity)

    @property
    def movers(self) -> list[str]:
        return [name for name, body in self.bodies.items() if not body.fixed]

    @property
    def things(self) -> dict[str, Shape]:
        return {**self.bodies, **self.regions, **self.teleports}

    @property
    def links(self) -> dict[str, Joint | Spring]:
        return {**self.joints, **self.springs}

    def material_of(self, body: Body, key: str) -> float:
        return float(getattr(body if key in body.model_fields_set else self.material, key))

    def noise_of(self, body: Body, key: str) -> Any:
        return getattr(body.noise if body.noise and key in body.noise.model_fields_set else self.noise, key)

    def spread_of(self, body: Body, key: str) -> tuple[float, ...]:
        """The noise on position or velocity, for each axis."""
        spread: tuple[float, ...] = self.noise_of(body, key)
        return spread * self.dimension if len(spread) == 1 else spread

    @field_validator("priors", mode="before")
    @classmethod
    def _quoted(cls, priors: Any, info: ValidationInfo) -> Any:
        """TOML reads a dotted key without quotes as a table within a table."""
        for name in priors if isinstance(priors, dict) else ():
            if name == "material" or name in info.data.get("bodies", ()):
                raise SimmelError(f'{name}: name one of its properties, in quotes, as in "{name}.friction"')
        return priors

    @model_validator(mode="after")
    def _one_dimension(self) -> Self:
        for place, table in _tables("", self):
            for key in table.model_fields_set:
                value = getattr(table, key)
                wanted = None if value is None else _ONLY_IN.get(key)
                if isinstance(value, tuple) and len(value) > 1 and key in (*_VECTORS, "angle", "spin", "ends", "view"):
                    wanted = len(value[0]) + len(value[1]) - self.dimension if key in ("ends", "view") else len(value)
                if wanted not in (None, self.dimension):
                    raise SimmelError(
                        f"{place}{key}: is {5 - self.dimension}D, but the scene is {self.dimension}D, "
                        f"since its gravity has {self.dimension} numbers"
                    )
        return self

    @model_validator(mode="after")
    def _known_surfaces(self) -> Self:
        with located("noise.leaving_bodies"):
            for stranger in sorted(set(self.noise.leaving_bodies or ()) - set(self.bodies)):
                raise unknown("body", stranger, self.bodies)
        for name, body in self.bodies.items():
            if body.noise and body.noise.leaving_bodies:
                raise SimmelError(f"bodies.{name}.noise.leaving_bodies: a scene has one such list, in its own noise")
        return self

    @model_validator(mode="after")
    def _known_bodies(self) -> Self:
        for section in ("teleports", "pushes", "joints", "springs"):
            for name, entry in getattr(self, section).items():
                linking = section in ("joints", "springs")
                with located(f"{section}.{name}.bodies"):
                    for stranger in set(entry.bodies or ()) - set(self.bodies if linking else self.movers):
                        raise unknown(
                            "body" if linking else "movable body", stranger, self.bodies if linking else self.movers
                        )
                    if entry.bodies and (
                        len(set(entry.bodies)) < len(entry.bodies) or not set(entry.bodies) & set(self.movers)
                    ):
                        raise SimmelError("must be different bodies, at least one of them movable")
        return self

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        section_of: dict[str, str] = {}
        for section in ("parameters", "bodies", "regions", "teleports", "joints", "springs", "pushes", "outcomes"):
            for name in getattr(self, section):
                if section_of.setdefault(name, section) != section:
                    raise SimmelError(f"{section}.{name}: that name is already used under {section_of[name]}")
        movers = self.movers
        if not 1 <= len(movers) <= MOST_MOVERS:
            raise SimmelError(f"bodies: a scene has from 1 to {MOST_MOVERS} movable bodies, not {len(movers):,}")
        if self.view and not all(low < high for low, high in zip(*self.view, strict=True)):
            raise SimmelError("view: must be the lower left corner and then the upper right one")
        if self.jolt and not any(self.gravity):
            raise SimmelError("jolt: needs gravity, without which nothing rests on anything")
        if self.events is not None and self.recording is None:
            raise SimmelError("events: needs a recording")
        return self


def _tables(place: str, table: Section) -> Iterator[tuple[str, Section]]:
    """The table and all those within it, each with its place in the file."""
    yield place, table
    for key in table.model_fields_set:
        value = getattr(table, key)
        if isinstance(value, Section):
            yield from _tables(f"{place}{key}.", value)
        elif isinstance(value, dict | list):
            for name, entry in value.items() if isinstance(value, dict) else enumerate(value):
                if isinstance(entry, Section):
                    yield from _tables(
                        f"{place}{key}.{name}." if isinstance(name, str) else f"{place}{key}[{name}].", entry
                    )
