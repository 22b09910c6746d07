"""What complete data say about each family: its likelihood with the mechanism integrated out, and that mechanism."""

import dataclasses
import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from simmel.core import randomness
from simmel.core.model import Sampling
from simmel.core.priors import Prior, Reals, pick
from simmel.core.running import checkpoint, progress
from simmel.induction.graphs import integration
from simmel.induction.graphs.assumptions import Assumptions
from simmel.induction.graphs.cases import Cases
from simmel.induction.graphs.enumeration import either
from simmel.induction.graphs.models import AND, OR, TABLE, Ints, Models, has, members_of, noisy, row_of
from simmel.induction.structures import scores
from simmel.induction.structures.likelihood import DIRICHLET, NOISY_AND, NOISY_OR, Scorer
from simmel.inference.weights import log_sum, shares

_MOST_CELLS = 1_000_000
"""Nodes times distinct values of the parents, in an exact integral."""
_DRAWS_PER_SAMPLE = 4
_SPARE_DEGREES = 2
"""Beyond those of the data, so that means, SDs and the chances of a new case are exact too."""
_FAMILIES_KEPT = 256


def draws_for(sampling: Sampling) -> int:
    """For an integral that cannot be exact."""
    return _DRAWS_PER_SAMPLE * min(max(sampling.samples, 100), 100_000)


def _scorer(assumptions: Assumptions, cases: Cases, forms: Ints | int, sample_size: float) -> Scorer:
    """The fast scorer for these forms, with fixed strengths."""
    packed = scores.Cases(len(assumptions), cases.on, cases.fixed, cases.counts)
    tables = scores.bdeu(packed, sample_size) if sample_size else scores.k2(packed)
    signed = assumptions.bound(assumptions.strength, 1) * (1 - 2 * assumptions.preventive)
    kinds = np.full(len(assumptions), np.array([NOISY_OR, NOISY_AND, DIRICHLET])[forms])
    return tables._replace(mechanisms=kinds, strengths=signed, leaks=assumptions.bound(assumptions.leak, 1))


def one_scorer(assumptions: Assumptions, cases: Cases) -> Scorer:
    """For a theory in which each variable has one form, and all tables have one score."""
    sample_size = assumptions.sample_size[assumptions.tabular].max(initial=0)
    return _scorer(assumptions, cases, assumptions.forms.argmax(axis=1), sample_size)


class Family(NamedTuple):
    """Weighted mechanisms for one variable. Each of `points` is a form, signs, strengths and a leak."""

    causes: list[int]
    points: Reals
    log_weights: Reals
    error: float = 0.0

    @property
    def parts(self) -> tuple[Reals, Reals, Reals, Reals]:
        count = len(self.causes)
        return self.points[:, 0], self.points[:, 1 : 1 + count], self.points[:, 1 + count : -1], self.points[:, -1]

    def chances(self, rows: Ints) -> tuple[Reals, Reals]:
        """Of off and of on, [mechanism, row of the table]."""
        forms, signs, strengths, leaks = (part.T for part in self.parts)  # NumPy is quicker with the long axis last
        links = ((signs[k] == 0, signs[k] == 1, strengths[k], has(rows[:, None], k)) for k in range(len(self.causes)))
        off, on = (np.broadcast_to(chance, (len(rows), len(forms))).T for chance in noisy(forms, leaks, links))
        return off, on

    def log_likelihood(self, rows: Ints, counts: Ints) -> Reals:
        with np.errstate(divide="ignore"):
            sides = zip(self.chances(rows), counts.T, strict=True)
            return np.asarray(sum(np.log(chance[:, count > 0]) @ count[count > 0] for chance, count in sides))


