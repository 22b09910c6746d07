"""The picture of an agent shows its map, its paths and its posterior over time."""

import numpy as np
import pytest
from matplotlib.collections import LineCollection
from matplotlib.patches import Patch

import simmel
from simmel.views.style import legend, picture
from tests.views.test_answer_pictures import svg

BUSY = {
    "kind": "agent",
    "map": "k.S.D.G\n~~#.###\nH..b..W\n..m....",
    "legend": {
        "~": {"terrain": "mud"},
        "m": {"type": "thing", "name": "melon"},
        "k": {"type": "key"},
        "D": {"type": "door"},
        "b": {"type": "box"},
        "W": {"type": "wall"},
    },
    "fences": [[[4, 2], [4, 3]]],
    "goals": ["G", "H"],
    "beta": 3,
    "path": "left left right right right unlock-right right right right",
}


class Count:
    start = 0

    def actions(self, n):
        return ["more"] * (n < 2) + ["less"] * (n > -2)

    def step(self, n, action):
        return n + (1 if action == "more" else -1)

    def facts(self, n):
        return {"n": n}


def keys(figure):
    return {text.get_text() for legend in figure.legends for text in legend.get_texts()}


def headed(figure, start):
    return next(axes for axes in figure.axes if axes.get_title("left").startswith(start))


def cloud(figure):
    found = [c for axes in figure.axes for c in axes.collections if isinstance(c, LineCollection) and c.get_alpha()]
    return [np.rint(path).astype(int).tolist() for path in found[0].get_segments()]


@pytest.mark.parametrize("more", [{}, {"beta": {"uniform": [0, 3]}}], ids=["exact", "sampled"])
def test_the_lines_are_the_timeline(more):
    answer = simmel.infer(simmel.load(simmel.example("wall").content | more), samples=200)
    lines = headed(answer.figure(), "P(goal)").lines
    assert [line.get_ydata().tolist() for line in lines] == list(answer.timeline["goal"].values())


def test_everything_on_the_map_is_in_the_legend():
    figure = simmel.infer(simmel.load(BUSY)).figure()
    assert keys(figure) == {"start", "watched path", "mud", "fence", "door", "box", "key", "thing"}
    assert "melon" in svg(figure)


def test_a_prediction_goes_on_from_the_end_of_the_path_and_splits_as_the_answer_does():
    paths = cloud(simmel.predict(simmel.example("wall"), "at(A)", path="left up left").figure())
    assert {tuple(path[0]) for path in paths} == {(5, 4)}
    assert np.mean([path[-1] == [1, 0] for path in paths]) == pytest.approx(0.5, abs=0.2)


def test_a_counterfactual_is_drawn_against_the_actual_path():
    figure = simmel.counterfactual(simmel.example("accident"), remove="W").figure()
    assert keys(figure) >= {"actual path", "removed or moved", "outcome changes"}
    assert all(path[0] == [0, 0] and path[-1] == [6, 0] for path in cloud(figure))


def test_an_explanation_shows_the_world_without_each_candidate():
    figure = simmel.explain(simmel.load(BUSY), "at(G)", candidates=["k", "D"], alternatives=[]).figure()
    assert [len(headed(figure, text).patches) for text in ("What happened", "Without k", "Without D")] == [0, 1, 1]


def test_a_cell_that_depends_on_the_world_lists_what_may_be_there():
    worlds = {"near": {"X": "A", "Y": "B"}, "far": {"X": "B", "Y": "A"}}
    agent = simmel.load({"kind": "agent", "map": "X.S..Y", "worlds": worlds, "goals": ["A"]})
    assert "A/B?" in svg(simmel.infer(agent, "world", path="left").figure())


def test_a_large_map_shows_the_chance_of_visiting_each_cell():
    rows = ["S" + "." * 48 + "A", *["." * 50] * 5]
    agent = simmel.load({"kind": "agent", "map": "\n".join(rows), "goals": ["A"], "beta": 3})
    (image,) = simmel.predict(agent, "arrived").figure().axes[0].images
    assert image.get_array()[0, [0, -1], 3].tolist() == pytest.approx([1, 1])
    assert image.get_array()[-1, :, 3].max() == 0


def test_a_python_problem_gets_the_charts_alone():
    agent = simmel.load({"kind": "agent", "problem": Count(), "goals": ["n == 2", "n == -2"], "path": ["more"]})
    titles = [axes.get_title("left") for axes in simmel.infer(agent).figure().axes]
    assert titles == ["P(goal) over time", "Probability, exact"]
    assert len(simmel.predict(agent, "n").figure().axes) == 1
    assert "Without" not in svg(simmel.explain(agent, "n == 2").figure())


def test_the_path_of_the_other_is_drawn():
    social = {"kind": "agent", "map": "R..G\nS...", "other": {"start": "R", "goals": "G"}, "goals": ["help", "hinder"]}
    path = [{"move": "stay", "other_x": x, "other_y": 0} for x in (1, 2)]
    figure = simmel.infer(simmel.load(social), path=path).figure()
    key = next(k for k in figure.legends[0].get_lines() if k.get_label() == "the other's likeliest path")
    (line,) = (line for axes in figure.axes for line in axes.lines if line.get_color() == key.get_color())
    assert np.rint(line.get_xydata()).tolist() == [[0, 0], [1, 0], [2, 0]]


def labelled(figure, label):
    return [line for axes in figure.axes for line in axes.lines if line.get_label() == label]


def test_a_box_is_shown_where_it_was_left():
    box = {"X": {"type": "box"}}
    agent = simmel.load({"kind": "agent", "map": "SX...\n###A#", "legend": box, "goals": ["A"], "path": "right right"})
    figure = simmel.infer(agent, "goal").plot()
    hollow = [line for line in figure.axes[-1].lines + figure.axes[0].lines if line.get_mfc() == "none"]
    assert [line.get_xydata().tolist() for line in hollow] == [[[3, 0]]]


def test_a_number_over_time_ends_at_its_posterior_mean_and_what_is_certain_takes_no_chart():
    rewards = {"A": [0, 2, 4, 6, 8], "B": 4}
    content = {"kind": "agent", "map": "A..S..B", "goals": ["carrying == 1"], "carry": 1, "path": "left left"}
    agent = simmel.load(content | {"legend": {name: {"type": "thing"} for name in "AB"}, "rewards": rewards})
    figure = (answer := simmel.infer(agent)).plot()
    (means,) = (line.get_ydata() for line in labelled(figure, "posterior mean"))
    assert (means[0], means[-1]) == pytest.approx((4, answer["reward.A"].mean))
    assert len(figure.axes) == 2 and "Certain: goal = carrying == 1" in svg(figure)


def test_a_legend_of_long_names_stays_within_its_picture_and_tells_them_apart():
    figure, names = picture("", 6, 1), [f"{'W' * width}_{number}" for number, width in enumerate((2, 60, 3, 60, 2, 9))]
    legend(figure, [Patch(label=name) for name in names])
    figure.draw_without_rendering()
    assert len({text.get_text() for text in figure.legends[0].texts}) == 6
    narrow = picture("", 9, 1)
    legend(narrow, [Patch(label=name[-20:]) for name in names])
    narrow.draw_without_rendering()
    assert 0 < narrow.legends[0].get_window_extent().x0 < narrow.legends[0].get_window_extent().x1 < narrow.bbox.x1
