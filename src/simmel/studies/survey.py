"""Every published study, in one table."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from simmel.core.errors import SimmelError
from simmel.core.files import StrPath
from simmel.core.model import Sampling
from simmel.core.reports import Report, Sheet
from simmel.core.running import progress
from simmel.core.version import __version__
from simmel.studies.catalog import published_studies, replicate
from simmel.studies.data import data_folder
from simmel.studies.replication import HEADINGS, LEGEND, Replication, row_of
from simmel.studies.study import Study

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True, repr=False)
class Survey(Report):
    """`skipped` has the reason for each study that could not be run, such as missing data."""

    replications: Mapping[str, Replication]
    skipped: Mapping[str, str]
    seed: int

    def to_dict(self) -> dict[str, Any]:
        studies = {name: found.measures for name, found in self.replications.items()}
        return {"studies": studies, "skipped": dict(self.skipped), "seed": self.seed, "version": __version__}

    def sheet(self) -> Sheet:
        rows = []
        for name, found in self.replications.items():
            rows += [row_of(name, {}), *(row_of(f"  {measure}", fit) for measure, fit in found.measures.items())]
        notes = [f"{name} was not run: {reason}" for name, reason in self.skipped.items()]
        altered = [name for name, found in self.replications.items() if found.altered_files]
        notes += [f"Some files differ from the published ones in {', '.join(altered)}."] * bool(altered)
        footer = f"`simmel replicate NAME` says what was fitted. Seed {self.seed}. Simmel {__version__}."
        return Sheet("Every study", ["study and measure", *HEADINGS], rows, [*notes, LEGEND, footer])

    def figure(self) -> "Figure":
        from simmel.views.research.surveys import survey_figure

        found = self.replications.items()
        return survey_figure({f"{name}: {key}": fit for name, one in found for key, fit in one.measures.items()})


def replicate_all(
    data: StrPath | None = None, samples: int | None = None, seed: int = 0, workers: int | None = None
) -> Survey:
    """Run every published study. The arguments are those of `replicate`."""
    sampling, folder = Sampling.checked(1 if samples is None else samples, seed, workers), data_folder(data)

    def run(study: Study) -> Replication | str:
        try:
            return replicate(study, folder, samples, seed, workers)
        except SimmelError as error:
            return str(error)

    studies, found = published_studies(), {}
    with progress("Replicating", len(studies)) as advance:
        for study in studies:
            found[study.name] = run(study)
            advance(1)
    done = {name: result for name, result in found.items() if isinstance(result, Replication)}
    return Survey(done, {name: result for name, result in found.items() if isinstance(result, str)}, sampling.seed)
