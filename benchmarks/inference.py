"""Inference in scenes: what priors cost, how long the examples take, and whether intervals and errors are honest."""

import functools
from statistics import NormalDist

import numpy as np

import simmel
from benchmarks.measuring import Row, duration, seconds

_BODIES = {
    "A": {"circle": 1, "position": [0, 0], "velocity": [4, 0], "mass": 1},
    "B": {"circle": 1, "position": [4, 0], "mass": 1},
}
_COLLISION = {"kind": "scene", "duration": 2, "gravity": [0, 0], "material": {"friction": 0}, "bodies": _BODIES}
_PRIORS = {"B.mass": {"log_normal": [1, 0.7]}, "material.restitution": {"uniform": [0.2, 1]}}
_EVIDENCE = {
    "mass-from-collision": {"A.vx@0.5": 4, "B.vx@0.5": 0, "A.vx@1.5": 1, "B.vx@1.5": 3},
    "launching": {"A.vx": 0, "B.vx": 3},
    "heavier-colour": {},
    "occluded-ball": {"hidden(ball)@2": True, "ball.x@3": 620, "ball.y@3": 140},
    "plinko": {"ball.x": 300, "heard(ball)": "0.93 2.1"},
}


def _coverage(sd, trials):
    """Simulated observers watch collisions that are drawn from the prior."""
    scene = simmel.load(_COLLISION | {"priors": _PRIORS, "senses": {"velocity": sd}})
    random, covered = np.random.default_rng(1), []
    for seed in range(trials):
        mass, bounce = np.exp(0.7 * random.normal()), random.uniform(0.2, 1)
        seen = np.array([1 - mass * bounce, 1 + bounce]) * 4 / (1 + mass) + sd * random.normal(size=2)
        parts = simmel.infer(scene, see={"A.vx": seen[0], "B.vx": seen[1]}, seed=seed).parts.values()
        intervals = (part.credible_interval for part in parts)
        covered += [low <= truth <= high for (low, high), truth in zip(intervals, (mass, bounce), strict=True)]
    share, slack = np.mean(covered), 3 * np.sqrt(0.95 * 0.05 / len(covered))
    what = f"95% intervals that cover the truth, in {trials} collisions seen with an SD of {sd:g}"
    return Row(what, f"{share:.1%}", f"95% ± {slack:.1%}", bool(abs(share - 0.95) <= slack))


def _errors(sd, seeds):
    """The posterior of a normal velocity, given a noisy position, has a closed form."""
    scene = simmel.load(_COLLISION | {"priors": {"A.vx": {"normal": [4, 2]}}, "senses": {"position": sd}})
    exact = (1 + 6 / sd**2) / (1 / 4 + 1 / sd**2)
    answers = [simmel.infer(scene, see={"A.x@1": 6}, remove="B", seed=seed)["A.vx"] for seed in range(seeds)]
    share = np.mean([abs(one.mean - exact) < NormalDist().inv_cdf(0.975) * one.standard_error for one in answers])
    return Row(
        f"means within 1.96 standard errors of the closed form, by {answers[0].estimate.method}",
        f"{share:.0%} of {seeds}",
        "95%",
    )


def run():
    for what, more in (("noise in position", {"noise": {"position": [0.1, 0]}}), ("two priors", {"priors": _PRIORS})):
        ask = functools.partial(simmel.predict, simmel.load(_COLLISION | more), "B.vx", samples=100_000, workers=1)
        yield Row(f"100,000 collisions with {what}, one core", duration(seconds(ask, 3)))
    slow = simmel.load(_COLLISION | {"priors": {"A.damping": {"uniform": [0, 1]}}})
    yield Row("1,000 collisions, each packed anew", duration(seconds(lambda: simmel.predict(slow, "B.vx"), 1)))
    for name, see in _EVIDENCE.items():
        yield Row(
            f"`infer {name}`", duration(seconds(functools.partial(simmel.infer, simmel.example(name), see=see), 3))
        )
    yield from (_coverage(0.2, 300), _coverage(0.002, 60), _errors(1, 200), _errors(1e-4, 60))
