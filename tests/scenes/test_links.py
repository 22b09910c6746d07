"""Pins under noise and interventions, links that end, and pushes that come too late."""

import numpy as np
import pytest

import simmel


def pendulum(dimension=2, **more):
    """It hangs at rest, 1 below its pin."""
    shape, up = "circle" if dimension == 2 else "sphere", np.eye(dimension)[-1]
    bodies, joints = {"ball": {shape: 0.08, "position": 2 * up}}, {"string": {"bodies": ["ball"], "at": 3 * up}}
    return {"kind": "scene", "duration": 1, "gravity": -10 * up, "bodies": bodies, "joints": joints} | more


@pytest.mark.parametrize("dimension", [2, 3])
@pytest.mark.parametrize("noise", [{"position": 0.05}, {"angle": 20}], ids=["position", "angle"])
def test_a_misperceived_pendulum_gains_no_energy_from_its_pin(dimension, noise):
    model = simmel.load(pendulum(dimension, noise=noise))
    for seed in range(3):
        clip = simmel.simulate(model, noise=True, seed=seed)
        places = clip.positions[:, 0] - 3 * np.eye(dimension)[-1]
        assert np.ptp(np.linalg.norm(places, axis=1)) < 1e-3
        assert (np.square(clip.velocities[:, 0]).sum(axis=1) / 2 <= 10 * (places[0, -1] - places[:, -1]) + 1e-3).all()


@pytest.mark.parametrize("changed", ["ball", "string"])
def test_changing_a_pendulum_does_not_kick_it(changed):
    change = simmel.Intervention(change=changed)
    assert simmel.predict(simmel.load(pendulum()), "ball.speed@0.02", do=change, samples=64).mean < 0.02


def test_a_pinned_body_is_moved_later_only_if_its_pin_goes():
    model, moved = simmel.load(pendulum()), {"ball.position": [1, 3]}
    with pytest.raises(simmel.SimmelError, match="while string holds, ball can be moved only at the start"):
        simmel.predict(model, "ball.x", do=simmel.Intervention(moved, time=0.5))
    assert simmel.predict(model, "ball.x", do=simmel.Intervention(moved, "string", time=0.5)).mean == pytest.approx(1)


def test_a_push_after_the_end_is_refused_only_in_a_file():
    with pytest.raises(simmel.SimmelError, match=r"pushes\.kick\.time: the scene ends at 1 s, before 1\.5 s"):
        simmel.load(pendulum(pushes={"kick": {"velocity": [1, 0], "time": 1.5}}))
    model = simmel.load(pendulum(pushes={"kick": {"velocity": [1, 0], "time": 0.5}}))
    assert simmel.predict(model, "ball.x", do={"kick.time": 2}).mean == 0
    assert simmel.predict(model, "ball.x", do={"duration": 0.4}).mean == 0
    experiment = simmel.Experiment(model=model, items={"short": {}}, question={"target": "ball.x"})
    assert experiment("short", {"duration": 0.4})["mean"] == 0


def test_almost_finds_the_push_that_would_have_come_too_late():
    late = pendulum(pushes={"kick": {"velocity": [1, 0], "time": "when"}}, parameters={"when": 0.9})
    assert simmel.almost(simmel.load(late), "ball.vx > 0.5", quantity="when", steps=10).change == pytest.approx(
        0.1, 0.1
    )


def whirled(until, **more):
    """The ball goes round the unit circle at 1 radian a second, and then straight on."""
    ball = {"circle": 0.1, "position": [1, 0], "velocity": [0, 1], "spin": np.degrees(1)}
    joints = {"string": {"bodies": ["ball"], "at": [0, 0], "until": until}}
    return simmel.load(
        {"kind": "scene", "duration": 3, "gravity": [0, 0], "bodies": {"ball": ball}, "joints": joints} | more
    )


def test_a_link_lets_go_at_a_time_that_can_be_inferred_and_planned():
    assert simmel.predict(whirled(1), "ball.x").mean == pytest.approx(np.cos(1) - 2 * np.sin(1), abs=0.02)
    unsure = whirled(1, priors={"string.until": {"uniform": [0.1, 1.5]}}, senses={"angle": 1})
    assert simmel.infer(unsure, see={"ball.heading": 120})["string.until"].mean == pytest.approx(np.pi / 6, abs=0.01)
    times = simmel.Space(ranges={"string.until": (0.1, 1.5)})
    assert simmel.plan(whirled(1), times, "abs(ball.heading - 150)").values["string.until"] == pytest.approx(
        np.pi / 3, abs=0.01
    )


def test_letting_go_at_another_time_brings_noise_only_from_the_earlier_one():
    model = whirled(2.9, noise={"heading": 10})
    assert simmel.counterfactual(model, "ball.heading", do={"string.until": 0.3}, samples=400).sd == pytest.approx(
        10 * 2.7**0.5, rel=0.15
    )
    unseen = whirled(2, noise={"position": 0.1})
    assert simmel.counterfactual(unseen, "ball.x", do={"string.until": 1}).sd == 0
    assert simmel.counterfactual(unseen, "ball.x", do={"string.at": [0, 0.1]}, samples=64).sd > 0.01
