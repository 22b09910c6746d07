"""What is saved comes back the same, or the user is told what was lost."""

import csv
import itertools
import json
import tomllib
from collections import Counter

import numpy as np
import pytest

import simmel
from simmel import NotIdentifiedError, SimmelError
from simmel.examples import example_path, example_paths
from simmel.saving import write
from tests.nets.peer import pyagrum

ENDINGS = [".toml", ".json", ".bif", ".bif.gz"]
MIXED = {
    "kind": "net",
    "description": 'Quotes ", a ; and a } // 100%41,\nand é',
    "target": "wet and count > 0",
    "variables": {
        "wet": {"noisy_or": {"sky": 0.9, "hose": 1 / 3}, "leak": 1e-7, "preventers": {"roof": 0.7}},
        "sky": {"p": {"rain": 0.1, "clear": 0.7, "snow": 0.2}, "absent": "clear"},
        "hose": {"states": ["on", "off"], "p": np.array([0.3, 0.7])},
        "roof": {
            "parents": ["sky", "die"],
            "table": dict.fromkeys(itertools.product(["rain", "clear", "snow"], [-1, 2]), 0.4),
        },
        "die": {"p": {-1: 0.5, 2: 0.5}, "absent": None},
        "count": {"equals": "die + wet + roof"},
        "slip": {"noisy_and": {"wet": 0.5, "count > 1": 0.8}},
    },
}


def net(**variables):
    return simmel.load({"kind": "net", "variables": variables})


def tables(model):
    return {node.name: (node.states, model.parents[node.name], node.table.tolist()) for node in model.graph.nodes}


def assert_same_posteriors(found, expected, tolerance):
    assert list(found) == list(expected)
    for name, shares in expected.items():
        assert found[name] == pytest.approx(shares, abs=tolerance)


def meaning(cell):
    text = str(cell).lower()
    truths = {"yes": 1, "true": 1, "no": 0, "false": 0}
    return truths.get(text, text) if text[0].isalpha() else float(text)


def tally(rows):
    found = Counter()
    for row in rows:
        cells = frozenset((key, meaning(cell)) for key, cell in row.items() if key != "count" and cell != "")
        found[cells] += float(row.get("count", 1))
    return found


@pytest.mark.parametrize("ending", [".toml", ".json"])
@pytest.mark.parametrize("name", [name for name, path in example_paths().items() if path.suffix == ".toml"])
def test_an_example_keeps_its_content_and_gains_a_format(tmp_path, name, ending):
    simmel.save(simmel.example(name), path := tmp_path / f"model{ending}")
    content = (tomllib if ending == ".toml" else json).loads(path.read_text(encoding="utf-8"))
    expected = tomllib.loads(example_path(name).read_text(encoding="utf-8")) | {"format": 1}
    if isinstance(expected.get("data"), str):  # a saved theory holds its table, so that it opens in any folder
        lines = example_path(name).with_name(expected.pop("data")).read_text(encoding="utf-8").splitlines()
        saved = [{key: row[key] for key in row.keys() - {"scene", "clip"}} for row in content.pop("data")]
        assert tally(saved) == tally(csv.DictReader(lines))
    if "scene" in expected:  # that of a theory of forces is written as a whole scene
        expected["scene"] = {"kind": "scene", "gravity": [0, 0], "solver": "exact"} | expected["scene"]
    assert content == expected


@pytest.mark.parametrize("ending", ENDINGS)
def test_tables_keep_every_digit(tmp_path, ending):
    rows = np.random.default_rng(0).dirichlet([0.05] * 7, (7, 3))
    model = net(
        A={"states": list("abcdefg"), "p": rows[0, 0]},
        B={"states": [3, 1, 2], "p": [0.333, 0.333, 0.333]},
        C={"states": list("tuvwxyz"), "parents": ["A", "B"], "table": rows},
    )
    simmel.save(model, tmp_path / f"net{ending}")
    assert tables(simmel.load(tmp_path / f"net{ending}")) == tables(model)


@pytest.mark.parametrize("name", ["asia.bif", "child.bif", "alarm.bif", "hepar2.bif.gz", "link.bif.gz"])
def test_published_nets_survive_every_format_in_turn(shared, tmp_path, name):
    model = original = simmel.load(shared / "networks" / name)
    for ending in ENDINGS:
        write(model, tmp_path / f"net{ending}")
        model = simmel.load(tmp_path / f"net{ending}")
    assert tables(model) == tables(original)


