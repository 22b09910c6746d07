"""Branches outside memoised functions, taken once each way and then merged as those inside are.

Whatever cannot be merged safely raises an error, and the runs are then made again from the code as it was written.
"""

import functools
import types
from collections.abc import Callable
from contextvars import ContextVar
from typing import Any

from simmel.programs.batch import each, is_numpy, kind_of
from simmel.programs.inspection import is_repeatable
from simmel.programs.lifting import lifted
from simmel.programs.many import UNBOUND, Many, Variables
from simmel.programs.rewriting import rewritten

_lanes: ContextVar[Many] = ContextVar("lanes")


class _UnmergeableError(Exception):
    """One branch could change what another sees."""


def _is_plain(value: Any) -> bool:
    return value is None or value is UNBOUND or kind_of(value) is not None


def _content(cell: types.CellType) -> Any:
    try:
        return cell.cell_contents
    except ValueError:
        return UNBOUND


def _fill(cells: list[types.CellType], values: Variables) -> None:
    for cell, value in zip(cells, values, strict=True):
        cell.cell_contents = value
        if value is UNBOUND:
            del cell.cell_contents


class _Merge:
    """Code that is run once for each branch. `reached` is all that it can refer to."""

    def __init__(self, compute: Callable[[], Any], *reached: Any) -> None:
        self._compute, self._reached, self._fresh = compute, reached, False
        self._repeatable: bool | None = None

    def _is_repeatable(self) -> bool:
        if self._repeatable is None:
            self._repeatable = is_repeatable(self._reached, _HOOKS)
        return self._repeatable

    def _merge(self, lanes: Many) -> Any:
        self._fresh = True
        return lanes.remember({}, None, self._compute, self._is_repeatable)

    def result(self) -> Any:
        """If an enclosing branch is taken again it gets the same result, which must be nothing that can be used up."""
        lanes = _lanes.get()
        result = lanes.once(self._merge, lanes)
        if not self._fresh and not all(map(_is_plain, result if type(result) is Variables else [result])):
            raise _UnmergeableError
        return result


def _convert(function: Callable[..., Any], *arguments: Any, **options: Any) -> Any:
    """NumPy's numbers round in their own way."""
    plain = function is not round or not any(map(is_numpy, arguments))
    return each(function, *arguments, **options) if plain else function(*arguments, **options)


class _Hooks:
    """What rewritten code calls."""

    def value(self, compute: Callable[[], Any]) -> Any:
        return _Merge(compute, compute).result()

    def block(self, run: Callable[[], None], *names: str) -> None:
        """Each branch starts from the same values of the variables that it may assign."""
        closure = dict(zip(run.__code__.co_freevars, run.__closure__ or (), strict=True))
        cells = [closure[name] for name in names]
        before = Variables(map(_content, cells))

        def compute() -> Variables:
            _fill(cells, before)
            run()
            return Variables(map(_content, cells))

        _fill(cells, _Merge(compute, run, *before).result())

    def converter(self, function: Any) -> Any:
        """Called on `int`, `float` and `round`, which must otherwise give one number."""
        return functools.partial(_convert, function) if any(function is f for f in (int, float, round)) else function

    def unshared(self, value: Any) -> None:
        """Called before `+=` and the like, which would change a list in every branch."""
        if _lanes.get().is_branching and not _is_plain(value):
            raise _UnmergeableError


_HOOKS = _Hooks()


def merging(function: Callable[..., Any], lanes: Many) -> Callable[..., Any]:
    """The function, with `math` in every lane, and if its source can be read, with its branches merged."""
    if type(function) is not types.FunctionType:
        raise _UnmergeableError
    copy = lifted(function, rewritten(function.__code__, _HOOKS) or function.__code__)

    def run(*arguments: Any, **options: Any) -> Any:
        token = _lanes.set(lanes)
        try:
            return copy(*arguments, **options)
        finally:
            _lanes.reset(token)

    return run
