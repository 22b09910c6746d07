"""Inference in scenes, against closed forms, brute force and simulated observers."""

import itertools
import json
import math
from statistics import NormalDist

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

import simmel
from simmel.cli.app import app
from simmel.physics.evidence import senses
from simmel.physics.outcomes.timed_states import Screening
from simmel.physics.uncertainty.chance import Chance
from tests.scenes.test_priors import collision

PHI = NormalDist().cdf
SCREEN = {"screen": {"box": [2, 4], "position": [5, 0], "occludes": True}}


def glide(prior, **more):
    bodies = {"A": {"circle": 1, "position": [0, 0], "velocity": [4, 0]}}
    return {"kind": "scene", "duration": 2, "gravity": [0, 0], "bodies": bodies, "priors": {"A.vx": prior}} | more


def drop(**more):
    bodies = {
        "ball": {"circle": 0.2, "position": [0, 5.2]},
        "floor": {"box": [9, 1], "position": [0, -0.5], "fixed": True},
    }
    return {
        "kind": "scene",
        "duration": 3.2,
        "gravity": [0, -10],
        "material": {"restitution": 0.6},
        "bodies": bodies,
    } | more


@pytest.mark.parametrize(("sd", "method"), [(1, "importance sampling"), (1e-4, "particle filter")])
def test_a_normal_prior_and_a_noisy_position_give_the_normal_posterior(sd, method):
    time, seen = 1.237, 6.0
    answer = simmel.infer(simmel.load(glide({"normal": [4, 2]}, senses={"position": sd})), see={f"A.x@{time}": seen})
    precision = 1 / 4 + time**2 / sd**2
    exact, found = NormalDist((1 + seen * time / sd**2) / precision, precision**-0.5), answer["A.vx"]
    assert answer.to_dict()["method"] == method and "warning" not in answer.to_dict()
    assert found.mean == pytest.approx(exact.mean, abs=4 * found.standard_error)
    assert found.sd == pytest.approx(exact.stdev, rel=0.15)
    interval = answer.to_dict()["credible_intervals"]["A.vx"]
    assert interval == pytest.approx([exact.inv_cdf(0.025), exact.inv_cdf(0.975)], abs=0.4 * exact.stdev)


def test_listed_priors_without_noise_are_exact():
    masses, weights = np.array([0.5, 1, 3]), np.array([1, 2, 1])
    scene = simmel.load(collision(priors={"B.mass": {"values": masses, "weights": weights}}, senses={"velocity": 1}))
    facts = simmel.infer(scene, see={"B.vx@1.5": 3}).to_dict()
    joint = weights * np.exp(-((8 / (1 + masses) - 3) ** 2) / 2)
    assert (facts["method"], facts["standard_error"]) == ("exact", 0)
    assert facts["posterior"]["B.mass"] == pytest.approx(
        dict(zip(["0.5", "1.0", "3.0"], joint / joint.sum(), strict=True))
    )
    assert simmel.predict(scene, "A.vx < -0.1").probability == pytest.approx(0.25)
    assert simmel.predict(scene, "B.vx", see={"B.mass": 3}).mean == pytest.approx(2)


@pytest.mark.parametrize(("time", "x", "vx"), [(0.505, 2.02, 4), (0.515, 2.04, 0)])
def test_a_moment_is_read_on_the_right_side_of_an_impact_in_its_tick(time, x, vx):
    scene, do = simmel.load(collision()), {"B.x": 4.04}
    assert [simmel.predict(scene, f"A.{key}@{time}", do=do).mean for key in ("x", "vx")] == pytest.approx(
        [x, vx], abs=1e-9
    )


def test_intervals_cover_the_true_values_as_often_as_they_claim():
    priors = {"B.mass": {"log_normal": [1, 0.7]}, "material.restitution": {"uniform": [0.2, 1]}}
    scene, random = simmel.load(collision(priors=priors, senses={"velocity": 0.1})), np.random.default_rng(0)
    covered, errors = [], []
    for seed in range(60):
        mass, bounce = np.exp(0.7 * random.normal()), random.uniform(0.2, 1)
        seen = np.array([1 - mass * bounce, 1 + bounce]) * 4 / (1 + mass) + 0.1 * random.normal(size=2)
        answer = simmel.infer(scene, see={"A.vx": seen[0], "B.vx": seen[1]}, seed=seed)
        for part, truth in zip(answer.parts.values(), (mass, bounce), strict=True):
            covered.append(part.credible_interval[0] <= truth <= part.credible_interval[1])
            errors.append((part.mean - truth) / part.sd)
        assert answer["B.mass"].sd < 0.2 * answer["B.mass"].mean
    assert 0.89 <= np.mean(covered) < 1  # three SDs of 120 trials
    assert np.std(errors) == pytest.approx(1, abs=0.2)


