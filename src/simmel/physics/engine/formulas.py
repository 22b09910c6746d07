"""Straight-line arithmetic on lanes, written as plain Python and traced into machine code.

A formula is run once, at compile time, on symbols. So it may use Python's lists and loops, and look at the length of a
vector to tell two dimensions from three, all at no cost. It cannot branch on a lane's value, except with `where`.
"""

import functools
import operator
from collections.abc import Callable, Iterable
from typing import Any, Self, TypeVar

import numpy as np
from llvmlite import ir
from numba import types
from numba.core.imputils import lower_getattr_generic
from numba.core.typing.templates import AbstractTemplate, AttributeTemplate, infer_getattr, infer_global, signature
from numba.extending import lower_builtin, models, register_model, type_callable

from simmel.physics.engine import lanes
from simmel.physics.engine.lanes import Lanes, Mask, Real, Vector

_Function = TypeVar("_Function", bound=Callable[..., Any])


class Vec:
    """A few lanes values: a point, a spin, or a matrix by columns. Kernels have its operators, but no indexing."""

    __array_ufunc__ = None

    def __init__(self, parts: Iterable[Any]) -> None:
        self.parts: list[Lanes] = list(parts)

    def __len__(self) -> int:
        return len(self.parts)

    def __getitem__(self, index: int) -> Lanes:
        return self.parts[index]

    @property
    def x(self) -> Lanes:
        return self[0]

    @property
    def y(self) -> Lanes:
        return self[1]

    def __add__(self, other: Self) -> "Vec":
        return Vec(a + b for a, b in zip(self.parts, other.parts, strict=True))

    def __sub__(self, other: Self) -> "Vec":
        return Vec(a - b for a, b in zip(self.parts, other.parts, strict=True))

    def __neg__(self) -> "Vec":
        return Vec(-a for a in self.parts)

    def __mul__(self, factor: Real) -> "Vec":
        return Vec(a * factor for a in self.parts)


class VecType(types.Type):  # type: ignore[misc]
    def __init__(self, length: int, precision: int) -> None:
        self.length, self.element = length, Vector(Lanes, precision)
        super().__init__(f"Vec{length}x{precision}")

    @property
    def machine_type(self) -> Any:
        return ir.ArrayType(self.element.machine_type, self.length)


@register_model(VecType)
class _VecModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, vec: VecType) -> None:
        super().__init__(manager, vec, vec.machine_type)


class _Symbol:
    """A value in the code being emitted. NumPy's hooks let the functions of `lanes` work on it."""

    def __init__(self, builder: Any, value: Any, kind: Vector) -> None:
        self.builder, self.value, self.kind = builder, value, kind

    def emit(self, function: Any, *operands: Any) -> "_Symbol":
        real = Vector(Lanes, self.kind.precision).machine_type
        roles = tuple(x.kind.role if isinstance(x, _Symbol) else Lanes for x in operands)
        values = [x.value if isinstance(x, _Symbol) else ir.Constant(real, [float(x)] * real.count) for x in operands]
        value = lanes.emitter(function, roles)(self.builder, *values)
        return _Symbol(self.builder, value, Vector(Lanes if value.type == real else Mask, self.kind.precision))

    def __array_ufunc__(self, function: np.ufunc, method: str, *operands: Any) -> "_Symbol":
        return self.emit(getattr(lanes, function.__name__), *operands)

    def __array_function__(self, function: Any, kinds: Any, operands: Any, options: Any) -> "_Symbol":
        return self.emit(lanes.fill if function is np.full_like else lanes.where, *operands)


def _method(function: Any, reflected: bool = False) -> Any:
    return lambda self, *other: self.emit(function, *((*other, self) if reflected else (self, *other)))


for _name in ("add", "sub", "mul", "truediv", "and", "or", "lt", "le", "gt", "ge", "neg", "invert"):
    setattr(_Symbol, f"__{_name}__", _method(getattr(operator, f"__{_name}__")))
    setattr(_Symbol, f"__r{_name}__", _method(getattr(operator, f"__{_name}__"), reflected=True))
