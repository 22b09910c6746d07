"""What the searches for better models share: a menu of judgment models, and the table of gains."""

import itertools
from collections import Counter
from collections.abc import Mapping, Sequence
from types import MappingProxyType
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from simmel.studies import Findings, Measure, Nested, Reals, Regression, Sheet, gain


class Judgment(NamedTuple):
    """One way from simulated probabilities to a rating."""

    compressed: bool
    extras: bool
    logistic: bool

    def __str__(self) -> str:
        words = ("plain", "compressed"), ("published terms", "extra terms"), ("linear", "logistic")
        return ", ".join(pair[on] for pair, on in zip(words, self, strict=True))

    def felt(self, chances: Any) -> Any:
        """Compression halves the log odds, so that a slim chance counts for more."""
        return np.sqrt(chances) / (np.sqrt(chances) + np.sqrt(1 - chances)) if self.compressed else chances

    def regression(self, terms: Any, extras: Any) -> Regression:
        """Each term and each extra is a row, with a value for each item."""
        columns = np.array([*terms, *(extras if self.extras else ())], float).T
        return Regression(columns[:, : len(terms)], columns[:, len(terms) :], self.logistic)


JUDGMENTS = list(itertools.starmap(Judgment, itertools.product((False, True), repeat=3)))
"""The first is the published one."""


class Contest(NamedTuple):
    """A rival against the published form. Predictions are in the order of the ratings' columns, and on their scale."""

    ratings: pd.DataFrame
    groups: Sequence[Any]
    published: Reals
    fitted: str
    name: str
    rival: Reals
    others: Mapping[str, Reals] = MappingProxyType({})

    def measure(self) -> Measure:
        def by_item(values: Reals) -> "pd.Series[float]":
            return pd.Series(values, self.ratings.columns)

        variants = {name: by_item(values) for name, values in {"published form": self.published, **self.others}.items()}
        difference, low, high = gain(self.ratings.mean().to_numpy(), self.rival, self.published, self.groups)
        verdict = "better" if low > 0 else "worse" if high < 0 else "undecided"
        facts = {"gain": difference, "gain_interval": [low, high], "verdict": verdict}
        return Measure(self.name, self.ratings, by_item(self.rival), self.fitted, variants=variants, facts=facts)


def findings(contests: Sequence[Contest], searches: dict[str, Nested], notes: Sequence[str]) -> Findings:
    """`searches` are by measure, and their choices are pairs of a noise and a judgment."""
    measures = [contest.measure() for contest in contests]
    choices = [
        {"measure": name, "noise": str(key[0]), "judgment": str(key[1]), "folds": count, "final": key == found.final}
        for name, found in searches.items()
        for key, count in Counter({found.final: 0} | Counter(found.choices)).most_common()
    ]
    notes = [*notes, "Rather than choose a model, a measure named averaged takes the mean of the whole menu."]
    return Findings(measures, notes, {"choices": choices}, [_choices_sheet(choices), _gains_sheet(measures)])


def _choices_sheet(choices: Sequence[dict[str, Any]]) -> Sheet:
    rows = [[row["measure"], row["noise"], row["judgment"], "*" * row["final"] + str(row["folds"])] for row in choices]
    note = "* The choice on all the stimuli, which is carried to the other experiments."
    return Sheet("What the outer folds chose", ["measure", "noise", "judgment", "folds"], rows, [note])


def _gains_sheet(measures: Sequence[Measure]) -> Sheet:
    rows = [
        [m.name, f"{m.facts['gain']:+.3f}", "{:+.3f} to {:+.3f}".format(*m.facts["gain_interval"]), m.facts["verdict"]]
        for m in measures
    ]
    note = "Stimuli are resampled for both models at once. The interval leaves out how the choice itself would vary."
    return Sheet("Gain in r over the published form", ["measure", "gain", "95% interval", "verdict"], rows, [note])
