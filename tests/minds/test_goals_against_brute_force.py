"""Goals, changing goals, subgoals and hidden chance on small random maps, against a list of every episode."""

import functools
import itertools

import numpy as np
import pytest

import simmel
from tests.minds import enumeration as brute

cases = pytest.mark.parametrize(
    ("kind", "seed"), [*itertools.product(["one", "switch", "subgoals", "gate"], [0, 3, 4])]
)


@pytest.fixture(params=["exact", "exact by a chain", "sampling"])
def method(request, monkeypatch):
    """These horizons are too near for the exact route to bother with a chain, unless it is made to."""
    if "chain" in request.param:
        monkeypatch.setattr("simmel.minds.playing.episodes._SHORTEST_CHAIN", 1)
    return request.param.split()[0]


@functools.cache
def case(kind, seed):
    """The file, every episode, and part of one of them as a path: moves, cells only, or with a step unseen."""
    rng = np.random.default_rng([seed, len(kind)])
    while True:
        given = brute.content(rng, kind)
        worlds = [brute.World(given, beta) for beta in given["beta"]]
        every = [
            (world, subgoal, past, prior * p)
            for world in worlds
            for first, subgoal, prior in world.firsts()
            for past, p in brute.episodes(world, first)
        ]
        if long := [past for _, _, past, _ in every if past[3].move != "nothing"]:
            break
    seen = long[rng.integers(len(long))][1 : 3 + seed % 2]
    path = [now.move if seed < 2 else list(now.cell) for now in seen]
    return given, every, [{}, *path[1:]] if seed == 4 else path


def agreeing(every, path):
    return [episode for episode in every if brute.fits(episode[2], path)]


def check(found, expected, method):
    for value in {*found, *expected}:
        p = expected.get(value, 0)
        slack = 1e-9 + (method == "sampling") * 4.5 * np.sqrt(max(p * (1 - p), 1e-3) / 4000)
        assert found.get(value, 0) == pytest.approx(p, abs=slack), value


@cases
def test_the_posterior_after_every_step(kind, seed):
    given, every, path = case(kind, seed)
    timeline = simmel.infer(simmel.load(given), path=path).timeline
    assert list(timeline) == ["goal", *["subgoal"] * (kind == "subgoals"), "beta"]
    for step, (name, lines) in itertools.product(range(len(path) + 1), timeline.items()):
        expected = brute.distribution(
            (subgoal if name == "subgoal" else brute.value(name, world, past, step), p)
            for world, subgoal, past, p in agreeing(every, path[:step])
        )
        check({value: line[step] for value, line in lines.items()}, expected, "exact")


@cases
def test_predictions(kind, seed, method):
    given, every, path = case(kind, seed)
    agent = simmel.load(given)
    for target, seen in itertools.product(
        ["next", "move(1)", "move(3)", "steps", "visited(B)", "arrived", "at(A)"], [path, []]
    ):
        expected = brute.distribution(
            (brute.value(target, w, past, len(seen)), p) for w, _, past, p in agreeing(every, seen)
        )
        check(simmel.predict(agent, target, path=seen, method=method, samples=4000).distribution, expected, method)


@cases
def test_the_goal_given_how_the_episode_ended(kind, seed, method):
    given, every, path = case(kind, seed)
    rows = [(brute.value("steps", w, past, 0), past[len(path)].goal, p) for w, _, past, p in agreeing(every, path)]
    usual = int(max((shares := brute.distribution((steps, p) for steps, _, p in rows)), key=shares.get))
    answer = simmel.infer(simmel.load(given), "goal", {"steps": usual}, path, method=method, samples=12_000)
    check(answer.posterior["goal"], brute.distribution((goal, p) for steps, goal, p in rows if steps == usual), method)


@functools.cache
def both_worlds(kind, seed, change):
    """The actual world and episode, the imagined ones, whether they went the same way, and the probability."""
    given, every, path = case(kind, seed)
    goal = next(iter(every[0][0].goals())) if change == "goal" else None
    worlds = {
        beta: brute.World(given, 1.0 if change == "beta" else beta, "W" * (change == "W"), fixed_goal=bool(goal))
        for beta in given["beta"]
    }
    rows = [
        (world, past, worlds[world.beta], twin, same, p * q)
        for world, _, past, p in agreeing(every, path)
        for twin, same, q in brute.twins(world, past, worlds[world.beta], past[0]._replace(goal=goal or past[0].goal))
    ]
    return rows, {"goal": {"do": {"goal": goal}}, "beta": {"do": {"beta": 1}}, "W": {"remove": "W"}}[change]


@cases
@pytest.mark.parametrize("change", ["goal", "beta", "W"])
def test_counterfactuals(kind, seed, method, change):
    (given, _, path), (rows, intervention) = case(kind, seed), both_worlds(kind, seed, change)
    for target in ["move(3)", "steps", "visited(B)", "arrived"]:
        expected = brute.distribution((brute.value(target, w, twin, len(path)), p) for _, _, w, twin, _, p in rows)
        answer = simmel.counterfactual(
            simmel.load(given), target, path=path, method=method, samples=4000, **intervention
        )
        check(answer.distribution, expected, method)


@cases
@pytest.mark.parametrize("target", ["at(A)", "steps"])
def test_explanations(kind, seed, method, target):
    (given, _, path), (rows, _) = case(kind, seed), both_worlds(kind, seed, "W")
    differs = [
        (brute.value(target, a, past, 0) != brute.value(target, b, twin, 0), same, p)
        for a, past, b, twin, same, p in rows
    ]
    total = sum(p for *_, p in differs)
    expected = {
        "whether": sum(p for outcome, _, p in differs if outcome) / total,
        "difference": sum(p for outcome, same, p in differs if outcome or not same) / total,
    }
    found = simmel.explain(simmel.load(given), target, None, "W", [], path=path, method=method, samples=4000)["W"]
    check({name: found[name] for name in expected}, expected, method)
