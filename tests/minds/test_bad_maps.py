"""Bad input to an agent, through Python and the command line."""

import json
import re
import sys
import tracemalloc

import pytest

import simmel
from simmel.cli.app import main

PLAIN = {"kind": "agent", "map": "A...B\n.##..\n..S..", "goals": ["A", "B"]}
DOOR, THING = {"D": {"type": "door"}}, {"t": {"type": "thing"}}
FIELD = {"map": f"S{'.t' * 10}\n{'.' * 21}\nA{'.t' * 9}tB", "legend": THING}
CASES = [
    ({"map": "A...B\n.##.\n..S.."}, "", "map: is ragged: row 2 has 4 cells, but row 1 has 5"),
    ({"map": " \n"}, "", "map: is empty"),
    ({"map": "A...B\n.#?..\n..S.."}, "", r"map: row 2, column 3: unknown symbol '\?'"),
    ({"map": "A...B\n.# ..\n..S.."}, "", "map: row 2, column 3: unknown symbol ' '"),
    ({"map": "A...B"}, "", "needs exactly one start, S, but has 0"),
    ({"map": "AS.SB"}, "", "needs exactly one start, S, but has 2"),
    ({"map": "##\n##"}, "", "needs exactly one start"),
    ({"map": "A.D.B", "legend": DOOR}, "", "needs exactly one start"),
    ({"legend": {"S": {"type": "wall"}}}, "", "needs exactly one start"),
    ({"worlds": {"even": {}, "odd": {"S": "#"}}}, "", "start, S, is on a wall"),
    ({"worlds": {"odd": {"A": "##"}}}, "", "unknown symbol '##'"),
    ({"worlds": {"odd": {"A": ""}}}, "", "unknown symbol ''"),
    ({"worlds": {"odd": {"Z": "#"}}}, "", "worlds.odd: unknown name on the map 'Z'"),
    ({"legend": {"t": {"type": "dor"}}}, "", "legend.t.type"),
    ({"legend": {"*": {"type": "thing"}}}, "", "a thing needs a name"),
    ({"legend": {"~": {"terrain": "stay"}}}, "", "legend.~.terrain: stay is"),
    ({"legend": {"k": {"type": "key", "name": "A"}}}, "", "legend: A is both a place and a key"),
    ({"fences": [[[0, 0], [2, 0]]]}, "", r"fences\[0\]: .* are not two cells side by side"),
    ({"fences": [[[4, 0], [5, 0]]]}, "", r"fences\[0\]: .* are not two cells side by side"),
    ({}, "left up", r"path: step 2 \(up\) goes from \[1, 2\] into a wall at \[1, 1\]"),
    ({}, "left left left", r"path: step 3 \(left\) leaves the map"),
    ({}, "left lfet", "path: step 2: unknown move 'lfet'; did you mean 'left'"),
    ({"map": "AD.SB", "legend": DOOR}, "left left", r"step 2 \(left\) .* into a locked door"),
    ({"goals": ["A", "C"]}, "", "goals: C is not on the map"),
    ({"goals": ["A", "t"], "legend": THING}, "", "goals: t is not on the map"),
    ({"goals": ["A", "at(9, 9)"]}, "", r"goals: at\(9, 9\) is not on the map"),
    ({"goals": ["A"]}, "left left up up right", r"path: no hypothesis explains step 5 \(right\)"),
    ({"goals": ["A"], "beta": {"uniform": [0, 2]}}, "left left up up right", "path: no hypothesis explains step 5"),
    ({"map": "A#S#B"}, "", "none of them can be reached"),
    ({"map": "A#S.#B", "beta": {"uniform": [0, 2]}}, "", "none of them can be reached"),
    (FIELD, "", "state space is too large: .* limit of 30,000,000"),
    ({"map": f"SAB{'t' * 70}", "legend": THING}, "", "state space is too large"),
]


@pytest.fixture
def infer(tmp_path, monkeypatch, capsys):
    """Run `simmel infer` on some content, and give its exit status, output and errors."""

    def infer(content, *options):
        (tmp_path / "agent.json").write_text(json.dumps(content))
        monkeypatch.setattr(sys, "argv", ["simmel", "infer", str(tmp_path / "agent.json"), *options])
        with pytest.raises(SystemExit) as stop:
            main()
        return stop.value.code, *capsys.readouterr()

    return infer


@pytest.mark.parametrize(("changes", "path", "message"), CASES)
def test_the_error_names_the_cause(changes, path, message, infer):
    with pytest.raises(simmel.SimmelError, match=message):
        simmel.infer(simmel.load(PLAIN | changes), path=path.split())
    status, output, errors = infer(PLAIN | changes, *(["--path", path] if path else []))
    assert (status, output) == (2, "")
    assert re.search(rf"agent\.json: .*{message}", errors)


def test_too_many_things_are_refused_before_memory_is_spent():
    simmel.load(PLAIN)
    tracemalloc.start()
    with pytest.raises(simmel.SimmelError, match="too large"):
        simmel.load(PLAIN | FIELD)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 5e6


@pytest.mark.parametrize(
    "agent",
    [
        {},
        {"beta": 0},
        {"slip": 1},
        {"lookahead": 3},
        {"switch": 0.2},
        {"subgoals": "anywhere"},
        {"discount": 0.9},
        {"beta": {"uniform": [0, 2]}},
        {"moves": 8, "bump": True},
        {"costs": {"floor": 0}},
    ],
)
@pytest.mark.parametrize("barrier", "#D")
def test_an_unreachable_goal_has_probability_zero(agent, barrier, infer):
    content = PLAIN | {"map": f"A{barrier}..S.B", "legend": DOOR} | agent
    status, output, _ = infer(content, "--path", "left,left", "--json")
    assert status == 0
    assert json.loads(output)["posterior"]["goal"] == {"A": 0, "B": 1}
