"""The net file: its keys and their limits."""

from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, StrictStr, model_validator

from simmel.core.errors import SimmelError, brief
from simmel.core.schema import Fraction, Header, Section

MOST_VARIABLES = 10_000
MOST_STATES = 10_000
MECHANISMS = ("p", "table", "equals", "noisy_or", "noisy_and")


def _states(states: Any) -> Any:
    states = states.tolist() if hasattr(states, "tolist") else states
    if not isinstance(states, list | tuple | range) or not 1 <= len(states) <= MOST_STATES:
        raise SimmelError(f"must be a list of 1 to {MOST_STATES:,} states, not {brief(states)}")
    if {type(state) for state in states} not in ({str}, {int}, {bool}):
        raise SimmelError(f"must be all text or all whole numbers, not {brief(states)}")
    if len(set(states)) < len(states):
        raise SimmelError(f"lists a state twice: {brief(states)}")
    return tuple(states)


def _counted(variables: Any) -> Any:
    if isinstance(variables, dict) and not 1 <= len(variables) <= MOST_VARIABLES:
        raise SimmelError(f"a net has from 1 to {MOST_VARIABLES:,}, not {len(variables):,}")
    return variables


def _variable_name(name: str) -> str:
    if not name or name != name.strip() or "," in name or not name.isprintable():
        raise SimmelError(f"{brief(name)} cannot be a name: it is empty, or has a comma or a space at its end")
    return name


class Definition(Section):
    """One variable: its states and its mechanism."""

    states: Annotated[Any, BeforeValidator(_states)] = None
    absent: Any = None
    p: Any = None
    parents: list[StrictStr] | None = None
    table: Any = None
    equals: StrictStr | None = None
    noisy_or: dict[StrictStr, Fraction] | None = None
    noisy_and: Annotated[dict[StrictStr, Fraction], Field(min_length=1)] | None = None
    leak: Fraction | None = None
    preventers: dict[StrictStr, Fraction] | None = None

    @property
    def mechanism(self) -> str:
        return next(key for key in MECHANISMS if getattr(self, key) is not None)

    @model_validator(mode="after")
    def _one_mechanism(self) -> Self:
        given = [key for key in MECHANISMS if getattr(self, key) is not None]
        if len(given) != 1:
            raise SimmelError(f"needs exactly one of {', '.join(MECHANISMS)}, but has {' and '.join(given) or 'none'}")
        if (self.parents is None) != (self.table is None):
            raise SimmelError("parents and table go together; other mechanisms name their own causes")
        if self.parents and len(set(self.parents)) < len(self.parents):
            raise SimmelError(f"lists a parent twice: {brief(self.parents)}")
        if (self.leak is not None or self.preventers is not None) and not given[0].startswith("noisy"):
            raise SimmelError("leak and preventers belong to noisy_or and noisy_and")
        return self


class Description(Header):
    """The content of a net file."""

    kind: Literal["net"]
    variables: Annotated[
        dict[Annotated[StrictStr, AfterValidator(_variable_name)], Definition],
        Field(min_length=1, max_length=MOST_VARIABLES),
        BeforeValidator(_counted),
    ]
