"""Rollouts that start from many moments of the actual clip, side by side in the lanes."""

import dataclasses
import math
from collections.abc import Sequence
from typing import cast

import numpy as np

from simmel.core.errors import SimmelError, located
from simmel.core.expressions import Values
from simmel.core.interventions import Intervention
from simmel.physics.deciding import Decision
from simmel.physics.engine.machine import Array, Decided, Machine, Output, Start
from simmel.physics.engine.state import Body
from simmel.physics.interventions.changes import Changes, Offset
from simmel.physics.outcomes.final_state import Ending, Reader
from simmel.physics.recordings.recording import Recording
from simmel.physics.stage import Stage
from simmel.physics.uncertainty.chance import Chance
from simmel.physics.uncertainty.perception import misperceive
from simmel.physics.uncertainty.variation import Variation
from simmel.physics.world import Conditions, World

_STATE = "state/"
"""Among a sample's chosen draws, this and a number name a row of the state that it starts from.

The clock's two rows are shares of the duration, so that they hold at any step.
"""
_FIRST_LEG, _GROWTH = 20, 1.6
"""Rollouts are looked at after this many ticks, and then after legs that grow by this factor."""
_LANES = 6000
NOW = "now"
"""In a target, the time at which its rollout starts."""


class Resumed(World):
    """A world whose samples each start from a state of their own, and are misperceived there."""

    def _prepared(self, chance: Chance, template: Array) -> tuple[Start, list[Offset]]:
        given = {int(name[len(_STATE) :]): own for name, own in chance.chosen.items() if name.startswith(_STATE)}
        for row in {self.machine.clock_row("tick"), self.machine.clock_row("last_tick")} & given.keys():
            given[row] = np.round(given[row] * self.ticks)
        start = Start(template.copy(), given | self._keys(chance), len(chance.samples))
        variation = Variation(self.layout, self.machine, start)
        with variation.keeping_pins():
            for name, field, amount in self._misperceptions(chance):
                misperceive(variation, str(name), field, amount)
        for name in self.layout.movers:
            self._misaim(start, name, chance)
        return start, []

    def _misaim(self, start: Start, name: str, chance: Chance) -> None:
        """The engine turns a starting velocity only at time 0."""
        row, across, up = (self.row(name, field) for field in ("aim_noise", "vx", "vy"))
        if sd := start.template[row]:
            vx, vy = (start.given.get(own, start.template[own]) for own in (across, up))
            turned = (vx + 1j * vy) * np.exp(1j * sd * chance.normal(f"{name}.direction"))
            start.template[row], start.given[across], start.given[up] = 0, turned.real, turned.imag

    def _onwards(
        self, machine: Machine, start: Start, stops: Array, wanted: Array, log_size: int, decided: Decided | None
    ) -> Output:
        """The exact solver changes few rows, so only those are carried from one leg to the next."""
        if machine.assembly or not decided:
            return super()._onwards(machine, start, stops, wanted, log_size, decided)
        carried = np.union1d([*start.given, *self._changing(machine)], wanted)
        places, (tick, last) = carried.searchsorted(wanted), carried.searchsorted([0, machine.clock_row("last_tick")])
        final, going, leg = np.empty((1, len(wanted), start.samples)), np.arange(start.samples), float(_FIRST_LEG)
        while True:
            output = machine.run(start, np.array([round(leg)]), carried, self.precision)
            state = output.frames[0]
            final[0][:, going] = shown = state[places]
            unfinished = np.flatnonzero((state[tick] < state[last]) & (shown[-1] <= 0) & ~decided(0, shown))
            if not len(unfinished):
                return output._replace(frames=final)
            differing = np.flatnonzero((state != start.template[carried, None].astype(state.dtype)).any(axis=1))
            given = dict(zip(carried[differing].tolist(), state[differing].take(unfinished, axis=1), strict=True))
            start, going, leg = Start(start.template, given, len(unfinished)), going[unfinished], leg * _GROWTH

    def _changing(self, machine: Machine) -> list[int]:
        bodies = machine.sections[Body]
        return [*range(bodies.start + machine.movers * len(Body.fields)), *range(bodies.stop, machine.rows)]


