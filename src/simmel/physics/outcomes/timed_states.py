"""Reading a world's samples at any moment of their runs."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Generic, TypeVar

import numpy as np

from simmel.core.expressions import Values
from simmel.physics.engine.machine import Array
from simmel.physics.outcomes.final_state import Ending
from simmel.physics.uncertainty.chance import Chance
from simmel.physics.world import World

Read = TypeVar("Read")

_CELLS = 4_000_000
"""About so many numbers of state are held for a chunk of samples."""
_ON_A_TICK = 1e-6
_RATES = {"x": "vx", "y": "vy", "z": "vz"}


@dataclass(frozen=True)
class Film:
    """Some samples' runs. `frame` gives one row of the state after some number of ticks, or after each of several."""

    world: World
    frame: Callable[[int | Array, int], Values]
    drawn: Mapping[str, Values]

    def at(self, time: float | None) -> Ending:
        """The state at that time, or at the end."""
        ticks = self.world.ticks if time is None else time / self.world.step
        if time is None or abs(ticks - round(ticks)) < _ON_A_TICK:
            return Ending(self.world, lambda row: self.frame(round(ticks), row), self.drawn, time)
        return Ending(self.world, lambda row: self._between(np.array([time]), row)[0], self.drawn, time)

    def at_each(self, times: Array) -> Ending:
        """The state by time and sample, which serves for the properties of bodies."""
        return Ending(self.world, lambda row: self._between(times, row), self.drawn)

    def impacts(self, body: str) -> Values:
        """A row for each sample of when the body struck anything, padded with infinity. A tick has at most one."""
        row = self.world.row(body, "impact_at")
        latest = self.frame(np.arange(self.world.ticks + 1), row)
        samples, ticks = np.nonzero((latest[1:] > latest[:-1]).T)
        places = np.arange(len(samples)) - np.searchsorted(samples, samples)
        times = np.full((latest.shape[1], places.max(initial=-1) + 1), np.inf)
        times[samples, places] = latest[ticks + 1, samples]
        return times

    def _between(self, times: Array, row: int) -> Values:
        """Motion is interpolated, on the right side of any impact. All else is as it is at the nearest tick."""
        world, exact = self.world, times / self.world.step
        ticks = np.floor(exact + _ON_A_TICK).astype(np.int64), np.ceil(exact - _ON_A_TICK).astype(np.int64)
        (before, after), share = (self.frame(own, row) for own in ticks), (exact - ticks[0])[:, None]
        if (motion := world.motion_rows.get(row)) is None:
            return np.where(share < 0.5, before, after)
        body, field = motion
        earlier, impact = (self.frame(own, world.row(body, "impact_at")) for own in ticks)
        smooth = before + share * (after - before)
        if not (impact > earlier).any() and before.shape[1] > 1:  # a dry run, of one sample, must see every row
            return np.asarray(smooth)
        if field in _RATES:
            first, last = (self.frame(own, world.row(body, _RATES[field])) for own in ticks)
            before, after = before + first * share * world.step, after - last * (1 - share) * world.step
        return np.where(impact > earlier, np.where(times[:, None] < impact, before, after), smooth)


class Screening(Generic[Read]):
    """Applies `read` to a world's samples, keeping only the ticks and rows that a dry run shows it to look at."""

    def __init__(self, world: World, read: Callable[[Film], Read]) -> None:
        ticks, rows = set[int](), set[int]()

        def note(tick: int | Array, row: int) -> Values:
            ticks.update(np.atleast_1d(tick).tolist())
            rows.add(row)
            start = world.template[row] if row < len(world.template) else 0.0  # a liquid's gauges come after those
            return np.full((*np.shape(tick), 1), start)

        read(Film(world, note, Chance(0, range(1)).values(world.priors)))
        self.world, self._read, self._stops = world, read, np.array(sorted(ticks))
        self._rows = {row: index for index, row in enumerate(sorted(rows))}

    @property
    def chunk(self) -> int:
        return min(self.world.chunk, max(16, _CELLS // max(1, len(self._stops) * len(self._rows))))

    def __call__(self, chance: Chance) -> Read:
        world = self.world
        frames = world.watch(chance, self._stops, self._rows) if self._rows else np.zeros((0, 0, 0))

        def frame(tick: int | Array, row: int) -> Values:
            return np.asarray(frames[self._stops.searchsorted(tick), self._rows[row]])

        return self._read(Film(world, frame, chance.values(world.priors)))
