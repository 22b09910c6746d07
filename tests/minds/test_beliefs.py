"""Agents that may not know the world: against brute force, and on the classic cases."""

import functools
import itertools
import json
import math
import tomllib

import numpy as np
import pytest
from typer.testing import CliRunner

import simmel
from simmel.cli.app import app
from simmel.examples import example_path
from simmel.minds.knowing.beliefs import corners
from simmel.minds.knowing.sight import visible_share

MOVES = {"up": (0, -1), "down": (0, 1), "left": (-1, 0), "right": (1, 0)}
WORLDS = {"p": {"P": "c"}, "q": {"Q": "c"}, "neither": {}}
BELIEFS = {"hopeful": {"p": 6, "q": 3, "neither": 1}, "sure": {"q": 1}, "gloomy": {"p": 1, "neither": 4}}
REWARDS, BETA = [1, 12], 0.8


def example(name, **changes):
    return simmel.load(tomllib.loads(example_path(name).read_text(encoding="utf-8")) | changes)


class BruteForce:
    """A cake is at P, at Q or nowhere. Beliefs are updated by Bayes' rule, and every course of glances is summed."""

    def __init__(self, seed, discount):
        self.random, self.discount = np.random.default_rng(seed), discount
        while not self._lay_out():
            pass

    def _lay_out(self):
        self.opaque = self.random.random((4, 5)) < 0.3
        self.free = [(x, y) for y, x in np.argwhere(~self.opaque).tolist()]
        self.start, p, q = (self.free[i] for i in self.random.permutation(len(self.free))[:3])
        self.places, reached = {"p": p, "q": q}, {self.start}
        for _ in self.free:
            reached |= {after for cell in reached for after in self.moves(cell).values()}
        return len(reached) == len(self.free) and all(self.share(self.start, own) < 1 for own in (p, q))

    def content(self):
        names = {self.start: "S", self.places["p"]: "P", self.places["q"]: "Q"}
        rows = ["".join(names.get((x, y), ".#"[int(self.opaque[y, x])]) for x in range(5)) for y in range(4)]
        return {
            "kind": "agent",
            "map": "\n".join(rows),
            "legend": {"c": {"type": "thing"}},
            "worlds": {name: {"P": ".", "Q": "."} | own for name, own in WORLDS.items()},
            "goals": ["c"],
            "rewards": {"c": REWARDS},
            "belief": BELIEFS,
            "knows": 0.25,
            "discount": self.discount,
            "beta": BETA,
        }

    def moves(self, cell):
        ahead = {name: (cell[0] + dx, cell[1] + dy) for name, (dx, dy) in MOVES.items()}
        return {name: after for name, after in ahead.items() if after in self.free}

    def share(self, cell, place):
        return visible_share(self.opaque, cell, place)

    def glances(self, cell, left, world):
        shares = [self.share(cell, place) for place in self.places.values()]
        for seen in itertools.product((False, True), repeat=2):
            chance = math.prod(p if own else 1 - p for p, own in zip(shares, seen, strict=True))
            looked = list(itertools.compress(self.places, seen))
            if chance:
                yield chance, frozenset(w for w in left if all((w == own) == (world == own) for own in looked))

    def belief(self, name, left):
        weights = {world: BELIEFS[name].get(world, 0) for world in left}
        total = sum(weights.values())
        return {world: weight / total if total else 1 / len(left) for world, weight in weights.items()}

    def is_in_vain(self, name, left):
        return self.discount == 1 and self.belief(name, left).get("neither") == 1

    def plan(self, name, reward):
        """Q by cell, worlds left and move."""
        sets = [frozenset(own) for size in (1, 2, 3) for own in itertools.combinations(WORLDS, size)]
        states = list(itertools.product(self.free, sets))
        gain, onward = np.full((len(states), 4), -np.inf), np.zeros((len(states), 4, len(states)))
        for row, (cell, left) in enumerate(states):
            for move, after in self.moves(cell).items():
                place = row, list(MOVES).index(move)
                gain[place] = 0 if self.is_in_vain(name, left) else -1
                for world, p in () if self.is_in_vain(name, left) else self.belief(name, left).items():
                    gain[place] += p * reward * (self.places.get(world) == after)
                    for chance, later in self.glances(after, left, world) if self.places.get(world) != after else ():
                        onward[*place, states.index((after, later))] += p * chance * self.discount
        worth = gain
        for _ in range(300):
            worth = gain + onward @ worth.max(axis=1)
        return dict(zip(states, worth, strict=True))

    def wander(self, steps):
        cell, path = self.start, []
        for _ in range(steps):
            move = str(self.random.choice(list(self.moves(cell))))
            cell, path = self.moves(cell)[move], [*path, move]
        return path

    def courses(self, plan, world, cell, left, path):
        if not path:
            yield 1, left
        elif cell != self.places.get(world):
            policy, after = np.exp(BETA * plan[cell, left]), self.moves(cell)[path[0]]
            chosen = policy[list(MOVES).index(path[0])] / policy.sum()
            for chance, later in self.glances(after, left, world):
                for rest, last in self.courses(plan, world, after, later, path[1:]):
                    yield chosen * chance * rest, last

    def cases(self, path):
        for name, reward in itertools.product(BELIEFS, REWARDS):
            plan = self.plan(name, reward)
            for world, knows in itertools.product(WORLDS, (False, True)):
                left = frozenset([world] if knows else WORLDS)
                for weight, last in (
                    () if self.is_in_vain(name, left) else self.courses(plan, world, self.start, left, path)
                ):
                    first, now = self.belief(name, left).get("p", 0), self.belief(name, last).get("q", 0)
                    values = {"belief": name, "world": world, "knows": str(knows).lower(), "reward.c": str(reward)}
                    yield weight * (0.25 if knows else 0.75), values | {"belief.p": first, "belief_now.q": now}


