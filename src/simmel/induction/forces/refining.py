"""Refining a guess at the laws by simulation, and the normal approximation to the likelihood around the result."""

import itertools
from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from simmel.core.errors import SimmelError
from simmel.core.priors import Reals
from simmel.core.running import checkpoint, progress
from simmel.induction.forces.clips import Clip
from simmel.induction.forces.description import Description
from simmel.induction.forces.features import Window, first_guess, windows_of
from simmel.induction.forces.laws import Space
from simmel.induction.forces.likelihood import Likelihood, Quadratic
from simmel.induction.forces.simulator import Simulator

_ROUNDS, _STEPS = 2, 16
"""Windows that do not fit are halved so many times, each time with so many steps."""
_LAW_SHARES, _STATE_SHARES = np.array([1, 0.5, 0.15, 0]), np.array([1, 0.5, 0.15, 0])
"""Each step tries these shares of the Gauss-Newton step in the laws, with each of these in each window's state."""
_RIDGE = 0.3
"""The precision of the prior on effects during the search. Those on light bodies can be large."""
_BOLDER = 1.3
"""The search starts from features, from roughness alone, and from the better result made this much stronger."""
_SETTLED = 0.3
"""A step that lowers the squared error by less than this ends a round."""
_MISFIT = 4
"""A window does not fit if its squared error is this many SDs above what noise would give."""
_TOGETHER = 16
"""Windows that are simulated in one call. Starts are compared on no more than this many."""
_HOPELESS = 10


class Fit(NamedTuple):
    """The log likelihood of a hypothesis whose effects are e is about `shift e - e precision e / 2`.

    Attributes:
        guess: from features of the motion alone.
        rows: how many rows of the table are in windows that fit, and so count.
        misfit: the size of the errors in those, over what `senses` says. Above 1, it widens the posterior.
    """

    precision: Reals
    shift: Reals
    guess: Reals
    rows: int = 0
    misfit: float = 1.0


