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
from simmel.induction.forces.features import Window, closer, first_guess, windows_of
from simmel.induction.forces.laws import MOST_BODIES, Space
from simmel.induction.forces.likelihood import Likelihood, Quadratic
from simmel.induction.forces.simulator import Simulator

_ROUNDS, _STEPS = 2, 16
"""Windows that do not fit are halved so many times, each time with so many steps."""
_LAW_SHARES, _STATE_SHARES = np.array([1, 0.5, 0.15, 0]), np.array([1, 0.5, 0.15, 0])
"""Each step tries these shares of the Gauss-Newton step in the laws, with each of these in each window's state."""
_RIDGE = 0.3
"""The precision of the prior on effects during the search. Those on light bodies can be large."""
_SETTLED = 0.3
"""A step that lowers the squared error by less than this ends a round."""
_PROMISING = 1.0
"""A step that promises less is left to the normal approximation."""
_MISFIT = 2.5
"""A window does not fit if its squared error is this many SDs above what noise would give."""
_TOGETHER = 16
"""Windows that are simulated in one call."""
_BLURRINGS, _TRIED, _REACH = 3, 24, 2.5
"""So many times, slopes are checked against so many draws from a posterior that is made so much wider."""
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
    sketches, exact = (
        {name: Simulator(space, setting, min(frame, horizon), sketch) for name, (setting, frame) in frames.items()}
        for sketch in (True, False)
    )

    ridge = np.diag([0, *[_RIDGE] * space.width])

    def search(some: Sequence[Window], starts: tuple[Reals, Reals], prior: Reals, rest: list[Window]) -> _Search:
        """Slopes can turn a collision into a miss, but from a miss none leads back: the laws bend to mimic it instead.

        So one start fits the motion up to each encounter first, and then makes sure that the bodies meet. The `rest`
        are settled, and `prior` stands for them.
        """
        early = _Search(_likelihoods(some, sketches, theory, early=True), starts[0], prior).descend()
        met = [closer(window, noise) for window in early.windows]
        meeting = _Search(_likelihoods(met, sketches, theory), early.effects, prior).descend()
        plain = _Search(_likelihoods(some, sketches, theory), starts[1], prior).descend()
        best, effects = _crossed(meeting, plain, prior)
        return _Search(_likelihoods([*rest, *best], exact, theory), effects, ridge).descend()

    rough = np.isin(np.arange(space.width), [law.columns[0] for law in space.laws if law.sort == "roughness"])
    with progress("Learning", _ROUNDS + 1) as advance:
        found = search(windows, (guess, np.where(rough, 0.5, guess)), ridge, [])
        for _ in range(_ROUNDS):
            advance(1)
            if halves := found.halves(noise):
                prior, rest = ridge + found.parabolas().sum(axis=0), itertools.compress(found.windows, found.fitting)
                found = search(halves, (found.effects, guess), prior, list(rest))
    return found.result(guess)


def _likelihoods(
    windows: Sequence[Window], using: dict[str, Simulator], theory: Description, early: bool = False
) -> list[Likelihood]:
    groups = {name: [own for own in windows if own.clip.setting.name == name] for name in using}
    return [
        Likelihood(using[name], group[first : first + _TOGETHER], theory, early)
        for name, group in groups.items()
        for first in range(0, len(group), _TOGETHER)
    ]


def _limit(freedom: Reals) -> Reals:
    return np.asarray(freedom + _MISFIT * np.sqrt(2 * freedom) + _MISFIT)


def _discounted(costs: Reals, limits: Reals) -> Reals:
    """Beyond its limit, a window's cost grows only as its log."""
    return np.asarray(np.minimum(costs, limits) + limits * np.log(np.maximum(costs / limits, 1)))


def _crossed(one: "_Search", other: "_Search", prior: Reals) -> tuple[list[Window], Reals]:
    """Take each window from whichever search has explained it better, together with the rest. And the best effects."""
    forms = np.array([one.parabolas(), other.parabolas()])
    totals = prior + forms.sum(axis=1)
    better = int(_lowest(totals[1])[0] < _lowest(totals[0])[0])
    total, taken = totals[better], np.full(forms.shape[1], better)
    for window in [*range(len(taken))] * 2:
        changed = total + forms[1 - taken[window], window] - forms[taken[window], window]
        if _lowest(changed)[0] < _lowest(total)[0]:
            total, taken[window] = changed, 1 - taken[window]
    effects = _lowest(total)[1]
    pairs = zip(one.starts(effects), other.starts(effects), strict=True)
    return [pair[side] for pair, side in zip(pairs, taken, strict=True)], effects


