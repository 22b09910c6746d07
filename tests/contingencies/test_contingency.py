import functools
import itertools
import json
import math
import operator
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from scipy import special, stats
from typer.testing import CliRunner

import simmel
from simmel.cli.app import app
from simmel.induction.contingencies.strength import Counts, Link

factorial = functools.cache(math.factorial)


def beta(m, n):
    """The integral of x^m (1 - x)^n."""
    return Fraction(factorial(m) * factorial(n), factorial(m + n + 1))


def evidence(a, b, c, d, moment=0):
    """Expands (w0 + (1 - w0) w1)^a, and integrates each term exactly, over one denominator."""
    most = factorial(a + moment + b + 1)
    firsts = [math.comb(a, k) * factorial(c + a - k) * factorial(d + b + k) for k in range(a + 1)]
    seconds = [factorial(k + moment) * (most // factorial(k + moment + b + 1)) for k in range(a + 1)]
    return Fraction(factorial(b) * sum(map(operator.mul, firsts, seconds)), factorial(a + b + c + d + 1) * most)


def log(fraction):
    return math.log(fraction.numerator) - math.log(fraction.denominator)


@pytest.mark.parametrize("sizes", [(0, 1, 7), (0, 3, 300)])
def test_support_and_strength_equal_exact_sums(sizes):
    for a, b, c, d in itertools.product(sizes, repeat=4):
        link, total = Link(Counts(a, b, c, d), True), evidence(a, b, c, d)
        assert link.support == pytest.approx(log(total / beta(a + c, b + d)), abs=1e-8)
        assert link.strength(0).mean == pytest.approx(float(evidence(a, b, c, d, 1) / total), abs=1e-9)


def test_huge_cells_beside_small_ones_equal_the_same_sum_in_logs():
    for a, (b, c, d) in itertools.product((0, 2, 1000), itertools.product((0, 1, 10**7), repeat=3)):
        k = np.arange(a + 1)
        terms = special.betaln(c + a - k + 1, d + b + k + 1) + special.betaln(k + 1, b + 1)
        terms -= special.betaln(k + 1, a - k + 1) + math.log(a + 1)
        link = Link(Counts(a, b, c, d), True)
        assert link.support == pytest.approx(special.logsumexp(terms) - special.betaln(a + c + 1, b + d + 1), abs=1e-5)
        assert link.strength(0).mean == pytest.approx(special.softmax(terms) @ ((k + 1) / (k + b + 2)), rel=1e-5)


@pytest.mark.parametrize("scale", [10**6, 10**8])
def test_with_millions_of_trials_strength_is_power(scale):
    a, b, c, d = 7 * scale, 3 * scale, 4 * scale, 6 * scale
    made, prevented = simmel.contingency([(a, b, c, d), (b, a, d, c)]).tables
    apart = special.betaln(a + 1, b + 1) + special.betaln(c + 1, d + 1) - special.betaln(a + c + 1, b + d + 1)
    assert made["support_generative"] == pytest.approx(apart - math.log(0.6), abs=1e-4)
    assert prevented["support_preventive"] == pytest.approx(made["support_generative"], abs=1e-4)
    assert (made["power"], prevented["power"], made["p_link"]) == (0.5, -0.5, 1)
    assert [made["strength"], made["strength_sparse_strong_generative"], -prevented["strength"]] == pytest.approx(
        [0.5] * 3, abs=1e-6
    )
    assert made["sd_uniform_generative"] == pytest.approx(0.5 * math.sqrt((0.7 / b) + (0.4 / d)), rel=1e-4)


def test_the_density_is_a_beta_when_the_effect_never_comes():
    strengths, density = Link(Counts(0, 5, 0, 9), True).density(0)
    assert density == pytest.approx(stats.beta(1, 6).pdf(strengths), abs=1e-8)


@pytest.mark.parametrize(
    ("counts", "direction", "delta_p", "power"),
    [
        ((6, 2, 2, 6), "either", 0.5, 2 / 3),
        ((2, 6, 4, 4), "either", -0.25, -0.5),
        ((4, 4, 4, 4), "either", 0, 0),
        ((8, 0, 8, 0), "generative", 0, None),
        ((8, 0, 8, 0), "preventive", 0, 0),
        ((0, 8, 0, 8), "either", 0, None),
        ((3, 1, 0, 0), "either", None, None),
        ((0, 0, 0, 0), "either", None, None),
    ],
)
def test_what_is_undefined_is_said(counts, direction, delta_p, power):
    answer = simmel.contingency(*counts, direction=direction)
    assert (answer["delta_p"], answer["power"]) == (delta_p, power)
    assert ("is undefined" in str(answer)) == ("power" in answer["undefined"]) == (power is None)
    json.dumps(answer.to_dict(), allow_nan=False)


def test_every_form_of_one_table(tmp_path):
    trials = [{"pill": c, "ill": e} for c, e, n in ((1, 1, 6), (1, 0, 2), (0, 1, 3), (0, 0, 5)) for _ in range(n)]
    (tmp_path / "t.csv").write_text("Counts\nA;B;C;D\n6;2;3;5\n")
    spoiled = simmel.contingency([*trials, {"pill": 1}, {"pill": 0, "ill": 1, "do": "ill"}], cause="pill", effect="ill")
    forms = [(6, 2, 3, 5), np.array([[6, 2], [3, 5]]), tmp_path / "t.csv"]
    forms.append(pd.DataFrame(trials).set_axis(["cause", "effect"], axis=1).astype(bool))
    for answer in (spoiled, *map(simmel.contingency, forms)):
        assert [answer[cell] for cell in "abcd"] == [6, 2, 3, 5]
    assert spoiled.left_out == 2


def test_trials_are_grouped_by_name():
    answer = simmel.contingency({"name": list("xyxy"), "cause": [1, 1, 0, 0], "effect": [1, 0, 0, 1]})
    assert (answer["name"], answer["delta_p"]) == (["x", "y"], [1, -1])


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        ((1, 2, 3), {}, "four counts"),
        ([(1, 2, 3, 4), (1, 2)], {}, "four counts"),
        ([(1, 2, 3, 4), (1, -2, 3, 4)], {}, "table 2: b: must be a whole number"),
        ((1, 2, 3.5, 4), {}, "c: must be"),
        ((10**10, 2, 3, 4), {}, "1,000,000,000"),
        ([(1, 2, 3, 4)] * 10_001, {}, "10,000 tables"),
        ((1, 2, 3, 4), {"direction": "generativ"}, "did you mean 'generative'"),
        ((1, 2, 3, 4), {"alpha": -1}, "alpha"),
        ([{"a": 1, "b": 2, "c": 3}], {}, "a, b, c and d"),
        ([{"pill": 1, "ill": 0}], {}, "unknown column 'pill'.*name the cause"),
        ({"cause": [], "effect": []}, {}, "not 0"),
    ],
)
def test_bad_input(data, options, message):
    with pytest.raises(simmel.SimmelError, match=message):
        simmel.contingency(data, **options)


def test_the_command(tmp_path):
    result = CliRunner().invoke(app, ["contingency", "6", "2", "2", "6", "--json", "--plot", str(tmp_path / "s.png")])
    assert json.loads(result.output) == simmel.contingency(6, 2, 2, 6).to_dict()
    assert (tmp_path / "s.png").stat().st_size
