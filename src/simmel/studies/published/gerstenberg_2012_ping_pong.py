"""How strong is a player, given three matches? Gerstenberg and Goodman (2012), with the program `ping-pong`."""

from pathlib import Path

import pandas as pd

import simmel
from simmel.studies import Findings, Measure, Run, Study, github, z_scores

RATINGS = "assets/data/towData.csv"
PATTERNS = {
    "singles, confounded": "A>B A>B A>B",
    "singles, strong indirect": "A>B B>C B>D",
    "singles, weak indirect": "A>B C>B D>B",
    "singles, diverse": "A>B A>C A>D",
    "doubles, confounded with partner": "AB>CD AB>EF AB>GH",
    "doubles, confounded with opponent": "AB>EF AC>EG AD>EH",
    "doubles, strong indirect": "AB>EF EF>BC EF>BD",
    "doubles, weak indirect": "AB>EF BC>EF BD>EF",
    "doubles, diverse": "AB>EF AC>GH AD>IJ",
    "doubles, round robin": "AB>CD AC>BD AD>BC",
}
"""The odd trials, in which A wins. The trial after each reverses every result."""
TOURNAMENTS = {
    2 * index + 1 + lost: [match.split(">")[:: -1 if lost else 1] for match in pattern.split()]
    for index, pattern in enumerate(PATTERNS.values())
    for lost in (0, 1)
}
"""For each trial, the winners and the losers of each match."""
SETTINGS = {
    "textbook": {"mean": 0.0, "sd": 1.0, "laziness": 0.3},
    "strengths around 10, seldom lazy": {"mean": 10.0, "sd": 3.0, "laziness": 0.1},
    "never lazy": {"mean": 0.0, "sd": 1.0, "laziness": 0.0},
}


def _ratings(path: Path) -> pd.DataFrame:
    return pd.read_csv(path).pivot(index="id", columns="trial", values="ratingZ")[list(TOURNAMENTS)]


def _strengths(run: Run, name: str) -> dict[int, float]:
    model = simmel.example("ping-pong")

    def judge(matches: list[list[str]]) -> float:
        see = {f"won({match})": True for match in range(len(matches))}
        answer = simmel.infer(model, "strength(A)", see, do=SETTINGS[name] | {"matches": matches}, **run.sampling)
        return float(answer.to_dict()["mean"]["strength(A)"])

    return run.each(name, TOURNAMENTS, judge)


def _run(run: Run) -> Findings:
    human = run.data.origin(RATINGS, _ratings)
    predictions = {name: _strengths(run, name) for name in SETTINGS}
    predictions["A's wins minus losses"] = {
        trial: sum(("A" in winners) - ("A" in losers) for winners, losers in matches)
        for trial, matches in TOURNAMENTS.items()
    }
    predictions["whether A won"] = {trial: trial % 2 for trial in TOURNAMENTS}
    scores = {name: z_scores(pd.Series(values, dtype=float)) for name, values in predictions.items()}
    model, trials = scores.pop("textbook"), list(TOURNAMENTS)
    measures = [
        Measure(name, human[part], model[part], variants={rival: values[part] for rival, values in scores.items()})
        for name, part in {"strength": trials, "strength_wins": trials[::2], "strength_losses": trials[1::2]}.items()
    ]
    notes = [
        "Ratings are z-scores within each person, and predictions are z-scores over the 20 trials.",
        "Whether A won explains most of the overall fit, so wins and losses are also compared apart.",
    ]
    rows = [{"item": trial, **{name: predictions[name][trial] for name in SETTINGS}} for trial in trials]
    return Findings(measures, notes, {"posterior_means": rows})


STUDY = Study(
    name="gerstenberg-2012-ping-pong",
    title="a player's strength, judged from 20 ping-pong tournaments",
    citation="Gerstenberg & Goodman (2012), CogSci, 1590-1595; data from Probabilistic Models of Cognition.",
    run=_run,
    samples=200_000,
    repositories=[
        github(
            "probmods/probmods2",
            "50546f0c8f1583127a2e6b90448469c013712473",
            {RATINGS: "fb30445702f04737edb7ccefd4492adf6eca34cf84015de18ec5e7b168e9780e"},
        )
    ],
)
