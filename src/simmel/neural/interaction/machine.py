"""The engine's machine, with the network moving the bodies. All else about a scene then works as it always does."""

from dataclasses import dataclass, field

import numpy as np

from simmel.core.errors import SimmelError
from simmel.core.running import checkpoint
from simmel.neural.interaction import noise
from simmel.neural.interaction.graphs import Graph, Sites, graph_of
from simmel.neural.interaction.network import changes_of, effects_of, summed_by_numpy
from simmel.neural.interaction.state import State
from simmel.neural.perceptrons import Weights
from simmel.physics.engine.machine import Array, Decided, Machine, Output, Precision, Snapshot, Start
from simmel.physics.engine.state import SOLID

_MOTIONS = ("x", "vx"), ("y", "vy"), ("angle", "spin")
_CELLS = 30_000
"""Samples are run in blocks of about so many pairs and bodies, which fit the processor's cache."""
_MOST_PARTS = 50
"""A tick is cut into parts in which no body goes further than its radius, up to so many."""
_PUSHES, _INSTANT = 8, 1e-9
"""Overlaps at the start get up to so many steps, each of this share of a tick."""


def features_in(state: State) -> list[str]:
    """What a network must have met in training to run these samples."""
    pairs = state.machine.pairs
    found = {
        "gravity": state.gravity.any(),
        "damping": state.mover("damping").any(),
        "a bounce threshold": state.clock("bounce_threshold").any(),
        "fixed boxes": pairs[pairs[:, 2] == SOLID, 3].any(),
    }
    return [name for name, present in found.items() if present]


