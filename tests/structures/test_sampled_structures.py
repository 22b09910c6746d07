"""MCMC against the exact posterior."""

import itertools

import numpy as np
import pytest

from simmel.core.errors import ImpossibleError
from simmel.induction.chains import NotConvergedError
from simmel.induction.structures.convergence import Walk, check_possible, converge, run_for
from simmel.induction.structures.exact import exact
from simmel.induction.structures.families import graph_weights
from simmel.induction.structures.priors import EdgePrior
from simmel.induction.structures.sampling import listed_walk, log_normaliser, scored_walk
from simmel.induction.structures.scores import Cases, bdeu, gates, k2, scored
from simmel.induction.structures.walks import move_once
from simmel.induction.structures.whole import WholeWalk


def simulate(seed, size, rows, strength=None, leak=0.2):
    """Cases from a random graph, with noisy-ors if there is a strength and otherwise with random tables."""
    rng, values, edges = np.random.default_rng(seed), np.zeros((rows, size), bool), np.zeros((size, size))
    order = rng.permutation(size)
    for place, child in enumerate(order):
        parents = rng.choice(order[:place], min(place, rng.integers(4)), replace=False)
        edges[parents, child], causes = 1, values[:, parents]
        table = rng.beta(0.5, 0.5, 2 ** len(parents))[causes @ (1 << np.arange(len(parents)))]
        values[:, child] = rng.random(rows) < (
            1 - (1 - leak) * (1 - strength) ** causes.sum(axis=1) if strength else table
        )
    return Cases.of(values), edges


def assert_agrees(walk, posterior, normaliser=False):
    found = converge(walk, error=0.02)
    assert found.converged
    assert (abs(found.edges - posterior.edges) <= 4 * found.errors + 0.005).all()
    if normaliser:
        estimate, error = log_normaliser(walk, found)
        assert abs(estimate - posterior.log_normaliser) < 4 * error + 0.01 < 1


@pytest.mark.parametrize(("seed", "rows", "score"), [(0, 1000, k2), (1, 1000, bdeu), (2, 100_000, bdeu), (3, 20, None)])
def test_agrees_with_exact_on_ten(seed, rows, score):
    cases, _ = simulate(seed, 10, rows, None if score else 0.7)
    prior, scorer = EdgePrior.of(10, 0.3), score(cases) if score else gates(cases, 0.7, 0.2)
    assert_agrees(scored_walk(prior, scorer), exact(scored(prior.candidates(), scorer)), normaliser=seed == 3)


def test_pools_of_whole_sets_agree_with_exact(monkeypatch):
    monkeypatch.setattr("simmel.induction.structures.pools._STUCK", 0)
    chances = np.full((8, 8), 0.5)
    chances[0, 1], chances[2, 3] = 1, 0
    prior, scorer = EdgePrior.of(8, chances, 4), bdeu(simulate(7, 8, 25)[0])
    assert_agrees(walk := scored_walk(prior, scorer), exact(scored(prior.candidates(), scorer)))
    assert len(walk.pools) > 1


def test_chains_that_are_coming_to_agree_run_on():
    class Sluggish(Walk):
        longest = 256

        def start(self, rng):
            return [rng.integers(2)]

        def advance(self, state, sweeps, rng):
            edges = (state[0] + (rng.random(sweeps) < 0.05).cumsum()) % 2
            state[0] = edges[-1]
            return np.column_stack([0 * edges, edges])

    found = converge(Sluggish())
    assert found.converged and found.sweeps > 256 and abs(found.edges[0, 1] - 0.5) < 3 * found.errors[0, 1]


def test_keeps_to_forbidden_and_required_edges_and_the_limit():
    chances = np.random.default_rng(0).choice([0, 0.2, 0.7], (7, 7))
    chances[0, 1] = chances[1, 2] = 1
    prior, scorer = EdgePrior.of(7, chances, 2), bdeu(simulate(0, 7, 50)[0])
    candidates = scored(prior.candidates(), scorer)
    assert_agrees(scored_walk(prior, scorer), exact(candidates))
    assert_agrees(listed_walk(candidates), exact(candidates), normaliser=True)


