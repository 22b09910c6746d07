"""Branches outside memoised functions, taken once each way and then merged as those inside are.

Whatever cannot be merged safely raises an error, and the runs are then made again from the code as it was written.
"""

import functools
import types
from collections.abc import Callable
from contextvars import ContextVar
from typing import Any

from simmel.programs.batch import kind_of
from simmel.programs.inspection import is_repeatable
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


def _merged(compute: Callable[[], Any], *reached: Any) -> Any:
    """If an enclosing branch is taken again it gets the same result, so that must be nothing that can be used up."""
    lanes, fresh = _lanes.get(), list[bool]()

    def merge() -> Any:
        fresh.append(True)
        return lanes.remember({}, None, compute, functools.cache(lambda: is_repeatable(reached, _HOOKS)))

    result = lanes.once(merge)
    if not fresh and not all(map(_is_plain, result if type(result) is Variables else [result])):
        raise _UnmergeableError
    return result


class _Hooks:
    """What rewritten code calls."""

    def value(self, compute: Callable[[], Any]) -> Any:
        return _merged(compute, compute)

    def block(self, run: Callable[[], None], *names: str) -> None:
        """Each branch starts from the same values of the variables that it may assign."""
        closure = dict(zip(run.__code__.co_freevars, run.__closure__ or (), strict=True))
        cells = [closure[name] for name in names]
        before = Variables(map(_content, cells))

        def compute() -> Variables:
            _fill(cells, before)
            run()
            return Variables(map(_content, cells))

        _fill(cells, _merged(compute, run, *before))

    def unshared(self, value: Any) -> None:
        """Called before `+=` and the like, which would change a list in every branch."""
        if _lanes.get().is_branching and not _is_plain(value):
            raise _UnmergeableError


_HOOKS = _Hooks()


def merging(function: Callable[..., Any], lanes: Many) -> Callable[..., Any]:
    """The function, with its branches merged in these lanes. Raises an error if its source cannot be read."""
    if type(function) is not types.FunctionType or (code := rewritten(function.__code__, _HOOKS)) is None:
        raise _UnmergeableError
    copy = types.FunctionType(code, function.__globals__, None, function.__defaults__, function.__closure__)

    def run(*arguments: Any, **options: Any) -> Any:
        token = _lanes.set(lanes)
        try:
            return copy(*arguments, **options)
        finally:
            _lanes.reset(token)

    return run
