"""Commands in processes of their own, which are sent signals or given a poor standard output."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals")

WRITING = """
import ctypes, signal, threading
from simmel.cli.stopping import stoppable
from simmel.core.files import replacing

with stoppable(), replacing("out.txt") as draft:
    draft.write_text("half")
    {}
"""
HEARS = "print(flush=True); threading.Event().wait()"
DEAF = "signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGTERM]); print(flush=True); ctypes.CDLL(None).sleep(60)"


@pytest.mark.parametrize("work", [HEARS, DEAF], ids=["in Python", "in compiled code"])
def test_a_kill_leaves_the_old_file_and_no_draft(tmp_path, work):
    (tmp_path / "out.txt").write_text("old")
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", WRITING.format(work)], cwd=tmp_path, **pipes) as process:
        process.stdout.readline()
        process.send_signal(signal.SIGTERM)
        assert (process.communicate(timeout=30)[1], process.returncode) == (b"", 143)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
def test_a_full_output_is_an_error_without_a_traceback():
    with Path("/dev/full").open("w") as full:
        done = subprocess.run([sys.executable, "-m", "simmel", "--version"], stdout=full, stderr=subprocess.PIPE)
    assert (done.returncode, done.stderr) == (2, b"simmel: [Errno 28] No space left on device\n")


def test_a_program_may_end_its_own_workers(tmp_path):
    work = """import multiprocessing
    forks = multiprocessing.get_context("fork")
    (child := forks.Process(target=lambda ready: (ready.set(), signal.pause()), args=[ready := forks.Event()])).start()
    ready.wait(), child.terminate(), child.join()
    assert child.exitcode == -signal.SIGTERM"""
    command = [sys.executable, "-W", "ignore", "-c", WRITING.format(work)]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, timeout=30)
    assert (done.returncode, done.stderr) == (0, b"")
