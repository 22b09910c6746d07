"""Social goals, against value iteration written out over a tiny map."""

import itertools
import math

import pytest

import simmel
from simmel import SimmelError

WAYS = {"up": (0, -1), "down": (0, 1), "left": (-1, 0), "right": (1, 0), "stay": (0, 0)}
CELLS = [(0, 0), (1, 0), (2, 0), (0, 1), (1, 1)]
STATES = [(me, it) for me, it in itertools.product(CELLS, CELLS) if me != it]
START, G, A = ((1, 1), (0, 0)), (2, 0), (0, 1)
GOALS = {"help": 2, "hinder": 1, "approach": 1, "avoid": 1, "A": 1}
DISCOUNT, BETA, CARE, OTHER_BETA, STALL, REST = 0.7, 1.5, 2, 3, 0.1, 0.25
TINY = {
    "kind": "agent",
    "map": "R.G\nAS#",
    "other": {"start": "R", "goals": "G", "beta": OTHER_BETA, "stall": STALL},
    "goals": GOALS,
    "discount": DISCOUNT,
    "beta": BETA,
    "care": CARE,
    "costs": {"stay": REST},
}


def to(cell, way):
    return cell[0] + WAYS[way][0], cell[1] + WAYS[way][1]


def mine(state):
    return [way for way in WAYS if to(state[0], way) in CELLS]


def its(state):
    return ["stay"] if state[1] == G else [way for way in WAYS if to(state[1], way) in set(CELLS) - {state[0]}]


def step(state, own, other):
    me, it = to(state[0], own), to(state[1], other)
    return state[0] if me == it else me, it


def plan(options, results, beta, ends=()):
    values = dict.fromkeys(STATES, 0.0)
    for _ in range(90):
        q = {
            s: {a: sum(p * (gain + DISCOUNT * values[after]) for p, gain, after in results(s, a)) for a in options(s)}
            for s in STATES
        }
        values = {s: 0 if s in ends else max(q[s].values()) for s in STATES}
    odds = {s: {a: math.exp(beta * v) for a, v in q[s].items()} for s in STATES}
    return {s: {"stay": 1} if s in ends else {a: v / sum(odds[s].values()) for a, v in odds[s].items()} for s in STATES}


def agent_policy(goal, other):
    def results(state, way):
        for move, p in other[state].items():
            after = me, it = step(state, way, move)
            apart = abs(me[0] - it[0]) + abs(me[1] - it[1])
            stake = {"help": it == G, "hinder": -(it == G), "approach": -apart, "avoid": apart, "A": -1}[goal]
            yield p, CARE * stake - (REST if me == state[0] else 1), after

    return plan(mine, results, BETA, [s for s in STATES if goal == "A" and s[0] == A])


def other_policy(expected, stall=STALL):
    def results(state, move):
        return [(p, to(state[1], move) == G, step(state, way, move)) for way, p in expected[state].items()]

    chosen = plan(its, results, OTHER_BETA)
    return {s: {a: (1 - stall) * p + stall * (a == "stay") for a, p in chosen[s].items()} for s in STATES}


def tower(depth):
    expected = {s: {"stay": 1} for s in STATES}
    for _ in range(depth):
        other = other_policy(expected)
        own = {goal: agent_policy(goal, other) for goal in GOALS}
        expected = {s: {a: sum(w * own[g][s].get(a, 0) for g, w in GOALS.items()) / 6 for a in mine(s)} for s in STATES}
    return own, other


def forward(weights, own, other, only=None):
    after = dict.fromkeys(STATES, 0.0)
    for state, weight in weights.items():
        for (way, p), (move, q) in itertools.product(own[state].items(), other[state].items()):
            after[step(state, way, move)] += weight * p * q * (only in (None, way))
    return after


@pytest.mark.parametrize("depth", [1, 2, 3])
def test_the_posterior_is_that_of_brute_force(depth):
    path, (own, other), found = ["up", "stay", "down"], tower(depth), {}
    for goal, prior in GOALS.items():
        weights = {START: prior}
        for way in path:
            weights = forward(weights, own[goal], other, way)
        found[goal] = sum(weights.values())
    answer = simmel.infer(simmel.load(TINY | {"depth": depth}), path=path)
    assert answer.posterior["goal"] == pytest.approx({g: w / sum(found.values()) for g, w in found.items()}, abs=1e-9)


def test_an_agent_that_misjudges_the_other_plans_for_one_pace_and_meets_another():
    still, path, found = {s: {"stay": 1} for s in STATES}, ["up", "stay"], {}
    for expected in (0, 0.6, 1):
        weights, own = {START: 1}, agent_policy("hinder", other_policy(still, expected))
        for way in path:
            weights = forward(weights, own, other_policy(still), way)
        found[expected] = sum(weights.values())
    answer = simmel.infer(simmel.load(TINY | {"goals": "hinder", "expected_stall": [0, 0.6, 1]}), path=path)
    shares = [weight / sum(found.values()) for weight in found.values()]
    assert list(answer.posterior["expected_stall"].values()) == pytest.approx(shares, abs=1e-9)


def test_walking_towards_the_other_to_reach_the_door_is_avoiding_except_by_motion_cues():
    model = simmel.example("corridor")
    assert simmel.infer(model).timeline["goal"]["avoid"][-1] > 0.9
    cues = simmel.infer(simmel.load(model.content | {"theory": "motion cues"})).timeline["goal"]["approach"]
    assert cues[1] == pytest.approx(1 / (1 + math.exp(-2 * model.content["beta"])))


