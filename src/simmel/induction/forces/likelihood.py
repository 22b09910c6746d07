"""How well hypotheses predict short windows of motion, whose starting states are themselves uncertain."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from simmel.core.priors import Reals
from simmel.induction.forces.description import Description
from simmel.induction.forces.features import Window, held, untouched
from simmel.induction.forces.simulator import Simulator

_STATE_NUDGE, _LAW_NUDGE, _ROUGH_NUDGE = 3e-4, 0.01, 0.3
"""In prior SDs, for slopes. Roughness has a long one, since it can do no more than stop a body."""
_VAGUE = 10
"""A starting state's prior SD about its guess, in radii and in radii a window."""
_WILD = 1e6
"""Errors are cut at this many SDs, and so is one from a rollout that blew up."""


class Quadratic(NamedTuple):
    """Each window's squared error near some effects, with its state at the best for each step `d` from there.

    That error is `least + 2 gradient d + d curvature d`, and the state moves by `settling + following d`.
    """

    least: Reals
    gradient: Reals
    curvature: Reals
    settling: Reals
    following: Reals


def marginalised(errors: Reals, slopes: Reals, states: Reals) -> Quadratic:
    """`errors` are by window and number, and `slopes` by window, variable and number. The state comes first."""
    count = states.shape[1]
    square, linear = slopes @ slopes.transpose(0, 2, 1), (slopes @ errors[..., None])[..., 0]
    linear[:, :count] += states
    coupling = np.concatenate([linear[:, :count, None], square[:, :count, count:]], axis=2)
    moves = -np.linalg.solve(square[:, :count, :count] + np.eye(count), coupling)
    relief = coupling.transpose(0, 2, 1) @ moves
    least = (errors**2).sum(axis=1) + (states**2).sum(axis=1) + relief[:, 0, 0]
    curvature = square[:, count:, count:] + relief[:, 1:, 1:]
    return Quadratic(least, linear[:, count:] + relief[:, 1:, 0], curvature, moves[..., 0], moves[..., 1:])


def state_units(simulator: Simulator, horizon: float) -> Reals:
    """By body and field."""
    units = np.outer(simulator.radii, [1, 1, 1 / horizon, 1 / horizon, 0]) + np.array([0, 0, 0, 0, 1 / horizon])
    return np.asarray(_VAGUE * units[:, : len(simulator.fields)])


def nudges(simulator: Simulator, states: int, numbers: int) -> Reals:
    """A row with no change, and then one for each variable: those of the state, and then of the laws."""
    sizes = np.repeat([_STATE_NUDGE, _LAW_NUDGE], [states, numbers])
    sizes[[states + law.columns[0] for law in simulator.setting.laws if law.sort == "roughness"]] = _ROUGH_NUDGE
    return np.vstack([0 * sizes, np.diag(sizes)])


def slopes_of(outcomes: Reals, steps: Reals) -> Reals:
    """From outcomes by window, nudge and number."""
    return np.asarray((outcomes[:, 1:] - outcomes[:, :1]) / steps[1:].sum(axis=1, keepdims=True))


def _heeded(window: Window, horizon: float, noise: float, early: bool) -> Reals:
    """By row and field, whether it counts.

    A body that is held stays put however hard it is pressed, and however rough the patch, so slopes that were taken
    where nothing holds it would claim far too much. Of such a body, only one row counts, to say where it is.
    """
    heeded, bodies = ~held(window, horizon, noise), window.clip.bodies[window.rows]
    heeded &= untouched(window, noise)[:, None] if early else True
    found = np.tile(heeded, 2).astype(float)
    for rows in (np.flatnonzero(bodies == body) for body in np.unique(bodies)):
        found[rows[0], :2] += ~heeded[rows].any(axis=0)
    return found


