"""Pictures of scenes with liquids: where they start, how they flow and where they end."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple, cast

import numpy as np
import shapely
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.collections import EllipseCollection
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from simmel.core.model import Sampling
from simmel.physics.engine.machine import Array
from simmel.physics.format.shapes import Piece
from simmel.physics.particles.samples import Leg, Sample
from simmel.physics.particles.world import LiquidWorld
from simmel.views.drawers import Panel, Subject
from simmel.views.scenes import scenery
from simmel.views.scenes.canvas import BODY, PATH, Canvas, Item
from simmel.views.scenes.clouds import SceneQuantity, chosen, world_of
from simmel.views.scenes.framing import padded
from simmel.views.scenes.solids import Pose, Solids, extremes
from simmel.views.style import BLUE, GREY, heading, legend, picture

_LIQUIDS, _SAND, _MOVER = (BLUE, "#d99a1e", "#009e73", "#cc79a7"), "#b08d57", "#aa4499"
_RUNS, _FRAMES, _STREAKS, _MOMENTS, _MOST_NAMES = 5, 80, 40, 6, 12
_STRAYS = 0.02
"""At each side, this share of the particles may be outside the frame."""


class Shown(NamedTuple):
    """One run, and the target's value in it."""

    world: LiquidWorld
    sample: Sample
    film: Leg
    value: str = ""

    def color(self, name: str) -> str:
        liquids = self.sample.scene.liquids
        usual = _SAND if liquids[name].friction_angle else _LIQUIDS[list(liquids).index(name) % len(_LIQUIDS)]
        return liquids[name].color or usual

    def places(self, name: str) -> Array:
        """By frame, particle and axis."""
        return self.film.frames[:, :2, self.sample.members(name)].transpose(0, 2, 1)

    def shape(self, solids: Solids, name: str, frame: int) -> list[Piece]:
        x, y, angle, *_ = self.sample.poses[name][self.film.ticks[frame]]
        return solids.shape(name, Pose.of(np.array([x, y, 0, 0, np.degrees(angle)])))

    def bodies(self, frame: int) -> list[str]:
        return [name for name in self.sample.scene.bodies if self.sample.poses[name][self.film.ticks[frame], 3]]


