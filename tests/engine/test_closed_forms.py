"""Single runs against textbook mechanics."""

import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx

import simmel
from tests.engine.helpers import ball, end, room, scene, wall

FLOOR = wall((0, -0.5), (400, 1))


@given(st.floats(0, 1), st.floats(0.01, 100), st.floats(-1.9, 1.9))
def test_two_balls_collide_as_the_textbook_says(restitution, mass, offset):
    bodies = {"A": ball((-5, offset), (10, 0), mass=1), "B": ball((0, 0), mass=mass)}
    final = end(scene(bodies, restitution=restitution))
    normal = np.array([math.sqrt(4 - offset**2), -offset]) / 2
    impact, impulse = (5 - 2 * normal[0]) / 10, (1 + restitution) * 10 * normal[0] * mass / (1 + mass)
    assert final["A"][2:4] == approx([10, 0] - impulse * normal, abs=1e-8)
    assert final["B"][:2] == approx(impulse * normal / mass * (1 - impact), abs=1e-8)


@given(st.floats(-80, 80), st.floats(0.1, 1))
def test_a_wall_at_any_angle_reflects(angle, restitution):
    final = end(
        scene({"A": ball((-10, 0), (20, 0)), "W": wall((0, 0), (0.2, 100), angle=angle)}, restitution=restitution)
    )
    normal = np.array([math.cos(math.radians(angle)), math.sin(math.radians(angle))])
    assert final["A"][2:4] == approx([20, 0] - (1 + restitution) * 20 * normal[0] * normal, abs=1e-9)


@pytest.mark.parametrize("obstacle", [wall((2, -2), (4, 4)), {"circle": 1e-9, "position": (0, 0), "fixed": True}])
@pytest.mark.parametrize("height", [0.1, 0.6, 0.999])
def test_a_corner_deflects_like_a_point(obstacle, height):
    final = end(scene({"A": ball((-5, height), (10, 0)), "W": obstacle}))
    normal = np.array([math.sqrt(1 - height**2), -height])
    assert final["A"][2:4] == approx([10, 0] - 20 * normal[0] * normal, abs=1e-5)


def test_a_grazing_ball_bounces_and_does_not_slide():
    final = end(scene({"A": ball((-100, 1.00001), (100, -1e-4)), "floor": FLOOR}))
    assert final["A"][2:4] == approx([100, 1e-4])


def test_a_contact_takes_the_geometric_mean_of_two_materials():
    bodies = {"A": ball((0, 3), (0, -10), restitution=0.25), "floor": FLOOR | {"restitution": 0.64}}
    assert end(scene(bodies))["A"][3] == approx(10 * 0.4)


@pytest.mark.parametrize(("threshold", "rebound"), [(9, 10), (11, 0)])
def test_an_impact_below_the_threshold_does_not_bounce(threshold, rebound):
    assert end(scene({"A": ball((0, 3), (0, -10)), "floor": FLOOR}, bounce_threshold=threshold))["A"][3] == approx(
        rebound
    )


@pytest.mark.parametrize("speed", [1e2, 1e4, 1e6])
def test_a_fast_ball_stays_between_thin_walls(speed):
    final = end(scene({"A": ball((0, 0), (speed + 3, 0)), **room(thickness=1e-3)}))
    unfolded = (speed + 3 + 9) % 36
    assert final["A"][0] == approx(min(unfolded, 36 - unfolded) - 9, abs=1e-3)


def test_fast_small_balls_do_not_pass_through_each_other():
    final = end(scene({"A": ball((-1e3, 0), (1e6, 0), 0.01), "B": ball((1e3, 0), (-3e6, 0), 0.01)}))
    assert (final["A"][2], final["B"][2]) == approx((-3e6, 1e6))


def test_a_ball_at_rest_passes_on_a_blow_within_the_same_step():
    bodies = {name: ball((3 * index, 0)) for index, name in enumerate("BCD")} | {"A": ball((-50, 0), (1e5, 0))}
    final = end(scene(bodies))
    assert [final[name][0] for name in "ABC"] == approx([-2, 1, 4])
    assert final["D"][2] == approx(1e5)


def test_the_last_ball_of_a_touching_row_flies_off():
    bodies = {name: ball((2 * index, 0)) for index, name in enumerate("BCDE")} | {"A": ball((-5, 0), (10, 0))}
    assert [end(scene(bodies))[name][2] for name in "ABCDE"] == approx([0, 0, 0, 0, 10], abs=1e-9)
    assert [end(scene(bodies, restitution=0))[name][2] for name in "ABCDE"] == approx([2] * 5, abs=1e-8)


def test_one_ball_strikes_a_pair_at_once():
    """The classic double impact: the striker comes back at a fifth of its speed."""
    final = end(scene({"A": ball((-5, 0), (10, 0)), "B": ball((0, 1)), "C": ball((0, -1))}))
    assert final["A"][1:4] == approx([0, -2, 0], abs=1e-9)
    assert final["B"][2:4] == approx([6, 2 * math.sqrt(3)], abs=1e-9)
    assert final["C"][:4] == approx(final["B"][:4] * [1, -1, 1, -1], abs=1e-9)


def test_a_ball_goes_into_a_corner_and_comes_straight_back():
    assert end(scene({"A": ball((0, 0), (10, 10)), **room()}))["A"][:4] == approx([8, 8, -10, -10])


