"""The examples that are models of causal reasoning, against closed forms."""

from pytest import approx

import simmel


def test_a_weak_second_cause_raises_a_sum_and_lowers_an_average():
    net = simmel.example("add-or-average")
    for name, expected in (("pulse", [7, 10]), ("liking", [7, 5])):
        assert simmel.predict(net, name, {"blue": True, "yellow": [False, True]}).to_dict()["mean"] == expected


def test_sums_that_differ_only_by_rounding_are_one_state():
    causes = {name: {"p": 0.5} for name in "abc"}
    net = simmel.load({"kind": "net", "variables": causes | {"sum": {"equals": "0.1 * a + 0.2 * b + 0.3 * c"}}})
    assert simmel.predict(net, "c", {"sum": 0.3}).probability == 0.5
    assert list(simmel.predict(net, "sum").distribution) == [str(tenths / 10) for tenths in range(7)]


def test_neglect_leaves_prediction_blind_to_other_causes():
    net = simmel.example("neglect")
    for others in (0.1, 0.8):
        norm, blind = (simmel.predict(net, see={"drug": True}, do={"others": others, "heed": h}) for h in (1, 0))
        assert (norm.probability, blind.probability) == approx((0.6 + 0.4 * others, 0.6))


def test_a_gene_follows_the_tree_both_ways_and_a_toxin_runs_up_the_chain():
    def induced(kind, premise, conclusion):
        return simmel.predict(simmel.example("species"), f"{kind}_{conclusion}", {f"{kind}_{premise}": True})[True]

    for other, branches in (("seal", 2), ("tuna", 4)):
        assert induced("gene", other, "orca") == approx((1 + 0.8**branches) / 2) == induced("gene", "orca", other)
    assert induced("toxin", "herring", "tuna") == approx(0.73)
    assert induced("toxin", "tuna", "herring") == approx(0.073 / (0.073 + 0.09))
    assert induced("toxin", "tuna", "orca") > 0.75


def test_feedback_leaves_an_infection_that_a_chain_would_clear():
    loop, chain = (simmel.predict(simmel.example("antibiotics"), do={"feedback": f}) for f in (0.5, 0))
    assert chain.probability == approx(0.6**8)
    assert loop.probability == approx(1 - 0.4 * (1 - 0.3**8) / (1 - 0.3))
