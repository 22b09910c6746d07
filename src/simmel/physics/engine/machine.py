"""Driving the kernels from Python: the layout of the state, and the memory of a run."""

import functools
import itertools
import math
from collections.abc import Callable
from dataclasses import dataclass, field
from statistics import NormalDist
from typing import Any, NamedTuple, cast

import numpy as np
from numpy.typing import NDArray

from simmel.core.running import checkpoint
from simmel.physics.engine import compiled
from simmel.physics.engine.fields import Fields, Force, Impetus, Patch
from simmel.physics.engine.grouping import by_contacts
from simmel.physics.engine.lanes import WIDTH
from simmel.physics.engine.noise import QUANTILES
from simmel.physics.engine.records import Record
from simmel.physics.engine.state import NEVER, Body, Bounds, Clock, Contact, Cue, Entry, History, Loop, Pair, World
from simmel.physics.engine.stepped import caches
from simmel.physics.engine.stepped.assembly import Assembly
from simmel.physics.engine.stepped.state import Rigid

Array = NDArray[Any]
Precision = type[np.float32] | type[np.float64]
Decided = Callable[[float, Array], Array]
"""From a tick, and the wanted rows of some samples then, to which of them need not go on."""

_CACHE_LINE = 64
_loaded: set[tuple[Precision, tuple[int, bool] | None]] = set()


def _layout_of(record: type[Record]) -> np.dtype[Any]:
    """A record as NumPy sees it in a template. A vector is an array of its full length, over its parts' fields."""
    parts = {name: (np.float64, 8 * slot) for name, slot in record.fields.items()}
    vectors = {name: ((np.float64, span.solid), 8 * slot) for name, (slot, span) in record.vectors.items()}
    return np.dtype(parts | vectors)  # type: ignore[no-any-return, call-overload]


layout_of = cast(Callable[[type[Record]], np.dtype[Any]], functools.cache(_layout_of))


class Snapshot(NamedTuple):
    """The whole state of some samples, by sample: their rows, what their contacts carry, and how many those are."""

    rows: Array
    contacts: Array
    counts: Array


class Start(NamedTuple):
    """The state from which samples start: `template` for all, except that each has its own values in some rows.

    With a `snapshot`, the samples `resumed` from it take the template's place.
    """

    template: Array
    given: dict[int, Array]
    samples: int
    snapshot: Snapshot | None = None
    resumed: Array | None = None


class Output(NamedTuple):
    """`frames[stop, wanted row, sample]`, and the log: each event's two bodies, and when it began and ended."""

    frames: Array
    log_pairs: Array
    log_times: Array


class Ties(NamedTuple):
    """The constant part of `fields.Fields`: its shared tables, and how many forces and bodies with impetus it has."""

    pairs: Array = np.zeros((0, 3), np.int64)
    crossings: Array = np.zeros((0, 3), np.int64)
    forces: int = 0
    impetus: int = 0


class CrampedError(Exception):
    """A run had more contacts than there was room for. It can be run again on a machine of more `roominess`."""