@dataclass(frozen=True)
class LearnedMachine(Machine):
    """`known` is the `features_in` of the network's training."""

    weights: Weights = field(default_factory=dict)
    known: frozenset[str] = frozenset()
    most_drawn = 25  # samples in a picture, since a single run is slow in NumPy

    def load(self, precision: Precision) -> None:
        """There is nothing to compile."""

    def check(self, state: State) -> None:
        if new := [name for name in features_in(state) if name not in self.known]:
            raise SimmelError(f"the network was trained without {new[0]}; train one on a scene that has that")

    def run(
        self,
        start: Start,
        stops: Array,
        wanted: Array,
        precision: Precision,
        log_size: int = 0,
        keep: Snapshot | None = None,
    ) -> Output:
        frames, log = np.empty((len(stops), len(wanted), start.samples)), Log(bool(log_size))
        size = max(1, _CELLS // (len(self.pairs) + self.bodies))
        for some in (slice(first, first + size) for first in range(0, start.samples, size)):
            self.check(state := State.of(self, start, some))
            rollout = Rollout(self.weights, state, log)
            for stop, ticks in enumerate(np.diff(stops, prepend=0)):
                for _ in range(ticks):
                    rollout.tick()
                frames[stop, :, some] = state.rows[wanted]
            if keep:
                keep.rows[some] = state.rows.T
        return Output(frames, *log.arrays())

    def run_in_legs(
        self, start: Start, legs: Array, wanted: Array, precision: Precision, decided: Decided | None = None
    ) -> Output:
        return self.run(start, legs.sum(keepdims=True), wanted, precision)


class Log:
    """The events of a single sample, if they are `kept`. A contact that goes on from tick to tick is one event."""

    def __init__(self, kept: bool) -> None:
        self._kept, self._entries, self._latest = kept, list[list[float]](), dict[tuple[int, int], list[float]]()

    def note(self, pairs: Array, times: Array, patience: float) -> None:
        for (first, second, *_), time in zip(pairs.tolist(), times.tolist(), strict=True) if self._kept else ():
            if (latest := self._latest.get((first, second))) and time <= latest[3] + patience:
                latest[3] = max(latest[3], time)
            else:
                self._latest[first, second] = [first, second, time, time]
                self._entries.append(self._latest[first, second])

    def arrays(self) -> tuple[Array, Array]:
        entries = np.array(self._entries).reshape(-1, 4)
        return entries[:, :2].astype(np.int64), entries[:, 2:]


class Rollout:
    """Moves a state on in place, and keeps the histories that outcomes read."""

    def __init__(self, weights: Weights, state: State, log: Log) -> None:
        self._weights, self._state, self._log = weights, state, log
        self._regions = state.machine.pairs[state.machine.pairs[:, 2] != SOLID]
        self._gaps: Array | None = None

    def tick(self) -> None:
        checkpoint()
        state, step = self._state, self._state.clock("step")
        now = state.clock("tick") * step
        if self._gaps is None:
            self._begin(now)
        noise.drift(state)
        parts = self._parts()
        for part in range(int(parts.max())):
            self._advance(now + step * part / parts, np.where(part < parts, step / parts, 0))
        state.clock("tick")[:] += 1

    def _begin(self, now: Array) -> None:
        state = self._state
        if not state.clock("started").all():
            self._push_apart()
            state.set_vector("start_x", "start_y", state.vector("x", "y")[: state.machine.movers])
            state.clock("started")[:] = 1
        self._gaps = state.separations(self._regions)[0]
        self._cross(now, np.zeros_like(now))

    def _push_apart(self) -> None:
        """Bodies that noise has put inside each other move out, and gain no speed."""
        state = self._state
        for _ in range(_PUSHES):
            graph, sites = graph_of(state, _INSTANT * state.clock("step"))
            if not graph.overlapping.any():
                return
            effects = effects_of(self._weights, graph)[1]
            changes = changes_of(self._weights, graph, effects, np.zeros(len(effects), bool), summed_by_numpy)
            (bodies, samples), moved = np.divmod(sites.objects, state.samples), graph.receivers[graph.overlapping]
            for axis, key in enumerate("xy"):
                state.body(key)[bodies[moved], samples[moved]] += changes[moved, 1, axis]

    def _parts(self) -> Array:
        state = self._state
        speeds = np.hypot(state.mover("vx"), state.mover("vy")) * state.mover("present")
        parts = np.ceil((speeds / state.mover("radius")).max(axis=0) * state.clock("step")).clip(1)
        if not (parts <= _MOST_PARTS).all():
            raise SimmelError(
                f"a learned rollout diverged: a body goes more than {_MOST_PARTS} radii in a step. If it should be so "
                "fast, set a shorter step. If not, the network has gained energy, as it can in a tight pile"
            )
        return np.asarray(parts)

    def _advance(self, now: Array, step: Array) -> None:
        state = self._state
        graph, sites = graph_of(state, step)
        for place, rate in _MOTIONS:
            state.mover(place)[:] += state.mover(rate) * step
        if len(sites.objects):
            self._interact(now, step, graph, sites)
        self._cross(now, step)

    def _interact(self, now: Array, step: Array, graph: Graph, sites: Sites) -> None:
        """Both ends of a relation vote on whether it is a contact."""
        odds, effects = effects_of(self._weights, graph)
        touching = odds + odds[sites.twins] > 0
        self._change(step, sites.objects, changes_of(self._weights, graph, effects, touching, summed_by_numpy))
        if touching.any():
            touches = Sites(sites.objects[graph.receivers], *sites[1:])
            self._touch(now, step, Sites(*(values[touching] for values in touches)), graph.are_impacts[touching])

    def _change(self, step: Array, objects: Array, changes: Array) -> None:
        state = self._state
        bodies, samples = np.divmod(objects, state.samples)
        changes[..., 2] /= state.body("radius")[bodies, samples, None]
        for axis, (place, rate) in enumerate(_MOTIONS):
            state.body(place)[bodies, samples] += changes[:, 1, axis]
            state.body(rate)[bodies, samples] += changes[:, 0, axis] / step[samples]
        drop = sum((state.mover(k) - state.mover(f"start_{k}")) * state.clock(f"gravity_{k}") for k in "xy")
        np.maximum(state.mover("drop"), drop, out=state.mover("drop"))

    def _touch(self, now: Array, step: Array, touches: Sites, impacts: Array) -> None:
        """`touches.objects` has the receiver of each contact."""
        state, samples = self._state, touches.samples
        times, pairs = now[samples] + touches.moments * step[samples], state.machine.pairs[touches.pairs]
        watched = pairs[:, 4] >= 0
        np.minimum.at(state.history("first"), (pairs[watched, 4], samples[watched]), times[watched])
        self._log.note(pairs, times, 2 * state.clock("step")[0])
        struck, places = (
            np.zeros((state.machine.movers, state.samples), bool),
            np.divmod(touches.objects[impacts], state.samples),
        )
        struck[places], state.body("impact_at")[places] = True, times[impacts]
        noise.disturb(state, struck)

    def _cross(self, now: Array, step: Array) -> None:
        """A boundary is crossed at the time that a steady change in the gap gives."""
        if not len(self._regions):
            return
        assert self._gaps is not None
        state, before, gaps = self._state, self._gaps, self._state.separations(self._regions)[0]
        inside = state.history("inside")[self._regions[:, 4]] > 0
        which, samples = np.nonzero(((gaps < 0) != inside) & np.isfinite(gaps))
        old, new, entering = np.abs(before[which, samples]), np.abs(gaps[which, samples]), ~inside[which, samples]
        times, at = now[samples] + step[samples] * old / (old + new + 1e-300), (self._regions[which, 4], samples)
        first, longest, crossed = map(state.history, ("first", "longest", "crossed"))
        first[at] = np.where(entering, np.minimum(first[at], times), first[at])
        longest[at] = np.where(entering, longest[at], np.maximum(longest[at], times - crossed[at]))
        crossed[at], state.history("inside")[at], self._gaps = times, entering, gaps
        self._log.note(self._regions[which[entering]], times[entering], 0)
