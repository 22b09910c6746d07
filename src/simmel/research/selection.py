"""Choosing among models of people's means, and scoring the choice on stimuli that had no say in it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from simmel.research.statistics import bootstrap_interval, correlations, folds, held_out, rmse

Reals = NDArray[np.float64]
Rows = NDArray[np.bool_]

INNER_FOLDS = 8
SHRINKAGE = 10.0
"""The ridge penalty on the weight of a standardised extra term: as much as this many items that say it is zero."""
_RESAMPLES = 2000
_NEWTON_STEPS = 7


@dataclass(frozen=True)
class Regression:
    """Means from 0 to 1 as a weighted sum of terms, with a row for each item. Extra terms are shrunk towards zero."""

    terms: Reals
    extras: Reals
    logistic: bool = False

    def predict(self, weights: Reals) -> Reals:
        """The weights are the intercept, then those of the terms, then those of the extras."""
        return self._linked(self._design @ weights)

    def weights(self, means: Reals, seen: Rows) -> Reals:
        """By least squares, or if logistic by least cross-entropy, on the rows that are seen."""
        design, wanted = self._design[seen], means[seen]
        penalty = np.append(np.zeros(1 + self.terms.shape[1]), SHRINKAGE * self.extras[seen].var(axis=0))
        weights = np.zeros(len(penalty))
        for _ in range(_NEWTON_STEPS if self.logistic else 1):
            fitted = self._linked(design @ weights)
            slope = 4 * fitted * (1 - fitted) if self.logistic else 1
            curvature = design.T * slope @ design + np.diag(penalty)
            weights += np.linalg.lstsq(curvature, design.T @ (wanted - fitted) - penalty * weights)[0]
        return weights

    def fitted(self, means: Reals, seen: Rows) -> Reals:
        """All rows, from a fit to those that are seen."""
        return self.predict(self.weights(means, seen))

    @cached_property
    def _design(self) -> Reals:
        return np.column_stack([np.ones(len(self.terms)), self.terms, self.extras])

    def _linked(self, sums: Reals) -> Reals:
        """The logistic curve has a slope of 1 at its middle, so that the penalty means the same under both links."""
        return 0.5 + np.tanh(2 * sums) / 2 if self.logistic else sums


def chosen(menu: Mapping[Any, Regression], means: Reals, groups: NDArray[Any], seen: Rows) -> Any:
    """The key of the regression with the least error when the groups that are seen are held out in turn."""

    def error(key: Any) -> float:
        own = Regression(menu[key].terms[seen], menu[key].extras[seen], menu[key].logistic)
        return rmse(means[seen], held_out(lambda rows: own.fitted(means[seen], rows), groups[seen], INNER_FOLDS))

    return min(menu, key=error)


class Nested(NamedTuple):
    """Each item's prediction from the fold that left it out, each fold's choice, and the choice made on all items."""

    predicted: Reals
    choices: list[Any]
    final: Any


def nested(
    menu: Mapping[Any, Regression], means: Reals, groups: ArrayLike, choose: Callable[[Rows], Any], count: int | None
) -> Nested:
    """Each of `count` outer folds fits what `choose` picks, given the rows that it may look at."""
    predicted, choices = np.empty(len(means)), []
    for left_out in folds(groups, count):
        choices.append(choose(~left_out))
        predicted[left_out] = menu[choices[-1]].fitted(means, ~left_out)[left_out]
    return Nested(predicted, choices, choose(np.ones(len(means), bool)))


def averaged(menu: Mapping[Any, Regression], means: Reals, groups: ArrayLike, count: int | None) -> Reals:
    """Instead of choosing, the mean of every regression's held-out predictions."""
    return np.asarray(np.mean([held_out(partial(one.fitted, means), groups, count) for one in menu.values()], axis=0))


def carried(menu: Mapping[Any, Regression], means: Reals, elsewhere: Mapping[Any, Regression]) -> Reals:
    """The mean prediction for other items, each regression taking the weights of its namesake on the menu."""
    every = np.ones(len(means), bool)
    return np.asarray(np.mean([one.predict(menu[key].weights(means, every)) for key, one in elsewhere.items()], axis=0))


def gain(means: Reals, rival: Reals, standard: Reals, groups: ArrayLike) -> tuple[float, float, float]:
    """The rival's r less the standard's, and its 95% interval when whole groups are resampled for both at once."""
    labels, codes = np.unique(np.asarray(groups), return_inverse=True)
    picks = np.random.default_rng(0).integers(len(labels), size=(_RESAMPLES, len(labels)))
    counts = np.array([np.bincount(own, minlength=len(labels)) for own in (np.arange(len(labels)), *picks)])[:, codes]
    ours, theirs = (np.nan_to_num(correlations(means, model, counts)) for model in (rival, standard))
    return float(ours[0] - theirs[0]), *bootstrap_interval((ours - theirs)[1:], len(labels))
