"""The statistics, against closed forms and SciPy."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from simmel import SimmelError
from simmel.studies import Findings, Measure, linear_fit


def test_items_are_matched_by_name_and_not_by_order():
    summary = Measure("m", {"a": 1, "b": 2, "c": 6}, {"c": 4, "b": 3, "a": 1}).summary()
    assert summary["r"] == pytest.approx(stats.pearsonr([1, 2, 6], [1, 3, 4]).statistic)
    assert summary["rmse"] == pytest.approx((5 / 3) ** 0.5)
    assert summary["baseline_rmse"] == pytest.approx((14 / 3) ** 0.5)
    assert summary["noise_ceiling"] is None


def test_a_constant_model_has_no_correlation():
    assert Measure("m", {"a": 1, "b": 2}, {"a": 3, "b": 3}).summary()["r"] is None


@pytest.mark.parametrize("asked", [1, 0.5])
def test_the_true_means_reach_the_noise_ceiling(asked):
    generator = np.random.default_rng(1)
    truth = generator.normal(size=3000)
    ratings = pd.DataFrame(truth + generator.normal(0, 5, (40, len(truth))))
    summary = Measure("m", ratings.where(generator.random(ratings.shape) < asked), pd.Series(truth)).summary()
    assert summary["noise_ceiling"] == pytest.approx((1 + 25 / (40 * asked)) ** -0.5, abs=0.025)
    assert summary["noise_ceiling"] == pytest.approx(summary["r"], abs=0.025)


def test_one_person_gives_no_ceiling():
    assert Measure("m", pd.DataFrame([{"a": 1, "b": 2}]), {"a": 1, "b": 3}).summary()["noise_ceiling"] is None


def test_held_out_predictions_match_the_leverage_formula():
    x, y = np.random.default_rng(2).normal(size=(2, 12))
    fit, line = linear_fit(pd.DataFrame({"x": x}), pd.Series(y)[::-1]), stats.linregress(x, y)
    leverage = 1 / 12 + (x - x.mean()) ** 2 / (12 * x.var())
    assert fit.weights == pytest.approx({"intercept": line.intercept, "x": line.slope})
    assert (y - fit.held_out).tolist() == pytest.approx(((y - fit.predicted) / (1 - leverage)).tolist())


def test_a_group_is_held_out_together():
    fit = linear_fit(pd.DataFrame({"x": [0, 1, 0, 1]}), pd.Series([0, 1, 5, 7]), groups=list("aabb"))
    assert fit.held_out.tolist() == pytest.approx([5, 7, 0, 1])


@pytest.mark.parametrize(
    ("human", "model", "message"),
    [
        ({"a": 1, "b": 2}, {"a": 1}, r"model: has no finite value for the items \['b'\]"),
        ({"a": 1}, {"a": 1, "b": 2}, r"model: has a value, but human has none, for the items \['b'\]"),
        ({"a": np.nan}, {"a": 1}, "human: has no finite value"),
        ({"a": 1}, pd.Series([1, 2], ["a", "a"]), "more than one value"),
        ({}, {}, "has no items"),
    ],
)
def test_no_item_is_dropped_silently(human, model, message):
    with pytest.raises(SimmelError, match=f"measure m: .*{message}"):
        Measure("m", human, model)


def test_measures_need_names_of_their_own():
    with pytest.raises(SimmelError, match="its own name"):
        Findings([Measure("m", {"a": 1}, {"a": 1})] * 2)
