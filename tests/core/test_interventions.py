import json

import numpy as np
import pytest

from simmel import Intervention, SimmelError


def test_is_a_value():
    one = Intervention({"A.velocity": np.array([1, 2]), "p": np.float64(3)}, ["C", "B", "C"])
    other = Intervention({"p": 3.0, "A.velocity": (1, 2)}, ("B", "C"))
    assert one == other and len({one, other, Intervention()}) == 2
    assert Intervention(remove="ball").remove == ("ball",)


def test_prints_and_survives_json():
    push = Intervention({"A.vx": 5}, "B", change="C", amount="slight", time=1.5, noise={"A.vx": 2})
    assert str(push) == "do(A.vx=5) with noise A.vx=2 remove(B) change(C) at 1.5 s"
    assert Intervention(**json.loads(json.dumps(push.to_dict()))) == push
    assert (str(Intervention()), Intervention().to_dict(), bool(Intervention())) == ("nothing", {}, False)


def test_combines_in_either_order():
    push, removal = Intervention({"A.vx": 5}), Intervention(remove="B")
    assert push + removal == removal + push == Intervention({"A.vx": 5}, "B")
    assert push + Intervention() == Intervention() + push == push + push == push


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: Intervention({"x": 1}) + Intervention({"x": 2}), "both 1 and 2"),
        (lambda: Intervention({"x": 1}, noise={"x": 1}) + Intervention({"x": 1}, noise={"x": 2}), "both 1 and 2"),
        (lambda: Intervention({"x": 1}, time=1) + Intervention({"y": 2}), "at 1 s and at 0 s"),
        (lambda: Intervention(change="A") + Intervention(change="B", amount="slight"), "slight"),
        (lambda: Intervention({"A.x": 1}, "A"), "remove it as well"),
        (lambda: Intervention({"x": 1}, noise={"y": 1}), "noise: 'y'"),
        (lambda: Intervention(["x"]), "do: expected a mapping"),
        (lambda: Intervention(remove=[1]), "remove: expected names"),
        (lambda: Intervention(remove="A", time=float("nan")), "time"),
        (lambda: Intervention(change="A", amount="huge"), "amount"),
    ],
)
def test_contradictions_are_refused(make, message):
    with pytest.raises(SimmelError, match=message):
        make()
