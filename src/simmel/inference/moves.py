"""One Metropolis-Hastings step in every lane.

A step changes the noise, not the model's values. Noise that a run does not use is carried along under its prior, so a
step that changes which choices are made needs no correction.
"""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from simmel.inference.noise import Points
from simmel.inference.process import Reals, Runs


class Mover:
    """Proposes steps. The differences between the lanes of `guide` suggest their sizes and directions."""

    def __init__(self, guide: Points, generator: np.random.Generator) -> None:
        self._guide, self._random = dict(guide.columns), generator

    def step(
        self, points: Points, scores: Reals, run: Callable[[Points], tuple[Reals, Runs]]
    ) -> tuple[NDArray[np.bool_], Runs]:
        """Move `points` and their log likelihoods `scores` in place. Gives who moved, and the proposals' runs."""
        names = sorted(points.columns)
        now = np.array([points.columns[name] for name in names]).reshape(len(names), points.count)
        proposed, log_ratios = self._propose(names, now)
        candidate = Points(points.seed, points.count, dict(zip(names, proposed, strict=True)))
        new_scores, runs = run(candidate)
        accepted = new_scores + log_ratios > scores - self._random.exponential(size=points.count)
        points.columns = candidate.columns | dict(zip(names, np.where(accepted, proposed, now), strict=True))
        scores[accepted] = new_scores[accepted]
        return accepted, runs

    def _propose(self, names: list[str], now: Reals) -> tuple[Reals, Reals]:
        """Move one name, a few or all: towards a fresh draw, which keeps the prior, or by a difference of guides."""
        random, (size, count) = self._random, now.shape
        share = random.choice([0.0, 2 / max(size, 1), 1.0], count, p=[0.4, 0.2, 0.4])
        changed = (random.random(now.shape) < share) | (
            np.arange(size)[:, None] == random.integers(size or 1, size=count)
        )
        fresh = np.minimum(1, 10 ** random.uniform(-2.5, 1.5, count))
        towards = np.sqrt(1 - fresh**2) * now + fresh * random.standard_normal(now.shape)
        scale = 1.7 / np.sqrt(changed.sum(axis=0).clip(1)) * 10 ** random.uniform(-0.6, 0.1, count)
        guided = random.random(count) < 0.6
        proposed = np.where(changed, np.where(guided, now + scale * self._differences(names, count), towards), now)
        return proposed, np.where(guided, (now**2 - proposed**2).sum(axis=0) / 2, 0.0)

    def _differences(self, names: list[str], count: int) -> Reals:
        lanes = len(next(iter(self._guide.values()), [0]))
        first, second = self._random.integers(lanes, size=(2, count))
        guides = np.array([self._guide.get(name, np.zeros(lanes)) for name in names]).reshape(len(names), lanes)
        return np.asarray(guides[:, first] - guides[:, second])
