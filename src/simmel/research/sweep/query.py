"""What does the model say of every stimulus, under every combination of these values?"""

import itertools
import json
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from simmel.core.errors import SimmelError, brief, located
from simmel.core.files import StrPath, check_folder
from simmel.core.model import Sampling
from simmel.core.reports import Report, Sheet
from simmel.core.running import progress
from simmel.core.version import __version__
from simmel.queries.asking import SAMPLES
from simmel.research.experiment import Experiment
from simmel.research.sweep.fingerprints import data_files, fingerprint
from simmel.research.sweep.grid import MOST_RUNS, axes_of, combinations
from simmel.research.sweep.storage import Result, Store
from simmel.research.sweep.workers import Queue, Run

if TYPE_CHECKING:
    from matplotlib.figure import Figure

ITEM, ERROR = "item", "error"
_HOPELESS, _MOST_ROWS = 50, 30


@dataclass(frozen=True, repr=False)
class Swept(Report):
    """`table` has a row for each item and combination of values, as the Parquet file does."""

    table: pd.DataFrame
    parameters: Sequence[str]
    path: Path
    sampling: Sampling
    reused: int

    @property
    def numbers(self) -> list[str]:
        return [column for column in self.table if column not in (ITEM, ERROR, *self.parameters)]  # type: ignore[misc]

    def to_dict(self) -> dict[str, Any]:
        """The rows themselves are in the file."""
        return {
            "query": "sweep",
            "out": str(self.path),
            "runs": len(self.table),
            "reused": self.reused,
            "failed": int(self.table[ERROR].notna().sum()),
            "parameters": list(self.parameters),
            "numbers": self.numbers,
            "samples": self.sampling.samples,
            "seed": self.sampling.seed,
            "version": __version__,
        }

    def _title(self) -> str:
        return f"{len(self.table):,} runs of {self.table[ITEM].nunique():,} items, in {self.path}"

    def sheet(self) -> Sheet:
        summary = self.table[self.numbers[:_MOST_ROWS]].agg(["min", "mean", "max"])
        rows = [[str(name), *(f"{value:.4g}" for value in values)] for name, values in summary.items()]
        errors = self.table[ERROR].dropna()
        notes = [f"{len(errors):,} runs failed; see the column {ERROR}. The first: {first}" for first in errors[:1]]
        notes += [f"{self.reused:,} were already done."] * bool(self.reused)
        notes += [f"Up to {self.sampling.samples:,} samples each, seed {self.sampling.seed}. Simmel {__version__}."]
        return Sheet(self._title(), ["number", "least", "mean", "greatest"], rows, notes)

    def figure(self) -> "Figure":
        from simmel.views.research.sweeps import sweep_figure

        return sweep_figure(self._title(), self.table, ITEM, self.parameters, self.numbers)


def sweep(
    experiment: Experiment | StrPath,
    out: StrPath,
    values: Mapping[str, Any] | None = None,
    *,
    scheduler: str | None = None,
    samples: int = SAMPLES,
    seed: int = 0,
    workers: int | None = None,
) -> Swept:
    """Run an experiment for every combination of values. If it was stopped, this goes on from there.

    Args:
        experiment: an `Experiment`, or its file.
        out: the Parquet file to write.
        values: each parameter's values. They add to, or replace, those of the file's `[sweep]`.
        scheduler: the address of a Dask scheduler. By default the sweep uses this machine.
        samples, seed, workers: as for `predict`. Every run has the same seed.
    """
    sampling, experiment = Sampling.checked(samples, seed, workers), Experiment.load(experiment)
    if scheduler is not None and workers is not None:
        raise SimmelError("workers: a cluster has its own; leave out either workers or the scheduler")
    if Path(out).suffix.lower() != ".parquet":
        raise SimmelError(f"cannot write {out}: its name must end in .parquet")
    check_folder(out)
    with located(experiment.source):
        axes = _checked(experiment, axes_of(experiment.sections.get("sweep")) | axes_of(values))
    facts = {
        **fingerprint(experiment, axes, sampling)._asdict(),
        "samples": sampling.samples,
        "seed": sampling.seed,
        "version": __version__,
    }
    store = Store(Path(out), facts)
    if (table := store.finished()) is not None:
        return Swept(table, list(axes), store.path, sampling, len(table))
    runs = [Run(number, *run) for number, run in enumerate(itertools.product(experiment.items, combinations(axes)))]
    files = data_files(experiment)
    results, reused = _performed(experiment, runs, store, sampling, scheduler)
    for path, _ in files.items() - data_files(experiment).items():
        store.journal.unlink(missing_ok=True)
        raise SimmelError(f"{path} changed while the sweep ran, so its results are mixed. Run it again")
    store.finish(table := _table(runs, results, axes))
    return Swept(table, list(axes), store.path, sampling, reused)


def _checked(experiment: Experiment, axes: dict[str, list[Any]]) -> dict[str, list[Any]]:
    """A name or a value that no model takes is refused before anything runs."""
    if (runs := len(experiment.items) * math.prod(map(len, axes.values()))) > MOST_RUNS:
        raise SimmelError(f"sweep: that is {runs:,} runs, and the most is {MOST_RUNS:,}; split it")
    for name, values in axes.items():
        if name in (ITEM, ERROR):
            raise SimmelError(f"sweep: {name} is the name of one of the results' own columns; write parameters.{name}")
        for value in values[:: max(1, len(values) - 1)]:
            with located(f"sweep: {name} = {brief(value)}"):
                experiment.model(next(iter(experiment.items)), {name: value})
    return axes


def _performed(
    experiment: Experiment, runs: Sequence[Run], store: Store, sampling: Sampling, scheduler: str | None
) -> tuple[dict[int, Result], int]:
    """All the results, and how many of them the journal had."""
    results = store.done()
    reused, succeeded = len(results), any(not isinstance(result, str) for result in results.values())

    def keep(batch: dict[int, Result]) -> None:
        nonlocal succeeded
        store.add(batch)
        results.update(batch)
        advance(len(batch))
        succeeded = succeeded or any(not isinstance(result, str) for result in batch.values())
        if not succeeded and len(results) >= min(max(_HOPELESS, len(runs) // len(experiment.items) + 1), len(runs)):
            raise SimmelError(f"all of the first {len(results)} runs failed: {results[min(results)]}")

    queue = Queue(experiment, [run for run in runs if run.number not in results], sampling, keep)
    try:
        with progress("Sweeping", len(runs) - reused) as advance:
            queue.run_here() if scheduler is None else queue.run_on(scheduler)
    finally:
        if not succeeded:
            store.journal.unlink(missing_ok=True)
    return results, reused


def _table(runs: Sequence[Run], results: Mapping[int, Result], axes: Mapping[str, list[Any]]) -> pd.DataFrame:
    found = [results[run.number] for run in runs]
    numbers = pd.DataFrame([{} if isinstance(result, str) else result for result in found], dtype=float)
    columns = {name: [run.values[name] for run in runs] for name in axes}
    for name, values in axes.items():
        if not any({*map(type, values)} <= kind for kind in ({int, float}, {str}, {bool})):
            columns[name] = [json.dumps(value, default=str) for value in columns[name]]
    errors = pd.Series([result if isinstance(result, str) else None for result in found], dtype="string", name=ERROR)
    numbers = numbers.rename(columns={name: f"answer.{name}" for name in (ITEM, ERROR, *axes)})
    return pd.concat([pd.DataFrame({ITEM: [run.item for run in runs], **columns}), numbers, errors], axis="columns")
