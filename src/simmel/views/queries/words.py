"""Pictures of causes put into words: the speaker's choices, and configurations of forces."""

import math
from collections.abc import Mapping

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from simmel.core.model import Forces
from simmel.views import charts
from simmel.views.style import BLUE, FAINT, GREY, INK, ORANGE, SMALL, heading, labelled, legend, picture

_MOST_PANELS, _COLUMNS = 12, 3
_ARROWS = {"the patient's own": BLUE, "the affector's": ORANGE, "resultant": INK}


def _panels(title: str, count: int, height: float) -> tuple[Figure, list[Axes]]:
    count = min(count, _MOST_PANELS)
    columns = min(count, _COLUMNS)
    rows = math.ceil(count / columns)
    figure = picture(title, max(6.0, 3.8 * columns), height * rows)
    return figure, [figure.add_subplot(rows, columns, place + 1) for place in range(count)]


def words_figure(title: str, choices: Mapping[str, Mapping[str, float]]) -> Figure:
    figure, panels = _panels(title, len(choices), 0.7 + 0.3 * max(map(len, choices.values())))
    for axes, (cause, choice) in zip(panels, choices.items(), strict=False):
        best = max(choice.values())
        charts.bars(axes, [charts.Bar(w, p, (p, p), BLUE if p == best else GREY) for w, p in choice.items()], 1, ".2f")
        heading(axes, f"P(word) for {cause}")
    return figure


def forces_figure(title: str, forces: Mapping[str, Forces | None], words: Mapping[str, str]) -> Figure:
    figure, panels = _panels(title, len(forces), 3.4)
    for axes, (cause, configuration) in zip(panels, forces.items(), strict=False):
        heading(axes, f"{cause}: {words[cause]}")
        axes.set(xlim=(-1.1, 1.1), ylim=(-1.1, 1.1), aspect="equal", xticks=[], yticks=[])
        axes.spines[:].set_color(FAINT)
        if configuration:
            _arrows(axes, configuration)
        else:
            axes.text(0, 0, "never reached the patient", ha="center", va="center", size=SMALL, color=GREY)
    legend(figure, [Line2D([], [], color=color, label=label) for label, color in _ARROWS.items()])
    return figure


def _arrows(axes: Axes, forces: Forces) -> None:
    """Seen from above in 3D. Arrows that coincide stay visible by their widths."""
    vectors = np.array([forces.own, forces.imparted, np.add(forces.own, forces.imparted)])[:, :2]
    vectors /= np.linalg.norm(vectors, axis=1).max() or 1
    for vector, color, width in zip(vectors, _ARROWS.values(), (0.05, 0.032, 0.01), strict=True):
        if np.linalg.norm(vector) > 0.02:
            axes.arrow(0, 0, *vector, width=width, length_includes_head=True, head_length=0.12, color=color, lw=0)
    axes.plot(0, 0, "o", ms=9, mfc="white", mec=INK)
    tendency = "was" if forces.tendency else "was not"
    labelled(axes, f"At {forces.time:.2f} s, {forces.patient} {tendency} headed for it")
