"""Running studies side by side in other processes, since much of their time is spent in Python itself."""

import signal
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Future, wait
from typing import Any, TypeVar

import loky

from simmel.core.running import progress
from simmel.studies.study import Study

Result = TypeVar("Result")

_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")


def as_finished(
    work: Callable[[Study], Result], studies: Sequence[Study], at_once: int
) -> Generator[tuple[Study, Result | BaseException], None, None]:
    """Each study with its result or its error. The longest start first, so that no core is left idle at the end.

    Every process is a pool of its own, so one that dies takes only its own study with it.
    """
    waiting, pools = sorted(studies, key=lambda study: study.seconds), list[Any]()
    running: dict[Future[Result], tuple[Study, Any]] = {}
    idle: list[Any] = []
    try:
        with progress("Replicating", sum(study.seconds for study in studies)) as advance:
            while waiting or running:
                while waiting and len(running) < at_once:
                    if not idle:
                        pools.append(loky.ProcessPoolExecutor(1, initializer=_ignore_ctrl_c, env=_ONE_THREAD))
                    pool, study = idle.pop() if idle else pools[-1], waiting.pop()
                    running[pool.submit(_quietly, work, study)] = study, pool
                advance(0)
                for future in wait(running, 0.2, FIRST_COMPLETED).done:
                    (study, pool), error = running.pop(future), future.exception()
                    if isinstance(error, BrokenExecutor):
                        error = ChildProcessError("its process died, perhaps for lack of memory")
                    else:
                        idle.append(pool)
                    yield study, error or future.result()
                    advance(study.seconds)
    finally:
        for pool in pools:
            pool.shutdown(kill_workers=True)


def _ignore_ctrl_c() -> None:
    """The terminal sends it to every process, and the first ends the others."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)


def _quietly(work: Callable[[Study], Result], study: Study) -> Result:
    with progress(study.name, 1):  # a bar that never moves is never shown, and it keeps out those within
        return work(study)
