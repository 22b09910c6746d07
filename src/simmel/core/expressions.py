"""The expression language of outcomes, equations and evidence.

Text is parsed with `ast`, checked against an allow-list and turned into closures over NumPy. It is never run as Python.
The language knows arithmetic and logic. What a name means is up to the model, which is asked for each `Term`.
"""

import ast
import functools
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from simmel.core import limits
from simmel.core.errors import SimmelError, brief
from simmel.core.syntax import advice, segment, syntax_tree

__all__ = [
    "FUNCTIONS",
    "Expression",
    "Lookup",
    "Term",
    "Values",
    "compared_texts",
    "named",
    "parse",
    "syntax_tree",
    "without_not",
]

Values = NDArray[Any]


class Term(NamedTuple):
    """Something that the model must supply: `B`, `B.x` or `touched(A, B)`."""

    name: str
    attribute: str | None = None
    arguments: tuple[str | float, ...] | None = None

    def __str__(self) -> str:
        if self.arguments is not None:
            return f"{self.name}({', '.join(map(str, self.arguments))})"
        return self.name if self.attribute is None else f"{self.name}.{self.attribute}"


Lookup = Callable[[Term], Any]
_Code = Callable[[Lookup], Values]


@dataclass(frozen=True)
class Expression:
    """A parsed expression, and the terms that it needs in order of appearance."""

    text: str
    terms: tuple[Term, ...]
    _code: _Code = field(repr=False, compare=False)

    def evaluate(self, lookup: Lookup) -> Values:
        """Compute the value. `lookup` may give arrays, which broadcast. A division by zero gives infinity or NaN."""
        try:
            with np.errstate(all="ignore"):
                return np.asarray(self._code(lookup))
        except TypeError:
            raise SimmelError(f"{brief(self.text)} uses text where a number or truth value is needed") from None

    def __reduce__(self) -> tuple[Any, ...]:
        return (named, (self.text,)) if self.terms == (Term(self.text),) else (parse, (self.text,))


def without_not(text: str) -> tuple[str, bool]:
    """What is left of an expression without each `not` around all of it, and whether that turns its truth round."""
    if not re.match(r"[\s(]*not\b", text):
        return text, False
    parse(text)
    tree, turned = syntax_tree(text), False
    while isinstance(tree, ast.UnaryOp) and isinstance(tree.op, ast.Not):
        tree, turned = tree.operand, not turned
    return ast.unparse(tree), turned


def named(name: str) -> Expression:
    """The expression for one variable, whatever characters its name has."""
    term = Term(name)
    return Expression(name, (term,), lambda lookup: lookup(term))


def parse(text: object) -> Expression:
    """Parse an expression, refusing anything outside the language."""
    if not isinstance(text, str):
        raise SimmelError(f"expected an expression as text, not {brief(text)}")
    if len(text) > limits.EXPRESSION_LENGTH:
        raise SimmelError(f"an expression may have {limits.EXPRESSION_LENGTH:,} characters, not {len(text):,}")
    return _parse(text)


@functools.lru_cache(maxsize=4096)
def _parse(text: str) -> Expression:
    compiler = _Compiler(text)
    code = compiler.compile(syntax_tree(text), 0)
    return Expression(text, tuple(compiler.terms), code)


def compared_texts(text: str) -> list[tuple[str, list[str]]]:
    """Each term that is compared with quoted text, and that text. A model can then refuse `weather == 'rian'`."""
    found = []
    for comparison in ast.walk(syntax_tree(text)):
        if isinstance(comparison, ast.Compare):
            parts = [
                part for side in (comparison.left, *comparison.comparators) for part in getattr(side, "elts", [side])
            ]
            texts = [part.value for part in parts if isinstance(part, ast.Constant) and isinstance(part.value, str)]
            found += [(ast.unparse(part), texts) for part in parts if texts and not isinstance(part, ast.Constant)]
    return found


def _is_text(value: Values) -> bool:
    return np.asarray(value).dtype.kind in "US"


def _number(value: Values) -> Values:
    if _is_text(value):
        raise TypeError
    return np.asarray(value, dtype=np.float64)


def _truth(value: Values) -> Values:
    value = np.asarray(value)
    return value if value.dtype == bool else np.abs(_number(value)) > 0


