import json
import shlex
import signal
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

import simmel
from simmel.cli.app import main

SCENE = """\
kind = "scene"
duration = 4.0
gravity = [0, 0]
target = "through"
[material]
friction = 0
restitution = 1
[noise]
heading = 8
[bodies]
A = { circle = 10, position = [0, 0], velocity = [100, 0] }
E = { circle = 10, position = [100, 0] }
side = { box = [900, 20], position = [0, 200], fixed = true }
post = { box = [20, 90], position = [0, 200], fixed = true }
[outcomes]
through = "E.x > 300"
"""


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """Run a command line beside clip.toml, and give its exit status, output and errors."""
    monkeypatch.chdir(tmp_path)
    Path("clip.toml").write_text(SCENE)

    def run(line):
        monkeypatch.setattr(sys, "argv", ["simmel", *shlex.split(line)])
        with pytest.raises(SystemExit) as stop:
            main()
        return stop.value.code, *capsys.readouterr()

    return run


def assert_refused(result, *words):
    status, output, errors = result
    assert (status, output, len(errors.splitlines())) == (2, "", 1)
    assert all(word in errors for word in words), errors
    assert [path.name for path in Path().iterdir()] == ["clip.toml"]


@pytest.mark.parametrize(
    ("line", "arguments"),
    [
        ("predict --see 'E.y>=0' --do 'A.velocity=[90, 0]'", {"see": {"E.y>=0": True}, "do": {"A.velocity": [90, 0]}}),
        ("predict --do A.velocity=90,.5 --samples 2e3", {"do": {"A.velocity": [90.0, 0.5]}, "samples": 2000}),
        ("predict --target E.x --see through=FALSE --seed 3", {"target": "E.x", "see": {"through": False}, "seed": 3}),
        ("counterfactual --remove A --at 0.5", {"do": simmel.Intervention(remove="A", time=0.5)}),
        ("counterfactual --remove A,side", {"remove": ["A", "side"]}),
        ("explain --definition 2021 --weight how=.5", {"definition": "2021", "weights": {"how": 0.5}}),
        ("explain --candidate side --alternative A", {"candidates": ["side"], "alternatives": ["A"]}),
        ("almost --quantity A.speed --steps 9", {"quantity": "A.speed", "steps": 9}),
        ("simulate --noise --seed 2", {"noise": True, "seed": 2}),
    ],
)
def test_commands_mirror_the_library(run, line, arguments):
    answer = getattr(simmel, line.split()[0])(simmel.load("clip.toml"), **arguments)
    assert run(f"{line} clip.toml")[:2] == (0, f"{answer}\n")
    assert json.loads(run(f"{line} clip.toml --json")[1]) == answer.to_dict()


def test_json_files_and_recordings_beside_them(run):
    Path("clips").mkdir()
    assert run("simulate clip.toml --trajectory clips/seen.csv --events clips/met.csv")[0] == 0
    Path("clips/clip.json").write_text(
        json.dumps(tomllib.loads(SCENE) | {"recording": "seen.csv", "events": "met.csv"})
    )
    assert run("explain clips/clip.json") == run("explain clip.toml")


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("velocity =", "velocty =", ["bodies.A", "'velocty'", "did you mean 'velocity'"]),
        ("duration", "duraton", ["did you mean 'duration'"]),
        ("[bodies]", "[body]", ["did you mean 'bodies'"]),
        ("A = { circle", "A = { radius", ["bodies.A", "circle = 10"]),
        ('"scene"', '"Scene"', ["did you mean 'scene'"]),
        ("gravity = [0, 0]", "", ["gravity: is required"]),
        ("gravity = [0, 0]", "gravity = 9.8", ["gravity", "two numbers"]),
        ("A = { circle = 10", "A = { circle = 0", ["bodies.A.circle", "greater than 0"]),
        ("[100, 0] }\nside", "[nan, 0] }\nside", ["bodies.E.position[0]", "finite", "nan"]),
        ("heading = 8", "heading = inf", ["noise.heading", "finite"]),
        ("restitution = 1", "restitution = true", ["material.restitution", "number"]),
        ("E.x > 300", "touched(A, F)", ["outcomes.through", "unknown body 'F'"]),
        ("E.x > 300", "not through", ["outcomes", "cycle"]),
        ("E.x > 300", "__import__('os').getcwd()", ["outcomes.through", "not Python"]),
        ("E.x > 300", "E.x > 'far'", ["outcomes.through", "text"]),
        ('target = "through"', 'target = "thru"', ["target", "did you mean 'through'"]),
        ("[100, 0] }\nside", "[14, 0] }\nside", ["bodies.A.position", "overlap"]),
        ("duration = 4.0", "duration = 1e9", ["duration", "3600"]),
        ("duration = 4.0", "duration = -1", ["duration", "-1"]),
        ("duration = 4.0", "duration = 4\nstep = 1e-9", ["step", "limit"]),
        ("duration = 4.0", "duration = 4,0", ["TOML", "line 2"]),
        ("duration = 4.0", "format = 2", ["format", "2"]),
    ],
)
def test_bad_files(run, old, new, words):
    Path("clip.toml").write_text(SCENE.replace(old, new))
    assert_refused(run("explain clip.toml --plot out.png"), "clip.toml", *words)


