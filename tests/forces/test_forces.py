"""Forces, rough patches and impetus in ordinary scenes, against closed forms."""

import math

import numpy as np
import pytest

import simmel

SOLVERS = pytest.mark.parametrize("solver", ["exact", "stepped"])


def scene(bodies, duration=2.0, gravity=(0, 0), **more):
    material = {"friction": 0, "restitution": 1}
    given = {"kind": "scene", "duration": duration, "gravity": list(gravity), "material": material, "bodies": bodies}
    return simmel.load(given | more)


def puck(x, y=0, velocity=(0, 0), **more):
    return {"circle": 0.1, "position": [x, y], "velocity": list(velocity), "mass": 1} | more


def mean(model, target, **more):
    return simmel.predict(model, target, workers=1, **more).to_dict()["mean"]


def magnets(strength=1.0, **more):
    bodies = {"A": puck(0, kind="red"), "B": puck(2, kind="blue", mass=3), "C": puck(0, 9, (1, 0))}
    return scene(bodies, forces={"pull": {"between": ["red", "blue"], "strength": strength}}, **more)


@SOLVERS
def test_an_ellipse_closes_after_keplers_period(solver):
    strength, mass, speed = 8.0, 2.0, 1.2
    axis = 1 / (2 / 2 - speed**2 * mass / strength)
    period = math.tau * math.sqrt(axis**3 * mass / strength)
    bodies = {"sun": {"circle": 0.5, "position": [0, 0], "fixed": True}, "P": puck(2, 0, (0, speed), mass=mass)}
    forces = {"pull": {"between": ["sun", "P"], "strength": strength}}
    path = simmel.simulate(scene(bodies, period, forces=forces, solver=solver)).positions[:, 0]
    assert path[-1] == pytest.approx([2, 0], abs=0.005)
    assert path[:, 0].min() == pytest.approx(2 - 2 * axis, abs=0.005)


@SOLVERS
@pytest.mark.parametrize("strength", [-2, 3])
def test_momentum_and_energy_are_kept_even_through_collisions(solver, strength):
    clip = simmel.simulate(magnets(strength, duration=4, solver=solver))
    assert bool(len(clip.event_times)) == (strength > 0)
    a, b = clip.velocities[:, 0], clip.velocities[:, 1]
    assert np.abs(a + 3 * b).max() < 1e-3
    distance = np.linalg.norm(clip.positions[-1, 0] - clip.positions[-1, 1])
    energy = (a[-1] @ a[-1] + 3 * b[-1] @ b[-1]) / 2 - strength / distance
    assert energy == pytest.approx(-strength / 2, abs=0.02 * abs(strength) / 0.2 if strength > 0 else 1e-3)
    assert clip.velocities[-1, 2] == pytest.approx([1, 0])


def test_bodies_that_do_not_bounce_come_to_rest_together():
    model = magnets(3, duration=4, material={"restitution": 0})
    assert mean(model, "distance(A, B)") == pytest.approx(0.2, abs=1e-3)
    assert mean(model, "A.speed") < 0.02


@SOLVERS
def test_a_patch_stops_a_body_in_the_stopping_distance_or_lets_it_through_slower(solver):
    regions = {"mud": {"box": [2, 2], "position": [2, 0], "roughness": 1.5, "by": "centre"}}
    model = scene({"A": puck(0, 0, (2, 0))}, 4, regions=regions, solver=solver)
    assert mean(model, "A.x") == pytest.approx(1 + 2**2 / (2 * 1.5), abs=0.015)
    assert mean(model, "A.speed") == 0
    assert mean(model, "A.vx", do={"A.vx": 3}) == pytest.approx(math.sqrt(3**2 - 2 * 1.5 * 2), abs=0.015)
    assert mean(model, "A.vx", remove=["mud"]) == pytest.approx(2)


def test_a_patch_holds_a_body_against_a_weaker_pull_only():
    regions = {"mud": {"box": [20, 20], "position": [0, 0], "roughness": 1.5}}
    model = scene({"A": puck(0)}, gravity=(1, 0), regions=regions)
    assert mean(model, "A.x") < 1e-3
    assert mean(model, "A.x", do={"gravity": [2.5, 0]}) == pytest.approx((2.5 - 1.5) * 2**2 / 2, abs=0.01)


def test_lanes_with_their_own_strengths_agree_with_separate_scenes():
    ends = {strength: mean(magnets(strength, step=0.01), "A.x") for strength in (-1, 0, 0.5)}
    model = magnets(step=0.01, priors={"pull.strength": list(ends)})
    assert mean(model, "A.x") == pytest.approx(np.mean(list(ends.values())))
    found = simmel.infer(model, see={"A.x": {"value": ends[0.5], "sd": 0.01}}, workers=1).to_dict()
    assert found["posterior"]["pull.strength"]["0.5"] > 0.999