def test_a_wedged_ball_still_runs_along_its_channel():
    bodies = {"A": ball((0, 1), (10, 3)), "floor": FLOOR, "roof": wall((0, 2.5), (400, 1))}
    assert end(scene(bodies))["A"][:3] == approx([10, 1, 10])


@settings(max_examples=20)
@given(st.floats(0.01, 30))
def test_damping_slows_exponentially(rate):
    final = end(scene({"A": ball((0, 0), (10, 0), damping=rate)}, duration=2))
    assert final["A"][[0, 2]] == approx([10 * -math.expm1(-2 * rate) / rate, 10 * math.exp(-2 * rate)], rel=1e-9)


def test_a_projectile_follows_its_parabola():
    assert end(scene({"A": ball((0, 0), (3, 8))}, 2, (0, -10)))["A"][:4] == approx([6, 16 - 20, 3, 8 - 20])


@pytest.mark.parametrize("restitution", [0.5, 0.8, 1])
def test_each_bounce_keeps_its_share_of_the_height(restitution):
    clip = simmel.simulate(scene({"A": ball((0, 5.1), radius=0.1), "floor": FLOOR}, 40, (0, -10), restitution))
    assert np.diff(clip.event_times[:4]) == approx([2 * restitution**n for n in (1, 2, 3)], rel=1e-3)
    height, speed = clip.positions[-1, 0, 1] - 0.1, clip.velocities[-1, 0, 1]
    assert height + speed**2 / 20 == approx(5 if restitution == 1 else 0, abs=1e-3)


def test_a_sliding_disc_ends_up_rolling_at_two_thirds_of_its_speed():
    final = end(scene({"A": ball((0, 0.1), (3, 0), 0.1), "floor": FLOOR}, 2, (0, -10), 0, friction=0.2))["A"]
    assert final[:4] == approx([2.5 * 0.5 + 2 * 1.5, 0.1, 2, 0], abs=2e-3)
    assert math.radians(final[5]) == approx(-20, rel=1e-3)


@pytest.mark.parametrize(("friction", "share"), [(0, 1), (0.1, 1 - 0.1 * math.sqrt(3)), (0.5, 2 / 3)])
def test_a_disc_slides_or_rolls_down_a_slope(friction, share):
    start = 0.6 * np.array([0.5, math.sqrt(3) / 2])
    bodies = {"A": ball(start, radius=0.1), "slope": wall((0, 0), (100, 1), angle=-30)}
    final = end(scene(bodies, 2, (0, -10), 0, friction))
    assert math.dist(final["A"][:2], start) == approx(share * 5 * 2**2 / 2, rel=1e-3)


def test_a_pyramid_of_discs_rests_in_its_box():
    rows = [(2 * column + row - 3, 1 + row * math.sqrt(3)) for row in range(4) for column in range(4 - row)]
    bodies = {f"b{index}": ball(at) for index, at in enumerate(rows)}
    bodies |= {"floor": FLOOR, "left": wall((-4.5, 5), (1, 10)), "right": wall((4.5, 5), (1, 10))}
    clip = simmel.simulate(scene(bodies, 10, (0, -10), 0.3, 0.5))
    assert np.abs(clip.positions - clip.positions[0]).max() < 0.01


def test_overlap_is_resolved_without_a_launch():
    final = end(scene({"A": ball((-0.8, 0)), "B": ball((0.8, 0))}))
    assert final["A"][:4] == approx([-1, 0, 0, 0])
    assert final["B"][:4] == approx([1, 0, 0, 0])


def test_a_teleport_takes_its_bodies_at_first_overlap():
    teleports = {"T": {"box": (0.01, 20), "position": (5, 0), "exit": (0, 50), "bodies": ["A"]}}
    final = end(scene({"A": ball((0, 0), (1000, 0)), "B": ball((0, 5), (1000, 0))}, teleports=teleports))
    assert final["A"][:4] == approx([1000 - 3.995, 50, 1000, 0])
    assert final["B"][:2] == approx([1000, 5])


def test_two_teleports_can_lead_to_each_other():
    teleports = {
        "here": {"circle": 1, "position": (5, 0), "exit": (5, 50)},
        "there": {"circle": 1, "position": (5, 50), "exit": (5, 0)},
    }
    assert end(scene({"A": ball((0, 0), (10, 0))}, teleports=teleports))["A"][:2] == approx([12, 50])


@pytest.mark.parametrize(("by", "length"), [("overlap", 4), ("centre", 2)])
@pytest.mark.parametrize("speed", [20, 1e5])
def test_the_stay_in_a_region_is_timed_exactly(by, length, speed):
    model = scene({"A": ball((0, 0), (speed, 0))}, regions={"R": {"box": (2, 2), "position": (10, 0), "by": by}})
    assert simmel.predict(model, "time_entered(A, R)").mean == approx((10 - length / 2) / speed)
    assert simmel.predict(model, f"stayed(A, R, {0.9 * length / speed})").probability == 1
    assert simmel.predict(model, f"stayed(A, R, {1.1 * length / speed}) or inside(A, R)").probability == 0


def test_a_run_that_cannot_be_resolved_is_an_error():
    with pytest.raises(simmel.SimmelError, match="diverged"):
        simmel.predict(scene({"A": ball((0, 0), (1e11, 0)), **room()}), "A.x")


def test_a_run_that_diverges_is_retried_at_a_smaller_step():
    assert simmel.predict(scene({"A": ball((0, 0), (2e7, 0)), **room()}, 0.01, step=0.01), "A.speed").mean == 2e7
