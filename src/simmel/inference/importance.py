"""Importance sampling: run from the prior, and weight each run by the likelihood of the evidence."""

import dataclasses
from collections.abc import Sequence
from contextlib import closing

import numpy as np

from simmel.core.estimates import Draws, Estimate, Tally
from simmel.core.model import Sampling
from simmel.core.running import in_order, progress
from simmel.inference.checks import reported
from simmel.inference.noise import Fresh
from simmel.inference.process import Obstacles, Process, RareError, Runs
from simmel.inference.rarities import Rarity, favouring


def importance_sampling(process: Process, sampling: Sampling, rarities: Sequence[Rarity] = ()) -> list[Estimate]:
    """The distribution of each reading, in constant memory."""
    total, size, obstacles, weighted = sampling.samples, process.chunk, Obstacles(), False
    tallies: dict[int, Tally] = {}
    favoured = favouring(process, rarities)

    def run(samples: range) -> Runs:
        return favoured(Fresh(sampling.seed, samples))

    chunks = (range(start, min(start + size, total)) for start in range(0, total, size))
    with progress("Sampling", total) as advance, closing(in_order(run, chunks, sampling.workers)) as results:
        for samples, runs in results:
            log_weights = runs.log_weights.compress(runs.log_weights > -np.inf)
            weighted |= bool(log_weights.any())
            obstacles.update(runs.obstacles)
            for index, reading in enumerate(runs.readings if len(log_weights) else ()):
                tallies.setdefault(index, Tally()).add(Draws(reading, log_weights))
            advance(len(samples))
    if not tallies:
        raise RareError.of(obstacles, f"is impossible or too rare to sample: none of {total:,} samples agrees with it")
    method = "importance sampling" if weighted or obstacles else "sampling"
    found = [dataclasses.replace(tally.discounted(), method=method, samples=total) for tally in tallies.values()]
    return [reported(one.checked(), {}) for one in found]
