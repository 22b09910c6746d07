"""Learning causal laws, beside plain Python and NumPy that compute the same thing in the obvious way."""

import itertools
import math
import random
from types import SimpleNamespace

import numpy as np

import simmel
from benchmarks.measuring import Row, against, duration, once, seconds

STRENGTHS, LEAK = np.linspace(0.1, 1, 10), 0.3
RATES = np.clip([LEAK, *(1 - (1 - LEAK) * (1 - STRENGTHS)), *(LEAK * (1 - STRENGTHS))], 1e-300, 1 - 1e-16)
LOG_PRIOR = np.log([0.5, *[0.025] * 20])
CATEGORIES = {"kind": "theory", "over": "categories", "leak": LEAK, "exceptions": 0}
NAMES = ["x.a", "x.b", "x.c", "x.d"]
CONCEPTS = {
    "kind": "theory",
    "over": "laws",
    "depth": 4,
    "noise": 0.1,
    "objects": {"x": {name[2:]: [False, True] for name in NAMES}},
    "result": {"on": [False, True]},
    "grammar": {"LAW": "result.on == T", "T": [*NAMES, "not T", "T and T", "T or T"]},
}


def planted(causes, effects):
    """Rows of ten trials for each pair, and each pair's log likelihood under each law."""
    rates = np.array([[0.9, 0.3], [0.3, 0.05], [0.05, 0.9]])[np.arange(causes) % 3][:, np.arange(effects) % 2]
    hits = np.random.default_rng(0).binomial(10, rates)
    rows = [
        {"cause": f"c{cause}", "effect": f"e{effect}", "outcome": outcome, "count": count}
        for (cause, effect), hit in np.ndenumerate(hits)
        for outcome, count in ((1, hit), (0, 10 - hit))
    ]
    return rows, hits[..., None] * np.log(RATES) + (10 - hits[..., None]) * np.log1p(-RATES)


def plain_score(fits, *labels):
    marks = [(np.array(side)[:, None] == np.unique(side)).astype(float) for side in labels]
    blocks = np.tensordot(marks[0], np.tensordot(marks[1], fits, (0, 1)), (0, 1)) + LOG_PRIOR
    return np.logaddexp.reduce(blocks, axis=2).sum() + sum(math.lgamma(n) for side in marks for n in side.sum(axis=0))


def labelings(count):
    return [[]] if not count else [[*z, k] for z in labelings(count - 1) for k in range(max(z, default=-1) + 2)]


def plain_listing(fits):
    """The probability that the first and fourth causes are together."""
    pairs = list(itertools.product(*map(labelings, fits.shape[:2])))
    scores = np.array([plain_score(fits, *pair) for pair in pairs])
    return np.average([z[0] == z[3] for z, _ in pairs], weights=np.exp(scores - scores.max()))


def plain_gibbs(fits, sweeps):
    generator, labels = random.Random(0), [[0] * count for count in fits.shape[:2]]
    for _, side in itertools.product(range(sweeps), labels):
        for item in range(len(side)):
            seats, scores = [*set(side[:item] + side[item + 1 :]), max(side) + 1], []
            for side[item] in seats:
                scores.append(plain_score(fits, *labels))
            side[item] = generator.choices(seats, np.exp(np.array(scores) - max(scores)))[0]


def sentences(depth):
    parts = sentences(depth - 1) if depth > 1 else []
    found = [(name, 1) for name in NAMES] + [(f"(~{text})", p) for text, p in parts]
    found += [(f"({a} {sign} {b})", p * q) for sign in "&|" for (a, p), (b, q) in itertools.product(parts, repeat=2)]
    return [(text, p / 7) for text, p in found]


def plain_concepts(cases, lit):
    """The probability of the likeliest meaning, running each sentence on all the cases at once."""
    names, masses = {"x": SimpleNamespace(**dict(zip("abcd", cases.T, strict=True)))}, {}
    for text, p in sentences(CONCEPTS["depth"] - 1):
        key = eval(text, names).tobytes()
        masses[key] = masses.get(key, 0) + p
    shares = [p * np.where(np.frombuffer(key, bool) == lit, 0.95, 0.05).prod() for key, p in masses.items()]
    return max(shares) / sum(shares)


def learned(content, rows, **options):
    return simmel.learn(simmel.load(content), rows, workers=1, **options)


def run():
    rows, fits = planted(7, 4)
    assert math.isclose(learned(CATEGORIES, rows).together["causes"]["c0"]["c3"], plain_listing(fits))
    ours, theirs = seconds(lambda: learned(CATEGORIES, rows)), once(lambda: plain_listing(fits))
    yield against("categories of 7 causes and 4 effects, exact: 13,155 partitions", ours, theirs, "NumPy")

    rows, fits = planted(30, 10)
    ours, theirs = once(lambda: learned(CATEGORIES, rows, samples=500)), once(lambda: plain_gibbs(fits, 1000))
    yield against("categories of 30 causes and 10 effects, 1,000 Gibbs sweeps", ours, theirs, "NumPy, no split-merge,")

    cases = np.array(list(itertools.product([False, True], repeat=4)))
    lit = cases[:, 0] & cases[:, 1] | cases[:, 2]
    rows = [dict(zip([*NAMES, "result.on"], row, strict=True)) for row in np.column_stack([cases, lit]).tolist()]
    assert math.isclose(max(learned(CONCEPTS, rows).laws.values()), plain_concepts(cases, lit))
    ours, theirs = seconds(lambda: learned(CONCEPTS, rows)), seconds(lambda: plain_concepts(cases, lit))
    yield against("Boolean laws over 4 features, exact: 3,244 sentences", ours, theirs, "Python's eval")
    deeper = seconds(lambda: learned(CONCEPTS | {"depth": 5}, rows, method="exact"), 3)
    yield Row("the same, one level deeper: 21 million sentences", duration(deeper))
