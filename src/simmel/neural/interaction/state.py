"""The engine's rows for some samples, as NumPy reads and moves them. A vector in the plane is a complex number."""

from dataclasses import dataclass

import numpy as np

from simmel.physics.engine.machine import Array, Machine, Start
from simmel.physics.engine.records import Record
from simmel.physics.engine.state import Body, Clock, History


@dataclass(frozen=True)
class State:
    """`rows` is indexed by row and sample. Every field is a view of it, by thing and sample."""

    machine: Machine
    rows: Array

    @classmethod
    def of(cls, machine: Machine, start: Start, some: slice = slice(None)) -> "State":
        if start.snapshot:
            return cls(machine, start.snapshot.rows[some].T.astype(np.float64, order="C"))
        rows = np.repeat(start.template[:, None], len(range(start.samples)[some]), axis=1)
        for row, values in start.given.items():
            rows[row] = values[some]
        return cls(machine, rows)

    def start(self) -> Start:
        """The same state, as a machine takes it."""
        varying = np.flatnonzero((self.rows != self.rows[:, :1]).any(axis=1)).tolist()
        return Start(self.rows[:, 0].copy(), {row: self.rows[row] for row in varying}, self.samples)

    @property
    def samples(self) -> int:
        return int(self.rows.shape[1])

    def _field(self, record: type[Record], name: str) -> Array:
        return self.rows[self.machine.sections[record]][record.fields[name] :: len(record.fields)]

    def clock(self, name: str) -> Array:
        return np.asarray(self._field(Clock, name)[0])

    def body(self, name: str) -> Array:
        return self._field(Body, name)

    def mover(self, name: str) -> Array:
        return self.body(name)[: self.machine.movers]

    def history(self, name: str) -> Array:
        return self._field(History, name)

    @property
    def gravity(self) -> Array:
        return np.asarray(self.clock("gravity_x") + 1j * self.clock("gravity_y"))

    def vector(self, first: str, second: str) -> Array:
        """Two fields of every body, as a copy."""
        return np.asarray(self.body(first) + 1j * self.body(second))

    def set_vector(self, first: str, second: str, values: Array) -> None:
        """Of the first so many bodies."""
        self.body(first)[: len(values)], self.body(second)[: len(values)] = values.real, values.imag

    def separations(self, pairs: Array) -> tuple[Array, Array]:
        """By pair and sample: the gap, and a vector along which it grows. The gap is infinite if either is absent."""
        first, second, boxed = pairs[:, 0], pairs[:, 1], np.flatnonzero(pairs[:, 3])
        position, radius = self.vector("x", "y"), self.body("radius")
        offset = position[first] - position[second]
        gap = np.abs(offset)
        gap[boxed], offset[boxed] = self._from_boxes(offset[boxed], second[boxed])
        gap -= radius[first] * (1 - self.body("by_centre")[second]) + radius[second]
        present = self.body("present") > 0
        return np.where(present[first] & present[second], gap, np.inf), offset

    def _from_boxes(self, offset: Array, boxes: Array) -> tuple[Array, Array]:
        turn = self.vector("cos", "sin")[boxes]
        local = offset * turn.conj()
        along = np.abs(local.real) - self.body("half_width")[boxes]
        across = np.abs(local.imag) - self.body("half_height")[boxes]
        depth = np.maximum(along, across)
        way = np.empty_like(local)
        way.real = np.copysign(np.where(depth > 0, np.maximum(along, 0), along >= across), local.real)
        way.imag = np.copysign(np.where(depth > 0, np.maximum(across, 0), along < across), local.imag)
        return np.where(depth > 0, np.abs(way), depth), way * turn