def test_finds_the_few_graphs_that_a_deterministic_mechanism_leaves():
    values = np.random.default_rng(0).random((60, 7)) < 0.4
    values[:, 4], values[:, 5] = values[:, :3].any(axis=1), values[:, 3]
    values[:, 6] = values[:, 4] | values[:, 5]
    prior, scorer = EdgePrior.of(7), gates(Cases.of(values), 1, [0.4] * 4 + [0] * 3)
    candidates = scored(prior.candidates(), scorer)
    assert_agrees(scored_walk(prior, scorer), exact(candidates))
    assert_agrees(listed_walk(candidates), exact(candidates))


def test_says_when_no_graph_is_possible():
    prior, scorer = EdgePrior.of(3), gates(Cases.of(np.eye(3, dtype=bool)), 1, 0)
    with pytest.raises(ImpossibleError):
        converge(scored_walk(prior, scorer), error=0.1)
    with pytest.raises(ImpossibleError):
        listed_walk(scored(prior.candidates(), scorer))


@pytest.mark.parametrize("rows", [10, 2000])
def test_chains_agree_with_exact(rows):
    chances = np.random.default_rng(1).choice([0, 0.5, 0.5, 0.8], (10, 10))
    candidates = scored(EdgePrior.of(10, chances, 1).candidates(), bdeu(simulate(4, 10, rows)[0]))
    assert_agrees(listed_walk(candidates, "chain"), exact(candidates, "chain"), normaliser=True)


@pytest.mark.parametrize("form", ["any", "tree", "chain"])
def test_whole_graph_scores_agree_with_exact(form):
    prior, scorer = EdgePrior.of(4, np.linspace(0, 0.7, 16).reshape(4, 4)), bdeu(simulate(5, 4, 30)[0])
    likelihoods = scored(EdgePrior.of(4).candidates(), scorer)
    walk = WholeWalk(prior, lambda graph: graph_weights(likelihoods, graph), 30, form)
    assert_agrees(walk, exact(scored(prior.candidates(), scorer), form))


def test_single_sweeps_can_be_built_into_another_walk():
    prior, scorer = EdgePrior.of(4, 0.4), gates(simulate(5, 4, 10, 0.7)[0], 0.7, 0.2)

    class Own(Walk):
        def start(self, rng):
            return prior.random_graph(rng)

        def advance(self, state, sweeps, rng):
            return np.array([move_once(state, prior, scorer, rng) or state.copy() for _ in range(sweeps)])

    assert_agrees(Own(), exact(scored(prior.candidates(), scorer)))


def test_recovers_fifty_variables():
    cases, edges = simulate(0, 50, 1000, 0.7)
    found = converge(scored_walk(EdgePrior.of(50, 0.1), gates(cases, 0.7, 0.2)))
    assert found.converged and abs(found.edges - edges).max() < 0.05


def test_workers_do_not_change_the_answer():
    prior, scorer = EdgePrior.of(5), bdeu(simulate(0, 5, 50)[0])
    one, two = (converge(scored_walk(prior, scorer), 3, workers, 0.02) for workers in (1, 2))
    assert (one.graphs == two.graphs).all()


def test_says_when_one_chain_disagrees():
    class Stuck(Walk):
        longest, starts = 512, itertools.cycle([[0, 1]] * 7 + [[2, 0]])

        def start(self, rng):
            return next(self.starts)

        def advance(self, state, sweeps, rng):
            return np.array([state] * sweeps)

    with pytest.raises(NotConvergedError, match=r"after 512 sweeps.*max_parents.*fixed-mcmc"):
        converge(Stuck())
    found = run_for(Stuck(), 0, 1, 500)
    assert not found.converged and "did not converge: after 512 sweeps" in found.trouble
    assert found.edges[0, 1] == 7 / 8 and found.errors[0, 1] > 0.08
    with pytest.raises(NotConvergedError, match="evidence"):
        log_normaliser(Stuck(), found)
    with pytest.raises(NotConvergedError, match="only 7 of 8 chains"):
        check_possible(found, [True] * 7 + [False])
