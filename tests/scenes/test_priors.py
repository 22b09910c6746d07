"""Priors and perceptual noise. Varying a packed state is checked against packing the scene anew."""

import pickle

import numpy as np
import pytest

import simmel
from simmel.physics.engine.machine import Start
from simmel.physics.engine.state import Clock
from simmel.physics.engine.stepped.state import Rigid
from simmel.physics.stage import Stage
from simmel.physics.uncertainty.variation import Variation


def collision(**more):
    bodies = {
        "A": {"circle": 1, "position": [0, 0], "velocity": [4, 0], "mass": 1},
        "B": {"circle": 1, "position": [4, 0], "mass": 1},
    }
    material = {"friction": 0, "restitution": 1}
    return {"kind": "scene", "duration": 2, "gravity": [0, 0], "material": material, "bodies": bodies} | more


def busy(dimension):
    def vector(*parts):
        return [parts[0], parts[-1]] if dimension == 2 else list(parts)

    ball = "circle" if dimension == 2 else "sphere"
    bodies = {
        "A": {"box": vector("k", 2, "2 * k"), "position": vector(0, 0, 5), "angle": 20, "velocity": vector(1, 0, 1)},
        "B": {ball: 1, "position": vector(9, 0, 5), "mass": "k**2", "friction": 0.2},
        "C": {ball: 1, "position": vector(19, 0, 5)},
        "floor": {"box": vector(60, 9, 1), "position": vector(0, 0, 0), "fixed": True},
    }
    pushes = {
        "bump": {"velocity": vector("k * cos(theta)", "sin(theta)", 0), "duration": 0.2},
        "wind": {"bodies": ["B"], "force": vector("k", 0, 1), "duration": 0.5},
    }
    scene = {"kind": "scene", "duration": 1, "gravity": vector(0, 0, "-10 * k"), "parameters": {"k": 1, "theta": 0}}
    return scene | {"bodies": bodies, "pushes": pushes, "regions": {"R": {ball: 2, "position": vector(0, 0, 9)}}}


PROPERTIES = ["k", "theta", "A.x", "A.angle", "A.spin", "A.speed", "A.heading", "A.friction", "B.radius", "C.radius"]
PROPERTIES += ["C.vx", "floor.angle", "R.radius", "material.density", "material.restitution"]


@pytest.mark.parametrize("slow", [[], ["C.damping", "wind.duration"]])
@pytest.mark.parametrize("dimension", [2, 3])
def test_varying_a_state_is_the_same_as_packing_it_anew(dimension, slow):
    content, watched = busy(dimension), (("A", "R"),)
    priors = {name: {"uniform": [0.5, 1]} for name in PROPERTIES + slow}
    hidden = Stage(content | {"priors": priors}).hidden
    assert hidden.repacked == slow
    drawn = {name: np.random.default_rng(n).uniform(0.5, 1, 3) for n, name in enumerate(priors)}
    machine, start = hidden.usual.machine(watched).machine, Start(hidden.template(watched, 200), {}, 3)
    hidden.apply(Variation(hidden.usual, machine, start), drawn, watched, 200)
    for sample in range(3):
        varied = start.template.copy()
        varied[list(start.given)] = [values[sample] for values in start.given.values()]
        packed = Stage(content).edited({name: own[sample] for name, own in drawn.items()}).layout.template(watched, 200)
        for state in (varied, packed):  # tolerances and first guesses may differ
            gravity = machine.view(state, Clock)["gravity"].copy()
            state[machine.sections[Clock]] = machine.view(state, Rigid)["lightness"] = 0
            machine.view(state, Clock)["gravity"] = gravity
        np.testing.assert_allclose(varied, packed, rtol=1e-9, atol=1e-12)


def test_a_prior_on_mass_gives_the_speeds_of_an_elastic_collision():
    answer = simmel.predict(simmel.load(collision(priors={"B.mass": {"uniform": [1, 3]}})), "B.vx", samples=4000)
    assert answer.mean == pytest.approx(4 * np.log(2), abs=4 * answer.standard_error)  # the mean of 8 / (1 + m)


def test_outcomes_and_fields_follow_a_parameter():
    scene = collision(parameters={"m": 1}, priors={"m": {"log_normal": [1, 1]}})
    scene["bodies"]["B"]["mass"] = "2 * m"
    assert simmel.predict(simmel.load(scene), "abs(B.vx - 8 / (1 + 2 * m)) < 1e-9").probability == 1


