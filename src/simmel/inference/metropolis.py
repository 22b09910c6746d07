"""Metropolis-Hastings in several chains, each started by a small particle filter of its own."""

import dataclasses
from collections.abc import Sequence

import numpy as np

from simmel.core import randomness
from simmel.core.errors import SimmelError
from simmel.core.estimates import ENOUGH, Draws, Estimate, Tally
from simmel.core.expressions import Values
from simmel.core.model import Sampling
from simmel.core.running import progress
from simmel.inference.checks import chain_checks, reported, summaries
from simmel.inference.moves import Mover
from simmel.inference.noise import Points
from simmel.inference.particles import filtered
from simmel.inference.process import Process, Reals, Runs, joined
from simmel.inference.rarities import Rarity
from simmel.inference.weights import log_sum, shares, systematic

_FEWEST_CHAINS, _MOST_CHAINS, _STARTERS = 32, 1024, 32
_WARM_UP, _FEWEST_STEPS, _MOST_STEPS = 100, 200, 3200
_R_HAT = 1.05


def _starters(process: Process, rarities: Sequence[Rarity], seed: int, count: int) -> Points:
    """Islands of equally weighted particles, one for each chain. Strata get islands in proportion to their weight."""
    found = filtered(process, rarities, seed, count, _STARTERS)
    weights = shares(np.array([log_sum(particles.log_weights, None) for _, particles in found]))
    parts = []
    for (stratum, particles), wanted in zip(found, np.bincount(systematic(weights, count)), strict=False):
        particles.resample()
        lanes = np.arange(min(wanted * _STARTERS, particles.points.count) if len(found) == 1 else wanted * _STARTERS)
        parts.append(stratum.straightened(particles.points.take(lanes % particles.points.count)))
    names = dict.fromkeys(name for part in parts for name in part.columns)
    columns = {name: np.concatenate([part.column(name) for part in parts]) for name in names}
    return Points(seed, sum(part.count for part in parts), columns)


class _Chains:
    """Keeps the readings of each run that was accepted, and for each step and chain, which of them it stood at."""

    def __init__(self, process: Process, starters: Points) -> None:
        random = np.random.default_rng(randomness.stream(starters.seed, "chains"))
        islands = random.permutation(starters.count // _STARTERS)[:, None] * _STARTERS
        starters = starters.take((islands + random.permutation(_STARTERS)).ravel())
        self._process, self._mover, self.count = process, Mover(random), len(islands)
        self._mover.guided_by(starters)
        self._points = starters.take(np.arange(0, starters.count, _STARTERS))
        self._scores, runs = self._run(self._points)
        self._readings, self._kept, self.places = [runs.readings], self.count, [np.arange(self.count)]

    def _run(self, points: Points) -> tuple[Reals, Runs]:
        runs = self._process(points)
        return runs.log_weights, runs

    def step(self) -> None:
        self._mover.learning = len(self.places) <= _WARM_UP
        moved, runs = self._mover.step(self._points, self._scores, self._run)
        if moved.any():
            self._readings.append([reading[moved[runs.log_weights > -np.inf]] for reading in runs.readings])
        self.places.append(np.where(moved, self._kept + moved.cumsum() - 1, self.places[-1]))
        self._kept += int(moved.sum())

    def estimates(self) -> list[Estimate]:
        places = np.array(self.places[_WARM_UP + 1 :])
        acceptance = float((places[1:] != places[:-1]).mean())
        return [_estimate(joined(parts)[places], acceptance) for parts in zip(*self._readings, strict=True)]


def metropolis_hastings(process: Process, sampling: Sampling, rarities: Sequence[Rarity] = ()) -> list[Estimate]:
    """The distribution of each reading. Chains that have not converged run twice as long, up to a limit."""
    count = min(max(sampling.samples // _FEWEST_STEPS, _FEWEST_CHAINS), _MOST_CHAINS)
    chains = _Chains(process, _starters(process, rarities, sampling.seed, count))
    steps = min(max(-(-sampling.samples // chains.count), _FEWEST_STEPS), _MOST_STEPS)
    while True:
        with progress("Metropolis-Hastings", remaining := _WARM_UP + steps + 1 - len(chains.places)) as advance:
            for _ in range(remaining):
                chains.step()
                advance(1)
        found, steps = chains.estimates(), 2 * steps
        unmixed = [one for one in found if not one.diagnostics["converged"]]
        if not unmixed:
            return found
        if steps > _MOST_STEPS:
            raise SimmelError(
                f"method: {chains.count} chains of {len(chains.places) - 1:,} steps have not mixed (R-hat "
                f"{unmixed[0].diagnostics['r_hat']:.3g}, worth {unmixed[0].effective_samples:.0f} samples). The "
                'evidence may have explanations that lie far apart; use "particles", which weighs them'
            )


def _estimate(values: Values, acceptance: float) -> Estimate:
    """A reading that never varied shows nothing about mixing, so each chain then counts as one sample."""
    tally, chains = Tally(), values.shape[1]
    tally.add(Draws(values.ravel()))
    checks = [chain_checks(series) for series in summaries(values)]
    r_hat, worth = max((r for r, _ in checks), default=1.0), min((n for _, n in checks), default=float(chains))
    found = dataclasses.replace(tally.weighted(), method="Metropolis-Hastings", effective_samples=worth)
    mixed = r_hat <= _R_HAT and (worth >= ENOUGH or not checks) and chains >= _FEWEST_CHAINS // 4
    trouble = None if mixed else "the chains have not mixed"
    return reported(found, {"r_hat": r_hat, "chains": chains, "acceptance": acceptance}, trouble)
