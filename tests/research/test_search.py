import numpy as np
import pytest
from scipy.optimize import least_squares

from simmel import SimmelError, studies
from simmel.studies import Search, held_out, minimum

TIMES = np.linspace(0, 3, 12)


def wave(values):
    return values["size"] * np.exp(-values["decay"] * TIMES) * np.cos(values["rate"] * TIMES)


def test_the_search_agrees_with_least_squares_and_never_repeats_a_simulation():
    seen = wave({"size": 2, "decay": 0.7, "rate": 3}) + np.random.default_rng(0).normal(0, 0.05, 12)
    free, calls = {"size": [0, 5], "decay": [0.05, 5], "rate": [0, 6]}, []
    search = Search(lambda values: calls.append(tuple(values.values())) or wave(values), free)
    found = search.best(lambda numbers, _: np.square(numbers - seen).sum(axis=-1))
    wanted = least_squares(lambda x: wave(dict(zip(free, x, strict=True))) - seen, [2, 0.7, 3]).x
    assert list(found.values.values()) == pytest.approx(wanted, abs=1e-3)
    assert found.numbers.tolist() == wave(found.values).tolist()
    assert len(calls) == len(set(calls)) < 100


def test_least_squares_takes_lists_too():
    free = {"scale": (0, 1, 9), "power": {"values": range(1, 5)}}
    found = studies.least_squares(lambda own: own["scale"] * TIMES ** own["power"] - 2.5 * TIMES**3, free)
    assert found == {"scale": pytest.approx(2.5), "power": 3}


def test_lists_are_searched_with_ranges():
    search = Search(
        lambda own: own["scale"] * TIMES ** own["power"], {"scale": [0, 9], "power": {"values": range(1, 7)}}
    )
    found = search.best(lambda numbers, _: np.square(numbers - 2.5 * TIMES**4).sum(axis=-1))
    assert found.values == pytest.approx({"scale": 2.5, "power": 4})


def test_a_minimum_may_lie_at_a_bound_or_have_a_kink():
    free = {"x": [0, 1], "y": [-1, 1], "z": {"values": [3, 1, 2]}}
    found = minimum(lambda x, y, z: (x - 2) ** 2 + abs(y - 0.3) + z, free)
    assert found == pytest.approx({"x": 1, "y": 0.3, "z": 1}, abs=1e-4)


def test_held_out_rows_never_see_their_group():
    values = np.array([1.0, 10, 100, 1000])
    assert held_out(lambda seen: [values[seen].sum()] * 4, list("baba")).tolist() == [1010, 101, 1010, 101]


@pytest.mark.parametrize("given", [[2, 1], [1, 2, 3], 5, {"values": []}, {"low": 0, "high": 1, "log": True}, {"lo": 0}])
def test_a_bad_range_is_refused(given):
    with pytest.raises(SimmelError, match=r"^x: "):
        minimum(lambda x: x, {"x": given})
