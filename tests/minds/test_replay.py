"""One episode, step by step."""

import pytest

import simmel

LEGEND = {"X": {"type": "box"}, "k": {"type": "key"}, "D": {"type": "door"}}


def test_keys_doors_and_boxes_are_followed():
    content = {"kind": "agent", "map": "SkD.X.\n..#X.A", "legend": LEGEND, "goals": "A"}
    replay = simmel.load(content | {"path": "right unlock-right right right right down pull-right"}).replay()
    assert replay.cells.tolist() == [[0, 0], [1, 0], [1, 0], [2, 0], [3, 0], [4, 0], [4, 1], [5, 1]]
    assert {cell: own.argmax() for cell, own in replay.cleared.items()} == {(1, 0): 1, (2, 0): 2}
    assert replay.boxes[[0, 5, 7]].tolist() == [[[4, 0], [3, 1]], [[5, 0], [3, 1]], [[5, 0], [4, 1]]]
    assert replay.other is None


def test_a_box_keeps_its_number_when_it_passes_another():
    content = {"kind": "agent", "map": "..S.\n..X.\nX...\n...A", "legend": LEGEND, "goals": "A", "path": "down"}
    assert simmel.load(content).replay().boxes.tolist() == [[[2, 1], [0, 2]], [[2, 2], [0, 2]]]


def test_a_sample_has_the_second_agent_unless_it_is_removed():
    model = simmel.example("help-or-hinder").watching(None)
    replay = model.replay(seed=1)
    assert replay.other[0].tolist() == [0, 0]
    assert len(replay.other) == len(replay.cells) == 13
    assert (replay.other != replay.cells).any(axis=1).all()
    assert model.replay(1, simmel.Intervention(remove=["R"])).other is None


def test_an_agent_in_doubt_is_shown_in_the_true_world():
    replay = simmel.example("food-trucks").replay()
    assert replay.map.worlds[replay.world] == "mexican"
    assert {cell: own[-1] for cell, own in replay.cleared.items()} == {(8, 0): False, (3, 4): True}


def test_a_problem_without_a_map_has_no_replay():
    class Stair:
        start = 0
        actions, step, facts = (lambda _, n: ["up"] * (n < 1)), (lambda _, n, a: 1), (lambda _, n: {"top": n == 1})

    with pytest.raises(simmel.SimmelError, match="without a map"):
        simmel.load({"kind": "agent", "problem": Stair(), "goals": "top"}).replay()
