"""Envisionments against hand-worked cases, and against numerical runs of systems that fit them."""

import itertools
import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import simmel
from simmel import SimmelError


def model(quantities, processes, **more):
    return simmel.load({"kind": "qualitative", "quantities": quantities, "processes": processes} | more)


def tank(start=("empty", "full"), **more):
    return {"landmarks": ["empty", "full"], "start": start} | more


TWELVE = {f"q{i}": tank() for i in range(12)}


def bath(shower=(), leak=(), **more):
    processes = {"shower": {"increases": ["level"], **dict(shower)}, "leak": {"decreases": ["level"], **dict(leak)}}
    return model({"level": tank()}, processes, **more)


def test_the_pot_has_one_future():
    pot = simmel.example("pot")
    states = simmel.envision(pot).states
    assert [state["next"] for state in states] == [[1], [2], [3], [4], []]
    assert [simmel.envision(pot, t).verdict for t in ("boiling", "water == empty", "heat < room")] == [
        "must",
        "must",
        "cannot",
    ]
    assert simmel.envision(pot, do={"stove": False}).verdict == simmel.envision(pot, "not boiling").verdict == "cannot"


def test_a_bath_with_steady_rates_never_turns_back():
    states = simmel.envision(bath()).states
    ways = [
        (s["quantities"]["level"]["direction"], states[n]["quantities"]["level"]) for s in states for n in s["next"]
    ]
    assert ways == [
        ("rising", {"value": "at full", "direction": "held"}),
        ("falling", {"value": "at empty", "direction": "held"}),
    ]


def test_knowing_which_is_stronger_settles_it():
    assert simmel.envision(bath(shower={"stronger_than": ["leak"]}), "level == full").verdict == "must"
    assert simmel.envision(bath(leak={"stronger_than": ["shower"]}), "level == full").verdict == "cannot"


def test_a_swing_goes_round_for_ever():
    scale = {"landmarks": ["below", "zero", "above"]}
    processes = {
        "out": {"when": "v > zero", "increases": ["x"]},
        "back": {"when": "v < zero", "decreases": ["x"]},
        "pull": {"when": "x > zero", "decreases": ["v"]},
        "push": {"when": "x < zero", "increases": ["v"]},
    }
    quantities = {"x": scale | {"start": ["zero", "above"]}, "v": scale | {"start": "zero"}}
    swing = model(quantities, processes, facts={"lit": 0.25})
    answer = simmel.envision(swing, "x < zero and v > zero", do={"lit": False})
    assert (len(answer.states), answer.verdict) == (8, "must")
    assert not any(state["can_last"] for state in answer.states)
    assert simmel.predict(swing, "lit and x < zero").probability == pytest.approx(0.25)


def test_branches_are_weighed_as_by_hand():
    uncertain = bath(leak={"when": "not plugged"}, facts={"plugged": 0.5}, outcomes={"filled": "level == full"})
    assert simmel.predict(uncertain, "filled").probability == pytest.approx(0.5 + 0.5 / 3)
    assert simmel.infer(uncertain, see={"filled": True}).posterior["plugged"]["true"] == pytest.approx(0.75)
    assert simmel.plan(uncertain, [{"plugged": False}, {"plugged": True}], "not filled").to_dict()["expected_loss"] == 0
    race = model({"a": tank(), "b": tank()}, {"fill": {"increases": ["a", "b"]}})
    assert simmel.predict(race, "a == full and b < full").probability == pytest.approx(1 / 3)


TWO_TANKS = model(
    {
        "a": tank(),
        "b": tank(),
        "both": {"landmarks": ["below", "above"], "start": ["below", "above"]} | {"rises_with": ["a", "b"]},
    },
    {
        "tap": {"increases": ["a"]},
        "flow": {"decreases": ["a"], "increases": ["b"], "rises_with": ["a"]},
        "leak": {"decreases": ["b"], "rises_with": ["b"]},
    },
)
TANK_STATES = simmel.envision(TWO_TANKS).states


def spelled(level, net):
    value = "at full" if level == 1 else "at empty" if level == 0 else "between empty and full"
    held = (level == 1 and net > 0) or (level == 0 and net < 0)
    return {"value": value, "direction": "held" if held else "rising" if net > 0 else "falling"}


@settings(max_examples=40, derandomize=True, deadline=None)
@given(st.integers(0, 2**32))
def test_a_real_system_follows_a_path_of_the_graph(seed):
    tap, base, slope, drip, gush, *levels = np.random.default_rng(seed).uniform(0.05, 0.95, 7)
    seen = []
    for _ in range(1500):
        flow = base / 2 + slope * levels[0]
        nets = tap - flow, flow - drip / 2 - gush * levels[1]
        seen.append(dict(zip("ab", map(spelled, levels, nets), strict=True)))
        levels = [min(1, max(0, level + 0.004 * net)) for level, net in zip(levels, nets, strict=True)]

    possible = {number for number, state in enumerate(TANK_STATES) if state["start"]}
    for now, _ in itertools.groupby(seen):
        possible = {n for n in possible if now.items() <= TANK_STATES[n]["quantities"].items()}
        assert possible, now
        for _ in range(3):  # a step can pass over an instant, and over a turn of the sum
            possible |= {following for number in possible for following in TANK_STATES[number]["next"]}


def test_it_is_plain_data_and_can_be_saved(tmp_path):
    simmel.save(TWO_TANKS, tmp_path / "tanks.toml")
    facts = simmel.envision(simmel.load(tmp_path / "tanks.toml")).to_dict()
    assert json.loads(json.dumps(facts))["states"] == TANK_STATES


@pytest.mark.parametrize(
    ("ask", "message"),
    [
        (lambda: bath(leak={"when": "level > emty"}), "processes.leak.when.*emty.*empty"),
        (lambda: bath(leak={"when": "level > 0.5"}), "landmark"),
        (lambda: bath(leak={"when": "level"}), "has no number"),
        (lambda: bath(leak={"when": "rising(level)"}), "means nothing here"),
        (lambda: bath(leak={"rises_with": ["levl"]}), "levl.*level"),
        (lambda: bath({"stronger_than": ["leak"]}, {"stronger_than": ["shower"]}), "circle"),
        (lambda: bath(outcomes={"a": "a"}), "outcomes.a"),
        (lambda: model({"a": tank(rises_with=["b"]), "b": tank(rises_with=["a"])}, {}), "circle"),
        (lambda: model({"a": {"landmarks": ["x", "y", "z"], "start": ["x", "z"]}}, {}), "next to each other"),
        (lambda: model({"a": tank(), "b": tank(rises_with=["a"])}, {"p": {"increases": ["b"]}}), "only one"),
        (lambda: simmel.envision(bath(), remove="lek"), "lek.*leak"),
        (lambda: simmel.envision(bath(), do={"level": "ful"}), "ful.*full"),
        (lambda: simmel.predict(bath(), "leak", see={"leak": False}), "see"),
        (lambda: simmel.explain(bath(), "leak"), "envision"),
        (lambda: simmel.envision(simmel.example("fire")), "qualitative"),
        (
            lambda: simmel.envision(
                model({f"q{i}": tank() for i in range(13)}, {"p": {"increases": [f"q{i}" for i in range(13)]}})
            ),
            "13 quantities",
        ),
        (lambda: simmel.envision(model(TWELVE, {"p": {"increases": list(TWELVE)}})), "300,000 transitions"),
    ],
)
def test_bad_input_names_its_cause(ask, message):
    with pytest.raises(SimmelError, match=message):
        ask()
