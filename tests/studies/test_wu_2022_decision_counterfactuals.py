import csv

import pytest

import simmel

NAME = "wu-2022-decision-counterfactuals"


@pytest.fixture(scope="module")
def report(study_data):
    return simmel.replicate(NAME, data=study_data).to_dict()


@pytest.mark.parametrize(("measure", "floor"), [("counterfactual", 0.93), ("hypothetical", 0.82), ("cause", 0.88)])
def test_it_fits_people(report, measure, floor):
    assert report["measures"][measure]["r"] >= floor
    assert report["measures"][measure]["items"] == 18
    assert not report["altered_files"]


def test_every_item_equals_the_exact_reference(report, study_data):
    with (study_data / NAME / "means.csv").open(encoding="utf-8") as file:
        rows = {(row["question"], row["item"]): row for row in csv.DictReader(file)}
    assert len(report["items"]) == len(rows)
    for item in report["items"]:
        row = rows[item["measure"], item["item"]]
        assert item["model"] == pytest.approx(float(row["reference_exact"]), abs=1e-3)
        assert item["human"] == pytest.approx(float(row["human_mean"]), abs=1e-3)


def test_a_hypothetical_does_not_explain_causal_judgments(report):
    assert report["measures"]["cause"]["variants"]["from the hypothetical"]["r"] < 0.3