setattr(_Symbol, "__abs__", _method(abs))  # noqa: B010


def _symbols(builder: Any, value: Any, kind: Any) -> Any:
    if isinstance(kind, VecType):
        return Vec(_Symbol(builder, builder.extract_value(value, index), kind.element) for index in range(kind.length))
    return _Symbol(builder, value, kind)


def _type_of(result: Any) -> Any:
    if isinstance(result, Vec):
        return VecType(len(result), _type_of(result[0]).precision)
    return result.kind if isinstance(result, _Symbol) else types.Tuple(list(map(_type_of, result)))


def _value_of(context: Any, builder: Any, result: Any) -> Any:
    if isinstance(result, _Symbol):
        return result.value
    value = ir.Constant(context.get_value_type(_type_of(result)), ir.Undefined)
    for index, part in enumerate(result.parts if isinstance(result, Vec) else result):
        value = builder.insert_value(value, _value_of(context, builder, part), index)
    return value


def _register(name: Any, function: Callable[..., Any], *patterns: tuple[Any, ...]) -> None:
    def as_lanes(kinds: tuple[Any, ...]) -> list[Any]:
        """A scalar argument is put in every lane."""
        one: Any = next(getattr(kind, "element", kind) for kind in kinds if isinstance(kind, Vector | VecType))
        return [Vector(Lanes, one.precision) if isinstance(kind, types.Number) else kind for kind in kinds]

    @functools.cache
    def result_type(kinds: tuple[Any, ...]) -> Any:
        scratch = ir.Function(
            ir.Module(), ir.FunctionType(ir.VoidType(), [k.machine_type for k in as_lanes(kinds)]), "f"
        )
        builder = ir.IRBuilder(scratch.append_basic_block())
        return _type_of(
            function(*(_symbols(builder, *pair) for pair in zip(scratch.args, as_lanes(kinds), strict=True)))
        )

    class Template(AbstractTemplate):  # type: ignore[misc]
        key = name

        def generic(self, kinds: tuple[Any, ...], _: Any) -> Any:
            kinds = tuple(map(types.unliteral, kinds))
            ours = name is function or isinstance(kinds[0], VecType)
            fits = ours and all(isinstance(kind, Vector | VecType | types.Number) for kind in kinds)
            return signature(result_type(kinds), *kinds) if fits else None

    def lower(context: Any, builder: Any, call: Any, values: Any) -> Any:
        arguments = [
            _symbols(builder, lanes.widen(context, builder, value, given, kind) if given != kind else value, kind)
            for value, given, kind in zip(values, call.args, as_lanes(call.args), strict=True)
        ]
        return _value_of(context, builder, function(*arguments))

    infer_global(name, types.Function(Template))
    for pattern in patterns:
        lower_builtin(name, *pattern)(lower)


def formula(function: _Function) -> _Function:
    """Let kernels call a function of lanes, masks and vectors. Other formulas, and NumPy code, call it as it is."""
    _register(function, function, (types.VarArg(types.Any),))
    return function


for _name in ("add", "sub", "mul"):
    for _form in (f"__{_name}__", f"__i{_name}__"):
        _register(getattr(operator, _form), getattr(Vec, f"__{_name}__"), (VecType, types.Any))
_register(operator.neg, Vec.__neg__, (VecType,))


@type_callable(len)  # type: ignore[untyped-decorator]
def _type_len(_: Any) -> Any:
    return lambda vec: types.intp if isinstance(vec, VecType) else None


@lower_builtin(len, VecType)  # type: ignore[untyped-decorator]
def _len(context: Any, builder: Any, call: Any, values: Any) -> Any:
    return context.get_constant(types.intp, call.args[0].length)


@infer_getattr
class _Components(AttributeTemplate):  # type: ignore[misc]
    key = VecType

    def generic_resolve(self, vec: VecType, name: str) -> Any:
        return vec.element if name in ("x", "y") else None


@lower_getattr_generic(VecType)  # type: ignore[untyped-decorator]
def _component(context: Any, builder: Any, vec: VecType, value: Any, name: str) -> Any:
    return builder.extract_value(value, "xy".index(name))
