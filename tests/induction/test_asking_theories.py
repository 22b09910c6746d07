"""Queries on a theory against the same queries on each of its nets; active learning; files, pictures and bad input."""

import functools
import itertools
import json
import math

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

import simmel
from simmel.cli.app import app
from tests.induction import brute_force as brute

LIGHTS = {"kind": "theory", "variables": ["A", "B", "C"], "mechanism": {"strength": 0.8, "leak": 0.15}}
ROWS = brute.simulated("ABC", 5, 1, missing=0.2)
GRAPHS = brute.graphs(("A", "B", "C"))
WEIGHTS = [brute.likelihood(graph, "ABC", ROWS, 0.8, 0.15) for graph in GRAPHS]


@pytest.fixture(scope="module")
def answer():
    return simmel.learn(simmel.load(LIGHTS), ROWS)


@functools.cache
def nets():
    links = [{name: dict.fromkeys(brute.parents(graph, name), 0.8) for name in "ABC"} for graph in GRAPHS]
    return [
        simmel.load({"kind": "net", "variables": {n: {"noisy_or": own[n], "leak": 0.15} for n in own}}) for own in links
    ]


def averaged(ask, see):
    """Ask each graph's net, and weight it by the data and by what is seen."""
    fits = [simmel.predict(net, see).probability for net in nets()]
    return np.average([ask(net) for net in nets()], weights=np.multiply(WEIGHTS, fits), axis=0)


def aspects(model, target="C", see=None, **options):
    found = simmel.explain(model, target, see, candidates="A", alternatives=["B"], **options)["A"]
    return [found[name] for name in ("difference", "whether", "how", "sufficient", "robust")]


@pytest.mark.parametrize(
    "ask",
    [
        lambda model, **more: simmel.predict(model, "A or B", {"C": True}, **more).probability,
        lambda model, **more: simmel.counterfactual(model, "C", {"C": True}, {"A": False}, **more).probability,
        lambda model, **more: (
            simmel.counterfactual(model, "C", {"C": True}, {"B": {"do": {"A": True}}}, **more).probability
        ),
        lambda model, **more: aspects(model, see={"C": True}, **more),
    ],
)
def test_queries_average_over_nets_that_evidence_reweights(answer, ask):
    expected = averaged(ask, "C")
    assert ask(answer) == pytest.approx(expected, abs=1e-10)
    assert ask(answer, method="sampling", samples=8000) == pytest.approx(expected, abs=0.025)


@pytest.mark.parametrize("form", ["noisy_or", "noisy_and"])
@pytest.mark.parametrize(("target", "value"), [("C", True), ("C", False), ("C and P", True)])
def test_one_graph_explains_as_its_net_does(form, target, value):
    edges = {"A->B": 1, "A->C": 1, "B->C": 1, "A->P": 1, "P->C": {"prior": 1, "strength": 0.6, "preventive": 1}}
    mechanism = {"form": form, "strength": 0.7, "leak": 0.3}
    theory = simmel.load(
        {"kind": "theory", "variables": list("ABPC"), "edge_prior": 0, "edges": edges, "mechanism": mechanism}
    )
    net = simmel.learn(theory).net()
    assert net.content["variables"]["C"] == {form: {"A": 0.7, "B": 0.7}, "leak": 0.3, "preventers": {"P": 0.6}}
    assert aspects(theory, target, {target: value}) == pytest.approx(aspects(net, target, {target: value}))


@pytest.mark.parametrize("mechanism", [{}, {"form": "table"}, {"form": ["noisy_or", "noisy_and"], "preventive": 0.3}])
def test_a_prediction_is_the_ratio_of_two_evidences(mechanism):
    before = simmel.learn(simmel.load(LIGHTS | {"mechanism": mechanism}), brute.simulated("ABC", 6, 2))
    after = simmel.learn(before, [{"A": 1, "B": None, "C": 1, "do": "A"}])
    expected = math.exp(after.log_evidence - before.log_evidence)
    exact, sampled = (
        simmel.predict(before, "C", do={"A": True}, method=m, samples=4000) for m in ("exact", "sampling")
    )
    assert exact.probability == pytest.approx(expected)
    assert abs(sampled.probability - expected) < 4 * sampled.standard_error


