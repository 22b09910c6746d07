"""Noisy rollouts of a liquid against NumPy, and how the time grows with the particles. All are CPU times."""

import time

import numpy as np

import simmel
from benchmarks.measuring import Row, against, duration
from benchmarks.peers import numpy_liquid
from simmel.physics.particles.flowing import flow
from simmel.physics.uncertainty.chance import Chance

BATCHES, COUNTS = (1, 4, 8, 16), (200, 2000, 20_000)
SAMPLES = sum(BATCHES)


def cpu(work):
    start = time.process_time()
    return work(), time.process_time() - start


def dam(particles, seconds):
    """A raised column of water falls, and runs over a weir."""
    water = {"box": [0.3, 0.5], "position": [0.3, 0.4], "viscosity": 1e-6, "noise": {"position": 0.03}}
    bodies = {
        "tank": {"container": [[0, 3], [0, 0], [1.2, 0], [1.2, 3]], "thickness": 0.02, "fixed": True},
        "weir": {"polygon": [[0.6, 0], [0.8, 0], [0.75, 0.15]], "fixed": True},
    }
    content = {"kind": "scene", "gravity": [0, -9.8], "duration": seconds, "particles": particles}
    return simmel.load(content | {"liquids": {"water": water}, "bodies": bodies})


def samples_of(scene, count):
    world = scene.forecast("water.x", {}, simmel.Intervention()).world
    return list(world.samples(Chance(0, range(count)), world.ticks))


def against_numpy():
    """The two take turns, and each keeps its best time. NumPy runs as many samples at once as suit it best."""
    scene = dam(200, 2)
    samples, ours, theirs, ends = samples_of(scene, SAMPLES), [], [], []
    simmel.predict(scene, "water.x", samples=1)
    for batch in np.split(np.arange(SAMPLES), np.cumsum(BATCHES)[:-1]):
        answer, taken = cpu(lambda: simmel.predict(scene, "water.x", samples=SAMPLES, workers=1))
        setups = [samples[index].setup for index in batch]
        (found, _), other = cpu(lambda setups=setups: numpy_liquid.run(setups))
        ours, theirs, ends = [*ours, taken / SAMPLES], [*theirs, other / len(batch)], [*ends, *found]
    yield against("200 particles for 2 s, a noisy rollout on one core", min(ours), min(theirs), "NumPy", floor=10)
    basin = samples[0].basin
    centres = np.mean(ends, axis=1) * basin.spacing + basin.particles["water"][0].mean()
    error = np.hypot(centres.std(ddof=1) / np.sqrt(len(centres)), answer.standard_error)
    measured = f"{answer.mean:.3f}; NumPy {centres.mean():.3f}; standard error of the gap {error:.3f}"
    yield Row("where its centre ends", measured, "within 3 errors", abs(answer.mean - centres.mean()) < 3 * error)


def growth():
    costs = []
    for count in COUNTS:
        setup = samples_of(dam(count, 0.6), 1)[0].setup
        steps = len(setup.viscosities) * setup.physics(slice(None)).steps
        taken = min(cpu(lambda setup=setup: sum(1 for _ in flow(setup)))[1] for _ in range(1 + 2000 // count))
        costs.append(taken / steps / count)
        yield Row(
            f"{count:,} particles for 0.6 s", f"{duration(taken)}: {steps:,} steps, {costs[-1] * 1e9:.0f} ns a particle"
        )
    ratio = max(costs) / costs[0]
    yield Row("the greatest time for a particle's step, over that with 200", f"{ratio:.2f}", "1.5", ratio <= 1.5)


def run():
    yield from against_numpy()
    yield from growth()
