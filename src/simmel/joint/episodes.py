"""Whole runs of a world: agents decide, push, and physics takes over until the next decision."""

import functools
import itertools
import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from simmel.core.errors import SimmelError
from simmel.core.running import progress
from simmel.joint.arena import Arena, Camera
from simmel.joint.choosing import Minds, Whims, wobbled
from simmel.joint.planning import Decision, horizon, log_total, prospects
from simmel.joint.states import Now
from simmel.joint.watching import Watching
from simmel.physics.chance import Chance
from simmel.physics.changes import NUDGES
from simmel.physics.drivers import reach_of
from simmel.physics.engine.machine import Array, Output
from simmel.physics.engine.state import NEVER
from simmel.physics.influence import Event, onsets
from simmel.physics.tracks import tracks
from simmel.physics.world import Conditions, World

MOST_WORK = 2 * 10**10
"""Steps of bodies in all the rollouts of one world."""
_CHUNK_WORK, _CHUNK_CELLS, _PICTURE_WORK = 10**8, 2_000_000, 10**8


class Setting(Arena):
    """A world with agents who want things.

    Args:
        path: what was watched of it.
        actual: the world that it is imagined from, if any. Its agents' whims are kept.
        sources: where influence starts, if that has to be followed through each sample's own actual run.
        best: whether agents always take the best push, whatever their beta.
    """

    def __init__(
        self,
        conditions: Conditions,
        path: Any = None,
        actual: "Setting | None" = None,
        sources: Sequence[str] = (),
        *,
        best: bool = False,
    ) -> None:
        super().__init__(conditions)
        self.actual, self.sources, self.best = actual, sources, best
        self.planners = [name for name, agent in self.agents.items() if agent.moves is None]
        self.turns = sorted({0}.union(*(self._decisions(name) for name in self.planners)))
        self.check_work(1)
        self.most_drawn = int(np.clip(_PICTURE_WORK // self.work, 3, World.most_drawn))
        self.watching = None if path is None else Watching(path, self)
        self.likeliest: Callable[[], int] = int
        self._openings: dict[str, Mapping[str, Array]] = {}

    def _decisions(self, name: str) -> range:
        return range(0, self.ticks, self.beats[name] or self.ticks)

    @functools.cached_property
    def work(self) -> int:
        """Steps of bodies in one run, and in all that its agents imagine."""
        imagined = (
            self.agents[name].plans * (horizon(self, tick, name) - tick)
            for name in self.planners
            for tick in self._decisions(name)
        )
        return (self.ticks + sum(imagined)) * self.machine.movers

    def check_work(self, samples: int) -> None:
        """Samples share their planning for as long as they are in the same state."""
        runs = samples if samples == 1 or self.is_noisy or (len(self.turns) > 1 and not self.cases) else 1
        if runs * self.work > MOST_WORK:
            fewer = f"draw at most {MOST_WORK // self.work:,} samples, or " * (self.work <= MOST_WORK)
            raise SimmelError(
                f"planning would take {runs * self.work:.2g} steps of bodies, and the limit is {MOST_WORK:.0g}; "
                f"{fewer}lower the agents' directions, levels, depth or lookahead"
            )

    @functools.cached_property
    def is_noisy(self) -> bool:
        """Whether samples differ physically, even before any agent chooses."""
        return self._physical_cases != 1

    @functools.cached_property
    def _physical_cases(self) -> int | None:
        wobbles = any(self.agents[name].wobble for name in self.conditions.onsets if name in self.agents)
        return None if wobbles else World.cases.func(self)

    @functools.cached_property
    def branches(self) -> float:
        """In how many ways the choices that were not watched could go."""
        known = max(self.watching.states) if self.watching else 0
        free = [name for name in self.planners if self.agents[name].beta and not self.best]
        logs = (math.log(self.agents[name].choices) for name in free for tick in self._decisions(name) if tick >= known)
        return math.exp(min(100, sum(logs)))

    @functools.cached_property
    def cases(self) -> int | None:
        certain = all(prior.is_certain for prior in self.stage.traits.values()) and self.branches == 1
        return self._physical_cases if certain and (not self.actual or self.actual.cases) else None

    @property
    def chunk(self) -> int:
        plans = max((self.agents[name].plans for name in self.planners), default=1)
        apart = self.is_noisy or len(self.turns) > 1
        most = _CHUNK_CELLS // max(plans, self.machine.rows * apart)
        return max(NUDGES, min(most, _CHUNK_WORK // self.work if apart else most))

    @property
    def is_readable(self) -> bool:
        """Whether a path through it can say what its agents want."""
        return bool(self.planners) and all(self.agents[name].beta for name in self.planners)

    @property
    def typical(self) -> range:
        return range(first := self.likeliest(), first + 1)

    def minds(self, chance: Chance) -> Minds:
        """As they were before any intervention."""
        return Minds.drawn(self.conditions.changes.before.traits, chance)  # type: ignore[attr-defined]

    def run(self, minds: Minds, camera: Camera | None = None, *, every_way: bool = False) -> "Runs":
        """Run each case once, or else in `every_way` that its choices could go."""
        return self.patiently(lambda: Runs(self, minds, camera, every_way).finished())

    def opening(self, name: str, find: Callable[[], Mapping[str, Array]]) -> Mapping[str, Array]:
        """Prospects at a start that all samples share are worked out once."""
        if name not in self._openings:
            self._openings[name] = find()
        return self._openings[name]

    def trace(self, seed: int, samples: range, frames: int, rows: Iterable[int]) -> tuple[Array, Output]:
        stops = np.append(np.arange(0, self.ticks, math.ceil(self.ticks / (frames - 1))), self.ticks)
        camera = Camera(stops, rows, logs=len(samples) == 1)
        runs = self.run(self.minds(Chance(seed, samples)), camera)
        last = min(len(stops) - 1, int(np.searchsorted(stops, end := self.clock(runs.states, "tick").max())))
        output = camera.output()
        times = np.minimum(stops[: last + 1], end) * self.stage.description.duration / self.ticks
        return times, output._replace(frames=output.frames[: last + 1].astype(np.float64))

    def reached(self, events: list[Event], sources: Iterable[str]) -> dict[str, float]:
        """When influence reaches each body, along the events of an actual run."""
        scene = self.stage.description
        return onsets([*events, *reach_of(scene, events)], sources, 0, self.layout.movers)

    def onsets_in(self, chance: Chance) -> Mapping[str, Array]:
        """When each body's noise starts, by sample."""
        found = {name: np.full(len(chance.samples), time) for name, time in self.conditions.onsets.items()}
        if self.actual and self.sources and self.is_noisy:
            which = self.actual.run(self.minds(chance)).which
            for state, first in zip(*np.unique(which, return_index=True), strict=True):
                events = tracks(self.actual, chance.seed, chance.samples[first : first + 1], 2).events
                reached = self.reached(events, self.sources)
                for name, times in found.items():
                    times[which == state] = reached.get(name, NEVER)
        return found


class Runs:
    """Cases on their way through a world. Those that are in the same state share it, and share their planning.

    Attributes:
        which: each case's state.
        origins: the case among `minds` that each began as.
    """

    def __init__(self, world: Setting, minds: Minds, camera: Camera | None, every_way: bool) -> None:
        self._world, self._camera, self._chance = world, camera, minds.chance
        self.traits, self.log_weights = minds.under(world.stage.traits).traits, minds.log_weights
        self.origins = np.arange(len(self.log_weights))
        self._whims = None if every_way or minds.chance is None else self._whims_of(minds, minds.chance)
        if world.is_noisy and minds.chance:
            self._onsets = world.onsets_in(minds.chance)
            self.states, self.which = world.begin(minds.chance, self._onset_rows()), self.origins
        else:
            self._onsets = {}
            self.states, self.which = world.begin(Chance(0, range(1)), noise=False), 0 * self.origins

    def _whims_of(self, minds: Minds, chance: Chance) -> Whims:
        actual = self._world.actual
        return Whims(chance, actual.watching.choices, minds.traits) if actual and actual.watching else Whims(chance)

    def _onset_rows(self) -> dict[int, Array]:
        world, rows = self._world, {}
        for name, times in self._onsets.items() if world.sources else ():
            ticks = np.minimum(times / world.step, NEVER) - 1e-9
            rows[world.row(name, "onset")], rows[world.row(name, "onset_tick")] = ticks * world.step, np.ceil(ticks)
            rows[world.row(name, "first_turn")] = np.sqrt(0.5 + (np.ceil(ticks) - ticks))
        return rows

    @property
    def now(self) -> Now:
        return Now.of(self._world, self.states, self.which, self.traits)

    def finished(self) -> "Runs":
        world = self._world
        if camera := self._camera:
            first = self.states.rows[:, camera.rows].T[None, :, self.which]
            camera.legs[:] = [Output(first, np.zeros((0, 2), np.int64), np.zeros((0, 2)))]
        with progress("Planning", len(world.turns)) as advance:
            for tick, stop in itertools.pairwise([*world.turns, world.ticks]):
                self._recall(tick)
                self._act(tick)
                self._advance(tick, stop)
                advance(1)
        return self

    def _recall(self, tick: int) -> None:
        """Up to the last decision that was watched, things are where they were seen to be."""
        world = self._world
        if world.watching and tick in world.watching.states:
            seen = world.watching.states[tick].copies(np.zeros(self.states.size if world.is_noisy else 1, int))
            if world.is_noisy:
                seen.rows[:, world.noise_rows] = self.states.rows[:, world.noise_rows]
            self.states, self.which = seen, self.which * world.is_noisy

    def _act(self, tick: int) -> None:
        """All who are due choose at once, none knowing the others' choices."""
        world, picks = self._world, dict[str, Array]()
        for name in (name for name in world.planners if world.is_due(name, tick)):
            parents, picked = self._choose(tick, name, self._policy(tick, name))
            picks = {other: own[parents] for other, own in picks.items()} | {name: picked}
        keys = self.which
        for name, picked in picks.items():
            _, firsts, keys = np.unique(keys * world.agents[name].choices + picked, True, True)
        if picks:
            self.states, self.which = self.states.copies(self.which[firsts]), keys
        for name, picked in picks.items():
            world.push(self.states, tick, name, self._wobble(name, tick, world.agents[name].pushes[picked[firsts]]))

    def _policy(self, tick: int, name: str) -> Array:
        """The log probability of each push, given what was watched. That also weighs the cases."""
        world = self._world
        if not world.watching or (choice := world.watching.choices.get((tick, name))) is None:
            find = functools.partial(prospects, world, self.states, tick, name, world.agents[name].pursued)
            values = find() if tick or world.is_noisy else world.opening(name, find)
            return Decision(world, name, tick, values).policy(self.traits, self.which, best=world.best)
        joint = choice.decision.policy(self.traits, self.which) + choice.fits
        self.log_weights = self.log_weights + (total := log_total(joint))
        if tick < max(world.watching.states):
            return np.broadcast_to(
                np.where(np.arange(len(choice.fits)) == choice.fits.argmax(), 0, -np.inf), joint.shape
            )
        return np.asarray(joint - total[:, None])

    def _choose(self, tick: int, name: str, policy: Array) -> tuple[Array, Array]:
        """The case that each new one comes from, and its push."""
        if self._whims is None:
            parents, picked = np.nonzero(policy > -np.inf)
            self.traits = {trait: values[parents] for trait, values in self.traits.items()}
            self.which, self.origins = self.which[parents], self.origins[parents]
            self.log_weights = self.log_weights[parents] + policy[parents, picked]
            return parents, picked
        if f"{name}.beta" in self.traits:
            policy = policy + self._whims(tick, name, tick // (self._world.beats[name] or 1), policy.shape[1])
        return np.arange(len(policy)), policy.argmax(axis=1)

    def _wobble(self, name: str, tick: int, impulses: Array) -> Array:
        world = self._world
        if not (spread := world.agents[name].wobble) or name not in self._onsets or self._chance is None:
            return impulses
        begun = self._onsets[name] <= (tick + 1e-6) * world.step
        stream = f"{name}.wobble/{tick // (world.beats[name] or 1)}"
        return wobbled(self._chance, stream, impulses, spread * begun) if begun.any() else impulses

    def _advance(self, tick: int, stop: int) -> None:
        camera = self._camera
        filmed = len(camera.legs) if camera else 0
        self._world.advance(self.states, tick, stop, self._wobble, camera)
        if camera:
            camera.legs[filmed:] = [leg._replace(frames=leg.frames[..., self.which]) for leg in camera.legs[filmed:]]
