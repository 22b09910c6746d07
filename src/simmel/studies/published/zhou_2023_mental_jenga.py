"""Mental Jenga: what would fall off the table without the black brick, and how responsible is it for the rest?"""

import math
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

import simmel
from simmel import towers
from simmel.studies import Findings, Measure, Model, Run, Study, github, linear_fit, read_r

FILES = {
    "exp1_info": "132b343e9ee9381c370ac13eff7af600f052a9cad5e722e0dcc2002e9f4d6c23",
    "exp1_prediction": "85857d9ec6d89976efa19d07ee40ee629cd18e8fc054b2f084d7de08c961af10",
    "exp1_responsibility": "099735b99f6b944843107dae777a794d499d4db4a216c666ff1ee63008061424",
    "exp1_selection": "f4675e2eb65ff220fcfae6ba793b961396d7031919eefae5c1ba08a690cb90f6",
    "exp3_info": "83ec3b66870b7c22b8612e6b9613e5314391f992baeaa22d439bd1c67401ca4a",
    "exp3_prediction": "de8b4a115de52966abf1d1aa3804ab7c4e6b6b19b2dd9d98e440535f0c2692bb",
    "exp3_responsibility": "6ca7a446767d93858b213cb7063fdec21d7c16ebf589b79760878e50ca9fec26",
}
CATCH_TRIALS = {1: 5, 3: 43}
TABLE_FRICTION = {1: 1.0, 3: 0.6}
NOISE: dict[str, Any] = {
    "noise": {"position": [0.06, 0], "bounce_direction": math.degrees(0.4)},
    "jolt": {"speed": {"gamma": [5, 3 / 3.2]}, "tilt": {"uniform": [-45, 45]}},
}
"""The authors' best fit, (2, 5, 4). Their impulse is 3 N s times a gamma variable, on bricks of 3.2 kg."""
_MORE = 3
_SKINS = {1: 0.01, 3: 0.005}
"""The median gap between resting bricks, left by the authors' engine. Unfilled, it makes a pile start with a drop."""
_THEIR_NOISE = "three levels of noise, by the authors, on all their experiments"
_INTERCEPT, _SLOPE = 14.76, 107.88
"""The authors' line from the share of bricks that people expect to fall to people's responsibility."""


class Pile(NamedTuple):
    """One stimulus. `white` is the brick that Experiment 3 asks about."""

    content: dict[str, Any]
    black: str
    white: str | None

    def scene(self, noise: dict[str, Any]) -> Model:
        return simmel.load(self.content | noise)


def _path(name: str) -> str:
    return f"code/R/data/{name}.RData"


def _frame(path: Path) -> pd.DataFrame:
    (frame,) = read_r(path).values()
    return pd.DataFrame(frame).rename(columns=str).astype({"trial": int})


def _table(run: Run, experiment: int, name: str) -> pd.DataFrame:
    table = run.data.origin(_path(f"exp{experiment}_{name}"), _frame)
    return table[table["trial"] != CATCH_TRIALS[experiment]]


def _pile(bricks: pd.DataFrame, experiment: int) -> Pile:
    """The middle of the table's surface is the origin. The authors' y points down, except in Experiment 3's table."""
    skin = _SKINS[experiment]
    poses = bricks.set_index("b" + bricks["index"].astype(int).astype(str))
    bodies = {
        name: {
            "box": [0.8 + skin, 0.4 + skin],
            "position": [x - 4, 4.82 - (y if experiment == 1 else 6 - y)],
            "angle": -math.degrees(angle),
        }
        for name, x, y, angle in poses[["x", "y", "angle"]].astype(float).itertuples()
    }
    bodies["table"] = {
        "box": [3 + skin, 0.2 + skin],
        "position": [0, -0.1],
        "fixed": True,
        "friction": TABLE_FRICTION[experiment],
    }
    content = {
        "kind": "scene",
        "duration": 700 / 60,
        "step": 1 / 60,
        "gravity": [0, -10],
        "bounce_threshold": 1,
        "material": {"friction": 0.6, "restitution": 0.2, "density": 10, "damping": 1},
        "bodies": bodies,
        "regions": {"below": {"box": [60, 4], "position": [0, -2.18], "by": "centre", "sticky": True}},
    }
    marked = {color: str(name) for name, color in poses.get("color", pd.Series()).dropna().items()}
    return Pile(content, marked.get("A", "b0"), marked.get("B"))


def piles(run: Run, experiment: int) -> dict[Any, Pile]:
    return {trial: _pile(bricks, experiment) for trial, bricks in _table(run, experiment, "info").groupby("trial")}


def _chances(run: Run, noise: dict[str, Any], pile: Pile) -> "pd.Series[float]":
    answer = towers.falls(pile.scene(noise), remove=pile.black, into="below", watched=True, **run.sampling)
    return pd.Series({brick: answer[brick] for brick in answer.blocks})


def chances_of(run: Run, stimuli: dict[Any, Pile], noise: dict[str, Any]) -> "pd.Series[float]":
    """The chance of falling, by trial and brick."""
    return pd.Series(pd.concat(run.each("Piles", stimuli, partial(_chances, run, noise))), dtype=float)


