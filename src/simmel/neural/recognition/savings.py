"""What the network saves: the work that `infer` takes to reach one accuracy, with it and without."""

import contextlib
import time
from collections.abc import Callable
from typing import NamedTuple, cast

from simmel.core.errors import SimmelError
from simmel.core.estimates import Estimate
from simmel.core.interventions import NOTHING
from simmel.core.model import Evidence, Sampling
from simmel.inference.importance import importance_sampling
from simmel.inference.particles import particle_filter
from simmel.inference.process import Noise, Process, Runs
from simmel.physics.evidence.posteriors import Inquiry, Posterior
from simmel.physics.evidence.trials import Trials
from simmel.physics.scene import Scene

WORTH = 1000
"""Costs are for an answer that is as accurate as so many independent draws from the posterior."""
_PLAIN_SAMPLES, _TRUSTED = 20_000, 20

Sampler = Callable[[Process, Sampling], list[Estimate]]


class Cost(NamedTuple):
    """Runs of the engine and seconds of processor time, scaled to `WORTH`, as error falls with their root."""

    simulations: float
    seconds: float
    method: str


class Counted:
    """A process that counts its runs."""

    def __init__(self, process: Process) -> None:
        self._process, self.chunk, self.runs = process, process.chunk, 0

    def __call__(self, noise: Noise, stage: range | None = None) -> Runs:
        self.runs += noise.count
        return self._process(noise, stage)


def inquiry_of(scene: Scene, see: Evidence) -> Inquiry:
    return cast(Posterior, next(iter(scene.posterior(None, see, NOTHING).values()))).inquiry


def cost_of(inquiry: Inquiry, sampler: Sampler, samples: int, seed: int) -> Cost | None:
    """None if the sampler fails, or its samples are worth too little to say how much."""
    process, start = Counted(Trials(inquiry.trials)), time.process_time()
    with contextlib.suppress(SimmelError):
        found = sampler(process, Sampling(samples, seed, 1))
        if (worth := min(one.effective_samples for one in found)) >= _TRUSTED:
            return Cost(process.runs * WORTH / worth, (time.process_time() - start) * WORTH / worth, found[0].method)
    return None


def compared(plain: Scene, guided: Scene, see: Evidence, seed: int) -> tuple[Cost | None, Cost | None]:
    """The plain side is the better of two samplers, chosen with hindsight. The guided side pays for any fallback."""
    inquiry, own = inquiry_of(plain, see), inquiry_of(guided, see)
    best = cost_of(inquiry, importance_sampling, _PLAIN_SAMPLES, seed)
    if best is None or best.simulations > _PLAIN_SAMPLES * 2:  # below this the filter's moves alone cost more
        costs = best, cost_of(inquiry, particle_filter, WORTH, seed)
        best = min(filter(None, costs), default=None)
    return best, cost_of(own, own.route, WORTH, seed)
