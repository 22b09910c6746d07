"""A theory whose hypotheses are the sentences of a grammar."""

import ast
import functools
import itertools
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from simmel.core.errors import SimmelError, located, unknown
from simmel.core.estimates import EXACT
from simmel.core.expressions import Values
from simmel.core.model import Sampling
from simmel.core.schema import validated
from simmel.induction.laws.features import Indices, Reals
from simmel.induction.laws.framework import Framework
from simmel.induction.laws.grammars.answer import LearnedLaws
from simmel.induction.laws.grammars.description import Description, Space
from simmel.induction.laws.grammars.grammar import Grammar
from simmel.induction.laws.grammars.meanings import Laws, TooManyError, all_laws
from simmel.induction.laws.grammars.search import by_listing, by_regeneration
from simmel.induction.laws.grammars.trials import Trials


class Theory(Framework):
    hidden = ("law",)

    def __init__(self, content: Mapping[str, Any], path: Path | None) -> None:
        self._description = description = validated(Description, content)
        super().__init__(content, path, description.parameters)
        self._space = Space(description)
        self.grammar = Grammar(description.grammar, description.depth, self._space.lookup)
        outputs = self._space.outputs
        self.target = description.target or (str(outputs[0]) if len(outputs) == 1 else "result")
        _check(self.grammar, self._space)

    @functools.cached_property
    def _listing(self) -> tuple[Laws, Reals] | None:
        try:
            return all_laws(self.grammar, self._space)
        except TooManyError:
            return None

    def read(self, data: Any) -> Indices:
        return self._space.read(data)

    def rows(self, table: Indices) -> list[dict[str, Any]]:
        cases, names = itertools.product(*self._space.features.values()), [*map(str, self._space.features), "count"]
        return [dict(zip(names, (*case, n), strict=True)) for case, n in zip(cases, table.tolist(), strict=True) if n]

    def conclude(self, tables: Sequence[Indices], sampling: Sampling) -> LearnedLaws:
        trials = Trials(sum(tables[1:], tables[0]), self._space, self._description.local)
        if sampling.method in (None, EXACT) and self._listing:
            return LearnedLaws(self, trials, by_listing(*self._listing, trials, sampling), sampling)
        if sampling.method == EXACT:
            raise TooManyError
        return LearnedLaws(self, trials, by_regeneration(self.grammar, trials, sampling), sampling)


def _check(grammar: Grammar, space: Space) -> None:
    """Try each rule once, so that a mistake in a rare one shows before any search."""
    texts = [value for values in space.features.values() for value in values if isinstance(value, str)]
    examples: dict[str, Values] = {}
    for depth in range(1, grammar.depth + 1):
        for symbol in dict.fromkeys(rule.symbol for rule in grammar.rules):
            for number in grammar.options(symbol, depth).keys() - grammar.options(symbol, depth - 1).keys():
                rule = grammar.rules[number]
                with located(f"grammar.{symbol}"):
                    value = rule.evaluate([examples[hole] for hole in rule.holes], space.lookup)
                    if (examples.setdefault(symbol, value).dtype.kind == "U") != (value.dtype.kind == "U"):
                        raise SimmelError("either all of a symbol's rules give text, or none does")
                    for node in ast.walk(rule.tree):
                        if isinstance(node, ast.Constant) and isinstance(node.value, str) and node.value not in texts:
                            raise unknown("value", node.value, texts)
    space.allowed(examples[grammar.start], 0)
    if not any(term.name == "result" for rule in grammar.rules for term in rule.terms):
        raise SimmelError(f"grammar: no rule mentions the result; write one such as '{space.outputs[0]} == ...'")