def test_a_slight_overlap_is_allowed(run):
    assert run("predict clip.toml --do E.x=15")[0] == 0


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("predict clip.toml --samples 1000000000000", ["samples", "1,000,000,000"]),
        ("predict clip.toml --samples 0", ["samples"]),
        ("predict clip.toml --samples 2.5", ["samples", "2.5"]),
        ("predict clip.toml --workers -1", ["workers"]),
        ("predict clip.toml --do A.x", ["--do", "NAME=VALUE"]),
        ("predict clip.toml --do A.x=1 --do A.x=2", ["twice"]),
        ("predict clip.toml --do A.x=NaN", ["do", "finite"]),
        ("predict clip.toml --do A.x=1,5", ["do", "must be a number"]),
        ("predict clip.toml --at 2", ["time", "nothing"]),
        ("predict clip.toml --remove a", ["remove", "did you mean 'A'"]),
        ("predict clip.toml --target 'E.x = 3'", ["target", "=="]),
        ("predict clip.toml --plot out.docx", ["out.docx", ".png"]),
        ("predict clip.toml --plot absent/out.png", ["no folder"]),
        ("explain clip.toml --see through=false", ["see", "contradicts"]),
        ("counterfactual clip.toml --assume ordered", ["assume"]),
        ("predict absent.toml", ["absent.toml", "cannot read"]),
        ("predict clip", ["clip.toml"]),
        ("predict clip.yaml", ["file type", ".toml"]),
        ("predict chian", ["did you mean 'chain'"]),
        ("simulate clip.toml --trajectory clip.toml", ["clip.toml", ".csv"]),
        ("simulate clip.toml --trajectory a.csv --events ./a.csv", ["a.csv", "both"]),
        ("simulate clip.toml --trajectory a.csv --events absent/b.csv", ["no folder"]),
    ],
)
def test_bad_arguments(run, line, words):
    assert_refused(run(line), *words)


def test_no_table_is_written_if_another_cannot_be(run):
    Path("b.csv").mkdir()
    assert run("simulate clip.toml --trajectory a.csv --events b.csv")[0] == 2
    assert not Path("a.csv").exists()


def python(code, *arguments):
    command = [sys.executable, "-c", f"{code}\nfrom simmel.cli.app import main; main()", *arguments]
    return subprocess.run(command, capture_output=True, text=True, timeout=300, check=False)


@pytest.mark.parametrize(("line", "also"), [("--help", {"numba", "numpy"}), ("explain clip.toml", set())])
def test_heavy_packages_are_not_imported(run, line, also):
    imported = python("import atexit, sys; atexit.register(lambda: print(*sys.modules))", *line.split()).stdout.split()
    assert "simmel.cli.app" in imported and not {"matplotlib", "pandas", "scipy.stats", *also} & set(imported)


@pytest.mark.skipif(not hasattr(signal, "pthread_kill"), reason="needs POSIX signals")
@pytest.mark.parametrize("workers", ["1", "2"])
def test_ctrl_c_stops_a_long_run_quietly(run, workers):
    press_once_sampling = """
import signal
from simmel.core.estimates import Tally
signal.signal(signal.SIGINT, signal.default_int_handler)
Tally.add = lambda *_: signal.raise_signal(signal.SIGINT)
"""
    result = python(press_once_sampling, "predict", "clip.toml", "--samples", "1e9", "--workers", workers)
    assert (result.returncode, result.stdout, "Traceback" in result.stderr) == (130, "", False)
