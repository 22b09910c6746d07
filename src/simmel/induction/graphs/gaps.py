"""The routes that list graphs, or ways to fill in the data, when missing values keep the likelihood from factoring."""

import itertools
import math
from collections import Counter
from collections.abc import Iterator
from functools import cached_property, partial

import numpy as np

from simmel.core.model import Sampling
from simmel.core.priors import Prior, Reals
from simmel.core.running import checkpoint, progress
from simmel.induction.graphs import integration
from simmel.induction.graphs.assumptions import Assumptions
from simmel.induction.graphs.beliefs import Accuracy, Belief, Hypotheses, Mixture
from simmel.induction.graphs.cases import Cases
from simmel.induction.graphs.enumeration import either, listed_models
from simmel.induction.graphs.mechanisms import draws_for
from simmel.induction.graphs.models import AND, Ints, Models, adjacency, subsets
from simmel.inference.weights import log_sum, shares, systematic

_KEPT = 500
"""Draws of each graph's mechanisms that later queries choose among."""


class Listed(Hypotheses):
    """Every model, weighed on the cases. Only the weights are stored, since a mixture may hold hundreds of these."""

    def __init__(self, assumptions: Assumptions, prior: Hypotheses, cases: Cases) -> None:
        self._assumptions, self.log_weights = assumptions, prior.log_weights + cases.log_likelihood(prior.models)
        self.log_evidence = float(log_sum(self.log_weights))

    @property
    def models(self) -> Models:  # type: ignore[override]
        prior = listed_models(self._assumptions)
        assert prior is not None
        return prior.models

    @cached_property
    def listed(self) -> Hypotheses:
        return Hypotheses(self.models, self.log_weights)


def filling_count(cases: Cases) -> float:
    """In how many ways all the gaps together can be filled, counting equal rows as interchangeable."""
    ways, counts = 2.0 ** np.bitwise_count(cases.unknown), cases.counts.tolist()
    logs = sum(math.lgamma(n + k) - math.lgamma(n + 1) - math.lgamma(k) for n, k in zip(counts, ways, strict=True))
    return math.exp(min(logs, 100))


def fillings(cases: Cases) -> Iterator[tuple[Cases, float]]:
    """Each of those ways, with the log of the number of orders that it stands for."""
    open_ = cases[cases.unknown != 0]
    choices = [
        itertools.combinations_with_replacement((subsets(gaps) | on).tolist(), count)
        for on, gaps, count in zip(open_.on.tolist(), open_.unknown.tolist(), open_.counts.tolist(), strict=True)
    ]
    for choice in itertools.product(*choices):
        states = np.concatenate(choice)
        orders = sum(
            math.lgamma(len(own) + 1) - sum(math.lgamma(n + 1) for n in Counter(own).values()) for own in choice
        )
        filled = Cases(states, np.zeros_like(states), open_.fixed.repeat(open_.counts), np.ones_like(states))
        yield (cases[cases.unknown == 0] + filled).distinct(), orders


def variants(assumptions: Assumptions, graphs: Ints) -> float:
    """How many integrals `integrated` would take: one for each graph with each choice of forms and signs."""
    forms = np.where(np.bitwise_count(graphs) > 1, np.count_nonzero(assumptions.forms, axis=1), 1).prod(axis=1)
    return float(forms @ 2.0 ** (adjacency(graphs) & (assumptions.preventive % 1 > 0)).sum(axis=(1, 2)))


def integrated(assumptions: Assumptions, graphs: Ints, log_priors: Reals, cases: Cases, sampling: Sampling) -> Belief:
    """For each graph and each choice of forms and signs, integrate over all strengths and leaks at once."""
    parts, weights, errors, draws = list[Belief](), [], [], draws_for(sampling)
    with progress("Integrating over strengths", len(graphs)) as advance:
        for graph, log_prior in zip(graphs, log_priors, strict=True):
            for shape, log_chance in _shapes(assumptions, graph):
                checkpoint()
                names = [*assumptions.strength[adjacency(graph)], *assumptions.leak]
                priors, name = [assumptions.priors[name] for name in names], f"graph/{len(parts)}"
                nodes = integration.sampled(priors, partial(_log_likelihood, shape, cases), draws, sampling.seed, name)
                parts.append(_Drawn(shape, nodes))
                weights.append(log_prior + log_chance + parts[-1].log_evidence)
                errors.append(nodes.error)
            advance(1)
    if max(weights, default=-math.inf) == -math.inf:
        return Hypotheses(Models.blank(graphs[:0]), np.zeros(0))
    chances = shares(np.array(weights))
    worth = 1 / sum(p**2 / part.accuracy.effective_samples for p, part in zip(chances, parts, strict=True))
    accuracy = Accuracy("importance sampling", draws, min(draws, worth), float(np.linalg.norm(chances * errors)))
    return Mixture(parts, np.array(weights), accuracy, np.array(errors))


class _Drawn(Hypotheses):
    """One graph with weighted mechanisms. Its edges are certain."""

    def __init__(self, shape: Models, nodes: integration.Nodes) -> None:
        self._shape, self.log_evidence = shape, float(log_sum(nodes.log_weights))
        self._points, self.log_weights = nodes.points[:1], np.zeros(1)
        if self.is_possible:
            kept = systematic(shares(nodes.log_weights), _KEPT)
            self._points, self.log_weights = nodes.points[kept], np.zeros(_KEPT)
            self.accuracy = Accuracy("importance sampling", nodes.samples, 1 / (nodes.error**2 + 1 / _KEPT))

    @property
    def models(self) -> Models:  # type: ignore[override]
        return _with_noise(self._shape, self._points)

    @property
    def errors(self) -> Reals:
        return np.zeros_like(self.edges)


def _shapes(assumptions: Assumptions, graph: Ints) -> Iterator[tuple[Models, float]]:
    edges, joint = adjacency(graph), np.bitwise_count(graph) > 1
    choices: list[Prior] = [
        *map(either, assumptions.forms[:, AND] * joint),
        *map(either, assumptions.preventive[edges]),
    ]
    for choice, log_chance in zip(*integration.grid(choices, [0] * len(choices))[:2], strict=True):
        shape, signs = Models.blank(graph[None]), np.zeros(edges.shape, np.int64)
        shape.forms[0], signs[edges] = choice[: len(graph)], choice[len(graph) :]
        shape.preventers[0] = (1 << np.arange(len(graph))) @ signs
        yield shape, log_chance


def _with_noise(shape: Models, points: Reals) -> Models:
    models = shape[np.zeros(len(points), np.int64)]
    models.strengths[:, adjacency(shape.parents[0])], models.leaks[:] = np.split(points, [-shape.size], axis=1)
    return models


def _log_likelihood(shape: Models, cases: Cases, points: Reals) -> Reals:
    return cases.log_likelihood(_with_noise(shape, points))
