"""Programs against closed forms and nets, and what they say of bad input."""

import itertools
import math
import random

import pytest
from scipy import stats

import simmel
from simmel.programs import inspection
from tests.scenes.building import chain

TABLES = {"rain": {"p": 0.3}, "hose": {"p": 0.4}, "wet": {"noisy_or": {"rain": 0.9, "hose": 0.7}, "leak": 0.1}}
NET = simmel.load({"kind": "net", "target": "wet", "variables": TABLES})


def lawn(world):
    rain, hose = world.flip("rain", 0.3), world.flip("hose", 0.4)
    world.define(
        "wet", (rain and world.flip("soaks", 0.9)) or (hose and world.flip("aims", 0.7)) or world.flip("dew", 0.1)
    )


def table(world):
    cause = world.flip("cause")
    return {"effect": world.flip("effect", 0.8 if cause else 0.3), "echo": cause}


@pytest.mark.parametrize("query", [simmel.predict, simmel.counterfactual])
@pytest.mark.parametrize("see", [{}, {"wet": True}, {"wet or hose": True, "rain": False}])
@pytest.mark.parametrize("target", ["wet", "rain and not wet"])
def test_exact_answers_equal_a_nets(query, see, target):
    ours, theirs = (query(model, target, see, {"hose": True}) for model in (simmel.load(lawn), NET))
    assert ours.estimate.is_exact and ours.distribution == pytest.approx(theirs.distribution, abs=1e-12)


FAMILIES = [
    ("integer", (2, 7), stats.randint(2, 8), 3),
    ("binomial", (12, 0.3), stats.binom(12, 0.3), 4),
    ("poisson", (3.5,), stats.poisson(3.5), 2),
    ("uniform", (-1, 3), stats.uniform(-1, 4), 0.5),
    ("normal", (1, 2), stats.norm(1, 2), 0.5),
    ("beta", (2, 5), stats.beta(2, 5), 0.2),
    ("gamma", (3, 2), stats.gamma(3, scale=0.5), 1.2),
    ("exponential", (2,), stats.expon(scale=0.5), 0.7),
]


@pytest.mark.parametrize(("name", "parameters", "peer", "value"), FAMILIES)
def test_draws_and_densities_are_scipys(name, parameters, peer, value):
    model = simmel.load(lambda world: getattr(world, name)("x", *parameters))
    drawn = model.forecast("x", {}, simmel.Intervention()).sample(0, range(500)).values
    assert drawn == pytest.approx(peer.ppf(simmel.core.randomness.uniform(0, "x", range(500))), abs=1e-7)
    weight = model.forecast("x", {"x": value}, simmel.Intervention()).sample(0, range(1)).log_weights[0]
    assert weight == pytest.approx(
        getattr(peer, "logpmf", None)(value) if hasattr(peer.dist, "pmf") else peer.logpdf(value)
    )


def test_enumeration_follows_loops_and_tiny_probabilities():
    def dice(world):
        world.flip("miracle", 1e-30)
        return sum(world.integer(("die", i), 1, 6) for i in range(world.choice("count", {1: 1, 2: 3})))

    model = simmel.load(dice)
    assert simmel.predict(model, "count", {"result": 4})[1] == pytest.approx((1 / 6) / (1 / 6 + 9 / 36))
    assert simmel.predict(model, "miracle").probability == pytest.approx(1e-30, rel=1e-9, abs=0)
    assert simmel.predict(model, "die(0) + die( 1 )", {"count": 2, "die(1)": 6}).mean == pytest.approx(9.5)
    assert set(simmel.infer(model, see={"result": 4}).posterior) >= {"miracle", "count", "die(0)"}
    with pytest.raises(simmel.SimmelError, match=r"some runs never make die\(1\)"):
        simmel.predict(model, "die(1)")


def test_unbounded_recursion_is_sampled():
    def tosses(world):
        def count(n):
            return n if world.flip(("heads", n)) else count(n + 1)

        return count(1)

    answer = simmel.predict(simmel.load(tosses), samples=4000)
    assert abs(answer.mean - 2) < 4 * answer.standard_error


@pytest.mark.parametrize("method", ["exact", "importance"])
def test_a_changed_distribution_settles_only_some_counterfactuals(method):
    def ask(target, see, **more):
        return simmel.counterfactual(simmel.load(table), target, see, {"cause": False}, method=method, **more)

    seen, slack = {"cause": True, "effect": True}, 1e-12 if method == "exact" else 0.05
    with pytest.raises(simmel.NotIdentifiedError, match="noise behind effect"):
        ask("effect", seen)
    assert ask("effect", seen, assume="ordered").probability == pytest.approx(0.3 / 0.8, abs=slack)
    assert ask("effect", {"cause": True}).probability == pytest.approx(0.3, abs=slack)
    assert ask("echo", seen).probability == 0


def test_continuous_noise_is_kept():
    model = simmel.load(lambda world: world.normal("y", 2 * world.normal("x")))
    with pytest.raises(simmel.NotIdentifiedError):
        simmel.counterfactual(model, "y", {"x": 1, "y": 2.5}, {"x": 0})
    assert simmel.counterfactual(model, "y", {"x": 1, "y": 2.5}, {"x": 0}, assume="ordered").mean == pytest.approx(0.5)


