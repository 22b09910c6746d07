"""The picture of a sweep: each number against each parameter, with a line for each item."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from matplotlib.figure import Figure

from simmel.views.style import BLUE, INK, LITERAL, legend, picture, ruled, shortened

if TYPE_CHECKING:
    import pandas as pd

_MOST_NUMBERS, _MOST_PARAMETERS, _MOST_LINES = 4, 3, 100


def sweep_figure(
    title: str, table: "pd.DataFrame", item: str, parameters: Sequence[str], numbers: Sequence[str]
) -> Figure:
    """The other parameters are averaged over."""
    across, numbers = list(parameters[:_MOST_PARAMETERS]) or [item], numbers[:_MOST_NUMBERS]
    figure = picture(title, max(6, 3.2 * len(numbers)), 0.4 + 2.6 * len(across))
    alike = len({number.partition(".")[0] for number in numbers}) == 1  # as a posterior's values are
    grid = figure.subplots(len(across), len(numbers), squeeze=False, sharey=alike)
    for row, parameter in zip(grid, across, strict=True):
        for axes, number in zip(row, numbers, strict=True):
            means = table.groupby(parameter)[number].mean()
            places = range(len(means)) if means.index.dtype.kind not in "if" else means.index.to_numpy()
            if parameter != item:
                lines = table.pivot_table(number, parameter, item).reindex(means.index).iloc[:, :_MOST_LINES]
                axes.plot(places, lines.to_numpy(), color=BLUE, alpha=0.3, lw=0.8, label="an item")
            axes.plot(places, means.to_numpy(), "o" if parameter == item else "o-", color=INK, ms=3, label="mean")
            if isinstance(places, range):
                axes.set_xticks(places, [shortened(str(value), 12) for value in means.index], rotation=45, **LITERAL)
            ruled(axes, number, parameter)
    legend(figure, list(figure.axes[0].lines))
    return figure
