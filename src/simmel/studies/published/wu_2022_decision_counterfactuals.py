"""Did the player win because of the path she took? Two corridors, with doors that open and shut by chance."""

from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

import simmel
from simmel.studies import Data, Findings, Measure, Run, Study, github, read_json, read_text
from simmel.studies.published._wu_ratings import ratings

HORIZON, STALL, FLIP = 10, 0.12, 0.19
BETA = 1e6
"""Apart from stalling, the player never puts a foot wrong."""
ROWS, GATES = {"red": 0, "blue": 2}, {0: "T", 2: "U"}
QUESTIONS = {
    "counterfactual": ("experiment1_cf", "cf", 0.941),
    "hypothetical": ("experiment1_hyp", "hyp", 0.833),
    "cause": ("experiment2", "cause", 0.895),
}


class Trial(NamedTuple):
    """`doors` says whether each [x, y] is open at first, and `flips` lists those that change at the end of a step."""

    taken: str
    width: int
    doors: dict[tuple[int, int], bool]
    flips: Mapping[str, list[list[int]]]

    @property
    def other(self) -> str:
        return next(name for name in ROWS if name != self.taken)


def trials(data: Data) -> dict[int, Trial]:
    def parse(trial: dict[str, Any], path: Path) -> Trial:
        lines = read_text(path).splitlines()
        states, rows = [line.strip() == "1" for line in lines if line.strip().isdigit()], [r for r in lines if "." in r]
        doors = [((at + 1) // 2, y) for y, row in enumerate(rows) for at, mark in enumerate(row) if mark == "|"]
        width = rows[1].index("g") // 2 + 1
        return Trial(trial["path"], width, dict(zip(doors, states, strict=True)), trial["door_changes"])

    listed = data.origin("code/experiment/experiment.json", read_json)
    return {t["num"]: data.origin(f"code/python/experiment/grids/{t['num']}.txt", partial(parse, t)) for t in listed}


def world(trial: Trial) -> dict[str, Any]:
    """A door in front of a cell becomes a gate on that cell."""
    rows = [[first, *fill * (trial.width - 2), last] for first, fill, last in ("r..", "##G", "b..")]
    legend: dict[str, Any] = {name[0]: {"name": name} for name in ROWS}
    for (x, y), is_open in trial.doors.items():
        rows[y][x], legend[GATES[y]] = GATES[y], {"type": "gate", "open": is_open, "flip": FLIP}
    return {
        "kind": "agent",
        "map": "\n".join(map("".join, rows)),
        "legend": legend,
        "start": list(ROWS),
        "goals": "G",
        "beta": BETA,
        "stall": STALL,
        "horizon": HORIZON,
    }


def clip(trial: Trial) -> list[dict[str, Any]]:
    """What people saw: the player, who never stalls, and the doors after each step."""
    doors, x, y, steps = dict(trial.doors), 0, ROWS[trial.taken], list[dict[str, Any]]()
    while len(steps) < HORIZON and y != 1:
        x, y = (x, 1) if x == trial.width - 1 else (x + doors.get((x + 1, y), True), y)
        for door_x, door_y in trial.flips.get(str(len(steps) + 1), []):
            doors[door_x, door_y] ^= True
        steps.append({"cell": [x, y], **{f"open({GATES[row]})": is_open for (_, row), is_open in doors.items()}})
    return steps


def _judgments(run: Run, trial: Trial) -> dict[str, float]:
    model, path, instead = simmel.load(world(trial)), clip(trial), {"start": trial.other}
    why = simmel.explain(model, "arrived", path=path, candidates=["start"], alternatives=[], **run.sampling)
    answers = {
        "counterfactual": simmel.counterfactual(model, "arrived", path=path, do=instead, **run.sampling).probability,
        "hypothetical": simmel.predict(model, "arrived", do=instead, **run.sampling).to_dict()["distribution"]["true"],
        "cause": why["start"]["whether"],
    }
    won = path[-1]["cell"][1] == 1
    answers["cause from hypothetical"] = abs(won - answers["hypothetical"])
    return {question: 100 * answer for question, answer in answers.items()}


def _run(run: Run) -> Findings:
    model = pd.DataFrame(run.each("trials", trials(run.data), partial(_judgments, run))).T
    return Findings(
        [
            Measure(
                question,
                run.data.origin(f"data/{folder}/trials.csv", partial(ratings, column)),
                model[question],
                "the chances of stalling and of a door's flipping, by the authors",
                published,
                {"stall": STALL, "flip": FLIP},
                {"from the hypothetical": model["cause from hypothetical"]} if question == "cause" else {},
            )
            for question, (folder, column, published) in QUESTIONS.items()
        ]
    )


STUDY = Study(
    name="wu-2022-decision-counterfactuals",
    title="whether a player won because of the path that she took, in 18 clips",
    citation="Wu, Sridhar & Gerstenberg (2022), Proceedings of the Cognitive Science Society, 3703-3710.",
    run=_run,
    repositories=[
        github(
            "cicl-stanford/counterfactual_decisions",
            "15fa480af9dee4e9a9c94466d8279b0f22f97198",
            {
                "code/experiment/experiment.json": "016656943a9ec8bfd26082d5160e72da9cb83483b7ae3b72e0a8bf186a1b21d9",
                "code/python/experiment/grids/1.txt": (
                    "a91358228a7883a71e7a533a81cda769e7f40e4281973c542caf3d1998734223"
                ),
                "code/python/experiment/grids/2.txt": (
                    "5764ea32e21de2847f899c20a51b5bfa64baed24c3b1e89ad2ef69e139b98134"
                ),
                "code/python/experiment/grids/3.txt": (
                    "a91358228a7883a71e7a533a81cda769e7f40e4281973c542caf3d1998734223"
                ),
                "code/python/experiment/grids/4.txt": (
                    "5764ea32e21de2847f899c20a51b5bfa64baed24c3b1e89ad2ef69e139b98134"
                ),
                "code/python/experiment/grids/5.txt": (
                    "a91358228a7883a71e7a533a81cda769e7f40e4281973c542caf3d1998734223"
                ),
                "code/python/experiment/grids/6.txt": (
                    "5764ea32e21de2847f899c20a51b5bfa64baed24c3b1e89ad2ef69e139b98134"
                ),
                "code/python/experiment/grids/7.txt": (
                    "932b156b9f31bc44a82fe0616027c906f59aad18bf56bce0074528612949dcdf"
                ),
                "code/python/experiment/grids/8.txt": (
                    "5764ea32e21de2847f899c20a51b5bfa64baed24c3b1e89ad2ef69e139b98134"
                ),
                "code/python/experiment/grids/9.txt": (
                    "932b156b9f31bc44a82fe0616027c906f59aad18bf56bce0074528612949dcdf"
                ),
                "code/python/experiment/grids/10.txt": (
                    "5764ea32e21de2847f899c20a51b5bfa64baed24c3b1e89ad2ef69e139b98134"
                ),
                "code/python/experiment/grids/11.txt": (
                    "932b156b9f31bc44a82fe0616027c906f59aad18bf56bce0074528612949dcdf"
                ),
                "code/python/experiment/grids/12.txt": (
                    "5764ea32e21de2847f899c20a51b5bfa64baed24c3b1e89ad2ef69e139b98134"
                ),
                "code/python/experiment/grids/13.txt": (
                    "a91358228a7883a71e7a533a81cda769e7f40e4281973c542caf3d1998734223"
                ),
                "code/python/experiment/grids/14.txt": (
                    "69a42ed54dbb53844936b151eda368ac43307ab256968caccdad64b3481f6bf2"
                ),
                "code/python/experiment/grids/15.txt": (
                    "a91358228a7883a71e7a533a81cda769e7f40e4281973c542caf3d1998734223"
                ),
                "code/python/experiment/grids/16.txt": (
                    "932b156b9f31bc44a82fe0616027c906f59aad18bf56bce0074528612949dcdf"
                ),
                "code/python/experiment/grids/17.txt": (
                    "a91358228a7883a71e7a533a81cda769e7f40e4281973c542caf3d1998734223"
                ),
                "code/python/experiment/grids/18.txt": (
                    "41e60f400630d672ae4af658d4748316c8372853a3fc9833af7f09b91a658593"
                ),
                "data/experiment1_cf/trials.csv": "e1012dbae0490551a5be5395733958436e6f24612ba33a5a99f5f272ff95c79a",
                "data/experiment1_hyp/trials.csv": "ce836508237e20db1ab7ba2f40a364a6a7642d779af3842383451dd6587509fb",
                "data/experiment2/trials.csv": "284980fe19667c01e23947dee8175c8d64d584a8fe14c41da8f00604f608297a",
            },
        )
    ],
)
