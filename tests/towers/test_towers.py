"""Statics, features, random towers and the commands."""

import json
import math

import pytest
from typer.testing import CliRunner

import simmel
from simmel import SimmelError, towers
from simmel.cli.app import app
from tests.towers.building import STANDS, stack

dimensions = pytest.mark.parametrize("dimension", [2, 3])


@dimensions
@pytest.mark.parametrize("shift", [-0.01, 0.02])
def test_the_harmonic_stack_is_on_the_edge(dimension, shift):
    xs = [0, *(sum(1 / (2 * k) for k in range(first, 5)) + shift for first in (4, 3, 2, 1))]
    assert towers.margin(stack(xs, dimension)) == pytest.approx(min(-shift, 0), abs=1e-9)


def test_the_margin_past_a_corner_is_the_distance_to_it():
    assert towers.margin(simmel.example("tower-3d")) == pytest.approx(-math.hypot(0.075, 0.075))


def test_statics_refuses_a_bridge():
    with pytest.raises(SimmelError, match="beam rests on left and black"):
        towers.margin(simmel.example("jenga"))


@dimensions
@pytest.mark.parametrize("stable", [True, False])
def test_random_towers_do_what_statics_says(dimension, stable):
    for seed in range(6):
        scene = towers.random_tower(7, dimension, stable=stable, noise=0, seed=seed)
        assert (towers.margin(scene) > 0) == stable
        assert simmel.predict(scene).probability == (not stable)


@dimensions
def test_a_random_pile_is_a_heap_at_rest(dimension):
    pile = towers.random_pile(8, dimension, noise=0, seed=3)
    assert simmel.predict(pile, "count_moved(0.01)").mean == 0
    assert max(block["carried"] for block in towers.block_features(pile).values()) > 0


def test_features():
    scene = simmel.example("tower")
    expected = {"blocks": 6, "height": 3.5, "top_heaviness": 10.75 / 21, "lean": 2.15 / 6, "overhang": 0.65}
    assert towers.features(scene) == pytest.approx(expected)
    blocks = towers.block_features(simmel.example("jenga"))
    assert [blocks["bystander"][name] for name in ("higher", "carried")] == [5, 0]
    assert blocks["black"]["carried"] == 3


def test_falls_agrees_with_predict_on_any_number_of_workers():
    scene = simmel.example("tower")
    answer, other = (towers.falls(scene, samples=300, workers=workers) for workers in (1, 2))
    assert answer.to_dict() == other.to_dict()
    assert answer["b3"] == simmel.predict(scene, "fell(b3)", samples=300).probability
    assert answer.count.mean == pytest.approx(simmel.predict(scene, "count_fell()", samples=300).mean)
    assert 0.3 < answer.probability < 0.8 and answer.direction == 0 and towers.margin(scene) > 0


def test_commands(tmp_path):
    def run(*words):
        result = CliRunner().invoke(app, list(map(str, words)), catch_exceptions=False)
        assert result.exit_code == 0
        return result.stdout

    run("tower", file := tmp_path / "t.toml", "--blocks", 4, "--stable", "--noise", 0, "--seed", 2)
    assert simmel.load(file).description == towers.random_tower(4, stable=True, noise=0, seed=2).description
    found = json.loads(run("falls", file, "--remove", "b3", "--json", "--plot", tmp_path / "falls.png"))
    assert found["blocks"]["b4"] == 1 and (tmp_path / "falls.png").stat().st_size
    assert json.loads(run("responsibility", file, "--candidate", "b1", "--json"))["responsibility"] == {"b1": 1}


@pytest.mark.parametrize(
    ("ask", "message"),
    [
        (lambda: towers.random_tower(0), "blocks"),
        (lambda: towers.random_tower(3, 4), "dimension"),
        (lambda: towers.random_tower(spread=1), "spread"),
        (lambda: towers.random_tower(2, stable=False), "none of 200"),
        (lambda: towers.random_pile(noise=-1), "noise"),
        (lambda: towers.falls(simmel.example("chain")), "gravity"),
        (lambda: towers.features(simmel.example("sprinkler")), "expected a scene"),
        (lambda: towers.falls(simmel.example("jenga"), into="belo"), "below"),
        (lambda: towers.responsibility(stack(STANDS), "b9"), "candidates"),
        (lambda: stack(STANDS, jolt={"speed": -1}), r"jolt\.speed"),
        (lambda: stack(STANDS, jolt={"speed": 1}, gravity=[0, 0]), "jolt: needs gravity"),
    ],
)
def test_bad_input(ask, message):
    with pytest.raises(SimmelError, match=message):
        ask()
