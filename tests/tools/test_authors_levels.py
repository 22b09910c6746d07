"""The authors' 20 levels against the placements whose outcomes are known, and the solver on them."""

import json

import pandas as pd
import pytest

import simmel
from simmel import tools
from simmel.core.errors import IllegalError
from simmel.studies.published import allen_2020_virtual_tools as study


@pytest.fixture(scope="module")
def folder(study_data):
    return study_data / study.STUDY.name


@pytest.fixture(scope="module")
def levels(folder):
    return {name: simmel.load(folder / "origin" / path) for name, path in study.LEVELS.items()}


@pytest.fixture(scope="module")
def reference(folder):
    return pd.read_csv(folder / "reference_placements.csv")


def wins(level, row):
    return simmel.predict(level, do={"place": [row.tool, row.x, row.y]}).probability == 1


def test_stable_wins_and_misses_come_out_as_in_the_game(levels, reference):
    for outcome in ("success", "failure"):
        rows = reference[(reference["outcome"] == outcome) & (reference["tool"] != "none")]
        right = [wins(levels[row.level_file], row) == (outcome == "success") for row in rows.itertuples()]
        assert len(right) >= 76 and sum(right) >= 0.95 * len(right)


def test_every_illegal_placement_is_refused(levels, reference):
    rows = reference[reference["outcome"] == "illegal"]
    assert len(rows) == 40
    for row in rows.itertuples():
        with pytest.raises(IllegalError, match=f"{row.tool} at .* is illegal"):
            wins(levels[row.level_file], row)


def test_no_level_is_won_without_a_tool(levels):
    assert [simmel.predict(level).probability for level in levels.values()] == [0] * 20


def test_peoples_placements_are_all_legal_and_mostly_end_as_they_did(levels, folder):
    people = study.read_people(folder / "origin" / study.PEOPLE)
    found = pd.concat(
        tools.try_placements(levels[study.FILE_OF[name]], own[["Tool", "PosX", "PosY"]], workers=1).set_axis(own.index)
        for name, own in people.groupby("Trial")
    )
    assert len(found) == 6103 and found["legal"].all()
    assert (found["win"] == people["SuccessPlace"][found.index]).mean() > 0.95


def test_the_solver_wins_nineteen_levels(levels):
    solutions = {name: tools.solve(level, workers=1) for name, level in levels.items()}
    confirmed = [
        simmel.predict(levels[name], do=own.action).probability for name, own in solutions.items() if own.solved
    ]
    assert len(confirmed) >= 19 and set(confirmed) == {1}
    assert max(len(own.attempts) for own in solutions.values()) <= 10


def test_a_movable_cup_has_the_games_mass(levels):
    layout = levels["Falling_A"].stage.layout
    assert layout.mass("Container") == pytest.approx(2499.51, abs=0.01)
    assert layout.centre("Container") == pytest.approx([300, 253.33], abs=0.01)
    assert 1 / layout.bodies["inverse_inertia"][layout.index["Container"]] == pytest.approx(1.08632e7, rel=1e-5)


def test_a_level_loads_the_same_from_a_mapping_and_after_saving(levels, folder, tmp_path):
    content = json.loads((folder / "origin" / study.LEVELS["Falling_A"]).read_text())
    simmel.save(levels["Falling_A"], tmp_path / "level.toml")
    versions = (levels["Falling_A"], simmel.load(content), simmel.load(tmp_path / "level.toml"))
    ends = [simmel.simulate(level, {"place": ["obj3", 260, 100]}).to_dict() for level in versions]
    assert ends[0] == ends[1] == ends[2]
