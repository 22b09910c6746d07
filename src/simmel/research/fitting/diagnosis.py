"""Whether the data determine each parameter, and whether its estimate lies at a bound."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np

from simmel.research.fitting.fitter import Fitter, Solution
from simmel.research.fitting.links import LAPSE
from simmel.research.fitting.settings import LINK
from simmel.research.spaces import Reals, Space

LIKELY = 1.92
"""Log likelihoods within this of the best make a 95% interval."""
_MOST_OF_RANGE = 0.7
_AT_BOUND = 1e-3
_OWN_EFFECT = 2e-3
"""If the other parameters can undo all but this share of what one does, the data cannot tell it from them."""
_PLACES = np.linspace(0, 1, 11)
_CLOSE = np.array([-0.05, -0.02, 0, 0.02, 0.05])


class Profile(NamedTuple):
    """How much log likelihood is lost at each value of one parameter, if the others are fitted anew."""

    values: list[Any]
    places: Reals
    losses: Reals


def profiles(fitter: Fitter, solution: Solution) -> dict[str, Profile]:
    search, cheap, point = fitter.search, fitter.link.space, solution.point
    loss, found = fitter.loss(solution.tally), {}
    for axis, (name, span) in enumerate((fitter.space.ranges | cheap.ranges).items()):
        places, losses = np.unique(np.append(_PLACES, point.place[axis] + _CLOSE).clip(0, 1)), []
        starts = search.starts_near(point)
        for place in places:
            starts[:, axis] = place
            losses.append(search.descended(loss, cheap, point[-2:], starts, [axis]).loss)
        found[name] = Profile(span.at(places).tolist(), places, np.array(losses) - min(losses))
    if lists := fitter.space.lists | cheap.lists:
        optima = [own for index in range(len(search.pools)) for own in search.optima(loss, cheap, index)]
        for name, values in lists.items():
            best = np.array([min(own.loss for own in optima if own.values[name] == value) for value in values])
            found[name] = Profile(values, np.linspace(0, 1, len(values)), best - best.min())
    return found


def doubts(fitter: Fitter, solution: Solution, curves: Mapping[str, Profile]) -> dict[str, str]:
    """For each parameter that the data cannot determine, why not."""
    found = {}
    for name, (values, places, losses) in curves.items():
        likely = np.flatnonzero(losses < LIKELY)
        if len(values) > 1 and np.ptp(losses) < 1e-6:
            found[name] = "every value fits equally well"
        elif np.ptp(places[likely]) >= _MOST_OF_RANGE:
            found[name] = f"values from {spelled(values[likely[0]])} to {spelled(values[likely[-1]])} fit about as well"
    return found | dict(_confounded(_effects(fitter, solution), curves))


def bounds(fitter: Fitter, solution: Solution) -> dict[str, str]:
    """For each estimate at an end of its range, which. Nothing lies below a link's first value, or no lapses."""
    spaces: list[Space] = [fitter.space, fitter.link.space]
    places = dict(zip([name for space in spaces for name in space.ranges], solution.point.place, strict=True))
    for name, values in (item for space in spaces for item in space.lists.items()):
        if len(values) > 2 and all(isinstance(value, int | float) for value in values):
            places[name] = sorted(values).index(solution.values[name]) / (len(values) - 1)
    natural = {name for name in places if name.startswith(LINK) and solution.values[name] == 1} | {LAPSE}
    low = {name: "lower" for name, place in places.items() if place < _AT_BOUND and name not in natural}
    return low | {name: "upper" for name, place in places.items() if place > 1 - _AT_BOUND}


def spelled(value: Any) -> str:
    return f"{value:.4g}" if isinstance(value, float) else str(value)


def _effects(fitter: Fitter, solution: Solution) -> dict[str, Reals]:
    """What a small change of each continuous parameter does to all the predictions, as a share of their size."""
    link, search, point, values = fitter.link, fitter.search, solution.point, solution.values
    pool, radius, seen = search.pools[point.combination], search.radii[-1], solution.tally.count > 0
    centre = point.place[: search.size].clip(radius, 1 - radius)
    middle = pool.interpolated(centre[None])[0]
    sizes = {measure: abs(own).max() or 1.0 for measure, own in link.expected(middle, values).items()}

    def predicted(numbers: Reals, changed: Mapping[str, Any]) -> Reals:
        expected = link.expected(numbers, {**values, **changed})
        return np.concatenate([own[seen].ravel() / sizes[measure] for measure, own in expected.items()])

    found = {}
    for name, step in zip(fitter.space.ranges, radius * np.eye(search.size), strict=True):
        low, high = pool.interpolated(np.array([centre - step, centre + step]))
        found[name] = predicted(high, {}) - predicted(low, {})
    for name in (own for own in (*link.space.ranges, *link.line) if own not in link.fixed):
        step = 1e-4 * (abs(values[name]) + (np.ptp(link.space.ranges[name][:2]) if name in link.space.ranges else 1))
        found[name] = predicted(middle, {name: values[name] + step}) - predicted(middle, {name: values[name] - step})
    return found


def _confounded(effects: Mapping[str, Reals], curves: Mapping[str, Profile]) -> Iterator[tuple[str, str]]:
    sizes = {name: np.linalg.norm(effect) for name, effect in effects.items()}
    units = {name: effects[name] / size for name, size in sizes.items() if size > 1e-11}
    for name in effects.keys() - units.keys():
        flat = name not in curves or np.ptp(curves[name].losses) < 1e-6
        yield name, "it changes no prediction" + " near its estimate" * (not flat)
    for name, unit in units.items() if len(units) > 1 else ():
        others = [other for other in units if other != name]
        columns = np.column_stack([units[other] for other in others])
        weights = np.linalg.lstsq(columns, unit, rcond=_OWN_EFFECT / 2)[0]
        if np.linalg.norm(unit - columns @ weights) < _OWN_EFFECT:
            partners = [other for other, weight in zip(others, weights, strict=True) if abs(weight) > 0.02]
            yield name, f"a change in it can be undone by {' and '.join(partners)}"
