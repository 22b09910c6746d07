"""What must hold of every run, on random tables."""

import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx

import simmel
from benchmarks.tables import random_table
from simmel.core.interventions import Intervention
from simmel.physics.engine.machine import Start
from simmel.physics.outcomes.tracks import tracks
from tests.engine.helpers import ball, end, room, scene

SEEDS = st.integers(0, 10**6)


def cluttered(seed, balls, **options):
    """A table with unequal masses, a tilted brick, a region and a teleport."""
    content, rng = random_table(seed, balls, **options), np.random.default_rng(seed)
    for body in list(content["bodies"].values())[:balls]:
        body["density"] = 10 ** rng.uniform(-1, 1)
    content["bodies"]["brick"] = {"box": (60, 60), "position": (0, 0), "angle": rng.uniform(30, 60), "fixed": True}
    content["regions"] = {"R": {"circle": 80, "position": (300, 300)}}
    content["teleports"] = {"T": {"box": (20, 60), "position": (600, 200), "exit": (200, 400)}}
    return content


def world_of(content):
    return simmel.load(content).forecast("stayed(b0, R, 0.5) or touched(b0, b1)", {}, Intervention()).world


@settings(max_examples=25)
@given(SEEDS, st.integers(2, 30), st.sampled_from([0, 14.1]))
def test_elastic_balls_keep_their_energy_and_their_distance(seed, balls, heading):
    content = cluttered(seed, balls, heading=heading)
    del content["teleports"]
    specs = list(content["bodies"].values())[:balls]
    states, radius = tracks(world_of(content), seed, range(8)).states, specs[0]["circle"]
    energy = np.square(states[..., 2:4]).sum(axis=-1) @ [spec["density"] for spec in specs]
    assert energy / energy[:, :1] == approx(1, rel=2e-5 if heading else 1e-11)
    assert (np.abs(states[..., :2] - [400, 300]) < np.array([380, 280]) - radius + 0.02).all()
    distances = np.linalg.norm(states[:, :, :, None, :2] - states[:, :, None, :, :2], axis=-1) + 100 * np.eye(balls)
    assert distances.min() > 2 * radius - 0.02


@settings(max_examples=15)
@given(SEEDS, st.floats(0, 1), st.floats(0, 1))
def test_balls_under_gravity_stay_in_the_box_and_gain_no_energy(seed, restitution, friction):
    content = random_table(seed, 8, heading=0, duration=8) | {"gravity": (0, -300), "solver": "exact"}
    content["material"] = {"restitution": restitution, "friction": friction}
    states = simmel.simulate(simmel.load(content)).tracks.states[0]
    kinetic = np.square(states[..., 2:4]).sum(axis=-1) / 2 + np.square(30 * np.radians(states[..., 5])) / 4
    energy = (kinetic + 300 * states[..., 1]).sum(axis=1)
    assert (energy - np.minimum.accumulate(energy)).max() < 2e-3 * energy[0]
    assert (np.abs(states[..., :2] - [400, 300]) < [350.1, 250.1]).all()


@settings(max_examples=25)
@given(SEEDS, st.floats(0, 1), st.floats(0, 1))
def test_collisions_keep_momentum_and_angular_momentum(seed, restitution, friction):
    rng = np.random.default_rng(seed)
    ring = [8 * np.array([math.cos(turn), math.sin(turn)]) for turn in np.arange(6) * math.pi / 3]
    masses = 10 ** rng.uniform(-1, 1, 6)
    bodies = {f"b{i}": ball(at, rng.normal(-at, 0.5), mass=masses[i], spin=300) for i, at in enumerate(ring)}
    clip = simmel.simulate(scene(bodies, 2, restitution=restitution, friction=friction))
    x, y, vx, vy, _, spin = np.moveaxis(clip.tracks.states[0], -1, 0)
    assert len(clip.event_times) > 0
    for conserved in (vx, vy, x * vy - y * vx + np.radians(spin) / 2):
        assert conserved @ masses == approx((conserved @ masses)[0], abs=1e-6)


@settings(max_examples=10)
@given(SEEDS)
def test_the_order_of_the_file_changes_nothing(seed):
    content = cluttered(seed, 6)
    reordered = content | {"bodies": dict(reversed(content["bodies"].items()))}
    answers = [simmel.predict(simmel.load(c), "b0.x + b3.y", samples=40).to_dict() for c in (content, reordered)]
    assert answers[0] == answers[1]


