"""The picture of all the studies: each fit beside the published one and the noise ceiling."""

from collections.abc import Mapping
from typing import Any

from matplotlib.figure import Figure

from simmel.views.style import BLUE, FAINT, GREY, INK, LITERAL, ORANGE, bare, legend, picture

_MARKS: dict[str, dict[str, Any]] = {
    "noise_ceiling": {"label": "noise ceiling", "marker": "|", "color": GREY, "ms": 10, "mew": 2},
    "published_r": {"label": "published", "marker": "o", "mfc": "white", "mec": ORANGE, "mew": 1.5, "ms": 7},
    "r": {"label": "Simmel", "marker": "o", "color": BLUE, "ms": 4},
}


def survey_figure(studies: Mapping[str, Mapping[str, Mapping[str, Any]]]) -> Figure:
    """A heading for each study, over its measures. Only comparisons with people's answers are drawn."""
    rows: list[tuple[str, Mapping[str, Any]]] = []
    for study, measures in studies.items():
        own = [(name, fit) for name, fit in measures.items() if fit["against"] == "people" and fit["r"] is not None]
        rows += [(study, {}), *own] if own else []
    figure = picture("Correlation with people", 8, 1.2 + 0.19 * len(rows))
    axes = figure.subplots()
    for key, style in _MARKS.items():
        marks = [(fit[key], row) for row, (_, fit) in enumerate(rows) if fit.get(key) is not None]
        axes.plot([r for r, _ in marks], [row for _, row in marks], linestyle="none", clip_on=False, **style)
    axes.set_yticks(range(len(rows)), [name for name, _ in rows], **LITERAL)
    axes.set(xlim=(None, 1), ylim=(len(rows) or 1, -1), axisbelow=True)
    axes.tick_params(labeltop=True)
    axes.grid(color=FAINT, linewidth=0.5)
    bare(axes)
    for tick, (_, fit) in zip(axes.yaxis.get_major_ticks(), rows, strict=False):
        tick.label1.set(weight="normal" if fit else "bold", color=GREY if fit else INK)
        tick.gridline.set_visible(bool(fit))
    legend(figure, list(axes.lines))
    return figure