class Moments:
    """What some targets come to, when a noisy rollout takes over from the actual clip at each of `times`.

    A rollout runs to the end of the scene, or for `horizon` seconds. What has happened by its start stays so.
    """

    def __init__(
        self, stage: Stage, recording: Recording | None, targets: Sequence[str], times: Array, horizon: float | None
    ) -> None:
        stage = _retimed(stage, times, horizon)
        if own_now := not any(NOW in getattr(stage.description, key) for key in ("parameters", "things", "outcomes")):
            stage = Stage({**stage.content, "parameters": {**stage.content.get("parameters", {}), NOW: 0}})
        with located("target"):
            expressions = [stage.outcomes.read(target) for target in targets]
        watched = stage.outcomes.pairs_in(expressions)
        world = self.world = Resumed(Conditions.ahead(Changes(stage, Intervention()), watched))
        ticks = np.round(times / world.step).astype(np.int64)
        ends = np.minimum(ticks + (world.ticks if horizon is None else round(horizon / world.step)), world.ticks)
        clock = [world.machine.clock_row(name) for name in ("tick", "last_tick")]
        rows = _states(world, recording, ticks) | dict(
            zip(clock, (ticks / world.ticks, ends / world.ticks), strict=True)
        )
        self.times: Array = ticks * world.step
        self._states = {f"{_STATE}{row}": values for row, values in rows.items()}
        reader = Reader.of(self.world, lambda end: [stage.outcomes.evaluate(own, end) for own in expressions])
        self._reader, self._own_now = dataclasses.replace(reader, rows=[*reader.rows, *clock]), own_now
        self._ends, self._ahead = ends, math.nan if horizon is None else round(horizon / world.step)
        self._decision = Decision(stage.outcomes, stage.description.outcomes, expressions)
        self.chunk = min(_LANES, 4 * self.world.chunk)
        self.world.warm_up()

    def run(self, seed: int, samples: int, lanes: range) -> list[Values]:
        """Each target in the numbered rollouts. The first `samples` of them start at the first moment, and so on."""
        moments = np.arange(lanes.start, lanes.stop) // samples
        chance = Chance(seed, lanes, {name: values[moments] for name, values in self._states.items()})
        decided = self._decided if self._decision.is_possible else None
        final = self.world.watch(chance, np.array([self.world.ticks]), self._reader.rows, decided)[0]
        ending = self._ending(final, self.times[moments], self._ends[moments])
        return [np.broadcast_to(values, len(lanes)) for values in self._reader.read(ending)]

    def _ending(self, state: Array, began: Array, ticks: Array) -> Ending:
        rows, drawn = dict(zip(self._reader.rows, state, strict=True)), {NOW: began} if self._own_now else {}
        return Ending(self.world, rows.__getitem__, drawn, cast(float, ticks * self.world.step))

    def _decided(self, _tick: float, state: Array) -> Values:
        """Each lane has its own clock, which is read a tick early for rounding. Only a horizon tells when it began."""
        *_, tick, last = state = self.world.restored(state[:-1].astype(np.float64), self._reader.rows)
        ending = self._ending(state, (last - self._ahead) * self.world.step, tick - 1)
        return np.broadcast_to(self._decision(ending), state.shape[1:])


def _retimed(stage: Stage, times: Array, horizon: float | None) -> Stage:
    """Long enough for the last rollout, and with a step that divides the time between moments if one can."""
    if stage.runner:
        raise SimmelError("only a scene of rigid bodies alone can be run on from the middle of its clip")
    if stage.description.priors:
        raise SimmelError("priors: the actual clip must be known; to learn as it unfolds, use infer with particles")
    every = float(times[1]) if len(times) > 1 else stage.layout.step
    step = every / math.ceil(every / stage.layout.step - 1e-9)
    if horizon is None:
        return stage.edited({"step": stage.description.duration / stage.layout.ticks(step, every)})
    return stage.edited({"duration": step * max(1, math.ceil((times[-1] + horizon) / step - 1e-9)), "step": step})


def _states(world: World, recording: Recording | None, ticks: Array) -> dict[int, Array]:
    """By moment, each row of the actual clip's state that is not as the file has it."""
    stage, machine, last = world.stage, world.machine, max(1, int(ticks[-1]))
    if recording:  # which need not cover the rollouts' horizon, and may need a shorter step
        stage = stage.edited({"duration": last * world.step, "step": world.step})
    actual = Conditions(Changes(stage, Intervention()), {}, world.conditions.watched, recording).world()
    parts = round(world.step / actual.step)
    frames = actual.watch(Chance(0, range(1)), ticks * parts, range(machine.rows))[..., 0]
    for pair, history in actual.histories.items():  # the engine skips contacts between bodies on a recording
        met = recording.first_contact(*pair) if recording else math.inf
        frames[ticks * world.step >= met, machine.history_row(history, "first")] = met
    changed = {*np.flatnonzero((frames != actual.template).any(axis=0)).tolist(), *actual.motion_rows}
    return {row: frames[:, row] for row in changed - {*map(machine.clock_row, ("quiet", "span", "root_step"))}}
