"""The film of an agent's walk on a map."""

import numpy as np

from simmel.core.errors import SimmelError
from simmel.core.interventions import Intervention
from simmel.core.model import Sampling
from simmel.minds.agent import Agent
from simmel.minds.futures import Future
from simmel.physics.engine.machine import Array
from simmel.views.films.screen import Screen, Shots
from simmel.views.maps.drawer import cells
from simmel.views.maps.floor import TEXT, Floor
from simmel.views.style import BLUE, INK

_PACE = 0.4
"""Seconds for a step. The agent also waits for one at the start, and for one at the end."""
_CHANGING = ("key", "door", "gate", "box", "thing")


class MapFilm:
    """The watched path or, if there is none, one episode."""

    def __init__(self, agent: Agent, intervention: Intervention, seed: int) -> None:
        future = agent.forecast("steps", {}, intervention)
        assert isinstance(future, Future)
        if future.watching.steps:
            variant, states = future.watching.variant, future.watching.likeliest_states(seed)
        else:
            variant, states, _ = future.trails(Sampling(1, seed, 1), 1)[0]
        if variant.setting.grid is None:
            raise SimmelError("an agent without a map has nothing to show")
        self._map = variant.setting.grid.map
        changing = any(self._map.of_type(kind)[self._map.codes].any() for kind in _CHANGING)
        if changing or len(self._map.worlds) > 1 or variant.setting.description.other:
            raise SimmelError("only one agent, on a map that is known and never changes, can be rendered")
        self._cells = cells(variant, states)
        self.duration = _PACE * (len(self._cells) + 1)
        self.view = np.array([[0, 0], self._map.labels.shape[::-1]], float)

    def shots(self, screen: Screen, view: Array) -> Shots:
        floor = Floor(screen.figure.add_axes((0.02, 0.02, 0.96, 0.96)), self._map)
        floor.axes.set(xticks=[], yticks=[])
        floor.mark = 0.68 * floor.points
        floor.ground([0])
        floor.names([0], {}, ["S"])
        restore, times = screen.backdrop(), _PACE * np.arange(1, len(self._cells) + 1)
        (walker,) = floor.axes.plot([], [], "o", ms=0.8 * floor.mark, mfc=BLUE, mec=INK, zorder=TEXT + 1)

        def shot(time: float) -> Array:
            restore()
            walker.set_data(*([np.interp(time, times, axis)] for axis in self._cells.T))
            floor.axes.draw_artist(walker)
            return screen.pixels()

        return shot
