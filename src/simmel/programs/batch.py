"""A stand-in for one Python value in each of many runs.

A batch does in arrays only what it can do exactly as Python would. For anything else it asks its lanes for a concrete
value, which parts the runs that disagree.
"""

import itertools
import math
import operator
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np

from simmel.core.expressions import Values

if TYPE_CHECKING:
    from simmel.programs.many import Many

PLAIN: dict[str, type] = {"b": bool, "i": int, "f": float, "U": str}
_NUMPY: dict[str, type] = {"b": np.bool_, "i": np.int64, "f": np.float64}
_KINDS = {kind: letter for table in (PLAIN, _NUMPY) for letter, kind in table.items()}
_LARGEST = 2**53
"""Whole numbers below this are exact in both of NumPy's types."""
_LOGIC = (np.bitwise_and, np.bitwise_or, np.bitwise_xor)
_EQUALITY = (np.equal, np.not_equal)
_ORDER = (np.less, np.less_equal, np.greater, np.greater_equal)
_DIVISION = (np.true_divide, np.floor_divide, np.remainder)


class Batch:
    """`data` has an entry for each lane. With `numpy`, it stands for NumPy's scalars, and so follows NumPy's rules."""

    __slots__ = ("_data", "_epoch", "_lanes", "_numpy")

    def __init__(self, lanes: "Many", data: Values, numpy: bool = False) -> None:
        self._lanes, self._data, self._epoch, self._numpy = lanes, data, len(lanes.narrowings), numpy

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        """What `isinstance` goes by."""
        return (_NUMPY if self._numpy else PLAIN)[self._data.dtype.kind]

    def __bool__(self) -> bool:
        data = raw(self)
        return bool(self._lanes.agree(data if data.dtype == bool else data != data.dtype.type()))

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return getattr(concrete(self), name)

    def __deepcopy__(self, memo: object = None) -> "Batch":
        return self

    __copy__ = __deepcopy__

    def __array__(self, dtype: Any = None, copy: object = None) -> Values:
        return np.array(concrete(self), dtype)

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **options: Any) -> Any:
        plain = method == "__call__" and not options and ufunc.nout == 1 and ufunc is not np.power
        if plain and all(kind_of(value) in ("b", "i", "f") for value in inputs):
            return _as_numpy_would(self._lanes, ufunc, inputs)
        return getattr(ufunc, method)(*map(concrete, inputs), **options)


def raw(value: Any) -> Any:
    """A batch's array, in the lanes that are still running. Anything else is itself."""
    if type(value) is not Batch:
        return value
    narrowings = value._lanes.narrowings
    while value._epoch < len(narrowings):
        value._data = value._data.take(narrowings[value._epoch])
        value._epoch += 1
    return value._data


def concrete(value: Any) -> Any:
    """The one value that a batch has in the runs that go on together."""
    return value.__class__(value._lanes.agree(raw(value))) if type(value) is Batch else value


def kind_of(value: Any) -> str | None:
    """NumPy's letter for the type of a batch, or of a scalar that an array could hold exactly."""
    if type(value) is Batch:
        return value._data.dtype.kind
    kind = _KINDS.get(type(value))
    return None if type(value) is int and abs(value) >= _LARGEST else kind


def is_numpy(value: Any) -> bool:
    return value._numpy if type(value) is Batch else type(value) in _NUMPY.values()


def each(function: Callable[..., Any], *arguments: Any, **options: Any) -> Any:
    """A function of plain numbers that has no effects, applied in each lane under way."""
    batches = [one for one in arguments if type(one) is Batch]
    if not batches or options or not all(map(kind_of, arguments)):
        return function(*arguments, **options)
    lanes, here = batches[0]._lanes, raw(batches[0]._lanes.here())
    places = np.flatnonzero(np.broadcast_to(here, len(lanes.lanes)))
    columns = (raw(one)[places].tolist() if type(one) is Batch else itertools.repeat(one) for one in arguments)
    results = list(map(function, *columns))
    kind = kind_of(results[0])
    if kind is None or (kind == "i" and max(map(abs, results)) >= _LARGEST):
        return function(*arguments)
    data = np.full(len(lanes.lanes), results[0])
    data[places] = np.fromiter(results, data.dtype, len(results))
    return Batch(lanes, data)


