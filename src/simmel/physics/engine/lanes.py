"""Numba values that hold one number per sample, so that scalar-looking code compiles to vector instructions.

This is the only module that knows the vector width and the precision. A kernel is written once, and is compiled for
the precision of the state that it is given. It branches with `where`, and skips work with `if some(mask)`.
Arithmetic is IEEE, with nothing fused or reordered, so a lane's result does not depend on the processor.

Most operations also have a NumPy body, so that Python can run a kernel on plain arrays.
"""

import operator
from collections.abc import Callable
from typing import Any, Protocol, TypeVar, cast

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import lower_builtin, models, register_model, type_callable

WIDTH = 8
"""Samples side by side. An event in one lane costs all of them a round, so wider vectors are slower."""

_ROUNDING = {32: 4e-7, 64: 2e-13}
"""The relative error that a kernel must tolerate. Double precision has room to spare for a long run's drift."""

_Function = TypeVar("_Function", bound=Callable[..., Any])
_INT = ir.IntType(32)


class Mask(Protocol):
    """A truth value in each lane."""

    def __and__(self, other: "Mask") -> "Mask": ...
    def __or__(self, other: "Mask") -> "Mask": ...
    def __invert__(self) -> "Mask": ...


class Lanes(Protocol):
    """A real number in each lane."""

    def __add__(self, other: "Real") -> "Lanes": ...
    def __radd__(self, other: float) -> "Lanes": ...
    def __sub__(self, other: "Real") -> "Lanes": ...
    def __rsub__(self, other: float) -> "Lanes": ...
    def __mul__(self, other: "Real") -> "Lanes": ...
    def __rmul__(self, other: float) -> "Lanes": ...
    def __truediv__(self, other: "Real") -> "Lanes": ...
    def __rtruediv__(self, other: float) -> "Lanes": ...
    def __neg__(self) -> "Lanes": ...
    def __abs__(self) -> "Lanes": ...
    def __lt__(self, other: "Real") -> Mask: ...
    def __le__(self, other: "Real") -> Mask: ...
    def __gt__(self, other: "Real") -> Mask: ...
    def __ge__(self, other: "Real") -> Mask: ...


class Bits(Protocol):
    """An unsigned 32-bit word in each lane. Arithmetic wraps around."""

    def __add__(self, other: "Bits | int") -> "Bits": ...
    def __mul__(self, other: "Bits | int") -> "Bits": ...
    def __and__(self, other: "Bits | int") -> "Bits": ...
    def __xor__(self, other: "Bits | int") -> "Bits": ...
    def __lshift__(self, other: int) -> "Bits": ...
    def __rshift__(self, other: int) -> "Bits": ...


Real = Lanes | float


class Vector(types.Type):  # type: ignore[misc]
    """The Numba type behind Lanes, Mask and Bits. Each remembers the precision of the state that it came from."""

    def __init__(self, role: type, precision: int) -> None:
        self.role, self.precision = role, precision
        super().__init__(f"{role.__name__}{precision}")

    @property
    def machine_type(self) -> Any:
        real = ir.FloatType() if self.precision == 32 else ir.DoubleType()
        element = real if self.role is Lanes else _INT if self.role is Bits else ir.IntType(1)
        return ir.VectorType(element, WIDTH)


@register_model(Vector)
class _VectorModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, vector: Vector) -> None:
        super().__init__(manager, vector, vector.machine_type)


def _broadcast(builder: Any, value: Any, count: int) -> Any:
    first = builder.insert_element(ir.Constant(ir.VectorType(value.type, count), ir.Undefined), value, _INT(0))
    return builder.shuffle_vector(first, first, ir.Constant(ir.VectorType(_INT, count), None))


def widen(context: Any, builder: Any, value: Any, given: Any, wanted: Vector) -> Any:
    """Emit code that puts a scalar in every lane. A vector is left as it is."""
    if isinstance(given, Vector):
        return value
    scalar = types.uint32 if wanted.role is Bits else getattr(types, f"float{wanted.precision}")
    return _broadcast(builder, context.cast(builder, value, given, scalar), wanted.machine_type.count)


