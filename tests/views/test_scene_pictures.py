"""What the picture of a scene shows, read back from the figure."""

import tomllib

import numpy as np
import pytest
from matplotlib.colors import same_color, to_hex
from matplotlib.patches import Circle

import simmel
from simmel.examples import example_path
from simmel.views.style import BLUE, ORANGE


def lone_ball(ball=None, **keys):
    body = {"circle": 0.1, "position": [0, 0], "velocity": [1, 0]} | (ball or {})
    return {"kind": "scene", "duration": 2, "gravity": [0, 0], "bodies": {"a": body}} | keys


def panel(figure, title):
    return next(axes for axes in figure.axes if axes.get_title("left") == title)


def cloud(axes, index=0):
    """The paths of one ball, and their colours."""
    lines = axes.collections[index]
    return [path.vertices for path in lines.get_paths()], [to_hex(color) for color in lines.get_colors()]


def longest_stride(path):
    return np.nanmax(np.hypot(*np.diff(path, axis=0).T))


def test_counterfactual_paths_are_coloured_by_where_they_end():
    axes = panel(simmel.explain(simmel.example("close-call")).plot(), "Without A")
    paths, colors = cloud(axes, -1)
    assert set(colors) == {BLUE, ORANGE}
    assert colors == [BLUE if path[-1, 0] <= -30 else ORANGE for path in paths]


def test_the_removed_ball_is_a_ghost_where_it_started():
    scene = simmel.example("chain")
    axes = panel(simmel.explain(scene, samples=20).plot(), "Without A")
    ghosts = [patch for patch in axes.patches if isinstance(patch, Circle) and patch.get_linestyle() != "solid"]
    assert [ghost.center for ghost in ghosts] == [scene.description.bodies["A"].position]
    assert [*axes.get_xlim(), *axes.get_ylim()] == np.transpose(scene.description.view).ravel().tolist()


def test_the_cloud_holds_only_samples_that_agree_with_the_evidence():
    scene = simmel.load(lone_ball(noise={"velocity": 0.2}))
    paths, _ = cloud(simmel.predict(scene, "a.x", see={"a.y > 0.6": True}).plot().axes[0])
    assert len(paths) > 20
    assert all(path[-1, 1] > 0.6 for path in paths)


def test_contacts_are_marked_where_the_ball_touches():
    content = lone_ball(material={"restitution": 1, "friction": 0})
    content["bodies"]["wall"] = {"box": [3, 0.2], "angle": 90, "position": [1.1, 0.5], "fixed": True}
    (stars,) = [line for line in simmel.simulate(simmel.load(content)).plot().axes[0].lines if line.get_marker() == "*"]
    np.testing.assert_allclose(stars.get_xydata(), [[1, 0]], atol=0.03)


def test_no_line_crosses_a_teleport_jump():
    scene = simmel.example("teleport")
    paths, _ = cloud(panel(simmel.explain(scene, samples=20).plot(), "Without A"), -1)
    paths.append(simmel.simulate(scene, remove="A").plot().axes[0].lines[1].get_xydata())
    for path in paths:
        assert np.isnan(path).any()
        assert longest_stride(path) < 30


def test_no_line_crosses_a_jump_made_by_an_intervention():
    clip = simmel.simulate(simmel.load(lone_ball()), simmel.Intervention({"a.y": 3}, time=1))
    path = clip.plot().axes[0].lines[0].get_xydata()
    assert path[-1, 1] == 3
    assert longest_stride(path) < 0.5


def test_almost_shows_a_path_on_each_side_of_the_outcome():
    figure = simmel.almost(simmel.example("clear-cause"), quantity="A.heading", steps=20).plot()
    (flipped,) = [line for line in figure.axes[1].lines if same_color(line.get_color(), ORANGE)]
    (actual,) = [line for line in figure.axes[1].lines if line is not flipped]
    assert actual.get_xdata()[-1] < -30 < flipped.get_xdata()[-1]


def test_almost_says_when_nothing_flips():
    figure = simmel.almost(simmel.example("clear-cause"), quantity="A.heading", within=0.01, steps=2).plot()
    assert "No change" in figure.get_suptitle().replace("\n", " ")
    assert len(figure.axes) == 1


@pytest.mark.parametrize("scale", [1e-3, 1, 1e3])
@pytest.mark.parametrize("floor", [False, True])
def test_without_a_view_a_throw_fills_the_frame(scale, floor):
    ball = {"circle": 0.05 * scale, "position": [0, scale], "velocity": [2 * scale, 3 * scale]}
    content = lone_ball(ball, gravity=[0, -9.8 * scale])
    if floor:
        content["bodies"]["floor"] = {"box": [500 * scale, 0.1 * scale], "position": [0, 0], "fixed": True}
    clip = simmel.simulate(simmel.load(content))
    view, places = clip.plot().axes[0].viewLim, clip.positions[:, 0]
    assert view.count_contains(places) == len(places)
    assert (np.ptp(places, axis=0) / view.size).max() > 0.7


def test_a_ball_at_rest_gets_a_frame():
    view = simmel.simulate(simmel.load(lone_ball({"velocity": [0, 0]}))).plot().axes[0].viewLim
    assert view.contains(0.1, 0.1)
    assert view.width < 2


def test_a_body_keeps_its_own_colour():
    axes = simmel.simulate(simmel.load(lone_ball({"color": "tomato"}))).plot().axes[0]
    assert any(same_color(patch.get_facecolor(), "tomato") for patch in axes.patches)


def test_a_bad_colour_names_its_file_and_field_and_writes_nothing(tmp_path):
    path = tmp_path / "brick.toml"
    path.write_text(example_path("brick").read_text().replace("sienna", "siena"))
    with pytest.raises(simmel.SimmelError, match=r"brick.toml: bodies.brick.color: .*'siena'; did you mean 'sienna'"):
        simmel.predict(simmel.load(path), samples=10).plot(tmp_path / "out.png")
    assert list(tmp_path.iterdir()) == [path]


def test_many_candidates_get_panels_for_the_strongest_and_a_note():
    bodies = {f"b{i}": {"circle": 0.1, "position": [0, i + 1]} for i in range(11)}
    content = lone_ball(target="moved(last) > 0.1")
    content["bodies"] = bodies | content["bodies"] | {"last": {"circle": 0.1, "position": [1, 0]}}
    figure = simmel.explain(simmel.load(content), samples=4).plot()
    assert panel(figure, "Without a")
    assert panel(figure, "Causal score").get_xlabel() == "The top 7 of 12 candidates"


def test_a_recorded_clip_is_drawn_with_its_contacts():
    content = tomllib.loads(example_path("chain").read_text())
    clip = simmel.simulate(simmel.load(content))
    recorded = simmel.load(content | {"recording": clip.trajectory, "events": clip.events})
    axes = panel(simmel.explain(recorded, samples=8).plot(), "What happened")
    assert [len(line.get_xdata()) for line in axes.lines if line.get_marker() == "*"] == [2]


def test_no_name_lies_on_a_pin():
    axes = simmel.predict(simmel.example("balance-beam"), samples=4).plot().axes[0]
    places = {text.get_text(): text.get_position() for text in axes.texts}
    assert places["left"][1] > 0.2 * 3**0.5 and places["right"][1] > 0.2 * 2**0.5
