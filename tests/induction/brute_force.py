"""Equation 1 in plain Python: every graph, every mechanism and every way to fill in the data, one at a time."""

import functools
import itertools
import math
import random
from collections import Counter


@functools.cache
def graphs(names):
    """Each as a set of (cause, effect). A graph is acyclic if it agrees with some order."""
    found = set()
    for order in itertools.permutations(names):
        pairs = list(itertools.combinations(order, 2))
        found.update(frozenset(edges) for k in range(len(pairs) + 1) for edges in itertools.combinations(pairs, k))
    return sorted(found, key=sorted)


@functools.cache
def parents(graph, name):
    return tuple(sorted(cause for cause, effect in graph if effect == name))


def chance(links, leak, state, form="or"):
    """`links` maps causes to strengths, which are negative for preventers."""
    causes = {cause: strength for cause, strength in links.items() if strength > 0}
    if form == "and":
        produced = math.prod(strength * state[cause] for cause, strength in causes.items()) if causes else 0
    else:
        produced = 1 - math.prod(1 - strength * state[cause] for cause, strength in causes.items())
    spared = math.prod(1 + strength * state[cause] for cause, strength in links.items() if strength < 0)
    return (produced + leak - produced * leak) * spared


def fillings(row, names):
    gaps = [name for name in names if row.get(name) is None]
    return [row | dict(zip(gaps, values, strict=True)) for values in itertools.product((0, 1), repeat=len(gaps))]


def factor(name, on, row):
    return 1 if name in row.get("do", "").split() else on if row[name] else 1 - on


def likelihood(graph, names, rows, strength, leak, form="or"):
    families = [(name, parents(graph, name)) for name in names]
    return math.prod(
        sum(math.prod([_fixed(*own, one, strength, leak, form) for own in families]) for one in _filled(row, names))
        for row in (tuple(row.items()) for row in rows)
    )


_filled = functools.cache(lambda row, names: [frozenset(one.items()) for one in fillings(dict(row), names)])


@functools.cache
def _fixed(name, causes, filled, strength, leak, form):
    return factor(name, chance(dict.fromkeys(causes, strength), leak, row := dict(filled), form), row)


def by_family(graph, names, rows, score):
    """For mechanisms that are uncertain family by family. `score` takes a variable, its parents and complete rows."""
    return sum(
        math.prod(score(name, parents(graph, name), filled) for name in names)
        for filled in itertools.product(*(fillings(row, names) for row in rows))
    )


def listed_score(strengths, leaks, forms=(("or", 1),)):
    """Each argument lists (value, probability)."""

    def score(name, causes, rows):
        total = 0
        for (leak, p), (form, q), *links in itertools.product(leaks, forms, *[strengths] * len(causes)):
            own = {cause: strength for cause, (strength, _) in zip(causes, links, strict=True)}
            fit = math.prod(factor(name, chance(own, leak, row, form), row) for row in rows)
            total += p * q * math.prod(weight for _, weight in links) * fit
        return total

    return score


def table_score(imagined):
    """The chain rule of a Polya urn. `imagined` gives each cell's pseudocount from the number of parents."""

    def score(name, causes, rows):
        counts, total, each = Counter(), 1, imagined(len(causes))
        for row in (row for row in rows if name not in row.get("do", "").split()):
            key = tuple(row[cause] for cause in causes)
            total *= (counts[key, row[name]] + each) / (counts[key, 0] + counts[key, 1] + 2 * each)
            counts[key, row[name]] += 1
        return total

    return score


def posterior(names, prior, fit):
    """The probability of each edge, and of the data. `prior` need not be normalised."""
    priors = {graph: weight for graph in graphs(tuple(names)) if (weight := prior(graph))}
    weights = {graph: weight * fit(graph) for graph, weight in priors.items()}
    total, edges = sum(weights.values()), {f"{a}->{b}": 0 for a, b in itertools.permutations(names, 2)}
    for graph, weight in weights.items():
        for cause, effect in graph:
            edges[f"{cause}->{effect}"] += weight / total
    return edges, total / sum(priors.values())


def independent(p):
    return lambda graph: (p / (1 - p)) ** len(graph)


def simulated(names, count, seed, missing=0.0, intervened=0.4, edges=None, strength=0.8, leak=0.2):
    """Rows from a noisy-or graph whose edges follow the order of the names. By default it is a chain."""
    rng, rows = random.Random(seed), []
    graph = tuple(itertools.pairwise(names) if edges is None else edges)
    for _ in range(count):
        row, done = {}, rng.choice(names) if rng.random() < intervened else ""
        for name in names:
            on = 0.7 if name == done else chance(dict.fromkeys(parents(graph, name), strength), leak, row)
            row[name] = int(rng.random() < on)
        rows.append({k: None if k != done and rng.random() < missing else v for k, v in row.items()} | {"do": done})
    return rows
