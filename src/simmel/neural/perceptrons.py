"""Multilayer perceptrons. They are written once, for the arrays of NumPy (to run) and of JAX (to train)."""

from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from simmel.core.errors import SimmelError
from simmel.core.extras import require
from simmel.core.running import checkpoint, progress

Weights = dict[str, Any]
"""A matrix `NAME.LAYER` and a vector `NAME.LAYER.bias` for each layer of each perceptron."""

_LEG = 50
"""Steps between looks at the progress bar and at Ctrl-C."""


def perceptron(name: str, sizes: Sequence[int], random: np.random.Generator) -> Weights:
    """Weights to start from. The last layer's are small, so that the outputs start near zero."""
    weights = {}
    for layer, (inputs, outputs) in enumerate(pairwise(sizes)):
        gain = 0.1 if layer == len(sizes) - 2 else 1.5
        weights[f"{name}.{layer}"] = random.normal(0, gain / np.sqrt(inputs), (inputs, outputs)).astype(np.float32)
        weights[f"{name}.{layer}.bias"] = np.zeros(outputs, np.float32)
    return weights


def applied(weights: Weights, name: str, rows: Any) -> Any:
    """The outputs for each row. Unlike NumPy's matrix product, einsum rounds a row alike in a batch of any size."""
    xp, layer = rows.__array_namespace__(), 0
    while f"{name}.{layer}" in weights:
        rows = rows * (1 + xp.tanh(rows / 2)) / 2 if layer else rows.astype(xp.float32)
        rows = xp.einsum("ri,io->ro", rows, weights[f"{name}.{layer}"]) + weights[f"{name}.{layer}.bias"]
        layer += 1
    return rows


def require_jax() -> None:
    require("neural", "training a network")


def fitted(
    weights: Weights, loss: Callable[[Weights, Any], Any], batches: Callable[[int], Any], steps: int, rate: float
) -> Weights:
    """Lessen the loss by Adam. `batches` gives that many batches, stacked along a first axis."""
    import jax
    import optax

    legs = -(-steps // _LEG)
    schedule = optax.warmup_cosine_decay_schedule(0, rate, legs * _LEG // 25, legs * _LEG)
    adam = optax.chain(optax.clip_by_global_norm(1), optax.adam(schedule, b2=0.99))

    def step(state: tuple[Weights, Any], batch: Any) -> tuple[tuple[Weights, Any], None]:
        updates, moments = adam.update(jax.grad(loss)(state[0], batch), state[1])
        return (optax.apply_updates(state[0], updates), moments), None

    leg, state = (
        jax.jit(lambda state, batch: jax.lax.scan(step, state, batch)[0]),
        (weights, jax.jit(adam.init)(weights)),
    )
    with progress("Training", legs) as advance:
        for _ in range(legs):
            state = jax.block_until_ready(leg(state, batches(_LEG)))
            checkpoint()
            advance(1)
    weights = {name: np.asarray(values) for name, values in state[0].items()}
    if not all(np.isfinite(values).all() for values in weights.values()):
        raise SimmelError("training diverged: some weights are not finite. Try another seed")
    return weights
