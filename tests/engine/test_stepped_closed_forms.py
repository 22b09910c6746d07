"""The stepped solver against mechanics that can be worked out by hand."""

import math

import numpy as np
import pytest
from pytest import approx
from scipy.integrate import solve_ivp
from scipy.spatial.transform import Rotation
from scipy.special import ellipk

import simmel
from tests.engine.rigs import G, about, at, block, both, floor, last, path, rig, round_body, value, world_of

SPIN = {2: "spin", 3: "spin_y"}
QUATERNION = [f"orientation_{part}" for part in range(4)]


@both
def test_a_projectile_follows_its_parabola(dimension):
    model = rig(dimension, {"A": block(dimension, 0, 0, velocity=at(dimension, 3, 8), spin=100)}, 2)
    times, x, up, rise = path(model, "A", "x", "up", "vup")
    assert np.array([x, up, rise]) == approx(
        np.array([3 * times, 8 * times - G * times**2 / 2, 8 - G * times]), abs=2e-3
    )


@both
@pytest.mark.parametrize(("slope", "friction"), [(20, 0), (30, 0.3), (28, 0.5), (25, 0.5), (40, 0.9)])
def test_a_box_slides_or_sticks_on_a_slope(dimension, slope, friction):
    model = rig(dimension, {"A": block(dimension, 0, 0.25, 1, 0.5)} | floor(dimension), 2, G, slope, friction)
    pull = G * max(math.sin(math.radians(slope)) - friction * math.cos(math.radians(slope)), 0)
    assert last(model, "A", "x", "vx") == approx([2 * pull, 2 * pull], rel=0.01, abs=1e-3)


@pytest.mark.parametrize("heading", [0, 30, 45])
def test_friction_is_the_same_in_every_direction(heading):
    way = np.array([math.cos(math.radians(heading)), math.sin(math.radians(heading))])
    model = rig(3, {"A": block(3, 0, 0.25, 1, 0.5, velocity=[*4 * way, 0], angle=17)} | floor(3), 2, friction=0.4)
    assert last(model, "A", "x", "y") == approx(way * 4**2 / (2 * 0.4 * G), abs=0.02)


@both
def test_a_round_body_rolls_down_a_slope(dimension):
    model = rig(dimension, {"A": round_body(dimension, 0, 0.5)} | floor(dimension), 2, slope=20)
    pull = G * math.sin(math.radians(20)) / (1.5 if dimension == 2 else 1.4)
    assert abs(last(model, "A", "x", "vx", SPIN[dimension])) == approx([2 * pull, 2 * pull, 4 * pull], rel=0.005)


@both
def test_a_skidding_ball_comes_to_roll(dimension):
    model = rig(dimension, {"A": round_body(dimension, 0, 0.5, velocity=at(dimension, 5, 0))} | floor(dimension))
    assert last(model, "A", "vx") == approx(5 / (1.5 if dimension == 2 else 1.4), rel=0.002)


@both
@pytest.mark.parametrize("shape", [round_body, block])
@pytest.mark.parametrize("restitution", [0.5, 0.8, 1])
def test_each_bounce_is_lower_by_the_square_of_the_restitution_and_flat(dimension, shape, restitution):
    model = rig(dimension, {"A": shape(dimension, 0, 4.5)} | floor(dimension), 5, restitution=restitution)
    _, x, up, spin = path(model, "A", "x", "up", SPIN[dimension])
    peaks = up[1:-1][(up[1:-1] > up[:-2]) & (up[1:-1] >= up[2:])] - 0.5
    assert peaks[:2] == approx(4 * restitution ** np.array([2, 4]), rel=0.01, abs=0.01)
    assert abs(x).max() < 0.01 and abs(spin).max() < 0.02