def _arithmetic(operation: Callable[..., Values], *, keeps_whole: bool = True) -> Callable[..., Values]:
    """Compute in floats, which cannot wrap around. Whole operands give a whole result wherever that is exact."""

    def apply(*operands: Values) -> Values:
        result = np.asarray(operation(*map(_number, operands)))
        if keeps_whole and all(np.asarray(operand).dtype.kind in "biu" for operand in operands):
            return result.astype(np.int64) if np.all((np.abs(result) < 2**53) & (result % 1 == 0)) else result
        return result

    return apply


def _equal(left: Values, right: Values) -> Values:
    if _is_text(left) != _is_text(right):
        raise TypeError
    return np.asarray(np.equal(left, right))


def _ordering(operation: np.ufunc) -> Callable[[Values, Values], Values]:
    return lambda left, right: operation(_number(left), _number(right))


_OPERATORS: dict[type, Callable[..., Values]] = {
    ast.Add: _arithmetic(np.add),
    ast.Sub: _arithmetic(np.subtract),
    ast.Mult: _arithmetic(np.multiply),
    ast.Div: _arithmetic(np.divide, keeps_whole=False),
    ast.FloorDiv: _arithmetic(np.floor_divide),
    ast.Mod: _arithmetic(np.mod),
    ast.Pow: _arithmetic(np.power),
    ast.USub: _arithmetic(np.negative),
    ast.UAdd: _arithmetic(np.positive),
    ast.Not: lambda *values: ~_truth(*values),
    ast.And: lambda *values: functools.reduce(np.logical_and, map(_truth, values)),
    ast.Or: lambda *values: functools.reduce(np.logical_or, map(_truth, values)),
    ast.Eq: _equal,
    ast.NotEq: lambda left, right: ~_equal(left, right),
    ast.Lt: _ordering(np.less),
    ast.LtE: _ordering(np.less_equal),
    ast.Gt: _ordering(np.greater),
    ast.GtE: _ordering(np.greater_equal),
    ast.In: lambda value, *options: functools.reduce(np.logical_or, (_equal(value, option) for option in options)),
    ast.NotIn: lambda *values: ~_OPERATORS[ast.In](*values),
}

_COMPARISONS = {ast.Eq, ast.NotEq, ast.Lt, ast.LtE, ast.Gt, ast.GtE}

_ONE_ARGUMENT: dict[str, Callable[..., Values]] = {
    "abs": _arithmetic(np.abs),
    "int": lambda value: _whole(np.trunc(_number(value))),
    "sqrt": _arithmetic(np.sqrt, keeps_whole=False),
    "exp": _arithmetic(np.exp, keeps_whole=False),
    "log": _arithmetic(np.log, keeps_whole=False),
    "sin": _arithmetic(lambda degrees: np.sin(np.radians(degrees)), keeps_whole=False),
    "cos": _arithmetic(lambda degrees: np.cos(np.radians(degrees)), keeps_whole=False),
}
_MANY_ARGUMENTS = {
    "min": _arithmetic(lambda *values: functools.reduce(np.minimum, values)),
    "max": _arithmetic(lambda *values: functools.reduce(np.maximum, values)),
    "sum": _arithmetic(lambda *values: functools.reduce(np.add, values)),
}
FUNCTIONS = (*_ONE_ARGUMENT, *_MANY_ARGUMENTS)
_CONSTANTS = {"true": True, "false": False}


def _whole(value: Values) -> Values:
    return value.astype(np.int64) if np.all(np.abs(value) < 2**53) else value


def _chain(comparisons: list[Callable[..., Values]], *values: Values) -> Values:
    links = zip(comparisons, values, values[1:], strict=False)
    return functools.reduce(np.logical_and, (compare(left, right) for compare, left, right in links))


def _choose(condition: Values, then: Values, otherwise: Values) -> Values:
    if _is_text(then) != _is_text(otherwise):
        raise TypeError
    return np.where(_truth(condition), then, otherwise)


def _call(function: Callable[..., Values], operands: list[_Code]) -> _Code:
    return lambda lookup: function(*[operand(lookup) for operand in operands])


