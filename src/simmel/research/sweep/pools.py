"""The processes that do a sweep's runs: on this machine, or on a Dask cluster."""

import os
import signal
import threading
import time
from collections.abc import Iterator
from concurrent.futures import CancelledError, Executor
from contextlib import contextmanager, suppress
from typing import Any

from simmel.core.errors import SimmelError
from simmel.core.extras import require

_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")
_NO_RESTARTS = {"LOKY_MAX_MEMORY_LEAK_SIZE": "1e15"}
"""Loaded kernels and data are no leak, but loky would restart a worker for them, with a warning."""
_CONNECT = 5
"""Seconds to wait for a scheduler."""


@contextmanager
def local_pool(workers: int) -> Iterator[Executor]:
    """Workers that leave Ctrl-C to this process, and never outlive it."""
    import loky

    settings = _ONE_THREAD | _NO_RESTARTS
    pool = loky.ProcessPoolExecutor(workers, env=settings, initializer=_serve, initargs=(os.getpid(),))
    try:
        with _deaf():
            pool.submit(int)  # which starts them all
        yield pool
    finally:
        pool.shutdown(kill_workers=True)


@contextmanager
def _deaf() -> Iterator[None]:
    """Processes that start in this block do not hear Ctrl-C, even while they import."""
    if not hasattr(signal, "pthread_sigmask"):
        yield
        return
    usual = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, usual)


def _serve(parent: int) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_end_with, args=(parent,), daemon=True).start()


def _end_with(parent: int) -> None:
    import psutil

    with suppress(psutil.NoSuchProcess):
        process = psutil.Process(parent)
        while process.status() != psutil.STATUS_ZOMBIE:
            time.sleep(0.3)
    os._exit(1)


@contextmanager
def cluster_client(scheduler: str) -> Iterator[Any]:
    require("cluster", "a cluster")
    from distributed import Client, KilledWorker
    from distributed.client import ClosedClientError

    try:
        client = Client(scheduler, timeout=_CONNECT, set_as_default=False)
    except (OSError, ValueError) as error:
        raise SimmelError(f"cannot reach a Dask scheduler at {scheduler}: {error}") from None
    try:
        with client:
            yield client
    except (OSError, CancelledError, ClosedClientError, KilledWorker) as error:
        raise SimmelError(f"lost the cluster at {scheduler} ({error!r}). Run the sweep again to go on") from None
