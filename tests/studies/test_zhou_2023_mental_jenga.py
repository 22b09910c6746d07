"""Mental Jenga against its targets, and against the authors' own means and simulations."""

import sys

import numpy as np
import pandas as pd
import pytest

import simmel

NAME = "zhou-2023-mental-jenga"


@pytest.fixture(scope="module")
def report(study_data):
    return simmel.replicate(NAME, study_data, samples=100)


def test_the_targets_are_met_and_need_the_noise(report, study_data):
    targets = pd.read_csv(study_data / "TARGETS.csv").query("study == @NAME")
    assert len(targets) == 4
    for target in targets.itertuples():
        measure = report[target.measure]
        assert measure["items"] == target.items and measure["r"] >= target.floor_r
        assert measure["variants"]["noise-free"]["r"] < measure["r"] - 0.15


@pytest.mark.parametrize(
    ("measure", "experiment", "question"),
    [
        ("which_fall", 1, "selection"),
        ("how_many_fall", 1, "count"),
        ("responsibility", 1, "responsibility"),
        ("white_falls", 3, "would_fall"),
        ("white_responsibility", 3, "responsibility"),
    ],
)
def test_people_and_model_match_the_authors(report, study_data, measure, experiment, question):
    means = pd.read_csv(study_data / NAME / "means.csv")
    theirs = means[(means["experiment"] == experiment) & (means["question"] == question)]
    ours = report.items[report.items["measure"] == measure]
    assert ours["human"].tolist() == pytest.approx(theirs["human"].tolist(), abs=1e-4)
    assert np.corrcoef(ours["model"], theirs["model"])[0, 1] > 0.93


def test_a_missing_extra_says_how_to_install_it(study_data, monkeypatch):
    monkeypatch.setitem(sys.modules, "rdata", None)
    with pytest.raises(simmel.SimmelError, match=r"pip install '\.\[rdata\]'"):
        simmel.replicate(NAME, study_data)
