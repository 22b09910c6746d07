"""Causal selection in a conjunction, Experiment 1: a win needs a green ball and a blue one. Did the green cause it?"""

import itertools
from pathlib import Path
from typing import Any

import pandas as pd

import simmel
from simmel.studies import Findings, Measure, Run, Study, github

FILE = "data_con.csv"
TOP_RATING = 8
TENTHS = {f"g{green}_b{blue}": (green, blue) for green, blue in itertools.product(range(1, 11), repeat=2)}


def _ratings(path: Path) -> pd.DataFrame:
    """A row for each person, from 0 to 1. A rating of -1 is no answer."""
    trials = pd.read_csv(path).query("rating >= 0")
    trials["item"] = [f"g{green:.0f}_b{blue:.0f}" for green, blue in trials[["green_prob", "blue_prob"]].to_numpy()]
    # Someone who met an item twice gets a second row, so that every rating counts once in the item's mean.
    trials["repeat"] = trials.groupby(["subject", "item"]).cumcount()
    return trials.pivot_table("rating", ["subject", "repeat"], "item")[list(TENTHS)] / TOP_RATING


def _run(run: Run) -> Findings:
    def judge(tenths: tuple[int, int]) -> dict[str, Any]:
        draws = {"green": {"p": tenths[0] / 10}, "blue": {"p": tenths[1] / 10}}
        net = simmel.load({"kind": "net", "variables": draws | {"win": {"equals": "green and blue"}}})

        def green(definition: str, **options: Any) -> dict[str, Any]:
            return simmel.explain(net, "win", {"win": True}, "green", definition=definition, **options, **run.sampling)[
                "green"
            ]

        return {
            "strength": green("necessity-sufficiency")["strength"],
            "stable": green("effect-size", stability=0.7)["effect_size"],
            "unstable": green("effect-size", stability=0)["effect_size"],
        }

    human, model = run.data.origin(FILE, _ratings), pd.DataFrame(run.each("Urns", TENTHS, judge), dtype=float).T
    defined = model.dropna()
    measures = [
        Measure("necessity_sufficiency", human, model["strength"], published_r=0.73),
        Measure("effect_size", human[defined.index], defined["stable"], variants={"stability 0": defined["unstable"]}),
    ]
    left_out = ", ".join(model.index.difference(defined.index))
    return Findings(measures, [f"effect_size has stability 0.7. It is undefined where the win is certain: {left_out}."])


STUDY = Study(
    name="morris-2019-causal-selection",
    title="which of two necessary draws caused a win, by how likely each was",
    citation="Morris, Phillips, Gerstenberg & Cushman (2019), PLOS ONE 14(8), e0219704.",
    run=_run,
    repositories=[
        github(
            "adammmorris/causality",
            "2d220281e6945ab72e51a2f2adfe48013fb9d3d7",
            {FILE: "a4a82c4c1755fec47179d7da19c35751017f4b24d120dcdba0f24b003a7eba81"},
        )
    ],
)
