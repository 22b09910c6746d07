"""Where the walls let each body go, beside what each way of answering promises."""

from collections.abc import Mapping, Sequence
from typing import Any

import shapely
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from shapely.plotting import patch_from_polygon

from simmel.physics.world import World
from simmel.views.charts import Bar, bars
from simmel.views.scenes.canvas import SHADOW, Canvas
from simmel.views.scenes.framing import frame
from simmel.views.scenes.painter import Painter, starting_solids
from simmel.views.scenes.runs import actual_run
from simmel.views.style import BLUE, GREY, heading, legend, picture

_REACH: dict[str, Any] = {"facecolor": BLUE, "alpha": 0.13, "linewidth": 0}


def strategy_figure(title: str, world: World, spaces: Sequence[Any], values: Mapping[str, float]) -> Figure:
    figure, solids, run = picture(title, 9.5, 3.8), starting_solids(world), actual_run(world)
    left, right = figure.subplots(1, 2, width_ratios=(2, 1))
    canvas = Canvas(left, frame([solids], [run], solids.blocks()), solids.scene.dimension, ticks=False)
    entries = list(Painter(canvas, world, solids, solids.blocks()).happened(run))
    if spaces:
        within: Any = shapely.union_all(spaces)
        left.add_patch(patch_from_polygon(within, zorder=SHADOW, **_REACH))
        entries.append(Patch(label="where the centre can get to", **_REACH))
    best = max(values.values())
    bars(right, [Bar(name, value, (0, 0), BLUE if value == best else GREY) for name, value in values.items()], 1, ".3f")
    heading(right, "Expected accuracy less cost")
    legend(figure, entries)
    return figure
