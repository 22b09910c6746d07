"""The drawer for scenes: what happened, and clouds of what might."""

from collections.abc import Sequence
from typing import cast

from matplotlib.artist import Artist
from matplotlib.figure import Figure

from simmel.physics.readings import Reading
from simmel.physics.rollouts import Rollouts
from simmel.physics.tracks import Tracks
from simmel.physics.world import World
from simmel.views.canvas import Canvas
from simmel.views.drawers import Key, Panel, Subject
from simmel.views.framing import frame
from simmel.views.painter import Painter, starting_solids
from simmel.views.runs import Run, actual_run, cloud, run_of
from simmel.views.style import BLUE, legend, picture


def draw(subject: Subject, panels: Sequence[Panel]) -> list[Artist]:
    """Draw each panel's world, all in one frame."""
    quantities = [cast(Rollouts, panel.quantity) for panel in panels]
    worlds = [starting_solids(quantity.world) for quantity in quantities]
    scene, named = worlds[0].scene, _named(subject, panels[0])
    panels = [panel._replace(key=_possible) if panel.parts and not panel.key else panel for panel in panels]
    blocks = worlds[0].blocks() - {name for name in named if worlds[0].is_round(name)}
    as_it_was = next((panel.actual or panel.quantity for panel in panels if panel.actual or not panel.key), None)
    actual = actual_run(cast(Rollouts, as_it_was).world) if as_it_was else None
    clouds = [cloud(q, subject.sampling) if panel.key else [] for panel, q in zip(panels, quantities, strict=True)]
    view = frame(worlds, [*([actual] if actual else []), *(run for runs in clouds for run in runs)], blocks)
    artists: list[Artist] = []
    for panel, quantity, solids, runs in zip(panels, quantities, worlds, clouds, strict=True):
        canvas = Canvas(panel.axes, view, scene.dimension, ticks=scene.view is None)
        painter = Painter(canvas, quantity.world, solids, blocks, named)
        entries = painter.imagined(runs, panel.key, actual) if panel.key else painter.happened(cast(Run, actual))
        artists = [*entries, *artists]
    return artists


def _named(subject: Subject, panel: Panel) -> list[str]:
    """The movable bodies that the target is about. An answer about several things singles out none."""
    stage = cast(Rollouts, panel.quantity).world.stage
    if panel.parts:
        return []
    asked = Reading.of(subject.target, stage, at_start=True).expressions
    return [name for own in asked for name in stage.outcomes.things_in(own) if name in stage.layout.movers]


def _possible(_value: str) -> Key:
    return Key("runs that fit the evidence", BLUE)


def clip_figure(title: str, world: World, track: Tracks) -> Figure:
    """One run of a scene."""
    figure, run, solids = picture(title, 6.4, 5.2), run_of(world, track), starting_solids(world)
    blocks = solids.blocks()
    canvas = Canvas(figure.subplots(), frame([solids], [run], blocks), solids.scene.dimension, ticks=True)
    legend(figure, list(Painter(canvas, world, solids, blocks).happened(run)))
    return figure
