"""A world whose runs are cut at some ticks, to give bodies new noise or to put them where they were seen."""

import functools
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from simmel.physics.engine.machine import Array
from simmel.physics.interventions.changes import Offset
from simmel.physics.uncertainty.chance import Chance
from simmel.physics.world import Conditions, Cut, World


class Mend(NamedTuple):
    """What an observer makes of a body that broke the laws: whether it is there, and some values with their SDs.

    The values are those of `late` seconds after the pause. Only half of the particles take those that are `guessed`.
    """

    body: str
    present: bool
    values: Mapping[str, tuple[float, float]] = {}
    guessed: Sequence[str] = ()
    late: float = 0.0

    @property
    def streams(self) -> list[str]:
        return [f"{self.body}.{field}" for field in (*self.values, *["guess"] * bool(self.guessed))]


class Pause(NamedTuple):
    """Its draws are named by its number, a slash, and their own names."""

    time: float
    mends: Sequence[Mend] = ()


class Segmented(World):
    """`pauses` are in order of time."""

    def __init__(self, conditions: Conditions, refinement: float = 1.0) -> None:
        super().__init__(conditions, refinement)
        self.pauses: list[Pause] = []

    def _again(self, refinement: float) -> World:
        finer = Segmented(self.conditions, refinement)
        finer.pauses = self.pauses
        return finer

    def _cuts(self, chance: Chance, offsets: list[Offset]) -> list[Cut]:
        ticks = (round(pause.time / self.step) for pause in self.pauses)
        return [(tick, functools.partial(self._pause, number, chance, tick)) for number, tick in enumerate(ticks)]

    def _pause(self, number: int, chance: Chance, tick: int, rows: Array) -> None:
        prefix = f"{number}/"
        own = {name.removeprefix(prefix): draws for name, draws in chance.chosen.items() if name.startswith(prefix)}
        for row, keys in self._keys(Chance(chance.seed, chance.samples, own)).items():
            rows[:, row] = keys
        for mend in self.pauses[number].mends:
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