def test_roughness_is_inferred_from_where_a_body_stopped():
    regions = {"mud": {"box": [20, 2], "position": [0, 0], "roughness": 1}}
    model = scene({"A": puck(0, 0, (2, 0))}, 4, regions=regions, priors={"mud.roughness": {"uniform": [0.5, 3]}})
    assert mean(model, "mud.roughness", see={"A.x": {"value": 1.0, "sd": 0.02}}) == pytest.approx(2, abs=0.03)


def test_influence_travels_along_a_force_and_no_further():
    model = magnets(-1, noise={"heading": 20})
    for cause in ("pull", "B"):
        assert simmel.counterfactual(model, "moved(A)", remove=[cause], workers=1).to_dict()["mean"] == 0
    heavier = {"do": {"B.mass": 1}, "workers": 1}
    assert simmel.counterfactual(model, "A.y", **heavier).to_dict()["sd"] > 0.01
    assert simmel.counterfactual(model, "C.y", **heavier).to_dict()["sd"] < 1e-12
    causes = simmel.explain(model, "A.x < -0.2", candidates=["pull", "B", "C"], samples=50, workers=1).to_dict()
    assert {name: (row["whether"], row["how"]) for name, row in causes["causes"].items()} == {
        "pull": (1, 1),
        "B": (1, 1),
        "C": (0, 0),
    }


def test_influence_starts_where_a_body_meets_a_patch():
    regions = {"mud": {"box": [1, 1], "position": [1, 0], "roughness": 1}}
    model = scene({"A": puck(0, 0, (2, 0)), "B": puck(0, 3, (2, 0))}, regions=regions, noise={"heading": 10})
    spread = {b: simmel.counterfactual(model, f"{b}.y", do={"mud.roughness": 0}, workers=1).to_dict() for b in "AB"}
    assert spread["A"]["sd"] > 0.05 and spread["B"]["sd"] < 1e-12


def test_a_force_can_be_switched_off_midway():
    off = simmel.Intervention(remove=["pull"], time=1.0)
    assert mean(magnets(-1), "A.vx", do=off) == pytest.approx(mean(magnets(-1, duration=1), "A.vx"), rel=1e-3)


@SOLVERS
def test_impetus_carries_a_ball_level_off_a_cliff_before_it_drops(solver):
    cliff = {"box": [2, 1], "position": [-0.5, -0.6], "fixed": True}
    impetus, (speed, rate, threshold) = {"dissipation": 2, "threshold": 1.5}, (6, 2, 1.5)
    bodies = {"ball": puck(0, 0, (speed, 0), restitution=0), "cliff": cliff}
    clip = simmel.simulate(scene(bodies, 2, (0, -10), dynamics="impetus", impetus=impetus, solver=solver))
    falling = np.maximum(clip.times - math.log(speed / threshold) / rate, 0)
    assert clip.positions[:, 0, 0] == pytest.approx(speed / rate * -np.expm1(-rate * clip.times), abs=0.005)
    assert clip.positions[:, 0, 1] == pytest.approx(-5 * falling**2, rel=0.01, abs=0.01)


def test_a_dropped_ball_has_no_impetus_and_the_dynamics_can_be_set():
    model = scene({"A": puck(0), "B": puck(1, 0, (4, 0))}, 1, (0, -10))
    assert mean(model, "A.y", do={"dynamics": "impetus"}) == pytest.approx(-5)
    assert mean(model, "B.x") == pytest.approx(5)
    assert mean(model, "B.vx", do={"dynamics": "impetus", "impetus.dissipation": 2}) == pytest.approx(
        4 / math.e**2, 1e-3
    )


@pytest.mark.parametrize(("dynamics", "rate"), [("impetus", 0.5), ("impetus", 1.0), ("newton", 1.0)])
def test_a_ball_let_go_from_a_string_keeps_curving_only_with_impetus(dynamics, rate):
    joints = {"string": {"bodies": ["A"], "at": [0, 0]}}
    bodies = {"A": puck(1, 0, (0, 6), spin=math.degrees(6))}
    whirled = {"joints": joints, "dynamics": dynamics, "impetus": {"dissipation": rate}, "step": 0.002}
    speed, heading = (mean(scene(bodies, 1, **whirled), f"A.{key}") for key in ("speed", "heading"))
    later = mean(scene(bodies, 4, **whirled), "A.heading", do=simmel.Intervention(remove=["string"], time=1))
    expected = speed * -math.expm1(-2 * rate * 3) / (2 * rate) if dynamics == "impetus" else 0
    assert math.remainder(math.radians(later - heading) - expected, math.tau) == pytest.approx(
        0, abs=0.02 * max(expected, 1)
    )


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"forces": {"f": {"between": ["redd", "B"], "strength": 1}}}, "forces.f.between: .*did you mean 'red'"),
        ({"forces": {"A": {"between": ["red", "B"], "strength": 1}}}, "already used"),
        ({"dynamics": "aristotle"}, "dynamics"),
        ({"regions": {"mud": {"circle": 1, "position": [0, 0], "roughness": -1}}}, "regions.mud.roughness"),
    ],
)
def test_mistakes_are_named(change, message):
    with pytest.raises(simmel.SimmelError, match=message):
        scene({"A": puck(0, kind="red"), "B": puck(1)}, **change)
