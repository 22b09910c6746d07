"""The answer of `replicate`."""

import functools
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import pandas as pd

from simmel.core.errors import unknown
from simmel.core.model import Sampling
from simmel.core.reports import Report, Sheet
from simmel.core.version import __version__
from simmel.studies.study import Findings, Study

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_WORST = 3
_COLUMNS = {
    "items": ("items", "d"),
    "r": ("r", ".3f"),
    "published_r": ("published r", ".3f"),
    "noise_ceiling": ("ceiling", ".3f"),
    "rmse": ("RMSE", "#.4g"),
    "baseline_rmse": ("baseline", "#.4g"),
}
HEADINGS = [heading for heading, _ in _COLUMNS.values()]
LEGEND = (
    "The ceiling is the r that the noise in people's means allows, from split-half reliability. "
    "The baseline is the RMSE of giving every item the overall mean."
)


@dataclass(frozen=True, repr=False)
class Replication(Report):
    """How the model fared on a study. `answer["two_ball_causal"]["r"]` is one measure's correlation."""

    study: Study
    findings: Findings
    sampling: Sampling
    altered_files: Sequence[str]

    @functools.cached_property
    def measures(self) -> dict[str, dict[str, Any]]:
        """Name -> the fit, its yardsticks, what was fitted, and the items that the model misses by most."""
        return {m.name: m.summary() | {"worst": _worst(m.items())} for m in self.findings.measures}

    @property
    def items(self) -> pd.DataFrame:
        """A row for each measure and item, with the human and the model value."""
        return pd.DataFrame(self._rows())

    def _rows(self) -> list[dict[str, Any]]:
        return [row for measure in self.findings.measures for row in measure.items()]

    def __getitem__(self, measure: str) -> dict[str, Any]:
        if measure not in self.measures:
            raise unknown("measure", measure, self.measures)
        return self.measures[measure]

    def to_dict(self) -> dict[str, Any]:
        return {
            "study": self.study.name,
            "citation": self.study.citation,
            "measures": self.measures,
            "items": self._rows(),
            "tables": {name: list(map(dict, rows)) for name, rows in self.findings.tables.items()},
            "notes": list(self.findings.notes),
            "altered_files": list(self.altered_files),
            "seed": self.sampling.seed,
            "samples": self.sampling.samples,
            "version": __version__,
        }

    def sheet(self) -> Sheet:
        rows = []
        for name, summary in self.measures.items():
            rows.append(row_of(name, summary))
            rows += [row_of(f"  {variant}", fit) for variant, fit in summary["variants"].items()]
        return Sheet(f"{self.study.name}: {self.study.title}", ["measure", *HEADINGS], rows, list(self._notes()))

    def _notes(self) -> Iterator[str]:
        if self.altered_files:
            yield from (f"These files differ from the published ones: {', '.join(self.altered_files)}.", "")
        yield from (LEGEND, *self.findings.notes, "", "Largest misses, as item (model, human):")
        for name, summary in self.measures.items():
            misses = (f"{row['item']} ({row['model']:.3g}, {row['human']:.3g})" for row in summary["worst"])
            yield f"  {name}: {', '.join(misses) or 'none'}"
        yield from ("", "Fitted:")
        sharing = defaultdict(list)
        for name, summary in self.measures.items():
            values = ", ".join(f"{key} {value:.3g}" for key, value in summary["parameters"].items())
            sharing[summary["fitted"] + (f" ({values})" if values else "")].append(name)
        yield from (f"  {', '.join(names)}: {fitted}" for fitted, names in sharing.items())
        yield from ("", f"Stimuli and data: {self.study.citation}")
        yield f"{self.sampling.samples:,} samples, seed {self.sampling.seed}. Simmel {__version__}."

    def __repr__(self) -> str:
        return "\n\n".join(sheet.text() for sheet in (*self.findings.sheets, self.sheet()))

    def _repr_html_(self) -> str:
        return "".join(sheet.html() for sheet in (*self.findings.sheets, self.sheet()))

    def figure(self) -> "Figure":
        from simmel.views.research.replication import replication_figure

        if self.findings.picture is not None:
            return self.findings.picture()
        return replication_figure(f"{self.study.name}: {self.study.title}", self.measures, self._rows())


def _worst(items: list[dict[str, Any]]) -> list[dict[str, Any]]:
    misses = sorted((row for row in items if row["model"] != row["human"]), key=lambda r: -abs(r["model"] - r["human"]))
    return [{key: row[key] for key in ("item", "human", "model")} for row in misses[:_WORST]]


def row_of(label: str, values: dict[str, Any]) -> list[str]:
    return [
        label,
        *("" if values.get(key) is None else format(values[key], spec) for key, (_, spec) in _COLUMNS.items()),
    ]
