"""The picture of a net says what the answer says, and can be read."""

import itertools

import numpy as np
import pytest
from matplotlib.colors import to_hex
from matplotlib.patches import FancyBboxPatch, PathPatch

import simmel
from simmel.views.nets.cards import probability
from simmel.views.nets.layout import lay_out
from simmel.views.style import ORANGE
from tests.views.test_answer_pictures import svg


def net(**variables):
    return simmel.load({"kind": "net", "variables": variables})


def cards(axes):
    """Each card's texts, by its name."""
    boxes = [patch.get_bbox() for patch in axes.patches if isinstance(patch, FancyBboxPatch)]
    texts = [[text.get_text() for text in axes.texts if box.contains(*text.get_position())] for box in boxes]
    return {name: " ".join(rest) for name, *rest in texts}


def keys(figure):
    return {text.get_text() for text in figure.legends[0].get_texts()}


def links(axes):
    found = [patch for patch in axes.patches if type(patch) is PathPatch]
    return len(found), sum(patch.get_linestyle() != "-" for patch in found)


def test_a_prediction_marks_what_is_seen_set_and_cut():
    answer = simmel.predict(simmel.example("sprinkler"), see={"tarpaulin": False}, do={"sprinkler": True})
    (axes,) = (figure := answer.figure()).axes
    shown = cards(axes)
    assert (shown["rain"], shown["tarpaulin"]) == ("true .38 false .62", "seen true 0 false 1")
    assert shown["sprinkler"] == "set true 1 false 0"
    assert links(axes) == (5, 1)
    assert keys(figure) == {"target", "seen", "set", "influences", "prevents", "cut"}


@pytest.mark.parametrize(("equation", "prevents"), [("A and not B", True), ("A or B", False), ("A != B", False)])
def test_a_preventer_is_read_off_an_equation(equation, prevents):
    model = net(A={"p": 0.5}, B={"p": 0.5}, C={"equals": equation})
    assert ("prevents" in keys(simmel.predict(model, "C").figure())) == prevents


def test_a_counterfactual_shows_both_worlds():
    actual, imagined = (
        simmel.counterfactual(simmel.example("firing-squad"), see={"dead": True}, remove="A").figure().axes
    )
    assert (cards(actual)["A"], cards(imagined)["A"]) == ("true 1 false 0", "set true 0 false 1")
    assert (cards(actual)["dead"], cards(imagined)["dead"]) == ("seen true 1 false 0", "true 1 false 0")
    assert (links(actual), links(imagined)) == ((5, 0), (5, 1))
    assert sum(to_hex(patch.get_facecolor()) == ORANGE for patch in imagined.patches) == 2


@pytest.mark.parametrize(("assume", "shown"), [(None, "not settled\nby the tables"), ("ordered", "true .37 false .63")])
def test_an_unsettled_variable_has_no_number(assume, shown):
    model = net(X={"p": 0.5}, Y={"parents": ["X"], "table": [0.296, 0.8]})
    answer = simmel.counterfactual(model, "X", see={"X": True, "Y": True}, remove="X", assume=assume)
    assert cards(answer.figure().axes[1])["Y"] == shown


def test_an_explanation_shows_the_world_without_each_candidate():
    throws = ["suzy_throws", "billy_throws"]
    figure = simmel.explain(simmel.example("rocks"), None, dict.fromkeys(throws, True), throws).figure()
    assert {axes.get_title("left"): cards(axes)["billy_hits"] for axes in figure.axes if cards(axes)} == {
        "What happened": "true 0 false 1",
        "Without suzy_throws": "true 1 false 0",
        "Without billy_throws": "true 0 false 1",
    }


def test_infer_shows_each_posterior_once():
    answer = simmel.infer(simmel.example("diamond"), see={"D": True})
    (axes,) = answer.figure().axes
    assert cards(axes)["A"] == "true .91 false .09"


def test_an_expression_gets_a_card_and_a_joint_gets_a_chart():
    world, chart = simmel.predict(simmel.example("diamond"), ["A", "B and C"], see={"not D": True}).figure().axes
    assert (cards(world)["B and C"], cards(world)["not D"]) == ("true 0 false 1", "seen true 1 false 0")
    assert len(chart.containers[-1]) == 4


def test_a_set_parameter_shows_in_its_own_world():
    variables = {"A": {"p": 1}, "B": {"noisy_or": {"A": "k"}}}
    model = simmel.load({"kind": "net", "parameters": {"k": 0.25}, "variables": variables})
    for axes, strength in zip(
        simmel.counterfactual(model, "B", do={"k": 0.5}).figure().axes, (".25", ".5"), strict=True
    ):
        assert f"0{strength}" in [text.get_text() for text in axes.texts]
        assert cards(axes)["B"].startswith(f"true {strength}")


def test_a_large_net_shows_the_path_from_evidence_to_target_and_says_so():
    chain = {"x0": {"p": 0.5}} | {f"x{i}": {"noisy_or": {f"x{i - 1}": 0.9}, "leak": 0.1} for i in range(1, 100)}
    (axes,) = simmel.predict(net(**chain), "x50", see={"x40": True}).figure().axes
    assert {f"x{i}" for i in range(40, 51)} <= cards(axes).keys()
    assert any("The 14 of 100 variables" in text.get_text().replace("\n", " ") for text in axes.texts)


def test_texts_stay_text_and_do_not_collide():
    odd = r"$\oops$"
    states = [odd, *(f"a state with a very long name, number {index}" for index in range(8))]
    model = net(**{odd: {"states": states, "p": [0.92] + [0.01] * 8}, "W" * 80: {"parents": [odd], "table": [0.5] * 9}})
    figure = simmel.predict(model, "W" * 80, do={"W" * 80: True}).figure()
    assert svg(figure).count(f">{odd}<") == 2
    assert cards(figure.axes[0])[odd].endswith("5 more .05")
    figure.draw_without_rendering()
    extents = [text.get_window_extent() for text in figure.axes[0].texts]
    assert not any(one.overlaps(other) for one, other in itertools.combinations(extents, 2))


def test_only_what_is_certain_is_written_as_0_or_1():
    assert list(map(probability, [0, 1e-4, 0.5, 0.999, 1])) == ["0", "<.01", ".50", ">.99", "1"]


@pytest.mark.parametrize("seed", range(10))
def test_causes_lie_above_effects_and_cards_stay_apart(seed):
    random = np.random.default_rng(seed)
    parents = {f"v{i}": [f"v{j}" for j in range(i) if random.random() < 0.03 * seed] for i in range(14)}
    layout = lay_out(parents, 1, 0.1)
    assert all(layout.layer[parent] < layout.layer[child] for child in parents for parent in parents[child])
    for one, other in itertools.combinations(parents, 2):
        assert layout.layer[one] != layout.layer[other] or abs(layout.x[one] - layout.x[other]) > 1 - 1e-9


def test_a_ladder_listed_out_of_order_has_no_crossings():
    parents = {"a": [], "b": [], "c": [], "z": ["c"], "x": ["a", "b"], "y": ["c", "a"]}
    x = lay_out(parents, 1, 0.1).x
    edges = [(x[parent], x[child]) for child in parents for parent in parents[child]]
    assert not any((a - c) * (b - d) < 0 for (a, b), (c, d) in itertools.combinations(edges, 2))
