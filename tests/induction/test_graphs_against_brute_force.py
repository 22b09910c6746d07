"""What `learn` calls exact equals a sum over all graphs in plain Python, and what it samples is within its errors."""

import functools
import itertools
import math

import numpy as np
import pytest

import simmel
from tests.induction import brute_force as brute

FIXED = {"form": "noisy_or", "strength": 0.8, "leak": 0.15}


def theory(names, **more):
    return simmel.load({"kind": "theory", "variables": list(names), "mechanism": FIXED} | more)


def fixed_fit(names, rows, strength=0.8, leak=0.15, form="or"):
    return lambda graph: brute.likelihood(graph, names, rows, strength, leak, form)


def assert_exact(answer, expected):
    facts = answer.to_dict()
    assert (facts["method"], facts["standard_error"], facts["samples"]) == ("exact", 0, 0)
    assert facts["edges"] == pytest.approx(expected[0], abs=1e-10)
    assert answer.log_evidence == pytest.approx(math.log(expected[1]), abs=1e-9)


def assert_within_errors(answer, edges, method, most):
    facts = answer.to_dict()
    assert facts.get("diagnostics", {}).get("converged", True)
    assert facts["method"] == method and 0 < facts["standard_error"] < most
    for edge, chance in edges.items():
        assert abs(facts["edges"][edge] - chance) <= 4.5 * facts["standard_errors"][edge] + 1e-3


def uniform_rule(count):
    nodes, weights = np.polynomial.legendre.leggauss(count)
    return list(zip((nodes + 1) / 2, weights / 2, strict=True))


@pytest.mark.parametrize("missing", [0, 0.3])
@pytest.mark.parametrize("names", ["A", "AB", "ABC", "ABCD"])
@pytest.mark.parametrize(
    ("form", "plain", "sign"), [("noisy_or", "or", 1), ("necessary", "and", 1), ("preventive", "or", -1)]
)
def test_fixed_mechanisms(names, missing, form, plain, sign):
    rows = brute.simulated(names, 7, 1, missing)
    answer = simmel.learn(theory(names, edge_prior=0.3, mechanism=FIXED | {"form": form}), rows)
    assert_exact(answer, brute.posterior(names, brute.independent(0.3), fixed_fit(names, rows, 0.8 * sign, form=plain)))


@pytest.mark.parametrize("gap", [1, None])
def test_five_variables(gap):
    rows = [dict(A=1, B=1, C=gap, D=0, E=1, do="A"), dict(A=0, B=0, C=1, D=1, E=1, do="C E")]  # noqa: C408
    assert len(brute.graphs(tuple("ABCDE"))) == 29_281
    assert_exact(simmel.learn(theory("ABCDE"), rows), brute.posterior("ABCDE", lambda _: 1, fixed_fit("ABCDE", rows)))


def is_tree(graph):
    return sorted(len(brute.parents(graph, name)) for name in "ABCD") == [0, 1, 1, 1]


PRIORS = [
    ({"structure": "tree"}, is_tree),
    ({"structure": "chain"}, lambda graph: is_tree(graph) and len({cause for cause, _ in graph}) == 3),
    ({"max_parents": 1}, lambda graph: all(len(brute.parents(graph, name)) < 2 for name in "ABCD")),
    ({"order": ["A", "B", "C", "D"]}, lambda graph: all(cause < effect for cause, effect in graph)),
    ({"order": [["A", "B"], "C"]}, lambda graph: not graph & {("C", "A"), ("C", "B")}),
    (
        {"edges": {"A->B": 1, "C->D": 0, "*->A": 0.2}},
        lambda graph: (("A", "B") in graph) * (("C", "D") not in graph) * 0.25 ** len(brute.parents(graph, "A")),
    ),
    (
        {"variables": {"x": ["A", "B"], "y": ["C", "D"]}, "causes": ["x->y", "y->y"], "edges": {"y->y": 0.75}},
        lambda graph: math.prod((effect in "CD") * (3 if cause in "CD" else 1) for cause, effect in graph),
    ),
]


