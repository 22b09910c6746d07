"""Choices too rare to come up in a sample, which the evidence may yet make likely: a rare disease, given a clear sign.

No weight can show that they were missed. So each is tried outright, and those that matter are drawn more often.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np

from simmel.core.expressions import Values
from simmel.inference.kernels import normal_quantiles
from simmel.inference.noise import Fresh
from simmel.inference.process import Ints, Noise, Process, Reals, Runs

Cell = tuple[float, float]
"""The range of uniform noise that gives one value."""

_TINY, _RARE = 1e-14, 0.002
_TRIAL_RUNS, _MOST_OPTIONS, _MOST_TRIED, _MOST_FAVOURED = 128, 16, 32, 4
_EVIDENCE = range(10**9)
"""A stage with every observation, so that nothing is read."""


class _Noting:
    """Other noise, which notes the rare values that runs could have had."""

    def __init__(self, noise: Noise) -> None:
        self.count, self.uniform, self.normal, self.ticket = noise.count, noise.uniform, noise.normal, noise.ticket
        self.cells: dict[str, list[Cell]] = {}

    def divide(self, name: str, lanes: Ints, cuts: Any) -> Values:
        if cuts is not None and len(lanes) and name not in self.cells and np.shape(cuts)[-1] < _MOST_OPTIONS:
            edges = [0.0, *np.atleast_2d(cuts)[0].tolist(), 1.0]
            if rare := [(low, high) for low, high in pairwise(edges) if _TINY < high - low < _RARE]:
                self.cells[name] = rare
        return np.zeros(len(lanes), bool)


class _Bent:
    """Other noise, in which some names fall into their cells with probability `share`, and otherwise anywhere."""

    divide = None

    def __init__(self, noise: Noise, cells: Mapping[str, Sequence[Cell]], share: float) -> None:
        self._noise, self.count, self.ticket = noise, noise.count, noise.ticket
        self._bent: dict[str, Reals] = {}
        self.log_weights = np.zeros(noise.count)
        for name, favoured in cells.items():
            edges = np.unique([0.0, 1.0, *np.ravel(favoured)])
            widths = np.diff(edges)
            masses = (1 - share) * widths + share * np.isin(edges[:-1], [low for low, _ in favoured]) / len(favoured)
            starts, draws = np.cumsum(masses) - masses, noise.uniform(name, np.arange(noise.count))
            place = starts.searchsorted(draws, "right") - 1
            stretch = widths[place] / masses[place]
            self._bent[name] = (edges[place] + (draws - starts[place]) * stretch).clip(1e-300, 1 - 2.0**-53)
            self.log_weights += np.log(stretch)

    def uniform(self, name: str, lanes: Ints) -> Reals:
        return self._bent[name][lanes] if name in self._bent else self._noise.uniform(name, lanes)

    def normal(self, name: str, lanes: Ints) -> Reals:
        if name not in self._bent:
            return self._noise.normal(name, lanes)
        normal_quantiles(self.uniform(name, lanes), draws := np.empty(len(lanes)))
        return draws


@dataclass(frozen=True)
class Favouring:
    """The same process for importance sampling, with rare values drawn half the time and weighted to match."""

    process: Process
    cells: Mapping[str, Sequence[Cell]]

    @property
    def chunk(self) -> int:
        return self.process.chunk

    def __call__(self, noise: Noise, stage: range | None = None) -> Runs:
        runs = self.process(bent := _Bent(noise, self.cells, 0.5), stage)
        return runs._replace(log_weights=runs.log_weights + bent.log_weights)


def telling_rarities(process: Process, seed: int) -> dict[str, list[Cell]]:
    """The rare values that the evidence makes ten times as likely, and gives a thousandth of the posterior or more."""
    noise = Fresh(seed, range(_TRIAL_RUNS))
    runs = process(noting := _Noting(noise), _EVIDENCE)
    usual, masses = np.logaddexp.reduce(runs.log_weights), {}
    tried = [(name, cell) for name, cells in noting.cells.items() for cell in cells] if runs.obstacles else []
    for name, (low, high) in tried[:_MOST_TRIED]:
        likelihood = np.logaddexp.reduce(process(_Bent(noise, {name: [(low, high)]}, 1), _EVIDENCE).log_weights)
        if likelihood > usual + np.log(max(10, 0.001 / (high - low))):
            masses[name, (low, high)] = likelihood + np.log(high - low)
    found: dict[str, list[Cell]] = {}
    for name, cell in sorted(masses, key=masses.__getitem__, reverse=True)[:_MOST_FAVOURED]:
        found.setdefault(name, []).append(cell)
    return found
