"""What was seen and heard of a scene, drawn over the runs that fit it."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.lines import Line2D

from simmel.physics.engine.machine import Array
from simmel.physics.evidence.observations import Clue, Percept
from simmel.views.scenes.canvas import Canvas
from simmel.views.scenes.runs import Run
from simmel.views.scenes.solids import Solids
from simmel.views.style import INK

_SEEN: dict[str, Any] = {"marker": "D", "ms": 4, "mfc": "white", "mec": INK, "mew": 1, "color": INK, "linewidth": 0.9}
_HEARD: dict[str, Any] = {"marker": "o", "ms": 11, "mfc": "none", "mec": INK, "mew": 1.2, "linestyle": "none"}
_MOST_CAPTIONS = 5
_LOOK_AHEAD = 0.1
"""A velocity's arrow is as long as the way that it would go in this share of the duration."""


def draw_clues(canvas: Canvas, solids: Solids, clues: Sequence[Clue], runs: Sequence[Run]) -> Iterator[Artist]:
    """Whatever a clue leaves open about its place is taken from the middle of the runs."""
    glimpses: dict[tuple[str, float], dict[str, Percept]] = defaultdict(dict)
    present = [name for name in runs[0].paths if len(runs[0].states(name))]
    for one in (clue.percept for clue in clues if clue.percept and clue.percept.body in present):
        if one.key == "heard":
            yield from _sounds(canvas, one.body, one.values, runs)
        elif one.key in ("x", "y", "z", "vx", "vy", "vz"):
            glimpses[one.body, solids.scene.duration if one.time is None else one.time][one.key] = one
    for (body, time), seen in glimpses.items():
        middle = zip("xyz", _middle(runs, body, time), strict=False)
        place = np.array([seen[axis].values[0] if axis in seen else at for axis, at in middle])
        yield from _glimpse(canvas, solids, place, seen)
        if len(glimpses) <= _MOST_CAPTIONS:
            canvas.caption(f"{time:g} s", place[None], INK, lift=-0.045)


def _middle(runs: Sequence[Run], body: str, time: float) -> Array:
    """The place of the run that is nearest to the median, which may itself lie between two groups of them."""
    places = np.array([run.pose(body, time).centre for run in runs])
    return np.array(places[np.linalg.norm(places - np.median(places, axis=0), axis=1).argmin()])


def _sounds(canvas: Canvas, body: str, times: Sequence[float], runs: Sequence[Run]) -> Iterator[Artist]:
    for time in times:
        place = _middle(runs, body, time)[None]
        canvas.marks(place, **_HEARD)
        if len(times) <= _MOST_CAPTIONS:
            canvas.caption(f"heard at {time:g} s", place, INK, lift=0.03)
        yield Line2D([], [], label="where it was at a sound", **_HEARD)


def _glimpse(canvas: Canvas, solids: Solids, place: Array, known: Mapping[str, Percept]) -> Iterator[Artist]:
    axes = "xyz"[: len(place)]
    for axis, arm in zip(axes, np.eye(len(place)), strict=True):
        if axis in known:
            canvas.marks(place + np.outer((-2, 2), arm * known[axis].sd), color=INK, linewidth=0.9)
            yield Line2D([], [], label="seen, ± 2 SD", **_SEEN)
    velocity = np.array([known[f"v{axis}"].values[0] if f"v{axis}" in known else 0 for axis in axes])
    if velocity.any():
        canvas.arrow(place, place + velocity * _LOOK_AHEAD * solids.scene.duration, INK)
        yield Line2D([], [], label="seen velocity", color=INK, linewidth=1, marker=">", ms=4)
    if velocity.any() or known.keys() & set(axes):
        canvas.marks(place[None], **_SEEN)
