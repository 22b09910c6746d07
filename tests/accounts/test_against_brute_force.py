"""The definitions as the papers state them, with loops over every subset, on random small systems."""

import functools
import itertools
import random

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import simmel


def subsets(items):
    items = list(items)
    return [chosen for size in range(len(items) + 1) for chosen in itertools.combinations(items, size)]


class System:
    """Random equations in one context. The last variable is the target."""

    def __init__(self, seed):
        rng = random.Random(seed)
        names = "ABCDE"[: rng.randint(3, 5)]
        self.causes, self.target = names[:-1], names[-1]
        self.states = {name: range(rng.choice([2, 2, 3])) for name in names}
        self.parents = {
            n: [p for p in names[:i] if rng.random() < (0.85 if n == self.target else 0.4)] for i, n in enumerate(names)
        }
        self.tables = {}
        for name in names:
            shape = [len(self.states[parent]) for parent in self.parents[name]]
            bias = [rng.random() + 0.3 for _ in self.states[name]]
            self.tables[name] = np.reshape(rng.choices(self.states[name], bias, k=int(np.prod(shape))), shape)
        self.actual = self.solve({})
        self.contrast = rng.choice([None, *(s for s in self.states[self.target] if s != self.actual[self.target])])
        self.depends = functools.cache(self._depends)

    def ask(self, definition, candidates):
        variables = {name: {"states": list(states)} for name, states in self.states.items()}
        for name, parents in self.parents.items():
            count = len(self.states[name])
            table = {"parents": parents, "table": np.eye(count)[self.tables[name]].tolist()}
            variables[name] |= table if parents else {"p": [1 / count] * count}
        see = {name: self.actual[name] for name, parents in self.parents.items() if not parents}
        model = simmel.load({"kind": "net", "variables": variables})
        return simmel.explain(model, self.target, see, candidates, definition=definition, contrast=self.contrast)

    def solve(self, do):
        values = {}
        for name, parents in self.parents.items():
            values[name] = do.get(name, int(self.tables[name][tuple(values[parent] for parent in parents)]))
        return values

    def fails(self, do):
        outcome = self.solve(do)[self.target]
        return outcome != self.actual[self.target] and self.contrast in (None, outcome)

    def settings(self, names):
        return [dict(zip(names, values, strict=True)) for values in itertools.product(*map(self.states.get, names))]

    def kept(self, names):
        return {name: self.actual[name] for name in names}

    def restores(self, version, cause, w):
        """AC2(b)."""
        if version == "modified":
            return w == self.kept(w)
        rest = [name for name in self.causes if name not in cause and name not in w]
        return all(
            self.solve(self.kept([*cause, *z]) | {name: w[name] for name in part})[self.target]
            == self.actual[self.target]
            for part in (subsets(w) if version == "updated" else [w])
            for z in subsets(rest)
        )

    def _depends(self, version, cause):
        """Every contingency that satisfies AC2."""
        return [
            w
            for names in subsets(name for name in self.causes if name not in cause)
            for w in self.settings(names)
            if any(self.fails(x | w) for x in self.settings(cause)) and self.restores(version, cause, w)
        ]

    def is_cause(self, version, cause):
        return bool(self.depends(version, cause)) and not any(
            self.depends(version, part) for part in subsets(cause)[1:-1]
        )


@pytest.mark.parametrize("version", ["original", "updated", "modified"])
@settings(max_examples=150)
@given(st.integers(0, 10**6))
def test_halpern_pearl(version, seed):
    system = System(seed)
    sets = {" and ".join(cause): cause for cause in subsets(system.causes)[1:]}
    causes = [set(cause) for cause in sets.values() if system.is_cause(version, cause)]
    answer = system.ask(f"hp-{version}", list(sets))
    for text, members in sets.items():
        is_cause, is_part = set(members) in causes, any(set(members) <= cause for cause in causes)
        assert answer[text] == {"cause": is_cause, "part_of_cause": is_part, "score": 100 * is_cause}
        assert (text in answer.witnesses) == is_part
    for text, witness in answer.witnesses.items():
        instead, changed, held = ({name: int(value) for name, value in part.items()} for part in witness[:3])
        assert set(instead) in causes
        assert set(sets[text]) <= set(instead)
        assert system.fails(instead | changed | held)
        assert system.solve(instead | changed | held)[system.target] == int(witness.outcome)
        assert system.restores(version, tuple(instead), changed | held)


@settings(max_examples=150)
@given(st.integers(0, 10**6))
def test_responsibility(seed):
    system = System(seed)
    nearest, multiple = (system.ask(definition, list(system.causes)) for definition in ("pivotality", "multiple-paths"))
    for name in system.causes:
        changes = {frozenset(n for n in w if w[n] != system.actual[n]) for w in system.depends("original", (name,))}
        paths = [len(path) for path in changes if not any(other < path for other in changes)]
        expected = (
            (0, 0)
            if not paths
            else (1, 1)
            if 0 in paths
            else (1 / (1 + min(paths)), 1 / (1 + 1 / sum(1 / n for n in paths)))
        )
        assert (nearest[name]["responsibility"], multiple[name]["responsibility"]) == pytest.approx(expected)
        assert multiple[name]["paths"] == len(paths)
        assert not paths or len(nearest.witnesses[name].changed) == min(paths)
