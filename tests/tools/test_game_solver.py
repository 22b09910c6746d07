"""The game solver against closed forms, and the terms and the noise that it shares with the stepped one."""

import math

import numpy as np
import pytest
import shapely
import shapely.affinity

import simmel

solvers = pytest.mark.parametrize("solver", ["game", "stepped"])
FLOOR = {"box": [4000, 20], "position": [0, -10], "fixed": True}


def scene(solver, bodies, gravity=(0, 0), duration=2, **more):
    content = {"kind": "scene", "solver": solver, "duration": duration, "gravity": gravity, "step": 0.01}
    return simmel.load(content | {"bodies": bodies} | more)


def mean(model, target, **more):
    return simmel.predict(model, target, **more).to_dict()["mean"]


@pytest.mark.parametrize(("shape", "acceleration"), [({"box": [20, 20]}, 100 - 0.3 * 200), ({"circle": 10}, 200 / 3)])
def test_a_box_slides_and_a_disc_rolls(shape, acceleration):
    bodies = {"A": shape | {"position": [0, 10]}, "floor": FLOOR}
    slope = scene("game", bodies, (100, -200), material={"friction": 0.3})
    assert mean(slope, "A.vx") == pytest.approx(2 * acceleration, rel=0.01)


def test_a_collision_has_its_restitution():
    bodies = {"A": {"circle": 10, "position": [0, 0], "velocity": [90, 0]}, "B": {"box": [20, 20], "position": [60, 0]}}
    bodies["A"]["mass"], bodies["B"]["mass"] = 1, 2
    hit = scene("game", bodies, material={"restitution": 0.5})
    assert [mean(hit, "A.vx"), mean(hit, "B.vx")] == pytest.approx([0, 45], abs=0.05)


def test_an_overlap_is_undone_without_speed():
    sunk = scene(
        "game", {"A": {"box": [20, 20], "position": [0, 2]}, "floor": FLOOR}, (0, -200), slop=0.1, overlaps="resolve"
    )
    clip = simmel.simulate(sunk)
    assert clip.positions[-1, 0, 1] == pytest.approx(9.9, abs=0.02) and np.abs(clip.velocities).max() < 0.1


@solvers
@pytest.mark.parametrize("mover", [{"circle": 8}, {"box": [16, 10], "angle": 30}])
@pytest.mark.parametrize("region", [{"circle": 12}, {"box": [20, 30]}])
def test_the_closest_approach_is_as_shapely_measures_it(solver, mover, region):
    def outline(shape, x, y):
        if "circle" in shape:
            return shapely.Point(x, y).buffer(shape["circle"], 64)
        width, height = shape["box"]
        return shapely.affinity.rotate(
            shapely.box(x - width / 2, y - height / 2, x + width / 2, y + height / 2), shape.get("angle", 0)
        )

    bodies, regions = {"A": mover | {"position": [0, 0], "velocity": [40, 30]}}, {"R": region | {"position": [70, -10]}}
    expected = min(outline(mover, 40 * t, 30 * t).distance(outline(region, 70, -10)) for t in np.arange(0, 2, 0.01))
    passing = scene(solver, bodies, regions=regions)
    assert mean(passing, "closest(A, R)") == pytest.approx(expected, abs=0.02)
    assert mean(passing, "closest(A, R)", do={"R.y": 50}) == 0


@solvers
def test_the_closest_approach_to_a_container_is_to_its_opening(solver):
    corners = [[20, 60], [20, 0], [60, 0], [60, 60]]
    cup = {"container": corners, "thickness": 2, "interior": corners, "fixed": True}
    beside = scene(solver, {"A": {"circle": 5, "position": [-10, 20]}, "cup": cup})
    assert mean(beside, "closest(A, cup)") == pytest.approx(45, abs=0.05)
    assert mean(beside, "closest(A, cup)", do={"A.x": 40}) == 0


@solvers
def test_touching_and_occupied_count_unbroken_time(solver):
    balls = {name: {"circle": 10, "position": [x, 10], "velocity": [50, 0]} for name, x in (("A", -20), ("B", -60))}
    ledge = {"box": [200, 20], "position": [-25, -10], "fixed": True}
    regions = {"R": {"box": [30, 30], "position": [15, 10]}}
    rolling = scene(solver, balls | {"ledge": ledge}, (0, -200), 4, regions=regions, material={"friction": 0})
    asked = [
        "touching(A, ledge, 1.8)",
        "touching(A, ledge, 2.3)",
        "occupied(R, 1.7)",
        "occupied(R, 1.9)",
        "occupied(R, 1.1, A)",
    ]
    assert [simmel.predict(rolling, text).probability for text in asked] == [1, 0, 1, 0, 0]


@solvers
def test_collision_noise_has_its_spread_and_keeps_momentum(solver):
    bodies = {"A": {"circle": 10, "position": [0, 0], "velocity": [100, 0]}, "B": {"circle": 10, "position": [60.5, 0]}}
    table = scene(solver, bodies, duration=1, material={"restitution": 0.5, "friction": 0})
    turned, scaled = {"noise.collision_direction": 5}, {"noise.collision_strength": 0.1}
    assert simmel.predict(table, "B.heading", do=turned).to_dict()["sd"] == pytest.approx(5, rel=0.1)
    assert simmel.predict(table, "B.vx", do=scaled).to_dict()["sd"] == pytest.approx(0.1 * 100 / 2, rel=0.1)
    assert mean(table, "abs(A.vx + B.vx - 100) + abs(A.vy + B.vy)", do=turned | scaled) < 1e-3


def test_a_sample_does_not_depend_on_its_neighbours():
    bodies = {f"b{n}": {"box": [20, 10 + n], "position": [4 * n, 20 + 25 * n]} for n in range(4)} | {"floor": FLOOR}
    heap = scene(
        "game", bodies, (0, -200), 4, noise={"position": 2, "collision_direction": 5}, material={"restitution": 0.3}
    )
    runs = heap.forecast("b3.x + b0.angle", {}, simmel.Intervention())
    together = runs.sample(0, range(100)).values
    assert [runs.sample(0, range(n, n + 1)).values[0] for n in range(0, 100, 5)] == together[::5].tolist()
    assert len(set(together)) == 100 and math.isfinite(together.sum())


def test_the_exact_solver_sends_its_missing_terms_to_the_stepped_one():
    content = {"kind": "scene", "duration": 1, "gravity": [0, 0]}
    content["bodies"] = {name: {"circle": 1, "position": [x, 0]} for name, x in (("A", 0), ("B", 5))}
    with pytest.raises(simmel.SimmelError, match='set solver = "stepped"'):
        simmel.predict(simmel.load(content), "closest(A, B)")
    assert mean(simmel.load(content | {"outcomes": {"gap": "closest(A, B)"}}), "gap") == pytest.approx(3)
