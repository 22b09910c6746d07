"""Each shipped clip shows the pattern that Gerstenberg and Tenenbaum (2017) state for its case; so do nets."""

import functools
import tomllib
from pathlib import Path

import numpy as np
import pytest

import simmel
from simmel.examples import example_path, example_paths

CLIPS = [
    "clear-cause",
    "close-call",
    "no-difference",
    "prevention",
    "brick",
    "teleport",
    "chain",
    "preemption",
    "double-prevention",
    "joint-causation",
    "overdetermination",
]
HIGH, LOW = 0.85, 0.15

seeds = pytest.mark.parametrize("seed", [0, 1, 2, 3])
clips = pytest.mark.parametrize("name", CLIPS)


def content(name):
    return tomllib.loads(example_path(name).read_text(encoding="utf-8"))


@functools.cache
def judged(name, seed):
    return simmel.explain(simmel.example(name), seed=seed)


def meetings(scene):
    return [(event.first, event.second) for event in simmel.simulate(scene).tracks.events]


def assert_same_events(one, other):
    one, other = simmel.simulate(one), simmel.simulate(other)
    assert one.event_pairs.tolist() == other.event_pairs.tolist()
    np.testing.assert_allclose(one.event_times, other.event_times, atol=1e-6)
    np.testing.assert_allclose(one.positions[-1], other.positions[-1], atol=1e-4)


@seeds
def test_judgments_follow_how_clearly_the_ball_would_have_missed(seed):
    clear, close, none = (judged(name, seed)["A"] for name in ("clear-cause", "close-call", "no-difference"))
    assert clear["whether"] > HIGH
    assert 0.3 < close["whether"] < 0.7
    assert none["whether"] < LOW
    assert clear["score"] - 10 > close["score"] > none["score"] + 10


@seeds
def test_a_ball_prevents_what_would_have_happened_without_it(seed):
    answer = judged("prevention", seed)
    assert answer.verb == "prevented"
    assert answer["A"]["whether"] > HIGH


@seeds
def test_an_untouched_brick_decides_the_verdict(seed):
    aside = content("brick")
    aside["bodies"]["brick"]["position"] = [650, 480]
    assert_same_events(simmel.example("brick"), simmel.load(aside))
    assert judged("brick", seed)["A"]["whether"] > HIGH
    assert simmel.explain(simmel.load(aside), seed=seed)["A"]["whether"] < LOW


@seeds
def test_an_unused_teleport_decides_the_verdict(seed):
    without = content("teleport")
    del without["teleports"]
    assert_same_events(simmel.example("teleport"), simmel.load(without))
    assert judged("teleport", seed)["A"]["whether"] < LOW
    assert simmel.explain(simmel.load(without), seed=seed)["A"]["whether"] > HIGH


def test_the_brick_and_the_teleport_can_be_changed_by_intervention():
    brick, teleport = simmel.example("brick"), simmel.example("teleport")
    assert simmel.counterfactual(brick, remove="A", do={"brick.position": [650, 480]}).probability > HIGH
    assert simmel.counterfactual(teleport, remove=["A", "portal"]).probability < LOW


@seeds
def test_in_a_chain_the_first_ball_is_necessary_and_sufficient_and_the_second_only_a_how_cause(seed):
    assert meetings(simmel.example("chain")) == [("A", "B"), ("A", "E")]
    a, b = (judged("chain", seed)[ball] for ball in "AB")
    assert min(a["difference"], a["how"], b["difference"], b["how"], b["whether"], b["sufficient"]) > HIGH
    assert max(a["whether"], a["sufficient"]) < LOW
    assert b["score"] - 30 > a["score"] > 20


@seeds
def test_the_preempting_ball_is_a_robust_cause_and_the_preempted_ball_none(seed):
    a, b = (judged("preemption", seed)[ball] for ball in "AB")
    assert max(a["whether"], b["whether"]) < LOW
    assert min(a["how"], a["sufficient"], a["robust"]) > HIGH
    assert a["robust"] > judged("chain", seed)["B"]["robust"] + 0.3
    assert a["score"] > 50
    assert b["score"] == 0


@seeds
def test_a_double_preventer_is_a_whether_cause_but_no_how_cause(seed):
    assert not any("E" in pair for pair in meetings(simmel.example("double-prevention")))
    a, b = (judged("double-prevention", seed)[ball] for ball in "AB")
    assert b["whether"] > HIGH
    assert b["how"] == 0
    assert a["score"] == 0
    assert 20 < b["score"] < judged("chain", seed)["B"]["score"] - 20


