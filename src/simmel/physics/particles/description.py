"""What liquids and sand add to a scene's file."""

from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import Field, model_validator

from simmel.core.errors import SimmelError, located, unknown
from simmel.core.schema import Name, NonNegative, Number, Positive, Section
from simmel.physics.format.description import Description
from simmel.physics.format.things import MOST_THINGS, SHAPES, Body, Point, Shape, Spread

FEWEST_PARTICLES, MOST_PARTICLES, MOST_LIQUIDS = 10, 50_000, 8
MOST_DENSITY_RATIO = 20
STEEPEST = 60
_SHARED_NOISE = ("position", "velocity", "heading")


class LiquidNoise(Section):
    """Standard deviations. The first three override the scene's."""

    position: Spread = (0.0,)
    velocity: Spread = (0.0,)
    heading: NonNegative = 0.0  # degrees per square-root second
    viscosity: Annotated[NonNegative, Field(le=3)] = 0.0  # of its logarithm
    friction_angle: Annotated[NonNegative, Field(le=30)] = 0.0  # degrees


class Liquid(Shape):
    """It fills a shape, or a container up to a level, except where bodies are. A friction angle makes it sand."""

    noise_table: ClassVar[type[Section]] = LiquidNoise

    fills: str | None = None
    level: Annotated[Positive, Field(le=1)] = 1.0
    viscosity: NonNegative = 0.0  # kinematic: length squared per second
    friction_angle: Annotated[NonNegative, Field(le=STEEPEST)] = 0.0
    density: Positive | None = None
    velocity: Point = ()
    noise: LiquidNoise = Field(default_factory=LiquidNoise)

    @model_validator(mode="after")
    def _one_shape(self) -> Self:
        if sum(getattr(self, key) is not None for key in ("fills", *SHAPES)) != 1 or self.container or self.thickness:
            raise SimmelError('needs one solid shape, such as box = [width, height], or else fills = "a container"')
        if self.noise.viscosity and not self.viscosity:
            raise SimmelError("noise.viscosity: is a factor on the viscosity, which is 0")
        if self.noise.friction_angle and not self.friction_angle:
            raise SimmelError("noise.friction_angle: only sand has one; give it a friction_angle")
        return self

    @model_validator(mode="after")
    def _placed(self) -> Self:
        if self.fills and (self.position or self.angle):
            raise SimmelError(f"it goes wherever {self.fills} is, so it has no position or angle")
        if not self.fills and "level" in self.model_fields_set:
            raise SimmelError("level: is only for a liquid that fills a container")
        if self.position is None and not (self.fills or self.polygon or self.parts):
            raise SimmelError("position: is required")
        return self


class LiquidDescription(Description):
    """The content of a scene file that has liquids."""

    more_sections = (*Description.more_sections, "liquids")

    bodies: Annotated[dict[Name, Body], Field(max_length=MOST_THINGS)] = {}
    liquids: Annotated[dict[Name, Liquid], Field(min_length=1, max_length=MOST_LIQUIDS)]
    particles: Number = 200
    coupling: Literal["one-way"] | None = None

    @property
    def substances(self) -> list[str]:
        return sorted(self.liquids)

    @property
    def causes(self) -> list[str]:
        return list(self.bodies)

    @property
    def things(self) -> dict[str, Shape]:
        return {**super().things, **self.liquids}

    @property
    def containers(self) -> list[str]:
        return [name for name, body in self.bodies.items() if body.container]

    def density_of(self, name: str) -> float:
        return self.liquids[name].density or self.material.density

    def liquid_noise(self, name: str, key: str) -> Any:
        own = self.liquids[name].noise
        return getattr(own if key in own.model_fields_set or key not in _SHARED_NOISE else self.noise, key)

    @model_validator(mode="before")
    @classmethod
    def _flat(cls, given: Any) -> Any:
        if isinstance(gravity := given.get("gravity"), list | tuple) and len(gravity) == 3:
            raise SimmelError("liquids: only a 2D scene can have them, but its gravity has three numbers")
        return given

    @model_validator(mode="after")
    def _known_liquids(self) -> Self:
        if self.particles % 1 or not FEWEST_PARTICLES <= self.particles <= MOST_PARTICLES:
            raise SimmelError(
                f"particles: must be a whole number from {FEWEST_PARTICLES} to {MOST_PARTICLES:,}, "
                f"not {self.particles:,.12g}"
            )
        for name, liquid in self.liquids.items():
            with located(f"liquids.{name}.fills"):
                if liquid.fills and liquid.fills not in self.containers:
                    raise unknown("container", liquid.fills, self.containers)
        densities = list(map(self.density_of, self.liquids))
        if max(densities) > MOST_DENSITY_RATIO * min(densities):
            raise SimmelError(f"liquids: one may be at most {MOST_DENSITY_RATIO} times as dense as another")
        return self

    @model_validator(mode="after")
    def _supported(self) -> Self:
        for key in ("teleports", "recording", "jolt", "tools", "forces", "patches"):
            if getattr(self, key, None) not in (None, {}, []):
                raise SimmelError(f"{key}: a scene with liquids cannot have this")
        if self.has_fields:
            raise SimmelError("a scene with liquids cannot have forces, rough patches or impetus")
        if self.dynamics != "newton":
            raise SimmelError("dynamics: liquids are only Newtonian")
        if self.solver not in (None, "stepped"):
            raise SimmelError("solver: a scene with liquids uses the stepped one for its bodies")
        for name in (name for name, thing in self.things.items() if getattr(thing, "sticky", False)):
            raise SimmelError(f"{name}: nothing can be sticky in a scene with liquids")
        for name in (name for name in self.movers if self.noise_of(self.bodies[name], "size")):
            raise SimmelError(f"noise.size: {name} cannot have it in a scene with liquids; give its size a prior")
        for key in sorted(self.noise.model_fields_set.difference(_SHARED_NOISE) if not self.movers else ()):
            raise SimmelError(f"noise.{key}: is for movable bodies, and the scene has none")
        if self.movers and not self.coupling:
            raise SimmelError(
                f"bodies.{self.movers[0]}: a movable body pushes liquids, but they do not push back, so nothing floats "
                'or is washed away. Accept that with coupling = "one-way", or make the body fixed'
            )
        return self
