"""A theory of laws as its file states it, and the cases that its laws speak of."""

import math
from collections.abc import Mapping
from typing import Annotated, Any, Literal

import numpy as np
from numpy.typing import NDArray
from pydantic import BeforeValidator, Field, model_validator

from simmel.core.errors import SimmelError, brief, unknown
from simmel.core.expressions import Term, Values
from simmel.core.schema import Fraction, Header, Name, NonNegative, Positive, Section
from simmel.core.tables import read_table
from simmel.induction.laws.features import MISSING, Features, Indices, column_of, counts_of

_MOST_CASES, _MOST_FEATURES = 200_000, 30


def _weighted(given: Any) -> Any:
    """A list of rules is equally weighted. A number or a truth value in it stands for itself."""
    if isinstance(given, Mapping):
        return given
    rules = given if isinstance(given, list | tuple) else [given]
    texts = [str(rule).lower() if isinstance(rule, bool | int | float) else rule for rule in rules]
    if not all(isinstance(text, str) for text in texts):
        raise SimmelError(f"must be a list of expressions, or a table of their weights, not {brief(given)}")
    return {text: texts.count(text) for text in texts}


_Rules = Annotated[
    dict[str, Positive],
    BeforeValidator(_weighted, json_schema_input_type=float | bool | list[float | bool] | dict[str, float]),
    Field(min_length=1, max_length=1000),
]


class Local(Section):
    """Laws that hold within categories of trials."""

    concentration: Positive = 1.0
    smoothing: Positive = 0.5
    attention: dict[Name, NonNegative] = {}


class Description(Header):
    over: Literal["laws"]
    objects: Annotated[dict[Name, Annotated[Features, Field(min_length=1)]], Field(min_length=1)]
    result: Annotated[Features, Field(min_length=1)]
    grammar: Annotated[dict[Name, _Rules], Field(min_length=1, max_length=100)]
    depth: Annotated[int, Field(ge=1, le=20, strict=True)] = 6
    changes: Name | None = None
    noise: Fraction = 0.01
    local: Local | None = None
    data: Any = None

    @model_validator(mode="after")
    def _consistent(self) -> "Description":
        if "result" in self.objects:
            raise SimmelError("objects: the name 'result' is taken")
        for name in self.local.attention if self.local else ():
            if name not in self.objects:
                raise unknown("object in local.attention:", name, self.objects)
        if self.changes is not None and self.changes not in self.objects:
            raise unknown("object in changes:", self.changes, self.objects)
        for name, values in self.result.items() if self.changes else ():
            if not set(self.objects[str(self.changes)].get(name, [None])) <= set(values):
                raise SimmelError(f"changes: {self.changes} needs the feature {name}, with values that the result has")
        return self


class Space:
    """A situation gives a value to each feature of each object. A case is a situation with a result.

    Arrays over cases have an axis for each feature, or else one for situations and one for results.
    """

    def __init__(self, description: Description) -> None:
        owners = {**description.objects, "result": description.result}
        self.features = {Term(owner, name): values for owner, own in owners.items() for name, values in own.items()}
        self.inputs = [term for term in self.features if term.name != "result"]
        self.outputs = [term for term in self.features if term.name == "result"]
        self.shape = tuple(map(len, self.features.values()))
        self.cases, self.results = math.prod(self.shape), math.prod(self.shape[len(self.inputs) :])
        if self.cases > _MOST_CASES or len(self.shape) > _MOST_FEATURES:
            raise SimmelError(
                f"there may be {_MOST_FEATURES} features, with {_MOST_CASES:,} combinations of values, "
                f"not {len(self.shape)} with {self.cases:,}"
            )
        self._grids = dict(
            zip(self.features, np.meshgrid(*self.features.values(), indexing="ij", sparse=True), strict=True)
        )
        self._changes, self._noise, self._symbols = description.changes, description.noise, list(description.grammar)

    def lookup(self, term: Term) -> Values:
        if term not in self._grids:
            raise unknown("symbol or feature", str(term), [*self._symbols, *map(str, self.features)])
        return np.asarray(self._grids[term])

    def mentions(self, terms: list[Term]) -> int:
        """A bit for each feature of the result among the terms, if it matters which a law mentions."""
        return sum(1 << at for at, term in enumerate(self.outputs) if self._changes and term in terms)

    def allowed(self, truths: Values, mentions: int) -> NDArray[np.bool_]:
        """Which results a law allows in each situation. Where none can satisfy it, all are."""
        if truths.dtype != bool:
            raise SimmelError(f"grammar.{self._symbols[0]}: a law must be true or false, such as result.x == ...")
        for at, term in enumerate(self.outputs if self._changes else ()):
            if not mentions >> at & 1:
                truths = truths & (self._grids[term] == self._grids[Term(str(self._changes), term.attribute)])
        table = np.broadcast_to(truths, self.shape).reshape(-1, self.results)
        return np.asarray(table | ~table.any(axis=1, keepdims=True))

    def chances(self, allowed: NDArray[np.bool_]) -> NDArray[np.float64]:
        """The allowed results are equally likely, unless noise picks among all."""
        return np.asarray(
            allowed * ((1 - self._noise) / allowed.sum(axis=-1, keepdims=True)) + self._noise / self.results
        )

    def read(self, data: Any) -> Indices:
        """How often each case occurs in a table."""
        table = read_table(data, list(map(str, self.features)), ["count"])
        columns = [column_of(table, str(term), values) for term, values in self.features.items()]
        for term, column in zip(self.features, columns, strict=True):
            if (column == MISSING).any():
                raise SimmelError(f"{table.place((column == MISSING).argmax())}: {term} is blank, but laws need it")
        return np.bincount(np.ravel_multi_index(columns, self.shape), counts_of(table), self.cases).astype(np.intp)
