"""Finding the action of least expected loss, by enumeration or by sampling."""

import math
from collections.abc import Sequence

import numpy as np

from simmel.core import randomness
from simmel.queries.planning.actions import Menu, Points, grid
from simmel.queries.planning.judging import Judge, Tried

FINALISTS = 5
_GROWTH, _FEWEST_SAMPLES = 4, 12
"""Each round of sampling has so many times the samples of the one before, and the first has at least so many."""
_FEWEST_KEPT, _PARENTS = 6, 4
_EXACT_ROUNDS, _SHRINK = 8, 0.5
_MORE_TRIES = 7
"""While too few candidates are legal, up to so many further lots are drawn."""
_MOST_COMPARED = 512
_APART = 0.05
"""Actions count as different if they are this share of some range apart."""
_ROUNDING = 1e-12


def enumerated(judge: Judge, candidates: int) -> list[Tried]:
    """Every action, or a grid over the ranges, best first."""
    judge.insist(tried := judge(grid(judge.menu, candidates), judge.sampling.samples))
    return ranked(judge.menu, tried)


def sampled(judge: Judge, candidates: int) -> list[Tried]:
    """Successive halving: many candidates get a few samples, and the best of them and their neighbours get more.

    Those that lasted longest come first.
    """
    menu, (first, *later) = judge.menu, _schedule(judge.sampling.samples)
    pool = ranked(menu, legal_lot(judge, candidates, first))
    exact, dropped = all(own.estimate.is_exact for own in pool), list[Tried]()
    radius = float(candidates ** (-1 / max(1, menu.continuous.sum())))
    for number, samples in enumerate([judge.sampling.samples] * _EXACT_ROUNDS if exact else later, start=1):
        kept = len(pool) if exact else max(_FEWEST_KEPT, candidates // (2 * _GROWTH**number))
        children = max(candidates // 8, _FEWEST_KEPT) if exact else kept
        points = np.vstack([points_of(pool[:kept]), neighbours(judge, pool, children, radius, number)])
        dropped = pool[kept:] + dropped
        pool, radius = (
            ranked(menu, judge(points, samples), dropped),
            radius * (_SHRINK if exact else math.sqrt(_SHRINK)),
        )
    return pool + dropped


def _schedule(samples: int) -> list[int]:
    rounds = [samples]
    while rounds[0] // _GROWTH >= _FEWEST_SAMPLES and len(rounds) < 4:
        rounds.insert(0, rounds[0] // _GROWTH)
    return rounds if len(rounds) > 1 else rounds * 2


def legal_lot(judge: Judge, count: int, samples: int) -> list[Tried]:
    """About that many actions from all over the space. Illegal ones are made up for, within reason."""
    tried = list[Tried]()
    for lot in range(1 + _MORE_TRIES):
        numbers, menu = range(lot * count, (lot + 1) * count), judge.menu
        points = grid(menu, count) if menu.space.size <= count else scattered(menu, judge.sampling.seed, numbers)
        tried = list({own.point: own for own in tried + judge(points, samples)}.values())
        if 2 * len(tried) >= count or not judge.illegal:
            break
    judge.insist(tried)
    return tried


def scattered(menu: Menu, seed: int, numbers: range) -> Points:
    """The numbered points of an evenly spread sequence: steps by powers of a generalised golden ratio."""
    count, ratio = len(menu.dimensions), 2.0
    for _ in range(40):
        ratio = (1 + ratio) ** (1 / (count + 1))
    shift = randomness.uniform(seed, "plan/shift", range(count))
    shares = (shift + np.outer(np.array(numbers), ratio ** -np.arange(1, count + 1))) % 1
    options = np.array([len(dimension.options) for dimension in menu.dimensions])
    return np.where(menu.continuous, shares, np.floor(shares * options))


def neighbours(judge: Judge, pool: Sequence[Tried], count: int, radius: float, number: int) -> Points:
    """Points around the best. Half are around the very best, and the rest around the best of other places."""
    menu, parents = judge.menu, points_of(distinct(judge.menu, pool, _PARENTS))
    if not menu.has_ranges:
        return parents[:0]
    turns = np.arange(count)
    centres = parents[np.where(turns % 2, (turns // 2) % len(parents), 0)]
    steps = randomness.normal(judge.sampling.seed, f"plan/round {number}", range(centres.size)).reshape(centres.shape)
    return np.where(menu.continuous, np.clip(centres + radius * steps, 0, 1), centres)


def points_of(tried: Sequence[Tried]) -> Points:
    return np.array([own.point for own in tried])


def are_tied(first: float, second: float) -> bool:
    return math.isclose(first, second, rel_tol=_ROUNDING)


def ranked(menu: Menu, tried: Sequence[Tried], dropped: Sequence[Tried] = ()) -> list[Tried]:
    """By expected loss. Among the best in a range, the furthest from any worse action and from the ends comes first."""
    order = sorted(tried, key=lambda own: own.expected_loss)
    best = [own for own in tried if are_tied(own.expected_loss, order[0].expected_loss)]
    if (tied := len(best)) < 2 or not menu.has_ranges:
        return best + order[tied:]
    best = best[:: -(-tied // _MOST_COMPARED)]
    others = [*order[tied:], *(own for own in dropped if own.expected_loss > order[0].expected_loss)]
    points, worse = points_of(best), points_of(others).reshape(-1, len(menu.dimensions))
    room = np.minimum(points, 1 - points)[:, menu.continuous].min(axis=1)
    room = np.minimum(room, [_distances(menu, point, worse).min(initial=1) for point in points])
    best = [best[index] for index in np.argsort(-room, kind="stable")]
    chosen = {own.point for own in best}
    return best + [own for own in order if own.point not in chosen]


def _distances(menu: Menu, point: Points, others: Points) -> Points:
    """In shares of the ranges. Any other choice is far away."""
    gaps = others - point
    return np.asarray(np.sqrt(np.square(np.where(menu.continuous, gaps, gaps != 0)).sum(axis=1)))


def apart(menu: Menu, points: Points, most: int, least: float = _APART) -> list[int]:
    """The places of the first points that are not all but the same as an earlier one."""
    left, found = np.ones(len(points), bool), list[int]()
    while left.any() and len(found) < most:
        found.append(int(left.argmax()))
        left &= _distances(menu, points[found[-1]], points) >= least
    return found


def distinct(menu: Menu, tried: Sequence[Tried], most: int) -> list[Tried]:
    return [tried[place] for place in apart(menu, points_of(tried), most)] if menu.has_ranges else list(tried[:most])
