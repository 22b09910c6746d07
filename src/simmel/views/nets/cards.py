"""One variable of a net, drawn as a card with a bar for each state. Lengths are in inches, and y runs down."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from matplotlib.axes import Axes
from matplotlib.patches import FancyBboxPatch, Rectangle

from simmel.core.estimates import Estimate
from simmel.views.charts import greatest
from simmel.views.drawers import MOST_IN_DIAGRAM
from simmel.views.style import BLUE, FAINT, GREY, INK, LITERAL, SMALL, inches

SEEN, SET, PLAIN, BORDER = "#c3c9d2", "#39414d", "#f3f4f6", "#a9afb9"
_HEAD, _ROW, _PAD, _NUMBER, _TAG = 0.24, 0.155, 0.07, 0.36, 0.36
_TINY = 7.5


class Box(NamedTuple):
    x: float
    top: float
    width: float
    height: float

    @property
    def left(self) -> float:
        return self.x - self.width / 2

    @property
    def right(self) -> float:
        return self.x + self.width / 2

    @property
    def bottom(self) -> float:
        return self.top + self.height


def card_height(states: int) -> float:
    return _HEAD + _PAD + _ROW * max(2, min(states, MOST_IN_DIAGRAM))


def card_width(names: Sequence[str], labels: Sequence[str]) -> float:
    """Wide enough for the longest name beside its tag, and for the longest state beside a bar, within reason."""
    name = max(inches(name, SMALL, "bold") for name in names) + _TAG + 2 * _PAD
    row = max((inches(label, _TINY) for label in labels), default=0) / 0.42
    return min(max(1.3, name, row), 2.1)


def _fitted(text: str, room: float, size: float, weight: str = "normal") -> str:
    """The text, less as much of its middle as it takes. Names in a net often differ only at their ends."""
    cuts = (f"{text[: (keep + 1) // 2]}…{text[-(keep // 2) :]}" for keep in range(min(len(text), 40) - 1, 1, -1))
    if inches(text, size, weight) <= room + 1e-9:
        return text
    return next((cut for cut in cuts if inches(cut, size, weight) <= room), "…")


def probability(p: float) -> str:
    """Two digits, but 0 and 1 only for what is certain."""
    if min(p, 1 - p) < 1e-12:
        return f"{abs(p):.0f}"
    return "<.01" if p < 0.005 else ">.99" if p >= 0.995 else f"{p:.2f}"[1:]


class Card:
    def __init__(self, axes: Axes, box: Box, name: str) -> None:
        self._axes, self._box, self._name = axes, box, name

    def frame(self, tag: str, *, is_target: bool) -> None:
        """`tag` is "seen", "set" or empty."""
        box, style = self._box, "round,pad=0,rounding_size=0.05"
        edge = {"ec": BLUE, "lw": 2} if is_target else {"ec": BORDER, "lw": 0.8}
        outline = FancyBboxPatch((box.left, box.top), box.width, box.height, style, fc="none", zorder=4, **edge)  # type: ignore[arg-type]
        self._axes.add_patch(outline)
        self._fill(box.left, box.top, box.width, _HEAD, {"seen": SEEN, "set": SET}.get(tag, PLAIN)).set_clip_path(
            outline
        )
        ink, middle = "white" if tag == "set" else INK, box.top + _HEAD / 2
        name = _fitted(self._name, box.width - 2 * _PAD - _TAG * bool(tag), SMALL, "bold")
        self._write(box.left + _PAD, middle, name, size=SMALL, weight="bold", color=ink)
        if tag:
            self._write(box.right - _PAD, middle, tag, ha="right", style="italic", color=ink)

    def say(self, reason: str) -> None:
        middle = self._box.top + (_HEAD + self._box.height) / 2
        self._write(self._box.x, middle, reason, ha="center", style="italic", color=GREY)

    def bars(self, found: Estimate, color: str) -> None:
        shares = found.distribution
        shown = greatest(list(shares), shares.__getitem__, MOST_IN_DIAGRAM - (len(shares) > MOST_IN_DIAGRAM))
        rows = [(state, shares[state], found.interval(state)) for state in shown]
        if len(shown) < len(shares):
            rest = sum(p for state, p in shares.items() if state not in shown)
            rows.append((f"{len(shares) - len(shown):,} more", rest, (rest, rest)))
        room = min(max(inches(state, _TINY) for state, _, _ in rows), 0.42 * self._box.width)
        for place, (state, p, interval) in enumerate(rows):
            y = self._box.top + _HEAD + _PAD / 2 + _ROW * (place + 0.5)
            self._write(self._box.left + _PAD, y, _fitted(state, room, _TINY), color=INK if p else GREY)
            number = probability(p) if found.is_exact else f"{p:.2f}".removeprefix("0")
            self._write(self._box.right - _PAD, y, number, ha="right", color=INK if p else GREY)
            self._bar(self._box.left + 2 * _PAD + room, y, p, interval, color)

    def _bar(self, start: float, y: float, p: float, interval: tuple[float, float], color: str) -> None:
        length = self._box.right - _PAD - _NUMBER + 0.04 - start
        self._fill(start, y - 0.045, length, 0.09, FAINT).set_alpha(0.45)
        self._fill(start, y - 0.045, length * p, 0.09, color)
        if interval[0] < interval[1]:
            self._axes.plot([start + length * end for end in interval], (y, y), "|-", color=INK, lw=0.7, ms=3, zorder=5)

    def _fill(self, x: float, y: float, width: float, height: float, color: str) -> Rectangle:
        self._axes.add_patch(patch := Rectangle((x, y), width, height, fc=color, lw=0, zorder=3))
        return patch

    def _write(self, x: float, y: float, text: str, **style: Any) -> None:
        style = {"size": _TINY, "va": "center", "zorder": 5, **LITERAL, **style}
        self._axes.text(x, y, text, in_layout=False, **style)
