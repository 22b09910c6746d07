"""Reading agents' choices from where they were seen to be."""

import itertools
import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from simmel.core.errors import SimmelError, located
from simmel.core.running import progress
from simmel.core.tables import read_table
from simmel.inference.weights import log_sum
from simmel.joint.arena import Arena, Camera
from simmel.joint.description import MOST_PLANS
from simmel.joint.planning import Decision, Traits, prospects
from simmel.joint.states import States
from simmel.physics.engine.machine import Array
from simmel.physics.uncertainty.chance import Chance

_UNREAD = ("vx", "vy", "angle", "spin")
_ROUNDS = 3
_LOOKS = 8
"""A push is judged by where the agent is at up to this many of the times before its next."""
_ACUITY = 0.05
"""Unless the file says, a position is seen with an SD of this share of the agent's size."""
_NEAR, _FAR = 1e-6, 4.0
"""In SDs: a push fits exactly within the first. Beyond the second from every push, a path is not the agent's."""


class Choice(NamedTuple):
    """A decision that was watched. `fits` is the log likelihood of what followed, for each push, against the best."""

    decision: Decision
    fits: Array
    misfit: float

    def log_likelihood(self, traits: Traits, goals: Array | None = None) -> Array:
        return np.asarray(log_sum(self.decision.policy(traits, np.zeros(0, int), goals) + self.fits))


