"""Metropolis-Hastings in several chains, each started by a small particle filter of its own."""

import dataclasses

import numpy as np

from simmel.core.estimates import ENOUGH, Draws, Estimate, Tally
from simmel.core.expressions import Values
from simmel.core.model import Sampling
from simmel.core.running import progress
from simmel.inference.checks import chain_checks, reported, summaries
from simmel.inference.moves import Mover
from simmel.inference.noise import Points
from simmel.inference.particles import Filter
from simmel.inference.process import Process, Reals, Runs, joined

_FEWEST_CHAINS, _MOST_CHAINS, _STARTERS = 32, 1024, 32
_WARM_UP, _FEWEST_STEPS, _MOST_STEPS = 100, 200, 3200
_R_HAT = 1.05


class _Chains:
    """Keeps the readings of each run that was accepted, and for each step and chain, which of them it stood at."""

    def __init__(self, process: Process, seed: int, count: int) -> None:
        particles = Filter(process, seed, count, _STARTERS).run()
        particles.resample()
        starts = np.arange(0, particles.points.count, _STARTERS)
        starts += particles.random.integers(_STARTERS, size=len(starts))
        self._process, self._mover = process, Mover(particles.points, particles.random)
        self._points, self.count = particles.points.take(starts), len(starts)
        self._scores, runs = self._run(self._points)
        self._readings, self._kept, self.places = [runs.readings], self.count, [np.arange(self.count)]

    def _run(self, points: Points) -> tuple[Reals, Runs]:
        runs = self._process(points)
        return runs.log_weights, runs

    def step(self) -> None:
        moved, runs = self._mover.step(self._points, self._scores, self._run)
        if moved.any():
            self._readings.append([reading[moved[runs.log_weights > -np.inf]] for reading in runs.readings])
        self.places.append(np.where(moved, self._kept + moved.cumsum() - 1, self.places[-1]))
        self._kept += int(moved.sum())

    def estimates(self) -> list[Estimate]:
        places = np.array(self.places[_WARM_UP + 1 :])
        acceptance = float((places[1:] != places[:-1]).mean())
        return [_estimate(joined(parts)[places], acceptance) for parts in zip(*self._readings, strict=True)]


def metropolis_hastings(process: Process, sampling: Sampling) -> list[Estimate]:
    """The distribution of each reading. Chains that have not converged run twice as long, up to a limit."""
    chains = _Chains(process, sampling.seed, min(max(sampling.samples // 1000, _FEWEST_CHAINS), _MOST_CHAINS))
    steps = min(max(-(-sampling.samples // chains.count), _FEWEST_STEPS), _MOST_STEPS)
    while True:
        with progress("Metropolis-Hastings", remaining := _WARM_UP + steps + 1 - len(chains.places)) as advance:
            for _ in range(remaining):
                chains.step()
                advance(1)
        found, steps = chains.estimates(), 2 * steps
        if steps > _MOST_STEPS or all(one.diagnostics["converged"] for one in found):
            return found


def _estimate(values: Values, acceptance: float) -> Estimate:
    """A reading that never varied shows nothing about mixing, so each chain then counts as one sample."""
    tally, chains = Tally(), values.shape[1]
    tally.add(Draws(values.ravel()))
    checks = [chain_checks(series) for series in summaries(values)]
    r_hat, worth = max((r for r, _ in checks), default=1.0), min((n for _, n in checks), default=float(chains))
    found = dataclasses.replace(tally.weighted(), method="Metropolis-Hastings", effective_samples=worth)
    mixed = r_hat <= _R_HAT and (worth >= ENOUGH or not checks) and chains >= _FEWEST_CHAINS // 4
    trouble = None if mixed else f"the {chains} chains have not mixed (R-hat {r_hat:.3g}, worth {worth:.0f} samples)"
    return reported(found, {"r_hat": r_hat, "chains": chains, "acceptance": acceptance}, trouble)
