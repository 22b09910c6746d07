"""Expressions about one qualitative state. A quantity has no number, so it is only compared with its landmarks."""

import ast
from collections.abc import Collection
from typing import NamedTuple

from simmel.core.errors import SimmelError, unknown
from simmel.core.expressions import Expression, Term, parse, syntax_tree, without_not
from simmel.qualitative.description import Description

DIRECTIONS = {"rising": 1, "steady": 0, "falling": -1}


def condition(description: Description, text: str, *, of_process: bool = False) -> Expression:
    """With each landmark as its place. A process's own condition cannot look at processes or directions."""
    parse(text)
    names = [*description.facts, *([] if of_process else description.processes)]
    expression = parse(ast.unparse(_Placing(description, names, () if of_process else None).visit(syntax_tree(text))))
    for term in expression.terms:
        _check(description, term, of_process)
    return expression


class Event(NamedTuple):
    """That a condition holds at some time, or that it never does."""

    condition: Expression
    never: bool


def event(description: Description, text: str) -> Event:
    """A `not` around all the rest means never."""
    parse(text)
    rest, never = without_not(text)
    return Event(condition(description, rest), never)


def _check(description: Description, term: Term, of_process: bool) -> None:
    if term.arguments is None and term.attribute is None:
        return
    if of_process or term.name not in DIRECTIONS or len(term.arguments or ()) != 1:
        allowed = (
            "facts, and quantities beside their landmarks" if of_process else "rising, steady or falling(quantity)"
        )
        raise SimmelError(f"{term} means nothing here; use {allowed}")
    if (name := (term.arguments or ("",))[0]) not in description.quantities:
        raise unknown("quantity", name, description.quantities)


class _Placing(ast.NodeTransformer):
    def __init__(self, description: Description, names: Collection[str], outcomes: Collection[str] | None) -> None:
        self._description, self._names = description, names
        self._outcomes = description.outcomes if outcomes is None else outcomes

    def visit_Compare(self, node: ast.Compare) -> ast.AST:
        sides = [node.left, *node.comparators]
        texts = [str(side.value) if isinstance(side, ast.Constant) else ast.unparse(side) for side in sides]
        name = next((text for text in texts if text in self._description.quantities), None)
        if name is None:
            return self.generic_visit(node)
        quantity = self._description.quantities[name]
        placed: list[ast.expr] = [
            ast.Name(name) if text == name else ast.Constant(quantity.place(text)) for text in texts
        ]
        return ast.Compare(placed[0], node.ops, placed[1:])

    def visit_Call(self, node: ast.Call) -> ast.AST:
        return node

    def visit_Name(self, node: ast.Name) -> ast.AST:
        if node.id in self._outcomes:
            text = self._description.outcomes[node.id]
            parse(text)
            expanded: ast.AST = _Placing(self._description, self._names, ()).visit(syntax_tree(text))
            return expanded
        if node.id in self._description.quantities:
            first = self._description.quantities[node.id].landmarks[-2]
            raise SimmelError(f"{node.id} has no number; compare it with a landmark, as in {node.id} > {first}")
        if node.id not in (*self._names, "true", "false"):
            raise unknown("name", node.id, [*self._names, *self._description.quantities, *self._outcomes])
        return node