def test_rows_of_evidence_are_about_the_drawn_value_too():
    answer = simmel.infer(simmel.load(collision(priors={"A.vx": [3, 4]})), see={"B.vx": [4, 3]})
    assert answer.posterior == {"A.vx": {"3": [0, 1], "4": [1, 0]}}


def test_a_jolt_is_noise_to_the_samplers():
    def block(height):
        return {"box": [1, 1], "position": [0, height]}

    bodies = {"ground": block(-0.5) | {"fixed": True}, "low": block(0.5), "high": block(1.5)}
    content = collision(bodies=bodies, gravity=[0, -10], jolt={"speed": {"uniform": [0, 2]}})
    plain, listed = (
        simmel.predict(simmel.load(content | more), "high.y@0.1", remove="low")
        for more in ({}, {"priors": {"high.mass": [1, 2]}})
    )
    assert listed.estimate.samples and listed.sd == pytest.approx(plain.sd, rel=0.1) and plain.sd > 0.01


def test_evidence_that_no_run_comes_near_gets_a_warning():
    for prior in ([1, 2], {"uniform": [1, 2]}):
        answer = simmel.infer(simmel.load(glide(prior, senses={"position": 0.1})), see={"A.x@1": 3})
        assert "no run fits what was seen" in answer.to_dict()["warning"] and "Warning" in str(answer)


@pytest.mark.parametrize("solver", ["exact", "stepped"])
def test_impacts_come_at_the_times_of_a_bouncing_ball(solver):
    world = simmel.load(drop(solver=solver)).forecast("ball.y", {}, simmel.Intervention()).world
    times = Screening(world, lambda film: film.impacts("ball"))(Chance(0, range(1)))
    assert times[0] == pytest.approx([1, 2.2, 2.92], abs=0.02)


def test_sounds_tell_the_height_and_the_bounciness():
    priors = {"ball.y": {"uniform": [3, 7]}, "material.restitution": {"uniform": [0.4, 0.8]}}
    answer = simmel.infer(simmel.load(drop(priors=priors)), see={"heard(ball)": {"times": [1, 2.2, 2.92], "sd": 0.02}})
    for part, truth, spread in zip(answer.parts.values(), (5.2, 0.6), (0.3, 0.03), strict=True):
        assert part.credible_interval[0] < truth < part.credible_interval[1] and part.sd < spread


@pytest.mark.parametrize("times", [[], [0.5], [0.3, 0.6, 1.2]])
@pytest.mark.parametrize("lapse", [0, 0.2])
def test_the_likelihood_of_sounds_sums_over_every_matching(times, lapse):
    runs, sd, stray = [[], [0.4], [0.2, 0.7], [0.3, 0.5, 1.1]], 0.2, lapse * 0.2 * math.sqrt(2 * math.pi) / 2

    def brute_force(impacts):
        return sum(
            lapse ** (len(impacts) - count)
            * stray ** (len(times) - count)
            * math.prod((1 - lapse) * math.exp(-(((a - b) / sd) ** 2) / 2) for a, b in zip(own, sounds, strict=True))
            for count in range(4)
            for own in itertools.combinations(impacts, count)
            for sounds in itertools.combinations(times, count)
        )

    padded = np.array([[*run, *[np.inf] * (3 - len(run))] for run in runs])
    assert np.exp(senses.heard(padded, times, sd, lapse, 2)) == pytest.approx(list(map(brute_force, runs)))


