"""Laws from a grammar, against every sentence written out and run by Python."""

import functools
import itertools
import math
import re
from collections import Counter, defaultdict
from types import SimpleNamespace

import pytest

import simmel
from simmel.core.model import Sampling
from simmel.induction.laws.beliefs import visited

GRAMMAR = {
    "LAW": {"result.n == SUM": 2, "result.n > SUM": 1},
    "SUM": {"a.n": 2, "b.n": 2, "1": 1, "SUM + SUM": 1, "SUM - 1": 1},
}
INPUTS, RESULTS, NOISE, DEPTH = list(itertools.product([0, 1, 2], [0, 1])), [0, 1, 2, 3], 0.2, 4
TRIALS = [((0, 1), 1), ((2, 1), 3), ((1, 0), 1), ((2, 0), 0)]
ROWS = [{"a.n": a, "b.n": b, "result.n": n} for (a, b), n in TRIALS]
LOCAL = {"concentration": 0.8, "smoothing": 0.3}


def theory(**more):
    content = {"kind": "theory", "over": "laws", "grammar": GRAMMAR, "noise": NOISE, "depth": DEPTH}
    return simmel.load(
        content | {"objects": {"a": {"n": [0, 1, 2]}, "b": {"n": [0, 1]}}, "result": {"n": RESULTS}} | more
    )


def sentences(symbol, depth):
    for rule, weight in GRAMMAR[symbol].items() if depth else ():
        for parts in itertools.product(*(list(sentences(hole, depth - 1)) for hole in re.findall("SUM", rule))):
            text = rule.replace("SUM", "({})").format(*(text for text, _ in parts))
            yield text, weight / sum(GRAMMAR[symbol].values()) * math.prod(p for _, p in parts)


def meaning(text):
    code, box = compile(text, "law", "eval"), SimpleNamespace
    allowed = [
        [n for n in RESULTS if eval(code, {"a": box(n=a), "b": box(n=b), "result": box(n=n)})] for a, b in INPUTS
    ]
    return tuple(tuple(some or RESULTS) for some in allowed)


@pytest.fixture(scope="module")
def prior():
    found = defaultdict(float)
    for text, p in sentences("LAW", DEPTH):
        found[meaning(text)] += p
    return {law: p / sum(found.values()) for law, p in found.items()}


def fit(law, trials):
    allowed = [(law[INPUTS.index(objects)], n) for objects, n in trials]
    return math.prod((1 - NOISE) * (n in some) / len(some) + NOISE / 4 for some, n in allowed)


def local_evidence(prior, trials):
    total = 0.0
    for seats in itertools.product(*(range(n + 1) for n in range(len(trials)))):
        if any(seats[seat] != seat for seat in seats):
            continue
        p = 1.0
        for table, size in Counter(seats).items():
            own = [trial for trial, seat in zip(trials, seats, strict=True) if seat == table]
            p *= 0.8 * math.factorial(size - 1) * sum(q * fit(law, own) for law, q in prior.items())
            for feature, values in enumerate((3, 2)):
                seen = [objects[feature] for objects, _ in own]
                p *= math.prod((seen[:at].count(v) + 0.3) / (at + 0.3 * values) for at, v in enumerate(seen))
        total += p
    return total


def test_a_universal_law_equals_the_sum_over_all_sentences(prior):
    answer = simmel.learn(theory(), ROWS)
    posterior = {law: p * fit(law, TRIALS) for law, p in prior.items()}
    total = sum(posterior.values())
    assert answer.to_dict()["distinct_laws"] == len(prior)
    for text, p in answer.laws.items():
        assert p == pytest.approx(posterior[meaning(text)] / total)
    after = {law: p * fit(law, [((1, 1), 2)]) for law, p in posterior.items()}
    assert simmel.predict(answer, see={"a.n": 1, "b.n": 1})[2] == pytest.approx(sum(after.values()) / total)
    for text, p in simmel.infer(answer, see={"a.n": 1, "b.n": 1, "result.n": 2}).posterior["law"].items():
        assert p == pytest.approx(after[meaning(text)] / sum(after.values()))


def test_local_laws_equal_the_sum_over_all_partitions(prior):
    answer = simmel.learn(theory(local=LOCAL), ROWS)
    joint = {(a, n): local_evidence(prior, [*TRIALS, ((a, 0), n)]) for a in range(3) for n in RESULTS}
    expected = joint[2, 0] / sum(joint[2, n] for n in RESULTS)
    assert simmel.predict(answer, see={"a.n": 2, "b.n": 0})[0] == pytest.approx(expected)
    expected = joint[1, 3] / sum(joint[a, 3] for a in range(3))
    assert simmel.infer(answer, "a.n", {"b.n": 0, "result.n": 3})["a.n"][1] == pytest.approx(expected)


