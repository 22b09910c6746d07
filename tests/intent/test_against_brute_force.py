"""Theories unlike the paper's, against a plain enumeration."""

import itertools

import pytest

import simmel
from tests.intent import enumeration as brute

THREE = {
    "kind": "theory",
    "variables": ["A", "B", "C"],
    "edge_prior": 0.4,
    "mechanism": {"form": "noisy_or", "strength": 0.8, "leak": 0.1},
}
GRAPHS, MODELS, PRIOR = brute.noisy_or_theory("ABC", 0.4, 0.8, 0.1)
ACTOR = {
    "can": ["A", "B", "not B"],
    "costs": {"A": 0.5, "not B": 0.2},
    "wants": {"C": 0.7, "A and not B": 0.2},
    "reward": {"C": 4},
    "beta": [0.5, 2],
}
PLAIN = {
    "costs": {("A", 1): 0.5, ("B", 1): 1, ("B", 0): 0.2},
    "wants": {"C": (0.7, 4, lambda w: w["C"]), "A and not B": (0.2, 6, lambda w: w["A"] and not w["B"])},
    "betas": (0.5, 2),
}
ROWS = [
    {"A": 1, "B": 0, "C": 1, "do": "A B", "actor": "Ann"},
    {"A": 0, "B": 1, "C": 1, "do": "", "actor": ""},
    {"A": 0, "B": 1, "C": 0, "do": "B", "actor": "Bo"},
    {"A": 1, "B": None, "C": 1, "do": "A", "actor": "Ann"},
    {"A": 0, "B": 0, "C": 1, "do": "C", "actor": ""},
    {"A": 0, "B": 0, "C": 0, "do": "", "actor": "Bo"},
    {"A": 1, "B": 0, "C": 0, "do": "A B", "actor": "Ann"},
]


def trials(rows, actor):
    return [
        (
            tuple((name, row[name]) for name in row["do"].split()),
            {name: value for name, value in row.items() if name not in ("do", "actor") and value is not None},
        )
        for row in rows
        if row.get("actor", "actor" if row["do"] else "") == actor
    ]


def expected(actors, rows):
    return brute.posterior({name: (actor, trials(rows, name)) for name, actor in actors.items()}, trials(rows, ""))


def assert_agree(answer, graphs, weights, minds, tolerance=1e-10):
    for edge, chance in answer.edges.items():
        cause, effect = edge.split("->")
        assert chance == pytest.approx(sum(p for h, p in weights.items() if cause in graphs[h][effect]), abs=tolerance)
    assert answer.actors.keys() == minds.keys()
    for name, portrait in answer.actors.items():
        for trait in ("wants", "knowledgeable", "intent", "beta"):
            assert portrait[trait] == pytest.approx({v: minds[name][trait, v] for v in portrait[trait]}, abs=tolerance)
        assert sum(portrait["desire"].values()) == pytest.approx(1)


@pytest.mark.parametrize(
    "traits",
    [
        {},
        {"knowledgeable": 0.6},
        {"at_once": 2, "teaches": 1, "lesson": 2},
        {"knowledgeable": 0.7, "teaches": 0.3, "deceives": 0.2, "lesson": 3, "depth": 2},
    ],
    ids=str,
)
def test_every_graph_with_two_actors_and_the_learners_own_trials(traits):
    answer = simmel.learn(simmel.load(THREE | {"actor": ACTOR | traits}), ROWS)
    actor = brute.Actor(MODELS, PRIOR, **PLAIN, **traits)
    assert_agree(answer, GRAPHS, *expected({"Ann": actor, "Bo": actor}, ROWS))
    assert answer.to_dict()["method"] == "exact"


def test_named_actors_differ():
    named = {"Ann": {"teaches": 0.5}, "Bo": {"knowledgeable": 0.2}}
    answer = simmel.learn(simmel.load(THREE | {"actor": ACTOR | {"named": named}}), ROWS)
    actors = {name: brute.Actor(MODELS, PRIOR, **PLAIN, **own) for name, own in named.items()}
    assert_agree(answer, GRAPHS, *expected(actors, ROWS))


