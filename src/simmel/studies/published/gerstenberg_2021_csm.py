"""The counterfactual simulation model on 68 billiard clips: the preliminary study and Experiments 1 and 2.

The table, the noise levels and the rules for reading the ratings are those of the authors' released code.
"""

import csv
import io
import math
from collections.abc import Iterable, Mapping
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

import simmel
from simmel.studies import Data, Findings, Measure, Model, Run, Study, github, linear_fit, read_json, read_text

STEP, STEPS = 0.02, 301
"""The authors' clock. They give noise in degrees for each step."""
SPEED = 200
"""Pixels a second in one unit of velocity."""
WALLS = {
    "top": {"box": [800, 20], "position": [400, 590], "fixed": True},
    "bottom": {"box": [800, 20], "position": [400, 10], "fixed": True},
    "upper_post": {"box": [20, 200], "position": [10, 500], "fixed": True},
    "lower_post": {"box": [20, 200], "position": [10, 100], "fixed": True},
}
OBJECT_SIZE, ABSENT = [35, 100], [-99, -99]
MISLOGGED = (0, 2, 4, 5, 8)
"""People in Experiment 2 whom the authors treat as having rated ball A first, whatever the file says."""


class Experiment(NamedTuple):
    name: str
    file: str
    clips: int
    target: str
    degrees_per_step: float
    published_r: tuple[float, float]
    """For the counterfactual question and the causal one, from the authors' stored predictions."""

    @property
    def heading_noise(self) -> float:
        """In degrees per square-root second."""
        return self.degrees_per_step / math.sqrt(STEP)


TWO_BALL = Experiment("two_ball", "2ball", 18, "B", 1.0, (0.973, 0.935))
BRICK = Experiment("brick", "teleport", 18, "B", 0.9, (0.964, 0.942))
THREE_BALL = Experiment("three_ball", "3ball", 32, "E", 2.0, (0.863, 0.873))


def scenes(data: Data, experiment: Experiment) -> dict[int, Model]:
    """The clips by number, without those shown for practice."""

    def parse(path: Path) -> dict[int, Model]:
        trials = {trial["trial"]: trial for trial in read_json(path)}
        return {clip: _scene(trials[clip], experiment) for clip in range(1, experiment.clips + 1)}

    return data.origin(f"code/python/trialinfo/{experiment.file}_trials.json", parse)


def _scene(trial: dict[str, Any], experiment: Experiment) -> Model:
    bodies: dict[str, Any] = {
        ball["name"]: {"circle": 30, "position": ball["position"], "velocity": [SPEED * v for v in ball["velocity"]]}
        for ball in trial["balls"]
    }
    objects = {thing["name"]: thing for thing in trial.get("objects", ()) if thing["position"] != ABSENT}
    teleports = {}
    if brick := objects.get("brick"):
        bodies["brick"] = _box(brick) | {"fixed": True}
    if (entrance := objects.get("teleport_entrance")) and entrance["status"] == "on":
        teleports["teleport"] = _box(entrance) | {"exit": objects["teleport_exit"]["position"], "bodies": ["B"]}
    return simmel.load(
        {
            "kind": "scene",
            "duration": STEP * STEPS,
            "gravity": [0, 0],
            "view": [[0, 0], [800, 600]],
            "material": {"friction": 0, "restitution": 1},
            "noise": {"heading": experiment.heading_noise},
            "bodies": bodies | WALLS,
            "teleports": teleports,
            "outcomes": {"through": f"{experiment.target}.x <= -30"},
            "target": "through",
        }
    )


def _box(thing: dict[str, Any]) -> dict[str, Any]:
    return {"box": OBJECT_SIZE, "position": thing["position"], "angle": thing["rotation"]}


class _Person(NamedTuple):
    answers: list[float]
    extra: list[str]

    def by_clip(self, group: int = 2, place: int = 1) -> list[tuple[int, float]]:
        """Answers come in groups that start with the clip's number."""
        return list(zip(map(int, self.answers[::group]), self.answers[place::group], strict=True))