@pytest.mark.parametrize("local", [None, LOCAL])
def test_regeneration_agrees_with_listing(local):
    exact, sampled = (simmel.learn(theory(local=local), ROWS, method=m, samples=1500) for m in ("exact", "mcmc"))
    facts, shares = sampled.to_dict(), {meaning(text): p for text, p in exact.laws.items()}
    assert facts["diagnostics"]["converged"] and 0 < facts["standard_error"] < 0.03
    for text, p in list(sampled.laws.items())[:5]:
        assert p == pytest.approx(shares[meaning(text)], abs=4 * facts["standard_error"])
    found, truth = (simmel.predict(one, "result.n == 0", {"a.n": 2, "b.n": 0}) for one in (sampled, exact))
    assert found.probability == pytest.approx(truth.probability, abs=4 * found.standard_error)


def test_many_trials_are_sorted_by_sampling_while_laws_stay_listed():
    rows = [{"a.n": a, "b.n": b, "result.n": 1 if b else a, "count": 4} for a in (0, 2) for b in (0, 1)]
    answer = simmel.learn(theory(local={}, noise=0.01), rows, samples=200)
    assert answer.to_dict()["method"] == "mcmc"
    assert (
        simmel.predict(answer, see={"a.n": 2, "b.n": 0})[2] > 0.6 < simmel.predict(answer, see={"a.n": 2, "b.n": 1})[1]
    )


def test_a_concept_is_found_where_laws_are_too_many_to_list():
    names = [f"x.f{n}" for n in range(6)]
    grammar = {"LAW": "result.on == T", "T": {"F": 4, "T and T": 1, "T or T": 1, "not T": 1}, "F": names}
    objects = {"x": {name[2:]: [False, True] for name in names}}
    concepts = theory(grammar=grammar, objects=objects, result={"on": [False, True]}, depth=8, noise=0.1)
    cases = list(itertools.product([False, True], repeat=6))[::3]
    rows = [dict(zip(names, f, strict=True)) | {"result.on": (f[0] and f[3]) or f[5]} for f in cases]
    law, p = next(iter(simmel.learn(concepts, rows, samples=400, method="fixed-mcmc").laws.items()))
    assert set(re.findall(r"f\d", law)) == {"f0", "f3", "f5"} and p > 0.7
    with pytest.raises(simmel.SimmelError, match="too many laws"):
        simmel.learn(concepts, rows, method="exact")


def test_chains_run_on_until_they_agree_or_are_an_error():
    def flipping(rate, generator):
        state = generator.random() < 0.5
        while True:
            state ^= generator.random() < rate
            yield state, [float(state)]

    sampling = Sampling(200, 0, 1)
    found = visited(functools.partial(flipping, 0.1), sampling, "")
    assert found.samples > 200 and found.weights.mean(axis=0) == pytest.approx(0.5, abs=0.15)
    with pytest.raises(simmel.SimmelError, match=r"after 6,400 samples.*not converged.*fixed-mcmc"):
        visited(functools.partial(flipping, 0), sampling, "")
    assert "warning" in visited(functools.partial(flipping, 0), sampling._replace(method="fixed-mcmc"), "").diagnostics


def shipped(name):
    return simmel.learn(simmel.example(name), None)


def test_the_blicket_is_the_red_cube():
    answer = shipped("red-cube")
    see = {"block.color": ["red", "blue"], "block.shape": "cube", "block.large": False}
    assert simmel.predict(answer, see=see)[True] == pytest.approx([0.975, 0.025], abs=0.03)
    assert simmel.infer(answer, "block.shape", {"result.lights": True})["block.shape"]["cube"] > 0.9


def test_what_a_law_leaves_unmentioned_stays():
    answer = shipped("magic-stones")
    assert [one["law"] for one in answer.categories] == [
        "result.edges == recipient.edges + 1",
        "result.shade == agent.shade",
    ]
    see = {"agent.edges": 3, "agent.shade": 1, "recipient.edges": 4, "recipient.shade": 3}
    assert (
        simmel.predict(answer, see=see)["edges=5, shade=3"] > 0.7 > simmel.predict(answer, do=see)["edges=5, shade=3"]
    )


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"grammar": {"LAW": "result.n == SUMM", "SUM": "1"}}, "grammar.LAW: unknown .* did you mean 'SUM'"),
        ({"grammar": {"LAW": "result.n == 1", "SUM": "1"}}, "cannot be reached"),
        ({"grammar": {"LAW": "LAW and result.n == 1"}}, "never ends"),
        ({"grammar": {"LAW": "result.n + 1"}}, "true or false"),
        ({"grammar": {"LAW": "a.n == 1"}}, "no rule mentions the result"),
        ({"grammar": {"LAW": "result.n == open('x').read()"}}, "not allowed"),
        ({"grammar": {"LAW": " and ".join("A" * 20), "A": " or ".join("B" * 20), "B": "result.n == 1"}}, "average law"),
        ({"objects": {"a": {"n": list(range(999)), "m": list(range(999))}}}, "combinations"),
        ({"local": {"attention": {"c": 1}}}, "unknown object"),
        ({"grammar": {"LAW": "result.n == 1"}, "noise": 0}, "impossible"),
    ],
)
def test_bad_theories_are_refused(change, message):
    with pytest.raises(simmel.SimmelError, match=message):
        simmel.learn(theory(**change), ROWS)
