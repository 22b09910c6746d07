"""Choosing a sampler."""

import contextlib
from collections.abc import Sequence

import numpy as np

from simmel.core.errors import SimmelError
from simmel.core.estimates import ENOUGH, EXACT, Estimate
from simmel.core.model import Sampling
from simmel.inference.enumeration import NotEnumerable, enumerate_cases
from simmel.inference.importance import importance_sampling
from simmel.inference.metropolis import metropolis_hastings
from simmel.inference.noise import Fresh
from simmel.inference.particles import particle_filter
from simmel.inference.process import Process, RareError
from simmel.inference.rarities import Rarity, telling_rarities

_SAMPLERS = {"importance": importance_sampling, "metropolis": metropolis_hastings, "particles": particle_filter}
METHODS = (EXACT, *_SAMPLERS)

AFFORDABLE, _POSSIBLE = (2**14, 100), (2**22, 1000)
"""The cases, and the choices in one run, that are enumerated by default, and when the user insists."""
_LAST_RESORT = 200_000
"""Importance samples for evidence that is rare and cannot be approached in steps."""
_FEWEST = 5
"""Fewer effective samples than this say nothing about their own error."""


def solve(process: Process, sampling: Sampling) -> list[Estimate]:
    """The distribution of each reading, by the method asked for, or else by the first that works."""
    if sampling.method in _SAMPLERS:
        return _SAMPLERS[sampling.method](process, sampling, telling_rarities(process, sampling.seed))
    try:
        return enumerate_cases(process, *(_POSSIBLE if sampling.method == EXACT else AFFORDABLE))
    except NotEnumerable as reason:
        if sampling.method == EXACT:
            raise SimmelError(f"the query cannot be exact: {reason}") from None
    return sample(process, sampling)


def _worth(found: list[Estimate]) -> float:
    return min((one.effective_samples for one in found), default=0.0)


def _converged(found: list[Estimate]) -> bool:
    return bool(found) and all(one.diagnostics["converged"] for one in found)


def _trusted(found: list[Estimate]) -> list[Estimate]:
    """Nothing, if importance sampling rests on a few uneven weights. The heaviest are then likely still to be drawn."""
    weights = found[0].draws.log_weights if found and found[0].draws else None
    uneven = weights is not None and np.ptp(weights) > 1
    return [] if uneven and not _converged(found) and _worth(found) < ENOUGH / 2 else found


def sample(process: Process, sampling: Sampling) -> list[Estimate]:
    """By importance sampling, or if that does not converge, by particles."""
    rarities = telling_rarities(process, sampling.seed)
    found = by_importance(process, sampling, rarities)
    if _converged(found):
        return found
    try:
        found = max(_trusted(found), particle_filter(process, sampling, rarities), key=_worth)
    except RareError:
        if not (found := _trusted(found)) and sampling.samples >= _LAST_RESORT:
            raise
    return found if _worth(found) >= ENOUGH / 2 else _last_resort(process, sampling, rarities, found)


def by_importance(process: Process, sampling: Sampling, rarities: Sequence[Rarity] = ()) -> list[Estimate]:
    """With more samples if those asked for are not enough. Empty if none agrees with the evidence."""
    found: list[Estimate] = []
    with contextlib.suppress(RareError):
        found = importance_sampling(process, sampling, rarities)
    if found and not _converged(found) and _worth(found) >= _FEWEST:
        more = min(round(sampling.samples * 2 * ENOUGH / _worth(found)), max(sampling.samples, _LAST_RESORT))
        found = importance_sampling(process, sampling._replace(samples=more), rarities)
    return found


def _last_resort(
    process: Process, sampling: Sampling, rarities: Sequence[Rarity], found: list[Estimate]
) -> list[Estimate]:
    """More particles if some survived, and else more runs from the prior."""
    if found and found[0].method == "particle filter":
        more = 6 * max(sampling.samples, found[0].samples // (len(rarities) + 1))
        found = max(found, particle_filter(process, sampling._replace(samples=more), rarities), key=_worth)
    if _worth(found) >= _FEWEST:
        return found
    if sampling.samples < _LAST_RESORT:
        last = importance_sampling(process, sampling._replace(samples=_LAST_RESORT), rarities)
        if _worth(_trusted(last)) >= _FEWEST:
            return last
        found = found or last
    verdict = f"is too rare to sample: {found[0].samples:,} samples are worth only {_worth(found):.2g}"
    raise RareError.of(process(Fresh(sampling.seed, range(1000))).obstacles, verdict)
