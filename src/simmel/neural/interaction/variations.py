"""Variations of a scene, for training and for testing: its fixed bodies, among any number of discs like its own."""

import math
from dataclasses import dataclass

import numpy as np

from simmel.core.schema import validated
from simmel.neural.interaction.state import State
from simmel.physics.engine.machine import Array, Start
from simmel.physics.engine.state import NEVER
from simmel.physics.format.description import Description
from simmel.physics.packing import Layout, Watched
from simmel.physics.stage import Stage

_ROOM = 5
"""Each disc gets a square of at least so many radii a side."""
_TRIES = 40


@dataclass(frozen=True)
class Variations:
    """`layout` has the discs and the fixed bodies of `stage`, and `watched` is every pair of them."""

    stage: Stage
    layout: Layout
    watched: Watched
    ticks: int

    @classmethod
    def of(cls, stage: Stage, count: int) -> "Variations":
        scene, given = stage.description, stage.content["bodies"]
        discs = {f"disc{number:03}": given[scene.movers[number % len(scene.movers)]] for number in range(count)}
        walls = {f"wall{number}": given[name] for number, name in enumerate(given) if scene.bodies[name].fixed}
        kept = ("kind", "duration", "gravity", "step", "bounce_threshold", "solver", "material", "parameters")
        content = {key: stage.content[key] for key in kept if key in stage.content}
        layout = Layout(validated(Description, content | {"bodies": discs | walls}))
        watched = tuple((a, b) for index, a in enumerate(layout.movers) for b in layout.names[index + 1 :])
        return cls(stage, layout, watched, layout.ticks(stage.layout.step, 0))

    @property
    def step(self) -> float:
        return self.layout.description.duration / self.ticks

    def _blank(self, samples: int, watched: Watched) -> State:
        start = Start(self.layout.template(watched, self.ticks), {}, samples)
        state = State.of(self.layout.machine(watched).machine, start)
        state.body("onset")[:] = state.body("onset_tick")[:] = NEVER
        return state

    def scattered(self, samples: int, random: np.random.Generator, *, watching: bool = True) -> State:
        """Discs of about the scene's sizes and speeds, anywhere in it."""
        state = self._blank(samples, self.watched if watching else ())
        shape = state.mover("x").shape
        _resize(state, _spread(random, 1.25, shape), _spread(random, 1.5, shape))
        state.set_vector("vx", "vy", self._speed * random.uniform(0.2, 1.3, shape) * _directions(random, shape))
        low, high = self._area(len(state.mover("x")))
        crowded = np.ones(shape, bool)
        for _ in range(_TRIES):
            for axis, key in enumerate("xy"):
                state.mover(key)[crowded] = random.uniform(low[axis], high[axis], crowded.sum())
            if not (crowded := _crowded(state)).any():
                break
        state.mover("present")[crowded], state.mover("absence")[crowded] = 0, NEVER
        return state

    def meeting(self, samples: int, random: np.random.Generator) -> State:
        """Discs that are about to meet a fixed body or each other, at any speed and with gravity in any direction."""
        state = self.scattered(samples, random)
        shape, radius, pairs = state.mover("x").shape, state.mover("radius"), state.machine.pairs
        travel = 1.3 * radius * np.where(random.random(samples) < 0.6, 1, _spread(random, 20, samples) / 20)
        state.set_vector("vx", "vy", travel / self.step * random.random(shape) * _directions(random, shape))
        gravity, lanes = state.gravity * _directions(random, samples), np.arange(samples)
        state.clock("gravity_x")[:], state.clock("gravity_y")[:] = gravity.real, gravity.imag
        for disc in reversed(range(shape[0])):
            if len(own := pairs[pairs[:, 0] == disc]):
                odds = np.where(own[:, 1] < shape[0], len(own) / shape[0], 1)
                partner = random.choice(len(own), samples, p=odds / odds.sum())
                gap, way = (values[partner, lanes] for values in state.separations(own))
                move = np.nan_to_num(gap, posinf=0) - travel[disc] * random.uniform(-0.2, 1.5, samples)
                state.mover("x")[disc] -= move * np.cos(np.angle(way))
                state.mover("y")[disc] -= move * np.sin(np.angle(way))
        crowded = _crowded(state, 0.4)
        state.mover("present")[crowded], state.mover("absence")[crowded] = 0, NEVER
        return state

    @property
    def _speed(self) -> float:
        """The fastest in the scene. If all is at rest, one that gravity or the duration suggests."""
        layout, scene = self.stage.layout, self.stage.description
        fastest = float(np.hypot(layout.bodies["vx"], layout.bodies["vy"]).max())
        return (
            fastest
            or math.sqrt(math.hypot(*scene.gravity) * layout.smallest_size)
            or 20 * layout.smallest_size / scene.duration
        )

    def _area(self, count: int) -> tuple[Array, Array]:
        """Between the centres of the scene's things. Where that is too tight it grows, and never downwards."""
        layout = self.stage.layout
        centres, radius = layout.bodies["position"][:, :2], layout.bodies["radius"][: len(layout.movers)].mean()
        low, high = centres.min(axis=0), centres.max(axis=0)
        growth = np.maximum(_ROOM * radius * math.sqrt(count) - (high - low), 0)
        downhill = np.sign(self.stage.description.gravity)
        return low - growth * (1 + downhill) / 2, high + growth * (1 - downhill) / 2


