"""A particle filter: take the observations in turn, and resample and move the particles when weights grow uneven.

An observation too sharp to take at once is taken in parts, by raising its likelihood to a growing power. The particles
live on islands that never mix, so the spread between the islands gives the standard error.
"""

import contextlib
import dataclasses
from collections.abc import Sequence

import numpy as np

from simmel.core import randomness
from simmel.core.estimates import ENOUGH, Draws, Estimate, Tally
from simmel.core.model import Sampling
from simmel.core.running import progress
from simmel.inference.checks import reported, summaries
from simmel.inference.moves import Mover
from simmel.inference.noise import Points
from simmel.inference.process import Obstacles, Process, RareError, Reals, Runs, joined
from simmel.inference.rarities import Bent, Rarity, strata
from simmel.inference.weights import log_sum, shares, systematic, worth

_ISLANDS, _FEWEST_ISLANDS = 24, 6
_SMALLEST_ISLAND, _LARGEST_ISLAND = 64, 8192
_FAR_ENOUGH = 0.75
"""After a resampling, particles move until no name keeps a correlation of a quarter with where it started."""
_MOVES, _MOST_ROUNDS, _HEADWAY = 12, 30, 0.01
"""They move in rounds, and give up after one that lowers that correlation by less, as between separate modes."""
_THOROUGH = 2
"""After the first two resamplings they finish a round, since that is when a narrow mode is found or lost."""
_MOST_PARTS = 100
"""An observation is taken in at most this many parts."""


class Filter:
    """Weighted particles. `log_weights` has a row for each island that is still alive."""

    def __init__(self, process: Process, seed: int, islands: int, size: int) -> None:
        self._process, self.random = process, np.random.default_rng(randomness.stream(seed, "particles"))
        self.points, self.log_weights = Points(seed, islands * size), np.zeros((islands, size))
        self.resamplings, self._obstacles, self._mover = 0, Obstacles(), Mover(self.random)

    def run(self) -> "Filter":
        """Take all the observations, several at once for as long as they leave the weights even."""
        start, stride = 0, 1
        with progress("Filtering", 1) as advance:
            while True:
                stage = range(start, start + stride)
                runs = self._process(self.points, stage)
                even = self._evenness(self._latest(runs)) > 0.5
                if stride > 1 and self._evenness(self._latest(runs), alone=True) < 0.3:
                    stride //= 2
                    continue
                self._absorb(stage, runs)
                if not runs.unfinished:
                    return self
                advance(stride / (start + 20) / (stage.stop + 20) * 20)
                start, stride = stage.stop, stride * 2 if even else stride

    def _latest(self, runs: Runs) -> Reals:
        live = runs.log_weights > -np.inf
        return runs.log_weights - np.where(live, runs.earlier, 0.0)

    def _evenness(self, gain: Reals, *, alone: bool = False) -> float:
        """The effective share of an island's particles, on average, were they to gain these log weights."""
        log_weights = gain.reshape(self.log_weights.shape) + (0 if alone else self.log_weights)
        return float(worth(shares(log_weights)).mean() / log_weights.shape[1])

    def _absorb(self, stage: range, runs: Runs) -> None:
        power, earlier, latest = 0.0, runs.earlier.copy(), self._latest(runs)
        self._obstacles = runs.obstacles
        for parts_left in range(_MOST_PARTS, 0, -1):
            step, floor = 1 - power, 0.5 * self._evenness(np.where(latest > -np.inf, 0, latest))
            while parts_left > 1 and step > 1e-30 and self._evenness(step * latest) < floor:
                step /= 1.5
            power = 1.0 if step == 1 - power else power + step
            self.log_weights = self.log_weights + step * latest.reshape(self.log_weights.shape)
            if power < 1 or self._evenness(np.zeros(len(latest))) <= 0.5:
                survivors = self.resample()
                earlier, latest = earlier[survivors], latest[survivors]
                self._move(stage, power, earlier, latest)
            if power == 1:
                return

    def resample(self) -> np.ndarray:
        """Systematic resampling within each island, which keeps its total weight. Gives each particle's parent."""
        islands, size = self.log_weights.shape
        alive = np.flatnonzero(self.log_weights.max(axis=1) > -np.inf)
        if not len(alive):
            verdict = f"is impossible or too rare to sample: none of {islands * size:,} particles agrees with it"
            raise RareError.of(self._obstacles, verdict)
        offsets, weights = self.random.random(islands), shares(self.log_weights)
        parents = np.concatenate([i * size + systematic(weights[i], size, offsets[i]) for i in alive])
        means = log_sum(self.log_weights[alive]) - np.log(size)
        self.points, self.log_weights = self.points.take(parents), np.repeat(means[:, None], size, axis=1)
        self.resamplings += 1
        return parents

    def _move(self, stage: range, power: float, earlier: Reals, latest: Reals) -> None:
        def run(points: Points) -> tuple[Reals, Runs]:
            runs = self._process(points, stage)
            return runs.earlier + power * self._latest(runs), runs

        scores = earlier + power * latest
        self._mover.guided_by(self.points)
        travelled = 0.0
        for _ in range(_MOST_ROUNDS):
            before = travelled
            for _ in range(_MOVES):
                moved, runs = self._mover.step(self.points, scores, run)
                earlier[moved], latest[moved] = runs.earlier[moved], self._latest(runs)[moved]
                if (travelled := self._mover.travelled(self.points)) > _FAR_ENOUGH and self.resamplings > _THOROUGH:
                    return
            if travelled > _FAR_ENOUGH or travelled < before + _HEADWAY:
                return


