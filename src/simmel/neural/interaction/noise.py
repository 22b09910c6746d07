"""A scene's noise in motion, added to what the network predicts. It is the engine's in size, but not draw for draw."""

import numpy as np

from simmel.core import randomness
from simmel.neural.interaction.state import State
from simmel.physics.engine.machine import Array


def drift(state: State) -> None:
    """One tick of the walk in each body's heading. The first stands for half a tick, and brings the error of aim."""
    tick, sd = state.clock("tick"), state.mover("heading_noise") * np.sqrt(state.clock("step"))
    sd = np.where(tick < 1, np.hypot(sd * np.sqrt(0.5), state.mover("aim_noise")), sd) * _noisy(state)
    if sd.any():
        _scale(state, np.exp(1j * sd * _normal(state, "heading", tick)))


def disturb(state: State, struck: Array) -> None:
    """Turn and scale the velocity of each body that has had an impact."""
    struck = struck & _noisy(state)
    turn, strength = (state.mover(key) * struck for key in ("direction_noise", "strength_noise"))
    if turn.any() or strength.any():
        bounces = state.mover("bounces")
        factor = np.maximum(1 + strength * _normal(state, "strength", bounces), 0)
        _scale(state, factor * np.exp(1j * turn * _normal(state, "direction", bounces)))
    state.mover("bounces")[:] += struck


def _noisy(state: State) -> Array:
    return state.mover("onset") <= 0


def _scale(state: State, factors: Array) -> None:
    state.set_vector("vx", "vy", state.vector("vx", "vy")[: len(factors)] * factors)


def _normal(state: State, name: str, counter: Array) -> Array:
    keys = (state.mover("key_high") * 256 + state.mover("key_low")).astype(np.uint64)
    return randomness.normal(0, name, keys << np.uint64(24) | counter.astype(np.uint64))
