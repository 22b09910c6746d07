"""How a choice in an imagined world goes with the actual one. A joint is by episode, actual option and imagined one."""

from collections.abc import Sequence

import numpy as np

from simmel.core.expressions import Values
from simmel.minds.problem import Reals


def ordered(chances: Sequence[Reals]) -> Reals:
    """The joint of one or two choices that are made by the same uniform draw."""
    if len(chances) == 1:
        return chances[0][:, :, None]
    a, b = chances[0][:, :, None], chances[1][:, None, :]
    ends_a, ends_b = a.cumsum(axis=1), b.cumsum(axis=2)
    overlap = np.minimum(ends_a, ends_b) - np.maximum(ends_a - a, ends_b - b)
    return np.where(overlap > 1e-15, overlap, 0)


def kept_or_afresh(actual: Reals, imagined: Reals, following: Values) -> Reals:
    """The joint of two policies: agreeing as often as they can while `following`, and otherwise independent."""
    imagined = np.where(np.abs(imagined - actual) <= 1e-10 * actual, actual, imagined)
    common = np.minimum(actual, imagined) * following[:, None]
    rest = imagined - common
    total = rest.sum(axis=1, keepdims=True)
    rest = np.divide(rest, total, out=imagined.copy(), where=total > 0)
    return np.asarray((actual - common)[:, :, None] * rest[:, None, :] + common[:, :, None] * np.eye(actual.shape[1]))


def given(joint: Reals, posterior: Reals | None) -> Reals:
    """The joint of an actual choice and an imagined one, once the evidence has weighed the actual one."""
    if posterior is None:
        return joint
    totals = joint.sum(axis=2, keepdims=True)
    shares = np.divide(joint, totals, out=np.zeros_like(joint), where=totals > 0)
    return np.asarray(shares * (posterior / posterior.sum(axis=1, keepdims=True))[:, :, None])
