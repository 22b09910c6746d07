"""Criticality and causal selection, against closed forms."""

import math

import pytest

import simmel
from tests.accounts.building import column, net


class Plain:
    """A model that offers only the protocol that all kinds share."""

    kind, source, target = "plain", None, "E"

    def __init__(self, inner):
        self.inner, self.forecast = inner, inner.forecast

    def situation(self, see, assume):
        inner = self.inner.situation(see, assume)
        return type(
            "Shared", (), {name: getattr(inner, name) for name in ("imagine", "contrast", "causes", "check_causes")}
        )


@pytest.mark.parametrize(
    ("definition", "expected"),
    [
        ("criticality-heuristic", {"A": 1 / 2, "B": 1 / 2, "C": 1}),
        ("criticality-necessity", {"A": 1 - 0.6, "B": 1 - 0.3, "C": 1}),
        ("expected-pivotality", {"A": 0.4 * 0.8 * 0.9, "B": 0.7 * 0.8 * 0.9, "C": 0.72 * 0.9}),
    ],
)
def test_criticality(definition, expected):
    model = net(A=0.3, B=0.6, C=0.8, E={"noisy_or": {"(A or B) and C": 0.9}})
    assert column(simmel.explain(model, "E", definition=definition), "criticality") == pytest.approx(expected)


def test_criticality_with_many_values():
    model = net(A={"p": {"none": 0.5, "some": 0.3, "much": 0.2}}, B=0.5, E="A == 'much' or B")
    assert simmel.explain(model, "E", definition="criticality-necessity")["A"]["criticality"] == pytest.approx(
        1 - 0.5 / 0.7
    )
    with pytest.raises(simmel.SimmelError, match="cannot be a player"):
        simmel.explain(model, "E", candidates="A", definition="criticality-heuristic")
    with pytest.raises(simmel.SimmelError, match="needs a success"):
        simmel.explain(model, "A", candidates="B", definition="criticality-necessity")


@pytest.mark.parametrize("definition", ["criticality-heuristic", "criticality-necessity"])
def test_nobody_is_critical_for_the_impossible(definition):
    row = simmel.explain(net(A=0.5, E="A and not A"), "E", definition=definition)["A"]
    assert (row["criticality"], row["score"]) == (None, 0)


@pytest.mark.parametrize(("rule", "expected"), [("A and B", 1 - 0.3 * 0.4), ("A or B", 0.3)])
def test_necessity_sufficiency_needs_only_the_shared_protocol(rule, expected):
    model, see = Plain(net(A=0.3, B=0.6, E=rule)), {"A": True, "B": True}
    assert simmel.explain(model, see=see, definition="necessity-sufficiency")["A"]["strength"] == pytest.approx(
        expected
    )
    with pytest.raises(simmel.SimmelError, match=r"this plain has not.*necessity-sufficiency"):
        simmel.explain(model, see=see, definition="effect-size")


@pytest.mark.parametrize("method", [None, "sampling"])
def test_sufficiency_of_a_noisy_cause_is_its_power(method):
    model, see = net(A=0.3, E={"noisy_or": {"A": 0.8}, "leak": 0.25}), {"A": True, "E": True}
    answer = simmel.explain(model, "E", see, definition="necessity-sufficiency", method=method, samples=5000)
    for name, expected in (("sufficiency", 0.8), ("necessity", 0.8 * 0.75 / 0.85)):
        assert answer["A"][name] == pytest.approx(expected, abs=4 * answer.standard_errors["A"][name] + 1e-12)


def test_necessity_weighs_other_values_by_their_prior():
    model = net(A={"p": {"low": 0.5, "middle": 0.3, "high": 0.2}}, E="A != 'low'")
    assert simmel.explain(model, "E", {"A": "high"}, definition="necessity-sufficiency")["A"][
        "necessity"
    ] == pytest.approx(5 / 8)


@pytest.mark.parametrize("method", [None, "sampling"])
@pytest.mark.parametrize("stability", [0, 0.7])
def test_effect_size_in_a_disjunction(stability, method):
    a, b = ((1 - stability) * (1 - p) for p in (0.3, 0.6))  # the chances of being absent
    options = {"definition": "effect-size", "stability": stability, "method": method, "samples": 20_000}
    answer = simmel.explain(net(A=0.3, B=0.6, E="A or B"), "E", {"A": 1, "B": 1}, **options)
    error = answer.standard_errors["A"]["effect_size"]
    assert answer["A"]["effect_size"] == pytest.approx(math.sqrt(b * (1 - a) / (1 - a * b)), abs=4 * error + 1e-12)
    assert error < 0.02


def test_a_mere_correlate_has_no_effect_size():
    answer = simmel.explain(net(A=0.5, sign="A", E="A or (sign and false)"), "E", {"A": True}, definition="effect-size")
    assert column(answer, "effect_size") == pytest.approx({"A": 1, "sign": 0})


def test_a_certain_effect_has_no_effect_size():
    answer = simmel.explain(net(A=1, B=1, E="A and B"), "E", definition="effect-size")
    assert answer["A"] == {"effect_size": None, "defined": 0, "score": 0}
    assert "undefined" in str(answer)


def test_sampled_contexts_find_a_rare_cause():
    usual = {f"v{index}": {"p": 0.5} for index in range(14)}
    sign = {"noisy_or": {"ill": 0.9, " and ".join(usual): 1e-3}, "leak": 1e-6}
    net = simmel.load({"kind": "net", "variables": usual | {"ill": {"p": 1e-6}, "sign": sign}})
    answer = simmel.explain(net, "sign", {"sign": True}, ["ill"], definition="hp-modified", samples=200)
    posterior = 0.9e-6 / (0.9e-6 + 1e-6 + 1e-3 / 2**14)
    assert answer["ill"]["cause"] == pytest.approx(posterior, abs=0.12) and answer.to_dict()["effective_samples"] > 199
