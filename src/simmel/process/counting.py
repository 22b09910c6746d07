"""How many samples do people draw, and how many should they?"""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from simmel.core.errors import SimmelError, located
from simmel.core.reports import Report, Sheet
from simmel.core.tables import Table, read_table
from simmel.core.version import __version__
from simmel.process.accumulating import Reals
from simmel.process.checking import amount, probabilities
from simmel.process.deciding import MOST_SAMPLES

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_FEWEST_ITEMS, _ROUNDS, _FLOOR = 5, 20, 0.2
_LIKELY = 3.841 / 2
"""Log likelihoods within this of the best make a 95% interval."""
_LAPSES = np.linspace(0, 0.5, 101).clip(1e-9)
_ODD = np.arange(1, 200, 2)


def accuracies(most: int = MOST_SAMPLES) -> Reals:
    """The chance that the majority of k samples is what then happens, for k from 0, if any p is as likely as another.

    This is the setting of Vul, Goodman, Griffiths and Tenenbaum (2014). An even k does no better than one fewer.
    """
    odd = np.arange(most + 1) - 1 | 1
    return np.asarray(0.5 + (odd + 1) / (4 * (odd + 2)))


def best_k(action_time: float, penalty: float = 0.0) -> int:
    """The number of samples that earns most in a given time, as in Vul et al. (2014).

    Args:
        action_time: how long acting takes, in samples.
        penalty: what a wrong choice costs, if a right one earns 1. At most 1, so that guessing does not lose.
    """
    gains = accuracies() - amount("penalty", penalty, 0, 1) * (1 - accuracies())
    return int(np.argmax(gains / (amount("action_time", action_time, 0, 1e5, above=True) + np.arange(len(gains)))))


@dataclass(frozen=True, repr=False)
class SampleCount(Report):
    """An estimate of k, with a 95% interval. Either is infinite if people agree too well to set a bound.

    For each item, `expected` is what one sample gives, and `observed` what people do: variances, or shares of yes.
    """

    k: float
    interval: tuple[float, float]
    nuisance: Mapping[str, float]
    method: str
    items: list[str]
    expected: Reals
    observed: Reals
    fitted: Reals

    def to_dict(self) -> dict[str, Any]:
        k, low, high = (value if value < math.inf else None for value in (self.k, *self.interval))
        columns = self.items, self.expected.tolist(), self.observed.tolist(), self.fitted.tolist()
        keys = "item", "one_sample", "people", "fitted"
        return {
            "k": k,
            "interval": [low, high],
            **self.nuisance,
            "rmse": math.sqrt(np.mean(np.square(self.observed - self.fitted))),
            "baseline_rmse": float(self.observed.std()),
            "items": [dict(zip(keys, row, strict=True)) for row in zip(*columns, strict=True)],
            "method": self.method,
            "version": __version__,
        }

    def sheet(self) -> Sheet:
        facts, (low, high) = self.to_dict(), self.interval
        rows = [["k", f"{self.k:.3g}", f"{low:.3g} to {high:.3g}"]]
        rows += [[name, f"{value:.3g}", ""] for name, value in self.nuisance.items()]
        fit = f"RMSE {facts['rmse']:.3g}, against {facts['baseline_rmse']:.3g} for one value for all items."
        notes = [f"By {self.method}, over {len(self.items):,} items. {fit}", f"Simmel {__version__}."]
        return Sheet("How many samples people draw", ["", "estimate", "95% interval"], rows, notes)

    def figure(self) -> "Figure":
        from simmel.views.objects.process import count_figure

        what = "variance" if "noise" in self.nuisance else "share of yes"
        title = f"k is about {self.k:.3g} (95% from {self.interval[0]:.3g} to {self.interval[1]:.3g})"
        return count_figure(title, what, self.expected, self.observed, self.fitted)


def estimate_k(data: Any) -> SampleCount:
    """How many samples lie behind people's answers.

    The table has a row for each answer: `item`, `rating` or `choice`, and the model's `probability` or `sd`.
    Ratings are means of k samples, so their variance is that of one sample over k, plus noise in responding.
    Choices are majorities of k, apart from lapses.
    """
    table = read_table(data, ["item"], ["rating", "choice", "probability", "sd"], others=True)
    codes, items = table.distinct("item")
    if "" in items:
        raise SimmelError(f"{table.place((codes == items.index('')).argmax())}: item is blank")
    if "rating" not in table and "choice" not in table:
        raise SimmelError("data: needs a column of answers, called rating or choice")
    if ("probability" in table) == ("sd" in table) or ("rating" not in table and "sd" in table):
        raise SimmelError("data: needs one column from the model: probability, or for ratings of an amount, sd")
    model = _by_item(table, "sd" if "sd" in table else "probability", codes, items)
    return (_from_ratings if "rating" in table else _from_choices)(table, codes, items, model)


