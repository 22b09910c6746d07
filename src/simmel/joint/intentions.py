"""Who wants what, and when: inverse planning from a path alone, for agents whose goals may change."""

from dataclasses import dataclass
from itertools import groupby
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from simmel.core.errors import SimmelError, located
from simmel.core.estimates import EXACT, Estimate
from simmel.core.interventions import Names
from simmel.core.model import Model, Sampling
from simmel.core.reports import Report, Sheet
from simmel.core.schema import number
from simmel.inference.weights import log_sum
from simmel.joint.choosing import Minds, combinations
from simmel.joint.description import ALL_GOALS
from simmel.joint.model import embodied
from simmel.joint.setting import Setting
from simmel.joint.terms import reward
from simmel.joint.watching import Watching
from simmel.physics.engine.machine import Array
from simmel.physics.uncertainty.chance import Chance
from simmel.queries.asking import SAMPLES, Do, footer, intervention_of, provenance

if TYPE_CHECKING:
    from matplotlib.figure import Figure

SWITCH = 0.05
_DEFINITION = "P(goal now | the path so far), where a goal is drawn afresh at the rate of switch per second"
_MOST_CELLS = 10_000_000


class Timeline(NamedTuple):
    """One agent's. `shares` has a row for each time and a column for each goal, and `surprise` is in bits."""

    goals: list[str]
    times: Array
    shares: Array
    surprise: float
    chance: float
    """The surprise of the same path, if every push were as likely as any other."""
    estimate: Estimate

    def at(self, time: float) -> dict[str, float]:
        row = max(0, int(np.searchsorted(self.times, time + 1e-9)) - 1)
        return dict(zip(self.goals, self.shares[row].tolist(), strict=True))

    def spans(self) -> list[dict[str, Any]]:
        """The stretches of time in which one goal is the likeliest, with its mean probability."""
        found = []
        for goal, own in groupby(range(1, len(self.times)), lambda row: int(self.shares[row].argmax())):
            rows = list(own)
            start, end, share = self.times[rows[0] - 1], self.times[rows[-1]], self.shares[rows, goal].mean()
            found.append(
                {"goal": self.goals[goal], "from": float(start), "to": float(end), "probability": float(share)}
            )
        return found

    def to_dict(self) -> dict[str, Any]:
        posterior = dict(zip(self.goals, self.shares.T.tolist(), strict=True))
        surprises = {"surprise": self.surprise, "surprise_by_chance": self.chance}
        return {"times": self.times.tolist(), "posterior": posterior, "spans": self.spans(), **surprises}


@dataclass(frozen=True, repr=False)
class Intentions(Report):
    """Each planning agent's goal, as it looks at each moment of a path. `agents[name].at(time)` is one moment's."""

    world: Setting
    watching: Watching
    agents: dict[str, Timeline]
    switch: float
    sampling: Sampling

    def to_dict(self) -> dict[str, Any]:
        estimates = [own.estimate for own in self.agents.values()]
        return {
            "query": "intentions",
            "intervention": self.world.conditions.changes.intervention.to_dict(),
            "switch": self.switch,
            "posterior": {f"{name}.goal": own.at(np.inf) for name, own in self.agents.items()},
            "agents": {name: own.to_dict() for name, own in self.agents.items()},
            "standard_error": max(found.standard_error for found in estimates),
            **provenance(estimates, self.sampling, _DEFINITION),
        }

    def _title(self) -> str:
        intervention = self.world.conditions.changes.intervention
        return "Who wants what" + (f", after {intervention}" if intervention else "")

    def sheet(self) -> Sheet:
        rows = [
            [name, f"{span['from']:.1f} to {span['to']:.1f}", span["goal"], f"{span['probability']:.2f}"]
            for name, own in self.agents.items()
            for span in own.spans()
        ]
        surprises = ", ".join(f"{name} {own.surprise:.1f} ({own.chance:.1f})" for name, own in self.agents.items())
        notes = [f"Surprise at each path, in bits (and if pushes were random): {surprises}.", footer(self.to_dict())]
        return Sheet(self._title(), ["agent", "seconds", "likeliest goal", "probability"], rows, notes)

    def figure(self) -> "Figure":
        from simmel.views.objects.intentions import intentions_figure

        lines = {name: (own.goals, own.times, own.shares) for name, own in self.agents.items()}
        return intentions_figure(self._title(), self.world, self.watching.path.places, lines)

    def captions(self, time: float) -> dict[str, str]:
        """Each agent's likeliest goal at that time, in words."""
        shares = {name: own.at(time) for name, own in self.agents.items()}
        best = {name: max(own, key=own.__getitem__) for name, own in shares.items()}
        return {
            name: f"{goal.replace('_', ' ')} ({shares[name][goal]:.0%})" if shares[name][goal] > 0.5 else "unclear"
            for name, goal in best.items()
        }