def test_information_gain_is_the_expected_fall_in_entropy(answer):
    def entropy(weights):
        return -sum(w / sum(weights) * math.log2(w / sum(weights)) for w in weights)

    options = simmel.probe(answer, most=2).to_dict()["options"]
    assert len(options) == 19 and [one["gain"] for one in options] == pytest.approx(
        sorted((one["gain"] for one in options), reverse=True)
    )
    sampled = simmel.probe(answer, most=2, method="sampling").to_dict()["options"]
    for option in options:
        left = 0
        for row in brute.fillings(option["do"] | {"do": " ".join(option["do"])}, "ABC"):
            after = [
                w * brute.likelihood(graph, "ABC", [row], 0.8, 0.15) for graph, w in zip(GRAPHS, WEIGHTS, strict=True)
            ]
            left += sum(after) / sum(WEIGHTS) * entropy(after)
        assert option["gain"] == pytest.approx(entropy(WEIGHTS) - left, abs=1e-10)
        (drawn,) = (one for one in sampled if one["do"] == option["do"])
        assert abs(drawn["gain"] - option["gain"]) < 4 * drawn["standard_error"]


def test_a_test_that_must_tell_two_theories_apart_is_worth_a_bit():
    rivals = {"forwards": {"edges": {"A->B": 1}}, "backwards": {"edges": {"B->A": 1}}}
    theory = simmel.load(LIGHTS | {"edge_prior": 0, "mechanism": {"strength": 1, "leak": 0}, "rivals": rivals})
    found = simmel.probe(theory, "theories")
    assert found.best == {"A": True} and [round(gain.bits, 9) for gain in found.gains[:3]] == [1, 1, 0]


def test_one_diagnostic_case_settles_an_edge():
    edges = simmel.learn(simmel.example("chest-pain")).edges
    for symptom, leak in (("troponin", 0.001), ("chest_pain", 0.3)):
        odds = 0.3 / 0.7 * (1 - 0.1 * (1 - leak)) / leak
        assert edges[f"infarction->{symptom}"] == pytest.approx(odds / (1 + odds))


def test_a_curve_runs_from_the_prior_to_the_answer(answer):
    curve = answer.curve().to_dict()
    assert curve["trials"] == list(range(6))
    for step, rows in ((0, []), (2, ROWS[:2]), (5, ROWS)):
        assert {edge: p[step] for edge, p in curve["edges"].items()} == simmel.learn(simmel.load(LIGHTS), rows).edges


@pytest.mark.parametrize("suffix", [".toml", ".json"])
def test_saving_keeps_the_theory_and_its_data(answer, tmp_path, suffix):
    for model in (answer, simmel.learn(simmel.example("blickets")).system("first")):
        simmel.save(model, path := tmp_path / f"learned{suffix}")
        assert simmel.learn(simmel.load(path)).edges == pytest.approx(model.edges)


def test_a_saved_answer_keeps_how_it_was_drawn(tmp_path):
    drawn = simmel.learn(simmel.load(LIGHTS), brute.simulated("ABC", 5, 1), seed=7, samples=200, method="mcmc")
    simmel.save(drawn, path := tmp_path / "learned.toml")
    assert simmel.load(path).learned.to_dict() == drawn.to_dict()
    assert "learned_with" not in simmel.learn(simmel.load(path)).saved()


def test_chains_that_disagree_are_an_error_or_warn_in_every_answer(monkeypatch):
    monkeypatch.setattr("simmel.induction.structures.convergence.MOST_R_HAT", 1 + 1e-9)
    monkeypatch.setattr("simmel.induction.structures.walks._LONGEST", 1000)
    with pytest.raises(simmel.SimmelError, match=r"did not converge.*fixed-mcmc"):
        simmel.learn(simmel.load(LIGHTS), brute.simulated("ABC", 5, 1), method="mcmc")
    drawn = simmel.learn(simmel.load(LIGHTS), brute.simulated("ABC", 5, 1), method="fixed-mcmc", samples=500)
    assert drawn.to_dict()["samples"] == 512
    assert not drawn.to_dict()["diagnostics"]["converged"]
    for report in (drawn, simmel.predict(drawn, "C"), simmel.probe(drawn)):
        assert "did not converge" in report.to_dict()["warning"]


