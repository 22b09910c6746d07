"""A posterior over time: a line for each value, from the start to the last step that was watched."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from simmel.core.estimates import ExactRows, label
from simmel.core.model import Quantity, Sampling
from simmel.views.style import FAINT, GREY, INK, LITERAL, PALETTE, SMALL, heading, shortened

_DOTTED = 30
_APART = 0.1
"""The least distance between the names at the ends of the lines, as a probability."""


def timeline_of(quantity: Quantity, sampling: Sampling) -> ExactRows | None:
    return quantity.timeline(sampling) if hasattr(quantity, "timeline") else None


def timeline(axes: Axes, name: str, rows: ExactRows) -> None:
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
        text = f"{shortened(label(rows.values[index]), 12)}: {shares[-1, index]:.2f}"
        axes.annotate(text, (last, height), (7, 0), textcoords="offset points", va="center").set(
            color=color, size=SMALL, weight="bold", **LITERAL
        )
    axes.set(xlim=(0, last), ylim=(0, 1), yticks=(0, 0.5, 1), yticklabels=("0", "0.5", "1"))
    axes.xaxis.set_major_locator(MaxNLocator("auto", integer=True, steps=[1, 2, 5, 10]))
    axes.set_xlabel("steps watched", size=SMALL, color=GREY)
    axes.spines[["top", "right"]].set_visible(False)
    axes.spines[:].set_color(GREY)
    axes.tick_params(labelsize=SMALL, labelcolor=INK, color=GREY, length=2)
    heading(axes, f"P({shortened(name)}) over time")


def _spaced(heights: np.ndarray) -> np.ndarray:
    """The heights, moved as little as is needed to keep them apart and between 0 and 1."""
    order, gaps = np.argsort(heights, kind="stable"), _APART * np.arange(len(heights))
    spaced = np.empty(len(heights))
    spaced[order] = np.minimum(np.maximum.accumulate(heights[order] - gaps), 1 - gaps[-1]) + gaps
    return spaced
