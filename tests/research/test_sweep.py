"""Sweeps against closed forms and plain loops, killed, resumed, and on a real Dask scheduler on loopback."""

import contextlib
import json
import os
import signal
import socket
import subprocess
import sys
import time

import numpy as np
import pandas as pd
import psutil
import pytest

import simmel
from simmel import SimmelError
from simmel.core.model import Sampling
from simmel.neural.interaction.model import InteractionModel
from simmel.research.experiment import Experiment
from simmel.research.sweep.fingerprints import fingerprint

NET = {"kind": "net", "target": "E", "parameters": {"w": 0.5, "base": 0.5}}
NET["variables"] = {"C": {"p": "base"}, "E": {"noisy_or": {"C": "w"}}}
ITEMS = {"free": {}, "forced": {"do": {"C": True}}}

SLOW = """
import os, time

def model(world, p=0.5):
    if 0.01 < p < 0.4 and os.environ.get("SWEEP_LAST") != str(p):  # the ends are tried before any run
        os.environ["SWEEP_LAST"] = str(p)
        with open(os.environ["SWEEP_LOG"], "a") as log:
            log.write(f"{os.getpid()} {p}\\n")
        time.sleep(float(os.environ["SWEEP_PAUSE"]))
    return world.flip("heads", p)
"""
STEPS = 40


def coin(out, experiment=None, values=None, **more):
    return simmel.sweep(experiment or Experiment(model=NET, items=ITEMS), out, values or {"w": [0.2, 0.4]}, **more)


def test_every_combination_has_its_closed_form(tmp_path):
    answer = coin(tmp_path / "a.parquet", values={"w": {"linear": [0, 1, 5]}, "base": {"log": [0.01, 1, 3]}})
    table = pd.read_parquet(tmp_path / "a.parquet")
    assert len(table) == 30 and list(table) == ["item", "w", "base", "probability", "error"]
    assert list(table["probability"]) == pytest.approx(table["w"] * table["base"].where(table["item"] == "free", 1))
    assert [path.name for path in tmp_path.iterdir()] == ["a.parquet"]
    answer.plot(tmp_path / "a.png")


def test_a_scene_gives_what_explain_gives(tmp_path):
    experiment = Experiment(["chain"], {"query": "explain", "read": "whether"})
    table = simmel.sweep(experiment, tmp_path / "a.parquet", {"noise.heading": [3, 30]}, samples=200).table
    for heading, whether in zip(table["noise.heading"], table["whether.A"], strict=True):
        scene = simmel.load(simmel.example("chain").stage.content | {"noise": {"heading": heading}})
        assert whether == simmel.explain(scene, samples=200)["A"]["whether"]


def test_a_refused_run_is_reported_and_the_rest_are_kept(tmp_path):
    answer = coin(tmp_path / "a.parquet", Experiment(model=NET, items={"seen": {"see": {"E": True}}}), {"w": [0, 1]})
    assert answer.to_dict()["failed"] == 1 and "1 runs failed" in str(answer)
    assert list(answer.table["probability"].isna()) == [True, False]


@pytest.mark.parametrize(
    "change",
    [
        {"values": {"w": [0.2, 0.5]}},
        {"seed": 1},
        {"samples": 5},
        {"experiment": Experiment(model=NET | {"parameters": {"w": 0.5, "base": 0.4}}, items=ITEMS)},
        {"experiment": Experiment(model=NET, items=ITEMS, question={"target": "C"})},
    ],
)
def test_changed_inputs_are_never_mixed_with_old_results(tmp_path, change):
    first = coin(out := tmp_path / "a.parquet")
    before = out.read_bytes()
    with pytest.raises(SimmelError, match="not from these stimuli"):
        coin(out, **change)
    again = coin(out, workers=1)
    assert out.read_bytes() == before and again.reused == 4 and again.table.equals(first.table)


def test_a_changed_data_file_or_function_counts_as_changed(tmp_path):
    theory = {
        "kind": "theory",
        "variables": ["A", "B"],
        "mechanism": {"form": "noisy_or", "strength": 0.9, "leak": 0.1},
    }
    learning = Experiment({"t": theory}, {"query": "learn", "data": "d.csv"}, folder=tmp_path)
    (tmp_path / "d.csv").write_text("A,B\n1,1\n")
    simmel.sweep(learning, tmp_path / "a.parquet", {"edge_prior": [0.5]})
    (tmp_path / "d.csv").write_text("A,B\n1,0\n")
    with pytest.raises(SimmelError, match="not from these"):
        simmel.sweep(learning, tmp_path / "a.parquet", {"edge_prior": [0.5]})

    def biased(scale):
        return Experiment({"f": lambda world, w=0.5: world.flip("heads", scale * w)})

    assert coin(tmp_path / "b.parquet", biased(1)).reused == 0 < coin(tmp_path / "b.parquet", biased(1)).reused
    with pytest.raises(SimmelError, match="not from these"):
        coin(tmp_path / "b.parquet", biased(0.5))


