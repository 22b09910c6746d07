"""What the file formats of all model kinds share: numbers, parameters, and messages that name the field."""

import keyword
import math
import typing
from collections.abc import Mapping
from numbers import Real
from typing import Annotated, Any, Literal, TypeVar

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
    ValidationInfo,
    model_validator,
)

from simmel.core import limits
from simmel.core.errors import SimmelError, brief, unknown
from simmel.core.expressions import Term, parse

_Described = TypeVar("_Described", bound="Section")


def number(value: object, parameters: Mapping[str, float]) -> float:
    """Read a numeric field: a number, or an expression over the parameters."""

    def lookup(term: Term) -> float:
        if str(term) not in parameters:
            raise unknown("parameter", str(term), parameters)
        return parameters[str(term)]

    if isinstance(value, str):
        value = parse(value).evaluate(lookup).item()
    if isinstance(value, bool) or not isinstance(value, Real):
        raise SimmelError(f"must be a number, not {brief(value)}")
    if not -limits.MAGNITUDE <= value <= limits.MAGNITUDE:  # type: ignore[operator]
        size = "finite" if value != value or value in (math.inf, -math.inf) else f"within {limits.MAGNITUDE:g} of zero"
        raise SimmelError(f"must be {size}, not {brief(value)}")
    return float(value)


def _number(value: object, info: ValidationInfo) -> float:
    return number(value, info.context or {})


def _name(name: str) -> str:
    if not name.isidentifier() or keyword.iskeyword(name) or name in ("true", "false") or name.startswith("__"):
        raise SimmelError(
            f"{brief(name)} cannot be a name: use a letter, then letters, digits or _, and no reserved word"
        )
    return name


Number = Annotated[float, BeforeValidator(_number)]
Positive = Annotated[Number, Field(gt=0)]
NonNegative = Annotated[Number, Field(ge=0)]
Fraction = Annotated[Number, Field(ge=0, le=1)]
Name = Annotated[str, AfterValidator(_name)]


class Section(BaseModel):
    """A table in a model file. An unknown key is an error."""

    model_config = ConfigDict(frozen=True, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, given: Any) -> Any:
        if isinstance(given, cls):
            return given
        if not isinstance(given, Mapping):
            raise SimmelError(f"must be a table of keys and values, not {brief(given)}")
        for key in given:
            if key not in cls.__pydantic_fields__:
                raise unknown("key", key, cls.__pydantic_fields__)
        return given


class Planning(Section):
    """What `plan` does unless it is told otherwise."""

    loss: str | None = None
    cost: Any = None
    actions: list[Any] | dict[str, Any] | None = None
    choices: dict[str, list[Any]] = {}
    ranges: dict[str, tuple[Number, Number]] = {}
    do: dict[str, Any] = {}
    remove: list[str] = []
    time: NonNegative = 0.0
    noise: dict[str, Any] = {}


class Header(Section):
    """The keys that a model file of any kind may have."""

    format: Literal[1] = 1
    kind: str
    description: str = ""
    target: str | None = None
    parameters: dict[Name, Number] = {}
    plan: Planning | None = None


def validated(section: type[_Described], given: Mapping[str, Any]) -> _Described:
    """Check a model file's content against its description, and fill in the parameters."""
    try:
        parameters = given.get("parameters", {})
        if parameters != {}:
            parameters = Header.model_validate({"kind": "", "parameters": parameters}).parameters
        return section.model_validate(given, context=parameters)
    except ValidationError as failure:
        raise SimmelError(_message(typing.cast(dict[str, Any], failure.errors()[0]))) from None


def _message(error: dict[str, Any]) -> str:
    steps = [f"[{step}]" if isinstance(step, int) else f".{step}" for step in error["loc"] if step != "[key]"]
    if error["type"] == "value_error":
        problem = str(error["ctx"]["error"])
    elif error["type"] == "missing":
        problem = "is required"
    elif error["type"] == "too_long":
        problem = f"may have at most {error['ctx']['max_length']:,} entries, not {len(error['input']):,}"
    elif error["type"] == "too_short":
        problem = f"must have at least {error['ctx']['min_length']:,} entries, not {brief(error['input'])}"
    else:
        problem = f"{error['msg'].replace('Input should', 'must')}, not {brief(error['input'])}"
    return f"{''.join(steps).lstrip('.')}: {problem}" if steps else problem
