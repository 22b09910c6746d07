"""An embodied model's content, checked and packed, and what `do` means for an agent."""

import functools
import re
from collections.abc import Mapping
from typing import Any, cast

from simmel.core.errors import SimmelError, located, unknown
from simmel.core.expressions import Expression
from simmel.core.priors import Prior
from simmel.joint.description import Agent, Drama
from simmel.joint.terms import Terms, is_trait, reward
from simmel.physics.interventions.edits import settable
from simmel.physics.stage import Stage

_REWARD = re.compile(r"reward\(\s*(\w+)\s*,\s*(\w+)\s*\)")
_KEPT_BY_A_SCRIPT = ("wobble", "figure")


class Cast(Stage):
    """A stage with agents on it."""

    schema, reader = Drama, Terms
    description: Drama
    outcomes: Terms

    def __init__(self, content: Mapping[str, Any], *, at_start: bool = True) -> None:
        super().__init__(content, at_start=at_start)
        self.agents = dict(sorted(self.description.agents.items()))
        self.goals = {
            name: {goal: self._read(f"agents.{name}.goals.{goal}", text) for goal, text in agent.goals.items()}
            for name, agent in self.agents.items()
        }
        self.until = self._read("until", self.description.until) if self.description.until is not None else None

    def _read(self, place: str, text: str) -> Expression:
        with located(place):
            expression = self.outcomes.read(text)
            for term in filter(is_trait, self.outcomes.terms_in([expression])):
                raise SimmelError(f"is about the world, so it cannot depend on {term}")
        return expression

    @property
    def expressions(self) -> list[Expression]:
        """Those that every run needs."""
        return [*(goal for own in self.goals.values() for goal in own.values()), *filter(None, [self.until])]

    @functools.cached_property
    def traits(self) -> dict[str, Prior]:
        """The prior of each term that is a trait. A goal is numbered by its place among the agent's `goal_names`."""
        return {
            term: prior
            for name, agent in self.agents.items()
            for term, prior in (_traits(name, agent) if agent.moves is None else {}).items()
        }

    def edited(self, do: Mapping[str, Any], *, at_start: bool = True) -> "Cast":
        agents, rest = {name: dict(given) for name, given in self.content["agents"].items()}, {}
        for name, value in sorted(do.items(), key=lambda item: ("(" in item[0], not item[0].endswith(".moves"))):
            owner, _, key = name.partition(".")
            if (found := _REWARD.fullmatch(name)) and found[1] in agents:
                agents[found[1]]["rewards"] = {**agents[found[1]].get("rewards", {}), found[2]: value}
            elif owner in agents and key in Agent.model_fields:
                agents[owner] = _with(agents[owner], key, value, keep_later=f"{owner}.later" in do)
            elif owner in agents and name not in (physical := settable(self.description)):
                with located("do"):
                    raise unknown("name", name, [*(f"{owner}.{own}" for own in Agent.model_fields), *physical])
            else:
                rest[name] = value
        with located("do"):
            cast_anew = self if len(rest) == len(do) else Cast({**self.content, "agents": agents})
        return cast(Cast, Stage.edited(cast_anew, rest, at_start=at_start))


def _with(agent: dict[str, Any], key: str, value: Any, *, keep_later: bool) -> dict[str, Any]:
    """Moves take the place of planning, and a goal that is set holds throughout."""
    if key == "moves" and "moves" not in agent:
        agent = {own: given for own, given in agent.items() if own in _KEPT_BY_A_SCRIPT}
    if key == "goal" and not keep_later:
        agent = {own: given for own, given in agent.items() if own != "later"}
    return agent | {key: value}


def _traits(name: str, agent: Agent) -> dict[str, Prior]:
    numbers = tuple(float(agent.goal_names.index(goal)) for goal in agent.goal)
    found = {f"{name}.goal": Prior(numbers, (1 / len(numbers),) * len(numbers)), f"{name}.cost": agent.cost}
    found |= {reward(name, goal): agent.rewards.get(goal, Prior.certain(1)) for goal in agent.goals}
    return found | ({f"{name}.beta": agent.beta} if agent.beta else {})
