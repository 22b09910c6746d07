import math

import numpy as np
import pytest

import simmel
from tests.engine.helpers import ball, end, room, scene, wall


def crush(mass, restitution=0):
    bodies = {"light": ball((3, 0), mass=1), "heavy": ball((7, 0), (-1, 0), mass=mass), "wall": wall((-1, 0), (2, 10))}
    return scene(bodies, 20, restitution=restitution, friction=0.5)


@pytest.mark.parametrize("restitution", [0, 0.5])
@pytest.mark.parametrize("mass", [1e4, 1e6])
def test_a_light_ball_against_a_wall_stops_a_far_heavier_one(mass, restitution):
    final = end(crush(mass, restitution))
    assert final["light"][:4] == pytest.approx([1, 0, 0, 0], abs=1e-6)
    assert final["heavy"][:4] == pytest.approx([3, 0, 0, 0], abs=1e-6)


def test_a_hopeless_mass_ratio_is_refused():
    with pytest.raises(simmel.SimmelError, match="crushed by a far heavier one"):
        end(crush(1e12))


def test_a_light_ball_bears_one_a_million_times_its_mass():
    bodies = {"light": ball((0, 1), mass=1), "heavy": ball((0, 3), mass=1e6), "floor": wall((0, -1), (10, 2))}
    assert end(scene(bodies, gravity=(0, -9.81), restitution=0))["heavy"][:4] == pytest.approx([0, 3, 0, 0], abs=1e-3)


@pytest.mark.parametrize(("mass", "collisions"), [(1e2, 31), (1e4, 314), (1e6, 3141)])
def test_elastic_collisions_count_the_digits_of_pi(mass, collisions):
    bodies = {"light": ball((3, 0), mass=1), "heavy": ball((7, 0), (-1, 0), mass=mass), "wall": wall((-1, 0), (2, 10))}
    assert len(simmel.simulate(scene(bodies, 20)).event_times) == collisions


def test_a_rack_of_36_with_default_materials_stays_symmetric():
    places = [(row, column) for row in range(8) for column in range(row + 1)]
    rack = {f"r{row}_{column}": ball((row * math.sqrt(3), 2 * column - row)) for row, column in places}
    final = end(scene(rack | {"cue": ball((-5, 0), (20, 0))}, 2, restitution=0, friction=0.5))
    for row, column in places:
        assert final[f"r{row}_{column}"][:2] * [1, -1] == pytest.approx(final[f"r{row}_{row - column}"][:2], abs=1e-8)


def test_balls_that_meet_far_from_where_they_start_are_not_blurred_by_rounding():
    def touching(speed):
        bodies = {"a": ball((0, 0), (speed + 1, 0), 0.01), "b": ball((0.5, 0), (speed, 0), 0.01)}
        return simmel.predict(scene(bodies, noise={"position": 0.01}), "touched(a, b)", samples=4000).distribution

    assert touching(1e5) == pytest.approx(touching(0), abs=1e-3)
    assert touching(1e5)["true"] == pytest.approx(math.erf(1), abs=0.02)


def test_grouping_alike_samples_changes_none_of_them():
    bodies = {"a": ball((-5, 0), (9, 1)), "b": ball((0, 0)), "c": ball((4, 3))} | room()
    world = scene(bodies, 5, noise={"position": 0.5}).forecast("c.x", {}, simmel.Intervention()).world
    rows = [world.row("c", "x"), world.row("a", "vy")]
    alone = np.hstack([world.finish(0, range(sample, sample + 1), rows) for sample in range(200)])
    assert np.array_equal(world.finish(0, range(200), rows), alone)


def test_a_dense_gas_that_collapses_into_clusters_runs_to_its_end():
    rng = np.random.default_rng(0)
    gas = {f"b{i}": ball((i % 16 * 1.2 - 9, i // 16 * 1.2 - 9), rng.normal(0, 3, 2).tolist(), 0.4) for i in range(250)}
    clip = simmel.simulate(scene(gas | room(), 10, restitution=0.3), frames=50)
    final = clip.positions[-1]
    assert (np.diff((clip.velocities**2).sum(axis=(1, 2))) < 1e-9).all()
    assert np.abs(final).max() < 9.6 + 1e-6
    assert np.linalg.norm(final[:, None] - final, axis=2)[np.triu_indices(250, 1)].min() > 0.8 - 1e-6
