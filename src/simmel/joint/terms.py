"""What an expression can ask about agents, beyond what it can ask about any scene."""

from collections.abc import Iterable, Mapping
from typing import Any, Protocol, cast

import numpy as np

from simmel.core.errors import SimmelError, brief, unknown
from simmel.core.expressions import Expression, Term, Values, compared_texts
from simmel.joint.description import Drama
from simmel.joint.ways import Walls
from simmel.physics.outcomes.terms import Ending, Outcomes

DEEDS = ("effort", "push", "aim", "done")
TRAITS = ("goal", "cost", "beta")
_OF_PAIRS = ("sees", "route")


class Moment(Ending, Protocol):
    """The state of some runs. `drawn` has the agents' traits."""

    def deed(self, agent: str, name: str) -> Values: ...
    def clearance(self, body: str) -> float: ...
    def walls(self, *, opaque: bool, besides: Iterable[str]) -> Walls: ...


def reward(agent: str, goal: str) -> str:
    return str(Term("reward", None, (agent, goal)))


def is_trait(term: Term) -> bool:
    return term.attribute in TRAITS or (term.name == "reward" and term.arguments is not None)


class Terms(Outcomes):
    """The reader of an embodied model's expressions."""

    @property
    def _drama(self) -> Drama:
        return cast(Drama, self._description)

    def read(self, text: str) -> Expression:
        expression = super().read(text)
        for term, texts in compared_texts(text):
            name, _, key = term.partition(".")
            for stranger in set(texts) - set(valid := self._drama.agents[name].goal_names) if key == "goal" else ():
                raise unknown(f"goal of {name}:", stranger, valid)
        return expression

    def terms_in(self, expressions: Iterable[Expression]) -> list[Term]:
        return self._definitions.terms(expressions)

    def _value(self, end: Ending, known: Mapping[str, Any], term: Term) -> Any:
        now = cast(Moment, end)
        if term.attribute == "goal":
            return np.array(self._drama.agents[term.name].goal_names)[known[str(term)].astype(int)]
        if is_trait(term):
            return known[str(term)]
        if term.attribute in DEEDS:
            return now.deed(term.name, str(term.attribute))
        if term.arguments and term.name in _OF_PAIRS:
            return _between(now, term.name, str(term.arguments[0]), str(term.arguments[1]))
        return super()._value(end, known, term)

    def _pairs(self, term: Term) -> list[tuple[str, str]]:
        return [] if term.name in ("reward", *_OF_PAIRS) else super()._pairs(term)

    def _check(self, term: Term) -> None:
        if term.attribute in DEEDS + TRAITS:
            self._check_agent(term.name, str(term.attribute))
        elif is_trait(term):
            agent, goal = _two(term, "agent, goal")
            self._check_agent(agent, "reward")
            if goal not in self._drama.agents[agent].goals:
                raise unknown(f"goal of {agent}:", goal, self._drama.agents[agent].goals)
        elif term.arguments is not None and term.name in _OF_PAIRS:
            for name, valid in zip(_two(term, "movable body, thing"), (self._movers, self._drama.things), strict=True):
                if name not in valid:
                    raise unknown("movable body" if valid is self._movers else "thing", name, valid)
        else:
            super()._check(term)

    def _check_agent(self, name: str, key: str) -> None:
        if name not in self._drama.agents:
            raise unknown("agent", name, self._drama.agents)
        agent = self._drama.agents[name]
        if key not in DEEDS and agent.moves is not None:
            raise SimmelError(f"{name} follows its moves, so it has no {key}")
        if key == "beta" and agent.beta is None:
            raise SimmelError(f"{name} has no beta: it always takes the best push")


def _two(term: Term, roles: str) -> tuple[str, str]:
    if term.arguments is None or len(term.arguments) != 2:
        raise SimmelError(f"{brief(str(term))} should be {term.name}({roles})")
    return str(term.arguments[0]), str(term.arguments[1])


def _between(now: Moment, relation: str, first: str, second: str) -> Values:
    """Nothing sees a removed body, and the route to one is not a number."""
    a, b = (now.body(name, "x") + 1j * now.body(name, "y") for name in (first, second))
    walls = now.walls(opaque=relation == "sees", besides=[second])
    if relation == "sees":
        return np.asarray(walls.clear(a, b) & np.isfinite(a + b))
    return walls.route(a, b, now.clearance(first))
