"""Choosing a simulation by its cost, and the examples of rules, felt forces and motor control."""

import itertools

import numpy as np
import pytest
from scipy.stats import binom, norm

import simmel
from simmel import process


def glide(**more):
    """The ball's centre is in the goal once it has gone 4, which it does in time if its speed is over 1."""
    bodies = {
        "ball": {"circle": 0.1, "position": [0, 0], "velocity": [1, 0]},
        "idle": {"circle": 1, "position": [0, 9]},
    }
    regions = {"goal": {"box": [100, 1], "position": [54, 0], "by": "centre"}}
    usual = {"kind": "scene", "duration": 4, "gravity": [0, 0], "target": "entered(ball, goal)"}
    return simmel.load(
        usual | {"bodies": bodies, "regions": regions, "priors": {"ball.vx": {"uniform": [0, 4]}}} | more
    )


@pytest.mark.parametrize(("cost", "length"), [(1e-3, 4), (0.02, None)])
def test_a_rollout_is_as_long_as_it_pays_to_be(cost, length):
    """Stopping at t misses the speeds from 1 to 4 / t. So the last second gains 1 / 12, and a guess is right 3 in 4."""
    answer = process.economize(glide(), cost=cost, steps=[0.1], samples=2000)
    for way in answer.tried:
        assert way.accuracy == pytest.approx(1 - (4 / way.setting.length - 1) / 4 if way.k else 0.75, abs=0.03)
    assert answer.best.k == bool(length)
    assert not length or answer.best.setting == (length, 0.1, ("idle",))


def test_a_rollout_stops_once_little_is_left_to_happen():
    fast = glide(priors={"ball.vx": {"values": [0.5, 1.1, 3], "weights": [50, 1, 49]}})
    assert process.economize(fast, cost=3e-3, steps=[0.1]).best.setting.length == 2


def test_more_rollouts_average_noise_away_as_the_binomial_says():
    answer = process.economize(
        glide(noise={"velocity": [1, 0]}), cost=0, steps=[1], lengths=[4], objects=[], samples=3000
    )
    right = norm.cdf(np.abs(np.linspace(0, 4, 2001) - 1))
    expected = {k: binom.sf(k // 2, k, right).mean() for k in (1, 3, 5, 7)} | {0: 0.75}
    assert {way.k: way.accuracy for way in answer.tried} == pytest.approx(expected, abs=0.02)


def test_only_the_ball_in_the_way_is_worth_simulating():
    answer = process.economize(simmel.example("crowded-table"), samples=150)
    assert set(answer.best.setting.without) == {"behind", "corner"}
    assert answer.best.value > max(answer.full.value, answer.guess.value) + 0.1


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"target": "ball.x"}, "not true or false"),
        ({"lengths": [5]}, "lengths: .* at most 4"),
        ({"steps": np.arange(1, 12) / 100}, "steps: must be from 1 to 10"),
        ({"objects": "idel"}, "objects: unknown body 'idel'"),
        ({"samples": 100_001}, "samples"),
        ({"scene": glide(priors={})}, "priors: must say which questions"),
    ],
)
def test_refusals(arguments, message):
    with pytest.raises(simmel.SimmelError, match=message):
        process.economize(**{"scene": glide()} | arguments)


def problem(*numbers):
    return dict(zip(("left_weight", "left_peg", "right_weight", "right_peg"), numbers, strict=True))


@pytest.mark.parametrize(
    ("numbers", "right"),
    [
        pytest.param((2, 3, 2, 3), [1, 1, 1, 1], id="balance"),
        pytest.param((3, 2, 2, 2), [1, 1, 1, 1], id="weight"),
        pytest.param((2, 1, 2, 3), [0, 1, 1, 1], id="distance"),
        pytest.param((5, 2, 2, 3), [1, 1, None, 1], id="conflict, won by weight"),
        pytest.param((3, 1, 2, 4), [0, 0, None, 1], id="conflict, won by distance"),
        pytest.param((4, 1, 2, 2), [0, 0, None, 1], id="conflict, in balance"),
    ],
)
def test_each_balance_rule_is_right_on_its_own_kinds_of_problem(numbers, right):
    """The engine says what happens, and None stands for a guess."""
    content = simmel.example("balance-beam").stage.content
    bodies = {name: {**body, "noise": None} for name, body in content["bodies"].items()}
    beam = simmel.load(content | {"bodies": bodies, "parameters": problem(*numbers)})
    truth, *said = (next(iter(simmel.predict(beam, own).distribution)) for own in ["goes_down", *RULES])
    assert [None if own == "guess" else own == truth for own in said] == right


RULES = [f"rule_{number}" for number in range(1, 5)]


def test_felt_forces_depend_on_who_was_moving_and_real_ones_do_not():
    model, found = simmel.example("felt-forces"), {}
    for speeds in ((4, 0), (2, 2), (0, 4)):
        do = {"a_speed": speeds[0], "b_speed": speeds[1], "B.mass": 3}
        assert [simmel.predict(model, own, do=do).mean for own in ("on_A", "on_B")] == pytest.approx([2 * 0.75 * 4] * 2)
        found[speeds] = simmel.predict(model, do=do).mean
    assert list(found.values()) == pytest.approx([6 * 0.7, 0, -6 * 0.7])


def test_the_reaching_hand_is_believed_to_be_where_batch_conditioning_puts_it():
    start, blurs, tremors = 0.8, [0.5, -1, 0.2], [1.0, -0.4]
    do = {"start": start, **{f"blur({i})": v for i, v in enumerate(blurs)}}
    do |= {f"tremor({i})": v for i, v in enumerate(tremors)} | {"moves": 3, "tremor(2)": 0}
    names = [f"{key}({i})" for key in ("seen", "command", "belief") for i in range(3)]
    seen, commands, beliefs = np.reshape(
        [simmel.predict(simmel.example("reaching"), n, do=do).mean for n in names], (3, 3)
    )
    moved = np.array([0, *itertools.accumulate(commands[:2])])
    covariance = 1 + 0.3**2 * np.minimum.outer(range(3), range(3))
    posterior = moved[2] + covariance[2] @ np.linalg.solve(covariance + 0.5**2 * np.eye(3), seen - moved)
    assert beliefs[2] == pytest.approx(posterior)
    options = np.linspace(-5, 5, 10_001)
    assert commands[2] == pytest.approx(
        options[((posterior + options - 10) ** 2 + 0.5 * options**2).argmin()], abs=1e-3
    )


def test_in_the_dark_the_errors_of_a_reach_add_up():
    dark, lit = (simmel.predict(simmel.example("reaching"), do={"sight": sd}, samples=4000).sd for sd in (1e4, 0.5))
    assert dark == pytest.approx(np.sqrt(1 + 5 * 0.3**2), rel=0.04) and lit < dark / 2
