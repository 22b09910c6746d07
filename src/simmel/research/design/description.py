"""The content of a design's file."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from simmel.core.errors import SimmelError, located, unknown
from simmel.core.expressions import parse
from simmel.core.schema import Name, NonNegative, Number, Section
from simmel.research.experiment import dotted

MOST_STIMULI, MOST_CANDIDATES = 10_000, 1_000_000
OUTCOME = "outcome"
_PRIOR_KEYS = ("uniform", "log_uniform", "normal", "log_normal", "gamma", "beta", "values")


class Spread(Section):
    measure: str
    range: tuple[Number, Number] = (0.0, 1.0)


class Pairs(Section):
    """The two of a pair have the same actual events, and differ only in what `vary` names."""

    vary: Annotated[list[str], Field(min_length=1)]
    differ: str
    by: NonNegative = 0.5


class Description(Section):
    format: Literal[1] = 1
    kind: Literal["design"] = "design"
    description: str = ""
    model: Any
    count: Annotated[int, Field(ge=1, le=MOST_STIMULI, strict=True)] = 10
    candidates: Annotated[int, Field(ge=1, le=MOST_CANDIDATES, strict=True)] | None = None
    vary: dict[str, Any] = {}
    scatter: dict[Annotated[str, Field(min_length=1, max_length=1)], Annotated[int, Field(ge=0, strict=True)]] = {}
    walk: Annotated[int, Field(ge=1, strict=True)] | None = None
    measures: dict[Name, dict[str, Any]] = {}
    require: list[str] = []
    spread: Spread | None = None
    maximize: str | None = None
    pairs: Pairs | None = None
    jitter: Annotated[NonNegative, Field(le=1)] = 0.01

    @property
    def budget(self) -> int:
        """How many candidates may be tried."""
        return self.candidates or min(max(400, 40 * self.count), MOST_CANDIDATES)

    @property
    def goal(self) -> str | None:
        """The expression by which candidates are chosen."""
        return self.spread.measure if self.spread else self.pairs.differ if self.pairs else self.maximize

    @field_validator("vary", mode="before")
    @classmethod
    def _dotted(cls, vary: Any) -> Any:
        return dotted(vary, _PRIOR_KEYS) if isinstance(vary, Mapping) else vary

    @field_validator("require", mode="before", json_schema_input_type=str | list[str])
    @classmethod
    def _one_condition(cls, given: Any) -> Any:
        return [given] if isinstance(given, str) else given

    @field_validator("spread", mode="before", json_schema_input_type=str | Spread | None)
    @classmethod
    def _bare_measure(cls, given: Any) -> Any:
        return {"measure": given} if isinstance(given, str) else given

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if sum(goal is not None for goal in (self.spread, self.maximize, self.pairs)) > 1:
            raise SimmelError("has more than one of spread, maximize and pairs; choose one")
        if not (self.vary or self.scatter or self.walk):
            raise SimmelError("nothing varies; give vary, or for a map scatter or walk")
        if OUTCOME in self.measures:
            raise SimmelError(f"measures.{OUTCOME}: that name stands for the target in the actual clip")
        for name in set(self.pairs.vary if self.pairs else ()) - set(self.vary):
            with located("pairs.vary"):
                raise unknown("varied name", name, self.vary)
        for text in filter(None, [*self.require, self.goal]):
            for term in parse(text).terms:
                if term.name not in (OUTCOME, *self.measures) or term.arguments is not None:
                    raise unknown("measure", str(term), [OUTCOME, *self.measures])
        return self
