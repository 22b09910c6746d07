"""The food-truck study against its targets and the authors' stored predictions."""

import numpy as np
import pandas as pd
import pytest

import simmel
from simmel.studies import Data
from simmel.studies.published.baker_2017_food_trucks import AUTHORS, STUDY, VARIANTS, clips, judgments


@pytest.fixture(scope="module")
def report(study_data):
    return simmel.replicate(STUDY.name, study_data).to_dict()


@pytest.fixture(scope="module")
def means(study_data):
    table = pd.read_csv(study_data / STUDY.name / "means.csv")
    table[["measure", "about"]] = table["question"].str.split("_", expand=True)
    return table.set_index(["measure", table["item"].astype(str) + " " + table["about"]]).sort_index()


@pytest.mark.parametrize(("name", "target"), [("desire", 0.90), ("belief", 0.76)])
def test_the_targets_are_met_and_the_lesions_fall_short(report, name, target):
    measure = report["measures"][name]
    assert measure["items"] == 219
    assert min(measure["r"], measure["variants"]["planning exactly"]["r"]) >= target
    assert all(measure["variants"][lesion]["r"] < measure["r"] - 0.1 for lesion in ("true belief", "no cost"))


def test_the_ratings_are_the_authors_means(report, means):
    ours = pd.DataFrame(report["items"]).set_index(["measure", "item"])["human"]
    np.testing.assert_allclose(ours, means["human_mean"][ours.index], atol=1e-4)


@pytest.mark.parametrize(
    ("options", "column"), [(AUTHORS, "model_btom"), (VARIANTS["true belief"], "model_truebelief")]
)
def test_the_authors_predictions_are_matched_on_all_clips(study_data, means, options, column):
    shown = clips(Data(STUDY.name, STUDY.repositories, study_data))
    for question, ours in judgments(shown, options).items():
        assert len(ours) == 3 * 78
        np.testing.assert_allclose(list(ours.values()), means[column][question][list(ours)], atol=1e-3, rtol=0)
