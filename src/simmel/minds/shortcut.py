"""A quicker exact route to the goal's posterior, for plain files. On a small map, tables cost more than planning.

It raises no error. Whatever is odd or wrong gives None, and is left to the general route.
"""

import functools
import math
import string
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from simmel.core.compiling import entry_point, helper
from simmel.core.errors import SimmelError
from simmel.core.estimates import Estimate, ExactRows
from simmel.core.expressions import Expression, Values
from simmel.core.model import Sampling
from simmel.minds.grids.lettering import rows_of
from simmel.minds.observing.attribution import Attribution
from simmel.minds.observing.watching import Watching
from simmel.minds.problem import Indices, Reals
from simmel.minds.variables import Sighting

if TYPE_CHECKING:
    from simmel.minds.agent import Agent

_KEYS = {"kind", "map", "goals", "beta", "description", "target", "path"}
_GOALS = frozenset(string.ascii_letters) - {"S"}
_SYMBOLS = f"{string.ascii_letters}#.\n".encode()
_MOVES = {"up": 0, "down": 1, "left": 2, "right": 3}
_MOST_VALUES = 150_000
"""Cells x goals. Each path is planned for afresh here, so on larger maps it is better to share plans between paths."""
_MOST_STEPS, _MOST_BETA = 10_000, 1000
_UNSEEN, _WALL = 2**30, 2**30 + 1
_LETTER_OR_FLOOR = ord(".")
"""Walls and the ends of lines come before this in ASCII."""


class Plain(NamedTuple):
    """Only walls, places and equally likely goals of a cell each. `cells` has walls all round, and `width` to a row."""

    cells: bytes
    width: int
    start: int
    goals: tuple[str, ...]
    beta: float

    @classmethod
    def of(cls, content: Mapping[str, Any]) -> "Plain | None":
        if not (content.keys() <= _KEYS and _has_plain_values(content)):
            return None
        text, goals = _tidied(content["map"]).encode() + b"\n", tuple(content["goals"])
        width = text.index(b"\n") + 1
        if len(text) * len(goals) > _MOST_VALUES or text.translate(None, _SYMBOLS):
            return None
        rows = text.count(b"\n")
        if rows * width != len(text) or text[width - 1 :: width] != b"\n" * rows:
            return None
        if not all(0 <= text.find(letter) == text.rfind(letter) for letter in "".join(("S", *goals)).encode()):
            return None
        cells = b"#" * width + text + b"#" * width
        return cls(cells, width, cells.index(b"S"), goals, float(content.get("beta", 1)))

    def attribution(self, agent: "Agent") -> "PlainAttribution | None":
        path = agent.path.replace(",", " ").split() if isinstance(agent.path, str) else agent.path
        if not isinstance(path, list | tuple) or not 0 < len(path) <= _MOST_STEPS:
            return None
        try:
            moves = bytes([_MOVES[move] for move in path])
        except (KeyError, TypeError):
            return None
        rows = np.zeros((len(moves) + 1, len(self.goals)))
        found = _watch(self.cells, self.width, self.start, "".join(self.goals).encode(), self.beta, moves, rows)
        return PlainAttribution(agent, tuple(path), ExactRows(self.goals, rows)) if found else None


def _tidied(text: str) -> str:
    try:
        return "\n".join(rows_of(text)) if " " in text or "\r" in text else text.strip("\n")
    except SimmelError:
        return ""


def _has_plain_values(content: Mapping[str, Any]) -> bool:
    text, goals, beta = content.get("map"), content.get("goals"), content.get("beta", 1)
    return (
        (content.get("kind"), content.get("target", "goal")) == ("agent", "goal")
        and isinstance(content.get("description", ""), str)
        and (isinstance(text, str) and text.isascii() and len(text) <= _MOST_VALUES)
        and (type(beta) in (int, float) and 0 <= beta <= _MOST_BETA)
        and (isinstance(goals, list) and set(map(type, goals)) == {str})
        and len(_GOALS.intersection(goals)) == len(goals)
    )


