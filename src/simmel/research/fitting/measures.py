"""How well predictions fit people's means, beside a trivial baseline and the noise ceiling."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from simmel.research import statistics
from simmel.research.fitting.simulator import YES_NO
from simmel.research.fitting.tallies import Codes, Design
from simmel.research.spaces import Reals


class Measure(NamedTuple):
    """Points at which the model meets people: each has a cell, and a column of `resampling.predictions`."""

    name: str
    cells: Codes
    columns: Codes
    options: list[str]
    sums: Reals
    """By person and point, as is `counts`."""
    counts: Reals

    @property
    def human(self) -> Reals:
        return np.asarray(self.sums.sum(axis=0) / self.counts.sum(axis=0))

    def of(self, predictions: Reals) -> Reals:
        return predictions[self.cells, self.columns]

    def fit(self, predictions: Reals | None, prefix: str = "") -> dict[str, float | None]:
        if predictions is None:
            return dict.fromkeys((f"{prefix}r", f"{prefix}rmse"))
        model = self.of(predictions)
        flat = np.ptp(model) <= 1e-6 * np.ptp(self.human)
        r = None if flat else statistics.correlation(self.human, model)
        return {f"{prefix}r": r, f"{prefix}rmse": statistics.rmse(self.human, model)}

    def yardsticks(self) -> dict[str, Any]:
        """The baseline gives every item the mean of all, for each option."""
        with np.errstate(invalid="ignore"):
            half = statistics.split_half(pd.DataFrame(self.sums / self.counts)) if len(self.sums) > 1 else None
        means = pd.Series(self.human).groupby(self.columns).transform("mean")
        return {
            "items": len(self.cells),
            "baseline_rmse": statistics.rmse(self.human, means),
            "split_half_r": half,
            "noise_ceiling": None if half is None else statistics.noise_ceiling(half),
        }


def measures_of(design: Design, offered: NDArray[np.bool_]) -> Iterator[Measure]:
    """Of two options, the first says all."""
    tally, count = design.tally, len(design.options)
    if count:
        cells, options = np.nonzero(offered[:, :1] if count == 2 else offered)
        names = ["" if design.options == list(YES_NO) else design.options[option] for option in options]
        yield Measure("choice", cells, 1 + options, names, tally.choices[:, cells, options], tally.count[:, cells])
    if design.task != "choices":
        cells, names = np.arange(len(design.cells)), [cell.about for cell in design.cells]
        yield Measure(
            "time" if count else "rating", cells, 0 * cells + 1 + count, names, tally.array[..., 1], tally.count
        )
