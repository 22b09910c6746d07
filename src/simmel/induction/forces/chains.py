"""Drawing laws from the posterior, by compiled Metropolis chains.

A step switches one law on or off, or changes the masses. It then draws some strengths afresh, from the normal
distribution that they have given the rest. So it is judged with those strengths integrated out.
"""

import math
from typing import NamedTuple

import numpy as np

from simmel.core import randomness
from simmel.core.compiling import entry_point, helper
from simmel.core.priors import Reals
from simmel.core.running import checkpoint, progress
from simmel.induction.forces.hierarchy import Hierarchy
from simmel.induction.forces.laws import Space
from simmel.induction.forces.refining import Fit
from simmel.physics.engine.machine import Array

CHAINS, _WARM_UP, _MASS_STEPS = 20, 20, 6
"""A sweep has a step for each law, and so many for the masses."""
_ENOUGH, _MOST_THINNING = 0.2, 64
"""Draws are taken further and further apart, until they are worth this share of as many independent ones."""
_SWITCH, _SWEEPS_AT_ONCE = 0.8, 200

Rng = np.random.Generator


class Drawn(NamedTuple):
    """Hypotheses, taken from the chains in turn, and how many independent ones they are worth."""

    hypotheses: Reals
    worth: float


class _Target(NamedTuple):
    precision: Reals
    shift: Reals
    sides: Array
    """As in `Space`."""
    masses: Array
    stride: Reals
    """The root of the masses' covariance, if forces told nothing about them."""
    laws: Array
    """The first column of each law, and the one after its last."""
    top: Reals
    tables: Reals
    """As in `Hierarchy`."""


class _Room(NamedTuple):
    """Scratch space for one step."""

    proposal: Reals
    redrawn: Array
    free: Array
    gains: Reals
    settled: Reals
    centre: Reals
    root: Reals

    @classmethod
    def of(cls, size: int, width: int) -> "_Room":
        reals = np.empty((2, size)), np.empty(width), np.empty(size), np.empty((size, size))
        return cls(np.empty(size), np.empty(size, bool), np.empty(size, np.int64), *reals)


