"""Handing a sweep's runs to other processes: here, or on a Dask cluster."""

import copy
import itertools
import math
import pickle
import sys
import time
from collections import deque
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Executor, Future, wait
from typing import Any, NamedTuple

from simmel.core.errors import SimmelError
from simmel.core.model import Sampling
from simmel.core.pickling import pickled
from simmel.core.running import all_cores
from simmel.core.version import __version__
from simmel.research.experiment import Experiment
from simmel.research.sweep.pools import cluster_client, local_pool
from simmel.research.sweep.storage import Result

_BATCH = 0.3
"""Seconds of work in one task. At most that is lost with each worker."""
_ALONE = 3.0
"""With fewer seconds of work left than this, starting workers does not pay."""
_RECOUNT = 2.0
"""Seconds between looks at how many workers a cluster has."""
_MOST_DEATHS = 3


class Run(NamedTuple):
    number: int
    item: str
    values: Mapping[str, Any]


Done = tuple[dict[int, Result], float]
"""Results by number, and the seconds that each took."""


def perform_packed(task: bytes, version: str) -> Done:
    """A task travels as bytes, or else Dask would search it, and its scheduler would build every model too."""
    if version != __version__:
        raise SimmelError(f"a worker has Simmel {__version__}, and the sweep {version}; install the same on all")
    return perform(*pickle.loads(task))


def perform(experiment: Experiment, runs: Sequence[Run], sampling: Sampling) -> Done:
    start, results = time.perf_counter(), dict[int, Result]()
    for run in runs:
        try:
            results[run.number] = experiment(run.item, run.values, sampling._replace(workers=1))
        except SimmelError as error:
            results[run.number] = str(error)
    return results, (time.perf_counter() - start) / len(runs)


class Queue:
    """The runs still to do. Each batch of results goes to `keep` as it comes."""

    def __init__(
        self, experiment: Experiment, runs: Sequence[Run], sampling: Sampling, keep: Callable[[dict[int, Result]], None]
    ) -> None:
        self._experiment, self._waiting, self._sampling, self._keep = experiment, deque(runs), sampling, keep
        self._pace = self._last = _BATCH

    def run_here(self) -> None:
        """The first run compiles the kernels, so that the workers need not, and the second shows the pace."""
        workers, deaths = min(self._sampling.workers, 2 * all_cores()), 0  # more would only cost memory
        for batches in itertools.count():
            if not self._waiting or (workers > 1 and batches > 1 and self._last * len(self._waiting) > _ALONE):
                break
            self._take(perform(self._experiment, self._batch(), self._sampling))
        while left := len(self._waiting):
            try:
                with local_pool(min(workers, left)) as pool:
                    self._hand_out(pool, lambda: workers)
            except BrokenExecutor as error:
                if (deaths := deaths * (len(self._waiting) == left) + 1) == _MOST_DEATHS:
                    raise SimmelError(f"the workers keep dying, perhaps for lack of memory: {error}") from None

    def run_on(self, scheduler: str) -> None:
        """Dask itself hands the tasks of a lost worker to the others."""
        with cluster_client(scheduler) as client:
            if not client.nthreads():
                print(f"simmel: waiting for workers to join {scheduler}", file=sys.stderr, flush=True)
            self._hand_out(client.get_executor(pure=False), lambda: sum(client.nthreads().values()))

    def _hand_out(self, executor: Executor, capacity: Callable[[], int]) -> None:
        out: dict[Future[Done], list[Run]] = {}
        room, counted = 0, -math.inf
        try:
            while self._waiting or out:
                if time.monotonic() > counted + _RECOUNT:
                    room, counted = 2 * capacity() + 2, time.monotonic()
                while self._waiting and len(out) < room:
                    future = executor.submit(perform_packed, self._packed(self._next(room)), __version__)
                    out[future] = self._batch(room)
                for future in wait(out, 0.2, FIRST_COMPLETED).done:
                    self._take(future.result())
                    del out[future]
        finally:
            self._waiting.extend(itertools.chain.from_iterable(out.values()))

    def _next(self, shares: int) -> list[Run]:
        """They stay in the queue until they have been handed out. The last batches shrink, so that all end together."""
        size = min(int(_BATCH / self._pace), len(self._waiting) // shares)
        return list(itertools.islice(self._waiting, max(1, size)))

    def _batch(self, shares: int = 1) -> list[Run]:
        return [self._waiting.popleft() for _ in self._next(shares)]

    def _take(self, done: Done) -> None:
        """Batches grow by steps, in case one run happened to be quick."""
        self._last, self._pace = done[1], max(done[1], min(self._pace, _BATCH) / 4, 1e-4)
        self._keep(done[0])

    def _packed(self, runs: Sequence[Run]) -> bytes:
        part = copy.copy(self._experiment)
        part.items = {run.item: part.items[run.item] for run in runs}
        try:
            return pickled((part, runs, self._sampling))
        except (pickle.PicklingError, TypeError) as error:
            raise SimmelError(f"the experiment cannot be sent to other processes ({error}); use workers=1") from None
