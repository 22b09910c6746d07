"""The scene file: its keys, their defaults and their limits."""

from collections.abc import Iterator, Mapping
from typing import Annotated, Any, ClassVar, Literal, Self

import numpy as np
from pydantic import Field, StrictBool, ValidationInfo, field_validator, model_validator

from simmel.core.errors import SimmelError, located, unknown
from simmel.core.priors import Prior, Uncertain, UncertainAmount
from simmel.core.schema import Fraction, Header, Name, NonNegative, Positive, Section
from simmel.physics.format import soft_bodies as soft
from simmel.physics.format.things import (
    MOST_THINGS,
    Approximation,
    Body,
    Force,
    Impetus,
    Joint,
    Material,
    Noise,
    Point,
    Push,
    Region,
    Shape,
    Spring,
    Teleport,
    Tool,
)

LONGEST_DURATION = 3600
MOST_MOVERS = 1000
MOST_TRIALS = 50
MOST_PAIRS = 100_000
MOST_TOOLS = 100

SECTIONS = ("bodies", "regions", "teleports", "joints", "springs", "pushes", "forces", "tools")
PLACED = "PLACED"
"""The body that a tool becomes."""

INSIDE = "in "
"""Before a container's name in a watched pair, this stands for the space that it holds."""
ON, NEAR, EITHER = "on ", "near ", "|"
"""Likewise for lasting contact with a body, and the gap to a region. The last joins bodies of which any will do."""
_ONLY_IN = {
    **dict.fromkeys(("circle", "polygon", "capsule", "container", "centre", "gyration", "interior", "tools"), 2),
    "collision_direction": 2,
    "sphere": 3,
    "quaternion": 3,
}
_VECTORS = ("position", "velocity", "box", "exit", "at", "impulse", "force", "centre")
"""Keys that have a number for each axis, in whichever table they are."""
_SPANS = ("ends", "view", "area")


def thing_of(watched: str) -> str:
    """The thing behind one half of a watched pair, or the first of them."""
    return watched.rpartition(" ")[2].partition(EITHER)[0]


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


class Jolt(Section):
    """What a removal does to the bodies that rested on the removed one. `tilt` is in degrees from straight up."""

    speed: UncertainAmount
    tilt: Uncertain = Prior.certain(0)


