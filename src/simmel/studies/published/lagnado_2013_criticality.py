"""How critical player A is in eight team challenges, judged before anyone has played."""

from functools import partial
from pathlib import Path

import pandas as pd

import simmel
from simmel.studies import Findings, Measure, Run, Study, github

FILE = "data/lagnado_gerstenberg_zultan_2013_criticality.csv"
CHALLENGES = {
    "dis2": "A or B",
    "con2": "A and B",
    "dis4": "A or B or C or D",
    "con4": "A and B and C and D",
    "dis2con2": "(A or B) and C and D",
    "con2dis2": "A and B and (C or D)",
    "dis3con1": "(A or B or C) and D",
    "con1dis3": "A and (B or C or D)",
}
"""When the team wins, in the order shown: four challenges on each of two screens."""


def _ratings(path: Path) -> pd.DataFrame:
    table = pd.read_csv(path, encoding="utf-8-sig").pivot_table(index="Participant", columns="Situation")
    columns = [(f"Challenge {challenge}", screen) for screen in (1, 2) for challenge in (1, 2, 3, 4)]
    return table[columns].set_axis(list(CHALLENGES), axis="columns")


def _criticality(run: Run, definition: str, win: str) -> float:
    variables = {player: {"p": 0.5} for player in "ABCD"}
    net = simmel.load({"kind": "net", "variables": {**variables, "win": {"equals": win}}})
    return simmel.explain(net, "win", candidates="A", definition=definition, **run.sampling)["A"]["score"]


def _run(run: Run) -> Findings:
    human = run.data.origin(FILE, _ratings)
    variants = {
        definition: run.each(definition, CHALLENGES, partial(_criticality, run, definition))
        for definition in ("criticality-heuristic", "criticality-necessity", "expected-pivotality")
    }
    measure = Measure("criticality", human, variants.pop("criticality-heuristic"), published_r=0.97, variants=variants)
    return Findings([measure], ["The model is criticality-heuristic. Eight items tell models apart only coarsely."])


STUDY = Study(
    name="lagnado-2013-criticality",
    title="how critical a player is for the team, before the outcome",
    citation="Lagnado, Gerstenberg & Zultan (2013), Cognitive Science 37, 1036-1073.",
    run=_run,
    repositories=[
        github(
            "cicl-stanford/making_a_difference",
            "703e007e653c0a14f7c54cda491ed0191d36dff0",
            {FILE: "bd699104c8da276039803213cf1b021755245311de969e6df6ef38b81a941470"},
        )
    ],
)