@dataclass(frozen=True)
class Machine:
    """The constant part of a scene: how many things there are, and how they can meet.

    The exact solver has a list of `pairs`, and the stepped one an `assembly`.
    """

    bodies: int
    movers: int
    histories: int
    pairs: Array = field(default_factory=lambda: np.zeros((0, len(Pair.fields)), np.int64))
    assembly: Assembly | None = None
    cues: Array = field(default_factory=lambda: np.zeros((0, len(Cue.fields)), np.int64))
    recording: Array = field(default_factory=lambda: np.zeros(0))
    roominess: int = 1
    ties: Ties = field(default_factory=Ties)

    @functools.cached_property
    def sections(self) -> dict[type[Record], slice]:
        """The rows of each kind of record. Histories come last, so that no other row depends on what is watched."""
        counts: dict[type[Record], int] = {
            Clock: 1,
            Body: self.bodies,
            **(self.assembly.sections if self.assembly else {}),
            Force: self.ties.forces,
            Patch: len(self.ties.crossings),
            Impetus: self.ties.impetus,
            History: self.histories,
        }
        ends = list(itertools.accumulate(count * len(record.fields) for record, count in counts.items()))
        return dict(zip(counts, map(slice, [0, *ends], ends), strict=False))

    @functools.cached_property
    def _by_mover(self) -> Array:
        ends = self.pairs[:, :2].ravel()
        order = np.argsort(ends, kind="stable")
        starts = self.movers + 1 + np.searchsorted(ends[order], np.arange(self.movers + 1))
        return np.concatenate([starts, order // 2]).astype(np.int64).reshape(-1, 1)

    @property
    def rows(self) -> int:
        return int(self.sections[History].stop)

    def row(self, record: type[Record], index: int, name: str) -> int:
        return int(self.sections[record].start + index * len(record.fields) + record.fields[name])

    def clock_row(self, name: str) -> int:
        return Clock.fields[name]

    def body_row(self, body: int, name: str) -> int:
        return self.row(Body if name in Body.fields else Rigid, body, name)

    def history_row(self, history: int, name: str) -> int:
        return self.row(History, history, name)

    def view(self, template: Array, record: type[Record]) -> Array:
        """One kind of record in a template, by field name: `view(template, Body)["x"][2]`."""
        return template[self.sections[record]].view(layout_of(record))

    def blank(self) -> Array:
        """A template in which nothing has happened yet."""
        template = np.zeros(self.rows)
        self.view(template, History)["first"] = self.view(template, History)["nearest"] = NEVER
        return template

    def new_snapshot(self, samples: int, precision: Precision) -> Snapshot:
        room = (
            (self.assembly.room(self.roominess)[1], caches.row_length(self.assembly.touches))
            if self.assembly
            else (0, 0)
        )
        return Snapshot(
            np.empty((samples, self.rows), precision),
            np.empty((samples, *room), precision),
            np.zeros(samples, np.int64),
        )

    def load(self, precision: Precision) -> None:
        """Compile the kernels that this scene needs, or load them from the cache, unless that is done."""
        if (kind := (precision, self.assembly.variant if self.assembly else None)) not in _loaded:
            self.run(Start(self.blank(), {}, 0), np.zeros(0, np.int64), np.zeros(0, np.int64), precision)
            _loaded.add(kind)

    def run(
        self,
        start: Start,
        stops: Array,
        wanted: Array,
        precision: Precision,
        log_size: int = 0,
        keep: Snapshot | None = None,
    ) -> Output:
        """Run each sample, and take the wanted rows after each number of ticks in `stops`.

        With a `log_size`, which is only a first guess, the events are logged too. That needs a single sample.
        The state at the last stop goes into `keep`, or back into the snapshot that it came from.
        """
        state, saved = (
            aligned((self.rows, 1, WIDTH), precision),
            start.snapshot or keep or self.new_snapshot(0, precision),
        )
        original = Snapshot(*map(np.copy, saved)) if start.snapshot and log_size else start.snapshot
        world, solver, fields = self._tables(state, precision, log_size)
        given_rows, given = np.fromiter(start.given, np.int64), np.empty((len(start.given), start.samples), precision)
        for row, values in zip(given, start.given.values(), strict=True):
            row[:] = values
        frames = np.empty((len(stops), len(wanted), start.samples), precision)
        numbers = np.arange(start.samples) if start.resumed is None else start.resumed
        axes = tuple(range(self.assembly.dimension if self.assembly else 2))
        resume = start.snapshot is not None
        job = compiled.Job(
            state, state, start.template, given_rows, given, stops, wanted, frames, numbers, *saved, resume
        )
        while not compiled.run(solver, fields, job, axes):
            checkpoint()
        logged, wanting = (int(world.loop[0, Loop.fields[name]]) for name in ("logged", "wanting"))
        if wanting:
            raise CrampedError
        if logged > log_size:
            return self.run(
                start._replace(snapshot=original), stops, wanted, precision, min(logged, 16 * log_size), keep
            )
        pairs = np.column_stack(np.divmod(world.log_pairs[:logged, 0], self.bodies))
        return Output(frames, pairs, world.log[:logged, :, 0])

    def _tables(self, state: Array, precision: Precision, log_size: int) -> tuple[Any, Any, Any]:
        """The arrays behind the `World`, behind that or the `Rig`, and behind the `Fields`."""

        def scratch(record: type[Record], count: int) -> Array:
            return aligned((count, len(record.fields), WIDTH), precision)

        loop = np.zeros((1, len(Loop.fields)), np.int64)
        loop[0, Loop.fields["movers"]] = self.movers
        own = {record: state[rows].reshape(-1, len(record.fields), WIDTH) for record, rows in self.sections.items()}
        due, *lists = np.empty((5, len(self.pairs), 1), np.int64)
        arrays: list[Any] = [
            *(loop, own[Clock], own[Body], own[History], self.pairs, self._by_mover),
            np.empty((self.bodies, len(Bounds.fields))),
            *(due, np.zeros((self.bodies, 1), np.int64), *lists),
            *(scratch(Contact, len(self.pairs)), _quantiles(np.dtype(precision)), self.cues),
            self.recording.astype(precision, copy=False).reshape(-1, 1),
            *(np.empty((log_size, len(Entry.fields), WIDTH), precision), np.empty((log_size, 1), np.int64)),
            np.zeros((self.movers * self.bodies if log_size else 0, 1), np.int64),
        ]
        world, fields = World(*arrays), Fields._make([own[Force], own[Patch], own[Impetus], *self.ties[:2]])
        return world, self.assembly.tables(world, own, self.roominess, scratch) if self.assembly else world, fields

    def run_in_legs(
        self, start: Start, legs: Array, wanted: Array, precision: Precision, decided: Decided | None = None
    ) -> Output:
        """The same as `run` for one stop, but after each leg only the samples that are still going share the lanes.

        Those that are `decided` stop there too.
        """
        snapshot, going = start.snapshot or self.new_snapshot(start.samples, precision), np.arange(start.samples)
        tick, last_tick, diverged = map(self.clock_row, ("tick", "last_tick", "diverged"))
        for leg in legs:
            output = self.run(start, np.array([leg]), wanted[:0], precision, keep=snapshot)
            rows = snapshot.rows
            going = going[(rows[going, tick] < rows[going, last_tick]) & (rows[going, diverged] <= 0)]
            if decided and len(going):
                going = going[~decided(rows[going[0], tick], rows[np.ix_(going, wanted)].T)]
            if not len(going):
                break
            going = self._alike_together(going, snapshot)
            start = Start(start.template, {}, len(going), snapshot, going)
        return output._replace(frames=snapshot.rows[:, wanted].T[None])

    def _alike_together(self, going: Array, snapshot: Snapshot) -> Array:
        if self.assembly and self.assembly.couples is None:
            return by_contacts(going, snapshot.contacts, snapshot.counts)
        effort = snapshot.rows[:, self.clock_row("effort")]
        order = np.argsort(effort[going], kind="stable")
        effort[going] = 0
        return going[order]

    def run_alike_together(self, start: Start, stops: Array, wanted: Array, precision: Precision) -> Output:
        """The same as `run`, but faster if the first two given rows decide how a sample goes.

        Samples that start alike have their events in the same ticks, so side by side they share rounds.
        """
        first, second, *_ = start.given.values()
        strips = np.array_split(np.argsort(first), math.isqrt(start.samples // WIDTH))
        order = np.concatenate([strip[np.argsort(second[strip] * (-1) ** count)] for count, strip in enumerate(strips)])
        given = {row: values[order] for row, values in start.given.items()}
        output = self.run(start._replace(given=given), stops, wanted, precision)
        output.frames[..., order] = output.frames.copy()
        return output


def aligned(shape: tuple[int, ...], precision: Precision) -> Array:
    """An empty array in which no vector straddles two cache lines."""
    size = math.prod(shape) * np.dtype(precision).itemsize
    memory = np.empty(size + _CACHE_LINE, np.uint8)
    skip = -memory.__array_interface__["data"][0] % _CACHE_LINE
    return memory[skip : skip + size].view(precision).reshape(shape)


@functools.cache
def _quantiles(precision: np.dtype[Any]) -> Array:
    """Equally likely values of a standard normal variable, scaled to have exactly its variance."""
    values = np.array([NormalDist().inv_cdf((index + 0.5) / QUANTILES) for index in range(QUANTILES)])
    return np.asarray(values / values.std(), precision).reshape(-1, 1)