def test_not_seeing_a_ball_says_that_it_is_behind_the_occluder():
    scene = simmel.load(glide({"uniform": [0, 10]}, regions=SCREEN))
    found = simmel.infer(scene, see={"hidden(A)@1": True}, samples=20_000)["A.vx"]
    assert (found.mean, found.sd, *found.credible_interval) == pytest.approx((5, 3**-0.5, 4.05, 5.95), abs=0.06)
    assert simmel.predict(scene, "4 < A.vx < 6", see={"hidden(A)@1": False}).probability == 0


def test_a_track_is_the_same_in_every_form_and_an_occluder_hides_its_rows(tmp_path):
    content = glide([3.5, 4, 4.5, 5], regions=SCREEN, senses={"position": 0.5})
    scene, columns = (
        simmel.load(content),
        {"time": [0.5, 1.1, 2], "body": ["A"] * 3, "x": [2, 5.9, 8.5], "y": [0, 0, 0]},
    )
    speeds = np.array([3.5, 4, 4.5, 5])
    joint = np.exp(-2 * ((speeds / 2 - 2) ** 2 + (2 * speeds - 8.5) ** 2)) * [
        PHI(2 * (1 - abs(1.1 * v - 5))) for v in speeds
    ]
    (tmp_path / "seen.csv").write_text("Time;Body;x;y\n0,5;A;2;0\n1,1;A;;\n2;A;8,5;0\n")
    for track in (columns, pd.DataFrame(columns), tmp_path / "seen.csv"):
        facts = json.loads(json.dumps(simmel.infer(scene, see={"track": track}).to_dict()))
        assert list(facts["posterior"]["A.vx"].values()) == pytest.approx(joint / joint.sum())
    simmel.save(scene, tmp_path / "scene.toml")
    arguments = ["infer", str(tmp_path / "scene.toml"), "--see", f"track={tmp_path / 'seen.csv'}", "--json"]
    assert json.loads(CliRunner().invoke(app, arguments).output)["posterior"] == facts["posterior"]


@pytest.mark.parametrize("trials", [2, 16])
def test_parameters_carry_over_trials_and_noise_does_not(trials):
    starts = np.linspace(-0.5, 0.5, trials).tolist()
    earlier = [{"do": {"A.x": x}, "see": {"A.x > 0": bool(n % 2)}} for n, x in enumerate(starts)]
    content = glide(None, parameters={"v": 0}, priors={"v": [-0.1, 0.2]}, noise={"position": 1}, earlier=earlier)
    content["bodies"]["A"]["velocity"] = ["v", 0]
    slow, fast = (math.prod(PHI((x + 2 * v) * (1 if n % 2 else -1)) for n, x in enumerate(starts)) for v in (-0.1, 0.2))
    found = simmel.predict(simmel.load(content), "v > 0")
    assert found.probability == pytest.approx(fast / (slow + fast), abs=3.5 * found.standard_error)
    assert found.standard_error < 0.08


def test_a_counterfactual_keeps_the_hidden_values_that_the_evidence_allows():
    scene = simmel.load(collision(priors={"B.mass": {"values": [0.5, 2, 4], "weights": [5, 3, 1]}}))
    see, do = {"A.vx < 0": True}, {"A.mass": 3}  # it bounced back, so B is one of the heavy two; 3 beats the first
    answer = simmel.counterfactual(scene, "A.vx < 0", see, do)
    assert (answer.probability, answer.actual.probability, answer.standard_error) == pytest.approx((0.25, 1, 0))
    assert simmel.explain(scene, "B.vx > 1", {"B.vx > 1": True})["A"]["whether"] == 1


def test_a_noisy_counterfactual_mixes_those_of_the_possible_clips():
    def ask(content):
        return simmel.counterfactual(simmel.load(content), "B.vx > 3", do={"A.vx": 5}, samples=4000)

    parts = [collision(noise={"velocity": [1, 0]}, priors={"B.mass": [mass]}) for mass in (1, 3)]
    mixed = ask(collision(noise={"velocity": [1, 0]}, priors={"B.mass": {"values": [1, 3], "weights": [1, 9]}}))
    assert mixed.probability == pytest.approx(np.dot([0.1, 0.9], [ask(part).probability for part in parts]), abs=0.03)


