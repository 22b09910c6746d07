"""Bars and histograms, with their errors."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes

from simmel.core.estimates import Estimate
from simmel.core.priors import Prior
from simmel.views.drawers import Key
from simmel.views.histograms import histogram
from simmel.views.style import FAINT, GREY, INK, at_right, heading, named_rows

MOST_BARS = 12
_FEWEST_SLOTS = 5
"""Fewer bars than this are drawn as thin as this many, so that one bar does not fill its chart."""


class Bar(NamedTuple):
    name: str
    value: float
    interval: tuple[float, float]
    color: str

    @classmethod
    def measured(cls, name: str, value: float, error: float, color: str, top: float | None = None) -> "Bar":
        """With whiskers of two standard errors, which stay between 0 and any `top`."""
        low, high = value - 2 * error, value + 2 * error
        return cls(name, value, (low, high) if top is None else (max(0, low), min(top, high)), color)


def bars(axes: Axes, rows: Sequence[Bar], top: float | None, digits: str | None, letters: int = 20) -> None:
    """Horizontal bars from 0 to `top`, with whiskers, and with their values in a column on the right."""
    places, values = np.arange(len(rows)), np.array([row.value for row in rows])
    if top:
        axes.barh(places, top, thickness(len(rows)), color=FAINT, alpha=0.4, linewidth=0)
        axes.set(xlim=(0, top), xticks=(0, top / 2, top), xticklabels=(0, f"{top / 2:g}", f"{top:g}"))
    axes.barh(places, values, thickness(len(rows)), color=[row.color for row in rows])
    for place, row in enumerate(rows):
        if row.interval[0] < row.interval[1]:
            axes.plot(row.interval, (place, place), "|-", color=INK, lw=1, ms=4, clip_on=False)
        if digits:
            at_right(axes, place, format(row.value, digits))
    named_rows(axes, [row.name for row in rows], letters)


def thickness(count: int) -> float:
    return 0.62 * min(1, (count + 1) / _FEWEST_SLOTS)


def distribution(
    axes: Axes, found: Estimate, key: Callable[[str], Key], actual: Estimate | None, prior: Prior | None = None
) -> list[Artist]:
    """The probability of each value, or a histogram of a number that has many. Gives artists for the legend."""
    if found.mean is not None and not 0 < len(found.distribution) <= MOST_BARS:
        return histogram(axes, found, found.mean, actual, prior)
    was = actual.distribution if actual else {}
    values = list({**found.distribution, **was})
    shown = greatest(values, lambda value: max(found.distribution.get(value, 0), was.get(value, 0)), MOST_BARS)
    bars(axes, [Bar(v, found.distribution.get(v, 0), found.interval(v), key(v).color) for v in shown], 1, ".3f")
    title = "Probability, exact" if found.is_exact else "Probability, with 95% intervals"
    heading(axes, title if shown == values else f"The likeliest {len(shown)} of {len(values):,} values")
    before = dict(zip(prior.values, prior.weights, strict=True)) if prior else {}
    priors = [before.get(float(value), 0) for value in shown] if before else []
    return [
        *_marks(axes, [was.get(value, 0) for value in shown], "D", mfc="white", mec=INK, label="in the actual world"),
        *_marks(axes, priors, "o", ms=4.5, mfc="white", mec=GREY, mew=1.3, label="prior"),
    ]


def _marks(axes: Axes, values: Sequence[float], marker: str, **style: Any) -> Sequence[Artist]:
    marks = [(value, place) for place, value in enumerate(values) if value]
    return axes.plot(*zip(*marks, strict=True), marker, clip_on=False, **style) if marks else []


def greatest(names: Sequence[str], size: Callable[[str], float], most: int) -> list[str]:
    """The `most` names of greatest size, in their original order."""
    kept = set(sorted(names, key=size, reverse=True)[:most])
    return [name for name in names if name in kept]
