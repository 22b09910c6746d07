"""Ropes and soft bodies: short tables that stand for beads joined by springs."""

import itertools
import math
from collections.abc import Iterator, Mapping
from typing import Annotated, Any, Self

import numpy as np
from pydantic import Field, StrictBool, model_validator

from simmel.core.errors import SimmelError, located, unknown
from simmel.core.schema import Fraction, Name, NonNegative, Number, Positive, Section, validated
from simmel.physics.format.things import MOST_CORNERS, Point

MOST_BEADS, MOST_SOFT = 200, 50
TABLES = ("ropes", "soft_bodies")
_BEAD = 0.8
"""A bead's width, as a share of the distance to the next."""

Entries = dict[str, dict[str, Any]]
Count = Annotated[Number, Field(ge=2, le=MOST_BEADS, multiple_of=1)]


class Soft(Section):
    """`loss` is each spring's damping, as a share of the critical one. Each bead gets the keys after it."""

    mass: Positive
    stiffness: Positive
    loss: Fraction = 0.1
    damping: NonNegative | None = None
    friction: NonNegative | None = None
    restitution: Fraction | None = None
    velocity: Point | None = None
    color: str | None = None

    def bead(self, count: int, **shape: Any) -> dict[str, Any]:
        shared = {key: getattr(self, key) for key in ("damping", "friction", "restitution", "velocity", "color")}
        return {key: value for key, value in shared.items() if value is not None} | shape | {"mass": self.mass / count}

    def spring(self, count: int, bodies: list[str], stiffness: float, **more: Any) -> dict[str, Any]:
        damping = 2 * self.loss * math.sqrt(stiffness * self.mass / count)
        return {"bodies": bodies, "stiffness": stiffness, "damping": damping, **more}


class Rope(Soft):
    """It lies slack along `path`. Each end is tied to the world (true), to a body, or to nothing (false)."""

    path: Annotated[list[Point], Field(min_length=2, max_length=MOST_CORNERS)]
    beads: Count = 20
    tied: tuple[StrictBool | str, StrictBool | str] = (True, True)

    @model_validator(mode="after")
    def _long(self) -> Self:
        if len(set(map(len, self.path))) > 1 or any(a == b for a, b in itertools.pairwise(self.path)):
            raise SimmelError("path: its points must all have as many numbers, and each must differ from the last")
        return self

    def _points(self, shares: Any) -> tuple[Any, float]:
        """Those at these shares of the way along it, and its length."""
        ways = np.append(0, np.linalg.norm(np.diff(self.path, axis=0), axis=1).cumsum())
        return np.transpose([np.interp(shares * ways[-1], ways, axis) for axis in np.transpose(self.path)]), ways[-1]

    def parts(self, name: str) -> tuple[Entries, list[dict[str, Any]]]:
        """Springs join the beads' rims, so that a bead cannot roll."""
        count = int(self.beads)
        knots, length = self._points(np.arange(count + 1) / count)
        centres, ways, radius = (knots[1:] + knots[:-1]) / 2, np.diff(knots, axis=0), _BEAD * length / count / 2
        if (spans := np.linalg.norm(ways, axis=1, keepdims=True)).min() < 2 * radius:
            raise SimmelError("path: bends too sharply for its beads; round the bend, or put it between two beads")
        backs, fronts, gap = (
            centres - radius * ways / spans,
            centres + radius * ways / spans,
            length / count - 2 * radius,
        )
        names, ball = [f"{name}_{number + 1}" for number in range(count)], "circle" if knots.shape[1] == 2 else "sphere"
        beads = {own: self.bead(count, position=at, **{ball: radius}) for own, at in zip(names, centres, strict=True)}
        springs = [
            self.spring(count, names[i : i + 2], self.stiffness * count, ends=(fronts[i], backs[i + 1]), length=gap)
            for i in range(count - 1)
        ]
        for place, tie, ends in ((0, self.tied[0], (backs[0], knots[0])), (-1, self.tied[1], (fronts[-1], knots[-1]))):
            bodies = [names[place], tie] if isinstance(tie, str) else [names[place]]
            own = [self.spring(count, bodies, 2 * self.stiffness * count, ends=ends, length=gap / 2)] * bool(tie)
            springs = [*springs, *own] if place else [*own, *springs]
        return beads, springs


