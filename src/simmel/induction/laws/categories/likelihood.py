"""How likely the data are, given categories. Features and laws are summed out.

A law says what any cause of one category does to any effect of another. Each pair of objects follows it, or is an
exception with a link of its own. A generative link is a noisy-OR with the leak, and a preventive one a noisy-AND-NOT.
"""

import functools
import math

import numpy as np

from simmel.induction.laws.beliefs import log_of
from simmel.induction.laws.categories.description import Description, Observations
from simmel.induction.laws.features import Counts, Indices, Reals
from simmel.induction.laws.partitions import Scores, members, unpacked
from simmel.inference.weights import log_sum, shares

POLARITIES = ("none", "generative", "preventive")
_LEAK, _LEAKS = (0.05,), (0.01, 0.1, 0.3, 0.5, 0.7, 0.9, 0.99)
"""The defaults: without trials that have no cause, and with some."""


class Likelihood:
    """Arrays over links end in an axis with the link "none" first, then each strength of each polarity."""

    def __init__(self, description: Description, seen: Observations) -> None:
        self.description, self.seen, self._size = description, seen, len(seen.things)
        self.leaks = description.leak or (_LEAKS if seen.baseline.any() else _LEAK)
        self.strengths = np.array([0, *description.strength, *description.strength])
        self.polarities = np.repeat([0, 1, 2], [1, *[len(description.strength)] * 2])
        weights = np.array([getattr(description.laws, name) for name in POLARITIES])
        self.prior = (weights / weights.sum() / np.bincount(self.polarities))[self.polarities]
        leaks = np.array(self.leaks)[:, None]
        self.rates = np.where(
            self.polarities == 1, 1 - (1 - leaks) * (1 - self.strengths), leaks * (1 - self.strengths)
        )
        sizes = [len(values) for values in description.columns.values()]
        self.features = Counts(seen.values, sizes, description.smoothing, [1.0] * len(sizes))
        self._rows = {pair: row for row, pair in enumerate(zip(*(side.tolist() for side in seen.pairs), strict=True))}
        self.log_prior = log_of(self.prior)
        self._links = [_trials(seen.trials, rates) for rates in self.rates]
        self.fits = [self._with_exceptions(links) for links in self._links]
        """For each leak, the log likelihood of the trials: [pair, outcome, law]."""
        remembered = functools.lru_cache(1 << 15)
        self.law, self._tried = remembered(self._law), remembered(self._rows_of)
        self._evidence = remembered(self._marginal)

    def _with_exceptions(self, links: Reals) -> Reals:
        share, own = self.description.exceptions, log_sum(links + self.log_prior)[..., None]
        return np.asarray(np.logaddexp(log_of(1 - share) + links, log_of(share) + own))

    def _rows_of(self, side: int, group: int) -> int:
        """A bit for each tried pair whose cause (side 0) or effect (side 1) is in the group."""
        inside = members(group, self._size)[self.seen.pairs[side]]
        return int.from_bytes(np.packbits(inside, bitorder="little").tobytes(), "little")

    def _joint(self, leak: int, rows: int) -> Reals:
        """For each outcome and law, the log probability of the law and of the trials on those pairs."""
        laws = self.fits[leak]
        return np.asarray(laws.compress(unpacked(rows, len(laws)), axis=0).sum(axis=0) + self.log_prior)

    def _law(self, leak: int, causes: int, effects: int) -> Reals:
        """For each outcome, the posterior of the law between two categories."""
        return shares(self._joint(leak, self._tried(0, causes) & self._tried(1, effects)))

    def link(self, leak: int, cause: int, effect: int, outcome: int) -> Reals:
        """The posterior of one pair's link, with a row for each law that their categories might have."""
        row, share = self._rows.get((cause, effect)), self.description.exceptions
        prior = (1 - share) * np.eye(len(self.prior)) + share * self.prior
        return np.asarray(prior if row is None else shares(log_of(prior) + self._links[leak][row, outcome]))

    def linked(self, leak: int, outcome: int) -> Reals:
        """For each pair that was tried and each law, the probability that the pair has some link."""
        share, none = self.description.exceptions, np.arange(len(self.prior)) == 0
        prior = log_of((1 - share) * none + share * self.prior[0])
        return np.asarray(
            1 - np.exp(prior + self._links[leak][:, outcome, :1] - self.fits[leak][:, outcome]).clip(0, 1)
        )

    def _between(self, leak: int, causes: int, effects: int) -> float:
        rows = self._tried(0, causes) & self._tried(1, effects)
        return self._evidence(leak, rows) if rows else 0.0

    def _marginal(self, leak: int, rows: int) -> float:
        return math.fsum(np.logaddexp.reduce(self._joint(leak, rows), axis=1).tolist())

    def _own(self, group: int) -> float:
        return self.features.log_likelihood(members(group, self._size))

    def scores(self) -> list[Scores]:
        """One for each leak."""
        baselines = _trials(self.seen.baseline, np.array(self.leaks)).tolist()
        return [
            Scores(self.description.concentration, self._own, functools.partial(self._between, leak), baseline)
            for leak, baseline in enumerate(baselines)
        ]


def _trials(counts: Indices, rates: Reals) -> Reals:
    """The log likelihood under each rate, of counts whose last axis is absent and present."""
    return np.asarray(counts @ log_of(np.array([1 - rates, rates])))
