"""Pictures of learning from other people: one learner's conclusions, and the figures of Goodman et al. (2009)."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from simmel.core.estimates import wilson
from simmel.views.charts import Bar, bars, greatest
from simmel.views.style import (
    BLUE,
    FAINT,
    GREY,
    INK,
    ORANGE,
    PALETTE,
    SMALL,
    bare,
    heading,
    labelled,
    legend,
    picture,
    shortened,
)

_MOST_BARS, _MOST_ACTIONS, _MOST_EVENTS = 12, 5, 3
_ROW = 0.26  # inches
_MARKS: dict[str, dict[str, Any]] = {
    "causal_only": {"marker": "D", "ms": 5, "mec": INK, "label": "causal-only learner"},
    "prior": {"marker": "o", "ms": 4.5, "mec": GREY, "mew": 1.3, "label": "prior"},
}
GREEN = PALETTE[2]


def _shares(
    axes: Axes,
    title: str,
    shares: Mapping[str, float],
    colors: Sequence[str] | str,
    letters: int = 30,
    samples: float = math.inf,
) -> None:
    each = [colors] * len(shares) if isinstance(colors, str) else colors
    rows = [Bar(name, p, wilson(p, samples), color) for (name, p), color in zip(shares.items(), each, strict=True)]
    bars(axes, rows, 1, ".3f", letters)
    heading(axes, title)


def _likeliest(title: str, shares: Mapping[str, float], most: int) -> tuple[str, dict[str, float]]:
    shown = greatest(list(shares), shares.__getitem__, most)
    cut = f": {most} of {len(shares):,}" if len(shares) > most else ""
    return shortened(title, 36) + cut, {name: shares[name] for name in shown}


def lesson_figure(
    title: str,
    structures: Sequence[Mapping[str, Any]],
    theories: Mapping[str, float],
    traits: Mapping[str, float],
    would_do: Mapping[str, Mapping[str, float]],
    samples: float,
) -> Figure:
    """The likeliest structures, then what is believed of the actors, then what the learner would do.

    `samples` is what the sample is worth, or infinity if the answer is exact.
    """
    shares = {row["structure"].replace("->", "→"): row["probability"] for row in structures}
    charts = [("The likeliest structures", shares, BLUE)]
    charts += [(*_likeliest("Rival theories", theories, _MOST_BARS), PALETTE[4])] if theories else []
    charts += [(*_likeliest("Who acted", traits, _MOST_BARS), ORANGE)] if traits else []
    for event, choice in list(would_do.items())[:_MOST_EVENTS]:
        charts.append((*_likeliest(f"What the learner would do for {event}", choice, _MOST_ACTIONS), GREEN))
    heights = [len(shares) for _, shares, _ in charts]
    letters = min(60, max(len(name) for _, shares, _ in charts for name in shares))
    figure = picture(title, 5 + 0.07 * letters, _ROW * sum(heights) + 0.7 * len(charts) + 0.3)
    rows = figure.subplots(len(charts), height_ratios=heights, squeeze=False)[:, 0]
    for axes, chart in zip(rows, charts, strict=True):
        _shares(axes, *chart, letters, samples)
        axes.tick_params("y", pad=7)
        for bar in axes.patches:
            bar.set(y=bar.get_y() + bar.get_height() / 2 - 0.31, height=0.62)
    marks: list[Artist] = []
    for key, style in _MARKS.items():
        values = [row[key] for row in structures]
        marks += rows[0].plot(values, range(len(values)), ls="", mfc="white", clip_on=False, **style)
    legend(figure, marks)
    return figure


class Curves(NamedTuple):
    """Lines against the prior probability that B causes C, and named points on them."""

    priors: Sequence[float]
    lines: Mapping[str, Sequence[float]]
    points: Mapping[str, tuple[float, float]]


def cause_and_intent_figure(
    figure_2: Mapping[str, Mapping[str, float]],
    figure_3: Curves,
    imitation: Curves,
    choices: Mapping[str, Mapping[str, float]],
) -> Figure:
    figure = picture("Goodman, Baker and Tenenbaum (2009): somebody does A and B at once, and C follows", 11, 7.9)
    grid = figure.add_gridspec(3, height_ratios=[2.1, 3.9, 1.9])
    top, middle, bottom = (figure.add_subfigure(grid[row]) for row in range(3))
    for place, panels, color in ((top, figure_2, BLUE), (bottom, choices, GREEN)):
        for axes, (title, shares) in zip(place.subplots(1, len(panels)), panels.items(), strict=True):
            _shares(axes, title, shares, [color if p == max(shares.values()) else "#aeb5be" for p in shares.values()])
    left, right = middle.subplots(1, 2)
    _curves(left, "Figure 3: belief that both are needed", figure_3, "P(A and B → C)")
    _curves(right, "Over-imitation: copying the doubtful B", imitation, "P(the learner does both)")
    return figure


def _curves(axes: Axes, title: str, curves: Curves, quantity: str) -> None:
    styles = {"social-causal": (BLUE, "-"), "causal-only": (ORANGE, "-"), "gated-encoding": (GREY, "--")}
    for name, values in curves.lines.items():
        axes.plot(curves.priors, values, color=styles[name][0], ls=styles[name][1], lw=1.8, label=name)
    for name, point in curves.points.items():
        axes.plot(*point, "o", ms=5.5, mfc="white", mec=INK, mew=1.2, clip_on=False, zorder=5)
        above = any(abs(point[1] - value) < 1e-9 for value in curves.lines["social-causal"]) and point[0] > 0.05
        offset, side = ((-5, 5), "right") if above else ((7, -9), "left")
        axes.annotate(name, point, offset, textcoords="offset points", ha=side, size=SMALL, color=INK)
    bare(axes)
    heading(axes, title)
    axes.set(xlim=(0, 1), ylim=(0, math.ceil(10 * max(map(max, curves.lines.values())) + 0.3) / 10))
    axes.tick_params("x", pad=7)
    labelled(axes, "prior probability that B causes C")
    labelled(axes, up=quantity)
    axes.grid(axis="y", color=FAINT, lw=0.6)
    axes.legend(loc="lower right", edgecolor="none", framealpha=1, fontsize=SMALL, labelcolor=INK)