@pytest.mark.parametrize("restitution", [0, 0.5, 1])
def test_a_symmetric_break_stays_symmetric(restitution):
    rack = {(row, 2 * place - row) for row in range(4) for place in range(row + 1)}
    names = dict(zip(sorted(rack), np.random.default_rng(1).permutation(list("ABCDEFGHIJ")).tolist(), strict=True))
    bodies = {name: ball((row * math.sqrt(3), y)) for (row, y), name in names.items()}
    final = end(scene(bodies | {"cue": ball((-6, 0), (20, 0)), **room()}, 1, restitution=restitution))
    assert final["cue"][1] == approx(0, abs=1e-6)
    for (row, y), name in names.items():
        assert final[name][:4] == approx(final[names[row, -y]][:4] * [1, -1, 1, -1], abs=1e-6)


@settings(max_examples=30)
@given(SEEDS, st.sampled_from([(0, 0), (0, -300)]), st.floats(0, 1), st.sampled_from(["exact", "stepped"]))
def test_no_sample_depends_on_its_neighbours(seed, gravity, restitution, solver):
    content = cluttered(seed, 6, duration=3) | {"gravity": gravity, "solver": solver}
    content["material"] = {"restitution": restitution, "friction": 0.3}
    content["noise"] |= {"position": 20, "bounce_direction": 10, "bounce_strength": 0.1}
    world = world_of(content)
    rows = [world.row(f"b{index}", field) for index in range(6) for field in ("x", "y", "vx", "spin")]
    rows += [world.machine.history_row(index, "first") for index in range(world.machine.histories)]
    alone = np.hstack([world.finish(0, range(sample, sample + 1), rows) for sample in range(11)])
    assert np.array_equal(world.finish(0, range(11), rows), alone)


@pytest.mark.parametrize(
    ("solver", "precision"), [("exact", np.float32), ("exact", np.float64), ("stepped", np.float32)]
)
def test_lanes_resume_exactly_from_snapshots_taken_at_different_times(solver, precision):
    material = {"restitution": 0.4, "friction": 0.3}
    world = world_of(cluttered(3, 6) | {"gravity": (0, -300), "material": material, "solver": solver})
    machine, start = world.machine, Start(world.template, {}, 1)
    fields = ("x", "y", "vx", "vy", "angle", "spin")
    rows = [world.row(name, field) for name in world.layout.movers for field in fields]
    rows = np.array([*rows, *range(machine.history_row(0, "first"), machine.rows)])
    stops, snapshot = np.linspace(0, world.ticks, 9).astype(np.int64), machine.new_snapshot(9, precision)
    for index in range(9):
        machine.run(start._replace(resumed=np.array([index])), stops[index : index + 1], rows, precision, keep=snapshot)
    resumed = machine.run(Start(world.template, {}, 9, snapshot), stops[-1:], rows, precision).frames[0]
    assert np.array_equal(resumed, np.tile(machine.run(start, stops[-1:], rows, precision).frames[0], 9))


def test_size_mass_material_and_presence_can_differ_between_lanes():
    world = scene({"A": ball((-5, 0), (10, 0), mass=1), "B": ball((0, 0))}).forecast("A.x", {}, Intervention()).world
    lanes = {"radius": [1, 2, 1, 1, 1], "inverse_mass": [1, 1, 3, 1, 1], "restitution": [1, 1, 1, 0.25, 1]}
    given = {
        world.row("B", field): np.array(values) for field, values in (lanes | {"present": [1, 1, 1, 1, 0]}).items()
    }
    wanted = np.array([world.row("B", "x")])
    frames = world.machine.run(Start(world.template, given, 5), np.array([world.ticks]), wanted, np.float64).frames
    assert frames[0, 0] == approx([7, 8, 15 * 0.7, 7.5 * 0.7, 0])


@settings(max_examples=10)
@given(SEEDS, st.sampled_from([1e-3, 7.0, 1e3]), st.sampled_from([0.003, 0.25]))
def test_neither_units_nor_the_step_change_a_run(seed, scale, step):
    content = random_table(seed, 3, heading=0, duration=3)
    lengths = ("circle", "box", "position", "velocity")
    bodies = {
        name: {key: (np.array(value) * scale).tolist() if key in lengths else value for key, value in body.items()}
        for name, body in content["bodies"].items()
    }
    usual, scaled = end(simmel.load(content)), end(simmel.load(content | {"bodies": bodies, "step": step}))
    for name in usual:
        assert scaled[name][:4] / scale == approx(usual[name][:4], abs=1e-4)
