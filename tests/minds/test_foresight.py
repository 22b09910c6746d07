"""Short-sighted agents against a plain recursive search."""

import functools
import math
import random

import pytest

import simmel
from tests.minds.plain_rules import DIAGONALS, LEGEND, WAYS, Rules, plus

KEYS = {symbol: LEGEND[symbol] for symbol in "kD"}
COSTS = {"cost.floor": 1, "cost.mud": 2.5, "cost.unlock": 1, "cost.stay": 1}
BLUNDER = {
    "kind": "agent",
    "map": "ADD.Sk.D.B",
    "legend": KEYS,
    "goals": ["A", "B"],
    "beta": 2,
}


class Searcher:
    def __init__(self, content, goal):
        self.rules, self.beta = Rules(content), content["beta"]
        self.ways, (self.goal,) = WAYS | (DIAGONALS if content["moves"] == 8 else {}), self.rules.all(goal)
        self.actions = [*self.ways, *(f"unlock-{way}" for way in WAYS), *["stay"] * bool(self.rules.all("g"))]
        self.guess = dict.fromkeys(self.rules.cells, -math.inf) | {self.goal: 0}
        anything = self.rules.start._replace(opened=self.rules.all("Dg"))
        for _ in self.rules.cells:
            for cell, symbol in self.rules.cells.items():
                for way in (way for way in self.ways.values() if self.rules.passable(anything, cell, way)):
                    cost = math.hypot(*way) * COSTS["cost.mud" if symbol == "~" else "cost.floor"]
                    self.guess[cell] = max(self.guess[cell], self.guess[plus(cell, way)] - cost)
        self.step, self.value = functools.cache(self.rules.step), functools.cache(self._value)

    def worth(self, state, depth):
        steps = {action: self.step(state, action) for action in self.actions}
        return {
            action: sum(COSTS[name] * amount for name, amount in payoffs.items())
            + sum(p * self.value(after, depth - 1) for after, p in outcomes.items())
            for action, (outcomes, payoffs) in steps.items()
            if outcomes
        }

    def _value(self, state, depth):
        return max(self.worth(state, depth).values()) if depth and state.at != self.goal else self.guess[state.at]

    def policy(self, state, depths, slip):
        total = dict.fromkeys(self.worth(state, 1), 0)
        for depth, chance in depths.items():
            weights = {action: math.exp(self.beta * q) for action, q in self.worth(state, depth).items()}
            for action, weight in weights.items():
                total[action] += chance * ((1 - slip) * weight / sum(weights.values()) + slip / len(weights))
        return total


def negative_binomial(mean):
    """One more than the sum of two geometric numbers."""
    p, last = (mean - 1) / (mean + 1), math.ceil(6 * mean)
    chances = {n + 1: sum((1 - p) ** 2 * p**a * p ** (n - a) for a in range(n + 1)) for n in range(last)}
    assert sum(depth * chance for depth, chance in chances.items()) == pytest.approx(mean, abs=0.01)
    return {depth: chance / sum(chances.values()) for depth, chance in chances.items()}


BUDGETS = [
    ({"lookahead": 1}, {1: 1}),
    ({"lookahead": 4}, {4: 1}),
    ({"lookahead": 2.25}, {2: 0.75, 3: 0.25}),
    ({"lookahead": 2.5, "budget": "random"}, negative_binomial(2.5)),
]


@pytest.mark.parametrize("seed", range(16))
def test_the_policy_is_that_of_a_search_from_the_guess(seed):
    rng, (agent, depths) = random.Random(seed), BUDGETS[seed % 4]
    middle = rng.sample(["~", "~", "D", "D", "#", "g" if seed > 11 else ".", ".", "."], 8)
    content = {
        "kind": "agent",
        "map": "Sk{}{}{}\n.k{}{}{}\n..{}{}.\n.~.DG".format(*middle),
        "legend": {symbol: LEGEND[symbol] for symbol in "kD~g" if symbol != "g" or seed > 11},
        "moves": 4,
        "costs": {"mud": 2.5},
        "goals": ["G"],
        "beta": 1.5,
        "slip": 0.1,
    }
    model, searcher = simmel.load(content | agent), Searcher(content, "G")
    state, path = searcher.rules.start, []
    while len(path) < 6:
        policy = searcher.policy(state, depths, 0.1)
        found = simmel.predict(model, "next", path=path).distribution
        assert {action: p for action, p in found.items() if p} == pytest.approx(policy)
        action = rng.choice(sorted(policy))
        state = next(iter(searcher.step(state, action)[0]))
        gates = searcher.rules.all("g")
        path.append({"move": action, "open(g)": gates <= state.opened} if gates else action)


