"""Pictures about agents with bodies: their goals over time, and what each goal costs."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from simmel.physics.engine.machine import Array
from simmel.physics.world import World
from simmel.views import charts
from simmel.views.films.scenes import Actors
from simmel.views.scenes import scenery
from simmel.views.scenes.canvas import Canvas
from simmel.views.scenes.framing import frame
from simmel.views.scenes.runs import Run
from simmel.views.scenes.solids import Solids
from simmel.views.style import (
    BLUE,
    FAINT,
    INK,
    PALETTE,
    SMALL,
    labelled,
    picture,
    ruled,
    shortened,
    side_legend,
)

Lines = tuple[Sequence[str], Array, Array]
"""An agent's goals, some times, and the probability of each goal at each."""


def intentions_figure(title: str, world: World, places: Mapping[str, Array], agents: Mapping[str, Lines]) -> Figure:
    """The paths that were watched, given as x + iy, beside each agent's goals over time."""
    paths = {name: np.column_stack([own.real, own.imag]) for name, own in sorted(places.items())}
    figure = picture(title, 11, max(3.6, 1.45 * len(agents)))
    left, right = figure.subfigures(1, 2, squeeze=False, width_ratios=(1, 1.1))[0]
    view = frame([Solids(world.layout)], [Run(None, paths, set())], ())  # type: ignore[arg-type]
    canvas, actors, changes = Canvas(left.subplots(), view, 2, ticks=False), Actors(world), world.conditions.changes
    canvas.solids(walls := scenery.walls(actors.solids, changes.intervention.remove))
    scenery.landmarks(canvas, actors.solids, walls)
    list(scenery.places(canvas, actors.solids, Solids(changes.before.layout), changes.intervention.remove))
    for name, path in paths.items():
        canvas.path(path, actors.color(name), linewidth=1.1, alpha=0.8)
        canvas.arrowhead(path, actors.color(name))
        item = actors.item(name, actors.solids.start(name)._replace(centre=path[0]))
        canvas.solids([item])
        canvas.caption(name, path[:1] + np.array([0, world.layout.solids[name].extent]), INK)
    rows = right.subplots(len(agents), squeeze=False, sharex=True)[:, 0]
    for axes, (name, lines) in zip(rows, agents.items(), strict=True):
        _goals(axes, name, *lines)
    labelled(rows[-1], "seconds watched")
    return figure


def _goals(axes: Axes, name: str, goals: Sequence[str], times: Array, shares: Array) -> None:
    """The goals that are likeliest at some time get a colour and a name, and the rest are grey."""
    named = np.sort(np.argsort(-shares.max(axis=0), kind="stable")[: len(PALETTE)])
    axes.plot(times, shares, color=FAINT, lw=0.8, clip_on=False)
    widths = np.linspace(2.6, 1.2, len(named))  # so that a line shows from under another
    styles = zip(named, PALETTE, widths, strict=False)
    lines = [axes.plot(times, shares[:, i], color=color, lw=width, clip_on=False)[0] for i, color, width in styles]
    side_legend(axes, {goals[index]: line for index, line in zip(named, lines, strict=True)})
    axes.set(xlim=(0, times[-1]), ylim=(0, 1), yticks=(0, 0.5, 1), yticklabels=("0", "0.5", "1"))
    ruled(axes, f"P(goal of {shortened(name)})")


def efforts_figure(title: str, efforts: Mapping[str, float | None]) -> Figure:
    figure = picture(title, 7, 0.9 + 0.3 * len(efforts))
    rows = [charts.Bar(name, effort or 0, (0, 0), BLUE) for name, effort in efforts.items()]
    charts.bars(axes := figure.subplots(), rows, None, None, 44)
    for place, effort in enumerate(efforts.values()):
        text = "no plan" if effort is None else f"{effort:.4g}"
        axes.annotate(text, (effort or 0, place), (5, 0), textcoords="offset points", va="center", size=SMALL)
    axes.set_xlim(0, 1.1 * max(row.value for row in rows) or 1)
    labelled(axes, "impulse")
    return figure
