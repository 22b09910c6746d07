"""Branches outside `memo` are merged where that is safe, and give exactly what single runs do."""

import importlib.util
import linecache
import math

import numpy as np
import pytest
from hypothesis import given, settings

import simmel
from simmel.programs.program import Program
from tests.programs.test_routes import EXPRESSIONS, both_routes, draws


def halved(world, value, name):
    if world.flip(name, 0.3):
        return value / 2
    return value


def expressions(world):
    xs = [world.normal(("x", i)) if world.flip(("on", i)) else 0.0 for i in range(8)]
    both = sum(world.flip(("a", i)) and not world.flip(("b", i)) for i in range(8))
    return max(xs[0], xs[1]) + sum(round(8 * x) for x in xs) + both + [1, 5][world.flip("which")] + (0 < xs[2] < 1)


def statements(world):
    total, count = 0.0, 0
    for i in range(8):
        if world.flip(("a", i)):
            spare = world.normal(("x", i))
            total += spare
            if spare > 0:
                count += 1
        elif world.flip(("b", i)):
            total, count = -total, 0
            world.observe(("o", i), world.flip(("c", i), 0.9))
    return total + count


def helpers(world):
    def twice(i):
        scale = 1.0
        if world.flip(("big", i)):
            scale = 3.0
        if world.flip(("stop", i)):
            return scale
        return halved(world, scale, ("again", i))

    return sum(twice(i) + halved(world, 1.0, ("h", i)) for i in range(8))


def grow(items):
    items += [1]
    return 1


def appends(world):
    log = []
    if world.flip("a"):
        log.append(1)
    return len(log)


def aliases(world):
    log = []
    push = log.append
    world.flip("a") and push(1)
    world.flip("b") and grow(log)
    return len(log)


def in_place(world):
    log = alias = []
    if world.flip("a"):
        alias += [1]
    return len(log)


def uses_up(world):
    numbers = (n for n in range(5))
    first = sum(numbers) if world.flip("a") else 0
    return first + 100 * sum(numbers)


def replays_an_iterator(world):
    def numbers():
        return (n for n in range(5))

    def first():
        for n in numbers():
            if world.flip(("a", n)):
                return n
        return -1

    return first()


def outer_variable(world):
    count = 0

    def bump():
        nonlocal count
        if world.flip("a"):
            count += 1
        return 1

    return (bump() if world.flip("b") else 0) + 10 * count


def guards(world):
    n = world.integer("n", 0, 2)
    if n:
        share = 1 / n
    return share if n else -1


def recurses(world):
    def count(n):
        return n if world.flip(("stop", n), 0.3) else count(n + 1)

    return count(0)


def sigmoid(x):
    return 1 / (1 + math.exp(-x))


def mathematics(world):
    x = world.normal("x")
    root = math.sqrt(x) if x > 0 else math.atan2(x, 2)
    return world.flip("a", sigmoid(x)) + root + int(x) + round(x, 1) + float(x > 0) + math.floor(x)


def compares_functions(world, link=sigmoid):
    return link(world.normal("x")) if link == sigmoid else sigmoid(0)


def leaves_the_domain(world):
    x = world.normal("x")
    return math.factorial(int(abs(x) * 20)) % 7 + (math.log(x) if x > 0 else 0)


MERGED = [expressions, statements, helpers, mathematics]
TRAPS = [appends, aliases, in_place, uses_up, replays_an_iterator, outer_variable, guards, recurses]
TRAPS += [compares_functions, leaves_the_domain]


@pytest.mark.parametrize("function", MERGED + TRAPS)
def test_the_draws_are_those_of_single_runs(function):
    apart, together = both_routes(function)
    assert draws(together, "result") == draws(apart, "result") != "error"


@pytest.mark.parametrize("function", MERGED)
def test_thousands_of_paths_take_two_batches(function):
    model, calls = simmel.load(function), []
    quantity, run = model.forecast("result", {}, simmel.Intervention()), model.run
    model.run = lambda trace: calls.append(1) or run(trace)
    quantity.sample(0, range(5000))
    assert len(calls) == 2


def test_samplers_and_imagined_worlds_agree_too():
    apart, together = both_routes(statements)
    asked = {"see": {"a(1)": True, "x(1)": 0.5}, "do": {"a(0)": False}, "samples": 200}
    for query, method in ((simmel.counterfactual, "importance"), (simmel.predict, "particles")):
        assert query(together, **asked, method=method).mean == pytest.approx(query(apart, **asked, method=method).mean)


SOURCE = """
def model(world):
    a, b, n = world.flip("a"), world.flip("b", 0.3), world.integer("n", -2, 3)
    x, w = world.normal("x"), world.choice("w", ["up", "down"])
    if world.flip("c"):
        n = {}
        world.factor("f", -abs(x))
    elif {}:
        x += 1
        world.observe("o", world.flip("d", 0.8) or a)
    return {}
"""


@pytest.mark.filterwarnings("ignore::RuntimeWarning", "ignore::SyntaxWarning", "ignore::DeprecationWarning")
@settings(max_examples=60)
@given(EXPRESSIONS, EXPRESSIONS, EXPRESSIONS)
def test_any_code_gives_the_same_draws(first, second, third):
    space, text = {"np": np, "math": math}, SOURCE.format(first, second, third)
    linecache.cache["cell"] = (len(text), None, text.splitlines(keepends=True), "cell")  # as a notebook does
    exec(compile(text, "cell", "exec"), space)
    try:
        apart, together = both_routes(space["model"])
    except simmel.SimmelError:
        return
    assert draws(together, "result") == draws(apart, "result")


def test_a_file_edited_since_it_was_imported_is_not_used(tmp_path):
    path, text = tmp_path / "edited.py", "def model(world):\n    return 1 if world.flip('a') else {}\n"
    path.write_text(text.format(3))
    spec = importlib.util.spec_from_file_location("edited", path)
    spec.loader.exec_module(module := importlib.util.module_from_spec(spec))
    path.write_text(text.format(7))
    assert set(simmel.predict(Program(module.model), method="importance").distribution) == {"1", "3"}
