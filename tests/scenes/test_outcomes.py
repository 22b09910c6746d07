import math

import pytest

import simmel
from tests.scenes.building import ball, scene, wall

# A stops at x = 80 after 0.8 s. B then crosses the lane from 1.2 s to 1.8 s, and is in the pocket from 3.4 s on.
TABLE = scene(
    {"A": ball(0, vx=100), "B": ball(100), "C": ball(0, 100, -3, 4, spin=10, mass=2), "far": wall(900, 0, 10, 500)},
    regions={
        "lane": {"box": [40, 40], "position": [170, 0]},
        "spot": {"box": [40, 40], "position": [170, 0], "by": "centre"},
        "pocket": {"circle": 50, "position": [420, 0]},
    },
    parameters={"pause": 0.5},
    outcomes={"won": "hit and inside(B, pocket)", "hit": "touched(A, B)"},
)


@pytest.mark.parametrize(
    ("target", "expected"),
    {
        "A.x": 80,
        "C.y": 116,
        "B.vx": 100,
        "C.vy": 4,
        "C.speed": 5,
        "C.heading": math.degrees(math.atan2(4, -3)),
        "C.spin": 10,
        "C.angle": 40,
        "C.mass": 2,
        "A.mass": 100 * math.pi,
        "A.radius": 10,
        "far.x": 900,
        "A.friction": 0,
        "A.restitution": 1,
        "A.damping": 0,
        "pause * 2": 1,
        "moved(B)": 320,
        "moved(C)": 20,
        "distance(A, B)": 340,
        "distance(pocket, far)": 480,
        "time_touched(B, A)": 0.8,
        "time_entered(B, lane)": 1.2,
        "time_entered(B, spot)": 1.3,
    }.items(),
)
def test_numbers(target, expected):
    answer = simmel.predict(TABLE, target)
    assert (answer.mean, answer.sd, answer.standard_error) == (pytest.approx(expected, rel=1e-6), 0, 0)


@pytest.mark.parametrize(
    ("true", "false"),
    [
        ("touched(A, B)", "touched(far, B)"),
        ("entered(B, lane)", "entered(A, lane)"),
        ("inside(B, pocket)", "inside(B, lane)"),
        ("stayed(B, lane, 0.6)", "stayed(B, lane, 0.61)"),
        ("stayed(B, pocket, 0.6)", "stayed(B, pocket, 0.61)"),
        ("stayed(B, lane, pause)", "stayed(B, spot, pause)"),
        ("time_touched(A, B) < time_touched(B, far)", "stayed(A, lane, 0)"),
        ("won", "not present(A)"),
    ],
)
def test_truths(true, false):
    assert [simmel.predict(TABLE, target).probability for target in (true, false)] == [1, 0]


def test_a_body_that_starts_in_a_region_has_entered_it():
    assert simmel.predict(TABLE, "stayed(A, lane, 4)", do={"A.position": [170, 0], "A.vx": 0}).probability == 1


@pytest.mark.parametrize("target", ["present(B)", "touched(A, B)", "inside(B, pocket)", "B.x > 0", "moved(B) >= 0"])
def test_nothing_is_true_of_a_removed_body(target):
    assert simmel.predict(TABLE, target, remove="B").probability == 0


def test_moved_counts_from_each_samples_own_start():
    assert simmel.predict(scene({"A": ball(0)}, noise={"position": 5}), "moved(A)").mean == 0


@pytest.mark.parametrize(
    ("target", "message"),
    [
        ("A", r"such as A\.x"),
        ("a.x", "did you mean 'A'"),
        ("A.sped", "did you mean 'speed'"),
        ("touches(A, B)", "did you mean 'touched'"),
        ("touched(A)", r"should be touched\(body, body\)"),
        ("touched(A, A)", "two different bodies"),
        ("entered(A, B)", "unknown region 'B'"),
        ("moved(far)", "unknown movable body 'far'"),
        ("time_touched(A, far)", "never came"),
    ],
)
def test_mistakes(target, message):
    with pytest.raises(simmel.SimmelError, match=message):
        simmel.predict(TABLE, target)
