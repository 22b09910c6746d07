"""Active learning: which push would best tell the hypotheses apart (Bramley, Gerstenberg, Tenenbaum & Gureckis, 2018).

Simulation says how sharply the clip after each push would measure each law. The gain is the mutual information of such
a measurement with whether the law holds and with its size, added up over the laws and masses.
"""

import itertools
import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from simmel.core import randomness
from simmel.core.errors import SimmelError, brief, located, unknown
from simmel.core.interventions import Intervention, Names, names
from simmel.core.model import Sampling
from simmel.core.priors import Reals
from simmel.core.running import checkpoint, progress
from simmel.induction.forces.answer import LearnedForces
from simmel.induction.forces.laws import Law
from simmel.induction.forces.likelihood import marginalised, nudges, slopes_of, state_units
from simmel.induction.forces.simulator import Simulator
from simmel.induction.graphs.probing import Gain, Probe

MOST_OPTIONS = 500
_DIRECTIONS, _MOST_WINDOWS, _FRAMES, _LOOKS = 8, 4, 15, 5
"""A clip is previewed for up to so many windows. Without data each has so many frames, for which a few looks stand."""
_WORLDS = 4
"""Each push is tried under so many drawn laws."""
_GRAIN = 0.5
"""In prior SDs. Knowing a strength or a mass much better than this counts for nothing."""
_PUSH = 6
"""A push gives this many radii a horizon, unless a body of the scene starts faster."""
_MOST_DRAWS = 200
_BLURS = np.geomspace(1e-3, 10, 13)
_DEFINITION = "the mutual information of one more clip with each law and its size, summed over laws and masses, in bits"


def best_push(laws: LearnedForces, among: Names | None, options: Any, sampling: Sampling) -> Probe:
    chosen, starts = _pushes(laws, among) if options is None else _options(laws, among, options)
    bits = _bits(laws, starts, sampling.seed)
    gains = map(Gain, chosen, bits.mean(axis=1).tolist(), (bits.std(axis=1, ddof=1) / math.sqrt(_WORLDS)).tolist())
    count, facts = min(len(laws.draws), _MOST_DRAWS), laws.facts
    facts = {key: facts[key] for key in ("kind", "scene", "version", "warning") if key in facts}
    facts |= {"query": "probe", "about": "laws", "method": "simulation", "seed": sampling.seed, "samples": count}
    facts |= {"effective_samples": count, "definition": _DEFINITION}
    return Probe(sorted(gains, key=lambda gain: -gain.bits), facts)


def _bits(laws: LearnedForces, starts: Reals, seed: int) -> Reals:
    """By push and drawn law."""
    preview, worlds, found = _Preview(laws), laws.draws.take(range(_WORLDS), axis=0, mode="wrap"), []
    with progress("Weighing pushes", len(starts)) as advance:
        for start in starts:
            checkpoint()
            found.append(preview.information(start, worlds))
            advance(1)
    bits = [_Lesson(law, laws.draws, seed).bits(np.concatenate(found)) for law in laws.setting.laws]
    return np.asarray(np.sum(bits, axis=0).reshape(len(starts), _WORLDS))


def _options(laws: LearnedForces, among: Names | None, options: Any) -> tuple[list[dict[str, Any]], Reals]:
    if among is not None:
        raise SimmelError("options: lists the pushes itself, so leave out among")
    if not isinstance(options, list | tuple) or not 1 <= len(options) <= MOST_OPTIONS:
        raise SimmelError(f"options: must be a list of 1 to {MOST_OPTIONS} interventions, not {brief(options)}")
    with located("options"):
        chosen = [dict(Intervention(option).do) for option in options]
    return chosen, np.array([_start(laws, do) for do in chosen])


def _pushes(laws: LearnedForces, among: Names | None) -> tuple[list[dict[str, Any]], Reals]:
    """Only watching, and setting each body off in each direction. Each comes with the state that it starts."""
    layout = laws.setting.stage.layout
    bodies = layout.movers if among is None else names("among", among)
    for stranger in (name for name in bodies if name not in layout.movers):
        raise unknown("movable body for among:", stranger, layout.movers)
    usual = _PUSH * layout.smallest_size / laws.theory.description.horizon
    speed = max(usual, *np.hypot(layout.bodies["vx"], layout.bodies["vy"]))
    turns = np.exp(2j * np.pi * np.arange(_DIRECTIONS) / _DIRECTIONS).round(9)
    velocities = [[float(f"{part + 0:.3g}") for part in (turn.real, turn.imag)] for turn in speed * turns]
    pushes = list(itertools.product(bodies, velocities))
    starts = np.tile(_start(laws, {}), (1 + len(pushes), 1, 1))
    for start, (name, velocity) in zip(starts[1:], pushes, strict=True):
        start[layout.index[name], 2:4] = velocity
    return [{}, *({f"{name}.velocity": velocity} for name, velocity in pushes)], starts


