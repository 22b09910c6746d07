"""The picture of a design: the stimuli that were found, and where they lie among all the candidates."""

import math
from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from simmel.core.interventions import NOTHING
from simmel.core.model import Model
from simmel.minds.agent import Agent
from simmel.physics.interventions.changes import Changes
from simmel.physics.scene import Scene
from simmel.views.maps.floor import Floor
from simmel.views.scenes.canvas import Canvas
from simmel.views.scenes.framing import frame
from simmel.views.scenes.painter import Painter
from simmel.views.scenes.runs import actual_run
from simmel.views.scenes.solids import Solids
from simmel.views.style import BLUE, FAINT, INK, bare, heading, labelled, picture

_MOST_SHOWN, _COLUMNS = 12, 4


def design_figure(
    title: str, models: Mapping[str, Model], goal: str | None, chosen: Mapping[str, float], scores: Sequence[float]
) -> Figure:
    shown = [item for item, model in models.items() if isinstance(model, Scene | Agent)][:_MOST_SHOWN]
    heights = [2.4] * math.ceil(len(shown) / _COLUMNS) + [1.7] * bool(scores) or [1.0]
    figure = picture(title, 2.9 * _COLUMNS, sum(heights))
    grid = figure.add_gridspec(len(heights), _COLUMNS, height_ratios=heights)
    for place, item in enumerate(shown):
        heading(
            axes := figure.add_subplot(grid[divmod(place, _COLUMNS)]),
            item + f": {chosen.get(item, 0):.2f}" * bool(goal),
        )
        if isinstance(model := models[item], Scene):
            _scene(axes, model)
        elif isinstance(model, Agent):
            _map(axes, model)
    if scores:
        heading(axes := figure.add_subplot(grid[-1, :]), f"Passed and chosen, by {goal}")
        axes.hist(scores, 40, color=FAINT)
        axes.plot(list(chosen.values()), np.zeros(len(chosen)), "^", color=BLUE, ms=8, clip_on=False)
        labelled(axes, up="candidates")
        bare(axes)
    return figure


def _scene(axes: Axes, scene: Scene) -> None:
    world = scene.future(Changes(scene.stage, NOTHING), (), noise=False)
    solids, run = Solids(world.layout), actual_run(world)
    canvas = Canvas(axes, frame([solids], [run], blocks := solids.blocks()), solids.scene.dimension, ticks=False)
    list(Painter(canvas, world, solids, blocks).happened(run))


def _map(axes: Axes, agent: Agent) -> None:
    if (grid := agent.variant.setting.grid) is not None:
        floor, worlds = Floor(axes, grid.map), list(range(len(grid.map.worlds)))
        floor.ground(worlds)
        floor.names(worlds, {}, [])
        if agent.path:
            floor.path(agent.replay().cells, INK, "")
        axes.set(xticks=[], yticks=[])
