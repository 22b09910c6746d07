"""The picture of all the studies: each fit beside the published one and the noise ceiling."""

from collections.abc import Mapping
from typing import Any

from matplotlib.figure import Figure

from simmel.views.style import BLUE, FAINT, GREY, LITERAL, ORANGE, bare, legend, picture

_MARKS: dict[str, dict[str, Any]] = {
    "noise_ceiling": {"label": "noise ceiling", "marker": "|", "color": GREY, "ms": 10, "mew": 2},
    "published_r": {"label": "published", "marker": "o", "mfc": "white", "mec": ORANGE, "mew": 1.5, "ms": 7},
    "r": {"label": "Simmel", "marker": "o", "color": BLUE, "ms": 4},
}


def survey_figure(measures: Mapping[str, Mapping[str, Any]]) -> Figure:
    """Only comparisons with people's answers are drawn."""
    shown = {name: fit for name, fit in measures.items() if fit["against"] == "people" and fit["r"] is not None}
    figure = picture("Correlation with people", 9, 1 + 0.22 * len(shown))
    axes = figure.subplots()
    for key, style in _MARKS.items():
        marks = [(fit[key], row) for row, fit in enumerate(shown.values()) if fit[key] is not None]
        axes.plot([r for r, _ in marks], [row for _, row in marks], linestyle="none", clip_on=False, **style)
    axes.set_yticks(range(len(shown)), list(shown), **LITERAL)
    axes.set(xlim=(None, 1), ylim=(len(shown) or 1, -1), axisbelow=True)
    axes.grid(color=FAINT, linewidth=0.5)
    bare(axes)
    legend(figure, list(axes.lines))
    return figure
