"""Posterior densities of a cause's strength."""

import math
from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import NDArray

from simmel.views.style import FAINT, INK, LITERAL, PALETTE, SMALL, bare, labelled, legend, picture, shortened

Curves = Mapping[int, Mapping[str, tuple[NDArray[np.float64], NDArray[np.float64]]]]
"""The link's sign -> prior -> strengths and their density."""

_COLUMNS = 3
_NARROW = 0.05
"""A posterior that spans less than this gets an axis of its own."""


def strengths_figure(title: str, panels: Sequence[tuple[Sequence[str], float | None, Curves]]) -> Figure:
    """Each panel has the lines of its heading, the causal power if it is defined, and its curves."""
    columns, rows = min(_COLUMNS, len(panels)), math.ceil(len(panels) / _COLUMNS)
    figure = picture(title, max(6, 3.4 * columns), 0.4 + max(2.8, 2.2 * rows))
    artists: list[Artist] = []
    for place, (lines, power, curves) in enumerate(panels, start=1):
        axes = figure.add_subplot(rows, columns, place)
        axes.set_title("\n".join(shortened(line, 42) for line in lines), loc="left", size=SMALL, color=INK, **LITERAL)
        artists += _densities(axes, curves)
        if power is not None and axes.get_xlim()[0] <= power <= axes.get_xlim()[1]:
            artists += axes.plot(power, 0, "^", color=INK, clip_on=False, zorder=5, label="causal power")
    legend(figure, artists)
    return figure


def _densities(axes: Axes, curves: Curves) -> list[Artist]:
    lines: list[Artist] = []
    visible = []
    for sign, priors in curves.items():
        for color, (label, (strengths, density)) in zip(PALETTE, priors.items(), strict=False):
            lines += axes.plot(sign * strengths, density, color=color, lw=1.6, label=label)
            axes.fill_between(sign * strengths, density, color=color, alpha=0.12, lw=0)
            visible += (sign * strengths[density > 1e-4 * density.max()]).tolist()
    low, high = min(visible), max(visible)
    axes.set_xlim((low, high) if 0 < high - low < _NARROW else (min(0, *curves), max(0, *curves)))
    axes.set(ylim=(0, None), yticks=[])
    axes.locator_params("x", nbins=4)
    ways = " or ".join("generative" if sign > 0 else "preventive" for sign in sorted(curves))
    labelled(axes, f"{ways} strength")
    bare(axes)
    axes.tick_params("x", pad=6)
    axes.spines["bottom"].set(visible=True, color=FAINT)
    return lines
