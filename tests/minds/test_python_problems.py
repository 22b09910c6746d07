"""A problem that is no grid: getting a coffee from a machine that may jam, or from a cafe that may be shut."""

import math

import pytest

import simmel


class Coffee:
    start = "open"

    def actions(self, state):
        return {"open": ["machine", "cafe"], "shut": ["machine"], "served": []}[state]

    def step(self, state, action):
        return {"served": 0.25, state: 0.75} if action == "machine" else "served"

    def payoffs(self, state, action, after):
        return {"cost.coin": 1} if action == "machine" else {"cost.walk": 3}

    def facts(self, state):
        return {"served": state == "served"}


def coffee(keys=None, **parts):
    problem = type("Changed", (Coffee,), parts)()
    return simmel.load({"kind": "agent", "problem": problem, "goals": "served", **(keys or {})})


def machine(walk):
    """P(machine), from the closed form: the best plan costs 4 coins on average, or one walk."""
    return 1 / (1 + math.exp(1 + 0.75 * min(4, 3 * walk) - 3 * walk))


def test_chance_and_payoffs_give_the_closed_form():
    assert simmel.predict(coffee(), "next == 'machine'").probability == pytest.approx(machine(1))


def test_a_cost_is_inferred():
    answer = simmel.infer(coffee({"costs": {"walk": [1, 2]}}), "cost.walk", path=["machine"])
    assert answer.posterior["cost.walk"]["2"] == pytest.approx(machine(2) / (machine(1) + machine(2)))


def test_a_world_is_inferred():
    answer = simmel.infer(coffee(start={"early": "shut", "late": "open"}), "world", path=["machine"])
    assert answer.posterior["world"]["early"] == pytest.approx(1 / (1 + machine(1)))


@pytest.mark.parametrize(
    ("parts", "message"),
    [
        ({"step": lambda *_: {"served": 0.5}}, "must sum to 1"),
        ({"step": lambda *_: ["served"]}, "hashable"),
        ({"payoffs": lambda *_: {"coin": 1}}, "payoffs must be like"),
        ({"actions": lambda *_: []}, "nothing that the agent can do"),
        ({"facts": lambda _, state: {state: True}}, "same names"),
    ],
)
def test_a_faulty_problem_is_refused(parts, message):
    with pytest.raises(simmel.SimmelError, match=message):
        coffee(**parts)
