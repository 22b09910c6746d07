"""Pictures of shapes, towers, space and evidence, read back from the figure."""

import numpy as np
import pytest
import shapely
import shapely.affinity
from matplotlib.patches import PathPatch

import simmel
from simmel.physics.format.shapes import Piece, rotation
from simmel.views.scenes import cameras


def tower(dimension, offsets, **keys):
    pad = [0] * (dimension - 2)
    bodies = {
        f"b{i}": {"box": [1] * (dimension - 1) + [0.5], "position": [x, *pad, 0.25 + i / 2]}
        for i, x in enumerate(offsets)
    }
    bodies["floor"] = {"box": [400] * (dimension - 1) + [1], "position": [0, *pad, -0.5], "fixed": True}
    return {"kind": "scene", "duration": 2, "gravity": [0, *pad, -10], "bodies": bodies} | keys


def drawn(axes, name):
    return [shapely.Polygon(patch.get_path().vertices) for patch in axes.patches if patch.get_gid() == name]


def first_hit(piece, origins, towards):
    """How near to the eye each ray meets a box, by slabs."""
    starts, heading = (origins - piece.centre) @ piece.frame, towards @ piece.frame
    ends = np.sort([(side * piece.half - starts) / heading for side in (-1, 1)], axis=0)
    return np.where(ends[0].max(axis=1) < ends[1].min(axis=1), ends[1].min(axis=1), -np.inf)


def test_hiding_agrees_with_casting_rays_even_where_boxes_cross():
    random = np.random.default_rng(0)
    turns = [rotation(q / np.linalg.norm(q)) for q in random.normal(size=(8, 4))]
    boxes = [Piece.box(random.uniform(0.3, 3, 3)).placed(turn, random.uniform(-1, 1, 3)) for turn in turns]
    shown = [cameras.faces([box]) for box in boxes]
    screen, places = cameras.Screen([face for own in shown for face in own], 5), random.uniform(-2, 2, (2000, 2))
    page = cameras.project(np.eye(3)).T
    hits = np.array([first_hit(box, places @ page, np.cross(*page)) for box in boxes])
    for index, own in enumerate(shown):
        visible = shapely.contains_xy(shapely.union_all([screen.visible(face) for face in own]), *places.T)
        assert visible.tolist() == ((hits.argmax(axis=0) == index) & (hits[index] > -np.inf)).tolist()


def test_a_table_hides_a_path_beneath_it_and_takes_the_shadow_of_a_ball_above():
    table = cameras.faces([Piece.box((4, 4, 0.2))])
    seen = cameras.Screen(table, 5).seen(np.array([[0, 0, 0.3], [0, 0, -0.3], [0, 0, -3]]))
    assert np.isnan(seen[:, 0]).tolist() == [False, True, False]
    balls = [Piece.ball(np.array([0, 0, height]), 0.3) for height in (1.1, -1)]
    foot = balls[0].centre - cameras.LIGHT / cameras.LIGHT[2]
    assert cameras.shadow(table[-1], balls).centroid.coords[0] == pytest.approx(cameras.project(foot), abs=1e-6)


def test_a_concave_body_is_one_outline_within_its_dashed_hull():
    content = tower(2, [])
    corners = [[0, 0], [2, 0], [2, 1], [1, 1], [1, 2], [0, 2]]
    content["bodies"]["L"] = {"polygon": corners, "position": [0, 3], "angle": 30, "approximation": "hull"}
    axes = simmel.simulate(simmel.load(content)).plot().axes[0]
    (shape,) = drawn(axes, "L")
    (hull,) = [p for p in axes.patches if isinstance(p, PathPatch) and p.get_linestyle() != "solid"]
    expected = shapely.affinity.translate(shapely.affinity.rotate(shapely.Polygon(corners), 30, (0, 0)), 0, 3)
    assert shape.symmetric_difference(expected).area < 1e-4
    assert shapely.Polygon(hull.get_path().vertices).area == pytest.approx(3.5)


@pytest.mark.parametrize("dimension", [2, 3])
def test_a_tower_shows_how_often_each_block_moves_and_no_paths(dimension):
    content = tower(dimension, [0, 0.48], noise={"position": [0.1] + [0] * (dimension - 1)})
    answer = simmel.predict(simmel.load(content), "moved(b1) > 0.25", samples=96)
    axes = answer.plot().axes[0]
    assert 0.2 < answer.probability < 0.8
    assert {"b0 0%", f"b1 {answer.probability:.0%}"} <= {text.get_text() for text in axes.texts}
    assert drawn(axes, "b1 at the end") and not drawn(axes, "b0 at the end") and not axes.collections
    assert axes.viewLim.width < 10


def test_a_block_that_falls_for_ever_is_let_go():
    content = tower(2, [0, 0.7], duration=10)
    content["bodies"]["floor"]["box"] = [1, 1]
    clip = simmel.simulate(simmel.load(content))
    assert clip.positions[-1, 1, 1] < -100 and clip.plot().axes[0].viewLim.height < 6


def test_a_direction_of_falling_is_a_compass():
    content = tower(3, [0, -0.7], noise={"position": [0.03, 0.03, 0]}, outcomes={"way": "fall_direction()"})
    chart = simmel.predict(simmel.load(content), "way", samples=32).plot().axes[1]
    longest = max(chart.patches, key=lambda sector: sector.get_height())
    assert chart.name == "polar" and np.degrees(longest.get_center()[0]) == pytest.approx(180)
    assert chart.get_title("left").removeprefix("Mean direction ").lstrip("-") in ("178°", "179°", "180°")


def test_the_cloud_and_the_histogram_follow_the_posterior():
    ball = {"circle": 0.1, "position": [0, 0], "velocity": [1, 0]}
    content = {"kind": "scene", "duration": 2, "gravity": [0, 0], "bodies": {"a": ball}, "senses": {"position": 0.5}}
    scene = simmel.load(content | {"priors": {"a.y": {"normal": [0, 1]}}})
    world, chart = simmel.infer(scene, see={"a.y@1": 1}, samples=4000).plot().axes
    starts = [path.vertices[0, 1] for path in world.collections[0].get_paths()]
    assert (np.mean(starts), np.std(starts)) == pytest.approx((0.8, 0.2**0.5), abs=0.15)
    assert any(np.allclose(line.get_xydata(), [[1, 0], [1, 2]]) for line in world.lines if len(line.get_xdata()) == 2)
    lines = {line.get_label(): line for line in chart.lines}
    assert lines["central 95%"].get_xdata() == pytest.approx(0.8 + np.array([-1.96, 1.96]) * 0.2**0.5, abs=0.1)
    assert np.average(lines["prior"].get_xdata(), weights=lines["prior"].get_ydata()) == pytest.approx(0, abs=0.05)


def test_a_counterfactual_is_drawn_when_several_clips_are_possible():
    scene = simmel.load(tower(2, [0, 0], priors={"b1.density": [1, 2]}))
    figure = simmel.counterfactual(scene, "fell(b1)", remove="b0").plot()
    assert "actual: the likeliest of 2 clips" in [text.get_text() for text in figure.legends[0].get_texts()]
    assert "b1 100%" in [text.get_text() for text in figure.axes[0].texts]
