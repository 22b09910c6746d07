"""The naive utility calculus on 47 routes of an astronaut: Experiments 1a to 1c.

The priors are those of the first author's package, Bishop. Nothing is fitted.
"""

from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

import simmel
from simmel.studies import Data, Findings, Measure, Model, Run, Study, github, read_json, z_scores

RESULTS = "data/ASTRONAUT_RESULTS.csv"
PICTURES = "github.com/lsbuschoff/multimodal, as pictures in eval/images/naive_util_calc_images"
BETA, NO_REWARD = 100, 0.2
"""A temperature of 0.01, and the chance that a kind of package is worth nothing."""
WAYS = {"U": "up", "D": "down", "L": "left", "R": "right"}


def astronauts(data: Data) -> dict[str, Model]:
    """Each trial's agent with its route, by experiment and number."""

    def parse(path: Path) -> dict[str, Model]:
        stimuli = read_json(path)
        return {
            f"{trial['experiment']}{trial['trial']}": _astronaut(
                trial, stimuli["maps"][trial["map"]], stimuli["priors"][trial["experiment"]]
            )
            for trial in stimuli["trials"]
        }

    return data.table("stimuli.json", parse, published=PICTURES)


def _astronaut(trial: Mapping[str, Any], land: Mapping[str, Any], priors: Mapping[str, Any]) -> Model:
    cells = [list(row) for row in land["rows"]]
    legend = {str(digit): {"terrain": name} for digit, name in enumerate(land["terrains"])}
    marks: dict[str, tuple[list[int], dict[str, str]]] = {"S": (trial["start"], {}), "E": (trial["exit"], {})} | {
        letter: (package["at"], {"type": "thing", "name": package["kind"]})
        for letter, package in zip("pqrstuvw", trial["packages"], strict=False)
    }
    for letter, ((x, y), symbol) in marks.items():
        legend[letter], cells[y][x] = legend[cells[y][x]] | symbol, letter
    reward = {"uniform": [0, priors["reward_max"]], "zero": NO_REWARD}
    return simmel.load(
        {
            "kind": "agent",
            "map": "\n".join(map("".join, cells)),
            "legend": legend,
            "moves": 8,
            "carry": priors["max_packages"],
            "goals": [f"at(E) and carrying >= {priors['min_packages']}"],
            "costs": {name: {"uniform": [0, priors["cost_max"]]} for name in land["terrains"]}
            | priors.get("fixed_costs", {}),
            "rewards": {package["kind"]: reward for package in trial["packages"]},
            "beta": BETA,
            "path": ["-".join(WAYS[letter] for letter in move) for move in trial["moves"]],
        }
    )


def _ratings(path: Path) -> pd.DataFrame:
    table = pd.read_csv(path)
    table["trial"], table["kind"] = table["Id"] + table["ExpId"].astype(str), table["Type"].str.lower()
    table.index = pd.Index(table["trial"] + "/" + table["kind"] + "_" + table["Variable"])
    table["trait"] = table["kind"] + "." + table["Variable"]
    return table[["Id", "trial", "kind", "trait", "Human", "Heuristic"]]


def _judge(run: Run, asked: tuple[Model, list[str]]) -> dict[str, Any]:
    return simmel.infer(*asked, **run.sampling).to_dict()


def _run(run: Run) -> Findings:
    agents, table = astronauts(run.data), run.data.origin(RESULTS, _ratings)
    asked = {str(trial): (agents[str(trial)], list(rows["trait"])) for trial, rows in table.groupby("trial")}
    answers = run.each("routes", asked, partial(_judge, run))
    for column in ("mean", "standard_errors"):
        table[column] = [answers[trial][column][trait] for trial, trait in table[["trial", "trait"]].to_numpy()]
    scores = table.groupby(["Id", "kind"])["mean"].transform(z_scores)
    measure = Measure(
        "costs_and_rewards",
        table["Human"],
        scores,
        published_r=0.897,
        variants={"the data file's heuristic": table["Heuristic"]},
        facts={"fewest_effective_samples": min(answer["effective_samples"] for answer in answers.values())},
    )
    rows = [
        {"item": item, "mean": row["mean"], "standard_error": row["standard_errors"]} for item, row in table.iterrows()
    ]
    notes = ["Posterior means are z-scored within each experiment, costs and rewards apart, as people's ratings were."]
    return Findings([measure], notes, {"posterior_means": rows})


STUDY = Study(
    name="jara-ettinger-2020-utility-calculus",
    title="costs and rewards from 47 routes of an astronaut",
    citation=(
        "Jara-Ettinger, Schulz & Tenenbaum (2020), Cognitive Psychology; "
        "the means as republished in lsbuschoff/multimodal."
    ),
    run=_run,
    samples=4000,
    repositories=[
        github(
            "lsbuschoff/multimodal",
            "d87bfe017f470e97ba3c79ffd1cf04c962b1ea9f",
            {RESULTS: "75e37b83be02188e19ad5b6b087707e45c82e42820d8760e58c7bd7f47ea8f87"},
        )
    ],
)
