"""The magic stones, against their target and the transcribed means."""

import pandas as pd
import pytest

import simmel
from simmel.studies.published.zhao_2022_causal_laws import STUDY


def test_the_target_is_met(study_data):
    report = simmel.replicate(STUDY.name, study_data).to_dict()
    target = pd.read_csv(study_data / "TARGETS.csv").set_index("study").loc[STUDY.name]
    measure = report["measures"][target["measure"]]
    assert measure["items"] == target["items"] and measure["people"] == 101
    assert min(fit["r"] for fit in (measure, *measure["variants"].values())) >= target["reference_r"]
    likelihoods = measure["log_likelihood"]
    assert likelihoods["local"] > likelihoods["universal"] > likelihoods["chance"] == pytest.approx(-4841.1, abs=0.1)
    means = pd.read_csv(study_data / STUDY.name / "means.csv")
    assert [row["human"] for row in report["items"]] == pytest.approx(means["human_mean"].tolist(), abs=1e-5)
