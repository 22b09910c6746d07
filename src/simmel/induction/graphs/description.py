"""The file of a theory over graphs: its keys and their limits."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, Field, StrictInt, StrictStr

from simmel.core.errors import SimmelError, brief, unknown
from simmel.core.model import Sampling
from simmel.core.priors import UncertainFraction, Written
from simmel.core.schema import Fraction, Header, NonNegative, Positive, Section, validated
from simmel.queries.asking import SAMPLES

MOST_VARIABLES = 50
FORMS = ("noisy_or", "noisy_and", "table")
SCHEMATA = {"sufficient": "noisy_or", "necessary": "noisy_and"}
"""Kelley's names for the noisy forms."""
COLUMNS = ("do", "system")
"""The columns of data that are not variables."""


def _name(name: str) -> str:
    if not name.isprintable() or name.split() != [name] or any(sign in name for sign in (",", ";", "->", "*")):
        raise SimmelError(f"{brief(name)} cannot be a name: it is empty, or has a space, a comma, ; * or ->")
    if name.lower() in COLUMNS:
        raise SimmelError(f"{brief(name)} cannot be a name: data have a column of their own by that name")
    return name


def _forms(given: Any) -> Any:
    """One form, or several that are equally likely, or a weight for each."""
    listed = [given] if isinstance(given, str) else given
    if not isinstance(listed, list | tuple | Mapping) or not listed:
        raise SimmelError(f"must be a form, a list of forms, or a weight for each, not {brief(given)}")
    for form in listed:
        if not isinstance(form, str) or form not in (*FORMS, *SCHEMATA, "preventive"):
            raise unknown("form", form, [*FORMS, *SCHEMATA, "preventive"])
    weights = {SCHEMATA.get(form, form): listed[form] if isinstance(listed, Mapping) else 1 for form in listed}
    if len(weights) < len(listed):
        raise SimmelError(f"names a form twice: {brief(given)}")
    for form in weights.keys() & {"table", "preventive"} if len(weights) > 1 else ():
        raise SimmelError(f"{form} cannot be one of several forms; compare them as rivals")
    return weights


def _some_weight(weights: dict[str, float]) -> dict[str, float]:
    if not any(weights.values()):
        raise SimmelError("at least one weight must be above zero")
    return weights


def _types(given: Any) -> Any:
    """A plain list is one type without a name."""
    if isinstance(given, str) or not hasattr(given, "__iter__"):
        raise SimmelError(f"must be a list of names, or a list for each type, not {brief(given)}")
    return given if isinstance(given, Mapping) else {"": list(given)}


def _link(given: Any) -> Any:
    """A bare number or prior is the edge's probability."""
    return given if isinstance(given, Mapping) and given.keys() & {*Link.model_fields} else {"prior": given}


def _as_list(given: Any) -> Any:
    return [given] if isinstance(given, str) else given


Variable = Annotated[StrictStr, AfterValidator(_name)]
Names = Annotated[list[StrictStr], BeforeValidator(_as_list, json_schema_input_type=str | list[str])]


class Mechanism(Section):
    """How a variable depends on its causes. What is left out comes from the more general mechanism."""

    form: (
        Annotated[
            dict[str, NonNegative],
            BeforeValidator(_forms, json_schema_input_type=str | list[str] | dict[str, float]),
            AfterValidator(_some_weight),
        ]
        | None
    ) = None
    strength: UncertainFraction | None = None
    leak: UncertainFraction | None = None
    preventive: Fraction | None = None
    score: Literal["bdeu", "k2"] | None = None
    sample_size: Positive | None = None


class Link(Section):
    """What is special about some edges."""

    prior: UncertainFraction | None = None
    strength: UncertainFraction | None = None
    preventive: Fraction | None = None


class Description(Header):
    """The content of a theory without rivals."""

    kind: Literal["theory"]
    over: Literal["graphs"] = "graphs"
    variables: Annotated[
        dict[StrictStr, list[Variable]],
        BeforeValidator(_types, json_schema_input_type=list[str] | dict[str, list[str]]),
    ]
    hidden: Annotated[list[Variable], BeforeValidator(_as_list, json_schema_input_type=str | list[str])] = []
    causes: Names | None = None
    order: list[Names] = []
    edge_prior: UncertainFraction = Field(0.5, validate_default=True)
    edges: dict[StrictStr, Annotated[Link, BeforeValidator(_link, json_schema_input_type=Link | Written)]] = {}
    structure: Literal["any", "chain", "tree"] = "any"
    max_parents: Annotated[StrictInt, Field(ge=0)] | None = None
    mechanism: Mechanism = Field({}, validate_default=True)
    mechanisms: dict[StrictStr, Mechanism] = {}
    shared: Annotated[
        list[Literal["strength", "leak"]], BeforeValidator(_as_list, json_schema_input_type=str | list[str])
    ] = []
    prior: NonNegative = 1.0
    data: Any = None
    learned_with: Any = None
    rivals: Any = None


class _LearnedWith(Section):
    samples: Any = SAMPLES
    seed: Any = 0
    method: Literal["exact", "mcmc", "fixed-mcmc"] | None = None


def learned_with(given: Any) -> Sampling:
    """How a saved answer was reached, so that its file gives that answer again."""
    if not isinstance(given, Mapping):
        raise SimmelError(f"must be a table of samples, seed and method, not {brief(given)}")
    own = validated(_LearnedWith, given)
    return Sampling.checked(own.samples, own.seed, None, own.method)
