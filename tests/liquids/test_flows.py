"""Liquids and sand against closed forms and measurements."""

import math

import numpy as np
import pytest
import shapely

import simmel
from tests.liquids.building import FLOOR, block, particles, scene, tank, value

MARTIN_MOYCE = {0.84: 1.22, 1.19: 1.67, 1.63: 2.33, 1.98: 2.78, 2.32: 3.22, 2.65: 3.67, 2.97: 4.11, 3.33: 4.56}
"""How far a column twice as high as wide has spread, in widths a, by the time in units of sqrt(a / 2g).

These figures stand for Martin and Moyce (1952). They are recalled, and were not read from the paper.
"""


@pytest.mark.parametrize("viscosity", [1e-6, 0.05])
def test_a_liquid_levels_out_and_keeps_its_volume(viscosity):
    _, (x, y, vx, vy) = particles(scene(block(0.4, 0.8, viscosity=viscosity), {"tank": tank(1, 2)}, 12))
    spacing = math.sqrt(0.32 / 200)
    tops = [y[-1, (x[-1] * 4).astype(int) == quarter].max() for quarter in range(4)]
    assert np.ptp(tops) < spacing / 2
    assert 2 * y[-1].mean() == pytest.approx(0.32, rel=0.03)
    assert np.hypot(vx[-1], vy[-1]).max() < 0.01


def test_connected_vessels_reach_one_level():
    bodies = {"tank": tank(1, 2), "divider": block(0.04, 1.5, 0.48, 0.15, fixed=True)}
    _, (x, y, *_) = particles(scene(block(0.48, 0.9, viscosity=0.01), bodies, 8))
    assert y[-1, x[-1] < 0.5].max() == pytest.approx(y[-1, x[-1] > 0.5].max(), abs=0.046)


def test_a_falling_liquid_is_in_free_fall():
    thrown = scene(block(1, 1, velocity=[2, 3]), {}, 1, 30)
    assert [value(thrown, f"water.{key}") for key in ("x", "y", "vy")] == pytest.approx([2.5, -1.5, -7], abs=0.03)


@pytest.mark.parametrize(
    "script",
    [[{"time": 1, "angle": 1500}], [{"time": 0.05, "position": [2, 1]}, {"time": 0.1, "position": [-1, 0]}]],
    ids=["spun", "jerked"],
)
@pytest.mark.parametrize("kind", [{}, {"friction_angle": 30}], ids=["water", "sand"])
def test_nothing_leaks_from_a_thin_closed_vessel(script, kind):
    corners = [[-0.5, -0.5], [0.5, -0.5], [0.6, 0.2], [0, 0], [-0.5, 0.7]]
    halves = [[*corners[:4]], [*corners[2:], *corners[:2]]]
    vessel = {"parts": [{"container": half, "thickness": 1e-4} for half in halves], "script": script}
    model = scene(block(0.8, 0.3, -0.4, -0.45, **kind), {"vessel": vessel}, 1, 60)
    times, (x, y, *_) = particles(model)
    marks = [0, *(point["time"] for point in script)]
    angles = np.radians(np.interp(times, marks, [0, *(point.get("angle", 0) for point in script)]))
    places = np.interp(times, marks, [0, *(complex(*point.get("position", (0, 0))) for point in script)])
    own = (x + 1j * y - places[:, None]) * np.exp(-1j * angles)[:, None]
    assert shapely.contains_xy(shapely.Polygon(corners), own.real, own.imag).all()


def test_a_fast_jet_does_not_cross_a_hair():
    hair = {"box": [1e-4, 400], "position": [1, 0], "fixed": True}
    _, (x, *_) = particles(scene(block(0.3, 0.3, velocity=[200, 0]), {"hair": hair}, 0.05, 50))
    assert 0.9 < x.max() < 1


def test_a_dam_break_follows_martin_and_moyce_and_stays_behind_ritter():
    model = scene(block(1, 2, viscosity=1e-6), {"tank": tank(10, 3)}, 3.4 / math.sqrt(20), 800)
    times, (x, *_) = particles(model)
    front = x.max(axis=1) + 0.025
    assert np.interp(list(MARTIN_MOYCE), times * math.sqrt(20), front) == pytest.approx(
        list(MARTIN_MOYCE.values()), rel=0.15
    )
    assert (front[1:] < 1 + 2 * math.sqrt(10 * 2) * times[1:]).all()


@pytest.mark.parametrize(("viscosity", "count"), [(0.03, 360), (0.1, 640)])
def test_a_film_on_a_slope_has_nusselts_speed(viscosity, count):
    along, down = 10 * math.sin(0.35), 10 * math.cos(0.35)
    model = scene(
        block(1, 0.1, viscosity=viscosity), {"floor": FLOOR}, 0.015 / viscosity, count, gravity=[along, -down]
    )
    _, (x, y, vx, _) = particles(model)
    middle = abs(x[-1] - x[-1].mean()) < 0.1
    depth = 2 * y[-1, middle].mean()
    assert vx[-5:, middle].mean() == pytest.approx(along * depth**2 / 3 / viscosity, rel=0.1)