@both
@pytest.mark.parametrize("shape", [round_body, block])
@pytest.mark.parametrize("restitution", [0, 0.6, 1])
def test_a_head_on_collision(dimension, shape, restitution):
    bodies = {"A": shape(dimension, -2, 0, velocity=at(dimension, 4, 0), mass=1), "B": shape(dimension, 0, 0, mass=3)}
    model = rig(dimension, bodies, pull=0, restitution=restitution)
    assert [value(model, "A.vx"), value(model, "B.vx")] == approx([1 - 3 * restitution, 1 + restitution], abs=0.01)
    assert value(model, "time_touched(A, B)") == approx(0.25, abs=0.005)


@both
@pytest.mark.parametrize("offset", [0.2, 0.6, 0.95])
def test_a_glancing_blow_sends_a_ball_along_the_line_of_centres(dimension, offset):
    bodies = {"A": round_body(dimension, -2.01, offset, velocity=at(dimension, 9, 0)), "B": round_body(dimension, 0, 0)}
    model, cos = rig(dimension, bodies, pull=0, friction=0, restitution=1), math.sqrt(1 - offset**2)
    assert last(model, "B", "vx", "vup", SPIN[dimension]) == approx([9 * cos**2, -9 * cos * offset, 0], abs=0.005)


def test_the_last_ball_of_a_row_flies_off():
    bodies = {f"b{n}": round_body(2, n, 0) for n in range(4)} | {"A": round_body(2, -2, 0, velocity=[4, 0])}
    model = rig(2, bodies, pull=0, restitution=1)
    assert [value(model, f"{name}.vx") for name in bodies] == approx([0, 0, 0, 4, 0], abs=0.05)


def motion(model, name, sides):
    """Momentum, angular momentum about the origin and kinetic energy of a box of unit mass in space, by step."""
    _, *rows = path(model, name, "x", "y", "z", "vx", "vy", "vz", "spin", "spin_y", "spin_z", *QUATERNION)
    place, speed, spin, turn = np.split(np.array(rows).T, [3, 6, 9], axis=1)
    frame = Rotation.from_quat(turn[:, [1, 2, 3, 0]])
    own = frame.apply(frame.inv().apply(spin) * (np.sum(np.square(sides)) - np.square(sides)) / 12)
    return speed, own + np.cross(place, speed), (speed**2 + own * spin).sum(axis=1) / 2


@pytest.mark.parametrize("seed", range(8))
def test_boxes_that_meet_at_any_angle_keep_their_momentum_and_gain_no_energy(seed):
    rng, sides = np.random.default_rng(seed), [1, 0.7, 1.6]
    bodies = {
        name: {"box": sides, "mass": 1, "quaternion": rng.normal(size=4).tolist(), "velocity": [-2 * side, 0, 0]}
        | {"position": [1.2 * side, *rng.uniform(-0.2, 0.2, 2)], "spin": rng.normal(0, 40, 3).tolist()}
        for name, side in (("A", -1), ("B", 1))
    }
    model = rig(3, bodies, pull=0, restitution=seed % 2, friction=0.5 * (1 - seed % 2))
    momentum, angular, energy = map(np.add, *(motion(model, name, sides) for name in bodies))
    assert value(model, "touched(A, B)")
    assert abs(momentum).max() < 1e-4
    assert angular[-1] == approx(angular[0], abs=2 * 4 * world_of(model).step)  # the impulse times a step's approach
    assert energy[-1] == approx(energy[0], rel=0.03) if seed % 2 else energy.max() < 1.001 * energy[0]


@pytest.mark.parametrize("seed", range(4))
def test_an_elastic_box_that_tumbles_on_a_floor_keeps_its_energy(seed):
    sides, spin = [1, 1, 1], np.random.default_rng(seed).normal(0, 100, 3).tolist()
    bodies = {"A": {"box": sides, "mass": 1, "position": [0, 0, 1.5], "spin": spin}} | floor(3)
    model = rig(3, bodies, 20, friction=0, restitution=1)
    energy = motion(model, "A", sides)[2] + G * path(model, "A", "z")[1]
    assert energy == approx(energy[0], rel=0.05)


