"""An agent's path, watched: the posterior over hypotheses, listed or sampled."""

import functools
import threading
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np

from simmel.core import randomness
from simmel.core.errors import ImpossibleError, SimmelError
from simmel.core.expressions import Values
from simmel.core.model import Sampling
from simmel.core.priors import pick
from simmel.core.running import in_order
from simmel.inference.weights import shares
from simmel.minds.observing.hindsight import Hindsight
from simmel.minds.observing.observer import Cases, Observer, Weights
from simmel.minds.observing.paths import Edge, Glimpse, read_path, trellis
from simmel.minds.observing.proposals import Proposal, adapted
from simmel.minds.problem import Reals
from simmel.minds.traits import Traits
from simmel.minds.variables import Variable
from simmel.minds.variants import Variant

if TYPE_CHECKING:
    from simmel.minds.agent import Agent

_VALUES_PER_CHUNK = 1_000_000
_CASES_KEPT = 2_000_000
_ONE_PILOT = threading.Lock()


@dataclass(frozen=True, eq=False)
class Weighed:
    """Hypotheses, their observer, and their weights at the start and after each step."""

    traits: Traits
    observer: Observer
    history: list[Weights]
    steps: Sequence[Sequence[Edge]]

    @functools.cached_property
    def hindsight(self) -> Hindsight:
        return Hindsight(self.observer, self.steps, self.history)


