"""Will the ball reach red or green first? Rollouts from every moment feed a leaky accumulator, for 100 tables."""

import math
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import simmel
from simmel import process
from simmel.studies import (
    Findings,
    Measure,
    Reals,
    Run,
    Study,
    binomial_ceiling,
    github,
    held_out,
    least_squares,
    read_json,
    read_table,
)
from simmel.studies.published._smith_2013_files import RESPONSES, TABLES

FOLDER = "psiturk-rg/templates/trials"
EVERY, TICK, EDGE, FOLDS = 0.1, 0.001, 400, 5
WITHIN = (2, 5, 10, 20)
"""Rollouts are sorted by whether they reach a patch within so many seconds. The last is their horizon."""
COLOURS = {201: "red", 202: "green"}
NOISE = {
    "position": 10.814,
    "direction": math.degrees(86.373**-0.5),
    "bounce_direction": math.degrees(21.545**-0.5),
    "heading": math.degrees((212_327.787 / 50**0.5 * 0.05) ** -0.5),
}
"""The defaults of the authors' library. A von Mises concentration kappa is an SD of kappa^-1/2 radians."""
RANGES = {
    "leak": (0.05, 0.3, 0.9),
    "threshold": (0.02, 0.8, 10),
    "spread": (0.1, 0.5, 3),
    "delay": (0, 0.7, 2),
    "blur": (0.05, 0.4, 2),
    "patience": (0.5, 8, 100),
    "guess": (0, 0.2, 1),
    "rule": (0, 0.2, 1),
}
"""The least value of each free parameter, the one that a search starts from, and the greatest."""
PLAIN = {"patience": math.inf, "guess": 0.0, "rule": 0.0}
PUBLISHED = {"red_key": 0.959, "green_key": 0.961, "no_key": 0.967}
_COUNTS, _AUTHORS = ("EmpRed", "EmpGreen", "EmpNone"), ("PRed", "PGreen", "PNone")
_RACES = (("red", "green"), ("green", "red"))


def _box(corner: Sequence[float], opposite: Sequence[float]) -> dict[str, Any]:
    """The authors' y runs down."""
    (left, top), (right, bottom) = corner, opposite
    return {"box": (abs(right - left), abs(bottom - top)), "position": ((left + right) / 2, -(top + bottom) / 2)}


def table_scene(table: Mapping[str, Any]) -> dict[str, Any]:
    """The content of a scene, from one of the authors' files."""
    (width, height), ((x, y), (vx, vy), radius, *_) = table["Dims"], table["Ball"]
    edges = [((side, -EDGE), (side + EDGE, height + EDGE)) for side in (-EDGE, width)]
    edges += [((-EDGE, side), (width + EDGE, side + EDGE)) for side in (-EDGE, height)]
    walls = {f"wall{n}": _box(*wall[:2]) | {"fixed": True} for n, wall in enumerate([*edges, *table["Walls"]])}
    return {
        "kind": "scene",
        "duration": 15,
        "step": EVERY,
        "gravity": (0, 0),
        "material": {"friction": 0, "restitution": 1},
        "noise": NOISE,
        "bodies": {"ball": {"circle": radius, "position": (x, -y), "velocity": (vx, -vy)}, **walls},
        "regions": {COLOURS[goal[2]]: _box(*goal[:2]) for goal in table["Goals"]},
    }


def read_scene(path: Path) -> dict[str, Any]:
    return table_scene(read_json(path))


def displayed(content: Mapping[str, Any], seconds: float) -> pd.DataFrame:
    """The path that people were shown. It is chaotic, so it must be worked out as their display did.

    That moved the ball for a millisecond at a time, and turned it back if it then overlapped a wall that it approached.
    """
    ball, *walls = content["bodies"].values()
    centres, sides = (np.array([wall[key] for wall in walls], float) for key in ("position", "box"))
    path, total = [np.array([[*ball["position"], *ball["velocity"]]], float)], round(seconds / TICK)
    while sum(map(len, path)) <= total:
        place, velocity = path[-1][-1].reshape(2, 2)
        places = place + TICK * np.arange(1, 301)[:, None] * velocity
        offsets = places[:, None] - places[:, None].clip(centres - sides / 2, centres + sides / 2)
        hits = (np.square(offsets).sum(axis=2) < ball["circle"] ** 2) & (offsets @ velocity < 0)
        last = int(hits.any(axis=1).argmax()) if hits.any() else len(places) - 1
        path.append(np.hstack([places, np.broadcast_to(velocity, places.shape)])[: last + 1])
        for offset in offsets[last, hits[last]]:
            path[-1][-1, 2:] -= 2 * min(offset @ path[-1][-1, 2:], 0) / (offset @ offset) * offset
    frame = pd.DataFrame(np.concatenate(path)[: total + 1], columns=["x", "y", "vx", "vy"])
    return frame.assign(time=frame.index * TICK, body="ball")


def expectations(content: Mapping[str, Any], seconds: float, **sampling: Any) -> Reals:
    """The chance that a patch is reached first: by patch, by the time allowed, and by moment from 0."""
    recording = displayed(content, seconds).iloc[::25]
    scene = simmel.load({**content, "duration": seconds, "recording": recording, "events": []})
    race = "time_entered(ball, {}) < min(time_entered(ball, {}), now + {})"
    targets = [race.format(*patches, limit) for patches in _RACES for limit in WITHIN]
    answer = process.anticipate(scene, targets, every=EVERY, horizon=WITHIN[-1], **sampling)
    return np.reshape(list(answer.probabilities.values()), (2, len(WITHIN), -1))