def _define(function: Any, operands: tuple[type, ...], result: Any, emit: Callable[..., Any]) -> None:
    """Teach Numba a function on vectors. A scalar may stand for any operand but a mask, provided one is a vector.

    Typing and lowering it directly, where `overload` would compile a function for each, keeps first use short.
    """

    def result_type(*given: Any) -> Any:
        precisions = {kind.precision for kind in given if isinstance(kind, Vector)}
        fits = (
            kind.role is role if isinstance(kind, Vector) else role is not Mask and isinstance(kind, types.Number)
            for kind, role in zip(given, operands, strict=True)
        )
        if len(precisions) != 1 or not all(fits):
            return None
        return Vector(result, precisions.pop()) if result in (Lanes, Mask, Bits) else result

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        vector = next(kind for kind in signature.args if isinstance(kind, Vector))
        roles = tuple(getattr(kind, "role", vector.role) for kind in signature.args)
        wanted, emit = _EMITTERS[function].get(roles) or next(iter(_EMITTERS[function].values()))
        parts = zip(values, signature.args, wanted, strict=True)
        return emit(builder, *(widen(context, builder, v, kind, Vector(r, vector.precision)) for v, kind, r in parts))

    typers = {1: lambda a: result_type(a), 2: lambda a, b: result_type(a, b), 3: lambda a, b, c: result_type(a, b, c)}
    type_callable(function)(lambda _: typers[len(operands)])
    if function not in _EMITTERS:
        for kinds in np.ndindex(*[2] * len(operands)):
            if any(kinds):
                lower_builtin(function, *(Vector if kind else types.Number for kind in kinds))(lower)
    _EMITTERS.setdefault(function, {})[operands] = (operands, emit)


_EMITTERS: dict[Any, dict[tuple[type, ...], tuple[tuple[type, ...], Callable[..., Any]]]] = {}


def emitter(function: Any, roles: tuple[type, ...]) -> Callable[..., Any]:
    """What emits the code for a function of operands in these roles."""
    return _EMITTERS[function][roles][1]


def _llvm(builder: Any, name: str, result: Any, vector: Any) -> Any:
    suffix = f"v{vector.type.count}{vector.type.element.intrinsic_name}"
    function = cgutils.get_or_insert_function(
        builder.module, ir.FunctionType(result, [vector.type]), f"llvm.{name}.{suffix}"
    )
    return builder.call(function, [vector])


def fenced(builder: Any, vector: Any) -> Any:
    """The same value. Storing it keeps `x = where(mask, y, x)` from becoming a masked store, which some processors
    take tens of cycles over.
    """
    return _llvm(builder, "arithmetic.fence", vector.type, vector)


def _instruction(name: str, *leading: str) -> Callable[..., Any]:
    return lambda builder, *values: getattr(builder, name)(*leading, *values)


def _operation(operands: tuple[type, ...], result: Any, emit: Callable[..., Any]) -> Callable[[_Function], _Function]:
    def register(function: _Function) -> _Function:
        _define(function, operands, result, emit)
        return function

    return register


for _role, _instructions in (
    (Lanes, {"add": "fadd", "sub": "fsub", "mul": "fmul", "truediv": "fdiv"}),
    (Mask, {"and": "and_", "or": "or_"}),
    (Bits, {"add": "add", "mul": "mul", "and": "and_", "xor": "xor", "lshift": "shl", "rshift": "lshr"}),
):
    for _name, _emitted in _instructions.items():
        for _form in (f"__{_name}__", f"__i{_name}__"):
            _define(getattr(operator, _form), (_role, _role), _role, _instruction(_emitted))
for _name, _sign in {"lt": "<", "le": "<=", "gt": ">", "ge": ">="}.items():
    _define(getattr(operator, _name), (Lanes, Lanes), Mask, _instruction("fcmp_ordered", _sign))
