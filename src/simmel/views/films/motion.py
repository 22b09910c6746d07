"""Where bodies are between the frames of a track."""

import numpy as np

from simmel.physics.engine.machine import Array
from simmel.physics.outcomes.tracks import Tracks


def states_at(track: Tracks, dimension: int, time: float) -> Array:
    """By sample, body and field. A body keeps its old velocity, then takes its new one, so a bounce stays sharp."""
    after = int(np.clip(np.searchsorted(track.times, time), 1, len(track.times) - 1))
    old, new, span = track.states[:, after - 1], track.states[:, after], track.times[after] - track.times[after - 1]
    passed = float(np.clip(time - track.times[after - 1], 0, span))
    if passed in (0, span):
        return new if passed else old
    places, speeds = slice(dimension), slice(dimension, 2 * dimension)
    change, rest = old[..., speeds] - new[..., speeds], new[..., places] - old[..., places] - new[..., speeds] * span
    weight = (change**2).sum(axis=-1, keepdims=True)
    sharp = weight > 1e-6 * (old[..., speeds] ** 2).sum(axis=-1, keepdims=True)
    turn = np.divide((rest * change).sum(axis=-1, keepdims=True), weight, np.full_like(weight, span / 2), where=sharp)
    states = old + (_facing(new, old, dimension) - old) * passed / span
    early, late = old[..., places] + old[..., speeds] * passed, new[..., places] - new[..., speeds] * (span - passed)
    states[..., places] = np.where(passed < turn, early, late)
    return np.where(np.isnan(states), old, states)


def _facing(new: Array, old: Array, dimension: int) -> Array:
    """The same orientations, written as near to the old ones as they can be."""
    new = new.copy()
    if dimension == 3:
        new[..., 6:10] *= np.where((new[..., 6:10] * old[..., 6:10]).sum(axis=-1, keepdims=True) < 0, -1, 1)
    else:
        new[..., 4] = old[..., 4] + (new[..., 4] - old[..., 4] + 180) % 360 - 180
    return new
