"""Bars and histograms, with their errors."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes

from simmel.core.estimates import Estimate
from simmel.views.drawers import Key
from simmel.views.style import BLUE, FAINT, GREY, INK, LITERAL, SMALL, heading, shortened

_Z_95 = 1.96
MOST_BARS = 12
_BINS = 30
_FEWEST_SLOTS = 5
"""Fewer bars than this are drawn as thin as this many, so that one bar does not fill its chart."""


class Bar(NamedTuple):
    name: str
    value: float
    interval: tuple[float, float]
    color: str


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
            text, edge = format(row.value, digits), ("axes fraction", "data")
            axes.annotate(text, (1, place), (7, 0), edge, "offset points", va="center", size=SMALL, color=INK)
    axes.set_yticks(places, [shortened(row.name, letters) for row in rows], **LITERAL)
    axes.set_ylim(len(rows) - 0.5, -0.5)
    _bare(axes)


def thickness(count: int) -> float:
    return 0.62 * min(1, (count + 1) / _FEWEST_SLOTS)


def _bare(axes: Axes) -> None:
    axes.spines[:].set_visible(False)
    axes.tick_params(length=0, labelsize=SMALL, labelcolor=INK)
    axes.tick_params("x", labelcolor=GREY)


def distribution(axes: Axes, found: Estimate, key: Callable[[str], Key], actual: Estimate | None) -> list[Artist]:
    """The probability of each value, or a histogram of a number that has many. Gives artists for the legend."""
    if found.mean is not None and not 0 < len(found.distribution) <= MOST_BARS:
        return _histogram(axes, found, found.mean, actual)
    was = actual.distribution if actual else {}
    values = list({**found.distribution, **was})
    shown = greatest(values, lambda value: max(found.distribution.get(value, 0), was.get(value, 0)), MOST_BARS)
    bars(axes, [Bar(v, found.distribution.get(v, 0), found.interval(v), key(v).color) for v in shown], 1, ".3f")
    title = "Probability, exact" if found.is_exact else "Probability, with 95% intervals"
    heading(axes, title if shown == values else f"The likeliest {len(shown)} of {len(values):,} values")
    marks = [(was[value], place) for place, value in enumerate(shown) if was.get(value)]
    if not marks:
        return []
    return [
        *axes.plot(*zip(*marks, strict=True), "D", mfc="white", mec=INK, clip_on=False, label="in the actual world")
    ]


def greatest(names: Sequence[str], size: Callable[[str], float], most: int) -> list[str]:
    """The `most` names of greatest size, in their original order."""
    kept = set(sorted(names, key=size, reverse=True)[:most])
    return [name for name in names if name in kept]


def mean_interval(found: Estimate) -> tuple[float, float]:
    mean, margin = found.mean or 0.0, _Z_95 * found.standard_error
    return mean - margin, mean + margin


def _histogram(axes: Axes, found: Estimate, mean: float, actual: Estimate | None) -> list[Artist]:
    values, weights = _weighted_values(found)
    if len(values) and np.ptp(values) > 1e-9 * np.abs(values).max():
        axes.hist(values, _edges(values), weights=weights / weights.sum(), color=BLUE, alpha=0.6, rwidth=0.92)
        axes.set_ylabel("probability", size=SMALL, color=GREY)
    else:
        axes.set_yticks([])
    heading(axes, f"Mean {mean:.4g}, SD {found.sd:.3g}")
    _bare(axes)
    axes.spines["bottom"].set(visible=True, color=GREY)
    artists: list[Artist] = [axes.axvline(mean, color=INK, linewidth=1.2, label="mean")]
    if not found.is_exact:
        artists.append(axes.axvspan(*mean_interval(found), color=INK, alpha=0.2, linewidth=0, label="its 95% interval"))
    if actual and actual.mean is not None:
        artists.append(axes.axvline(actual.mean, color=INK, linewidth=1.2, linestyle="--", label="in the actual world"))
    return artists


def _weighted_values(found: Estimate) -> tuple[np.ndarray, np.ndarray]:
    if found.distribution or found.draws is None:
        return np.array([float(value) for value in found.distribution]), np.array([*found.distribution.values()])
    values, log_weights = found.draws
    return values, np.ones(len(values)) if log_weights is None else np.exp(log_weights - log_weights.max())


def _edges(values: np.ndarray) -> list[float]:
    """Even bins. For whole numbers, each bin holds equally many."""
    low, high = float(values.min()), float(values.max())
    if (values % 1).any():
        return [*np.linspace(low, high, _BINS + 1)]
    width = np.ceil((high - low + 1) / _BINS)
    return [*np.arange(low - 0.5, high + width, width)]