def draw(space: Space, hierarchy: Hierarchy, fit: Fit, seed: int, samples: int) -> Drawn:
    masses = np.array([law.columns[0] for law in space.laws if law.sort == "mass"], np.int64)
    covariance = np.asarray(np.linalg.inv(fit.precision + np.eye(space.width)), float)
    stride = np.linalg.cholesky(covariance[np.ix_(masses, masses)])
    laws = np.array([(law.columns.start, law.columns.stop) for law in hierarchy.laws], np.int64).reshape(-1, 2)
    target = _Target(fit.precision, fit.shift, space.sides, masses, stride, laws, hierarchy.top, hierarchy.tables)
    states = np.tile(_start(space, hierarchy, covariance @ fit.shift, covariance.diagonal()), (CHAINS, 1))
    rng, rounds, thinning = np.random.default_rng(randomness.stream(seed, "chains")), max(4, -(-samples // CHAINS)), 1
    _run(target, states, 1, _WARM_UP, rng)
    while (worth := _worth(draws := _run(target, states, rounds, thinning, rng))) < _ENOUGH * samples:
        if (thinning := 4 * thinning) > _MOST_THINNING:
            break
    return Drawn(np.concatenate(draws)[:samples] + 0.0, min(worth, samples))


def _start(space: Space, hierarchy: Hierarchy, effects: Reals, variances: Reals) -> Reals:
    """The laws that the data speak for are switched on, where the prior allows."""
    start = space.nearest(effects[None])[0]
    start[start == 0] = 1e-9  # zero means absent, which one part of a pull cannot be without the other
    for law in hierarchy.laws:
        alone = np.where(np.isin(np.arange(space.size), law.columns), start, 0)
        start[law.columns] *= (alone**2 > 4 * variances[: space.size]).any() and hierarchy.joint(alone[None]).any()
    return np.asarray(start)


def _run(target: _Target, states: Reals, rounds: int, thinning: int, rng: Rng) -> Reals:
    """By round, chain and number."""
    draws, step = np.empty((rounds, *states.shape)), max(1, _SWEEPS_AT_ONCE // CHAINS // thinning)
    room = _Room.of(states.shape[1], len(target.shift))
    with progress("Weighing laws", rounds) as advance:
        for first in range(0, rounds, step):
            checkpoint()
            _sweeps(target, states, thinning, rng, room, draws[first : first + step])
            advance(step)
    return draws


def _worth(draws: Reals) -> float:
    """Of the number, or the presence of a law, on which the chains agree least."""
    series = np.concatenate([draws, draws != 0], axis=2)
    between = series.mean(axis=0).var(axis=0, ddof=1)
    return float((CHAINS * series.var(axis=(0, 1))[between > 0] / between[between > 0]).min(initial=np.inf))


@entry_point("the sampler of forces", _nrt=False)
def _sweeps(target: _Target, states: Reals, thinning: int, rng: Rng, room: _Room, draws: Reals) -> None:
    size, steps, new = states.shape[1], len(target.laws) + (_MASS_STEPS if len(target.masses) else 0), room.proposal
    for row in range(len(draws)):
        for chain in range(len(states)):
            old, prior = states[chain], _log_prior(target, states[chain])
            for step in range(thinning * steps):
                _propose(target, step % steps, old, new, room.redrawn, rng)
                gain = -_evidence(target, old, room)[0]
                evidence, count = _evidence(target, new, room)
                _redraw(new, count, room, rng)
                proposed = _log_prior(target, new)
                if proposed + gain + evidence > prior + math.log(rng.random()):
                    prior = proposed
                    for column in range(size):
                        old[column] = new[column]
            for column in range(size):
                draws[row, chain, column] = old[column]


@helper
def _propose(target: _Target, step: int, old: Reals, new: Reals, redrawn: Array, rng: Rng) -> None:
    """Redrawing many strengths lets them make way for a change. Redrawing few keeps to the signs that are allowed."""
    share = min(1.0, 1.5 * rng.random())
    for column in range(len(old)):
        new[column], redrawn[column] = old[column], rng.random() < share
    if step < len(target.laws):
        switched = rng.random() < _SWITCH
        for column in range(target.laws[step, 0], target.laws[step, 1]):
            new[column], redrawn[column] = (old[column] != 0) != switched, True
    scale = 0.05 * 50 ** math.sqrt(rng.random()) * (step >= len(target.laws))
    for along, mass in enumerate(target.masses):
        redrawn[mass], change = False, scale * rng.standard_normal()
        for index, column in enumerate(target.masses):
            new[column] += change * target.stride[index, along]


@helper
def _log_prior(target: _Target, hypothesis: Reals) -> float:
    total = 0.0
    for world in range(len(target.top)):
        joint = target.top[world]
        for law in range(len(target.laws)):
            value = hypothesis[target.laws[law, 0]]
            joint *= target.tables[law, (value != 0) + (value < 0), world]
        total += joint
    return math.log(total)


@helper
def _evidence(target: _Target, given: Reals, room: _Room) -> tuple[float, int]:
    """The log density with the strengths that are present and `redrawn` integrated out. And their number."""
    precision, sides, (_, redrawn, free, gains, settled, centre, root) = target.precision, target.sides, room
    count, twice = 0, 0.0
    for row in range(len(settled)):
        settled[row] = 0
    for column, value in enumerate(given):
        is_free = redrawn[column] and value != 0
        for side in range(2 if value else 0):
            row, mass, scale = int(sides[column, side, 0]), int(sides[column, side, 1]), sides[column, side, 2]
            gains[side, column] = (row >= 0) * (math.exp(-scale * given[mass]) if scale else 1.0)
            settled[row] += 0 if is_free else gains[side, column] * value
        free[count], count, twice = column, count + is_free, twice - (0 if is_free else value**2)
    for row, effect in enumerate(settled):
        twice += effect * (target.shift[row] + _left(target, row, settled)) if effect else 0
    for i in range(count):
        own, centre[i] = free[i], 0
        for side in range(2):
            centre[i] += gains[side, own] * _left(target, int(sides[own, side, 0]), settled)
        for j in range(i + 1):  # Cholesky's factor of the precision, with forward substitution
            other, entry = free[j], 1.0 * (i == j)
            for a, b in ((0, 0), (0, 1), (1, 0), (1, 1)):
                entry += gains[a, own] * gains[b, other] * precision[int(sides[own, a, 0]), int(sides[other, b, 0])]
            for k in range(j):
                entry -= root[i, k] * root[j, k]
            root[i, j] = math.sqrt(entry) if i == j else entry / root[j, j]
            centre[i] = centre[i] / root[i, i] if i == j else centre[i] - root[i, j] * centre[j]
        twice += centre[i] ** 2 - 2 * math.log(root[i, i])
    return twice / 2, count


@helper
def _redraw(hypothesis: Reals, count: int, room: _Room, rng: Rng) -> None:
    """The strengths that `_evidence` last integrated out."""
    for i in range(count - 1, -1, -1):
        value = room.centre[i] + rng.standard_normal()
        for j in range(i + 1, count):
            value -= room.root[j, i] * hypothesis[room.free[j]]
        hypothesis[room.free[i]] = value / room.root[i, i]


@helper
def _left(target: _Target, row: int, settled: Reals) -> float:
    """The slope of the log likelihood in one effect."""
    total = target.shift[row]
    for other, effect in enumerate(settled):
        total -= target.precision[row, other] * effect
    return float(total)
