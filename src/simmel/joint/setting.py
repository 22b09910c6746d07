"""One world of an embodied model, actual or imagined, from which samples can be run."""

import functools
import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from simmel.core.errors import SimmelError
from simmel.joint.arena import Arena, Camera, Picks
from simmel.joint.choosing import Minds
from simmel.joint.planning import Decision, horizon, rehearsed
from simmel.joint.runs import Runs
from simmel.joint.states import States
from simmel.joint.watching import Watching
from simmel.physics.counterfactuals.influence import Event, onsets
from simmel.physics.engine.machine import Array, Output
from simmel.physics.engine.state import NEVER
from simmel.physics.interventions.changes import NUDGES
from simmel.physics.interventions.drivers import reach_of
from simmel.physics.outcomes.tracks import tracks
from simmel.physics.uncertainty.chance import Chance
from simmel.physics.world import Conditions, World

MOST_WORK = 2 * 10**10
"""Steps of bodies in all the rollouts of one world."""
_CHUNK_WORK, _CHUNK_CELLS, _PICTURE_WORK = 2 * 10**8, 2_000_000, 10**8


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
        self.ending: States | None = None
        self._openings: dict[str, Mapping[str, Array]] = {}
        self._last_filmed: dict[tuple[int, range], Picks] = {}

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
        runs = samples if samples == 1 or not self.starts or (len(self.turns) > 1 and not self.cases) else 1
        if runs * self.work > MOST_WORK:
            fewer = f"draw at most {MOST_WORK // self.work:,} samples, or " * (self.work <= MOST_WORK)
            raise SimmelError(
                f"planning would take {runs * self.work:.2g} steps of bodies, and the limit is {MOST_WORK:.0g}; "
                f"{fewer}lower the agents' directions, levels, depth or lookahead"
            )

    @functools.cached_property
    def is_noisy(self) -> bool:
        """Whether samples differ physically, even before any agent chooses."""
        return self.starts != 1

    @functools.cached_property
    def starts(self) -> int | None:
        """How many physically different runs the samples take turns at, or None if each has noise of its own."""
        wobbles = any(self.agents[name].wobble for name in self.conditions.onsets if name in self.agents)
        return None if wobbles else World.cases.func(self)  # type: ignore[attr-defined]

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
        return self.starts if certain and (not self.actual or self.actual.cases) else None

    @property
    def chunk(self) -> int:
        plans = max((self.agents[name].plans for name in self.planners), default=1)
        apart = not self.starts or len(self.turns) > 1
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

    def run(self, minds: Minds, camera: Camera | None = None, *, every_way: bool = False) -> Runs:
        """Run each case once, or else in `every_way` that its choices could go."""
        return self.patiently(lambda: Runs(self, minds, camera, every_way).finished())

    @property
    def rehearses(self) -> bool:
        """Whether one planner pushes once, in a world that then goes just as it imagined."""
        if len(self.planners) != 1 or len(self.turns) > 1 or self.is_noisy or self.watching:
            return False
        agent = self.agents[self.planners[0]]
        return not agent.lookahead and agent.depth == 1 and agent.choices * self.machine.rows <= _CHUNK_CELLS

    @functools.cached_property
    def rehearsal(self) -> tuple[States, Decision]:
        return rehearsed(self, self.begin(Chance(0, range(1))), self.planners[0])

    def opening(self, name: str, find: Callable[[], Mapping[str, Array]]) -> Mapping[str, Array]:
        """Prospects at a start that all samples share are worked out once."""
        if name not in self._openings:
            self._openings[name] = find()
        return self._openings[name]

    def trace(self, seed: int, samples: range, frames: int, rows: Iterable[int]) -> tuple[Array, Output]:
        stops = np.append(np.arange(0, self.ticks, math.ceil(self.ticks / (frames - 1))), self.ticks)
        camera = Camera(stops, rows, logs=len(samples) == 1)
        camera.picks = self._last_filmed.get((seed, samples), {})
        self._last_filmed = {(seed, samples): camera.picks}
        runs = self.run(self.minds(Chance(seed, samples)), camera)
        last = min(len(stops) - 1, int(np.searchsorted(stops, end := self.clock(runs.states, "tick").max())))
        output = camera.output()
        times = np.minimum(stops[: last + 1], end) * self.stage.description.duration / self.ticks
        return times, output._replace(frames=output.frames[: last + 1].astype(np.float64))

    def reached(self, events: list[Event], sources: Iterable[str]) -> dict[str, float]:
        """When influence reaches each body, along the events of an actual run."""
        scene = self.stage.description
        return onsets([*events, *reach_of(scene, events)], dict.fromkeys(sources, 0), self.layout.movers)

    def onsets_in(self, chance: Chance) -> Mapping[str, Array]:
        """When each body's noise starts, by sample."""
        found = {name: np.full(len(chance.samples), time) for name, time in self.conditions.onsets.items()}
        if self.actual and self.sources:
            which = self.actual.run(self.minds(chance)).which
            for state, first in zip(*np.unique(which, return_index=True), strict=True):
                events = tracks(self.actual, chance.seed, chance.samples[first : first + 1], 2).events
                reached = self.reached(events, self.sources)
                for name, times in found.items():
                    times[which == state] = reached.get(name, NEVER)
        return found
