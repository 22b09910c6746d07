import math

import numpy as np
import pytest

import simmel
from simmel import SimmelError

ROOM = {"kind": "agent", "map": "A#..B\n##...\n..S.B", "goals": {"A": 3, "B": 1, "at(0, 2)": 2}, "beta": 1.5}
CUES = ROOM | {"theory": "motion cues"}


def closed_form(before, after):
    def nearer(*cells):
        return min(math.dist(before, cell) for cell in cells) - min(math.dist(after, cell) for cell in cells)

    weights = np.array([3, 1, 2]) * np.exp(1.5 * np.array([nearer((0, 0)), nearer((4, 0), (4, 2)), nearer((0, 2))]))
    return weights / weights.sum()


def test_each_step_is_judged_alone_even_for_a_goal_that_is_walled_in_or_left_behind():
    cells = [(2, 2), (1, 2), (0, 2), (1, 2), (2, 2), (2, 1), (2, 1), (3, 0)]
    answer = simmel.infer(simmel.load(CUES | {"moves": 8, "stay": True}), path=cells[1:])
    expected = [closed_form(*step) for step in zip([cells[0], *cells], cells, strict=False)]
    np.testing.assert_allclose(np.transpose(list(answer.timeline["goal"].values())), expected)
    np.testing.assert_allclose(list(answer.posterior["goal"].values()), expected[-1])


def test_only_inverse_planning_tells_a_gap_from_a_wall():
    def belief_in_b(name, theory):
        return simmel.infer(simmel.load(simmel.example(name).content | {"theory": theory})).timeline["goal"]["B"]

    assert belief_in_b("wall", "full")[3] > 0.4
    assert belief_in_b("wall-with-gap", "full")[3] < 0.01
    assert belief_in_b("wall", "motion cues") == belief_in_b("wall-with-gap", "motion cues")
    assert belief_in_b("wall", "motion cues")[3] < 0.1


def test_sampling_agrees():
    answer = simmel.infer(simmel.load(CUES), path="up right", method="sampling", samples=20_000)
    np.testing.assert_allclose(list(answer.posterior["goal"].values()), closed_form((2, 1), (3, 1)), atol=0.015)


@pytest.mark.parametrize("path", [None, "up"])
@pytest.mark.parametrize(
    "ask",
    [
        lambda model, path: simmel.predict(model, "next", path=path),
        lambda model, path: simmel.predict(model, "steps", path=path),
        lambda model, path: simmel.predict(model, "steps", path=path, method="sampling"),
        lambda model, path: simmel.infer(model, "goal", see={"arrived": True}, path=path),
        lambda model, path: simmel.counterfactual(model, "arrived", do={"goal": "B"}, path=path),
        lambda model, path: simmel.explain(model, "at(B)", path=path),
    ],
)
def test_questions_about_actions_are_refused(ask, path):
    with pytest.raises(SimmelError, match="motion cues only judge the goal"):
        ask(simmel.load(CUES), path)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"beta": [1, 2]}, "beta must be a single number"),
        ({"subgoals": ["B"]}, "leave out `subgoals`"),
        ({"start": ["S", "A"]}, "one world and one start"),
        ({"goals": ["x > 3"]}, "x > 3 is neither"),
        ({"path": ["up", {}]}, "leaves step 2 open"),
    ],
)
def test_what_cues_cannot_read_is_refused(changes, message):
    with pytest.raises(SimmelError, match=message):
        simmel.infer(simmel.load(CUES | changes))
