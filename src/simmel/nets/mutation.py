"""The mutation sampler of Davis and Rehder (2020): a reasoner that knows a net, but thinks of only a few of its states.

A Metropolis-Hastings chain starts at a prototype, and proposes at each step to change one variable. Its visits stand in
for the joint distribution. A short chain stays near its prototype, so variables seem to go together more than they do.
"""

import functools
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NoReturn

import numpy as np

from simmel.core import limits, randomness
from simmel.core.errors import ImpossibleError, SimmelError, brief, located
from simmel.core.estimates import Estimate
from simmel.core.interventions import Intervention
from simmel.core.kinds import wrong_model
from simmel.core.model import Evidence, Model, Sampling
from simmel.core.running import progress
from simmel.nets.contraction import Reals
from simmel.nets.marginals import Marginal
from simmel.nets.net import Forecast, Net
from simmel.nets.planning import Ints

LENGTH = 12
MOST_STATES = 16_384
MOST_STEPS = 100_000
_MOST_MOVES = 10**7
"""The states of the net, times the changes that can be proposed in each."""
_MOST_WORK = 10**9
"""Those moves, times the steps of the chain."""
_KEPT = 16


def mutation_sampler(
    net: Model, length: int = LENGTH, *, prototypes: Sequence[Evidence] | None = None, stochastic: bool = False
) -> "MutationSampler":
    """A model that answers `predict` and `infer` about the net as the mutation sampler would.

    Args:
        net: what `simmel.load` gives for a net.
        length: the states in the chain, counting the first. The longer it is, the nearer the answers are to the net's.
        prototypes: the states in which the chain may start, each as likely. By default, all absent and all present.
        stochastic: answer from the one chain that a query's seed gives, as one person might, not from expected visits.
    """
    if not isinstance(net, Net):
        raise wrong_model("the mutation sampler", "a net", net)
    with located(net.source):
        return MutationSampler(net, limits.whole_number("length", length, 1, MOST_STEPS), prototypes, stochastic)


class MutationSampler:
    kind, counterfactuals = "mutation sampler", False

    def __init__(self, net: Net, length: int, prototypes: Sequence[Evidence] | None, stochastic: bool) -> None:
        self.net, self.length, self.stochastic = net, length, stochastic
        self.source, self.target = net.source, net.target
        self.reasoner = f"a mutation sampler of length {length:,}"
        _check_size([len(net.states(name)) for name in net.parents], 1 if stochastic else length)
        with located("prototypes"):
            self._prototypes = _default_prototypes(net) if prototypes is None else _prototypes(net, prototypes)
        self._chains: dict[str, _Chain] = {}

    def __repr__(self) -> str:
        return f"<mutation sampler of length {self.length} on {self.net!r}>"

    def forecast(self, target: str, see: Evidence, intervention: Intervention) -> "_Judgment":
        asked = self.net.forecast(target, see, intervention)
        if not isinstance(asked, Forecast):
            raise SimmelError("do: the mutation sampler takes plain values only")
        if (key := repr(intervention)) not in self._chains:
            kept = dict(list(self._chains.items())[-_KEPT:])
            self._chains = kept | {key: _Chain(asked, self._prototypes, self.length)}
        return _Judgment(self._chains[key], asked, self.stochastic)

    def posterior(
        self, targets: Sequence[str] | None, see: Evidence, intervention: Intervention
    ) -> Mapping[str, "_Judgment"]:
        return {name: self.forecast(name, see, intervention) for name in self.net.posterior(targets, see, intervention)}

    def situation(self, see: Evidence, assume: str | None) -> NoReturn:
        raise SimmelError("the mutation sampler has no counterfactuals; try predict or infer, or ask the net itself")


def _check_size(sizes: Sequence[int], steps: int) -> None:
    states = math.prod(sizes)
    moves = states * (sum(sizes) - len(sizes))
    if states > MOST_STATES or moves > _MOST_MOVES:
        raise SimmelError(
            f"the mutation sampler takes a net of up to {MOST_STATES:,} joint states (14 yes-or-no variables), "
            f"with {_MOST_MOVES:,} moves between them"
        )
    if moves * steps > _MOST_WORK:
        raise SimmelError(f"length: {steps:,} is past the limit for a net of this size, {_MOST_WORK // moves:,}")


def _default_prototypes(net: Net) -> Ints:
    """Every variable absent, and every variable in the last of its other states."""
    absent = [net.states(name).absent_index(name) for name in net.parents]
    lasts = [len(net.states(name)) - 1 for name in net.parents]
    return np.array([absent, [max(0, last - (off == last)) for off, last in zip(absent, lasts, strict=True)]])


def _prototypes(net: Net, given: Any) -> Ints:
    if not isinstance(given, list | tuple) or not given or not all(isinstance(state, Mapping) for state in given):
        raise SimmelError(f"must be a list of states, each with a value for every variable, not {brief(given)}")
    for state in given:
        for name in (*state, *net.parents):
            net.graph.find(name)
            if name not in state:
                raise SimmelError(f"{brief(state)} has no value for {name}")
    return np.array([[net.states(name).index(state[name], name) for name in net.parents] for state in given])


