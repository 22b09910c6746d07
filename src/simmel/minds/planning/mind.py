"""The principle of rationality: what an agent would do in each state, under each hypothesis about it."""

import functools
import math
from collections.abc import Sequence

import numpy as np

from simmel.core.choice import log_softmax
from simmel.core.errors import SimmelError
from simmel.core.expressions import Values
from simmel.core.running import checkpoint, progress
from simmel.minds.aims import Aims
from simmel.minds.planning import planner, search
from simmel.minds.planning.planner import HOPELESS
from simmel.minds.problem import Problem, Reals
from simmel.minds.traits import Traits, distinct

MOST_VALUES = 100_000_000
"""The limit on states x destinations x hypotheses about costs and rewards. Each takes 8 bytes."""
_BLOCK = 64
"""Hypotheses that are solved side by side."""
_UPDATES_PER_CALL = 2_000_000
_MOST_SWEEPS = 100_000


class Mind:
    """A policy for each trait hypothesis and each aim.

    P(action) is proportional to exp(beta x Q), where Q is the utility of taking it and acting best from then on.
    """

    def __init__(self, problem: Problem, aims: Aims, traits: Traits, discount: float) -> None:
        self.problem, self.aims, self.traits, self.discount = problem, aims, traits, discount
        self.worths = traits.worth(problem.payoffs)
        self.taste: Values = np.zeros(len(traits), np.intp)
        """For each trait hypothesis, its column of `worths`. Those that differ only in rationality share one."""
        if self.worths.shape[1] > 1:
            self.worths, _, self.taste = distinct(self.worths)
        self.utilities = problem.amounts @ self.worths

    @property
    def shape(self) -> tuple[int, int, int]:
        """Of `values`, unless they are too many."""
        shape = len(self.aims.destinations), self.problem.size, self.utilities.shape[1]
        if math.prod(shape) > MOST_VALUES:
            raise SimmelError(
                "the state space is too large: {:,} goals and subgoals x {:,} states x {:,} combinations of costs and "
                "rewards pass the limit of {:,}".format(*shape, MOST_VALUES)
            )
        return shape

    @functools.cached_property
    def values(self) -> Reals:
        """By destination, state and taste."""
        problem, destinations, shape = self.problem, self.aims.destinations, self.shape
        if shape[2] == problem.successors.shape[2] == self.discount == 1 and self.utilities.max(initial=0) <= 0:
            return self._least_costs()
        values, links = np.empty(shape), planner.predecessors(problem.successors)
        with progress("Planning", shape[0] * shape[2]) as advance:
            for start in range(0, shape[2], _BLOCK):
                utilities = np.ascontiguousarray(self.utilities[:, start : start + _BLOCK])
                for ends, table in zip(destinations, values, strict=True):
                    table[:, start : start + _BLOCK] = self._solve(ends, utilities, links)
                    advance(utilities.shape[1])
        return values

    def _least_costs(self) -> Reals:
        problem, destinations = self.problem, self.aims.destinations
        values, links = np.empty(destinations.shape), search.links(problem.successors, problem.bundles, self.utilities)
        size = max(1, _UPDATES_PER_CALL // problem.size)
        for first in range(0, len(values), size):
            search.spread(*links, destinations[first : first + size], HOPELESS, values[first : first + size])
            checkpoint()
        return values[:, :, None]

    def _solve(self, ends: Values, utilities: Reals, links: tuple[Values, Values]) -> Reals:
        """Without discount the agent must reach its goal, so values spread from there. With it, it may give up."""
        problem, width = self.problem, utilities.shape[1]
        values = np.zeros((problem.size, width))
        waiting = ends.copy() if self.discount == 1 else np.ones(problem.size, bool)
        if self.discount == 1:
            values[~ends] = HOPELESS
        else:  # from below, a value is found as soon as news of the goal arrives; from above, only in the limit
            acts = (problem.successors[:, :, 0] >= 0).any(axis=1)
            values[acts & ~ends] = np.maximum(utilities.min(axis=0, initial=0) / (1 - self.discount), HOPELESS)
        budget = max(problem.size, _UPDATES_PER_CALL // width)
        tables = problem.successors, problem.chances, problem.bundles
        for _ in range(1 + _MOST_SWEEPS * problem.size // budget):
            if planner.iterate(*tables, utilities, self.discount, *links, ends, values, waiting, budget):
                return values
            checkpoint()
        raise SimmelError("the agent's plan never settles: it can collect a reward for ever. Set a discount below 1")

    def hopeless(self, states: Values, traits: Values, aims: Values) -> Values:
        """Whether the aim's destination is out of reach. The arguments broadcast together, here and below."""
        return np.asarray(self.values[self.aims.heading[aims], states, self.taste[traits]] <= HOPELESS * (1 - 1e-9))

    def worth(self, states: Values, traits: Values, aims: Values, values: Reals | None = None) -> Reals:
        """Q, with actions on a first axis. It is minus infinity for one that is not available or forfeits the goal."""
        problem, values = self.problem, self.values if values is None else values
        cases = np.empty((3, *np.broadcast_shapes(states.shape, traits.shape, aims.shape)), np.int32)
        cases[0], cases[1], cases[2] = self.aims.heading[aims], states, self.taste[traits]
        tables = problem.successors, problem.chances, problem.bundles, self.utilities
        found = planner.worth(*tables, self.discount, values, cases.reshape(3, -1))
        return found.reshape(len(found), *cases.shape[1:])

    def stand_in(self, state: int) -> int:
        """A state with the same policy, under every hypothesis."""
        return state

    def log_policies(self, states: Sequence[int], traits: Values) -> Sequence[Reals]:
        """For each state, `log_policy` by action, trait hypothesis and aim."""
        aims = np.arange(len(self.aims))
        return list(self.log_policy(np.array(states, int)[:, None, None], traits[None, :, None], aims).swapaxes(0, 1))

    def log_policy(self, states: Values, traits: Values, aims: Values) -> Reals:
        """Log P(action), with actions on a first axis. An agent that has arrived does nothing.

        One whose goal is lost wanders at random. With chance `slip` any agent takes some available action at random,
        and with chance `stall` it stays where it is.
        """
        with np.errstate(divide="ignore", invalid="ignore"):
            policy = self.log_choice(states, traits, aims)
            if (slip := self.traits.of("slip", traits)).any():
                policy = np.logaddexp(np.log1p(-slip) + policy, np.log(slip) + self._at_random(states))
            if (stall := self.traits.of("stall", traits)).any():
                policy = policy + np.log1p(-stall)
                policy[self._stay] = np.logaddexp(policy[self._stay], np.log(stall))
        return np.where(self.aims.arrived(aims, states), -np.inf, policy)

    def log_choice(self, states: Values, traits: Values, aims: Values, values: Reals | None = None) -> Reals:
        """The policy before any slip, of an agent that goes by these values."""
        worth = self.worth(states, traits, aims, values)
        choice, hopeful = log_softmax(worth, self.traits.of("beta", traits)), worth.max(axis=0) > -np.inf
        return choice if hopeful.all() else np.where(hopeful, choice, self._at_random(states))

    def _at_random(self, states: Values) -> Reals:
        available = np.moveaxis(self.problem.successors[states, :, 0], -1, 0) >= 0
        return np.where(available, -np.log(available.sum(axis=0)), -np.inf)

    @property
    def _stay(self) -> int:
        if "stay" not in self.problem.actions:
            raise SimmelError('stall: the agent has no action "stay"')
        return self.problem.actions.index("stay")

    def next_moves(self, states: Values, traits: Values, aims: Values, gives_up: Values) -> Reals:
        """For each of a list of cases, the probability of each action and then of none.

        Where `gives_up`, an agent whose goal is lost stops instead of wandering.
        """
        policy = np.exp(self.log_policy(states, traits, aims)) * ~(gives_up & self.hopeless(states, traits, aims))
        return np.vstack([policy, ~policy.any(axis=0)]).T

    def turns(self, starts: Values, aims: Values) -> Reals:
        """For each of a list of cases, the probability of each aim once the agent has had its chance to switch."""
        if not self.aims.switch:
            return np.asarray(aims[:, None] == np.arange(len(self.aims)), float)
        return np.asarray(self.switches[starts, aims])

    @functools.cached_property
    def switches(self) -> Reals:
        """By start, from each goal to each."""
        return np.array([self.aims.switches(prior[0]) for prior in self.prior])

    def persistent(self) -> "Mind":
        """A mind whose values say what is out of reach. With a discount they do not, since the agent may give up."""
        if self.discount == 1:
            return self
        return Mind(self.problem, self.aims, self.traits.setting(dict.fromkeys(self.problem.payoffs, 0.0)), 1)

    @functools.cached_property
    def _within_reach(self) -> Reals:
        starts = np.array([start.state for start in self.problem.starts])[:, None, None]
        traits, aims = np.arange(len(self.traits))[:, None], np.arange(len(self.aims))
        hopeless = self.persistent().hopeless
        lost = hopeless(starts, traits, aims)
        return np.asarray(
            self.aims.prior * ~(lost | hopeless(starts, traits, self.aims.then) if self.aims.subgoals else lost)
        )

    @property
    def is_lost(self) -> bool:
        """Whether no aim at all is within reach."""
        return not self._within_reach[[start.chance > 0 for start in self.problem.starts]].any()

    @functools.cached_property
    def prior(self) -> Reals:
        """P(aim | start, traits), in which an aim that is out of reach has no share, unless they all are."""
        prior = self._within_reach + self.is_lost * self.aims.prior
        totals = prior.sum(axis=-1, keepdims=True)
        return np.asarray(np.divide(prior, totals, out=np.zeros_like(prior), where=totals > 0))
