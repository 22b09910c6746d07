"""How a choice in an imagined world goes with the actual one.

Each function takes both worlds' chances, by episode and option, and the actual option. It gives the imagined chances.
"""

import numpy as np

from simmel.core.expressions import Values
from simmel.minds.problem import Reals


def ordered(actual: Reals, imagined: Reals, chosen: Values) -> Reals:
    """Both choices are made by the same uniform draw."""
    own = np.arange(len(chosen)), chosen, None
    end, ends = actual.cumsum(axis=1)[own], imagined.cumsum(axis=1)
    overlap = np.minimum(end, ends) - np.maximum(end - actual[own], ends - imagined)
    return scaled(np.where(overlap > 1e-15, overlap, 0), imagined)


def kept_or_afresh(actual: Reals, imagined: Reals, chosen: Values, following: Values) -> Reals:
    """The choices agree as often as they can while `following`, and are otherwise independent."""
    rows, found = np.flatnonzero(following), imagined.copy()
    actual, imagined, own = actual[rows], imagined[rows], (np.arange(len(rows)), chosen[rows])
    imagined = np.where(np.abs(imagined - actual) <= 1e-10 * actual, actual, imagined)
    common = np.minimum(actual, imagined)
    kept = common[own] / actual[own]
    found[rows] = (1 - kept)[:, None] * scaled(imagined - common, imagined)
    found[rows, chosen[rows]] += kept
    return found


def scaled(weights: Reals, otherwise: Reals) -> Reals:
    """Each row scaled to sum to 1, if it has any weight."""
    totals = np.einsum("ij->i", weights)[:, None]
    return np.asarray(np.divide(weights, totals, out=otherwise.copy(), where=totals > 0))