def walled_in(content: Mapping[str, Any]) -> list[bool]:
    """For each patch, whether the walls keep the ball from reaching the other one first."""
    scene = simmel.load({**content, "noise": {}})
    race = "time_entered(ball, {1}) < time_entered(ball, {0})"
    return [process.containment(scene, race.format(*patches)) is False for patches in _RACES]


def read_responses(path: Path) -> pd.DataFrame:
    table = read_table(path, ["Trial", "Time", *_COUNTS, *_AUTHORS], others=True)
    frame = pd.DataFrame({column: table.numbers(column) for column in ("Time", *_COUNTS, *_AUTHORS)})
    frame["table"] = table.names("Trial", TABLES)
    return frame.set_axis([f"{name} at {time:.1f} s" for name, time in zip(frame["table"], frame["Time"], strict=True)])


class Fitting:
    """The shares who hold red, green and neither, at each moment that people saw."""

    def __init__(self, chances: Mapping[str, Reals], walled: Reals, responses: pd.DataFrame, human: Reals) -> None:
        longest = max(own.shape[-1] for own in chances.values())
        padded = [np.pad(own, ((0, 0), (0, 0), (0, longest - own.shape[-1]))) for own in chances.values()]
        self.arrivals, self._walled = np.diff(np.stack(padded, 2), axis=1, prepend=0), walled.T[..., None]
        self._tables = pd.Index(chances).get_indexer(pd.Index(responses["table"]))
        self._moments, self._human = (responses["Time"].to_numpy() / EVERY).round().astype(int), human

    def seen(self, curves: Reals) -> Reals:
        red, green = curves[:, self._tables, self._moments]
        return np.array([red, green, 1 - red - green])

    def keys(self, values: Mapping[str, float]) -> Reals:
        """A rollout is given up after `patience` seconds on average. Then the rule or a guess may vote instead."""
        lengths = (np.array(WITHIN) + np.array([0, *WITHIN[:-1]])) / 2
        votes = np.tensordot(np.exp(-lengths / values["patience"]), self.arrivals, (0, 1))
        votes += values["rule"] * self._walled * (1 - votes.sum(axis=0))
        votes += values["guess"] / 2 * (1 - votes.sum(axis=0))
        red, green = votes.clip(0, 1)
        held = process.accumulate(red, green, values["leak"], values["threshold"], values["spread"])
        return self.seen(process.lagged(held, EVERY, values["delay"], values["blur"]))

    def best(self, fixed: Mapping[str, float], rows: Any = slice(None)) -> dict[str, float]:
        """Least squares over those responses."""
        free = {name: ends for name, ends in RANGES.items() if name not in fixed}
        options = {"diff_step": 0.01, "x_scale": "jac", "ftol": 1e-3}
        found = least_squares(lambda own: (self.keys({**own, **fixed}) - self._human)[:, rows], free, **options)
        return found | dict(fixed)

    def held_out(self, fixed: Mapping[str, float]) -> Reals:
        """Each table's keys, under a fit to the tables of the other folds."""
        return held_out(lambda seen: self.keys(self.best(fixed, seen)).T, self._tables, FOLDS).T


def _run(run: Run) -> Findings:
    responses = run.data.origin(next(iter(RESPONSES)), read_responses)
    counts, lengths = responses[list(_COUNTS)].to_numpy().T, responses.groupby("table")["Time"].max()
    stimuli = {str(name): (run.data.origin(f"{FOLDER}/{name}.json", read_scene), end) for name, end in lengths.items()}
    chances = run.each("tables", stimuli, lambda stimulus: expectations(*stimulus, **run.sampling))
    walled = np.array([walled_in(content) for content, _ in stimuli.values()])
    fitting = Fitting(chances, walled, responses, human := counts / counts.sum(axis=0))
    curves = {
        "held out": fitting.held_out({}),
        "fitted to all tables": fitting.keys(best := fitting.best({})),
        "accumulator alone, fitted to all": fitting.keys(fitting.best(PLAIN)),
        "rollouts alone, nothing fitted": fitting.seen(fitting.arrivals.sum(axis=1)),
        "the authors' model": responses[list(_AUTHORS)].to_numpy().T,
    }
    fitted = f"eight values, to the three measures at once; each table is predicted from the other {FOLDS - 1} folds"
    measures = []
    for key, (name, published) in enumerate(PUBLISHED.items()):
        variants = {variant: pd.Series(own[key], responses.index) for variant, own in curves.items()}
        people, model = pd.Series(human[key], responses.index), variants.pop("held out")
        facts = {"noise_ceiling": binomial_ceiling(human[key], counts.sum(axis=0))}
        measures.append(Measure(name, people, model, fitted, published, best, variants, facts))
    note = "Only counts of people are published, so the ceiling here is from their binomial noise."
    return Findings(measures, [note, "The noise is that of the authors' library, and was not fitted here."])


STUDY = Study(
    name="smith-2013-red-green",
    title="which patch a bouncing ball will reach first, moment by moment",
    citation="The task of Smith, Dechter, Tenenbaum and Vul (2013), Physical predictions over time, in an online run "
    "by K. Smith (kasmith/cbmm-project-christmas).",
    run=_run,
    repositories=[
        github(
            "kasmith/cbmm-project-christmas",
            "2543eaf9ab57f31d68fef8a9f5d629ce0116ca1a",
            RESPONSES | {f"{FOLDER}/{name}.json": digest for name, digest in TABLES.items()},
        )
    ],
    samples=100,
    seconds=15,
)
