"""Process models: rollouts from every moment, the particle filter, the recovery of k, and exemplars as a rival."""

import os
import time
from pathlib import Path

import numpy as np
import pandas as pd

import simmel
from benchmarks.measuring import Row, at_most, duration, once, seconds
from simmel import process, towers
from simmel.studies.published import smith_2013_red_green as study

_SEEN = ("A.vx@0.5", "B.vx@0.5", "A.vx@1.5", "B.vx@1.5")


def _agreement(chances, truths):
    """The share of right answers, if each is the likelier of the two."""
    return float(np.mean((np.asarray(chances) > 0.5) == truths))


def mass_judgments(collisions=200, people=20, sizes=(50,)):
    """Which of two balls is heavier, from four velocities seen with noise. Each person has their own memory."""
    scene, random = simmel.example("mass-from-collision"), np.random.default_rng(0)
    world = process.exemplars(scene, collisions, seed=10**6)
    see = {name: world[name] + random.normal(size=collisions) * (0.3 + 0.15 * abs(world[name])) for name in _SEEN}
    ideal = simmel.predict(scene, see=see, samples=500)[True]
    found = {"simulation": _agreement(ideal, world["heavier"])}
    for size in sizes:
        each = [simmel.predict(process.exemplars(scene, size, seed=seed), see=see)[True] for seed in range(people)]
        found[f"{size} exemplars"] = _agreement(each, world["heavier"])
        if size == 50:
            found["r with simulation"] = np.corrcoef(np.mean(np.array(each) > 0.5, axis=0), ideal)[0, 1]
    return found


def tower_judgments(towers=400, blocks=8, tested=50, sizes=(50,)):
    """Whether a tower falls, from the places and sides of its blocks. Half of them do."""
    scenes = [_tower(blocks, seed) for seed in range(towers)]
    cases = pd.DataFrame(map(_features, scenes)).assign(falls=[bool(seed % 2) for seed in range(towers)])
    new, old = cases[:tested], cases[tested:]
    chances = [simmel.predict(scene, "count_fell() > 0", samples=8).probability for scene in scenes[:tested]]
    found = {"simulation": _agreement(chances, new["falls"])}
    for size in sizes:
        answer = simmel.predict(process.exemplars(old, size), "falls", see=new.drop(columns="falls"))
        found[f"{size} exemplars"] = _agreement(answer[True], new["falls"])
    return found


def _tower(blocks, seed):
    return towers.random_tower(blocks, stable=not seed % 2, noise=0.01, seed=seed)


def _features(scene):
    blocks = {name: scene.description.bodies[name] for name in scene.description.movers}
    values = {name: (*block.position, block.box[0]) for name, block in blocks.items()}
    return {f"{name}_{key}": own for name in blocks for key, own in zip("xyw", values[name], strict=True)}


def _red_green():
    folder = Path(os.environ.get("SIMMEL_DATA") or Path(__file__).parents[2] / "shared/studies") / study.STUDY.name
    what = "red and green: 100 rollouts at each of the 5,781 moments, with loading, one core"
    if not folder.is_dir():
        return Row(what, "needs SIMMEL_DATA")
    lengths = study.read_responses(folder / "origin" / next(iter(study.RESPONSES))).groupby("table")["Time"].max()
    tables = [
        (study.read_scene(folder / "origin" / study.FOLDER / f"{name}.json"), end) for name, end in lengths.items()
    ]
    study.expectations(*tables[0], samples=1)
    start = time.process_time()
    row = at_most(what, once(lambda: [study.expectations(*own, samples=100, workers=1) for own in tables]), 10)
    return row._replace(measured=f"{row.measured} ({duration(time.process_time() - start)} of processor time)")


def _filtering():
    times = np.arange(1, 41) / 10
    see = {"track": pd.DataFrame({"time": times, "body": "ball", "x": 50 + 180 * times, "y": 100})}
    for count in (10, 1000):
        spent = seconds(lambda n=count: simmel.infer(simmel.example("solid-wall"), see=see, particles=n, workers=1), 3)
        yield Row(f"following 40 sightings with {count:,} particles, one core", duration(spent))


def _recovery(k, experiments=400):
    random, covered = np.random.default_rng(k), []
    for _ in range(experiments):
        p = random.uniform(0, 1, 60).repeat(25)
        ratings = random.binomial(k, p) / k + random.normal(0, 0.1, len(p))
        low, high = process.estimate_k({"item": np.arange(60).repeat(25), "rating": ratings, "probability": p}).interval
        covered.append(low <= k <= high)
    what = f"95% intervals that cover k = {k}, from 25 ratings of 60 items"
    return Row(
        what, f"{np.mean(covered):.1%} of {experiments}", "95% ± 3.3%", bool(abs(np.mean(covered) - 0.95) < 0.033)
    )


def run():
    yield _red_green()
    yield from _filtering()
    yield from map(_recovery, (1, 3, 6))
    for what, found in (
        ("which ball is heavier", mass_judgments(100, 10, (5, 50, 500))),
        ("whether a tower of 8 falls", tower_judgments(600, tested=100, sizes=(5, 50, 500))),
    ):
        yield Row(
            f"share of right answers on {what}", "; ".join(f"{name} {share:.2f}" for name, share in found.items())
        )
