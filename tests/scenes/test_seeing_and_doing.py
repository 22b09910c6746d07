import copy
import math

import pytest
from scipy.stats import norm

import simmel
from simmel import Intervention, SimmelError
from tests.scenes.building import ball, chain, scene, summary, wall

SCATTERED = scene({"A": ball(0)}, noise={"position": [10, 0]})
ROLLING = scene(
    {"A": ball(0, vx="pace"), "B": ball(0, 100), "end": wall(1000, 0, 20, 100)},
    parameters={"pace": 100},
    regions={"goal": {"circle": 5, "position": [0, -500]}},
    teleports={"hole": {"circle": 5, "position": [0, 500], "exit": [0, 700]}},
    outcomes={"far": "A.x > 4.5 * pace"},
)


def test_seeing_conditions():
    answer = simmel.predict(SCATTERED, "A.x", see={"A.x > 0": True}, samples=20_000)
    assert answer.mean == pytest.approx(10 * math.sqrt(2 / math.pi), abs=4 * answer.standard_error)
    assert answer.to_dict()["effective_samples"] == pytest.approx(10_000, rel=0.03)


def test_rows_of_evidence_are_answered_as_each_would_be_alone():
    rows = simmel.predict(SCATTERED, "A.x > 10", see={"A.x > 0": [True, False, True], "A.x < 20": True})
    alone = simmel.predict(SCATTERED, "A.x > 10", see={"A.x > 0": True, "A.x < 20": True}).probability
    assert rows.to_dict()["distribution"]["true"] == rows[True] == [alone, 0, alone]
    assert alone == pytest.approx((norm.cdf(2) - norm.cdf(1)) / (norm.cdf(2) - 0.5), abs=0.07)
    assert str(rows).count("A.x > 0=") == 3


def test_predict_sees_after_doing_and_counterfactual_before():
    assert simmel.predict(ROLLING, "A.x", see={"A.x": 200}, do={"pace": 50}).mean == pytest.approx(200)
    assert simmel.counterfactual(ROLLING, "A.x", see={"A.x": 400}, do={"pace": 50}).mean == pytest.approx(200)
    with pytest.raises(SimmelError, match="contradicts the actual clip"):
        simmel.counterfactual(ROLLING, "A.x", see={"A.x": 200}, do={"pace": 50})


@pytest.mark.parametrize(
    ("see", "message"),
    [({"A.x > 500": True}, "too rare"), ({"A.x": 3}, "see a comparison"), ({"A.x > 0": "yes"}, "true or false")],
)
def test_unusable_evidence(see, message):
    with pytest.raises(SimmelError, match=message):
        simmel.predict(SCATTERED, "A.x", see=see)


@pytest.mark.parametrize(
    ("do", "target", "expected"),
    [
        ({"pace": 50}, "A.x", 200),
        ({"A.velocity": [0, -10]}, "A.y", -40),
        ({"A.vy": "-pace", "pace": 10}, "A.x - A.y", 80),
        ({"A.position": [5, 0]}, "A.x", 405),
        ({"A.y": 7, "A.x": 1}, "A.x + A.y", 408),
        ({"A.speed": 10}, "A.x", 40),
        ({"A.speed": 10, "A.heading": -90}, "A.y", -40),
        ({"B.speed": 10, "B.heading": 90}, "B.y", 140),
        ({"A.speed": 10, "A.velocity": [0, -1]}, "A.y", -40),
        ({"A.x": 5, "A.position": [0, -20]}, "A.x + A.y", 385),
        ({"A.radius": 20, "end.x": 230}, "A.x", 0),
        ({"end.box": [1580, 20]}, "A.x", 0),
        ({"A.mass": 3, "B.mass": 1, "B.position": [120, 0]}, "B.vx", 150),
        ({"A.density": 2}, "A.mass / B.mass", 2),
        ({"B.fixed": True, "B.position": [120, 0]}, "A.x", -200),
        ({"A.damping": 1}, "A.x", 100 * (1 - math.exp(-4))),
        ({"material.restitution": 0.5, "end.x": 120}, "A.vx", -50),
        ({"duration": 1}, "A.x", 100),
        ({"gravity": [0, -1]}, "A.y", -8),
        ({"goal.position": [115, 0]}, "min(time_entered(A, goal), 4)", 1),
        ({"hole.position": [115, 0], "hole.exit": [0, 300]}, "A.y", 300),
        ({"far": True}, "far + 1", 2),
    ],
    ids=str,
)
@pytest.mark.parametrize("query", [simmel.predict, simmel.counterfactual])
def test_do(query, do, target, expected):
    assert query(ROLLING, target, do=do).mean == pytest.approx(expected, abs=1e-4)