def _lowest(form: Reals) -> tuple[float, Reals]:
    """Minus twice the log evidence, which counts against a fit that needs just the right laws. And where it is best."""
    precision = form[1:, 1:]
    effects = np.asarray(-np.linalg.solve(precision, form[0, 1:]), float)
    return float(form[0, 0] + form[0, 1:] @ effects + np.linalg.slogdet(precision)[1]), effects


class _Search:
    """Gauss-Newton steps in the laws and all the states. A window that does not fit counts for less and less.

    `prior` is a further cost, as a form in 1 and the effects.
    """

    def __init__(self, parts: Sequence[Likelihood], effects: Reals, prior: Reals) -> None:
        self._parts, self.effects, self._prior = parts, effects, prior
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

    def parabolas(self) -> Reals:
        """For each window, the matrix of its cost as a form in 1 and the effects. One that does not fit is flat."""
        limits, shift = _limit(self._freedom), np.eye(1 + len(self.effects))
        forms = np.block(
            [[0 * limits[:, None, None], self._gradient[:, None]], [self._gradient[..., None], self._curvature]]
        )
        forms *= self.fitting[:, None, None]
        forms[:, 0, 0], shift[1:, 0] = _discounted(self._costs, limits), -self.effects
        return np.asarray(shift.T @ forms @ shift)

    def starts(self, effects: Reals) -> list[Window]:
        """The windows, with the states that should suit these effects."""
        moves = (near.following @ (effects - self.effects) for near in self._near)
        return [own for part, move in zip(self._parts, moves, strict=True) for own in part.settled(move)]

    def descend(self) -> Self:
        for _ in range(_STEPS):
            checkpoint()
            step, promise = self._direction()
            if promise < _PROMISING and self.fitting.all():
                break
            gain = self._step(step)
            self._expand()
            if gain < _SETTLED:
                break
        return self

    def _direction(self) -> tuple[Reals, float]:
        """The Gauss-Newton step, and by how much it should lower the squared error."""
        limits, now = self._limits, self.effects
        weights = np.minimum(1, limits / np.maximum(self._costs, 1e-9))
        gradient = weights @ self._gradient + self._prior[1:] @ [1, *now]
        step = -np.linalg.solve(np.tensordot(weights, self._curvature, 1) + self._prior[1:, 1:], gradient)
        return step / max(1, np.abs(step).max() / 2), float(weights @ (self._costs - self._least) - gradient @ step)

    def _step(self, step: Reals) -> float:
        limits, now = self._limits, self.effects
        trials = [self._try(part, near, step) for part, near in zip(self._parts, self._near, strict=True)]
        costs = np.concatenate([own for own, _ in trials])
        tried = np.column_stack([np.ones(len(_LAW_SHARES)), now + np.outer(_LAW_SHARES, step)])
        totals = _discounted(costs, limits[:, None]).sum(axis=0) + (tried @ self._prior * tried).sum(axis=1)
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

    @property
    def windows(self) -> list[Window]:
        """Their guesses are their present states."""
        return self.starts(self.effects)

    def halves(self, noise: float) -> list[Window]:
        """Of the windows that do not fit."""
        misfits = itertools.compress(self.windows, ~self.fitting)
        return [half for own in misfits for half in windows_of(own.clip, own.rows, own.length / 2, noise)]

    def _trusted(self) -> tuple[Reals, Reals]:
        """The total curvature and gradient, as far as they hold across the posterior that they make."""
        kept, count, rng = self.fitting, len(self.effects), np.random.default_rng(0)
        curvature, gradient = self._curvature[kept].sum(axis=0), self._gradient[kept].sum(axis=0)
        for _ in range(_BLURRINGS):
            checkpoint()
            normals = _REACH * rng.standard_normal((_TRIED, count + 5 * MOST_BODIES))
            changes = normals[:, :count] @ np.linalg.cholesky(np.linalg.inv(curvature + np.eye(count))).T
            near = [part.blurred(self.effects, changes, normals[:, count:]) for part in self._parts]
            gradient, curvature = (np.concatenate([own[i] for own in near])[kept].sum(axis=0) for i in (1, 2))
        return curvature, gradient

    def result(self, guess: Reals) -> Fit:
        kept = self.fitting
        excess = float(self._least[kept].sum() / self._freedom[kept].sum())
        if excess > _HOPELESS**2:
            raise SimmelError(
                f"no laws fit: errors are {excess**0.5:.0f} times what senses allows. Check it, and the scene's sizes, "
                "walls and restitution; or the rows may be too far apart in time"
            )
        precision, gradient = (own / max(excess, 1) for own in self._trusted())
        rows = sum(own.rows.stop - own.rows.start for own in itertools.compress(self.windows, kept))
        return Fit(precision, precision @ self.effects - gradient, guess, rows, max(excess, 0) ** 0.5)