def test_a_file_that_changes_during_a_sweep_is_noticed(tmp_path):
    def count(model, data):
        (tmp_path / data).write_text(text := (tmp_path / data).read_text() + "1")
        return len(text)

    (tmp_path / "d.csv").touch()
    with pytest.raises(SimmelError, match=r"d\.csv changed while"):
        coin(tmp_path / "a.parquet", Experiment({"a": NET}, {"query": count, "data": "d.csv"}, folder=tmp_path))
    assert not (tmp_path / "a.parquet").exists()


@pytest.mark.parametrize("edited", ["middle.py", "deep.py", "net.toml"])
def test_what_a_program_imports_or_loads_counts_as_changed(tmp_path, monkeypatch, edited):
    monkeypatch.syspath_prepend(tmp_path)
    texts = {
        "model.py": "def model(world, w=0.5):\n    if w > 1: import middle\n    return world.flip('net.toml', w)",
        "middle.py": "from deep import SCALE",
        "deep.py": "SCALE = 1",
        "net.toml": "",
    }
    for name, text in texts.items():
        (tmp_path / name).write_text(text)

    def digest():
        return fingerprint(Experiment([tmp_path / "model.py"]), {}, Sampling(1, 0, 1))

    assert (before := digest()) == digest()
    (tmp_path / edited).write_text(texts[edited] + "\n# edited")
    assert digest() != before