@pytest.mark.parametrize("discount", [0.9, 1])
@pytest.mark.parametrize("seed", range(6))
def test_random_worlds_against_brute_force(seed, discount):
    brute = BruteForce(seed, discount)
    path = brute.wander(5)
    weights, cases = zip(*brute.cases(path), strict=True)
    answer = simmel.infer(simmel.load(brute.content()), list(cases[0]), path=path)
    mean = functools.partial(np.average, weights=weights)
    for name in ("belief", "world", "knows", "reward.c"):
        for value, p in answer.posterior[name].items():
            assert p == pytest.approx(mean([case[name] == value for case in cases]), abs=1e-8)
    for name in ("belief.p", "belief_now.q"):
        assert answer[name].mean == pytest.approx(mean([case[name] for case in cases]), abs=1e-8)


@pytest.mark.parametrize("target", ["belief_now.q", "belief.p", "steps * belief_now.p", "next == 'up'"])
def test_sampling_agrees_with_the_exact_route(target):
    brute = BruteForce(1, 1)
    ask = functools.partial(simmel.predict, simmel.load(brute.content()), target, path=brute.wander(2))
    exact, sampled = ask(method="exact"), ask(method="sampling", samples=4000)
    ours, theirs = (own.probability if own.mean is None else own.mean for own in (exact, sampled))
    assert abs(ours - theirs) <= 4 * sampled.standard_error + 1e-12


@pytest.mark.parametrize("worlds", [2, 3, 5])
def test_the_corners_of_a_belief_are_on_the_grid_and_mix_to_it(worlds):
    beliefs = np.vstack([np.random.default_rng(0).dirichlet(np.ones(worlds), 50), np.eye(worlds)])
    points, weights = corners(beliefs, 4)
    assert min(points.min(), weights.min()) >= 0
    np.testing.assert_allclose(4 * points, np.round(4 * points), atol=1e-12)
    np.testing.assert_allclose((weights[..., None] * points).sum(axis=1), beliefs, atol=1e-8)
    assert np.abs(points - beliefs[:, None]).max() <= 2 / 4


def test_a_peek_shows_the_whole_order_of_preference():
    answer = simmel.infer(simmel.example("food-trucks"))
    assert answer["reward.K"].mean > answer["reward.L"].mean > answer["reward.M"].mean
    assert answer["belief.korean"].mean > 0.5
    assert answer["belief_now.mexican"].mean == 1
    assert "world" not in answer.posterior


def test_had_he_known_he_would_not_have_looked():
    model = simmel.example("food-trucks")
    assert simmel.counterfactual(model, do={"knows": True}).probability < 0.01
    assert simmel.counterfactual(model, do={"belief": "empty"}).probability < 0.01
    assert simmel.counterfactual(model, do={"knows": False}).probability == pytest.approx(1)
    assert simmel.counterfactual(model, "has(K)", do={"world": "korean"}).probability > 0.99
    assert simmel.explain(model, candidates=["knows"], alternatives=[])["knows"]["whether"] > 0.99


