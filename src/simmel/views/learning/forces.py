"""The picture of learned laws of force: what was watched, and each level of the hierarchy."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from simmel.physics.engine.machine import Array
from simmel.physics.format.shapes import bounds
from simmel.physics.packing import Layout
from simmel.views.charts import Bar, bars
from simmel.views.scenes import scenery
from simmel.views.scenes.canvas import PATH, Canvas, Item
from simmel.views.scenes.solids import Solids
from simmel.views.style import (
    FAINT,
    GREY,
    INK,
    PALETTE,
    at_right,
    heading,
    legend,
    named_rows,
    picture,
)

_SORTS = dict(zip(("attraction", "repulsion", "pull", "roughness"), PALETTE, strict=False)) | {"none": FAINT}
_KINDS = ("#44aa99", "#aa4499", "#999933", "#6f63b8", "#cc6677", "#117733")


def forces_figure(
    layout: Layout,
    tracks: Sequence[tuple[str, Array]],
    exists: Mapping[str, float],
    laws: Mapping[str, Mapping[str, float]],
    strengths: Mapping[str, Mapping[str, Any]],
) -> Figure:
    rows = 0.6 + 0.24 * len(strengths)
    figure = picture("Laws of force", 9.5, 3.6 + rows)
    (watched, top), (middle, bottom) = figure.subplots(2, 2, height_ratios=[3, rows])
    _watched(watched, layout, tracks)
    bars(top, [Bar(sort, chance, (chance, chance), _SORTS[sort]) for sort, chance in exists.items()], 1, ".3f")
    top.set_box_aspect(0.45)
    heading(top, "Which sorts of force exist")
    legend(figure, [*_laws(middle, laws), _strengths(bottom, strengths)])
    return figure


def _watched(axes: Axes, layout: Layout, tracks: Sequence[tuple[str, Array]]) -> None:
    """A dot for each sighting, and each body where it was last seen."""
    solids, bodies, last = Solids(layout), layout.description.bodies, {name: places[-1] for name, places in tracks}
    points = np.vstack([*(bounds(layout.placed(name)) for name in layout.names), *(places for _, places in tracks)])
    margin = 2 * layout.smallest_size
    canvas = Canvas(axes, np.array([points.min(axis=0) - margin, points.max(axis=0) + margin]), 2, ticks=True)
    kinds = list(dict.fromkeys(bodies[name].kind or name for name in layout.movers))
    colors = {n: bodies[n].color or _KINDS[kinds.index(bodies[n].kind or n) % len(_KINDS)] for n in layout.movers}
    poses = {name: solids.start(name)._replace(centre=last.get(name, layout.centre(name))) for name in layout.movers}
    movers = [Item(name, solids.shape(name, pose), colors[name]) for name, pose in poses.items()]
    canvas.solids([*scenery.walls(solids, ()), *movers])
    list(scenery.places(canvas, solids, solids, ()))
    for name, places in tracks:
        axes.plot(*places.T, ".", ms=1.6, color=colors[name], zorder=PATH)
    heading(axes, "What was watched" if tracks else "The scene; nothing has been watched")


def _laws(axes: Axes, laws: Mapping[str, Mapping[str, float]]) -> list[Artist]:
    left = np.zeros(len(laws))
    for sort, color in _SORTS.items():
        shares = [chances.get(sort, 0) for chances in laws.values()]
        axes.barh(range(len(laws)), shares, 0.62, left, color=color, linewidth=0)
        left = left + shares
    axes.set(xlim=(0, 1), xticks=(0, 0.5, 1), xticklabels=("0", "0.5", "1"))
    named_rows(axes, list(laws), 28)
    heading(axes, "Where each is at work")
    return [Patch(color=color, label=sort) for sort, color in _SORTS.items()]


def _unit(name: str) -> str:
    """A pull and a roughness are both accelerations."""
    return name.partition("_")[0].replace("roughness", "pull")


def _strengths(axes: Axes, strengths: Mapping[str, Mapping[str, Any]]) -> Artist:
    """Their units differ, so each is drawn against the greatest value in its unit."""
    reach = {name: np.abs([*own["interval"], own["guess"]]).max() for name, own in strengths.items()}
    axes.axvline(0, color=FAINT, lw=1)
    for place, (name, own) in enumerate(strengths.items()):
        unit = max(size for other, size in reach.items() if _unit(other) == _unit(name)) or 1
        axes.plot(np.divide(own["interval"], unit), (place, place), color=INK, lw=1.4)
        axes.plot(own["mean"] / unit, place, "o", ms=3.5, color=INK)
        if not name.startswith("mass_"):
            axes.plot(own["guess"] / unit, place, "D", ms=5, mfc="none", mec=GREY)
        at_right(axes, place, f"{own['mean']:.3g}")
    axes.set(xlim=(-1.08, 1.08), xticks=[0])
    named_rows(axes, list(strengths), 28)
    heading(axes, "How strong, with 90% intervals")
    return axes.plot([], [], "D", ms=5, mfc="none", mec=GREY, label="from features alone")[0]
