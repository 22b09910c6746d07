"""What the network learns from: single steps of the engine's rollouts."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from simmel.core.running import progress
from simmel.neural.interaction.graphs import Graph, graph_of
from simmel.neural.interaction.network import changes_of, effects_of
from simmel.neural.interaction.state import State
from simmel.neural.interaction.variations import Variations, vary_materials
from simmel.neural.perceptrons import Weights
from simmel.physics.engine.machine import Array
from simmel.physics.engine.state import NEVER

_MOTION = ("x", "y", "vx", "vy", "spin", "supported")
_MOMENTS = 40
"""A rollout is looked at so many times."""
_CELLS = 25_000
"""Samples times pairs and bodies, in one round."""
_FREE_SHARE = 0.1
_OBJECTS, _RELATIONS = 256, 320
"""In a batch."""


class Lessons(NamedTuple):
    """A graph in which each object has its own unit of length, and what the engine made of it."""

    graph: Graph
    touching: Array
    changes: Array

    def of_objects(self, order: Array) -> "Lessons":
        """These objects in this order, with their relations in the same."""
        graph, places = self.graph, np.full(len(self.changes), -1)
        places[order] = np.arange(len(order))
        receivers = places[graph.receivers]
        kept = np.argsort(receivers, kind="stable")[(receivers < 0).sum() :]
        relations = graph.features[kept], graph.frames[kept], graph.overlapping[kept], receivers[kept]
        return Lessons(
            Graph(*relations, graph.drives[order], graph.drags[order]), self.touching[kept], self.changes[order]
        )

    def batches(self, random: np.random.Generator, count: int) -> tuple["Lessons", Array]:
        """Runs of neighbours, and which of their objects have all their relations in the batch."""
        graph, total = self.graph, len(self.changes)
        firsts = random.integers(max(1, total - _OBJECTS), size=(count, 1))
        objects, relations = firsts + np.arange(_OBJECTS), graph.receivers.searchsorted(firsts) + np.arange(_RELATIONS)
        last = relations[:, -1:]
        whole = objects < np.where(last < len(graph.receivers), graph.receivers.take(last, mode="clip"), total)
        taken = [values.take(relations, axis=0, mode="clip") for values in (*graph[:4], self.touching)]
        drives, drags, changes = (values.take(objects, axis=0, mode="clip") for values in (*graph[4:], self.changes))
        receivers = np.where(relations < len(graph.receivers), taken[3] - firsts, _OBJECTS).astype(np.int32)
        return Lessons(Graph(taken[0], taken[1], taken[2], receivers, drives, drags), taken[4], changes), whole


def loss(weights: Weights, batch: tuple[Lessons, Any]) -> Any:
    """The cross-entropy of the contacts, and the error of the motion given the true ones.

    The error is absolute rather than squared, so that the rare step with a second collision in it sways little.
    """
    import jax
    import optax

    (graph, touching, changes), whole = batch
    odds, effects = effects_of(weights, graph)
    errors = changes_of(weights, graph, effects, touching, jax.ops.segment_sum) - changes
    motion = (((errors**2 + 1e-6) ** 0.5).sum(axis=(1, 2)) * whole).mean()
    return motion + 0.3 * optax.sigmoid_binary_cross_entropy(odds, touching).mean()


def collected(variations: Variations, rollouts: int, random: np.random.Generator) -> Lessons:
    """From that many whole rollouts, and from a few steps of close meetings for each."""
    size = max(8, _CELLS // (len(variations.watched) + len(variations.layout.names)))
    parts = list[Lessons]()
    with progress("Simulating", rollouts) as advance:
        for first in range(0, rollouts, size):
            parts += _round(variations, samples := min(size, rollouts - first), random)
            advance(samples)
    offsets = np.cumsum([0, *(len(part.changes) for part in parts)])
    graphs = [
        part.graph._replace(receivers=part.graph.receivers + own) for part, own in zip(parts, offsets, strict=False)
    ]
    _, touching, changes = zip(*parts, strict=True)
    graph = Graph(*map(np.concatenate, zip(*graphs, strict=True)))
    return Lessons(graph, np.concatenate(touching), np.concatenate(changes)).of_objects(random.permutation(offsets[-1]))


def _round(variations: Variations, samples: int, random: np.random.Generator) -> Iterator[Lessons]:
    vary_materials(state := variations.scattered(samples, random), random)
    for _ in range(min(_MOMENTS, variations.ticks)):
        _run(state, max(0, variations.ticks // _MOMENTS - 1))
        _jog(state, random)
        yield _lesson(state, random)
    for _ in range(_MOMENTS // 4):
        vary_materials(state := variations.meeting(samples, random), random)
        yield from (_lesson(state, random) for _ in range(3))


def _jog(state: State, random: np.random.Generator) -> None:
    """Put some discs a little out of place, as the network's own errors will."""
    shape = state.mover("x").shape
    amounts = (random.random(shape) < 0.1) * state.mover("radius") * 10 ** random.uniform(-4, -1, shape)
    for key in "xy":
        state.mover(key)[:] += amounts * random.normal(0, 1, shape)