def intentions(
    model: Model,
    path: Any,
    do: Do = None,
    remove: Names | None = None,
    *,
    switch: float = SWITCH,
    samples: int = SAMPLES,
    seed: int = 0,
) -> Intentions:
    """Read each planning agent's goal over time from where the bodies went, and how surprising its path is.

    Every one of an agent's `goals` starts equally likely: the file's `goal`, `later` and `earlier` are not consulted.

    Args:
        model, do, remove: the world in which the path was seen, as for `predict`.
        path: a clip, or a table of time, body, x and y.
        switch: how many times a second, on average, an agent's goal is drawn afresh.
        samples, seed: for traits with continuous priors.
    """
    own, sampling = embodied(model, "intentions"), Sampling.checked(samples, seed, 1)
    with located(own.source):
        with located("switch"):
            if (switch := number(switch, {})) < 0:
                raise SimmelError(f"must be 0 or more, not {switch:g}")
        world = own.plain(intervention_of(do, remove))
        watching = Watching(path, world)
        agents = {name: _timeline(world, watching, name, switch, sampling) for name in world.planners}
    return Intentions(world, watching, agents, switch, sampling)


def _minds(world: Setting, name: str, sampling: Sampling) -> Minds:
    agent = world.agents[name]
    own = [f"{name}.cost", f"{name}.beta", *(reward(name, goal) for goal in agent.goals)]
    priors, most = {trait: world.stage.traits[trait] for trait in own}, _MOST_CELLS // agent.plans
    if combinations(priors) <= most:
        return Minds.listed(priors)
    if sampling.samples > most:
        raise SimmelError(f"samples: with {agent.plans:,} plans for {name}, the limit is {most:,}")
    return Minds.drawn(priors, Chance(sampling.seed, range(sampling.samples)))


def _timeline(world: Setting, watching: Watching, name: str, switch: float, sampling: Sampling) -> Timeline:
    """The forward algorithm, over goals and traits together."""
    agent, minds, choices = world.agents[name], _minds(world, name, sampling), list(watching.of(name))
    goals = agent.goal_names if ALL_GOALS in agent.goal and len(agent.goals) > 1 else list(agent.goals)
    times = np.array([*(choice.decision.tick for choice in choices), watching.path.end]) * world.step
    logs = np.add.outer(minds.log_weights - log_sum(minds.log_weights), np.full(len(goals), -np.log(len(goals))))
    shares, evidence, chance = [np.exp(logs).sum(axis=0)], 0.0, 0.0
    for choice, gap in zip(choices, np.diff(times[:-1], prepend=0), strict=True):
        if changing := -np.expm1(-switch * gap):
            logs = np.logaddexp(logs - switch * gap, (log_sum(logs) + np.log(changing / len(goals)))[:, None])
        logs += np.column_stack([choice.log_likelihood(minds.traits, np.full(len(logs), g)) for g in range(len(goals))])
        evidence, logs = evidence + (total := float(log_sum(logs.ravel()))), logs - total
        chance += float(log_sum(choice.fits)) - np.log(agent.choices)
        shares.append(np.exp(logs).sum(axis=0))
    final, weights = dict(zip(goals, shares[-1].tolist(), strict=True)), np.exp(logs).sum(axis=1)
    sampled = ("importance sampling", len(weights), 1 / float(weights @ weights)) if minds.chance else (EXACT,)
    estimate = Estimate(final, None, None, *sampled)
    return Timeline(goals, times, np.array(shares), abs(evidence / np.log(2)), abs(chance / np.log(2)), estimate)
