"""Trains the tests' networks into the current folder. `conftest.py` runs it."""

import json
from pathlib import Path

from typer.testing import CliRunner

import simmel
from simmel.cli.app import app

WALLS = {"floor": ([12, 1], [0, -0.5]), "left": ([1, 12], [-5, 5]), "right": ([1, 12], [5, 5])}
ROOM = {
    "kind": "scene",
    "duration": 1.5,
    "gravity": [0, -3],
    "material": {"friction": 0.2, "restitution": 0.8, "damping": 0.1},
    "bodies": {"A": {"circle": 0.5, "position": [0, 4], "velocity": [5, 0]}}
    | {name: {"box": box, "position": at, "fixed": True} for name, (box, at) in WALLS.items()},
}
BUMP = {
    "kind": "scene",
    "duration": 2,
    "gravity": [0, 0],
    "material": {"friction": 0},
    "senses": {"velocity": 0.05, "position": 0.05, "sound": 0.02},
    "bodies": {
        "A": {"circle": 1, "position": [0, 0], "velocity": [4, 0], "mass": 1},
        "B": {"circle": 1, "position": [4, 0], "mass": 1},
    },
    "priors": {"B.mass": {"log_normal": [1, 0.7]}, "material.restitution": {"uniform": [0.2, 1]}},
}


def by_command(line):
    result = CliRunner().invoke(app, line.split(), catch_exceptions=False)
    return json.loads(result.stdout)


if __name__ == "__main__":
    dynamics = simmel.train(simmel.load(ROOM), steps=3000, simulations=1000, tests=8)
    dynamics.save("dynamics.npz")
    dynamics.plot("dynamics.png")
    Path("bump.json").write_text(json.dumps(BUMP))
    line = "train bump.json --network recognition --see A.vx --see B.vx --see heard(A) --simulations 5000 --tests 4"
    guesser = by_command(f"{line} --steps 600 --out guesser.npz --plot guesser.png --json")
    again = simmel.train(
        simmel.load(BUMP), "recognition", ["A.vx", "B.vx", "heard(A)"], steps=600, simulations=5000, tests=4
    )
    simmel.save(again.model, "again.npz")
    tables = {"dynamics_table": str(dynamics), "guesser_table": str(again)}
    Path("done.json").write_text(json.dumps({"dynamics": dynamics.to_dict(), "guesser": guesser, **tables}))