@pytest.mark.parametrize("missing", [0, 0.2])
@pytest.mark.parametrize(("content", "prior"), PRIORS)
def test_priors_over_graphs(content, prior, missing):
    rows = brute.simulated("ABCD", 6, 2, missing)
    assert_exact(simmel.learn(theory("ABCD", **content), rows), brute.posterior("ABCD", prior, fixed_fit("ABCD", rows)))


MECHANISMS = [
    ({"form": "table"}, brute.table_score(lambda k: 1 / 2 ** (k + 1))),
    ({"form": "table", "sample_size": 6}, brute.table_score(lambda k: 6 / 2 ** (k + 1))),
    ({"form": "table", "score": "k2"}, brute.table_score(lambda k: 1)),
    (
        FIXED | {"form": {"sufficient": 3, "necessary": 1}},
        brute.listed_score([(0.8, 1)], [(0.15, 1)], [("or", 0.75), ("and", 0.25)]),
    ),
    (
        {"form": ["noisy_or", "noisy_and"], "strength": [0.4, 1], "leak": [0.1, 0.5], "preventive": 0.2},
        brute.listed_score(
            [(0.4, 0.4), (1, 0.4), (-0.4, 0.1), (-1, 0.1)], [(0.1, 0.5), (0.5, 0.5)], [("or", 0.5), ("and", 0.5)]
        ),
    ),
    ({}, brute.listed_score(uniform_rule(3), uniform_rule(3))),
    (
        {"strength": {"beta": [2, 1]}, "leak": 0.1},
        brute.listed_score([(s, 2 * s * w) for s, w in uniform_rule(4)], [(0.1, 1)]),
    ),
]


@pytest.mark.parametrize("has_gaps", [False, True])
@pytest.mark.parametrize(("mechanism", "score"), MECHANISMS)
def test_uncertain_mechanisms(mechanism, score, has_gaps):
    rows = brute.simulated("ABC", 3, 3) + [{"A": 1, "B": None if has_gaps else 0, "C": 1, "do": "A"}] * 2
    expected = brute.posterior("ABC", lambda _: 1, lambda graph: brute.by_family(graph, "ABC", rows, score))
    assert_exact(simmel.learn(theory("ABC", mechanism=mechanism), rows), expected)


def test_a_strength_has_its_beta_posterior():
    rows = [{"A": 1, "B": int(trial < 7), "do": "A"} for trial in range(10)]
    answer = simmel.learn(theory("AB", mechanism={"leak": 0}), rows)
    assert answer.to_dict()["strengths"] == {"A->B": pytest.approx({"mean": 8 / 12, "sd": math.sqrt(32 / 144 / 13)})}
    assert simmel.predict(answer, "B", do={"A": True}).probability == pytest.approx(8 / 12)


def test_a_hidden_cause():
    rows = [
        {name: row[name] for name in "ABC"} for row in brute.simulated("HABC", 8, 4, intervened=0, edges=["HA", "HB"])
    ]
    expected = brute.posterior("ABCH", lambda graph: not brute.parents(graph, "H"), fixed_fit("ABCH", rows))
    assert_exact(simmel.learn(theory("ABC", hidden="H"), rows), expected)


@pytest.mark.parametrize("missing", [0, 0.3])
def test_a_shared_strength(missing):
    rows = brute.simulated("ABC", 6, 5, missing)

    def fit(graph, power=0):
        return sum(w * s**power * brute.likelihood(graph, "ABC", rows, s, 0.15) for s, w in uniform_rule(12))

    answer = simmel.learn(theory("ABC", mechanism={"leak": 0.15}, shared="strength"), rows)
    assert_exact(answer, expected := brute.posterior("ABC", lambda _: 1, fit))
    mean = brute.posterior("ABC", lambda _: 1, functools.partial(fit, power=1))[1] / expected[1]
    assert answer.shared["strength"]["mean"] == pytest.approx(mean)


