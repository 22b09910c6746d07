"""Noisy towers beside Box2D and MuJoCo, each at its fastest setting that agrees with statics; piles; and first use."""

import itertools
import json
import os
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np

import simmel
from benchmarks.measuring import Row, against, at_most, command, duration, once, seconds
from benchmarks.stacks import Mujoco, agreement, box2d_fell, margin, tower

ACCURATE = 0.99
SAMPLES, PEER_SAMPLES = 4000, {2: 400, 3: 200}
TARGETS = {"where the blocks end": ("fall_distance()", False), "whether it falls": ("count_fell() > 0", True)}


def run():
    box2d = {
        f"Box2D at {rate} Hz, {iterations} iterations": partial(box2d_fell, rate=rate, iterations=iterations)
        for rate, iterations in [(60, 30), (60, 60), (60, 100), (90, 30), (120, 15), (120, 30), (180, 10), (240, 8)]
    }
    yield from towers(2, 10, box2d, 15)
    mujoco = {
        f"MuJoCo at {rate} Hz, {cone} cones": Mujoco(8, rate, cone).fell
        for rate, cone in itertools.product((70, 100, 150), ("pyramidal", "elliptic"))
    }
    yield from towers(3, 8, mujoco, 10)
    for dimension in (2, 3):
        yield piles(dimension)
        yield from single(dimension)


def cpu(work):
    start = time.process_time()
    return work(), time.process_time() - start


def towers(dimension, count, peers, floor):
    """The peers get the very stacks that Simmel draws. They too sleep, and stop once the answer is known."""
    model, samples = simmel.load(tower(dimension, count)), range(PEER_SAMPLES[dimension])
    falls = model.forecast("count_fell() > 0", {}, simmel.Intervention())
    rows = [falls.world.row(f"b{n}", f"start_{axis}") for n in range(count) for axis in "xy"[: dimension - 1]]
    stacks = falls.world.finish(0, samples, rows).T.reshape(len(samples), count, -1)
    margins = [margin(stack) for stack in stacks]
    ours = agreement(falls.sample(0, samples).values, margins)
    yield Row(f"{dimension}D towers of {count} that agree with statics", f"{ours:.1%}", "99%", ours >= ACCURATE)
    for what, (target, stop) in TARGETS.items():
        trials = {name: cpu(partial(verdicts, peer, stacks, stop)) for name, peer in peers.items()}
        best = max(agreement(fell, margins) for fell, _ in trials.values())
        times = {
            name: spent for name, (fell, spent) in trials.items() if agreement(fell, margins) >= min(ACCURATE, best)
        }
        peer = min(times, key=times.get)
        own = seconds(partial(simmel.predict, model, target, samples=SAMPLES, workers=1), 3) / SAMPLES
        label = f"{peer} ({agreement(trials[peer][0], margins):.1%} agree)"
        yield against(f"a {dimension}D tower on one core: {what}", own, times[peer] / len(stacks), label, floor)


def verdicts(peer, stacks, stop):
    return [peer(stack, stop=stop) for stack in stacks]


def pile(dimension, count):
    """Boxes and balls, five deep, that drop into a heap. Nothing sleeps."""
    across = int(np.ceil((count / 5) ** (1 / (dimension - 1))))
    cells = itertools.islice(itertools.product(range(5), *[range(across)] * (dimension - 1)), count)
    shapes = [{"box": [0.8] * dimension}, {"circle" if dimension == 2 else "sphere": 0.4}]
    bodies = {
        f"b{n}": shapes[n % 2] | {"position": [1.1 * (place - across / 2) for place in rest] + [1.1 * level + 0.6]}
        for n, (level, *rest) in enumerate(cells)
    }
    content = tower(dimension, 0, 0.05, sleep=False)
    content["bodies"]["floor"]["box"][:-1] = [200] * (dimension - 1)
    return simmel.load(content | {"bodies": content["bodies"] | bodies})


def piles(dimension):
    few, many = (
        seconds(partial(simmel.predict, pile(dimension, count), "b0.x", samples=samples, workers=1), 1) / samples
        for count, samples in ((20, 200), (200, 24))
    )
    measured = f"{duration(few)} and {duration(many)}: **{many / few:.0f} times**"
    return Row(f"{dimension}D piles of 20 and 200 bodies", measured, "far below 100 times", many / few < 30)


def single(dimension):
    content = tower(dimension, 10 if dimension == 2 else 8, 0)
    for n, body in enumerate(list(content["bodies"].values())[:-1]):
        body["position"][0] = 0.15 * n
    run = partial(simmel.predict, simmel.load(content), "fall_distance()")
    yield Row(f"one {dimension}D tower that falls, without noise", duration(seconds(run)))
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "tower.json"
        path.write_text(json.dumps(content | {"target": "count_fell()"}))
        empty_cache = os.environ | {"NUMBA_CACHE_DIR": str(path.parent / "cache")}
        yield at_most(
            f"`simmel predict`, {dimension}D, first use", once(partial(command, "predict", path, env=empty_cache)), 30
        )
