"""Social goals, and nested reasoning: each agent plans against the other as it would be one level down."""

import dataclasses
import functools
from typing import cast

import numpy as np

from simmel.core.errors import SimmelError
from simmel.core.expressions import Values
from simmel.core.running import progress
from simmel.minds.aims import Aims
from simmel.minds.company import SOCIAL_GOALS, Company
from simmel.minds.description import Description, Other
from simmel.minds.improving import settled
from simmel.minds.mind import Mind
from simmel.minds.problem import Problem, Reals
from simmel.minds.traits import Traits, priors_of


class Social(Mind):
    """An agent in company. Each step also brings it the stake of the state that the step ends in."""

    @functools.cached_property
    def values(self) -> Reals:
        """A state's stake is counted in its value, which is discounted once more than the stake should be."""
        values, cares = np.empty(self.shape), self.worths[self.problem.payoffs.index("care")]
        with progress("Planning", len(values) * len(cares)) as advance:
            for table, goal, ends in zip(values, self.aims.goals, self.aims.destinations, strict=True):
                bonuses = cast(Company, self.problem.facts).stakes(goal) / self.discount
                for taste, care in enumerate(cares):
                    utilities = self.utilities[:, taste].copy()
                    table[:, taste] = settled(self.problem, utilities, care * bonuses, self.discount, ends)
                    advance(1)
        return values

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
        problem = dataclasses.replace(problem, chances=_each_action(moves, len(problem.actions)))
    return problem


def _reply(other: Other, problem: Problem, successors: Values, expected: Reals, description: Description) -> Reals:
    """By state, the chance of each of the other's moves, when those of the agent are `expected`."""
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
    own = {"care": 1.0, "beta": other.beta, "slip": 0.0, "stall": other.stall}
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
