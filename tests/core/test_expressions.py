import math
import pickle

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from simmel import SimmelError
from simmel.core import limits
from simmel.core.expressions import Term, named, parse

quick = settings(max_examples=150)
VALUES = {"a": 3, "b": -2.5, "c": 0, "yes": True, "no": False}


def value_of(text, values=VALUES):
    return parse(text).evaluate(lambda term: np.asarray(values[str(term)]))


def filled(templates, *parts):
    return st.builds(str.format, st.sampled_from(templates), *parts)


def compound(numbers):
    arithmetic = [f"({{}} {operator} {{}})" for operator in ("+", "-", "*", "/", "//", "%")]
    comparisons = [f"({{}} {operator} {{}})" for operator in ("<", "<=", ">", ">=", "==", "!=")]
    others = ["(-{})", "abs({})", "int({})", "({} ** 2)", "min({}, {})", "max({}, {}, {})", "({} if {} else {})"]
    logic = ["(not {})", "({} < {} <= {})", "({} in [{}, {}])", "({} not in ({}, {}))"]
    logic += ["({} > 0 and {} > 0)", "({} > 0 or not {} and {} < 1)"]
    return filled(arithmetic + comparisons + others + logic, numbers, numbers, numbers)


@quick
@given(st.recursive(st.sampled_from([*VALUES, "1", "2", "7", "0.5", "True"]), compound, max_leaves=12))
def test_agrees_with_python(text):
    try:
        expected = eval(text, dict(VALUES))
    except ZeroDivisionError:
        assume(False)
    assert float(value_of(text)) == pytest.approx(float(expected), rel=1e-12)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("sin(30) + cos(60)", 1),
        ("log(exp(2)) * sqrt(9)", 6),
        ("sum(yes, yes, no)", 2),
        ("true and not false", True),
        ("'red' in ['blue', 'red']", True),
        ("a +\n  1", 4),
        ("1 / c", math.inf),
        ("9 ** 9 ** 9 ** 9", math.inf),
        ("2 ** 62 * 4", 2.0**64),
    ],
)
def test_values(text, expected):
    assert value_of(text).item() == pytest.approx(expected)


def test_arrays_broadcast():
    assert value_of("x * 2 if x > 1 else 0", {"x": [1, 2, 3]}).tolist() == [0, 4, 6]


def test_terms_come_once_and_in_order():
    terms = parse("B.x > 0 and stayed(B, pocket, 2) or won or B.x < -1").terms
    assert terms == (Term("B", "x"), Term("stayed", None, ("B", "pocket", 2)), Term("won"))


@pytest.mark.parametrize("expression", [parse("a + 1"), named("a + 1")])
def test_pickling(expression):
    assert pickle.loads(pickle.dumps(expression)).terms == expression.terms


@pytest.mark.parametrize(
    "text",
    [
        *["__import__('os')", "__builtins__", "a.__class__", "a.b.c", "a.real()", "().__class__", "open('f').read()"],
        *["a[0]", "[x for x in a]", "lambda: 1", "(x := 1)", "f'{a}'", "{1: 2}", "[1]", "a is b", "a @ b", "1 << 9"],
        *["abs(x=1)", "abs(*a)", "abs(1, 2)", "min()", "None", "...", "1j", "b'x'", "a in b", "await a", "(yield)"],
        *["import os", "a = 1", "a; b", "", "\0", "1e999", "9" * 5000, "f(g(a))"],
    ],
    ids=lambda text: repr(text[:20]),
)
def test_python_is_refused(text):
    with pytest.raises(SimmelError):
        parse(text)


@pytest.mark.parametrize(
    ("text", "advice"),
    [("a & b", "and"), ("a && b", "and"), ("a || b", "or"), ("!a", "not"), ("a ^ 2", r"\*\*"), ("a = 1", "==")],
)
def test_habits_from_other_languages_get_advice(text, advice):
    with pytest.raises(SimmelError, match=f"write '{advice}'"):
        parse(text)


def test_a_comment_cannot_swallow_later_lines():
    assert value_of("yes  # always\nand no").item() is False


@pytest.mark.parametrize("text", ["'a' * 3", "'a' == 1", "not 'a'", "'a' if yes else 1"])
def test_text_is_not_a_number(text):
    with pytest.raises(SimmelError, match="text"):
        value_of(text)


@pytest.mark.parametrize(
    "text",
    ["-" * 300 + "1", "-" * 19_000 + "1", "(" * 5000 + "1" + ")" * 5000, "1+" * 9000 + "1", "1" + " " * 20_000],
    ids=len,
)
def test_depth_and_length_are_limited(text):
    with pytest.raises(SimmelError) as refusal:
        parse(text)
    assert len(str(refusal.value)) < 300


def test_the_deepest_expression_allowed_can_be_evaluated():
    assert value_of("1+" * limits.EXPRESSION_DEPTH + "1") == limits.EXPRESSION_DEPTH + 1


@quick
@given(st.text(max_size=20) | st.lists(st.sampled_from([*"()[],.'\\#-*/<=1a \n\ud800", " if ", " in "])).map("".join))
def test_garbage_gives_a_value_or_a_message(text):
    try:
        result = parse(text).evaluate(lambda term: np.asarray(1.0))
    except SimmelError as refusal:
        assert "expression" in str(refusal) or "text" in str(refusal) or "too large" in str(refusal)
    else:
        assert result.shape == ()
