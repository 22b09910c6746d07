"""A distribution over causal models, whichever route found it."""

import dataclasses
import math
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from simmel.core import randomness
from simmel.core.estimates import EXACT
from simmel.core.priors import Reals, pick
from simmel.induction.graphs.models import AND, Ints, Models, adjacency
from simmel.inference.weights import log_sum, shares

MOST_CELLS = 12_000_000
"""Models are listed only while their strengths, one for each ordered pair, number no more than this."""


_DRAWN_SINGLY = 4


@dataclass(frozen=True)
class Accuracy:
    """How a belief was reached. `evidence_error` is the standard error of its log evidence."""

    method: str = EXACT
    samples: int = 0
    effective_samples: float = math.inf
    evidence_error: float = 0.0
    diagnostics: Mapping[str, Any] = field(default_factory=dict)

    @classmethod
    def least(cls, parts: Sequence["Accuracy"]) -> "Accuracy":
        """What can be said of something made from all the parts."""
        worst = min(parts, key=lambda part: ("warning" not in part.diagnostics, part.effective_samples))
        methods = sorted({name for part in parts for name in part.method.split(" and ")} - {EXACT})
        samples, error = max(part.samples for part in parts), max(part.evidence_error for part in parts)
        return dataclasses.replace(worst, method=" and ".join(methods) or EXACT, samples=samples, evidence_error=error)


class Belief(ABC):
    """`log_evidence` is log P(data), or NaN if the route does not give it. Of an impossible belief, ask no more."""

    log_evidence: float
    accuracy: Accuracy = Accuracy()
    moments_are_drawn = False
    """Whether `moments`, once asked for, turned out to come from draws although the edges do not."""

    @property
    def is_possible(self) -> bool:
        return self.log_evidence != -math.inf

    @property
    @abstractmethod
    def moments(self) -> Reals:
        """Three means, [cause, effect], in which a missing edge counts as 0: of strength, its square, and preventing.

        Their diagonals have the leak, its square, and being a noisy-and of several causes.
        """

    @property
    @abstractmethod
    def edges(self) -> Reals:
        """The probability of each edge, [cause, effect]."""

    @property
    def errors(self) -> Reals:
        """The standard errors of `edges`."""
        edges, worth = self.edges, self.accuracy.effective_samples
        return np.asarray(np.sqrt(edges * (1 - edges) / worth + 1 / (4 * worth**2)) / (1 + 1 / worth))

    @property
    def listed(self) -> "Hypotheses | None":
        """Every model with its exact weight, if they are few enough."""
        return None

    @property
    def averaged(self) -> "Hypotheses | None":
        """Likewise, but mechanisms may be replaced by their mean tables, which changes nothing about one new case."""
        return self.listed

    @abstractmethod
    def draw(self, seed: int, samples: range) -> Models:
        """Each depends only on the seed and its own number."""

    @abstractmethod
    def graphs(self, most: int) -> tuple[Ints, Reals]:
        """The likeliest graphs that are known, best first, with their probabilities."""

    @abstractmethod
    def probability(self, graphs: Ints) -> Reals:
        """Of each of these graphs."""

    def hypotheses(self, seed: int, samples: int) -> "Hypotheses":
        """The list if there is one, and otherwise so many draws."""
        return self.drawn(seed, range(samples)) if self.listed is None else self.listed

    def drawn(self, seed: int, numbers: range) -> "Hypotheses":
        """The numbered draws, with equal weights."""
        samples = len(numbers)
        worth = 1 / (1 / samples + 1 / self.accuracy.effective_samples)
        accuracy = Accuracy.least([self.accuracy, Accuracy("sampling", samples, worth)])
        weights = np.full(samples, -math.log(samples))
        generator = np.random.default_rng(randomness.stream(seed, "tables"))
        return Hypotheses(self.draw(seed, numbers).with_drawn_tables(generator), weights, accuracy)


class Hypotheses(Belief):
    """Models, each with the log of its prior probability times the likelihood of any data."""

    def __init__(self, models: Models, log_weights: Reals, accuracy: Accuracy | None = None) -> None:
        self.models, self.log_weights, self.accuracy = models, log_weights, accuracy or Accuracy()
        self.log_evidence = float(log_sum(log_weights))

    def __len__(self) -> int:
        return len(self.models)

    @classmethod
    def joined(cls, parts: Sequence["Hypotheses"], chances: Iterable[float]) -> "Hypotheses":
        """One list, in which each part has its chance."""
        weights = [part.log_weights - part.log_evidence + math.log(p) for part, p in zip(parts, chances, strict=True)]
        accuracy = Accuracy.least([part.accuracy for part in parts])
        return cls(Models.joined([part.models for part in parts]), np.concatenate(weights), accuracy)

    def reweighted(self, log_likelihoods: Reals) -> "Hypotheses":
        """After further evidence, which has this log likelihood under each model."""
        found = Hypotheses(self.models, self.log_weights + log_likelihoods, self.accuracy)
        if self.accuracy.method != EXACT and found.log_evidence > -math.inf:
            kept = min(1.0, float(np.square(self.weights).sum() / np.square(found.weights).sum()))
            worth = self.accuracy.effective_samples * kept
            error = math.hypot(self.accuracy.evidence_error, math.sqrt((1 - kept) / worth))
            found.accuracy = dataclasses.replace(self.accuracy, effective_samples=worth, evidence_error=error)
        return found

    @cached_property
    def weights(self) -> Reals:
        """The probability of each model."""
        return shares(self.log_weights)

    @cached_property
    def edges(self) -> Reals:
        return np.asarray(np.einsum("m,mce->ce", self.weights, adjacency(self.models.parents)).clip(0, 1))

    @cached_property
    def moments(self) -> Reals:
        models, noise = self.models, self.models.noise
        joint = (models.forms == AND) & (np.bitwise_count(models.parents & ~models.preventers) > 1)
        signs = adjacency(models.preventers) + joint[:, None] * np.eye(models.size)
        return np.stack([np.tensordot(self.weights, values, 1) for values in (noise, noise**2, signs)])

    @property
    def listed(self) -> "Hypotheses | None":
        return self if self.accuracy.method == EXACT else None

    def draw(self, seed: int, samples: range) -> Models:
        return self.models[pick(self.weights, randomness.uniform(seed, "model", samples))]

    @cached_property
    def by_graph(self) -> tuple[Ints, Ints]:
        """The distinct graphs, and which of them each model has."""
        return distinct_rows(self.models.parents)

    def graphs(self, most: int) -> tuple[Ints, Reals]:
        graphs, which = self.by_graph
        return likeliest(graphs, np.bincount(which, self.weights).astype(np.float64), most)

    def probability(self, graphs: Ints) -> Reals:
        return total_by_graph(graphs, self.models.parents, self.weights)


