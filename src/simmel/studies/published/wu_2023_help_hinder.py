"""Was blue helping or hindering, and would red have reached the star without it? Blue can move boxes."""

from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

import simmel
from simmel.studies import Data, Findings, Measure, Run, Study, github, read_json, read_text
from simmel.studies.published._wu_2023_files import FILES
from simmel.studies.published._wu_ratings import ratings

WIDTH, HEIGHT, HORIZON, STALL, DISCOUNT = 6, 5, 10, 0.1, 0.9
COSTS = {"floor": 1, "box": 1, "stay": 0}
"""The authors' effort: 1 for a step, and 2 for a step with a box."""
BETA, CARE = [0.25, 0.5, 1, 2], [1, 2, 4, 8]
EXPECTED_STALL = [0.1, 0.3, 0.5, 0.7, 0.9]
"""Blue may misjudge how soon red will come, and so try something that fails."""
BOX_MOVES = 3
"""The most that any clip has."""
MOVES = {(0, -1): "up", (0, 1): "down", (-1, 0): "left", (1, 0): "right", (0, 0): "stay"}
QUESTIONS = {"counterfactual": ("cf", 0.951), "intention": ("int", 0.972)}


class Trial(NamedTuple):
    """The authors' record of a clip, and the lines of its grid, in which cell x is character 2x."""

    record: dict[str, Any]
    lines: list[str]


def trials(data: Data) -> dict[int, Trial]:
    def lines(path: Path) -> list[str]:
        return [line.ljust(2 * WIDTH) for line in read_text(path).splitlines()[:HEIGHT]]

    listed = data.origin("model/experiments/experiment1/experiment1.json", read_json)
    return {t["num"]: Trial(t, data.origin(f"model/grids/experiment1/{t['num']}.txt", lines)) for t in listed}


def world(trial: Trial) -> dict[str, Any]:
    """Blue is the agent, and red the other."""
    lines, cells = trial.lines, [(x, y) for y in range(HEIGHT) for x in range(WIDTH)]
    rows = [[mark.upper() if mark in "gGxX" else "." for mark in line[: 2 * WIDTH : 2]] for line in lines]
    for symbol, (x, y) in (("R", trial.record["red_start"]), ("S", trial.record["blue_start"])):
        rows[y][x] = symbol
    below = [[[x, y], [x, y + 1]] for x, y in cells if lines[y][2 * x] in "_GX" and y + 1 < HEIGHT]
    beside = [[[x, y], [x + 1, y]] for x, y in cells if lines[y][2 * x + 1] == "|" and x + 1 < WIDTH]
    return {
        "kind": "agent",
        "map": "\n".join(map("".join, rows)),
        "legend": {"X": {"type": "box"}},
        "fences": below + beside,
        "other": {"start": "R", "goals": "G", "stall": STALL, "changes": BOX_MOVES},
        "goals": ["help", "hinder"],
        "costs": COSTS,
        "beta": BETA,
        "care": CARE,
        "expected_stall": EXPECTED_STALL,
        "horizon": HORIZON,
        "discount": DISCOUNT,
    }


def clip(trial: Trial) -> list[dict[str, Any]]:
    """Blue's action and red's cell at each step, until red has the star or time is up."""
    record, steps, held = trial.record, list[dict[str, Any]](), None
    (x, y), (red_x, red_y) = record["blue_start"], record["red_start"]
    blue, red = (record[key] + [[0, 0]] * HORIZON for key in ("blue_path", "red_path"))
    while len(steps) < HORIZON and trial.lines[red_y][2 * red_x] not in "gG":
        (dx, dy), (red_dx, red_dy) = blue[len(steps)], red[len(steps)]
        pulls = held == (-dx, -dy)
        x, y, red_x, red_y = x + dx, y + dy, red_x + red_dx, red_y + red_dy
        steps.append({"move": "pull-" * pulls + MOVES[dx, dy], "cell": [x, y], f"other_at({red_x}, {red_y})": True})
        for box_x, box_y in record["box_changes"].get(str(len(steps)), []):
            held = None if held else (box_x - x, box_y - y)
    return steps


def _judgments(run: Run, trial: Trial) -> dict[str, float]:
    model, path = simmel.load(world(trial)), clip(trial)
    sampling: dict[str, Any] = {**run.sampling, "workers": 1}
    without = simmel.counterfactual(model, "other_arrived", path=path, remove="goal", **sampling)
    goal = simmel.infer(model, "goal", path=path, **sampling).posterior["goal"]
    return {"counterfactual": 100 * without.probability, "intention": 100 * goal["help"]}


def _run(run: Run) -> Findings:
    model = pd.DataFrame(run.each("trials", trials(run.data), partial(_judgments, run), spread=True)).T
    return Findings(
        [
            Measure(
                question,
                run.data.origin(f"data/experiment1/{question}/trials.csv", partial(ratings, column)),
                model[question],
                "one of five set-ups, after seeing their fits; the chance of stalling and the costs are the authors'",
                published,
                {"stall": STALL},
            )
            for question, (column, published) in QUESTIONS.items()
        ]
    )


STUDY = Study(
    name="wu-2023-help-hinder",
    title="whether one agent helped or hindered another, and whether that mattered, in 24 clips",
    citation="Wu, Sridhar & Gerstenberg (2023), Proceedings of the Cognitive Science Society, Experiment 1.",
    run=_run,
    seconds=45,
    repositories=[github("cicl-stanford/counterfactual_agents", "daa05ff7f12902a6518f419797257d0787f74cbb", FILES)],
)