class Mechanisms:
    """For one theory whose shared priors are settled, and distinct cases without gaps."""

    def __init__(self, assumptions: Assumptions, cases: Cases, sampling: Sampling) -> None:
        self.assumptions, self.cases, self.sampling = assumptions, cases, sampling
        self.draws = draws_for(sampling)
        self._families: dict[tuple[int, int], Family] = {}
        possible, size = assumptions.edge_priors > 0, len(assumptions)
        self.strengths, self.leaks = assumptions.bound(assumptions.strength, 1), assumptions.bound(assumptions.leak, 1)
        loose = (assumptions.bound(assumptions.strength, 0) < self.strengths) | (assumptions.preventive % 1 > 0)
        self.is_noisy = assumptions.forms[:, TABLE] == 0
        self.is_loose = self.is_noisy & (
            (loose & possible).any(axis=0) | (assumptions.bound(assumptions.leak, 0) < self.leaks)
        )
        """For each variable, whether a strength, a sign or its leak is uncertain."""
        self.is_open = self.is_loose | (assumptions.forms.max(axis=1) < 1)
        """Or else its form."""
        self.has_data = ~has(np.bitwise_and.reduce(cases.fixed, initial=-1), np.arange(size))

    def work(self, sets: Sequence[Ints]) -> float:
        """What the integrals would cost, counting one for a small family."""
        total = 0.0
        for effect in np.flatnonzero(self.is_loose & self.has_data).tolist():
            unsigned = (1 << np.arange(len(sets))) @ (self.assumptions.preventive[:, effect] % 1 > 0)
            rows = np.minimum(2.0 ** np.bitwise_count(sets[effect]), len(self.cases))
            total += (2.0 ** np.bitwise_count(sets[effect] & unsigned) * (1 + rows / 32)).sum() * np.count_nonzero(
                self.assumptions.forms[effect]
            )
        return total

    def log_likelihoods(self, sets: Sequence[Ints]) -> tuple[list[Reals], list[Reals]]:
        """For each variable and each of its parent sets, the log likelihood and its standard error."""
        found, errors = self._closed_forms(sets), [np.zeros(len(own)) for own in sets]
        jobs = [(i, k) for i in np.flatnonzero(self.is_loose & self.has_data).tolist() for k in range(len(sets[i]))]
        with progress("Integrating over strengths", len(jobs)) as advance:
            for effect, k in jobs:
                checkpoint()
                family = self._integrated(int(effect), int(sets[effect][k]), _SPARE_DEGREES)
                found[effect][k], errors[effect][k] = log_sum(family.log_weights), family.error
                advance(1)
        return found, errors

    def _closed_forms(self, sets: Sequence[Ints]) -> list[Reals]:
        forms, sizes, closed = self.assumptions.forms, self.assumptions.sample_size, self.has_data & ~self.is_loose
        found = [np.full(len(own), -np.inf if scored else 0.0) for own, scored in zip(sets, closed, strict=True)]
        for form, size in sorted({(int(form), sizes[effect]) for effect, form in np.argwhere(forms * closed[:, None])}):
            users = closed & (forms[:, form] > 0) & (sizes == size)
            wanted = [own if uses else own[:0] for own, uses in zip(sets, users, strict=True)]
            scored = scores.log_likelihoods(
                _scorer(self.assumptions, self.cases, form, size), wanted, self.sampling.workers
            )
            for effect in np.flatnonzero(users):
                weighted = scored[effect] + math.log(forms[effect, form])
                found[effect] = weighted if forms[effect, form] == 1 else np.logaddexp(found[effect], weighted)
        return found

    def _counts(self, effect: int, parents: int) -> tuple[Ints, Ints]:
        """The rows of a family's table that occur, and in each how often the variable was off and on by itself."""
        cases = self.cases[~has(self.cases.fixed, effect)]
        rows, which = np.unique(row_of(cases.on, parents), return_inverse=True)
        counts = np.bincount(2 * which + has(cases.on, effect), cases.counts, 2 * len(rows))
        return rows, counts.astype(np.int64).reshape(-1, 2)

    def family(self, effect: int, parents: int) -> Family:
        """The posterior over a noisy mechanism. The last few are kept."""
        if (found := self._families.get((effect, parents))) is None:
            if len(self._families) >= _FAMILIES_KEPT:
                self._families = {}
            found = self._families[effect, parents] = self._integrated(effect, parents, self.assumptions.degree)
        return found

    def _integrated(self, effect: int, parents: int, spare: int) -> Family:
        """Forms and signs are listed, and for each choice of them the strengths and the leak are integrated over."""
        given, causes, (rows, counts) = self.assumptions, members_of(parents), self._counts(effect, parents)
        choices = [either(given.forms[effect, AND]), *(either(given.preventive[cause, effect]) for cause in causes)]
        priors = [given.priors[name] for name in (*given.strength[causes, effect], given.leak[effect])]
        degrees = [int(counts[has(rows, k)].sum()) + spare for k in range(len(causes))]
        degrees.append(int(counts.sum()) + spare)
        parts = []
        for number, (choice, weight) in enumerate(zip(*integration.grid(choices, [0] * len(choices))[:2], strict=True)):
            nodes = self._nodes(
                [*map(Prior.certain, choice), *priors],
                [0] * len(choice) + degrees,
                causes,
                rows,
                counts,
                f"{effect}/{parents}/{number}",
            )
            parts.append(nodes._replace(log_weights=nodes.log_weights + weight))
        points, weights = (np.concatenate([part[field] for part in parts]) for field in (0, 1))
        return Family(causes, points, weights, integration.total_error(parts))

    def _nodes(
        self, priors: list[Prior], degrees: list[int], causes: list[int], rows: Ints, counts: Ints, name: str
    ) -> integration.Nodes:
        def log_likelihood(points: Reals) -> Reals:
            return Family(causes, points, np.zeros(0)).log_likelihood(rows, counts)

        size = integration.grid_size(priors, degrees)
        if size > 1 and size * (len(rows) + len(priors)) > _MOST_CELLS:
            return integration.sampled(priors, log_likelihood, self.draws, self.sampling.seed, f"family/{name}")
        points, weights, _ = integration.grid(priors, degrees)
        return integration.Nodes(points, weights + log_likelihood(points))

    def table(self, effect: int, parents: int) -> Reals:
        """The posterior mean table, [row, off or on]. A bare table has the Beta distribution's two counts instead."""
        rows = 1 << parents.bit_count()
        if self.is_noisy[effect]:
            family = self.family(effect, parents)
            return np.column_stack([shares(family.log_weights) @ side for side in family.chances(np.arange(rows))])
        table = np.full((rows, 2), self.assumptions.sample_size[effect] / (2 * rows) or 1)
        seen, counts = self._counts(effect, parents)
        table[seen] += counts
        return table

    def with_tables(self, models: Models, effects: Sequence[int] | Ints) -> Models:
        """Give these variables their posterior mean tables."""
        tables, end = [models.entries], len(models.entries)
        for effect in effects:
            distinct, which = np.unique(models.parents[:, effect], return_inverse=True)
            tables += [self.table(int(effect), parents) for parents in distinct.tolist()]
            lengths = np.int64(1) << np.bitwise_count(distinct)
            models.forms[:, effect], models.starts[:, effect] = TABLE, (end + lengths.cumsum() - lengths)[which]
            end += int(lengths.sum())
        return dataclasses.replace(models, entries=np.concatenate(tables))

    def drawn(self, graphs: Ints, seed: int, samples: range) -> Models:
        """A mechanism from its posterior for each family of each graph."""
        models = from_prior(self.assumptions, graphs, seed, samples)
        for effect in np.flatnonzero(self.is_open & self.has_data):
            draws = randomness.uniform(seed, f"mechanism/{effect}", samples)
            for parents in np.unique(graphs[:, effect]).tolist():
                family, rows = self.family(int(effect), parents), np.flatnonzero(graphs[:, effect] == parents)
                chosen = family._replace(points=family.points[pick(shares(family.log_weights), draws[rows])])
                forms, signs, strengths, models.leaks[rows, effect] = chosen.parts
                models.forms[rows, effect], models.strengths[rows[:, None], family.causes, effect] = forms, strengths
                models.preventers[rows, effect] = signs.astype(np.int64) @ (1 << np.array(family.causes, np.int64))
        return self.with_tables(models, self.assumptions.tabular)

    def moments(self, effect: int, parents: int) -> Reals:
        """One family's column of `Belief.moments`."""
        family, found = self.family(effect, parents), np.zeros((3, len(self.assumptions)))
        forms, signs, strengths, leaks = family.parts
        noise, joint = np.column_stack([strengths, leaks]), (forms == AND) & ((signs == 0).sum(axis=1) > 1)
        values = np.stack([noise, noise**2, np.column_stack([signs, joint])])
        found[:, [*family.causes, effect]] = shares(family.log_weights) @ values
        return found


def from_prior(assumptions: Assumptions, graphs: Ints, seed: int, samples: range) -> Models:
    """Noisy mechanisms for these graphs, drawn without regard to any data."""
    models, priors = Models.blank(graphs), assumptions.priors

    def draw(prior: Prior, name: str) -> Reals | float:
        return prior.values[0] if prior.is_certain else prior.draw(seed, name, samples)

    for effect in range(len(assumptions)):
        models.leaks[:, effect] = draw(priors[assumptions.leak[effect]], f"leak/{effect}")
        models.forms[:, effect] = np.where(draw(either(assumptions.forms[effect, AND]), f"form/{effect}"), AND, OR)
        for cause in members_of(int(np.bitwise_or.reduce(graphs[:, effect]))):
            edge = f"{cause}/{effect}"
            models.strengths[:, cause, effect] = draw(priors[assumptions.strength[cause, effect]], f"strength/{edge}")
            prevents = draw(either(assumptions.preventive[cause, effect]), f"sign/{edge}")
            models.preventers[:, effect] |= np.where(prevents, graphs[:, effect] & 1 << cause, 0)
    return models
