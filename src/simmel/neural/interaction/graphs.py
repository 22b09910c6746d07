"""What the network sees of a state: objects, and the relations between those that could meet within a step.

A relation is described along and across the line of contact, in units of how far the pair can close in the step. So
the network never sees where things are, which way they face or what the units are, and need not learn to ignore that.
"""

from typing import NamedTuple

import numpy as np

from simmel.neural.interaction.state import State
from simmel.physics.engine.machine import Array
from simmel.physics.engine.state import SOLID

FEATURES = 13
_SLIVER = 1e-9
"""Of a radius: the least unit of a relation."""
_NO_RELATIONS: tuple[Array, Array] = np.zeros((0, FEATURES)), np.zeros((0, 3, 3))


class Graph(NamedTuple):
    """The network's input. A motion is a length along x, along y, and around the object's rim.

    Attributes:
        features: by relation.
        frames: by relation, the motions that one unit along, across and around stand for.
        overlapping: by relation.
        receivers: the object that each relation acts on.
        drives: by object, the motions that gravity and damping are proportional to.
        drags: by object, damping times the step.
    """

    features: Array
    frames: Array
    overlapping: Array
    receivers: Array
    drives: Array
    drags: Array

    @property
    def are_impacts(self) -> Array:
        """By relation, whether it closes faster than the bounce threshold."""
        return np.asarray(-self.features[:, 0] > self.features[:, 1])


class Sites(NamedTuple):
    """Where a graph's parts are in the state.

    Attributes:
        objects: flat indices by movable body and sample. Bodies on which nothing acts are left out.
        pairs, samples: of each relation.
        twins: the same relation seen from its other end, or itself if that is fixed.
        moments: the share of the step after which its gap would close.
    """

    objects: Array
    pairs: Array
    samples: Array
    twins: Array
    moments: Array


class _Near(NamedTuple):
    """Relations, and how the receiver moves in a step as the sender sees it: away (real) and across (imaginary)."""

    pairs: Array
    samples: Array
    gaps: Array
    normals: Array
    travels: Array


def graph_of(state: State, step: Array) -> tuple[Graph, Sites]:
    """`step` is each sample's own, in seconds. Nothing acts in a sample whose step is zero."""
    machine, near = state.machine, _near(state, step)
    receivers, senders = machine.pairs[near.pairs, :2].T
    mutual = np.flatnonzero(senders < machine.movers)
    twins = np.concatenate([np.arange(len(senders)), mutual])
    near = _Near(*(values[twins] for values in near))
    near.normals[len(senders) :] *= -1
    twins[mutual] = len(senders) + np.arange(len(mutual))
    receivers, senders = np.concatenate([receivers, senders[mutual]]), np.concatenate([senders, receivers[mutual]])
    acted_on = ((state.gravity != 0) | (state.mover("damping") > 0)) & (state.mover("present") * step > 0)
    acted_on[receivers, near.samples] = True
    objects = np.flatnonzero(acted_on)
    places = objects.searchsorted(receivers * state.samples + near.samples)
    features, frames = _NO_RELATIONS
    if len(places):
        features, frames = _relations(state, step[near.samples], near, receivers, senders)
    moments = np.clip(near.gaps / np.maximum(-near.travels.real, 1e-30), 0, 1)
    graph = Graph(features, frames, near.gaps < 0, places, *_drives(state, step, objects))
    return graph, Sites(objects, near.pairs, near.samples, twins, moments)


def _near(state: State, step: Array) -> _Near:
    solid = np.flatnonzero(state.machine.pairs[:, 2] == SOLID)
    pairs, travel = state.machine.pairs[solid], state.vector("vx", "vy") * step
    (gaps, ways), fall, reach = state.separations(pairs), np.abs(state.gravity) * step**2, np.abs(travel)
    which, samples = np.nonzero((gaps < reach[pairs[:, 0]] + reach[pairs[:, 1]] + fall) & (step > 0))
    ways, gaps = ways[which, samples], gaps[which, samples]
    normals = np.divide(ways, np.abs(ways), out=np.ones_like(ways), where=ways != 0)
    travels = (travel[pairs[which, 0], samples] - travel[pairs[which, 1], samples]) * normals.conj()
    overlap = _SLIVER * state.body("radius")[pairs[which, 0], samples]
    closing = gaps < np.maximum(-travels.real, 0) + fall[samples] - overlap
    return _Near(*(values[closing] for values in (solid[which], samples, gaps, normals, travels)))


def _relations(state: State, step: Array, near: _Near, receivers: Array, senders: Array) -> tuple[Array, Array]:
    def ends(field: str) -> Array:
        return np.asarray(state.body(field)[np.stack([receivers, senders]), near.samples])

    fall = state.gravity[near.samples] * step**2 * near.normals.conj()
    radii, lightness, across = ends("radius"), ends("inverse_mass"), near.travels.imag
    unit = np.abs(near.travels.real) + np.abs(fall) + np.maximum(-near.gaps, 0) + _SLIVER * radii[0]
    slip = across - (ends("spin") * radii).sum(axis=0) * step
    turn = near.normals * (ends("cos")[1] - 1j * ends("sin")[1])
    flat = (ends("half_width")[1] > 0) & (np.abs(turn.real * turn.imag) < 1e-9)
    bend = np.where(flat, 0, across / radii.sum(axis=0))
    hand = np.sign(slip + 0.5 * fall.imag + 1e-3 * across)  # a mirror image looks the same, and head-on stays so
    friction = np.sqrt(ends("friction").prod(axis=0))
    features = [
        near.travels.real / unit,
        np.minimum(state.clock("bounce_threshold")[near.samples] * step / unit, 3),
        *(2 * near.gaps / unit, 2 * fall.real / unit, 2 * hand * fall.imag / unit),
        *(3 * hand * bend, 2 * np.tanh(bend * across / unit), 2 * np.tanh(hand * slip / unit / 4)),
        *(4 * lightness[0] / lightness.sum(axis=0) - 2, lightness[1] == 0),
        *(3 * np.sqrt(ends("restitution").prod(axis=0)) - 1.5, 4 * friction / (1 + friction) - 1),
        10 * ends("damping")[0] * step,
    ]
    frames = [_motion(near.normals * unit), _motion(1j * near.normals * unit * hand), _motion(0 * unit, unit * hand)]
    return np.stack(features, axis=-1), np.stack(frames, axis=1)


def _drives(state: State, step: Array, objects: Array) -> tuple[Array, Array]:
    bodies, samples = np.divmod(objects, state.samples)
    vx, vy, spin, radius, damping = (
        state.body(key)[bodies, samples] for key in ("vx", "vy", "spin", "radius", "damping")
    )
    step = step[samples]
    drag = _motion(vx + 1j * vy, spin * radius) * (damping * step**2)[:, None]
    return np.stack([_motion(state.gravity[samples] * step**2), drag], axis=1), damping * step


def _motion(plane: Array, around: Array | float = 0.0) -> Array:
    return np.stack(np.broadcast_arrays(plane.real, plane.imag, around), axis=-1)