def test_a_target_with_no_actual_value_says_which_world_lacks_it():
    with pytest.raises(SimmelError, match=r"in the actual world: .* never came"):
        simmel.counterfactual(ROLLING, "time_entered(A, goal)", do={"goal.position": [115, 0]})


def test_do_sets_noise():
    spreads = [
        simmel.predict(ROLLING, target, do={"noise.position": 3, "B.noise.position": 6}, samples=5000).sd
        for target in ("A.y", "B.y")
    ]
    assert spreads == pytest.approx([3, 6], rel=0.05)


@pytest.mark.parametrize(
    ("do", "message"),
    [
        ({"A.velocty": [1, 0]}, r"did you mean 'A\.velocity'"),
        ({"A.radius": 0}, "greater than 0"),
        ({"A.position": 5, "A.x": 1}, "two numbers"),
        ({"A.noise": 5, "A.noise.heading": 1}, "table"),
        ({"A.mass": 5, "A.density": 1}, "both"),
        ({"A.position": [0, 100]}, "overlap"),
        ({"B.heading": 90}, "at rest"),
        ({"end.vx": 1}, "fixed"),
        ({"pace": math.nan}, "finite"),
        ({"far": math.nan}, "far: .*finite"),
        ({"noise.headng": 1}, "did you mean 'heading'"),
        (Intervention({"pace": 1}, time=4), "ends at 4 s"),
        (Intervention({"A.speed": 1}, time=1), "only at the start"),
        (Intervention({"duration": 2}, time=1), "only at the start"),
        (Intervention({"A.mass": 1}, noise={"A.mass": 1}), "cannot be noisy"),
    ],
    ids=str,
)
def test_impossible_do(do, message):
    with pytest.raises(SimmelError, match=message):
        simmel.predict(ROLLING, "A.x", do=do)


@pytest.mark.parametrize(
    ("intervention", "expected"),
    [
        (Intervention({"A.vx": -50}, time=1), -50),
        (Intervention({"A.vx": -50}, time=1.013), 101.3 - 50 * 2.987),
        (Intervention({"A.position": [0, 0]}, time=3), 100),
        (Intervention({"end.x": 320}, time=2), 200),
        (Intervention({"end.x": 120}, time=2), 400),
    ],
    ids=str,
)
def test_timed_interventions_act_at_the_nearest_step(intervention, expected):
    step = simmel.simulate(ROLLING).to_dict()["step"]
    assert simmel.counterfactual(ROLLING, "A.x", do=intervention).mean == pytest.approx(expected, abs=150 * step / 2)


def test_removing_a_body_after_it_has_acted_changes_nothing():
    model = simmel.load(chain())
    early, late = (simmel.counterfactual(model, "E.x", do=Intervention(remove="B", time=time)) for time in (0.7, 0.9))
    assert summary(early) == pytest.approx((200, 0)) and summary(late) == pytest.approx((440, 0))


@pytest.mark.parametrize(("time", "sd"), [(0, 20), (3, 5)])
def test_an_interventions_own_noise(time, sd):
    shove = Intervention({"A.velocity": [100, 0]}, time=time, noise={"A.velocity": [5, 0]})
    assert summary(simmel.counterfactual(ROLLING, "A.x", do=shove, samples=5000)) == pytest.approx((400, sd), rel=0.04)
    assert summary(simmel.counterfactual(ROLLING, "A.y", do=shove)) == (0, 0)


def test_a_scene_is_independent_of_the_mapping_that_it_came_from():
    content = chain()
    original, model = copy.deepcopy(content), simmel.load(content)
    simmel.predict(model, do={"A.x": 90, "noise.heading": 1, "through": True})
    assert content == original
    content["bodies"]["B"]["velocity"][0] = 0
    assert simmel.counterfactual(model, do={"Z.x": 5}).probability == 1
