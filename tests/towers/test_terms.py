"""What fell, against projectiles in closed form."""

import math

import pytest

import simmel
from simmel import SimmelError, towers


def thrown(*velocities, **settings):
    """Balls that fly for a second, and one that rests on a ledge."""
    depth = [0] * (len(velocities[0]) - 2)
    ball = "sphere" if depth else "circle"
    bodies = {f"a{i}": {ball: 0.5, "position": [20 * i, *depth, 9], "velocity": v} for i, v in enumerate(velocities)}
    bodies["rest"] = {ball: 0.5, "position": [-20, *depth, 0.5]}
    bodies["ledge"] = {"box": [2] * (2 + len(depth)), "position": [-20, *depth, -1], "fixed": True}
    regions = {"nest": {ball: 1, "position": [0, *depth, 9]}}
    content = {"kind": "scene", "duration": 1, "gravity": [0, *depth, -10], "bodies": bodies, "regions": regions}
    return simmel.load(content | {"solver": "stepped"} | settings)


@pytest.mark.parametrize(
    ("target", "expected"),
    [
        ("dropped(a0)", 5),
        ("int(fell(a0)) + 2 * fell(rest)", 1),
        ("count_fell()", 2),
        ("count_fell(a1, rest)", 1),
        ("share_fell()", 2 / 3),
        ("count_moved(5.5)", 1),
        ("count_left(nest)", 1),
        ("count_entered(nest, a1)", 0),
        ("count_inside(nest)", 0),
        ("count_touched(ledge)", 1),
        ("fall_x()", -1),
        ("fall_y()", 0),
        ("fall_direction()", 180),
        ("fall_direction(a1)", 0),
        ("fall_distance()", 3),
        ("fall_distance(rest)", 0),
    ],
)
def test_terms_in_the_plane(target, expected):
    assert simmel.predict(thrown([-3, 0], [1, 0]), target).mean == pytest.approx(expected, abs=1e-3)


def test_terms_in_space():
    scene = thrown([3, 4, 0], [-3, 0, 0])
    means = [simmel.predict(scene, f"fall_{part}()").mean for part in ("x", "y", "direction", "distance")]
    assert means == pytest.approx([0, 2, 90, 5], abs=0.01)


def test_a_fall_straight_down_has_no_direction():
    scene = thrown([-0.001, 0])
    assert towers.falls(scene).direction is None and towers.falls(scene).probability == 1
    assert simmel.predict(scene, "fall_x() < 0").probability == 0
    with pytest.raises(SimmelError, match="not finite"):
        simmel.predict(scene, "fall_direction()")
    assert abs(towers.falls(thrown([-0.02, 0])).direction) == 180


def test_a_removed_body_is_not_counted():
    assert simmel.predict(thrown([0, 0], [0, 0]), "share_fell()", remove="a0").mean == 0.5


def test_directions_are_averaged_on_the_circle():
    """They lie on both sides of 180 degrees, so their plain mean is near 0."""
    scene = thrown([-2, 0, 0], noise={"velocity": [0, 1, 0]})
    answer = towers.falls(scene, remove="rest", samples=1000)
    ys = [step / 100 for step in range(-500, 501)]
    weights = [math.exp(-y * y / 2) for y in ys]
    agreement = sum(w * 2 / math.hypot(2, y) for w, y in zip(weights, ys, strict=True)) / sum(weights)
    assert abs(answer.direction) == pytest.approx(180, abs=3)
    assert answer.agreement == pytest.approx(agreement, abs=0.01)


@pytest.mark.parametrize(
    ("target", "message"),
    [
        ("count_fell(a0, a0)", "twice"),
        ("count_fell(ledge)", "movable body"),
        ("count_left()", r"count_left\(region\)"),
        ("count_moved(a0)", "parameter"),
        ("count_fel()", "count_fell"),
    ],
)
def test_bad_terms_are_refused(target, message):
    with pytest.raises(SimmelError, match=message):
        simmel.predict(thrown([0, 0]), target)


def cubes(dimension, noise):
    """Three aligned unit cubes on a thick floor."""
    level = [0] * (dimension - 1)
    bodies = {f"c{i}": {"box": [1] * dimension, "position": [*level, i + 0.5]} for i in range(3)}
    bodies["floor"] = {"box": [20] * dimension, "position": [*level, -10], "fixed": True}
    return simmel.load({"kind": "scene", "duration": 2, "gravity": [*level, -10], "bodies": bodies, "noise": noise})


@pytest.mark.parametrize(
    ("dimension", "noise"),
    [(2, {"size": 0.15}), (2, {"position": [0, 0.2]}), (3, {"position": [0, 0, 0.2], "size": 0.1})],
)
def test_settling_into_place_is_not_a_fall(dimension, noise):
    scene = cubes(dimension, noise)
    assert simmel.predict(scene, "count_fell() > 0", samples=300).probability == 0
    assert simmel.predict(scene, "dropped(c2)", samples=300).mean < 0.025  # contacts give a little on landing
    assert simmel.predict(scene, "fell(c2)", remove="c0", samples=300).probability > 0.99


@pytest.mark.parametrize("do", [{"c2.y": 5.5}, {"c2.position": [0, 5.5]}])
def test_a_block_that_is_lifted_on_purpose_falls(do):
    assert simmel.predict(cubes(2, {"position": [0, 0.05]}), "dropped(c2)", do=do).mean == pytest.approx(3, abs=0.05)


def test_a_flat_scene_has_no_z():
    with pytest.raises(SimmelError, match=r"c0\.z: the scene is 2D"):
        simmel.predict(cubes(2, {}), "c0.z")


def test_noise_does_not_sink_a_body_through_a_thin_floor():
    floor = {"box": [20, 0.1], "position": [0, -0.05], "fixed": True}
    bodies = {"A": {"box": [1, 1], "position": [0, 0.5]}, "floor": floor}
    content = {"kind": "scene", "duration": 2, "gravity": [0, -10], "bodies": bodies, "noise": {"position": 0.4}}
    assert simmel.predict(simmel.load(content), "abs(A.y - 0.5) < 0.02").probability == 1