class PlainAttribution(Attribution):
    """The goal, already worked out. The general route is set up only for sampling and for pictures."""

    def __init__(self, agent: "Agent", path: tuple[str, ...], rows: ExactRows) -> None:
        self._agent, self._path, self._rows = agent, path, rows

    @functools.cached_property
    def watching(self) -> Watching:
        return Watching(self._agent, self._agent.variant, self._path)

    @property
    def target(self) -> Expression:
        return self._agent.variant.vocabulary.read("goal")

    @property
    def sighting(self) -> Sighting:
        return Sighting(self._agent.variant.vocabulary, {})

    @property
    def labels(self) -> tuple[str, ...]:
        return tuple(self._rows.values)

    def _exact(self) -> Estimate:
        return Estimate(dict(zip(self._rows.values, self._rows.probabilities[-1].tolist(), strict=True)))

    def timeline(self, sampling: Sampling) -> ExactRows:
        return self._rows


@entry_point("the planner")
def _watch(cells: bytes, width: int, start: int, goals: bytes, beta: float, moves: bytes, rows: Reals) -> bool:
    """Fill in the posterior by step and goal. False if a step is blocked, or if no goal explains the path."""
    shifts, visited = (-width, width, -1, 1), np.full(len(moves) + 1, start)
    for step in range(len(moves)):
        visited[step + 1] = visited[step] + shifts[moves[step]]
        if cells[visited[step + 1]] < _LETTER_OR_FLOOR:
            return False
    distances, queue = np.empty(len(cells), np.int32), np.empty(len(cells), np.int32)
    for goal in range(len(goals)):
        _search(cells, width, goals[goal], visited, distances, queue)
        rows[0, goal] = -np.inf if distances[start] == _UNSEEN else 0
        for step in range(len(moves)):
            choice = _log_choice(distances, width, visited[step], visited[step + 1], beta)
            rows[step + 1, goal] = rows[step, goal] + choice
    return _normalise(rows)


@helper
def _search(cells: bytes, width: int, goal: int, visited: Values, distances: Indices, queue: Indices) -> None:
    """Breadth first from the goal, until the whole path is found. An unseen cell is no nearer than any on it."""
    first = last = found = 0
    for cell in range(len(cells)):
        distances[cell] = _WALL if cells[cell] < _LETTER_OR_FLOOR else _UNSEEN
        if cells[cell] == goal:
            distances[cell], queue[last], last = 0, cell, last + 1
    while first < last and found < len(visited):
        here, first = queue[first], first + 1
        further = distances[here] + 1
        for beside in (here - width, here + width, here - 1, here + 1):
            if distances[beside] == _UNSEEN:
                distances[beside], queue[last], last = further, beside, last + 1
        while found < len(visited) and distances[visited[found]] != _UNSEEN:
            found += 1


@helper
def _log_choice(distances: Indices, width: int, here: int, after: int, beta: float) -> float:
    """On a grid with four moves, each leads one step nearer or one step further, and so loses nothing or two."""
    if not 0 < distances[here] < _UNSEEN:
        return -np.inf
    nearer = possible = 0
    for beside in (here - width, here + width, here - 1, here + 1):
        nearer += distances[beside] < distances[here]
        possible += distances[beside] != _WALL
    loss = 0.0 if distances[after] < distances[here] else 2 * beta
    return -loss - math.log(nearer + (possible - nearer) * math.exp(-2 * beta))


@helper
def _normalise(rows: Reals) -> bool:
    """Turn each row of log weights into probabilities, if it has any weight."""
    for step in range(len(rows)):
        best, total = -np.inf, 0.0
        for goal in range(rows.shape[1]):
            best = max(best, rows[step, goal])
        if best == -np.inf:
            return False
        for goal in range(rows.shape[1]):
            rows[step, goal] = math.exp(rows[step, goal] - best)
            total += rows[step, goal]
        for goal in range(rows.shape[1]):
            rows[step, goal] /= total
    return True
