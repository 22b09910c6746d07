"""The particle filter against a Kalman filter and the batch posterior, and its surprise at impossible clips."""

import json

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

import simmel
from simmel.cli.app import app

FLIGHT = {
    "kind": "scene",
    "duration": 2,
    "gravity": [0, -10],
    "noise": {"position": 1, "velocity": 2},
    "senses": {"position": 0.3},
    "bodies": {"ball": {"circle": 1, "position": [0, 0], "velocity": [3, 10]}},
}
TIMES = np.arange(1, 41) / 10
MASS = {"B.x@0.5": 4, "B.x@1.5": 5, "B.x@2": 6, "B.x@3": 8, "A.x@2.5": 1.5}


def kalman(mean, covariance, times, seen, sd, pull=0.0, drift=0.0):
    """Place and speed along one axis. `drift` is the variance that the speed gains in a second."""
    for dt, place in zip(np.diff(times, prepend=0), seen, strict=True):
        step = np.array([[1, dt], [0, 1]])
        mean = step @ mean + pull * np.array([dt * dt / 2, dt])
        covariance = step @ covariance @ step.T + drift * np.array([[dt**3 / 3, dt**2 / 2], [dt**2 / 2, dt]])
        spread, miss = covariance[0, 0] + sd**2, place - mean[0]
        gain = covariance[:, 0] / spread
        mean, covariance = mean + gain * miss, covariance - np.outer(gain, covariance[0])
        yield mean[0], covariance[0, 0] ** 0.5, (miss**2 / spread + np.log(spread / sd**2)) / 2


def assert_follows(answer, expected):
    means, sds, surprises = np.array(list(expected)).T
    place = answer.places["ball.y"]
    assert np.abs((place["mean"][1:] - means) / sds).max() < 0.2
    assert place["sd"][1:] == pytest.approx(sds, rel=0.12)
    assert answer.surprise[1:] == pytest.approx(surprises, abs=0.15, rel=0.1)
    assert not answer.violations


@pytest.mark.parametrize("sd", [0.3, 0.003])
def test_free_flight_is_a_kalman_filter(sd):
    times = np.linspace(0.113, 1.9, 12)
    seen = 0.7 + 12 * times - 5 * times**2 + np.random.default_rng(0).normal(0, sd, 12)
    scene, track = simmel.load(FLIGHT | {"senses": {"position": sd}, "step": 0.002}), {"time": times, "y": seen}
    answer = simmel.infer(scene, see={"track": track | {"body": ["ball"] * 12}}, particles=3000)
    assert_follows(answer, kalman(np.array([0, 10]), np.diag([1, 4]), times, seen, sd, pull=-10))


def test_a_drifting_heading_is_a_kalman_filter_with_process_noise():
    ball, times = {"circle": 1, "position": [0, 0], "velocity": [20, 0]}, TIMES[1:20:2]
    scene = simmel.load(FLIGHT | {"gravity": [0, 0], "noise": {"heading": 4}, "bodies": {"ball": ball}})
    seen = np.sin(times) * times / 2 + np.random.default_rng(1).normal(0, 0.3, 10)
    answer = simmel.infer(scene, see={f"ball.y@{t}": y for t, y in zip(times, seen, strict=True)}, particles=4000)
    assert_follows(answer, kalman(np.zeros(2), np.zeros((2, 2)), times, seen, 0.3, drift=(20 * np.radians(4)) ** 2))


def test_belief_about_mass_moves_at_the_collision_and_ends_at_the_batch_posterior():
    scene = simmel.example("unfolding-mass")
    answer, batch = simmel.infer(scene, see=MASS, particles=4000), simmel.infer(scene, see=MASS, samples=4000)["B.mass"]
    assert answer["B.mass"].mean == pytest.approx(batch.mean, abs=0.15 * batch.sd)
    assert answer["B.mass"].credible_interval == pytest.approx(batch.credible_interval, rel=0.06)
    low, high = (answer.timeline["B.mass"][end] for end in ("low", "high"))
    assert (low[1], high[1]) == pytest.approx(np.exp([-1.96, 1.96]), rel=0.15)
    assert high[-1] - low[-1] < (high[1] - low[1]) / 4


def test_each_moment_is_the_batch_posterior_of_the_evidence_so_far():
    content = simmel.example("unfolding-mass").stage.content | {"noise": {}, "senses": {"position": 0.8}}
    scene = simmel.load(content | {"priors": {"B.mass": {"values": [0.5, 2, 4], "weights": [3, 1, 1]}}})
    answer, in_order = simmel.infer(scene, see=MASS, particles=6000), sorted(MASS, key=lambda key: key[4:])
    for count in range(len(MASS) + 1):
        exact = simmel.infer(scene, see={key: MASS[key] for key in in_order[:count]}).posterior["B.mass"]
        assert {value: own[count] for value, own in answer.timeline["B.mass"].items()} == pytest.approx(exact, abs=0.03)


def test_a_hidden_ball_is_followed_behind_the_screen():
    scene = simmel.example("occluded-ball")
    track = simmel.simulate(scene, frames=26).trajectory[["time", "body", "x", "y"]].query("time < 2.2")
    answer = simmel.infer(scene, ["ball.heading", "upper"], {"track": track}, particles=2000)
    batch = simmel.infer(scene, ["ball.heading", "upper"], {"track": track})
    assert answer["ball.heading"].mean == pytest.approx(batch["ball.heading"].mean, abs=0.3 * batch["ball.heading"].sd)
    assert answer["upper"].probability == pytest.approx(batch["upper"].probability, abs=0.06)
    place = answer.places["ball.y"]
    assert place["low"][-1] < track["y"].iloc[-1] < place["high"][-1]
    assert place["sd"][-1] > 2 * place["sd"][5]


