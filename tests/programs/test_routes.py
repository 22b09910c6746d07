"""Runs made together as arrays give exactly what single runs do."""

import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import simmel
from simmel.programs.inspection import takes_batches
from simmel.programs.program import Program

LEAVES = ["a", "b", "n", "x", "0", "2", "-3", "True", "0.5", "np.float64(1.5)", "(w == 'up')", "len(w)", "2**40"]
ONE = ["-{}", "~{}", "not {}", "abs({})", "int({})", "round({})", "math.floor({})", "np.exp(-abs({}))", "{} is True"]
ONE += ["isinstance({}, int)", "isinstance({}, float)", "len(f'{{{}}}')", "{} in (0, 2)", "{} ** 2", "{}.real"]
TWO = [f"{{}} {sign} {{}}" for sign in "+ - * / // % & | ^ < <= == != and or".split()]  # noqa: SIM905
TWO += ["sum([{}, {}])", "max({}, {})", "any([{}, {}])", "np.mean([{}, {}])", "np.maximum({}, {})", "{} if b else {}"]
TWO += ["world.where(a, {}, {})", "[{}, {}][a]", "np.where(b, {}, {}).item()"]


def combined(inner):
    unary = st.builds(str.format, st.sampled_from(ONE), inner.map("({})".format))
    return unary | st.builds(str.format, st.sampled_from(TWO), *[inner.map("({})".format)] * 2)


EXPRESSIONS = st.recursive(st.sampled_from(LEAVES), combined, max_leaves=5)
SOURCE = """
def model(world):
    a, b, n = world.flip("a"), world.flip("b", 0.3), world.integer("n", -2, 3)
    x, w = world.normal("x"), world.choice("w", ["up", "down"])

    @world.memo
    def inner(i):
        if world.flip(("c", i)):
            return {}
        world.factor(("f", i), -abs(x))
        world.observe(("o", i), world.flip(("d", i), 0.8))
        return {}

    total = alias = inner(0)
    total += inner(n > 0)
    return {{"total": total, "alias": alias}}
"""


def draws(model, target, see=None):
    try:
        values, log_weights = model.forecast(target, see or {}, simmel.Intervention()).sample(1, range(100))
    except simmel.SimmelError:
        return "error"
    return values.dtype.kind, repr(values.tolist()), None if log_weights is None else log_weights.tolist()


def both_routes(function):
    """Loading would check the batch route against the other. Here it has to be right by itself."""
    apart, together = Program(function, arrays=False), Program(function, arrays=False)
    together.arrays = takes_batches(function)
    return apart, together


@pytest.mark.filterwarnings("ignore::RuntimeWarning", "ignore::SyntaxWarning", "ignore::DeprecationWarning")
@settings(max_examples=80)
@given(EXPRESSIONS, EXPRESSIONS)
def test_any_code_gives_the_same_draws(first, second):
    space = {"np": np, "math": math}
    exec(SOURCE.format(first, second), space)
    try:
        apart, together = both_routes(space["model"])
    except simmel.SimmelError:
        return
    for target in ("total", "alias"):
        assert draws(together, target, {"c(0)": True}) == draws(apart, target, {"c(0)": True})
        assert draws(together, target) == draws(apart, target)


def overflow(world):
    return (world.integer("n", 2**30, 2**31) * 2**40 * 2**40) % 7


def named_by_value(world):
    return world.normal(f"x{world.integer('n', 1, 3)}")


def effects_in_memo(world):
    log = []

    @world.memo
    def toss(i):
        log.append(i)
        return 1 if world.flip(("toss", i)) else 2

    return toss(0) + toss(1) + 10 * len(log)


def recursion(world):
    @world.memo
    def count(n):
        return n if world.flip(("stop", n), 0.4) else count(n + 1)

    return count(0) + count(1)


def guarded(world):
    try:
        return 1 / world.integer("n", 0, 2)
    except ZeroDivisionError:
        return -1.0


def every_family(world):
    p, rate = world.beta("p", 2, 3), world.gamma("rate", 2) + world.exponential("wait")
    pick = world.choice("pick", {1: p, 2: rate, 5: 1})
    return world.binomial("k", world.poisson("n", rate), p) + pick * world.uniform("u", -p, p)


@pytest.mark.parametrize("function", [overflow, named_by_value, effects_in_memo, recursion, guarded, every_family])
def test_traps(function):
    apart, together = both_routes(function)
    assert draws(together, "result") == draws(apart, "result") != "error"


@pytest.mark.parametrize("method", ["importance", "particles"])
def test_samplers_give_the_same_answer_by_either_route(method):
    options = {"see": {"won(0)": True, "lazy(A, 1)": True, "won(1)": False}, "do": {"matches": ["AB", "AC"]}}
    apart, together = (
        simmel.predict(model, "strength(A)", method=method, **options).to_dict()
        for model in both_routes(simmel.example("ping-pong").function)
    )
    assert apart == together


def test_ping_pong_runs_as_one_batch():
    model, calls = simmel.example("ping-pong"), []
    function, model.function = model.function, lambda world, **more: calls.append(function(world, **more))
    simmel.predict(model, samples=30_000, method="importance")
    assert len(calls) == 2  # the first, of a few runs, looks for rare causes
