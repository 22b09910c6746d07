"""A cause too rare to come up in a sample is still found when the evidence points to it."""

import numpy as np
import pytest
from scipy import stats

import simmel


def screening(world, sd=1.0):
    ill = world.flip("ill", 1e-5)
    world.normal("level", 8 * ill + world.normal("diet", 0, 0.5), sd)


def by_bayes(level, sd=1.0):
    ill, well = (p * stats.norm.pdf(level, mean, np.hypot(sd, 0.5)) for p, mean in ((1e-5, 8), (1 - 1e-5, 0)))
    return ill / (ill + well)


@pytest.mark.parametrize("level", [1.0, 4.5, 5.8, 8.0])
def test_a_rare_flip_against_bayes_rule(level):
    answer = simmel.predict(simmel.load(screening), "ill", {"level": level}, samples=4000)
    assert answer.probability == pytest.approx(by_bayes(level), abs=4 * answer.standard_error)
    assert answer.standard_error < 0.06


@pytest.mark.parametrize("method", ["importance", "particles", "metropolis"])
def test_a_named_method_finds_it_too(method):
    answer = simmel.predict(simmel.load(screening), "ill", {"level": 5.8}, samples=4000, method=method)
    assert answer.probability == pytest.approx(by_bayes(5.8), abs=4 * answer.standard_error)
    assert answer.standard_error < 0.06


def test_evidence_too_sharp_for_importance_sampling():
    answer = simmel.predict(simmel.load(screening), "ill", {"level": 4.36}, {"sd": 0.01})
    assert answer.estimate.method == "particle filter" and 0.2 < by_bayes(4.36, 0.01) < 0.8
    assert answer.probability == pytest.approx(by_bayes(4.36, 0.01), abs=4 * answer.standard_error)
    assert answer.standard_error < 0.15


def test_rare_options_that_alone_allow_the_evidence():
    def faults(world):
        fault = world.choice("fault", {"none": 0.5, "leak": 1e-9, "short": 3e-9, "wear": 0.5})
        world.define("alarm", fault in ("leak", "short") and world.normal("noise") > 0)

    answer = simmel.predict(simmel.load(faults), "fault", {"alarm": True}, samples=4000)
    assert answer["leak"] == pytest.approx(0.25, abs=4 * answer.standard_error) and answer.standard_error < 0.03


def test_the_last_of_many_rare_causes():
    def diseases(world):
        ill = [world.flip(("ill", index), 1e-6) for index in range(50)]
        world.flip("sign", world.where(sum(ill[-10:]) > 0, 0.9, 1e-5))

    answer = simmel.predict(simmel.load(diseases), "ill(49)", {"sign": True}, samples=4000)
    assert answer.probability == pytest.approx(0.9e-6 / 1.9e-5, abs=4 * answer.standard_error)
    assert answer.probability > 0.02


@pytest.mark.parametrize(
    ("family", "numbers", "many"),
    [("poisson", (0.5,), stats.poisson.sf(4, 0.5)), ("binomial", (5000, 1e-4), stats.binom.sf(4, 5000, 1e-4))],
)
def test_the_tail_of_a_count_with_too_many_values_to_try(family, numbers, many):
    def outage(world):
        faults = getattr(world, family)("faults", *numbers)
        world.flip("down", world.where(faults > 4, 0.8, 0.0002))

    answer = simmel.predict(simmel.load(outage), "faults > 4", {"down": True}, method="importance")
    assert answer.probability == pytest.approx(many / (many + 0.00025 * (1 - many)), abs=4 * answer.standard_error)
    assert answer.standard_error < 0.06
