"""The exact route's last stretch. Once nothing depends on the time, episodes are a Markov chain over their rows.

Each distinct row is stepped once, and from then on a step only moves weight along the links that were found.
"""

import itertools
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from simmel.core.expressions import Values
from simmel.core.running import checkpoint
from simmel.minds.problem import Reals

MOST_ROWS = 100_000
NEGLIGIBLE = 1e-14
"""Episodes are left unfinished once they weigh this share of those that have ended and agree with the evidence."""
_MOST_LINKS = 3_000_000
"""Rows that are still to be stepped are taken to have as many links as those before them."""
_BATCH, _STRIDE = 1000, 64

Advance = Callable[[Values], tuple[Values, Values, Reals]]
"""From some rows to those that may come next, the index of the row that each comes from, and its chance."""


class TooManyError(Exception):
    """The exact route has more episodes than it can follow, so they have to be sampled."""


def keys_of(rows: Values) -> Values:
    """A number for each row, which only equal rows share. It is quicker to sort than they are."""
    keys, count, columns = np.zeros(len(rows), np.int64), 1, rows.T.copy()
    for column, low, high in zip(columns, columns.min(axis=1).tolist(), columns.max(axis=1).tolist(), strict=True):
        if high > low:
            if count * (high - low + 1) >= 2**63:
                keys, count = np.unique(keys, return_inverse=True)[1], len(rows)
            keys, count = keys * (high - low + 1) + (column - low), count * (high - low + 1)
    return keys


class Chain(NamedTuple):
    """Distinct rows of episodes, which of them are over, and the links between them."""

    rows: Values
    over: Values
    sources: Values
    targets: Values
    chances: Reals

    @classmethod
    def of(cls, first: Values, advance: Advance, is_over: Callable[[Values], Values], most_steps: int) -> "Chain":
        """The rows that follow from the first within so many steps. The first keep their order, without repeats."""
        numbers: dict[bytes, int] = {}

        def number(rows: Values) -> Values:
            keys = np.ascontiguousarray(rows).view(f"V{first[0].nbytes}").ravel().tolist()
            return np.array([numbers.setdefault(key, len(numbers)) for key in keys], np.intp)

        def rows_from(start: int) -> Values:
            joined = b"".join(itertools.islice(numbers, start, None))
            return np.frombuffer(joined, first.dtype).reshape(-1, first.shape[1])

        number(first)
        links, done, linked = [], 0, 0
        for _ in range(most_steps):
            new = rows_from(done)
            if not len(going := np.flatnonzero(~is_over(new))):
                break
            for some in np.array_split(going, 1 + len(going) // _BATCH):
                after, sources, chances = advance(new[some])
                _, firsts, which = np.unique(keys_of(after), return_index=True, return_inverse=True)
                links.append((done + some[sources], number(after[firsts])[which], chances))
                linked += len(after)
                if len(numbers) > MOST_ROWS or len(numbers) * linked / (done + some[-1] + 1) > _MOST_LINKS:
                    raise TooManyError
                checkpoint()
            done += len(new)
        return cls(rows := rows_from(0), is_over(rows), *map(np.concatenate, zip(*links, strict=True)))

    @property
    def ends(self) -> Values:
        return np.asarray(self.rows[self.over])

    def flow(self, weights: Reals, steps: int) -> Iterator[tuple[Reals, Reals]]:
        """For some steps at a time: the weight that reaches each of the `ends` at each, and the weights left."""
        over = np.flatnonzero(self.over)
        for first in range(0, steps, _STRIDE):
            endings = np.empty((min(_STRIDE, steps - first), len(over)))
            for ending in endings:
                moved = self.chances * weights[self.sources]
                weights = np.asarray(np.bincount(self.targets, moved, len(weights)), float)
                ending[:], weights[over] = weights[over], 0
            yield endings, weights
            checkpoint()
