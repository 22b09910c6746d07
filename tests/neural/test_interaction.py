"""An interaction network against closed forms and against the engine, in scenes that it was not trained on."""

import math
import pickle

import numpy as np
import pytest

import simmel
from simmel.core.interventions import NOTHING
from simmel.research.editing import edited

FLOOR = {"box": [200, 2], "position": [0, -1], "fixed": True}
PAIR = {
    "A": {"circle": 1, "position": [0, 0], "velocity": [4, 0], "mass": 1},
    "B": {"circle": 1, "position": [4.03, 0], "mass": 1},
}
GATE = {"gate": {"box": [2, 4], "position": [7, 0], "by": "centre"}}


def scene(bodies=PAIR, **more):
    usual = {"kind": "scene", "duration": 2, "gravity": [0, 0], "material": {"friction": 0, "restitution": 1}}
    return simmel.load(usual | {"bodies": bodies} | more)


def test_it_beats_constant_velocity_with_more_bodies_than_it_was_trained_on(reports):
    report = reports["dynamics"]
    assert [test["bodies"] for test in report["tests"]] == [3, 6, 9] and report["bodies"] == 3
    assert report["beats_constant_velocity"] and "constant velocity" in reports["dynamics_table"]
    for test in report["tests"]:
        assert test["network"][-1] < test["constant_velocity"][-1] / 4


