"""Removal, jolts, bumps and the aspects of causation, in stacks."""

import math

import pytest

import simmel
from simmel import Intervention, SimmelError, towers
from tests.towers.building import STANDS, TOPPLES, stack

dimensions = pytest.mark.parametrize("dimension", [2, 3])


def blurred(dimension, sd=0.05):
    return {"position": [*[sd] * (dimension - 1), 0]}


@dimensions
def test_a_bearing_block_is_a_cause_of_standing_and_the_top_one_is_not(dimension):
    answer = simmel.explain(stack(STANDS, dimension, noise=blurred(dimension)), "count_fell() == 0", samples=32)
    assert [answer[f"b{i}"]["whether"] for i in range(4)] == [1, 1, 1, 0]
    assert answer["b3"]["score"] == 0 < answer["b2"]["score"] < answer["b0"]["score"]


@dimensions
def test_a_separate_tower_has_no_part_in_a_collapse(dimension):
    scene = stack(TOPPLES, dimension, noise=blurred(dimension))
    answer = simmel.explain(scene, "fell(b5)", candidates=["b2", "far0", "far1"], samples=32)
    assert (answer["b2"]["difference"], answer["b2"]["how"]) == (1, 1)
    assert [answer[far][aspect] for far in ("far0", "far1") for aspect in ("score", "how", "whether")] == [0] * 6


def test_noise_spreads_through_a_stack_across_a_hairs_gap_but_not_through_the_floor():
    scene = simmel.load(stack(STANDS, noise=blurred(2)).stage.edited({"b3.y": 1.76}).content)
    spread = {b: simmel.counterfactual(scene, f"{b}.x", remove="b2", samples=200).sd for b in ("b0", "b3", "far1")}
    assert spread == pytest.approx({"b0": 0.05, "b3": 0.05, "far1": 0}, abs=0.01)


def test_influence_travels_along_a_spring_which_can_itself_be_removed():
    tie = {"tie": {"bodies": ["b3", "far1"], "stiffness": 0.01}}
    scene = stack(STANDS, noise=blurred(2), springs=tie)
    assert simmel.counterfactual(scene, "far1.x", remove="b0", samples=200).sd == pytest.approx(0.05, abs=0.01)
    pulled = stack(STANDS, springs={"tie": tie["tie"] | {"stiffness": 2, "length": 1}})
    assert simmel.predict(pulled, "fell(b3)").probability == 1
    assert simmel.explain(pulled, "fell(b3)", candidates="tie", alternatives=[])["tie"]["whether"] == 1


@dimensions
def test_a_late_removal_wakes_the_stack(dimension):
    late = Intervention(remove="b2", time=2.8)
    drop = simmel.counterfactual(stack(STANDS, dimension), "dropped(b3)", do=late).mean
    assert drop == pytest.approx(10 * 0.2**2 / 2, abs=0.01)


def test_a_late_removal_of_a_counterweight_starts_a_slow_fall():
    scene = stack([0, 0.502, 0.2], duration=6)
    assert simmel.predict(scene, "fell(b1)").probability == 0
    assert simmel.counterfactual(scene, "fell(b1)", do=Intervention(remove="b2", time=2)).probability == 1


@dimensions
def test_a_push_is_a_cause(dimension):
    level = [0] * (dimension - 1)
    pushes = {
        "shove": {"bodies": ["b3"], "velocity": [5, *level], "time": 1},
        "idle": {"bodies": ["far1", "far0"], "velocity": [0.1, *level], "time": 0.5},
    }
    scene = stack(STANDS, dimension, pushes=pushes)
    answer = simmel.explain(scene, "fell(b3)", candidates=["shove", "idle"], alternatives=[])
    assert (answer["shove"]["score"], answer["idle"]["score"]) == pytest.approx((100, 0))
    stops = [Intervention(remove="shove", time=time) for time in (0.5, 1.5)]
    assert [simmel.counterfactual(scene, "fell(b3)", do=stop).probability for stop in stops] == [0, 1]


def test_a_bump_of_the_table_is_a_cause():
    scene = simmel.example("bumped-table")
    answer = simmel.explain(scene, candidates=["table.script", "lid"], alternatives=[])
    assert (answer["table.script"]["whether"], answer["lid"]["score"]) == (1, 0)
    assert simmel.counterfactual(scene, "table.x", remove="table.script").mean == 0
    assert simmel.counterfactual(scene, do={"bump": 0.01}).probability == 0
    with pytest.raises(SimmelError, match=r"table\.script"):
        simmel.counterfactual(scene, remove="table.scrip")


@dimensions
@pytest.mark.parametrize("time", [0, 1])
def test_a_jolt_tosses_only_what_rested_on_the_removed_block(dimension, time):
    scene = stack(STANDS, dimension, duration=time + 0.1, jolt={"speed": 3, "tilt": 30})
    up = "vy" if dimension == 2 else "vz"

    def mean(target):
        return simmel.counterfactual(scene, target, do=Intervention(remove="b1", time=time), samples=16).mean

    rise = 3 * math.cos(math.radians(30)) - 1
    assert [mean(f"{b}.{up}") for b in ("b0", "b2", "b3", "far1")] == pytest.approx([0, rise, rise, 0], abs=0.02)
    assert mean(f"sqrt(b3.speed**2 - b3.{up}**2)") == pytest.approx(1.5, abs=0.02)


def test_a_jolts_speed_has_its_prior_and_can_be_set():
    scene = stack([0, 0], duration=0.01, jolt={"speed": {"gamma": [5, 0.5]}})
    found = simmel.predict(scene, "b1.vy + 0.1", remove="b0", samples=2000)
    assert (found.mean, found.sd) == pytest.approx((2.5, 0.5 * math.sqrt(5)), abs=0.08)
    assert simmel.predict(scene, "b1.vy", {}, {"jolt.speed": 0}, "b0").mean == pytest.approx(-0.1, abs=1e-3)


def test_a_late_jolt_goes_by_where_things_are_then():
    scene = simmel.load(stack([0, 0], duration=2.1, jolt={"speed": 3}).stage.edited({"b1.y": 2}).content)
    assert simmel.counterfactual(scene, "b1.vy", remove="b0").mean == pytest.approx(0, abs=0.01)
    late = simmel.counterfactual(scene, "b1.vy", do=Intervention(remove="b0", time=2), samples=16)
    assert late.mean == pytest.approx(2, abs=0.02)


@dimensions
def test_responsibility_is_the_share_of_the_others_that_would_fall(dimension):
    answer = towers.responsibility(stack(STANDS, dimension))
    shares = {"b0": 0.6, "b1": 0.4, "b2": 0.2, "b3": 0, "far0": 0.2, "far1": 0}
    assert answer.to_dict()["responsibility"] == pytest.approx(shares)


def test_no_block_gets_credit_for_what_fell_anyway():
    assert towers.responsibility(stack(TOPPLES), "far1")["far1"] == 0
