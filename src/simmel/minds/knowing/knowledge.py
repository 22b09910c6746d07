"""What an agent file says about knowledge: the keys `belief`, `knows`, `sight`, `interpolate` and `theory`."""

import dataclasses
from collections.abc import Hashable, Sequence
from typing import Any, cast

from simmel.core.errors import SimmelError, brief, located, unknown
from simmel.minds.aims import Aims
from simmel.minds.custom import CustomFacts
from simmel.minds.description import Description
from simmel.minds.grids.grid import Grid
from simmel.minds.grids.grid_problem import GridFacts
from simmel.minds.knowing.beliefs import Beliefs
from simmel.minds.knowing.believer import Outlook
from simmel.minds.knowing.doubts import Doubts, Senses
from simmel.minds.knowing.sight import Glances, Sight
from simmel.minds.problem import Problem

_IGNORED = {"goals only": "reward.", "no cost": "cost."}
"""The payoffs that a lesser theory of mind leaves out."""


def lesioned(description: Description, problem: Problem) -> tuple[Description, Problem]:
    """Without rewards, or without costs, a discount would only bring them back under another name."""
    if description.theory not in _IGNORED:
        return description, problem
    kept = [not name.startswith(_IGNORED[description.theory]) for name in problem.payoffs]
    return description.model_copy(update={"discount": 1.0}), dataclasses.replace(
        problem, amounts=problem.amounts * kept
    )


def outlook_of(description: Description, grid: Grid | None, problem: Problem, aims: Aims) -> Outlook | None:
    """None if the file has neither `belief` nor `knows`, so that the agent simply knows the world."""
    if description.belief is None and description.knows is None:
        for key in (key for key in ("sight", "interpolate") if getattr(description, key) is not None):
            raise SimmelError(f"{key}: is for an agent that may not know the world, so it needs `belief` or `knows`")
        return None
    key = "knows" if description.belief is None else "belief"
    worlds = list(dict.fromkeys(str(start.variables.get("world")) for start in problem.starts))
    if len(worlds) < 2:
        raise SimmelError(f"{key}: needs two or more possible worlds")
    if description.lookahead:
        raise SimmelError(f"{key}: an agent with a lookahead has to know the world")
    with located("belief"):
        beliefs = Beliefs.read(description.belief, worlds, description.parameters)
    if description.interpolate and len(beliefs.table) * len(worlds) ** 2 > 10_000_000:
        raise SimmelError("interpolate: there are too many worlds and beliefs; plan exactly instead")
    senses: Senses = (
        Sight(grid, cast(GridFacts, problem.facts).arrangements) if grid else _Percepts(description.problem, problem)
    )
    omniscient = description.theory in ("goals only", "true belief")
    return Outlook(Doubts(problem, aims, senses, worlds), beliefs, description.interpolate, omniscient=omniscient)


def observed(description: Description, outlook: Outlook) -> tuple[Problem, Aims]:
    """The observer's problem, and the aims in its states."""
    doubts = outlook.doubts
    aims = dataclasses.replace(doubts.aims, destinations=doubts.aims.destinations[:, doubts.objective])
    return doubts.problem(description.knows or 0, outlook.knowing), aims


def set_belief(key: str, value: Any, description: Description, outlook: Outlook | None) -> Any:
    """The file's `belief` once `do` has set it to one belief, or to one of the named alternatives."""
    if outlook is None:
        raise SimmelError(f"{key}: this agent always knows the world. To set it, put `knows = true` in the file")
    beliefs = outlook.beliefs
    if isinstance(value, str) and value in beliefs.names:
        return {value: description.belief[value]}
    if isinstance(value, str) and value not in beliefs.worlds:
        raise unknown("belief", value, [*beliefs.names, *beliefs.worlds])
    with located("belief"):
        if len(Beliefs.read(value, beliefs.worlds, description.parameters).table) > 1:
            raise SimmelError(f"must be set to a single belief, not {brief(value)}")
    return {"as set": value} if beliefs.names else value


class _Percepts:
    """The senses of a Python problem: its `percept(state)`."""

    def __init__(self, given: Any, problem: Problem) -> None:
        if not hasattr(given, "percept"):
            raise SimmelError("problem: needs a method percept(state), since the agent may not know the world")
        self._given, self._states = given, cast(CustomFacts, problem.facts).states

    def percept(self, state: int) -> Hashable:
        found = self._given.percept(self._states[state])
        if not isinstance(found, Hashable):
            raise SimmelError(f"problem: a percept must be hashable, such as a tuple, not {brief(found)}")
        return found

    def glances(self, states: Sequence[int]) -> Glances:
        return [(1.0, [None] * len(states))]
