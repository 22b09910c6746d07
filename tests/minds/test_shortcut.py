import pickle

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import simmel
from simmel import SimmelError
from simmel.minds.shortcut import PlainAttribution

ROOM = {"kind": "agent", "map": "A...B\n.##..\n..S..", "goals": ["A", "B"]}
MOVES = {"up": (-1, 0), "down": (1, 0), "left": (0, -1), "right": (0, 1)}


def outcome(content, path, **options):
    try:
        return simmel.infer(simmel.load(content), path=path, **options)
    except SimmelError as error:
        return str(error)


def assert_routes_agree(content, path, **options):
    """Stating `moves` changes nothing, but takes the general route. Gives whether the shortcut was taken."""
    quick, general = outcome(content, path, **options), outcome(content | {"moves": 4}, path, **options)
    if isinstance(general, str):
        assert quick == general
        return False
    assert not isinstance(general["goal"].quantity, PlainAttribution)
    assert quick.to_dict().keys() == general.to_dict().keys()
    assert list(quick.posterior["goal"]) == list(general.posterior["goal"])
    assert quick.posterior["goal"] == pytest.approx(general.posterior["goal"], rel=1e-9, abs=1e-300)
    for goal, expected in general.timeline.get("goal", {}).items():
        np.testing.assert_allclose(quick.timeline["goal"][goal], expected, rtol=1e-9, atol=1e-300)
    return isinstance(quick["goal"].quantity, PlainAttribution)


@settings(max_examples=300, derandomize=True, deadline=None)
@given(st.integers(0, 2**32), st.sampled_from([0, 0.3, 1, 7, 1000]))
def test_random_walks_on_random_maps(seed, beta):
    rng = np.random.default_rng(seed)
    cells = rng.choice(list(".#Z"), rng.permutation([rng.integers(1, 12), rng.integers(5, 12)]), p=[0.65, 0.3, 0.05])
    goals = rng.permutation(list("ABxy"))[: rng.integers(1, 5)].tolist()
    cells.flat[rng.permutation(cells.size)[: len(goals) + 1]] = ["S", *goals]
    here, path = np.argwhere(cells == "S")[0] + 1, []
    free = np.pad(cells != "#", 1)
    for move in rng.choice(list(MOVES), rng.integers(1, 40)).tolist():
        if free[tuple(here + MOVES[move])]:
            here, path = here + MOVES[move], [*path, move]
    content = {"kind": "agent", "map": "\n".join(map("".join, cells)), "goals": goals, "beta": beta}
    assert assert_routes_agree(content, path) or not path or isinstance(outcome(content, path), str)


@pytest.mark.parametrize(
    "changes",
    [
        *({"map": text} for text in ("", "A.B\n.S", "A.B\n.\nS", "AB\n\n.S", "A.B\n S.", "A.B\r\n.S.", "A?B\n.S.", 3)),
        *({"map": text} for text in ("A.B\n...", "ASB\n.S.", "AAB\n.S.", "A.C\n.S.", "AéB\n.S.", "\nA.B\n.S.\n\n")),
        *({"goals": goals} for goals in ([], ["A", "A"], ["AB"], ["S", "A"], [["A"]], "A", {"A": 1, "B": 3})),
        *({"beta": beta} for beta in (-1, True, float("nan"), float("inf"), "b", [1, 2], None)),
        *({"path": path} for path in ("up up up", "left", 3)),
        {"target": "gaol"},
        {"target": None},
        {"description": 3},
    ],
    ids=str,
)
def test_odd_files(changes):
    assert_routes_agree(ROOM | changes, "left")


@pytest.mark.parametrize("path", ["left, left", "Left", "up", "down", "right " * 3, "", [[1, 2]], [{}], ["lft"], 3])
def test_odd_paths(path):
    assert_routes_agree(ROOM, path)


def test_a_plain_answer_can_be_sampled_drawn_and_pickled():
    assert assert_routes_agree(ROOM, "left left", method="sampling")
    answer = outcome(ROOM, "left left")
    assert len(answer.figure().axes) == len(outcome(ROOM | {"moves": 4}, "left left").figure().axes)
    assert pickle.loads(pickle.dumps(answer)).timeline == answer.timeline