class Mixture(Belief):
    """Beliefs under different assumptions. Each has the log of its weight, its own evidence included."""

    def __init__(self, parts: Sequence[Belief], log_weights: Reals, accuracy: Accuracy, errors: Reals) -> None:
        """`errors` are the relative errors of the weights."""
        self.log_evidence, self.accuracy = float(log_sum(log_weights)), accuracy
        kept = np.flatnonzero(shares(log_weights)).tolist()
        self.parts, self.weights, self._errors = [parts[i] for i in kept], shares(log_weights[kept]), errors[kept]

    @cached_property
    def edges(self) -> Reals:
        return np.asarray(np.tensordot(self.weights, [part.edges for part in self.parts], 1).clip(0, 1))

    @property
    def errors(self) -> Reals:
        within = np.tensordot(self.weights, [part.errors for part in self.parts], 1)
        apart = [np.square(part.edges - self.edges) for part in self.parts]
        return np.asarray(np.sqrt(within**2 + np.tensordot(np.square(self.weights * self._errors), apart, 1)))

    @cached_property
    def moments(self) -> Reals:
        found = np.tensordot(self.weights, [part.moments for part in self.parts], 1)
        self.moments_are_drawn = any(part.moments_are_drawn for part in self.parts)
        return found

    def _joined(self, attribute: str) -> Hypotheses | None:
        lists: list[Hypotheses] = []
        for part in self.parts:
            if self.accuracy.method != EXACT or (own := getattr(part, attribute)) is None:
                return None
            if own.models.strengths.size * len(self.parts) > MOST_CELLS and len(self.parts) > 1:
                return None
            lists.append(own)
        shifts = np.log(self.weights) + self.log_evidence - [own.log_evidence for own in lists]
        weights = np.concatenate([own.log_weights + shift for own, shift in zip(lists, shifts, strict=True)])
        return Hypotheses(Models.joined([own.models for own in lists]), weights)

    @cached_property
    def listed(self) -> Hypotheses | None:
        return self._joined("listed")

    @cached_property
    def averaged(self) -> Hypotheses | None:
        return self._joined("averaged")

    def draw(self, seed: int, samples: range) -> Models:
        chosen = pick(self.weights, randomness.uniform(seed, "assumptions", samples))
        drawn = []
        for index in np.unique(chosen):
            rows = np.flatnonzero(chosen == index)
            for run in rows[:, None] if len(rows) <= _DRAWN_SINGLY else [rows]:
                drawn.append(self.parts[index].draw(seed, samples[run[0] : run[-1] + 1])[run - run[0]])
        return Models.joined(drawn)[np.argsort(np.argsort(chosen, kind="stable"))]

    def graphs(self, most: int) -> tuple[Ints, Reals]:
        """Only the favourites of the heaviest parts are considered."""
        heaviest = np.argsort(-self.weights, kind="stable")[:20]
        graphs = distinct_rows(
            np.concatenate([self.parts[index].graphs(most if most == 1 else 3 * most)[0] for index in heaviest])
        )[0]
        return likeliest(graphs, self.probability(graphs), most)

    def probability(self, graphs: Ints) -> Reals:
        return np.asarray(self.weights @ [part.probability(graphs) for part in self.parts])


def distinct_rows(rows: Ints) -> tuple[Ints, Ints]:
    """The different rows, and which of them each row is."""
    keys = np.ascontiguousarray(rows).view(f"V{rows.shape[1] * rows.itemsize}").ravel()
    _, first, which = np.unique(keys, return_index=True, return_inverse=True)
    return rows[first], which


def likeliest(graphs: Ints, chances: Reals, most: int) -> tuple[Ints, Reals]:
    order = np.argsort(-chances.round(14), kind="stable")[: min(most, np.count_nonzero(chances))]
    return graphs[order], chances[order].clip(0, 1)


def total_by_graph(wanted: Ints, graphs: Ints, weights: Reals) -> Reals:
    """The weight of each wanted graph, among graphs that may repeat."""
    which = distinct_rows(np.concatenate([wanted, graphs]))[1]
    return np.bincount(which[len(wanted) :], weights, which.max() + 1)[which[: len(wanted)]].astype(np.float64)
