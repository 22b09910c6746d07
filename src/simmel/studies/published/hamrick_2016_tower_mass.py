"""Which colour is heavier? Judged from whether a tower of ten blocks stands or falls."""

from pathlib import Path
from typing import Any

import pandas as pd

import simmel
from simmel.studies import Findings, Measure, Run, Study, correlation, github, read_json, read_table

BLOCKS = "stimuli/whichisheavier-experimental.csv"
SHOWN = {0.1: "experiment/static/json/0-cb0.json", 10.0: "experiment/static/json/3-cb0.json"}
"""By the mass of the second colour over that of the first."""
ANSWERS = "https://github.com/jhamrick/mass-inference, as an output of analysis/mass-inference.ipynb"
POSITION_NOISE = 0.04
UNCERTAINTY = {"noise": {"position": (POSITION_NOISE, POSITION_NOISE, 0)}}
"""The authors also move blocks up and down by as much, and apply a small random force."""

Item = tuple[str, float]
"""A tower and a ratio."""


def tower(blocks: list[dict[str, Any]]) -> dict[str, Any]:
    """The content of a scene without noise, in metres. Its target is how many blocks fall."""
    bodies = {
        block["object"]: {
            "box": [block[f"scale_{axis}"] for axis in "xyz"],
            "position": [block[f"pos_{axis}"] for axis in "xyz"],
            "quaternion": [block[f"quat_{part}"] for part in "wxyz"],
            "mass": block["mass"],
        }
        for block in blocks
    }
    return {
        "kind": "scene",
        "duration": 2,
        "gravity": (0, 0, -9.81),
        "target": "count_moved(0.05)",
        "material": {"friction": 0.8},
        "bodies": bodies | {"floor": {"box": (20, 20, 1), "position": (0, 0, -0.5), "fixed": True}},
    }


def read_towers(path: Path) -> dict[Item, dict[str, Any]]:
    blocks: dict[Item, list[Any]] = {}
    for row in pd.read_csv(path).to_dict("records"):
        blocks.setdefault((row["name"], row["ratio"]), []).append(row)
    return {item: tower(own) for item, own in blocks.items() if item[1] in SHOWN}


def _fallen(path: Path) -> dict[Item, int]:
    trials = read_json(path)["experimentC"]
    return {(trial["stimulus"], 10.0 ** trial["kappa"]): int(trial["nfell"]) for trial in trials}


def _answers(path: Path) -> pd.DataFrame:
    table = read_table(path, ["tower", "ratio", "human", "model"], others=True)
    items = pd.MultiIndex.from_arrays([table.texts("tower"), table.numbers("ratio")])
    return pd.DataFrame({column: table.numbers(column) for column in ("human", "model")}, items)


def second_is_heavier(if_heavier: float, if_lighter: float, fell: bool) -> float:
    """The authors' counterfactual likelihood, from the chances of falling: just one of the ratios topples the tower."""
    heavier, lighter = if_heavier * (1 - if_lighter), if_lighter * (1 - if_heavier)
    return (heavier if fell else lighter) / (heavier + lighter)


def _accuracy(chosen: "pd.Series[float]") -> "pd.Series[float]":
    return chosen.where(chosen.index.get_level_values(1) > 1, 1 - chosen)


def _named(values: "pd.Series[float]") -> "pd.Series[float]":
    return values.set_axis([f"{name}, ratio {ratio:g}" for name, ratio in values.index])


def _measure(answers: pd.DataFrame, falling: dict[Item, float], shown: dict[Item, int]) -> Measure:
    model = pd.Series(
        {item: second_is_heavier(falling[item[0], 10], falling[item[0], 0.1], shown[item] > 0) for item in shown}
    )
    human, truth = answers["human"], pd.Series({item: float(item[1] > 1) for item in shown})
    variants = {"the true ratio": _named(truth), "the authors' simulations": _named(answers["model"])}
    facts = {"r_accuracy": correlation(_accuracy(human), _accuracy(model).reindex(human.index))}
    parameters = {"position": POSITION_NOISE}
    return Measure("heavier", _named(human), _named(model), "nothing", 0.916, parameters, variants, facts)


def _run(run: Run) -> Findings:
    answers, towers = run.data.table("means.csv", _answers, ANSWERS), run.data.origin(BLOCKS, read_towers)
    shown = {item: count for file in SHOWN.values() for item, count in run.data.origin(file, _fallen).items()}

    def chance_of_falling(content: dict[str, Any]) -> float:
        """For each block, with half a block added to either side."""
        mean = simmel.predict(simmel.load(content | UNCERTAINTY), **run.sampling).to_dict()["mean"]
        return float((mean * run.sampling["samples"] + 0.5) / (10 * run.sampling["samples"] + 1))

    falling = run.each("noisy towers", towers, chance_of_falling)
    plain = run.each("towers", towers, lambda content: simmel.predict(simmel.load(content)).to_dict()["mean"])
    measure = _measure(answers, falling, shown)
    right, accuracy = sum((plain[item] > 0) == (shown[item] > 0) for item in shown), measure.facts["r_accuracy"]
    notes = [
        "The right answer alone gives a high r. For how often each item is answered rightly, r is "
        + ("undefined." if accuracy is None else f"{accuracy:.2f}."),
        "Blocks are displaced only sideways. The authors' vertical noise and small random force are left out.",
        f"Without noise, {right} of the {len(shown)} towers stand or fall as they did in the clips.",
    ]
    rows = [
        {"tower": item[0], "ratio": item[1], "shown": shown[item], "simulated": plain[item], "chance": falling[item]}
        for item in shown
    ]
    return Findings([measure], notes, {"fallen_blocks": rows})


STUDY = Study(
    name="hamrick-2016-tower-mass",
    title="which colour of block is heavier, from whether a tower falls",
    citation="Hamrick, Battaglia, Griffiths & Tenenbaum (2016), Cognition 157, 61-76.",
    run=_run,
    seconds=15,
    samples=100,
    repositories=[
        github(
            "jhamrick/block-towers",
            "5eec4c7732f7c84841443541dc7c0a0197bc2fa6",
            {BLOCKS: "3537e47e8be1789d435170463abe50f02e97030612e4653e3960fb8e3699254b"},
        ),
        github(
            "jhamrick/mass-inference",
            "cf7bcef464d459ca013e9ea53ff081ddff0baeab",
            {
                SHOWN[0.1]: "719bf861b6674e1a4ad23b590868def388459e291b525e6923ca746edea16d31",
                SHOWN[10]: "0b22ee99539d3abbdeb1aab7a93b52b895047005b33382a9af2eac2566d5cbf8",
            },
        ),
    ],
)