def test_only_the_full_theory_passes_the_false_belief_test():
    model = simmel.example("sally-anne")
    assert simmel.predict(model).probability > 0.99
    for theory in ("goals only", "true belief"):
        assert simmel.predict(model, do={"theory": theory}).probability < 0.01
        assert simmel.predict(example("sally-anne", theory=theory), "belief.in_box").mean == 1


def test_sally_recovers_from_what_she_thought_impossible():
    model, to_basket = simmel.example("sally-anne"), "up up left left left"
    assert simmel.predict(model, "belief_now.in_box", path=to_basket[:-5]).mean == 0
    assert simmel.predict(model, "belief_now.in_box", path=to_basket).mean == 1
    assert simmel.predict(model, "steps", path=to_basket).mean == pytest.approx(11, abs=0.05)


def test_a_named_belief_can_be_inferred_seen_and_set():
    model = example("sally-anne", belief={"false": "in_basket", "right": "in_box"})
    assert simmel.infer(model, path="left").posterior["belief"]["false"] > 0.99
    assert simmel.predict(model, see={"belief": "right"}).probability < 0.01
    for belief in ("right", "in_box", {"in_box": 1}):
        assert simmel.counterfactual(model, path="left", do={"belief": belief}).probability < 0.01
    assert simmel.predict(model, "belief", do={"belief": "right"}).distribution == {"right": 1}


def test_each_lesion_is_blind_to_what_it_leaves_out():
    content = {
        "kind": "agent",
        "map": "a.S....b",
        "legend": {"a": {"type": "thing"}, "b": {"type": "thing"}},
        "goals": ["carrying >= 1"],
        "rewards": {"b": [0, 10]},
        "costs": {"floor": [1, 2]},
    }
    ask = functools.partial(simmel.infer, simmel.load(content), path="right right")
    assert ask()["reward.b"].mean > 9
    assert ask(do={"theory": "goals only"})["reward.b"].mean == pytest.approx(5)
    assert ask(do={"theory": "no cost"})["cost.floor"].mean == pytest.approx(1.5)


def test_the_world_from_the_moves_of_one_who_knows_it():
    content = {"kind": "agent", "map": "A.S.B", "worlds": {"left": {"A": "G"}, "right": {"B": "G"}}, "goals": ["G"]}
    assert simmel.infer(simmel.load(content), path="left").posterior["world"]["left"] == pytest.approx(
        1 / (1 + math.exp(-2))
    )


def test_a_diner_shows_the_way_only_if_he_knows_it():
    def upstairs(**see):
        return simmel.infer(simmel.example("restaurant"), "world", see).posterior["world"]["upstairs"]

    assert upstairs(knows=False) == pytest.approx(0.5)
    assert upstairs(goal="phone") == pytest.approx(0.5)
    assert 0.7 < upstairs() < upstairs(knows=True) < upstairs(knows=True, goal="bathroom")


def test_chance_events_are_kept_had_the_agent_known():
    content = {
        "kind": "agent",
        "map": "P..S..Q\n###g###",
        "legend": {"g": {"type": "gate", "flip": 0.5}},
        "worlds": {"p": {"P": "G"}, "q": {"Q": "G"}},
        "goals": ["G"],
        "knows": False,
        "sight": 0,
        "horizon": 1,
    }
    path = [{"move": "left", "open(g)": False}]
    assert simmel.counterfactual(simmel.load(content), "open(g)", path=path, do={"knows": True}).probability == 0


class Doors:
    """A prize is behind one of two doors. Asking costs something, and is answered half the time."""

    start = {"left": ("left", None), "right": ("right", None)}

    def actions(self, state):
        return [] if state[1] in ("won", "lost") else ["ask", "left", "right"]

    def step(self, state, action):
        if action == "ask":
            return {(state[0], "told"): 1} if state[1] else {(state[0], "told"): 0.5, state: 0.5}
        return state[0], "won" if action == state[0] else "lost"

    def payoffs(self, state, action, after):
        return {"cost.ask": 1} if action == "ask" else {"reward.prize": after[1] == "won"}

    def facts(self, state):
        return {"done": state[1] in ("won", "lost"), "won": state[1] == "won"}

    def percept(self, state):
        return state if state[1] else None


def doors(problem=None, **more):
    content = {"kind": "agent", "problem": problem or Doors(), "goals": ["done"], "rewards": {"prize": 10}}
    return simmel.load(content | {"belief": {"left": 0.7, "right": 0.3}} | more)


