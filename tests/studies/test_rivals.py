"""The searches for better models, with short menus and few samples."""

import json

import numpy as np
import pytest

import simmel
from simmel.studies import Data, Run, linear_fit
from simmel.studies.published import gerstenberg_2021_csm as csm
from simmel.studies.published import gerstenberg_2021_rivals as billiards
from simmel.studies.published import zhou_2023_rivals as jenga
from simmel.studies.published._rivalry import JUDGMENTS


@pytest.fixture(autouse=True)
def small(monkeypatch):
    monkeypatch.setattr("simmel.research.selection._RESAMPLES", 50)
    monkeypatch.setattr("simmel.research.selection.INNER_FOLDS", 2)
    monkeypatch.setattr("simmel.research.statistics._SPLITS", 5)
    monkeypatch.setattr(billiards, "NOISES", billiards.NOISES[:1])
    monkeypatch.setattr(jenga, "NOISES", {"published": jenga.NOISES["published"]})
    for study in (billiards, jenga):
        monkeypatch.setattr(study, "JUDGMENTS", [JUDGMENTS[0], JUDGMENTS[-1]])


def test_billiard_rivals_meet_the_published_form(study_data):
    report = simmel.replicate(billiards.STUDY.name, study_data, samples=100, workers=1)
    assert len(json.loads(json.dumps(report.to_dict()))["measures"]) == 12
    for name, r in {"three_ball_causal": 0.86, "two_ball_causal": 0.935, "brick_counterfactual": 0.964}.items():
        theirs = report[name]["variants"]["published form"]["r"]
        assert theirs == pytest.approx(r, abs=0.03)
        assert report[name]["gain"] == pytest.approx(report[name]["r"] - theirs)


def test_a_clips_ratings_of_either_kind_never_reach_its_predictions(study_data):
    run = Run(Data(csm.STUDY.name, csm.STUDY.repositories, study_data), {"samples": 20, "workers": 1})
    clips = billiards.Clips.of(run, csm.THREE_BALL._replace(clips=8))
    human = {name: ratings.iloc[:, :16] for name, ratings in csm.ratings(run.data).items()}
    altered = {name: ratings.assign(**{"1A": 900, "1B": -900}) for name, ratings in human.items()}
    search, other = billiards.Search(clips, human), billiards.Search(clips, altered)
    for question, found in search.found.items():
        assert (found.predicted == other.found[question].predicted).tolist() == [True] * 2 + [False] * 14

    aspects = search.aspects[billiards.NOISES[0]].set_axis(human["three_ball_causal"].columns)
    terms = aspects[["whether", "how", "sufficient"]].mul(aspects["difference"], axis="index")
    theirs = linear_fit(terms, human["three_ball_causal"].mean(), clips.numbers).held_out
    published = {contest.name: contest.published for contest in search.contests()}
    assert np.allclose(published["three_ball_causal"], theirs)


def test_jenga_rivals_are_carried_to_the_white_brick(study_data, monkeypatch):
    every = jenga.jenga.piles
    monkeypatch.setattr(jenga.jenga, "piles", lambda *which: dict(list(every(*which).items())[::4]))
    report = simmel.replicate(jenga.STUDY.name, study_data, samples=6, workers=1)
    assert [report[name]["items"] for name in ("how_many_fall", "white_falls")] == [11, 11]
    assert sum(row["folds"] for row in report.to_dict()["tables"]["choices"]) == 10
    for name in ("which_fall", "which_fall_averaged", "white_falls", "white_falls_averaged"):
        assert report[name]["r"] > 0.4 and report[name]["variants"]["published form"]["r"] > 0.4
