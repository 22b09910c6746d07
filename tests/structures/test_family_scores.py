"""Family scores against a product over rows."""

import math
from collections import Counter

import numpy as np
import pytest

from simmel.induction.structures import compiled, likelihood
from simmel.induction.structures.priors import EdgePrior
from simmel.induction.structures.scores import Cases, bdeu, gates, k2, log_likelihoods


def random_rows(size, rows):
    rng = np.random.default_rng(size)
    return rng.random((rows, size)) < 0.6, rng.random((rows, size)) < 0.1


def some_sets(size, child):
    return np.append(np.random.default_rng(0).integers(0, 1 << size, 6), [0, (1 << size) - 1]) & ~(1 << child)


def listed(mask):
    return [k for k in range(64) if int(mask) >> k & 1]


def sequential(values, child, parents, pseudocount):
    """The chain rule: each row is predicted from those before it."""
    seen, total = Counter(), 0
    for row in values.tolist():
        key = tuple(row[parent] for parent in parents)
        total += math.log((seen[key, row[child]] + pseudocount) / (seen[key, 0] + seen[key, 1] + 2 * pseudocount))
        seen[key, row[child]] += 1
    return total


@pytest.mark.parametrize("score_all", [likelihood.score_all, compiled.score_all])
@pytest.mark.parametrize(("size", "rows"), [(3, 0), (3, 5000), (7, 100), (50, 60)])
def test_dirichlet_scores_follow_the_chain_rule(score_all, size, rows):
    values, forced = random_rows(size, rows)
    cases, sets, free = Cases.of(values, forced), some_sets(size, 1), values[~forced[:, 1]]
    expected = [sequential(free, 1, listed(mask), 1.5 / 2 ** len(listed(mask))) for mask in sets]
    assert score_all(bdeu(cases, 3), 1, sets) == pytest.approx(expected)
    assert score_all(k2(cases), 1, sets) == pytest.approx([sequential(free, 1, listed(mask), 1) for mask in sets])


@pytest.mark.parametrize("score_all", [likelihood.score_all, compiled.score_all])
@pytest.mark.parametrize("conjunctive", [False, True])
@pytest.mark.parametrize(("size", "kinds"), [(4, 1), (8, 3), (50, 40)])
def test_gates_equal_a_product_over_rows(score_all, conjunctive, size, kinds):
    values, forced = random_rows(size, 80)
    strengths = np.random.default_rng(1).choice(np.linspace(0.4, -0.3, kinds), (size, size))
    sets, free, expected = some_sets(size, 2), values[~forced[:, 2]], []
    for mask in sets:
        causes = [p for p in listed(mask) if strengths[p, 2] >= 0]
        blockers = [p for p in listed(mask) if strengths[p, 2] < 0]
        acting = free * strengths[:, 2]
        produced = (
            acting[:, causes].prod(axis=1) if conjunctive and causes else 1 - (1 - acting[:, causes]).prod(axis=1)
        )
        on = (1 - 0.9 * (1 - produced)) * (1 + acting[:, blockers]).prod(axis=1)
        expected.append(np.log(np.where(free[:, 2], on, 1 - on)).sum())
    assert score_all(gates(Cases.of(values, forced), strengths, 0.1, conjunctive), 2, sets) == pytest.approx(expected)


def test_a_deterministic_gate_rules_families_out():
    cases = Cases.of(np.array([[0, 0, 1], [1, 1, 0]], bool))
    scores = log_likelihoods(gates(cases, 1, 0), [np.array([0, 2, 4, 6])])
    assert scores[0].tolist() == [-np.inf, 0, -np.inf, -np.inf]


def test_cases_merge_and_tabulate():
    values = np.array([[1, 0, 1], [1, 0, 1], [0, 1, 1], [1, 0, 1]], bool)
    cases = Cases.of(values, [[0, 0, 0], [0, 0, 0], [1, 0, 0], [0, 0, 1]], [1, 2, 4, 8])
    assert sorted(cases.counts) == [3, 4, 8]
    assert cases.table(2, 0b011).tolist() == [[0, 0], [0, 3], [0, 4], [0, 0]]


def test_a_prior_forbids_requires_and_limits():
    prior = EdgePrior.of(4, [[0, 1, 0.2, 0], [0, 0, 0.2, 0], [0, 0.75, 0, 0], [0, 0.5, 0.2, 0]], limit=2)
    candidates = prior.candidates()
    assert dict(zip(candidates[1].parents, np.exp(candidates[1].weights), strict=True)) == pytest.approx(
        {1: 1, 5: 3, 9: 1}
    )
    assert prior.family_count() == sum(len(own.parents) for own in candidates) == 12