def draw(subject: Subject, panels: Sequence[Panel]) -> list[Artist]:
    """Draw each panel's world, all in one frame."""
    runs = [_runs(panel, subject.sampling) for panel in panels]
    view, artists = frame_of([run for own in runs for run in own]), list[Artist]()
    for panel, own in zip(panels, runs, strict=True):
        canvas = Canvas(panel.axes, view, 2, ticks=own[0].sample.scene.view is None)
        artists += [*_setting(canvas, own[0], -1, named=True), *_beginning(canvas, own[0])]
        keys = [panel.key(run.value) if panel.key else None for run in own]
        for run, key in zip(own, keys, strict=True):
            for name in run.sample.liquids:
                color = key.color if key and run.value in ("true", "false") else run.color(name)
                label = key.label if key and run.value in ("true", "false") else f"{name} at the end"
                streaks = run.places(name)[:, :: 1 + run.places(name).shape[1] * len(own) // _STREAKS]
                canvas.cloud(streaks.transpose(1, 0, 2), [color], 0.2)
                artists.append(_dots(canvas, run, run.places(name)[-1], color, label, len(own) ** -0.7))
    several = max(map(len, runs))
    return artists + [Patch(visible=False, label=f"{several} runs overlaid")] * (several > 1)


def _runs(panel: Panel, sampling: Sampling) -> list[Shown]:
    quantity = cast(SceneQuantity, panel.quantity)
    picks = chosen(quantity, sampling, _RUNS) if panel.key or panel.parts else [(world_of(quantity), 0, "")]
    worlds = [(cast(LiquidWorld, world), index, value) for world, index, value in dict.fromkeys(picks)]
    return [Shown(world, *world.film(sampling.seed, index, _FRAMES), value) for world, index, value in worlds]


def frame_of(runs: Sequence[Shown]) -> Array:
    """The liquids as they start and the short bodies, with as much of the flow as stays near them."""
    scene, solids = runs[0].sample.scene, Solids(runs[0].world.layout)
    if scene.view:
        return np.array(scene.view)
    start = shapely.get_coordinates(list(runs[0].sample.basin.areas.values()))
    places = np.concatenate([start, *(run.film.frames[-1, :2].T for run in runs)])
    shapes = [extremes(run.shape(solids, name, at)) for run in runs for name in run.sample.poses for at in (0, -1)]
    reach = 6 * np.ptp(start, axis=0).max()
    action = np.concatenate([start, *(shape for shape in shapes if np.ptp(shape, axis=0).max() < 1.5 * reach)])
    everything, margin = np.concatenate([start, *shapes]), 0.3 * np.ptp(action, axis=0).max()
    low = np.maximum(everything.min(axis=0) - margin / 3, action.min(axis=0) - reach / 2)
    high = np.minimum(everything.max(axis=0) + margin, action.max(axis=0) + reach / 2)
    points = np.concatenate([action, np.clip(np.quantile(places, [_STRAYS, 1 - _STRAYS], axis=0), low, high)])
    return padded(np.array([points.min(axis=0), points.max(axis=0)]), grounded=scene.gravity[1] < 0)


def _setting(canvas: Canvas, run: Shown, frame: int, *, named: bool) -> Iterator[Artist]:
    """The bodies and regions in one frame of the run."""
    scene, changes, solids = run.sample.scene, run.world.conditions.changes, Solids(run.world.layout)
    items = [
        Item(
            name, run.shape(solids, name, frame), body.color or (scenery.WALL[2] if body.fixed else _MOVER), body.fixed
        )
        for name, body in scene.bodies.items()
        if name in run.bodies(frame)
    ]
    canvas.solids(items)
    for item in items if named and len(items) <= _MOST_NAMES else ():
        if canvas.within(corners := extremes(item.pieces)).all() and not canvas.inscribe(item, [item.name]):
            sloping = scene.bodies[item.name].box and scene.bodies[item.name].angle  # its top is in the liquid's way
            canvas.caption(
                item.name, corners.mean(axis=0)[None] if sloping else corners, GREY, -0.07 if sloping else 0.008
            )
    gone = [name for name in changes.intervention.remove if name not in run.bodies(frame)]
    yield from scenery.places(canvas, solids, Solids(changes.before.layout), gone)


def _beginning(canvas: Canvas, run: Shown) -> Iterator[Artist]:
    """Where the liquids and the bodies that move were at first."""
    layout = run.world.layout
    style: dict[str, Any] = {"facecolor": "none", "edgecolor": GREY, "linewidth": 0.6}
    for name in layout.movers + layout.scripted:
        canvas.outline(run.shape(Solids(layout), name, 0), zorder=BODY, **style)
    for name in run.sample.liquids:
        style = {"facecolor": (*to_rgb(run.color(name)), 0.18), "edgecolor": run.color(name), "linewidth": 0.6}
        canvas.area(run.sample.basin.areas[name], zorder=PATH, **style)
        yield Patch(label=f"{name} at the start", **style)


def _dots(canvas: Canvas, run: Shown, places: Array, color: str, label: str, opacity: float = 1) -> Artist:
    size = max(1.05 * run.sample.basin.spacing, 0.003 * canvas.size)
    dots = EllipseCollection(size, size, 0, units="xy", offsets=places, offset_transform=canvas.axes.transData)
    dots.set(facecolor=color, alpha=opacity, linewidth=0, zorder=PATH)
    canvas.axes.add_collection(dots, autolim=False)
    return Line2D([], [], color=color, marker="o", ms=5, linestyle="none", label=label)


def _moment(axes: Axes, view: Array, run: Shown, frame: int, *, named: bool = False) -> list[Artist]:
    canvas = Canvas(axes, view, 2, ticks=False)
    dots = [_dots(canvas, run, run.places(name)[frame], run.color(name), name) for name in run.sample.liquids]
    return [*dots, *_setting(canvas, run, frame, named=named)]


def storyboard(title: str, world: LiquidWorld, seed: int) -> Figure:
    """One run, at even times."""
    run = Shown(world, *world.film(seed, 0, _MOMENTS))
    width, height = np.ptp(view := frame_of([run]), axis=0)
    figure, artists = picture(title, 10, 1.2 + 6.4 * min(height / width, 1.2)), list[Artist]()
    for frame, (axes, tick) in enumerate(zip(figure.subplots(2, _MOMENTS // 2).flat, run.film.ticks, strict=False)):
        heading(axes, f"{tick * world.step:.3g} s")
        artists += _moment(axes, view, run, frame, named=not frame)
    legend(figure, artists)
    return figure