def fit(clips: Sequence[Clip], space: Space, theory: Description) -> Fit:
    if not clips:
        return Fit(np.zeros((space.width, space.width)), np.zeros(space.width), np.zeros(space.width))
    noise, horizon = theory.senses.position, theory.horizon
    guess = first_guess(clips, space, horizon, noise)
    windows = [own for clip in clips for own in windows_of(clip, slice(0, len(clip.times)), horizon, noise)]
    if not windows:
        raise SimmelError(f"no stretch of {horizon:g} s shows every body twice; raise the theory's horizon")
    frames = {clip.setting.name: (clip.setting, clip.frame) for clip in clips}
    simulators = {name: Simulator(space, setting, min(frame, horizon)) for name, (setting, frame) in frames.items()}

    def descend(some: Sequence[Window], start: Reals) -> _Search:
        return _Search(_likelihoods(some, simulators, theory), start).descend()

    rough = np.isin(np.arange(space.width), [law.columns[0] for law in space.laws if law.sort == "roughness"])
    with progress("Learning", _ROUNDS + 1) as advance:
        few = windows[:: -(-len(windows) // _TOGETHER)]
        search = min(descend(few, guess), descend(few, rough / 2), key=_Search.score)
        bolder = np.where(rough, search.effects + 1, _BOLDER * search.effects)
        search = min(search, descend(few, bolder), key=_Search.score)
        search = search if len(few) == len(windows) else descend(windows, search.effects)
        for _ in range(_ROUNDS):
            advance(1)
            search = search if search.fitting.all() else descend(search.recut(noise), search.effects)
    return search.result(guess)


def _likelihoods(windows: Sequence[Window], simulators: dict[str, Simulator], theory: Description) -> list[Likelihood]:
    groups = {name: [own for own in windows if own.clip.setting.name == name] for name in simulators}
    return [
        Likelihood(simulators[name], group[first : first + _TOGETHER], theory.senses, theory.horizon)
        for name, group in groups.items()
        for first in range(0, len(group), _TOGETHER)
    ]


def _limit(freedom: Reals) -> Reals:
    return np.asarray(freedom + _MISFIT * np.sqrt(2 * freedom) + _MISFIT)


def _discounted(costs: Reals, limits: Reals) -> Reals:
    """The total of costs by window and trial. Beyond its limit, a window's grows only as its log."""
    ratios = costs / limits[:, None]
    return np.asarray(limits @ (np.minimum(ratios, 1) + np.log(np.maximum(ratios, 1))))


class _Search:
    """Gauss-Newton steps in the laws and all the states. A window that does not fit counts for less and less."""

    def __init__(self, parts: Sequence[Likelihood], effects: Reals) -> None:
        self._parts, self.effects = parts, effects
        self._freedom = np.concatenate([part.freedom for part in parts])
        self._expand()

    def _expand(self) -> None:
        costs, self._near = zip(*(part.expanded(self.effects) for part in self._parts), strict=True)
        self._costs = np.concatenate(costs)
        self._least, self._gradient, self._curvature = (
            np.concatenate([own[i] for own in self._near]) for i in range(3)
        )

    @property
    def _limits(self) -> Reals:
        """The greatest cost at which each window fits, allowing for noise that `senses` understates."""
        excess = max(1.0, float(np.quantile(self._costs / self._freedom, 0.3)))
        return np.asarray(excess * _limit(self._freedom))

    @property
    def fitting(self) -> NDArray[np.bool_]:
        return np.asarray(self._costs < self._limits)

    def score(self) -> float:
        """Lower is better. It compares searches over the same windows."""
        return float(_discounted(self._costs[:, None], _limit(self._freedom))[0] + _RIDGE * self.effects @ self.effects)

    def descend(self) -> Self:
        for _ in range(_STEPS):
            checkpoint()
            gain = self._step()
            self._expand()
            if gain < _SETTLED:
                break
        return self

    def _step(self) -> float:
        limits, now = self._limits, self.effects
        weights = np.minimum(1, limits / np.maximum(self._costs, 1e-9))
        step = -np.linalg.solve(
            np.tensordot(weights, self._curvature, 1) + _RIDGE * np.eye(len(now)),
            weights @ self._gradient + _RIDGE * now,
        )
        step /= max(1, np.abs(step).max() / 2)
        trials = [self._try(part, near, step) for part, near in zip(self._parts, self._near, strict=True)]
        costs = np.concatenate([own for own, _ in trials])
        totals = _discounted(costs, limits) + _RIDGE * ((now + np.outer(_LAW_SHARES, step)) ** 2).sum(axis=1)
        best, fitted = int(totals.argmin()), self._costs < limits
        for part, (_, states) in zip(self._parts, trials, strict=True):
            part.states = states[:, best]
        self.effects = now + _LAW_SHARES[best] * step
        relief = (self._costs - costs[:, best]) / np.where(fitted, 1, self._costs)
        return float(totals[-1] - totals[best] + relief.max())

    def _try(self, part: Likelihood, near: Quadratic, step: Reals) -> tuple[Reals, Reals]:
        """For each window and each share of the step, the least cost found and the state that has it."""
        laws, own = np.array(list(itertools.product(_LAW_SHARES, _STATE_SHARES))).T[..., None]
        states = part.states[:, None] + laws * (near.following @ step)[:, None] + own * near.settling[:, None]
        costs = part.costs(self.effects + laws * step, states).reshape(len(states), len(_LAW_SHARES), -1)
        best = costs.argmin(axis=2) + len(_STATE_SHARES) * np.arange(len(_LAW_SHARES))
        return costs.min(axis=2), np.take_along_axis(states, best[..., None], axis=1)

    def recut(self, noise: float) -> list[Window]:
        """Windows that fit keep their state as their guess. The others are cut in two."""
        windows = [own for part in self._parts for own in part.settled()]
        halves = (
            [w] if fits else windows_of(w.clip, w.rows, w.length / 2, noise)
            for w, fits in zip(windows, self.fitting, strict=True)
        )
        return [own for some in halves for own in some]

    def result(self, guess: Reals) -> Fit:
        kept, windows = self.fitting, [own for part in self._parts for own in part.windows]
        excess = float(self._least[kept].sum() / self._freedom[kept].sum())
        if excess > _HOPELESS**2:
            raise SimmelError(
                f"no laws fit: errors are {excess**0.5:.0f} times what senses allows. Check it, and the scene's sizes, "
                "walls and restitution; or the rows may be too far apart in time"
            )
        precision, gradient = (own[kept].sum(axis=0) / max(excess, 1) for own in (self._curvature, self._gradient))
        rows = sum(own.rows.stop - own.rows.start for own in itertools.compress(windows, kept))
        return Fit(precision, precision @ self.effects - gradient, guess, rows, max(excess, 0) ** 0.5)
