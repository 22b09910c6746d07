"""A short-sighted agent: it plans some steps ahead, and guesses at the rest.

With a depth of d, Q is the utility of an action and of the best d - 1 after it, plus the guess for where they lead.
That is d sweeps of value iteration from the guess, so the model is exact. The budget follows Alanqary et al. (2021),
whose agent searches for a negative binomial number of nodes.
"""

import dataclasses
import functools
import math
from numbers import Real

import numpy as np

from simmel.core.errors import SimmelError, brief
from simmel.core.expressions import Values
from simmel.core.running import checkpoint
from simmel.minds import planner
from simmel.minds.aims import Aims
from simmel.minds.grid import Grid
from simmel.minds.maps import DIRECTIONS
from simmel.minds.mind import MOST_VALUES, Mind
from simmel.minds.problem import Problem, Reals
from simmel.minds.setting import Setting
from simmel.minds.traits import Traits

_LONGEST = 6
"""A random depth stops at this many times its mean, which fewer than 1 in 10,000 would pass."""


class ShortSighted(Mind):
    """`values` still says what can truly be reached, so a goal is ruled out only if it is lost from the start."""

    def __init__(self, setting: Setting, aims: Aims, traits: Traits) -> None:
        super().__init__(setting.problem, aims, traits, setting.description.discount)
        self._setting = setting

    @functools.cached_property
    def depths(self) -> Reals:
        """P(depth), by depth from 1 and by trait hypothesis."""
        means = self.traits.columns["lookahead"]
        chances = _random_depths(means) if self._setting.description.budget == "random" else _fixed_depths(means)
        return np.broadcast_to(chances, (len(chances), len(self.traits)))

    @functools.cached_property
    def foreseen(self) -> list[Reals]:
        """`values` as they seem with 0, 1, 2... steps of planning, for as long as more steps change them."""
        problem, grid = self.problem, self._setting.grid
        guess = _ignoring_doors(self, grid) if grid else _guessed(self._setting)[:, :, None]
        found = [np.where(self.aims.destinations[:, :, None], 0, np.broadcast_to(guess, self.values.shape))]
        tables = problem.successors, problem.chances, problem.bundles, np.ascontiguousarray(self.utilities)
        while len(found) < len(self.depths):
            if (len(found) + 1) * found[0].size > MOST_VALUES:
                raise SimmelError(
                    f"lookahead: the state space is too large: {len(self.depths):,} depths x {found[0].size:,} values "
                    f"pass the limit of {MOST_VALUES:,}. Look less far ahead"
                )
            deeper = planner.sweep(*tables, self.discount, self.aims.destinations, found[-1])
            if np.array_equal(deeper, found[-1]):
                break
            found.append(deeper)
            checkpoint()
        return found

    def log_choice(self, states: Values, traits: Values, aims: Values, values: Reals | None = None) -> Reals:
        """The mixture over depths."""
        total: Reals = np.full((), -np.inf)
        for depth, seeming in enumerate(self.foreseen):
            chances = self.depths[depth:].sum(axis=0) if depth == len(self.foreseen) - 1 else self.depths[depth]
            if chances.any():
                total = np.logaddexp(total, np.log(chances[traits]) + super().log_choice(states, traits, aims, seeming))
        return total


def _fixed_depths(means: Reals) -> Reals:
    """A fraction is the chance of looking one step further."""
    depths = np.arange(1, math.ceil(means.max()) + 1)[:, None]
    return np.asarray(np.maximum(0, 1 - np.abs(depths - means)))


def _random_depths(means: Reals) -> Reals:
    """One step, and a negative binomial number more: the search goes on until it has twice felt like stopping."""
    more, going_on = np.arange(math.ceil(_LONGEST * means.max()))[:, None], (means - 1) / (means + 1)
    chances = (more + 1) * going_on**more * (more < _LONGEST * means)
    return np.asarray(chances / chances.sum(axis=0))


def _ignoring_doors(mind: Mind, grid: Grid) -> Reals:
    """The value of walking straight to each destination, as if only walls and fences could be in the way."""
    cells = grid.numbers[1:-1, 1:-1].ravel()[mind.problem.facts.looks]
    ends, guesses = np.arange(grid.count + 1)[None] == grid.count, []
    for destination in mind.aims.destinations:
        aims = dataclasses.replace(mind.aims, destinations=ends)
        guesses.append(Mind(_walk(mind.problem, grid, cells, destination), aims, mind.traits, mind.discount).values[0])
    return np.array(guesses)[:, cells]


def _walk(problem: Problem, grid: Grid, cells: Values, destination: Values) -> Problem:
    """A state for each cell and one for the end. Any world's moves are open, and any action that can ever arrive."""
    steps = np.zeros((2, len(grid.costs), len(problem.payoffs)))
    for index, name in enumerate(grid.costs):
        steps[:, index, problem.payoffs.index(f"cost.{name}")] = -1, -math.sqrt(2)
    moves = [(world, way) for world in range(len(grid.solid)) for way in grid.neighbours]
    successors, bundles = np.full((2, grid.count + 1, len(moves) + len(problem.actions), 1), -1, np.int32)
    for index, (world, way) in enumerate(moves):
        ahead = grid.neighbours[way][:-1]
        successors[:-1, index, 0] = np.where(grid.solid[world, ahead], -1, ahead)
        bundles[:-1, index, 0] = len(problem.amounts) + all(DIRECTIONS[way]) * len(grid.costs) + grid.terrain[world]
    arriving = (problem.successors >= 0) & destination[problem.successors] & ~destination[:, None, None]
    state, action, outcome = np.nonzero(arriving)
    place = cells[state], len(moves) + action, 0
    successors[place], bundles[place] = grid.count, problem.bundles[state, action, outcome]
    amounts = np.vstack([problem.amounts, *steps])
    return dataclasses.replace(
        problem, successors=successors, chances=np.ones(successors.shape), bundles=bundles, amounts=amounts
    )


def _guessed(setting: Setting) -> Reals:
    """By destination and state, minus the cost that a Python problem's `guess` expects is still to pay."""
    given, facts, aims = setting.description.problem, setting.problem.facts, setting.aims
    if not hasattr(given, "guess"):
        return np.zeros(aims.destinations.shape)
    costs = [[given.guess(state, name) for state in facts.states] for name in (*aims.goals, *aims.subgoals[1:])]  # type: ignore[attr-defined]
    for cost in (cost for row in costs for cost in row if not isinstance(cost, Real) or math.isnan(cost)):
        raise SimmelError(f"problem: guess must give a number, not {brief(cost)}")
    return np.asarray(np.clip(-np.array(costs, float), planner.HOPELESS, -planner.HOPELESS)[:, facts.looks])
