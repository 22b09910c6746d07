"""An agent that plans on its beliefs, and so may go out of its way to look.

Its plan is an ordinary one, in a problem whose states are the objective ones and then each doubt with each belief.
"""

import dataclasses
import functools
import operator
from collections.abc import Sequence

import numpy as np

from simmel.core.expressions import Values
from simmel.minds.aims import Aims
from simmel.minds.knowing.beliefs import Beliefs, corners, given_that
from simmel.minds.knowing.doubts import Doubts, extended
from simmel.minds.planning.mind import Mind
from simmel.minds.problem import Problem, Reals, check_size
from simmel.minds.traits import Traits, distinct


class Outlook:
    """The problem as the agent sees it, under each initial belief.

    With `interpolate`, plans are made for the beliefs of a grid with that many steps, and mixed.
    """

    def __init__(self, doubts: Doubts, beliefs: Beliefs, interpolate: int | None, *, omniscient: bool) -> None:
        self.doubts, self.beliefs, self._interpolate = doubts, beliefs, interpolate
        self._worlds = np.array(list(map(doubts.world_of, doubts.base.starts)) * 2)
        self.knowing = np.repeat([omniscient, True], len(doubts.base.starts))
        """For each of the observer's starts, whether the agent knows the world."""

    def at_first(self, starts: Values, beliefs: Values) -> Reals:
        """The belief before any look, with worlds on a last axis."""
        truth = np.eye(len(self.doubts.worlds))[self._worlds[starts]]
        return np.where(self.knowing[starts, None], truth, self.beliefs.table[beliefs])

    def now(self, starts: Values, states: Values, beliefs: Values) -> Reals:
        """The belief in some of the observer's states."""
        doubts, worlds = self.doubts, self._worlds[starts]
        possible = np.concatenate([np.eye(len(doubts.worlds), dtype=bool), doubts.possible])
        rows = np.where(doubts.doubt[states] < 0, worlds, len(doubts.worlds) + doubts.doubt[states])
        return given_that(self.beliefs.table[beliefs], possible[rows])

    @functools.cached_property
    def _mixture(self) -> tuple[Reals, Values, Reals]:
        """The beliefs that are planned for; and by corner, doubt and initial belief, which to take and how much."""
        table, possible = self.beliefs.table, self.doubts.possible
        if self._interpolate is None:
            shape = 1, len(possible), len(table)
            return table, np.indices(shape)[2], np.ones(shape)
        sets, which = np.unique(possible, axis=0, return_inverse=True)
        points, weights = corners(given_that(table, sets[:, None]), self._interpolate)
        planned, picks = np.unique(points.reshape(-1, table.shape[1]), axis=0, return_inverse=True)
        return (
            planned,
            picks.reshape(weights.shape)[which].transpose(2, 0, 1).copy(),
            weights[which].transpose(2, 0, 1).copy(),
        )

    def places(self, states: Values, beliefs: Values) -> list[tuple[Values, Reals]]:
        """The agent's own states that stand for these of the observer, each with its weight."""
        doubt = self.doubts.doubt[states]
        if (doubt < 0).all():
            return [(states, np.ones(()))]
        (planned, picks, weights), pair = self._mixture, doubt * len(self.beliefs.table) + beliefs
        first = self.doubts.base.size + doubt * len(planned)
        return [
            (np.where(doubt < 0, states, first + pick.take(pair)), weight.take(pair))
            for pick, weight in zip(picks, weights, strict=True)
        ]

    @functools.cached_property
    def _held(self) -> Reals:
        """By doubt, planned belief and world."""
        return given_that(self._mixture[0], self.doubts.possible[:, None])

    @functools.cached_property
    def problem(self) -> Problem:
        """An outcome's chance is tilted by how much of the belief lies in the worlds that it leaves."""
        doubts, base, count = self.doubts, self.doubts.base, len(self._mixture[0])
        size, each = base.size + len(doubts.numbers) * count, np.arange(count)
        check_size(size, len(base.actions), len(doubts.worlds))
        rows = [
            (*own[:4], doubts.numbers.get(own.after, -1), own.after[0][1], own.after[0][0]) for own in doubts.outcomes
        ]
        table = np.array(rows).reshape(-1, 7).T[:, :, None]
        (doubt, action, _, bundle, after, state, world), chance = table.astype(int), table[2]
        left = np.where(after < 0, world == np.arange(len(doubts.worlds)), doubts.possible[after[:, 0]])
        tilted = chance * (self._held[doubt[:, 0]] * left[:, None]).sum(axis=2)
        afters = np.where(after < 0, state, base.size + after * count + each)
        columns = np.broadcast_arrays(base.size + doubt * count + each, action, afters, bundle, tilted)
        return extended(base, size, *(column[tilted > 0] for column in columns))

    def each_state(self, objective: Values) -> Values:
        """Extend to the agent's own states, on the last axis, something that all the worlds of a doubt share."""
        firsts = np.array([doubt[0][1] for doubt in self.doubts.numbers], int).repeat(len(self._mixture[0]))
        return np.concatenate([objective, objective[..., firsts]], axis=-1)

    @functools.cached_property
    def in_vain(self) -> Values:
        """By destination and own state, whether the agent is sure of being in a world that never offered it.

        It stops there. So the search for what may not exist has a finite cost, and follows the usual trade-offs.
        """
        doubts, base = self.doubts, self.doubts.base
        destinations = doubts.aims.destinations
        absent = np.zeros(destinations.shape, bool)
        for start in base.starts:
            reached = base.steps_from(np.array([start.state]), base.size) >= 0
            absent |= reached & ~destinations[:, reached].any(axis=1, keepdims=True)
        states = doubts.objective[doubts.states]
        hoped = ((self._held > 0) & ~absent[:, states][:, :, None]).any(axis=3)
        return np.concatenate([absent, ~hoped.reshape(len(absent), -1)], axis=1)


