"""The film of one episode on a map: the agents walk, boxes move, things are taken, and doors open."""

from collections.abc import Callable

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from simmel.minds.replay import Replay
from simmel.physics.engine.machine import Array
from simmel.views.films.screen import Screen, Shots
from simmel.views.maps.floor import OTHER, TEXT, Floor
from simmel.views.style import BLUE, INK

_PACE = 0.4
"""Seconds for a step. The agent also waits for one at the start, and for one at the end."""
_OPEN = 0.2
"""The opacity of a door or a gate that stands open."""


class MapFilm:
    """Of a map with several worlds it shows the true one, whatever the agent knows."""

    def __init__(self, replay: Replay) -> None:
        self.replay, self.duration = replay, _PACE * (len(replay.cells) + 1)
        self.view = np.array([[0, 0], replay.map.labels.shape[::-1]], float)

    def shots(self, screen: Screen, view: Array) -> Shots:
        return _Frames(self.replay, screen)


class _Frames:
    """The backdrop is drawn again only when something on it has changed."""

    def __init__(self, replay: Replay, screen: Screen) -> None:
        self._screen, self._times = screen, _PACE * np.arange(1, len(replay.cells) + 1)
        floor = self._floor = Floor(screen.figure.add_axes((0.02, 0.02, 0.96, 0.96)), replay.map)
        floor.axes.set(xticks=[], yticks=[])
        floor.mark = 0.68 * floor.points
        floor.ground([replay.world])
        floor.names([replay.world], {}, floor.starts, ["box", "thing", "key", "door", "gate"])
        self._changing = [(cleared, *self._fixture(replay, cell)) for cell, cleared in replay.cleared.items()]
        self._movers = [(path, floor.mark_of("box")) for path in replay.boxes.swapaxes(0, 1)]
        walkers = (replay.other, OTHER, 0.9), (replay.cells, BLUE, 0.8)
        self._movers += [(path, self._walker(color, size)) for path, color, size in walkers if path is not None]
        self._state: list[bool] | None = None

    def _fixture(self, replay: Replay, cell: tuple[int, int]) -> tuple[list[Artist], float]:
        """The artists of what is on a cell, and their opacity once it is taken or open."""
        code = replay.map.codes[replay.world, cell[1], cell[0]]
        kind, name = replay.map.symbols[code].type, replay.map.names[code] or ""
        artists = _added(self._floor.axes, lambda: self._floor.marks(np.array([cell]), kind, name, None))
        return artists, _OPEN if kind in ("door", "gate") else 0

    def _walker(self, color: str, size: float) -> Line2D:
        return self._floor.axes.plot([], [], "o", ms=size * self._floor.mark, mfc=color, mec=INK, zorder=TEXT + 1)[0]

    def __call__(self, time: float) -> Array:
        step = int(np.clip(np.searchsorted(self._times, time + 1e-9) - 1, 0, None))
        if (state := [cleared[step] for cleared, *_ in self._changing]) != self._state:
            self._redraw(state)
        self._restore()
        for path, mark in self._movers:
            mark.set_data(*([np.interp(time, self._times, axis)] for axis in path.T))
            self._floor.axes.draw_artist(mark)
        return self._screen.pixels()

    def _redraw(self, state: list[bool]) -> None:
        for is_cleared, (_, artists, faded) in zip(state, self._changing, strict=True):
            for artist in artists:
                artist.set(alpha=faded if is_cleared else 1, visible=bool(faded) or not is_cleared)
        for _, mark in self._movers:
            mark.set_data([], [])
        self._state, self._restore = state, self._screen.backdrop()


def _added(axes: Axes, draw: Callable[[], object]) -> list[Artist]:
    before = set(axes.get_children())
    draw()
    return [artist for artist in axes.get_children() if artist not in before]
