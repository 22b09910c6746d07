"""A probabilistic grammar whose sentences are expressions.

A rule is an expression in which the names of symbols stand for parts still to be drawn. The prior is that of drawing
rules independently, given that the derivation is no deeper than the limit.
"""

import ast
import copy
import functools
import math
import random
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from simmel.core.errors import SimmelError, located
from simmel.core.expressions import Expression, Lookup, Term, Values, parse, syntax_tree

_HOLE = "hole_"
_MOST_PARTS = 200
"""In the average sentence."""


class Rule(NamedTuple):
    """In `expression` and `tree`, the nth symbol is renamed `hole_n`, so that each is drawn on its own."""

    symbol: str
    probability: float
    holes: tuple[str, ...]
    expression: Expression
    tree: ast.expr

    def evaluate(self, parts: Sequence[Values], lookup: Lookup) -> Values:
        return self.expression.evaluate(lambda term: parts[_place(term.name)] if _is_hole(term) else lookup(term))

    @property
    def terms(self) -> list[Term]:
        return [term for term in self.expression.terms if not _is_hole(term)]


class Sentence(NamedTuple):
    """A rule's number, and what fills its holes."""

    rule: int
    parts: tuple["Sentence", ...] = ()


def _is_hole(term: Term) -> bool:
    return term == Term(term.name) and term.name.startswith(_HOLE)


def _place(name: str) -> int:
    return int(name.removeprefix(_HOLE))


class _Filler(ast.NodeTransformer):
    """Replaces bare names, but not the objects whose features are asked for."""

    def __init__(self, fill: Callable[[str], ast.expr | None]) -> None:
        self._fill = fill

    def visit_Attribute(self, node: ast.Attribute) -> ast.expr:
        return node

    def visit_Name(self, node: ast.Name) -> ast.expr:
        return self._fill(node.id) or node


def _rule(symbol: str, text: str, probability: float, symbols: Sequence[str], check: Callable[[Term], object]) -> Rule:
    holes: list[str] = []

    def fill(name: str) -> ast.expr | None:
        if name not in symbols:
            return None
        holes.append(name)
        return ast.Name(f"{_HOLE}{len(holes) - 1}")

    for term in parse(text).terms:
        if str(term) not in symbols:
            check(term)
    tree = _Filler(fill).visit(syntax_tree(text))
    return Rule(symbol, probability, tuple(holes), parse(ast.unparse(tree)), tree)


class Grammar:
    """The first symbol is the start. `check` refuses a term that means nothing."""

    def __init__(self, symbols: Mapping[str, Mapping[str, float]], depth: int, check: Callable[[Term], object]) -> None:
        self.start, self.depth = next(iter(symbols)), depth
        self.rules: list[Rule] = []
        for symbol, weights in symbols.items():
            with located(f"grammar.{symbol}"):
                total = sum(weights.values())
                self.rules += [_rule(symbol, text, w / total, list(symbols), check) for text, w in weights.items()]
        self.options = functools.cache(self._options)
        self._parts = functools.cache(self._mean_parts)
        self._check(list(symbols))

    def _check(self, symbols: Sequence[str]) -> None:
        reached = {self.start}
        for _ in symbols:
            reached |= {hole for rule in self.rules if rule.symbol in reached for hole in rule.holes}
        for symbol in symbols:
            if symbol not in reached:
                raise SimmelError(f"grammar.{symbol}: cannot be reached from the first symbol, {self.start}")
            if not self.options(symbol, self.depth):
                raise SimmelError(f"grammar.{symbol}: never ends within depth {self.depth}")
        if (parts := self._parts(self.start, self.depth)) > _MOST_PARTS:
            raise SimmelError(
                f"grammar: the average law may use {_MOST_PARTS} rules, not {parts:.3g}; "
                "lower depth, or the weights of the recursive rules"
            )

    def _options(self, symbol: str, depth: int) -> dict[int, float]:
        """For each rule that can end within the depth, the probability of drawing it and then doing so."""
        if not depth:
            return {}
        masses = {
            number: rule.probability * math.prod(self.mass(hole, depth - 1) for hole in rule.holes)
            for number, rule in enumerate(self.rules)
            if rule.symbol == symbol
        }
        return {number: mass for number, mass in masses.items() if mass}

    def mass(self, symbol: str, depth: int) -> float:
        """The probability that a symbol's derivation ends within the depth."""
        return sum(self.options(symbol, depth).values())

    def _mean_parts(self, symbol: str, depth: int) -> float:
        options = self.options(symbol, depth)
        below = (mass * self._parts(hole, depth - 1) for n, mass in options.items() for hole in self.rules[n].holes)
        return 1 + sum(below) / self.mass(symbol, depth)

    def draw(self, generator: random.Random, symbol: str | None = None, depth: int | None = None) -> Sentence:
        depth = depth or self.depth
        options = self.options(symbol or self.start, depth)
        number = generator.choices(list(options), list(options.values()))[0]
        return Sentence(number, tuple([self.draw(generator, hole, depth - 1) for hole in self.rules[number].holes]))

    def log_prior(self, sentence: Sentence) -> float:
        """Up to a constant."""
        return math.log(self.rules[sentence.rule].probability) + sum(map(self.log_prior, sentence.parts))

    def text(self, sentence: Sentence) -> str:
        return ast.unparse(self._tree(sentence))

    def _tree(self, sentence: Sentence) -> ast.expr:
        filler = _Filler(lambda name: self._tree(sentence.parts[_place(name)]) if name.startswith(_HOLE) else None)
        tree: ast.expr = filler.visit(copy.deepcopy(self.rules[sentence.rule].tree))
        return tree
