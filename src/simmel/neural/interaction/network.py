"""The network: a relation model, a sum of its effects at each receiver, and an object model."""

from collections.abc import Callable
from typing import Any

import numpy as np

from simmel.neural.interaction.graphs import FEATURES, Graph
from simmel.neural.perceptrons import Weights, applied, perceptron

Summing = Callable[[Any, Any, int], Any]
"""From rows, the receiver of each and the number of objects, to each object's sum."""

_WIDTH = 64


def new_weights(random: np.random.Generator) -> Weights:
    return perceptron("relation", [FEATURES, _WIDTH, _WIDTH, _WIDTH, 7], random) | perceptron(
        "object", [3, 12, 6], random
    )


def effects_of(weights: Weights, graph: Graph) -> tuple[Any, Any]:
    """By relation: the log odds of a contact in this step, and what that does to the velocity and to the position."""
    outputs = applied(weights, "relation", graph.features)
    shares = outputs[:, 1:].reshape(-1, 2, 3, 1)
    return 10 * outputs[:, 0], (shares * graph.frames[:, None]).sum(axis=2)


def changes_of(weights: Weights, graph: Graph, effects: Any, touching: Any, summed: Summing) -> Any:
    """By object: how its velocity (times the step) and its position depart from going on as before.

    The object model says how much of gravity, of damping and of the summed effects goes into each.
    """
    xp, count = effects.__array_namespace__(), len(graph.drags)
    acting = xp.stack([touching, touching | graph.overlapping], axis=1)
    total = summed(effects * acting[..., None], graph.receivers, count)
    normals = graph.frames[:, 0] / xp.linalg.norm(graph.frames[:, 0], axis=1, keepdims=True)
    contacts = summed(
        xp.concatenate([normals[:, :2], xp.ones((len(normals), 1))], axis=1) * touching[:, None], graph.receivers, count
    )
    crowding = [xp.minimum(own, 3) for own in (xp.hypot(contacts[:, 0], contacts[:, 1]), contacts[:, 2])]
    gains = applied(weights, "object", xp.stack([10 * graph.drags, *crowding], axis=1)).reshape(-1, 2, 3, 1)
    return (gains[:, :, :2] * graph.drives[:, None]).sum(axis=2) + (1 + gains[:, :, 2]) * total


def summed_by_numpy(rows: Any, receivers: Any, count: int) -> Any:
    totals = np.zeros((count, *rows.shape[1:]))
    np.add.at(totals, receivers, rows)
    return totals
