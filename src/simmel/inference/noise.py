"""Noise drawn from the prior, and noise that is held so that it can be moved."""

import numpy as np

from simmel.core import randomness
from simmel.inference.kernels import normal_quantiles, uniforms
from simmel.inference.process import Ints, Reals

_TICKETS = 2**30
_EDGE = 2.0**-53


class Fresh:
    """The noise of the numbered samples: `core.randomness.uniform`, read only in the lanes that need it."""

    divide = None

    def __init__(self, seed: int, samples: range) -> None:
        self._seed, self._start, self.count = seed, samples.start, len(samples)

    def uniform(self, name: str, lanes: Ints) -> Reals:
        draws = np.empty(len(lanes))
        uniforms(np.uint64(randomness.stream(self._seed, name)), self._start, lanes, draws)
        return draws

    def normal(self, name: str, lanes: Ints) -> Reals:
        draws = np.empty(len(lanes))
        normal_quantiles(self.uniform(name, lanes), draws)
        return draws

    def ticket(self, name: str, lanes: Ints) -> Ints:
        return lanes + (self._start + randomness.stream(self._seed, name) % _TICKETS)


class Points:
    """A standard normal number for each name and lane. A name that is new gets its numbers from the prior."""

    divide = None

    def __init__(self, seed: int, count: int, columns: dict[str, Reals] | None = None) -> None:
        self.seed, self.count, self.columns = seed, count, columns or {}

    def column(self, name: str) -> Reals:
        if name not in self.columns:
            self.columns[name] = Fresh(self.seed, range(self.count)).normal(name, np.arange(self.count))
        return self.columns[name]

    def normal(self, name: str, lanes: Ints) -> Reals:
        return self.column(name)[lanes]

    def uniform(self, name: str, lanes: Ints) -> Reals:
        from scipy.special import ndtr

        return np.asarray(np.minimum(ndtr(self.normal(name, lanes)) + 1e-300, 1 - _EDGE))

    def ticket(self, name: str, lanes: Ints) -> Ints:
        return (self.uniform(name, lanes) * _TICKETS).astype(np.int64)

    def take(self, lanes: Ints) -> "Points":
        return Points(self.seed, len(lanes), {name: column[lanes] for name, column in self.columns.items()})
