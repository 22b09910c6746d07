"""Made-up and mangled expressions are refused, or mean what they do in Python. `check(seed)` can be run for long."""

import ast
import functools
import math
import random
import warnings

import numpy as np
import pytest

import simmel
from simmel import SimmelError
from simmel.core.expressions import parse

MICRO, MU = "\N{MICRO SIGN}", "\N{GREEK SMALL LETTER MU}"
VALUES = {"a": 3, "b": -2.5, "c": 0, "yes": True, "no": False, "größe": 7, "w": "it's #1"}
ATOMS = [*VALUES, "1", "2", "0", ".5", "1e3", "1e-320", "1_0", "0x1f", "99999999", "true", "False", "'x'", '"it\'s #1"']
ATOMS += [r"'it\'s #1'", "'''it's #1'''", "'a\x0cb'", "'a b'", "'a\u2028b'", "9" * 17, "1e300"]
FORMS = [f"{{}} {sign} {{}}" for sign in "+ - * / // % ** == != < <= > >= and or".split()]  # noqa: SIM905
FORMS += [
    "({})",
    "({})",
    "-{}",
    "+{}",
    "not {}",
    "{} if {} else {}",
    "{} < {} <= {}",
    "{} in [{}, {}]",
    "{} not in ({},)",
]
FORMS += ["abs({})", "int({})", "sqrt({})", "log({})", "exp({})", "min({}, {})", "max({}, {}, {})", "sum({}, {})"]
FORMS += ["{} # it's {}\n", "{}\r\n + {}"]
REAL = ["E.x <= -30", "touched(A, E) and moved(E) > 5", "w == 'x' or not yes", "a + b * c >= 2", "sum(a, c, yes) > 1"]
PIECES = [
    *"()[]{},.:;'\"\\#@$`~^&|!=<>*/-+%_ \t\n\r\0\f\ufeff\xa0\u2212\u201c\ud800²é1e",
    " if ",
    " in ",
    "nan",
    "lambda",
]
PIECES += ["(" * 300, "-" * 300, "**9" * 40, "9" * 400, "not " * 100, "f'", "'''", "await "]


class UndefinedError(Exception):
    """Python has no finite real value here, or one that doubles cannot hold."""


def checked(value):
    if isinstance(value, complex) or (not isinstance(value, str) and not abs(value) < 2**53):
        raise UndefinedError
    return value


def power(base, exponent):
    checked(float(base) ** exponent)
    return base**exponent


class Python(ast.NodeTransformer):
    """Python's own meaning, but for `and` and `or` giving truth values, and with every step checked."""

    def visit(self, node):
        node = self.generic_visit(node)
        if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Pow):
            return ast.Call(ast.Name("power", ast.Load()), [node.left, node.right], [])
        if isinstance(node, ast.BoolOp | ast.BinOp | ast.Call | ast.Constant):
            return ast.Call(ast.Name("bool" if isinstance(node, ast.BoolOp) else "checked", ast.Load()), [node], [])
        return node


SPACE = VALUES | {"true": True, "false": False, "checked": checked, "power": power, "sum": lambda *parts: sum(parts)}
SPACE |= {"sqrt": math.sqrt, "log": math.log, "exp": math.exp, "min": lambda *v: min(v), "max": lambda *v: max(v)}


def generated(rng, depth):
    if depth == 0 or rng.random() < 0.2:
        return rng.choice(ATOMS if rng.random() < 0.3 else ATOMS[:6] + ATOMS[7:11])
    form = rng.choice(FORMS)
    return form.format(*(generated(rng, depth - 1) for _ in range(form.count("{}"))))


def mangled(rng, text):
    for _ in range(rng.randint(1, 3)):
        start = rng.randint(0, len(text))
        text = text[:start] + rng.choice([*PIECES, ""]) + text[start + rng.randrange(3) :]
    return text


def check(seed):
    rng = random.Random(seed)
    text = generated(rng, rng.randint(1, 4))
    text = mangled(rng, rng.choice([text, *REAL])) if seed % 2 else text
    try:
        expression = parse(text)
        found = expression.evaluate(lambda term: np.asarray(VALUES.get(str(term), 1))).item()
    except SimmelError:
        return "refused"
    if any(str(term) not in VALUES for term in expression.terms):
        return "other names"
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.fix_missing_locations(Python().visit(ast.parse(f"({text.strip()}\n)", mode="eval")))
            expected = eval(compile(tree, "", "eval"), dict(SPACE))
    except (UndefinedError, ArithmeticError, ValueError, RecursionError):
        return "undefined"
    assert found == (expected if isinstance(expected, str) else pytest.approx(float(expected), rel=1e-9)), text
    return "agreed"


def test_against_python():
    assert list(map(check, range(1000))).count("agreed") > 300


def test_names_that_look_alike_stay_apart():
    assert parse(f"{MICRO} - {MU}").evaluate(lambda term: {MICRO: 5, MU: 2}[str(term)]) == 3
    assert str(parse(f"é.{MICRO}").terms[0]) == f"é.{MICRO}"


@pytest.mark.parametrize("text", ["w in ['a' 'b']", "a) or (b", "a, b", "# nothing", r"w == 'x\0'"])
def test_what_would_be_misread_is_refused(text):
    with pytest.raises(SimmelError):
        parse(text)


def test_an_index_may_be_negative_or_a_truth_value():
    assert list(map(str, parse("x(-1) + x(True) + x(1)").terms)) == ["x(-1)", "x(True)", "x(1)"]


@pytest.mark.parametrize("form", ["not {}", "{} + v1"])
def test_the_deepest_expressions_give_a_net_no_traceback(form):
    causes = {f"v{index}": {"p": 0.5} for index in range(12)}
    deep = functools.reduce(lambda text, _: form.format(text), range(240), f"sum({', '.join(causes)})")
    with pytest.raises(SimmelError, match=r"nested too deeply|uses text"):
        simmel.load({"kind": "net", "variables": causes | {"deep": {"equals": f"({deep}) == 'x' or v0"}}})
