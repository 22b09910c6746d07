"""Answers that rest on a handful of samples say so, and their errors cover the truth."""

import numpy as np
import pytest

import simmel
from simmel.core.estimates import Draws, Tally


def posterior_mean(seed, seen, noise):
    """A standard normal prior, and one normal observation."""
    values, tally = np.random.default_rng(seed).normal(size=1000), Tally()
    tally.add(Draws(values, -0.5 * np.square((values - seen) / noise)))
    return tally.estimate()


@pytest.mark.parametrize(("seen", "noise"), [(4, 0.3), (3, 0.2), (2, 0.02)])
def test_errors_cover_the_truth_when_a_few_weights_dominate(seen, noise):
    found = [posterior_mean(seed, seen, noise) for seed in range(100)]
    assert sum(abs(one.mean - seen / (1 + noise**2)) < 2 * one.standard_error for one in found) >= 95
    assert all("effective samples" in one.diagnostics["warning"] for one in found)


def test_many_effective_samples_need_no_allowance():
    found = posterior_mean(0, 0.5, 1)
    assert not found.diagnostics
    assert found.standard_error == found.sd / found.effective_samples**0.5


def test_a_net_with_much_evidence_is_sampled_well():
    bits = {f"b{i}": {"p": 0.3} for i in range(20)}
    signs = {f"s{i}": {"noisy_or": {f"b{i}": 0.9}, "leak": 0.02} for i in range(20)}
    net, see = simmel.load({"kind": "net", "variables": bits | signs}), dict.fromkeys(signs, True)
    target = " + ".join(bits)
    exact, sampled = (simmel.predict(net, target, see, method=method) for method in ("exact", "sampling"))
    assert abs(sampled.mean - exact.mean) < 2.5 * sampled.standard_error
    assert list(sampled.distribution) == list(exact.distribution)
    assert sampled.standard_error < 0.15 and "Warning" not in str(sampled)


def test_evidence_that_turns_many_choices_round_is_sampled_well():
    def faults(world):
        broken = [world.flip(("broken", n), 0.1) for n in range(20)]
        world.factor("alarm", 3.8 * world.define("count", sum(broken)))

    found, odds = simmel.predict(simmel.load(faults), "count"), np.exp(3.8) / 9
    assert abs(found.mean - 20 * odds / (1 + odds)) < 3 * found.standard_error < 1


def test_one_surviving_number_is_refused():
    model = simmel.load(lambda world: world.uniform("x"))
    draws = model.forecast("x", {}, simmel.Intervention()).sample(0, range(1000)).values
    with pytest.raises(simmel.SimmelError, match="only one of 1,000 samples"):
        simmel.predict(model, "x", {f"x > {np.sort(draws)[-2:].mean()}": True}, method="importance")


def test_an_unknown_ending_lists_programs_too():
    with pytest.raises(simmel.SimmelError, match=r"\.py"):
        simmel.load("model.yaml")


def test_many_seen_noisy_ors_weigh_samples_instead_of_rejecting_them():
    causes = {"a": {"p": 0.3}, "b": {"p": {"none": 0.5, "low": 0.3, "high": 0.2}}, "shield": {"p": 0.4}}
    signs = {
        f"s{i}": {"noisy_or": {"a": 0.02, "b == 'high'": 0.03}, "leak": 0.2, "preventers": {"shield": 0.1}}
        for i in range(30)
    }
    net = simmel.load({"kind": "net", "variables": causes | signs})
    for target in causes:
        see = {name: i % 3 > 0 for i, name in enumerate(signs)}
        exact, sampled = (simmel.predict(net, target, see, method=m, samples=20_000) for m in ("exact", "sampling"))
        assert sampled.standard_error < 0.01
        assert sampled.distribution == pytest.approx(exact.distribution, abs=4 * sampled.standard_error)
