"""Running one sample's particles, in the units of the kernel."""

import itertools
import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from simmel.core.running import checkpoint
from simmel.physics.engine.machine import Array, aligned
from simmel.physics.particles.sph import state as sph
from simmel.physics.particles.sph.neighbours import DIGIT
from simmel.physics.particles.sph.runs import WIDTH
from simmel.physics.particles.sph.state import Fluid, Physics, Walls
from simmel.physics.particles.sph.step import advance

COURANT, DIFFUSION = 0.9, 0.2
"""In a step, sound goes at most so many spacings, and viscosity x step is at most so many spacings squared."""
LEAST_VISCOSITY = 0.01
"""Within a liquid, over the speed of sound times the spacing. Thinner liquids differ only in their drag on walls."""
SETTLING, SETTLING_KEEP = 30, 0.6
"""Before the clock starts, particles spread out evenly for so many damped steps without gravity."""
_RUNS, _CONTACTS = 14, 4
"""Room for each particle."""
_LEG = 400_000
"""Particles times steps between checks for Ctrl-C."""


class CrushedError(Exception):
    """The sample diverged."""


class Setup(NamedTuple):
    """One sample. Lengths are in spacings, and times in ticks.

    Attributes:
        start: x, y, vx and vy, by particle.
        liquids: which liquid each particle is of.
        edges: x, y, the direction's x and y, and the length.
        masses: by liquid. The heaviest is 1.
        viscosities, strengths, turns: by tick and liquid. A strength is the sine of a friction angle.
    """

    start: Array
    liquids: Array
    edges: Array
    owners: Array
    poses: Array
    gravity: tuple[float, float]
    sound: float
    masses: Array
    viscosities: Array
    strengths: Array
    turns: Array

    @property
    def dials(self) -> Array:
        within = np.sqrt(np.maximum(self.viscosities, LEAST_VISCOSITY * self.sound) * self.masses * sph.VISCOUS)
        rows = 1 / self.masses, within, self.viscosities, self.strengths, np.cos(self.turns), np.sin(self.turns)
        return np.stack(np.broadcast_arrays(*rows), axis=-1).astype(np.float32)

    def physics(self, ticks: slice) -> Physics:
        sandy, fastest = bool(self.strengths.any()), self.sound / math.sqrt(self.masses.min())
        diffusion = (self.viscosities[ticks] * self.masses).max() / self.masses.min()
        steps = fastest * math.sqrt(1 + sph.RIGIDITY * sandy) / COURANT + diffusion / DIFFUSION
        return Physics(*self.gravity, self.sound**2, self.sound, max(1, math.ceil(steps - 1e-6)), 1.0, sandy)


def flow(setup: Setup) -> Iterator[tuple[Array, Array]]:
    """Frames by tick, field and particle, and touches by tick, liquid and body: the start, and then each leg."""
    fluid, dials = _fluid(setup), setup.dials
    yield _settle(setup, fluid)
    changes = 1 + np.flatnonzero(np.diff(setup.viscosities, axis=0).any(axis=1))
    for first, last in itertools.pairwise([0, *changes, len(dials)]):
        physics = setup.physics(slice(first, last))
        leg = max(1, _LEG // (len(setup.liquids) * physics.steps))
        for start, stop in itertools.pairwise([*range(first, last, leg), last]):
            checkpoint()
            yield _run(setup, fluid, setup.poses[start : stop + 1], physics, dials[start:stop])


def compile_kernel() -> None:
    """Or load it from the cache, by running one particle."""
    one, none = np.ones((1, 1)), np.zeros(0, np.int64)
    next(
        flow(
            Setup(
                np.zeros((4, 1)),
                np.zeros(1),
                np.zeros((0, 5)),
                none,
                np.zeros((2, 0, 5)),
                (0, 0),
                1,
                one[0],
                *[one] * 3,
            )
        )
    )


def _settle(setup: Setup, fluid: Fluid) -> tuple[Array, Array]:
    sound, count = SETTLING * COURANT, len(setup.liquids)
    dials = np.tile(np.array([1, 0, 0, 0, 1, 0], np.float32), (1, len(setup.masses), 1))
    physics = Physics(0.0, 0.0, sound**2, sound, SETTLING, SETTLING_KEEP, False)
    frames, touches = _run(setup, fluid, setup.poses[[0, 0]], physics, dials)
    frames[0, 2:] = setup.start[2:]
    fluid.state[sph.VX : sph.VY + 1, :count] = setup.start[2:, fluid.state[sph.NUMBER, :count].astype(int)]
    return frames, touches


def _run(setup: Setup, fluid: Fluid, poses: Array, physics: Physics, dials: Array) -> tuple[Array, Array]:
    bodies = poses.shape[1]
    walls = Walls(setup.edges, setup.owners, poses, np.zeros((len(setup.edges), 5), np.float32), np.zeros((bodies, 8)))
    frames = np.zeros((len(dials), 4, len(setup.liquids)), np.float32)
    touches = np.zeros((len(dials), len(setup.masses), bodies), bool)
    if advance(fluid, walls, physics, dials, frames, touches) != sph.FINE or not np.isfinite(frames).all():
        raise CrushedError
    return frames, touches


def _fluid(setup: Setup) -> Fluid:
    count = len(setup.liquids)
    padded = WIDTH * (count // WIDTH + 3)
    state = _zeros(sph.ROWS, padded)
    state[[sph.X, sph.Y, sph.ANCHOR_X, sph.ANCHOR_Y]] = sph.FAR
    state[:2, :count], state[sph.DENSITY] = setup.start[:2], sph.REST
    state[sph.LIQUID, :count], state[sph.NUMBER, :count] = setup.liquids, np.arange(count)
    runs, contacts = _RUNS * padded, _CONTACTS * padded + 8 * len(setup.edges)
    return Fluid(
        state,
        spare=_zeros(1, padded),
        keys=np.full((2, padded), np.iinfo(np.int64).max),
        tallies=np.zeros(1 << DIGIT, np.int32),
        runs=np.zeros(runs, np.uint32),
        owners=np.zeros(runs, np.uint32),
        sums=_zeros(2, padded * WIDTH),
        shares=_zeros(2 * WIDTH, padded),
        slopes=_zeros(1, runs * WIDTH),
        near=np.zeros((contacts, 2), np.uint32),
        contacts=_zeros(contacts, 4 * WIDTH),
    )


def _zeros(rows: int, columns: int) -> Array:
    table = aligned((rows, columns), np.float32)
    table[:] = 0
    return table
