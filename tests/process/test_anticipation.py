"""Predictions from every moment against closed forms and single predictions; the accumulator against enumeration."""

import itertools

import numpy as np
import pytest
from scipy.stats import norm

import simmel
from simmel import process

BALL = {"circle": 1, "position": [0, 0], "velocity": [10, 1]}
FREE = {"kind": "scene", "duration": 3, "gravity": [0, 0], "bodies": {"ball": BALL}}


def test_doubt_shrinks_as_the_end_nears():
    scene = simmel.load(FREE | {"noise": {"position": 0.5, "velocity": 1}})
    answer = process.anticipate(scene, "ball.y > 2.5", every=0.25, samples=4000)
    assert answer.times == pytest.approx(np.arange(13) / 4)
    assert answer["ball.y > 2.5"] == pytest.approx(norm.cdf(0.5 / np.hypot(0.5, 3 - answer.times)), abs=0.03)
    ahead = process.anticipate(scene, "ball.y > 2.5", every=0.25, horizon=1, samples=4000)
    assert ahead["ball.y > 2.5"] == pytest.approx(norm.cdf((ahead.times - 1.5) / np.hypot(0.5, 1)), abs=0.03)


def test_each_moment_is_a_prediction_from_the_state_then():
    scene = simmel.example("red-green")
    answer = process.anticipate(scene, ["red_first", "green_first"], every=0.8, until=3.2, horizon=8, samples=3000)
    clip = simmel.simulate(scene, do={"step": 0.05})
    for moment, frame in enumerate(range(0, 65, 16)):
        do = {"ball.position": clip.positions[frame, 0], "ball.velocity": clip.velocities[frame, 0]}
        for target, curve in answer.probabilities.items():
            assert curve[moment] == pytest.approx(
                simmel.predict(scene, target, do=do, samples=3000).probability, abs=0.05
            )


def test_what_has_happened_stays_so_and_workers_do_not_matter():
    scene = simmel.load(FREE | {"noise": {"direction": 40}, "regions": {"spot": {"circle": 1, "position": [10, 1]}}})
    one, two = (process.anticipate(scene, "entered(ball, spot)", samples=400, workers=count) for count in (1, 2))
    assert one.to_dict() == two.to_dict()
    curve = one["entered(ball, spot)"]
    assert curve[0] == pytest.approx(2 * norm.cdf(np.degrees(np.arcsin(2 / 101**0.5)) / 40) - 1, abs=0.07)
    assert (curve[9:] == 1).all()


def test_a_recording_is_the_clip():
    times = np.arange(31) / 10
    recording = {"time": times, "body": ["ball"] * 31, "x": 10 * times, "y": np.minimum(times, 2 - times)}
    answer = process.anticipate(simmel.load(FREE | {"recording": recording}), "ball.y > 0", every=0.3)
    assert answer["ball.y > 0"].tolist() == [1] * 4 + [0] * 7
    assert answer.to_dict()["method"] == "exact"


def test_a_tower_is_anticipated_by_the_stepped_solver():
    bodies = {
        "floor": {"box": [20, 1], "position": [0, -0.5], "fixed": True},
        "base": {"box": [1, 1], "position": [0, 0.5], "fixed": True},
        "top": {"box": [1, 0.5], "position": [0.56, 1.25], "noise": {"position": [0.08, 0]}},
    }
    scene = simmel.load({"kind": "scene", "duration": 2, "gravity": [0, -10], "bodies": bodies})
    curve = process.anticipate(scene, "fell(top)", every=0.5, horizon=3, samples=200)["fell(top)"]
    assert curve[0] == pytest.approx(norm.cdf(0.06 / 0.08), abs=0.1) and curve[-1] == 1


@pytest.mark.parametrize(("leak", "threshold", "within"), [(0, 2, 1e-12), (1, 1, 1e-12), (0.3, 1.13, 0.02)])
def test_the_accumulator_against_every_sequence_of_samples(leak, threshold, within):
    chances = np.random.default_rng(0).dirichlet([2, 1, 1], 7)
    picks = np.array(list(itertools.product(range(3), repeat=7)))
    weights, evidence, wanted = chances[np.arange(7), picks].prod(axis=1), 0, []
    for sample in np.array([1, -1, 0])[picks].T:
        evidence = (1 - leak) * evidence + sample
        wanted.append([weights @ (evidence >= threshold), weights @ (evidence <= -threshold)])
    assert process.accumulate(*chances.T[:2], leak, threshold) == pytest.approx(np.transpose(wanted), abs=within)


def test_spread_thresholds_are_a_mixture_of_people():
    first, thresholds = np.linspace(0.2, 0.9, 30), 1.5 * np.exp(0.6 * norm.ppf((np.arange(200) + 0.5) / 200))
    each = [process.accumulate(first, 1 - first, 0.2, threshold) for threshold in thresholds]
    assert process.accumulate(first, 1 - first, 0.2, 1.5, 0.6) == pytest.approx(np.mean(each, axis=0), abs=0.01)


def test_a_lag_has_its_delay_and_blur():
    pulse = np.arange(60) == 5
    assert process.lagged(pulse, 0.1, 0.25)[7:9] == pytest.approx([0.5, 0.5])
    late, times = process.lagged(pulse, 0.1, 2, 0.4), np.arange(-5, 55) / 10
    assert (late.sum(), late @ times, late @ (times - 2) ** 2) == pytest.approx((1, 2, 0.16), rel=0.01)
    assert not process.lagged(pulse, 0.1, 0.1, 1)[:5].any()


@pytest.mark.parametrize(
    ("ask", "message"),
    [
        (lambda scene: process.anticipate(scene, "ball.x"), "not true or false"),
        (lambda scene: process.anticipate(scene, every=1e-5), "limit is 2,000"),
        (lambda scene: process.anticipate(scene, until=99), "until: must be"),
        (lambda scene: process.anticipate(scene, horizon=0), "horizon: must be"),
        (lambda scene: process.anticipate(scene, ["ball.x > 0", "ball.y > 0"], samples=1).holding(1), "exclude"),
        (lambda scene: process.anticipate(scene, samples=1).holding(1, leak=2), "leak: must be"),
        (lambda _: process.anticipate(simmel.example("occluded-ball")), "infer with particles"),
        (lambda _: process.anticipate(simmel.example("sprinkler")), "needs a scene"),
    ],
)
def test_bad_input_is_refused(ask, message):
    with pytest.raises(simmel.SimmelError, match=message):
        ask(simmel.example("red-green"))
