"""Runs of a world: agents decide, push, and physics takes over until the next decision."""

import functools
import itertools
from collections.abc import Mapping
from typing import TYPE_CHECKING

import numpy as np

from simmel.core.running import progress
from simmel.inference.weights import log_sum
from simmel.joint.arena import Camera
from simmel.joint.choosing import Minds, Whims, wobbled
from simmel.joint.planning import Decision, prospects
from simmel.joint.states import Now
from simmel.physics.engine.machine import Array, Output
from simmel.physics.uncertainty.chance import Chance

if TYPE_CHECKING:
    from simmel.joint.setting import Setting


class Runs:
    """Cases on their way through a world. Those that are in the same state share it, and share their planning.

    Attributes:
        which: each case's state.
        origins: the case among `minds` that each began as.
    """

    def __init__(self, world: "Setting", minds: Minds, camera: Camera | None, every_way: bool) -> None:
        self._world, self._camera, self._chance = world, camera, minds.chance
        self.traits, self.log_weights = minds.under(world.stage.traits).traits, minds.log_weights
        self.origins = np.arange(len(self.log_weights))
        self._whims = None if every_way or minds.chance is None else self._whims_of(minds, minds.chance)
        self._onsets: Mapping[str, Array] = {}
        if minds.chance and not world.starts:
            self._onsets = world.onsets_in(minds.chance)
            self.states, self.which = world.begin(minds.chance, self._onsets if world.sources else None), self.origins
        else:
            self.states = world.begin(Chance(0, range(world.starts or 1)))
            self.which = (self.origins + (minds.chance.samples.start if minds.chance else 0)) % self.states.size

    def _whims_of(self, minds: Minds, chance: Chance) -> Whims:
        actual = self._world.actual
        return Whims(chance, actual.watching.choices, minds.traits) if actual and actual.watching else Whims(chance)

    @property
    def now(self) -> Now:
        return Now.of(self._world, self.states, self.which, self.traits)

    def finished(self) -> "Runs":
        """What the one planner has tried need not be run again, nor a world that can go only one way."""
        world = self._world
        if not self._camera and world.rehearses:
            self.states, decision = world.rehearsal
            _, self.which = self._choose(0, decision.name, decision.policy(self.traits, self.which, best=world.best))
        elif world.cases != 1 or world.watching:
            self._run()
        elif world.ending is None or self._camera:
            self._run()
            world.ending = self.states
        else:
            self.states = world.ending
        return self

    def _run(self) -> None:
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

    def _recall(self, tick: int) -> None:
        """Up to the last decision that was watched, things are where they were seen to be."""
        world = self._world
        if world.watching and tick in world.watching.states:
            apart = not world.starts
            seen = world.watching.states[tick].copies(np.zeros(self.states.size if apart else 1, int))
            if apart:
                seen.rows[:, world.noise_rows] = self.states.rows[:, world.noise_rows]
            self.states, self.which = seen, self.which * apart

    def _act(self, tick: int) -> None:
        """All who are due choose at once, none knowing the others' choices."""
        world, picks, known = self._world, dict[str, Array](), self._camera.picks if self._camera else {}
        for name in (name for name in world.planners if world.is_due(name, tick)):
            if (tick, name) not in known:
                known[tick, name] = self._choose(tick, name, self._policy(tick, name))
            parents, picked = known[tick, name]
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
            goals = world.agents[name].pursued(world.time_at(tick))
            find = functools.partial(prospects, world, self.states, tick, name, goals)
            values = find() if tick or not world.starts else world.opening(name, find)
            return Decision(world, name, tick, values).policy(self.traits, self.which, best=world.best)
        joint = choice.decision.policy(self.traits, self.which) + choice.fits
        self.log_weights = self.log_weights + (total := log_sum(joint))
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
        begun = self._onsets[name] <= world.time_at(tick)
        stream = f"{name}.wobble/{tick // (world.beats[name] or 1)}"
        return wobbled(self._chance, stream, impulses, spread * begun) if begun.any() else impulses

    def _advance(self, tick: int, stop: int) -> None:
        camera = self._camera
        filmed = len(camera.legs) if camera else 0
        self._world.advance(self.states, tick, stop, self._wobble, camera)
        if camera:
            camera.legs[filmed:] = [leg._replace(frames=leg.frames[..., self.which]) for leg in camera.legs[filmed:]]
