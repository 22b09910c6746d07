"""The engine, run in legs, so that agents can push between them."""

import dataclasses
import functools
import itertools
import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TypeVar

import numpy as np

from simmel.core.errors import SimmelError, located
from simmel.core.expressions import Expression
from simmel.core.running import checkpoint
from simmel.joint.scripts import Script
from simmel.joint.staging import Cast
from simmel.joint.states import DEEDS, Now, States, hasten, note
from simmel.joint.ways import Walls
from simmel.physics.engine.machine import Array, CrampedError, Output, Start
from simmel.physics.engine.state import NEVER
from simmel.physics.packing import MOST_TICKS, Layout
from simmel.physics.uncertainty.chance import Chance
from simmel.physics.world import Conditions, World

MOST_LEGS = 20_000
_STEERED = ("x", "vx", "inverse_mass")
_NONE = np.zeros(0, np.int64)

Result = TypeVar("Result")
Picks = dict[tuple[int, str], tuple[Array, Array]]
Wobble = Callable[[str, int, Array], Array]
"""From an agent, a tick and the impulses that it meant, to those that it makes."""


class Camera:
    """Keeps some rows of the state at some ticks, and if asked, the log of a single run.

    It also keeps the agents' `picks`, by tick and name. Given those of the same run, they need not plan again.
    """

    def __init__(self, stops: Array, rows: Iterable[int], *, logs: bool = False) -> None:
        self.stops, self.rows, self.log_size = stops, np.array(list(rows), np.int64), 64 * logs
        self.picks: Picks = {}
        self.legs: list[Output] = []

    def output(self) -> Output:
        return Output(*map(np.concatenate, zip(*self.legs, strict=True)))


