"""Every published study, in one table."""

from collections.abc import Mapping
from contextlib import closing, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from simmel.core.errors import SimmelError
from simmel.core.files import StrPath
from simmel.core.model import Sampling
from simmel.core.reports import Report, Sheet
from simmel.core.version import __version__
from simmel.studies.catalog import published_studies, replicate
from simmel.studies.data import data_folder
from simmel.studies.processes import as_finished
from simmel.studies.replication import HEADINGS, LEGEND, Replication, row_of
from simmel.studies.study import Study

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MOST_AT_ONCE = 4
"""A few studies take nearly all the time, so further cores do more good within those."""


@dataclass(frozen=True, repr=False)
class Survey(Report):
    """Each study is in just one of these.

    Attributes:
        replications: those that finished.
        skipped: why each was refused, as for missing data.
        failed: what went wrong in each that broke.
        unfinished: those that Ctrl-C cut off.
    """

    replications: Mapping[str, Replication]
    skipped: Mapping[str, str]
    failed: Mapping[str, str]
    unfinished: list[str]
    seed: int

    def to_dict(self) -> dict[str, Any]:
        return {
            "studies": {name: found.measures for name, found in self.replications.items()},
            "skipped": dict(self.skipped),
            "failed": dict(self.failed),
            "unfinished": self.unfinished,
            "seed": self.seed,
            "version": __version__,
        }

    def sheet(self) -> Sheet:
        rows = []
        for name, found in self.replications.items():
            rows += [row_of(name, {}), *(row_of(f"  {measure}", fit) for measure, fit in found.measures.items())]
        notes = [f"Stopped before these had finished: {', '.join(self.unfinished)}."] * bool(self.unfinished)
        notes += [f"{name} failed: {reason}" for name, reason in self.failed.items()]
        notes += [f"{name} was not run: {reason}" for name, reason in self.skipped.items()]
        altered = [name for name, found in self.replications.items() if found.altered_files]
        notes += [f"Some files differ from the published ones in {', '.join(altered)}."] * bool(altered)
        footer = f"`simmel replicate NAME` says what was fitted. Seed {self.seed}. Simmel {__version__}."
        return Sheet("Every study", ["study and measure", *HEADINGS], rows, [*notes, LEGEND, footer])

    def figure(self) -> "Figure":
        from simmel.views.research.surveys import survey_figure

        return survey_figure({name: found.measures for name, found in self.replications.items()})


def replicate_all(
    data: StrPath | None = None, samples: int | None = None, seed: int = 0, workers: int | None = None
) -> Survey:
    """Run every published study, several at once. The arguments are those of `replicate`.

    A study that fails leaves the others alone. Ctrl-C stops those that are running, and gives those that have finished.
    """
    sampling, studies = Sampling.checked(1 if samples is None else samples, seed, workers), published_studies()
    at_once, found = min(sampling.workers, _MOST_AT_ONCE), dict[str, Replication | BaseException]()
    work = partial(_scored, data_folder(data), samples, seed, sampling.workers // at_once)
    with suppress(KeyboardInterrupt), closing(as_finished(work, studies, at_once)) as results:
        for study, result in results:
            found[study.name] = result
    return _survey({study.name: found.get(study.name) for study in studies}, sampling.seed)


def _scored(folder: Path | None, samples: int | None, seed: int, workers: int, study: Study) -> Replication:
    found = replicate(study, folder, samples, seed, workers)
    found.to_dict()  # its measures are worked out here, and go along with it
    return found


def _survey(found: Mapping[str, Replication | BaseException | None], seed: int) -> Survey:
    errors = {name: result for name, result in found.items() if isinstance(result, BaseException)}
    return Survey(
        {name: result for name, result in found.items() if isinstance(result, Replication)},
        {name: str(error) for name, error in errors.items() if isinstance(error, SimmelError)},
        {name: f"{type(e).__name__}: {e}" for name, e in errors.items() if not isinstance(e, SimmelError)},
        [name for name, result in found.items() if result is None],
        seed,
    )
