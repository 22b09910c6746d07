"""Importance sampling: run from the prior, and weight each run by the likelihood of the evidence."""

import dataclasses
from contextlib import closing

import numpy as np

from simmel.core.estimates import Draws, Estimate, Tally
from simmel.core.model import Sampling
from simmel.core.running import in_order, progress
from simmel.inference.checks import ENOUGH, reported
from simmel.inference.noise import Fresh
from simmel.inference.process import Obstacles, Process, RareError, Runs


def importance_sampling(process: Process, sampling: Sampling) -> list[Estimate]:
    """The distribution of each reading, in constant memory."""
    total, size, obstacles, weighted = sampling.samples, process.chunk, Obstacles(), False
    tallies: dict[int, tuple[Tally, Tally]] = {}

    def run(samples: range) -> Runs:
        return process(Fresh(sampling.seed, samples))

    chunks = (range(start, min(start + size, total)) for start in range(0, total, size))
    with progress("Sampling", total) as advance, closing(in_order(run, chunks, sampling.workers)) as results:
        for samples, runs in results:
            log_weights = runs.log_weights.compress(runs.log_weights > -np.inf)
            weighted |= bool(log_weights.any())
            obstacles.update(runs.obstacles)
            for index, reading in enumerate(runs.readings if len(log_weights) else ()):
                for power, tally in enumerate(tallies.setdefault(index, (Tally(), Tally())), start=1):
                    tally.add(Draws(reading, power * log_weights))
            advance(len(samples))
    if not tallies:
        raise RareError.of(obstacles, f"is impossible or too rare to sample: none of {total:,} samples agrees with it")
    method = "importance sampling" if weighted or obstacles else "sampling"
    return [_finished(plain.estimate(), squared.estimate(), method, total) for plain, squared in tallies.values()]


def _finished(plain: Estimate, squared: Estimate, method: str, samples: int) -> Estimate:
    """The variance of a weighted mean is sum(w^2 (x - mean)^2) / sum(w)^2, which `squared` has the sums for.

    It exceeds what the weights alone suggest when the heavy runs lie far from the mean.
    """
    ratios = [
        p * (1 - p) / (squared.distribution.get(value, 0.0) * (1 - 2 * p) + p * p)
        for value, p in plain.distribution.items()
        if 1e-9 < p < 1 - 1e-9
    ]
    if plain.sd and plain.mean is not None and squared.mean is not None and squared.sd:
        ratios.append(plain.sd**2 / (squared.sd**2 + (squared.mean - plain.mean) ** 2))
    ratio = min([1.0, *ratios])
    worth = plain.effective_samples * (1.0 if ratio > 1 - 1e-9 else ratio)
    found = dataclasses.replace(plain, method=method, samples=samples, effective_samples=worth)
    collapsed = worth < min(ENOUGH, samples / 2)
    return reported(found, {}, f"the weights leave only {worth:.3g} effective samples" if collapsed else None)