@pytest.mark.parametrize(
    ("prior", "do"),
    [
        ("B.mass", {"B.mass": 1}),
        ("B.mass", {"B.density": 1}),
        ("A.speed", {"A.velocity": [3, 0]}),
        ("A.vx", {"A.vx": 3}),
    ],
)
def test_doing_cuts_a_property_from_its_prior(prior, do):
    uncertain, certain = simmel.load(collision(priors={prior: {"uniform": [1, 3]}})), simmel.load(collision())
    assert simmel.predict(uncertain, "B.vx", do=do).to_dict() == simmel.predict(certain, "B.vx", do=do).to_dict()


def test_setting_the_heading_leaves_the_speed_uncertain():
    scene = collision(parameters={"v": 4}, priors={"v": {"uniform": [1, 3]}})
    scene["bodies"]["A"]["velocity"] = ["v", 0]
    assert simmel.predict(simmel.load(scene), "abs(A.vy - v) < 1e-9", do={"A.heading": 90}).probability == 1


@pytest.mark.parametrize(
    ("priors", "message"),
    [
        ({"B.mas": [1, 2]}, "did you mean 'B.mass'"),
        ({"ratio": [1, 2]}, "unknown name 'ratio'"),
        ({"B.mass": {"normal": [1, 1]}}, "they allow B.mass = -4.99.*bodies.B.mass: must be greater than 0, not -4.99"),
        ({"B.mass": [0, 1]}, "they allow B.mass = 0"),
        ({"B.restitution": {"uniform": [0, 1.01]}}, "less than or equal to 1"),
        ({"A.speed": {"normal": [1, 1]}}, "must not be negative"),
        ({"duration": [1, 2]}, "cannot be uncertain"),
        ({"A.noise.heading": [1, 2]}, "cannot be uncertain"),
        ({"B": {"mass": [1, 2]}}, "in quotes"),
        ({"B.color": [1, 2]}, "only a number"),
        ({"A.velocity": [1, 2]}, "two numbers"),
    ],
)
def test_bad_priors_are_refused(priors, message):
    with pytest.raises(simmel.SimmelError, match=f"priors.*{message}"):
        simmel.load(collision(priors=priors))


@pytest.mark.parametrize("dimension", [2, 3])
def test_a_prior_on_the_radius_of_a_box_does_not_make_it_a_ball(dimension):
    with pytest.raises(simmel.SimmelError, match=r"priors: A\.radius: A has no radius"):
        simmel.load(busy(dimension) | {"priors": {"A.radius": [1, 2]}})


@pytest.mark.parametrize(
    ("key", "target", "mean"),
    [
        ("size", "log(B.radius)", 0),
        ("mass", "log(B.mass)", 0),
        ("friction", "log(B.friction)", np.log(0.5)),
        ("restitution", "B.restitution", 0.5),
        ("angle", "B.angle", 0),
    ],
)
def test_perceptual_noise_has_the_stated_spread(key, target, mean):
    scene = simmel.load(collision(noise={key: 0.1}, material={"friction": 0.5, "restitution": 0.5}))
    answer = simmel.predict(scene, target, remove="A", samples=4000)
    assert (answer.mean, answer.sd) == pytest.approx((mean, 0.1), abs=0.006)


def test_a_body_that_looks_larger_is_heavier_unless_its_mass_is_stated():
    scene = simmel.load(collision(noise={"size": 0.2}))
    assert simmel.predict(scene, "abs(B.mass / B.radius**2 - 3.14159) < 1e-3", do={"B.density": 1}).probability == 1
    assert simmel.predict(scene, "abs(B.mass - 1) < 1e-6").probability == 1


@pytest.mark.parametrize(("prior", "column"), [([1, 2], "probability"), ({"uniform": [1, 2]}, "posterior")])
def test_a_mean_is_not_headed_as_a_probability(prior, column):
    answer = simmel.infer(simmel.load(collision(priors={"B.mass": prior})), samples=16)
    assert str(answer).splitlines()[2].split()[:2] == ["variable", column]


def test_a_scene_with_priors_can_be_pickled_after_use():
    model = simmel.example("unfolding-mass")
    before = simmel.predict(model, "B.x", samples=16).mean
    assert simmel.predict(pickle.loads(pickle.dumps(model)), "B.x", samples=16).mean == before