def filtered(
    process: Process, rarities: Sequence[Rarity], seed: int, islands: int, size: int
) -> list[tuple[Bent, Filter]]:
    """A finished filter for each stratum that can explain the evidence. Their weights are on one scale."""
    *rare, usual = strata(process, rarities)
    found = []
    for index, stratum in enumerate(rare):
        with contextlib.suppress(RareError):
            found.append((stratum, Filter(stratum, randomness.stream(seed, f"stratum {index}"), islands, size).run()))
    with contextlib.suppress(*[RareError] * bool(found)):
        found.append((usual, Filter(usual, seed, islands, size).run()))
    return found


def particle_filter(process: Process, sampling: Sampling, rarities: Sequence[Rarity] = ()) -> list[Estimate]:
    """The distribution of each reading. Each island of one stratum is pooled with one of every other."""
    size = min(max(-(-sampling.samples // _ISLANDS), _SMALLEST_ISLAND), _LARGEST_ISLAND)
    readings, log_weights, islands, resamplings = [], [], [], 0
    for stratum, particles in filtered(process, rarities, sampling.seed, _ISLANDS, size):
        runs = stratum(particles.points)
        live = np.flatnonzero(runs.log_weights > -np.inf)
        readings.append(runs.readings)
        log_weights.append(particles.log_weights.ravel()[live])
        islands.append(live // size)
        resamplings += particles.resamplings
    pooled = [Draws(joined(parts), np.concatenate(log_weights)) for parts in zip(*readings, strict=True)]
    samples = _ISLANDS * size * len(readings)
    return [clustered_estimate(draws, np.concatenate(islands), samples, resamplings) for draws in pooled]


def clustered_estimate(draws: Draws, islands: np.ndarray, samples: int, resamplings: int) -> Estimate:
    """From particles that are related only to those on their own island."""
    tally, weights = Tally(), shares(np.asarray(draws.log_weights))
    tally.add(draws)
    found, effective_islands = tally.weighted(), float(worth(np.bincount(islands, weights).astype(float)))
    effective = found.effective_samples if effective_islands >= _FEWEST_ISLANDS else effective_islands
    for series in summaries(draws.values) if resamplings and effective_islands >= _FEWEST_ISLANDS else ():
        deviations = weights * (series - weights @ series)
        # Few islands give a noisy error. This factor widens it about as Student's t does.
        squared_error = (
            np.square(np.bincount(islands, deviations)).sum() * effective_islands / (effective_islands - 3.5)
        )
        if squared_error > 0:
            effective = min(effective, max(effective_islands, float(deviations @ series / squared_error)))
    found = dataclasses.replace(found, method="particle filter", samples=samples, effective_samples=effective)
    trouble = f"the particles are worth only {effective:.3g} samples" if effective < ENOUGH / 2 else None
    return reported(found, {"resamplings": resamplings, "effective_islands": effective_islands}, trouble)