def _people(path: Path) -> list[_Person]:
    rows = csv.DictReader(io.StringIO(read_text(path), newline=""))
    return [_Person([float(number) for number in row["data"].split(",")], row["extra"].split(",")) for row in rows]


def _one_question(path: Path) -> pd.DataFrame:
    return pd.DataFrame(dict(person.by_clip()) for person in _people(path))[list(range(1, TWO_BALL.clips + 1))]


def _both_questions(path: Path) -> list[pd.DataFrame]:
    """The block that came first, and the second. Each has two practice clips."""
    answers, clips = [person.by_clip() for person in _people(path)], list(range(1, BRICK.clips + 1))
    return [pd.DataFrame(dict(pairs[block]) for pairs in answers)[clips] for block in (slice(20), slice(20, None))]


def _about(ball: str, answers: Iterable[tuple[int, float]]) -> dict[str, float]:
    return {f"{clip}{ball}": rating for clip, rating in answers}


def _by_clip_and_ball(rows: Iterable[Mapping[str, float]]) -> pd.DataFrame:
    return pd.DataFrame(list(rows))[[f"{clip}{ball}" for clip in range(1, THREE_BALL.clips + 1) for ball in "AB"]]


def _one_ball_removed(path: Path) -> pd.DataFrame:
    removed = {"20": "A", "21": "B"}
    return _by_clip_and_ball(_about(removed[person.extra[-1]], person.by_clip()) for person in _people(path))


def _both_balls(path: Path) -> pd.DataFrame:
    rows = []
    for row, person in enumerate(_people(path)):
        first, second = {"1": ("A", "B"), "2": ("B", "A")}["1" if row in MISLOGGED else person.extra[5]]
        rows.append(_about(first, person.by_clip(6, 4)) | _about(second, person.by_clip(6, 5)))
    return _by_clip_and_ball(rows)


def ratings(data: Data) -> dict[str, pd.DataFrame]:
    """People by items, for each measure. "Prevented" was rated below zero, and counts as much as "caused"."""
    causal_first = data.origin("data/experiment1_causal_first.csv", _both_questions)
    causal_second = data.origin("data/experiment1_counterfactual_first.csv", _both_questions)
    return {
        "two_ball_counterfactual": data.origin("data/study_counterfactual.csv", _one_question),
        "two_ball_causal": data.origin("data/study_causal.csv", _one_question).abs(),
        "brick_counterfactual": pd.concat([causal_first[1], causal_second[0]]),
        "brick_causal": pd.concat([causal_first[0], causal_second[1]]).abs(),
        "three_ball_counterfactual": data.origin("data/experiment2_counterfactual.csv", _one_ball_removed),
        "three_ball_causal": data.origin("data/experiment2_causal.csv", _both_balls),
    }


def _two_ball_judgments(run: Run, scene: Model) -> dict[str, float]:
    """With one candidate, the causal rating is the chance that the outcome would have differed without it."""
    without = simmel.counterfactual(scene, remove="A", **run.sampling)
    return {"counterfactual": 100 * without.probability, "causal": 100 * abs(without[True] - without.actual[True])}


def _three_ball_judgments(run: Run, scene: Model) -> dict[str, dict[str, float]]:
    """For each ball, the counterfactual rating and the aspects that bear on the causal one."""
    earlier, later = (simmel.explain(scene, definition=year, **run.sampling) for year in ("2017", "2021"))
    return {
        ball: {
            "counterfactual": 100 * simmel.counterfactual(scene, remove=ball, **run.sampling).probability,
            **{f"{name}_2017": value for name, value in earlier[ball].items()},
            **{f"{name}_2021": value for name, value in later[ball].items()},
        }
        for ball in "AB"
    }


def _unfitted(experiment: Experiment, question: str, human: Mapping[str, pd.DataFrame], model: pd.DataFrame) -> Measure:
    name, published_r = f"{experiment.name}_{question}", experiment.published_r[question == "causal"]
    fitted = "the noise, by the authors"
    return Measure(name, human[name], model[question], fitted, published_r, {"heading": experiment.heading_noise})