class _Compiler:
    """Turns the allowed `ast` nodes into closures, and collects the terms on the way."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.terms: dict[Term, None] = {}

    def compile(self, node: ast.expr, depth: int) -> _Code:
        if depth > limits.EXPRESSION_DEPTH:
            raise SimmelError(f"{brief(self.text)} is nested more than {limits.EXPRESSION_DEPTH} levels deep")
        match node:
            case ast.Constant(value=bool() | int() | float() | str() as value):
                return self._constant(value)
            case ast.Name(id=name) if name in _CONSTANTS:
                return self._constant(_CONSTANTS[name])
            case ast.Name(id=name) if not name.startswith("__"):
                return self._term(Term(name))
            case ast.Attribute(value=ast.Name(id=name), attr=attribute) if not attribute.startswith("_"):
                return self._term(Term(name, attribute))
            case ast.Call(func=ast.Name(id=name), args=arguments, keywords=[]) if name not in FUNCTIONS:
                if name.startswith("__"):
                    raise self._refusal(node)
                return self._term(Term(name, None, tuple(map(self._argument, arguments))))
        function, operands = self._operation(node)
        return _call(function, [self.compile(operand, depth + 1) for operand in operands])

    def _operation(self, node: ast.expr) -> tuple[Callable[..., Values], list[ast.expr]]:
        match node:
            case ast.BoolOp(op=operator, values=operands):
                return _OPERATORS[type(operator)], operands
            case ast.BinOp(left=left, op=operator, right=right) if type(operator) in _OPERATORS:
                return _OPERATORS[type(operator)], [left, right]
            case ast.UnaryOp(op=operator, operand=operand) if type(operator) in _OPERATORS:
                return _OPERATORS[type(operator)], [operand]
            case ast.Compare(left=left, ops=[ast.In() | ast.NotIn() as operator], comparators=[right]):
                if isinstance(right, ast.List | ast.Tuple | ast.Set) and right.elts:
                    return _OPERATORS[type(operator)], [left, *right.elts]
            case ast.Compare(left=left, ops=operators, comparators=rights) if set(map(type, operators)) <= _COMPARISONS:
                comparisons = [_OPERATORS[type(operator)] for operator in operators]
                return functools.partial(_chain, comparisons), [left, *rights]
            case ast.IfExp(test=condition, body=then, orelse=otherwise):
                return _choose, [condition, then, otherwise]
            case ast.Call(func=ast.Name(id=name), args=[argument], keywords=[]) if name in _ONE_ARGUMENT:
                return _ONE_ARGUMENT[name], [argument]
            case ast.Call(func=ast.Name(id=name), args=[_, *_] as arguments, keywords=[]) if name in _MANY_ARGUMENTS:
                return _MANY_ARGUMENTS[name], arguments
        raise self._refusal(node)

    def _constant(self, value: bool | int | float | str) -> _Code:
        if not isinstance(value, str) and not abs(value) <= 1e300:
            raise SimmelError(f"a number in {brief(self.text)} is too large")
        if isinstance(value, str) and "\0" in value:
            raise SimmelError(f"the text in {brief(self.text)} has a null character")
        constant = np.asarray(float(value) if isinstance(value, int) and value >= 2**53 else value)
        return lambda _: constant

    def _term(self, term: Term) -> _Code:
        self.terms[term] = None
        return lambda lookup: lookup(term)

    def _argument(self, node: ast.expr) -> str | float:
        match node:
            case ast.Name(id=name) | ast.Constant(value=str() as name):
                return name
            case ast.Constant(value=bool() as truth):
                return str(truth)
            case ast.UnaryOp(op=ast.USub(), operand=ast.Constant(value=int() | float() as size)) if (
                size <= limits.MAGNITUDE
            ):
                return -size
            case ast.Constant(value=int() | float() as number) if abs(number) <= limits.MAGNITUDE:
                return number
        raise self._refusal(node)

    def _refusal(self, node: ast.expr) -> SimmelError:
        part = segment(self.text, node)
        if isinstance(node, ast.BinOp | ast.UnaryOp) and (habit := advice(part)):
            return SimmelError(f"{brief(part)} is not allowed in an expression: {habit}")
        return SimmelError(
            f"{brief(part)} is not allowed in an expression. Expressions are not Python: they have names, numbers, "
            f"quoted text, arithmetic, comparisons, and, or, not, if-else and {', '.join(FUNCTIONS)}"
        )
