"""A posterior over time: a line for each value, from the start to the last step that was watched."""

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from simmel.core.estimates import ExactRows, label
from simmel.core.model import Quantity, Sampling
from simmel.views.style import BLUE, FAINT, LITERAL, PALETTE, SMALL, ruled, shortened

_DOTTED, _FEW = 30, 4
_APART = 0.1
"""The least distance between the names at the ends of the lines, as a probability."""


def timeline_of(quantity: Quantity, sampling: Sampling) -> ExactRows | None:
    return quantity.timeline(sampling) if hasattr(quantity, "timeline") else None


def timeline(axes: Axes, name: str, rows: ExactRows) -> list[Artist]:
    """A number gets its mean and a band, and anything else a line for each value. Gives artists for the legend."""
    is_number = np.asarray(rows.values).dtype.kind in "iuf" and len(rows.values) > _FEW
    artists = _band(axes, rows) if is_number else _lines(axes, rows)
    axes.set_xlim(0, len(rows) - 1)
    axes.xaxis.set_major_locator(MaxNLocator("auto", integer=True, steps=[1, 2, 5, 10]))
    ruled(axes, (shortened(name) if is_number else f"P({shortened(name)})") + " over time", "steps watched")
    return artists


def _band(axes: Axes, rows: ExactRows) -> list[Artist]:
    order = np.argsort(rows.values)
    values, shares = np.asarray(rows.values, float)[order], rows.probabilities[:, order]
    low, high = (values[(shares.cumsum(axis=1) >= share).argmax(axis=1)] for share in (0.1, 0.9))
    band = axes.fill_between(range(len(rows)), low, high, color=BLUE, alpha=0.15, lw=0, label="central 80%")
    means = shares @ values
    axes.set_ylim(values[0], values[-1])
    _at_end(axes, len(rows) - 1, means[-1], f"{means[-1]:.3g}", BLUE)
    return [*axes.plot(means, color=BLUE, lw=2, clip_on=False, label="posterior mean"), band]


def _at_end(axes: Axes, step: int, height: float, text: str, color: str) -> None:
    note = axes.annotate(text, (step, height), (7, 0), textcoords="offset points", va="center", annotation_clip=False)
    note.set(color=color, size=SMALL, weight="bold", **LITERAL)


def _lines(axes: Axes, rows: ExactRows) -> list[Artist]:
    """The values that are likeliest at some time get a colour and a name, and the rest are grey."""
    shares, last = rows.probabilities, len(rows) - 1
    named = np.sort(np.argsort(-(shares.max(axis=0) + shares[-1]), kind="stable")[: len(PALETTE)])
    if len(others := np.setdiff1d(np.arange(shares.shape[1]), named)[:100]):
        axes.plot(shares[:, others], color=FAINT, lw=0.8)
    for rank, (index, color, height) in enumerate(zip(named, PALETTE, _spaced(shares[-1, named]), strict=False)):
        width = 2.6 * 0.6 ** min(rank, 2) + 0.3  # so that a line shows from under another
        axes.plot(
            shares[:, index], "o-" if last <= _DOTTED else "-", color=color, lw=width, ms=1.8 * width, clip_on=False
        )
        _at_end(axes, last, height, f"{shortened(label(rows.values[index]), 12)}: {shares[-1, index]:.2f}", color)
    axes.set(ylim=(0, 1), yticks=(0, 0.5, 1), yticklabels=("0", "0.5", "1"))
    return []


def _spaced(heights: np.ndarray) -> np.ndarray:
    """The heights, moved as little as is needed to keep them apart and between 0 and 1."""
    order, gaps = np.argsort(heights, kind="stable"), _APART * np.arange(len(heights))
    spaced = np.empty(len(heights))
    spaced[order] = np.minimum(np.maximum.accumulate(heights[order] - gaps), 1 - gaps[-1]) + gaps
    return spaced
