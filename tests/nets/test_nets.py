"""Nets whose answers are known in closed form."""

import math
import pickle

import numpy as np
import pytest
from pytest import approx
from scipy import stats

import simmel


def net(**variables):
    return simmel.load({"kind": "net", "variables": variables})


def coins(count, p):
    return {f"c{index}": {"p": p} for index in range(count)}


def test_noisy_or_stays_factored():
    model = net(**coins(200, 0.01), E={"noisy_or": dict.fromkeys(coins(200, 0), 0.5), "leak": 0.01})
    effect, others = 1 - 0.99 * 0.995**200, 1 - 0.99 * 0.995**199
    posterior = simmel.infer(model, see={"E": True}).posterior
    assert [row["true"] for row in posterior.values()] == approx([0.01 * (0.5 + 0.5 * others) / effect] * 200)
    answer = simmel.counterfactual(model, "E", see={"E": True}, remove="c0")
    assert (answer.probability, answer.to_dict()["method"]) == (approx(others / effect), "exact")
    assert simmel.explain(model, "E", {"E": True, "c0": True}, "c0")["c0"]["difference"] == approx(
        0.5 / (0.5 + 0.5 * others)
    )


@pytest.mark.parametrize("text", ["sum({}) >= 30", "{} >= 30"])
def test_a_long_equation_stays_factored(text):
    joined = (", " if text.startswith("sum") else " + ").join(coins(60, 0))
    model = net(**coins(60, 0.45), win={"equals": text.format(joined)})
    assert simmel.predict(model, "win").probability == approx(stats.binom.sf(29, 60, 0.45))
    assert simmel.predict(model, " or ".join(coins(11, 0))).probability == approx(1 - 0.55**11)


def test_evidence_too_lopsided_for_floats_can_still_be_overruled():
    signs = {f"s{index}": {"parents": ["H"], "table": [0.9, 0.001]} for index in range(400)}
    model = net(H={"p": 0.5}, proof={"equals": "H"}, after={"parents": ["H"], "table": [0.1, 0.7]}, **signs)
    assert simmel.predict(model, "after", see=dict.fromkeys([*signs, "proof"], True)).probability == approx(0.7)


def test_every_marginal_of_a_long_chain():
    links = {f"x{index}": {"parents": [f"x{index - 1}"], "table": [0.001, 0.999]} for index in range(1, 3000)}
    posterior = simmel.infer(net(x0={"p": 0.5}, **links), see={"x2999": True}).posterior
    assert [posterior[f"x{index}"]["true"] for index in range(2999)] == approx(
        0.5 + 0.5 * 0.998 ** np.arange(2999, 0, -1)
    )


def dense_net():
    """A clique of 40 coins, tied by a weak sign for each pair."""
    pairs = [(f"c{a}", f"c{b}") for a in range(40) for b in range(a)]
    signs = {f"{a}{b}": {"parents": [a, b], "table": [[0.5, 0.5], [0.51, 0.51]]} for a, b in pairs}
    return net(**coins(40, 0.5), **signs), dict.fromkeys(signs, True)


def test_a_query_too_big_to_be_exact_is_sampled_with_its_error():
    model, see = dense_net()
    answer = simmel.predict(model, "c39", see, samples=4000)
    assert answer.to_dict()["method"] == "likelihood weighting"
    assert 0 < answer.standard_error < 0.02
    assert answer.probability == approx(1.02**39 / (1 + 1.02**39), abs=4 * answer.standard_error)
    with pytest.raises(simmel.SimmelError, match="too big"):
        simmel.predict(model, "c39", see, method="exact")


def scores(model, see, **options):
    return {name: round(row["score"]) for name, row in simmel.explain(model, "E", see, **options).causes.items()}


def test_both_overdetermining_causes_count_however_far_upstream():
    for effect in ({"equals": "A or B"}, {"noisy_or": {"A": 1, "B": 1}}, {"equals": "M"}):
        model = net(A={"p": 0.5}, B={"p": 0.5}, M={"equals": "A or B"}, Z={"p": 0.5}, E=effect)
        why = simmel.explain(model, "E", {"A": True, "B": True, "Z": True}, alternatives=["A", "B"])
        assert why["A"] == why["B"]
        assert [why["A"][aspect] for aspect in ("difference", "whether", "how", "sufficient")] == [1, 0, 1, 1]
        assert why["Z"]["score"] == why["Z"]["how"] == 0


def test_a_preempted_or_absent_cause_does_not_count():
    model = net(A={"p": 0.5}, B={"p": 0.5}, backup={"equals": "B and not A"}, E={"equals": "A or backup"})
    options = {"candidates": ["A", "B"], "alternatives": ["A", "B"]}
    assert scores(model, {"A": True, "B": True}, **options) == {"A": 65, "B": 0}
    assert scores(model, {"A": False, "B": True}, **options) == {"A": 0, "B": 100}