def test_the_command_line(answer, tmp_path):
    def run(*words):
        return json.loads(CliRunner().invoke(app, [*map(str, words), "--json"], catch_exceptions=False).stdout)

    simmel.save(simmel.load(LIGHTS), theory := tmp_path / "lights.toml")
    pd.DataFrame(ROWS).to_csv(data := tmp_path / "trials.csv", index=False)
    assert run("learn", theory, data, "--out", saved := tmp_path / "learned.toml") == answer.to_dict()
    assert run("learn", theory, "--data", data) == answer.to_dict()
    with pytest.raises(simmel.SimmelError, match="give one table"):
        run("learn", theory, data, "--data", data)
    assert run("predict", saved, "--target", "C")["distribution"] == simmel.predict(answer, "C").distribution
    assert run("probe", theory, data)["best"] == simmel.probe(answer).best
    assert list(run("learn", theory, data, "--rival", theory)["theories"].values()) == pytest.approx([0.5, 0.5])


def test_pictures_say_what_the_answer_does(answer):
    def texts(report):
        figure = report.plot()
        figure.canvas.draw()
        return {text.get_text() for text in figure.findobj(lambda artist: hasattr(artist, "get_text"))}

    machines, names = simmel.learn(simmel.example("blickets")), [f"v{index}" for index in range(14)]
    assert {f"{p:.2f}" for p in answer.edges.values() if p >= 0.05} <= texts(answer)
    assert {"all_together", "first", "each system alone"} <= texts(machines.curve())
    assert {"cause", "v13"} <= texts(simmel.learn(simmel.load(LIGHTS | {"variables": names, "structure": "tree"})))


@pytest.mark.parametrize(
    ("content", "rows", "message"),
    [
        ({"variables": [f"v{index}" for index in range(51)]}, [], "from 1 to 50"),
        ({"variables": ["A", "a"]}, [], "listed twice"),
        ({"edges": {"A->D": 1}}, [], "edges.A->D: unknown variable or type 'D'"),
        ({"edges": dict.fromkeys(map("->".join, itertools.pairwise("ABCA")), 1)}, [], "form a cycle"),
        ({"edges": {"B->A": 0.5}, "order": ["A", "B"]}, [], "B comes after A"),
        ({"mechanism": {"form": "noisy-or"}}, [], "did you mean 'noisy_or'"),
        ({"mechanism": {"form": "table", "leak": 0.1}}, [], "leak: has no use"),
        ({"learned_with": {"seed": -1}}, [], "learned_with: seed"),
        ({"learned_with": 3}, [], "learned_with: must be a table"),
        ({"shared": "leak"}, [], "no leak is uncertain"),
        ({"structure": "chain", "causes": ["A->*"]}, [], "no graph has that form"),
        ({"rivals": {"one": {}, "two": {"variables": ["A", "B"]}}}, [], "rivals.two: variables"),
        ({}, [{"A": 1, "B": 0, "C": 1}, {"A": 1, "B": 0, "C": 1, "Q": 1}], "row 1: unknown column 'Q'"),
        ({}, [{"A": 1, "B": 0}], "needs one column 'C'"),
        ({}, [{"A": 1, "B": 0, "C": 1, "do": "D"}], "do: unknown variable 'D'"),
        ({}, [{"A": None, "B": 0, "C": 1, "do": "A"}], "do sets A, but its value is missing"),
        ({"mechanism": {"strength": 1, "leak": 0}}, [{"A": 1, "B": 0, "C": 0}], "impossible under every model"),
        ({"mechanism": {"strength": 1, "leak": 0}}, [{"A": 1, "B": None, "C": 0}], "impossible under every model"),
    ],
)
def test_bad_input(content, rows, message):
    with pytest.raises(simmel.SimmelError, match=message):
        simmel.learn(simmel.load(LIGHTS | content), rows)


def test_an_empty_frame_leaves_the_prior():
    assert simmel.learn(simmel.load(LIGHTS), pd.DataFrame([]))["A->B"] == pytest.approx(8 / 25)


def test_a_table_does_not_settle_counterfactuals():
    theory = simmel.load(LIGHTS | {"mechanism": {"form": "table"}})
    with pytest.raises(simmel.NotIdentifiedError):
        simmel.counterfactual(theory, "C", {"C": True}, {"A": False})
    assert simmel.counterfactual(theory, "C", {"C": True, "A": False}, {"A": False}, assume="ordered").probability == 1
