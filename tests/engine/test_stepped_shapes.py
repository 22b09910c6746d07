"""Shapes: their mass, and how they rest, hold things and serve as regions."""

import math

import numpy as np
import pytest
from pytest import approx

import simmel
from tests.engine.rigs import G, at, block, both, floor, last, rig, round_body, value

ELL = [[0, 0], [3, 0], [3, 1], [1, 1], [1, 2], [0, 2]]
CUP = {"container": [[-1, 2], [-1, 0.1], [1, 0.1], [1, 2]], "thickness": 0.2}
DUMBBELL = [{"circle": 0.5, "position": [side, 0]} for side in (-1, 1)] + [{"box": [2, 0.2]}]
SHAPES = {
    "circle": ({"circle": 1.5}, lambda x, y: np.hypot(x, y) < 1.5),
    "box": ({"box": [3, 1]}, lambda x, y: (abs(x) < 1.5) & (abs(y) < 0.5)),
    "triangle": ({"polygon": [[0, 0], [0, 2], [3, 0]]}, lambda x, y: (x > 0) & (y > 0) & (x / 3 + y / 2 < 1)),
    "concave": ({"polygon": ELL}, lambda x, y: (x > 0) & (y > 0) & (((x < 3) & (y < 1)) | ((x < 1) & (y < 2)))),
    "capsule": ({"capsule": [2, 0.5]}, lambda x, y: np.hypot(np.maximum(abs(x) - 1, 0), y) < 0.5),
    "container": (CUP, lambda x, y: (abs(x) < 1.1) & (y > 0) & (y < 2) & ((abs(x) > 0.9) | (y < 0.2))),
    "parts": ({"parts": DUMBBELL}, lambda x, y: (np.hypot(abs(x) - 1, y) < 0.5) | ((abs(x) < 1) & (abs(y) < 0.1))),
    "sphere": ({"sphere": 1.5}, lambda x, y, z: x * x + y * y + z * z < 2.25),
    "cuboid": ({"box": [3, 1, 2]}, lambda x, y, z: (abs(x) < 1.5) & (abs(y) < 0.5) & (abs(z) < 1)),
    "parts in space": (
        {"parts": [{"box": [1, 2, 1], "angle": 90}, {"sphere": 1, "position": [1, 0.5, 1.5]}]},
        lambda x, y, z: (
            (abs(x) < 1) & (abs(y) < 0.5) & (abs(z) < 0.5) | (np.hypot(np.hypot(x - 1, y - 0.5), z - 1.5) < 1)
        ),
    ),
}


@pytest.mark.parametrize("name", SHAPES)
def test_mass_properties_match_a_sum_over_a_grid(name):
    shape, holds = SHAPES[name]
    dimension = holds.__code__.co_argcount
    cell = 0.01 if dimension == 2 else 0.05
    grid = np.meshgrid(*[np.arange(-3 + cell / 2, 3, cell)] * dimension)
    points = np.array([axis[holds(*grid)] for axis in grid])
    layout = rig(dimension, {"A": shape | {"position": [0] * dimension, "density": 2}}).stage.layout
    spread = np.cov(points)
    assert layout.mass("A") == approx(2 * points.shape[1] * cell**dimension, rel=0.005)
    assert layout.centre("A") == approx(points.mean(axis=1), abs=0.005)
    inertia = np.trace(spread) * np.eye(3) - spread if dimension == 3 else np.array([[np.trace(spread)]])
    assert layout.solids["A"].inertia == approx(inertia, rel=0.01, abs=0.003)


@pytest.mark.parametrize("name", SHAPES)
def test_a_region_of_any_shape_holds_the_points_that_it_should(name):
    shape, holds = SHAPES[name]
    dimension = holds.__code__.co_argcount
    probe = round_body(dimension, 0, 0, 0.1, noise={"position": 1.2})
    model = rig(dimension, {"A": probe}, 0.01, 0, regions={"R": shape | {"position": [0] * dimension, "by": "centre"}})
    inside, *point = (
        model.forecast(target, {}, simmel.Intervention()).sample(0, range(300)).values
        for target in ("inside(A, R)", *(f"A.{axis}" for axis in "xyz"[:dimension]))
    )
    assert inside.any() and (inside == holds(*point)).all()


