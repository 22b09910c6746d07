"""A mixture density network: from cues to a mixture of normal distributions over the hidden values.

Each hidden value is taken as its normal score under its prior, so the prior itself is always the standard normal.
"""

from typing import Any, NamedTuple

import numpy as np

from simmel.neural.perceptrons import Weights, applied, perceptron

_WIDTH, _COMPONENTS = 96, 8


class Mixture(NamedTuple):
    """By component. `whiteners` are upper triangular, and turn a deviation from the mean into standard normal ones."""

    log_shares: Any
    means: Any
    whiteners: Any

    def log_density(self, points: Any) -> Any:
        """Of each row, apart from a constant that depends on the number of dimensions alone."""
        xp = points.__array_namespace__()
        scores = (self.whiteners * (points[:, None] - self.means)[..., None, :]).sum(axis=-1)
        volumes = xp.log(xp.diagonal(self.whiteners, axis1=-2, axis2=-1)).sum(axis=-1)
        return _log_sum(self.log_shares + volumes - (scores**2).sum(axis=-1) / 2)[..., 0]


def _log_sum(logs: Any) -> Any:
    xp, most = logs.__array_namespace__(), logs.max(axis=-1, keepdims=True)
    return most + xp.log(xp.exp(logs - most).sum(axis=-1, keepdims=True))


def new_weights(cues: int, hidden: int, random: np.random.Generator) -> Weights:
    outputs = _COMPONENTS * (1 + hidden + hidden * (hidden + 1) // 2)
    return perceptron("guess", [2 * cues, _WIDTH, _WIDTH, _WIDTH, outputs], random)


def inputs_of(scores: Any) -> Any:
    """From cues in units of their spread, which are NaN where nothing was seen."""
    missing = np.isnan(scores)
    return np.concatenate([np.where(missing, 0, 3 * np.arcsinh(scores / 3)), missing], axis=-1, dtype=np.float32)


def guessed(weights: Weights, inputs: Any, hidden: int) -> Mixture:
    """A mixture for each row of inputs."""
    xp, outputs = inputs.__array_namespace__(), applied(weights, "guess", inputs).reshape(len(inputs), _COMPONENTS, -1)
    odds, means, sharpness, slants = xp.split(outputs, [1, 1 + hidden, 1 + 2 * hidden], axis=-1)
    places = np.zeros((hidden * (hidden - 1) // 2, hidden, hidden), np.float32)
    places[np.arange(len(places)), *np.triu_indices(hidden, 1)] = 1
    slanted = np.eye(hidden, dtype=np.float32) + xp.tensordot(slants, places, 1)
    return Mixture(
        odds[..., 0] - _log_sum(odds[..., 0]), means, xp.exp(10 * xp.tanh(sharpness / 10))[..., None] * slanted
    )


def loss(weights: Weights, batch: tuple[Any, Any]) -> Any:
    """Its least is where the guess is the posterior, since the pairs come from the model itself."""
    inputs, points = batch
    return -guessed(weights, inputs, points.shape[-1]).log_density(points).mean()
