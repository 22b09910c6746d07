"""Inverse planning: the weight of every hypothesis about an agent, after each step that it was seen to take.

This is the forward algorithm. What it tracks besides the hypotheses is whatever the path leaves open: which world it
is, how chance fell, and what the agent is heading for now. Weights are logarithms, so long paths cannot underflow.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from simmel.core.expressions import Values
from simmel.minds.observing.paths import Edge
from simmel.minds.planning.mind import Mind
from simmel.minds.problem import Reals

Weights = dict[tuple[int, int], Reals]
"""For each start and present state, the log weights by trait hypothesis and aim."""

_POLICY_CELLS = 2_000_000
"""Policies are worked out for this many states x actions x hypotheses at a time."""
_POLICY_CELLS_KEPT = 30_000_000


class Cases(NamedTuple):
    """Hypotheses laid out flat, each with the agent's present state."""

    start: Values
    state: Values
    trait: Values
    aim: Values
    log_weight: Reals

    @classmethod
    def of(cls, weights: Weights) -> "Cases":
        stacked = np.array(list(weights.values()))
        slot, trait, aim = np.indices(stacked.shape).reshape(3, -1)
        start, state = np.array(list(weights)).T[:, slot]
        return cls(start, state, trait, aim, stacked.ravel())

    def where(self, which: Values) -> "Cases":
        return Cases(*(column[which] for column in self))


class Observer:
    """Watches paths of one mind. Policies are kept, so that paths share the work."""

    def __init__(self, mind: Mind) -> None:
        self.mind = mind
        self._policies: dict[int, Reals] = {}

    def first(self, chances: Reals, log_prior: Reals, aim_prior: Reals) -> Weights:
        """The weights before any step, from the priors on starts, on trait hypotheses, and on aims given both."""
        mind = self.mind
        with np.errstate(divide="ignore"):
            return {
                (index, start.state): self._settled(np.log(chance * aim_prior[index]) + log_prior[:, None], start.state)
                for index, (start, chance) in enumerate(zip(mind.problem.starts, chances, strict=True))
                if chance
            }

    def watch(self, weights: Weights, steps: Sequence[Sequence[Edge]]) -> list[Weights]:
        """The weights at the start and after each step."""
        history, policies = [weights], self.policies({edge.state for edges in steps for edge in edges})
        for number, edges in enumerate(steps):
            before, weights = self.switched(weights) if number else weights, {}
            for (start, state), old in before.items():
                for edge in edges:
                    if edge.state == state:
                        new, key = old + policies[state][edge.action], (start, edge.after)
                        new = new if edge.chance == 1 else new + math.log(edge.chance)
                        weights[key] = np.logaddexp(weights[key], new) if key in weights else new
            if self.mind.aims.subgoals:
                weights = {key: self._settled(new, key[1]) for key, new in weights.items()}
            history.append(weights)
        return history

    def policies(self, states: set[int]) -> dict[int, Reals]:
        """For each state, log P(action) by action, trait hypothesis and aim."""
        mind, known = self.mind, self._policies
        cells = len(mind.problem.actions) * len(mind.traits) * len(mind.aims)
        if len(known) * cells > _POLICY_CELLS_KEPT:
            known = self._policies = {}
        stand_ins = {state: mind.stand_in(state) for state in states}
        new, size = sorted({*stand_ins.values()} - known.keys()), max(1, _POLICY_CELLS // cells)
        for first in range(0, len(new), size):
            batch = new[first : first + size]
            known.update(zip(batch, mind.log_policies(batch, np.arange(len(mind.traits))), strict=True))
        return {state: known[own] for state, own in stand_ins.items()}

    def switched(self, weights: Weights) -> Weights:
        """The weights once the agent has had its chance to change its goal."""
        aims = self.mind.aims
        if not aims.switch:
            return weights
        with np.errstate(divide="ignore"):
            return {
                key: np.logaddexp.reduce(old[:, :, None] + np.log(self.mind.switches[key[0]]), axis=1)
                for key, old in weights.items()
            }

    def _settled(self, weights: Reals, state: int) -> Reals:
        """Move the weight of each aim whose subgoal is reached here to the aim that follows it."""
        aims = self.mind.aims
        if not aims.subgoals:
            return weights
        own = np.arange(len(aims))
        reached = np.flatnonzero(aims.settled(own, np.array(state)) != own)
        weights = weights.copy()
        weights[:, aims.then[reached]] = np.logaddexp(weights[:, aims.then[reached]], weights[:, reached])
        weights[:, reached] = -np.inf
        return weights
