"""Designs on families whose right answers are known from geometry."""

import csv
import json

import numpy as np
import pytest
from scipy.stats import norm

import simmel
from simmel import SimmelError

BALL = {"circle": 1, "position": [0, 0], "velocity": [10, 0]}
SHOT = {
    "kind": "scene",
    "duration": 1,
    "gravity": [0, 0],
    "noise": {"position": 1},
    "material": {"friction": 0, "restitution": 1},
    "bodies": {"A": BALL},
    "target": "A.y > 0",
}
CHANCE = {"p": {"query": "predict"}}


def design(**more):
    options = {key: more.pop(key) for key in ("out", "workers", "seed") if key in more}
    content = {"model": SHOT, "count": 5, "candidates": 60, "vary": {"A.y": {"uniform": [-3, 3]}}, "measures": CHANCE}
    return simmel.design(content | more, **{"workers": 1} | options)


def test_a_spread_hits_the_quantiles_of_the_noise():
    rows = design(spread={"measure": "p", "range": [0.1, 0.9]}, count=4, candidates=100).rows
    assert norm.cdf([row["A.y"] for row in rows]) == pytest.approx(np.linspace(0.1, 0.9, 4), abs=0.04)


def test_the_greatest_disagreement_is_where_calculus_puts_it():
    rivals = CHANCE | {"wide": {"query": "predict", "set": {"noise.position": 3}}}
    best = design(measures=rivals, maximize="p - wide", count=1, vary={"A.y": {"uniform": [-6, 6]}}).rows[0]
    assert best["A.y"] == pytest.approx(np.sqrt(9 * np.log(3) / 4), abs=0.4)


def test_outcomes_that_flip_under_jitter_are_rejected():
    near = {"vary": {"A.y": [-0.5, -0.001, 0.001, 0.5]}, "count": 2}
    assert sorted(row["A.y"] for row in design(**near).rows) == [-0.5, 0.5]
    with pytest.raises(SimmelError, match=r"found 2 of the 3.*flips under jitter"):
        design(**near | {"count": 3})
    assert len(design(**near | {"count": 4, "jitter": 0}).rows) == 4


def test_pairs_move_alike_and_differ_in_their_counterfactuals():
    measures = {"whether": {"query": "explain", "read": "whether"}}
    vary = {"A.x": {"uniform": [490, 500]}, "brick.y": {"uniform": [100, 500]}}
    found = design(
        model="brick", vary=vary, measures=measures, count=1, pairs={"vary": ["brick.y"], "differ": "whether"}
    )
    low, high = found.models.values()
    assert np.array_equal(simmel.simulate(low).positions, simmel.simulate(high).positions)
    assert simmel.explain(high, seed=9)["A"]["whether"] > 0.45 + simmel.explain(low, seed=9)["A"]["whether"]


def test_maps_are_scattered_and_walked(tmp_path):
    agent = {"kind": "agent", "map": "A...B\n.....\n..S..", "goals": ["A", "B"]}
    measures = {"goal": {"query": "infer"}}
    found = design(model=agent, vary={}, scatter={"A": 1, "#": 2}, walk=2, measures=measures, require="goal.A > 0.7")
    found.save(tmp_path / "maps")
    for row in found.rows:
        saved = simmel.load(tmp_path / "maps" / f"{row['item']}.toml")
        assert [saved.content["map"].count(c) for c in "AB#S"] == [1, 1, 2, 1] and len(saved.path) == 2
        assert simmel.infer(saved).posterior["goal"]["A"] == pytest.approx(row["goal.A"]) and row["goal.A"] > 0.7
    assert {line["answer"] for line in found.questions} == {"A"}
    found.plot(tmp_path / "maps.png")


def test_the_folder_holds_stimuli_a_table_and_questions(tmp_path):
    design(out=tmp_path / "set", require=["outcome", "p > 0.7"], measures={"p": {"ask": "Will it end above the line?"}})
    with (tmp_path / "set" / "design.csv").open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    lines = [json.loads(line) for line in (tmp_path / "set" / "questions.jsonl").read_text().splitlines()]
    assert len(rows) == len(lines) == 5
    for row, line in zip(rows, lines, strict=True):
        assert (line["prompt"], line["answer"]) == ("Will it end above the line?", "true")
        assert line["values"]["true"] == pytest.approx(norm.cdf(float(row["A.y"])), abs=0.05)
        assert simmel.predict(simmel.load(line["stimulus"]), seed=line["seed"]).probability == line["values"]["true"]
    with pytest.raises(SimmelError, match="not an empty folder"):
        design(out=tmp_path / "set")


def test_workers_change_nothing():
    one, two = (design(spread="p", candidates=24, workers=workers).to_dict() for workers in (1, 2))
    assert one == two != design(spread="p", candidates=24, seed=1).to_dict()


@pytest.mark.parametrize(
    ("more", "message"),
    [
        ({"vary": {"A.why": [1]}}, "none of 30 candidates.*why"),
        ({"vary": {"A.y": 3}}, "vary.A.y"),
        ({"vary": {}}, "nothing varies"),
        ({"require": ["q > 0"]}, "measure 'q'"),
        ({"require": ["p > 2"]}, "found 0 of the 5.*60: not p > 2"),
        ({"spread": "p", "maximize": "p"}, "choose one"),
        ({"measures": {"p": {"query": "predikt"}}, "maximize": "p"}, "predikt.*predict"),
        ({"pairs": {"vary": ["A.x"], "differ": "p"}}, "pairs.vary"),
        ({"scatter": {"#": 1}}, "need an agent"),
        ({"cuont": 3}, "cuont.*count"),
    ],
)
def test_bad_designs_name_their_fault(more, message):
    with pytest.raises(SimmelError, match=message):
        design(**more)


def test_saved_stimuli_still_find_their_recording(tmp_path):
    simmel.simulate(simmel.load(SHOT)).trajectory.to_csv(tmp_path / "seen.csv", index=False)
    (tmp_path / "shot.json").write_text(json.dumps(SHOT | {"recording": "seen.csv"}))
    design(model=str(tmp_path / "shot.json"), vary={"noise.heading": [1, 2]}, count=1, out=tmp_path / "out")
    assert simmel.load(tmp_path / "out" / "item01.toml").recording
    assert {path.name for path in tmp_path.iterdir()} == {"seen.csv", "shot.json", "out"}
