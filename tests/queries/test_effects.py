"""Effects, against closed forms and against going through every value of the noise."""

import json

import numpy as np
import pytest

import simmel
from tests.nets.brute_force import RandomNet
from tests.queries.toy import ON, Lamp


def net(**variables):
    return simmel.load({"kind": "net", "variables": variables})


def by_brute_force(random, cause, mediator, outcome, see):
    """The outcome is that the variable is 1. None is undefined."""
    cases = [(p, noise, random.run(noise, {})) for p, noise in random.contexts()]

    def mean(of, **given):
        kept = [(p, n) for p, n, actual in cases if all(actual[k] == v for k, v in see.items())]
        kept = [(p, n) for p, n in kept if given.get("x", x(n)) == x(n) and given.get("y", y(n)) == y(n)]
        return sum(p * of(n) for p, n in kept) / sum(p for p, _ in kept) if kept else None

    def x(noise):
        return random.run(noise, {})[cause]

    def y(noise, *states):
        return int(random.run(noise, dict(zip((cause, mediator), states, strict=False)))[outcome] == 1)

    return {
        "total": mean(lambda n: y(n, 1) - y(n, 0)),
        "on_treated": mean(lambda n: y(n, 1) - y(n, 0), x=1),
        "controlled_direct": mean(lambda n: y(n, 1, 1) - y(n, 0, 1)),
        "natural_direct": mean(lambda n: y(n, 1, {"do": {cause: 0}}) - y(n, 0)),
        "natural_indirect": mean(lambda n: y(n, 0, {"do": {cause: 1}}) - y(n, 0)),
        "necessity": mean(lambda n: 1 - y(n, 0), x=1, y=1),
        "sufficiency": mean(lambda n: y(n, 1), x=0, y=0),
        "necessity_and_sufficiency": mean(lambda n: y(n, 1) > y(n, 0)),
    }


@pytest.mark.parametrize("seed", range(40))
def test_random_nets(seed):
    random = RandomNet(seed)
    see = random.some(1)
    wanted = by_brute_force(random, "B", "C", "D", see)
    asked = (simmel.load(random.content), "B", "D == 1")
    options = {"treated": 1, "untreated": 0, "hold": {"C": 1}, "see": see}
    if wanted["total"] is None:
        with pytest.raises(simmel.SimmelError, match="impossible"):
            simmel.effects(*asked, **options)
        return
    assumed, bare = (simmel.effects(*asked, **options, assume=assume) for assume in ("ordered", None))
    assert {name: effect.value for name, effect in assumed.effects.items()} == pytest.approx(wanted, abs=1e-9)
    for name, effect in bare.effects.items():
        if effect.bounds:
            assert effect.bounds[0] - 1e-9 <= wanted[name] <= effect.bounds[1] + 1e-9
        else:
            assert effect.value == pytest.approx(wanted[name], abs=1e-9)


CONFOUNDED = {
    "U": {"p": 0.4},
    "X": {"parents": ["U"], "table": [0.2, 0.7]},
    "Y": {"parents": ["U", "X"], "table": [[0.1, 0.6], [0.5, 0.8]]},
}


def test_bounds_are_tian_and_pearls_within_each_stratum_of_the_confounder(tmp_path):
    found = simmel.effects(net(**CONFOUNDED), "X", "Y")
    u, x, y0, y1 = np.array([[0.6, 0.4], [0.2, 0.7], [0.1, 0.5], [0.6, 0.8]])
    helped = np.array([y1 - y0, np.minimum(y1, 1 - y0)])
    assert found["necessity_and_sufficiency"].bounds == pytest.approx(helped @ u)
    assert found["necessity"].bounds == pytest.approx(helped @ (u * x) / (y1 @ (u * x)))
    assert found["sufficiency"].bounds == pytest.approx(helped @ (u * (1 - x)) / ((1 - y0) @ (u * (1 - x))))
    assert json.loads(json.dumps(found.to_dict()))["effects"]["necessity"]["value"] is None
    found.plot(tmp_path / "effects.png")


def test_tian_and_pearls_bounds_stand_where_the_net_gives_none():
    chain = net(X={"p": 0.3}, M={"parents": ["X"], "table": [0.2, 0.9]}, Y={"parents": ["M"], "table": [0.4, 0.9]})
    found, (y0, y1) = simmel.effects(chain, "X", "Y"), (0.5, 0.85)
    assert found["necessity"].bounds == pytest.approx(((y1 - y0) / y1, (1 - y0) / y1))
    assert found["necessity_and_sufficiency"].bounds == pytest.approx((y1 - y0, 1 - y0))


def test_a_numeric_outcome_and_named_states():
    model = net(
        dose={"p": {"none": 0.5, "low": 0.3, "high": 0.2}},
        M={"equals": "2 if dose == 'high' else 0"},
        Y={"equals": "3 * M + (dose != 'none')"},
    )
    found = simmel.effects(model, "dose", "Y", "M", treated="high", untreated="none")
    assert [found[name].value for name in ("total", "natural_direct", "natural_indirect")] == pytest.approx([7, 1, 6])
    assert (found["controlled_direct(M=2)"].value, found["necessity"].status) == (pytest.approx(1), "undefined")
    with pytest.raises(simmel.SimmelError, match="among none, low, high"):
        simmel.effects(model, "dose", "Y")


def test_a_model_that_can_only_be_sampled_has_honest_errors():
    runs = [simmel.effects(Lamp("A or B"), "A", seed=seed, workers=1) for seed in range(60)]
    for name, wanted in {"total": 1 - ON, "necessity": 1 - ON, "necessity_and_sufficiency": 1 - ON}.items():
        scores = [(run[name].value - wanted) / run[name].standard_error for run in runs]
        assert abs(np.mean(scores)) < 0.5
        assert 0.7 < np.std(scores) < 1.3


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"cause": "Z"}, "unknown"),
        ({"mediators": "Y"}, "must all differ"),
        ({"treated": True, "untreated": "true"}, "same state"),
        ({"treated": "maybe"}, "unknown state"),
        ({"measures": "natural_direct"}, "needs mediators"),
        ({"measures": "totl"}, "did you mean 'total'"),
        ({"mediators": "U", "hold": {"X": True}}, "a state for each mediator"),
    ],
)
def test_bad_input(options, message):
    with pytest.raises(simmel.SimmelError, match=message):
        simmel.effects(net(**CONFOUNDED), **{"cause": "X", "outcome": "Y"} | options)