def test_actors_who_act_alike_each_count():
    rows = [ROWS[0] | {"actor": name} for name in "xyz"]
    actor = brute.Actor(MODELS, PRIOR, **PLAIN)
    answer = simmel.learn(simmel.load(THREE | {"actor": ACTOR}), rows)
    assert_agree(answer, GRAPHS, *expected(dict.fromkeys("xyz", actor), rows))


def test_a_chain_with_a_preventer_a_hidden_cause_and_listed_strengths():
    content = {
        "kind": "theory",
        "variables": ["A", "P", "M", "E"],
        "hidden": ["H"],
        "causes": ["A->M", "M->E", "P->E", "H->M", "H->E"],
        "mechanism": {"strength": 0.7, "leak": 0.2},
        "edges": {"P->E": {"preventive": 1}, "A->M": {"strength": [0.3, 0.9]}},
        "actor": {"can": ["A", "not P"], "wants": "E", "costs": 0.3, "teaches": 0.4, "knowledgeable": 0.8},
    }
    graphs, models = [], []
    for edges, strength in itertools.product(brute.subsets(["AM", "ME", "PE", "HM", "HE"]), (0.3, 0.9)):
        graphs.append({name: [cause for cause, effect in edges if effect == name] for name in "HAPME"})
        strengths = {
            name: {c: strength if c == "A" else 0.7 for c in own if c != "P"} for name, own in graphs[-1].items()
        }
        blocked = {"E": {"P": 0.7}} if "PE" in edges else {}
        models.append({name: brute.noisy_or(own, 0.2, blocked.get(name)) for name, own in strengths.items()})
    prior = dict.fromkeys(range(len(models)), 1 / len(models))
    costs, wants = {("A", 1): 0.3, ("P", 0): 0.3}, {"E": (0.5, 6, lambda w: w["E"])}
    actor = brute.Actor(models, prior, costs, wants, hidden="H", teaches=0.4, knowledgeable=0.8)
    rows = [
        {"A": 1, "P": 0, "M": 1, "E": 1, "do": "A P"},
        {"A": 0, "P": 1, "M": 1, "E": 0, "do": ""},
        {"A": 1, "P": 1, "M": 0, "E": 0, "do": "A"},
    ]
    answer = simmel.learn(simmel.load(content), rows)
    assert_agree(answer, graphs, *expected({"actor": actor}, rows))
    assert "M or H unless P -> E" in answer.structures


def test_teaching_at_depth_three_with_certain_links():
    content = THREE | {"causes": ["A->C", "B->C", "A->B"], "mechanism": {"strength": 1, "leak": 0}}
    traits = {"teaches": 0.8, "deceives": 0.1, "knowledgeable": 0.9, "lesson": 2, "depth": 3}
    graphs, models, prior = brute.noisy_or_theory("ABC", 0.4, 1, 0)
    prior = brute.normalised({h: p for h, p in prior.items() if not graphs[h]["A"] and "C" not in graphs[h]["B"]})
    rows = [{"A": 1, "B": 1, "C": 1, "do": "A"}, {"A": 0, "B": 1, "C": 0, "do": "B"}]
    answer = simmel.learn(simmel.load(content | {"actor": {"can": ["A", "B"], "wants": []} | traits}), rows[:1])
    actor = brute.Actor(models, prior, {("A", 1): 1, ("B", 1): 1}, {}, **traits)
    assert_agree(answer, graphs, *expected({"actor": actor}, rows[:1]))


def test_the_other_queries_average_over_what_was_learned():
    answer = simmel.learn(simmel.load(THREE | {"actor": ACTOR}), ROWS)
    actor = brute.Actor(MODELS, PRIOR, **PLAIN)
    weights = expected({"Ann": actor, "Bo": actor}, ROWS)[0]
    chance = sum(p * brute.chance_of({"C": 1}, actor.outcomes[h, (("A", 1),)]) for h, p in weights.items())
    assert simmel.predict(answer, "C", do={"A": True}).probability == pytest.approx(chance)
    worth = {a: sum(p * actor.utility[("C",), h, a] for h, p in weights.items()) for a in actor.actions}
    assert answer.would_do["C"]["A and not B"] == pytest.approx(brute.softmax(worth, 1.25)[("A", 1), ("B", 0)])