def test_a_tumbling_box_follows_eulers_equations():
    sides, spin = np.array([1, 2, 3]), np.array([0.3, 3, 0.2])
    model = rig(3, {"A": {"box": sides, "mass": 1, "position": [0, 0, 0], "spin": np.degrees(spin)}}, 4, pull=0)
    inertia = (sides @ sides - sides**2) / 12
    exact = solve_ivp(lambda _, w: np.cross(inertia * w, w) / inertia, (0, 4), spin, rtol=1e-9).y[:, -1]
    final = last(model, "A", "spin", "spin_y", "spin_z", *QUATERNION)
    assert exact[1] < -2  # it has flipped over
    assert Rotation.from_quat(final[[4, 5, 6, 3]]).inv().apply(final[:3]) == approx(exact, abs=0.1)
    assert motion(model, "A", sides)[2] == approx(inertia @ spin**2 / 2, rel=0.005)


@both
@pytest.mark.parametrize("excess", [-1, 1])
def test_a_tilted_block_topples_only_past_its_corner(dimension, excess):
    tilt = math.atan(1 / 3) + math.radians(excess)
    up = (3 * math.cos(tilt) + math.sin(tilt)) / 2
    bodies = {"A": block(dimension, 0, up, 1, 3, angle=about(dimension, math.degrees(tilt)))} | floor(dimension)
    times, height = path(rig(dimension, bodies, 8, friction=2), "A", "up")
    assert height[-1] == approx(0.5 if excess > 0 else 1.5, abs=0.01)
    reach = math.sqrt(10) / 2
    swing = solve_ivp(lambda _, s: [s[1], 0.75 * G / reach * math.sin(s[0])], (0, 1.5), [math.radians(1), 0], rtol=1e-8)
    assert np.interp(1.5, times, height) == approx(reach * math.cos(swing.y[0, -1]), abs=0.003)


def test_a_beam_balances_edge_on_edge():
    def beam(sides, up, angle, **rest):
        return {"box": sides, "position": [0, 0, up], "angle": angle, **rest}

    bodies = {"A": beam([4, 1, 1], 2, [45, 0, 0]), "ridge": beam([1, 4, 1], 0, [0, 45, 0], fixed=True)}
    assert last(rig(3, bodies, 0.8), "A", "x", "y", "z") == approx([0, 0, math.sqrt(2)], abs=0.005)


@pytest.mark.parametrize("seed", range(6))
def test_a_box_dropped_at_any_angle_settles_on_a_face(seed):
    body = {
        "box": [1, 0.6, 1.4],
        "position": [0, 0, 2],
        "quaternion": np.random.default_rng(seed).normal(size=4).tolist(),
    }
    height, speed = last(rig(3, {"A": body} | floor(3), 6, restitution=0.3), "A", "z", "vz")
    assert abs(height - np.array([0.5, 0.3, 0.7])).min() < 0.003 and speed == 0


def pendulum(dimension, degrees, **options):
    along, up = 2 * math.sin(math.radians(degrees)), -2 * math.cos(math.radians(degrees))
    pin = {"pin": {"bodies": ["A"], "at": at(dimension, 0, 0)}}
    return rig(dimension, {"A": round_body(dimension, along, up, 0.2)}, 20, joints=pin, **options)


@both
@pytest.mark.parametrize("degrees", [5, 90])
def test_a_pendulum_keeps_its_period_length_and_energy(dimension, degrees):
    times, x, up = path(pendulum(dimension, degrees), "A", "x", "up")
    length = 2 + (0.5 if dimension == 2 else 0.4) * 0.2**2 / 2
    period = 4 * math.sqrt(length / G) * ellipk(math.sin(math.radians(degrees) / 2) ** 2)
    crossings = times[1:][(x[:-1] > 0) & (x[1:] <= 0)]
    assert np.diff(crossings).mean() == approx(period, rel=0.005)
    assert np.hypot(x, up) == approx(2, abs=0.002)
    assert up[times > 16].max() + 2 == approx(up[0] + 2, rel=0.02)


