"""The picture of a fit: people against the model, how well each parameter is known, rivals, and recovery."""

import functools
import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, NullLocator

from simmel.views.style import BLUE, FAINT, INK, LITERAL, ORANGE, SMALL, picture, ruled, shortened

Row = Mapping[str, Any]

_COLUMNS, _PANEL = 3, 3.4
_DEPTH = 30
"""How far below its peak a log likelihood is drawn."""


def fit_figure(title: str, facts: Row, curves: Mapping[str, Row], recovery: Sequence[Row]) -> Figure:
    """`facts` is the fit's `to_dict()`, and `curves` has the profile likelihood of each parameter to show."""
    panels: list[Callable[[Axes], None]] = [functools.partial(_means, name, facts) for name in facts["measures"]]
    panels += [functools.partial(_people if facts["people"] else _profile, *one, facts) for one in curves.items()]
    panels += [functools.partial(_rivals, facts["models"])] * (len(facts["models"]) > 1)
    numeric = [name for name, own in facts["recovery"].items() if "rmse" in own]
    panels += [functools.partial(_recovery, name, curves[name], recovery, facts) for name in numeric]
    rows = math.ceil(len(panels) / _COLUMNS)
    columns = math.ceil(len(panels) / rows)
    figure = picture(title, max(_PANEL * columns, 4.4), _PANEL * rows)
    for place, draw in enumerate(panels, start=1):
        draw(figure.add_subplot(rows, columns, place))
    return figure


def _logarithmic(axes: Axes, names: str) -> None:
    for name in names:
        axes.set(**{f"{name}scale": "log"})
        axis, ends = getattr(axes, f"{name}axis"), getattr(axes, f"get_{name}lim")()
        axis.set_major_locator(LogLocator(subs=(1, 2, 5) if ends[1] < 300 * ends[0] else (1,)))
        axis.set_minor_locator(NullLocator())
        axis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))


def _against(axes: Axes, across: Sequence[float], up: Sequence[float]) -> None:
    room, ends = min(1, math.sqrt(100 / len(up))), [min(*across, *up), max(*across, *up)]
    axes.plot(ends, ends, color=FAINT, linestyle="--", zorder=0)
    axes.scatter(across, up, s=26 * room, color=BLUE, alpha=0.2 + 0.5 * room, linewidths=0)


def _number(value: float | None, form: str = ".3f") -> str:
    return "undefined" if value is None else format(value, form)


def _means(name: str, facts: Row, axes: Axes) -> None:
    own, model = facts["measures"][name], next(iter(facts["models"]))
    rows = [row for row in facts["items"] if (row["model"], row["measure"]) == (model, name)]
    _against(axes, [row["predicted"] for row in rows], [row["human"] for row in rows])
    ceiling = "" if own["noise_ceiling"] is None else f" (ceiling {own['noise_ceiling']:.3f})"
    title = "Share of choices" if name == "choice" else f"Mean {name}"
    ruled(axes, f"{title}, by item", "model", "people", f"r {_number(own['r'])}{ceiling}, RMSE {own['rmse']:.3g}")


def _spelled(value: Any) -> str:
    return f"{value:.3g}" if isinstance(value, float) else shortened(str(value), 12)


def _profile(name: str, curve: Row, facts: Row, axes: Axes) -> None:
    own, values, heights = facts["estimates"][name], curve["values"], -np.asarray(curve["losses"])
    if curve["listed"]:
        best = [ORANGE if value == own["estimate"] and own["determined"] else BLUE for value in values]
        axes.plot(heights, color=FAINT, zorder=0)
        axes.scatter(range(len(values)), heights, s=28, color=best, linewidths=0)
        step = math.ceil(len(values) / 10)
        axes.set_xticks(range(0, len(values), step), list(map(_spelled, values[::step])), **LITERAL)
    else:
        _curve(axes, curve, own, heights)
    interval = f" (95% from {own['interval'][0]:.3g} to {own['interval'][1]:.3g})" if own["interval"] else ""
    subtitle = _spelled(own["estimate"]) + interval if own["determined"] else "not determined"
    ruled(axes, name, "value", "log likelihood, from its peak", subtitle)


