import csv
import json

import pytest

import simmel

NAME = "sosa-2021-moral-dynamics"


@pytest.fixture(scope="module")
def report(study_data):
    return simmel.replicate(NAME, data=study_data, samples=200).to_dict()


def test_effort_and_badness_fit_people(report):
    assert report["measures"]["effort"]["r"] >= 0.90
    assert report["measures"]["badness"]["r"] >= 0.82
    assert report["measures"]["badness"]["items"] == 17


def test_effort_gives_the_direction_of_ten_pairs(report):
    missed = [row["pair"] for row in report["tables"]["directions"] if not row["by_effort"]]
    assert missed == ["video11 against video7"]


def test_the_clips_and_their_causality_are_the_authors(report, study_data):
    ours = {row["scenario"]: row for row in report["tables"]["clips"]}
    clips = json.loads((study_data / NAME / "stimuli.json").read_text(encoding="utf-8"))["clips"]["experiment_2"]
    assert all(row["harmed"] for row in ours.values())
    with (study_data / NAME / "means.csv").open(encoding="utf-8") as file:
        theirs = {row["item"]: float(row["model_causality"]) for row in csv.DictReader(file) if row["item"] in clips}
    assert {item: ours[clips[item]]["causality"] for item in clips} == pytest.approx(theirs, abs=0.1)
