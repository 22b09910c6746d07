"""How well predictions fit people's means, and how well any could."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

_SPLITS = 1000
_AT_ONCE = 200_000
"""Means that are worked on together."""


def correlation(first: ArrayLike, second: ArrayLike) -> float | None:
    """Pearson's r, or None if either side is constant."""
    both = np.array([first, second], float)
    return float(np.corrcoef(both)[0, 1]) if both.size and np.ptp(both, axis=1).all() else None


def correlations(first: ArrayLike, second: ArrayLike, counts: ArrayLike) -> NDArray[np.float64]:
    """Pearson's r for each row of `counts`, which say how often each item is taken. NaN where a side is constant."""
    weights = np.asarray(counts, float)
    taken, gaps = weights > 0, []
    with np.errstate(invalid="ignore", divide="ignore"):
        for side in (first, second):
            # Measured from one of its own values, a constant side is exactly zero.
            values = np.where(taken, side, 0)
            values = taken * (values - np.take_along_axis(values, taken.argmax(axis=1)[:, None], axis=1))
            gaps.append(values - (np.vecdot(weights, values) / weights.sum(axis=1))[:, None])
        spreads = [np.sqrt(np.vecdot(weights * gap, gap)) for gap in gaps]
        return np.asarray((np.vecdot(weights * gaps[0], gaps[1]) / spreads[0] / spreads[1]).clip(-1, 1))


def z_scores(values: "pd.Series[float]") -> "pd.Series[float]":
    return (values - values.mean()) / values.std()


def rmse(first: ArrayLike, second: ArrayLike) -> float:
    return math.sqrt(np.mean((np.asarray(first, float) - np.asarray(second, float)) ** 2))


def split_half(ratings: pd.DataFrame) -> float | None:
    """The mean correlation between the item means of two random halves of the people, who are the rows.

    It describes the data and not a model, so the halves are the same whatever a replication's seed.
    """
    values, generator = ratings.to_numpy(float), np.random.default_rng(0)
    first = generator.permuted(np.tile(np.arange(len(values)) % 2, (_SPLITS, 1)), axis=1)
    found = []
    for part in np.array_split(first, 1 + _SPLITS * values.shape[1] // _AT_ONCE):
        one, other = _means(part, values), _means(1 - part, values)
        found += correlations(one, other, np.isfinite(one + other)).tolist()
    return None if np.isnan(found).all() else float(np.nanmean(found))


def _means(members: NDArray[Any], values: NDArray[np.float64]) -> NDArray[np.float64]:
    """Each group's mean for each item, or NaN if none of its members rated the item."""
    members = members.astype(float)
    with np.errstate(invalid="ignore"):
        return np.asarray((members @ np.nan_to_num(values)) / (members @ np.isfinite(values)))


def noise_ceiling(half: float) -> float:
    """The r that the true item means would reach: the root of the Spearman-Brown reliability of the whole sample."""
    return math.sqrt(2 * half / (1 + half)) if half > 0 else 0.0


def binomial_ceiling(shares: ArrayLike, people: ArrayLike) -> float:
    """The same where only the share who chose something is known for each item, from its binomial noise."""
    p = np.asarray(shares, float)
    return math.sqrt(max(0, 1 - np.mean(p * (1 - p) / (np.asarray(people) - 1)) / p.var()))


def folds(groups: ArrayLike, count: int | None = None) -> list[NDArray[np.bool_]]:
    """Which rows each fold leaves out. The sorted groups are dealt to `count` folds in turn, or each is its own."""
    labels, codes = np.unique(np.asarray(groups), return_inverse=True)
    count = min(count or len(labels), len(labels))
    return [codes % count == fold for fold in range(count)]


def held_out(
    predict: Callable[[NDArray[np.bool_]], ArrayLike], groups: ArrayLike, count: int | None = None
) -> NDArray[np.float64]:
    """Each row from a fit that did not see its group. `predict` fits the rows that it is given, and predicts all."""
    parts = folds(groups, count)
    rows = np.concatenate([np.asarray(predict(~left_out), float)[left_out] for left_out in parts])
    return np.asarray(rows[np.argsort(np.concatenate(list(map(np.flatnonzero, parts))))])


def bootstrap_interval(draws: ArrayLike, units: int) -> tuple[float, float]:
    """The central 95%, widened as Student's t widens the normal, since resampling few units spreads too little."""
    from scipy.special import ndtr, stdtrit

    tail = ndtr(math.sqrt(units / (units - 1)) * stdtrit(units - 1, 0.025))
    low, high = np.quantile(np.asarray(draws, float), [tail, 1 - tail], method="inverted_cdf")
    return float(low), float(high)


class LinearFit(NamedTuple):
    """A least-squares fit. `held_out` predicts each item from a fit that did not see its group."""

    weights: dict[str, float]
    predicted: "pd.Series[float]"
    held_out: "pd.Series[float]"


def linear_fit(features: pd.DataFrame, human: "pd.Series[float]", groups: ArrayLike | None = None) -> LinearFit:
    """Fit an intercept and a weight for each column. `groups` labels the rows; by default each is its own group."""
    design = np.column_stack([np.ones(len(features)), features.to_numpy(float)])
    wanted, labels = human.loc[features.index].to_numpy(float), np.asarray(features.index if groups is None else groups)
    unseen = held_out(lambda seen: design @ np.linalg.lstsq(design[seen], wanted[seen])[0], labels)
    weights = np.linalg.lstsq(design, wanted)[0]
    return LinearFit(
        dict(zip(["intercept", *features.columns], weights.tolist(), strict=True)),
        pd.Series(design @ weights, features.index),
        pd.Series(unseen, features.index),
    )
