"""Expressions as nodes: for equations, and for targets and evidence that are more than a name."""

import ast
import functools
import math

import numpy as np

from simmel.core.errors import SimmelError, brief, unknown
from simmel.core.expressions import FUNCTIONS, Expression, Term, Values, compared_texts, parse, syntax_tree
from simmel.nets.graph import LARGEST_TABLE, Graph, Node, certain
from simmel.nets.states import BOOLEAN, States

_MOST_ROWS = 1024
"""An expression whose table would have more rows than this is split into gates."""
_ROUNDING = 2e-15
_LONGEST_MISSPELLING = 100
"""Longer text that cannot be parsed was meant as an expression, not as a name."""


class Tabulator:
    """Adds the nodes for expressions to a graph, on behalf of the variable `owner`."""

    def __init__(self, graph: Graph, parameters: dict[str, float], owner: str) -> None:
        self._graph, self._parameters, self._owner = graph, parameters, owner
        self._gates: dict[str, int] = {}

    def node(self, text: str) -> int:
        """The node of a variable's name, or a new one for any other expression."""
        return self._graph.index[text] if text in self._graph.index else self.equation(text, None)

    def equation(self, text: str, states: States | None) -> int:
        """A new node with the expression's value. Unless they are given, its states are the values that can result."""
        try:
            expression = self._parse(text)
            if self._rows(expression) > _MOST_ROWS:
                expression = parse(ast.unparse(self._split(syntax_tree(text))))
        except RecursionError:
            raise SimmelError(f"{brief(text)} is nested too deeply; give some of its parts variables") from None
        return self._tabulate(expression, states, text)

    def _parse(self, text: str) -> Expression:
        try:
            expression = parse(text)
        except SimmelError:
            if len(text) > _LONGEST_MISSPELLING or any(character in text for character in "()=<>'\""):
                raise
            raise unknown("variable", text, self._graph.index) from None
        for term in expression.terms:
            if term.arguments is not None:
                raise unknown("function", term.name, FUNCTIONS)
            if str(term) not in self._parameters:
                self._graph.find(str(term))
        for name, texts in compared_texts(text):
            labels = self._graph.nodes[self._graph.index[name]].states.labels if name in self._graph.index else texts
            for stranger in set(texts) - set(labels):
                raise unknown(f"state of {name}:", stranger, labels)
        return expression

    def _parents(self, expression: Expression) -> dict[Term, int]:
        names = {term: str(term) for term in expression.terms if str(term) not in self._parameters}
        return {
            term: self._gates[name] if name in self._gates else self._graph.index[name] for term, name in names.items()
        }

    def _rows(self, expression: Expression) -> int:
        return math.prod(len(self._graph.nodes[parent].states) for parent in self._parents(expression).values())

    def _split(self, tree: ast.expr) -> ast.expr:
        """The same operation on gates, one for each operand. Long runs of and, or, sum, min or max go two at a time."""
        match tree:
            case ast.BoolOp(op=joiner, values=operands):
                return functools.reduce(lambda a, b: ast.BoolOp(joiner, [self._gate(a), self._gate(b)]), operands)
            case ast.Call(func=function, args=[_, _, *_] as operands):
                return functools.reduce(lambda a, b: ast.Call(function, [self._gate(a), self._gate(b)], []), operands)
            case ast.Call(func=function, args=operands):
                return ast.Call(function, list(map(self._gate, operands)), [])
            case ast.BinOp():
                run = []
                while isinstance(tree, ast.BinOp):
                    run.append(tree)
                    tree = tree.left
                for link in reversed(run):
                    tree = ast.BinOp(self._gate(tree), link.op, self._gate(link.right))
                return tree
            case ast.UnaryOp(op=operator, operand=operand):
                return ast.UnaryOp(operator, self._gate(operand))
            case ast.Compare(left=left, ops=operators, comparators=rights):
                return ast.Compare(self._gate(left), operators, list(map(self._gate, rights)))
            case ast.IfExp(test=condition, body=then, orelse=otherwise):
                return ast.IfExp(*map(self._gate, (condition, then, otherwise)))
        return tree

    def _gate(self, tree: ast.expr) -> ast.expr:
        if isinstance(tree, ast.Name | ast.Attribute | ast.Constant | ast.List | ast.Tuple | ast.Set):
            return tree
        expression = parse(ast.unparse(tree))
        if self._rows(expression) > _MOST_ROWS:
            expression = parse(ast.unparse(self._split(tree)))
        name = f"gate_{len(self._gates)}"
        while name in self._graph.index or name in self._parameters or name in self._gates:
            name += "_"
        self._gates[name] = self._tabulate(expression, None, expression.text, gate=True)
        return ast.Name(name)

    def _tabulate(self, expression: Expression, states: States | None, text: str, *, gate: bool = False) -> int:
        parents, rows = self._parents(expression), self._rows(expression)
        _check_size(rows, text)
        axes = [self._graph.nodes[parent].states.array for parent in parents.values()]
        grids = dict(zip(parents, np.meshgrid(*axes, indexing="ij", sparse=True), strict=True))
        values = expression.evaluate(lambda term: grids[term] if term in grids else self._parameters[str(term)])
        values = np.broadcast_to(values, [len(axis) for axis in axes])
        if values.dtype.kind == "f" and not np.isfinite(values).all():
            raise SimmelError(f"{brief(text)} has no finite value for some states of its variables")
        seen, which = np.unique(values, return_inverse=True)
        if values.dtype.kind == "f" and not gate:
            seen, merged = np.unique(_tidied(seen), return_inverse=True)
            which = merged[which]
        states = states or (BOOLEAN if values.dtype == bool else States.of(tuple(seen.tolist())))
        _check_size(rows * len(states), text)
        outcomes = _indices(seen, states, self._owner)[which].reshape(values.shape)
        return self._graph.add(Node(self._owner, states, tuple(parents.values()), certain(outcomes, len(states))))


def _tidied(values: Values) -> Values:
    """Sorted fractions, with those that differ only by rounding made one, and 0.1 + 0.2 spelled 0.3."""
    short = np.array([float(f"{value:.12g}") for value in values.tolist()])
    values = np.where(np.abs(short - values) <= _ROUNDING * np.abs(values), short, values)
    firsts = np.diff(values, prepend=-np.inf) > _ROUNDING * np.abs(values)
    return np.asarray(values[firsts][firsts.cumsum() - 1])


def _indices(values: Values, states: States, name: str) -> Values:
    """True and false can stand for the present and absent states of a two-valued variable, such as yes and no."""
    if values.dtype == bool and len(states) == 2 and states.absent is not None and True not in states.spellings:
        return np.where(values, 1 - states.absent, states.absent)
    return np.array([states.index(value, name) for value in values.tolist()])


def _check_size(cells: int, text: str) -> None:
    if cells > LARGEST_TABLE:
        raise SimmelError(f"{brief(text)} takes too many values: its table passes the limit of {LARGEST_TABLE:,} cells")
