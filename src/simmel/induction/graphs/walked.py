"""The routes by MCMC. Chains run until they agree."""

import dataclasses
import functools
import math
from collections.abc import Callable
from functools import cached_property

import numpy as np

from simmel.core import randomness
from simmel.core.model import Sampling
from simmel.core.priors import Reals
from simmel.induction.chains import FIXED
from simmel.induction.graphs.assumptions import Assumptions
from simmel.induction.graphs.beliefs import Accuracy, Belief, Hypotheses, distinct_rows, likeliest, total_by_graph
from simmel.induction.graphs.cases import Cases
from simmel.induction.graphs.factored import edge_prior, has_exact_engine, log_normaliser
from simmel.induction.graphs.mechanisms import Mechanisms, from_prior, one_scorer
from simmel.induction.graphs.models import Ints, Models, has
from simmel.induction.structures import sampling as walks
from simmel.induction.structures.convergence import (
    AIMED_ERROR,
    CHAINS,
    MOST_ERROR,
    FactoredWalk,
    Sampled,
    Walk,
    converge,
    run_for,
)
from simmel.induction.structures.families import Families
from simmel.induction.structures.whole import WholeWalk
from simmel.queries.asking import SAMPLES

_CELLS_KEPT = 20_000_000


def _converged(walk: Walk, sampling: Sampling) -> Sampled:
    """Four times the samples ask for half the error."""
    if sampling.method == FIXED:
        return run_for(walk, sampling.seed, sampling.workers, sampling.samples // CHAINS)
    error = min(MOST_ERROR, AIMED_ERROR * math.sqrt(SAMPLES / sampling.samples))
    return converge(walk, sampling.seed, sampling.workers, error)


class Walked(Belief):
    """The graphs that chains visited. `fill` gives graphs their mechanisms.

    Attributes:
        shared: draws of the shared priors' values, if the chains drew those too.
    """

    log_evidence = math.nan

    def __init__(self, assumptions: Assumptions, found: Sampled, fill: Callable[[Ints, int, range], Models]) -> None:
        self.assumptions, self.found, self._fill = assumptions, found, fill
        self.shared: dict[str, Reals] = {}
        checks: dict[str, object] = {
            "r_hat": found.r_hat,
            "chains": CHAINS,
            "sweeps": found.sweeps,
            "converged": found.converged,
        }
        checks |= {} if found.converged else {"warning": f"{found.trouble}, and errors may be understated"}
        self.accuracy = Accuracy("mcmc", len(found.graphs), found.effective, 0.0, checks)

    @property
    def is_possible(self) -> bool:
        return True

    @property
    def edges(self) -> Reals:
        return self.found.edges

    @property
    def errors(self) -> Reals:
        return np.asarray(
            self.found.errors
            * ((self.assumptions.edge_priors > 0) & (self.assumptions.bound(self.assumptions.edge, 0) < 1))
        )

    @cached_property
    def moments(self) -> Reals:
        return Hypotheses(self.draw(0, range(SAMPLES)), np.zeros(SAMPLES)).moments

    def draw(self, seed: int, samples: range) -> Models:
        return self._fill(self.found.graphs[_any_of(len(self.found.graphs), seed, samples)], seed, samples)

    def graphs(self, most: int) -> tuple[Ints, Reals]:
        graphs, which = distinct_rows(self.found.graphs)
        return likeliest(graphs, np.bincount(which) / len(which), most)

    def probability(self, graphs: Ints) -> Reals:
        return total_by_graph(graphs, self.found.graphs, np.full(len(self.found.graphs), 1 / len(self.found.graphs)))


def _any_of(count: int, seed: int, samples: range) -> Ints:
    return (randomness.uniform(seed, "visit", samples) * count).astype(np.int64)


class ByFamily(Walked):
    """Where the likelihood factors, but there are too many variables for dynamic programming."""

    def __init__(self, mechanisms: Mechanisms) -> None:
        self._mechanisms, self._walk = mechanisms, _family_walk(mechanisms)
        super().__init__(mechanisms.assumptions, _converged(self._walk, mechanisms.sampling), mechanisms.drawn)

    @cached_property
    def log_evidence(self) -> float:  # type: ignore[override]
        """By stepping stones, for the posterior's total weight and if need be for the prior's."""
        if not len(self._mechanisms.cases):
            return 0.0
        sampling, assumptions = self._mechanisms.sampling, self.assumptions
        total, error = walks.log_normaliser(self._walk, self.found, sampling.seed, sampling.workers)
        if has_exact_engine(assumptions):
            prior, its_error = log_normaliser(assumptions), 0.0
        elif assumptions.structure == "any" and (closed := edge_prior(assumptions).closed_normaliser()) is not None:
            prior, its_error = closed, 0.0
        else:
            walk = _family_walk(Mechanisms(assumptions, Cases.none(), sampling))
            prior, its_error = walks.log_normaliser(walk, _converged(walk, sampling), sampling.seed, sampling.workers)
        self.accuracy = dataclasses.replace(self.accuracy, evidence_error=math.hypot(error, its_error))
        return total - prior


def scores_as_it_goes(mechanisms: Mechanisms) -> bool:
    """Whether a walk can score each family when it meets it, so that none need be listed."""
    assumptions, relevant = mechanisms.assumptions, mechanisms.is_open & mechanisms.has_data
    return (
        assumptions.structure == "any"
        and not relevant.any()
        and len({*assumptions.sample_size[assumptions.tabular]}) < 2
    )


def _family_walk(mechanisms: Mechanisms) -> FactoredWalk:
    assumptions, prior = mechanisms.assumptions, edge_prior(mechanisms.assumptions)
    if scores_as_it_goes(mechanisms):
        return walks.scored_walk(prior, one_scorer(assumptions, mechanisms.cases))
    priors = prior.candidates()
    scores = mechanisms.log_likelihoods([own.parents for own in priors])[0]
    weighted = [Families(own.parents, own.weights + score) for own, score in zip(priors, scores, strict=True)]
    return walks.listed_walk(weighted, assumptions.structure)


def over_gaps(assumptions: Assumptions, cases: Cases, sampling: Sampling) -> Walked:
    """For fixed mechanisms: each graph's likelihood is summed over the missing values."""
    states, fixed, starts, counts = cases.completions()

    @functools.lru_cache(_CELLS_KEPT // len(states))
    def factor(effect: int, parents: int) -> Reals:
        graph = np.where(np.arange(len(assumptions)) == effect, parents, 0)[None]
        off, on = from_prior(assumptions, graph, 0, range(1)).chances(effect, states)
        return np.where(has(fixed, effect), 1, np.where(has(states, effect), on[0], off[0]))

    def score(graph: Ints) -> float:
        chances = np.add.reduceat(math.prod(map(factor, range(len(graph)), graph.tolist())), starts)
        return float(np.log(chances) @ counts) if chances.all() else -math.inf

    walk = WholeWalk(edge_prior(assumptions), score, int(counts.sum()), assumptions.structure)
    return Walked(assumptions, _converged(walk, sampling), functools.partial(from_prior, assumptions))


def filling_in(assumptions: Assumptions, cases: Cases, sampling: Sampling) -> Walked:
    """For fixed mechanisms under which nothing is impossible: the missing values are drawn with the graph."""
    from simmel.induction.structures.filling import FillingWalk

    rows = cases[cases.unknown == 0] + cases.gapped()
    walk = FillingWalk(edge_prior(assumptions), one_scorer(assumptions, rows), rows.unknown)
    return Walked(
        assumptions, _converged(walk, sampling)._replace(states=()), functools.partial(from_prior, assumptions)
    )


def augmented(assumptions: Assumptions, cases: Cases, sampling: Sampling) -> Walked:
    from simmel.induction.graphs.augmented import AugmentedWalk

    found = _converged(AugmentedWalk(assumptions, cases, sampling), sampling)
    models, values = zip(*(kept for state in found.states for kept in state.kept), strict=True)
    belief = Walked(assumptions, found._replace(states=()), functools.partial(_kept, Models.joined(models)))
    belief.shared = dict(zip(assumptions.shared, np.transpose(values), strict=True))
    return belief


def _kept(models: Models, _graphs: Ints, seed: int, samples: range) -> Models:
    return models[_any_of(len(models), seed, samples)]
