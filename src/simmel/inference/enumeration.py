"""Exact answers, by cutting the noise into boxes within which a run does not vary."""

from typing import Any, NoReturn

import numpy as np

from simmel.core.estimates import Draws, Estimate
from simmel.core.expressions import Values
from simmel.core.running import progress
from simmel.inference.process import Ints, Obstacles, Process, RareError, Reals, Tails, joined

_WHOLE = np.array([[0.0], [1.0]])


class NotEnumerable(BaseException):
    """There are too many cases. It is no `Exception`, so that it passes through a model's own handlers."""


class _Boxes:
    """A lane has an interval of each name's noise. It runs at the centre, until a cut crosses it."""

    def __init__(self, sides: dict[str, Reals], log_volumes: Reals) -> None:
        self._sides, self.log_volumes, self.count = sides, log_volumes, len(log_volumes)
        self.whole = np.ones(self.count, bool)
        self._cuts: list[tuple[str, Ints, Reals]] = []

    def _side(self, name: str, lanes: Ints) -> Reals:
        """A row of lower ends, and one of upper ends."""
        return self._sides[name].take(lanes, axis=1) if name in self._sides else _WHOLE.repeat(len(lanes), axis=1)

    def uniform(self, name: str, lanes: Ints) -> Reals:
        low, high = self._side(name, lanes)
        return np.asarray((low + high) / 2)

    def normal(self, name: str, lanes: Ints) -> NoReturn:
        raise NotEnumerable(f"{name} has infinitely many values")

    ticket = normal

    def divide(self, name: str, lanes: Ints, cuts: Any) -> Values:
        if cuts is None or type(cuts) is Tails:
            self.normal(name, lanes)
        low, high = self._side(name, lanes)[:, :, None]
        crossed = self.whole[lanes] & ((low < cuts) & (cuts < high)).any(axis=1)
        if crossed.any():
            low, high, cuts = low[crossed], high[crossed], cuts[crossed] if np.ndim(cuts) == 2 else cuts
            self.whole[lanes[crossed]] = False
            self._cuts.append((name, lanes[crossed], np.hstack([low, np.sort(np.clip(cuts, low, high), axis=1), high])))
        return np.asarray(crossed)

    @property
    def pieces(self) -> int:
        return sum(int((np.diff(edges) > 0).sum()) for _, _, edges in self._cuts)

    def divided(self, chunk: int) -> list["_Boxes"]:
        """The pieces of the lanes that were crossed, in the order of those lanes."""
        found: list[Any] = [(name, lanes, edges, *np.nonzero(np.diff(edges) > 0)) for name, lanes, edges in self._cuts]
        parents = np.concatenate([lanes[rows] for _, lanes, _, rows, _ in found])
        names = dict.fromkeys([*self._sides, *(name for name, _, _ in self._cuts)])
        sides, log_volumes, start = {name: self._side(name, parents) for name in names}, self.log_volumes[parents], 0
        for name, _lanes, edges, rows, places in found:
            part, start = slice(start, start + len(rows)), start + len(rows)
            low, high = sides[name][:, part] = edges[rows, places], edges[rows, places + 1]
            log_volumes[part] += np.log((high - low) / (edges[rows, -1] - edges[rows, 0]))
        parts = np.array_split(np.argsort(parents, kind="stable"), -(-len(parents) // chunk))
        return [_Boxes({name: side.take(part, 1) for name, side in sides.items()}, log_volumes[part]) for part in parts]


def enumerate_cases(process: Process, most_cases: int, most_depth: int) -> list[Estimate]:
    """The exact distribution of each reading. Raises `NotEnumerable` past either limit."""
    waiting, cases, obstacles = [(_Boxes({}, np.zeros(1)), 0)], 1, Obstacles()
    weights, readings = [], []
    with progress("Enumerating", 1) as advance:
        while waiting:
            boxes, depth = waiting.pop()
            runs = process(boxes)
            live = runs.log_weights > -np.inf
            if live.any():
                weights.append((runs.log_weights + boxes.log_volumes)[live])
                readings.append(runs.readings)
            obstacles.update(runs.obstacles)
            advance(float(np.exp(boxes.log_volumes[boxes.whole]).sum()))
            cases += boxes.pieces - int((~boxes.whole).sum())
            if cases > most_cases or depth > most_depth:
                raise NotEnumerable(f"it has more than {most_cases:,} cases, or {most_depth:,} choices in one run")
            if not boxes.whole.all():
                waiting += [(part, depth + 1) for part in boxes.divided(process.chunk)]
    if not weights:
        raise RareError.of(obstacles, "is impossible: it has probability zero")
    log_weights = np.concatenate(weights)
    return [Estimate.exact(Draws(joined(parts), log_weights)) for parts in zip(*readings, strict=True)]
