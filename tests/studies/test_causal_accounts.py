"""The four studies of actual causation, responsibility, criticality and causal selection, item by item."""

import functools

import pandas as pd
import pytest

import simmel

MORRIS, ZULTAN, LAGNADO = "morris-2019-causal-selection", "zultan-2012-team-blame", "lagnado-2013-criticality"
VIGNETTES = "odenwald-2026-actual-causation-vignettes"


@functools.cache
def replicated(name, folder):
    return simmel.replicate(name, data=folder)


def items(name, folder, measure):
    return replicated(name, folder).items.query("measure == @measure").set_index("item")


@pytest.mark.parametrize("name", [MORRIS, ZULTAN, LAGNADO])
def test_targets(study_data, name):
    report, targets = replicated(name, study_data), pd.read_csv(study_data / "TARGETS.csv").query("study == @name")
    assert len(targets)
    assert not report.altered_files
    for target in targets.itertuples():
        assert report[target.measure]["r"] >= target.floor_r
        assert report[target.measure]["items"] == target.items


def test_every_verdict_of_the_vignettes(study_data):
    found = pd.DataFrame(replicated(VIGNETTES, study_data).to_dict()["tables"]["verdicts"])
    expected = pd.read_csv(study_data / VIGNETTES / "means.csv").filter(like="computed_")
    assert expected.shape == (149, 4)
    for name, verdicts in expected.items():
        assert found[name.removeprefix("computed_")].tolist() == verdicts.tolist()


@pytest.mark.parametrize(("measure", "column"), [("necessity_sufficiency", "icard"), ("effect_size", "ces_s0.7")])
def test_causal_selection(study_data, measure, column):
    found, expected = (
        items(MORRIS, study_data, measure),
        pd.read_csv(study_data / MORRIS / "means.csv", index_col="item"),
    )
    assert found["model"].to_dict() == pytest.approx(expected[column].dropna().to_dict(), abs=1e-6)
    assert found["human"].to_dict() == pytest.approx(expected["human_mean"][found.index].to_dict(), abs=1e-6)


@pytest.mark.parametrize("number", [1, 2, 3])
def test_team_blame(study_data, number):
    found = items(ZULTAN, study_data, f"experiment_{number}")
    expected = pd.read_csv(study_data / ZULTAN / "means.csv").query(f"experiment == 'zultan_exp{number}'")
    assert found[["model", "human"]].to_numpy() == pytest.approx(
        expected[["multi_path", "human_01"]].to_numpy(), abs=1e-6
    )


def test_criticality(study_data):
    found, expected = items(LAGNADO, study_data, "criticality"), pd.read_csv(study_data / LAGNADO / "means.csv")
    assert found["human"].tolist() == pytest.approx(expected["human_mean"].tolist())
    assert (found["model"] / 100).tolist() == pytest.approx(expected["heuristic"].tolist(), abs=1e-6)