def _as_numpy_would(lanes: "Many", ufunc: np.ufunc, inputs: tuple[Any, ...]) -> Any:
    result = ufunc(*map(raw, inputs))
    if result.dtype.type not in _NUMPY.values():
        return ufunc(*map(concrete, inputs))
    return Batch(lanes, result, numpy=True)


def _as_python_would(ufunc: np.ufunc, operands: tuple[Any, ...], kinds: set[Any]) -> Values | None:
    """None if arrays cannot tell. Division by zero and overflow raise, and the runs are then made one by one."""
    if "U" in kinds:
        return ufunc(*map(raw, operands)) if kinds == {"U"} and ufunc in _EQUALITY else None
    arrays = [raw(operand) for operand in operands]
    if ufunc in _EQUALITY or ufunc in _ORDER or (ufunc in _LOGIC and "f" not in kinds):
        return np.asarray(ufunc(*arrays))
    if ufunc in _LOGIC or (ufunc is np.invert and "f" in kinds):
        return None
    if ufunc in _DIVISION and not np.asarray(arrays[1]).all():
        raise ZeroDivisionError
    if "f" in kinds or ufunc is np.true_divide:
        return np.asarray(ufunc(*arrays, dtype=np.float64))
    if ufunc is np.invert:
        return np.asarray(ufunc(*arrays, dtype=np.int64))
    if ufunc is np.float_power and np.any(arrays[1] < 0):
        return None
    result = ufunc(*arrays, dtype=np.float64)
    return result.astype(np.int64) if np.abs(result).max() < _LARGEST else None


def _operation(python: Callable[..., Any], ufunc: np.ufunc, *, reflected: bool = False) -> Callable[..., Any]:
    def apply(*given: Any) -> Any:
        operands, lanes, kinds = given[::-1] if reflected else given, given[0]._lanes, set(map(kind_of, given))
        if None not in kinds and len(given) == ufunc.nin:
            if not any(map(is_numpy, operands)):
                if (result := _as_python_would(ufunc, operands, kinds)) is not None:
                    return Batch(lanes, result)
            elif "U" not in kinds and (ufunc is not np.float_power or "f" in kinds):
                return _as_numpy_would(lanes, ufunc, operands)
        return python(*map(concrete, operands))

    return apply


def _concretely(python: Callable[..., Any], *, reflected: bool = False) -> Callable[..., Any]:
    return lambda *given: python(*map(concrete, given[::-1] if reflected else given))


_TWO_SIDED = {
    "add": np.add,
    "sub": np.subtract,
    "mul": np.multiply,
    "pow": np.float_power,
    **dict(zip(("truediv", "floordiv", "mod", "and", "or", "xor"), (*_DIVISION, *_LOGIC), strict=True)),
}
_ONE_SIDED = {
    "neg": np.negative,
    "pos": np.positive,
    "abs": np.absolute,
    "invert": np.invert,
    **dict(zip(("eq", "ne", "lt", "le", "gt", "ge"), (*_EQUALITY, *_ORDER), strict=True)),
}
_PARTING: tuple[Any, ...] = (int, float, complex, str, repr, format, hash, round, math.floor, math.ceil, math.trunc)

for _name, _ufunc in (_TWO_SIDED | _ONE_SIDED).items():
    setattr(Batch, f"__{_name}__", _operation(getattr(operator, f"__{_name}__"), _ufunc))
for _name, _ufunc in _TWO_SIDED.items():
    setattr(Batch, f"__r{_name}__", _operation(getattr(operator, f"__{_name}__"), _ufunc, reflected=True))
for _function in (*_PARTING, operator.index, divmod, operator.lshift, operator.rshift):
    setattr(Batch, f"__{_function.__name__}__", _concretely(_function))
for _function in (divmod, operator.lshift, operator.rshift):
    setattr(Batch, f"__r{_function.__name__}__", _concretely(_function, reflected=True))