class Believer(Mind):
    """A mind in the observer's problem, which takes the worth of its actions from the agent's own."""

    def __init__(self, problem: Problem, aims: Aims, traits: Traits, discount: float, outlook: Outlook) -> None:
        super().__init__(problem, aims, traits, discount)
        self.outlook = outlook
        self._belief = np.broadcast_to(np.asarray(traits.columns.get("belief", 0), np.intp), len(self.traits))

    @functools.cached_property
    def _in_vain(self) -> Values | None:
        """With a discount the agent can give up in any case."""
        return self.outlook.in_vain if self.discount == 1 and self.outlook.in_vain.any() else None

    @functools.cached_property
    def own(self) -> Mind:
        ends = self.outlook.each_state(self.outlook.doubts.aims.destinations)
        aims = dataclasses.replace(self.aims, destinations=ends if self._in_vain is None else ends | self._in_vain)
        return Mind(self.outlook.problem, aims, self.traits, self.discount)

    def hopeless(self, states: Values, traits: Values, aims: Values) -> Values:
        if self.discount < 1:
            return np.zeros(np.broadcast_shapes(states.shape, traits.shape, aims.shape), bool)
        places = [place for place, _ in self.outlook.places(states, self._belief[traits])]
        lost = [self.own.hopeless(place, traits, aims) | self._stops(place, aims) for place in places]
        return np.asarray(np.logical_and.reduce(lost))

    def persistent(self) -> Mind:
        """It may hope for what is truly out of reach."""
        return self

    def _stops(self, places: Values, aims: Values) -> Values:
        return np.zeros((), bool) if self._in_vain is None else self._in_vain[self.aims.heading[aims], places]

    def worth(self, states: Values, traits: Values, aims: Values, values: Reals | None = None) -> Reals:
        places = self.outlook.places(states, self._belief[traits])
        if len(places) == 1:
            total = self.own.worth(places[0][0], traits, aims, values)
        else:
            parts = (np.maximum(weight, 1e-300) * self.own.worth(own, traits, aims, values) for own, weight in places)
            total = functools.reduce(operator.iadd, parts)
        return total if self._in_vain is None else np.where(self.hopeless(states, traits, aims), -np.inf, total)

    @functools.cached_property
    def _but_for_belief(self) -> tuple[Values, Values]:
        """One of each set of trait hypotheses that differ only in belief, and the set of each hypothesis."""
        columns = [own for name, own in self.traits.columns.items() if name != "belief" and len(own) > 1]
        _, firsts, sets = distinct(np.array(columns).reshape(len(columns), len(self.traits)))
        return firsts, sets

    def stand_in(self, state: int) -> int:
        """The agent cannot tell the states of one doubt apart."""
        doubts = self.outlook.doubts
        return state if state < doubts.base.size else int(doubts.states[doubts.doubt[state]].max())

    def log_policies(self, states: Sequence[int], traits: Values) -> Sequence[Reals]:
        """Where the agent knows the world, hypotheses that differ only in its initial belief share the work."""
        (firsts, sets), size = self._but_for_belief, self.outlook.doubts.base.size
        known, each = [state for state in states if state < size], super().log_policies
        found = dict(zip(known, each(known, firsts), strict=True))
        return [
            found[state].take(sets[traits], axis=1) if state < size else each([state], traits)[0] for state in states
        ]
