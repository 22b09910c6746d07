"""Small networks, trained once in a process of their own. JAX starts threads, and other tests fork."""

import fcntl
import json
import subprocess
import sys
from pathlib import Path

import pytest

import simmel

HERE = Path(__file__).parent


@pytest.fixture(scope="session")
def trained(tmp_path_factory, worker_id):
    """The folder that `training.py` fills. Parallel workers share it."""
    base = tmp_path_factory.getbasetemp()
    folder = (base if worker_id == "master" else base.parent) / "networks"
    folder.mkdir(exist_ok=True)
    with (folder / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (folder / "done.json").exists():
            done = subprocess.run(
                [sys.executable, "-W", "error::RuntimeWarning", HERE / "training.py"],
                cwd=folder,
                capture_output=True,
                text=True,
            )
            assert done.returncode == 0, done.stderr
    return folder


@pytest.fixture(scope="session")
def reports(trained):
    return json.loads((trained / "done.json").read_text())


@pytest.fixture(scope="session")
def dynamics(trained):
    return simmel.load(trained / "dynamics.npz")


@pytest.fixture(scope="session")
def guesser(trained):
    return simmel.load(trained / "guesser.npz")
