"""The picture of a plan: the loss over the actions, and the world after the best one."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure
from numpy.typing import NDArray

from simmel.core.errors import located
from simmel.core.estimates import Estimate
from simmel.core.model import Quantity
from simmel.views import charts
from simmel.views.drawers import Key, Panel, Subject, diagram_size
from simmel.views.queries.answers import diagram_figure
from simmel.views.style import (
    BLUE,
    GREY,
    INK,
    ORANGE,
    SLATE,
    color_scale,
    heading,
    legend,
    picture,
    ruled,
)

Reals = NDArray[np.float64]

_SHADES = LinearSegmentedColormap.from_list("loss", ["#8e4585", "#e0aab4", "#f6efdc"])
_PIXELS = 140
_BEST: dict[str, Any] = {"marker": "*", "ms": 13, "mfc": "white", "mec": INK, "ls": "none", "zorder": 20}
_TRIAL: dict[str, Any] = {"marker": "D", "ms": 5, "mfc": ORANGE, "mec": INK, "mew": 0.6, "ls": "none", "zorder": 19}


class Option(NamedTuple):
    label: str
    loss: float
    error: float


class Sites(NamedTuple):
    """Places in the ranges, a row each, with their expected losses and standard errors."""

    places: Reals
    losses: Reals
    errors: Reals


class Landscape(NamedTuple):
    """The loss over one range or two. `bounds` has their low ends, then their high ones.

    After real `trials` there is a `belief` about reality. With `in_scene`, the ranges are a position.
    """

    names: Sequence[str]
    bounds: Reals
    best: Reals
    tried: Sites
    illegal: Reals
    belief: Sites | None
    trials: Sites | None
    in_scene: bool


def plan_figure(
    subject: Subject, options: Sequence[Option], landscape: Landscape | None, found: Estimate, quantity: Quantity
) -> Figure:
    """`found` and `quantity` are the loss after the best action, which is the first of the options."""
    height = 3.2 if landscape else 0.9 + 0.26 * len(options)
    if subject.drawer and (size := diagram_size(subject.kind, [quantity])):
        figure, chart = diagram_figure(subject, size, lambda axes: [Panel(axes[0], quantity)], [""], height)
        assert chart is not None
        _losses(chart, options, landscape)
        return figure
    if not subject.drawer:
        figure = picture(subject.title, 7, height + 0.4)
        legend(figure, _losses(figure.subplots(), options, landscape))
        return figure
    if landscape and landscape.in_scene:
        figure = picture(subject.title, 8, 5.8)
        artists = _world(world := figure.subplots(), subject, found, quantity)
        corners = np.vstack([np.transpose([world.get_xlim(), world.get_ylim()]), landscape.bounds])
        legend(figure, [*_map(world, landscape), *artists])
        world.set(xlim=(corners[:, 0].min(), corners[:, 0].max()), ylim=(corners[:, 1].min(), corners[:, 1].max()))
        return figure
    figure = picture(subject.title, 10.5, 4.4)
    left, right = figure.subfigures(1, 2, squeeze=False)[0]  # so that long labels do not squeeze the world
    grid = left.add_gridspec(3, height_ratios=(1, 2 + len(options), 1))
    marks = _losses(left.add_subplot(grid[:] if landscape else grid[1]), options, landscape)
    legend(figure, [*marks, *_world(right.subplots(), subject, found, quantity)])
    return figure


def _world(axes: Axes, subject: Subject, found: Estimate, quantity: Quantity) -> Sequence[Artist]:
    assert subject.drawer
    heading(axes, "After the best action")
    with located(subject.source):
        return subject.drawer(subject, [Panel(axes, quantity, lambda value: _key(found, value))])


def _key(found: Estimate, value: str) -> Key:
    if found.mean is not None:
        return Key("samples", BLUE)
    return Key("loss", ORANGE) if value == "true" else Key("no loss", BLUE)


def _losses(axes: Axes, options: Sequence[Option], landscape: Landscape | None) -> list[Artist]:
    if landscape is None:
        rows = [charts.Bar.measured(*option, SLATE if place else BLUE) for place, option in enumerate(options)]
        charts.bars(axes, rows, None, ".3g", 34)
        heading(axes, "Expected loss" + ", ± 2 standard errors" * any(own.error for own in options))
        return []
    ruled(axes, "Expected loss", *landscape.names)
    return _map(axes, landscape) if len(landscape.names) == 2 else _curve(axes, landscape, options[0])


def _curve(axes: Axes, landscape: Landscape, best: Option) -> list[Artist]:
    artists = _line(axes, landscape.tried, SLATE if landscape.belief else BLUE, "simulated")
    if landscape.belief and landscape.trials:
        artists += _line(axes, landscape.belief, BLUE, "expected in reality")
        artists += axes.plot(landscape.trials.places, landscape.trials.losses, label="real trial", **_TRIAL)
    if len(illegal := landscape.illegal):
        style: dict[str, Any] = {"color": GREY, "transform": axes.get_xaxis_transform(), "label": "illegal"}
        artists += axes.plot(illegal, 0 * illegal + 0.02, "|", **style)
    axes.set_xlim(*landscape.bounds[:, 0])
    return [*artists, *axes.plot(landscape.best, best.loss, label="best", clip_on=False, **_BEST)]


def _line(axes: Axes, sites: Sites, color: str, label: str) -> list[Artist]:
    order = sites.places[:, 0].argsort()
    places, losses, errors = sites.places[order, 0], sites.losses[order], sites.errors[order]
    axes.fill_between(places, losses - 2 * errors, losses + 2 * errors, color=color, alpha=0.15, linewidth=0)
    return list(axes.plot(places, losses, color=color, lw=1.3, label=label + ", ± 2 errors" * bool(errors.any())))


def _map(axes: Axes, landscape: Landscape) -> list[Artist]:
    """Each spot has the loss of the nearest action tried, and is blank if that is illegal."""
    from scipy.spatial import KDTree

    sites, (low, high) = landscape.belief or landscape.tried, landscape.bounds
    shares = (np.vstack([sites.places, landscape.illegal]) - low) / (high - low)
    losses = np.append(sites.losses, np.full(len(landscape.illegal), np.nan))
    spots = np.stack(np.meshgrid(*[(np.arange(_PIXELS) + 0.5) / _PIXELS] * 2), axis=-1)
    extent, aspect = (low[0], high[0], low[1], high[1]), "equal" if landscape.in_scene else "auto"
    style: dict[str, Any] = {"origin": "lower", "extent": extent, "aspect": aspect, "zorder": 0.5}
    image = axes.imshow(losses[KDTree(shares).query(spots)[1]], _SHADES, **style)
    color_scale(axes, image, "expected loss, if placed here" * landscape.in_scene)
    trials = axes.plot(*landscape.trials.places.T, label="real trial", **_TRIAL) if landscape.trials else []
    return [*trials, *axes.plot(*landscape.best[:, None], label="best", clip_on=False, **_BEST)]
