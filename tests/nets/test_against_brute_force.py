"""Random small nets against brute force over their noise."""

import itertools

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx

import simmel
from tests.nets.brute_force import RandomNet

SEEDS = st.integers(0, 10**6)


def check(ask, expected):
    if expected is None:
        with pytest.raises(simmel.SimmelError, match="impossible"):
            ask()
    else:
        assert ask() == approx(expected, abs=1e-10)


@settings(max_examples=150)
@given(SEEDS)
def test_predict_and_infer(seed):
    net = RandomNet(seed, 5)
    model, see, do = simmel.load(net.content), net.some(2), net.some(2)
    for target in "BE":
        expected = net.distribution(target, see, do, counterfactual=False)
        check(lambda t=target: simmel.predict(model, t, see, do).distribution, expected)
        check(lambda t=target: simmel.infer(model, list("ABCDE"), see, do=do).posterior[t], expected)


@settings(max_examples=200)
@given(SEEDS, st.booleans())
def test_counterfactuals(seed, nested):
    net = RandomNet(seed)
    model, see, do = simmel.load(net.content), net.some(3), {"A": True} | net.some(1)
    if nested:
        do["C"] = {"do": {"A": False} | net.some(1)}
    expected = net.distribution("D", see, do, counterfactual=True)
    check(lambda: simmel.counterfactual(model, "D", see, do, assume="ordered").distribution, expected)


@settings(max_examples=60)
@given(SEEDS)
def test_mechanisms_need_no_assumption_and_give_the_coarse_aspects(seed):
    net = RandomNet(seed, 4, tables=False)
    worlds = [(p, context, net.run(context, {})) for p, context in net.contexts()]
    see = {name: worlds[seed % len(worlds)][2][name] for name in "AD"}
    worlds = [world for world in worlds if see.items() <= world[2].items()]

    def differs(do):
        changed = sum(p for p, context, actual in worlds if net.run(context, do(actual))["D"] != actual["D"])
        return changed / sum(p for p, _, _ in worlds)

    found = simmel.explain(simmel.load(net.content), "D", see, alternatives=["A", "B"])["A"]
    assert found["whether"] == approx(differs(lambda _: {"A": False}), abs=1e-10)
    assert found["sufficient"] == approx(1 - differs(lambda _: {"B": False}), abs=1e-10)
    assert found["robust"] == approx(1 - differs(lambda actual: {"B": not actual["B"]}), abs=1e-10)
    assert found["difference"] >= found["whether"] - 1e-10


@settings(max_examples=40)
@given(SEEDS)
def test_sampling_agrees_with_the_exact_route(seed):
    net = RandomNet(seed)
    model = simmel.load(net.content)
    see = {"D": max(net.states["D"], key=simmel.predict(model, "D").__getitem__)}
    for query, options in ((simmel.predict, {}), (simmel.counterfactual, {"do": {"A": False}, "assume": "ordered"})):
        exact, sampled = (
            query(model, "C", see, method=method, samples=4000, **options) for method in ("exact", "sampling")
        )
        assert list(sampled.distribution) == list(exact.distribution)
        for value, p in exact.distribution.items():
            assert sampled[value] == approx(p, abs=5 * sampled.estimate.error(value))


@settings(max_examples=60)
@given(SEEDS)
def test_a_joint_for_each_row_of_evidence(seed):
    net = RandomNet(seed)
    model = simmel.load(net.content)
    worlds = [(p, net.run(context, {})) for p, context in net.contexts()]
    rows = [worlds[index][1] for index in net.rng.integers(len(worlds), size=6)]
    answer = simmel.predict(model, ["C", "A", "B"], see={name: [row[name] for row in rows] for name in "BD"})
    for index, row in enumerate(rows):
        agreeing = [(p, world) for p, world in worlds if (world["B"], world["D"]) == (row["B"], row["D"])]
        share = sum(p for p, world in agreeing if world == row) / sum(p for p, _ in agreeing)
        assert answer[", ".join(str(row[name]).lower() for name in "CAB")][index] == approx(share)


@settings(max_examples=100)
@given(SEEDS)
def test_a_counterfactual_is_refused_exactly_when_some_two_mechanisms_disagree(seed):
    """X -> Y -> Z. The mechanisms for Y that fit its table form a polytope, whose corners bound the answer."""
    rng = np.random.default_rng(seed)
    (y0, y1), z = rng.choice([0, 1, *rng.random(3)], 2), rng.choice([0.0, 1.0], 2)
    variables = {"X": {"p": 0.4}, "Y": {"parents": ["X"], "table": [y0, y1]}, "Z": {"parents": ["Y"], "table": z}}
    see = {"X": True, "Y": bool(y1 > 0.5)} if rng.random() < 0.7 else {"X": True}
    corners = []
    for both in (max(0, y0 + y1 - 1), min(y0, y1)):
        joint = {(1, 1): both, (1, 0): y0 - both, (0, 1): y1 - both, (0, 0): 1 - y0 - y1 + both}
        cases = [case for case in itertools.product((0, 1), repeat=2) if case[1] == see.get("Y", case[1])]
        corners.append(sum(joint[case] * z[case[0]] for case in cases) / sum(joint[case] for case in cases))
    model = simmel.load({"kind": "net", "variables": variables})
    if corners[0] == approx(corners[1]):
        assert simmel.counterfactual(model, "Z", see, {"X": False}).probability == approx(corners[0])
    else:
        with pytest.raises(simmel.NotIdentifiedError) as refusal:
            simmel.counterfactual(model, "Z", see, {"X": False})
        assert refusal.value.variables == ("Y",)
        assert refusal.value.bounds["true"] == approx(sorted(corners))
