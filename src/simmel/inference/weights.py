"""Sums, shares and resampling of weights that are held as logarithms. Minus infinity is a weight of zero."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from simmel.inference.process import Ints, Reals


def _top(logs: Reals, axis: int | None) -> Reals:
    return np.asarray(np.max(logs, axis=axis, keepdims=True, initial=-1e300))


def log_sum(logs: Reals, axis: int | None = -1) -> Any:
    """The logarithm of the sum of the weights."""
    top = _top(logs, axis)
    with np.errstate(divide="ignore"):
        return np.log(np.exp(logs - top).sum(axis=axis)) + top.squeeze(axis)


def shares(logs: Reals, axis: int | None = -1) -> Reals:
    """The weights, scaled to sum to 1. Where all are zero, they stay so."""
    weights = np.exp(logs - _top(logs, axis))
    return np.asarray(weights / weights.sum(axis=axis, keepdims=True).clip(1))


def worth(weights: Reals) -> Any:
    """Kish's effective sample size of plain weights, along the last axis."""
    return weights.sum(axis=-1) ** 2 / np.square(weights).sum(axis=-1).clip(1e-300)


def systematic(weights: Reals, count: int, offset: ArrayLike = 0.5) -> Ints:
    """Systematic resampling: `count` indices, in proportion to plain weights. `offset` is one uniform draw."""
    totals = np.cumsum(weights)
    return np.asarray(totals.searchsorted((np.arange(count) + np.asarray(offset)) / count * totals[-1]))