def _curve(axes: Axes, curve: Row, own: Row, heights: Any) -> None:
    """Only the top of the hill is shown, with the interval."""
    from scipy.interpolate import PchipInterpolator

    warp, unwarp = (np.log, np.exp) if curve["log"] else (np.asarray, np.asarray)
    places, first = np.unique(warp(curve["values"]), return_index=True)
    signs = np.sign(np.arange(len(places)) - heights[first].argmax())
    roots = PchipInterpolator(places, signs * np.sqrt(-heights[first]))  # the root of a parabola is a line
    values, smooth = unwarp(fine := np.linspace(places[0], places[-1], 4001)), -(roots(fine) ** 2)
    axes.plot(values, smooth, color=BLUE)
    if own["determined"]:
        axes.axvline(own["estimate"], color=ORANGE, linewidth=1.2, clip_on=False)
    if own["interval"]:
        axes.axvspan(*own["interval"], color=ORANGE, alpha=0.15, linewidth=0)
    shown = [*values[np.convolve(smooth > -_DEPTH, [1, 1, 1], "same") > 0], *(own["interval"] or ())]
    axes.set(xlim=(min(shown), max(shown)), ylim=(-_DEPTH, 1.5))
    _logarithmic(axes, "x" * bool(curve["log"] and max(shown) > 8 * min(shown)))


def _people(name: str, curve: Row, facts: Row, axes: Axes) -> None:
    each = [own[name] for own in facts["people"].values() if own[name]["determined"]]
    numeric = all(isinstance(own["estimate"], int | float) for own in each)
    each.sort(key=lambda own: own["estimate"] if numeric else str(own["estimate"]))
    labels = list(dict.fromkeys(_spelled(own["estimate"]) for own in each))
    for place, own in enumerate(each):
        axes.plot(own["interval"] or [], [place] * len(own["interval"] or []), color=BLUE, alpha=0.3)
    across = [own["estimate"] if numeric else labels.index(_spelled(own["estimate"])) for own in each]
    axes.scatter(across, range(len(each)), s=18, color=BLUE, linewidths=0)
    if not numeric:
        axes.set_xticks(range(len(labels)), labels, **LITERAL)
    axes.set_yticks([])
    _logarithmic(axes, "x" * (curve["log"] and bool(each)))
    subtitle = f"{len(each)} of {len(facts['people'])} people, in order"
    ruled(axes, name, "estimate" + " and 95% interval" * any(own["interval"] for own in each), "", subtitle)


def _rivals(models: Mapping[str, Row], axes: Axes) -> None:
    (_, main), *rivals = models.items()
    folded = all(own["advantage"] is not None for _, own in rivals)
    for place, (name, own) in enumerate(rivals):
        gap = own["advantage"] if folded else (main["bic"] - own["bic"]) / 2
        axes.errorbar(gap, place, xerr=2 * own["advantage_error"] if folded else None, fmt="o", color=BLUE, ms=5)
        axes.text(
            0.02, place - 0.15, shortened(name, 36), transform=axes.get_yaxis_transform(), size=SMALL, c=INK, **LITERAL
        )
    axes.axvline(0, color=ORANGE, linewidth=1.2)
    axes.set(ylim=(len(rivals) - 0.4, -0.7), yticks=[])
    measure = "held-out log likelihood" if folded else "log evidence, by BIC"
    subtitle = "left of the line is worse" + "; ± 2 errors" * folded
    ruled(axes, "Rivals against the model", f"{measure}, difference", "", subtitle)
    axes.spines["left"].set_visible(False)


def _recovery(name: str, curve: Row, runs: Sequence[Row], facts: Row, axes: Axes) -> None:
    rows, own = [row for row in runs if row["parameter"] == name], facts["recovery"][name]
    _against(axes, [row["true"] for row in rows], [row["estimate"] for row in rows])
    _logarithmic(axes, "xy" * curve["log"])
    ruled(axes, f"Recovery of {name}", "true value", "estimate", f"r {_number(own['r'])}, RMSE {own['rmse']:.3g}")