def test_rivals_and_transfer():
    systems = {name: brute.simulated("ABCD", 4, seed, 0.1 * seed) for seed, name in enumerate(["one", "two"])}
    rivals = {"tree": {"structure": "tree", "prior": 3}, "free": {"edge_prior": [0.2, 0.6]}}
    options = [
        ("tree", 0.75, is_tree),
        ("free", 0.125, brute.independent(0.2)),
        ("free", 0.125, brute.independent(0.6)),
    ]
    fits = [
        {s: brute.posterior("ABCD", prior, fixed_fit("ABCD", rows)) for s, rows in systems.items()}
        for *_, prior in options
    ]
    weights = [p * own["one"][1] * own["two"][1] for (_, p, _), own in zip(options, fits, strict=True)]
    rows = [row | {"system": name} for name, own in systems.items() for row in own]
    answer = simmel.learn(theory("ABCD", rivals=rivals), rows)
    assert answer.theories["tree"] == pytest.approx(weights[0] / sum(weights))
    for system in systems:
        edges = {e: np.average([own[system][0][e] for own in fits], weights=weights) for e in answer.edges}
        assert_exact(answer.system(system), (edges, sum(weights)))
    in_two_steps = simmel.learn(simmel.learn(theory("ABCD", rivals=rivals), rows[:6]), brute_rows(rows[6:]))
    assert in_two_steps.to_dict() == answer.to_dict()


def brute_rows(rows):
    return [{key: value for key, value in row.items() if key != "system"} for row in rows]


def test_rivals_may_differ_in_hidden_causes_and_in_order():
    rows = [{"A": 1, "B": 1, "do": ""}] * 3 + [{"A": 1, "B": 0, "do": "A"}, {"A": 0, "B": 1, "do": "B"}]
    answer = simmel.learn({"hidden": theory("BA", hidden="H", causes=["H->A", "H->B"]), "direct": theory("AB")}, rows)
    direct = brute.posterior("AB", lambda _: 1, fixed_fit("AB", rows))
    hidden = brute.posterior("ABH", lambda graph: all(cause == "H" for cause, _ in graph), fixed_fit("ABH", rows))
    share = hidden[1] / (hidden[1] + direct[1])
    edges = {edge: share * p + (1 - share) * direct[0].get(edge, 0) for edge, p in hidden[0].items()}
    assert_exact(answer, (edges, (hidden[1] + direct[1]) / 2))
    more = simmel.learn(answer, [{"A": 1, "B": 1, "do": "A"}])
    predicted = simmel.predict(answer, "B", do={"A": True}).probability
    assert predicted == pytest.approx(math.exp(more.log_evidence - answer.log_evidence))


def test_a_time_order_is_exact_past_sixteen_variables():
    names = [f"v{index:02}" for index in range(20)]
    rows = brute.simulated(names, 30, 6)
    answer = simmel.learn(theory(names, order=names, max_parents=2), rows)
    score, sets = (
        brute.listed_score([(0.8, 1)], [(0.15, 1)]),
        [s for k in range(3) for s in itertools.combinations(names[:-1], k)],
    )
    weights = [score("v19", causes, rows) for causes in sets]
    assert answer.to_dict()["method"] == "exact"
    assert answer["v18->v19"] == pytest.approx(np.average(["v18" in causes for causes in sets], weights=weights))


def test_sampled_integrals_agree_with_exact_ones(monkeypatch):
    model, rows = theory("ABC", mechanism={}), brute.simulated("ABC", 40, 7)
    expected = simmel.learn(model, rows)
    monkeypatch.setattr("simmel.induction.graphs.mechanisms._MOST_CELLS", 0)
    answer = simmel.learn(model, rows)
    assert_within_errors(answer, expected.edges, "importance sampling", 0.02)
    assert answer.log_evidence == pytest.approx(expected.log_evidence, abs=0.05)
    assert answer.mechanisms()["leaks"]["B"] == pytest.approx(expected.mechanisms()["leaks"]["B"], abs=0.01)


