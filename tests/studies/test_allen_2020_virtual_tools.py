"""The Virtual Tools study's reading of the data, and a small run of it. The whole takes too long for a test."""

import pandas as pd
import pytest

import simmel
from simmel.studies.published import allen_2020_virtual_tools as study

SOME = ["Basic", "Launch_A", "Launch_B", "Table_B"]


@pytest.fixture(scope="module")
def means(study_data):
    return pd.read_csv(study_data / study.STUDY.name / "means.csv").set_index("level")


def test_peoples_attempts_are_counted_as_published(study_data, means):
    needed = study.attempts_needed(study.read_people(study_data / study.STUDY.name / "origin" / study.PEOPLE))
    assert needed.mean().to_dict() == pytest.approx(means["human_attempts"].to_dict(), abs=1e-4)
    assert needed.count().to_dict() == means["n"].to_dict() and means["level_file"].to_dict() == study.FILE_OF


def test_learners_find_hard_what_people_do(study_data, means, monkeypatch):
    monkeypatch.setattr(study, "FILE_OF", {name: study.FILE_OF[name] for name in SOME})
    report = simmel.replicate(study.STUDY.name, study_data, samples=18, workers=1).to_dict()
    solved = report["measures"]["solved_in_10"]
    items = pd.DataFrame(report["items"]).query("measure == 'solved_in_10'").set_index("item")
    assert items["human"].to_dict() == pytest.approx(means["human_solved_in_10"][SOME].to_dict(), abs=1e-4)
    assert solved["r"] >= 0.75 and solved["rmse"] <= 0.2 and report["measures"]["attempts"]["r"] >= 0.65
    assert set(solved["variants"]) == {"no-prior", "no-simulation", "no-updating", "the authors' model"}
    assert solved["variants"]["no-simulation"]["rmse"] > solved["rmse"] and not report["altered_files"]
