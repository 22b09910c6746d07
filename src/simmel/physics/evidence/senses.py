"""How likely an observer is to perceive what they did, given what really happened.

Each log likelihood is about 0 at a perfect match, so minus twice their sum can be read as a chi-squared.
"""

import math
from collections.abc import Sequence

import numpy as np

from simmel.core.expressions import Values
from simmel.physics.format.shapes import Piece


def measured(true: Values, seen: float | Values, sd: float, weber: float = 0.0) -> Values:
    """Normal noise, whose SD grows by the Weber fraction of the true size. What has no value is never seen."""
    known = np.isfinite(true)
    if not weber and known.all():
        return np.asarray(np.square((true - seen) / sd) / -2)
    true = np.where(known, true, 0)
    spread = sd + weber * np.abs(true)
    return np.where(
        known, -np.square((true - seen) / spread) / 2 - np.log(spread / (sd + weber * np.abs(seen))), -np.inf
    )


def heard(impacts: Values, times: Sequence[float], sd: float, lapse: float, duration: float) -> Values:
    """Sum over the ways of matching sounds to impacts in order.

    An impact makes no sound with the chance `lapse`, and on average that many sounds in a run come from nothing.
    """
    with np.errstate(divide="ignore"):
        missed, stray = np.log([lapse, lapse * sd * math.sqrt(2 * math.pi) / duration])
    # `ways[n]` explains the first n sounds by the impacts so far. A stray sound is counted just after the last match.
    ways = np.zeros((len(times) + 1, len(impacts)))
    ways[1:] = stray * np.arange(1, len(times) + 1)[:, None]
    for impact in impacts.T:
        real = np.flatnonzero(np.isfinite(impact))
        errors = np.subtract.outer(np.array(times, np.float64), impact[real]) / sd
        matched = ways[:-1, real] + math.log1p(-lapse) - np.square(errors) / 2
        for count in range(1, len(times)):
            matched[count] = np.logaddexp(matched[count], matched[count - 1] + stray)
        ways[:, real] += missed
        ways[1:, real] = np.logaddexp(ways[1:, real], matched)
    return np.asarray(ways[-1])


def depth_behind(occluders: Sequence[Piece], points: Values) -> Values:
    """How far within the occluders each row of `points` is. It is negative outside them."""
    return np.asarray(np.max([_depth(piece, points) for piece in occluders], axis=0))


def _depth(piece: Piece, points: Values) -> Values:
    if piece.radius:
        return np.asarray(piece.radius - np.linalg.norm(points - piece.centre, axis=1))
    axes = np.concatenate([piece.normals, -piece.normals])
    return np.asarray(((piece.corners @ axes.T).max(axis=0) - points @ axes.T).min(axis=1))


def occluded(depth: Values, sd: float) -> Values:
    """A body is lost from sight when its perceived centre is behind an occluder. Only the nearest edge counts."""
    if not sd:
        return np.where(depth > 0, 0.0, -np.inf)
    from scipy.special import log_ndtr

    return np.asarray(log_ndtr(np.nan_to_num(depth, nan=-np.inf) / sd))
