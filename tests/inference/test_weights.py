import numpy as np
from scipy import special

from simmel.inference.weights import log_sum, shares, systematic, worth

LOGS = np.array([[-1000.0, -1001.0, -np.inf], [3.0, 0.0, 700.0], [-np.inf] * 3])


def test_sums_and_shares_against_scipy():
    np.testing.assert_allclose(log_sum(LOGS), [*special.logsumexp(LOGS[:2], axis=1), -np.inf])
    np.testing.assert_allclose(log_sum(LOGS, None), special.logsumexp(LOGS))
    np.testing.assert_allclose(shares(LOGS), [*special.softmax(LOGS[:2], axis=1), [0, 0, 0]])


def test_even_weights_are_worth_their_number_and_resample_in_proportion():
    assert worth(np.array([[2.0, 2, 2, 0], [0, 0, 0, 0]])).tolist() == [3, 0]
    assert systematic(np.array([0.0, 3, 0, 1]), 8, 0.99).tolist() == [1] * 6 + [3] * 2
