"""Noise in the starting direction and on leaving a body, against its distribution, under each solver."""

import math

import pytest
from pytest import approx
from scipy import stats

import simmel
from tests.engine.helpers import ball, end, room, scene, wall

both_solvers = pytest.mark.parametrize("solver", ["exact", "stepped"])


def values(model, target, samples=4000):
    return simmel.predict(model, target, samples=samples).estimate.draws.values


@both_solvers
def test_the_starting_direction_is_normal_and_the_speed_is_kept(solver):
    model = scene({"A": ball((0, 0), (3, 4))}, noise={"direction": 25}, solver=solver)
    assert stats.kstest(values(model, "A.heading"), stats.norm(math.degrees(math.atan2(4, 3)), 25).cdf).pvalue > 1e-3
    assert values(model, "moved(A)", 50) == approx(5, rel=1e-4)


@both_solvers
@pytest.mark.parametrize(("mean", "sd"), [(0, 0.7), (0.5, 0.4)])
def test_the_factor_on_leaving_is_a_normal_cut_at_zero(solver, mean, sd):
    bodies = {"A": ball((3, 0), (-10, 0)), "W": wall((0, 0), (1, 100))}
    model = scene(bodies, noise={"leaving_mean": mean, "leaving_sd": sd}, solver=solver)
    assert stats.kstest(values(model, "A.vx") / 10, stats.truncnorm(-mean / sd, math.inf, mean, sd).cdf).pvalue > 1e-3


@both_solvers
def test_each_bounce_off_a_listed_body_counts_once(solver):
    noise = {"leaving_mean": 0.5, "leaving_bodies": ["east"]}
    model = scene({"A": ball((0, 0), (18, 0)), **room()}, 7, noise=noise, solver=solver)
    assert values(model, "A.vx", 3) == approx(-4.5, rel=1e-4)  # east at 0.5 s, west at 2.5 s and east at 4.5 s
    assert values(model, "A.x", 3) == approx(9 - 4.5 * 2.5, abs=0.2)
    assert end(model)["A"][2] == approx(-18)


@both_solvers
@pytest.mark.parametrize("step", [0.002, 0.005])
def test_a_ball_that_slides_off_a_ledge_is_slowed_once_at_its_end(solver, step):
    bodies = {"A": ball((0, 1), (10, 0)), "ledge": wall((0, -1), (10, 2))}
    model = scene(bodies, 1, (0, -1), restitution=0, noise={"leaving_mean": 0.9}, solver=solver, step=step)
    assert values(model, "A.vx", 3) == approx(9, rel=1e-3)
    assert values(model, "A.x", 3) == approx(5 + 9 * 0.5, abs=0.03)


@both_solvers
def test_rolling_round_a_corner_is_not_leaving(solver):
    bodies = {"A": ball((0, 1), (0.5, 0)), "ledge": wall((-5, -1), (10, 2))}
    model = scene(bodies, 2, (0, -10), restitution=0, noise={"leaving_mean": 0.8}, solver=solver)
    assert values(model, "A.vx", 3) == approx(0.8 * end(model)["A"][2], rel=0.02)


def test_a_counterfactual_keeps_the_aim_that_was_watched():
    model = scene({"A": ball((10, 0)), "E": ball((0, 0), (10, 0))}, 2, noise={"direction": 20})
    assert simmel.counterfactual(model, "abs(E.y)", remove="A").mean == 0


def test_the_list_of_bodies_is_checked():
    with pytest.raises(simmel.SimmelError, match=r"noise\.leaving_bodies.*'eest'.*east"):
        scene({"A": ball((0, 0)), **room()}, noise={"leaving_bodies": ["eest"]})
    with pytest.raises(simmel.SimmelError, match=r"bodies\.A\.noise\.leaving_bodies"):
        scene({"A": ball((0, 0), noise={"leaving_bodies": ["east"]}), **room()})
