import itertools
import json

import numpy as np
import pytest
from typer.testing import CliRunner

import simmel
from simmel.cli.app import app

FORK = simmel.example("common-cause")
STATES = list(itertools.product((0, 1), repeat=3))


def joint(flu, cough, fever):
    p = 1 - 0.67 * (0.33 if flu else 1)
    return 0.5 * (p if cough else 1 - p) * (p if fever else 1 - p)


def visits(state, left, flips):
    """The expected visits, by following every branch of the chain."""
    found = np.eye(8)[STATES.index(state)]
    for flip in flips if left > 1 else ():
        other = tuple(value ^ (place == flip) for place, value in enumerate(state))
        accept = min(1, joint(*other) / joint(*state))
        found += (accept * visits(other, left - 1, flips) + (1 - accept) * visits(state, left - 1, flips)) / len(flips)
    return found


def test_expected_visits_equal_every_branch_of_the_chain():
    sampler, expected = simmel.mutation_sampler(FORK, 4), sum(visits(s, 4, range(3)) for s in STATES[::7]) / 8
    assert list(simmel.predict(sampler, ["flu", "cough", "fever"]).distribution.values()) == pytest.approx(expected)
    assert simmel.predict(sampler, see={"flu": True, "fever": [False, True]})[True] == pytest.approx(
        [expected[6] / (expected[4] + expected[6]), expected[7] / (expected[5] + expected[7])]
    )
    either = simmel.infer(sampler, see={"cough or fever": True}).posterior["flu"]["true"]
    assert either == pytest.approx(expected[5:].sum() / (1 - expected[0] - expected[4]))


def test_what_is_set_never_mutates():
    sampler = simmel.mutation_sampler(FORK, 4, prototypes=[{"flu": False, "cough": False, "fever": True}])
    assert simmel.predict(sampler, do={"flu": True}).probability == pytest.approx(
        visits((1, 0, 1), 4, (1, 2))[6:].sum() / 4
    )
    assert simmel.predict(sampler, do={"flu": True, "cough": True, "fever": True}).probability == 1


def test_a_long_chain_agrees_with_a_net_of_many_states():
    size = {"p": {"none": 0.2, "some": 0.5, "much": 0.3}}
    net = simmel.load(
        {"kind": "net", "variables": {"size": size, "seen": {"parents": ["size"], "table": [0.1, 0.5, 0.8]}}}
    )
    found, expected = (simmel.predict(m, "size", {"seen": True}) for m in (simmel.mutation_sampler(net, 5000), net))
    assert found.distribution == pytest.approx(expected.distribution, abs=2e-3)


def test_single_chains_average_to_the_expected_visits():
    people = simmel.mutation_sampler(FORK, 6, stochastic=True)
    answers = [simmel.predict(people, "cough and fever", seed=seed).probability for seed in range(1500)]
    expected = simmel.predict(simmel.mutation_sampler(FORK, 6), "cough and fever").probability
    assert abs(np.mean(answers) - expected) < 3 * np.std(answers) / 1500**0.5
    assert set(np.round(np.array(answers) * 6, 9)) == set(range(7))


def test_unvisited_evidence_gives_a_guess_and_says_so():
    answer = simmel.predict(simmel.mutation_sampler(FORK, 1), see={"flu": True, "fever": False})
    assert answer.probability == 0.5
    assert "even guess" in str(answer)


def test_a_chain_that_equations_trap_says_so():
    assert "even a long chain" in str(simmel.predict(simmel.mutation_sampler(simmel.example("rocks"))))
    assert "Warning" not in str(simmel.predict(simmel.mutation_sampler(FORK)))


@pytest.mark.parametrize(
    ("ask", "message"),
    [
        (lambda: simmel.mutation_sampler(FORK, 0), "length"),
        (lambda: simmel.mutation_sampler("net.toml"), "needs a net"),
        (lambda: simmel.mutation_sampler(FORK, prototypes=[{"flu": True}]), "no value for cough"),
        (lambda: simmel.mutation_sampler(FORK, prototypes=[{"flue": True}]), "did you mean 'flu'"),
        (lambda: simmel.mutation_sampler(coins(15)), "16,384"),
        (lambda: simmel.mutation_sampler(coins(14), 10_000), "past the limit"),
        (lambda: simmel.predict(simmel.mutation_sampler(coins(2, 1)), "c0", {"c1": False}), "impossible"),
        (lambda: simmel.counterfactual(simmel.mutation_sampler(FORK), do={"flu": True}), "no counterfactuals"),
    ],
)
def test_refusals(ask, message):
    with pytest.raises(simmel.SimmelError, match=message):
        ask()


def coins(count, p=0.5):
    return simmel.load({"kind": "net", "variables": {f"c{number}": {"p": p} for number in range(count)}})


def test_the_command():
    line = "mutate common-cause --length 1 --prototype flu=true,cough=true,fever=false --json"
    assert json.loads(CliRunner().invoke(app, line.split()).output)["distribution"]["true"] == 1
