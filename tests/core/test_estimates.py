import numpy as np
import pytest
from scipy import stats

from simmel import SimmelError
from simmel.core.errors import ImpossibleError
from simmel.core.estimates import Draws, Estimate, Tally, wilson

COUNT = 150_000  # more than two of the tally's blocks


def tallied(values, log_weights=None, chunk=COUNT):
    tally = Tally()
    for start in range(0, len(values), chunk):
        part = slice(start, start + chunk)
        tally.add(Draws(np.asarray(values[part]), None if log_weights is None else np.asarray(log_weights[part])))
    return tally.estimate()


def test_moments_agree_with_numpy_far_from_zero():
    values = np.random.default_rng(0).normal(1e9, 2, COUNT)
    found = tallied(values)
    assert (found.mean, found.sd) == (pytest.approx(values.mean(), rel=1e-14), pytest.approx(values.std(), rel=1e-7))
    assert found.standard_error == pytest.approx(values.std() / COUNT**0.5)
    assert (found.distribution, found.method, found.samples) == ({}, "sampling", COUNT)


@pytest.mark.parametrize("offset", [0, -5000, 5000])
def test_weights_agree_with_numpy_at_any_scale(offset):
    random = np.random.default_rng(0)
    values, logs = random.integers(0, 4, COUNT), random.normal(size=COUNT) + np.linspace(0, 5, COUNT)
    logs[::7] = -np.inf
    found, weights = tallied(values, logs + offset), np.exp(logs)
    assert list(found.distribution.values()) == pytest.approx(np.bincount(values, weights) / weights.sum())
    assert found.mean == pytest.approx(np.average(values, weights=weights))
    assert found.sd**2 == pytest.approx(np.cov(values, aweights=weights, ddof=0))
    deviations = [x - np.average(x, weights=weights) for x in (values, *(values == one for one in range(4)))]
    worth = [weights.sum() * (weights @ d**2) / (weights**2 @ d**2) for d in deviations]
    assert found.effective_samples == pytest.approx(min(weights.sum() ** 2 / (weights**2).sum(), *worth))
    assert found.method == "importance sampling"


@pytest.mark.parametrize("chunk", [997, 65_536, 70_001])
def test_chunking_changes_no_bit(chunk):
    values, logs = np.random.default_rng(0).normal(size=(2, COUNT))
    for sample in (values, values > 0):
        assert tallied(sample, logs, chunk) == tallied(sample, logs)


def test_labels():
    assert tallied([True, True]).distribution == {"true": 1, "false": 0}
    assert list(tallied([10, 9, 10]).distribution) == ["9", "10"]
    assert tallied(["b", "a", "b", "b"]).distribution == {"a": 0.25, "b": 0.75}


@pytest.mark.parametrize(("hits", "count"), [(0, 10), (3, 10), (500, 1000), (1000, 1000)])
def test_wilson_interval(hits, count):
    expected = stats.binomtest(hits, count).proportion_ci(method="wilson")
    assert wilson(hits / count, count) == pytest.approx(tuple(expected))


@pytest.mark.parametrize("value", [True, 3, "red"])
def test_a_unanimous_sample_still_has_an_error(value):
    assert tallied([value] * 100).standard_error > 0
    assert Estimate.exact(Draws(np.array([value]))).standard_error == 0


def test_samples_that_are_ruled_out_do_not_count():
    found = tallied([1.0, np.nan, 3.0], [0, -np.inf, 0])
    assert (found.mean, found.effective_samples, found.method) == (2, 2, "sampling")
    with pytest.raises(ImpossibleError):
        tallied([1.0], [-np.inf])


@pytest.mark.parametrize(
    ("values", "log_weights"), [([1, np.inf], None), ([1e300, -1e300], None), ([1, 2], [0, np.nan]), ([1], [np.inf])]
)
def test_what_is_not_finite_is_never_averaged_in(values, log_weights):
    with pytest.raises(SimmelError, match=r"finite|too large"):
        tallied(values, log_weights)


@pytest.mark.parametrize(("value", "size"), [(0.0, 1), (-250.5, 250.5)])
def test_samples_that_all_agree_still_have_an_error(value, size):
    tally = Tally()
    tally.add(draws := Draws(np.full(999, value)))
    assert tally.estimate().standard_error == pytest.approx(size / 2000)
    assert Estimate.exact(draws).standard_error == 0
