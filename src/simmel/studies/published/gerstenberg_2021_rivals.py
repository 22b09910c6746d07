"""Can richer noise or judgment beat the counterfactual simulation model, on billiard clips that it has not seen?

Everything is chosen on the three-ball clips: the noise by their counterfactual ratings, which other people gave, and
then the judgment by cross-validation of the causal ones. The mean of the whole menu is tried too. The two-ball and
brick clips only test the results.
"""

import dataclasses
import itertools
from collections.abc import Iterator, Mapping
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd

import simmel
from simmel.studies import (
    Findings,
    Model,
    Nested,
    Reals,
    Regression,
    Rows,
    Run,
    averaged,
    carried,
    chosen,
    edited,
    held_out,
    nested,
    rmse,
)
from simmel.studies.published import gerstenberg_2021_csm as csm
from simmel.studies.published._rivalry import JUDGMENTS, Contest, Judgment, findings


class Noise(NamedTuple):
    heading: float
    bounce_direction: float = 0
    bounce_strength: float = 0
    from_start: bool = False
    """Whether every ball is noisy all along, and not only once the removal's influence has reached it."""

    def __str__(self) -> str:
        bounces = f"bounce {self.bounce_direction:g} and {self.bounce_strength:g}"
        return f"heading {self.heading:.3g}, {bounces}" + ", from the start" * self.from_start

    def on(self, scene: Model) -> Model:
        return edited(scene, {f"noise.{key}": getattr(self, key) for key in self._fields[:3]})


_THEIRS = Noise(csm.THREE_BALL.heading_noise)
_HEADINGS = [_THEIRS.heading / divisor for divisor in (1, 2, 4)]
NOISES = list(itertools.starmap(Noise, itertools.product(_HEADINGS, (0, 10, 20), (0, 0.2))))
"""Each is also tried from the start."""
_PLAIN = JUDGMENTS[0]
_HELD_OUT = "any choice of model, and the weights, to the other clips"
_CARRIED = "the same, to the three-ball clips alone"


class Clips(NamedTuple):
    """One experiment. `roles` has a row for each clip and candidate, with what does not depend on the noise."""

    run: Run
    scenes: Mapping[int, Model]
    roles: pd.DataFrame

    @classmethod
    def of(cls, run: Run, experiment: csm.Experiment) -> "Clips":
        scenes = csm.scenes(run.data, experiment)
        return cls(run, scenes, pd.concat(run.each(experiment.name, scenes, partial(_roles, run))))

    @property
    def numbers(self) -> list[int]:
        return list(self.roles.index.get_level_values(0))

    def under(self, noise: Noise) -> "Clips":
        return self._replace(scenes={clip: noise.on(scene) for clip, scene in self.scenes.items()})

    def aspects(self) -> pd.DataFrame:
        """With noise that starts when the removal's influence arrives."""
        answers = [simmel.explain(scene, **self.run.sampling) for scene in self.scenes.values()]
        return self.roles.join(pd.DataFrame([why[ball] for why in answers for ball in why.causes], self.roles.index))

    def from_start(self, aspects: pd.DataFrame) -> pd.DataFrame:
        """By the 2017 definition, a ball is sufficient as far as the other, if any, is no whether-cause."""
        without = [_predicted(self.run, self.scenes[clip], ball) for clip, ball in aspects.index]
        whether = (aspects["happened"] - np.array(without)).abs()
        return aspects.assign(whether=whether, sufficient=1 - _other(whether.to_numpy(), aspects))

    def under_each_noise(self) -> dict[Noise, pd.DataFrame]:
        def both(noise: Noise) -> dict[Noise, pd.DataFrame]:
            aspects = (noisy := self.under(noise)).aspects()
            return {noise: aspects, noise._replace(from_start=True): noisy.from_start(aspects)}

        pairs = self.run.each("Noise", NOISES, both)
        return {noise: aspects for pair in pairs.values() for noise, aspects in pair.items()}


def _predicted(run: Run, scene: Model, remove: str | None = None) -> float:
    return float(simmel.predict(scene, remove=remove, **run.sampling).to_dict()["distribution"].get("true", 0))


def _roles(run: Run, clip: Model) -> pd.DataFrame:
    scene = Noise(0).on(clip)
    said, balls = (
        simmel.explain(scene, definition="words", **run.sampling),
        simmel.explain(scene, **run.sampling).causes,
    )
    roles = pd.DataFrame([said[ball] for ball in balls], list(balls))[["active", "unique"]]
    return roles.assign(happened=_predicted(run, scene))


def _other(values: Reals, aspects: pd.DataFrame) -> Reals:
    """For each row, the value of its clip's other candidate, or 0 if the clip has just one."""
    clips = np.asarray(aspects.index.get_level_values(0))
    return np.asarray(np.bincount(clips, values)[clips] - values)


def _through(aspects: pd.DataFrame) -> "pd.Series[float]":
    """The chance that the target would have gone through without the candidate."""
    return (aspects["happened"] - aspects["whether"]).abs()