@pytest.mark.parametrize("ending", ENDINGS)
def test_every_mechanism_keeps_its_predictions(tmp_path, ending):
    model = simmel.load(MIXED)
    notes = write(model, tmp_path / f"net{ending}")
    again = simmel.load(tmp_path / f"net{ending}")
    assert len(notes) == ("bif" in ending)
    assert (again.target, again.description.description) == (MIXED["target"], MIXED["description"])
    assert [again.states(name) for name in model.parents] == [model.states(name) for name in model.parents]
    for question in ({"see": {"slip": True}}, {"remove": "sky", "see": {model.target: True}}):
        assert_same_posteriors(*(simmel.infer(one, **question).posterior for one in (again, model)), 1e-14)


def test_pyagrum_reads_what_is_written(tmp_path):
    write(model := simmel.load(MIXED), tmp_path / "net.bif")
    theirs, ours = pyagrum.loadBN(str(tmp_path / "net.bif")), simmel.infer(model, see={"slip": True}).posterior
    posteriors = {name: pyagrum.getPosterior(theirs, target=name, evs={"slip": "true"}).tolist() for name in ours}
    labelled = {name: dict(zip(theirs.variable(name).labels(), posteriors[name], strict=True)) for name in ours}
    assert_same_posteriors(labelled, ours, 1e-6)  # it reads single precision


def test_a_flattened_mechanism_no_longer_settles_counterfactuals_and_the_user_is_told(tmp_path):
    with pytest.warns(UserWarning, match="'B', 'C' are flattened.*no longer settle counterfactuals"):
        simmel.save(simmel.example("diamond"), tmp_path / "net.bif")
    with pytest.raises(NotIdentifiedError):
        simmel.counterfactual(simmel.load(tmp_path / "net.bif"), "B", see={"A": True, "B": True}, remove="A")


def test_flattened_equations_lose_nothing(tmp_path):
    simmel.save(simmel.example("rocks"), tmp_path / "net.bif")
    both = (simmel.example("rocks"), simmel.load(tmp_path / "net.bif"))
    before, after = (simmel.explain(model, see={"suzy_throws": True, "billy_throws": True}) for model in both)
    assert after.causes == before.causes


def test_parameters_fractions_and_odd_names_are_reported(tmp_path):
    variables = {"A": {"p": "k"}, "half": {"equals": "A / 2"}}
    model = simmel.load({"kind": "net", "parameters": {"k": 0.2}, "target": "half > k", "variables": variables})
    notes = write(model, tmp_path / "net.bif")
    assert all(word in note for word, note in zip(["'k'", "fractions", "left out", "pyAgrum"], notes, strict=True))
    assert simmel.predict(simmel.load(tmp_path / "net.bif"), "half").distribution == {"0.0": 0.8, "0.5": 0.2}


@pytest.mark.parametrize("state", ["very high", "a,b", "a;", "{", 'say"', "a|b", "a//b", "a/*b", ""])
def test_a_name_that_bif_cannot_hold_is_refused_and_the_old_file_stays(tmp_path, state):
    (path := tmp_path / "net.bif").write_text("old")
    model = net(A={"states": [state, "other"], "p": [0.5, 0.5]}, B={"parents": ["A"], "table": np.array([0.1, 0.2])})
    with pytest.raises(SimmelError, match=r"variables\.A: BIF cannot hold"):
        simmel.save(model, path)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]
    simmel.save(model, tmp_path / "net.toml")
    assert tables(simmel.load(tmp_path / "net.toml")) == tables(model)


@pytest.mark.parametrize("count", [17, 200])
def test_a_mechanism_too_large_to_flatten_is_refused(tmp_path, count):
    causes = {f"c{index}": {"p": 0.1} for index in range(count)}
    with pytest.raises(SimmelError, match=r"effect has .* parents.*save it as TOML or JSON"):
        simmel.save(net(**causes, effect={"noisy_or": dict.fromkeys(causes, 0.5)}), tmp_path / "net.bif")


def test_what_cannot_be_saved(tmp_path):
    with pytest.raises(SimmelError, match="BIF holds only nets"):
        simmel.save(simmel.example("chain"), tmp_path / "clip.bif")
    with pytest.raises(SimmelError, match="only a net, a scene, an agent or a theory"):
        simmel.save({"kind": "net"}, tmp_path / "net.toml")


@pytest.mark.parametrize("in_a_file", [True, False])
def test_a_scene_keeps_its_recording_in_another_folder(tmp_path, monkeypatch, in_a_file):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "elsewhere").mkdir()
    frames = simmel.simulate(simmel.example("chain")).trajectory
    frames.to_csv("frames.csv", index=False)
    content = tomllib.loads(example_path("chain").read_text(encoding="utf-8"))
    scene = simmel.load(content | {"recording": "frames.csv" if in_a_file else frames})
    simmel.save(scene, "elsewhere/clip.toml")
    again = simmel.load("elsewhere/clip.toml")
    np.testing.assert_array_equal(again.recording.tracks["E"].states, scene.recording.tracks["E"].states)