def features_of(pile: Pile) -> pd.DataFrame:
    """A row for each other brick: its own features, the black brick's and the pile's."""
    scene = pile.scene({})
    bricks = pd.DataFrame(towers.block_features(scene)).T
    black = {f"black_{name}": value for name, value in bricks.loc[pile.black].items()}
    return pd.DataFrame(bricks.drop(pile.black)).assign(**black, **towers.features(scene))


def _rivals(
    human: pd.DataFrame, noise_free: "pd.Series[float]", features: pd.DataFrame, trials: Any = None
) -> dict[str, "pd.Series[float]"]:
    """Each regression predicts a pile from a fit to the other piles."""
    single = ["black_carried", "black_higher", "height", "top_heaviness"]
    groups = {"all features": list(features)} | {name.replace("_", " "): [name] for name in single}
    fits = {name: linear_fit(features[columns], human.mean(), trials).held_out for name, columns in groups.items()}
    return {"noise-free": noise_free, **fits}


def ratings(run: Run, experiment: int, name: str) -> pd.DataFrame:
    return _table(run, experiment, name).pivot_table("response", "participant", "trial").astype(float)


def selections(run: Run, bricks: "pd.Index[Any]") -> pd.DataFrame:
    clicks = _table(run, 1, "selection").pivot(index="participant", columns="trial", values="response")
    return pd.DataFrame({f"{t} {b}": [float(int(b[1:]) in list(ids)) for ids in clicks[t]] for t, b in bricks})


def _by_name(values: Any) -> Any:
    """Trial 3's brick b7 becomes the item "3 b7"."""
    return values.set_axis([f"{trial} {brick}" for trial, brick in values.index])


def _experiment_1(run: Run) -> list[Measure]:
    stimuli = piles(run, 1)
    model, noise_free = (chances_of(run, stimuli, noise) for noise in (NOISE, {}))
    features = pd.concat({trial: features_of(pile) for trial, pile in stimuli.items()})
    clicks, trials = selections(run, model.index), features.index.get_level_values(0)
    rivals = _rivals(clicks, _by_name(noise_free), _by_name(features), trials)
    measures = [Measure("which_fall", clicks, _by_name(model), _THEIR_NOISE, 0.872, variants=rivals)]
    of_piles = features.loc[:, "black_elevation":].groupby(level=0).first()
    line = f"{_THEIR_NOISE}; and their line from people's counts to people's responsibility"
    for name, file, answer, fitted, published in (
        ("how_many_fall", "prediction", count, _THEIR_NOISE, 0.910),
        ("responsibility", "responsibility", responsibility, line, 0.791),
    ):
        human = ratings(run, 1, file)
        rivals = _rivals(human, answer(noise_free), of_piles)
        measures.append(Measure(name, human, answer(model), fitted, published, variants=rivals))
    return measures


def count(chances: "pd.Series[float]") -> "pd.Series[float]":
    return chances.groupby(level=0).sum()


def responsibility(chances: "pd.Series[float]") -> "pd.Series[float]":
    return _INTERCEPT + _SLOPE * chances.groupby(level=0).mean()


def _white_falls(run: Run, noise: dict[str, Any], pile: Pile) -> float:
    """Each pile gives just one item here, so it gets more samples."""
    sampling = {**run.sampling, "samples": _MORE * run.sampling["samples"]}
    answer = simmel.counterfactual(pile.scene(noise), f"entered({pile.white}, below)", remove=pile.black, **sampling)
    return 100 * answer.probability


def _experiment_3(run: Run) -> list[Measure]:
    stimuli = piles(run, 3)
    whites = pd.Index([(trial, pile.white) for trial, pile in stimuli.items()])
    model, noise_free = (
        pd.Series(run.each("Towers", stimuli, partial(_white_falls, run, noise))) for noise in (NOISE, {})
    )
    features = pd.concat({trial: features_of(pile) for trial, pile in stimuli.items()}).loc[whites].droplevel(1)
    measures = []
    for name, file, published in (("falls", "prediction", 0.840), ("responsibility", "responsibility", 0.795)):
        human = ratings(run, 3, file)
        rivals = _rivals(human, noise_free, features)
        measures.append(Measure(f"white_{name}", human, model, _THEIR_NOISE, published, variants=rivals))
    return measures


def _run(run: Run) -> Findings:
    notes = [
        "Features are regressed on people's means, and each pile is predicted from a fit to the other piles.",
        f"Experiment 3 draws {_MORE} times as many samples.",
    ]
    return Findings([*_experiment_1(run), *_experiment_3(run)], notes)


STUDY = Study(
    name="zhou-2023-mental-jenga",
    title="what would fall without a brick, and its responsibility",
    citation="Zhou, Smith, Tenenbaum & Gerstenberg (2023), Journal of Experimental Psychology: General.",
    run=_run,
    repositories=[
        github(
            "cicl-stanford/mental_jenga",
            "dc3bca49fa407d4cecdadcd4bad2694978ab432c",
            {_path(name): digest for name, digest in FILES.items()},
        )
    ],
    samples=200,
    seconds=30,
)
