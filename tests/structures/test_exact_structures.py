"""The exact routes against brute force over all graphs, and against closed forms."""

import itertools
import math
from functools import cache

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from simmel import SimmelError
from simmel.induction.structures.exact import exact
from simmel.induction.structures.families import Families, graph_weights, members, parent_sets
from simmel.induction.structures.listing import all_graphs
from simmel.induction.structures.priors import EdgePrior

FORMS = ["any", "tree", "chain"]


@cache
def brute_graphs(size, form):
    """Every subset of the forward edges of every order."""
    found = set()
    for order in itertools.permutations(range(size)):
        if form == "any":
            options = [
                [sum(1 << p for p in some) for k in range(at + 1) for some in itertools.combinations(order[:at], k)]
                for at in range(size)
            ]
        else:
            options = [
                [1 << p for p in order[0 if form == "tree" else max(at - 1, 0) : at]] or [0] for at in range(size)
            ]
        places = np.argsort(order).tolist()
        found.update(itertools.product(*(options[place] for place in places)))
    return np.array(sorted(found))


def random_candidates(seed, size, spread, forbidden):
    rng, candidates = np.random.default_rng(seed), []
    for child in range(size):
        sets = rng.permutation(parent_sets((1 << size) - 1 ^ 1 << child))
        weights = np.where(rng.random(len(sets)) < forbidden, -np.inf, spread * rng.integers(-3, 1, len(sets)))
        kept = rng.random(len(sets)) >= forbidden / 2
        candidates.append(Families(sets[kept], (weights + rng.normal(size=len(sets)) - 10 * spread)[kept]))
    return candidates


def brute_weights(candidates, graphs):
    tables = np.full((len(candidates), 1 << len(candidates)), -np.inf)
    for table, own in zip(tables, candidates, strict=True):
        table[own.parents] = own.weights
    return tables[np.arange(len(candidates)), graphs].sum(axis=1)


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("size", range(1, 6))
def test_lists_every_graph_once(size, form):
    assert sorted(all_graphs(size, form).tolist()) == brute_graphs(size, form).tolist()


def test_listing_keeps_to_masks_and_limit():
    found = all_graphs(3, allowed=[0b110, 0b001, 0b011], required=[0, 0b001, 0], limit=1)
    assert sorted(found.tolist()) == [[0, 1, 0], [0, 1, 1], [0, 1, 2], [4, 1, 0]]


@pytest.mark.parametrize("form", FORMS)
@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.integers(0, 10**6), st.integers(1, 5), st.sampled_from([0, 2, 40, 20_000]), st.sampled_from([0, 0.2, 0.6]))
def test_equals_brute_force(form, seed, size, spread, forbidden):
    candidates, graphs = random_candidates(seed, size, spread, forbidden), brute_graphs(size, form)
    weights, posterior = brute_weights(candidates, graphs), exact(candidates, form)
    assert posterior.log_normaliser == pytest.approx(np.logaddexp.reduce(weights), abs=1e-7)
    if weights.max() == -np.inf:
        return
    shares = np.exp(weights - weights.max())
    shares /= shares.sum()
    assert np.allclose(posterior.edges, np.einsum("g,gcp->pc", shares, members(graphs, size)), rtol=0, atol=1e-9)
    for child, own in enumerate(candidates):
        expected = np.bincount(graphs[:, child], shares, 1 << size)[own.parents]
        assert np.allclose(posterior.families[child], expected, rtol=0, atol=1e-9)
    assert graph_weights(candidates, posterior.best()) == pytest.approx(weights.max(), abs=1e-7)
    assert set(map(tuple, posterior.draw(0, range(20)).tolist())) <= set(map(tuple, graphs[shares > 1e-9].tolist()))


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("spread", [0, 1, 5000])
def test_draws_follow_the_posterior_and_are_addressed(form, spread):
    candidates, graphs, count = random_candidates(3, 4, spread, 0.1), brute_graphs(4, form), 30_000
    weights, posterior = brute_weights(candidates, graphs), exact(candidates, form)
    drawn, places = posterior.draw(1, range(count)), 16 ** np.arange(4)
    seen = np.bincount(drawn @ places, minlength=1 << 16)[graphs @ places]
    expected = count * np.exp(weights - np.logaddexp.reduce(weights))
    assert seen.sum() == count
    assert (abs(seen - expected) < 4.5 * np.sqrt(expected) + 2).all()
    assert (posterior.draw(1, range(50, 60)) == drawn[50:60]).all()


def test_counts_graphs_as_closed_forms_do():
    robinson = [1]
    for n in range(1, 13):
        robinson.append(
            sum(-((-1) ** k) * math.comb(n, k) * 2 ** (k * (n - k)) * robinson[n - k] for k in range(1, n + 1))
        )
    flat = EdgePrior.of(12).candidates()
    assert exact(flat).log_normaliser == pytest.approx(math.log(robinson[12]), abs=1e-10)
    assert exact(flat, "chain").log_normaliser == pytest.approx(math.lgamma(13))
    trees = exact(EdgePrior.of(50, limit=1).candidates(), "tree")
    assert trees.log_normaliser == pytest.approx(49 * math.log(50))
    assert np.allclose(trees.edges, (1 - np.eye(50)) / 50)


def test_independent_parts_multiply_when_scores_span_thousands_of_nats():
    parts = [random_candidates(seed, 4, 30_000, 0.1) for seed in (3, 4, 5)]
    whole = exact([Families(own.parents << 4 * k, own.weights) for k, part in enumerate(parts) for own in part])
    assert whole.log_normaliser == pytest.approx(sum(exact(part).log_normaliser for part in parts), abs=1e-7)
    for k, part in enumerate(parts):
        assert np.allclose(whole.edges[4 * k : 4 * k + 4, 4 * k : 4 * k + 4], exact(part).edges, rtol=0, atol=1e-8)


def test_refuses_past_its_size():
    with pytest.raises(SimmelError, match="at most 16 variables, not 17"):
        exact(EdgePrior.of(17, limit=1).candidates())


@pytest.mark.parametrize("limit", [0, 1, 2, None])
@pytest.mark.parametrize("types", [[[0.3]], [[0.9, 0.2], [0, 0.1]], [[0, 0.4, 1], [0, 0.5, 0.7], [0, 0, 0]]])
def test_closed_normaliser_equals_the_sum(types, limit):
    kinds = np.array([0, 1, 1, 2, 1, 2, 1]) % len(types)
    prior = EdgePrior.of(7, np.array(types)[np.ix_(kinds, kinds)], limit)
    assert prior.closed_normaliser() == pytest.approx(exact(prior.candidates()).log_normaliser)


def test_unlike_variables_have_no_closed_normaliser():
    assert EdgePrior.of(3, [0.2, 0.3, 0.4]).closed_normaliser() is None
