"""The distribution of a number: a histogram with its interval and its prior, or a compass for a direction."""

from typing import cast

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.projections.polar import PolarAxes
from matplotlib.ticker import LogLocator, NullFormatter

from simmel.core.estimates import Estimate
from simmel.core.priors import Prior
from simmel.views.style import BLUE, FAINT, GREY, INK, SMALL, bare, heading, labelled

_Z_95 = 1.96
_BINS, _SECTORS = 30, 24
_TAIL = 0.001
"""Weighted samples come from all over the prior, so this share at each end of them is not drawn."""
_WIDEST_PRIOR = 6
"""A prior is shown whole if that is at most this many times as wide as the posterior."""
_PRIOR_POINTS = 20_000


def mean_interval(found: Estimate) -> tuple[float, float]:
    mean, margin = found.mean or 0.0, _Z_95 * found.standard_error
    return mean - margin, mean + margin


def histogram(axes: Axes, found: Estimate, mean: float, actual: Estimate | None, prior: Prior | None) -> list[Artist]:
    values, weights = _weighted_values(found)
    artists: list[Artist] = []
    if len(values) and np.ptp(values) > 1e-9 * np.abs(values).max():
        artists += _bars(axes, values, weights / weights.sum(), prior)
    else:
        axes.set_yticks([])
    certain = found.is_exact and not found.sd
    heading(axes, f"Always {mean:.4g}" if certain else f"Mean {mean:.4g}, SD {found.sd:.3g}")
    bare(axes)
    axes.spines["bottom"].set(visible=True, color=GREY)
    artists.append(axes.axvline(mean, color=INK, linewidth=1.2, label="its value" if certain else "mean"))
    if not found.is_exact:
        artists.append(axes.axvspan(*mean_interval(found), color=INK, alpha=0.2, linewidth=0, label="its 95% interval"))
    if found.sd and (interval := found.credible_interval):
        artists += axes.plot(interval, (0, 0), "|-", color=INK, lw=3, ms=8, clip_on=False, label="central 95%")
    if actual and actual.mean is not None:
        artists.append(axes.axvline(actual.mean, color=INK, linewidth=1.2, linestyle="--", label="in the actual world"))
    return artists


def _bars(axes: Axes, values: np.ndarray, weights: np.ndarray, prior: Prior | None) -> list[Artist]:
    before = prior.quantile((np.arange(_PRIOR_POINTS) + 0.5) / _PRIOR_POINTS) if prior else values[:0]
    logarithmic = bool(prior and (prior.family or "").startswith("log") and before[-1] > 10 * before[0] > 0)
    scale, unscale = (np.log, np.exp) if logarithmic else (np.asarray, np.asarray)
    edges = unscale(_edges(scale(values), weights, scale(before)))
    axes.hist(values, edges.tolist(), weights=weights, color=BLUE, alpha=0.6, rwidth=0.92)
    labelled(axes, up="probability")
    if logarithmic:
        axes.set_xscale("log")
        axes.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5) if edges[-1] < 100 * edges[0] else (1,)))
        axes.xaxis.set_major_formatter("{x:g}")
        axes.xaxis.set_minor_formatter(NullFormatter())
    if not prior:
        return []
    shares = np.histogram(before, edges)[0] / len(before)
    return [*axes.plot((edges[:-1] + edges[1:]) / 2, shares, "--", color=GREY, linewidth=1.4, label="prior")]


def _weighted_values(found: Estimate) -> tuple[np.ndarray, np.ndarray]:
    if found.distribution or found.draws is None:
        return np.array([float(value) for value in found.distribution]), np.array([*found.distribution.values()])
    values, log_weights = found.draws
    return values, np.ones(len(values)) if log_weights is None else np.exp(log_weights - log_weights.max())


def _edges(values: np.ndarray, weights: np.ndarray, prior: np.ndarray) -> np.ndarray:
    """Even bins. For whole numbers, each bin holds equally many."""
    low, high = float(values.min()), float(values.max())
    if not (values % 1).any():
        width = np.ceil((high - low + 1) / _BINS)
        return np.arange(low - 0.5, high + width, width)
    if np.ptp(weights) and np.ptp(
        ends := np.quantile(values, [_TAIL, 1 - _TAIL], weights=weights, method="inverted_cdf")
    ):
        low, high = ends
    if len(prior) and np.ptp(ends := np.quantile(prior, [5 * _TAIL, 1 - 5 * _TAIL])) < _WIDEST_PRIOR * (high - low):
        low, high = min(low, ends[0]), max(high, ends[1])
    return np.linspace(low, high, _BINS + 1)


def compass(axes: Axes, found: Estimate, actual: Estimate | None) -> list[Artist]:
    """On polar axes, as seen from above. A sector's area is its probability."""
    degrees, weights = _weighted_values(found)
    width, weights = 2 * np.pi / _SECTORS, weights / weights.sum()
    shares = np.bincount(np.round(np.radians(degrees) / width).astype(int) % _SECTORS, weights, _SECTORS)
    axes.bar(width * np.arange(_SECTORS), np.sqrt(shares), 0.92 * width, color=BLUE, alpha=0.6, zorder=2)
    reach, mean = 1.05 * np.sqrt(shares.max()), weights @ np.exp(1j * np.radians(degrees))
    artists: list[Artist] = [*axes.plot([np.angle(mean)] * 2, (0, reach), color=INK, lw=1.2, label="mean direction")]
    if actual and actual.mean is not None:
        artists += axes.plot([np.radians(actual.mean)] * 2, (0, reach), "--", color=INK, label="in the actual world")
    rings = [share for share in (0.01, 0.05, 0.1, 0.25, 0.5, 1) if share < reach**2][-2:]
    polar = cast(PolarAxes, axes)
    polar.set_thetagrids((0, 90, 180, 270), ("+x", "+y", "\N{MINUS SIGN}x", "\N{MINUS SIGN}y"), size=SMALL, color=INK)
    opposite = np.degrees(np.angle(-mean)) + 20
    polar.set_rgrids(np.sqrt(rings), [f"{share:.0%}" for share in rings], opposite, size=SMALL - 1, color=GREY)
    axes.set_ylim(0, reach)
    axes.grid(color=FAINT)
    axes.spines[:].set_color(FAINT)
    heading(axes, f"Mean direction {round(float(np.degrees(np.angle(mean))))}°")
    labelled(axes, "A sector's area is its probability")
    return artists
