"""The posterior where prior and likelihood factor by family, by dynamic programming."""

import functools
import math
from functools import cached_property

import numpy as np

from simmel.core.estimates import EXACT
from simmel.core.priors import Reals
from simmel.induction.graphs.assumptions import Assumptions
from simmel.induction.graphs.beliefs import Accuracy, Belief, Hypotheses, distinct_rows, likeliest
from simmel.induction.graphs.enumeration import listed_graphs, listed_models
from simmel.induction.graphs.mechanisms import Mechanisms, from_prior
from simmel.induction.graphs.models import AND, Ints, Models
from simmel.induction.structures.exact import EXACT_VARIABLES, exact
from simmel.induction.structures.families import Families, Form, graph_weights
from simmel.induction.structures.listing import has_form
from simmel.induction.structures.ordered import Ordered
from simmel.induction.structures.priors import EdgePrior

MOST_FAMILIES = 2_000_000
_DRAWS = 2000
"""For what is too costly to sum over: runners-up among graphs, and mechanisms' moments."""
_MOST_SUMMED, _NEGLIGIBLE = 3000, 1e-13


def edge_prior(assumptions: Assumptions) -> EdgePrior:
    return EdgePrior.of(len(assumptions), assumptions.edge_priors, assumptions.max_parents)


def has_exact_engine(assumptions: Assumptions) -> bool:
    if assumptions.is_ordered:
        return edge_prior(assumptions).family_count() <= MOST_FAMILIES
    return len(assumptions) <= EXACT_VARIABLES[assumptions.structure]


@functools.lru_cache(64)
def _log_normaliser(chances: tuple[float, ...], limit: int, structure: Form) -> float:
    """The total weight of the graphs that a theory allows, which its evidence is divided by."""
    size = math.isqrt(len(chances))
    prior = EdgePrior.of(size, np.reshape(chances, (size, size)), limit)
    closed = prior.closed_normaliser() if structure == "any" else None
    return exact(prior.candidates(), structure).log_normaliser if closed is None else closed


def log_normaliser(assumptions: Assumptions) -> float:
    if assumptions.is_ordered:
        return Ordered(edge_prior(assumptions).candidates()).log_normaliser
    return _log_normaliser(tuple(assumptions.edge_priors.flat), assumptions.max_parents, assumptions.structure)


class Factored(Belief):
    def __init__(self, mechanisms: Mechanisms, priors: list[Families]) -> None:
        self.mechanisms, self.assumptions = mechanisms, mechanisms.assumptions
        scores, self._errors = mechanisms.log_likelihoods([own.parents for own in priors])
        weighted = [Families(own.parents, own.weights + score) for own, score in zip(priors, scores, strict=True)]
        self.structures = (
            Ordered(weighted) if self.assumptions.is_ordered else exact(weighted, self.assumptions.structure)
        )

    @property
    def is_possible(self) -> bool:
        return self.structures.log_normaliser > -math.inf

    @cached_property
    def log_evidence(self) -> float:  # type: ignore[override]
        return self.structures.log_normaliser - log_normaliser(self.assumptions) if self.is_possible else -math.inf

    @cached_property
    def accuracy(self) -> Accuracy:  # type: ignore[override]
        if not any(map(np.any, self._errors)) or not self.is_possible:
            return Accuracy()
        error = float(np.linalg.norm([np.linalg.norm(own) for own in self._sensitivities]))
        samples, worst = (
            self.mechanisms.draws,
            max(own @ e for own, e in zip(self.structures.families, self._errors, strict=True)),
        )
        return Accuracy("importance sampling", samples, float(1 / (worst**2 + 1 / samples)), error)

    @property
    def _sensitivities(self) -> list[Reals]:
        """How far the error of each family's integral moves the log evidence."""
        return [chances * errors for chances, errors in zip(self.structures.families, self._errors, strict=True)]

    @property
    def edges(self) -> Reals:
        return self.structures.edges

    @cached_property
    def errors(self) -> Reals:
        """A bound. An edge's probability moves with a family's log weight by their covariance.

        For an edge with probability p and a family with f, that is at most max(p, 1 - p) min(f, p, 1 - p).
        """
        if self.accuracy.method == EXACT:
            return np.zeros_like(self.edges)
        rarer, chances, errors = (
            np.minimum(self.edges, 1 - self.edges),
            np.concatenate(self.structures.families),
            np.concatenate(self._errors),
        )
        bounds = [np.linalg.norm(errors * np.minimum(chances, p)) * (1 - p) for p in rarer.flat]
        return np.reshape(bounds, rarer.shape)

    @cached_property
    def moments(self) -> Reals:
        mechanisms, size = self.mechanisms, len(self.assumptions)
        noise, present = (
            mechanisms.strengths * (1 - np.eye(size)) + np.diag(mechanisms.leaks),
            self.edges + np.eye(size),
        )
        found = np.stack([noise * present, noise**2 * present, self.assumptions.preventive * self.edges])
        effects = np.flatnonzero(mechanisms.is_open | (self.assumptions.forms[:, AND] > 0))
        weighty = [(int(i), k) for i in effects for k in np.flatnonzero(self.structures.families[i] > _NEGLIGIBLE)]
        if len(weighty) > _MOST_SUMMED:
            self.moments_are_drawn = True
            return Hypotheses(self.draw(mechanisms.sampling.seed, range(_DRAWS)), np.zeros(_DRAWS)).moments
        found[..., effects] = 0
        for effect, k in weighty:
            parents = int(self.structures.candidates[effect].parents[k])
            found[..., effect] += self.structures.families[effect][k] * mechanisms.moments(effect, parents)
        return found

    @cached_property
    def listed(self) -> Hypotheses | None:
        prior = listed_models(self.assumptions)
        return (
            None
            if prior is None or self.accuracy.method != EXACT
            else prior.reweighted(self.mechanisms.cases.log_likelihood(prior.models))
        )

    @cached_property
    def _graphs(self) -> Ints | None:
        """Every possible graph, if they are few."""
        listed = listed_graphs(self.assumptions)
        return None if listed is None else listed[0][self._log_probability(listed[0]) > -np.inf]

    @cached_property
    def averaged(self) -> Hypotheses | None:
        if self._graphs is None or self.accuracy.method != EXACT:
            return None
        models = from_prior(self.assumptions, self._graphs, 0, range(len(self._graphs)))
        varied = np.flatnonzero(self.mechanisms.is_open | ~self.mechanisms.is_noisy)
        if len(varied) and self.assumptions.max_causes > 10:
            return None
        return Hypotheses(self.mechanisms.with_tables(models, varied), self._log_probability(self._graphs))

    def draw(self, seed: int, samples: range) -> Models:
        return self.mechanisms.drawn(self.structures.draw(seed, samples), seed, samples)

    def graphs(self, most: int) -> tuple[Ints, Reals]:
        graphs = self.structures.best()[None] if most == 1 or self._graphs is None else self._graphs
        if most > 1 and self._graphs is None:
            graphs = distinct_rows(np.concatenate([graphs, self.structures.draw(0, range(_DRAWS))]))[0]
        return likeliest(graphs, self.probability(graphs), most)

    def _log_probability(self, graphs: Ints) -> Reals:
        return graph_weights(self.structures.candidates, graphs) - self.structures.log_normaliser

    def probability(self, graphs: Ints) -> Reals:
        return np.exp(self._log_probability(graphs)) * has_form(graphs, self.assumptions.structure)