def explained(outcome, **see):
    def model(world):
        return outcome(world, *(world.flip(name) for name in "ABC"))

    return simmel.explain(simmel.load(model), see=dict.fromkeys("ABC", True) | see, candidates=list("ABC")).causes


def preemption(world, a, b, c):
    hit = world.define("hit", a)
    return world.define("second", b and not hit) | hit


@pytest.mark.parametrize(
    ("outcome", "see", "counted"),
    [
        (lambda world, a, b, c: a or b, {}, "AB"),
        (lambda world, a, b, c: a or b or c, {"C": False}, "AB"),
        (lambda world, a, b, c: a + b + c >= 2, {}, "ABC"),
        (lambda world, a, b, c: (a and b) or c, {}, "ABC"),
        (lambda world, a, b, c: (a and not b) or c, {}, "C"),
        (preemption, {}, "A"),
    ],
)
def test_which_causes_make_a_difference(outcome, see, counted):
    causes = explained(outcome, **see)
    assert {name: row["difference"] for name, row in causes.items()} == {name: name in counted for name in "ABC"}


def test_calling_a_net_stays_exact():
    model = simmel.load(lambda world: world.call("wet", NET, do={"rain": world.flip("storm", 0.3)}))
    answer = simmel.predict(model, "storm", {"wet": True})
    assert answer.estimate.is_exact
    assert answer.probability == pytest.approx(simmel.predict(NET, "rain", {"wet": True}).probability)


def test_calling_a_scene_samples_it():
    scene = simmel.load(chain())

    def model(world):
        return world.call("through", scene, remove=["A"] if world.flip("gone") else [])

    ours = simmel.predict(simmel.load(model), samples=4000)
    theirs = [simmel.predict(scene, remove=gone, samples=50_000).probability for gone in ([], ["A"])]
    assert abs(ours.probability - sum(theirs) / 2) < 4 * ours.standard_error
    singly = simmel.programs.program.Program(model, arrays=False)
    assert simmel.predict(singly, samples=100).to_dict() == simmel.predict(simmel.load(model), samples=100).to_dict()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"see": {"rian": True}}, "see: unknown name 'rian'; did you mean 'rain'"),
        ({"do": {"hoes": True}}, "do: unknown name 'hoes'; did you mean 'hose'"),
        ({"see": {"rain": "yes"}}, "see: rain: expected true or false"),
        ({"see": {"wet": False, "dew": True}}, "impossible.*wet=false"),
        ({"see": {"rain & hose": True}}, "write 'and'"),
    ],
)
def test_bad_queries(arguments, message):
    with pytest.raises(simmel.SimmelError, match=message):
        simmel.predict(simmel.load(lawn), "wet", **arguments)


def endless_choices(world):
    for i in range(10**9):
        world.flip(("x", i))


def endless_loop(world):
    while True:
        math.sqrt(2)


def bottomless(world):
    return bottomless(world)


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda world: world.flip("a") + world.flip("a"), "line .*'a' is used twice"),
        (lambda world: world.flip("a", 1.5), "a: p must be from 0 to 1, but got 1.5"),
        (lambda world: world.flip(0.5), "expected a name first"),
        (lambda world: world.normal("x", "0"), "x: expected numbers"),
        (lambda world: random.random(), "differs between two runs"),
        (lambda world, rate: 1, "'rate' needs a default"),
        (lambda world: 1 / world.integer("n", 0, 300), "test_programs.py, line .*ZeroDivisionError"),
        (endless_choices, "more than 20,000 choices"),
        (endless_loop, "lines of Python"),
        (bottomless, "recursion is deeper"),
    ],
)
def test_bad_programs(function, message, monkeypatch):
    monkeypatch.setattr(inspection, "MOST_LINES", 1_000_000)
    with pytest.raises(simmel.SimmelError, match=message):
        simmel.predict(simmel.load(function))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("def model(world):\n    return wrold.flip('a')", r"mine.py: line 2, in model: NameError"),
        ("def model(:", "mine.py: line 1: not valid Python"),
        ("x = 1", "must define a function `model"),
    ],
)
def test_bad_files(tmp_path, text, message):
    (tmp_path / "mine.py").write_text(text)
    with pytest.raises(simmel.SimmelError, match=message):
        simmel.load(tmp_path / "mine.py")


def rarely_endless(world):
    x = world.uniform("x")
    while x > 0.999:
        x += 0


def rarely_counting(world):
    if world.uniform("x") > 0.999:
        for _ in itertools.count():
            pass


@pytest.mark.parametrize("function", [rarely_endless, rarely_counting])
def test_a_loop_that_only_rare_runs_enter_is_stopped(function, monkeypatch):
    monkeypatch.setattr(inspection, "MOST_LINES", 20_000)
    model = simmel.load(function)
    with pytest.raises(simmel.SimmelError, match=r"line \d+, in rarely_\w+: one run took more than 20,000 lines"):
        simmel.predict(model, "x", samples=20_000)


def test_a_file_can_import_its_neighbours(tmp_path):
    for dew in (0.25, 0.5):
        (folder := tmp_path / str(dew)).mkdir()
        (folder / "rates.py").write_text(f"DEW = {dew}")
        (folder / "lawn.py").write_text("from rates import DEW\nmodel = lambda world: world.flip('dewy', DEW)")
        assert simmel.predict(simmel.load(folder / "lawn.py")).probability == dew
