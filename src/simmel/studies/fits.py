"""How well predictions fit people's means, and how well any could."""

import math
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

_SPLITS = 1000


def correlation(first: ArrayLike, second: ArrayLike) -> float | None:
    """Pearson's r, or None if either side is constant."""
    both = np.array([first, second], float)
    return float(np.corrcoef(both)[0, 1]) if both.size and np.ptp(both, axis=1).all() else None


def rmse(first: ArrayLike, second: ArrayLike) -> float:
    return math.sqrt(np.mean((np.asarray(first, float) - np.asarray(second, float)) ** 2))


def split_half(ratings: pd.DataFrame) -> float | None:
    """The mean correlation between the item means of two random halves of the people, who are the rows.

    It describes the data and not a model, so the halves are the same whatever a replication's seed.
    """
    values, generator = ratings.to_numpy(float), np.random.default_rng(0)
    first = generator.permuted(np.tile(np.arange(len(values)) % 2, (_SPLITS, 1)), axis=1)
    found = []
    for one, other in zip(_means(first, values), _means(1 - first, values), strict=True):
        in_both = np.isfinite(one + other)
        found.append(correlation(one[in_both], other[in_both]))
    defined = [r for r in found if r is not None]
    return float(np.mean(defined)) if defined else None


def _means(members: NDArray[Any], values: NDArray[np.float64]) -> NDArray[np.float64]:
    """Each group's mean for each item, or NaN if none of its members rated the item."""
    members = members.astype(float)
    with np.errstate(invalid="ignore"):
        return np.asarray((members @ np.nan_to_num(values)) / (members @ np.isfinite(values)))


def noise_ceiling(half: float) -> float:
    """The r that the true item means would reach: the root of the Spearman-Brown reliability of the whole sample."""
    return math.sqrt(2 * half / (1 + half)) if half > 0 else 0.0


class LinearFit(NamedTuple):
    """A least-squares fit. `held_out` predicts each item from a fit that did not see its group."""

    weights: dict[str, float]
    predicted: "pd.Series[float]"
    held_out: "pd.Series[float]"


def linear_fit(features: pd.DataFrame, human: "pd.Series[float]", groups: ArrayLike | None = None) -> LinearFit:
    """Fit an intercept and a weight for each column. `groups` labels the rows; by default each is its own group."""
    design = np.column_stack([np.ones(len(features)), features.to_numpy(float)])
    wanted, labels = human.loc[features.index].to_numpy(float), np.asarray(features.index if groups is None else groups)
    held_out = np.empty(len(wanted))
    for label in np.unique(labels):
        left_out = labels == label
        held_out[left_out] = design[left_out] @ np.linalg.lstsq(design[~left_out], wanted[~left_out])[0]
    weights = np.linalg.lstsq(design, wanted)[0]
    return LinearFit(
        dict(zip(["intercept", *features.columns], weights.tolist(), strict=True)),
        pd.Series(design @ weights, features.index),
        pd.Series(held_out, features.index),
    )