def test_a_cause_makes_a_difference_as_often_as_its_link_worked():
    model = net(A={"p": 0.5}, P={"p": 0.5}, E={"noisy_or": {"A": 0.6}, "leak": 0.3, "preventers": {"P": 0.9}})
    assert simmel.explain(model, "E", {"A": True, "P": False, "E": True})["A"]["difference"] == approx(0.6 / 0.72)
    why = simmel.explain(model, "E", {"A": True, "P": True, "E": False})
    assert (why.verb, why["P"]["whether"]) == ("prevented", approx(0.72 * 0.9 / (1 - 0.72 * 0.1)))
    assert why["A"]["difference"] == 0


def test_named_states_and_expressions():
    model = net(
        weather={"p": {"sun": 0.5, "rain": 0.3, "snow": 0.2}},
        hose={"states": ["on", "off"], "p": [0.1, 0.9]},
        wet={"states": ["yes", "no"], "noisy_or": {"weather != 'sun'": 0.8, "hose": 1}},
        mood={
            "parents": ["weather", "wet"],
            "states": ["glad", "sad"],
            "absent": "sad",
            "table": np.full((3, 2, 2), 0.5),
        },
        coat={"equals": "'thick' if weather == 'snow' else 'thin'"},
    )
    assert simmel.predict(model, "wet").distribution == approx({"yes": 1 - 0.6 * 0.9, "no": 0.6 * 0.9})
    assert simmel.predict(model, "wet", remove="hose", see={"weather in ['rain', 'snow']": True})["yes"] == approx(0.8)
    assert simmel.predict(model, "coat").distribution == approx({"thick": 0.2, "thin": 0.8})
    assert simmel.predict(model, "mood", remove="mood")["sad"] == 1
    with pytest.raises(simmel.SimmelError, match="did you mean 'rain'"):
        simmel.predict(model, "weather == 'rian'")
    with pytest.raises(simmel.SimmelError, match="weather has no absent state"):
        simmel.predict(model, "wet", remove="weather")


def test_a_numeric_target_has_a_mean():
    model = net(die={"states": [1, 2, 3], "p": ["1/3"] * 3}, A={"p": 0.5})
    assert (simmel.predict(model, "die + A").mean, simmel.predict(model, "die").sd) == approx((2.5, math.sqrt(2 / 3)))
    assert simmel.predict(model, "die + A", see={"A": [True, False]}).to_dict()["mean"] == approx([3, 2])


def test_parameters_can_be_set_in_either_world():
    variables = {"A": {"p": 1}, "E": {"noisy_or": {"A": "power"}}}
    model = simmel.load({"kind": "net", "parameters": {"power": 0.8}, "variables": variables})
    assert simmel.predict(model, "E", do={"power": 0.2}).probability == approx(0.2)
    assert simmel.counterfactual(model, "E", {"E": True}, {"power": 0.2}).probability == approx(0.25)


def test_an_impossible_row_is_named():
    model = net(A={"p": 0.5}, B={"equals": "A"}, C={"p": 0.5})
    with pytest.raises(simmel.SimmelError, match="row 3: see: A=true, B=false is impossible"):
        simmel.predict(model, "C", see={"A": [True, True, True, False], "B": [True, True, False, True]})


def test_infer_takes_rows_and_refuses_what_makes_no_sense():
    model = net(A={"p": 0.5}, B={"noisy_or": {"A": 0.5}})
    answer = simmel.infer(model, see={"B": [True, False]})
    assert answer.to_dict()["posterior"]["A"]["true"] == approx([1, 1 / 3])
    assert "row 2" in str(answer)
    with pytest.raises(simmel.SimmelError, match="path"):
        simmel.infer(model, path=["left"])
    with pytest.raises(simmel.SimmelError, match="counterfactual, explain or plan"):
        simmel.almost(model, "B", quantity="A")


def test_a_refusal_keeps_its_details_across_processes():
    model = net(X={"p": 0.5}, Y={"parents": ["X"], "table": [0.3, 0.8]})
    with pytest.raises(simmel.NotIdentifiedError) as refusal:
        simmel.counterfactual(model, "Y", {"X": True, "Y": True}, {"X": False})
    restored = pickle.loads(pickle.dumps(refusal.value))
    assert (str(restored), restored.bounds) == (str(refusal.value), refusal.value.bounds)


def test_a_sampled_net_finds_a_rare_cause():
    signs = {f"sign{index}": {"noisy_or": {"ill": 0.9}, "leak": 0.01} for index in range(3)}
    net = simmel.load({"kind": "net", "variables": {"ill": {"p": 1e-6}} | signs})
    answer = simmel.predict(net, "ill", dict.fromkeys(signs, True), method="sampling")
    assert answer.probability == pytest.approx(0.901**3 / (0.901**3 + 1), abs=4 * answer.standard_error)
    assert answer.standard_error < 0.03
