"""The posterior over laws, and over the categories of trials within which they hold."""

import functools
import itertools
import math
import random
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from simmel.core.model import Sampling
from simmel.induction.laws.beliefs import Belief, accepts, choose, listed, log_of, visited
from simmel.induction.laws.features import Reals
from simmel.induction.laws.grammars.grammar import Grammar, Sentence
from simmel.induction.laws.grammars.meanings import Evaluator, Laws
from simmel.induction.laws.grammars.proposals import Proposals, size
from simmel.induction.laws.grammars.trials import Trials
from simmel.induction.laws.partitions import Scores, scattered, sort
from simmel.inference.weights import log_sum, shares

_ADVICE = "raise noise or depth"
_MOST_COPIES, _WORST = 8, -8.0
"""Of a universal law; and the least log likelihood of a trial in a tempered copy."""
_PROPOSALS = 16
"""Of each law, between one sample and the next."""


class Group(NamedTuple):
    """Trials that share a law, or none for a category that has not been seen. The law is None if it is summed out."""

    trials: int
    law: int | None = None


class Found(NamedTuple):
    """`spread(groups, weights)` shares out each group's row of weights among the laws, by its belief in them."""

    belief: Belief[tuple[Group, ...]]
    laws: Laws
    spread: Callable[[Sequence[Group], Reals], Reals]


def by_listing(laws: Laws, prior: Reals, trials: Trials, sampling: Sampling) -> Found:
    """Sum over all laws. Only the partition is sampled, and only if there are too many."""
    fits, log_prior = trials.log_likelihoods(laws.allowed).T, log_of(prior)

    def own(group: int) -> float:
        return float(log_sum(trials.members(group) @ fits + log_prior)) + trials.resemblance(group)

    def spread(groups: Sequence[Group], weights: Reals) -> Reals:
        total, step = np.zeros((len(prior), weights.shape[1])), 1 + 2_000_000 // len(prior)
        for start in range(0, len(groups), step):
            inside = np.array([trials.members(group.trials) for group in groups[start : start + step]])
            total += shares(inside @ fits + log_prior).T @ weights[start : start + step]
        return total

    if trials.local is None:
        return Found(listed([(Group(trials.everything),)], [own(trials.everything)], _ADVICE), laws, spread)
    belief = sort([trials.everything], [Scores(trials.local.concentration, own)], sampling, _ADVICE)
    partitions = [tuple(map(Group, (*groups, 0))) for groups, _ in belief.hypotheses]
    return Found(Belief(partitions, belief.weights, belief.samples, belief.diagnostics), laws, spread)


_State = tuple[tuple[int, Sentence], ...]


def by_regeneration(grammar: Grammar, trials: Trials, sampling: Sampling) -> Found:
    """Metropolis-Hastings on the laws' derivations."""
    search = _Search(grammar, trials)
    belief = visited(search.local if trials.local else search.universal, sampling, _ADVICE)
    laws, places = search.evaluator.merged([sentence for state in belief.hypotheses for _, sentence in state])
    numbers = iter(places)
    hypotheses = [tuple(Group(group, next(numbers)) for group, _ in state) for state in belief.hypotheses]

    def spread(groups: Sequence[Group], weights: Reals) -> Reals:
        total = np.zeros((len(laws.sentences), weights.shape[1]))
        np.add.at(total, np.array([group.law for group in groups]), weights)
        return total

    return Found(Belief(hypotheses, belief.weights, belief.samples, belief.diagnostics), laws, spread)


class _Search:
    def __init__(self, grammar: Grammar, trials: Trials) -> None:
        self._grammar, self._trials, self.evaluator = grammar, trials, Evaluator(grammar, trials.space)
        self._proposals = Proposals(grammar)
        remembered = functools.lru_cache(min(1 << 17, 20_000_000 // trials.size))
        self._fits = remembered(lambda law: trials.log_likelihoods(self.evaluator.allowed(law)))
        self._fit = remembered(lambda group, law: float(trials.members(group) @ self._fits(law)))
        self._lenient = remembered(lambda law: float(np.maximum(self._fits(law), _WORST * trials.repeats).sum()))
        self._resemblance = remembered(trials.resemblance)

    def _revised(self, law: Sentence, fit: Callable[[Sentence], float], generator: random.Random) -> Sentence:
        current = fit(law)
        for _ in range(_PROPOSALS):
            proposal, log_ratio = self._proposals.propose(law, generator)
            if accepts(generator, (proposed := fit(proposal)) - current + log_ratio):
                law, current = proposal, proposed
        return law

    def _tempered(self) -> list[Callable[[Sentence], float]]:
        """The log likelihood, then ever flatter ones. In the last, all the data count as about two trials."""
        flattest = min(0.5, 2 / self._trials.repeats.sum())
        powers = np.geomspace(1, flattest, min(_MOST_COPIES, 1 + math.ceil(-math.log2(flattest)))).tolist()
        flatter = [functools.partial(lambda power, law: power * self._lenient(law), power) for power in powers[1:]]
        return [functools.partial(self._fit, self._trials.everything), *flatter]

    def universal(self, generator: random.Random) -> Iterator[tuple[_State, Sequence[float]]]:
        """Parallel tempering: copies that heed the data less cross between modes, and trade laws with the others."""
        fits = self._tempered()
        laws = [self._grammar.draw(generator) for _ in fits]
        while True:
            laws = [self._revised(law, fit, generator) for law, fit in zip(laws, fits, strict=True)]
            for hot, cold in itertools.pairwise(reversed(range(len(laws)))):
                traded = fits[cold](laws[hot]) + fits[hot](laws[cold])
                if accepts(generator, traded - fits[cold](laws[cold]) - fits[hot](laws[hot])):
                    laws[hot], laws[cold] = laws[cold], laws[hot]
            yield ((self._trials.everything, laws[0]),), (fits[0](laws[0]), size(laws[0]))

    def local(self, generator: random.Random) -> Iterator[tuple[_State, Sequence[float]]]:
        """The state ends with a law from the prior, for the category of a trial unlike any seen."""
        laws = {group: self._grammar.draw(generator) for group in scattered([self._trials.everything], generator)}
        while True:
            laws = {g: self._revised(law, functools.partial(self._fit, g), generator) for g, law in laws.items()}
            for item in range(self._trials.size):
                laws = self._reseated(item, laws, generator)
            fit = sum(self._fit(group, law) + self._resemblance(group) for group, law in laws.items())
            yield (*sorted(laws.items()), (0, self._grammar.draw(generator))), (fit, len(laws))

    def _reseated(self, item: int, laws: dict[int, Sentence], generator: random.Random) -> dict[int, Sentence]:
        """A Gibbs step. The empty seat has a law from the prior, or the trial's own if it was alone."""
        assert self._trials.local
        bit = 1 << item
        seats = {group & ~bit: law for group, law in laws.items()}
        if 0 not in seats:
            seats[0] = self._grammar.draw(generator)
        logs = [
            math.log(group.bit_count() or self._trials.local.concentration)
            + (self._fits(law)[item] + self._resemblance(group | bit) - self._resemblance(group))
            for group, law in seats.items()
        ]
        seat = list(seats)[choose(generator, logs)]
        seats[seat | bit] = seats.pop(seat)
        return {group: law for group, law in seats.items() if group}
