"""Learning from an actor over every graph, against the plain enumeration of the tests. Loading is included."""

from functools import partial

import simmel
from benchmarks.measuring import Row, against, duration, once, seconds
from tests.intent import enumeration as brute


def _row(names):
    return dict.fromkeys(names, 1) | {"do": "A B"}


def _ours(names, traits, rows=1):
    actor = {"can": ["A", "B"], "wants": list(names[2:]), **traits}
    theory = {"kind": "theory", "variables": list(names), "mechanism": {"strength": 0.85, "leak": 0.1}, "actor": actor}
    return simmel.learn(simmel.load(theory), [_row(names)] * rows, workers=1)["A->C"]


def _plain(names, traits):
    graphs, models, prior = brute.noisy_or_theory(names, 0.5, 0.85, 0.1)
    wants = {name: (0.5, 6, lambda world, name=name: world[name]) for name in names[2:]}
    actor = brute.Actor(models, prior, {("A", 1): 1, ("B", 1): 1}, wants, **traits)
    weights, _ = brute.posterior({"actor": (actor, [((("A", 1), ("B", 1)), dict.fromkeys(names, 1))])})
    return sum(weight for model, weight in weights.items() if "A" in graphs[model]["C"])


def run():
    actors = {"an actor who may not know": {"knowledgeable": 0.8}, "a teacher of depth 2": {"teaches": 0.5, "depth": 2}}
    for who, traits in actors.items():
        ours, plain = partial(_ours, "ABCD", traits), partial(_plain, "ABCD", traits)
        assert abs(ours() - plain()) < 1e-9
        yield against(f"{who}; 543 graphs", seconds(ours), once(plain), "plain enumeration")
        yield Row(f"{who}; 29,281 graphs", duration(seconds(partial(_ours, "ABCDE", traits), 1)))
    yield Row("10,000 demonstrations; 543 graphs", duration(seconds(partial(_ours, "ABCD", {}, 10_000), 3)))
