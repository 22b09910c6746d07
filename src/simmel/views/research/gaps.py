"""How far an answer key is from the exact values, where the gaps are too small for a scatter plot to show."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.figure import Figure

from simmel.views.style import BLUE, GREY, ORANGE, labelled, legend, named_rows, picture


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
    named_rows(axes, labels, 48)
    labelled(axes, "answer key minus exact value")
    axes.spines["bottom"].set(visible=True, color=GREY)
    legend(figure)
    return figure