def _by_item(table: Table, column: str, codes: Any, items: list[str]) -> Reals:
    values, each = table.numbers(column), np.zeros(len(items))
    each[codes] = values
    for row in np.flatnonzero((each[codes] != values) | (values < 0))[:1]:
        raise SimmelError(f"{table.place(row)}: {column} must be 0 or more, and the same in each row of an item")
    return each if column == "sd" else probabilities(column, each.tolist())


def _from_ratings(table: Table, codes: Any, items: list[str], model: Reals) -> SampleCount:
    ratings = table.numbers("rating", blanks=True)
    codes, ratings = codes[np.isfinite(ratings)], ratings[np.isfinite(ratings)]
    counts, single = np.bincount(codes, minlength=len(items)), model**2 if "sd" in table else model * (1 - model)
    if len(items) < _FEWEST_ITEMS or counts.min() < 2 or np.ptp(single) <= 1e-9 * single.max():
        raise SimmelError(f"data: needs {_FEWEST_ITEMS} items or more, each rated twice or more, and not equally sure")
    means = np.bincount(codes, ratings) / counts
    if "probability" in table and not -0.5 < means.min() <= means.max() < 1.5:
        raise SimmelError(
            f"rating: must be on the scale of a probability, 0 to 1, but one item's mean is {max(means):g}"
        )
    variances = np.bincount(codes, np.square(ratings - means[codes])) / (counts - 1)
    with located("rating"):
        (noise, slope), half = _line(single, variances, counts)
    k, low, high = (1 / own if own > 0 else math.inf for own in (slope, slope + half, slope - half))
    nuisance, fitted = {"noise": math.sqrt(max(noise, 0))}, noise + slope * single
    return SampleCount(k, (low, high), nuisance, "the variance of ratings", items, single, variances, fitted)


def _line(x: Reals, variances: Reals, counts: Any) -> tuple[list[float], float]:
    """An intercept and a slope, and half of the slope's 95% interval.

    A sample variance has an SD in proportion to its mean, which sets the weights. The error is a sandwich (HC3).
    """
    from scipy.stats import t

    if not variances.any():
        raise SimmelError("everyone gave the same answers, which sets no bound on k")
    design, fitted = np.column_stack([np.ones(len(x)), x]), np.zeros(len(x))
    for _ in range(_ROUNDS):
        roots = np.sqrt(counts - 1) / np.maximum(fitted, _FLOOR * variances.mean())
        solver = np.linalg.pinv(design * roots[:, None]) * roots
        fitted = design @ (line := solver @ variances)
    misses = (variances - fitted) / (1 - np.einsum("ij,ji->i", design, solver)).clip(1e-9)
    return line.tolist(), float(t.ppf(0.975, len(x) - 2) * np.linalg.norm(solver[1] * misses))


def _from_choices(table: Table, codes: Any, items: list[str], model: Reals) -> SampleCount:
    """The likelihood of each odd k, at its best rate of lapses. An even k chooses as the odd one below it does."""
    from scipy.stats import binom

    choices = table.truths("choice")
    yes, no = (np.bincount(codes, choices == value, len(items)) for value in (1, 0))
    if not (yes + no).all() or np.isin(model, (0, 0.5, 1)).all():
        raise SimmelError("data: needs a choice for each item, and some probabilities other than 0, 0.5 and 1")
    majorities = binom.sf(_ODD[:, None] // 2, _ODD[:, None], model)
    chances = (majorities + lapse * (0.5 - majorities) for lapse in _LAPSES)
    fits = np.array([np.log(own) @ yes + np.log1p(-own) @ no for own in chances])
    lapse, best = np.unravel_index(fits.argmax(), fits.shape)
    likely = np.where(_ODD[-1] > _ODD, _ODD, np.inf)[fits.max(axis=0) >= fits.max() - _LIKELY]
    k, fitted = _ODD[best] if best < len(_ODD) - 1 else math.inf, majorities[best] * (1 - _LAPSES[lapse])
    interval, nuisance = (float(min(likely[0], _ODD[-1])), float(likely[-1] + 1)), {"lapse": round(_LAPSES[lapse], 6)}
    shares, method = yes / (yes + no), "the likelihood of choices"
    return SampleCount(float(k), interval, nuisance, method, items, model, shares, fitted + _LAPSES[lapse] / 2)