class Likelihood:
    """Windows of one scene. A state is an offset from the window's guess, in prior SDs.

    An `early` one heeds each body only until it may have touched something.
    """

    def __init__(self, simulator: Simulator, windows: Sequence[Window], theory: Description, early: bool) -> None:
        senses, horizon = theory.senses, theory.horizon
        self.simulator, self.windows, self._units = simulator, windows, state_units(simulator, horizon)
        self._guesses = np.zeros((len(windows), *self._units.shape))
        shape = len(windows), max(window.rows.stop - window.rows.start for window in windows)
        times, self._bodies, seen = np.zeros(shape), np.zeros(shape, np.intp), np.full((*shape, 4), np.nan)
        trust = np.zeros((*shape, 4))
        for index, (clip, start, rows, guess) in enumerate(windows):
            self._guesses[index, :, : guess.shape[1]] = guess
            own = index, slice(rows.stop - rows.start)
            times[own], self._bodies[own], seen[own] = clip.times[rows] - start, clip.bodies[rows], clip.values[rows]
            trust[own] = _heeded(windows[index], horizon, senses.position, early)
        seen = seen if np.isfinite(seen[..., 2:]).any() else seen[..., :2]
        ticks = np.rint(times / simulator.step).astype(np.int64)
        self._ticks, self._late = np.unique(ticks), times - ticks * simulator.step
        self._stops, self._seen = np.searchsorted(self._ticks, ticks), np.nan_to_num(seen)
        trust, self._last = trust[..., : seen.shape[2]] * np.isfinite(seen), ticks.max(axis=1)
        self._weights = trust / np.repeat([senses.position, senses.velocity or 1], 2)[: seen.shape[2]]
        each = np.einsum("wrf,wrb->wb", trust, self._bodies[..., None] == np.arange(len(self._units)))
        self.freedom: Reals = np.maximum(np.maximum(each - 4, 0).sum(axis=1), 1)
        self.states = np.zeros((len(windows), self._units.size))

    def settled(self, move: Reals) -> list[Window]:
        """The windows, with their present states and this much more as their guesses."""
        starts = self._guesses + (self.states + move).reshape(self._guesses.shape) * self._units
        return [window._replace(guess=start) for window, start in zip(self.windows, starts, strict=True)]

    def errors(self, effects: Reals, states: Reals) -> Reals:
        """For effects by trial and states by window and trial: by window, trial and number seen, in SDs."""
        windows, trials = states.shape[:2]
        starts = self._guesses[:, None] + states.reshape(windows, trials, *self._units.shape) * self._units
        effects, last = np.tile(effects, (windows, 1)), self._last.repeat(trials)
        frames = self.simulator.run(effects, np.concatenate(starts), self._ticks, last)
        frames = frames.reshape(*frames.shape[:3], windows, trials)
        errors = frames[self._stops, self._bodies, : self._seen.shape[2], np.arange(windows)[:, None]]
        if abs(self._late).max() > 1e-9 * self.simulator.step:
            velocities = frames[self._stops, self._bodies, 2:4, np.arange(windows)[:, None]]
            errors[:, :, :2] += velocities * self._late[..., None, None]
        errors -= self._seen[..., None]
        errors *= self._weights[..., None]
        np.fmax(np.fmin(errors, _WILD, out=errors), -_WILD, out=errors)
        return np.asarray(errors.reshape(windows, -1, trials).transpose(0, 2, 1))

    def costs(self, effects: Reals, states: Reals) -> Reals:
        """By window and trial."""
        return np.asarray((self.errors(effects, states) ** 2).sum(axis=2) + (states**2).sum(axis=2))

    def expanded(self, effects: Reals) -> tuple[Reals, Quadratic]:
        """Each window's cost at its present state, and how that changes nearby."""
        count = self.states.shape[1]
        forth = nudges(self.simulator, count, len(effects))
        steps = forth if self.simulator.sketch else np.vstack([forth, -forth[1:]])
        errors = self.errors(effects + steps[:, count:], self.states[:, None] + steps[:, :count])
        slopes = slopes_of(errors, steps)
        if not self.simulator.sketch:  # the steeper side may hide a jump
            ahead, behind = np.split(slopes, 2, axis=1)
            slopes = np.where(((ahead**2 - behind**2).sum(axis=2) < 0)[..., None], ahead, behind)
        costs = (errors[:, 0] ** 2).sum(axis=1) + (self.states**2).sum(axis=1)
        self._errors, self._slopes, self._bends = errors[:, 0].copy(), slopes, slopes[:, :0]
        return costs, marginalised(self._errors, slopes, self.states)

    def blurred(self, effects: Reals, changes: Reals, normals: Reals) -> Quadratic:
        """The last expansion again, without what slopes cannot be trusted for. `changes` are plausible ones in effects.

        Each is simulated from a state that is as plausible, by way of `normals`. Where the motion then departs from the
        straight line, as after a collision that only just happens, the departure counts as a source of noise.
        """
        count = self.states.shape[1]
        local, laws = np.hstack([self._slopes[:, :count], self._bends]), self._slopes[:, count:]
        spread = np.linalg.inv(local @ local.mT + np.eye(local.shape[1]))[:, :count]
        moves = (
            normals[:, :count] @ np.linalg.cholesky(spread[..., :count]).mT - changes @ (spread @ local @ laws.mT).mT
        )
        straight = self._errors[:, None] + moves @ self._slopes[:, :count] + changes @ laws
        self._bends = (self.errors(effects + changes, self.states[:, None] + moves) - straight) / len(changes) ** 0.5
        slopes = np.hstack([self._slopes[:, :count], self._bends, laws])
        return marginalised(self._errors, slopes, np.pad(self.states, ((0, 0), (0, len(changes)))))