@dataclass(eq=False)
class Watching:
    """One variant of an agent, and a path that it was seen to take."""

    agent: "Agent"
    variant: Variant
    path: Any
    starts: Values | bool = True
    """For each start, whether the other evidence allows it."""
    _drawn: dict[tuple[int, range, bool], tuple[Traits, Cases, Values | None]] = field(default_factory=dict)
    _proposals: dict[int, Proposal | None] = field(default_factory=dict)
    _timelines: dict[tuple[int, int], dict[str, Reals]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        setting, starts = self.variant.setting, self.variant.setting.problem.starts
        self.chances = np.array([start.chance for start in starts])
        if self.variant.starts is not None:
            self.chances = self.chances @ self.variant.starts
        self.chances = self.chances * self.starts
        if not self.chances.any():
            raise ImpossibleError
        self.glimpses: list[Glimpse] = read_path(() if self.path is None else self.path, setting.problem, setting.holds)
        first = {start.state for start, chance in zip(starts, self.chances, strict=True) if chance}
        self.steps: list[list[Edge]] = trellis(setting.problem, first, self.glimpses)
        if setting.description.horizon is not None and len(self.steps) > setting.horizon:
            raise SimmelError(f"path: has {len(self.steps)} steps, but the horizon is {setting.horizon}")
        if self.variant.idle and self.steps:
            raise SimmelError("path: an agent whose goal is removed takes no step")

    @functools.cached_property
    def exact(self) -> Weighed | None:
        """Every hypothesis, if they can be listed."""
        if self.agent.every_trait is None:
            return None
        return self._explained(self.weigh(self.agent.every_trait, keep=True))

    @property
    def is_lost(self) -> bool:
        """Whether no goal can be reached, which no trait changes."""
        return (self.exact or self._from_prior(range(1))).observer.mind.is_lost

    def _from_prior(self, samples: range) -> Weighed:
        traits = Traits.drawn(self.agent.variant.setting.priors, 0, samples)
        return self.weigh(self.agent.after_earlier(traits), keep=False)

    def _explained(self, weighed: Weighed) -> Weighed:
        if not _possible(weighed.history[-1]):
            step = next(number for number, weights in enumerate(weighed.history) if not _possible(weights))
            raise SimmelError(
                f"path: no hypothesis explains step {step} ({self.glimpses[step - 1].text}): under each, the agent has "
                "already stopped at its goal or would never do that. `slip` allows for blunders"
                if step
                else "earlier: no hypothesis explains those paths"
            )
        return weighed

    def weigh(self, traits: Traits, *, keep: bool) -> Weighed:
        """What the agent may want is settled before any intervention, so it comes from the agent as it is."""
        observer, prior = self.variant.observer(traits, keep=keep), None
        if self.variant is not self.agent.variant:
            prior = self.agent.variant.observer(traits, keep=keep).mind.prior
            prior = prior if self.variant.aims is None else prior @ self.variant.aims
        first = observer.first(self.chances, traits.log_prior, observer.mind.prior if prior is None else prior)
        return Weighed(traits, observer, observer.watch(first, self.steps), self.steps)

    @property
    def chunk(self) -> int:
        setting = self.variant.setting
        if self.agent.every_trait is not None:
            return 4096
        values = max(setting.problem.size * len(setting.aims.destinations), len(self.steps) * len(setting.aims) // 4)
        return max(1, min(4096, _VALUES_PER_CHUNK // values))

    def by_start(self, weights: Weights) -> Reals:
        """Log weights by start, trait hypothesis and aim."""
        total = np.full((len(self.chances), *next(iter(weights.values())).shape), -np.inf)
        starts = set()
        for (start, _), part in weights.items():
            total[start] = np.logaddexp(total[start], part) if start in starts else part
            starts.add(start)
        return total

    def shares(self, steps: Sequence[int]) -> dict[str, Reals]:
        """For each of these steps, the exact posterior along each axis of the hypotheses."""
        assert self.exact is not None
        history = [self.exact.history[step] for step in steps]
        firsts = np.cumsum([0, *map(len, history[:-1])])
        rows, starts = np.array([(row, start) for row, own in enumerate(history) for start, _ in own]).T
        weights = np.array([part for own in history for part in own.values()])
        weights = np.exp(weights - np.maximum.reduceat(weights.max(axis=(1, 2)), firsts)[rows, None, None])
        by_aim, by_start = weights.sum(axis=1), np.zeros((len(history), len(self.chances)))
        np.add.at(by_start, (rows, starts), by_aim.sum(axis=1))
        totals = by_start.sum(axis=1, keepdims=True)
        by_trait = weights.sum(axis=2) if len(rows) == len(history) else np.add.reduceat(weights.sum(axis=2), firsts)
        return {"start": by_start / totals, "trait": by_trait / totals, "aim": np.add.reduceat(by_aim, firsts) / totals}

    @functools.cached_property
    def last_shares(self) -> dict[str, Reals]:
        return self.shares([-1])

    @functools.cached_property
    def all_shares(self) -> dict[str, Reals]:
        return self.shares(range(len(self.steps) + 1))

    @functools.cached_property
    def listed(self) -> dict[str, Variable]:
        """The mental variables that have a list of values, and that no intervention has set to another."""
        mental = self.variant.vocabulary.mental
        outlook = self.variant.setting.outlook
        if outlook and self.chances[outlook.knowing].any():  # then the initial belief depends on the world too
            mental = {name: own for name, own in mental.items() if not name.startswith("belief.")}
        return {name: own for name, own in mental.items() if own.values and name not in self.variant.traits}

    def sampled_timelines(self, sampling: Sampling) -> dict[str, Reals]:
        """For each listed variable, its posterior by step and value, from the same samples as the final answer."""
        seed, count = sampling.seed, sampling.samples
        if (seed, count) not in self._timelines:
            chunks = (range(count)[first : first + self.chunk] for first in range(0, count, self.chunk))
            totals: dict[str, Reals] = {}
            for _, part in in_order(functools.partial(self._log_timelines, seed), chunks, sampling.workers):
                totals = {name: np.logaddexp(totals.get(name, -np.inf), own) for name, own in part.items()}
            self._timelines[seed, count] = {name: shares(own) for name, own in totals.items()}
        return self._timelines[seed, count]

    def _log_timelines(self, seed: int, samples: range) -> dict[str, Reals]:
        weighed, uniforms = self.weighed(seed, samples), randomness.uniform(seed, "case", samples)
        totals = {name: np.full((len(weighed.history), len(own.values)), -np.inf) for name, own in self.listed.items()}
        for step, weights in enumerate(weighed.history):
            cases = draw_cases(Cases.of(weights), len(samples), True, uniforms)
            for name, variable in self.listed.items():
                if len(variable.values) == 1:
                    totals[name][step] = 0
                    continue
                index = value_numbers(name, variable, weighed)[getattr(cases, variable.axis)]
                np.logaddexp.at(totals[name][step], index, cases.log_weight)
        return totals

    def weighed(self, seed: int, samples: range) -> Weighed:
        """Every hypothesis if they can be listed, and otherwise one about the traits for each sample."""
        return self.exact or self.weigh(self.agent.after_earlier(self._drawn_traits(seed, samples)), keep=False)

    def by_trait(self, traits: Traits) -> Reals:
        """The log weight of each trait hypothesis after the whole path."""
        last = self.weigh(traits, keep=False).history[-1]
        return np.asarray(np.logaddexp.reduce(np.array(list(last.values())), axis=(0, 2)))

    def _drawn_traits(self, seed: int, samples: range) -> Traits:
        agent = self.agent
        with _ONE_PILOT:
            if seed not in self._proposals and (self.steps or agent.description.earlier):
                self._proposals[seed] = self._proposal(seed)
        proposal = self._proposals.get(seed)
        return proposal.draw(seed, samples) if proposal else Traits.drawn(agent.variant.setting.priors, seed, samples)

    def _proposal(self, seed: int) -> Proposal | None:
        agent = self.agent
        try:
            return adapted(
                agent.variant.setting.priors, lambda t: self.by_trait(agent.after_earlier(t)), seed, self.chunk
            )
        except ImpossibleError:
            self._explained(self._from_prior(range(self.chunk)))
            return None

    def likeliest_states(self, seed: int) -> Values:
        """A way through the states that fits the whole path: back from the likeliest end, by the likeliest before."""
        history = self.weighed(seed, range(min(self.chunk, 100))).history
        start, state = max(history[-1], key=lambda key: history[-1][key].max())
        states = [state]
        for weights, edges in zip(history[-2::-1], self.steps[::-1], strict=True):
            before = [edge.state for edge in edges if edge.after == states[-1] and (start, edge.state) in weights]
            states.append(max(before, key=lambda state: weights[start, state].max()))
        return np.array(states[::-1])

    def moves(self, weighed: Weighed, cases: Cases) -> Reals:
        """For each case, the log probability of each next move, the last being none."""
        mind, horizon = weighed.observer.mind, self.variant.setting.last_step(len(self.steps))
        total = np.zeros((len(cases.aim), len(mind.problem.actions) + 1))
        case, aim, chance = np.arange(len(total)), cases.aim, np.ones(len(total))
        if self.steps and mind.aims.switch:
            case, aim = np.nonzero(turns := mind.turns(cases.start, cases.aim))
            chance = turns[case, aim]
        policy = mind.next_moves(cases.state[case], cases.trait[case], aim, np.ones(1, bool))
        if self.variant.idle or len(self.steps) >= horizon:
            policy[:] = np.arange(policy.shape[1]) == len(mind.problem.actions)
        np.add.at(total, case, chance[:, None] * policy)
        return np.log(total, out=np.full_like(total, -np.inf), where=total > 0)

    def drawn(self, seed: int, samples: range, *, moving: bool) -> tuple[Traits, Cases, Values | None]:
        """A weighted case for each sample, and its next move if `moving`. They are kept, so that targets share them."""
        if (found := self._drawn.get((seed, samples, moving))) is None:
            weighed = self.weighed(seed, samples)
            cases = Cases.of(weighed.history[-1])
            cases = draw_cases(
                cases, len(weighed.traits), self.exact is None, randomness.uniform(seed, "case", samples)
            )
            uniforms = randomness.uniform(seed, "next", samples)
            moves = pick(np.exp(self.moves(weighed, cases)), uniforms) if moving else None
            found = weighed.observer.mind.traits, cases, moves
            if len(self._drawn) * len(samples) < _CASES_KEPT:
                self._drawn[seed, samples, moving] = found
        return found


def value_numbers(name: str, variable: Variable, weighed: Weighed) -> Values:
    """For each place on the variable's axis, the number of its value."""
    if variable.axis != "trait":
        return np.asarray(variable.which)
    traits = weighed.observer.mind.traits
    if variable.which is not None:
        return np.broadcast_to(variable.which[traits.columns["belief"].astype(int)], len(traits))
    return np.broadcast_to(np.searchsorted(variable.values, traits.columns[name]), len(traits))


def _possible(weights: Weights) -> bool:
    return any(part.max() > -np.inf for part in weights.values())


def draw_cases(cases: Cases, traits: int, each_trait: bool, uniforms: Reals) -> Cases:
    """Draw in proportion to weight: from all the cases, or else one from those of each trait hypothesis.

    A drawn case weighs as much as all those that it was drawn from.
    """
    pools = np.argsort(cases.trait, kind="stable").reshape(traits if each_trait else 1, -1)
    totals = np.logaddexp.reduce(cases.log_weight[pools], axis=1)
    shares = np.exp(cases.log_weight[pools] - np.where(totals > -np.inf, totals, 0)[:, None])
    chosen = pools[np.arange(traits), pick(shares, uniforms)] if each_trait else pools[0, pick(shares[0], uniforms)]
    return cases.where(chosen)._replace(log_weight=totals if each_trait else np.zeros(len(uniforms)))
