"""Python's `math` on batches. Its functions insist on one number, and would leave the runs to be made one at a time.

A copy of the user's function sees stand-ins for them, which apply the very same function in each lane.
"""

import functools
import math
import types
from collections.abc import Callable
from typing import Any

from simmel.programs.batch import each
from simmel.programs.inspection import global_names, is_users, uses_math


class _StandIn(functools.partial[Any]):
    """Calls something else in place of `original`, to which it is equal."""

    original: Any

    def __eq__(self, other: object) -> bool:
        return bool(self.original == getattr(other, "original", other))

    def __hash__(self) -> int:
        return hash(self.original)

    def __getattr__(self, name: str) -> Any:
        return getattr(self.original, name)


def _standing_in(original: Any, *call: Any) -> _StandIn:
    found = _StandIn(*call)
    found.original = original
    return found


_FUNCTIONS = {id(one): _standing_in(one, each, one) for one in vars(math).values() if callable(one)}
_MATH = types.ModuleType("math")
vars(_MATH).update({name: _FUNCTIONS.get(id(one), one) for name, one in vars(math).items()})


def lifted(function: types.FunctionType, code: types.CodeType) -> Callable[..., Any]:
    """The function with this code, and with stand-ins among its globals and those of the user's that it calls."""
    return _Lifter().copy(function, code) if uses_math(function) else _copy(function, code, function.__globals__)


def _copy(function: types.FunctionType, code: types.CodeType, space: dict[str, Any]) -> types.FunctionType:
    copy = types.FunctionType(code, space, None, function.__defaults__, function.__closure__)
    copy.__kwdefaults__ = function.__kwdefaults__
    return copy


class _Lifter:
    def __init__(self) -> None:
        self._copies: dict[types.FunctionType, types.FunctionType] = {}

    def copy(self, function: types.FunctionType, code: types.CodeType) -> types.FunctionType:
        space = dict(function.__globals__)
        copy = self._copies[function] = _copy(function, code, space)
        space.update({name: self._stand_in(space[name]) for name in global_names(code) if name in space})
        return copy

    def _stand_in(self, value: Any) -> Any:
        if type(value) is types.FunctionType and is_users(value.__code__.co_filename) and uses_math(value):
            return _standing_in(value, self._copies.get(value) or self.copy(value, value.__code__))
        return _MATH if value is math else _FUNCTIONS.get(id(value), value)
