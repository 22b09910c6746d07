"""Learned categories and laws."""

import textwrap
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure

from simmel.views.charts import Bar, bars
from simmel.views.style import BLUE, INK, LITERAL, ORANGE, SMALL, bare, heading, labelled, picture, shortened

_SHADES = LinearSegmentedColormap.from_list("laws", [ORANGE, "#f4f5f7", BLUE])
_MOST_LABELS, _MOST_NUMBERS, _MOST_LAWS = 24, 12, 8
_Named = Mapping[str, Any]


def _grid(axes: Axes, title: str, values: Any, rows: Sequence[str], columns: Sequence[str], texts: Any = None) -> None:
    """Cells from orange at -1 to blue at 1, labelled as far as there is room."""
    axes.imshow(values, cmap=_SHADES, vmin=-1, vmax=1, aspect="auto", interpolation="nearest")
    slant: dict[str, Any] = {"rotation": 45, "ha": "right", "rotation_mode": "anchor"}
    for axis, names, style in ((axes.yaxis, rows, {}), (axes.xaxis, columns, slant if len(columns) > 2 else {})):
        names = names if len(names) <= _MOST_LABELS else []
        axis.set_ticks(range(len(names)), [shortened(name, 44) for name in names], **style, **LITERAL)
    if texts is not None and max(len(rows), len(columns)) <= _MOST_NUMBERS:
        for (row, column), value in np.ndenumerate(values):
            color = "white" if abs(value) > 0.7 else INK
            axes.text(column, row, texts[row][column], ha="center", va="center", size=SMALL - 1, color=color)
    heading(axes, title)
    bare(axes)
    axes.tick_params("x", labelcolor=INK)


def _outline(axes: Axes, sizes: Sequence[int]) -> None:
    for start, size in zip(np.cumsum([0, *sizes]) - 0.5, sizes, strict=False):
        square = start + size * np.array([[0, 1, 1, 0, 0], [0, 0, 1, 1, 0]])
        axes.plot(*square, color=INK, lw=1.2, clip_on=False, scalex=False, scaley=False)


def _membership(axes: Axes, domain: str, categories: _Named, together: _Named) -> None:
    names = [name for category in categories.values() for name in category["members"]]
    _grid(axes, f"P(same category) of {domain}", [[together[a][b] for b in names] for a in names], names, names)
    _outline(axes, [len(category["members"]) for category in categories.values()])


def _features(axes: Axes, domain: str, categories: _Named) -> None:
    cells = [(name, value) for name, shares in next(iter(categories.values()))["features"].items() for value in shares]
    values = [[category["features"][name][value] for category in categories.values()] for name, value in cells]
    texts = [[f"{share:.2f}" for share in row] for row in values]
    _grid(
        axes, f"P(feature) of {domain}", values, [f"{name} {value}" for name, value in cells], list(categories), texts
    )


def _laws(axes: Axes, laws: Sequence[_Named]) -> None:
    several = len({law["outcome"] for law in laws}) > 1
    cells = {
        (law["cause"], "\n".join(filter(None, [law["effect"], law["outcome"] * (several or not law["effect"])]))): law
        for law in laws
    }
    rows, columns = (list(dict.fromkeys(side)) for side in zip(*cells, strict=True))
    table = [[cells[row, column] for column in columns] for row in rows]
    values = [[(law["generative"] - law["preventive"]) * law["strength"] for law in row] for row in table]
    texts = [
        [f"{value:+.2f}\n({1 - law['none']:.2f})" * (law["none"] < 0.995) for value, law in zip(*row, strict=True)]
        for row in zip(values, table, strict=True)
    ]
    _grid(axes, "Laws: strength, and (P of a link)", values, rows, columns, texts)
    labelled(axes, "blue generates, orange prevents")


def categories_figure(categories: _Named, together: _Named, laws: Sequence[_Named]) -> Figure:
    """A row for each domain, with its likeliest categories outlined and their features, and the laws on the right."""
    own = {domain: {name: one for name, one in categories.items() if name.startswith(domain)} for domain in together}
    described = [domain for domain in own if next(iter(own[domain].values()))["features"]]
    layout: Any = [
        [domain, *[f"{domain} features" if domain in described else "."] * bool(described), "laws"] for domain in own
    ]
    columns = len({(law["effect"], law["outcome"]) for law in laws})
    widths = [4.2, *[3.4] * bool(described), min(7, max(3.4, 1.2 + 0.7 * columns))]
    figure = picture("The likeliest categories, and their laws", sum(widths), 3.9 * len(own))
    panels = figure.subplot_mosaic(layout, width_ratios=widths)
    for domain in own:
        _membership(panels[domain], domain, own[domain], together[domain])
    for domain in described:
        _features(panels[f"{domain} features"], domain, own[domain])
    _laws(panels["laws"], laws)
    return figure


def laws_figure(facts: _Named) -> Figure:
    """The likeliest laws, and if they are local, which trials go together."""
    rows = [
        Bar.measured(
            textwrap.fill(law, 66 if len(law) <= 66 else max(45, len(law) // 2 + 8), max_lines=2), p, error, BLUE, 1
        )
        for (law, p), error in zip(facts["laws"].items(), facts["law_errors"].values(), strict=True)
    ][:_MOST_LAWS]
    heights = [0.6 + 0.42 * len(rows), *[3.6] * ("together" in facts)]
    figure = picture(f"The likeliest {facts['scope']} laws", 8.5, sum(heights))
    panels = figure.subplots(len(heights), height_ratios=heights, squeeze=False)[:, 0]
    bars(panels[0], rows, 1, ".3f", letters=140)
    heading(panels[0], "Probability, with two standard errors" if facts["samples"] else "Probability, exact")
    if "together" in facts:
        waiting, order = list(facts["trials"]), []
        for trial in (trial for category in facts["categories"] for trial in category["trials"]):
            order.append(waiting.index(trial))
            waiting[order[-1]] = None
        names = [facts["trials"][at] for at in order]
        _grid(panels[1], "P(same category) of trials", np.array(facts["together"])[np.ix_(order, order)], names, [])
        _outline(panels[1], [len(category["trials"]) for category in facts["categories"]])
    return figure