def _run(state: State, ticks: int) -> tuple[Array, Array]:
    """Move the state on by the engine. Gives whether each pair touched, and whether each sample diverged."""
    machine = state.machine
    motion = [machine.body_row(body, key) for key in (*_MOTION, "angle") for body in range(machine.movers)]
    firsts = [machine.history_row(history, "first") for history in machine.pairs[:, 4]]
    wanted = np.array([*motion, *firsts, machine.clock_row("diverged")])
    rows = machine.run(state.start(), np.array([ticks]), wanted, np.float64).frames[0]
    failed = (rows[-1] > 0) | ~np.isfinite(rows).all(axis=0)
    state.rows[motion] = np.where(failed, state.rows[motion], rows[: len(motion)])
    return rows[len(motion) : -1] < NEVER / 2, failed


def _lesson(state: State, random: np.random.Generator) -> Lessons:
    """One step. An object is left out if it touched something that it was not near at the start."""
    step, machine = state.clock("step"), state.machine
    (graph, sites), before = graph_of(state, step), _motion(state)
    touched, failed = _run(state, 1)
    changes = _motion(state) - before
    changes[:, 1] -= before[:, 0]
    touching = touched[sites.pairs, sites.samples]
    touched[sites.pairs, sites.samples] = False
    surprised, (pairs, samples) = np.tile(failed, (machine.bodies, 1)), np.nonzero(touched)
    surprised[machine.pairs[pairs, :2].T, samples] = True
    units = np.linalg.norm(graph.drives, axis=2).sum(axis=1)
    np.maximum.at(units, graph.receivers, np.linalg.norm(graph.frames[:, 0], axis=1))
    related = np.isin(np.arange(len(units)), graph.receivers)
    chosen = related | (random.random(len(units)) < _FREE_SHARE * related.sum() / max(1, (~related).sum()))
    chosen &= ~surprised.ravel()[sites.objects] & (units > 1e-7 * state.mover("radius").ravel()[sites.objects])
    scale = 1 / np.maximum(units, 1e-100)[:, None, None]
    graph = graph._replace(frames=graph.frames * scale[graph.receivers], drives=graph.drives * scale)
    found = Lessons(graph, touching, changes[sites.objects] * scale).of_objects(np.flatnonzero(chosen))
    single = (values.astype(np.float32) if values.dtype.kind == "f" else values for values in found.graph)
    return Lessons(Graph(*single), found.touching, found.changes.astype(np.float32))


def _motion(state: State) -> Array:
    """By object: its velocity times the step, and its position."""
    rim = np.stack([np.ones_like(state.mover("x"))] * 2 + [state.mover("radius")])
    rates, places = (
        np.stack(list(map(state.mover, keys))) * rim for keys in (("vx", "vy", "spin"), ("x", "y", "angle"))
    )
    return np.stack([rates * state.clock("step"), places]).reshape(2, 3, -1).transpose(2, 0, 1)
