"""Pictures of how trained networks did on held-out cases."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from simmel.views.style import BLUE, FAINT, GREY, INK, ORANGE, bare, heading, labelled, legend, picture

_LINES = {
    "constant_velocity": ("constant velocity", ORANGE, "-"),
    "network": ("network, with 2 standard errors", BLUE, "-"),
    "nudged": ("engine, nudged by 1% of a radius", GREY, "--"),
}


def horizon_figure(title: str, facts: Mapping[str, Any]) -> Figure:
    """Position error against horizon, with a panel for each number of discs."""
    figure = picture(title, 9, 3.6)
    panels = figure.subplots(1, len(facts["tests"]), sharey=True)
    for axes, test in zip(panels, facts["tests"], strict=True):
        for key, (label, color, style) in _LINES.items():
            axes.plot(test["times"], test[key], style, color=color, label=label)
        mean, margin = np.array(test["network"]), 2 * np.array(test["network_errors"])
        axes.fill_between(
            test["times"], np.maximum(mean - margin, mean / 4), mean + margin, color=BLUE, alpha=0.2, lw=0
        )
        axes.axhline(test["radius"], color=INK, lw=0.8, ls=":", label="one radius")
        axes.set(yscale="log", xlim=(0, test["times"][-1]))
        heading(axes, f"{test['bodies']} discs" + ", as in training" * (test["bodies"] == facts["bodies"]))
        _finish(axes, "horizon (s)")
    labelled(panels[0], up="mean position error")
    legend(figure, panels[0].lines)
    return figure


def savings_figure(title: str, costs: Sequence[tuple[float, float]]) -> Figure:
    """The simulations that each query took, without the network and with it."""
    figure = picture(title, 8, 3.6)
    axes, places = figure.subplots(), range(1, len(costs) + 1)
    plain, guided = np.array(sorted(costs)).reshape(-1, 2).T
    axes.vlines(places, guided, plain, color=FAINT, zorder=1)
    axes.plot(places, plain, "o", color=ORANGE, label="best plain sampler")
    axes.plot(places, guided, "o", color=BLUE, label="with the network")
    axes.set(yscale="log", xticks=[], ylim=(10 ** np.floor(np.log10(np.min(costs or 1000))), None))
    labelled(axes, up="simulations")
    _finish(axes, "held-out queries, from easy to hard")
    legend(figure, axes.lines)
    return figure


def _finish(axes: Axes, label: str) -> None:
    bare(axes)
    axes.grid(axis="y", color=FAINT, lw=0.6)
    axes.set_axisbelow(True)
    labelled(axes, label)