@both
@pytest.mark.parametrize(("degrees", "speed", "friction"), [(20, 1, 0.5), (60, 0, 1), (5, 3, 0.5)])
def test_an_elastic_box_with_friction_gains_no_energy_at_its_corners(dimension, degrees, speed, friction):
    box = block(dimension, 0, 2, 1, 0.3, angle=about(dimension, degrees), velocity=at(dimension, speed, 0))
    model = rig(dimension, {"A": box} | floor(dimension), 6, friction=friction, restitution=1)
    _, up, vx, rise, spin = path(model, "A", "up", "vx", "vup", SPIN[dimension])
    energy = G * up + (vx**2 + rise**2) / 2 + spin**2 * (1 + 0.3**2) / 24
    assert (energy / np.minimum.accumulate(energy)).max() < 1.005
    assert energy[-1] > 0.2 * energy[0]


def test_a_script_of_thousands_of_legs_is_followed_to_its_end():
    wheel = block(2, 0, 9, script=[{"time": 2, "angle": 20_000}])
    times, angle = path(rig(2, {"W": wheel, "A": round_body(2, 5, 0)}, 2, 0), "W", "angle")
    assert np.degrees(angle) == approx(10_000 * times, rel=1e-3, abs=0.01)


@both
def test_a_chain_holds_together_and_gains_no_energy(dimension):
    bodies = {f"b{n}": {"box": at(dimension, 1, 0.2, 0.2), "position": at(dimension, n + 0.5, 0)} for n in range(6)}
    pins = {f"p{n}": {"bodies": list(bodies)[max(n - 1, 0) : n + 1], "at": at(dimension, n, 0)} for n in range(6)}
    model = rig(dimension, bodies, 5, joints=pins)
    x, up = np.array([path(model, name, "x", "up")[1:] for name in bodies]).swapaxes(0, 1)
    assert np.hypot(np.diff(x, axis=0), np.diff(up, axis=0)).max() < 1.01
    assert up.mean(axis=0).max() < 1e-3 and up.mean(axis=0).min() < -2.7 and x.mean(axis=0).min() < -2


@both
@pytest.mark.parametrize("damping", [0, 1.5])
def test_a_spring_is_a_damped_oscillator(dimension, damping):
    spring = {"bodies": ["A"], "stiffness": 50, "damping": damping, "ends": [at(dimension, 0, 0), at(dimension, 0, 3)]}
    times, up = path(rig(dimension, {"A": block(dimension, 0, 0, mass=2)}, 4, springs={"s": spring}), "A", "up")
    decay, rate = damping / 4, math.sqrt(25 - (damping / 4) ** 2)
    swing = np.exp(-decay * times) * (np.cos(rate * times) + decay / rate * np.sin(rate * times))
    assert up == approx(0.4 * (swing - 1), abs=0.005)


@both
def test_a_stretched_spring_swings_two_bodies_about_their_centre(dimension):
    bodies = {"A": round_body(dimension, 0, 0, mass=1), "B": round_body(dimension, 4, 0, mass=3)}
    model = rig(dimension, bodies, 3, 0, springs={"s": {"bodies": ["B", "A"], "stiffness": 12, "length": 3}})
    times, x = path(model, "A", "x")
    assert x == approx(0.75 * (1 - np.cos(4 * times)), abs=0.01)


@both
@pytest.mark.parametrize(
    ("key", "amount", "duration"), [("impulse", 6, 0), ("impulse", 6, 0.4), ("force", 15, 0.4), ("velocity", 3, 0)]
)
def test_pushes(dimension, key, amount, duration):
    push = {key: at(dimension, amount, 0), "time": 0.5, "duration": duration}
    model = rig(dimension, {"A": block(dimension, 0, 0, mass=2)}, 2, 0, pushes={"p": push})
    assert last(model, "A", "vx", "x") == approx([3, 3 * (1.5 - duration / 2)], abs=0.015)


