"""A posterior over hypotheses, listed in full or visited by Markov chains."""

import math
import random
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Generic, TypeVar

import numpy as np

from simmel.core import limits, randomness
from simmel.core.errors import SimmelError
from simmel.core.estimates import ENOUGH, EXACT, Estimate
from simmel.core.model import Sampling
from simmel.core.running import checkpoint, progress
from simmel.induction.chains import FIXED, MCMC, NotConvergedError
from simmel.induction.laws.features import Reals
from simmel.inference.checks import chain_checks
from simmel.inference.weights import shares

Hypothesis = TypeVar("Hypothesis", bound=Hashable)
_Steps = Iterator[tuple[Hypothesis, Sequence[float]]]
Chain = Callable[[random.Random], _Steps[Hypothesis]]
"""Yields each step's state and numbers to check, its log score first."""

IMPOSSIBLE = -1e9
"""Stands for the log of zero, so that a chain can climb out of states that the data rule out."""
CHAINS = 10
_FEWEST_STEPS = 20
_MOST_SAMPLES = 1_000_000
_R_HAT, _OVERTIME = 1.1, 32
"""Chains that have not converged go on, in rounds of up to so many times the samples."""


def log_of(probabilities: Any) -> Reals:
    with np.errstate(divide="ignore"):
        return np.asarray(np.maximum(np.log(probabilities), IMPOSSIBLE))


def choose(generator: random.Random, logs: Sequence[float]) -> int:
    top = max(logs)
    return generator.choices(range(len(logs)), [math.exp(log - top) for log in logs])[0]


def accepts(generator: random.Random, log_ratio: float) -> bool:
    return log_ratio >= 0 or generator.random() < math.exp(log_ratio)


@dataclass(frozen=True)
class Belief(Generic[Hypothesis]):
    """`weights` has a column for each hypothesis, and a row for each chain, or one row if it is exact.

    Whatever is computed from them is computed for each row, so the spread between the chains gives its error.
    """

    hypotheses: Sequence[Hypothesis]
    weights: Reals
    samples: int = 0
    diagnostics: Mapping[str, Any] = field(default_factory=dict)

    @property
    def method(self) -> str:
        return MCMC if self.samples else EXACT

    def estimate(self, values: Sequence[Any], masses: Reals) -> Estimate:
        """From the mass that each row of `weights` gives to each value. Evidence may leave the rows' sums unequal."""
        found = Estimate.of(values, masses.sum(axis=0).tolist())
        if not self.samples:
            return found
        means, totals = masses.sum(axis=0) / masses.sum(), masses.sum(axis=1, keepdims=True)
        variances = error((masses - means * totals) / totals.mean()) ** 2
        unsure = variances > 1e-18
        worth = float((means * (1 - means) / np.where(unsure, variances, 1))[unsure].min(initial=self.samples))
        return Estimate(found.distribution, found.mean, found.sd, MCMC, self.samples, worth, None, self.diagnostics)


def error(rows: Reals) -> Reals:
    """The standard error of the mean over the rows of `Belief.weights`."""
    return np.asarray(rows.std(axis=0, ddof=1) / math.sqrt(len(rows)) if len(rows) > 1 else np.zeros(rows.shape[1:]))


def listed(hypotheses: Sequence[Hypothesis], log_scores: Sequence[float], advice: str) -> Belief[Hypothesis]:
    """The exact posterior. `advice` says what to do if nothing fits."""
    if max(log_scores) < IMPOSSIBLE / 2:
        raise SimmelError(f"the data are impossible under this theory; {advice}")
    return Belief(hypotheses, shares(np.array([log_scores])))


def visited(chain: "Chain[Hypothesis]", sampling: Sampling, advice: str) -> Belief[Hypothesis]:
    """Run the chains, twice as long each time, until they agree. What came before a round is its warm-up."""
    first = max(_FEWEST_STEPS, -(-limits.whole_number("samples", sampling.samples, 1, _MOST_SAMPLES) // CHAINS))
    chains = [chain(random.Random(randomness.stream(sampling.seed, f"chain {number}"))) for number in range(CHAINS)]
    most, steps = first if sampling.method == FIXED else min(_OVERTIME * first, _MOST_SAMPLES // CHAINS), first
    found, fits = _round(chains, steps, warm_up=steps)
    while not (fits and found.diagnostics["converged"]) and (steps := 2 * steps) <= most:
        found, fits = _round(chains, steps, warm_up=0)
    if not fits:
        raise NotConvergedError(f"not every chain found something that fits the data; draw more samples, or {advice}")
    if not found.diagnostics["converged"] and sampling.method != FIXED:
        raise NotConvergedError(
            f"after {found.samples:,} samples, {found.diagnostics['warning']}, or {advice}; "
            f"or take what the chains have with method {FIXED!r}"
        )
    return found


def _round(chains: Sequence[_Steps[Hypothesis]], steps: int, warm_up: int) -> tuple[Belief[Hypothesis], bool]:
    """And whether the data were possible throughout."""
    places: dict[Hypothesis, int] = {}
    visits, traces = [], []
    with progress("Learning", (warm_up + steps) * CHAINS) as advance:
        for states in chains:
            for step, (state, trace) in zip(range(-warm_up, steps), states, strict=False):
                if step >= 0:
                    visits.append(places.setdefault(state, len(places)))
                    traces.append(trace)
                checkpoint()
                advance(1)
    series = np.reshape(traces, (CHAINS, steps, -1)).T
    weights = [np.bincount(row, minlength=len(places)) / steps for row in np.reshape(visits, (CHAINS, steps))]
    found = Belief(list(places), np.array(weights), steps * CHAINS, _diagnostics(series))
    return found, series[0].min() > IMPOSSIBLE / 2


def _diagnostics(series: Reals) -> dict[str, Any]:
    checks = [chain_checks(one) for one in series if np.ptp(one) > 1e-7] or [(1.0, float(series[0].size))]
    r_hat, worth = max(check[0] for check in checks), min(check[1] for check in checks)
    facts = {"chains": CHAINS, "r_hat": r_hat, "effective_samples": worth, "converged": True}
    if r_hat <= _R_HAT and worth >= ENOUGH:
        return facts
    trouble = f"the chains have not converged (R-hat {r_hat:.2f}, {worth:.0f} effective samples)"
    return facts | {"converged": False, "warning": f"{trouble}, so errors may be understated; draw more samples"}
