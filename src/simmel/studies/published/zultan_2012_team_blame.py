"""Blame for each of four players after their team has lost, in three experiments."""

import io
import zipfile
from functools import partial
from pathlib import Path
from typing import NamedTuple

import pandas as pd

import simmel
from simmel.studies import Findings, Measure, Run, Study, correlation, github

FILE = "static/data/finding_data.zip"
PLAYERS = "ABCD"
PASSED = {"all_fail": "", "B_succeeds": "B", "C_succeeds": "C", "C_and_D_succeed": "CD"}


class Experiment(NamedTuple):
    number: int
    win: str
    situations: int
    scale: tuple[int, int]

    @property
    def items(self) -> dict[str, tuple[str, str]]:
        """Each item's player and situation."""
        situations = list(PASSED)[: self.situations]
        return {f"{situation}_{player}": (player, situation) for situation in situations for player in PLAYERS}


EXPERIMENTS = (
    Experiment(1, "(A or B) and C and D", 3, (1, 7)),
    Experiment(2, "(A or B) and C and D", 4, (0, 10)),
    Experiment(3, "((A and B) or C) and D", 3, (0, 20)),
)


def _ratings(experiment: Experiment, path: Path) -> pd.DataFrame:
    """A row for each person, from 0 to 1. One column's name has a stray backtick, and a space is no answer."""
    text = zipfile.Path(path, f"finding_exp_{experiment.number}.csv").read_text(encoding="utf-8")
    table = pd.read_csv(io.StringIO(text.replace("`", "")), na_values=" ")
    ratings = {item: table[f"player_{player}_{situation}"] for item, (player, situation) in experiment.items.items()}
    low, high = experiment.scale
    return (pd.DataFrame(ratings, dtype=float) - low) / (high - low)


def _measure(run: Run, experiment: Experiment) -> Measure:
    variables = {player: {"p": 0.5} for player in PLAYERS}
    net = simmel.load({"kind": "net", "variables": {**variables, "win": {"equals": experiment.win}}})

    def blame(definition: str, player: str, situation: str) -> float:
        see = {other: other in PASSED[situation] for other in PLAYERS}
        return simmel.explain(net, "win", see, player, definition=definition, **run.sampling)[player]["responsibility"]

    paths, pivotality = (
        pd.Series({item: blame(definition, *case) for item, case in experiment.items.items()})
        for definition in ("multiple-paths", "pivotality")
    )
    human = run.data.origin(FILE, partial(_ratings, experiment))
    failed = [item for item, (player, situation) in experiment.items.items() if player not in PASSED[situation]]
    facts = {"r_failed_players": correlation(human.mean()[failed], paths[failed])}
    return Measure(f"experiment_{experiment.number}", human, paths, variants={"pivotality": pivotality}, facts=facts)


def _run(run: Run) -> Findings:
    measures = [_measure(run, experiment) for experiment in EXPERIMENTS]
    apart = ", ".join("undefined" if (r := m.facts["r_failed_players"]) is None else f"{r:.3f}" for m in measures)
    note = (
        f"The model is multiple-paths. Much of r is from not blaming who passed; among those who failed it is {apart}."
    )
    return Findings(measures, [note])


STUDY = Study(
    name="zultan-2012-team-blame",
    title="blame for each member of a team that lost",
    citation="Zultan, Gerstenberg & Lagnado (2012), Cognition 125(3), 429-440.",
    run=_run,
    repositories=[
        github(
            "tobiasgerstenberg/homepage",
            "a0673ce9004b49a3dafad3f4dedced471a4436e7",
            {FILE: "bdc2ef212d1a547f4b39f55c1432f3d421d9e61a75d26da64fb408968ec10237"},
        )
    ],
)