@both
def test_a_push_off_centre_spins_a_body(dimension):
    push = {"impulse": at(dimension, 2, 0), "at": at(dimension, 0, 0.25)}
    model = rig(dimension, {"A": block(dimension, 0, 0, mass=2, angle=about(dimension, 30))}, 1, 0, pushes={"p": push})
    assert last(model, "A", "vx", SPIN[dimension]) == approx([1, -1.5 if dimension == 2 else 1.5], rel=1e-3)


@both
def test_damping_slows_a_body_exponentially(dimension):
    model = rig(dimension, {"A": block(dimension, 0, 0, velocity=at(dimension, 3, 0), damping=0.7)}, 2, 0)
    assert last(model, "A", "vx", "x") == approx([3 * math.exp(-1.4), 3 * (1 - math.exp(-1.4)) / 0.7], rel=1e-3)


@both
def test_a_script_carries_what_lies_on_it(dimension):
    script = [{"time": 1}, {"time": 3, "position": at(dimension, 2, 0.5)}]
    model = rig(dimension, {"A": block(dimension, 0, 0.5), "tray": block(dimension, 0, -0.5, 6, script=script)}, 2.5)
    assert last(model, "tray", "x", "up") == approx([1.5, 0.25], abs=1e-3)
    slip = (1 - 0.5 * 0.5) ** 2 / (2 * 0.5 * G)  # the jolt upwards lends it some grip
    assert last(model, "A", "x", "up", "vx") == approx([1.5 - slip, 1.25, 1], abs=0.015)


@both
def test_a_script_shoves_what_is_in_its_way(dimension):
    ram = block(dimension, -2, 0.5, script=[{"time": 3, "position": at(dimension, 4, 0.5)}])
    model = rig(dimension, {"A": block(dimension, 0, 0.5), "ram": ram} | floor(dimension), 5)
    assert last(model, "A", "x") == approx(5 + 2**2 / (2 * 0.5 * G), abs=0.03)
    assert value(model, "time_touched(A, ram)") == approx(0.5, abs=0.01)


def switched(dimension, duration, **more):
    """A comes to `near` at 1 s, and B to `far` at 2.5 s. The door lies apart."""
    legs = [{"on": on, "position": at(dimension, x, 9), "speed": 2} for on, x in (("near", 4), ("far", -1))]
    bodies = {
        "A": block(dimension, 0, 0, velocity=at(dimension, 1, 0)),
        "B": block(dimension, 0, 3, velocity=at(dimension, 1, 0)),
        "near": block(dimension, 2, 0, fixed=True),
        "far": block(dimension, 3.5, 3, fixed=True),
        "door": block(dimension, 0, 9, script=legs),
    }
    return rig(dimension, bodies | more, duration, 0)


@both
@pytest.mark.parametrize(("duration", "x"), [(0.9, 0), (2, 2), (3.5, 1), (9, -1)])
def test_a_door_heads_for_the_place_of_the_last_button(dimension, duration, x):
    assert last(switched(dimension, duration), "door", "x") == approx(x, abs=0.09)


def test_a_door_stays_if_its_button_is_never_reached():
    model = switched(2, 9)
    ends = [simmel.predict(model, "door.x", remove=gone).mean for gone in ("B", ["A", "B"], "door.script", "far")]
    assert ends == approx([4, 0, 0, 4], abs=1e-3)


@pytest.mark.parametrize(
    ("script", "message"),
    [
        ([{"on": "neer", "position": [1, 9], "speed": 1}], "neer.*near"),
        ([{"on": "A", "position": [1, 9], "speed": 1}], "fixed body"),
        ([{"on": "near", "position": [1, 9]}], "speed"),
        ([{"position": [1, 9]}], "needs a time"),
        ([{"on": "near", "position": [1, 9], "speed": 1}, {"time": 1}], "either"),
    ],
)
def test_a_bad_button_is_refused(script, message):
    with pytest.raises(simmel.SimmelError, match=message):
        switched(2, 1, door=block(2, 0, 9, script=script))


