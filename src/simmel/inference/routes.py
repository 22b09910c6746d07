"""Choosing a sampler."""

import contextlib

from simmel.core.errors import SimmelError
from simmel.core.estimates import ENOUGH, EXACT, Estimate
from simmel.core.model import Sampling
from simmel.inference.checks import reported
from simmel.inference.enumeration import NotEnumerable, enumerate_cases
from simmel.inference.importance import importance_sampling
from simmel.inference.metropolis import metropolis_hastings
from simmel.inference.noise import Fresh
from simmel.inference.particles import particle_filter
from simmel.inference.process import Process, RareError
from simmel.inference.rarities import Favouring, telling_rarities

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
        return _SAMPLERS[sampling.method](process, sampling)
    try:
        return enumerate_cases(process, *(_POSSIBLE if sampling.method == EXACT else AFFORDABLE))
    except NotEnumerable as reason:
        if sampling.method == EXACT:
            raise SimmelError(f"the query cannot be exact: {reason}") from None
    return _sample(process, sampling)


def _worth(found: list[Estimate]) -> float:
    return min((one.effective_samples for one in found), default=0.0)


def _converged(found: list[Estimate]) -> bool:
    return bool(found) and all(one.diagnostics["converged"] for one in found)


def _sample(process: Process, sampling: Sampling) -> list[Estimate]:
    rarities = telling_rarities(process, sampling.seed)
    found = by_importance(Favouring(process, rarities) if rarities else process, sampling)
    if _converged(found) or (rarities and _worth(found) >= _FEWEST):
        return found
    found = _by_particles(process, sampling, found)
    if not rarities:
        return found
    trouble = f"a rare value of {' or '.join(rarities)} could explain the evidence, and may have been missed"
    return [reported(one, {}, trouble) for one in found]


def by_importance(process: Process, sampling: Sampling) -> list[Estimate]:
    """With more samples if those asked for are not enough. Empty if none agrees with the evidence."""
    found: list[Estimate] = []
    with contextlib.suppress(RareError):
        found = importance_sampling(process, sampling)
    if found and not _converged(found) and _worth(found) >= _FEWEST:
        more = round(sampling.samples * 2 * ENOUGH / _worth(found))
        found = importance_sampling(process, sampling._replace(samples=min(more, max(sampling.samples, _LAST_RESORT))))
    return found


def _by_particles(process: Process, sampling: Sampling, found: list[Estimate]) -> list[Estimate]:
    try:
        found = max(found, particle_filter(process, sampling), key=_worth)
    except RareError:
        if sampling.samples >= _LAST_RESORT and not found:
            raise
    if _worth(found) < ENOUGH / 2:
        found = _last_resort(process, sampling, found)
    return found


def _last_resort(process: Process, sampling: Sampling, found: list[Estimate]) -> list[Estimate]:
    """More particles if some survived, and else more runs from the prior."""
    if found and found[0].method == "particle filter":
        found = max(found, particle_filter(process, sampling._replace(samples=6 * found[0].samples)), key=_worth)
    if _worth(found) < _FEWEST and sampling.samples < _LAST_RESORT:
        found = max(found, importance_sampling(process, sampling._replace(samples=_LAST_RESORT)), key=_worth)
    if _worth(found) < _FEWEST:
        verdict = f"is too rare to sample: {found[0].samples:,} samples are worth only {_worth(found):.2g}"
        raise RareError.of(process(Fresh(sampling.seed, range(1000))).obstacles, verdict)
    return found
