"""Noisy billiards beside pymunk, on random tables: 6 s at 50 steps a second, with the same heading noise."""

import json
import os
import random
import statistics
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import simmel
from benchmarks.measuring import Row, against, at_most, command, duration, once, seconds
from benchmarks.tables import pymunk_rollout, random_table

TABLES = range(100, 108)
PEAK_MEMORY = """
import resource, sys, simmel
simmel.predict(simmel.load(sys.argv[1]), samples=10_000_000)
print(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (1e6 if sys.platform == "darwin" else 1e6 / 1024))
"""


def run():
    for balls, samples in ((3, 20_000), (2, 20_000), (10, 2000), (50, 200), (200, 16)):
        yield rollouts(balls, samples)
    yield rollouts(3, 20_000, step=None)
    yield two_cores()
    yield from explain()
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "table.json"
        path.write_text(json.dumps(random_table(TABLES[0], 3)))
        yield from command_line(path)
        yield memory(path)


def rollouts(balls, samples, step=0.02):
    ours, theirs, rng = [], [], random.Random(0)
    for table in (random_table(seed, balls) for seed in TABLES):
        ours.append(
            seconds(partial(simmel.predict, simmel.load(table | {"step": step}), samples=samples, workers=1), 3)
            / samples
        )
        theirs.append(seconds(partial(pymunk_rollout, table, 0.02, rng), max(1, 60 // balls)))
    what = f"a noisy rollout on one core, {balls} balls" + ("" if step else ", at our default step")
    return against(what, statistics.mean(ours), statistics.mean(theirs), "pymunk", 200 if balls == 3 else 10)


def two_cores():
    predict = partial(simmel.predict, simmel.load(random_table(TABLES[0], 3)), samples=200_000)
    ratio = statistics.median(once(partial(predict, workers=1)) / once(partial(predict, workers=2)) for _ in range(5))
    return Row("two cores against one", f"**{ratio:.2f} times**", "1.7 times", ratio >= 1.7)


def gate_clip(seed):
    """Three balls that meet on their way across a table with a gate, as in the billiard experiments."""
    rng = random.Random(seed)
    content = random_table(seed, 0) | {"target": "b0.x <= -30"}
    content["bodies"] = {name: content["bodies"][name] for name in ("top", "bottom")}
    content["bodies"] |= {f"post{y}": {"box": (20, 200), "position": (10, y), "fixed": True} for y in (100, 500)}
    meeting = rng.uniform(300, 500), rng.uniform(200, 400)
    for index, y in enumerate(rng.sample([100, 300, 500], 3)):
        start, time = (830 + 70 * index, y), rng.uniform(2, 2.2)
        velocity = [(to + rng.uniform(-25, 25) - at) / time for to, at in zip(meeting, start, strict=True)]
        content["bodies"][f"b{index}"] = {"circle": 30, "position": start, "velocity": velocity}
    return content


def explain():
    for name, make in (("gate clips", gate_clip), ("closed tables", lambda seed: random_table(seed, 3))):
        times = [seconds(partial(simmel.explain, simmel.load(make(seed))), 9) for seed in TABLES]
        row = at_most(f"`explain`, 3 balls, 1,000 samples an aspect, {name}", statistics.mean(times), 0.02)
        yield row._replace(measured=f"{row.measured}; slowest {duration(max(times))}")
    yield Row(
        "`explain`, 10 balls", duration(seconds(partial(simmel.explain, simmel.load(random_table(TABLES[0], 10))), 1))
    )


def command_line(path):
    yield at_most("`simmel explain FILE`, kernels cached", seconds(partial(command, "explain", path)), 1.5)
    empty_cache = os.environ | {"NUMBA_CACHE_DIR": str(path.parent / "cache")}
    yield at_most("`simmel explain FILE`, first use", once(partial(command, "explain", path, env=empty_cache)), 20)
    yield at_most("`simmel --help`", seconds(partial(command, "--help")), 0.3)


def memory(path):
    done = subprocess.run([sys.executable, "-c", PEAK_MEMORY, path], capture_output=True, text=True, check=True)
    return Row("peak memory, 10 million samples", f"{float(done.stdout):.0f} MB", "500 MB", float(done.stdout) < 500)
