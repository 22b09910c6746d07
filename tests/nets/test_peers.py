"""Cases that pyAgrum or pgmpy get wrong. Their wrong answers to do-queries are covered by test_networks."""

import pytest

import simmel
from simmel import NotIdentifiedError, SimmelError

PAIR = {"X": {"p": 0.5}, "Y": {"parents": ["X"], "table": [0.3, 0.8]}}
BOTH = {"X": True, "Y": True}
BIF = """variable X { type discrete [2] { a, b }; }
variable Y { type discrete [2] { a, b }; }
probability (X) { table 0.01, 0.99; }
probability (Y | X) { (a) 0.5, 0.5; (b) 0.25, 0.75; }
"""


def net(variables):
    return simmel.load({"kind": "net", "variables": variables})


def test_a_counterfactual_that_tables_leave_open_is_refused_with_its_bounds():
    with pytest.raises(NotIdentifiedError, match="noise behind Y") as refusal:
        simmel.counterfactual(net(PAIR), "Y", see=BOTH, do={"X": False})
    assert refusal.value.bounds["true"] == pytest.approx((0.125, 0.375))


def test_setting_what_happened_changes_nothing():
    assert simmel.counterfactual(net(PAIR), "Y", see=BOTH, do={"X": True}).probability == 1


def test_abduction_keeps_the_dependence_between_roots():
    coins = net({name: {"p": 0.5} for name in "XUV"} | {"Z": {"equals": "U or V"}, "Y": {"equals": "X and Z"}})
    assert simmel.counterfactual(coins, "Y", see={"X": False, "Z": True}, do={"X": True}).probability == 1


def test_setting_an_effect_leaves_its_cause_at_the_prior():
    chain = net({"A": {"p": 0.2}, "B": {"parents": ["A"], "table": [0.1, 0.7]}, "C": {"noisy_or": {"B": 0.5}}})
    assert simmel.predict(chain, "A", do={"B": True}).probability == pytest.approx(0.2, abs=1e-12)


@pytest.mark.parametrize("target", ["asia", "tub", "smoke", "lung", "bronc", "either", "xray", "dysp", None])
def test_impossible_evidence_is_an_error_whatever_the_target(shared, target):
    asia = simmel.load(shared / "networks" / "asia.bif")
    for query in (simmel.infer, simmel.predict, simmel.counterfactual) if target else [simmel.infer]:
        with pytest.raises(SimmelError, match="lung=yes, either=no is impossible"):
            query(asia, target, see={"lung": "yes", "either": "no"})


def test_a_thousand_unlikely_emissions_do_not_underflow():
    hidden = {"h0": {"p": 0.5}} | {f"h{t}": {"parents": [f"h{t - 1}"], "table": [0.1, 0.9]} for t in range(1, 1000)}
    emitted = {f"e{t}": {"parents": [f"h{t}"], "table": [0.01, 0.02]} for t in range(1000)}
    answer = simmel.predict(net(hidden | emitted), "h999", see=dict.fromkeys(emitted, True))
    assert answer.probability == pytest.approx(0.90212382, abs=5e-9)


@pytest.mark.parametrize("count", [10, 30, 200])
def test_a_noisy_or_of_many_causes_keeps_the_leak_apart_from_the_strengths(count):
    causes = {f"c{index}": {"p": 0.1} for index in range(count)}
    model = net(causes | {"effect": {"noisy_or": dict.fromkeys(causes, 0.5), "leak": 0.01}})
    expected = 0.1 * (1 - 0.99 * 0.5 * 0.95 ** (count - 1)) / (1 - 0.99 * 0.95**count)
    assert simmel.predict(model, "c0", see={"effect": True}).probability == pytest.approx(expected, abs=1e-12)


@pytest.mark.parametrize(
    ("row", "problem"), [("(b) 0.65, 0.75;", "sums to 1.4"), ("", "no row"), ("(b) -0.05, 1.05;", "negative")]
)
def test_a_faulty_row_is_named(tmp_path, row, problem):
    (path := tmp_path / "net.bif").write_text(BIF.replace("(b) 0.25, 0.75;", row))
    with pytest.raises(SimmelError, match=problem) as refusal:
        simmel.load(path)
    assert all(word in str(refusal.value) for word in ("net.bif", "Y", "X=b"))


def test_numbers_are_read_in_double_precision(tmp_path):
    (path := tmp_path / "net.bif").write_text(BIF)
    assert simmel.predict(simmel.load(path), "X")["a"] == 0.01


def test_a_cycle_is_named():
    with pytest.raises(SimmelError, match="cycle: A -> B -> C -> A"):
        net({"A": {"equals": "C"}, "B": {"equals": "A"}, "C": {"equals": "B"}})