def test_few_particles_vary_as_their_errors_say():
    scene = simmel.example("unfolding-mass")
    few, many = ([simmel.infer(scene, see=MASS, particles=n, seed=s)["B.mass"] for s in range(12)] for n in (4, 400))
    assert np.std([own.mean for own in few]) > 3 * (spread := np.std([own.mean for own in many]))
    assert spread / 2 < np.mean([own.standard_error for own in many]) < 3 * spread
    again = simmel.infer(scene, see=MASS, particles=5000, workers=2).to_dict()
    assert again == simmel.infer(scene, see=MASS, particles=5000, workers=1).to_dict()


def watched(scene, x, seed=0):
    errors = np.random.default_rng(seed).normal(0, 4, (2, len(x)))
    track = pd.DataFrame({"time": TIMES, "body": "ball", "x": x + errors[0], "y": 100 + errors[1] + 0 * x})
    return simmel.infer(scene, see={"track": track}, particles=300, seed=seed)


THROUGH = 50 + 180 * TIMES
BOUNCING = 425 - abs(THROUGH - 425)


@pytest.mark.parametrize("screen", [True, False])
def test_passing_through_a_wall_is_surprising_and_bouncing_is_not(screen):
    content = simmel.example("solid-wall").stage.content | ({} if screen else {"regions": {}})
    scene, open_scene = simmel.load(content), simmel.load(content | {"bodies": {"ball": content["bodies"]["ball"]}})
    impossible = watched(scene, THROUGH)
    assert max(impossible.surprise) > 50 and 2.1 <= impossible.violations[0]["time"] <= 2.8
    assert max(impossible.surprise[:21]) < 8 and max(impossible.surprise[-8:]) < 8
    for possible in (watched(scene, BOUNCING), watched(open_scene, THROUGH)):
        assert max(possible.surprise) < 8 and not possible.violations


@pytest.mark.parametrize("screen", [True, False])
def test_vanishing_is_surprising_once(screen):
    scene = simmel.load(simmel.example("solid-wall").stage.content | ({} if screen else {"regions": {}}))
    answer = watched(scene, np.where(TIMES < 1.65, BOUNCING, np.nan))
    assert [own["what"] for own in answer.violations] == ["ball has vanished"]
    assert (2.6 <= answer.violations[0]["time"] <= 3.3) if screen else answer.violations[0]["time"] == 1.7
    assert max(answer.surprise) > 12 and answer.surprise[-1] == 0
    assert answer.posterior["present(ball)"]["false"] == 1 and answer.places["ball.x"]["mean"][-1] is None


def test_the_command_line(tmp_path):
    pd.DataFrame({"time": TIMES, "body": "ball", "x": THROUGH, "y": 100})[::4].to_csv(track := tmp_path / "seen.csv")
    words = ["infer", "solid-wall", "--see", f"track={track}", "--particles", "50", "--json"]
    facts = json.loads(CliRunner().invoke(app, words, catch_exceptions=False).stdout)
    assert len(facts["times"]) == len(facts["surprise"]) == len(facts["timeline"]["present(ball)"]["true"]) == 11
    assert facts["violations"] and (facts["method"], facts["samples"]) == ("particle filter", 50)


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("sprinkler", {"particles": 5}, "no clip to follow"),
        ("unfolding-mass", {"particles": 5}, "needs evidence"),
        ("unfolding-mass", {"particles": 0, "see": MASS}, "particles: must be"),
        ("unfolding-mass", {"moves": 1, "see": MASS}, "give particles too"),
        ("unfolding-mass", {"particles": 5, "see": {"C.x@1": 1}}, "unknown body 'C'"),
        ("unfolding-mass", {"particles": 10**5, "see": {f"A.x@{t / 50}": 1 for t in range(99)}}, "limit"),
        ("heavier-colour", {"particles": 5}, "earlier trials"),
    ],
)
def test_bad_input_is_refused(name, options, message):
    with pytest.raises(simmel.SimmelError, match=message):
        simmel.infer(simmel.example(name), **options)


def test_a_block_that_slides_to_rest_tells_its_friction_and_surprises_by_moving_again():
    bodies = {
        "floor": {"box": [40, 1], "position": [0, -0.5], "fixed": True},
        "block": {"box": [1, 0.5], "position": [0, 0.25], "velocity": [4, 0]},
    }
    content = {"kind": "scene", "duration": 3, "gravity": [0, -10], "bodies": bodies, "senses": {"position": 0.05}}
    scene = simmel.load(content | {"priors": {"material.friction": {"uniform": [0.2, 0.8]}}})
    see = {"block.x@0.5": 1.5, "block.x@1": 2, "block.x@2": 2, "block.x@2.5": 5, "block.x@3": 5}
    answer = simmel.infer(scene, see=see, particles=100)
    assert answer["material.friction"].mean == pytest.approx(0.4, abs=0.02)
    assert [own["time"] for own in answer.violations] == [2.5]
