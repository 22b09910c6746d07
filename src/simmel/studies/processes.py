"""Running studies side by side in other processes, since much of their time is spent in Python itself."""

from collections.abc import Callable, Generator, Sequence
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Executor, Future, wait
from contextlib import ExitStack
from typing import TypeVar

from simmel.core.running import progress
from simmel.research.sweep.pools import local_pool
from simmel.studies.study import Study

Result = TypeVar("Result")


def as_finished(
    work: Callable[[Study], Result], studies: Sequence[Study], at_once: int
) -> Generator[tuple[Study, Result | BaseException], None, None]:
    """Each study with its result or its error. The longest start first, so that no core is left idle at the end.

    Every process is a pool of its own, so one that dies takes only its own study with it.
    """
    waiting, idle = sorted(studies, key=lambda study: study.seconds), list[Executor]()
    running: dict[Future[Result], tuple[Study, Executor]] = {}
    with progress("Replicating", sum(study.seconds for study in studies)) as advance, ExitStack() as pools:
        while waiting or running:
            while waiting and len(running) < at_once:
                study, pool = waiting.pop(), idle.pop() if idle else pools.enter_context(local_pool(1))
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


def _quietly(work: Callable[[Study], Result], study: Study) -> Result:
    with progress(study.name, 1):  # a bar that never moves is never shown, and it keeps out those within
        return work(study)