@pytest.mark.parametrize("extra", [{}, {"moves": 8}, {"switch": 0.1}, {"subgoals": ["C"]}, {"beta": [0.5, 2]}])
def test_without_doors_the_guess_is_right(extra):
    content = {"kind": "agent", "map": "A..CB\n.##~.\n..S..", "legend": {"~": LEGEND["~"]}, "goals": ["A", "B"]}
    content |= {"costs": {"mud": [1, 4]}, "path": "left right right up"} | extra
    full, short = (simmel.infer(simmel.load(content | agent)).posterior for agent in ({}, {"lookahead": 1}))
    for name, distribution in full.items():
        assert short[name] == pytest.approx(distribution)


def test_a_far_sighted_agent_is_the_rational_one():
    content = BLUNDER | {"map": "AD..Sk.D.B", "path": "left right right"}
    full, far = (simmel.infer(simmel.load(content | agent)).posterior for agent in ({}, {"lookahead": 60}))
    assert far["goal"] == pytest.approx(full["goal"])


def test_a_forfeited_goal_may_have_been_the_goal():
    wasted = simmel.example("wasted-key")
    assert simmel.infer(wasted, "goal").posterior["goal"]["A"] > 0.9
    assert simmel.predict(wasted, "arrived", see={"goal": "A"}).probability == 0
    rational = {key: value for key, value in wasted.content.items() if key not in ("lookahead", "budget", "slip")}
    assert simmel.infer(simmel.load(rational), "goal").posterior["goal"]["A"] == 0


def test_a_goal_that_is_lost_from_the_start_is_not():
    answer = simmel.infer(simmel.load(BLUNDER | {"lookahead": 2, "slip": 0.1}), path="left")
    assert answer.timeline["goal"] == {"A": [0, 0], "B": [1, 1]}


def test_lookahead_can_be_inferred_set_and_explained():
    wasted = simmel.example("wasted-key")
    content = wasted.content | {"goals": ["A"], "lookahead": [2, 40], "budget": "fixed"}
    assert simmel.infer(simmel.load(content)).posterior["lookahead"]["2"] > 0.99
    far = {"lookahead": 40, "budget": "fixed"}
    assert simmel.counterfactual(wasted, "at(A)", do=far).probability > 0.9
    assert simmel.explain(wasted, "at(A)", candidates=["E"], samples=100)["E"]["whether"] > 0.5


class Cliff:
    """The short way looks better, but ends in a toll."""

    start = "fork"
    NEXT = {"fork": {"short": "bridge", "long": "road"}, "bridge": {"on": "home"}, "road": {"on": "home"}}

    def actions(self, state):
        return self.NEXT.get(state, {})

    def step(self, state, action):
        return self.NEXT[state][action]

    def payoffs(self, state, _action, _after):
        return {"cost.step": {"bridge": 9, "road": 3}.get(state, 1)}

    def facts(self, state):
        return {"home": state == "home"}


class Guessing(Cliff):
    def __init__(self, guesses):
        self.guesses = guesses

    def guess(self, state, goal):
        return self.guesses.get((state, goal), 0)


@pytest.mark.parametrize(
    ("problem", "lookahead", "advantage"),
    [(Cliff(), 1, 0), (Guessing({("road", "home"): 2}), 1, 2), (Guessing({("road", "home"): 2}), 2, -6)],
)
def test_a_python_problem_guesses_for_itself(problem, lookahead, advantage):
    model = simmel.load({"kind": "agent", "problem": problem, "goals": ["home"], "lookahead": lookahead})
    assert simmel.predict(model, "next")["short"] == pytest.approx(1 / (1 + math.exp(-advantage)))


def test_bad_foresight_is_refused():
    with pytest.raises(simmel.SimmelError, match="lookahead: must be from 1 to 1000"):
        simmel.load(BLUNDER | {"lookahead": 0})
    with pytest.raises(simmel.SimmelError, match="budget: needs a lookahead"):
        simmel.load(BLUNDER | {"budget": "random"})
    content = {"kind": "agent", "problem": Guessing({("road", "home"): "far"}), "goals": ["home"], "lookahead": 1}
    with pytest.raises(simmel.SimmelError, match="guess must give a number, not 'far'"):
        simmel.predict(simmel.load(content), "next")


def test_plans_made_near_the_path_are_those_made_everywhere(monkeypatch):
    content = {
        "kind": "agent",
        "map": "k" + "." * 30 + "S" + "." * 45 + "D.A\n" + "#" * 40 + "B" + "#" * 39,
        "legend": {"k": {"type": "key"}, "D": {"type": "door"}},
        "goals": ["A", "B"],
        "lookahead": 3,
        "budget": "random",
    }

    def answers():
        model = simmel.load(content)
        return [simmel.infer(model, path=["right"] * steps).timeline["goal"]["A"] for steps in (2, 9, 30, 45)]

    near = answers()
    monkeypatch.setattr("simmel.minds.planning.foresight._MARGIN", 1000)
    assert near == answers()
