"""One world of a scene, actual or imagined, from which samples can be run."""

import dataclasses
import functools
import math
from collections.abc import Callable, Iterable, Mapping
from typing import NamedTuple

import numpy as np

from simmel.core.errors import SimmelError
from simmel.physics.counterfactuals.influence import Event
from simmel.physics.engine.lanes import WIDTH
from simmel.physics.engine.machine import Array, CrampedError, Decided, Machine, Output, Precision, Start
from simmel.physics.engine.state import MOTION_NOISE, NEVER, Body, Clock
from simmel.physics.format.description import thing_of
from simmel.physics.interventions.changes import NUDGES, Changes, Jitter, Offset
from simmel.physics.interventions.drivers import Slot
from simmel.physics.packing import MOST_TICKS, Layout, Watched
from simmel.physics.precision import drifts_little, fits_single, is_narrow
from simmel.physics.recordings.recording import Recording
from simmel.physics.settling import Settling
from simmel.physics.uncertainty.chance import Chance, Demands
from simmel.physics.uncertainty.perception import misperceive, misperceptions
from simmel.physics.uncertainty.priors import Hidden
from simmel.physics.uncertainty.variation import Variation

_RETRY_STEP = 1 / 8
"""A rollout that diverges is run again at this share of the step."""
_WORK_PER_CHUNK, _STEPPED_WORK = 20_000_000, 5
_LONG_RUN = 1500
_LOG_SIZE = 256
_FIRST_LEG, _LEGS = 20, 10
"""The stepped solver runs this many ticks, and then the rest in this many legs. After each, finished lanes are
refilled.
"""

Cut = tuple[int, Callable[[Array], None]]
"""A tick at which a run is stopped, and what is then done to the rows of its samples."""


class Conditions(NamedTuple):
    """Everything that sets one world apart from another.

    Attributes:
        changes: the intervention.
        onsets: when noise starts, for each body that gets any.
        watched: the pairs whose history is wanted.
        recording: what bodies follow until something frees them.
        faithful: whether untouched bodies must repeat the actual clip, which takes its step and double precision.
        uncertain: whether the priors apply. If not, everything has the value that the file gives it.
    """

    changes: Changes
    onsets: Mapping[str, float]
    watched: Watched
    recording: Recording | None = None
    faithful: bool = True
    uncertain: bool = False

    @classmethod
    def ahead(cls, changes: Changes, watched: Watched, *, noise: bool = True) -> "Conditions":
        """Before anything is watched: priors apply and every body is noisy from the start, if there is `noise`."""
        onsets = dict.fromkeys(changes.after.layout.free if noise else (), 0.0)
        return cls(changes, onsets, watched, faithful=False, uncertain=noise)

    def world(self) -> "World":
        if self.recording and self.changes.after.layout.rigging:
            from simmel.physics.recordings.replay import Replay

            return Replay(self)
        return (self.changes.after.runner or World)(self)


