"""The picture of each kind of answer. The bars are drawn here, and the worlds by the model kind's drawer."""

import math
from collections.abc import Callable, Mapping, Sequence

from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from simmel.core.errors import located
from simmel.core.estimates import Estimate, ExactRows
from simmel.core.model import Quantity
from simmel.views import charts
from simmel.views.charts import Bar
from simmel.views.drawers import MOST_IN_DIAGRAM, Key, Panel, Subject, diagram_size, is_direction, world_height
from simmel.views.histograms import compass, mean_interval
from simmel.views.style import (
    BLUE,
    DARK_SLATE,
    FAINT,
    INK,
    ORANGE,
    PALETTE,
    SLATE,
    heading,
    labelled,
    legend,
    picture,
    shortened,
)
from simmel.views.timelines import timeline, timeline_of

Measures = Mapping[str, Mapping[str, tuple[float, float]]]
"""Candidate -> each aspect, and "score" -> its value and standard error."""

_MOST_CANDIDATES = 7
_LARGE_DIAGRAM, _MOST_LARGE = 25, 3
"""Diagrams of more square inches than this are drawn for only so many candidates."""
_MOST_COLUMNS = 4
_ROW_LETTERS = 56
_WIDEST = 18
_SLACK = 0.25
"""Inches around a diagram, so that the layout never has to shrink it under its own text."""


def prediction_figure(
    subject: Subject, found: Estimate, quantity: Quantity, actual: tuple[Estimate, Quantity] | None = None
) -> Figure:
    """A distribution beside the world that it comes from. `actual` is what a counterfactual is set against."""
    was, as_it_was = actual or (None, None)
    key = _key(subject.target, found, was)
    if size := diagram_size(subject.kind, [quantity, as_it_was] if as_it_was else [quantity]):
        return _diagram_prediction(subject, size, (found, quantity), actual)
    if rows := timeline_of(quantity, subject.sampling):
        return _timeline_figure(subject, rows, found, quantity, key)
    if not subject.drawer:
        figure = picture(subject.title, 6, 3)
        legend(figure, charts.distribution(figure.subplots(), found, key, was))
        return figure
    height = max(
        world_height(subject, quantity, 5.2, 4), 1.5 + 0.2 * min(len(found.distribution) or 9, charts.MOST_BARS)
    )
    figure = picture(subject.title, 9, min(4.4, height + 0.4))
    prior = getattr(quantity, "prior", None)
    polar = not prior and is_direction(subject, quantity)
    grid = figure.add_gridspec(3, 2, width_ratios=(5, 3), height_ratios=(1, 60 if polar or height < 4 else 4, 1))
    world, chart = figure.add_subplot(grid[:, 0]), figure.add_subplot(grid[1, 1], polar=polar)
    artists = _worlds(subject, [Panel(world, quantity, key, as_it_was)])
    marks = compass(chart, found, was) if polar else charts.distribution(chart, found, key, was, prior)
    legend(figure, [*artists, *marks])
    return figure


def _timeline_figure(
    subject: Subject, rows: ExactRows, found: Estimate, quantity: Quantity, key: Callable[[str], Key]
) -> Figure:
    """The posterior over time, above the one at the end, and beside the world if there is one."""
    widths = (5.3, 4.3) if subject.drawer else (6,)
    figure = picture(subject.title, sum(widths), 4.6)
    *world, side = figure.subfigures(1, len(widths), squeeze=False, width_ratios=widths)[0]
    top, bottom = side.subplots(2, height_ratios=(3, 1 + 0.15 * min(len(found.distribution), charts.MOST_BARS)))
    artists = _worlds(subject, [Panel(part.subplots(), quantity, key) for part in world])
    legend(figure, [*artists, *timeline(top, subject.target, rows), *charts.distribution(bottom, found, key, None)])
    return figure


def diagram_figure(
    subject: Subject,
    size: tuple[float, float],
    panels: Callable[[list[Axes]], Sequence[Panel]],
    headings: Sequence[str],
    chart_height: float = 0,
) -> tuple[Figure, Axes | None]:
    """Diagrams side by side, one for each heading, and room for a chart under them if it is given a height."""
    heights = [size[1] + _SLACK + 0.25 * any(headings), *[chart_height] * bool(chart_height)]
    figure = picture(subject.title, max(6.6, (size[0] + 2 * _SLACK) * len(headings)), sum(heights) + 0.45)
    parts = figure.subfigures(len(heights), squeeze=False, height_ratios=heights)[:, 0]
    worlds = list(parts[0].subplots(1, len(headings), squeeze=False)[0])
    for axes, text in zip(worlds, headings, strict=True):
        heading(axes, text)
    legend(figure, _worlds(subject, panels(worlds)))
    return figure, parts[1].subplots() if chart_height else None


