"""What will a stone become when another touches it? Laws from a grammar, universal or local, after six examples."""

import itertools
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.special import log_softmax

import simmel
from simmel.studies import Findings, Measure, Run, Study, example_content, github, held_out, minimum

TASKS, TRIALS = "models/exp_2/data/tasks.csv", "behavioral_data/exp_2/exp2_trials.csv"
STONES = [10 * edges + shade for edges in range(3, 8) for shade in range(1, 5)]
"""A stone's two digits are its edges and its shade."""


class Setting(NamedTuple):
    """The authors' alpha, beta and gamma. The recipient gets the attention that the agent does not."""

    concentration: float
    smoothing: float
    attention: float

    def local(self) -> dict[str, Any]:
        return self._asdict() | {"attention": {"agent": self.attention, "recipient": 1 - self.attention}}


SETTINGS = list(itertools.starmap(Setting, itertools.product((0.3, 1, 3, 9), (0.3, 3, 30), (0, 1))))


def _columns(tasks: pd.DataFrame, *roles: str) -> dict[str, Any]:
    digits = {role: divmod(tasks[role], 10) for role in roles}
    return {f"{role}.{name}": digits[role][at] for role in roles for at, name in enumerate(("edges", "shade"))}


def predictions(run: Run, tasks: pd.DataFrame, setting: Setting | None) -> pd.DataFrame:
    """A row for each question and a column for each stone. With no setting, one law is universal."""
    content = example_content("magic-stones")
    theory, found = simmel.load(content | {"data": None, "local": setting and setting.local()}), []
    for _, shown in tasks.groupby("condition"):
        examples, questions = shown[shown["phase"] == "learn"], shown[shown["phase"] == "gen"]
        laws: Any = simmel.learn(
            theory, pd.DataFrame(_columns(examples, "agent", "recipient", "result")), **run.sampling
        )
        see = _columns(questions, "agent", "recipient")
        answer = simmel.predict(laws, "10 * result.edges + result.shade", see, **run.sampling)
        found.append(pd.DataFrame(dict(answer.distribution), index=questions["sid"]).rename(columns=int))
    return pd.concat(found)[STONES]


def _choices(path: Path) -> pd.DataFrame:
    """A row for each person and a column for each question. Repeats of the examples are left out."""
    trials = pd.read_csv(path)
    return trials[trials["sid"].str.contains("gen")].pivot_table(index="ix", columns="sid", values="result")


class Fit(NamedTuple):
    """Choices follow exp(t * probability), normalised."""

    setting: Setting | None
    t: float
    log_shares: pd.DataFrame

    def log_likelihood(self, counts: pd.DataFrame) -> float:
        return float((counts * self.log_shares.loc[counts.index]).to_numpy().sum())


def _fit(candidates: Mapping[Setting | None, pd.DataFrame], counts: pd.DataFrame) -> Fit:
    known, chosen = {key: own.loc[counts.index].to_numpy() for key, own in candidates.items()}, counts.to_numpy()

    def surprise(t: float, setting: Setting | None) -> float:
        return float(-(chosen * log_softmax(t * known[setting], axis=1)).sum())

    best = minimum(surprise, {"t": [0, 100], "setting": {"values": list(candidates)}})
    chances = candidates[best["setting"]]
    return Fit(
        **best, log_shares=pd.DataFrame(log_softmax(best["t"] * chances, axis=1), chances.index, chances.columns)
    )


def _held_out(candidates: Mapping[Setting | None, pd.DataFrame], counts: pd.DataFrame) -> Fit:
    """Each condition, predicted by a fit to the other three."""
    found = held_out(lambda seen: _fit(candidates, counts[seen]).log_shares.loc[counts.index], counts.index.str[:2])
    return Fit(None, np.nan, pd.DataFrame(found, counts.index, counts.columns))


def _by_item(table: pd.DataFrame) -> dict[str, float]:
    return {f"{sid}: {stone}": value for sid, row in table.iterrows() for stone, value in row.items()}


def _run(run: Run) -> Findings:
    tasks, choices = run.data.origin(TASKS, pd.read_csv), run.data.origin(TRIALS, _choices)
    counts = pd.DataFrame({stone: (choices == stone).sum() for stone in STONES})
    asked = choices.to_numpy(float)[:, :, None]
    chose = np.where(np.isnan(asked), np.nan, asked == STONES).reshape(len(choices), -1)
    local = run.each("settings", [None, *SETTINGS], lambda setting: predictions(run, tasks, setting))
    universal: dict[Setting | None, pd.DataFrame] = {None: local.pop(None)}
    fits = {
        "local": (best := _fit(local, counts)),
        "local, each condition held out": _held_out(local, counts),
        "universal": _fit(universal, counts),
        "universal, each condition held out": _held_out(universal, counts),
    }
    shares = {name: _by_item(fit.log_shares.map(np.exp)) for name, fit in fits.items()}
    likelihoods = {name: fit.log_likelihood(counts) for name, fit in fits.items()}
    likelihoods["chance"] = float(-counts.to_numpy().sum() * np.log(len(STONES)))
    assert best.setting
    measure = Measure(
        "choices",
        pd.DataFrame(chose, columns=list(_by_item(counts))),
        shares.pop("local"),
        "concentration, smoothing and attention on a grid, and the softmax's t, by maximum likelihood",
        0.805,
        best.setting._asdict() | {"t": best.t, "universal t": fits["universal"].t},
        shares,
        {"log_likelihood": likelihoods},
    )
    spelled = "; ".join(f"{name} {value:.1f}" for name, value in likelihoods.items())
    return Findings([measure], [f"The model's laws are local. Log likelihood of the choices: {spelled}."])


STUDY = Study(
    name="zhao-2022-causal-laws",
    title="how causal laws are generalised to new objects",
    citation="Zhao, Lucas & Bramley (2022), How do people generalize causal relations over objects? Experiment 2.",
    run=_run,
    repositories=[
        github(
            "bramleyccslab/causal_objects",
            "188583c6e94c6d01a3d9066d198c1d42554b601a",
            {
                TASKS: "1b7406f162c677e0977ac2e8e79fd8822b22446b6644ccad41b77e55122800cc",
                TRIALS: "aaa295b8acbfa45a3eed0072cd982747a2aabe9044a806bb3b4159dd752faf01",
            },
        )
    ],
)
