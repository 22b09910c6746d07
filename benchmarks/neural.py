"""Learned models, trained with their defaults: how long that takes, how accurate they are, and what they save."""

import functools
import json
import statistics
import tempfile
import time
from pathlib import Path

import numpy as np

import simmel
from benchmarks.measuring import Row, at_most, command, duration, seconds
from simmel.core.model import Sampling
from simmel.inference.importance import importance_sampling
from simmel.inference.particles import particle_filter
from simmel.neural.recognition.savings import Counted, inquiry_of
from simmel.physics.evidence.trials import Trials

_SEEN = {"A.vx@0.5": 4, "B.vx@0.5": 0, "A.vx@1.5": 1, "B.vx@1.5": 3}
_SEEDS = 20


def _trained(path, *arguments):
    """In a process of its own, since other benchmarks fork."""
    start = time.perf_counter()
    report = json.loads(command("train", *arguments, "--out", str(path), "--json").stdout)
    return simmel.load(path), report, time.perf_counter() - start


def interaction(folder):
    table = simmel.example("billiards")
    model, report, wall = _trained(folder / "dynamics.npz", "billiards")
    yield at_most(f"training an interaction network on `billiards` ({report['seconds']:.0f} s of CPU)", wall, 300)
    for test in report["tests"]:
        own, straight, nudged = (test[key][-1] for key in ("network", "constant_velocity", "nudged"))
        yield Row(
            f"position error after {test['times'][-1]:g} s, {test['bodies']} discs, trained on {report['bodies']}",
            f"{own:.3g} px; constant velocity {straight:.3g}; nudged engine {nudged:.3g}",
            "below constant velocity at every horizon",
            bool(np.less(test["network"], test["constant_velocity"]).all()),
        )
    shots = (simmel.predict(table, do=simmel.plan(own, samples=200).action).probability for own in (model, table))
    yield Row(
        "chance that the network's plan pots the ball in the engine",
        "{:.3f}; the engine's own plan {:.3f}".format(*shots),
    )
    times = (duration(seconds(functools.partial(simmel.predict, own), 3)) for own in (model, table))
    yield Row("1,000 noisy rollouts by the network", "{}; the engine {}".format(*times))


def _work(inquiry, sampler, samples, truth):
    """Simulations times squared error, in posterior variances: the runs that one independent draw costs."""
    costs = []
    for seed in range(_SEEDS):
        found = sampler(process := Counted(Trials(inquiry.trials)), Sampling(samples, seed, 1))
        costs.append(
            process.runs
            * np.mean([((one.mean - true.mean) / true.sd) ** 2 for one, true in zip(found, truth, strict=True)])
        )
    return statistics.fmean(costs)


def recognition(folder):
    seen = [word for name in _SEEN for word in ("--see", name)]
    model, report, wall = _trained(folder / "guesser.npz", "mass-from-collision", "--network", "recognition", *seen)
    yield at_most(
        f"training a recognition network on `mass-from-collision` ({report['seconds']:.0f} s of CPU)", wall, 300
    )
    yield Row(
        f"simulations saved on an answer worth 1,000 draws, in {len(report['queries'])} held-out queries",
        f"{report['simulations_saved']:,.0f} on average; median **{report['median_ratio']:.3g} times** fewer",
    )
    yield Row(
        "queries until training has paid",
        "{simulations} in simulations; {seconds} in CPU time".format(**report["pays_after"]),
    )
    plain, guided = inquiry_of(simmel.example("mass-from-collision"), _SEEN), inquiry_of(model, _SEEN)
    truth = importance_sampling(Trials(plain.trials), Sampling(3_000_000, 99, 2))
    own = _work(guided, guided.route, 1000, truth)
    importance, particles = _work(plain, importance_sampling, 20_000, truth), _work(plain, particle_filter, 1000, truth)
    yield Row(
        f"simulations for each independent draw, from the actual errors of {_SEEDS} seeds on one query",
        f"{own:.3g}; importance sampling {importance:.3g}, particle filter {particles:.3g}: "
        f"**{min(importance, particles) / own:.3g} times**",
    )


def run():
    with tempfile.TemporaryDirectory() as folder:
        yield from interaction(Path(folder))
        yield from recognition(Path(folder))
