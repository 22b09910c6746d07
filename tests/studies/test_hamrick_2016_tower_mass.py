"""The tower-mass study against its target, the clips that people saw and the authors' simulations."""

import pandas as pd
import pytest

import simmel
from simmel.studies.published.hamrick_2016_tower_mass import BLOCKS, STUDY, UNCERTAINTY, read_towers, second_is_heavier


@pytest.fixture(scope="module")
def report(study_data):
    return simmel.replicate(STUDY.name, study_data, samples=48).to_dict()


def test_the_target_is_met(report, study_data):
    target = pd.read_csv(study_data / "TARGETS.csv").set_index("study").loc[STUDY.name]
    measure = report["measures"][target["measure"]]
    assert measure["items"] == target["items"] and not report["altered_files"]
    assert measure["r"] >= target["floor_r"] and measure["rmse"] <= target["max_rmse"]
    assert measure["variants"]["the true ratio"] == pytest.approx({"r": 0.927, "rmse": 0.223}, abs=0.001)


def test_accuracy_scores_each_item_by_its_right_answers(report):
    items = pd.DataFrame(report["items"]).set_index("item")[["human", "model"]]
    right = items.sub(items.index.str.endswith("ratio 0.1"), axis=0).abs()
    assert report["measures"]["heavier"]["r_accuracy"] == pytest.approx(right["human"].corr(right["model"]))


def test_without_noise_towers_do_what_people_saw(report):
    rows = pd.DataFrame(report["tables"]["fallen_blocks"])
    assert ((rows["shown"] > 0) == (rows["simulated"] > 0)).sum() >= 39
    assert (rows["shown"] == rows["simulated"]).sum() >= 29


def test_heavy_blocks_on_a_light_one_fall_no_more_often_than_at_a_finer_step(study_data):
    content = read_towers(study_data / STUDY.name / "origin" / BLOCKS)["tower_00031_1000010111", 0.1]
    scene = simmel.load(content | UNCERTAINTY)
    usual, fine = (simmel.predict(scene, do=do, samples=48).mean for do in ({}, {"step": 0.001}))
    assert usual == pytest.approx(fine, abs=1)


def test_the_counterfactual_likelihood():
    assert second_is_heavier(0.8, 0.4, fell=True) == pytest.approx(0.48 / (0.48 + 0.08))
    assert second_is_heavier(0.8, 0.4, fell=False) == pytest.approx(0.08 / (0.48 + 0.08))
