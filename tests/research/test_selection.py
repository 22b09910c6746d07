"""Regressions against a general optimiser, and cross-validation against leaks."""

from functools import partial

import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.special import expit

from simmel.research.selection import SHRINKAGE, Regression, averaged, carried, chosen, gain, nested
from simmel.research.statistics import correlations

GROUPS = np.repeat(np.arange(12), 3)
COLUMNS = np.random.default_rng(0).random((36, 4))
MEANS = 0.1 + 0.7 * COLUMNS[:, 0] + np.random.default_rng(1).normal(0, 0.03, 36)
MENU = {column: Regression(COLUMNS[:, [column]], COLUMNS[:, :0]) for column in (2, 0, 1)}


def searched(means):
    return nested(MENU, means, GROUPS, partial(chosen, MENU, means, GROUPS), None)


@pytest.mark.parametrize("logistic", [False, True])
def test_weights_minimise_the_penalised_loss(logistic):
    seen = GROUPS > 1

    def loss(weights):
        sums = weights[0] + COLUMNS[seen] @ weights[1:]
        chances, wanted = expit(4 * sums), MEANS[seen]
        entropy = -(wanted * np.log(chances) + (1 - wanted) * np.log(1 - chances))
        misfit = entropy / 2 if logistic else (sums - wanted) ** 2
        return misfit.sum() + SHRINKAGE * ((weights[3:] * COLUMNS[seen, 2:].std(axis=0)) ** 2).sum()

    found = Regression(COLUMNS[:, :2], COLUMNS[:, 2:], logistic).weights(MEANS, seen)
    assert found == pytest.approx(minimize(loss, np.zeros(5)).x, abs=1e-4)


def test_every_fold_finds_the_true_term():
    found = searched(MEANS)
    assert (found.choices, found.final) == ([0] * 12, 0)
    assert np.abs(found.predicted - MEANS).max() < 0.1


@pytest.mark.parametrize("predict", [lambda means: searched(means).predicted, lambda m: averaged(MENU, m, GROUPS, 4)])
def test_a_groups_own_ratings_never_reach_its_predictions(predict):
    own = GROUPS == 5
    before, after = predict(MEANS), predict(np.where(own, 50 * COLUMNS[:, 1], MEANS))
    assert (before[own] == after[own]).all() and not np.allclose(before, after)


def test_carried_weights_are_those_of_the_first_items():
    elsewhere = {0: Regression(np.array([[0.0], [2.0]]), np.empty((2, 0)))}
    assert carried(MENU, MEANS, elsewhere) == pytest.approx(np.polyval(np.polyfit(COLUMNS[:, 0], MEANS, 1), [0, 2]))


def test_gains_are_paired():
    assert gain(MEANS, COLUMNS[:, 1], 2 * COLUMNS[:, 1], GROUPS) == pytest.approx((0, 0, 0))
    difference, low, high = gain(MEANS, COLUMNS[:, 0], COLUMNS[:, 1], GROUPS)
    r = np.corrcoef(MEANS, COLUMNS.T)[0]
    assert difference == pytest.approx(r[1] - r[2]) and 0 < low < difference < high


def test_many_correlations_at_once_are_those_of_the_repeated_items():
    generator = np.random.default_rng(1)
    first, second = np.append(generator.random(5), [0.1, 0.1]), 1e6 + generator.random(7)
    counts = np.vstack([1 + generator.integers(3, size=(4, 7)), [0, 0, 0, 0, 0, 2, 1], [0] * 7])
    wanted = [np.corrcoef(first.repeat(own), second.repeat(own))[0, 1] for own in counts[:4]]
    assert correlations(first, second, counts) == pytest.approx([*wanted, np.nan, np.nan], nan_ok=True)
