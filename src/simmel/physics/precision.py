"""When single precision is good enough for a scene."""

import math
from collections.abc import Sequence

import numpy as np

from simmel.physics.engine.machine import Array
from simmel.physics.engine.state import NEVER
from simmel.physics.interventions.changes import Jitter
from simmel.physics.packing import Layout

_MOST_DRIFT = 0.01
"""The exact solver's rounding must not be able to add up to this share of the smallest radius."""
_WIDEST = 4000
"""For the stepped solver, the scene must reach no further than this many of its smallest size."""


def fits_single(layout: Layout, clock: Array) -> bool:
    """Whether its numbers are far from overflowing."""
    bodies = layout.bodies["inverse_inertia"] if layout.rigging else layout.bodies.view(np.float64)
    sizes = np.abs(np.concatenate([clock, bodies]))
    return bool(((sizes == 0) | (sizes == NEVER) | ((sizes > 1e-15) & (sizes < 1e15))).all())


def is_narrow(layout: Layout) -> bool:
    return _reach(layout) < _WIDEST * layout.smallest_size


def drifts_little(layout: Layout, ticks: int, jitters: Sequence[Jitter]) -> bool:
    drift = ticks * max(_reach(layout), _travel(layout, jitters)) * float(np.finfo(np.float32).epsneg)
    return drift < _MOST_DRIFT * layout.smallest_size


def _reach(layout: Layout) -> float:
    """How far from the origin the scene goes."""
    reaches = np.abs(layout.bodies["position"]).max(axis=1) + [layout.solids[name].extent for name in layout.names]
    return float(reaches.max())


def _travel(layout: Layout, jitters: Sequence[Jitter]) -> float:
    """About how far from where it starts a body could get, if nothing were in its way."""
    scene, bodies = layout.description, layout.bodies
    spread = max((sd * (scene.duration if field in ("vx", "vy") else 1) for _, field, sd, _ in jitters), default=0)
    speed = float(np.hypot(bodies["vx"], bodies["vy"]).max())
    return spread + speed * scene.duration + math.hypot(*scene.gravity) * scene.duration**2 / 2
