"""Each kind of noise against its distribution."""

import math

import numpy as np
import pytest
from pytest import approx
from scipy import stats

import simmel
from tests.engine.helpers import ball, scene, wall


def values(model, target, samples=20_000):
    return simmel.predict(model, target, samples=samples).estimate.draws.values


def is_normal(draws, mean, sd):
    return stats.kstest(draws, stats.norm(mean, sd).cdf).pvalue > 1e-3


@pytest.mark.parametrize("step", [0.002, 0.02, 0.05])
def test_heading_is_a_random_walk_at_any_step(step):
    model = scene({"A": ball((0, 0), (10, 0))}, 4, noise={"heading": 10}, step=step)
    assert is_normal(values(model, "A.heading"), 0, 10 * math.sqrt(4))
    assert values(model, "A.speed") == approx(10, rel=1e-5)
    rate = math.radians(10) ** 2 / 2  # the mean of cos(heading) decays at this rate
    assert values(model, "A.x").mean() == approx(10 * -math.expm1(-rate * 4) / rate, abs=0.04)


def test_sideways_drift_grows_as_the_cube_of_time():
    model = scene({"A": ball((0, 0), (10, 0))}, 3, noise={"heading": 1})
    assert is_normal(values(model, "A.y"), 0, 10 * math.radians(1) * math.sqrt(3**3 / 3))


@pytest.mark.parametrize("start", [1.0, 1.013, 1.049])
def test_noise_that_starts_between_two_ticks_has_its_full_variance(start):
    bodies = {"A": ball((2 + 10 * start, 0)), "E": ball((0, 0), (10, 0))}
    answer = simmel.counterfactual(scene(bodies, 5, noise={"heading": 0.5}), "E.y", remove="A", samples=400_000)
    assert answer.sd == approx(10 * math.radians(0.5) * math.sqrt((5 - start) ** 3 / 3), rel=0.004)


def test_bodies_and_samples_have_noise_of_their_own():
    bodies = {
        "A": ball((0, 0), (10, 0)),
        "B": ball((0, 100), (10, 0)),
        "C": ball((0, 200), (10, 0), noise={"heading": 0}),
    }
    model = scene(bodies, noise={"heading": 10})
    a, b = values(model, "A.heading"), values(model, "B.heading")
    assert abs(np.corrcoef(a, b)[0, 1]) < 0.025
    assert abs(np.corrcoef(a[1:], a[:-1])[0, 1]) < 0.025
    assert (values(model, "C.y") == 200).all()


def test_starting_position_and_velocity_are_normal():
    model = scene({"A": ball((1, 2), (3, 4))}, 2, noise={"position": [0.5, 0], "velocity": [0, 0.25]})
    assert is_normal(values(model, "A.x"), 7, 0.5)
    assert is_normal(values(model, "A.y"), 10, 0.5)
    assert values(model, "moved(A) - sqrt(36 + (A.y - 2) ** 2)") == approx(0, abs=1e-3)


def test_a_bounce_varies_in_direction_and_strength():
    noise = {"bounce_direction": 12, "bounce_strength": 0.1}
    model = scene({"A": ball((3, 0), (-10, 0)), "W": wall((0, 0), (1, 100))}, noise=noise)
    heading, speed = values(model, "A.heading"), values(model, "A.speed")
    assert is_normal(heading, 0, 12)
    assert is_normal(speed, 10, 1)
    assert abs(np.corrcoef(heading, speed)[0, 1]) < 0.025


def test_noise_never_leaves_a_ball_inside_a_wall_or_launches_it():
    model = scene({"A": ball((0, 1)), "floor": wall((0, -5), (100, 10))}, noise={"position": 0.7})
    assert values(model, "A.y").min() > 0.999
    assert values(model, "A.speed + moved(A)").max() == 0


def test_a_scene_far_from_the_origin_gives_the_same_answer():
    near, far = (scene({"A": ball((x, 0), (1, 0))}, 4, noise={"heading": 10}) for x in (0, 1e7))
    assert values(far, "A.x - 1e7", 200) == approx(values(near, "A.x", 200), abs=1e-3)
