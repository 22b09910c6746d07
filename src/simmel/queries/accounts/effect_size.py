"""The counterfactual effect size of Quillien and Lucas (2023).

In each imagined world, each source of noise keeps its actual value with probability `stability` and is otherwise drawn
afresh. Over those worlds, the effect size is the mean effect of setting C on E, times SD(C) / SD(E). C and E stand
for the candidate and the target having their actual values. Where nothing confounds them, that is their correlation.
"""

import functools
import math
from collections.abc import Callable, Sequence
from numbers import Real

import numpy as np

from simmel.core import randomness
from simmel.core.errors import SimmelError, brief
from simmel.core.estimates import EXACT, Estimate
from simmel.core.expressions import Values
from simmel.core.model import Sampling
from simmel.core.structural import Equations
from simmel.queries.accounts.contexts import Verdict, averaged, causes_of, equations_of
from simmel.queries.accounts.inquiry import Inquiry, Judgment

STABILITY = 0.7
MOST_WORLDS = 1 << 20
"""Imagined worlds, over all contexts, that are listed. Past this they are sampled."""
MOST_SAMPLES = 1_000_000
_BATCHES = 20


def judge(inquiry: Inquiry) -> Judgment:
    stability, equations, sampling = _checked(inquiry.stability), equations_of(inquiry), inquiry.question.sampling
    candidates, contexts = causes_of(inquiry, equations), equations.contexts(sampling)
    count = math.prod(map(len, equations.noise)) * len(contexts.weights)
    sampled = sampling.method == "sampling" or count > MOST_WORLDS
    if sampled and sampling.method == EXACT:
        raise SimmelError(f"there are too many imagined worlds to be exact (limit: {MOST_WORLDS:,})")
    if sampled and not _BATCHES <= sampling.samples <= MOST_SAMPLES:
        raise SimmelError(f"samples: effect-size takes from {_BATCHES} to {MOST_SAMPLES:,}, not {sampling.samples:,}")

    def judge_in(noise: Values) -> Callable[[str], Verdict]:
        chances = [
            (1 - stability) * p + stability * (np.arange(len(p)) == n)
            for p, n in zip(equations.noise, noise, strict=True)
        ]
        return _Worlds(equations, noise, *(_drawn(chances, sampling) if sampled else _listed(chances))).verdict

    found = averaged(equations, contexts, candidates, judge_in, "effect_size")
    drawn = [Estimate({}, method="sampling", samples=sampling.samples, effective_samples=sampling.samples)] * sampled
    notes = [*found.notes, f"Stability {stability:g}."]
    if any((defined := row["defined"]) and defined.value < 1 for row in found.rows.values()):
        notes.append("Where the target is the same in every imagined world the effect size is 0 / 0, and is left out.")
        notes += ["Those worlds were sampled, so more samples may find one in which it differs."] * sampled
    return Judgment(found.rows, found.actual, [found.actual, *drawn], notes, None, {"stability": stability})


def _checked(stability: object) -> float:
    if stability is None:
        return STABILITY
    if isinstance(stability, bool) or not isinstance(stability, Real) or not 0 <= float(stability) < 1:
        raise SimmelError(f"stability: must be a number from 0 up to, but not including, 1, not {brief(stability)}")
    return float(stability)


def _listed(chances: Sequence[Values]) -> tuple[list[Values], Values]:
    """Every world's noise, and one row with their probabilities."""
    noise = np.indices([len(p) for p in chances], np.int32)
    return [values.ravel() for values in noise], functools.reduce(np.multiply.outer, chances, np.ones(1)).reshape(1, -1)


def _drawn(chances: Sequence[Values], sampling: Sampling) -> tuple[list[Values], Values]:
    """Sampled worlds, and rows of weights: one for all of them, then one without each batch, for the jackknife."""
    samples = range(sampling.samples)
    draws = (randomness.uniform(sampling.seed, f"imagined/{source}", samples) for source in range(len(chances)))
    weights = np.arange(sampling.samples) % _BATCHES != np.arange(-1, _BATCHES)[:, None]
    noise = [p.cumsum()[:-1].searchsorted(draw) for p, draw in zip(chances, draws, strict=True)]
    return noise, weights / weights.sum(axis=1, keepdims=True)


class _Worlds:
    """The worlds imagined from one context."""

    def __init__(self, equations: Equations, actual: Values, noise: list[Values], weights: Values) -> None:
        self._equations, self._noise, self._weights = equations, noise, weights
        self._actual, self._imagined = equations.run(list(actual), {}), equations.run(noise, {})

    def _chance(self, event: Values) -> Values:
        return np.asarray(self._weights @ np.broadcast_to(event, self._weights.shape[1]))

    def _spread(self, event: Values) -> Values:
        return np.asarray(np.sqrt(self._chance(event) * self._chance(~event)))

    def _effect(self, name: str, state: int) -> Values:
        """P(E | do(name = state))."""
        return self._chance(self._equations.run(self._noise, {name: np.asarray(state)}).outcome == self._actual.outcome)

    def _covariation(self, name: str) -> Values:
        """The mean effect of C, against its other states in proportion to their probability, times SD(C)."""
        if name not in self._actual.states:
            return np.zeros(len(self._weights))
        actual, states = int(self._actual.states[name]), self._imagined.states[name]
        present, absent, effect = (
            self._chance(states == actual),
            self._chance(states != actual),
            self._effect(name, actual),
        )
        others = (state for state in np.unique(states).tolist() if state != actual)
        gain = sum(self._chance(states == state) * (effect - self._effect(name, state)) for state in others)
        return np.asarray(gain * np.sqrt(present / np.where(absent > 0, absent, 1)))

    def verdict(self, name: str) -> Verdict:
        spread = self._spread(self._imagined.outcome == self._actual.outcome)
        if not spread[0]:
            return Verdict({"effect_size": math.nan, "defined": 0})
        size, *replicates = (self._covariation(name) / np.where(spread > 0, spread, np.inf)).tolist()
        error = math.sqrt((_BATCHES - 1) * np.var(replicates)) if replicates else 0.0
        return Verdict({"effect_size": size, "defined": 1}, error=error)
