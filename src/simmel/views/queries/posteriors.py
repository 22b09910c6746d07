"""The picture of `infer`: a small chart for each hidden thing, under the model's own drawing, unless that has them."""

import math
from collections.abc import Mapping

from matplotlib.artist import Artist
from matplotlib.figure import Figure

from simmel.core.estimates import Estimate
from simmel.core.model import Quantity
from simmel.views import charts
from simmel.views.drawers import Key, Panel, Subject, diagram_size
from simmel.views.queries.answers import diagram_figure
from simmel.views.style import BLUE, heading, legend, picture, shortened
from simmel.views.timelines import timeline, timeline_of

_COLUMNS, _MOST_CHARTS = 4, 16


def posterior_figure(subject: Subject, parts: Mapping[str, tuple[Estimate, Quantity]]) -> Figure:
    quantities = [quantity for _, quantity in parts.values()]
    if size := diagram_size(subject.kind, quantities):
        return diagram_figure(
            subject, size, lambda axes: [Panel(axes[0], quantities[0], parts=[*parts.values()])], [""]
        )[0]
    shown, drawer = list(parts)[:_MOST_CHARTS], subject.drawer
    columns = math.ceil(len(shown) / math.ceil(len(shown) / _COLUMNS))
    heights = [4.0] * bool(drawer) + [2.0 if hasattr(quantities[0], "timeline") else 1.6] * math.ceil(
        len(shown) / columns
    )
    cut = f" (the first {len(shown)} of {len(parts):,})" if len(shown) < len(parts) else ""
    figure = picture(subject.title + cut, max(8, 2.8 * columns), 0.6 + sum(heights))
    grid = figure.add_gridspec(len(heights), columns, height_ratios=heights)
    artists: list[Artist] = []
    if drawer:
        world = Panel(figure.add_subplot(grid[0, :]), quantities[0], parts=[*parts.values()])
        artists += drawer(subject, [world])
    for place, name in enumerate(shown, start=columns * bool(drawer)):
        axes = figure.add_subplot(grid[divmod(place, columns)])
        if rows := timeline_of(parts[name][1], subject.sampling):
            timeline(axes, name, rows)
            continue
        found, quantity = parts[name]
        artists += charts.distribution(axes, found, lambda v: Key(v, BLUE), None, getattr(quantity, "prior", None))
        interval = found.credible_interval
        heading(axes, shortened(name, 20) + (f": {interval[0]:.3g} to {interval[1]:.3g}" if interval else ""))
    legend(figure, artists)
    return figure
