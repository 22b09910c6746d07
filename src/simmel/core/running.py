"""Running jobs on all cores, with a progress bar and a prompt stop on Ctrl-C.

Jobs run on short-lived threads, so they gain from several cores as far as they release the interpreter's lock, as
compiled kernels and NumPy do. Nothing outlives a call, so forking afterwards is safe.
"""

import contextvars
import itertools
import os
import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor, wait
from contextlib import ExitStack, contextmanager
from typing import TypeVar

Job = TypeVar("Job")
Result = TypeVar("Result")

_PATIENCE = 0.5
"""Seconds of work before a bar appears."""
_AHEAD = 4
"""Jobs queued for each worker. It bounds the results held in memory."""
_PER_CORE = 4
"""More threads than this for each core would only cost memory."""

_this_thread = threading.local()
_one_bar = threading.Lock()


def all_cores() -> int:
    """The cores that this process may use, which on a cluster are fewer than the machine has."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def checkpoint() -> None:
    """Long jobs call this every few tens of milliseconds, so that they stop when their caller has stopped."""
    stopped = getattr(_this_thread, "stopped", None)
    if stopped is not None and stopped.is_set():
        raise CancelledError


@contextmanager
def stopping(stopped: threading.Event) -> Iterator[None]:
    """Once another thread sets the event, the work in this block raises `CancelledError` at its next checkpoint."""
    outer, _this_thread.stopped = getattr(_this_thread, "stopped", None), stopped
    try:
        yield
    finally:
        _this_thread.stopped = outer


@contextmanager
def progress(label: str, total: float) -> Iterator[Callable[[float], None]]:
    """Give a function to call with each amount of work done.

    Once the work has lasted half a second, a terminal or notebook shows a bar. Only the outermost bar is shown.
    """
    watched = (sys.stderr is not None and sys.stderr.isatty()) or "ipykernel" in sys.modules
    if not watched or not _one_bar.acquire(blocking=False):
        yield lambda _: None
        return
    with ExitStack() as stack:
        stack.callback(_one_bar.release)
        start, done, show = time.monotonic(), 0.0, None

        def advance(amount: float) -> None:
            nonlocal done, show
            done += amount
            if show is None and time.monotonic() - start > _PATIENCE:
                show = _open_bar(stack, label, total)
            if show is not None:
                show(done)

        yield advance


def _open_bar(stack: ExitStack, label: str, total: float) -> Callable[[float], None]:
    from rich.console import Console
    from rich.progress import Progress

    bar = stack.enter_context(Progress(console=Console(stderr=True), transient=True, redirect_stdout=False))
    task = bar.add_task(label, total=total)
    return lambda done: bar.update(task, completed=done)


def in_order(
    work: Callable[[Job], Result], jobs: Iterable[Job], workers: int
) -> Generator[tuple[Job, Result], None, None]:
    """Do the jobs on `workers` threads and yield each with its result, in the order given."""
    jobs, workers = iter(jobs), min(workers, _PER_CORE * all_cores())
    first = list(itertools.islice(jobs, 2))
    if workers == 1 or len(first) < 2:
        yield from ((job, work(job)) for job in itertools.chain(first, jobs))
        return
    stopped = threading.Event()
    pool = ThreadPoolExecutor(workers, initializer=setattr, initargs=(_this_thread, "stopped", stopped))
    pending: deque[tuple[Job, Future[Result]]] = deque()
    try:
        for job in itertools.chain(first, jobs):
            pending.append((job, pool.submit(contextvars.copy_context().run, work, job)))
            if len(pending) >= _AHEAD * workers:
                yield _finish(*pending.popleft())
        while pending:
            yield _finish(*pending.popleft())
    finally:
        stopped.set()
        # A thread that is compiling cannot stop, and Ctrl-C should not wait for it.
        pool.shutdown(wait=not isinstance(sys.exception(), KeyboardInterrupt), cancel_futures=True)


def _finish(job: Job, future: Future[Result]) -> tuple[Job, Result]:
    while not future.done():
        wait([future], timeout=0.1)  # an endless wait is deaf to Ctrl-C on Windows
        checkpoint()
    return job, future.result()
