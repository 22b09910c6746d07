"""Reading a world's samples at any moment of their runs."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Generic, TypeVar

import numpy as np

from simmel.core.expressions import Values
from simmel.physics.outcomes.final_state import Ending
from simmel.physics.uncertainty.chance import Chance
from simmel.physics.world import World

Read = TypeVar("Read")

_CELLS = 4_000_000
"""About so many numbers of state are held for a chunk of samples."""
_RATES = {"x": "vx", "y": "vy", "z": "vz"}


@dataclass(frozen=True)
class Film:
    """Some samples' runs. `frame` gives one row of the state after some number of ticks."""

    world: World
    frame: Callable[[int, int], Values]
    drawn: Mapping[str, Values]

    def at(self, time: float | None) -> Ending:
        """The state at that time, or at the end."""
        ticks = self.world.ticks if time is None else time / self.world.step
        if time is None or abs(ticks - round(ticks)) < 1e-6:
            return Ending(self.world, lambda row: self.frame(round(ticks), row), self.drawn, time)
        return Ending(self.world, lambda row: self._between(math.floor(ticks), time, row), self.drawn, time)

    def impacts(self, body: str) -> Values:
        """A row for each sample of when the body struck anything, padded with infinity. A tick has at most one."""
        row = self.world.row(body, "impact_at")
        latest = np.array([self.frame(tick, row) for tick in range(self.world.ticks + 1)])
        samples, ticks = np.nonzero((latest[1:] > latest[:-1]).T)
        places = np.arange(len(samples)) - np.searchsorted(samples, samples)
        times = np.full((latest.shape[1], places.max(initial=-1) + 1), np.inf)
        times[samples, places] = latest[ticks + 1, samples]
        return times

    def _between(self, tick: int, time: float, row: int) -> Values:
        """Motion is interpolated, on the right side of any impact. All else is as it is at the nearest tick."""
        world, share = self.world, time / self.world.step - tick
        before, after = self.frame(tick, row), self.frame(tick + 1, row)
        if (motion := world.motion_rows.get(row)) is None:
            return before if share < 0.5 else after
        body, field = motion
        earlier, impact = (self.frame(own, world.row(body, "impact_at")) for own in (tick, tick + 1))
        smooth = before + share * (after - before)
        if field in _RATES:
            first, last = (self.frame(own, world.row(body, _RATES[field])) for own in (tick, tick + 1))
            before, after = before + first * share * world.step, after - last * (1 - share) * world.step
        return np.where(impact > earlier, np.where(time < impact, before, after), smooth)


class Screening(Generic[Read]):
    """Applies `read` to a world's samples, keeping only the ticks and rows that a dry run shows it to look at."""

    def __init__(self, world: World, read: Callable[[Film], Read]) -> None:
        seen: dict[tuple[int, int], Values] = {}
        first = Chance(0, range(1)).values(world.priors)
        read(Film(world, lambda tick, row: seen.setdefault((tick, row), world.template[row : row + 1]), first))
        self.world, self._read = world, read
        self._stops = {tick: index for index, tick in enumerate(sorted({tick for tick, _ in seen}))}
        self._rows = {row: index for index, row in enumerate(sorted({row for _, row in seen}))}

    @property
    def chunk(self) -> int:
        return min(self.world.chunk, max(16, _CELLS // max(1, len(self._stops) * len(self._rows))))

    def __call__(self, chance: Chance) -> Read:
        world = self.world
        frames = world.watch(chance, np.array(list(self._stops)), self._rows) if self._rows else np.zeros((0, 0, 0))

        def frame(tick: int, row: int) -> Values:
            return np.asarray(frames[self._stops[tick], self._rows[row]])

        return self._read(Film(world, frame, chance.values(world.priors)))
