"""Making each sample's bodies a little or a lot different, by changing rows of a state that is already packed."""

import contextlib
import functools
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from simmel.physics.engine.fields import Force, Impetus, Patch
from simmel.physics.engine.machine import Array, Machine, Start
from simmel.physics.engine.records import Record
from simmel.physics.engine.state import Body
from simmel.physics.engine.stepped import state as stepped
from simmel.physics.forces import crossings_of
from simmel.physics.format.shapes import rotation
from simmel.physics.interventions.drivers import Slot
from simmel.physics.packing import Layout

Amount = Array | float


@dataclass(frozen=True)
class Variation:
    """Each change is an offset or a factor, with an entry for each sample. So changes can follow each other."""

    layout: Layout
    machine: Machine
    start: Start

    @functools.cached_property
    def resting(self) -> set[str]:
        """The bodies that rest on something at the start."""
        return {upper for upper, _ in self.layout.supports}

    def _row(self, thing: str | Slot, field: str) -> int:
        if isinstance(thing, Slot):
            return self.machine.row(*thing, field)
        return self.machine.body_row(self.layout.index[thing], field)

    def _rows(self, record: type[Record], index: int, vector: str) -> range:
        slot, span = record.vectors[vector]
        first = self.machine.sections[record].start + index * len(record.fields) + slot
        return range(first, first + (span.solid if self.layout.description.dimension == 3 else span.flat))

    def _get(self, row: int) -> Array:
        return self.start.given.get(row, self.start.template[row : row + 1])

    def _set(self, row: int, values: Amount) -> None:
        self.start.given[row] = np.broadcast_to(values, self.start.samples)

    def _multiply(self, rows: Sequence[int], factors: Sequence[Amount]) -> None:
        for row, factor in zip(rows, factors, strict=False):
            if self._get(row).any():
                self._set(row, self._get(row) * factor)

    def add(self, thing: str | Slot, field: str, offset: Amount) -> None:
        self._set(row := self._row(thing, field), self._get(row) + offset)

    @contextlib.contextmanager
    def keeping_pins(self) -> Iterator[None]:
        """Bodies that are moved or turned within the block are pinned anew, at the same points of the world.

        Otherwise a pin would snap them back within a substep, which gives them speed. A pin that is itself moved in
        its first body takes the other end along.
        """
        links = self.machine.assembly.link_ends.tolist() if self.machine.assembly else []
        pins = [(self._rows(stepped.Link, index, "arm_a"), self._rows(stepped.Link, index, "arm_b"), a, b)
                for index, (a, b, is_pin) in enumerate(links) if is_pin]  # fmt: skip
        poses = {body: self._pose(body) for pin in pins for body in pin[2:]}
        given = dict(self.start.given)
        yield
        untouched = all(given.get(row) is values for row, values in self.start.given.items())
        for arm_a, arm_b, a, b in () if untouched else pins:
            centre, frame = poses[a]
            point = centre + np.einsum("...ij,...j->...i", frame, self._vector(arm_a))
            for arm, body in ((arm_a, a), (arm_b, b)):
                centre, frame = self._pose(body)
                for row, part in zip(arm, np.einsum("...ji,...j->i...", frame, point - centre), strict=True):
                    self._set(row, part)

    def _vector(self, rows: Sequence[int]) -> Array:
        return np.column_stack(np.broadcast_arrays(*map(self._get, rows)))

    def _pose(self, index: int) -> tuple[Array, Array]:
        """A body's centre and its frame, by sample."""
        centre = self._vector(self._rows(Body, index, "position"))
        if centre.shape[1] == 3:
            return centre, rotation(self._vector(self._rows(stepped.Rigid, index, "orientation")))
        angle = self._get(self.machine.row(Body, index, "angle"))
        return centre, np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]]).transpose(2, 0, 1)

    def add_gravity(self, axis: int, offset: Amount) -> None:
        self._set(row := self.machine.clock_row(f"gravity_{'xyz'[axis]}"), self._get(row) + offset)

    def add_strength(self, force: str, offset: Amount, field: str = "strength") -> None:
        self.add(Slot(Force, sorted(self.layout.description.forces).index(force)), field, offset)

    def add_roughness(self, region: str, offset: Amount) -> None:
        for index, (_, patch) in enumerate(crossings_of(self.layout)):
            if patch == region:
                self.add(Slot(Patch, index), "roughness", offset)

    def add_impetus(self, key: str, offset: Amount) -> None:
        for index in range(self.machine.ties.impetus):
            self.add(Slot(Impetus, index), key, offset)

    def add_push(self, push: str, axis: int, offset: Amount) -> None:
        """Add to its impulse, force or velocity, whichever the file gives."""
        given = self.layout.description.pushes[push]
        for index, (name, body) in enumerate(self._shoves()):
            if name == push:
                per_unit = self._get(self.machine.row(stepped.Push, index, "duration")) if given.force else 1.0
                per_unit = 1 / self._get(self._row(body, "inverse_mass")) if given.velocity else per_unit
                self._set(row := self._rows(stepped.Push, index, "amount")[axis], self._get(row) + offset * per_unit)

    def _shoves(self) -> Iterator[tuple[str, str]]:
        """The push and the body of each of the engine's pushes."""
        for name, push in sorted(self.layout.description.pushes.items()):
            yield from ((name, body) for body in sorted(push.bodies or self.layout.movers))

    def turn(self, thing: str, radians: Amount) -> None:
        """About the z axis, through the centre of mass."""
        self.add(thing, "angle", radians)
        pairs = [((self._row(thing, "cos"), self._row(thing, "sin")), radians)]
        if self.layout.description.dimension == 3:
            w, x, y, z = self._rows(stepped.Rigid, self.layout.index[thing], "orientation")
            pairs += [((w, z), radians / 2), ((x, y), radians / 2)]
        for (real, imaginary), angle in pairs:
            turned = (self._get(real) + 1j * self._get(imaginary)) * np.exp(1j * angle)
            self._set(real, turned.real)
            self._set(imaginary, turned.imag)

    def weigh(self, body: str, factor: Amount) -> None:
        """Multiply the mass. A push that is given as a velocity still gives that velocity."""
        self._multiply([self._row(body, "inverse_mass"), self._row(body, "inverse_inertia")], [1 / factor] * 2)
        if self.layout.rigging:
            self._multiply([self._row(body, "lightness")], [factor])
        for index, (push, pushed) in enumerate(self._shoves()):
            if pushed == body and self.layout.description.pushes[push].velocity:
                self._multiply(self._rows(stepped.Push, index, "amount"), [factor] * 3)

    def roughen(self, body: str, factor: Amount) -> None:
        self._multiply([self._row(body, "friction")], [factor])

    def enliven(self, body: str, offset: Amount) -> None:
        self._set(row := self._row(body, "restitution"), np.clip(self._get(row) + offset, 0, 1))

    def stretch(self, thing: str, factors: Sequence[Amount]) -> None:
        """Along each of its own axes. Only a box may have different factors. A stated mass stays as it is."""
        index, shape = self.layout.index[thing], self.layout.description.things[thing]
        old = [1.0] * len(factors) if not shape.box else self._sides(thing)
        new = [side * factor for side, factor in zip(old, factors, strict=True)]
        lengths = [self._row(thing, field) for field in ("radius", "half_width", "half_height")]
        self._multiply(lengths, [factors[0], *factors])
        self._multiply([self._row(thing, "inverse_inertia")], [_moments(old)[0] / _moments(new)[0]])
        if self.machine.assembly:
            self._stretch_rigid(index, old, new)
            self._stretch_parts(self.machine.assembly.part_of, index, factors)
        if thing in self.layout.movers and self.layout.description.bodies[thing].mass is None:
            self.weigh(thing, math.prod(factors))

    def _sides(self, box: str) -> Sequence[Amount]:
        """Half of each."""
        index = self.layout.index[box]
        if self.layout.description.dimension == 2 or not self.machine.assembly:
            return [self._get(self.machine.row(Body, index, field)) for field in ("half_width", "half_height")]
        parts = np.flatnonzero(self.machine.assembly.part_of[:, 0] == index)
        return [self._get(row) for row in self._rows(stepped.Part, parts[0], "half")] if len(parts) else [1.0] * 3

    def _stretch_rigid(self, index: int, old: Sequence[Amount], new: Sequence[Amount]) -> None:
        least, most = (
            functools.reduce(measure, new) / functools.reduce(measure, old) for measure in (np.minimum, np.hypot)
        )
        self._multiply([self.machine.row(stepped.Rigid, index, field) for field in ("size", "extent")], [least, most])
        gains = [after / before for before, after in zip(_moments(old), _moments(new), strict=True)]
        by_entry = [gain for gain in gains for _ in gains]
        self._multiply(self._rows(stepped.Rigid, index, "own_inertia"), by_entry)
        self._multiply(self._rows(stepped.Rigid, index, "own_inverse"), [1 / gain for gain in by_entry])

    def _stretch_parts(self, part_of: Array, index: int, factors: Sequence[Amount]) -> None:
        for part in np.flatnonzero(part_of[:, 0] == index).tolist():
            for vector in ("own_centre", "half"):
                self._multiply(self._rows(stepped.Part, part, vector), factors)
            self._multiply([self.machine.row(stepped.Part, part, "radius")], factors)
            _, first, count = part_of[part].tolist()
            for vertex in range(first, first + count) if len(factors) == 2 else ():
                self._multiply(self._rows(stepped.Vertex, vertex, "own_position"), factors)


def _moments(sides: Sequence[Amount]) -> list[Amount]:
    """What a box's inertia about each axis that it can turn on is proportional to."""
    squares = [side * side for side in sides]
    return [sum(squares) - square for square in (squares if len(sides) == 3 else [0.0])]