class _Chain:
    """The joint states of a net after an intervention, and the moves between them. What is set never mutates."""

    def __init__(self, asked: Forecast, prototypes: Ints, length: int) -> None:
        nodes = [asked.graph.index[name] for name in asked.net.parents]
        free = {place: node for place, node in enumerate(nodes) if node not in asked.set}
        shape = [len(asked.graph.nodes[node].states) for node in free.values()]
        self.joint, self.length = _joint(asked, tuple(free.values())), length
        grid = np.indices(shape).reshape(len(shape), len(self.joint))
        self.states = {node: np.full(len(self.joint), state) for node, state in asked.set.items()}
        self.states |= dict(zip(free.values(), grid, strict=True))
        strides = np.array([math.prod(shape[axis + 1 :]) for axis in range(len(shape))], np.int64)
        here = np.arange(len(self.joint))
        moves = [
            here + ((row + shift) % size - row) * stride
            for row, size, stride in zip(grid, shape, strides, strict=True)
            for shift in range(1, size)
        ]
        self._proposed = np.array(moves or [here])
        ahead = self.joint[self._proposed]
        self._accepted = np.divide(ahead, self.joint, out=np.ones_like(ahead), where=ahead < self.joint)
        self._starts = np.array([start for start in prototypes[:, list(free)] @ strides if self.joint[start]])
        if not len(self._starts):
            raise SimmelError("prototypes: none of them is possible in this net; name one that is")
        self._visits: dict[int | None, Reals] = {}

    def visits(self, seed: int | None) -> Reals:
        """How often each state is visited by the chain of that seed or, with none, is expected to be."""
        if seed not in self._visits:
            self._visits = {seed: self._expected() if seed is None else self._walked(seed)}
        return self._visits[seed]

    @functools.cached_property
    def is_trapped(self) -> bool:
        """Whether some possible state cannot be reached from any prototype."""
        reached, newest = np.zeros(len(self.joint), bool), self._starts
        while len(newest):
            reached[newest] = True
            near = np.unique(self._proposed[:, newest])
            newest = near[(self.joint[near] > 0) & ~reached[near]]
        return bool(self.joint[~reached].any())

    def _expected(self) -> Reals:
        count, chances = len(self.joint), self._accepted / len(self._accepted)
        staying = (1 - self._accepted).mean(axis=0)
        now = np.bincount(self._starts, minlength=count) / len(self._starts)
        total = now.copy()
        with progress("Mutating", self.length - 1) as advance:
            for _ in range(self.length - 1):
                now = now * staying + np.bincount(self._proposed.ravel(), (now * chances).ravel(), count)
                total += now
                advance(1)
        return total

    def _walked(self, seed: int) -> Reals:
        picks, tests = (randomness.uniform(seed, name, range(self.length)) for name in ("mutation", "acceptance"))
        path = [self._starts[int(picks[0] * len(self._starts))]]
        for move, test in zip((picks[1:] * len(self._proposed)).astype(int), tests[1:], strict=True):
            path.append(self._proposed[move, path[-1]] if test < self._accepted[move, path[-1]] else path[-1])
        return np.bincount(path, minlength=len(self.joint)).astype(np.float64)


def _joint(asked: Forecast, free: tuple[int, ...]) -> Reals:
    weights = Marginal(asked.graph, asked.eliminator, free, {}, asked.set).probabilities() if free else np.ones((1, 1))
    if weights is None:
        raise SimmelError("the net's joint distribution is too big for the mutation sampler")
    return weights.ravel()


@dataclass(frozen=True)
class _Judgment:
    """The share of the visits that agree with the evidence, for each value of the target."""

    chain: _Chain
    asked: Forecast
    stochastic: bool
    chunk = 1

    def _states(self, node: int) -> Ints:
        """A node's state in each joint state. One that is not a variable is part of an expression."""
        if node in self.chain.states:
            return self.chain.states[node]
        gate = self.asked.graph.nodes[node]
        return np.broadcast_to(gate.table[tuple(map(self._states, gate.parents))].argmax(-1), self.chain.joint.shape)

    def solve(self, sampling: Sampling) -> Estimate:
        asked, agrees = self.asked, self.chain.joint > 0
        for node, state in asked.seen.items():
            agrees &= self._states(node) == state
        if not agrees.any():
            raise ImpossibleError
        sizes = [len(asked.graph.nodes[node].states) for node in asked.kept]
        values = np.ravel_multi_index([self._states(node) for node in asked.kept], sizes)[agrees]
        visits = self.chain.visits(sampling.seed if self.stochastic else None)[agrees]
        weights = np.bincount(values, visits, len(asked.states))
        guess = np.bincount(values, minlength=len(weights)) > 0
        found = Estimate.of(asked.states.values, (weights if weights.any() else guess * 1.0).tolist())
        notes: dict[str, Any] = {"length": self.chain.length, "visits": float(visits.sum())}
        if self.chain.is_trapped:
            notes["warning"] = "equations or zeros in the net keep even a long chain from some of its possible states"
        if not weights.any():
            notes["warning"] = "the chain visits no state that agrees with the evidence, so this is an even guess"
        if self.stochastic:
            found = replace(found, method="one chain", samples=self.chain.length, effective_samples=1)
        return replace(found, diagnostics=notes)

    def sample(self, seed: int, samples: range) -> NoReturn:
        raise AssertionError("a judgment is always solved")
