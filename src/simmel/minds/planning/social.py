"""Social goals, and nested reasoning: each agent plans against the other as it would be one level down."""

import dataclasses
import functools
from typing import cast

import numpy as np

from simmel.core.errors import SimmelError
from simmel.core.expressions import Values
from simmel.core.running import progress
from simmel.minds.aims import Aims
from simmel.minds.description import Description, Other
from simmel.minds.grids.company import SOCIAL_GOALS, Company
from simmel.minds.planning.improving import settled
from simmel.minds.planning.mind import Mind
from simmel.minds.problem import Problem, Reals
from simmel.minds.traits import Traits, priors_of

_NEAR = 10


class Social(Mind):
    """An agent in company. Each step also brings it the stake of the state that the step ends in."""

    @functools.cached_property
    def values(self) -> Reals:
        """A state's stake is counted in its value, which is discounted once more than the stake should be."""
        problem, values = self.problem, np.zeros(self.shape)
        if (self.traits.columns["stall"] == 1).all():  # it never acts on a plan
            return values
        stuck = (problem.successors[:, :, 0] < 0).all(axis=1)
        bonuses = [cast(Company, problem.facts).stakes(goal) / self.discount for goal in self.aims.goals]
        with progress("Planning", values[:, 0].size) as advance:
            for taste, worths in enumerate(self.worths.T):
                own, utilities = dict(zip(problem.payoffs, worths, strict=True)), self.utilities[:, taste].copy()
                chances = np.ascontiguousarray(self._expecting(own.get("expected_stall")).chances[:, 0])
                cooler, times = self._cooler(taste)
                for table, bonus, ends in zip(values, bonuses, self.aims.destinations | stuck, strict=True):
                    stakes, floor = own["care"] * bonus, times * table[:, cooler] if times else None
                    table[:, taste] = settled(problem, chances, utilities, stakes, self.discount, ends, floor)
                    advance(1)
        return values

    def _cooler(self, taste: int) -> tuple[int, float]:
        """An earlier taste that differs only by caring less, and how many times less; 0 times if there is none.

        Its values times that are a good floor, since they are those of this taste with every cost raised to match.
        """
        place = self.problem.payoffs.index("care")
        cares, rest = self.worths[place, : taste + 1], np.delete(self.worths[:, : taste + 1], place, axis=0)
        less = np.flatnonzero((rest == rest[:, -1:]).all(axis=0) & (cares > 0) & (cares < cares[-1]))
        if not len(less) or self.utilities[:, taste].max() > 0:
            return 0, 0.0
        return int(less[-1]), float(cares[-1] / cares[less[-1]])

    def _expecting(self, stall: float | None) -> Problem:
        return self.problem if stall is None else _stalling(self.problem, stall)

    @functools.cached_property
    def _extremes(self) -> list[Mind]:
        """For an other that never stalls, and one that always does. Q for any chance is a mixture of theirs."""
        return [Mind(self._expecting(stall), self.aims, self.traits, self.discount) for stall in (0, 1)]

    def worth(self, states: Values, traits: Values, aims: Values, values: Reals | None = None) -> Reals:
        if "expected_stall" not in self.problem.payoffs:
            return super().worth(states, traits, aims, values)
        going, stalled = (mind.worth(states, traits, aims, self.values) for mind in self._extremes)
        gain = np.subtract(stalled, going, out=np.zeros_like(going), where=going > -np.inf)
        return np.asarray(going + self.traits.of("expected_stall", traits) * gain)

    def hopeless(self, states: Values, traits: Values, aims: Values) -> Values:
        """With a discount there is always something to do."""
        return np.zeros(np.broadcast_shapes(states.shape, traits.shape, aims.shape), bool)

    def persistent(self) -> Mind:
        """A goal of its own is within reach if some moves of the two lead there. A social goal always is."""
        problem, social = self.problem, np.isin(self.aims.goals, SOCIAL_GOALS)
        if social.all():
            return self
        successors, bundles = (table.reshape(problem.size, -1, 1) for table in (problem.successors, problem.bundles))
        lucky = dataclasses.replace(problem, successors=successors, bundles=bundles)
        aims = dataclasses.replace(self.aims, destinations=self.aims.destinations | social[:, None])
        return Mind(lucky, aims, self.traits, self.discount).persistent()