@pytest.mark.parametrize("goal", ["help", "hinder", None])
def test_the_other_arrives_as_often_as_by_brute_force(goal):
    (own, other), weights = tower(1), {START: 1}
    for _ in range(4):
        weights = forward(weights, own[goal] if goal else {s: {"stay": 1} for s in STATES}, other)
    expected = sum(weight for (_, it), weight in weights.items() if it == G)
    model, change = simmel.load(TINY | {"horizon": 4}), {"do": {"goal": goal}} if goal else {"remove": "goal"}
    assert simmel.predict(model, "other_arrived", **change).probability == pytest.approx(expected)
    assert simmel.counterfactual(model, "other_arrived", **change).probability == pytest.approx(expected)


def test_the_others_choices_are_kept_where_nothing_has_changed_for_it():
    model = simmel.load(TINY | {"horizon": 1})
    path = [{"move": "left", "other_at(0, 0)": True}]
    assert simmel.counterfactual(model, "other_at(R)", path=path, remove="goal").probability == pytest.approx(1)


def test_the_others_goal_is_inferred_from_its_moves():
    model = simmel.load(TINY | {"other": {"start": "R", "goals": ["G", "A"]}})
    answer = simmel.infer(model, path=[{"move": "stay", "other_at(1, 0)": True}])
    assert answer.posterior["other_goal"]["G"] > 0.95


def test_an_other_that_flees_ends_further_away_than_one_that_follows():
    model = simmel.load(TINY | {"other": {"start": "R", "goals": ["approach", "avoid"]}, "horizon": 3})
    near, far = (
        simmel.predict(model, "distance == 1", do={"other_goal": goal}, remove="goal").probability
        for goal in ("approach", "avoid")
    )
    assert near > 0.9 > 0.1 > far


def test_a_goal_of_its_own_that_is_out_of_reach_has_no_share():
    model = simmel.load(TINY | {"map": "R.G#A\n.S###"})
    assert simmel.infer(model, path=["up"]).posterior["goal"].get("A", 0) == 0


def test_pulling_the_box_away_is_helping_and_made_the_difference():
    model = simmel.example("help-or-hinder")
    assert simmel.infer(model).posterior["goal"]["help"] > 0.9
    assert simmel.predict(model, "other_arrived").probability > 0.8
    assert simmel.counterfactual(model, "other_arrived", remove="goal").probability == 0
    assert simmel.counterfactual(model, "other_arrived", remove="R").probability == 0
    assert simmel.counterfactual(model, "other_arrived", remove=["goal", "X"]).probability > 0.99


def test_changes_limits_how_far_the_box_goes():
    content = simmel.example("help-or-hinder").content
    with pytest.raises(SimmelError, match="step 4"):
        simmel.load(content | {"other": content["other"] | {"changes": 0}})
    simmel.load(content | {"other": content["other"] | {"changes": 1}})


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"discount": 1}, "discount: must be below 1"),
        ({"other": {"start": "Q", "goals": "G"}}, "other.start"),
        ({"other": {"start": "S", "goals": "G"}}, "not where the agent starts"),
        ({"other": {"start": "R", "goals": "Q"}}, "other.goals"),
        ({"other": None}, "needs a second agent"),
        ({"lookahead": 2}, "cannot be combined"),
        ({"depth": 2, "beta": {"uniform": [0, 1]}}, "depth: above 1"),
        ({"legend": {"A": {"type": "gate", "flip": 0.5}}}, "gates that flip"),
        ({"map": "\n".join(["RSGA" + "." * 56, *["." * 60] * 59])}, "too large"),
    ],
)
def test_bad_input_is_refused(change, message):
    with pytest.raises(SimmelError, match=message):
        simmel.load(TINY | change)


def test_the_only_goal_of_the_other_is_no_candidate_cause():
    with pytest.raises(SimmelError, match="no other value to take"):
        simmel.counterfactual(simmel.load(TINY), "other_arrived", path="up", remove="other_goal")
    short = TINY | {"horizon": 2, "path": "left"}
    assert "other_goal" not in str(simmel.explain(simmel.load(short), "other_arrived"))
    several = short | {"other": {"start": "R", "goals": ["G", "avoid"]}}
    assert "other_goal" in str(simmel.explain(simmel.load(several), "other_arrived"))


@pytest.mark.parametrize("kind", ["wall", "glass", "box"])
def test_the_goal_of_the_other_is_not_an_obstacle(kind):
    with pytest.raises(SimmelError, match=f"G is a {kind}, not a place"):
        simmel.load(TINY | {"legend": {"G": {"type": kind}}})


def test_an_unknown_method_names_the_kind():
    with pytest.raises(SimmelError, match="unknown method for this agent: 'sample'"):
        simmel.infer(simmel.load(TINY), method="sample")


@pytest.mark.parametrize("target", ["at(9, 9)", "visited(9, 9)", "other_at(9, 9)"])
def test_a_cell_off_the_map_is_refused(target):
    with pytest.raises(simmel.SimmelError, match=r"\(9, 9\) is not on the map"):
        simmel.predict(simmel.example("help-or-hinder"), target)


def test_a_far_goal_still_draws_the_other_unless_the_file_discounts_it():
    """At 0.9, a goal 40 steps off is worth so little that the other all but wanders."""
    far = {"kind": "agent", "map": "SR" + "." * 39 + "G", "other": {"start": "R", "goals": "G"}, "goals": ["help"]}
    usual, steep = (simmel.load(far | {"horizon": 55} | more) for more in ({}, {"discount": 0.9}))
    assert usual.description.discount == pytest.approx(1 - 1 / 41)
    assert simmel.predict(usual, "other_arrived").probability > 0.99
    assert simmel.predict(steep, "other_arrived").probability < 0.1
    assert simmel.load(far | {"map": "SR...G"}).description.discount == 0.9
