"""The Bayesian theory of mind on 78 clips of a student looking for lunch: Experiment 1.

The campus, the grids of beliefs and desires and each model's beta are those of the authors' released code.
"""

import itertools
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import scipy.io

import simmel
from simmel.studies import Data, Findings, Measure, Model, Run, Study, github

WIDTH, HEIGHT, EATEN = 15, 5, 76
BUILDINGS = {1: "." + "#" * 13 + ".", 2: "#" * 14 + ".", 3: "." + "#" * 14}
STARTS = {17: "A", 23: "B", 29: "C"}
TRUCKS, WORLDS = ("K", "L", "M"), ("L", "M", "none")
"""K is always in the near spot. The worlds are what the far one holds."""
MOVES = {1: "right", -1: "left", WIDTH: "up", -WIDTH: "down"}
REWARDS = [20 * (rating - 2) for rating in range(1, 8)]

AUTHORS = {"interpolate": 6}
VARIANTS: dict[str, dict[str, Any]] = {
    "planning exactly": {},
    "true belief": {"theory": "true belief", "beta": 9},
    "no cost": {"theory": "no cost"},
}


class Clip(NamedTuple):
    layout: int
    see: dict[str, str]
    path: list[Any]
    is_rational: bool


def campus(layout: int, options: Mapping[str, Any]) -> Model:
    """Only positions are seen, so a pause may be a rest, a step into a wall or a try at eating."""
    rows = ["." * 14 + "F", "." * 15, BUILDINGS[layout], ".A.....B.....C.", "K" + "." * 14]
    return simmel.load(
        {
            "kind": "agent",
            "map": "\n".join(rows),
            "legend": {truck: {"type": "thing"} for truck in TRUCKS},
            "worlds": {"L": {"F": "L"}, "M": {"F": "M"}, "none": {"F": "."}},
            "start": list(STARTS.values()),
            "belief": {"grid": 6, "floor": 0.025},
            "goals": ["carrying == 1"],
            "rewards": dict.fromkeys(TRUCKS, REWARDS),
            "costs": {"stay": 0},
            "collect": "take",
            "carry": 1,
            "stay": True,
            "bump": True,
            "discount": 0.99,
            "beta": 2.5,
            **options,
        }
    )


def clips(data: Data) -> dict[int, Clip]:
    def parse(path: Path) -> dict[int, Clip]:
        return dict(enumerate(map(_clip, scipy.io.loadmat(path, simplify_cells=True)["scenario"]), start=1))

    return data.origin("BeliefDesireInference/data/stimuli.mat", parse)


def _clip(scenario: Mapping[str, Any]) -> Clip:
    (layout, world, _), cells = scenario["condition"].tolist(), scenario["path"].tolist()
    path = [_step(before, after) for before, after in itertools.pairwise(cells)]
    return Clip(layout, {"world": WORLDS[world - 1], "start": STARTS[cells[0]]}, path, not scenario["irrational"])


def _step(before: int, after: int) -> Any:
    """The authors number cells from 1 at the bottom left."""
    if after == before:
        return [(after - 1) % WIDTH, HEIGHT - 1 - (after - 1) // WIDTH]
    return "take" if after == EATEN else MOVES[after - before]


def judgments(shown: Mapping[int, Clip], options: Mapping[str, Any]) -> dict[str, dict[str, float]]:
    """For each question, the posterior means by clip and truck. Clips on one campus share their plans."""
    models = {layout: campus(layout, options) for layout in {clip.layout for clip in shown.values()}}
    targets = [*(f"reward.{truck}" for truck in TRUCKS), *(f"belief.{world}" for world in WORLDS)]
    found: dict[str, dict[str, float]] = {"desire": {}, "belief": {}}
    for number, clip in shown.items():
        answer: Any = simmel.infer(models[clip.layout], targets, clip.see, clip.path)
        means = {target: answer[target].mean for target in targets}
        found["desire"] |= {f"{number} {truck}": means[f"reward.{truck}"] / 20 + 2 for truck in TRUCKS}
        found["belief"] |= {f"{number} {world}": means[f"belief.{world}"] for world in WORLDS}
    return found


def _ratings(path: Path) -> dict[str, pd.DataFrame]:
    """People by items. Belief ratings count from 0, and are scaled so that a clip's three means sum to 1."""
    raw = scipy.io.loadmat(path, variable_names=["des_inf", "bel_inf"])
    desire, belief = (np.where(raw[name] > 0, raw[name], np.nan).T for name in ("des_inf", "bel_inf"))
    belief = (belief - 1) / np.nanmean(belief - 1, axis=0).sum(axis=1, keepdims=True)
    return {
        question: pd.DataFrame(
            table.reshape(len(table), -1),
            columns=[f"{clip + 1} {name}" for clip in range(table.shape[1]) for name in names],
        )
        for question, table, names in (("desire", desire, TRUCKS), ("belief", belief, WORLDS))
    }


def _run(run: Run) -> Findings:
    shown = {number: clip for number, clip in clips(run.data).items() if clip.is_rational}
    human = run.data.origin("BeliefDesireInference/data/human_data.mat", _ratings)
    judged = run.each("models", {"full": AUTHORS, **VARIANTS}, lambda options: judgments(shown, options))
    measures = [
        Measure(
            question,
            human[question][list(model)],
            model,
            "beta, by the authors",
            {"desire": 0.908, "belief": 0.783}[question],
            {"beta": 2.5},
            {name: judged[name][question] for name in VARIANTS},
        )
        for question, model in judged["full"].items()
    ]
    notes = [
        "An item is a clip and a truck. The five clips that the authors flag as irrational are left out.",
        "As the authors did, the model plans for a grid of beliefs and interpolates. Belief is the initial one.",
    ]
    return Findings(measures, notes)


STUDY = Study(
    name="baker-2017-food-trucks",
    title="beliefs and desires from 73 walks to a food truck",
    citation="Baker, Jara-Ettinger, Saxe & Tenenbaum (2017), Nature Human Behaviour 1, 0064.",
    run=_run,
    repositories=[
        github(
            "clbaker/BToM",
            "e9ab9c14a23cf2a2e49209ca6b83053be7dc5595",
            {
                "BeliefDesireInference/data/stimuli.mat": (
                    "17b2032f1e031fe6c5acdf8bbca7f63441218700af1ad2d860ab1271684dbedd"
                ),
                "BeliefDesireInference/data/human_data.mat": (
                    "42795b261f4bd3d4886c49efb40d6bb4b2e8bbb53f0eb3b0c09518e15af86c6c"
                ),
            },
        )
    ],
)
