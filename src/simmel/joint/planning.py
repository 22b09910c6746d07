"""Planning by simulation, with U = R - C: equation 8 of Smith et al., "Probabilistic models of physical reasoning".

A plan is a few pushes. Each is tried in the engine, in a lane of its own, while other planners are taken to drift.
"""

from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from simmel.core import limits
from simmel.core.choice import log_softmax
from simmel.core.errors import located
from simmel.core.expressions import Expression
from simmel.joint.arena import Arena
from simmel.joint.states import Now, States
from simmel.joint.terms import reward
from simmel.physics.engine.machine import Array

Traits = Mapping[str, Array]

_CELLS, _GLIMPSED = 300_000, 16
"""About so many numbers of state are held for the plans that are being tried. A glimpse takes so many for each body."""


def prospects(arena: Arena, states: States, tick: int, name: str, goals: Collection[str]) -> dict[str, Array]:
    """How far each goal is met, by state and plan. A goal about a body that was removed is worth nothing."""
    plans, expressions = arena.agents[name].plans, [arena.stage.goals[name][goal] for goal in goals]
    whole = plans // arena.agents[name].choices if arena.only_coasts else plans
    group = max(1, _CELLS // max(whole * arena.machine.rows, plans * _GLIMPSED * arena.machine.movers))
    starts = np.array_split(np.arange(states.size), -(-states.size // group))
    with located(f"agents.{name}.goals"):
        values = np.concatenate(
            [_tried(arena, states.copies(some), tick, name, expressions) for some in starts], axis=1
        )
    return _by_goal(goals, values.reshape(len(goals), states.size, plans))


def rehearsed(arena: Arena, start: States, name: str) -> tuple[States, "Decision"]:
    """The end of the run after each push from one start, and the decision among those ends."""
    agent = arena.agents[name]
    goals = agent.pursued(arena.time_at(0))
    ends = start.copies(np.zeros(agent.choices, int))
    arena.push(ends, 0, name, agent.pushes)
    arena.advance(ends, 0, arena.ticks)
    with located(f"agents.{name}.goals"):
        values = [Now.of(arena, ends).number(arena.stage.goals[name][goal]) for goal in goals]
    return ends, Decision(arena, name, 0, _by_goal(goals, np.array(values)[:, None]))


def _by_goal(goals: Collection[str], values: Array) -> dict[str, Array]:
    return dict(zip(goals, np.nan_to_num(values, posinf=limits.MAGNITUDE, neginf=-limits.MAGNITUDE), strict=True))


def horizon(arena: Arena, tick: int, name: str) -> int:
    lookahead = arena.agents[name].lookahead
    return tick + arena.in_ticks(lookahead) if lookahead else arena.ticks


def _tried(arena: Arena, futures: States, tick: int, name: str, goals: Sequence[Expression]) -> Array:
    """Plans that begin alike share that part of their rollouts."""
    agent, end = arena.agents[name], horizon(arena, tick, name)
    arena.quieten(futures)
    arena.clock(futures, "last_tick")[arena.running(futures)] = end
    for left in reversed(range(agent.depth)):
        if not left and arena.only_coasts:
            now = arena.glimpse(futures, tick, end, name, goals)
            break
        parents, pushes = np.divmod(np.arange(futures.size * agent.choices), agent.choices)
        futures, stop = futures.copies(parents), min(end, tick + (arena.beats[name] or 0)) if left else end
        arena.push(futures, tick, name, agent.pushes[pushes])
        arena.advance(futures, tick, stop)
        tick, now = stop, Now.of(arena, futures)
    return np.array([now.number(goal) for goal in goals])


class Decision(NamedTuple):
    """An agent's prospects at one tick, in each of some states."""

    arena: Arena
    name: str
    tick: int
    values: Mapping[str, Array]

    def goals(self, traits: Traits) -> Array:
        """Which goal the agent has by now, in each case."""
        agent, first = self.arena.agents[self.name], traits[f"{self.name}.goal"]
        late = agent.taken_over(self.arena.time_at(self.tick))
        return np.full(len(first), agent.goal_names.index(late)) if late else first

    def utilities(self, traits: Traits, which: Array, goals: Array) -> Array:
        """By case and push: the reward less the cost, of the best plan that begins with it."""
        agent = self.arena.agents[self.name]
        total = -traits[f"{self.name}.cost"][:, None] * agent.efforts
        for goal, values in self.values.items():
            if (wanted := (goals == agent.goal_names.index(goal)) | (goals == len(agent.goals))).any():
                total += (wanted * traits[reward(self.name, goal)])[:, None] * values[which if len(values) > 1 else 0]
        return np.asarray(total.reshape(len(total), agent.choices, -1).max(axis=2))

    def policy(self, traits: Traits, which: Array, goals: Array | None = None, *, best: bool = False) -> Array:
        """The log probability of each push, by case. Without a beta, it is the gentlest of those that are best."""
        goals = self.goals(traits) if goals is None else goals
        if len(goals) > 1 and all((own == own[:1]).all() for own in (*traits.values(), which, goals)):
            first = self.policy({name: own[:1] for name, own in traits.items()}, which[:1], goals[:1], best=best)
            return np.broadcast_to(first, (len(goals), first.shape[1]))
        utilities = self.utilities(traits, which, goals)
        if best or (beta := traits.get(f"{self.name}.beta")) is None:
            return np.where(np.arange(utilities.shape[1]) == utilities.argmax(axis=1)[:, None], 0.0, -np.inf)
        return log_softmax(utilities.T, beta).T