def _start(laws: LearnedForces, do: Mapping[str, Any]) -> Reals:
    """By body and field."""
    for name in do:
        if name.partition(".")[2] not in ("position", "velocity", "x", "y", "vx", "vy", "speed", "heading"):
            raise SimmelError(f"options: {name} cannot be tried; a body's position and velocity can")
    layout = laws.setting.stage.edited(do).layout
    fixed = [own.bodies[len(layout.movers) :] for own in (layout, laws.setting.stage.layout)]
    if (fixed[0]["position"] != fixed[1]["position"]).any():
        raise SimmelError(f"options: {brief(dict(do))} moves something that is fixed")
    return np.column_stack([layout.bodies[field][: len(layout.movers)] for field in ("x", "y", "vx", "vy", "spin")])


class _Preview:
    """The scene from its start, as it would be seen: as often as in the last clip, with velocities if they can be."""

    def __init__(self, laws: LearnedForces) -> None:
        theory, self._effects = laws.theory.description, laws.theory.space.effects
        self._simulator = simulator = Simulator(laws.theory.space, laws.setting, theory.horizon / _LOOKS, sketch=True)
        per_look = round(theory.horizon / _LOOKS / simulator.step)
        windows = np.clip(round(laws.setting.stage.description.duration / theory.horizon), 1, _MOST_WINDOWS)
        self._ticks, self._starts = per_look * np.arange(_LOOKS), per_look * _LOOKS * np.arange(windows)
        self._units = state_units(simulator, theory.horizon)
        frames = max(theory.horizon / laws.clips[-1].frame, 3) if laws.clips else _FRAMES
        senses = [sd * (_LOOKS / frames) ** 0.5 for sd in (theory.senses.position, theory.senses.velocity) if sd]
        self._sds = np.repeat(senses, 2)[:, None]

    def information(self, start: Reals, hypotheses: Reals) -> Reals:
        """The Fisher information of the clip about all the numbers, under each of these laws."""
        (worlds, size), units, run = hypotheses.shape, self._units, self._simulator.run
        path = run(self._effects(hypotheses), np.tile(start[:, : units.shape[1]], (worlds, 1, 1)), self._starts)
        steps = nudges(self._simulator, units.size, size)
        states = path.transpose(3, 0, 1, 2)[:, :, None] + steps[:, : units.size].reshape(-1, *units.shape) * units
        nudged = np.broadcast_to(hypotheses[:, None, None] + steps[:, units.size :], (*states.shape[:3], size))
        frames = run(self._effects(nudged.reshape(-1, size)), states.reshape(-1, *units.shape), self._ticks)
        seen = np.nan_to_num(frames[:, :, : len(self._sds)] / self._sds)
        slopes = slopes_of(seen.reshape(-1, worlds * len(self._starts), len(steps)).transpose(1, 2, 0), steps)
        near = marginalised(np.zeros_like(slopes[:, 0]), slopes, np.zeros((len(slopes), units.size)))
        return np.asarray(near.curvature.reshape(worlds, -1, size, size).sum(axis=1))


class _Lesson:
    """What measurements of one law would teach, while the other numbers are as uncertain as they are now."""

    def __init__(self, law: Law, draws: Reals, seed: int) -> None:
        own = np.isin(np.arange(draws.shape[1]), law.columns)
        self._columns, self._known = law.columns, np.diag(np.where(own, _BLURS[-1] ** -2, 1 / (draws.var(0) + 1e-8)))
        self._bits = _about_size(law, draws) + _about_state(law, draws[:_MOST_DRAWS], seed)

    def bits(self, information: Reals) -> Reals:
        variances = np.linalg.inv(information + self._known).diagonal(axis1=1, axis2=2)[:, self._columns]
        log_blurs = np.log(np.maximum(variances.mean(axis=1), _BLURS[0] ** 2)) / 2
        return np.asarray(np.interp(log_blurs, np.log(_BLURS), self._bits))


def _about_state(law: Law, draws: Reals, seed: int) -> Reals:
    """The bits that a measurement with each of `_BLURS` would give about which sort of force there is, if any."""
    values, states = draws[:, law.columns], law.state(draws)
    alike = states[:, None] == states
    if alike.all():
        return np.zeros(len(_BLURS))
    noise = randomness.normal(seed, f"probe/{law.name}", range(values.size)).reshape(-1, 1, values.shape[1])
    offsets = (values[:, None] - values).astype(np.float32)
    squares, crossed = (offsets**2).sum(axis=2) / 2, (offsets * noise.astype(np.float32)).sum(axis=2)
    densities = (np.exp(-np.minimum(squares / blur**2 + crossed / blur, 50)) for blur in _BLURS.tolist())
    ratios = [(own * alike).sum(axis=1) / own.sum(axis=1) / alike.mean(axis=1) for own in densities]
    return np.asarray(np.maximum(np.log2(ratios).mean(axis=1), 0))


def _about_size(law: Law, draws: Reals) -> Reals:
    """The same about how strong or heavy, given the sort, as if that were normal and mattered only to `_GRAIN`."""
    bits, states = np.zeros(len(_BLURS)), law.state(draws)
    for state in np.unique(states[states > 0]):
        before = draws[states == state][:, law.columns].var(axis=0)[:, None]
        after = before * _BLURS**2 / (before + _BLURS**2)
        bits += np.mean(states == state) * np.log2((before + _GRAIN**2) / (after + _GRAIN**2)).sum(axis=0) / 2
    return bits