class Arena(World):
    """A world in which agents can push. It knows their bodies and their scripts, but not what they want."""

    stage: Cast
    in_legs = True

    def __init__(self, conditions: Conditions) -> None:
        super().__init__(conditions)
        self.places = {name: place for place, name in enumerate(self.stage.agents)}
        removed = conditions.changes.intervention.remove
        self.agents = {name: agent for name, agent in self.stage.agents.items() if name not in removed}
        self.ticks = self._ticks_on_the_beat()
        self.step = self.stage.description.duration / self.ticks
        self.template = self._template_of(self.layout)
        self.template[list(self._midway)] = list(self._midway.values())
        self.template[self.machine.clock_row("busy_until")] = NEVER
        self.beats = {name: self.in_ticks(agent.beat) if agent.beat else None for name, agent in self.agents.items()}
        self._scripts = {
            name: Script(own.moves, self.step, self.places[name], tuple(self.row(name, key) for key in _STEERED))
            for name, own in self.agents.items()
            if own.moves is not None
        }
        self._walls: dict[frozenset[str], Walls] = {}
        self._read: dict[tuple[Expression, ...], Array] = {}
        self._check_length()

    def _ticks_on_the_beat(self) -> int:
        """The fewest ticks that are short enough for agents' speeds and, if a few more can, put one on each beat."""
        scene, agents = self.stage.description, self.stage.agents
        beats = np.array([agent.beat for agent in agents.values() if agent.beat])
        fewest = math.ceil(scene.duration / min(self.step, *beats, *self._speed_limits(self.layout)) - 1e-9)
        if fewest > MOST_TICKS:
            raise SimmelError(f"agents: pushes this hard or this frequent need more than {MOST_TICKS:,} steps")
        counts = np.arange(fewest, 2 * fewest + 1)[:1000]
        shares = np.outer(counts, beats) / scene.duration
        return int(counts[np.abs(shares.round() / shares - 1).max(axis=1, initial=1e-9).argmin()])

    def _speed_limits(self, layout: Layout) -> list[float]:
        """With the stepped solver, a push must not carry a body more than half of its size in a step."""
        limits = [math.inf]
        for name, agent in self.stage.agents.items() if layout.rigging and not layout.description.step else ():
            impulses = [agent.strength or 0, *(math.hypot(*move.impulse or ()) for move in agent.moves or ())]
            speeds = [max(impulses) / layout.mass(name), *(max(move.speed or [0]) for move in agent.moves or ())]
            limits += [layout.smallest_size / 2 / speed for speed in speeds if speed]
        return limits

    def _check_length(self) -> None:
        shortest = 1 if self.stage.until else min(filter(None, self.beats.values()), default=self.ticks)
        if self.ticks / shortest > MOST_LEGS:
            raise SimmelError(
                f"duration: agents would push, or `until` be tested, {self.ticks // shortest:,} times, "
                f"and the limit is {MOST_LEGS:,}"
            )

    def in_ticks(self, seconds: float) -> int:
        return max(1, round(seconds / self.step))

    def time_at(self, tick: int) -> float:
        """A hair late, so that what is due at this tick has begun."""
        return (tick + 1e-6) * self.step

    def is_due(self, agent: str, tick: int) -> bool:
        return tick % beat == 0 if (beat := self.beats[agent]) else tick == 0

    def walls(self, *, opaque: bool, besides: Iterable[str]) -> Walls:
        """The fixed bodies that stay put and, for sight, the regions that occlude."""
        scene = self.stage.description
        names = {name for name, body in scene.bodies.items() if body.fixed and not body.script}
        names |= {name for name, region in scene.regions.items() if opaque and region.occludes}
        key = frozenset(names.difference(besides, self.conditions.changes.intervention.remove))
        if key not in self._walls:
            self._walls[key] = Walls(self.layout, sorted(key))
        return self._walls[key]

    def patiently(self, work: Callable[[], Result]) -> Result:
        """Do the work, and again with more room if there is too little for its contacts."""
        while True:
            try:
                return work()
            except CrampedError:
                self.machine = dataclasses.replace(self.machine, roominess=4 * self.machine.roominess)

    def begin(self, chance: Chance, onsets: Mapping[str, Array] | None = None, *, noise: bool = True) -> States:
        """A state for each sample. `onsets` says when bodies' noise starts, if that differs between samples."""
        start = self._prepared(chance, self.template)[0] if noise else Start(self.template, {}, len(chance.samples))
        snapshot = self.machine.new_snapshot(start.samples, self.precision)
        snapshot.rows[:] = self.template
        given = dict(start.given)
        for name, times in (onsets or {}).items():
            given |= self._onset_rows(name, np.minimum(times, NEVER * self.step))
        for row, values in given.items():
            snapshot.rows[:, row] = values
        states = States(snapshot, np.zeros((start.samples, len(self.places)), DEEDS))
        if not noise:
            self.quieten(states)
        return states

    def quieten(self, states: States) -> None:
        """Let these states run on without noise."""
        states.rows[:, self._quiet_rows] = NEVER

    @functools.cached_property
    def _quiet_rows(self) -> list[int]:
        return [self.row(name, field) for name in self.layout.movers for field in ("onset", "onset_tick")]

    @functools.cached_property
    def noise_rows(self) -> list[int]:
        """Those that say when each body's noise starts, and where it is drawn from."""
        return self._quiet_rows + [
            self.row(name, key) for name in self.layout.movers for key in ("key_high", "key_low")
        ]

    def pair(self, states: States, body: str, field: str) -> Array:
        """A view of a position, from "x", or of a velocity, from "vx"."""
        return states.rows[:, (row := self.row(body, field)) : row + 2]

    def clock(self, states: States, field: str) -> Array:
        return states.rows[:, self.machine.clock_row(field)]

    def running(self, states: States) -> Array:
        return np.asarray(self.clock(states, "tick") < self.clock(states, "last_tick"))

    def push(self, states: States, tick: int, name: str, impulses: Array) -> None:
        able = self._able(states, tick, name)
        impulses = np.array(impulses, order="C")  # one layout, so that the kernels are compiled once
        note(states.deeds, self.places[name], impulses, able)
        hasten(states.rows, self.row(name, "vx"), self.row(name, "inverse_mass"), impulses, able)

    def _able(self, states: States, tick: int, name: str) -> Array:
        """Under gravity, a planner that does not fly needs something to push off from, except at the start."""
        agent, able = self.agents[name], self.running(states)
        if tick and agent.moves is None and not agent.flies and any(self.stage.description.gravity):
            able &= states.rows[:, self.row(name, "supported")] > 0
        return able

    def _lightness(self, states: States, name: str) -> Array:
        return states.rows[:, self.row(name, "inverse_mass"), None]

    def advance(
        self, states: States, start: int, stop: int, wobble: Wobble | None = None, camera: Camera | None = None
    ) -> None:
        """Run from one tick to another. Scripts go on, planners do nothing, and a run ends when `until` is true."""
        beats = [1] if self.stage.until else [self.beats[name] or 1 for name in self._scripts]
        turns = sorted({start, stop}.union(*(range(start + -start % beat, stop, beat) for beat in beats)))
        for tick, end in itertools.pairwise(turns):
            checkpoint()
            self._follow_scripts(states, tick, wobble)
            self._coast(states, tick, end, camera)
            if self.stage.until and not self.running(states).any():
                self._coast(states, end, stop, camera)
                break
        _check_health(self.clock(states, "diverged"))

    def _follow_scripts(self, states: States, tick: int, wobble: Wobble | None) -> None:
        due, running = [name for name in self._scripts if self.is_due(name, tick)], self.running(states)
        for name in due:
            self._scripts[name].update(states, tick, running)
        if self.stage.until:
            with located("until"):
                over = Now.of(self, states).number(self.stage.until) != 0
            self.clock(states, "last_tick")[over] = self.clock(states, "tick")[over]
        for name in (name for name in due if not self._scripts[name].is_idle(states)):
            meant = self._scripts[name].impulses(states)
            self.push(states, tick, name, wobble(name, tick, meant) if wobble else meant)

    @property
    def only_coasts(self) -> bool:
        """Whether nothing but planners acts between ticks, and the rows of a state are all that there is to it."""
        return not (self._scripts or self.stage.until or self.layout.rigging)

    def glimpse(self, states: States, tick: int, end: int, name: str, asked: Sequence[Expression]) -> Now:
        """The same as copying each state for each of an agent's pushes and advancing, in a world that `only_coasts`.

        It is faster, since it writes only the rows in which the copies differ, and reads only those that are asked for.
        """
        rows, pushes, wanted = states.rows, self.agents[name].pushes, self._rows_for(tuple(asked), states)
        varied = np.flatnonzero((rows != rows[0]).any(axis=0))
        given = dict(zip(varied.tolist(), rows.T[varied].repeat(len(pushes), axis=1), strict=True))
        impulses = pushes.T[:, None] * self._able(states, tick, name)[:, None]  # by axis, state and push
        velocities = self.pair(states, name, "vx").T[..., None] + impulses * self._lightness(states, name)
        given |= {self.row(name, field): own.ravel() for field, own in zip(("vx", "vy"), velocities, strict=True)}
        start = Start(rows[0], given, states.size * len(pushes))
        frames = self.machine.run(start, np.array([end - tick]), wanted, self.precision).frames[0]
        _check_health(frames[0])
        deeds = np.empty((start.samples, 0), DEEDS)
        if any(term.attribute in (DEEDS.names or ()) for term in self.stage.outcomes.terms_in(asked)):
            deeds = states.deeds.repeat(len(pushes), axis=0)
            note(deeds, self.places[name], impulses.reshape(2, -1).T.copy(), np.ones(len(deeds), bool))
        return Now(self, dict(zip(wanted.tolist(), frames, strict=True)).__getitem__, {}, None, deeds)

    def _rows_for(self, asked: tuple[Expression, ...], states: States) -> Array:
        """Whether a run diverged, and all that a dry run shows the expressions to read."""
        if asked not in self._read:
            seen = {self.machine.clock_row("diverged"): np.zeros(1)}
            now = Now(self, lambda row: seen.setdefault(row, states.rows[:1, row]), {}, None, states.deeds[:1])
            for expression in asked:
                now.number(expression)
            self._read[asked] = np.array(list(seen))
        return self._read[asked]

    def _coast(self, states: States, tick: int, end: int, camera: Camera | None) -> None:
        start = Start(self.template, {}, states.size, states.snapshot)
        if camera is None:
            self.machine.run(start, np.array([end - tick]), _NONE, self.precision)
            return
        stops = np.append(camera.stops[(camera.stops > tick) & (camera.stops <= end)], end) - tick
        output = self.machine.run(start, stops, camera.rows, self.precision, camera.log_size)
        camera.legs.append(output._replace(frames=output.frames[:-1]))


def _check_health(diverged: Array) -> None:
    if diverged.any():
        raise SimmelError(
            "a rollout diverged: it has thousands of collisions in one step, or one body stuck deep in another. "
            "Look for an agent that is far too strong or tightly wedged, or set a smaller step"
        )
