"""Agents that follow a list of moves. They push to keep up a target speed, as in Sosa et al. (2021)."""

import math
from collections.abc import Sequence

import numpy as np

from simmel.core.compiling import entry_point, helper
from simmel.joint.description import Move
from simmel.joint.states import States
from simmel.physics.engine.machine import Array

_MOVE = np.dtype(
    [(name, float, 2) for name in ("unit", "speeds", "impulse")]
    + [(name, float) for name in ("distance", "ticks", "holds")]
)


class Script:
    """One agent's moves. A last one, which never ends, stands for having run out of them.

    Args:
        place: the agent's number among the deeds.
        rows: those of its x, its vx and its inverse mass.
    """

    def __init__(self, moves: Sequence[Move], step: float, place: int, rows: tuple[int, ...]) -> None:
        moves = [*moves, Move.model_construct(wait=np.inf)]
        self._moves = np.array([_record(move, step) for move in moves], _MOVE)
        self._pushing, self._place, self._rows = np.array([not move.wait for move in moves]), place, rows

    def update(self, states: States, tick: int, acting: Array) -> None:
        """Hand over from each move that is finished to the next."""
        _update(self._moves, states.deeds, self._place, states.rows, self._rows[0], tick, acting)

    def is_idle(self, states: States) -> bool:
        return not self._pushing.take(states.deeds["move"][:, self._place]).any()

    def impulses(self, states: States) -> Array:
        return _impulses(self._moves, states.deeds, self._place, states.rows, *self._rows)


def _record(move: Move, step: float) -> tuple[object, ...]:
    angle, speeds = math.radians(move.heading or 0), move.speed or [0]
    seconds = move.wait or move.hold or (step if move.impulse else np.inf)
    vectors = np.round([math.cos(angle), math.sin(angle)], 15), (speeds[0], speeds[-1]), move.impulse or (0, 0)
    return *vectors, move.distance or np.inf, seconds / step, bool(move.hold)


@helper
def _gone(move: Array, deed: Array, x: float, y: float) -> float:
    """How far the agent has come along its heading since the move began."""
    return (x - deed["origin"][0]) * move["unit"][0] + (y - deed["origin"][1]) * move["unit"][1]  # type: ignore[no-any-return]


@entry_point("scripts")
def _update(moves: Array, deeds: Array, place: int, rows: Array, x_row: int, tick: int, acting: Array) -> None:
    for run in range(len(rows)):
        deed, x, y = deeds[run, place], rows[run, x_row], rows[run, x_row + 1]
        if not tick:
            deed["origin"][0], deed["origin"][1] = x, y
        move = moves[deed["move"]]
        if acting[run] and (tick - deed["began"] > move["ticks"] - 1e-6 or _gone(move, deed, x, y) >= move["distance"]):
            deed["move"], deed["began"], deed["origin"][0], deed["origin"][1] = deed["move"] + 1, tick, x, y
        deed["done"] |= acting[run] and deed["move"] == len(moves) - 1


@entry_point("scripts")
def _impulses(moves: Array, deeds: Array, place: int, rows: Array, x_row: int, vx_row: int, lightness: int) -> Array:
    found = np.empty((len(rows), 2))
    for run in range(len(rows)):
        deed, row = deeds[run, place], rows[run]
        move = moves[deed["move"]]
        share = min(max(_gone(move, deed, row[x_row], row[x_row + 1]) / move["distance"], 0.0), 1.0)
        wanted = move["speeds"][0] + (move["speeds"][1] - move["speeds"][0]) * share
        lacking = max(wanted - math.sqrt(row[vx_row] ** 2 + row[vx_row + 1] ** 2), 0.0)
        for axis in range(2):
            change = move["unit"][axis] * lacking - row[vx_row + axis] * move["holds"]
            found[run, axis] = change / row[lightness] + move["impulse"][axis]
    return found
