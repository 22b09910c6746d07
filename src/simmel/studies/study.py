"""What a study is, what it is given to run with, and what it hands back."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, TypeAlias, TypeVar

import numpy as np
import pandas as pd

from simmel.core.errors import SimmelError, brief, located
from simmel.core.reports import Sheet
from simmel.core.running import in_order, progress
from simmel.research import statistics
from simmel.studies.data import Data, Repository

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Stimulus = TypeVar("Stimulus")
Result = TypeVar("Result")

ByItem: TypeAlias = "Mapping[Any, float] | pd.Series[float]"


@dataclass(frozen=True)
class Measure:
    """One comparison of the model with people.

    Attributes:
        name: its key in the report.
        human: a value for each item; or the raw ratings, with a row for each person, a column for each item and NaN
            for what was not asked, which also give a noise ceiling.
        model: the prediction for each item, on the same scale.
        fitted: in words, what was fitted to people's answers, and by whom.
        published_r: the fit of the authors' own model.
        parameters: the values behind `fitted`.
        variants: other predictions to report beside the model's, by name.
        facts: further entries for the report, such as an accuracy.
        against: what `human` holds, for a study that has an answer key instead of people.
    """

    name: str
    human: "ByItem | pd.DataFrame"
    model: ByItem
    fitted: str = "nothing"
    published_r: float | None = None
    parameters: Mapping[str, float] = field(default_factory=dict)
    variants: Mapping[str, ByItem] = field(default_factory=dict)
    facts: Mapping[str, Any] = field(default_factory=dict)
    against: str = "people"

    def __post_init__(self) -> None:
        with located(f"measure {self.name}"):
            items = self._means.index
            if items.empty:
                raise SimmelError("has no items")
            for name, values in (("human", self._means), ("model", self.model), *self.variants.items()):
                with located(name):
                    _check(pd.Series(values, dtype=float), items)

    @property
    def _means(self) -> "pd.Series[float]":
        return self.human.mean() if isinstance(self.human, pd.DataFrame) else pd.Series(self.human, dtype=float)

    def _beside_means(self, values: ByItem) -> "pd.Series[float]":
        return pd.Series(values, dtype=float).reindex(self._means.index)

    def _fit(self, values: ByItem) -> dict[str, float | None]:
        human, model = self._means, self._beside_means(values)
        return {"r": statistics.correlation(human, model), "rmse": statistics.rmse(human, model)}

    def items(self) -> list[dict[str, Any]]:
        rows = zip(self._means.index, self._means, self._beside_means(self.model), strict=True)
        return [
            {"measure": self.name, "item": str(item), "human": human, "model": model} for item, human, model in rows
        ]

    def summary(self) -> dict[str, Any]:
        """The baseline predicts the mean of all items for each."""
        raw = self.human if isinstance(self.human, pd.DataFrame) else None
        half = None if raw is None else statistics.split_half(raw)
        return {
            **self._fit(self.model),
            "items": len(self._means),
            "published_r": self.published_r,
            "baseline_rmse": statistics.rmse(self._means, self._means.mean()),
            "people": None if raw is None else len(raw),
            "split_half_r": half,
            "noise_ceiling": None if half is None else statistics.noise_ceiling(half),
            "against": self.against,
            "fitted": self.fitted,
            "parameters": dict(self.parameters),
            "variants": {name: self._fit(values) for name, values in self.variants.items()},
            **self.facts,
        }


def _check(values: "pd.Series[float]", items: "pd.Index[Any]") -> None:
    problems = {
        "has more than one value for": values.index[values.index.duplicated()],
        "has no finite value for": items.difference(values.index[np.isfinite(values)], sort=False),
        "has a value, but human has none, for": values.index.difference(items, sort=False),
    }
    for problem, culprits in problems.items():
        if len(culprits):
            raise SimmelError(f"{problem} the items {brief(culprits.tolist())}")


@dataclass(frozen=True)
class Findings:
    """What a study hands back.

    `tables` are further results by name, each a list of rows that JSON can hold. `sheets` are printed before the fits,
    and `picture` draws something in place of the scatter plots.
    """

    measures: Sequence[Measure]
    notes: Sequence[str] = ()
    tables: Mapping[str, Sequence[Mapping[str, Any]]] = field(default_factory=dict)
    sheets: Sequence[Sheet] = ()
    picture: "Callable[[], Figure] | None" = None

    def __post_init__(self) -> None:
        names = [measure.name for measure in self.measures]
        if not names or len(set(names)) < len(names):
            raise SimmelError(f"measures: a study needs at least one, each with its own name, not {brief(names)}")


@dataclass(frozen=True)
class Run:
    """What a study is given: its files, and `samples`, `seed` and `workers` to pass to each query as `**sampling`."""

    data: Data
    sampling: Mapping[str, Any]

    def each(
        self,
        label: str,
        stimuli: Mapping[Any, Stimulus] | Sequence[Stimulus],
        judge: Callable[[Stimulus], Result],
        *,
        spread: bool = False,
    ) -> dict[Any, Result]:
        """Judge each stimulus, under a progress bar. Those in a list are their own names.

        With `spread` they share out the cores, so each should use one.
        """
        named = stimuli if isinstance(stimuli, Mapping) else {stimulus: stimulus for stimulus in stimuli}

        def judged(item: Any) -> Result:
            with located(f"{label}, item {item}"):
                return judge(named[item])

        results, found = in_order(judged, named, self.sampling["workers"] if spread else 1), {}
        with progress(label, len(named)) as advance, closing(results):
            for item, result in results:
                found[item] = result
                advance(1)
        return found


@dataclass(frozen=True)
class Study:
    """An experiment, and how to put it to the model.

    Attributes:
        name: what `simmel replicate` calls it, and its folder under `--data`.
        title: one line on what it asks.
        citation: whose stimuli and data these are.
        run: reads the data, asks the queries, and hands back the findings.
        repositories: where the authors' files are published.
        samples: how many each query draws, unless the user says.
        folder: the name of another study, if it reads that one's files.
        seconds: roughly how long it takes on one core, so that the longest can be started first.
    """

    name: str
    title: str
    citation: str
    run: Callable[[Run], Findings]
    repositories: Sequence[Repository] = ()
    samples: int = 1000
    folder: str | None = None
    seconds: float = 5