def _diagram_prediction(
    subject: Subject,
    size: tuple[float, float],
    answer: tuple[Estimate, Quantity],
    actual: tuple[Estimate, Quantity] | None,
) -> Figure:
    """The target gets a chart only if the diagram cannot show all of it: it has many values, or is several things."""
    found, quantity = answer

    def panels(axes: list[Axes]) -> list[Panel]:
        if actual is None:
            return [Panel(axes[0], quantity)]
        return [Panel(axes[0], actual[1]), Panel(axes[1], quantity, actual=actual[1])]

    count = len(found.distribution)
    charted = count > MOST_IN_DIAGRAM or any(", " in value for value in found.distribution)
    headings = ["What happened", "What would have happened"] if actual else [""]
    figure, chart = diagram_figure(
        subject, size, panels, headings, charted * (0.8 + 0.2 * min(count, charts.MOST_BARS))
    )
    if chart:
        charts.distribution(chart, found, lambda value: Key(value, BLUE), None)
    return figure


def _key(target: str, found: Estimate, actual: Estimate | None) -> Callable[[str], Key]:
    """Tell samples apart by whether the outcome changed, if the actual one is certain, or else by their value."""
    if actual and (outcome := _certain(actual)):
        return lambda value: Key("same outcome", BLUE) if value == outcome else Key("outcome changes", ORANGE)
    name = shortened(target)
    colors = dict(zip(found.distribution, PALETTE, strict=False)) if len(found.distribution) <= len(PALETTE) else {}
    return lambda value: Key(f"{name}: {value}", colors[value]) if value in colors else Key("samples", BLUE)


def _certain(found: Estimate) -> str | None:
    return next((value for value, p in found.distribution.items() if math.isclose(p, 1, rel_tol=1e-12)), None)


def _worlds(subject: Subject, panels: Sequence[Panel]) -> Sequence[Artist]:
    drawer = subject.drawer
    with located(subject.source):
        return drawer(subject, panels) if drawer else []


def rows_figure(title: str, labels: Sequence[str], estimates: Sequence[Estimate]) -> Figure:
    """An answer for each row of evidence. Only the rows that have labels are drawn."""
    shown = list(zip(labels, estimates, strict=False))
    figure = picture(title, 8, 1.1 + 0.28 * len(shown))
    axes = figure.subplots()
    values = list(dict.fromkeys(value for _, found in shown for value in found.distribution))
    if set(values) <= {"true", "false"} and values:
        rows = [Bar(name, found.distribution.get("true", 0), found.interval("true"), BLUE) for name, found in shown]
        charts.bars(axes, rows, 1, ".3f", _ROW_LETTERS)
        heading(axes, "Probability that it is true")
    elif all(found.mean is not None for _, found in shown):
        rows = [Bar(name, found.mean or 0, mean_interval(found), BLUE) for name, found in shown]
        charts.bars(axes, rows, None, ".4g", _ROW_LETTERS)
        heading(axes, "Mean")
    else:
        legend(figure, _stacks(axes, shown, values))
        heading(axes, "Probability of each value")
    cut = f"The first {len(shown)} of {len(estimates):,} rows. " if len(shown) < len(estimates) else ""
    whiskers = "Whiskers are 95% intervals." if axes.lines else ""
    labelled(axes, cut + whiskers)
    return figure


def _stacks(axes: Axes, rows: Sequence[tuple[str, Estimate]], values: Sequence[str]) -> list[Artist]:
    """A bar for each row, split among the values. Those that get no colour are left as one grey remainder."""
    totals = {value: sum(found.distribution.get(value, 0) for _, found in rows) for value in values}
    colors = dict(zip(charts.greatest(values, totals.__getitem__, len(PALETTE)), PALETTE, strict=False))
    charts.bars(axes, [Bar(name, 1, (1, 1), FAINT) for name, _ in rows], 1, None, _ROW_LETTERS)
    left = [0.0] * len(rows)
    for value, color in colors.items():
        shares = [found.distribution.get(value, 0) for _, found in rows]
        axes.barh(range(len(rows)), shares, charts.thickness(len(rows)), left, color=color)
        left = [start + share for start, share in zip(left, shares, strict=True)]
    rest = {"other values": FAINT} if len(colors) < len(values) else {}
    return [Patch(color=color, label=value) for value, color in (colors | rest).items()]


