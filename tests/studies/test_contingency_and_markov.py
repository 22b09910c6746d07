import functools

import pandas as pd
import pytest

import simmel

PERALES, REHDER = "perales-2007-contingency", "rehder-2017-markov-violations"


@functools.cache
def replicated(name, folder):
    return simmel.replicate(name, data=folder)


@pytest.mark.parametrize("name", [PERALES, REHDER])
def test_the_targets_are_met(study_data, name):
    targets = pd.read_csv(study_data / "TARGETS.csv").query("study == @name")
    assert len(targets)
    for target in targets.itertuples():
        found = replicated(name, study_data)[target.measure]
        assert found["items"] == target.items
        assert found["r"] >= target.floor_r


def test_every_measure_of_the_81_tables_equals_the_reference(study_data):
    rows = pd.read_csv(study_data / PERALES / "means.csv")
    found = simmel.contingency(rows[list("abcd")].assign(direction=rows["framing"].replace("bidirectional", "either")))
    same = {name: name for name in ("delta_p", "power", "p_link_signed", "strength_averaged")}
    for way, short in (("generative", "gen"), ("preventive", "prev")):
        stems = {"support": "support", "strength_uniform": "strength_uniform", "strength_sparse_strong": "strength_ss"}
        same |= {f"{ours}_{way}": f"{theirs}_{short}" for ours, theirs in stems.items()}
    for ours, theirs in same.items():
        assert found.frame[ours].fillna(0).tolist() == pytest.approx(rows[theirs].tolist(), abs=1e-6), ours
    assert found["power"].count(None) == 2


def test_the_sampler_gives_the_reference_answers(study_data):
    rows = pd.read_csv(study_data / REHDER / "means.csv", index_col=["network", "question"])
    found = replicated(REHDER, study_data).items.set_index(["measure", "item"]).loc[rows.index]
    assert found["human"].tolist() == pytest.approx(rows["human_mean"].tolist(), abs=1e-3)
    assert found["model"].tolist() == pytest.approx(rows["mutation_fit"].tolist(), abs=0.1)


def test_people_and_the_sampler_break_the_markov_condition_and_the_net_does_not(study_data):
    *violations, explaining_away = rows = replicated(REHDER, study_data).to_dict()["tables"]["contrasts"]
    assert [row["people"] for row in rows] == pytest.approx([19.4, 14.3, 8.4, -9.6], abs=0.06)
    for row in violations:
        assert row["net"] == pytest.approx(0, abs=1e-9)
        assert min(row["people"], row["sampler"]) > 2 * row["standard_error"]
    assert explaining_away["net"] < explaining_away["sampler"] < explaining_away["people"] < 0