class Description(Header):
    """The content of a scene file."""

    more_sections: ClassVar[tuple[str, ...]] = soft.TABLES
    """Further tables of named entries, whose keys `do` can set."""

    kind: Literal["scene"]
    duration: Annotated[Positive, Field(le=LONGEST_DURATION)]
    gravity: Point
    step: Positive | None = None
    bounce_threshold: NonNegative | None = None
    solver: Literal["exact", "stepped", "game"] | None = None
    slop: Positive | None = None
    sleep: StrictBool = True
    dynamics: Literal["newton", "impetus"] = "newton"
    impetus: Impetus = Field(default_factory=Impetus)
    approximation: Approximation = "shape"
    view: tuple[Point, Point] | None = None
    area: tuple[Point, Point] | None = None
    overlaps: Literal["refuse", "resolve"] = "refuse"
    material: Material = Field(default_factory=Material)
    noise: Noise = Field(default_factory=Noise)
    jolt: Jolt | None = None
    bodies: Annotated[dict[Name, Body], Field(max_length=MOST_THINGS)]
    regions: Annotated[dict[Name, Region], Field(max_length=MOST_THINGS)] = {}
    teleports: Annotated[dict[Name, Teleport], Field(max_length=MOST_THINGS)] = {}
    joints: Annotated[dict[Name, Joint], Field(max_length=MOST_THINGS)] = {}
    springs: Annotated[dict[Name, Spring], Field(max_length=MOST_THINGS)] = {}
    pushes: Annotated[dict[Name, Push], Field(max_length=MOST_THINGS)] = {}
    ropes: soft.Ropes = {}
    soft_bodies: soft.SoftBodies = {}
    tools: Annotated[dict[Name, Tool], Field(max_length=MOST_TOOLS)] = {}
    forces: Annotated[dict[Name, Force], Field(max_length=MOST_THINGS)] = {}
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
    def substances(self) -> list[str]:
        """The things that move but are no bodies. A scene with liquids has some."""
        return []

    @property
    def causes(self) -> list[str]:
        """What `explain` considers unless it is told otherwise."""
        return self.movers

    @property
    def things(self) -> dict[str, Shape]:
        return {**self.bodies, **self.regions, **self.teleports}

    @property
    def wholes(self) -> dict[str, soft.Rope | soft.SoftBody]:
        """What stands for several bodies and springs."""
        return {**self.ropes, **self.soft_bodies}

    @property
    def links(self) -> dict[str, Joint | Spring]:
        return {**self.joints, **self.springs}

    @property
    def patches(self) -> list[str]:
        return sorted(name for name, region in self.regions.items() if region.roughness is not None)

    @property
    def has_fields(self) -> bool:
        return bool(self.forces or self.patches or self.dynamics == "impetus")

    def members(self, kind: str) -> list[str]:
        """The bodies of a kind, and any of that name."""
        return [name for name, body in self.bodies.items() if kind in (name, body.kind)]

    def material_of(self, body: Body, key: str) -> float:
        return float(getattr(body if key in body.model_fields_set else self.material, key))

    def noise_of(self, body: Body, key: str) -> Any:
        return getattr(body.noise if body.noise and key in body.noise.model_fields_set else self.noise, key)

    def spread_of(self, body: Body, key: str) -> tuple[float, ...]:
        """The noise on position or velocity, for each axis."""
        spread: tuple[float, ...] = self.noise_of(body, key)
        return spread * self.dimension if len(spread) == 1 else spread

    @model_validator(mode="before")
    @classmethod
    def _no_agents(cls, given: Any) -> Any:
        if isinstance(given, dict) and "agents" in given and given.get("kind") == "scene":
            raise SimmelError('agents: a scene with agents has kind = "embodied"')
        return given

    @model_validator(mode="before")
    @classmethod
    def _with_beads(cls, given: Any) -> Any:
        return soft.expanded(given)

    @field_validator("priors", mode="before")
    @classmethod
    def _quoted(cls, priors: Any, info: ValidationInfo) -> Any:
        """TOML reads a dotted key without quotes as a table within a table."""
        for name in priors if isinstance(priors, dict) else ():
            if name == "material" or name in info.data.get("bodies", ()):
                raise SimmelError(f'{name}: name one of its properties, in quotes, as in "{name}.friction"')
        return priors

    @model_validator(mode="before")
    @classmethod
    def _plans_placements(cls, given: Any) -> Any:
        """Unless it says otherwise, a scene with tools plans to place one, so as to make its target true."""
        if not isinstance(given, Mapping) or not isinstance(tools := given.get("tools"), Mapping) or not tools:
            return given
        plan, area = given.get("plan", {}), np.array(given.get("area"), object)
        if not isinstance(plan, Mapping) or area.shape != (2, 2) or plan.keys() - {"loss", "cost"}:
            return given
        ranges, do = dict(zip("xy", area.T.tolist(), strict=True)), {"place": ["tool", "x", "y"]}
        loss = {"loss": f"not ({given['target']})"} if given.get("target") else {}
        return {**given, "plan": {"choices": {"tool": list(tools)}, "ranges": ranges, "do": do, **loss, **plan}}

    @model_validator(mode="after")
    def _one_dimension(self) -> Self:
        for place, table in _tables("", self):
            for key in table.model_fields_set:
                value = getattr(table, key)
                wanted = None if value is None else _ONLY_IN.get(key)
                if isinstance(value, tuple) and len(value) > 1 and key in (*_VECTORS, "angle", "spin", *_SPANS):
                    wanted = len(value[0]) + len(value[1]) - self.dimension if key in _SPANS else len(value)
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
    def _known_buttons(self) -> Self:
        walls = [name for name, body in self.bodies.items() if body.fixed]
        for name, body in self.bodies.items():
            for stranger in sorted(set(body.buttons).difference(walls)):
                with located(f"bodies.{name}.script.on"):
                    raise unknown("fixed body", stranger, walls)
        return self

    @model_validator(mode="after")
    def _known_kinds(self) -> Self:
        pairs = 0
        for name, force in self.forces.items():
            first, second = map(self.members, force.between)
            with located(f"forces.{name}.between"):
                for stranger in (kind for kind in force.between if not self.members(kind)):
                    kinds = sorted({body.kind for body in self.bodies.values() if body.kind})
                    raise unknown("kind or body", stranger, [*kinds, *self.bodies])
                if len({*first, *second}) < 2 or all(self.bodies[body].fixed for body in (*first, *second)):
                    raise SimmelError("must take in two different bodies, at least one of them movable")
            if (pairs := pairs + len(first) * len(second)) > MOST_PAIRS:
                raise SimmelError(f"forces: may act between at most {MOST_PAIRS:,} pairs of bodies")
        for name in (name for name, teleport in self.teleports.items() if teleport.roughness is not None):
            raise SimmelError(f"teleports.{name}.roughness: only a region can be rough")
        if self.solver == "game" and self.has_fields:
            raise SimmelError("solver: the game one has no forces, rough patches or impetus")
        if self.recording is not None and (self.has_fields or self.solver == "game"):
            raise SimmelError("recording: cannot be followed with forces, rough patches, impetus or the game solver")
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
        for section in ("parameters", *SECTIONS, *self.more_sections, "outcomes"):
            for name in getattr(self, section):
                if section_of.setdefault(name, section) != section:
                    raise SimmelError(f"{section}.{name}: that name is already used under {section_of[name]}")
        movers = self.movers
        if not (movers or self.substances or self.tools) or len(movers) > MOST_MOVERS:
            raise SimmelError(f"bodies: a scene has from 1 to {MOST_MOVERS} movable bodies, not {len(movers):,}")
        for key, corners in (("view", self.view), ("area", self.area)):
            if corners and not all(low < high for low, high in zip(*corners, strict=True)):
                raise SimmelError(f"{key}: must be the lower left corner and then the upper right one")
        if self.slop and self.solver != "game":
            raise SimmelError('slop: is only for solver = "game"')
        if bool(self.tools) != bool(self.area):
            raise SimmelError("area: says where tools may go, so a scene has both or neither")
        if self.tools and section_of.get(PLACED, "bodies") != "bodies":
            raise SimmelError(f"{section_of[PLACED]}.{PLACED}: that name is kept for the tool that is placed")
        if self.jolt and not any(self.gravity):
            raise SimmelError("jolt: needs gravity, without which nothing rests on anything")
        if self.events is not None and self.recording is None:
            raise SimmelError("events: needs a recording")
        return self

    @model_validator(mode="after")
    def _no_gain_in_bounces(self) -> Self:
        """The game allows more, as in a very springy ball on a dull floor."""
        solids = {f"{key}.{name}": own for key in ("bodies", "tools") for name, own in getattr(self, key).items()}
        for place, own in ({"material": self.material} | solids).items():
            if own.restitution > 1 and self.solver != "game":
                raise SimmelError(f"{place}.restitution: must be less than or equal to 1, not {own.restitution:g}")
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
