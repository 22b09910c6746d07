"""Named expressions that may use each other, such as a file's `[outcomes]`."""

import graphlib
from collections.abc import Iterable, Mapping
from typing import Any

from simmel.core.errors import SimmelError, located
from simmel.core.expressions import Expression, Lookup, Term, Values, parse


class Definitions:
    """Outcomes and parameters. Any other term is left to the model."""

    def __init__(self, outcomes: Mapping[str, str], parameters: Mapping[str, float]) -> None:
        self.outcomes: dict[str, Expression] = {}
        self._parameters = parameters
        for name, text in outcomes.items():
            with located(f"outcomes.{name}"):
                self.outcomes[name] = parse(text)
        uses = {name: self._outcomes_in([expression]) for name, expression in self.outcomes.items()}
        try:
            self._order = list(graphlib.TopologicalSorter(uses).static_order()) if uses else []
        except graphlib.CycleError as cycle:
            raise SimmelError(f"outcomes: they are defined in a cycle: {' -> '.join(cycle.args[1])}") from None

    def terms(self, expressions: Iterable[Expression]) -> list[Term]:
        """The model's own terms in the expressions and in the outcomes that they rest on."""
        expressions = list(expressions)
        expressions += [self.outcomes[name] for name in self._needed(expressions)]
        found = dict.fromkeys(term for expression in expressions for term in expression.terms)
        return [term for term in found if str(term) not in self.outcomes and str(term) not in self._parameters]

    def evaluate(self, expression: Expression, lookup: Lookup, drawn: Mapping[str, Values] | None = None) -> Values:
        """`drawn` gives the values, sample by sample, of parameters that are uncertain."""
        known: dict[str, Any] = {**self._parameters, **(drawn or {})}

        def find(term: Term) -> Any:
            return known[term.name] if term.name in known and term == Term(term.name) else lookup(term)

        for name in self._needed([expression]):
            with located(f"outcomes.{name}"):
                known[name] = self.outcomes[name].evaluate(find)
        return expression.evaluate(find)

    def _outcomes_in(self, expressions: Iterable[Expression]) -> set[str]:
        return {str(term) for expression in expressions for term in expression.terms} & self.outcomes.keys()

    def _needed(self, expressions: Iterable[Expression]) -> list[str]:
        """The outcomes that the expressions rest on, each after those that it uses."""
        needed = self._outcomes_in(expressions) if self._order else set()
        for name in reversed(self._order):
            if name in needed:
                needed |= self._outcomes_in([self.outcomes[name]])
        return [name for name in self._order if name in needed]
