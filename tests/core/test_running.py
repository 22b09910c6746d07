import io
import itertools
import sys
import threading
from contextlib import closing

import pytest

from simmel.core import running
from simmel.core.running import checkpoint, in_order, progress


def test_results_come_in_order_though_jobs_finish_out_of_it():
    second_done = threading.Event()

    def work(job):
        if job == 0:
            assert second_done.wait(30)
        second_done.set()
        return job * job

    assert list(in_order(work, range(50), 3)) == [(job, job * job) for job in range(50)]


@pytest.mark.parametrize("workers", [1, 3])
def test_an_error_reaches_the_caller_and_ends_endless_jobs(workers):
    threads = threading.active_count()
    with pytest.raises(ZeroDivisionError):
        list(in_order(lambda job: 1 / (job - 5), itertools.count(), workers))
    assert threading.active_count() == threads


def test_running_jobs_stop_when_the_caller_does():
    def work(job):
        while job:
            checkpoint()

    threads = threading.active_count()
    with closing(in_order(work, range(10), 2)) as results:
        assert next(results) == (0, None)
    assert threading.active_count() == threads


@pytest.mark.parametrize("terminal", [True, False])
def test_only_a_terminal_gets_a_bar_and_only_the_outermost(terminal, monkeypatch):
    screen = io.StringIO()
    screen.isatty = lambda: terminal
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr(sys, "stderr", screen)
    monkeypatch.setattr(running, "_PATIENCE", -1)
    with progress("Outer", 2) as advance, progress("Inner", 2) as advance_inner:
        advance(1)
        advance_inner(1)
    assert ("Outer" in screen.getvalue(), "Inner" in screen.getvalue()) == (terminal, False)
