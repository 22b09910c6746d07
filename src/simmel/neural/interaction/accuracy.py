"""How far the network's rollouts stray from the engine's, on variations that it was not trained on."""

from typing import Annotated, Self

import numpy as np
from pydantic import Field, model_validator

from simmel.core.errors import SimmelError
from simmel.core.schema import Section
from simmel.neural.interaction.machine import LearnedMachine
from simmel.neural.interaction.state import State
from simmel.neural.interaction.variations import Variations
from simmel.physics.engine.machine import Array, Machine

HORIZONS = 20
_NUDGE = 0.01
"""Of a radius."""


class Accuracy(Section):
    """The mean distance of a disc from where the engine puts it, at each time, in the scene's unit of length.

    `nudged` is for the engine itself, started a hundredth of a radius off. It shows what chaos alone does.
    """

    bodies: int
    scenes: int
    radius: Annotated[float, Field(gt=0)]
    times: list[float]
    network: list[float]
    network_errors: list[float]
    constant_velocity: list[float]
    nudged: list[float]

    @model_validator(mode="after")
    def _one_length(self) -> Self:
        series = self.times, self.network, self.network_errors, self.constant_velocity, self.nudged
        if not self.times or len(set(map(len, series))) > 1 or not np.isfinite(series).all():
            raise SimmelError("needs a finite error of each kind for each time")
        return self


def accuracy_of(variations: Variations, learned: LearnedMachine, scenes: int, random: np.random.Generator) -> Accuracy:
    """`learned` is the network's machine for the variations."""
    state, count = variations.scattered(scenes, random, watching=False), len(variations.layout.movers)
    stops = np.unique(np.linspace(0, variations.ticks, HORIZONS + 1).round().astype(np.int64))[1:]
    times, present = stops * variations.step, state.mover("present") > 0
    true = _paths(state.machine, state, stops)
    straight = (state.vector("x", "y") + times[:, None, None] * state.vector("vx", "vy"))[:, :count]
    guessed = _paths(learned, state, stops)
    state.mover("x")[:] += _NUDGE * state.mover("radius") * random.choice([-1, 1], present.shape)
    paths = np.array([guessed, straight, _paths(state.machine, state, stops)])
    usable = np.isfinite(paths + true).all(axis=(0, 1, 2)) & present.any(axis=0)
    if usable.sum() < 2:
        raise SimmelError(f"bodies: the engine cannot run the scene with {count} discs scattered in it")
    network, constant, nudged = (np.abs(paths - true) * present).sum(axis=2)[..., usable] / present.sum(axis=0)[usable]
    return Accuracy(
        bodies=count,
        scenes=usable.sum(),
        radius=variations.layout.smallest_size,
        times=times.tolist(),
        network=network.mean(axis=1).tolist(),
        network_errors=(network.std(axis=1, ddof=1) / np.sqrt(usable.sum())).tolist(),
        constant_velocity=constant.mean(axis=1).tolist(),
        nudged=nudged.mean(axis=1).tolist(),
    )


def _paths(machine: Machine, state: State, stops: Array) -> Array:
    """By stop, disc and sample. A sample that diverges has no numbers."""
    wanted = [machine.body_row(body, key) for key in "xy" for body in range(machine.movers)]
    frames = machine.run(state.start(), stops, np.array([*wanted, machine.clock_row("diverged")]), np.float64).frames
    x, y = np.split(frames[:, :-1], 2, axis=1)
    return np.where(frames[-1, -1] > 0, np.nan, x + 1j * y)
