"""Backward messages: how likely the rest of a watched path is, from each point on it.

With them each step of the actual episode is drawn from its posterior. So a sample's weight does not depend on when
the goal changed or how chance fell, however long the path is.
"""

import math
from collections.abc import Sequence

import numpy as np

from simmel.inference.weights import shares
from simmel.minds.observing.observer import Cases, Observer, Weights
from simmel.minds.observing.paths import Edge
from simmel.minds.problem import Reals


class Hindsight:
    """Steps count from 1. Each method gives a posterior for a list of cases as they are just before that choice."""

    def __init__(self, observer: Observer, steps: Sequence[Sequence[Edge]], history: Sequence[Weights]) -> None:
        self._mind, self._steps = observer.mind, steps
        self._policies = observer.policies({edge.state for edges in steps for edge in edges})
        self._acting: dict[int, Weights] = {}
        """Log P(this step and those after), once the agent has had its chance to switch."""
        self._later = {len(steps): {key: np.zeros_like(own) for key, own in history[-1].items()}}
        """Log P(the steps after this one)."""
        for step in range(len(steps), 0, -1):
            acting = self._acting[step] = {key: self._by_any_edge(step, *key) for key in history[step - 1]}
            switches = self._mind.aims.switch and step > 1
            self._later[step - 1] = (
                {k: self._unswitched(k[0], own) for k, own in acting.items()} if switches else acting
            )
        self.first = Cases.of({key: own + self._later[0][key] for key, own in history[0].items()})
        """The cases before any step, weighed by the whole path."""

    def _by_any_edge(self, step: int, start: int, state: int) -> Reals:
        parts = [self._by_edge(step, start, edge) for edge in self._steps[step - 1] if edge.state == state]
        if not parts:
            return np.full((len(self._mind.traits), len(self._mind.aims)), -np.inf)
        return parts[0] if len(parts) == 1 else np.logaddexp.reduce(parts)

    def _by_edge(self, step: int, start: int, edge: Edge) -> Reals:
        aims, later = self._mind.aims, self._later[step][start, edge.after]
        if aims.subgoals:
            later = later[:, aims.settled(np.arange(len(aims)), np.array(edge.after))]
        return np.asarray(self._policies[edge.state][edge.action] + math.log(edge.chance) + later)

    def _unswitched(self, start: int, acting: Reals) -> Reals:
        with np.errstate(divide="ignore"):
            return np.asarray(np.logaddexp.reduce(acting[:, None, :] + np.log(self._mind.switches[start]), axis=2))

    def aims(self, step: int, cases: Cases) -> Reals:
        """Of each aim, once the agent has had its chance to switch."""
        with np.errstate(divide="ignore"):
            scores = np.log(self._mind.turns(cases.start, cases.aim))
        for (start, state), acting in self._acting[step].items():
            rows = (cases.start == start) & (cases.state == state)
            scores[rows] += acting[cases.trait[rows]]
        return shares(scores)

    def edges(self, step: int, cases: Cases) -> Reals:
        """Of each action and chance outcome."""
        successors = self._mind.problem.successors
        if len(self._steps[step - 1]) == 1:
            certain, (edge,) = np.zeros((len(cases.aim), *successors.shape[1:])), self._steps[step - 1]
            certain[:, edge.action, edge.outcome] = 1
            return certain
        scores = np.full((len(cases.aim), *successors.shape[1:]), -np.inf)
        for start, state in self._acting[step]:
            rows = np.flatnonzero((cases.start == start) & (cases.state == state))
            for edge in (edge for edge in self._steps[step - 1] if edge.state == state and len(rows)):
                own = self._by_edge(step, start, edge)[cases.trait[rows], cases.aim[rows]]
                scores[rows, edge.action, edge.outcome] = own
        return shares(scores.reshape(len(scores), -1)).reshape(scores.shape)
