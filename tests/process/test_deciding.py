"""Choices and response times against closed forms, and the recovery of k."""

import itertools
import json
import math

import numpy as np
import pandas as pd
import pytest
from scipy.integrate import quad
from scipy.stats import binom
from typer.testing import CliRunner

import simmel
from simmel import process
from simmel.cli.app import app
from simmel.process.counting import accuracies


def coin(p):
    return simmel.predict(simmel.load({"kind": "net", "variables": {"heads": {"p": float(p)}}}), "heads")


def majority(p, k):
    return binom.sf(k // 2, k, p) + binom.pmf(k / 2, k, p) / 2


@pytest.mark.parametrize("p", [0, 0.1, 0.5, 0.73, 1])
@pytest.mark.parametrize("k", [1, 2, 5, 8, 101])
def test_k_samples_choose_by_the_binomial_majority(p, k):
    answer = process.decide(coin(p), k, sample_time=0.2, base_time=0.3)
    assert answer.distribution["true"] == pytest.approx(majority(p, k), abs=1e-12)
    assert answer.mean_time == pytest.approx(0.3 + 0.2 * k)
    assert answer["heads"]["sd"] == pytest.approx(math.sqrt(p * (1 - p) / k))
    assert (answer.to_dict()["method"], answer.to_dict()["standard_error"]) == ("exact", 0)


@pytest.mark.parametrize("p", [0.2, 0.5, 0.65])
@pytest.mark.parametrize("lead", [1, 2, 5])
def test_the_sequential_test_is_the_gamblers_ruin(p, lead):
    item, q = process.decide(coin(p), threshold=lead)["heads"], 1 - p
    win = p**lead / (p**lead + q**lead)
    assert item["distribution"]["true"] == pytest.approx(win)
    assert item["mean_samples"] == pytest.approx(lead**2 if p == q else lead * (2 * win - 1) / (p - q))
    angles = np.pi * np.arange(1, 2 * lead) / (2 * lead)
    for n in range(lead, 40):  # Feller's formula for the duration
        series = (np.cos(angles) ** (n - 1) * np.sin(angles) * np.sin(angles * lead)).sum()
        chance = 2**n / (2 * lead) * (p * q) ** ((n - lead) / 2) * (p**lead + q**lead) * series
        assert item["sample_counts"].get(str(n), 0) == pytest.approx(chance, abs=2e-9)


@pytest.mark.parametrize("rule", [{"k": 4}, {"threshold": 3}, {"k": 6, "threshold": 2.5}])
def test_single_people_follow_the_distribution(rule):
    answer = process.decide(coin(0.4), **rule, seed=5)
    people = answer.responses(20_000)
    assert (people["choice"] == "true").mean() == pytest.approx(answer.distribution["true"], abs=0.012)
    assert people["samples"].mean() == pytest.approx(answer.mean_samples, rel=0.02)
    assert people.iloc[0][list(answer.person)].to_dict() == answer.person
    assert people[:7].equals(answer.responses(7))
    assert not people[:50].equals(process.decide(coin(0.4), **rule, seed=6).responses(50))


def test_three_options_against_enumeration():
    net = simmel.load({"kind": "net", "variables": {"a": {"p": 0.3}, "b": {"p": 0.6}}})
    asked = simmel.predict(net, "a + b")
    chances, wanted = asked.distribution, dict.fromkeys(asked.distribution, 0.0)
    for votes in itertools.product(chances, repeat=4):
        winners = [own for own in chances if votes.count(own) == max(map(votes.count, chances))]
        for winner in winners:
            wanted[winner] += math.prod(map(chances.get, votes)) / len(winners)
    answer = process.decide(asked, 4)
    assert answer.distribution == pytest.approx(wanted, abs=4 * answer.to_dict()["standard_error"])
    assert 0 < answer.to_dict()["standard_error"] < 0.006
    assert process.decide(asked, 1).distribution == pytest.approx(chances)


def test_every_query_can_be_decided():
    net = simmel.example("sprinkler")
    hidden = simmel.infer(net, see={"wet": True})
    for name, item in process.decide(hidden, 3).items.items():
        if hidden.posterior[name].keys() == {"true", "false"}:
            assert item["distribution"]["true"] == pytest.approx(majority(hidden.posterior[name]["true"], 3))
    rows = simmel.predict(net, "sprinkler", see={"wet": [True, False]})
    assert [own["distribution"]["true"] for own in process.decide(rows, 1).items.values()] == pytest.approx(rows[True])
    would = simmel.counterfactual(net, "wet", see={"wet": True}, do={"sprinkler": False})
    assert process.decide(would, 5).distribution["true"] == pytest.approx(majority(would.probability, 5))
    for definition in ("2017", "effect-size"):
        why = simmel.explain(net, "wet", {"wet": True, "sprinkler": True}, assume="ordered", definition=definition)
        assert process.decide(why, 2)["sprinkler"]["mean"] == pytest.approx(why["sprinkler"]["score"])


def test_a_plan_from_few_samples_takes_the_action_that_did_best_in_them():
    variables = {"bold": {"p": 0.5}, "luck": {"p": 0.7}}
    actions = {"safe": {"bold": False}, "bold": {"bold": True}}
    plan = simmel.plan(
        simmel.load({"kind": "net", "variables": variables}), actions, "(0 if luck else 10) if bold else 2"
    )
    assert plan.label == "safe"
    for k in (1, 3, 201):
        assert process.decide(plan, k).distribution["bold"] == pytest.approx(binom.cdf(0.2 * k, k, 0.3), abs=0.015)
    assert process.decide(plan, threshold=1).mean_samples == 1
    assert process.decide(plan, threshold=60, people=1000).distribution["safe"] > 0.95


def test_an_amount_is_the_mean_of_k_samples():
    asked = simmel.predict(simmel.example("ball-and-hole"), "ball.x")
    answer = process.decide(asked, 4)
    assert answer.responses(5000)["rating"].std() == pytest.approx(asked.sd / 2, rel=0.06)
    assert answer["ball.x"]["sd"] == pytest.approx(asked.sd / 2)
    with pytest.raises(simmel.SimmelError, match="continuous"):
        process.decide(asked, threshold=2)


def test_the_error_of_the_query_carries_over():
    scene, do = simmel.example("ball-and-hole"), {"margin": 80}
    answers = [process.decide(simmel.predict(scene, do=do, samples=300, seed=seed), 7) for seed in range(40)]
    spread = np.std([own.distribution["true"] for own in answers])
    assert np.mean([own.to_dict()["standard_error"] for own in answers]) == pytest.approx(spread, rel=0.35)


def test_people_vote_on_each_link_that_was_learned(tmp_path):
    mechanism = {"form": "noisy_or", "strength": 0.9, "leak": 0.1}
    theory = {"kind": "theory", "variables": ["A", "B"], "edge_prior": 0.5, "mechanism": mechanism}
    (tmp_path / "theory.json").write_text(json.dumps(theory))
    (tmp_path / "data.csv").write_text("A,B,do\n1,1,A\n")
    words = ["decide", str(tmp_path / "theory.json"), "--query", "learn", "--data", str(tmp_path / "data.csv")]
    items = json.loads(CliRunner().invoke(app, [*words, "--k", "3", "--json"], catch_exceptions=False).stdout)["items"]
    assert items["A->B"]["distribution"]["true"] == pytest.approx(binom.sf(1, 3, 0.91 / (0.91 + 0.1 + 0.1)))


def test_responses_are_slowest_where_the_ball_only_just_goes_through(tmp_path):
    words = ["decide", "ball-and-hole", "--threshold", "2", "--vary", "margin=0,40,90,140,300", "--json", "--responses"]
    result = CliRunner().invoke(app, [*words, str(tmp_path / "people.csv")], catch_exceptions=False)
    items = list(json.loads(result.stdout)["items"].values())
    times, doubts = [own["mean_time"] for own in items], [-abs(own["one_sample"]["true"] - 0.5) for own in items]
    assert np.argmax(times) == np.argmax(doubts) == 2
    assert 2 <= min(times) < 2.1 and 3.8 < max(times) <= 4
    assert len(pd.read_csv(tmp_path / "people.csv")) == 500


def test_the_best_k_is_that_of_vul_et_al():
    right = [quad(lambda p, k=k: 2 * p * majority(p, k), 0, 1)[0] for k in range(60)]
    assert accuracies(59) == pytest.approx(right)
    for time, penalty in itertools.product((0.5, 2, 4, 10, 100, 1000), (0, 1)):
        rates = [(own - penalty * (1 - own)) / (time + k) for k, own in enumerate(right)]
        assert process.best_k(time, penalty) == np.argmax(np.round(rates, 12))
    assert [process.best_k(time) for time in (1, 10, 100)] == [0, 1, 5]


@pytest.mark.parametrize("k", [1, 3, 6])
def test_k_is_recovered_from_the_variance_of_ratings(k):
    random, found = np.random.default_rng(k), []
    for _ in range(60):
        p = random.uniform(0, 1, 60).repeat(25)
        ratings = random.binomial(k, p) / k + random.normal(0, 0.1, len(p))
        found.append(process.estimate_k({"item": np.arange(60).repeat(25), "rating": ratings, "probability": p}))
    assert np.median([own.k for own in found]) == pytest.approx(k, rel=0.06)
    assert np.mean([own.interval[0] <= k <= own.interval[1] for own in found]) >= 0.87
    assert np.median([own.nuisance["noise"] for own in found]) == pytest.approx(0.1, rel=0.15)


@pytest.mark.parametrize("column", ["rating", "choice"])
def test_k_is_recovered_from_simulated_people(column):
    chances = {f"coin {n}": p for n, p in enumerate(np.linspace(0.02, 0.98, 25))}
    people = process.decide({name: coin(p) for name, p in chances.items()}, 5).responses(200)
    found = process.estimate_k(people[["item", column]].assign(probability=people["item"].map(chances)))
    assert 4 <= found.interval[0] <= 5 <= found.interval[1] <= 6.5
    assert found.to_dict()["rmse"] < found.to_dict()["baseline_rmse"] / 2


@pytest.mark.parametrize(
    ("ask", "message"),
    [
        (lambda: process.decide(coin(0.5)), "give k"),
        (lambda: process.decide(coin(0.5), 0), "k: must be a whole number"),
        (lambda: process.decide(coin(0.5), threshold=-1), "threshold: must be a number, above 0"),
        (lambda: process.decide(coin(0.5), 1, sample_time=math.nan), "sample_time"),
        (lambda: process.decide(simmel.example("sprinkler"), 1), "expected the answer of"),
        (lambda: process.decide({}, 1), "number of items"),
        (lambda: process.decide(coin(0.5), 1)["head"], "did you mean 'heads'"),
        (lambda: process.estimate_k({"item": ["a"], "rating": [1]}), "probability"),
        (lambda: process.estimate_k({"item": ["a", "a"], "rating": [1, 0], "sd": [1, 2]}), "same in each row"),
        (lambda: process.estimate_k({"item": ["a", "a"], "rating": [1, 0], "sd": [1, 1]}), "5 items or more"),
    ],
)
def test_bad_input_is_refused(ask, message):
    with pytest.raises(simmel.SimmelError, match=message):
        ask()
