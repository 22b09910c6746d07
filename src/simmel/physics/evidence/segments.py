"""A world whose runs are cut at some ticks, to give bodies new noise or to put them where they were seen."""

import functools
from collections.abc import Mapping, Sequence
from typing import NamedTuple, cast

import numpy as np

from simmel.physics.engine.machine import Array, Decided, Output, Start
from simmel.physics.uncertainty.chance import Chance
from simmel.physics.world import World


class Mend(NamedTuple):
    """What an observer makes of a body that broke the laws: whether it is there, and some values with their SDs.

    The values are those of `late` seconds after the cut. Only half of the particles take those that are `guessed`.
    """

    body: str
    present: bool
    values: Mapping[str, tuple[float, float]] = {}
    guessed: Sequence[str] = ()
    late: float = 0.0

    @property
    def streams(self) -> list[str]:
        return [f"{self.body}.{field}" for field in (*self.values, *["guess"] * bool(self.guessed))]


class Cut(NamedTuple):
    """Its draws are named by its number, a slash, and their own names."""

    time: float
    mends: Sequence[Mend] = ()


class Relay(World):
    """`cuts` are in order of time. A frame at the time of a cut shows the state after it."""

    @functools.cached_property
    def cuts(self) -> list[Cut]:
        return []

    @functools.cached_property
    def _refined(self) -> World:
        finer = cast(Relay, super()._refined)
        finer.cuts = self.cuts
        return finer

    def _attempt(
        self, chance: Chance, template: Array, stops: Array, wanted: Array, log_size: int, decided: Decided | None
    ) -> Output:
        ticks = [tick for cut in self.cuts if (tick := round(cut.time / self.step)) <= stops[-1]]
        machine, (start, _), count = self.machine, self._prepared(chance, template), len(chance.samples)
        snapshot, frames, now = machine.new_snapshot(count if ticks else 0, self.precision), [], 0
        for number, tick in enumerate(ticks):
            own = np.append(stops[(stops >= now) & (stops < tick)], tick) - now
            frames.append(machine.run(start, own, wanted, self.precision, keep=snapshot).frames[:-1])
            self._cut(number, snapshot.rows, chance, tick)
            start, now = Start(template, {}, count, snapshot), tick
        last = machine.run(start, stops[stops >= now] - now, wanted, self.precision)
        return last._replace(frames=np.concatenate([*frames, last.frames]))

    def _cut(self, number: int, rows: Array, chance: Chance, tick: int) -> None:
        prefix = f"{number}/"
        own = {name.removeprefix(prefix): draws for name, draws in chance.chosen.items() if name.startswith(prefix)}
        for row, keys in self._keys(Chance(chance.seed, chance.samples, own)).items():
            rows[:, row] = keys
        for mend in self.cuts[number].mends:
            self._mend(mend, rows, own)
            for name, value in (("tick", tick), ("last_tick", self.ticks), ("quiet", 0)):  # a sleeping scene wakes
                rows[:, self.machine.clock_row(name)] = value

    def _mend(self, mend: Mend, rows: Array, normals: Mapping[str, Array]) -> None:
        rows[:, self.row(mend.body, "present")] = mend.present
        for field in sorted(mend.values):  # velocities first
            (value, sd), row = mend.values[field], self.row(mend.body, field)
            new = value + sd * normals[f"{mend.body}.{field}"]
            if field in "xyz":
                new = new - mend.late * rows[:, self.row(mend.body, f"v{field}")]
            rows[:, row] = np.where(field in mend.guessed and normals[f"{mend.body}.guess"] < 0, rows[:, row], new)
