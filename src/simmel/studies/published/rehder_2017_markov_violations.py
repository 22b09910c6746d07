"""People judged one of three variables given others, in a fork or a collider. They break the Markov condition."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

import simmel
from simmel.studies import Findings, Measure, Run, Sheet, Study, github, held_out, least_squares, read_table

FILES = {"fork": "data/raw/human/rw17/rw17_fork_cc.csv", "collider": "data/raw/human/rw17/rw17_collider_ce.csv"}
PARENTS = {"fork": {"C": [], "EA": ["C"], "EB": ["C"]}, "collider": {"CA": [], "CB": [], "E": ["CA", "CB"]}}
LENGTHS = (3, 4, 5, 6, 7, 8, 10, 12, 16, 24, 36, 64)
FREE = dict.fromkeys(("prior", "strength", "leak"), (0.01, 0.5, 0.99))
FOLDS = 4
CONTRASTS = {
    "fork": {"other effect, cause on": "C=1,", "other effect, cause off": "C=0,"},
    "collider": {"other cause, effect unknown": "", "other cause, effect on": "E=1,"},
}
"""What else is known while one twin is judged with the other on, and with it off."""
TWINS = {"fork": ("EA", "EB"), "collider": ("CA", "CB")}


def _ratings(path: Path) -> pd.DataFrame:
    """A row for each person, and a column for each question, such as CA|E=1,CB=0."""
    table = read_table(path, ["s", "type", "y"], others=True)
    trials = pd.DataFrame({"person": table.texts("s"), "question": table.texts("type"), "y": table.numbers("y")})
    return trials.pivot(index="person", columns="question", values="y")


def _parsed(question: str) -> tuple[str, dict[str, bool]]:
    target, given = question.split("|")
    return target, {part[:-2]: part.endswith("1") for part in given.split(",")}


def _kind(question: str) -> str:
    """The same for a question and its mirror image."""
    target, given = question.replace("A", "").replace("B", "").split("|")
    return f"{target}|{sorted(given.split(','))}"


class Fit(NamedTuple):
    values: dict[str, Any]
    answers: "pd.Series[float]"
    held_out: "pd.Series[float]"


@dataclass(frozen=True)
class Network:
    name: str

    def joint(self, length: int, prior: float, strength: float, leak: float) -> NDArray[np.float64]:
        """A length of 0 stands for the net itself."""
        variables = {
            name: {"noisy_or": dict.fromkeys(parents, strength), "leak": leak} if parents else {"p": prior}
            for name, parents in PARENTS[self.name].items()
        }
        net = simmel.load({"kind": "net", "variables": variables})
        model = simmel.mutation_sampler(net, length) if length else net
        return np.array(list(simmel.predict(model, list(variables)).distribution.values()))

    def fit(self, means: "pd.Series[float]", lengths: Sequence[int]) -> Fit:
        """Least squares, at the best of the lengths. A question is held out with its mirror image."""
        on = dict(zip(PARENTS[self.name], np.indices((2, 2, 2)).reshape(3, -1) == 1, strict=True))
        questions, wanted = list(map(_parsed, means.index)), means.to_numpy()
        given = np.array([np.all([on[name] == value for name, value in see.items()], axis=0) for _, see in questions])
        both = given & np.array([on[target] for target, _ in questions])

        def answers(values: Mapping[str, Any]) -> Any:
            return 100 * (both @ (joint := self.joint(**values))) / (given @ joint)

        def best(seen: NDArray[np.bool_]) -> dict[str, Any]:
            free = FREE | {"length": {"values": lengths}}
            return least_squares(lambda own: (answers(own) - wanted)[seen], free, ftol=1e-4)

        values = best(np.ones(len(means), bool))
        unseen = held_out(lambda seen: answers(best(seen)), means.index.map(_kind), FOLDS)
        return Fit(values, pd.Series(answers(values), means.index), pd.Series(unseen, means.index))

    def contrast(self, answers: Any, known: str) -> Any:
        first, second = TWINS[self.name]
        pairs = ((first, second), (second, first))
        return sum(answers[f"{one}|{known}{other}=1"] - answers[f"{one}|{known}{other}=0"] for one, other in pairs) / 2


def _judge(network: Network, ratings: pd.DataFrame) -> tuple[Measure, list[dict[str, Any]]]:
    means = ratings.mean()
    best, plain = network.fit(means, LENGTHS), network.fit(means, [0])
    sampler, net = best.answers, plain.answers
    measure = Measure(
        network.name,
        ratings,
        sampler,
        fitted="the mutation sampler's three probabilities and its length, to these means",
        parameters=best.values,
        variants={"sampler, held out": best.held_out, "Bayes net": net, "Bayes net, held out": plain.held_out},
    )
    contrasts = [
        {
            "network": network.name,
            "contrast": label,
            "people": float(network.contrast(ratings, known).mean()),
            "standard_error": float(network.contrast(ratings, known).sem()),
            "net": float(network.contrast(net, known)),
            "sampler": float(network.contrast(sampler, known)),
        }
        for label, known in CONTRASTS[network.name].items()
    ]
    return measure, contrasts


def _run(run: Run) -> Findings:
    judged = run.each(
        "Networks",
        list(FILES),
        lambda name: _judge(Network(name), run.data.origin(FILES[name], _ratings)),
    )
    contrasts = [row for _, rows in judged.values() for row in rows]
    columns = ("people", "standard_error", "net", "sampler")
    sheet = Sheet(
        "Rehder and Waldmann's contrasts: the judgment with the other variable on, minus that with it off",
        ["contrast", *(column.replace("_", " ") for column in columns)],
        [
            [f"{row['network']}: {row['contrast']}", *(f"{round(row[key], 1) + 0:.1f}" for key in columns)]
            for row in contrasts
        ],
        ["Any Bayes net of these shapes gives 0 for the first three. The last is explaining away."],
    )
    note = f"Held-out answers are from {FOLDS} folds of the kinds of question, with the length chosen anew in each."
    return Findings([measure for measure, _ in judged.values()], [note], {"contrasts": contrasts}, [sheet])


STUDY = Study(
    name="rehder-2017-markov-violations",
    title="failures of screening off and explaining away, by the mutation sampler",
    citation="Rehder & Waldmann (2017), Memory & Cognition 45, as published in the repository hmd101/causAIign.",
    run=_run,
    repositories=[
        github(
            "hmd101/causAIign",
            "c8ffdcdcb370884694a32cacdfe1441bb9677c34",
            {
                FILES["fork"]: "187d09e43128c2f4dc42f38423f998d6d3f1a3984ecf035bcb342be7d0bdbd15",
                FILES["collider"]: "40a791661f14843c71449a854d46e4c8712802e0cd9fadfe92804c9f71f2b7a2",
            },
        )
    ],
)
