import itertools

import numpy as np
import pytest
from scipy import stats

from simmel.core.randomness import bits, normal, uniform

MANY = range(200_000)


@pytest.mark.parametrize(("draw", "distribution"), [(uniform, "uniform"), (normal, "norm")])
def test_distribution(draw, distribution):
    assert stats.kstest(draw(0, "x", MANY), distribution).pvalue > 0.01


def test_normal_tails():
    assert np.mean(np.abs(normal(0, "x", MANY)) > 3) == pytest.approx(2 * stats.norm.sf(3), rel=0.2)


def test_names_seeds_and_neighbouring_samples_are_independent():
    streams = [uniform(0, "x", MANY), uniform(0, "y", MANY), uniform(1, "x", MANY), uniform(0, "x", range(1, 200_001))]
    for first, second in itertools.combinations(streams, 2):
        assert stats.chisquare(np.histogram2d(first, second, bins=10)[0].ravel()).pvalue > 0.001


@pytest.mark.parametrize("draw", [bits, uniform, normal])
def test_a_draw_depends_only_on_its_address(draw):
    everything = draw(7, "x", range(1000))
    assert draw(7, "x", range(333, 999, 3)).tolist() == everything[333:999:3].tolist()
    assert draw(7, "x", range(41, 42))[0] == everything[41]
