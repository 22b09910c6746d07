"""A cause too rare to come up in a sample is still found when the evidence points to it."""

import pytest
from scipy import stats

import simmel


def screening(world):
    ill = world.flip("ill", 1e-5)
    world.normal("level", 8 * ill + world.normal("diet", 0, 0.5), 1)


@pytest.mark.parametrize("level", [1.0, 4.5, 5.8, 8.0])
def test_a_rare_flip_against_bayes_rule(level):
    ill, well = (p * stats.norm.pdf(level, mean, 1.25**0.5) for p, mean in ((1e-5, 8), (1 - 1e-5, 0)))
    answer = simmel.predict(simmel.load(screening), "ill", {"level": level}, samples=4000)
    assert answer.probability == pytest.approx(ill / (ill + well), abs=4 * answer.standard_error)
    assert answer.standard_error < 0.06


def test_rare_options_that_alone_allow_the_evidence():
    def faults(world):
        fault = world.choice("fault", {"none": 0.5, "leak": 1e-9, "short": 3e-9, "wear": 0.5})
        world.define("alarm", fault in ("leak", "short") and world.normal("noise") > 0)

    answer = simmel.predict(simmel.load(faults), "fault", {"alarm": True}, samples=4000)
    assert answer["leak"] == pytest.approx(0.25, abs=4 * answer.standard_error) and answer.standard_error < 0.03