class Path:
    """Bodies' positions at each tick for which the table has some."""

    def __init__(self, source: Any, arena: Arena) -> None:
        table = read_table(getattr(source, "trajectory", source), ("time", "body", "x", "y"), _UNREAD)
        removed, duration = arena.conditions.changes.intervention.remove, arena.stage.description.duration
        bodies = table.names("body", arena.layout.movers + arena.layout.scripted)
        times, places = table.numbers("time"), table.numbers("x") + 1j * table.numbers("y")
        for row in np.flatnonzero((times < 0) | (times > duration + arena.step / 2)):
            raise SimmelError(f"{table.place(row)}: time = {times[row]:g} is outside the scene's {duration:g} s")
        for name in set(bodies).intersection(removed):
            raise SimmelError(f"shows {name}, which was removed")
        self.ticks, self.places = dict[str, Array](), dict[str, Array]()
        for name in set(bodies).intersection(arena.layout.movers):
            own, first = np.unique(times[bodies == name], return_index=True)
            if len(own) < (bodies == name).sum():
                raise SimmelError(f"shows {name} twice at one time")
            self.ticks[name] = np.unique(np.round(own / arena.step).astype(np.int64))
            self.places[name] = np.interp(self.ticks[name] * arena.step, own, places[bodies == name][first])
        self.end = int(max((ticks[-1] for ticks in self.ticks.values()), default=0))
        if not self.end:
            raise SimmelError("shows no movable body after the start")

    def between(self, name: str, start: int, stop: int) -> tuple[Array, Array]:
        """Some of the ticks after the first and up to the second, and the body's places then."""
        found = np.flatnonzero((self.ticks[name] > start) & (self.ticks[name] <= stop))
        found = found[:: -max(1, -(-len(found) // _LOOKS))][::-1]
        return self.ticks[name][found], self.places[name][found]


class Watching:
    """Follows a path. At each decision it tries every push, goes on with those that fit best, and corrects positions.

    Attributes:
        choices: by tick and agent.
        states: the state at each tick at which somebody decided.
    """

    def __init__(self, source: Any, arena: Arena) -> None:
        self._arena, self._planners = arena, [name for name, own in arena.agents.items() if own.moves is None]
        with located("path"):
            self.path = Path(source, arena)
            self._check()
        self.choices: dict[tuple[int, str], Choice] = {}
        self.states: dict[int, States] = {}
        arena.patiently(self._follow)
        self._check_fit()

    def _check(self) -> None:
        if not self._planners:
            raise SimmelError("no agent plans, so a path says nothing about any")
        for name in self._planners:
            if name not in self.path.ticks:
                raise SimmelError(f"does not show {name}, whose choices it must settle")
            if self._arena.agents[name].beta is None:
                raise SimmelError(f"to be read from a path, {name} needs a beta: how reliably it takes the best push")

    def _follow(self) -> None:
        arena, end = self._arena, self.path.end
        ticks = [tick for tick in range(end) if any(arena.is_due(name, tick) for name in self._planners)]
        state = arena.begin(Chance(0, range(1)), noise=False)
        with progress("Watching", len(ticks)) as advance:
            for tick, stop in itertools.pairwise([*ticks, end]):
                self._correct(state, tick)
                self.states[tick] = state.copies(np.zeros(1, int))
                for name, impulse in self._read(state, tick, stop).items():
                    arena.push(state, tick, name, impulse)
                arena.advance(state, tick, stop)
                advance(1)

    def _correct(self, state: States, tick: int) -> None:
        for name in self.path.ticks:
            for place in self.path.between(name, tick - 1, tick)[1]:
                self._arena.pair(state, name, "x")[:] = place.real, place.imag

    def _read(self, state: States, tick: int, stop: int) -> dict[str, Array]:
        """The pushes that fit best. Where agents may have met and a path fits no push, pairs of them are tried."""
        arena = self._arena
        due = [name for name in self._planners if arena.is_due(name, tick)]
        errors = {name: self._errors(state, tick, stop, [name], {}) for name in due}
        best = {name: int(own.argmin()) for name, own in errors.items()}
        pairs = [pair for pair in itertools.combinations(due, 2) if self._may_meet(state, tick, stop, pair)]
        for pair in pairs * min(len(pairs), _ROUNDS):
            if max(errors[name].min() for name in pair) > _NEAR:
                joint = self._errors(state, tick, stop, pair, best)
                errors |= dict(zip(pair, (joint.min(axis=1), joint.min(axis=0)), strict=True))
                best |= {name: int(errors[name].argmin()) for name in pair}
        for name, own in errors.items():
            decision = Decision(arena, name, tick, prospects(arena, state, tick, name, arena.agents[name].goals))
            looks = max(1, len(self.path.between(name, tick, stop)[0]))
            self.choices[tick, name] = Choice(decision, (own.min() - own) / 2, float(np.sqrt(own.min() / looks)))
        return {name: arena.agents[name].pushes[None, push] for name, push in best.items()}

    def _may_meet(self, state: States, tick: int, stop: int, pair: Sequence[str]) -> bool:
        """Whether their paths come near each other, and their pushes are few enough to try together."""
        arena = self._arena
        first, second = (
            np.append(self.path.between(name, tick, stop)[1], complex(*arena.pair(state, name, "x")[0]))
            for name in pair
        )
        reach = 1.5 * sum(arena.layout.solids[name].extent for name in pair)
        few = math.prod(arena.agents[name].choices for name in pair) <= MOST_PLANS
        return few and bool(np.abs(first[:, None] - second).min() < reach)

    def _errors(self, state: States, tick: int, stop: int, names: Sequence[str], others: Mapping[str, int]) -> Array:
        """The squared distances, in SDs, from where these agents were seen, with an axis for the push of each."""
        arena, counts = self._arena, [self._arena.agents[name].choices for name in names]
        picks: dict[str, Any] = dict(zip(names, np.indices(counts).reshape(len(names), -1), strict=True))
        tried = state.copies(np.zeros(math.prod(counts), int))
        for name, picked in {**others, **picks}.items():
            arena.push(tried, tick, name, np.broadcast_to(arena.agents[name].pushes[picked], (tried.size, 2)))
        seen = {name: self.path.between(name, tick, stop) for name in names}
        stops = np.unique(np.concatenate([ticks for ticks, _ in seen.values()]))
        arena.advance(
            tried, tick, stop, camera=(camera := Camera(stops, (arena.row(n, a) for n in names for a in "xy")))
        )
        frames, total = camera.output().frames.astype(float), np.zeros(tried.size)
        for index, (name, (ticks, places)) in enumerate(seen.items()):
            x, y = frames[np.searchsorted(stops, ticks), 2 * index : 2 * index + 2].transpose(1, 2, 0)
            total += (np.abs((x + 1j * y - places) / self._sd(name)) ** 2).sum(axis=1)
        return total.reshape(counts)

    def of(self, name: str) -> Iterator[Choice]:
        return (choice for (_, who), choice in self.choices.items() if who == name)

    def _sd(self, name: str) -> float:
        return self._arena.stage.description.senses.position or _ACUITY * self._arena.layout.solids[name].size

    def _check_fit(self) -> None:
        """Noise in positions carries over to the next decision, so a few may be further off than most."""
        misfits = np.array([choice.misfit for choice in self.choices.values()])
        if np.mean(misfits**2) > _FAR**2 or misfits.max() > 2 * _FAR:
            tick, name = list(self.choices)[misfits.argmax()]
            gap = misfits.max() * self._sd(name)
            raise SimmelError(
                f"path: no push fits it at {(misfits > _FAR).sum()} of {len(misfits)} decisions. At worst, after "
                f"{tick * self._arena.step:.3g} s, {name} is {gap:.3g} from where any push takes it. Check the scene "
                "and its units, or give the agent more strength, directions or levels. If the path is just rough, "
                f"or the motion noisy, say so with senses = {{ position = {gap / 2:.2g} }}"
            )
