import itertools

import numpy as np
import pytest

import simmel

NAMES = "ABCD"
PAIRS = list(itertools.permutations(NAMES, 2))


def theory(**keys):
    return simmel.load({"kind": "theory", "variables": list(NAMES), "mechanism": {"strength": 0.9, "leak": 0.1}} | keys)


def trials(seed, count):
    rng = np.random.default_rng(seed)
    rows = [{name: [0, 1, 1, None][rng.integers(4)] for name in NAMES} for _ in range(count)]
    return [row | {"do": " ".join(n for n in NAMES if row[n] is not None and rng.random() < 0.3)} for row in rows]


def connected(graph):
    reached = {"A"}
    for _ in NAMES:
        reached |= {end for edge in graph if reached & set(edge) for end in edge}
    return len(reached) == len(NAMES)


def fits(graph, structure):
    causes, effects = ({edge[end] for edge in graph} for end in (0, 1))
    return {"any": True, "tree": len(effects) == 3, "chain": len(effects) == len(causes) == 3}[structure]


@pytest.mark.parametrize("structure", ["any", "tree", "chain"])
@pytest.mark.parametrize("count", [0, 1, 3, 6, 40])
def test_counting_failures_equals_a_search_of_every_structure(structure, count):
    rows = trials(count, count)
    failures = {(c, e): sum(r[c] == 1 and r[e] == 0 and e not in r["do"] for r in rows) for c, e in PAIRS}
    graphs = [g for g in itertools.combinations(PAIRS, 3) if connected(g) and fits(g, structure)]
    scores = {g: sum(map(failures.get, g)) for g in graphs if ("A", "B") in g and ("C", "D") not in g}
    best = [graph for graph, score in scores.items() if score == min(scores.values())]
    found = simmel.learn(theory(structure=structure, edges={"A->B": 1, "C->D": 0}), rows, method="failures").to_dict()
    assert found["failures"] == {"->".join(edge): value for edge, value in failures.items()}
    assert found["edges"] == pytest.approx({"->".join(e): np.mean([e in g for g in best]) for e in PAIRS}, abs=1e-9)


def test_a_preventer_fails_when_its_effect_comes():
    rows = [{"A": 1, "B": 1}] * 2 + [{"A": 1, "B": 0}] * 5
    known = simmel.load({"kind": "theory", "variables": ["A", "B"], "mechanism": {"form": "preventive"}})
    assert simmel.learn(known, rows, method="failures").to_dict()["failures"]["A->B"] == 2


@pytest.mark.parametrize(("uptake", "revision"), [(1, 0), (1, 1), (0.7, 0.4)])
def test_local_computations_equal_a_learner_who_goes_trial_by_trial(uptake, revision):
    rows, held = trials(1, 30), dict.fromkeys(PAIRS, 0.0)
    for row, (cause, effect) in itertools.product(rows, PAIRS):
        cued = cause in row["do"] or (cause, effect) == ("A", "B")
        if (
            cued
            and row[cause]
            and row[effect] is not None
            and effect not in row["do"]
            and (cause, effect) != ("B", "A")
        ):
            was = held[cause, effect]
            held[cause, effect] = was + (1 - was) * uptake if row[effect] else was * (1 - revision)
    ordered = theory(order=["A", "B"], parameters={"uptake": uptake, "revision": revision})
    assert simmel.learn(ordered, rows, method="local").edges == pytest.approx({"->".join(e): held[e] for e in PAIRS})


def test_local_computations_add_a_shortcut_to_a_chain_where_the_posterior_does_not():
    rows = [dict(zip(NAMES, on, strict=True), do=n) for n, on in (("A", (1, 1, 1, 0)), ("B", (0, 1, 1, 0)))] * 3
    sparse = theory(edge_prior=0.2)
    local, posterior = simmel.learn(sparse, rows, method="local"), simmel.learn(sparse, rows)
    assert list(local.edges) == list(posterior.edges)
    assert [edge for edge, p in local.edges.items() if p] == ["A->B", "A->C", "B->C"]
    assert posterior["A->C"] < 0.5


def test_what_a_heuristic_cannot_use_is_said():
    said = str(simmel.learn(theory(structure="chain"), [dict.fromkeys(NAMES, 1)], method="local"))
    assert "does not keep to structure" in said
    assert "No row has an intervention" in said
    with pytest.raises(simmel.SimmelError, match=r"parameters\.revision"):
        simmel.learn(theory(parameters={"revision": 2}), [], method="local")
    with pytest.raises(simmel.SimmelError, match="method"):
        simmel.predict(theory(), "A", method="local")
