"""Telling, part of the way through a rollout, that nothing to come can change the value of some expressions.

Some terms only ever go one way, so their final values lie between what they are now and what they would be if
everything happened at once. These bounds are carried through an expression, which is decided once they meet.
"""

import ast
import functools
import itertools
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from simmel.core.expressions import Expression, Values, parse, syntax_tree

if TYPE_CHECKING:
    from simmel.physics.outcomes.terms import Ending, Outcomes

_COUNTED = ("fell", "touched", "entered")
_ONE_WAY = {
    *_COUNTED,
    *(f"{total}_{name}" for total in ("count", "share") for name in _COUNTED),
    *("time_touched", "time_entered", "stayed", "dropped", "present", "occupied", "touching", "closest"),
}
_RISING: dict[str, np.ufunc] = {"min": np.minimum, "max": np.maximum, "sum": np.add}


class Bounds(NamedTuple):
    """NaN where nothing is known, which makes every comparison false."""

    low: Values
    high: Values

    def __neg__(self) -> "Bounds":
        return Bounds(-self.high, -self.low)


_UNKNOWN = Bounds(np.array(np.nan), np.array(np.nan))


class _Utmost:
    """An ending in which everything that still could happen did so at once, and lasted."""

    def __init__(self, now: "Ending") -> None:
        self._now, self.duration, self.drawn, self.size = now, now.duration, now.drawn, now.size

    @property
    def gravity(self) -> list[Values]:
        return self._now.gravity

    @property
    def hovering(self) -> Mapping[str, Values]:
        return self._now.hovering

    def body(self, name: str, field: str) -> Values:
        return self._now.body(name, field) + (np.inf if field == "drop" else 0)

    def history(self, first: str, second: str, field: str) -> Values:
        values = self._now.history(first, second, field)
        if field == "nearest":
            return np.zeros_like(values)
        return np.minimum(values, self.duration) if field == "first" else values + (np.inf if field == "longest" else 0)


class Decision:
    """Which samples have settled all of some expressions. `named` has the text of each named outcome."""

    def __init__(self, outcomes: "Outcomes", named: dict[str, str], expressions: Sequence[Expression]) -> None:
        self._outcomes, self._named = outcomes, named
        self._plans = [self._plan(expression.text) for expression in expressions]

    @property
    def is_possible(self) -> bool:
        return all(self._plans)

    def __call__(self, now: "Ending") -> Values:
        with np.errstate(invalid="ignore"):
            bounds = [plan(now) if plan else _UNKNOWN for plan in self._plans]
        return np.asarray(functools.reduce(np.logical_and, (low == high for low, high in bounds)))

    @functools.cached_property
    def _plan(self) -> Callable[[str], "_Plan | None"]:
        return functools.cache(lambda text: self._compile(syntax_tree(text)))

    @functools.cached_property
    def _term_plan(self) -> Callable[[str], "_Plan"]:
        return functools.cache(lambda text: _remembering(functools.partial(self._term, parse(text))))

    def _compile(self, node: ast.expr) -> "_Plan | None":
        """What gives the node's bounds, or None if it can never have any."""
        match node:
            case ast.Name(id=name) if name in self._named:
                return self._plan(self._named[name])
            case ast.Name() | ast.Constant(value=bool() | int() | float()):
                return self._term_plan(ast.unparse(node))
            case ast.Call(func=ast.Name(id=name)) if name in _ONE_WAY:
                return self._term_plan(ast.unparse(node))
        rule, operands = rule_of(node)
        plans = [self._compile(operand) for operand in operands]
        if not plans or not (any if isinstance(node, ast.BoolOp) else all)(plans):
            return None
        return _remembering(lambda now: rule(*(plan(now) if plan else _UNKNOWN for plan in plans)))

    def _term(self, term: Expression, now: "Ending") -> Bounds:
        ends = [self._outcomes.evaluate(term, end).astype(np.float64) for end in (now, _Utmost(now))]
        return Bounds(np.minimum(*ends), np.maximum(*ends))


_Plan = Callable[["Ending"], Bounds]


def _remembering(plan: _Plan) -> _Plan:
    """So that an outcome which many others use is worked out once for each ending."""
    latest: list[tuple[Ending, Bounds] | None] = [None]

    def remembered(now: "Ending") -> Bounds:
        known = latest[0]
        if known is None or known[0] is not now:
            known = latest[0] = now, plan(now)
        return known[1]

    return remembered


def rule_of(node: ast.expr) -> tuple[Callable[..., Bounds], list[ast.expr]]:
    """How a node's bounds follow from those of its operands. It has no operands if they do not."""
    match node:
        case ast.BoolOp(op=operator, values=values):
            return functools.partial(_logic, np.minimum if isinstance(operator, ast.And) else np.maximum), values
        case ast.UnaryOp(op=ast.Not(), operand=operand):
            return _not, [operand]
        case ast.UnaryOp(op=ast.USub(), operand=operand):
            return Bounds.__neg__, [operand]
        case ast.BinOp(left=left, op=ast.Add(), right=right):
            return functools.partial(_rising, np.add), [left, right]
        case ast.BinOp(left=left, op=ast.Sub(), right=right):
            return lambda a, b: _rising(np.add, a, -b), [left, right]
        case ast.Call(func=ast.Name(id=name), args=arguments) if name in _RISING:
            return functools.partial(_rising, _RISING[name]), arguments
        case ast.Compare(left=left, ops=operators, comparators=rights) if {*map(type, operators)} <= {*_COMPARISONS}:
            return functools.partial(_chain, operators), [left, *rights]
    return _rising, []


def _rising(function: np.ufunc, *operands: Bounds) -> Bounds:
    return Bounds(*(functools.reduce(function, ends) for ends in zip(*operands, strict=True)))


def _verdict(surely: Values, never: Values) -> Bounds:
    return Bounds(1.0 * surely, 1.0 - never)


def _not(a: Bounds) -> Bounds:
    return _verdict((a.low == 0) & (a.high == 0), (a.low > 0) | (a.high < 0))


def _logic(function: np.ufunc, *operands: Bounds) -> Bounds:
    return _rising(function, *(_not(_not(operand)) for operand in operands))


def _less(a: Bounds, b: Bounds) -> Bounds:
    return _verdict(a.high < b.low, a.low >= b.high)


def _at_most(a: Bounds, b: Bounds) -> Bounds:
    return _not(_less(b, a))


def _equal(a: Bounds, b: Bounds) -> Bounds:
    return _logic(np.minimum, _at_most(a, b), _at_most(b, a))


_COMPARISONS: dict[type, Callable[[Bounds, Bounds], Bounds]] = {
    ast.Lt: _less,
    ast.LtE: _at_most,
    ast.Gt: lambda a, b: _less(b, a),
    ast.GtE: lambda a, b: _at_most(b, a),
    ast.Eq: _equal,
    ast.NotEq: lambda a, b: _not(_equal(a, b)),
}


def _chain(operators: Sequence[ast.cmpop], *operands: Bounds) -> Bounds:
    links = zip(operators, itertools.pairwise(operands), strict=True)
    return _logic(np.minimum, *(_COMPARISONS[type(operator)](*pair) for operator, pair in links))
