"""One Metropolis-Hastings step in every lane.

A step changes the noise, not the model's values. Noise that a run does not use is carried along under its prior, so a
step that changes which choices are made needs no correction.

A *global* step moves towards a fresh draw from a normal distribution that is fitted to other lanes. It is far the
better where that fits. A *local* one assumes nothing. The kind that moves the lanes further gets most of the turns.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from simmel.inference.noise import Points
from simmel.inference.process import Reals, Runs

_MOST_FITTED = 256
"""With more names than this, every step is local."""
_LEAPS = 0.3
"""The share of steps that go all the way, however seldom those are accepted, since they cross between modes."""
_MODEST = 0.02
"""How far a local step is taken to move the lanes until one is tried, where 1 is a fresh start."""
_ROUND = 5
"""The worse kind of step gets one turn in so many."""


class _Normal(NamedTuple):
    """`mean + axes @ z` has this distribution if z is standard normal. `inverse` undoes `axes`."""

    mean: Reals
    axes: Reals
    inverse: Reals

    @classmethod
    def fitted(cls, points: Reals) -> "_Normal":
        """A variance that differs from the prior's only by chance (the Marchenko-Pastur range) is taken to be 1."""
        variances, directions = np.linalg.eigh(np.atleast_2d(np.cov(points, bias=True)))
        chance = np.sqrt(len(points) / len(np.unique(points.sum(axis=0))))
        spreads = np.sqrt(variances.clip(1e-24))
        spreads[np.abs(spreads - 1) < chance] = 1
        return cls(points.mean(axis=1, keepdims=True), directions * spreads, (directions / spreads).T)


class Mover:
    """Proposes steps, whose sizes and directions it takes from the lanes of a guide.

    Attributes:
        learning: whether each step still tunes the next ones.
    """

    def __init__(self, generator: np.random.Generator) -> None:
        self._random, self.learning = generator, True
        self._reach, self._turn, self._jumps = 2.0, 0, {"global": np.inf, "local": _MODEST}

    def guided_by(self, guide: Points) -> None:
        """Each half of the lanes gets the fit to the other half, since a fit to a lane's own place would be biased."""
        self._names = sorted(guide.columns)
        self._guide = _stacked(guide, self._names)
        self._variances = self._guide.var(axis=1).clip(1e-24)
        fits = 0 < len(self._names) <= _MOST_FITTED
        self._fits = [_Normal.fitted(half) for half in np.array_split(self._guide, 2, axis=1)[::-1]] if fits else []

    def step(
        self, points: Points, scores: Reals, run: Callable[[Points], tuple[Reals, Runs]]
    ) -> tuple[NDArray[np.bool_], Runs]:
        """Move `points` and their log likelihoods `scores` in place. Gives who moved, and the proposals' runs."""
        kind = self._next_kind()
        names = self._names + (sorted(points.columns.keys() - set(self._names)) if kind == "local" else [])
        now = _stacked(points, names)
        proposed, log_ratios = self._global(now) if kind == "global" else self._local(now)
        candidate = Points(points.seed, points.count, points.columns | dict(zip(names, proposed, strict=True)))
        new_scores, runs = run(candidate)
        accepted = new_scores + log_ratios > scores - self._random.exponential(size=points.count)
        after = np.where(accepted, proposed, now)
        points.columns = candidate.columns | dict(zip(names, after, strict=True))
        scores[accepted] = new_scores[accepted]
        if self.learning and self._fits:
            self._learn(kind, float(accepted.mean()), (after - now)[: len(self._names)])
        return accepted, runs

    def travelled(self, points: Points) -> float:
        """For points that started as the guide: 1 minus the highest correlation of a name with where it started."""
        return float(self._distances(_stacked(points, self._names) - self._guide).min(initial=1))

    def _distances(self, changes: Reals) -> Reals:
        return np.asarray(np.einsum("ij,ij->i", changes, changes) / (2 * changes.shape[1] * self._variances))

    def _next_kind(self) -> str:
        self._turn += 1
        worse, better = sorted(self._jumps, key=self._jumps.__getitem__)
        return "local" if not self._fits else better if self._turn % _ROUND else worse

    def _learn(self, kind: str, acceptance: float, changes: Reals) -> None:
        jump, before = float(self._distances(changes).mean()), self._jumps[kind]
        self._jumps[kind] = jump if before == np.inf else 0.7 * before + 0.3 * jump
        if kind == "global":
            self._reach = min(2.0, self._reach * (0.5 if acceptance < 0.1 else 1.5 if acceptance > 0.3 else 1))

    def _global(self, now: Reals) -> tuple[Reals, Reals]:
        """A Crank-Nicolson step that keeps the fitted distribution, and its ratio for keeping the prior instead."""
        proposed, log_ratios = [], []
        for fit, here in zip(self._fits, np.array_split(now, 2, axis=1), strict=True):
            before = fit.inverse @ (here - fit.mean)
            fresh = np.minimum(1, self._reach * 2 ** self._random.uniform(-1, 1, here.shape[1]))
            after = self._towards(before, np.where(self._random.random(len(fresh)) < _LEAPS, 1, fresh))
            proposed.append(fit.mean + fit.axes @ after)
            log_ratios.append(_log_prior(proposed[-1]) - _log_prior(here) + _log_prior(before) - _log_prior(after))
        return np.hstack(proposed), np.concatenate(log_ratios)

    def _towards(self, now: Reals, fresh: Reals) -> Reals:
        """Part of the way to a new standard normal draw, which keeps that distribution."""
        return np.asarray(np.sqrt(1 - fresh**2) * now + fresh * self._random.standard_normal(now.shape))

    def _local(self, now: Reals) -> tuple[Reals, Reals]:
        """Move one name, a few or all: towards a fresh draw, which keeps the prior, or by a difference of guides.

        A whole difference leads from the mode of one guide to that of the other.
        """
        random, (size, count) = self._random, now.shape
        share = random.choice([0.0, 2 / max(size, 1), 1.0], count, p=[0.4, 0.2, 0.4])
        one = np.arange(size)[:, None] == random.integers(size or 1, size=count)
        changed = (random.random(now.shape) < share) | one
        towards = self._towards(now, np.minimum(1, 10 ** random.uniform(-2.5, 1.5, count)))
        scale = 1.7 / np.sqrt(changed.sum(axis=0).clip(1)) * 10 ** random.uniform(-0.6, 0.1, count)
        guided, differences = random.random(count) < 0.6, np.zeros(now.shape)
        leaping = random.random(count) < _LEAPS
        changed, scale, guided = changed | leaping, np.where(leaping, 1, scale), guided | leaping
        first, second = random.integers(self._guide.shape[1], size=(2, count))
        differences[: len(self._names)] = self._guide[:, first] - self._guide[:, second]
        proposed = np.where(changed, np.where(guided, now + scale * differences, towards), now)
        return proposed, np.where(guided, _log_prior(proposed) - _log_prior(now), 0.0)


def _stacked(points: Points, names: list[str]) -> Reals:
    return np.array([points.column(name) for name in names]).reshape(len(names), points.count)


def _log_prior(points: Reals) -> Reals:
    return np.asarray(-np.einsum("ij,ij->j", points, points) / 2)
