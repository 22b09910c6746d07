"""Nets on the command line: faults in files and in options, and states that look like something else."""

import json
import shlex
import sys
from pathlib import Path

import pytest

from simmel import SimmelError, example, predict
from simmel.cli.app import main

NET = """\
kind = "net"
target = "B"
[variables]
A = { states = ["low", "high"], p = [0.5, 0.5] }
B = { states = ["no", "yes"], parents = ["A"], table = { low = [0.9, 0.1], high = [0.2, 0.8] } }
C = { noisy_or = { B = 0.5 } }
"""
BIF = """variable A { type discrete [2] { STATE, other }; }
variable B { type discrete [2] { no, yes }; }
probability (A) { table 0.5, 0.5; }
probability (B | A) { (other) 0.9, 0.1; (STATE) 0.25, 0.75; }
"""


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """Run a command on a file with this text, and give its exit status, output and errors."""
    monkeypatch.chdir(tmp_path)

    def run(line, text=NET):
        words = shlex.split(line)
        Path(words[1]).write_text(text)
        monkeypatch.setattr(sys, "argv", ["simmel", *words])
        with pytest.raises(SystemExit) as stop:
            main()
        return stop.value.code, *capsys.readouterr()

    return run


def assert_names(result, *places):
    assert result[:2] == (2, "")
    (message,) = result[2].splitlines()
    assert [place for place in places if place not in message] == [], message


@pytest.mark.parametrize(
    ("old", "new", "places"),
    [
        ("p = [0.5, 0.5]", 'equals = "C"', ["cycle", "A -> B -> C -> A"]),
        ("[0.2, 0.8]", "[0.6, 0.8]", ["variables.B", "A=high", "sums to 1.4"]),
        ("[0.2, 0.8]", "[-0.2, 1.2]", ["variables.B", "A=high", "negative"]),
        (", high = [0.2, 0.8]", "", ["variables.B", "no row for A=high"]),
        ("high = [", "hihg = [", ["variables.B", "'hihg'", "did you mean 'high'"]),
        ('["A"]', '["a"]', ["variables.B", "did you mean 'A'"]),
        ("B = 0.5", "B = 1.5", ["variables.C.noisy_or.B", "1.5"]),
        ("noisy_or", "noisyor", ["variables.C", "did you mean 'noisy_or'"]),
    ],
)
def test_a_fault_in_the_file(run, old, new, places):
    assert_names(run("predict net.toml", NET.replace(old, new)), "net.toml", *places)


def test_a_fault_in_a_bif_file(run):
    assert_names(run("infer net.bif", BIF.replace("(other)", "(othr)")), "net.bif: line 4", "did you mean 'other'")


@pytest.mark.parametrize("query", ["predict", "infer", "counterfactual"])
@pytest.mark.parametrize(
    ("options", "places"),
    [
        ("--see A=hihg", ["see", "state of A", "did you mean 'high'"]),
        ("--do A=true", ["do", "state of A", "low, high"]),
        ("--see AA=low", ["see", "did you mean 'A'"]),
        ("--do AA=low", ["do", "did you mean 'A'"]),
        ("--target BB", ["target", "did you mean 'B'"]),
        ("--remove A", ["remove", "A has no absent state"]),
        ("--see B=no --see C=true", ["B=no, C=true", "impossible"]),
    ],
)
def test_a_fault_in_the_question(run, query, options, places):
    assert_names(run(f"{query} net.toml {options}"), "net.toml", *places)


def test_an_unsettled_counterfactual_says_what_to_do(run):
    result = run("counterfactual net.toml --see A=high --see B=yes --do A=low")
    assert_names(result, "not identified", "behind B", "--assume ordered")


@pytest.mark.parametrize("option", ["--see", "--do"])
@pytest.mark.parametrize("state", ["TRUE", "False", "1", "0", "01", "1.0", "1e3", "<5", ">=7.5", "12+", "5-12", "null"])
def test_a_state_is_typed_as_the_file_spells_it(run, option, state):
    status, output, errors = run(f"predict net.bif --target B {option} 'A={state}' --json", BIF.replace("STATE", state))
    assert status == 0, errors
    assert json.loads(output)["distribution"] == {"no": 0.25, "yes": 0.75}


@pytest.mark.parametrize("state", ["=1", "[1]", "NaN"])
def test_quotes_keep_any_state_as_text(run, state):
    _, output, _ = run(f"""predict net.bif --target B --see 'A="{state}"' --json""", BIF.replace("STATE", state))
    assert json.loads(output)["distribution"] == {"no": 0.25, "yes": 0.75}


def test_convert_says_what_is_lost(run):
    status, output, errors = run("convert net.toml net.bif")
    assert (status, output) == (0, "")
    assert "'C' are flattened" in errors
    assert "no longer settle counterfactuals" in errors


@pytest.mark.parametrize(("out", "problem"), [("net.biff", "did you mean '.bif'"), ("none/net.bif", "no folder none")])
def test_convert_refuses_a_bad_destination(run, out, problem):
    assert_names(run(f"convert net.toml {out}"), f"cannot write {out}", problem)
    assert [path.name for path in Path().iterdir()] == ["net.toml"]


@pytest.mark.parametrize(
    ("start", "limit"), [("wet or " * 3000, "20,000 characters"), ("not " * 252, "250 levels")], ids=len
)
def test_a_target_past_the_limits_of_expressions_is_told_so(start, limit):
    with pytest.raises(SimmelError, match=limit):
        predict(example("sprinkler"), start + "wet")
