"""The agent file: its keys, their defaults and their limits."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, StrictBool, StrictInt, StrictStr, model_validator

from simmel.core.errors import SimmelError, brief
from simmel.core.priors import Prior, Uncertain, UncertainAmount, UncertainFraction, uncertain
from simmel.core.schema import Fraction, Header, Name, NonNegative, Section

MOST_STEPS = 1_000_000
MOST_LOOKAHEAD = 1000
MOST_DEPTH = 10


def _options(given: Any) -> Any:
    """One name, a list of equally likely ones, or a table of weights."""
    listed = [given] if isinstance(given, str) else given
    if isinstance(listed, list | tuple):
        if not all(isinstance(name, str) for name in listed) or len(set(listed)) < len(listed):
            raise SimmelError(f"must list different names, not {brief(given)}")
        return dict.fromkeys(listed, 1)
    return given


def _truth_as_number(given: Any) -> Any:
    return int(given) if isinstance(given, bool) else given


Options = Annotated[
    dict[StrictStr, NonNegative],
    BeforeValidator(_options, json_schema_input_type=str | list[str] | dict[str, float]),
    Field(min_length=1),
]
Cell = tuple[StrictInt, StrictInt]


class Symbol(Section):
    """What a character of the map stands for."""

    type: Literal["place", "wall", "glass", "thing", "key", "door", "gate", "box"] = "place"
    name: Name | None = None
    terrain: Name = "floor"
    open: StrictBool = True
    flip: Fraction = 0.0

    @model_validator(mode="after")
    def _only_gates_flip(self) -> Self:
        if self.type != "gate" and self.model_fields_set & {"open", "flip"}:
            raise SimmelError('only a symbol of type "gate" can have open or flip')
        return self


class Other(Section):
    """A second agent on the map. `changes` limits how far the arrangement of the map can get from its first one."""

    start: Name
    goals: Options
    beta: NonNegative = 5.0
    stall: Fraction = 0.0
    changes: Annotated[StrictInt, Field(ge=0)] | None = None


class Description(Header):
    """The content of an agent file."""

    kind: Literal["agent"]

    map: StrictStr | None = None
    problem: Any = None
    legend: dict[Annotated[StrictStr, Field(min_length=1, max_length=1)], Symbol] = {}
    fences: list[tuple[Cell, Cell]] = []
    moves: Literal[4, 8] = 4
    stay: StrictBool = False
    bump: StrictBool = False
    collect: Literal["passing", "take"] = "passing"
    carry: Annotated[StrictInt, Field(ge=0)] | None = None
    pushes: StrictBool = True
    worlds: dict[StrictStr, dict[StrictStr, StrictStr]] = {}
    world: Options | None = None
    start: Options | None = None

    belief: Any = None
    knows: Annotated[Fraction, BeforeValidator(_truth_as_number, json_schema_input_type=bool | float)] | None = None
    sight: NonNegative | None = None
    interpolate: Annotated[StrictInt, Field(ge=1, le=1000)] | None = None
    theory: Literal["full", "true belief", "goals only", "no cost", "motion cues"] = "full"

    goals: Options
    switch: Fraction = 0.0
    subgoals: Literal["anywhere"] | Annotated[list[StrictStr], Field(min_length=1)] | None = None
    subgoal_prior: Fraction = 0.5
    costs: dict[Name, UncertainAmount] = {}
    rewards: dict[Name, Uncertain] = {}
    competence: Annotated[Prior, uncertain(1e-9)] = Prior.certain(1)
    discount: Annotated[Fraction, Field(gt=0)] = 1.0
    beta: UncertainAmount = Prior.certain(1)
    slip: UncertainFraction = Prior.certain(0)
    stall: UncertainFraction = Prior.certain(0)
    lookahead: Annotated[Prior, uncertain(1, MOST_LOOKAHEAD)] | None = None
    budget: Literal["fixed", "random"] = "fixed"

    other: Other | None = None
    care: UncertainAmount = Prior.certain(1)
    expected_stall: UncertainFraction | None = None
    depth: Annotated[StrictInt, Field(ge=1, le=MOST_DEPTH)] = 1

    horizon: Annotated[StrictInt, Field(ge=0, le=MOST_STEPS)] | None = None
    path: Any = None
    earlier: list[Mapping[str, Any]] = []
    outcomes: dict[Name, str] = {}

    @model_validator(mode="after")
    def _fit_for_company(self) -> Self:
        if self.other is None:
            for key in {"care", "expected_stall", "depth"} & self.model_fields_set:
                raise SimmelError(f"{key}: needs a second agent, under `other`")
            return self
        for key in ("problem", "belief", "knows", "sight", "subgoals", "lookahead"):
            if getattr(self, key) is not None:
                raise SimmelError(f"{key}: cannot be combined with `other`")
        if self.theory not in ("full", "motion cues"):
            raise SimmelError('theory: with `other`, must be "full" or "motion cues"')
        if self.discount == 1 and "discount" in self.model_fields_set:
            raise SimmelError("discount: must be below 1 with `other`, since a social goal is never done with")
        if not any(self.other.goals.values()):
            raise SimmelError("other.goals: at least one weight must be above zero")
        return self

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if (self.map is None) == (self.problem is None):
            raise SimmelError("needs either a map or, in Python, a problem")
        for key in _MAP_KEYS & self.model_fields_set if self.map is None else ():
            raise SimmelError(f"{key}: belongs to a map, not to a problem of your own")
        if self.lookahead is None and "budget" in self.model_fields_set:
            raise SimmelError("budget: needs a lookahead")
        if self.switch and self.subgoals:
            raise SimmelError("switch: an agent may change its goal or have subgoals, but not both")
        for key in ("goals", "world", "start"):
            if getattr(self, key) and not any(getattr(self, key).values()):
                raise SimmelError(f"{key}: at least one weight must be above zero")
        return self


_MAP_KEYS = {"legend", "fences", "moves", "stay", "bump", "collect", "carry", "pushes", "worlds", "start", "sight"}
