"""The doors, keys and gems study and the astronauts, against their targets and the authors' stored predictions."""

import json

import pandas as pd
import pytest

import simmel
from simmel.studies import Data
from simmel.studies.published import alanqary_2021_doors_keys_gems as gems
from simmel.studies.published import jara_ettinger_2020_utility_calculus as astronauts


def checked(study, study_data, **options):
    """The report, once it has met its row of the targets."""
    report = simmel.replicate(study.name, study_data, **options)
    target = pd.read_csv(study_data / "TARGETS.csv").set_index("study").loc[study.name]
    assert report[target["measure"]]["items"] == target["items"]
    assert report[target["measure"]]["r"] >= target["floor_r"]
    assert not report.altered_files
    return report


def test_gems_need_short_sight(study_data):
    report = checked(gems.STUDY, study_data)
    variants = report["goal"]["variants"]
    assert min(variants[name]["r"] for name in ("each maze held out", "the same, with beta fitted too")) >= 0.86
    kinds = {row["kind"]: row for row in report.to_dict()["tables"]["r_by_kind"]}
    assert kinds["4"]["full"] > kinds["4"]["slips only"] + 0.2
    means = pd.read_csv(study_data / gems.STUDY.name / "means.csv")
    assert report.items["item"].tolist() == [f"{row.item}/{row.state}/{row.question}" for row in means.itertuples()]
    assert report.items["human"].tolist() == pytest.approx(means["human_mean"].tolist(), abs=1e-6)


def test_the_mazes_are_read_as_transcribed(study_data):
    data = Data(gems.STUDY.name, gems.STUDY.repositories, study_data)
    for trial in json.loads((study_data / gems.STUDY.name / "stimuli.json").read_text())["trials"]:
        rows = gems.maze(data, trial["id"])["map"].split()[::-1]
        places = {"#": trial["walls"], "D": trial["doors"], "k": trial["keys"].values(), "S": [trial["start"]]}
        places |= {name[-1]: [cell] for name, cell in trial["gems"].items()}
        found = {(x, y): c for y, row in enumerate(rows, 1) for x, c in enumerate(row, 1) if c != "."}
        assert found == {tuple(cell): symbol for symbol, cells in places.items() for cell in cells}


def test_astronauts_agree_with_people_and_with_the_authors_model(study_data):
    report = checked(astronauts.STUDY, study_data, seed=7, samples=1000)
    means = pd.read_csv(study_data / astronauts.STUDY.name / "means.csv")
    authors = means.set_index(means["item"] + "/" + means["question"])["model_z"]
    assert report.items.set_index("item")["model"].corr(authors) > 0.95


def test_the_routes_have_to_be_given():
    with pytest.raises(simmel.SimmelError, match=r"stimuli\.json, which cannot be downloaded, so give --data"):
        simmel.replicate(astronauts.STUDY.name)