def usual_discount(problem: Problem) -> float:
    """0.9, or on a large map more, so that a stake at the end of the longest walk keeps a third of its worth."""
    facts, steps = cast(Company, problem.facts), 0
    rows, cells = np.divmod([start.state for start in problem.starts], facts.grid.count)
    reached = np.arange(facts.grid.count + 1) == np.union1d(cells, facts.other_cell[rows])[:, None]
    ways = [np.arange(facts.grid.count + 1), *facts.grid.neighbours.values()]
    reached[:, -1] = False
    while not np.array_equal(further := np.any([reached[:, way] for way in ways], axis=0), reached):
        reached, steps = further, steps + 1
    return 1 - 1 / max(steps, _NEAR)


def nested(description: Description, other: Other, problem: Problem, able: Values, aims: Aims) -> Problem:
    """The problem in which the other moves as the agent, at its depth, expects."""
    stay = problem.actions.index("stay")
    shown, expected = [stay], np.ones((problem.size, 1))
    for level in range(description.depth):
        if level:
            shown, expected = list(range(len(problem.actions))), _expected(description, problem, aims)
        after = problem.successors[:, shown]
        after = np.where(after >= 0, after, problem.successors[:, [stay]])
        moves = _reply(other, problem, np.where(able[:, :, None], after.swapaxes(1, 2), -1), expected, description)
        facts = dataclasses.replace(cast(Company, problem.facts), other_choices=moves)
        problem = _stalling(dataclasses.replace(problem, facts=facts), other.stall)
    return problem


def _stalling(problem: Problem, stall: float) -> Problem:
    """The problem in which the other stalls with this chance, and otherwise moves as it chooses."""
    moves = np.ascontiguousarray((1 - stall) * np.asarray(cast(Company, problem.facts).other_choices))
    moves[:, -1] += stall
    return dataclasses.replace(problem, chances=_each_action(moves, len(problem.actions)))


def _reply(other: Other, problem: Problem, successors: Values, expected: Reals, description: Description) -> Reals:
    """By state, the chance that the other chooses each of its moves, when those of the agent are `expected`."""
    assert isinstance(problem.facts, Company)
    view = dataclasses.replace(
        problem,
        actions=(*problem.facts.grid.neighbours, "stay"),
        successors=np.ascontiguousarray(successors),
        chances=_each_action(expected, successors.shape[1]),
        bundles=np.zeros(successors.shape, np.int32),
        amounts=np.zeros((1, 1)),
        payoffs=("care",),
    )
    own = {"care": 1.0, "beta": other.beta, "slip": 0.0, "stall": 0.0}
    first, never = np.zeros(1, int), np.zeros((1, problem.size), bool)
    aims = Aims(("help",), (), never, first, first, first, first, np.ones(1), 0.0)  # a helper has the other's stakes
    mind = Social(view, aims, Traits({}, np.zeros(1)).setting(own), description.discount)
    return np.exp(mind.log_policy(np.arange(problem.size), first, first)).T


def _expected(description: Description, problem: Problem, aims: Aims) -> Reals:
    """By state, the chance of each of the agent's actions, averaged over the priors on its goal and its traits."""
    traits = Traits.every(priors_of(description, problem.payoffs))
    if traits is None:
        raise SimmelError("depth: above 1, every trait needs a number or a short list of values")
    mind, states = Social(problem, aims, traits, description.discount), np.arange(problem.size)
    total = np.zeros((problem.size, len(problem.actions)))
    for trait, aim in np.ndindex(len(traits), len(aims)):
        policy = np.exp(mind.log_policy(states, np.array([trait]), np.array([aim]))).T
        policy[aims.destinations[aim], problem.actions.index("stay")] = 1
        total += np.exp(traits.log_prior[trait]) * aims.prior[aim] * policy
    return total


def _each_action(chances: Reals, actions: int) -> Reals:
    return np.broadcast_to(chances[:, None], (len(chances), actions, chances.shape[1]))
