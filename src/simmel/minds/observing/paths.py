"""The steps that were watched, and the ways through the problem that agree with them."""

import re
from collections.abc import Callable, Mapping, Sequence
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np

from simmel.core.errors import SimmelError, brief, located, unknown
from simmel.core.expressions import Values
from simmel.minds.description import MOST_STEPS
from simmel.minds.problem import Problem


class Glimpse(NamedTuple):
    """One watched step: its action if that was seen, and the states that fit what was seen after it, if anything."""

    text: str
    action: int | None
    fits: Values | None


class Edge(NamedTuple):
    """One way for a step to have gone."""

    state: int
    action: int
    after: int
    chance: float
    outcome: int


Holds = Callable[[str, Any], Values]
"""The states in which an expression has a value."""


def read_path(path: Any, problem: Problem, holds: Holds) -> list[Glimpse]:
    """A step is an action's name, a cell [x, y], or a table of `move`, `cell`, `other` and facts seen after it."""
    steps = (
        re.findall(r"[^\s,]+", path) if isinstance(path, str) else path.tolist() if hasattr(path, "tolist") else path
    )
    if not isinstance(steps, Sequence) or len(steps) > MOST_STEPS:
        raise SimmelError(f"path: must be a list of up to {MOST_STEPS:,} steps, not {brief(path)}")
    plain = {name: Glimpse(name, index, None) for index, name in enumerate(problem.actions)}
    glimpses = []
    for number, step in enumerate(steps, start=1):
        if isinstance(step, str) and step in plain:
            glimpses.append(plain[step])
            continue
        with located(f"path: step {number}"):
            glimpses.append(_glimpse(step, problem, holds))
    return glimpses


def _glimpse(step: Any, problem: Problem, holds: Holds) -> Glimpse:
    seen = dict(step) if isinstance(step, Mapping) else {"move" if isinstance(step, str) else "cell": step}
    if any(value is None for value in seen.values()):
        raise SimmelError(f"is {brief(step)}; leave out what was not seen, and write {{}} if that is everything")
    for key, term in (("cell", "at"), ("other", "other_at")):
        if key in seen and (key == "cell" or "other_x" in problem.facts.names):
            seen["{}({}, {})".format(term, *_cell(seen.pop(key)))] = True
    action = _action(seen.pop("move"), problem) if "move" in seen else None
    for text in (text for text in seen if not isinstance(text, str)):
        raise SimmelError(f"a step's keys are move, cell and expressions, not {brief(text)}")
    fits = np.logical_and.reduce([holds(text, value) for text, value in seen.items()]) if seen else None
    return Glimpse(step if isinstance(step, str) else brief(step), action, fits)


def _action(move: Any, problem: Problem) -> int:
    """Case and surrounding spaces matter only if they tell two actions apart."""
    if str(move) in problem.actions:
        return problem.actions.index(str(move))
    lowered = [name.lower() for name in problem.actions]
    if lowered.count(name := str(move).strip().lower()) != 1:
        raise unknown("move", move, problem.actions)
    return lowered.index(name)


def _cell(given: Any) -> tuple[int, int]:
    match given.tolist() if isinstance(given, np.ndarray) else given:
        case [x, y] if all(isinstance(n, Integral) and not isinstance(n, bool) and 0 <= int(n) < 2**31 for n in (x, y)):
            return int(x), int(y)
    raise SimmelError(f"must be a move or a cell [x, y] of whole numbers from 0, not {brief(given)}")


def trellis(problem: Problem, states: set[int], glimpses: Sequence[Glimpse]) -> list[list[Edge]]:
    """For each step, every way for it to have gone from these first states, whatever the agent wanted."""
    steps = []
    for number, glimpse in enumerate(glimpses, start=1):
        edges = []
        for state in sorted(states):
            edges += _edges(problem, state, glimpse)
        if not edges:
            raise SimmelError(f"path: step {number} ({glimpse.text}) {_obstacle(problem, min(states), glimpse)}")
        steps.append(edges)
        states = {edge.after for edge in edges}
    return steps


def _edges(problem: Problem, state: int, glimpse: Glimpse) -> list[Edge]:
    edges, fits = [], glimpse.fits
    for action in range(len(problem.actions)) if glimpse.action is None else (glimpse.action,):
        for outcome in range(problem.successors.shape[2]):
            after = problem.successors.item(state, action, outcome)
            if after >= 0 and (fits is None or fits[after]) and problem.chances.item(state, action, outcome):
                edges.append(Edge(state, action, after, problem.chances.item(state, action, outcome), outcome))
    return edges


def _obstacle(problem: Problem, state: int, glimpse: Glimpse) -> str:
    if glimpse.action is not None and problem.successors[state, glimpse.action, 0] < 0:
        return problem.facts.obstacle(state, problem.actions[glimpse.action])
    if glimpse.action is None and glimpse.fits is not None and glimpse.fits[state]:
        return "shows the agent where it already was. The start is not a step, and to wait it needs `stay = true`"
    return "is impossible: no single action leads from the step before to what was seen"
