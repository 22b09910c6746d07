"""Planning by simulation, with U = R - C: equation 8 of Smith et al., "Probabilistic models of physical reasoning".

A plan is a few pushes. Each is tried in the engine, in a lane of its own, while other planners are taken to drift.
"""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from simmel.core import limits
from simmel.core.errors import located
from simmel.joint.arena import Arena
from simmel.joint.states import States
from simmel.joint.terms import reward
from simmel.physics.engine.machine import Array

Traits = Mapping[str, Array]

_CELLS = 1_000_000
"""About so many numbers of state are held for the plans that are being tried."""


def prospects(arena: Arena, states: States, tick: int, name: str) -> Array:
    """How far each goal is met, by goal, state and plan. A goal about a body that was removed is worth nothing."""
    agent = arena.agents[name]
    group = max(1, _CELLS // (agent.plans * arena.machine.rows))
    starts = np.array_split(np.arange(states.size), -(-states.size // group))
    values = np.concatenate([_tried(arena, states, some, tick, name) for some in starts], axis=1)
    values = np.nan_to_num(values, posinf=limits.MAGNITUDE, neginf=-limits.MAGNITUDE)
    return values.reshape(len(agent.goals), states.size, agent.plans)


def horizon(arena: Arena, tick: int, name: str) -> int:
    lookahead = arena.agents[name].lookahead
    return tick + arena.in_ticks(lookahead) if lookahead else arena.ticks


def _tried(arena: Arena, states: States, some: Array, tick: int, name: str) -> Array:
    """Plans that begin alike share that part of their rollouts."""
    agent, end = arena.agents[name], horizon(arena, tick, name)
    futures, pushes = states.copies(some), agent.pushes
    arena.quieten(futures)
    arena.clock(futures, "last_tick")[arena.running(futures)] = end
    for left in reversed(range(agent.depth)):
        count, stop = futures.size, min(end, tick + (arena.beats[name] or 0)) if left else end
        futures = futures.copies(np.repeat(np.arange(count), len(pushes)))
        arena.push(futures, tick, name, np.tile(pushes, (count, 1)))
        arena.advance(futures, tick, stop)
        tick = stop
    with located(f"agents.{name}.goals"):
        return np.array([arena.evaluate(goal, futures) for goal in arena.stage.goals[name].values()])


class Decision(NamedTuple):
    """An agent's prospects at one tick, in each of some states."""

    arena: Arena
    name: str
    tick: int
    values: Array

    @property
    def efforts(self) -> Array:
        """Of each plan."""
        agent = self.arena.agents[self.name]
        return np.asarray(sum(np.ix_(*[np.hypot(*agent.pushes.T)] * agent.depth))).ravel()

    def goals(self, traits: Traits) -> Array:
        """Which goal the agent has by now, in each case."""
        agent, first = self.arena.agents[self.name], traits[f"{self.name}.goal"]
        begun = {time: goal for goal, time in agent.later.items() if time <= (self.tick + 1e-6) * self.arena.step}
        return np.full(len(first), agent.goal_names.index(begun[max(begun)])) if begun else first

    def utilities(self, traits: Traits, which: Array, goals: Array) -> Array:
        """By case and push: the reward less the cost, of the best plan that begins with it."""
        agent = self.arena.agents[self.name]
        total = -traits[f"{self.name}.cost"][:, None] * self.efforts
        for number, (goal, values) in enumerate(zip(agent.goals, self.values, strict=True)):
            if (wanted := (goals == number) | (goals == len(agent.goals))).any():
                total += (wanted * traits[reward(self.name, goal)])[:, None] * values[which if len(values) > 1 else 0]
        return np.asarray(total.reshape(len(total), agent.choices, -1).max(axis=2))

    def policy(self, traits: Traits, which: Array, goals: Array | None = None, *, best: bool = False) -> Array:
        """The log probability of each push, by case. Without a beta, it is the gentlest of those that are best."""
        utilities = self.utilities(traits, which, self.goals(traits) if goals is None else goals)
        if best or (beta := traits.get(f"{self.name}.beta")) is None:
            return np.where(np.arange(utilities.shape[1]) == utilities.argmax(axis=1)[:, None], 0.0, -np.inf)
        logits = beta[:, None] * (utilities - utilities.max(axis=1, keepdims=True))
        return np.asarray(logits - log_total(logits)[:, None])


def log_total(logs: Array) -> Array:
    """The logarithm of the sum along the last axis. Some term must be finite."""
    top = logs.max(axis=-1)
    return np.asarray(top + np.log(np.exp(logs - top[..., None]).sum(axis=-1)))
