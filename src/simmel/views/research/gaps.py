"""How far an answer key is from the exact values, where the gaps are too small for a scatter plot to show."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.figure import Figure

from simmel.views.style import BLUE, GREY, INK, LITERAL, ORANGE, SMALL, legend, picture


def gaps_figure(title: str, gaps: Mapping[str, Sequence[float]], tolerance: float) -> Figure:
    """A strip of dots for each kind of question."""
    figure = picture(title, 8, 1 + 0.45 * len(gaps))
    axes, labels = figure.add_subplot(), []
    for place, (name, values) in enumerate(gaps.items()):
        x, y = np.array(values), place + np.linspace(-0.25, 0.25, len(values))
        agrees = np.abs(x) <= tolerance
        axes.plot(x[agrees], y[agrees], ".", color=BLUE, label="agrees")
        axes.plot(x[~agrees], y[~agrees], ".", color=ORANGE, label="differs")
        labels.append(f"{name} ({agrees.sum()} of {len(x)} agree)")
    axes.set_yticks(range(len(gaps)), labels, **LITERAL)
    axes.set_ylim(len(gaps) - 0.5, -0.5)
    axes.set_xlabel("answer key minus exact value", size=SMALL, color=INK)
    axes.tick_params(length=0, labelsize=SMALL, labelcolor=INK)
    axes.spines[["top", "right", "left"]].set_visible(False)
    axes.spines["bottom"].set_color(GREY)
    legend(figure, axes.get_legend_handles_labels()[0])
    return figure
