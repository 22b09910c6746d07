"""The graph of a qualitative model's futures: a card for each state, with time running down the page."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import FancyArrowPatch, FancyBboxPatch, Patch

from simmel.views.style import BLUE, FAINT, GREY, INK, LITERAL, SMALL, legend, picture, shortened

State = Mapping[str, Any]

_MOST_STATES, _MOST_QUANTITIES = 30, 6
_SIGNS = {"rising": "↑", "falling": "↓", "steady": "=", "held": "="}
_LETTER, _LINE, _GAP = 0.07, 0.17, 0.42  # inches
_FILLS = {True: "#d5e8f3", False: "white"}


def futures_figure(title: str, states: Sequence[State]) -> Figure:
    shown = states[:_MOST_STATES]
    cards = [_lines(number, state) for number, state in enumerate(shown)]
    size = _LETTER * max(len(line) for card in cards for line in card) + 0.2, _LINE * len(cards[0]) + 0.16
    spots = [(x * (size[0] + _GAP), -y * (size[1] + _GAP)) for x, y in _layout(shown)]
    half = max(3.0, max(x for x, _ in spots) + size[0] / 2 + _GAP)
    low = min(y for _, y in spots) - size[1] / 2 - 0.1
    cut = f" (the first {len(shown)} are drawn)" if len(shown) < len(states) else ""
    figure = picture(title + cut, 2 * half + 0.2, size[1] / 2 - low + 0.6)
    axes = figure.add_subplot(xlim=(-half, half), ylim=(low, size[1] / 2 + 0.1))
    axes.set_axis_off()
    boxes = [_card(axes, *each, size) for each in zip(shown, cards, spots, strict=True)]
    for number, state in enumerate(shown):
        for other in (other for other in state["next"] if other < len(shown)):
            bend = 0 if spots[other][1] < spots[number][1] or _beside(spots[number], spots[other], size[0]) else 0.3
            style: dict[str, Any] = {
                "arrowstyle": "-|>",
                "mutation_scale": 11,
                "color": GREY,
                "connectionstyle": f"arc3,rad={bend}",
            }
            axes.add_patch(
                FancyArrowPatch(spots[number], spots[other], patchA=boxes[number], patchB=boxes[other], **style)
            )
    keys = [Patch(facecolor="white", edgecolor=INK, linewidth=1.8, label="can last")]
    target = [Patch(facecolor=_FILLS[True], edgecolor=FAINT, label="the target holds")]
    legend(figure, keys + target * any(state["target"] for state in shown))
    return figure


def _beside(one: tuple[float, float], other: tuple[float, float], width: float) -> bool:
    return one[1] == other[1] and abs(one[0] - other[0]) < 1.5 * (width + _GAP)


def _lines(number: int, state: State) -> list[str]:
    values = list(state["quantities"].items())[:_MOST_QUANTITIES]
    lines = [
        f"{_SIGNS[one['direction']]} {name} {'held ' * (one['direction'] == 'held')}{one['value']}"
        for name, one in values
    ]
    return [shortened(line, 48) for line in (f"{number}: {', '.join(state['processes']) or 'no process'}", *lines)]


def _layout(states: Sequence[State]) -> list[tuple[float, int]]:
    """Each state goes in the row after the one that first leads to it."""
    rows = {number: 0 for number, state in enumerate(states) if state["start"]}
    for number, state in enumerate(states):
        for other in state["next"]:
            rows.setdefault(other, rows[number] + 1)
    counts, taken = Counter(rows[number] for number in range(len(states))), Counter[int]()
    spots = []
    for row in (rows[number] for number in range(len(states))):
        spots.append((taken[row] - (counts[row] - 1) / 2, row))
        taken[row] += 1
    return spots


def _card(axes: Axes, state: State, lines: list[str], spot: tuple[float, float], size: tuple[float, float]) -> Patch:
    left, top, lasts = spot[0] - size[0] / 2, spot[1] + size[1] / 2, state["can_last"]
    look: dict[str, Any] = {
        "fc": _FILLS[state["target"]],
        "ec": INK if lasts else GREY,
        "lw": 1.8 if lasts else 0.7,
        "zorder": 2,
    }
    box = axes.add_patch(FancyBboxPatch((left, top - size[1]), *size, "round,pad=0,rounding_size=0.06", **look))
    for row, line in enumerate(lines):
        color, height = INK if row else BLUE, top - 0.08 - _LINE * (row + 0.5)
        axes.text(left + 0.1, height, line, size=SMALL, va="center", color=color, **LITERAL)
    return box
