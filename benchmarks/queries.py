"""Every query on every kind of model, at the usual size and ten times it, through Python and the command line."""

import json
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

import simmel
from benchmarks.measuring import command, duration, once
from benchmarks.worlds import KINDS, liquid, written

COLUMNS = ["model", "predict", "infer", "counterfactual", "explain", "plan", "learn"]
FEW = 50
"""Samples of a liquid, each of which costs as much as a thousand of billiards."""


def questions(world, model):
    """The arguments of each query. `explain` judges one candidate, since its cost is that many times over."""
    seen = world.see or ({model.target: True} if model.kind == "scene" else {})
    return {
        "predict": {},
        "infer": {"target": world.hidden, "see": seen},
        "counterfactual": {"see": world.see, "remove": [world.cause]},
        "explain": {"see": world.see, "candidates": [world.cause]},
        "plan": {"actions": world.actions, "loss": model.target},
    }


def options(arguments):
    """The same on the command line."""
    for name, given in arguments.items():
        if name == "see":
            given = [f"{key}={json.dumps(value)}" for key, value in given.items()]
        elif name == "actions":
            given = [json.dumps({"do": action}) for action in given]
        flag = {"candidates": "--candidate", "actions": "--action"}.get(name, f"--{name}")
        for value in given if isinstance(given, list) else [given]:
            yield from (flag, str(value))


def timed(query, path, arguments):
    """A call with few samples compiles the kernels. Then a new model is asked, which has nothing worked out."""
    ask = getattr(simmel, query)
    ask(simmel.load(path), **arguments | {"samples": 16})
    model = simmel.load(path)
    python = once(lambda: ask(model, **arguments))
    return f"{duration(python)} ({duration(once(lambda: command(query, str(path), *options(arguments))))})"


def cells(world, folder, samples):
    path, learning = written(world, folder), ""
    if world.data:
        pd.DataFrame(world.data).to_csv(table := folder / "data.csv", index=False)
        learning = timed("learn", path, {"data": table})
        simmel.save(simmel.learn(simmel.load(path), table), path)
    for query, arguments in questions(world, simmel.load(path)).items():
        yield timed(query, path, arguments | {"samples": samples})
    yield learning


def run():
    for kind in KINDS:
        for scale in (1, 10):
            world = kind(scale, np.random.default_rng(7))
            with tempfile.TemporaryDirectory() as folder:
                yield [f"{kind.__name__}: {world.size}", *cells(world, Path(folder), FEW if kind is liquid else 1000)]
