"""The ping-pong study against its target, the transcribed stimuli and an independent run of the model."""

import json

import pandas as pd
import pytest

import simmel
from simmel.studies.published.gerstenberg_2012_ping_pong import STUDY, TOURNAMENTS


@pytest.fixture(scope="module", params=[0, 7])
def report(request, study_data):
    return simmel.replicate(STUDY.name, study_data, seed=request.param).to_dict()


def test_the_target_is_met(report, study_data):
    target = pd.read_csv(study_data / "TARGETS.csv").set_index("study").loc[STUDY.name]
    measure = report["measures"][target["measure"]]
    assert measure["items"] == target["items"] and measure["r"] >= target["floor_r"]
    assert measure["variants"]["whether A won"]["r"] == pytest.approx(0.937, abs=0.001)
    assert report["measures"]["strength_wins"]["r"] == pytest.approx(0.834, abs=0.02)
    assert report["measures"]["strength_losses"]["r"] == pytest.approx(0.845, abs=0.02)


def test_means_match_the_reference(report, study_data):
    means = pd.read_csv(study_data / STUDY.name / "means.csv")
    ours = [row["textbook"] for row in report["tables"]["posterior_means"]]
    assert ours == pytest.approx(means["reference_textbook_model"].tolist(), abs=0.025)
    human = [row["human"] for row in report["items"] if row["measure"] == "strength"]
    assert human == pytest.approx(means["human_mean_z"].tolist(), abs=1e-5)


def test_tournaments_are_the_published_ones(study_data):
    trials = json.loads((study_data / STUDY.name / "stimuli.json").read_text())["trials"]
    published = {t["trial"]: [["".join(m["winners"]), "".join(m["losers"])] for m in t["matches"]] for t in trials}
    assert published == TOURNAMENTS
