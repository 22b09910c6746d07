"""A short-sighted agent: it plans some steps ahead, and guesses at the rest.

With a depth of d, Q is the utility of an action and of the best d - 1 after it, plus the guess for where they lead.
That is d sweeps of value iteration from the guess, so the model is exact. The budget follows Alanqary et al. (2021),
whose agent searches for a negative binomial number of nodes.
"""

import dataclasses
import functools
import math
from numbers import Real
from typing import NamedTuple

import numpy as np

from simmel.core.errors import SimmelError, brief
from simmel.core.expressions import Values
from simmel.core.running import checkpoint
from simmel.minds.aims import Aims
from simmel.minds.grids.grid import Grid
from simmel.minds.grids.maps import DIRECTIONS
from simmel.minds.planning import planner
from simmel.minds.planning.mind import MOST_VALUES, Mind
from simmel.minds.problem import Problem, Reals
from simmel.minds.setting import Setting
from simmel.minds.traits import Traits

_LONGEST = 6
"""A random depth stops at this many times its mean, which fewer than 1 in 10,000 would pass."""
_MARGIN = 8


class Region(NamedTuple):
    """Plans for the states that are `covered`. `mind` has those and all that can be foreseen, by new `numbers`."""

    covered: Values
    margin: int
    numbers: Values
    mind: Mind
    foreseen: list[Reals]


class ShortSighted(Mind):
    """`values` still says what can truly be reached, so a goal is ruled out only if it is lost from the start."""

    def __init__(self, setting: Setting, aims: Aims, traits: Traits) -> None:
        super().__init__(setting.problem, aims, traits, setting.description.discount)
        self._setting = setting
        self._region: Region | None = None

    @functools.cached_property
    def depths(self) -> Reals:
        """P(depth), by depth from 1 and by trait hypothesis."""
        means = self.traits.columns["lookahead"]
        chances = _random_depths(means) if self._setting.description.budget == "random" else _fixed_depths(means)
        return np.broadcast_to(chances, (len(chances), len(self.traits)))

    @functools.cached_property
    def _guess(self) -> Reals:
        """By destination, state and taste."""
        grid = self._setting.grid
        guess = _ignoring_doors(self, grid) if grid else _guessed(self._setting)[:, :, None]
        return np.where(self.aims.destinations[:, :, None], 0, np.broadcast_to(guess, self.shape))

    def _covering(self, states: Values) -> Region:
        """Plans are made only near the states that are asked about, and further out each time that some lie beyond."""
        region = self._region
        if region is None or not region.covered[states].all():
            seeds = np.union1d(states, np.flatnonzero(region.covered)) if region else np.unique(states)
            margin = 2 * region.margin if region else _MARGIN
            away = self.problem.steps_from(seeds, margin + len(self.depths))
            inside = np.flatnonzero(away >= 0)
            numbers = np.zeros(self.problem.size, np.int32)
            numbers[inside] = np.arange(len(inside))
            aims = dataclasses.replace(self.aims, destinations=np.take(self.aims.destinations, inside, axis=1))
            mind = Mind(_part(self.problem, inside, numbers), aims, self.traits, self.discount)
            foreseen = _foreseen(mind, np.take(self._guess, inside, axis=1), len(self.depths))
            region = self._region = Region((away >= 0) & (away <= margin), margin, numbers, mind, foreseen)
        return region

    def log_choice(self, states: Values, traits: Values, aims: Values, values: Reals | None = None) -> Reals:
        """The mixture over depths."""
        total: Reals = np.full((), -np.inf)
        _, _, numbers, mind, foreseen = self._covering(states)
        for depth, seeming in enumerate(foreseen):
            chances = self.depths[depth:].sum(axis=0) if depth == len(foreseen) - 1 else self.depths[depth]
            if chances.any():
                choice = mind.log_choice(numbers[states], traits, aims, seeming)
                total = np.logaddexp(total, np.log(chances[traits]) + choice)
        return total


def _part(problem: Problem, inside: Values, numbers: Values) -> Problem:
    """Only some of the states. A step out of them goes astray, which is too far ahead to be foreseen."""
    after = problem.successors[inside]
    after = np.where(after < 0, after, numbers[after])
    return dataclasses.replace(
        problem, successors=after, chances=problem.chances[inside], bundles=problem.bundles[inside]
    )


def _foreseen(mind: Mind, guess: Reals, depths: int) -> list[Reals]:
    """Values as they seem with 0, 1, 2... steps of planning, for as long as more steps change them."""
    problem, found = mind.problem, [guess]
    tables = problem.successors, problem.chances, problem.bundles, np.ascontiguousarray(mind.utilities)
    while len(found) < depths:
        if (len(found) + 1) * guess.size > MOST_VALUES:
            raise SimmelError(
                f"lookahead: the state space is too large: {depths:,} depths x {guess.size:,} values "
                f"pass the limit of {MOST_VALUES:,}. Look less far ahead"
            )
        deeper = planner.sweep(*tables, mind.discount, mind.aims.destinations, found[-1])
        if np.array_equal(deeper, found[-1]):
            break
        found.append(deeper)
        checkpoint()
    return found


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
    arriving = np.append(destination, False).take(problem.successors)
    arriving[destination] = False
    state, action, outcome = np.unravel_index(np.flatnonzero(arriving), arriving.shape)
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
