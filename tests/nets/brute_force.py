"""Random small nets, and their answers by going through every value of their noise."""

import itertools
import math
from collections import defaultdict

import numpy as np


class RandomNet:
    """`content` is for Simmel. `mechanisms` gives each variable's noises, as lists of (probability, value), and its
    function of the other variables and those noises."""

    def __init__(self, seed, size=4, tables=True):
        self.rng = np.random.default_rng(seed)
        self.states, self.mechanisms, variables = {}, {}, {}
        for name in "ABCDEFG"[:size]:
            parents = [other for other in self.states if self.rng.random() < 0.6][-2:]
            forms = [self._noisy, self._equation, *[self._table] * 2 * tables] if parents else [self._root]
            self.states[name] = [False, True]
            variables[name], self.mechanisms[name] = forms[self.rng.integers(len(forms))](name, parents)
        self.content = {"kind": "net", "variables": dict(reversed(variables.items()))}

    def _chance(self):
        return float(self.rng.choice([0, 1, *self.rng.random(8)]))

    def _root(self, name, parents):
        p = self._chance()
        return {"p": p}, ([[(p, True), (1 - p, False)]], lambda values, noise: noise[0])

    def _noisy(self, name, parents):
        strengths, leak = {parent: self._chance() for parent in parents}, self._chance() / 2
        preventers = parents[1:] if self.rng.random() < 0.3 else []
        form, combine = ("noisy_or", any) if self.rng.random() < 0.6 else ("noisy_and", all)

        def run(values, noise):
            works = {parent: bool(values[parent]) and on for parent, on in zip(parents, noise, strict=False)}
            produced = combine(works[parent] for parent in parents if parent not in preventers) or noise[-1]
            return produced and not any(works[parent] for parent in preventers)

        causes = {parent: strengths[parent] for parent in parents if parent not in preventers}
        definition = {form: causes, "leak": leak, "preventers": {parent: strengths[parent] for parent in preventers}}
        return definition, ([[(p, True), (1 - p, False)] for p in (*strengths.values(), leak)], run)

    def _equation(self, name, parents):
        first, last = parents[0], parents[-1]
        text, function = [
            (f"{first} or {last}", lambda a, b: bool(a or b)),
            (f"{first} and not {last}", lambda a, b: bool(a and not b)),
            (f"{first} + {last} >= 2", lambda a, b: a + b >= 2),
        ][self.rng.integers(3)]
        return {"equals": text}, ([], lambda values, noise: function(values[first], values[last]))

    def _table(self, name, parents):
        """Its noise is one uniform draw, which takes the states in order."""
        self.states[name] = list(range(self.rng.integers(2, 4)))
        shape = [len(self.states[variable]) for variable in (*parents, name)]
        table = self.rng.integers(0, 4, shape) + (
            np.arange(shape[-1]) == self.rng.integers(shape[-1], size=(*shape[:-1], 1))
        )
        table = table / table.sum(axis=-1, keepdims=True)
        edges = np.unique(np.round([0, *table.cumsum(axis=-1).ravel()], 14))
        draws = [(high - low, (low + high) / 2) for low, high in itertools.pairwise(edges)]

        def run(values, noise):
            return int((table[tuple(int(values[parent]) for parent in parents)].cumsum() < noise[0]).sum())

        return {"states": self.states[name], "parents": parents, "table": table.tolist()}, ([draws], run)

    def contexts(self):
        """Each setting of all the noise, with its probability."""
        each = [list(itertools.product(*noises)) for noises, _ in self.mechanisms.values()]
        for context in itertools.product(*each):
            if p := math.prod(chance for noises in context for chance, _ in noises):
                yield (
                    p,
                    {name: [value for _, value in noises] for name, noises in zip(self.states, context, strict=True)},
                )

    def run(self, context, do):
        values = {}
        for name, (_, function) in self.mechanisms.items():
            if isinstance(do.get(name), dict):
                values[name] = self.run(context, do[name]["do"])[name]
            else:
                values[name] = do[name] if name in do else function(values, context[name])
        return values

    def distribution(self, target, see, do, *, counterfactual):
        """None if the evidence is impossible."""
        weights = defaultdict(float)
        for p, context in self.contexts():
            imagined = self.run(context, do)
            observed = self.run(context, {}) if counterfactual else imagined
            if all(observed[name] == value for name, value in see.items()):
                weights[imagined[target]] += p
        total = sum(weights.values())
        return {str(value).lower(): weights[value] / total for value in self.states[target]} if total else None

    def some(self, most):
        """Up to this many variables, each with a state."""
        names = self.rng.choice(list(self.states), self.rng.integers(most + 1), replace=False).tolist()
        return {name: self.states[name][self.rng.integers(len(self.states[name]))] for name in names}