@seeds
@pytest.mark.parametrize("ball", "AB")
def test_joint_and_overdetermining_causes_score_alike_for_opposite_reasons(seed, ball):
    joint, over = judged("joint-causation", seed)[ball], judged("overdetermination", seed)[ball]
    assert min(joint["how"], joint["whether"], over["how"], over["sufficient"]) > HIGH
    assert max(joint["sufficient"], over["whether"]) < LOW
    assert joint["score"] == pytest.approx(over["score"], abs=5)


@clips
def test_the_outcome_survives_a_jitter_of_half_a_pixel(name):
    jittered = content(name) | {"noise": {"position": 0.5}}
    assert simmel.predict(simmel.load(jittered))["false" if name == "prevention" else "true"] > 0.99


@clips
@pytest.mark.parametrize("velocity", [[0, 0], [0, 300]], ids=["at rest", "bouncing"])
@pytest.mark.parametrize("definition", ["2017", "2021"])
def test_an_untouched_bystander_scores_exactly_zero(name, velocity, definition):
    crowded = content(name)
    crowded["bodies"]["Z"] = {"circle": 30, "position": [400, 760], "velocity": velocity}
    crowded["bodies"]["lid"] = {"box": [800, 20], "position": [400, 900], "fixed": True}
    scene = simmel.load(crowded)
    assert {first if second == "Z" else second for first, second in meetings(scene) if "Z" in (first, second)} == (
        {"top", "lid"} if any(velocity) else set()
    )
    bystander = simmel.explain(scene, candidates="Z", definition=definition, samples=64)["Z"]
    assert bystander["score"] == bystander["difference"] == bystander["whether"] == bystander["how"] == 0


@pytest.mark.parametrize("velocity", [[0, 0], [-120, -60]], ids=["at rest", "bouncing"])
def test_a_bystander_on_the_table_scores_exactly_zero(velocity):
    crowded = content("chain")
    crowded["bodies"]["Z"] = {"circle": 30, "position": [720, 90], "velocity": velocity}
    answer = simmel.explain(simmel.load(crowded))
    assert answer["Z"]["score"] == 0
    assert answer["B"]["score"] > 80


def test_every_example_has_a_row_in_the_manual():
    page = (Path(__file__).parents[1] / "docs" / "examples.md").read_text(encoding="utf-8")
    assert [name for name in example_paths() if f"| `{name}` |" not in page] == []


def test_seeing_the_sprinkler_tells_against_rain_but_turning_it_on_does_not():
    net, on = simmel.example("sprinkler"), {"sprinkler": True}
    dry = 0.4 * 0.81 / (0.4 * 0.81 + 0.6 * 0.05)
    assert simmel.predict(net, see=on).probability == pytest.approx(dry * 0.05 + (1 - dry) * 0.6)
    assert simmel.predict(net, do=on).probability == pytest.approx(0.4 * 0.05 + 0.6 * 0.6)


def test_the_prisoner_dies_without_either_rifleman_yet_both_are_causes():
    net, dead = simmel.example("firing-squad"), {"dead": True}
    assert simmel.counterfactual(net, see=dead, remove="A").probability == 1
    assert simmel.predict(net, see={"A": False}).probability == 0
    why = simmel.explain(net, see=dead, candidates=["A", "B"], alternatives=["A", "B"])
    assert why["A"] == why["B"]
    assert (why["A"]["whether"], why["A"]["sufficient"], why["A"]["difference"]) == (0, 1, 1)


def test_suzy_shatters_the_bottle_and_billy_does_not():
    throws = ["suzy_throws", "billy_throws"]
    why = simmel.explain(simmel.example("rocks"), None, dict.fromkeys(throws, True), throws, throws)
    assert why["suzy_throws"]["whether"] == why["billy_throws"]["score"] == 0
    assert why["suzy_throws"]["score"] > 50


def test_in_the_diamond_seeing_doing_and_imagining_all_differ():
    net, no_b = simmel.example("diamond"), {"B": False}
    assert simmel.predict(net, see=no_b).probability == pytest.approx(0.9 * 0.09 / 0.99)
    assert simmel.predict(net, do=no_b).probability == pytest.approx(0.45)
    p_d = 0.5 * (1 - 0.09 * 0.1) + 0.5 * 0.1
    assert simmel.counterfactual(net, see={"D": True}, do=no_b).probability == pytest.approx(0.45 / p_d)
