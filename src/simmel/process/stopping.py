"""Drawing samples until there are k of them, or until one option leads by a threshold.

The second is Wald's sequential probability ratio test: between the hypotheses p = q and p = 1 - q, each vote adds
log(q / (1 - q)) to the log likelihood ratio, so a bound on that ratio is a bound on the lead.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from simmel.core import randomness
from simmel.core.running import checkpoint
from simmel.process.accumulating import Reals
from simmel.process.urns import Urn

_ROUNDING = 1e-9
_NEGLIGIBLE = 1e-15


class Rule(NamedTuple):
    """Stop after `k` samples, or sooner if one option leads all others by `threshold`."""

    k: int
    threshold: float = math.inf


class People(NamedTuple):
    """For each: the option chosen (0 if there is none), the samples taken, their mean, and if the lead was reached."""

    choices: NDArray[np.intp]
    samples: NDArray[np.int64]
    ratings: Reals
    sure: NDArray[np.bool_]


class Outcome(NamedTuple):
    """`joint[option, n]` is the chance of choosing it after n samples. `forced` is that of never leading."""

    joint: Reals
    forced: float
    exact: bool


def simulated(urn: Urn, rule: Rule, seed: int, name: str, people: range) -> People:
    """Each person depends on the seed, the item's name and their own number only. Ties are broken at random."""
    totals, sums = np.zeros((len(people), len(urn.options))), np.zeros(len(people))
    samples, going, numbers = np.zeros(len(people), np.int64), np.arange(len(people)), np.array(people, np.uint64)
    for number in range(rule.k):
        checkpoint()
        evidence, amounts = urn.draw(seed, f"{name}/sample {number}", numbers[going])
        totals[going] += evidence
        sums[going] += np.nan if amounts is None else amounts
        samples[going] += 1
        if rule.threshold < math.inf and not len(
            going := going[_lead(totals[going]) < rule.threshold * (1 - _ROUNDING)]
        ):
            break
    sure = ~np.isin(np.arange(len(people)), going)
    return People(_best(totals, randomness.uniform(seed, f"{name}/tie", people)), samples, sums / samples, sure)


def _lead(totals: Reals) -> Reals:
    """A lone option leads one that never comes up."""
    padded = totals if totals.shape[1] > 1 else np.column_stack([totals, np.minimum(totals, 0) - (totals <= 0) * 1e300])
    second, first = np.partition(padded, -2, axis=1)[:, -2:].T
    return np.asarray(first - second)


def _best(totals: Reals, uniforms: Reals) -> NDArray[np.intp]:
    if not totals.shape[1]:
        return np.zeros(len(totals), np.intp)
    ranks = np.isclose(totals, totals.max(axis=1, keepdims=True), _ROUNDING, 0).cumsum(axis=1)
    return np.asarray((ranks < uniforms[:, None] * ranks[:, -1:]).sum(axis=1))


def outcome(urn: Urn, rule: Rule, seed: int, name: str, people: int) -> Outcome:
    """Exact for votes between two options, and for a single vote. Otherwise from so many simulated people."""
    joint = np.zeros((max(1, len(urn.options)), rule.k + 1))
    if not urn.options:
        joint[0, -1] = 1
        return Outcome(joint, 1.0, True)
    if urn.chances is not None and np.count_nonzero(urn.chances) <= 2:
        pair = np.argsort(-urn.chances, kind="stable")[:2]
        walked, forced = random_walk(float(urn.chances[pair[0]] / urn.chances.sum()), rule)
        joint[pair] = walked[: len(pair)]
        return Outcome(joint, forced, True)
    if urn.chances is not None and (rule.k == 1 or rule.threshold <= 1):
        joint[:, 1] = urn.chances
        return Outcome(joint, float(rule.threshold > 1), True)
    found = simulated(urn, rule, seed, name, range(people))
    np.add.at(joint, (found.choices, found.samples), 1)
    return Outcome(joint / people, 1 - float(found.sure.mean()), False)


def random_walk(p: float, rule: Rule) -> tuple[Reals, float]:
    """Carry the distribution of the lead forward, one vote at a time."""
    bound = math.ceil(min(rule.threshold * (1 - _ROUNDING), rule.k + 1))
    leads, joint = 1.0 * (np.arange(-bound, bound + 1) == 0), np.zeros((2, rule.k + 1))
    for count in range(1, rule.k + 1):
        leads = np.convolve(leads, [1 - p, 0, p])[1:-1]
        joint[:, count], leads[[-1, 0]] = leads[[-1, 0]], 0
        if leads.sum() < _NEGLIGIBLE:
            return joint, 0.0
    joint[:, -1] += np.array([leads[bound + 1 :].sum(), leads[:bound].sum()]) + leads[bound] / 2
    return joint, float(leads.sum())
