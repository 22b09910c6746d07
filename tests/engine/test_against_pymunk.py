"""The engine against another one."""

import math
import random

import numpy as np
import pytest

import simmel
from benchmarks.tables import pymunk_rollout, random_table
from tests.engine.helpers import end


@pytest.mark.parametrize(
    ("restitution", "friction", "gravity"), [(1, 0, 0), (0.6, 0, 0), (0.7, 0.3, 0), (0.7, 0.3, -200)]
)
def test_single_runs_agree_with_pymunk_at_a_fine_step(restitution, friction, gravity):
    errors = []
    for seed in range(12):
        content = random_table(seed, 4, heading=0, duration=2) | {"gravity": (0, gravity)}
        content["material"] = {"restitution": restitution, "friction": friction}
        content["bodies"]["brick"] = {"box": (50, 50), "position": (0, 0), "angle": 40, "fixed": True}
        ours, theirs = end(simmel.load(content)), pymunk_rollout(content, 1e-4)
        errors.append(max(math.dist(ours[name][:2], theirs[name]) for name in theirs))
    # pymunk notices an impact up to a step late, and each later collision magnifies that.
    assert np.median(errors) < 0.2
    assert max(errors) < 3


@pytest.mark.parametrize("seed", [0, 1])
def test_noisy_rollouts_agree_with_pymunk(seed):
    content, rng, count = random_table(seed, 3, duration=3), random.Random(seed), 300
    theirs = np.array([pymunk_rollout(content, 0.01, rng)["b0"] for _ in range(count)])
    for axis, name in enumerate("xy"):
        ours = simmel.predict(simmel.load(content), f"b0.{name}", samples=20_000)
        assert abs(ours.mean - theirs[:, axis].mean()) < 3.5 * ours.sd / math.sqrt(count)
        assert ours.sd == pytest.approx(theirs[:, axis].std(), rel=0.2)