def test_a_function_s_helpers_classes_and_unpicklable_values_count(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    script = """
import functools, threading
from sweep_helper import shrink
class Bias:
    def __init__(self): self.lock, self.start = threading.Lock(), {}
    def of(self, w): return self.start * w * {}
bias = Bias()
@functools.cache
def floor(): return {}
def model(world, w=0.5): return world.flip("heads", floor() + shrink(bias.of(w)))
"""

    def digest(*numbers):
        (tmp_path / "sweep_helper.py").write_text(f"def shrink(p): return p * {numbers[3]}")
        exec(script.format(*numbers), names := {"__name__": "__main__"})
        return fingerprint(Experiment({"f": names["model"]}), {}, Sampling(1, 0, 1))

    found = [digest(*(0.2 if place == changed else 0.1 for place in range(4))) for changed in range(6)]
    del sys.modules["sweep_helper"]
    assert len(set(found)) == 5 and found[4] == found[5]


def test_a_file_is_held_to_the_imports_that_it_states(tmp_path):
    table = coin(out := tmp_path / "out.parquet").table
    table.attrs["imports"] = "others"
    table.to_parquet(out)
    with pytest.raises(SimmelError, match="read_parquet"):
        coin(out)
    del table.attrs["imports"]
    table.to_parquet(out)
    assert coin(out).reused == len(table)


def test_a_retrained_network_counts_as_changed():
    scene = simmel.example("chain")

    def digest(weight):
        model = InteractionModel.__new__(InteractionModel)
        vars(model).update(vars(scene), weights={"layer": np.full(3, weight)})
        return fingerprint(Experiment({"a": model}), {}, Sampling(1, 0, 1))

    assert digest(1.0) == digest(1.0) != digest(2.0)


def test_a_journal_that_a_crash_left_empty_is_started_again(tmp_path):
    (tmp_path / "a.parquet.journal").touch()
    assert len(coin(tmp_path / "a.parquet").table) == 4


class Slow:
    """A sweep of a program that logs who ran which value."""

    def __init__(self, folder):
        self.folder, self.log, self.processes = folder, folder / "log", []
        (folder / "slow.py").write_text(SLOW)
        content = {"kind": "experiment", "stimuli": ["slow.py"], "sweep": {"p": {"linear": [0.01, 0.4, STEPS]}}}
        (folder / "slow.json").write_text(json.dumps(content))
        self.log.touch()

    def start(self, *arguments, pause=0.1):
        env = os.environ | {"SWEEP_LOG": str(self.log), "SWEEP_PAUSE": str(pause)}
        streams = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        command = [sys.executable, "-m", *arguments]
        self.processes.append(subprocess.Popen(command, cwd=self.folder, env=env, start_new_session=True, **streams))
        return self.processes[-1]

    def sweep(self, out, *more, pause=0.12):
        return self.start("simmel", "sweep", "slow.json", "--out", out, *more, pause=pause)

    def runs(self):
        return [(int(line.split()[0]), float(line.split()[1])) for line in self.log.read_text().splitlines()]

    def until(self, happened):
        for _ in range(2400):
            if found := happened():
                return found
            time.sleep(0.05)
        raise AssertionError("it never happened")

    def check(self, out):
        table = pd.read_parquet(self.folder / out)
        assert len(table) == STEPS and list(table["probability"]) == pytest.approx(list(table["p"]))
        return (self.folder / out).read_bytes()


def is_alive(pid):
    with contextlib.suppress(psutil.NoSuchProcess):
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE


@pytest.fixture
def slow(tmp_path):
    yield (found := Slow(tmp_path))
    for process in found.processes:
        if process.poll() is None:
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()


@pytest.mark.parametrize(("stop", "workers"), [(signal.SIGKILL, "2"), (signal.SIGINT, "1")])
def test_a_stopped_sweep_resumes_with_nothing_lost_or_repeated(slow, stop, workers):
    first, journal = slow.sweep("a.parquet", "--workers", workers), slow.folder / "a.parquet.journal"
    slow.until(lambda: journal.exists() and journal.read_text().count("probability") > 5)
    first.send_signal(stop)
    assert first.wait() != 0 and not (slow.folder / "a.parquet").exists()
    slow.until(lambda: not any(is_alive(pid) for pid, _ in slow.runs()))
    earlier = len(slow.runs())
    kept = {round(0.01 * (json.loads(line)[0] + 1), 2) for line in journal.read_text().splitlines()[1:] if line}
    with journal.open("a") as file:
        file.write('[39, {"probab')
    assert slow.sweep("a.parquet", "--workers", "1", pause=0).wait() == 0
    slow.check("a.parquet")
    assert len(kept) > 5 and kept.isdisjoint(p for _, p in slow.runs()[earlier:])


def test_local_workers_and_a_cluster_survive_a_kill_and_agree(slow):
    local = slow.sweep("local.parquet", "--workers", "2")
    os.kill(slow.until(lambda: [pid for pid, _ in slow.runs() if pid != local.pid])[0], signal.SIGKILL)
    assert local.wait() == 0

    where = ["--scheduler-file", "scheduler.json", "--host", "127.0.0.1", "--no-dashboard"]
    slow.start("distributed.cli.dask_scheduler", *where, "--port", "0", "--dashboard-address", "127.0.0.1:0")
    worker = [
        "distributed.cli.dask_worker",
        *where,
        "--nthreads",
        "1",
        "--no-nanny",
        "--dashboard-address",
        "127.0.0.1:0",
    ]
    workers = [slow.start(*worker, pause=0.15) for _ in range(2)]
    file = slow.folder / "scheduler.json"
    address = json.loads(slow.until(lambda: file.exists() and file.read_text().endswith("}") and file.read_text()))
    remote = slow.sweep("remote.parquet", "--scheduler", address["address"])
    slow.until(lambda: {one.pid for one in workers} <= {pid for pid, _ in slow.runs()})
    workers[0].kill()
    assert remote.wait() == 0
    assert slow.check("remote.parquet") == slow.check("local.parquet")


def test_an_unreachable_scheduler_is_named(tmp_path, monkeypatch):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{unused.getsockname()[1]}"
        (tmp_path / "e.json").write_text(json.dumps({"kind": "experiment", "model": NET, "items": ITEMS}))
        command = [sys.executable, "-m", "simmel", "sweep", "e.json", "--out", "a.parquet", "--scheduler", address]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 2 and f"cannot reach a Dask scheduler at {address}" in done.stderr
    assert "Traceback" not in done.stderr and [path.name for path in tmp_path.iterdir()] == ["e.json"]
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(SimmelError, match=r"\[cluster\]"):
        coin(tmp_path / "a.parquet", scheduler=address)


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"ww": [1]}, "ww.*w"),
        ({"w": [0.5, 2]}, "w = 2"),
        ({"w": []}, "list of values"),
        ({"w": [1, 1]}, "twice"),
        ({"w": {"log": [0, 1, 3]}}, "above zero"),
        ({"w": {"linear": [0, 1, 2000]}, "base": {"linear": [0, 1, 2000]}}, "8,000,000 runs"),
        ({"question.target": ["X", "Y"]}, "all of the first 4 runs failed"),
    ],
)
def test_bad_values_leave_no_file(tmp_path, values, message):
    with pytest.raises(SimmelError, match=message):
        coin(tmp_path / "a.parquet", values=values)
    assert not list(tmp_path.iterdir())
