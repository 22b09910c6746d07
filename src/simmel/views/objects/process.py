"""Pictures of process models: choices and response times, expectations over time, and estimates of k."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import NDArray

from simmel.views.charts import MOST_BARS, Bar, bars, greatest
from simmel.views.style import BLUE, FAINT, GREY, INK, ORANGE, PALETTE, heading, legend, picture, ruled

Reals = NDArray[np.float64]
Point = tuple[float, float]
Items = Mapping[str, Mapping[str, Any]]
_NAMED = {"red": "#d1342f", "green": "#1b9e55"}
_ONE_SAMPLE: dict[str, Any] = {"marker": "o", "ls": "none", "ms": 5, "mfc": "white", "mec": INK, "clip_on": False}


def decision_figure(title: str, items: Items, base_time: float, sample_time: float) -> Figure:
    """One item gets its choices and its response times. Several are compared, by how sure one sample is."""
    figure = picture(title, 9, 3.2)
    left, right = figure.subplots(1, 2)
    pairs = {frozenset(item["one_sample"]) for item in items.values()}
    if len(items) > MOST_BARS // 2 and len(pairs) == 1 and len(next(iter(pairs))) == 2:
        legend(figure, _curves(left, right, items))
        return figure
    legend(figure, _choices(left, items))
    if len(items) == 1:
        _times(right, next(iter(items.values())), base_time, sample_time)
    else:
        rows = [Bar(name, item["mean_time"], (0, 0), ORANGE) for name, item in list(items.items())[:MOST_BARS]]
        bars(right, rows, None, ".3g")
        heading(right, "Mean response time, in seconds")
    return figure


def _choices(axes: Axes, items: Items) -> list[Artist]:
    shares = {
        f"{name}: " * (len(items) > 1) + option: (share, item["one_sample"].get(option, np.nan))
        for name, item in items.items()
        for option, share in list(item["distribution"].items())[: 1 if _is_one_of_many(item, items) else None]
    }
    if not shares:
        rows = [(name, item["mean"], item["sd"]) for name, item in list(items.items())[:MOST_BARS]]
        bars(axes, [Bar(name, mean, (mean - sd, mean + sd), BLUE) for name, mean, sd in rows], None, ".4g")
        heading(axes, "Mean rating, and the SD between people")
        return []
    shown = greatest(list(shares), lambda name: shares[name][0], MOST_BARS)
    bars(axes, [Bar(name, shares[name][0], (0, 0), BLUE) for name in shown], 1, ".3f", letters=28)
    heading(axes, "Share of people who choose it")
    single = [shares[name][1] for name in shown]
    return (
        [*axes.plot(single, range(len(shown)), label="one sample", **_ONE_SAMPLE)] if np.isfinite(single).any() else []
    )


def _is_one_of_many(item: Mapping[str, Any], items: Items) -> bool:
    return len(items) > 1 and len(item["distribution"]) == 2


def _times(axes: Axes, item: Mapping[str, Any], base_time: float, sample_time: float) -> None:
    counts, shares = np.array(list(item["sample_counts"]), int), np.array(list(item["sample_counts"].values()))
    shown = shares.cumsum() - shares < 0.999
    width = 0.8 * (np.diff(counts).min() if len(counts) > 1 else 1) * (sample_time or 1)
    times = base_time + sample_time * counts[shown]
    axes.bar(times, shares[shown], width, color=ORANGE)
    axes.set_xlim(0, times.max() + 2 * width)
    ruled(axes, f"Response times: mean {item['mean_time']:.3g} s", "seconds")


def _curves(left: Axes, right: Axes, items: Items) -> list[Artist]:
    option = next(iter(next(iter(items.values()))["one_sample"]))
    points = sorted(
        (own["one_sample"][option], own["distribution"][option], own["mean_time"]) for own in items.values()
    )
    chances, shares, times = np.array(points).T
    matching = left.plot((0, 1), (0, 1), color=FAINT, label="probability matching")
    left.plot(chances, shares, "o-", color=BLUE, ms=4, clip_on=False)
    right.plot(chances, times, "o-", color=ORANGE, ms=4, clip_on=False)
    left.set(xlim=(0, 1), ylim=(0, 1))
    right.set(xlim=(0, 1), ylim=(0, 1.1 * times.max() or 1))
    ruled(left, f"Share who choose {option}", f"chance that one sample is {option}")
    ruled(right, "Mean response time, in seconds", f"chance that one sample is {option}")
    return [*matching]


def anticipation_figure(
    title: str, times: Reals, probabilities: Mapping[str, Reals], keys: Mapping[str, Reals] | None
) -> Figure:
    panels = {"Probability": probabilities} | ({"Share of people who hold each key": keys} if keys else {})
    figure, lines = picture(title, 7.5, 0.5 + 2 * len(panels)), list[Artist]()
    for axes, (name, curves) in zip(figure.subplots(len(panels), squeeze=False)[:, 0], panels.items(), strict=True):
        for (label, curve), usual in zip(curves.items(), PALETTE * len(curves), strict=False):
            color = GREY if label == "neither" else _NAMED.get(label.partition("_")[0], usual)
            lines += axes.plot(times, curve, color=color, label=label, lw=1.8, clip_on=False)
        axes.set(xlim=(0, times[-1] or 1), ylim=(0, 1), yticks=(0, 0.5, 1))
        ruled(axes, name, "seconds into the clip")
    legend(figure, lines)
    return figure


def count_figure(title: str, what: str, expected: Reals, observed: Reals, fitted: Reals) -> Figure:
    figure, order = picture(title, 6, 3.6), expected.argsort()
    axes = figure.subplots()
    lines = axes.plot(expected[order], fitted[order], color=INK, lw=1.2, label="fitted")
    lines += axes.plot(expected, observed, "o", color=BLUE, ms=4, alpha=0.7, label="an item")
    ruled(axes, f"People's {what}", f"one sample's {what}")
    legend(figure, lines)
    return figure


def economy_figure(title: str, tried: list[Point], marked: Mapping[str, Point], guess: float) -> Figure:
    """Each way of simulating, by its cost and its accuracy."""
    figure = picture(title, 6.5, 3.8)
    ruled(axes := figure.subplots(), "Share of right answers", "cost")
    artists = axes.plot(*zip(*tried, strict=True), "o", ms=3.5, color=GREY, alpha=0.35, mew=0, label="ways tried")
    for (name, point), color in zip(marked.items(), (ORANGE, BLUE), strict=False):
        artists += axes.plot(*point, "o", ms=8, color=color, mec="white", label=name)
    axes.set_xscale("log" if tried[0][0] else "linear")
    axes.xaxis.set_major_formatter("{x:g}")
    legend(figure, [*artists, axes.axhline(guess, color=INK, ls=":", lw=1, label="a guess")])
    return figure