def test_integrals_over_whole_graphs_agree_with_exact_ones(monkeypatch):
    model, rows = theory("ABC", mechanism={}), [*brute.simulated("ABC", 15, 8), {"A": None, "B": 1, "C": None}]
    expected = simmel.learn(model, rows)
    monkeypatch.setattr("simmel.induction.graphs.routes._FILLING_WORK", 0)
    answer = simmel.learn(model, rows)
    assert_within_errors(answer, expected.edges, "importance sampling", 0.02)
    assert answer.log_evidence == pytest.approx(expected.log_evidence, abs=0.05)


def test_sampled_shared_values_agree_with_exact_ones(monkeypatch):
    model, rows = theory("AB", mechanism={"leak": 0.2}, shared="strength"), brute.simulated("AB", 20, 9)
    expected = simmel.learn(model, rows)
    monkeypatch.setattr("simmel.induction.graphs.hierarchy._MOST_NODES", 0)
    answer = simmel.learn(model, rows, samples=300)
    assert_within_errors(answer, expected.edges, "importance sampling", 0.05)
    assert answer.shared["strength"] == pytest.approx(expected.shared["strength"], abs=0.04)


def test_mcmc_agrees_with_exact_on_ten_variables():
    names = "ABCDEFGHIJ"
    model, rows = theory(names, edge_prior=0.2), brute.simulated(names, 80, 10)
    expected, answer = simmel.learn(model, rows), simmel.learn(model, rows, method="mcmc", workers=1)
    assert expected.to_dict()["method"] == "exact" and answer.to_dict()["diagnostics"]["r_hat"] <= 1.05
    assert_within_errors(answer, expected.edges, "mcmc", 0.011)


@pytest.mark.parametrize(
    "content",
    [
        {},
        {"mechanism": FIXED | {"strength": 1}},
        {"mechanism": {"form": "table"}},
        {"mechanism": {"leak": [0.1, 0.3], "preventive": 0.3}, "shared": "leak"},
    ],
)
def test_mcmc_over_missing_values_agrees_with_exact(content):
    model, rows = theory("ABC", **content), [*brute.simulated("ABC", 8, 11), {"A": None, "B": 1, "C": None}]
    answer = simmel.learn(model, rows, method="mcmc", samples=100, workers=1)
    assert_within_errors(answer, simmel.learn(model, rows).edges, "mcmc", 0.026)


@pytest.mark.parametrize(
    ("count", "form", "most"), [(40, "noisy_and", 0.011), (40, "noisy_or", 0.011), (400, "noisy_or", 0.025)]
)
def test_drawn_missing_values_agree_with_exact(count, form, most):
    """A hundred gaps in each column make for a long run, which may settle for the larger error."""
    model = theory("ABCD", edge_prior=0.3, mechanism={"form": form, "strength": 0.3, "leak": 0.35})
    rows = brute.simulated("ABCD", count, 12, missing=0.25, intervened=0.1, strength=0.15, leak=0.35)
    answer = simmel.learn(model, rows, method="mcmc", workers=1)
    assert_within_errors(answer, simmel.learn(model, rows).edges, "mcmc", most)


def test_mcmc_turns_edges_round_with_their_strengths():
    """With so many rows, the numbers that suit one direction rule the other out. The reference integrates by graph."""
    model = theory("ABC", mechanism={"strength": {"beta": [2, 1]}}, edges={"B->C": {"strength": 0.6}})
    rows = brute.simulated("ABC", 400, 5, missing=0.1, intervened=0, strength=0.6)
    expected, answer = (
        simmel.learn(model, rows, samples=200),
        simmel.learn(model, rows, method="fixed-mcmc", samples=500),
    )
    assert expected.to_dict()["method"] == "importance sampling" and 0.2 < expected["A->B"] < 0.8
    assert_within_errors(answer, expected.edges, "mcmc", 0.04)


def test_a_chain_of_twelve_is_found_through_missing_values():
    names = "ABCDEFGHIJKL"
    answer = simmel.learn(theory(names), brute.simulated(names, 400, 13, missing=0.1, leak=0.15), workers=1)
    assert {edge for edge, p in answer.edges.items() if p > 0.5} == set(map("->".join, itertools.pairwise(names)))
    assert answer.to_dict()["diagnostics"]["converged"]
