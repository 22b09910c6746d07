"""The file of an embodied model: a scene, some of whose bodies are agents."""

import functools
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import BeforeValidator, Field, StrictBool, StrictInt, model_validator

from simmel.core.errors import SimmelError, located, unknown
from simmel.core.priors import Prior, Reals, Uncertain, UncertainAmount
from simmel.core.schema import Name, NonNegative, Number, Positive, Section
from simmel.physics.format.description import MOST_TRIALS, Description
from simmel.physics.format.things import MOST_THINGS, Point

MOST_AGENTS, MOST_GOALS, MOST_PLANS = 12, 32, 20_000
SCRIPT_BEAT = 0.02
ALL_GOALS = "all"

_PLANNING = ("strength", "directions", "levels", "lookahead", "depth", "flies")
_WANTING = ("goals", "goal", "later", "rewards", "cost", "beta")


def _listed(value: Any) -> Any:
    return [value] if isinstance(value, str | int | float) else value


def _compass(value: Any) -> Any:
    if type(value) is not int:
        return value
    if not 1 <= value <= MOST_PLANS:
        raise SimmelError(f"must be a count from 1 to {MOST_PLANS:,}, or a list of angles, not {value}")
    return [360 * turn / value for turn in range(value)]


@functools.lru_cache(maxsize=256)
def _pushes(directions: tuple[float, ...], levels: int, strength: float) -> Reals:
    angles, sizes = np.radians(directions), np.arange(1, levels + 1) / levels * strength
    units = np.column_stack([np.cos(angles), np.sin(angles)]).round(15)
    return np.concatenate([np.zeros((1, 2)), *(size * units for size in sizes)])


class Move(Section):
    """One part of a script. A second `speed` is the one that it has gone over to by the end of the distance."""

    heading: Number | None = None
    speed: (
        Annotated[
            list[Positive],
            BeforeValidator(_listed, json_schema_input_type=float | list[float]),
            Field(min_length=1, max_length=2),
        ]
        | None
    ) = None
    distance: Positive | None = None
    wait: Positive | None = None
    hold: Positive | None = None
    impulse: Point | None = None

    @model_validator(mode="after")
    def _one_form(self) -> Self:
        given = {key for key, value in self if value is not None}
        if given not in ({"heading", "speed", "distance"}, {"wait"}, {"hold"}, {"impulse"}):
            raise SimmelError("a move has a heading, a speed and a distance; or else one of wait, hold and impulse")
        return self


