"""The stimuli that a design found."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from simmel.core.errors import SimmelError
from simmel.core.files import StrPath, make_folder, replacing
from simmel.core.model import Model, Sampling
from simmel.core.reports import Report, Sheet
from simmel.core.version import __version__
from simmel.research.design.candidates import Candidate
from simmel.research.design.family import Family
from simmel.research.design.questions import questions
from simmel.research.design.search import Search
from simmel.research.editing import content_of
from simmel.saving import save

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MOST_ROWS = 40


def check_empty(folder: Path) -> None:
    """Stimuli may have been shown to people, so they are never replaced, nor mixed with new ones."""
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise SimmelError(f"cannot write {folder}: it exists and is not an empty folder; name a new one")


@dataclass(frozen=True, repr=False)
class Designed(Report):
    """`models` can be given to `render`, or to an experiment as its stimuli."""

    chosen: Mapping[str, Candidate]
    family: Family
    search: Search
    sampling: Sampling

    @property
    def models(self) -> dict[str, Model]:
        return {item: candidate.model for item, candidate in self.chosen.items()}

    @property
    def rows(self) -> list[dict[str, Any]]:
        """For each stimulus, what was varied and what was measured."""
        return [{"item": item, **self.family.values(one.point), **one.numbers()} for item, one in self.chosen.items()]

    @property
    def questions(self) -> list[dict[str, Any]]:
        return [line for item, one in self.chosen.items() for line in questions(item, one, content_of(one.model))]

    def save(self, folder: StrPath) -> None:
        """Make a new folder with a file for each stimulus, `design.csv` and `questions.jsonl`."""
        from simmel.research.writing import write_csv

        check_empty(final := Path(folder))
        make_folder(final.parent)
        with replacing(final) as draft:  # it lies beside the folder, so paths to recordings hold for both
            draft.mkdir()
            for item, model in self.models.items():
                save(model, draft / f"{item}.toml")
            write_csv(self.rows, draft / "design.csv")
            lines = (json.dumps(line, allow_nan=False) + "\n" for line in self.questions)
            (draft / "questions.jsonl").write_text("".join(lines), encoding="utf-8")

    def to_dict(self) -> dict[str, Any]:
        rows, errors = self.rows, [line["standard_error"] or 0 for line in self.questions]
        return {
            "query": "design",
            "stimuli": rows,
            "tried": self.search.tried,
            "rejected": dict(self.search.rejected.most_common()),
            "method": "random search, with the chosen measured again on fresh samples",
            "seed": self.sampling.seed,
            "samples": self.sampling.samples,
            "standard_error": max(errors, default=0),
            "definition": self._title(),
            "version": __version__,
        }

    def _title(self) -> str:
        design, count = self.search.design, f"{len(self.chosen):,} stimuli"
        if design.pairs:
            return f"{count}, in pairs with the same events that differ in {design.goal}"
        goal = f", spread evenly in {design.goal}" if design.spread else f", with the greatest {design.goal}"
        return count + goal * bool(design.goal)

    def sheet(self) -> Sheet:
        rows, rejected = self.rows, self.search.rejected.most_common()
        header = list({key: None for row in rows for key in row})
        cells = [[_cell(row.get(key, "")) for key in header] for row in rows[:_MOST_ROWS]]
        notes = [f"The first {len(cells)}."] * (len(cells) < len(rows)) + [f"Tried {self.search.tried:,} candidates."]
        notes += [f"Rejected {count:,}: {reason}." for reason, count in rejected]
        footer = f"Measured again on up to {self.sampling.samples:,} fresh samples. Seed {self.sampling.seed}."
        return Sheet(self._title(), header, cells, [*notes, f"{footer} Simmel {__version__}."])

    def figure(self) -> "Figure":
        from simmel.views.research.designs import design_figure

        goal = self.search.design.goal
        scores: Sequence[float] = [group[0].value(goal) for group in self.search.pool] if goal else []
        chosen = {item: one.value(goal) for item, one in self.chosen.items()} if goal else {}
        return design_figure(self._title(), self.models, goal, chosen, scores)


def _cell(value: Any) -> str:
    text = str(value).lower() if isinstance(value, bool) else f"{value:.4g}" if isinstance(value, float) else str(value)
    return text if len(text) <= 24 else text[:23] + "…"