class World:
    """The engine, set up for one world."""

    most_drawn = 80
    """How many samples a picture may run."""
    in_legs = False
    """Whether a run is stopped and resumed on the way, which cuts up its lasting contacts in the log."""

    def __init__(self, conditions: Conditions, refinement: float = 1.0) -> None:
        self.conditions, self._refinement = conditions, refinement
        changes = conditions.changes
        self.stage, self.layout = changes.after, changes.after.layout
        self.machine, self.histories, _ = self.layout.machine(conditions.watched)
        self._first = changes.before if changes.intervention.time else changes.after
        self.priors = self._first.hidden.priors if conditions.uncertain else {}
        self.ticks = self._count_ticks()
        self.step = self.stage.description.duration / self.ticks
        self._turning_point = min(round(changes.intervention.time / self.step), self.ticks - 1)
        self._check_priors()
        self.template = self._template_of(self._first.hidden if self.priors else self._first.layout)
        self._midway = self._edits() if changes.intervention.time else {}
        """The new value of each row that the intervention sets."""
        self._midway |= {self.row(name, "present"): 0.0 for name in changes.absent}
        if changes.intervention.time:  # the run must not sleep through it
            self.template[self.machine.clock_row("busy_until")] = NEVER
        if conditions.recording:
            conditions.recording.check_suits(self.layout)
            self._follow(conditions.recording)
        if not changes.intervention.time:
            self.template[list(self._midway)] = list(self._midway.values())

    def _edits(self) -> dict[int, float]:
        """For an intervention at a later time: the rows that it alters or names, as the edited file has them."""
        changes, busy, quiet = self.conditions.changes, *map(self.machine.clock_row, ("busy_until", "quiet"))
        before, after = self._template_of(changes.before.layout), self._template_of(self.layout)
        turned = [name for name, field in changes.forced if field == "angle" and self.layout.rigging]
        named = [*changes.forced, *((name, f"orientation_{part}") for name in turned for part in range(4))]
        rows = [*np.flatnonzero(after != before), *(self.row(*entry) for entry in named), busy]
        return {row: after[row] for row in rows} | {quiet: 0.0}

    def _count_ticks(self) -> int:
        conditions, changes = self.conditions, self.conditions.changes
        step = min(self.layout.step, self._first.hidden.step) if self.priors else self.layout.step
        if (conditions.faithful and not self.stage.description.step) or changes.intervention.time:
            step = min(step, changes.before.hidden.step if conditions.uncertain else changes.before.layout.step)
        ticks = self.layout.ticks(step * self._refinement, changes.intervention.time)
        if conditions.recording and not self.layout.rigging:
            parts = math.ceil(self.stage.description.duration / ticks / conditions.recording.step)
            return ticks * max(1, min(parts, MOST_TICKS // ticks))
        return ticks

    @functools.cached_property
    def settling(self) -> Settling:
        return Settling(self, self._first.layout)

    @property
    def typical(self) -> range:
        """The sample that a picture shows as what happened."""
        return range(1)

    def other_events(self, seed: int, sample: int) -> list[Event]:
        """Those that the engine's log lacks."""
        return []

    def row(self, thing: str | Slot, field: str) -> int:
        if isinstance(thing, Slot):
            return self.machine.row(*thing, field)
        return self.machine.body_row(self.layout.index[thing_of(thing)], field)

    def _check_priors(self) -> None:
        changes = self.conditions.changes
        moved = {thing for thing, _ in changes.forced}
        for name in changes.intervention.do if self.priors and changes.intervention.time else ():
            thing, _, key = name.partition(".")
            if thing not in moved or key not in ("position", "velocity", "spin", "x", "y", "z", "vx", "vy", "vz"):
                raise SimmelError(f"do: in a scene with priors, {name} can be set only at the start")

    def _template_of(self, source: Layout | Hidden) -> Array:
        """The state at time 0, with the onsets of noise."""
        template = source.template(self.conditions.watched, self.ticks)
        bodies = self.machine.view(template, Body)
        bodies["onset"] = bodies["onset_tick"] = NEVER
        for name, onset in self.conditions.onsets.items():
            for row, value in self._onset_rows(name, onset).items():
                template[row] = value
        return template

    def _onset_rows(self, name: str, onset: Array | float) -> dict[int, Array]:
        ticks = np.asarray(onset / self.step - 1e-9)  # a hair early, so the contact that brings influence is noisy too
        values = ticks * self.step, np.ceil(ticks), np.sqrt(0.5 + np.ceil(ticks) - ticks)
        return {
            self.row(name, key): own for key, own in zip(("onset", "onset_tick", "first_turn"), values, strict=True)
        }

    def _follow(self, recording: Recording) -> None:
        """Start from the recording, except in what the intervention sets, and hold all else to it."""
        changes, layout = self.conditions.changes, self.layout
        self.machine = recording.script(self.machine, layout, self.ticks, self.step)
        bodies, actual = self.machine.view(self.template, Body), changes.before.layout
        for name, state in zip(layout.movers, self.machine.recording[0], strict=True):
            for field, value in zip(("x", "y", "vx", "vy"), state, strict=True):
                if bodies[field][layout.index[name]] == actual.bodies[field][actual.index[name]]:
                    bodies[field][layout.index[name]] = value
        bodies["freed"] = NEVER
        for name in changes.sources.union(changes.intervention.change):
            self._midway[self.row(name, "freed")] = self._turning_point * self.step

    @functools.cached_property
    def _jitters(self) -> list[Jitter]:
        """Noise in how bodies are perceived, for those that are noisy from the start."""
        return [
            jitter
            for name in self.layout.movers
            if self.conditions.onsets.get(name, NEVER) <= 0 and self.template[self.row(name, "present")]
            for jitter in misperceptions(self._first.description, name)
        ]

    @functools.cached_property
    def demands(self) -> Demands:
        """All the randomness that a sample takes."""
        self._prepared(demands := Demands(0, range(1)), self.template)
        return demands

    @functools.cached_property
    def _wanderers(self) -> list[str]:
        """The bodies that get noise as they move."""

        def noisy(name: str) -> bool:
            rows = (self.row(name, field) for field in MOTION_NOISE)
            return any(self.template[row] or self._midway.get(row) for row in rows)

        names = (name for name in self.conditions.onsets if self.template[self.row(name, "present")])
        return list(filter(noisy, names))

    @functools.cached_property
    def cases(self) -> int | None:
        """How many equally likely runs make up this world, or None if it has noise."""
        changes = self.conditions.changes
        if self._jitters or self._wanderers or changes.jitters or changes.jolted or self.priors:
            return None
        return NUDGES if changes.intervention.amount == "slight" else 1

    @functools.cached_property
    def motion_rows(self) -> dict[int, tuple[str, str]]:
        """The body and the field of each row that changes as bodies move."""
        fields = ("x", "y", "z", "vx", "vy", "vz", "angle", "spin")
        return {
            self.row(name, key): (name, key) for name in self.layout.movers + self.layout.scripted for key in fields
        }

    @property
    def gains_by_stopping(self) -> bool:
        """Whether a sample takes long enough to repay looking at it on the way. Billiards does not."""
        return bool(self.layout.rigging) or self.ticks * self.machine.movers >= _LONG_RUN

    @property
    def chunk(self) -> int:
        work = self.ticks * (
            self.machine.movers * (_STEPPED_WORK if self.layout.rigging else 1) + len(self.machine.pairs)
        )
        return WIDTH * max(1, min(_WORK_PER_CHUNK // max(work, 1), 20_000) // WIDTH)

    @functools.cached_property
    def precision(self) -> Precision:
        layout, changes = self.layout, self.conditions.changes
        if self._refinement < 1 or not fits_single(layout, self.template[self.machine.sections[Clock]]):
            return np.float64
        if layout.rigging:  # the same for the actual world and all that are imagined from it
            return np.float32 if is_narrow(changes.before.layout) else np.float64
        if self.conditions.faithful or self.cases or self.priors:
            return np.float64
        return np.float32 if drifts_little(layout, self.ticks, self._jitters + changes.jitters) else np.float64

    @functools.cached_property
    def _common_start(self) -> tuple[int, Array]:
        """The last tick up to which all samples are the same, and the state there, so that it is run only once."""
        changes = self.conditions.changes
        own_starts = self._jitters or self.priors or changes.jitters or changes.jolted or changes.intervention.change
        if own_starts or changes.intervention.time or self.layout.rigging:
            return 0, self.template
        onset = min((self.conditions.onsets[name] for name in self._wanderers), default=0)
        tick = math.floor(onset / self.step) - 1
        if tick <= 0:
            return 0, self.template
        everything = np.arange(self.machine.rows)
        frames = self.machine.run(Start(self.template, {}, 1), np.array([tick]), everything, self.precision).frames
        return tick, frames[0, :, 0].astype(np.float64)

    def warm_up(self) -> None:
        """Compile the engine now if need be, on the thread that can hear Ctrl-C."""
        self.machine.load(self.precision)

    def finish(self, seed: int, samples: range, rows: Iterable[int], decided: Decided | None = None) -> Array:
        """The given rows of each sample's final state, or of its state when it was `decided`."""
        return np.asarray(self.watch(Chance(seed, samples), np.array([self.ticks]), rows, decided)[0])

    def watch(self, chance: Chance, stops: Array, rows: Iterable[int], decided: Decided | None = None) -> Array:
        """The given rows after each of some numbers of ticks, by stop, row and sample."""
        wanted = np.array([*rows, self.machine.clock_row("diverged")])
        tick, template = self._common_start if stops[0] > self._common_start[0] else (0, self.template)
        frames = self._run(chance, template, stops - tick, wanted, 0, decided).frames.astype(np.float64)
        for index in np.flatnonzero((frames[-1, -1] > 0) | ~np.isfinite(frames[-1]).all(axis=0)).tolist():
            finer = np.round(stops * self._refined.ticks / self.ticks).astype(np.int64)
            frames[..., index] = self._refined.watch(chance.part(slice(index, index + 1)), finer, wanted)[..., 0]
        return self.restored(frames, wanted)[:, :-1]

    def log(self, chance: Chance) -> Output:
        """The events of the one sample of `chance`."""
        wanted = np.array([self.machine.clock_row("diverged")])
        output = self._run(chance, self.template, np.array([self.ticks]), wanted, _LOG_SIZE)
        return self._refined.log(chance) if output.frames.any() else output

    def restored(self, values: Array, rows: Array | list[int]) -> Array:
        """Give its digits back to a value that never changed."""
        first = self.template[rows, None]
        return np.where(values == first.astype(np.float32), first, values) if self.precision == np.float32 else values

    def trace(self, seed: int, samples: range, frames: int, rows: Iterable[int]) -> tuple[Array, Output]:
        """The given rows at up to `frames` even times from start to end, and the times. One sample gets a log too."""
        wanted = np.array([*rows, self.machine.clock_row("diverged")])
        stops = np.append(np.arange(0, self.ticks, math.ceil(self.ticks / (frames - 1))), self.ticks)
        output = self._run(Chance(seed, samples), self.template, stops, wanted, _LOG_SIZE * (len(samples) == 1))
        if output.frames[-1, -1].any() or not np.isfinite(output.frames).all():
            return self._refined.trace(seed, samples, frames, wanted[:-1])
        times = stops * self.stage.description.duration / self.ticks
        return times, output._replace(frames=output.frames[:, :-1].astype(np.float64))

    @functools.cached_property
    def _refined(self) -> "World":
        if self._refinement < 1:
            raise SimmelError(
                f"a rollout diverged, even at a step of {self.step:.3g} s: it has thousands of collisions in one step, "
                "gains energy from nowhere, or has one body stuck deep in another. "
                "Look for a body that is far too fast, tightly wedged, or crushed by a far heavier one or a script, "
                "or for a spring that is too stiff for the step"
            )
        return self._again(_RETRY_STEP)

    def _again(self, refinement: float) -> "World":
        return type(self)(self.conditions, refinement)

    def _run(
        self,
        chance: Chance,
        template: Array,
        stops: Array,
        wanted: Array,
        log_size: int = 0,
        decided: Decided | None = None,
    ) -> Output:
        while True:
            try:
                return self._attempt(chance, template, stops, wanted, log_size, decided)
            except CrampedError:
                self.machine = dataclasses.replace(self.machine, roominess=4 * self.machine.roominess)

    def _prepared(self, chance: Chance, template: Array) -> tuple[Start, list[Offset]]:
        """Each sample's own start, and the intervention's offsets. Those are in the start unless it comes later."""
        samples, machine, changes = chance.samples, self.machine, self.conditions.changes
        start = Start(template, self._keys(chance), len(samples))
        variation = Variation(self._first.hidden.usual if self.priors else self._first.layout, machine, start)
        if self.priors:
            self._first.hidden.apply(variation, chance.values(self.priors), self.conditions.watched, self.ticks)
        offsets = [*_draw(changes.jitters, chance), *changes.nudges(samples), *changes.kicks(chance)]
        with variation.keeping_pins():
            for name, field, amount in self._misperceptions(chance):
                misperceive(variation, str(name), field, amount)
            for name, field, offset in () if changes.intervention.time else offsets:
                variation.add(name, field, offset)
        return start, offsets

    def _misperceptions(self, chance: Chance) -> list[Offset]:
        return _draw(self._jitters, chance)

    def _cuts(self, chance: Chance, offsets: list[Offset]) -> list[Cut]:
        """In order of time. A frame at the tick of a cut shows the state after it."""

        def intervene(rows: Array) -> None:
            rows[:, list(self._midway)] = list(self._midway.values())
            for name, field, offset in offsets:
                rows[:, self.row(name, field)] += offset

        return [(self._turning_point, intervene)] if self.conditions.changes.intervention.time else []

    def _attempt(
        self, chance: Chance, template: Array, stops: Array, wanted: Array, log_size: int, decided: Decided | None
    ) -> Output:
        count, machine, (start, offsets) = len(chance.samples), self.machine, self._prepared(chance, template)
        if not (cuts := [cut for cut in self._cuts(chance, offsets) if cut[0] <= stops[-1]]):
            return self._onwards(machine, start, stops, wanted, log_size, decided)
        snapshot, legs, now = machine.new_snapshot(count, self.precision), [], 0
        for tick, change in cuts:
            own = np.append(stops[(stops >= now) & (stops < tick)], tick) - now
            leg = machine.run(start, own, wanted, self.precision, log_size, snapshot)
            legs.append(leg._replace(frames=leg.frames[:-1]))
            change(snapshot.rows)
            start, now = Start(template, {}, count, snapshot), tick
        legs.append(self._onwards(machine, start, stops[stops >= now] - now, wanted, log_size, decided))
        return Output(*map(np.concatenate, zip(*legs, strict=True)))

    def _onwards(
        self, machine: Machine, start: Start, stops: Array, wanted: Array, log_size: int, decided: Decided | None
    ) -> Output:
        """Run to the end, by whichever way is fastest. All give the same result."""
        worth_refilling = machine.assembly and machine.movers > 1  # one body's state takes longer to save than it gains
        if (worth_refilling or decided) and len(stops) == 1 and start.samples > WIDTH:
            legs = np.diff([0, *np.unique(self._leg_ends(stops[0], start.samples).astype(np.int64))])
            return machine.run_in_legs(start, legs, wanted, self.precision, decided)
        if self._wanderers or len(start.given) < 2 or len(stops) > 1 or start.samples <= WIDTH**2:
            return machine.run(start, stops, wanted, self.precision, log_size)
        return machine.run_alike_together(start, stops, wanted, self.precision)

    def _leg_ends(self, ticks: int, samples: int) -> Array:
        """The game solver's ticks are so quick that a few samples do not repay many stops."""
        if self.stage.description.solver != "game":
            return np.linspace(min(_FIRST_LEG, ticks), ticks, _LEGS + 1)
        return np.asarray(np.ceil(ticks * np.linspace(0, 1, 1 + min(_LEGS, math.isqrt(samples // 3)))[1:] ** 1.3))

    def _keys(self, chance: Chance) -> dict[int, Array]:
        keys = {}
        for name in self._wanderers:
            bits = chance.bits(f"{name}.motion").view(np.int64)
            keys[self.row(name, "key_high")], keys[self.row(name, "key_low")] = bits & 0xFFFFFF, (bits >> 24) & 0xFF
        return keys


def _draw(jitters: list[Jitter], chance: Chance) -> list[Offset]:
    return [(name, field, sd * chance.normal(stream)) for name, field, sd, stream in jitters]