def _counterfactual(aspects: pd.DataFrame) -> Regression:
    return _PLAIN.regression([_through(aspects)], [])


def _causal(aspects: pd.DataFrame, judgment: Judgment) -> Regression:
    difference, whether, how, sufficient, robust = (
        judgment.felt(aspects[name].to_numpy(float).clip(0, 1))
        for name in ("difference", "whether", "how", "sufficient", "robust")
    )
    terms = difference * np.array([whether, how, sufficient])
    roles = [aspects[name].to_numpy(float) for name in ("active", "unique", "happened")]
    extras = [*roles, robust, whether * how, _other(terms.mean(axis=0), aspects), np.ones(len(aspects))]
    return judgment.regression(terms, difference * np.array(extras))


def _menus(aspects: Mapping[Noise, pd.DataFrame]) -> dict[str, dict[tuple[Noise, Judgment], Regression]]:
    return {
        "counterfactual": {(noise, _PLAIN): _counterfactual(found) for noise, found in aspects.items()},
        "causal": {(noise, j): _causal(found, j) for noise, found in aspects.items() for j in JUDGMENTS},
    }


class Search:
    """The choices on the three-ball clips. Each outer fold leaves out one clip, with its ratings of both kinds."""

    def __init__(self, clips: Clips, human: Mapping[str, pd.DataFrame]) -> None:
        self.human, self.clips = human, np.array(clips.numbers)
        self.aspects = clips.under_each_noise()
        self.menus = _menus(self.aspects)
        self.means = {question: human[f"three_ball_{question}"].mean().to_numpy() / 100 for question in self.menus}
        self.found = {"counterfactual": self._nested("counterfactual"), "causal": self._nested("causal", JUDGMENTS)}

    def _noise(self, seen: Rows) -> Noise:
        menu, means = self.menus["counterfactual"], self.means["counterfactual"]
        return min(menu, key=lambda key: rmse(means[seen], menu[key].fitted(means, seen)[seen]))[0]

    def _nested(self, question: str, judgments: list[Judgment] | None = None, noise: Noise | None = None) -> Nested:
        menu, means = self.menus[question], self.means[question]

        def choose(seen: Rows) -> tuple[Noise, Judgment]:
            own = noise or self._noise(seen)
            if judgments is None:
                return own, _PLAIN
            return own, chosen({j: menu[own, j] for j in judgments}, means, self.clips, seen)

        return nested(menu, means, self.clips, choose, None)

    def contests(self) -> Iterator[Contest]:
        published = {
            "counterfactual": _through(self.aspects[_THEIRS]).to_numpy(),
            "causal": held_out(partial(self.menus["causal"][_THEIRS, _PLAIN].fitted, self.means["causal"]), self.clips),
        }
        parts = {
            "only the noise chosen": 100 * self._nested("causal").predicted,
            "only the judgment chosen": 100 * self._nested("causal", JUDGMENTS, _THEIRS).predicted,
        }
        for question, menu in self.menus.items():
            name = f"three_ball_{question}"
            contest = partial(Contest, self.human[name], list(self.clips), 100 * published[question], _HELD_OUT)
            yield contest(name, 100 * self.found[question].predicted, parts if question == "causal" else {})
            yield contest(f"{name}_averaged", 100 * averaged(menu, self.means[question], self.clips, None))

    def elsewhere(self, run: Run, experiment: csm.Experiment) -> Iterator[Contest]:
        """Another experiment, with nothing fitted again. Its published form has the noise that was fitted to it."""
        clips = Clips.of(run, experiment)
        theirs = clips.under(Noise(experiment.heading_noise)).aspects()
        published = {"counterfactual": _through(theirs).to_numpy(), "causal": theirs["whether"].to_numpy()}
        for question, menu in _menus(clips.under_each_noise()).items():
            name, final = f"{experiment.name}_{question}", self.found[question].final
            contest = partial(Contest, self.human[name], clips.numbers, 100 * published[question], _CARRIED)
            for label, models in ((name, {final: menu[final]}), (f"{name}_averaged", menu)):
                yield contest(label, 100 * carried(self.menus[question], self.means[question], models))


def _run(run: Run) -> Findings:
    search = Search(Clips.of(run, csm.THREE_BALL), csm.ratings(run.data))
    contests = [*search.contests(), *search.elsewhere(run, csm.TWO_BALL), *search.elsewhere(run, csm.BRICK)]
    notes = [
        f"The menu has {len(search.aspects)} kinds of noise and {len(JUDGMENTS)} of judgment.",
        "Aspects follow definition 2017. Bounce noise is of direction, in degrees, and then of strength.",
        "An earlier menu of 48 models, tried on the same causal ratings, gained nothing, and suggested bounce noise.",
    ]
    return findings(contests, {f"three_ball_{question}": found for question, found in search.found.items()}, notes)


STUDY = dataclasses.replace(
    csm.STUDY,
    name="gerstenberg-2021-rivals",
    title="richer models of the billiard clips, by nested cross-validation",
    run=_run,
    samples=1000,
    seconds=40,
    folder=csm.STUDY.name,
)