def explanation_figure(
    subject: Subject, measures: Measures, outcome: Estimate, without: Callable[[str | None], Quantity]
) -> Figure:
    """The actual world over the scores, and the world without each candidate over that candidate's aspects."""
    shown = _strongest(measures, _MOST_CANDIDATES)
    drawn = subject.drawer is not None
    size = diagram_size(subject.kind, [without(cause) for cause in (None, *shown)]) if drawn else None
    if size and size[0] * size[1] > _LARGE_DIAGRAM:
        shown = _strongest(measures, _MOST_LARGE)
    world = (max(3.2, size[0] + 2 * _SLACK), size[1] + 2 * _SLACK + 0.1) if size else (3.7, 2.8)
    figure, cells = _cells(subject.title, 1 + len(shown), world, drawn=drawn, tall=len(measures) > 6)
    _scores(cells[0][-1], measures)
    for cell, cause in zip(cells[1:], shown, strict=True):
        aspects = [
            Bar.measured(name, *measure, SLATE, 1) for name, measure in measures[cause].items() if name != "score"
        ]
        charts.bars(cell[-1], aspects, 1, ".2f")
        heading(cell[-1], f"Aspects of {cause}")
    artists: list[Artist] = []
    if drawn:
        actual, key = without(None), _key(subject.target, outcome, outcome)
        panels = [Panel(cell[0], without(cause), key, actual) for cell, cause in zip(cells[1:], shown, strict=True)]
        for cell, title in zip(cells, ["What happened", *(f"Without {cause}" for cause in shown)], strict=True):
            heading(cell[0], title)
        artists += _worlds(subject, [Panel(cells[0][0], actual), *panels])
    if any(cell[-1].lines for cell in cells):
        artists.append(Line2D([], [], color=INK, linewidth=1, label="± 2 standard errors"))
    legend(figure, artists)
    if len(measures) > _MOST_CANDIDATES:
        labelled(cells[0][-1], f"The top {_MOST_CANDIDATES} of {len(measures)} candidates")
    return figure


def _strongest(measures: Measures, most: int) -> list[str]:
    return charts.greatest(list(measures), lambda cause: measures[cause]["score"][0], most)


def _scores(axes: Axes, measures: Measures) -> None:
    shown = _strongest(measures, _MOST_CANDIDATES)
    charts.bars(axes, [Bar.measured(cause, *measures[cause]["score"], DARK_SLATE, 100) for cause in shown], 100, ".0f")
    heading(axes, "Causal score")


def _cells(
    title: str, count: int, world: tuple[float, float], *, drawn: bool, tall: bool
) -> tuple[Figure, list[list[Axes]]]:
    """A grid of cells, each of them a chart with, if worlds are drawn, a world of that size above it."""
    bands = math.ceil(count / max(2, min(_MOST_COLUMNS, _WIDEST // world[0])))
    columns, chart = math.ceil(count / bands), 2.0 if tall else 1.65
    heights = [world[1], chart] if drawn else [chart + 0.2]
    figure = picture(title, world[0] * columns, sum(heights) * bands + 0.35)
    # Each axes has a subfigure to itself, so that a chart's labels do not squeeze the world above it.
    parts = figure.subfigures(len(heights) * bands, columns, squeeze=False, height_ratios=heights * bands)
    places = (divmod(cell, columns) for cell in range(count))
    rows = range(len(heights))
    return figure, [[parts[band * len(rows) + row, column].subplots() for row in rows] for band, column in places]


def almost_figure(subject: Subject, actual: Quantity, flipped: Quantity | None) -> Figure:
    """What happened, beside the nearest world in which it went the other way, if there is one."""
    if not subject.drawer:
        return picture(subject.title, 8, 0.1)
    figure = picture(subject.title, 9 if flipped else 6, 4.1 if flipped else 5)
    first, *others = figure.subplots(1, 2 if flipped else 1, squeeze=False)[0]
    panels = [Panel(first, actual)]
    heading(first, "What happened")
    if flipped:
        panels.append(Panel(others[0], flipped, lambda _: Key("outcome changes", ORANGE), actual))
        heading(others[0], "What almost happened")
    legend(figure, _worlds(subject, panels))
    return figure
