"""The particles' state, and the constants of the method."""

import math
from typing import Any, NamedTuple

import numpy as np

from simmel.physics.engine.records import Array

X, Y, VX, VY, DENSITY, NUMBER, STRETCH, SHEAR, LIGHTNESS, THICKNESS, DRAG, STRENGTH, LIQUID = range(13)
"""The rows of the state that go with a particle. Stretch and shear are the stress in sand, apart from its pressure."""
ANCHOR_X, ANCHOR_Y, MOVED_X, MOVED_Y, PRESSURE, GAP, ROWS = range(13, 20)
FINE, CRUSHED = range(2)

REACH = 2.4
"""Of Wendland's kernel, W = PEAK (1 - q)^4 (1 + 4 q), where q is the distance over this."""
PEAK = 7 / (math.pi * REACH**2)
SLOPE = 20 * PEAK / REACH**2
"""-W' / r is this times (1 - q)^3."""
VISCOUS = 36 * 4 / (5 * REACH**2)
"""16 over the integral of -W' r^3, which makes the force between pairs add up to the viscosity times the Laplacian."""
REST = 1.0
"""The sum of W over a lattice is 1% more, which is about how much a liquid's own weight squeezes it."""
WALL_REACH = 1.8
"""A wall at a distance d adds (1 - d / this)^3 / 2 to the density, which is about what liquid in its place would."""
CLEARANCE, TOUCH = 0.5, 0.8
CORE, CORE_STIFFNESS = (1 - 0.8 / REACH) ** 3, 0.15
"""Closer than 0.8, particles repel even without pressure, so a thin film does not bunch up."""
BULK = 0.4
"""Bulk viscosity, over the speed of sound. It damps sound, and does not slow a flow."""
RIGIDITY = 0.3
"""The shear modulus of sand, over its bulk modulus."""
SKIN = 0.6
"""Lists of neighbours reach this much further, and are made anew once anything has gone half as far."""
FARTHEST = 0.5
"""No particle moves further in a step."""
FAR = 1e9

single: Any = np.float32
unsigned: Any = np.uint64
"""An index of this type is not checked for being negative."""


class Fluid(NamedTuple):
    """The particles, and room to work. Rows of `state` are padded with particles that are far away.

    Attributes:
        keys: each particle's cell and, in the low bits, its place; and room to sort them.
        runs, owners: the first of `WIDTH` particles, and an earlier one that they may be near. No pair is in two runs.
        slopes: of the kernel, for each run.
        sums, shares: two sums that are under way, as runs give them to their own particle and to the others.
        near: the first of `WIDTH` particles, and an edge that they may meet.
        contacts: for each of those, the gaps and what follows from them.
    """

    state: Array
    spare: Array
    keys: Array
    tallies: Array
    runs: Array
    owners: Array
    slopes: Array
    sums: Array
    shares: Array
    near: Array
    contacts: Array


class Walls(NamedTuple):
    """Edges, with the solid on their left. Where not all can be obeyed, a later one prevails.

    Attributes:
        edges: where each starts and ends, from its body's centre and along its axes.
        owners: the body of each.
        poses: x, y, angle, presence and the root of the friction, by tick and body.
        placed: room for each edge's direction in the world, its line's distance from zero, and its two ends along it.
        motions: room for each body's x, y, cos, sin, vx, vy, spin, and whether it moves.
    """

    edges: Array
    owners: Array
    poses: Array
    placed: Array
    motions: Array


class Physics(NamedTuple):
    """`stiffness` is the bulk modulus, `steps` the fewest in a tick, and `keep` the share of speed kept in a step."""

    gravity_x: float
    gravity_y: float
    stiffness: float
    sound: float
    steps: int
    keep: float
    sandy: bool