def test_removing_a_script_stops_all_of_its_turn():
    model = rig(2, {"A": block(2, -9, 0), "arm": block(2, 0, 0, script=[{"time": 1, "angle": 90}])}, 2, 0)
    assert simmel.predict(model, "arm.angle", remove="arm.script").mean == 0


def test_a_script_turns_a_shape_about_its_position():
    arm = {
        "polygon": [[0, -0.1], [4, -0.1], [4, 0.1], [0, 0.1]],
        "position": [1, 1],
        "script": [{"time": 1, "angle": 90}],
    }
    model = rig(2, {"A": block(2, -9, 0), "arm": arm}, 2, 0)
    assert last(model, "arm", "x", "y", "angle") == approx([1, 3, math.pi / 2], abs=0.01)


@both
def test_a_sticky_floor_stops_a_body_where_it_lands(dimension):
    bodies = {"A": round_body(dimension, 0, 5.5, velocity=at(dimension, 2, 0))} | floor(dimension, sticky=True)
    model = rig(dimension, bodies, 3, restitution=1)
    assert last(model, "A", "x", "up", "vx", "vup") == approx([2, 0.5, 0, 0], abs=0.02)
    assert value(model, "time_touched(A, floor)") == approx(1, abs=0.01)


@both
def test_a_sticky_region_holds_what_enters(dimension):
    regions = {"R": block(dimension, 0, -0.5, sticky=True)}
    model = rig(dimension, {"A": block(dimension, 0, 5.5)}, 3, regions=regions)
    assert last(model, "A", "up", "vup") == approx([0.45, 0], abs=0.06)
    assert value(model, "stayed(A, R, 1.9) and inside(A, R)")


@both
def test_a_teleport_keeps_velocity_and_two_can_lead_to_each_other(dimension):
    doors = {
        "P": block(dimension, 3, 0, exit=at(dimension, 0, 5)),
        "Q": block(dimension, 0, 5, exit=at(dimension, 3, 0)),
    }
    model = rig(dimension, {"A": block(dimension, 0, 0, velocity=at(dimension, 2, 0))}, 3, 0, teleports=doors)
    assert last(model, "A", "x", "up", "vx") == approx([4, 5, 2], abs=0.03)


@both
@pytest.mark.parametrize("height", [3, 60])
@pytest.mark.parametrize("shape", [round_body, block])
def test_a_fall_does_not_tunnel(dimension, shape, height):
    bodies = {"A": shape(dimension, 0, height, 0.1), "sheet": block(dimension, 0, 0, 40, 0.002, fixed=True)}
    assert path(rig(dimension, bodies, 5, restitution=0.5), "A", "up")[1].min() > 0.03


@both
@pytest.mark.parametrize("gap", [0.02, 0.05, 0.3])
def test_a_hard_blow_does_not_drive_a_body_through_a_wall(dimension, gap):
    bodies = {
        "A": round_body(dimension, 0.1 + gap, 0, 0.1, mass=1),
        "hammer": round_body(dimension, 3, 0, 0.1, mass=3, velocity=at(dimension, -40, 0)),
        "sheet": {"box": at(dimension, 0.002, 9, 9), "position": at(dimension, 0, 0), "fixed": True},
    }
    model = rig(dimension, bodies, 0.4, 0, restitution=0.8, step=0.01)
    assert path(model, "A", "x")[1].min() > 0.05


@both
def test_pixels_and_metres_agree(dimension):
    def run(unit):
        body = block(dimension, 0, 2 * unit, unit, 0.5 * unit, angle=about(dimension, 20))
        ground = block(dimension, 0, -0.5 * unit, 30 * unit, unit, fixed=True)
        model = rig(
            dimension,
            {"A": body, "B": round_body(dimension, 0.3 * unit, 3 * unit, 0.3 * unit), "floor": ground},
            1.5,
            G * unit,
            restitution=0.3,
        )
        return np.array([last(model, name, "x", "up") for name in "AB"]) / unit

    assert run(300) == approx(run(1), abs=0.01)
    assert run(0.01) == approx(run(1), abs=0.01)
