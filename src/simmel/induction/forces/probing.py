"""Active learning: which push would best tell the hypotheses apart (Bramley, Gerstenberg, Tenenbaum & Gureckis, 2018).

Simulation says how sharply the clip after each push would measure each law, with the others as uncertain as they are
now. The gain is the mutual information of such a measurement with whether the law holds, added up over the laws.
"""

import math
from collections.abc import Mapping, Sequence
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
_DIRECTIONS, _WORLDS, _MOST_WINDOWS, _FRAMES = 8, 3, 4, 15
"""Each push is tried under so many drawn laws, for up to so many windows. Without data, a window has so many frames."""
_PUSH = 6
"""A push gives this many radii a horizon, unless a body of the scene starts faster."""
_MOST_DRAWS = 300
_BLURS = np.geomspace(1e-3, 10, 17)


def best_push(laws: LearnedForces, among: Names | None, options: Any, sampling: Sampling) -> Probe:
    chosen = _options(laws, among, options)
    starts, found = np.array([_start(laws, do) for do in chosen]), []
    preview = _Preview(laws)
    curves = {law: _gains(law, laws.draws[:_MOST_DRAWS], sampling.seed) for law in laws.setting.laws if law.states}
    with progress("Weighing pushes", len(chosen)) as advance:
        for do, start in zip(chosen, starts, strict=True):
            checkpoint()
            information = preview.information(start)
            bits = sum(
                (np.interp(preview.log_blur(law, information), np.log(_BLURS), own) for law, own in curves.items()),
                np.zeros(len(information)),
            )
            found.append(Gain(do, float(bits.mean()), float(bits.std() / math.sqrt(max(len(bits) - 1, 1)))))
            advance(1)
    count = min(len(laws.draws), _MOST_DRAWS)
    facts: dict[str, Any] = {
        key: laws.facts[key] for key in ("kind", "scene", "version", "warning") if key in laws.facts
    }
    facts |= {"query": "probe", "about": "laws", "method": "simulation", "seed": sampling.seed, "samples": count}
    definition = "the mutual information of one more clip with whether each law holds, summed over laws, in bits"
    return Probe(
        sorted(found, key=lambda gain: -gain.bits), facts | {"effective_samples": count, "definition": definition}
    )


def _options(laws: LearnedForces, among: Names | None, options: Any) -> list[dict[str, Any]]:
    layout = laws.setting.stage.layout
    if options is not None:
        if among is not None:
            raise SimmelError("options: lists the pushes itself, so leave out among")
        if not isinstance(options, list | tuple) or not 1 <= len(options) <= MOST_OPTIONS:
            raise SimmelError(f"options: must be a list of 1 to {MOST_OPTIONS} interventions, not {brief(options)}")
        with located("options"):
            return [dict(Intervention(option).do) for option in options]
    bodies = layout.movers if among is None else names("among", among)
    for stranger in (name for name in bodies if name not in layout.movers):
        raise unknown("movable body for among:", stranger, layout.movers)
    speed = max(
        _PUSH * layout.smallest_size / laws.theory.description.horizon,
        *np.hypot(layout.bodies["vx"], layout.bodies["vy"]),
    )
    turns = speed * np.exp(2j * np.pi * np.arange(_DIRECTIONS) / _DIRECTIONS)
    velocities = [
        [float(f"{round(part / speed, 9) * speed + 0:.3g}") for part in (turn.real, turn.imag)] for turn in turns
    ]
    return [{}, *({f"{name}.velocity": velocity} for name in bodies for velocity in velocities)]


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
        self._effects = laws.theory.space.effects
        theory, self._hypotheses = laws.theory.description, laws.draws[:_WORLDS]
        frame = min(laws.clips[-1].frame if laws.clips else theory.horizon / _FRAMES, theory.horizon / 3)
        self._simulator = simulator = Simulator(laws.theory.space, laws.setting, frame)
        frames, per_frame = round(theory.horizon / frame), round(frame / simulator.step)
        windows = np.clip(round(laws.setting.stage.description.duration / theory.horizon), 1, _MOST_WINDOWS)
        self._ticks, self._starts = per_frame * np.arange(frames), per_frame * frames * np.arange(windows)
        self._units, self._variances = state_units(simulator, theory.horizon), laws.draws.var(axis=0) + 1e-8
        self._sds = np.repeat([sd for sd in (theory.senses.position, theory.senses.velocity) if sd], 2)

    def information(self, start: Reals) -> Reals:
        """The Fisher information of the clip about all the numbers, under each of the drawn laws."""
        (worlds, size), units = self._hypotheses.shape, self._units
        path = self._simulator.run(
            self._effects(self._hypotheses), np.tile(start[:, : units.shape[1]], (worlds, 1, 1)), self._starts
        )
        steps = nudges(self._simulator, units.size, size)
        states = path.transpose(3, 0, 1, 2)[:, :, None] + steps[:, : units.size].reshape(-1, *units.shape) * units
        hypotheses = np.broadcast_to(
            self._hypotheses[:, None, None] + steps[:, units.size :], (*states.shape[:3], size)
        )
        frames = self._simulator.run(
            self._effects(hypotheses.reshape(-1, size)), states.reshape(-1, *units.shape), self._ticks
        )
        seen = np.nan_to_num(frames[:, :, : len(self._sds)] / self._sds[:, None])
        slopes = slopes_of(seen.reshape(-1, worlds * len(self._starts), len(steps)).transpose(1, 2, 0), steps)
        near = marginalised(np.zeros_like(slopes[:, 0]), slopes, np.zeros((len(slopes), units.size)))
        return np.asarray(near.curvature.reshape(worlds, -1, size, size).sum(axis=1))

    def log_blur(self, law: Law, information: Reals) -> Reals:
        """The log of the SD with which the clip alone would measure a law."""
        known = np.where(np.isin(np.arange(len(self._variances)), law.columns), _BLURS[-1] ** -2, 1 / self._variances)
        variances = np.linalg.inv(information + np.diag(known)).diagonal(axis1=1, axis2=2)[:, law.columns]
        return np.asarray(np.log(np.maximum(variances.mean(axis=1), _BLURS[0] ** 2)) / 2)


def _gains(law: Law, draws: Reals, seed: int) -> Sequence[float]:
    """The bits that a measurement with each of `_BLURS` would give about the law's state."""
    values, states = draws[:, law.columns], law.state(draws)
    alike = states[:, None] == states
    if alike.all():
        return [0.0] * len(_BLURS)
    noise = randomness.normal(seed, f"probe/{law.name}", range(values.size)).reshape(values.shape)
    gains = []
    for blur in _BLURS:
        densities = np.exp(-np.minimum((((values[:, None] - values) / blur + noise[:, None]) ** 2).sum(axis=2) / 2, 50))
        gains.append(np.log2((densities * alike).sum(axis=1) / densities.sum(axis=1) / alike.mean(axis=1)).mean())
    return np.maximum(gains, 0).tolist()  # type: ignore[no-any-return]