@both
@pytest.mark.parametrize(("by", "entry", "stay"), [("overlap", 1, 1), ("centre", 1.25, 0.5)])
def test_the_times_of_passing_through_a_region(dimension, by, entry, stay):
    body = block(dimension, 0, 0, velocity=at(dimension, 2, 0))
    model = rig(dimension, {"A": body}, 3, 0, regions={"R": block(dimension, 3, 0, by=by)})
    assert value(model, "time_entered(A, R)") == approx(entry, abs=0.02)
    assert value(model, f"stayed(A, R, {stay - 0.03}) and not stayed(A, R, {stay + 0.03}) and not inside(A, R)")


@pytest.mark.parametrize("height", [20, 21, 22, 23])
def test_a_falling_body_does_not_skip_a_thin_region(height):
    model = rig(2, {"A": block(2, 0, height)}, 3, regions={"R": block(2, 0, 0, 4, 0.06, by="centre")})
    assert value(model, "time_entered(A, R)") == approx(math.sqrt(2 * height / G), abs=0.01)


@pytest.mark.parametrize(
    ("name", "angle", "height"),
    [("concave", 5, 0.7), ("capsule", 40, 0.5), ("parts", 25, 0.5), ("triangle", -8, 2 / 3)],
)
def test_a_dropped_shape_comes_to_lie_flat(name, angle, height):
    model = rig(2, {"A": SHAPES[name][0] | {"position": [0, 1.5], "angle": angle}} | floor(2), 4)
    assert last(model, "A", "y", "angle") == approx([0.75 if name == "concave" else height, 0], abs=0.005)


def test_a_table_of_parts_bears_a_ball_in_space():
    legs = [{"box": [0.2, 0.2, 1], "position": [x, y, 0.5]} for x in (-1, 1) for y in (-1, 1)]
    table = {"parts": [*legs, {"box": [2.4, 2.4, 0.2], "position": [0, 0, 1.1]}]}
    model = rig(3, {"table": table, "A": round_body(3, 0.3, 2.5)} | floor(3), 2)
    assert last(model, "A", "x", "z") == approx([0.3, 1.7], abs=0.01)


@pytest.mark.parametrize("fixed", [True, False])
@pytest.mark.parametrize(("approximation", "height"), [("shape", 0.5), ("hull", 2.3), ("box", 2.3)])
def test_a_ball_enters_a_cup_but_not_its_hull(fixed, approximation, height):
    bodies = {"A": round_body(2, 0, 4, 0.3), "cup": CUP | {"fixed": fixed, "approximation": approximation}}
    model = rig(2, bodies | floor(2), 3)
    assert value(model, "A.y") == approx(height, abs=0.01)
    for target in ("entered(A, cup)", "inside(A, cup)", "stayed(A, cup, 2)"):
        assert value(model, f"{target} and touched(A, cup)") == (approximation == "shape")


def test_an_overlap_names_the_approximation_that_makes_it():
    bodies = {"A": round_body(2, 0, 1, 0.3), "cup": CUP | {"fixed": True}}
    rig(2, bodies, 1)
    with pytest.raises(simmel.SimmelError, match=r"A and cup overlap.*; cup collides as its hull \(approximation\)$"):
        rig(2, bodies | {"cup": bodies["cup"] | {"approximation": "hull"}}, 1)


def test_a_container_takes_its_inside_along():
    cup = CUP | {"script": [{"time": 2, "position": [3, 0]}]}
    model = rig(2, {"A": round_body(2, 0, 0.5, 0.3), "B": round_body(2, 3, 2.5, 0.3), "cup": cup}, 3)
    assert value(model, "stayed(A, cup, 3) and A.x > 2 and not entered(B, cup)")


def test_only_a_container_can_be_entered():
    with pytest.raises(simmel.SimmelError, match="region 'floor'"):
        value(rig(2, {"A": block(2, 0, 0.5)} | floor(2)), "entered(A, floor)")


@both
@pytest.mark.parametrize("shape", [round_body, block])
def test_a_body_slides_over_the_seams_of_a_floor(dimension, shape):
    tiles = {f"t{n}": block(dimension, n - 1, -0.5, fixed=True) for n in range(10)}
    model = rig(dimension, {"A": shape(dimension, 0, 0.5, velocity=at(dimension, 3.1, 0))} | tiles, 2, friction=0)
    assert last(model, "A", "x", "up", "vx") == approx([6.2, 0.5, 3.1], abs=0.02)


@pytest.mark.parametrize("shape", [round_body, block])
def test_a_body_flies_past_a_corner_that_it_just_misses(shape):
    bodies = {"A": shape(2, -3.03, 1.02, velocity=[20, 0]), "post": block(2, 0, 0, fixed=True)}
    assert last(rig(2, bodies, 0.5, 0, restitution=0.5), "A", "vx", "vy") == approx([20, 0], abs=0.01)
