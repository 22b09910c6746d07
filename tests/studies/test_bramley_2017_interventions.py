"""The study of learning by intervening, against its target."""

import pandas as pd

import simmel
from simmel.studies.published.bramley_2017_interventions import STUDY


def test_the_target_is_met(study_data):
    report = simmel.replicate(STUDY.name, study_data).to_dict()
    target = pd.read_csv(study_data / "TARGETS.csv").set_index("study").loc[STUDY.name]
    measure = report["measures"][target["measure"]]
    assert measure["items"] == target["items"] and not report["altered_files"]
    assert measure["r"] >= target["floor_r"] and measure["rmse"] < measure["baseline_rmse"]