def test_a_viscous_current_spreads_as_huppert_found():
    model = scene(block(0.6, 0.2, viscosity=0.05), {"tank": tank(5, 1)}, 6, 300)
    front = 1.411 * (10 * 0.12**3 * 6 / 3 / 0.05) ** 0.2
    centre = 0.4457 * front  # of the profile (1 - x^2)^(1/3)
    assert value(model, "water.x") == pytest.approx(centre, rel=0.05)


def cup(seconds, **liquid):
    body = tank(0.2, 0.2, 0.004, script=[{"time": seconds, "angle": 120}])
    return scene({"fills": "cup", "level": 0.6, **liquid}, {"cup": body}, seconds, 200)


def test_a_slowly_tilted_cup_pours_when_its_level_is_about_a_particle_above_the_rim():
    """Once 5% has gone, what is left is a trapezium. Its mean depth is 95% of 0.1192."""
    slope = math.tan(math.radians(value(cup(20), "pour_angle(water, cup)")))
    above = (0.95 * 0.1192 + 0.1 * slope - 0.2) / math.hypot(1, slope)
    assert 0 < above < 2 * math.sqrt(0.2 * 0.1192 / 200)


def test_honey_and_sand_pour_later_than_water():
    water, syrup, honey = (value(cup(2, viscosity=own), "pour_angle(water, cup)") for own in (1e-6, 0.002, 0.01))
    assert water < syrup < honey - 5
    assert value(cup(2, friction_angle=35), "pour_angle(water, cup)") > water + 10


@pytest.mark.parametrize("angle", [20, 35])
def test_sand_keeps_a_slope_below_its_friction_angle_and_no_steeper_one(angle):
    def sinking(slope):
        height = math.sqrt(math.tan(math.radians(slope)))
        heap = {"polygon": [[-1 / height, 0], [1 / height, 0], [0, height]], "friction_angle": angle}
        _, (_, y, *_) = particles(scene(heap, {"floor": FLOOR | {"friction": 2}}, 3, 300))
        assert y[-1].mean() == pytest.approx(y[-20].mean(), rel=1e-3)
        return 1 - y[-1].mean() / (height / 3)

    assert sinking(angle - 5) < 0.05
    assert sinking(angle + 10) > 0.1


def test_oil_rises_above_water():
    liquids = {"oil": block(0.6, 0.3, density=0.5), "water": block(0.3, 0.6, 0, 0.3)}
    model = scene({}, {"tank": tank(0.6, 2)}, 6, liquids=liquids)
    assert value(model, "oil.y - water.y") > 0.15


def test_a_sunken_body_raises_the_level_by_its_volume():
    bodies = {"tank": tank(1, 2), "stone": {"circle": 0.2, "position": [0.5, 0.9]}}
    model = scene(block(1, 0.5, viscosity=0.02), bodies, 5, 300, coupling="one-way")
    stone = math.pi * 0.2**2
    centre = ((0.5 + stone) ** 2 / 2 - stone * 0.2) / 0.5
    assert value(model, "water.y") == pytest.approx(centre, rel=0.03)
    assert value(model, "share(water, tank)") == 1


def test_units_and_the_step_do_not_matter():
    def spread(unit, **more):
        liquid = block(0.3 * unit, 0.5 * unit, viscosity=0.02 * unit**2)
        model = scene(liquid, {"tank": tank(3 * unit, unit, 0.02 * unit)}, 1, 100, gravity=[0, -10 * unit], **more)
        return value(model, "water.x") / unit

    assert [spread(500), spread(1e-3), spread(1, step=0.0005)] == pytest.approx([spread(1)] * 3, rel=0.02)


def test_a_crushed_liquid_is_an_error_and_no_answer():
    piston = block(1, 0.1, 0, 0.5, script=[{"time": 0.5, "position": [0.5, 0.1]}])
    with pytest.raises(simmel.SimmelError, match="crushed"):
        value(scene(block(1, 0.5), {"tank": tank(1, 2), "piston": piston}, 0.5, 50), "water.y")


@pytest.mark.parametrize("kind", [{}, {"friction_angle": 30}], ids=["water", "sand"])
def test_a_splash_gains_no_energy(kind):
    _, (_, y, vx, vy) = particles(scene(block(0.3, 0.4, 0.2, 1.5, **kind), {"tank": tank(0.7, 5)}, 1.5, 100))
    energy = (10 * y + (vx**2 + vy**2) / 2).mean(axis=1)
    assert energy.max() <= energy[0] * 1.001 and energy[-1] < energy[0] / 2