_define(operator.neg, (Lanes,), Lanes, _instruction("fneg"))
_define(operator.invert, (Mask,), Mask, _instruction("not_"))
_define(abs, (Lanes,), Lanes, lambda builder, x: _llvm(builder, "fabs", x.type, x))


@_operation((Mask, Lanes, Lanes), Lanes, _instruction("select"))
def where(mask: Mask, then: Real, otherwise: Real) -> Lanes:
    return cast(Lanes, np.where(cast(Any, mask), cast(Any, then), cast(Any, otherwise)))


@_operation((Lanes, Lanes), Lanes, lambda builder, x, y: builder.select(builder.fcmp_ordered("<", x, y), x, y))
def minimum(x: Real, y: Real) -> Lanes:
    return cast(Lanes, np.minimum(cast(Any, x), cast(Any, y)))


@_operation((Lanes, Lanes), Lanes, lambda builder, x, y: builder.select(builder.fcmp_ordered(">", x, y), x, y))
def maximum(x: Real, y: Real) -> Lanes:
    return cast(Lanes, np.maximum(cast(Any, x), cast(Any, y)))


@_operation((Lanes,), Lanes, lambda builder, x: _llvm(builder, "sqrt", x.type, x))
def sqrt(x: Lanes) -> Lanes:
    return cast(Lanes, np.sqrt(cast(Any, x)))


@_operation((Lanes,), Lanes, lambda builder, x: _llvm(builder, "rint", x.type, x))
def rint(x: Lanes) -> Lanes:
    """The nearest whole number."""
    return cast(Lanes, np.rint(cast(Any, x)))


@_operation((Lanes, Lanes), Lanes, lambda builder, like, value: value)
def fill(like: Lanes, value: float) -> Lanes:
    """The value in every lane, in the precision of `like`."""
    return cast(Lanes, np.full_like(cast(Any, like), value))


def _rounding(builder: Any, x: Any) -> Any:
    return builder.fmul(
        x, ir.Constant(x.type, [_ROUNDING[32 if x.type.element == ir.FloatType() else 64]] * x.type.count)
    )


@_operation((Lanes,), Lanes, _rounding)
def rounding(size: Lanes) -> Lanes:
    """How far rounding may have moved a number of this size. Tolerances built on it are free of units."""
    return size * _ROUNDING[64]


def _some(builder: Any, mask: Any) -> Any:
    packed = ir.IntType(mask.type.count)
    return builder.icmp_unsigned("!=", builder.bitcast(mask, packed), packed(0))


@_operation((Mask,), types.boolean, _some)
def some(mask: Mask) -> bool:
    """Whether any lane is true. Use it only to skip work that would change no lane."""
    return bool(np.any(cast(Any, mask)))


def _least(builder: Any, x: Any) -> Any:
    while (half := x.type.count // 2) >= 1:
        low, high = (
            builder.shuffle_vector(x, x, ir.Constant(ir.VectorType(_INT, half), list(range(start, start + half))))
            for start in (0, half)
        )
        x = builder.select(builder.fcmp_ordered("<", low, high), low, high)
    value = builder.extract_element(x, _INT(0))
    return value if value.type == ir.DoubleType() else builder.fpext(value, ir.DoubleType())


@_operation((Lanes,), types.float64, _least)
def least(x: Lanes) -> float:
    """The smallest value in any lane."""
    return float(np.min(cast(Any, x)))


@_operation((Lanes,), Bits, lambda builder, x: builder.fptosi(x, ir.VectorType(_INT, x.type.count)))
def to_bits(x: Lanes) -> Bits:
    """A whole number from 0 to 2**31 - 1, as a word."""
    return cast(Bits, cast(Any, x).astype(np.uint32))


@_operation((Lanes, Bits), Lanes, lambda builder, like, word: builder.sitofp(word, like.type))
def to_lanes(like: Lanes, word: Bits) -> Lanes:
    """A word below 2**31 as a number, in the precision of `like`."""
    return cast(Lanes, cast(Any, word).astype(np.float64))
