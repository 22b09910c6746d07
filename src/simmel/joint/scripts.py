"""Agents that follow a list of moves. They push to keep up a target speed, as in Sosa et al. (2021)."""

from collections.abc import Sequence

import numpy as np

from simmel.joint.description import Move
from simmel.physics.engine.machine import Array


class Script:
    """A table of moves. A last row, which never ends, stands for having run out of them."""

    def __init__(self, moves: Sequence[Move], step: float) -> None:
        rows = [*moves, Move.model_construct(wait=np.inf)]
        angles = np.radians([move.heading or 0 for move in rows])
        self._units = np.column_stack([np.cos(angles), np.sin(angles)]).round(15)
        self._speeds = np.array([(move.speed[0], move.speed[-1]) if move.speed else (0, 0) for move in rows], float)
        self._distances = np.array([move.distance or np.inf for move in rows])
        self._ticks = np.array([move.wait or move.hold or (step if move.impulse else np.inf) for move in rows]) / step
        self._pushing = np.array([not move.wait for move in rows])
        self._holds = np.array([bool(move.hold) for move in rows])
        self._impulses = np.array([move.impulse or (0, 0) for move in rows], float)

    def update(self, deeds: Array, tick: int, places: Array, acting: Array) -> None:
        """Hand over from each move that is finished to the next."""
        if not tick:
            deeds["origin"], deeds["done"] = places, acting & (len(self._ticks) == 1)
        move = deeds["move"]
        over = tick - deeds["began"] > self._ticks[move] - 1e-6
        if self._pushing[move].any():
            over |= self._gone(deeds, places) >= self._distances[move]
        if (over := over & acting).any():
            deeds["move"] += over
            deeds["began"][over], deeds["origin"][over] = tick, places[over]
            deeds["done"] = deeds["move"] == len(self._ticks) - 1

    def is_idle(self, deeds: Array) -> bool:
        return not self._pushing[deeds["move"]].any()

    def impulses(self, deeds: Array, places: Array, velocities: Array, masses: Array) -> Array:
        move = deeds["move"]
        first, last = self._speeds.take(move, axis=0).T
        wanted = first + (last - first) * np.clip(self._gone(deeds, places) / self._distances[move], 0, 1)
        lacking = np.maximum(wanted - np.hypot(*velocities.T), 0)
        change = self._units.take(move, axis=0) * lacking[:, None] - velocities * self._holds[move][:, None]
        return np.asarray(change * masses + self._impulses.take(move, axis=0))

    def _gone(self, deeds: Array, places: Array) -> Array:
        x, y = ((places - deeds["origin"]) * self._units.take(deeds["move"], axis=0)).T
        return np.asarray(x + y)
