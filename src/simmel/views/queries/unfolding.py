"""Beliefs and surprise as a clip unfolds, one above the other on a shared time axis."""

from collections.abc import Sequence

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from simmel.core.following import Curves, Followed
from simmel.views.charts import greatest
from simmel.views.style import (
    BLUE,
    INK,
    LITERAL,
    ORANGE,
    PALETTE,
    SMALL,
    legend,
    picture,
    ruled,
    side_legend,
)

_MOST_TARGETS, _MOST_PLACES, _MOST_NAMED = 4, 2, 3
_CALM = 15
"""The axis of surprise reaches at least so far, so that a calm clip looks calm."""


def unfolding_figure(title: str, followed: Followed) -> Figure:
    targets = [name for name in followed.timeline if not name.startswith("present(")][:_MOST_TARGETS]
    seen = {name: pairs for name, pairs in followed.seen.items() if pairs}
    places = greatest(list(seen), lambda name: float(np.ptp(np.array(seen[name])[:, 1])), _MOST_PLACES)
    count, entries = len(targets) + len(places) + 1, list[Artist]()
    figure = picture(title, 7.5, 0.7 + 1.45 * count)
    panels = figure.subplots(count, sharex=True, squeeze=False)[:, 0]
    for axes, name in zip(panels, targets, strict=False):
        continuous = not followed.final[name][0].distribution
        entries += (_band if continuous else _shares)(axes, followed.times, followed.timeline[name])
        ruled(axes, name if continuous else f"P({name})")
    for axes, name in zip(panels[len(targets) :], places, strict=False):
        entries += _band(axes, followed.times, followed.places[name])
        entries += axes.plot(*np.array(seen[name]).T, ".", color=INK, ms=3, label="seen")
        ruled(axes, f"{name} at that moment")
    _surprise(panels[-1], followed)
    legend(figure, entries)
    return figure


def _band(axes: Axes, times: Sequence[float], curves: Curves) -> list[Artist]:
    mean, low, high = (np.array(curves[key], float) for key in ("mean", "low", "high"))
    band = axes.fill_between(times, low, high, color=BLUE, alpha=0.18, linewidth=0, label="95% of belief")
    return [*axes.plot(times, mean, color=BLUE, lw=1.6, label="mean"), band]


def _shares(axes: Axes, times: Sequence[float], curves: Curves) -> list[Artist]:
    shares = {value: np.array(own, float) for value, own in curves.items() if value != "false"}
    shown = greatest(list(shares), lambda value: shares[value].max() + shares[value][-1], len(PALETTE))
    colors = zip(shown, PALETTE, strict=False)
    lines = {value: axes.plot(times, shares[value], color=color, lw=1.8, clip_on=False)[0] for value, color in colors}
    axes.set(ylim=(0, 1), yticks=(0, 0.5, 1))
    if shown != ["true"]:
        side_legend(axes, lines)
    return []


def _surprise(axes: Axes, followed: Followed) -> None:
    times, top = followed.times, 1.3 * max(_CALM, *followed.surprise)
    axes.plot(times[1:], followed.surprise[1:], ".-", color=ORANGE, lw=1.4, ms=4, clip_on=False)
    last = -np.inf
    for time, what in followed.violations:
        axes.axvline(time, color=INK, lw=0.6, ls=":")
        if time - last > times[-1] / _MOST_NAMED:
            side, last = -1 if time > 0.7 * times[-1] else 1, time
            text = axes.annotate(what, (time, top), (4 * side, 0), textcoords="offset points", va="top")
            text.set(size=SMALL, color=INK, ha="left" if side > 0 else "right", **LITERAL)
    axes.set(xlim=(0, times[-1] or 1), ylim=(0, top))
    ruled(axes, "Surprise, in nats", "seconds into the clip")
