"""Answers to yes-or-no questions as a grid of bars: a row for each question, and a column for each account."""

import textwrap
from collections.abc import Sequence
from typing import NamedTuple

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from simmel.views.style import BLUE, FAINT, GREY, INK, LITERAL, NORMAL, ORANGE, SMALL, bare, legend, picture

_LETTERS, _MOST_ROWS = 48, 60
_TEXT_PLACE, _COLUMN_END = 1.06, 1.5


class Cell(NamedTuple):
    """A value from 0 to 1, or None if there is only the text."""

    value: float | None
    text: str


def verdict_figure(
    title: str, accounts: Sequence[str], rows: Sequence[tuple[str, Sequence[Cell]]], people: Sequence[float] = ()
) -> Figure:
    """`people` has a value for each row, which is marked in every column."""
    shown = rows[:_MOST_ROWS]
    labels = [textwrap.fill(label, _LETTERS, max_lines=2, placeholder=" …") for label, _ in shown]
    height = 0.22 if people and not any("\n" in label for label in labels) else 0.42
    cut = f" (the first {len(shown)} of {len(rows)} questions)" if len(shown) < len(rows) else ""
    figure = picture(title + cut, 3.4 + 1.6 * len(accounts), 0.9 + 0.3 * bool(people) + height * len(shown))
    for column, account in enumerate(accounts):
        axes = figure.add_subplot(1, len(accounts), column + 1)
        _column(axes, [cells[column] for _, cells in shown])
        axes.set_title(account.replace("_", "\n", 1).replace("_", " "), loc="left", size=NORMAL, color=INK, **LITERAL)
        axes.set_yticks(range(len(shown)) if column == 0 else [], labels if column == 0 else [], **LITERAL)
        if people:
            marks = [(people[row], row) for row, (_, cells) in enumerate(shown) if cells[column].value is not None]
            axes.plot(*zip(*marks, strict=True), "D", ms=5.5, mfc=ORANGE, mec="white", label="people")
    legend(figure, None if people else [])
    return figure


def _column(axes: Axes, cells: Sequence[Cell]) -> None:
    values = {place: cell.value for place, cell in enumerate(cells) if cell.value is not None}
    if values:
        axes.barh(list(values), 1, 0.6, color=FAINT, alpha=0.5, linewidth=0)
        axes.barh(list(values), list(values.values()), 0.6, color=BLUE, label="the account's prediction")
    for place, cell in enumerate(cells):
        start, color = (0, GREY) if cell.value is None else (_TEXT_PLACE, INK)
        axes.text(start, place, cell.text, va="center", size=SMALL, color=color, **LITERAL)
    axes.set(xlim=(-0.04, _COLUMN_END), ylim=(len(cells) - 0.5, -0.5), xticks=(0, 1), xticklabels=("no", "yes"))
    bare(axes)
    axes.tick_params("y", pad=10)