def test_a_counterfactual_keeps_a_continuous_value():
    """A.vx is uniform from 1 to 2, and was over 1.5. From x = -0.5 it ends beyond 3 only if it is over 1.75."""
    model = simmel.load(glide({"uniform": [1, 2]}))
    answer = simmel.counterfactual(model, "A.x > 3", see={"A.x > 3": True}, do={"A.x": -0.5}, samples=2000)
    assert answer.probability == pytest.approx(0.5, abs=3 * answer.to_dict()["standard_error"])
    assert 0.01 < answer.to_dict()["standard_error"] < 0.02
    assert simmel.counterfactual(model, "A.x > 3", see={"A.x > 3": True}).probability == 1


def test_a_counterfactual_refuses_evidence_that_no_drawn_clip_fits():
    model = simmel.load(glide({"uniform": [1, 2]}, senses={"position": 0.1}))
    with pytest.raises(simmel.SimmelError, match="cannot be explained"):
        simmel.counterfactual(model, "A.x > 3", see={"A.x": 6}, do={"A.y": 1}, samples=200)


def test_more_clips_than_can_be_listed_are_still_exact_without_noise():
    model = simmel.load(glide([1 + step / 400 for step in range(400)]))
    answer = simmel.counterfactual(model, "A.x > 3.001", see={"A.x > 2.999": True}, do={"A.x": -0.5})
    assert (answer.probability, answer.to_dict()["method"]) == (pytest.approx(99 / 200), "exact")


def test_each_drawn_clip_has_its_own_onset_of_noise():
    """Without B, A drifts from when they would have met. That is at (x - 2) / 4 s, and never if x is over 10."""
    bodies = {"A": {"circle": 1, "position": [0, 0], "velocity": [4, 0]}, "B": {"circle": 1, "position": [4, 0]}}
    content = {"kind": "scene", "duration": 2, "gravity": [0, 0], "bodies": bodies, "noise": {"heading": 3}}
    model = simmel.load(content | {"priors": {"B.x": {"uniform": [2, 18]}}})
    assert simmel.counterfactual(model, "A.y == 0", remove="B").probability == pytest.approx(0.5, abs=0.05)
    variance = (4 * np.radians(3)) ** 2 * (2**3 / 4) / 3 / 2  # v^2 s^2 t^3 / 3, for t uniform up to 2 in half of them
    assert simmel.counterfactual(model, "A.y", remove="B", samples=3000).sd ** 2 == pytest.approx(variance, rel=0.15)


def test_causes_under_a_continuous_prior_are_those_under_a_fine_list():
    def why(prior):
        model = simmel.load(collision(noise={"heading": 10}, priors={"B.mass": prior}))
        return simmel.explain(model, "B.x > 7", see={"B.x > 7": True}, candidates="A", samples=300)["A"]

    assert why({"uniform": [1, 3]}) == pytest.approx(why([1.1, 1.5, 2, 2.5, 2.9]), abs=0.02)


@pytest.mark.parametrize(
    ("see", "message"),
    [
        ({"A.x@3": 1}, "from 0 to the duration of 2 s"),
        ({"Q.x@1": 1}, "unknown body 'Q'"),
        ({"A.vx@1": 1}, r"never exactly 1.*\[senses\]"),
        ({"A.x@1": {"value": 1}}, "sd: is required"),
        ({"A.x@1": "far"}, "A.x@1"),
        ({"A.x > 1": {"value": 1, "sd": 1}}, "is no number"),
        ({"heard(A)": "0.5"}, "needs the SD"),
        ({"heard(A)": [0.5, 0.9]}, "all the times at once"),
        ({"heard(A)": {"times": [1, 0.5], "sd": 1}}, "in order"),
        ({"heard(B)": "1"}, "unknown movable body 'B'"),
        ({"hidden(A)@1": True}, "nothing to hide behind"),
        ({"track": {"time": [1], "body": ["A"], "vx": [1]}}, r"\[senses\] velocity"),
        ({"track": {"time": [9], "body": ["A"], "x": [1]}}, "row 0.*duration"),
        ({"track": "absent.csv"}, "absent.csv"),
        ({"A.x > 100": True}, "impossible or too rare"),
    ],
)
def test_bad_evidence_is_refused(see, message):
    with pytest.raises(simmel.SimmelError, match=message):
        simmel.infer(simmel.load(glide({"uniform": [1, 2]}, senses={"position": 1})), see=see)