def test_a_python_problem_has_the_value_of_information():
    """Asking until answered costs 2 and wins 10. Guessing wins 7 or 3."""
    policy = np.exp([8, 7, 3]) / np.exp([8, 7, 3]).sum()
    found = simmel.predict(doors(), "next").distribution
    assert [found[move] for move in ("ask", "left", "right")] == pytest.approx(policy)
    assert (
        simmel.counterfactual(doors(beta=20, world="right"), "won", path="left", do={"knows": True}).probability > 0.99
    )


def test_a_python_problem_needs_a_percept_and_equal_chances():
    class Blind:
        start, actions, step, facts, payoffs = Doors.start, Doors.actions, Doors.step, Doors.facts, Doors.payoffs

    class Biased(Doors):
        def step(self, state, action):
            return {state: 0.9, ("left", "told"): 0.1} if state == ("left", None) else super().step(state, action)

    with pytest.raises(simmel.SimmelError, match="needs a method percept"):
        doors(Blind())
    with pytest.raises(simmel.SimmelError, match="'ask' has different chances"):
        doors(Biased())


def test_earlier_episodes_tell_of_the_belief_and_may_differ_in_knowledge():
    model = example("sally-anne", belief={"grid": 1}, earlier=[{"path": "left"}])
    assert simmel.predict(model).probability > 0.99
    model = example("sally-anne", belief=None, sight=None, beta=[0, 4], earlier=[{"path": "right", "knows": False}])
    assert simmel.infer(model, "beta").posterior["beta"]["4"] == pytest.approx(0.6, abs=1e-3)


def test_a_wall_that_may_not_be_there_is_found_by_going_to_it():
    """Straight on takes 4 steps. Finding the wall and going round takes 10."""
    worlds = {"open": {"X": "."}, "shut": {"X": "#"}}
    content = {"kind": "agent", "map": "S.X.G\n.###.\n.....", "worlds": worlds, "goals": ["G"], "sight": 0, "beta": 30}
    assert simmel.predict(simmel.load(content | {"knows": False}), "steps").mean == pytest.approx(7)
    assert simmel.predict(simmel.load(content | {"belief": "shut"}), "steps").mean == pytest.approx(8)


def test_a_long_path_does_not_underflow():
    model = example("sally-anne", belief={"grid": 2})
    answer = simmel.infer(model, "belief.in_basket", path=["left", "right"] * 1500)
    assert sum(answer.posterior["belief.in_basket"].values()) == pytest.approx(1)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"belief": "in_baskte"}, "belief: .*in_basket"),
        ({"belief": {"in_box": -1}}, "belief: needs weights"),
        ({"belief": {"in_box": 0}}, "not all zero"),
        ({"belief": 3}, "belief: must be a world"),
        ({"belief": {"grid": 0}}, "belief: grid"),
        ({"belief": {"grid": 10_000}}, "past the limit"),
        ({"belief": {"grid": 2, "floor": 0.5}}, "floor: must be"),
        ({"belief": {"grid": 2, "flor": 0.1}}, "floor"),
        ({"belief": None}, "sight: .*needs `belief` or `knows`"),
        ({"worlds": {"in_box": {"box": "m"}}}, "two or more possible worlds"),
        ({"earlier": [{"path": "up", "worlds": {"in_box": {"box": "m"}, "in_basket": {}}}]}, "name the same ones"),
        ({"knows": 2}, "knows"),
        ({"theory": "none"}, "true belief"),
        ({"lookahead": 2}, "lookahead"),
    ],
)
def test_bad_files_are_refused(changes, message):
    with pytest.raises(simmel.SimmelError, match=message):
        example("sally-anne", **changes)


def test_bad_interventions_are_refused():
    with pytest.raises(simmel.SimmelError, match="single belief"):
        simmel.predict(simmel.example("sally-anne"), do={"belief": {"grid": 2}})
    with pytest.raises(simmel.SimmelError, match="always knows the world"):
        simmel.predict(example("sally-anne", belief=None, sight=None), do={"knows": False})
    with pytest.raises(simmel.SimmelError, match="impossible"):
        simmel.predict(simmel.example("sally-anne"), see={"world": "in_basket"})


def test_the_command_line_sets_knowledge():
    result = CliRunner().invoke(app, ["counterfactual", "food-trucks", "--do", "knows=true", "--json"])
    assert json.loads(result.stdout)["distribution"]["true"] < 0.01