class Agent(Section):
    """It either follows its `moves`, or plans for its `goals`."""

    every: Positive | None = None
    wobble: NonNegative = 0.0
    figure: Literal["triangle"] | None = None
    moves: Annotated[list[Move], Field(max_length=MOST_THINGS)] | None = None

    strength: NonNegative | None = None
    directions: Annotated[
        list[Number], BeforeValidator(_compass, json_schema_input_type=int | list[float]), Field(min_length=1)
    ] = _compass(16)
    levels: Annotated[StrictInt, Field(ge=1)] = 4
    lookahead: Positive | None = None
    depth: Annotated[StrictInt, Field(ge=1, le=12)] = 1
    flies: StrictBool = False

    goals: Annotated[dict[Name, str], Field(max_length=MOST_GOALS)] = {}
    goal: Annotated[
        list[str], BeforeValidator(_listed, json_schema_input_type=str | list[str]), Field(min_length=1)
    ] = [ALL_GOALS]
    later: dict[str, Positive] = {}
    rewards: dict[str, Uncertain] = {}
    cost: UncertainAmount = Prior.certain(1)
    beta: UncertainAmount | None = None

    @property
    def beat(self) -> float | None:
        """Seconds from one push to the next, or None if there is only one."""
        return self.every or (None if self.moves is None else SCRIPT_BEAT)

    @property
    def choices(self) -> int:
        return 1 + len(self.directions) * self.levels

    @property
    def plans(self) -> int:
        return int(self.choices**self.depth)

    @property
    def efforts(self) -> Reals:
        """Of each plan."""
        return np.asarray(sum(np.ix_(*[np.hypot(*self.pushes.T)] * self.depth))).ravel()

    def taken_over(self, time: float) -> str | None:
        """The goal of `later` that it has by then, if any."""
        begun = {start: goal for goal, start in self.later.items() if start <= time}
        return begun[max(begun)] if begun else None

    def pursued(self, time: float) -> list[str]:
        """The goals that it may have then."""
        named = {late} if (late := self.taken_over(time)) else {*self.goal}
        return [goal for goal in self.goals if named & {goal, ALL_GOALS}]

    @property
    def pushes(self) -> Reals:
        """The impulses that it chooses among: none, and then from the gentlest to the hardest."""
        return _pushes(tuple(self.directions), self.levels, self.strength or 0)

    @property
    def goal_names(self) -> list[str]:
        """What its `goal` can be."""
        return [*self.goals, ALL_GOALS]

    @model_validator(mode="after")
    def _scripted_or_planning(self) -> Self:
        if self.moves is not None:
            for key in self.model_fields_set.intersection(_PLANNING + _WANTING):
                raise SimmelError(f"{key}: an agent with moves follows them, and does not plan")
        elif not self.goals or self.strength is None:
            raise SimmelError("needs goals and a strength, or else moves to follow")
        return self

    @model_validator(mode="after")
    def _known_goals(self) -> Self:
        if ALL_GOALS in self.goals:
            raise SimmelError(f"goals: {ALL_GOALS!r} stands for all of them at once, so it cannot name one")
        for key, valid in (("goal", self.goal_names), ("later", self.goal_names), ("rewards", self.goals)):
            with located(key):
                for stranger in (name for name in getattr(self, key) if name not in valid):
                    raise unknown("goal", stranger, valid)
        if len(set(self.goal)) < len(self.goal):
            raise SimmelError("goal: lists a goal twice")
        return self

    @model_validator(mode="after")
    def _can_plan(self) -> Self:
        for key in ("depth", "later", "flies"):
            if not self.every and getattr(self, key) not in (1, {}, False):
                raise SimmelError(f"{key}: needs `every`, since without it the agent pushes only once")
        if self.every and self.lookahead and self.lookahead <= self.every * (self.depth - 1):
            raise SimmelError(f"lookahead: {self.lookahead:g} s is over before the last of {self.depth} pushes")
        if self.plans > MOST_PLANS:
            raise SimmelError(
                f"has {self.plans:,} plans to try at each decision, and the limit is {MOST_PLANS:,}; "
                "lower its directions, levels or depth"
            )
        return self


class Episode(Section):
    """One that was watched before: the model with these changes, and what was seen of it."""

    see: dict[str, Any] = {}
    path: Any = None
    do: dict[str, Any] = {}
    remove: list[str] = []

    @model_validator(mode="after")
    def _seen(self) -> Self:
        if not self.see and self.path is None:
            raise SimmelError("needs `see` or a `path`")
        return self


class Drama(Description):
    """The content of an embodied model's file."""

    kind: Literal["embodied"]  # type: ignore[assignment]
    agents: Annotated[dict[str, Agent], Field(min_length=1, max_length=MOST_AGENTS)]
    until: str | None = None
    earlier: Annotated[list[Episode], Field(max_length=MOST_TRIALS)] = []  # type: ignore[assignment]

    @model_validator(mode="after")
    def _can_act(self) -> Self:
        if self.dimension != 2:
            raise SimmelError("gravity: agents act only in the plane, so it has two numbers")
        for key in self.model_fields_set.intersection(("priors", "recording", "events", "sleep", "jolt")):
            raise SimmelError(f"{key}: belongs to a scene without agents")
        for key in self.senses.model_fields_set - {"position"}:
            raise SimmelError(f"senses.{key}: only positions are read from the path of an agent")
        for name, agent in self.agents.items():
            with located("agents"):
                if name not in self.movers:
                    raise unknown("movable body", name, self.movers)
            if agent.figure and not self.bodies[name].circle:
                raise SimmelError(f"agents.{name}.figure: only a circle can be drawn as something else")
            for goal in (goal for goal, time in agent.later.items() if time >= self.duration):
                raise SimmelError(f"agents.{name}.later.{goal}: the scene ends at {self.duration:g} s, before then")
        return self
