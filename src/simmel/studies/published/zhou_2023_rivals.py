"""Can richer noise or judgment beat the published model of Mental Jenga, on piles that it has not seen?

Everything is chosen on the bricks that people clicked in Experiment 1. Its other two questions, which other people
answered, are predicted from the same held-out chances. The mean of the whole menu is tried too. Experiment 3 only
tests the results.
"""

import dataclasses
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from simmel.studies import Findings, Nested, Reals, Regression, Run, averaged, carried, chosen, nested
from simmel.studies.published import zhou_2023_mental_jenga as jenga
from simmel.studies.published._rivalry import JUDGMENTS, Contest, Judgment, findings

_Answer = Callable[["pd.Series[float]"], "pd.Series[float]"]
_OUTER_FOLDS = 10
_THEIRS = "published"
_HELD_OUT = "any choice of model, and the weights, to the clicks on other piles"
_CARRIED = "the same, to Experiment 1 alone"


def _scaled(position: float, jolt: float) -> dict[str, Any]:
    noise, toss = jenga.NOISE["noise"], jenga.NOISE["jolt"]
    shape, scale = toss["speed"]["gamma"]
    return {
        "noise": noise | {"position": [position * sd for sd in noise["position"]]},
        "jolt": toss | {"speed": {"gamma": [shape, jolt * scale]}},
    }


NOISES = {
    _THEIRS: _scaled(1, 1),
    "position x 2": _scaled(2, 1),
    "jolt x 1.5": _scaled(1, 1.5),
    "position x 2, jolt x 0.5": _scaled(2, 0.5),
}


def _picture(pile: jenga.Pile) -> pd.DataFrame:
    """The published features, and where each brick is beside the black one. Above means by over half a brick."""
    features, bodies = jenga.features_of(pile), pile.content["bodies"]
    x, y = (np.array([bodies[brick]["position"] for brick in features.index]) - bodies[pile.black]["position"]).T
    return features.assign(above=y > 0.2, aside=abs(x), apart=np.hypot(x, y))


def _regression(chances: "pd.Series[float]", pictures: pd.DataFrame, judgment: Judgment) -> Regression:
    extras = pictures.loc[chances.index].assign(share=chances.groupby(level=0).transform("mean"))
    return judgment.regression([judgment.felt(chances)], extras.to_numpy(float).T)


class Bricks:
    """One experiment's menu, and the published form with as many samples as one model has, and as all have together."""

    def __init__(self, run: Run, experiment: int) -> None:
        self.piles = jenga.piles(run, experiment)
        pictures = pd.concat({trial: _picture(pile) for trial, pile in self.piles.items()})
        chances = {name: jenga.chances_of(run, self.piles, noise) for name, noise in NOISES.items()}
        self.menu = {(name, j): _regression(found, pictures, j) for name, found in chances.items() for j in JUDGMENTS}
        longer = Run(run.data, {**run.sampling, "samples": len(NOISES) * run.sampling["samples"]})
        self.published = {"": chances[_THEIRS], "_averaged": jenga.chances_of(longer, self.piles, jenga.NOISE)}
        self.index = chances[_THEIRS].index

    def contests(
        self, name: str, ratings: pd.DataFrame, answer: _Answer, fitted: str, rivals: Mapping[str, Reals]
    ) -> Iterator[Contest]:
        """`answer` turns each brick's chance into an answer for each pile."""
        for suffix, rival in rivals.items():
            theirs, ours = (
                np.asarray(answer(each), float) for each in (self.published[suffix], pd.Series(rival, self.index))
            )
            yield Contest(ratings[list(self.piles)], list(self.piles), theirs, fitted, name + suffix, ours)

    def white(self, chances: "pd.Series[float]") -> "pd.Series[float]":
        return 100 * chances.reindex([(trial, pile.white) for trial, pile in self.piles.items()])


class Search:
    """The choices on Experiment 1. Each outer fold leaves out a tenth of the piles."""

    def __init__(self, run: Run) -> None:
        self.run, self.bricks = run, Bricks(run, 1)
        self.clicks, self.trials = (
            jenga.selections(run, self.bricks.index),
            self.bricks.index.get_level_values(0).to_numpy(),
        )
        self.menu, self.means = self.bricks.menu, self.clicks.mean().to_numpy()
        self.found = self._nested(list(self.menu))

    def _nested(self, keys: list[tuple[str, Judgment]]) -> Nested:
        menu = {key: self.menu[key] for key in keys}
        return nested(menu, self.means, self.trials, partial(chosen, menu, self.means, self.trials), _OUTER_FOLDS)

    def contests(self) -> Iterator[Contest]:
        rivals = {"": self.found.predicted, "_averaged": averaged(self.menu, self.means, self.trials, _OUTER_FOLDS)}
        parts = {
            "only the noise chosen": self._nested([(name, JUDGMENTS[0]) for name in NOISES]).predicted,
            "only the judgment chosen": self._nested([(_THEIRS, judgment) for judgment in JUDGMENTS]).predicted,
        }
        for suffix, rival in rivals.items():
            theirs, others = np.asarray(self.bricks.published[suffix], float), {} if suffix else parts
            yield Contest(self.clicks, list(self.trials), theirs, _HELD_OUT, f"which_fall{suffix}", rival, others)
        for name, file, answer in (
            ("how_many_fall", "prediction", jenga.count),
            ("responsibility", "responsibility", jenga.responsibility),
        ):
            yield from self.bricks.contests(name, jenga.ratings(self.run, 1, file), answer, _HELD_OUT, rivals)

    def elsewhere(self) -> Iterator[Contest]:
        """Experiment 3, with nothing fitted again."""
        bricks, final = Bricks(self.run, 3), self.found.final
        menus = {"": {final: bricks.menu[final]}, "_averaged": bricks.menu}
        rivals = {suffix: carried(self.menu, self.means, menu) for suffix, menu in menus.items()}
        for name, file in (("white_falls", "prediction"), ("white_responsibility", "responsibility")):
            yield from bricks.contests(name, jenga.ratings(self.run, 3, file), bricks.white, _CARRIED, rivals)


def _run(run: Run) -> Findings:
    search = Search(run)
    notes = [
        f"The menu has {len(NOISES)} kinds of noise and {len(JUDGMENTS)} of judgment.",
        f"Beside an average, the published form draws {len(NOISES)} times as many samples, to match it.",
    ]
    return findings([*search.contests(), *search.elsewhere()], {"which_fall": search.found}, notes)


STUDY = dataclasses.replace(
    jenga.STUDY,
    name="zhou-2023-rivals",
    title="richer models of Mental Jenga, by nested cross-validation",
    run=_run,
    samples=50,
    seconds=70,
    folder=jenga.STUDY.name,
)
