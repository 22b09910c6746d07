"""`replicate` and its command, on a study written outside the library."""

import json
import os
import re
import signal
import sys
import time

import pytest

import simmel
from simmel.cli.app import main
from simmel.studies import Findings, Measure, Study, published, published_studies

OWN_STUDY = r"""
import simmel
from simmel.studies import Findings, Measure, Study

def run(run):
    def through(ball):
        return simmel.counterfactual(simmel.example("chain"), remove=ball, **run.sampling).probability

    model = run.each("balls", {"$\\bad{$": "A", "B": "B"}, through)
    measure = Measure("$\\worse{$", {"$\\bad{$": 0.2, "B": 0.1}, model, facts={"accuracy": 0.5})
    return Findings([measure], ["A note."], {"extra": [{"answer": 1}]})

STUDY = Study("my-study", "two $\\balls{$", "Nobody.", run, samples=300)
"""


@pytest.fixture
def own(tmp_path):
    (tmp_path / "my_study.py").write_text(OWN_STUDY)
    return tmp_path / "my_study.py"


@pytest.fixture
def command(monkeypatch, capsys):
    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["simmel", "replicate", *map(str, arguments)])
        with pytest.raises(SystemExit) as stop:
            main()
        return stop.value.code, *capsys.readouterr()

    return run


def test_the_model_values_are_the_queries_own(own):
    found = simmel.replicate(own, seed=3).to_dict()
    direct = simmel.counterfactual(simmel.example("chain"), remove="A", samples=300, seed=3).probability
    assert found["items"][0] == {"measure": "$\\worse{$", "item": "$\\bad{$", "human": 0.2, "model": direct}
    assert (found["seed"], found["samples"], found["version"]) == (3, 300, simmel.__version__)
    assert found["tables"] == {"extra": [{"answer": 1}]}
    assert found["measures"]["$\\worse{$"]["accuracy"] == 0.5


def test_the_command_prints_the_same_json_and_draws_text_as_text(own, command, tmp_path):
    code, out, _ = command(own, "--json", "--samples", 50, "--seed", 1, "--workers", 1, "--plot", tmp_path / "fit.png")
    assert (code, json.loads(out)) == (0, simmel.replicate(own, samples=50, seed=1).to_dict())
    assert (tmp_path / "fit.png").read_bytes().startswith(b"\x89PNG")


def made_up(name, run, seconds=1):
    return Study(name, "a title", "Nobody.", run, seconds=seconds)


def test_all_studies_make_one_table_and_none_is_lost_with_another(own, command, monkeypatch, tmp_path):
    studies = [
        made_up("raises", lambda run: 1 / 0, 3),
        made_up("dies", lambda run: os._exit(1), 2),
        made_up("lacks", lambda run: run.data.table("means.csv", str, "a journal")),
        made_up(
            "works", lambda run: Findings([Measure("first", {"a": 1, "b": 2}, {"a": 1, "b": run.sampling["seed"]})])
        ),
    ]
    monkeypatch.setattr("simmel.studies.survey.published_studies", lambda: studies)
    code, out, _ = command("--all", "--seed", 4, "--workers", 1, "--plot", tmp_path / "all.png")
    assert code == 1 and out.startswith("Every study") and (tmp_path / "all.png").exists()
    assert re.search(r"works\n  first +2 +1\.000 +1\.414", out)
    for note in ("raises failed: ZeroDivisionError", "dies failed: ChildProcessError", "lacks was not run: the study"):
        assert note in out


def test_ctrl_c_keeps_the_studies_that_have_finished(command, monkeypatch):
    def interrupt(run):
        os.kill(os.getppid(), signal.SIGINT)
        time.sleep(600)

    quick = made_up("quick", lambda run: Findings([Measure("first", {"a": 1}, {"a": 1})]), 2)
    monkeypatch.setattr("simmel.studies.survey.published_studies", lambda: [made_up("endless", interrupt), quick])
    code, out, _ = command("--all", "--workers", 1, "--json")
    assert (code, list(json.loads(out)["studies"]), json.loads(out)["unfinished"]) == (130, ["quick"], ["endless"])


def test_the_table_names_the_worst_item_first(own, command):
    assert "$\\worse{$: $\\bad{$ (" in command(own)[1]


def test_a_module_needs_no_registration(own, monkeypatch):
    monkeypatch.setattr(published, "__path__", [str(own.parent)])
    assert [study.name for study in published_studies()] == ["my-study"]
    assert simmel.replicate("my-study").to_dict()["notes"] == ["A note."]


def test_each_listed_study_is_found_by_its_own_name(command):
    listed = json.loads(command("--json")[1])
    assert "gerstenberg-2021-csm" in listed
    for name in listed:
        assert name in command()[1]
        assert "samples: must be" in command(name, "--samples", 0)[2]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["gerstenberg-2021"], "did you mean 'gerstenberg-2021-csm'"),
        (["gerstenberg-2021-csm", "--data", "nowhere"], "there is no folder nowhere"),
        (["gerstenberg-2021-csm", "--data", "."], "which is missing"),
        (["my_study.py", "--plot", "fit.doc"], "picture format"),
        (["absent.py"], "no such file"),
        (["empty.py"], "STUDY must be"),
        (["--plot", "fit.png"], "need a study's name"),
    ],
)
def test_bad_input_gets_one_message(own, command, monkeypatch, arguments, message):
    monkeypatch.chdir(own.parent)
    (own.parent / "empty.py").touch()
    code, out, error = command(*arguments)
    assert (code, out, error.count("\n")) == (2, "", 1)
    assert message in error
