"""The naive utility calculus: the chapter's cases, and sampled posteriors against closed forms and quadrature."""

import numpy as np
import pytest

import simmel
from simmel.core.priors import read_prior

seeds = pytest.mark.parametrize("seed", range(3))


def midpoints(low, high, count=80):
    return low + (high - low) * (np.arange(count) + 0.5) / count


def chooses(advantage):
    """The probability of the better of two actions, for a beta of 10."""
    return (1 + np.tanh(10 * advantage / 2)) / 2


def assert_mean(answer, values, weights):
    mean = np.average(np.broadcast_to(values, weights.shape), weights=weights)
    assert answer.mean == pytest.approx(mean, abs=4 * answer.standard_error)


@seeds
def test_she_prefers_the_banana_although_she_took_each_fruit_once(seed):
    agent = simmel.example("melon-banana")
    assert simmel.predict(agent, seed=seed).probability > 0.9
    climb, banana, melon = np.meshgrid(midpoints(1, 10), midpoints(0, 10), midpoints(0, 10))
    # Her second steps are all but certain, since turning back costs 2.
    weights = chooses(banana - melon) * chooses(melon - 1 - (banana - climb))
    answer = simmel.infer(agent, samples=10_000, seed=seed)
    for name, values in (("cost.climb", climb), ("reward.banana", banana), ("reward.melon", melon)):
        assert_mean(answer[name], values, weights)


def test_an_observer_blind_to_cost_cannot_tell_which_she_prefers():
    blind = simmel.load(simmel.example("melon-banana").content | {"costs": {"climb": 1}})
    assert simmel.predict(blind, samples=10_000).probability == pytest.approx(0.5, abs=0.04)


@seeds
def test_leaving_the_better_treat_shows_a_lack_of_skill(seed):
    agent, competence = simmel.example("competence"), np.exp(midpoints(np.log(0.25), np.log(4), 2000))
    assert_mean(simmel.predict(agent, samples=10_000, seed=seed), competence, chooses(3 - 6 + 4 / competence))
    indifferent = simmel.load(agent.content | {"rewards": {"cookie": 3, "cracker": 3}})
    assert simmel.predict(agent, seed=seed).mean + 0.5 < simmel.predict(indifferent, seed=seed).mean


@seeds
def test_of_two_who_refuse_the_less_able_is_nicer(seed):
    agent, care = simmel.example("refusal"), midpoints(0, 10, 2000)
    weak, able = (simmel.infer(agent, do={"competence": c}, seed=seed)["reward.helping"] for c in (0.5, 4))
    assert weak.mean > able.mean + 3
    assert weak.mean == pytest.approx(np.average(care, weights=chooses(8 - care)), abs=4 * weak.standard_error + 0.05)


def choices(costs, *forks):
    """At each fork a nearly rational agent goes left."""
    episodes = [{"map": fork, "path": "left left"} for fork in forks]
    legend = {digit: {"terrain": f"t{digit}"} for digit in costs}
    return simmel.load(
        {"kind": "agent", "goals": ["G"], "legend": legend, "beta": 1000, **episodes[0], "earlier": episodes[1:]}
        | {"costs": {f"t{digit}": prior for digit, prior in costs.items()}}
    )


def test_errors_are_honest_when_one_draw_in_ten_thousand_fits():
    agent = choices({"1": {"uniform": [0, 1000]}, "2": 1.1}, "G1S2G", "G.S1G")
    answers = [simmel.predict(agent, "cost.t1", seed=seed) for seed in range(20)]
    assert 0.5 < np.sqrt(np.mean([((answer.mean - 1.05) / answer.standard_error) ** 2 for answer in answers])) < 1.5
    assert max(answer.standard_error for answer in answers) < 0.003


def test_a_chain_of_choices_gives_order_statistics():
    agent = choices({digit: {"uniform": [0, 10]} for digit in "12345"}, "G1S2G", "G2S3G", "G3S4G", "G4S5G")
    answer = simmel.infer(agent, samples=10_000)
    assert answer.to_dict()["effective_samples"] > 1000
    for rank in range(1, 6):
        found = answer[f"cost.t{rank}"]
        assert found.mean == pytest.approx(10 * rank / 6, abs=4 * found.standard_error)


def test_adapted_samples_do_not_depend_on_the_workers():
    agent = choices({"1": {"log_normal": [30, 2], "zero": 0.3}, "2": [1.1, 1.2]}, "G1S2G", "G.S1G")
    one, three = (simmel.infer(agent, samples=2000, workers=workers).to_dict() for workers in (1, 3))
    assert one["mean"] == pytest.approx(three["mean"], rel=1e-9)
    assert one["posterior"]["cost.t2"]["1.2"] == pytest.approx(2 / 3, abs=0.06)


@pytest.mark.parametrize(
    "given",
    [
        {"uniform": [1, 3], "zero": 0.2},
        {"log_uniform": [1, 9]},
        {"normal": [-1, 2], "zero": 0.5},
        {"log_normal": [2, 0.5]},
        {"values": [3, 1, 2], "weights": [1, 0, 3]},
    ],
)
def test_a_priors_quantiles_are_distributed_like_its_draws(given):
    prior = read_prior(given, {})
    spread, drawn = prior.quantile(midpoints(0, 1, 5000)), prior.draw(0, "x", range(50_000))
    assert (spread.mean(), spread.std()) == pytest.approx((drawn.mean(), drawn.std()), abs=0.03)


@pytest.mark.parametrize(
    ("episode", "message"),
    [
        ({"path": "left", "beta": 2}, r"earlier\[0\]: beta: belongs to the agent"),
        ({"map": "b^S.m"}, r"earlier\[0\]: path: is required"),
        ({"path": "up"}, r"earlier\[0\]: path: step 1 \(up\) leaves the map"),
    ],
)
def test_a_bad_earlier_episode_is_named(episode, message):
    with pytest.raises(simmel.SimmelError, match=message):
        simmel.load(simmel.example("melon-banana").content | {"earlier": [episode]})
