import csv

import pytest

import simmel

NAME = "wu-2023-help-hinder"


@pytest.fixture(scope="module")
def report(study_data):
    return simmel.replicate(NAME, data=study_data).to_dict()


def test_counterfactuals_fit_people(report):
    assert report["measures"]["counterfactual"]["r"] >= 0.93
    assert not report["altered_files"]


def test_intentions_fit_people(report):
    assert report["measures"]["intention"]["r"] >= 0.94


def test_intentions_fit_as_the_manual_says(report):
    assert report["measures"]["intention"]["r"] == pytest.approx(0.949, abs=1e-3)


def test_peoples_means_are_the_published_ones(report, study_data):
    with (study_data / NAME / "means.csv").open(encoding="utf-8") as file:
        means = {(row["question"], row["item"]): float(row["human_mean"]) for row in csv.DictReader(file)}
    assert len(report["items"]) == 48
    for item in report["items"]:
        assert item["human"] == pytest.approx(means[item["measure"], item["item"]], abs=1e-3)
