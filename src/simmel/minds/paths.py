"""The steps that were watched, and the ways through the problem that agree with them."""

import re
from collections.abc import Callable, Mapping, Sequence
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
    """A step is an action's name, a cell [x, y], or a table with `move`, `cell` and any facts seen after it."""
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
    move, cell = seen.pop("move", None), seen.pop("cell", None)
    actions = [name.lower() for name in problem.actions]
    if move is not None and str(move).strip().lower() not in actions:
        raise unknown("move", move, problem.actions)
    if cell is not None:
        if (
            not isinstance(cell, list | tuple)
            or len(cell) != 2
            or not all(isinstance(n, int | np.integer) for n in cell)
        ):
            raise SimmelError(f"must be a move or a cell [x, y], not {brief(cell)}")
        seen[f"at({cell[0]}, {cell[1]})" if min(cell) >= 0 else "false"] = True
    fits = np.logical_and.reduce([holds(text, value) for text, value in seen.items()]) if seen else None
    return Glimpse(
        step if isinstance(step, str) else brief(step),
        None if move is None else actions.index(str(move).strip().lower()),
        fits,
    )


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
    return "is impossible: no single action leads from the step before to what was seen"
