"""A bar for each block of a tower."""

from collections.abc import Mapping

from matplotlib.figure import Figure

from simmel.core.estimates import Estimate
from simmel.views import charts
from simmel.views.charts import Bar
from simmel.views.style import BLUE, GREY, heading, picture

_MOST_BLOCKS = 24


def blocks_figure(
    title: str, measure: str, shares: Mapping[str, tuple[float, tuple[float, float]]], count: Estimate | None = None
) -> Figure:
    """Each block's share and its interval, with the first block lowest; and beside them how many fall."""
    shown = charts.greatest(list(shares), lambda block: shares[block][0], _MOST_BLOCKS)[::-1]
    figure = picture(title, 9 if count else 6, 1.0 + 0.3 * max(len(shown), 4))
    left, *right = figure.subplots(1, 2 if count else 1, squeeze=False)[0]
    charts.bars(left, [Bar(block, *shares[block], BLUE) for block in shown], 1, ".2f")
    heading(left, measure if len(shown) == len(shares) else f"{measure}: top {len(shown)}")
    if count:
        likeliest = charts.greatest(list(count.distribution), count.distribution.__getitem__, _MOST_BLOCKS)
        charts.bars(right[0], [Bar(n, count.distribution[n], count.interval(n), GREY) for n in likeliest], 1, ".2f")
        heading(right[0], "Probability that so many fall")
    return figure
