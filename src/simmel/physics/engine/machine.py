"""Driving the kernels from Python: the layout of the state, and the memory of a run."""

import functools
import math
from dataclasses import dataclass, field
from statistics import NormalDist
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from simmel.core.running import checkpoint
from simmel.physics.engine import compiled, lanes
from simmel.physics.engine.noise import QUANTILES
from simmel.physics.engine.state import NEVER, Body, Bounds, Clock, Contact, Cue, Entry, History, Loop, Pair

Array = NDArray[Any]
Precision = type[np.float32] | type[np.float64]

_CACHE_LINE = 64
_loaded: set[Precision] = set()

CLOCK = np.dtype([(name, np.float64) for name in Clock.fields])
BODY = np.dtype([(name, np.float64) for name in Body.fields])
HISTORY = np.dtype([(name, np.float64) for name in History.fields])


class Start(NamedTuple):
    """The state from which samples start: `template` for all, except that each has its own values in some rows.

    With every row given, it is a snapshot.
    """

    template: Array
    given: dict[int, Array]
    samples: int


class Output(NamedTuple):
    """`frames[stop, wanted row, sample]`, and the log: each event's pair, and when it began and ended."""

    frames: Array
    log_pairs: Array
    log_times: Array


@dataclass(frozen=True)
class Machine:
    """The constant part of a scene: how many things there are, and which pairs of them can meet."""

    bodies: int
    movers: int
    histories: int
    pairs: Array
    cues: Array = field(default_factory=lambda: np.zeros((0, len(Cue.fields)), np.int64))
    recording: Array = field(default_factory=lambda: np.zeros(0))

    @functools.cached_property
    def rows(self) -> int:
        return self.history_row(self.histories, "first")

    def clock_row(self, name: str) -> int:
        return Clock.fields[name]

    def body_row(self, body: int, name: str) -> int:
        return len(Clock.fields) + body * len(Body.fields) + Body.fields[name]

    def history_row(self, history: int, name: str) -> int:
        return self.body_row(self.bodies, "x") + history * len(History.fields) + History.fields[name]

    def parts(self, state: Array) -> tuple[Array, Array, Array]:
        """The rows of the clock, of the bodies and of the histories."""
        bodies, histories = self.body_row(0, "x"), self.history_row(0, "first")
        return state[:bodies], state[bodies:histories], state[histories:]

    def fields(self, template: Array) -> tuple[Array, Array, Array]:
        """Views of a template by field name, such as `bodies["x"][2]`."""
        clock, bodies, histories = self.parts(template)
        return clock.view(CLOCK), bodies.view(BODY), histories.view(HISTORY)

    def blank(self) -> Array:
        """A template in which nothing has happened yet."""
        template = np.zeros(self.rows)
        self.fields(template)[2]["first"] = NEVER
        return template

    def load(self, precision: Precision) -> None:
        """Compile the kernels for a precision, or load them from the cache, unless that is done."""
        if precision not in _loaded:
            self.run(Start(self.blank(), {}, 0), np.zeros(0, np.int64), np.zeros(0, np.int64), precision)
            _loaded.add(precision)

    def run(self, start: Start, stops: Array, wanted: Array, precision: Precision, log_size: int = 0) -> Output:
        """Run each sample, and take the wanted rows after each number of ticks in `stops`.

        With a `log_size`, which is only a first guess, the events are logged too. That needs a single sample.
        """
        width = lanes.WIDTH
        state, loop = _aligned((self.rows, 1, width), precision), np.zeros((1, len(Loop.fields)), np.int64)
        loop[0, Loop.fields["movers"]] = self.movers
        clock, bodies, histories = self.parts(state)
        due, *lists = np.empty((5, len(self.pairs), 1), np.int64)
        log, log_pairs = np.empty((log_size, len(Entry.fields), width), precision), np.empty((log_size, 1), np.int64)
        tables = (
            loop,
            clock.reshape(1, -1, width),
            bodies.reshape(self.bodies, len(Body.fields), width),
            histories.reshape(self.histories, len(History.fields), width),
            self.pairs.reshape(-1, len(Pair.fields)),
            np.empty((self.bodies, len(Bounds.fields))),
            *(due, np.zeros((self.bodies, 1), np.int64), *lists),
            _aligned((len(self.pairs), len(Contact.fields), width), precision),
            _quantiles(np.dtype(precision)),
            self.cues,
            self.recording.astype(precision, copy=False).reshape(-1, 1),
            *(log, log_pairs, np.full((len(self.pairs) if log_size else 0, 1), -1, np.int64)),
        )
        given_rows, given = np.fromiter(start.given, np.int64), np.empty((len(start.given), start.samples), precision)
        for row, values in zip(given, start.given.values(), strict=True):
            row[:] = values
        frames = np.empty((len(stops), len(wanted), start.samples), precision)
        while not compiled.run(tables, state, start.template, given_rows, given, stops, wanted, frames):
            checkpoint()
        logged = int(loop[0, Loop.fields["logged"]])
        if logged > log_size:
            return self.run(start, stops, wanted, precision, min(logged, 16 * log_size))
        return Output(frames, log_pairs[:logged, 0], log[:logged, :, 0])

    def run_alike_together(self, start: Start, stops: Array, wanted: Array, precision: Precision) -> Output:
        """The same as `run`, but faster if the first two given rows decide how a sample goes.

        Samples that start alike have their events in the same ticks, so side by side they share rounds.
        """
        first, second, *_ = start.given.values()
        strips = np.array_split(np.argsort(first), math.isqrt(start.samples // lanes.WIDTH))
        order = np.concatenate([strip[np.argsort(second[strip] * (-1) ** count)] for count, strip in enumerate(strips)])
        given = {row: values[order] for row, values in start.given.items()}
        output = self.run(start._replace(given=given), stops, wanted, precision)
        output.frames[..., order] = output.frames.copy()
        return output


def _aligned(shape: tuple[int, ...], precision: Precision) -> Array:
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