def _three_ball_causal(human: pd.DataFrame, model: pd.DataFrame) -> Measure:
    """rating = intercept + difference x (a weight each on whether, how and sufficient)."""
    fits = {}
    for year in ("2017", "2021"):
        aspects = {name: model[f"{name}_{year}"] for name in ("whether", "how", "sufficient")}
        features = pd.DataFrame(aspects).mul(model[f"difference_{year}"], axis="index")
        fits[year] = linear_fit(features, human.mean(), groups=[item[:-1] for item in model.index])
    return Measure(
        "three_ball_causal",
        human,
        fits["2017"].predicted,
        "the noise, by the authors; four weights, here, to these means",
        THREE_BALL.published_r[1],
        {"heading": THREE_BALL.heading_noise, **fits["2017"].weights},
        variants={
            "each clip held out": fits["2017"].held_out,
            "definition 2021": fits["2021"].predicted,
            "definition 2021, held out": fits["2021"].held_out,
        },
        facts={"definition": "2017"},
    )


def _run(run: Run) -> Findings:
    human, clips = ratings(run.data), {each: scenes(run.data, each) for each in (TWO_BALL, BRICK, THREE_BALL)}
    measures = []
    for experiment in (TWO_BALL, BRICK):
        model = pd.DataFrame(run.each(experiment.name, clips[experiment], partial(_two_ball_judgments, run))).T
        measures += [_unfitted(experiment, question, human, model) for question in model.columns]
    judged = run.each(THREE_BALL.name, clips[THREE_BALL], partial(_three_ball_judgments, run))
    rows = {f"{clip}{ball}": row for clip, balls in judged.items() for ball, row in balls.items()}
    model = pd.DataFrame(rows).T
    measures += [
        _unfitted(THREE_BALL, "counterfactual", human, model),
        _three_ball_causal(human["three_ball_causal"], model),
    ]
    notes = [
        "three_ball_causal uses definition 2017, the default of explain; its published r is for 2021.",
        "Heading noise is in degrees per square-root second. The authors fitted it to counterfactual ratings.",
    ]
    return Findings(measures, notes, {"three_ball_aspects": [{"item": item, **row} for item, row in rows.items()]})


STUDY = Study(
    name="gerstenberg-2021-csm",
    title="causal and counterfactual judgments of 68 billiard clips",
    citation="Gerstenberg, Goodman, Lagnado & Tenenbaum (2021), Psychological Review 128(6), 936-975.",
    run=_run,
    samples=2000,
    repositories=[
        github(
            "cicl-stanford/csm",
            "fa52d3b071ebd87919fcc36691ec12dfd0459bc0",
            {
                "code/python/trialinfo/2ball_trials.json": (
                    "509c6cc7f625e5fe74110a15278673bcf136ced520b3890dc60604773f6e8571"
                ),
                "code/python/trialinfo/3ball_trials.json": (
                    "ba5a3c17f2c25a34be255d70408a9052dbc0642b0494633c09b4938b896a7f18"
                ),
                "code/python/trialinfo/teleport_trials.json": (
                    "064b70f22276dd8461a27b1f1857d10610fa7f56f28879b196d50157247d8ec0"
                ),
                "data/experiment1_causal_first.csv": (
                    "c9af8bdddfdd755b87edbd0f34bf3c9efe70cbc18f59cd57f6c2a2c9fcfd9cbf"
                ),
                "data/experiment1_counterfactual_first.csv": (
                    "873fd57b586bc0e546dff36bd1936f85664050c7358110abd935585ae3a73917"
                ),
                "data/experiment2_causal.csv": "d172396375b906c64ced1da5b3474d11641284d1c4ccb9115a0ea9ddad0afc65",
                "data/experiment2_counterfactual.csv": (
                    "07036a5ecabdb765476ac70673feebe615cc542efadbdb1ab216376e83d1ca9e"
                ),
                "data/study_causal.csv": "f3463ad241dac4e7cd43bcb770ac84fc780213c33aee011c2057f09e17db439d",
                "data/study_counterfactual.csv": "7593d119dfd372e8d7d345a028374caacea176d362ef6306fb2991d5853fb2fa",
            },
        )
    ],
)