def vary_materials(state: State, random: np.random.Generator) -> None:
    """Give half of the samples any masses, friction and restitution, so that `do` and priors can change those."""
    other, shape = random.random(state.samples) < 0.5, state.mover("x").shape
    _resize(state, 1, np.where(other, _spread(random, 6, shape), 1))
    roughness, bounce = random.uniform(-0.25, 0.7, state.samples).clip(0), random.uniform(-0.1, 1.1, state.samples)
    state.body("friction")[:, other], state.body("restitution")[:, other] = (
        (roughness / (1 - roughness))[other],
        bounce.clip(0, 1)[other],
    )
    state.clock("bounce_threshold")[other] *= _spread(random, 2, other.sum()) * 2
    spinning = (random.random(state.samples) < 0.5) & state.body("friction").any(axis=0)
    speed = np.hypot(state.mover("vx"), state.mover("vy"))
    state.mover("spin")[:] = spinning * random.normal(0, 1, shape) * speed / state.mover("radius")
    if state.mover("damping").any():
        state.mover("damping")[:, other] = random.uniform(0, 1, shape)[:, other] ** 3 * 0.1 / state.clock("step")[other]
        decay = np.maximum(state.mover("damping") * state.clock("step"), 1e-12)
        state.mover("early_drag")[:] = -np.expm1(-decay) / decay
        state.mover("late_drag")[:] = np.exp(-decay) / state.mover("early_drag")


def _resize(state: State, size: Array | float, weight: Array) -> None:
    state.mover("radius")[:] *= size
    state.mover("inverse_mass")[:] /= weight
    state.mover("inverse_inertia")[:] /= weight * size**2


def _crowded(state: State, allowed: float = 0.0) -> Array:
    """Which discs lie further inside something than this share of their radius."""
    pairs = state.machine.pairs
    which, samples = np.nonzero(state.separations(pairs)[0] < -allowed * state.body("radius")[pairs[:, 0]])
    crowded = np.zeros(state.mover("x").shape, bool)
    crowded[pairs[which, 0], samples] = True
    return crowded


def _spread(random: np.random.Generator, factor: float, shape: int | tuple[int, ...]) -> Array:
    return np.asarray(factor ** random.uniform(-1, 1, shape))


def _directions(random: np.random.Generator, shape: int | tuple[int, ...]) -> Array:
    return np.asarray(np.exp(2j * np.pi * random.random(shape)))