def test_it_follows_the_engine_among_eight_discs_in_other_units(dynamics):
    random, table = np.random.default_rng(5), simmel.example("billiards").stage.content
    walls = {name: body for name, body in table["bodies"].items() if body.get("fixed")}
    discs = {
        f"d{n}": {
            "circle": 40,
            "position": [130 + 180 * (n % 4), 200 + 200 * (n // 4)],
            "velocity": random.normal(0, 200, 2),
        }
        for n in range(8)
    }
    crowd = scene(walls | discs, duration=1)
    true, learned = simmel.simulate(crowd), simmel.simulate(dynamics.on(crowd))
    error = np.linalg.norm(learned.positions[-1] - true.positions[-1], axis=1).mean()
    straight = np.linalg.norm(true.positions[0] + true.velocities[0] - true.positions[-1], axis=1).mean()
    assert len(true.event_times) > 4 and error < straight / 10


@pytest.mark.parametrize(("mass", "bounce"), [(1, 1), (3, 0.5), (0.3, 0)])
def test_a_head_on_collision_has_the_closed_form(dynamics, mass, bounce):
    clip = simmel.simulate(dynamics.on(scene()), {"B.mass": mass, "material.restitution": bounce})
    assert clip.velocities[-1, :, 0] == pytest.approx(
        np.array([1 - mass * bounce, 1 + bounce]) * 4 / (1 + mass), abs=0.15
    )
    assert not clip.velocities[..., 1].any()
    assert clip.event_pairs[0].tolist() == ["A", "B"] and clip.event_times[0] == pytest.approx(2.03 / 4)


def test_it_has_learned_gravity_and_damping(dynamics):
    ball = {"A": {"circle": 10, "position": [0, 0], "velocity": [4, 0]}}
    assert simmel.predict(dynamics.on(scene(ball, gravity=[0, -10])), "A.y").mean == pytest.approx(-20, rel=0.02)
    slowed = simmel.predict(dynamics.on(scene(ball)), "A.x", do={"A.damping": 0.5})
    assert slowed.mean == pytest.approx(8 * (1 - math.exp(-1)), rel=0.02)


def test_a_sliding_disc_comes_to_roll_at_two_thirds_of_its_speed(dynamics):
    bodies = {"A": {"circle": 5, "position": [0, 5], "velocity": [6, 0]}, "floor": FLOOR}
    final = simmel.simulate(dynamics.on(scene(bodies, gravity=[0, -10], material={"friction": 0.5}))).to_dict()[
        "final"
    ]["A"]
    assert (final["vx"], -5 * math.radians(final["spin"])) == pytest.approx((4, 4), rel=0.1)
    assert final["y"] == pytest.approx(5, abs=0.05)


def test_a_fast_disc_does_not_pass_through_a_small_one(dynamics):
    assert simmel.predict(dynamics.on(scene(step=0.5)), "B.vx", do={"A.vx": 30}).mean == pytest.approx(30, rel=0.05)


@pytest.mark.parametrize(
    "target",
    [
        "time_touched(A, B)",
        "time_entered(B, gate)",
        "stayed(B, gate, 0.4) + 2 * stayed(B, gate, 0.6)",
        "moved(B)",
        "B.x@1.01",
    ],
)
def test_outcomes_mean_what_they_do_in_the_scene(dynamics, target):
    world = scene(regions=GATE)
    assert simmel.predict(dynamics.on(world), target).mean == pytest.approx(
        simmel.predict(world, target).mean, rel=0.03
    )


def test_interventions_may_remove_and_may_come_later(dynamics):
    model = dynamics.on(scene())
    assert simmel.predict(model, "A.x", remove="B").mean == pytest.approx(8)
    assert simmel.predict(
        model, "A.x", do=simmel.Intervention({"A.velocity": [-1, 0]}, time=0.25)
    ).mean == pytest.approx(-0.75)


@pytest.mark.parametrize(
    "noise", [{"heading": 10}, {"direction": 8}, {"position": 0.2}, {"bounce_direction": 10, "bounce_strength": 0.2}]
)
def test_noise_is_as_in_the_scene(dynamics, noise):
    world = scene(noise=noise)
    learned, true = (simmel.predict(model, "B.x + B.y", samples=1000) for model in (dynamics.on(world), world))
    assert learned.sd == pytest.approx(true.sd, rel=0.12) and learned.mean == pytest.approx(true.mean, abs=0.25)


def test_discs_that_start_inside_each_other_part_without_speed(dynamics):
    clip = simmel.simulate(dynamics.on(scene()), {"A.vx": 0, "B.x": 1.6})
    assert not clip.velocities.any() and np.ptp(clip.positions[-1, :, 0]) == pytest.approx(2, abs=0.05)


def test_a_sample_does_not_depend_on_its_neighbours(dynamics):
    noise = {"position": 0.8, "velocity": 30, "heading": 5, "bounce_direction": 5}
    world = scene(PAIR | {"floor": FLOOR | {"position": [0, -3]}}, gravity=[0, -1], noise=noise, duration=1)
    quantity = dynamics.on(world).forecast("A.x + B.y", {}, NOTHING)
    parts = [quantity.sample(1, some).values for some in (range(1), range(1, 8), range(8, 40))]
    assert np.concatenate(parts).tolist() == quantity.sample(1, range(40)).values.tolist()


def test_a_plan_made_with_the_network_works_in_the_engine(dynamics):
    table = simmel.example("billiards")
    answer = simmel.plan(dynamics.on(table), candidates=24, samples=24)
    assert answer.judge.has_batched and simmel.predict(table, do=answer.action).probability > 0.7
    assert answer.to_dict()["learned"]["radii_off"] > 0 and "learned model" in str(answer)


def test_candidates_in_a_batch_are_run_by_the_network(dynamics):
    model, actions = dynamics.on(scene()), [simmel.Intervention({"B.y": 0.1 * n}) for n in range(1, 9)]
    together = model.forecast_many("B.vy", actions).run(np.arange(8), 0, range(1))[:, 0]
    assert together[[0, 7]] == pytest.approx(
        [simmel.predict(model, "B.vy", do=actions[n]).mean for n in (0, 7)], abs=1e-4
    )
    assert abs(together[7] - simmel.predict(scene(), "B.vy", do=actions[7]).mean) > 1e-4


def test_answers_say_that_they_are_learned_and_how_well(dynamics, reports):
    for answer in (simmel.predict(dynamics, "A.x"), simmel.simulate(dynamics)):
        assert answer.to_dict()["learned"]["radii_off"] == reports["dynamics"]["tests"][0]["network"][-1] / 0.5
        assert "held-out" in str(answer)
    assert "longer or more crowded" in dynamics.on(scene()).origin["note"] and not dynamics.origin["beyond_tests"]
    assert "learned" not in simmel.predict(scene(), "A.x").to_dict()


def test_the_network_goes_along_with_an_edit_and_into_another_process(dynamics):
    expected = simmel.predict(dynamics, "A.x", do={"A.vx": 6}).mean
    assert simmel.predict(edited(dynamics, {"A.vx": 6}), "A.x").mean == expected
    assert simmel.predict(pickle.loads(pickle.dumps(dynamics)), "A.x", do={"A.vx": 6}).mean == expected


@pytest.mark.parametrize(
    ("more", "place"),
    [
        ({"springs": {"s": {"bodies": ["A", "B"], "stiffness": 1}}}, "springs"),
        ({"bodies": PAIR | {"C": {"box": [1, 1], "position": [0, 9]}}}, "bodies.C.box"),
        ({"bodies": {"A": {"sphere": 1, "position": [0, 0, 0]}}, "gravity": [0, 0, 0]}, "3D"),
        ({"noise": {"leaving_sd": 0.1}}, "noise.leaving_sd"),
        ({"regions": {"mud": {"circle": 1, "position": [9, 9], "sticky": True}}}, "regions.mud.sticky"),
    ],
)
def test_what_it_cannot_represent_is_refused(dynamics, more, place):
    for attempt in (simmel.train, dynamics.on):
        with pytest.raises(simmel.SimmelError, match=f"{place}: an interaction network cannot represent"):
            attempt(scene(**more))


def test_what_it_never_met_is_refused(dynamics):
    card = dynamics.card.model_copy(update={"known": []})
    model = type(dynamics)(scene().stage.content, None, card, dynamics.weights)
    with pytest.raises(simmel.SimmelError, match="trained without damping"):
        simmel.predict(model, "A.x", do={"A.damping": 1})
    with pytest.raises(simmel.SimmelError, match="trained without gravity"):
        model.on(scene(gravity=[0, -1]))
    with pytest.raises(simmel.SimmelError, match="try predict, plan or infer"):
        simmel.explain(model, "B.x > 5")
