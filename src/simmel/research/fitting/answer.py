"""The answer of `fit`."""

import functools
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from simmel.core.errors import unknown
from simmel.core.estimates import EXACT
from simmel.core.files import StrPath
from simmel.core.model import Sampling
from simmel.core.reports import Report, Sheet
from simmel.core.version import __version__
from simmel.research import statistics
from simmel.research.experiment import Experiment
from simmel.research.fitting import sheets, writing
from simmel.research.fitting.analysis import FEWEST_STIMULI, FEWEST_UNITS, Analysis
from simmel.research.fitting.measures import Measure, measures_of
from simmel.research.fitting.settings import LINK, MAIN, Settings
from simmel.research.fitting.tallies import Codes
from simmel.research.responses.reading import Responses

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Row = dict[str, Any]


@dataclass(frozen=True, repr=False)
class Fit(Report):
    """Estimates, and how well they explain the responses. `answer["noise.heading"]` is one estimate."""

    experiment: Experiment
    settings: Settings
    sampling: Sampling
    responses: Responses
    analyses: Mapping[str, Analysis]
    stimuli: Codes
    recovery_runs: Sequence[Row]

    @property
    def _main(self) -> Analysis:
        return self.analyses[MAIN]

    @functools.cached_property
    def _measures(self) -> list[Measure]:
        return list(measures_of(self._main.fitter.design, self._main.fitter.link.offered))

    @functools.cached_property
    def estimates(self) -> dict[str, Row]:
        """Parameter -> `estimate`, `interval`, `determined` and `at_bound`. Fitted by person, they are medians."""
        return self._main.estimates()

    @property
    def values(self) -> dict[str, Any]:
        """The model's own estimates, as an `Experiment` takes them."""
        return {name: own["estimate"] for name, own in self.estimates.items() if not name.startswith(LINK)}

    def __getitem__(self, parameter: str) -> Any:
        if parameter not in self.estimates:
            raise unknown("parameter", parameter, self.estimates)
        return self.estimates[parameter]["estimate"]

    @functools.cached_property
    def people(self) -> dict[str, dict[str, Row]]:
        """Person -> their own `estimates`, if each was fitted."""
        names = self._main.fitter.names
        return {who: {name: unit.estimate(name) for name in names} for who, unit in self._main.units.items() if who}

    @functools.cached_property
    def measures(self) -> dict[str, Row]:
        """For `rating`, `choice` or `time`: r and RMSE with the item means, held out too, and their yardsticks."""
        return {own.name: self.models[MAIN]["measures"][own.name] | own.yardsticks() for own in self._measures}

    @functools.cached_property
    def models(self) -> dict[str, Row]:
        """The model and each rival. `advantage` is a rival's held-out log likelihood minus the model's."""
        return {name: self._scores(analysis) for name, analysis in self.analyses.items()}

    def _scores(self, analysis: Analysis) -> Row:
        fitted, held_out = analysis.pooled(held_out=False), analysis.pooled(held_out=True)
        count = len(analysis.fitter.names) * len(analysis.units)
        likelihood = -sum(unit.solution.point.loss for unit in analysis.units.values())
        sizes = [unit.solution.tally.count.sum() for unit in analysis.units.values()]
        return {
            "link": analysis.fitter.link.name,
            "estimates": {name: own["estimate"] for name, own in analysis.estimates().items()},
            "undetermined": [name for name, own in analysis.estimates().items() if not own["determined"]],
            "parameters": count,
            "log_likelihood": likelihood,
            "aic": 2 * count - 2 * likelihood,
            "bic": len(analysis.fitter.names) * float(np.log(sizes).sum()) - 2 * likelihood,
            "held_out_log_likelihood": None if held_out is None else float(held_out[:, 0].sum()),
            **self._advantage(held_out if analysis is not self._main else None),
            "measures": {own.name: own.fit(fitted) | own.fit(held_out, "held_out_") for own in self._measures},
            "simulations": analysis.fitter.search.simulations,
        }

    def _advantage(self, held_out: Any) -> Row:
        """The error is that of a sum of paired differences, one for each stimulus."""
        if held_out is None or (own := self._main.pooled(held_out=True)) is None:
            return {"advantage": None, "advantage_error": None}
        gaps = np.bincount(self.stimuli, held_out[:, 0] - own[:, 0])
        return {"advantage": float(gaps.sum()), "advantage_error": math.sqrt(len(gaps) * gaps.var(ddof=1))}

    @functools.cached_property
    def items(self) -> list[Row]:
        """For each model, measure and item: people's mean, the prediction, and the prediction when held out."""
        rows, cells = [], self._main.fitter.design.cells
        for name, analysis in self.analyses.items():
            both = {"predicted": analysis.pooled(held_out=False), "held_out": analysis.pooled(held_out=True)}
            for own in self._measures:
                columns: Row = {"model": name, "measure": own.name, "item": [cells[cell].item for cell in own.cells]}
                columns |= {"option": own.options, "responses": own.counts.sum(axis=0).astype(int), "human": own.human}
                columns |= {key: None if found is None else own.of(found) for key, found in both.items()}
                rows += pd.DataFrame(columns).to_dict("records")
        return [{str(key): value for key, value in row.items()} for row in rows]

    @functools.cached_property
    def recovery(self) -> dict[str, Row]:
        """Parameter -> how its estimates compare with the values that responses were simulated from."""
        names = dict.fromkeys(row["parameter"] for row in self.recovery_runs)
        return {name: _recovered([row for row in self.recovery_runs if row["parameter"] == name]) for name in names}

    @property
    def dropped(self) -> list[dict[str, str]]:
        """Each `row` that does not count, with the `reason`."""
        return self.responses.dropped

    @functools.cached_property
    def warnings(self) -> list[str]:
        found, units = self._main.warnings(), self._main.units.values()
        for name, own in self.measures.items():
            if own["held_out_rmse"] is not None and own["held_out_rmse"] >= own["baseline_rmse"]:
                found.append(f"For items that it has not seen, the model predicts {name}s no better than their mean.")
        if self.settings.resamples and not all(unit.draws for unit in units):
            found.append(f"An interval needs at least {FEWEST_UNITS} {self._main.resample} to resample.")
        if self.settings.folds and self._main.pooled(held_out=True) is None:
            found.append(f"Cross-validation needs responses to at least {FEWEST_STIMULI} stimuli in each fit.")
        return found

    def to_dict(self) -> dict[str, Any]:
        main, design = self._main, self._main.fitter.design
        samples, errors = main.fitter.simulator.samples, np.zeros(1) if main.errors is None else main.errors
        return {
            "query": "fit",
            "task": design.task,
            "link": main.fitter.link.name,
            "by": self.settings.by,
            "estimates": self.estimates,
            "fixed": dict(self.settings.fixed),
            "people": self.people,
            "measures": self.measures,
            "models": self.models,
            "items": self.items,
            "recovery": self.recovery,
            "data": {"forms": self.responses.forms, "people": len(design.people), "responses": len(design.rows)},
            "dropped": self.dropped,
            "warnings": self.warnings,
            "notes": self.responses.notes,
            "folds": min(self.settings.folds, int(self.stimuli.max()) + 1),
            "resamples": self.settings.resamples,
            "resample": main.resample,
            "method": "sampling" if samples else EXACT,
            "seed": self.sampling.seed,
            "samples": samples,
            "standard_error": float(np.sqrt(np.square(errors).sum(axis=0)).max()),
            "definition": f"maximum likelihood, with the {main.fitter.link.name} link",
            "version": __version__,
        }

    def sheet(self) -> Sheet:
        return sheets.estimates(self.to_dict())

    def __repr__(self) -> str:
        return "\n\n".join(sheet.text() for sheet in sheets.every(self.to_dict()))

    def _repr_html_(self) -> str:
        return "".join(sheet.html() for sheet in sheets.every(self.to_dict()))

    def figure(self) -> "Figure":
        from simmel.views.research.fitting import fit_figure

        return fit_figure(self.sheet().title, self.to_dict(), self._curves(), self.recovery_runs)

    def _curves(self) -> dict[str, Row]:
        """What the picture shows of each searched parameter."""
        fitter = self._main.fitter
        ranges, group = fitter.space.ranges | fitter.link.space.ranges, self._main.units.get("")
        names = fitter.space.names + [name for name in fitter.link.space.names if not fitter.space.names or group]
        return {
            name: {"log": name in ranges and ranges[name].spacing == "log", "listed": name not in ranges}
            | ({"values": group.profiles[name].values, "losses": group.profiles[name].losses} if group else {})
            for name in names
        }

    def tables(self) -> dict[str, pd.DataFrame]:
        """Tidy tables by name: estimates, models, items, responses, dropped, and if there is any, recovery."""
        return writing.tidy(self.to_dict(), self._main.fitter.design.rows, self.recovery_runs)

    def write_tables(self, folder: StrPath) -> None:
        """Write `tables()` as CSV files."""
        writing.write_tables(self.tables(), folder)

    def write_report(self, path: StrPath) -> None:
        """Write one HTML page, which needs no other file and no network."""
        from simmel.research.fitting.page import write_page

        write_page(self.to_dict(), self.experiment.description, self.figure, path)


def _recovered(rows: Sequence[Row]) -> Row:
    true, found = [row["true"] for row in rows], [row["estimate"] for row in rows]
    if not all(isinstance(value, int | float) for value in true):
        return {
            "runs": len(rows),
            "same": float(np.mean([one == other for one, other in zip(true, found, strict=True)])),
        }
    fit = {"r": statistics.correlation(true, found), "rmse": statistics.rmse(true, found)}
    return {"runs": len(rows), **fit, "bias": float(np.mean(found) - np.mean(true))}