class SoftBody(Soft):
    """A block in the plane. `stiffness` is Young's modulus, as a force for each unit of width."""

    box: tuple[Positive, Positive]
    position: tuple[Number, Number]
    angle: Number = 0.0
    beads: tuple[Count, Count] = (4, 4)

    @model_validator(mode="after")
    def _even(self) -> Self:
        if math.prod(self.beads) > MOST_BEADS:
            raise SimmelError(f"beads: there may be {MOST_BEADS} in all, not {math.prod(self.beads):g}")
        if not 0.8 <= (aspect := self.box[0] / self.beads[0] / (self.box[1] / self.beads[1])) <= 1.25:
            raise SimmelError(f"beads: must be about square, but each would be {aspect:.2g} times as wide as high")
        return self

    def parts(self, name: str) -> tuple[Entries, list[dict[str, Any]]]:
        counts, cell = [int(count) for count in self.beads], np.divide(self.box, self.beads)
        turn, names = (
            np.exp(1j * math.radians(self.angle)),
            {at: f"{name}_{at[0] + 1}_{at[1] + 1}" for at in np.ndindex(*counts)},
        )
        beads = {}
        for at, own in names.items():
            place = complex(*self.position) + turn * complex(*((np.add(at, 0.5) - np.divide(counts, 2)) * cell))
            beads[own] = self.bead(len(names), box=_BEAD * cell, position=[place.real, place.imag], angle=self.angle)
        links = _lattice(counts, cell[0] / cell[1])
        return beads, [self.spring(len(names), [names[a], names[b]], share * self.stiffness) for a, b, share in links]


def _lattice(counts: list[int], aspect: float) -> Iterator[tuple[tuple[int, int], tuple[int, int], float]]:
    """Hrennikoff's framework, with Poisson's ratio 1/3: each side and diagonal of a cell has 3/8 of the modulus.

    A side on the edge also stands for the half cell outside it, which has 1/2.
    """
    columns, rows = counts
    for x, y in itertools.product(range(columns), range(rows)):
        if x + 1 < columns:
            yield (x, y), (x + 1, y), (7 / 8 if y in (0, rows - 1) else 3 / 4) / aspect
        if y + 1 < rows:
            yield (x, y), (x, y + 1), (7 / 8 if x in (0, columns - 1) else 3 / 4) * aspect
        if x + 1 < columns and y + 1 < rows:
            yield from (((x, y), (x + 1, y + 1), 3 / 8), ((x + 1, y), (x, y + 1), 3 / 8))


Ropes = Annotated[dict[Name, Rope], Field(max_length=MOST_SOFT)]
SoftBodies = Annotated[dict[Name, SoftBody], Field(max_length=MOST_SOFT)]


class _Tables(Section):
    parameters: Any = None
    gravity: Point
    ropes: Ropes = {}
    soft_bodies: SoftBodies = {}


def members(name: str, soft: Rope | SoftBody) -> tuple[Entries, Entries]:
    """Its beads and its springs, by name."""
    beads, springs = soft.parts(name)
    return beads, {f"{name}_link_{number + 1}": spring for number, spring in enumerate(springs)}


def expanded(content: Any) -> Any:
    """A scene's content, with the beads and springs added to its own."""
    if not isinstance(content, Mapping) or not content.keys() & set(TABLES):
        return content
    tables = validated(_Tables, {key: content[key] for key in _Tables.model_fields if key in content})
    found = {section: content.get(section, {}) for section in ("bodies", "springs")}
    if not all(isinstance(own, Mapping) for own in found.values()):
        return content
    for place, name, soft in [(key, name, own) for key in TABLES for name, own in getattr(tables, key).items()]:
        with located(f"{place}.{name}"):
            if (axes := len(soft.path[0] if isinstance(soft, Rope) else soft.box)) != len(tables.gravity):
                raise SimmelError(f"is {axes}D, but the scene is not")
            for section, entries in zip(found, members(name, soft), strict=True):
                for taken in sorted(entries.keys() & found[section].keys()):
                    raise SimmelError(f"needs the name {taken}, which is already used under {section}")
                found[section] = {**found[section], **entries}
    for name, rope in tables.ropes.items():
        for tie in (tie for tie in rope.tied if isinstance(tie, str) and tie not in found["bodies"]):
            with located(f"ropes.{name}.tied"):
                raise unknown("body", tie, found["bodies"])
    return {**content, **found}
