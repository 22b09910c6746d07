"""A theory of categories as its file states it, and the objects and trials of its data."""

from collections import Counter
from collections.abc import Sequence
from typing import Annotated, Any, Literal, NamedTuple

import numpy as np
from pydantic import BeforeValidator, Field, model_validator

from simmel.core.errors import SimmelError, brief
from simmel.core.expressions import FUNCTIONS
from simmel.core.schema import Fraction, Header, Name, NonNegative, Positive, Section
from simmel.core.tables import Table, read_table
from simmel.induction.laws.features import MISSING, Features, Indices, column_of, counts_of
from simmel.induction.laws.partitions import MOST_ITEMS

NEW = {"new": "cause", "new_effect": "effect"}
"""The objects that questions can bring in, and their roles."""
ROLES = ("cause", "effect")
QUESTIONS = ("law", "strength", "category", "same")

_Fractions = Annotated[
    tuple[Fraction, ...],
    BeforeValidator(
        lambda given: given if isinstance(given, list | tuple) else [given], json_schema_input_type=float | list[float]
    ),
    Field(min_length=1, max_length=100),
]


class Polarities(Section):
    """Prior weights."""

    none: NonNegative = 2
    generative: NonNegative = 1
    preventive: NonNegative = 1


class Description(Header):
    over: Literal["categories"]
    outcomes: Annotated[tuple[Name, ...], Field(min_length=1, max_length=20)] = ("outcome",)
    causes: Features = {}
    effects: Features = {}
    objects: Features | None = None
    concentration: Positive = 1.0
    smoothing: Positive = 0.5
    laws: Polarities = Field(default_factory=Polarities)
    strength: _Fractions = (0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 1.0)
    leak: _Fractions | None = None
    exceptions: Fraction = 0.05
    data: Any = None

    @model_validator(mode="after")
    def _consistent(self) -> "Description":
        if self.objects is not None and (self.causes or self.effects):
            raise SimmelError("objects: is for things that play both roles, so it cannot go with causes or effects")
        if not self.laws.none + self.laws.generative + self.laws.preventive:
            raise SimmelError("laws: at least one weight must be above zero")
        names = [*self.outcomes, *dict.fromkeys(feature for _, feature in self.columns)]
        for name, times in Counter(names).items():
            if times > 1 or name in QUESTIONS or (name in self.outcomes and name in (*ROLES, "count", *FUNCTIONS)):
                raise SimmelError(f"the name {name!r} is taken, so rename that outcome or feature")
        return self

    def domain(self, role: str) -> str:
        """Only objects of one domain share a category."""
        return role if self.objects is None else "object"

    @property
    def columns(self) -> dict[tuple[str, str], tuple[Any, ...]]:
        """The values of each domain's each feature."""
        domains = {"cause": self.causes, "effect": self.effects} if self.objects is None else {"object": self.objects}
        return {(domain, name): values for domain, features in domains.items() for name, values in features.items()}

    def read(self, data: Any) -> Table:
        features = [f"{role}.{name}" for role in ROLES for domain, name in self.columns if domain == self.domain(role)]
        return read_table(data, ["cause"], ["effect", "count", *self.outcomes, *features])


class Thing(NamedTuple):
    """An object. If the data name no effects, every trial is on one effect with an empty name."""

    domain: str
    name: str


class Observations:
    """What the tables say.

    Attributes:
        things: the objects, in order of appearance, causes first.
        values: for each object and each of the description's `columns`, a position or `MISSING`.
        trials: for each pair of objects that was tried, and each outcome, how often it was absent and present.
        baseline: the same, with no cause.
    """

    def __init__(self, description: Description, tables: Sequence[Table]) -> None:
        self._description = description
        self.has_effects = description.objects is not None or any(_names(table, "effect").any() for table in tables)
        self.things = self._things(tables)
        self.places = {thing: place for place, thing in enumerate(self.things)}
        self.values = np.full((len(self.things), len(description.columns)), MISSING)
        counts = np.zeros((len(self.things) + 1, len(self.things), len(description.outcomes), 2), np.intp)
        for table in tables:
            causes, effects = (self._objects(table, role) for role in ROLES)
            self._count(table, causes, effects, counts)
        self.baseline: Indices = counts[MISSING].sum(axis=(0, 1))
        self.pairs = np.nonzero(counts[:MISSING].any(axis=(2, 3)))
        self.trials: Indices = counts[self.pairs]

    def _things(self, tables: Sequence[Table]) -> list[Thing]:
        named = [(role, dict.fromkeys(_names(table, role))) for role in ROLES for table in tables]
        things = [Thing(self._description.domain(role), name) for role, names in named for name in names if name]
        things = list(dict.fromkeys(things))
        if not any(thing.domain != "effect" for thing in things):
            raise SimmelError("the data name no cause")
        if len(things) > MOST_ITEMS:
            raise SimmelError(f"the data may name {MOST_ITEMS} objects, not {len(things):,}")
        for thing in things:
            if thing.name in NEW:
                raise SimmelError(
                    f"in questions, {thing.name!r} is an object not seen before, so rename it in the data"
                )
        return things if self.has_effects else [*things, Thing("effect", "")]

    def _objects(self, table: Table, role: str) -> Indices:
        """Each row's object in that role, or `MISSING`. Its features are noted on the way."""
        domain, names = self._description.domain(role), _names(table, role)
        places = {thing.name: place for thing, place in self.places.items() if thing.domain == domain}
        objects = np.array([places.get(name, MISSING) for name in names], np.intp)
        for column, ((owner, feature), values) in enumerate(self._description.columns.items()):
            if owner == domain:
                given = column_of(table, f"{role}.{feature}", values)
                _refuse(table, (given != MISSING) & (names == ""), f"gives {role}.{feature}, but names no {role}")
                self._note(table, objects, column, given, feature)
        return objects

    def _note(self, table: Table, objects: Indices, column: int, given: Indices, feature: str) -> None:
        known, rows = self.values[:, column], np.flatnonzero(given != MISSING)
        first = rows[np.unique(objects[rows], return_index=True)[1]]
        first = first[known[objects[first]] == MISSING]
        known[objects[first]] = given[first]
        for row in rows[known[objects[rows]] != given[rows]]:
            raise SimmelError(
                f"{table.place(row)}: {brief(self.things[objects[row]].name)} had another {feature} before"
            )

    def _count(self, table: Table, causes: Indices, effects: Indices, counts: Indices) -> None:
        repeats = counts_of(table)
        for place, outcome in enumerate(self._description.outcomes):
            happened = column_of(table, outcome, (False, True))
            tried = happened != MISSING
            _refuse(table, tried & (causes != MISSING) & (effects == MISSING), f"gives {outcome}, but names no effect")
            np.add.at(counts, (causes[tried], effects[tried], place, happened[tried]), repeats[tried])


def _names(table: Table, role: str) -> Any:
    """A data frame turns whole numbers into fractions if their column has a blank, which this undoes."""
    if role not in table:
        return np.full(len(table.frame), "", object)
    codes, texts = table.distinct(role)
    return np.array([text[:-2] if text[-2:] == ".0" and text[:-2].isdecimal() else text for text in texts], object)[
        codes
    ]


def _refuse(table: Table, rows: Any, problem: str) -> None:
    if rows.any():
        raise SimmelError(f"{table.place(rows.argmax())}: {problem}")
