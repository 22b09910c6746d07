"""The picture of `infer`: a small chart for each hidden thing, under the model's own drawing, unless that has them."""

import math
import textwrap
from collections.abc import Mapping

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from simmel.core.estimates import Estimate, ExactRows
from simmel.core.model import Quantity
from simmel.views import charts
from simmel.views.drawers import Key, Panel, Subject, diagram_size, world_height
from simmel.views.queries.answers import diagram_figure
from simmel.views.style import BLUE, INK, LITERAL, SMALL, heading, legend, picture, shortened
from simmel.views.timelines import timeline, timeline_of

_COLUMNS, _MOST_CHARTS = 4, 16


def posterior_figure(subject: Subject, parts: Mapping[str, tuple[Estimate, Quantity]]) -> Figure:
    quantities = [quantity for _, quantity in parts.values()]
    if size := diagram_size(subject.kind, quantities):
        return diagram_figure(
            subject, size, lambda axes: [Panel(axes[0], quantities[0], parts=[*parts.values()])], [""]
        )[0]
    timelines = {name: timeline_of(parts[name][1], subject.sampling) for name in list(parts)[: 2 * _MOST_CHARTS]}
    settled = {name: value for name, rows in timelines.items() if (value := _settled(parts[name][0], rows))}
    settled = settled if len(settled) < len(timelines) else {}
    shown, drawer = [name for name in timelines if name not in settled][:_MOST_CHARTS], subject.drawer
    bands = np.array_split(shown, math.ceil(len(shown) / _COLUMNS))
    width = max(8, 2.9 * len(bands[0]))
    heights = [world_height(subject, quantities[0], width - 0.5, 4)] if drawer else []
    heights += [max(_height(parts[name][0], timelines[name]) for name in band) for band in bands]
    cut = f" (the first {told} of {len(parts):,})" if (told := len(shown) + len(settled)) < len(parts) else ""
    note = textwrap.wrap("Certain: " + ", ".join(f"{k} = {v}" for k, v in settled.items()), int(13 * width)) * bool(
        settled
    )
    figure = picture(subject.title + cut, width, 0.6 + sum(heights) + 0.2 * len(note))
    ratios = [*heights[: -len(bands)], sum(heights[-len(bands) :])]
    rows = figure.subfigures(len(ratios), squeeze=False, height_ratios=ratios)[:, 0]
    artists = list(
        drawer(subject, [Panel(rows[0].subplots(), quantities[0], parts=[*parts.values()])]) if drawer else ()
    )
    grid = rows[-1].add_gridspec(len(bands), len(bands[0]), height_ratios=heights[-len(bands) :])
    for row, band in enumerate(bands):
        for column, name in enumerate(map(str, band)):
            artists += _chart(rows[-1].add_subplot(grid[row, column]), name, *parts[name], timelines[name])
    if note:
        rows[-1].supxlabel("\n".join(note), x=0.1 / width, ha="left", size=SMALL, color=INK, **LITERAL)
    legend(figure, artists)
    return figure


def _settled(found: Estimate, rows: ExactRows | None) -> str | None:
    """The value of something that was never in doubt, which needs no chart."""
    if rows and len(rows.values) > 1:
        return None
    if len(found.distribution) == 1 and found.mean is None:
        return next(iter(found.distribution))
    return f"{found.mean:.4g}" if found.is_exact and found.mean is not None and (found.sd or 0) < 1e-9 else None


def _height(found: Estimate, rows: ExactRows | None) -> float:
    bars = len(found.distribution) if len(found.distribution) <= charts.MOST_BARS or found.mean is None else 0
    return 2.0 if rows else max(1.6 if bars else 2, 0.6 + 0.18 * min(bars, charts.MOST_BARS))


def _chart(axes: Axes, name: str, found: Estimate, quantity: Quantity, rows: ExactRows | None) -> list[Artist]:
    if rows:
        return timeline(axes, name, rows)
    artists = charts.distribution(axes, found, lambda value: Key(value, BLUE), None, getattr(quantity, "prior", None))
    interval = found.credible_interval
    heading(axes, shortened(name, 28), f"95% from {interval[0]:.3g} to {interval[1]:.3g}" if interval else "")
    return artists
