"""Looking at a user's code: whether batches can stand in for its values, where it failed, and whether it ends."""

import dis
import functools
import itertools
import math
import sys
import sysconfig
import traceback
import types
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from simmel.core.errors import SimmelError
from simmel.programs.batch import Batch

_HERE = Path(__file__).parents[1]
_LIBRARIES = (*{sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib")}, str(_HERE), "<frozen")
_SHIPPED = (str(_HERE / "examples"), str(_HERE / "studies"))
_SEE_THROUGH = {"type", "id", "hasattr", "eval", "exec"}
_WRITES = {"STORE_GLOBAL", "STORE_SUBSCR", "STORE_SLICE", "STORE_ATTR", "DELETE_SUBSCR", "DELETE_ATTR"}
_MUTATORS = {
    *("append", "appendleft", "extend", "extendleft", "insert", "pop", "popleft", "popitem", "remove", "discard"),
    *("add", "clear", "update", "setdefault", "sort", "reverse", "next", "send", "setattr", "write", "fill", "put"),
    *("shuffle", "rotate", "subtract", "setitem", "__setitem__", "__next__", "insort", "move_to_end"),
    *("difference_update", "intersection_update", "heapify", "heappush", "heappop", "heapreplace", "heappushpop"),
}
_ATOMS = {type(None), bool, int, float, str, Batch}
BLOCK = "<if>"
"""The name of an `if` statement that has been rewritten as a function. It assigns only to its owner's variables."""
_ENDLESS = {"count", "cycle", "repeat", "iter", "append", "extend"}
"""Names that can keep a `for` loop going for ever."""
MOST_LINES = 20_000_000
_pure: dict[types.CodeType, bool] = {}


def is_users(file: str) -> bool:
    return file.startswith(_SHIPPED) or not file.startswith(_LIBRARIES)


@functools.lru_cache(maxsize=4096)
def nested(code: types.CodeType) -> tuple[types.CodeType, ...]:
    """The code, and that of every function inside it."""
    return code, *(inner for one in code.co_consts if isinstance(one, types.CodeType) for inner in nested(one))


@functools.lru_cache(maxsize=4096)
def global_names(code: types.CodeType) -> tuple[str, ...]:
    """Every name that it may look up among its globals."""
    return tuple({name: None for one in nested(code) for name in one.co_names})


def _reachable(function: Any, met: dict[int, Any] | None = None) -> Iterator[types.CodeType]:
    """The function's code, and that of the user's functions and classes that it can refer to.

    `met` collects every object on the way.
    """
    waiting: list[Any] = [function]
    met = {} if met is None else met
    while waiting:
        if type(thing := waiting.pop()) in _ATOMS or id(thing) in met:
            continue
        met[id(thing)] = thing
        if type(thing) is types.FunctionType and (thing is function or is_users(thing.__code__.co_filename)):
            yield from nested(thing.__code__)
            waiting += map(thing.__globals__.get, global_names(thing.__code__))
            waiting += [thing.__defaults__, thing.__kwdefaults__, *map(_content, thing.__closure__ or ())]
        else:
            waiting += _parts(thing)


def _content(cell: types.CellType) -> Any:
    return None if cell == types.CellType() else cell.cell_contents


def _parts(thing: Any) -> list[Any]:
    kind = type(thing)
    if kind in (list, tuple, dict):
        return list(itertools.islice(thing.values() if kind is dict else thing, 1000))
    if issubclass(kind, (types.MethodType, staticmethod, classmethod, property, functools.partial, types.FunctionType)):
        return [getattr(thing, name, None) for name in ("__func__", "__self__", "fget", "func", "args", "__wrapped__")]
    owner = thing if issubclass(kind, type) else kind
    module = thing if kind is types.ModuleType else sys.modules.get(owner.__module__)
    if module is not None and module.__name__ != "__main__" and not is_users(vars(module).get("__file__") or "<frozen"):
        return []
    return [*getattr(thing, "__dict__", {}).values(), *owner.__mro__]


@functools.lru_cache(maxsize=4096)
def _sees_through(code: types.CodeType) -> bool:
    steps = list(dis.get_instructions(code))
    identity = any(
        b.opname == "IS_OP" and (a.opname, a.argval) != ("LOAD_CONST", None) for a, b in itertools.pairwise(steps)
    )
    names = {step.argval for step in steps if step.opname == "LOAD_GLOBAL"}
    return identity or any(step.opname == "PUSH_EXC_INFO" for step in steps) or not _SEE_THROUGH.isdisjoint(names)


@functools.lru_cache(maxsize=4096)
def _has_effects(code: types.CodeType) -> bool:
    return not _MUTATORS.isdisjoint(code.co_names) or any(
        step.opname in _WRITES
        or (step.opname == "STORE_DEREF" and step.argval in code.co_freevars and code.co_name != BLOCK)
        for step in dis.get_instructions(code)
    )


@functools.lru_cache(maxsize=4096)
def _may_not_end(code: types.CodeType) -> bool:
    steps = [step for step in dis.get_instructions(code) if step.opname != "EXTENDED_ARG"]
    loops = {step.argval for step in steps if "JUMP_BACKWARD" in step.opname}
    counted = sum(step.opname == "FOR_ITER" for step in steps)
    return len(loops) > counted or (counted > 0 and not _ENDLESS.isdisjoint(code.co_names))


def may_not_end(function: Callable[..., Any]) -> bool:
    """Whether it has a loop of no fixed length, so that every run has to be `watched`."""
    return any(map(_may_not_end, _reachable(function)))


def takes_batches(function: Callable[..., Any]) -> bool:
    """False if the code could tell a batch from a value: by `is`, by `type`, or by catching errors."""
    return not any(map(_sees_through, _reachable(function)))


def uses_math(function: Callable[..., Any]) -> bool:
    """Whether it can reach Python's `math`, and could run on a copy of its globals, since it assigns to none."""
    met: dict[int, Any] = {}
    return not any(map(_sets_globals, list(_reachable(function, met)))) and any(
        one is math or (type(one) is types.BuiltinFunctionType and one.__self__ is math) for one in met.values()
    )


@functools.lru_cache(maxsize=4096)
def _sets_globals(code: types.CodeType) -> bool:
    return "globals" in code.co_names or any(step.opname == "STORE_GLOBAL" for step in dis.get_instructions(code))


def is_pure(function: Callable[..., Any]) -> bool:
    """Whether calling it again is harmless, since it assigns to nothing outside itself and changes no container."""
    if type(function) is not types.FunctionType:
        return False
    if (found := _pure.get(function.__code__)) is None:
        found = _pure[function.__code__] = not any(map(_has_effects, _reachable(function)))
    return found


@functools.lru_cache(maxsize=4096)
def _works_in_place(code: types.CodeType) -> bool:
    return any(step.opname == "BINARY_OP" and step.argrepr.endswith("=") for step in dis.get_instructions(code))


def _changes_with_use(thing: Any) -> bool:
    """An iterator, a table that fills itself in, or a method such as `log.append` under another name."""
    if type(thing) is types.BuiltinMethodType:
        return thing.__name__ in _MUTATORS
    return hasattr(type(thing), "__next__") or type(thing) is defaultdict


def is_repeatable(things: tuple[Any, ...], hooks: object) -> bool:
    """As `is_pure`, but stricter, for code that nobody marked as a function. Code with `hooks` checks its own `+=`."""
    met: dict[int, Any] = {}
    for code in _reachable(things, met):
        if _has_effects(code) or (_works_in_place(code) and not any(one is hooks for one in code.co_consts)):
            return False
    return not any(map(_changes_with_use, met.values()))


def blamed(error: Exception, source: str | None) -> SimmelError:
    """The error, at the last line of the user's own that it passed through."""
    frames = [frame for frame in traceback.extract_tb(error.__traceback__) if is_users(frame.filename)]
    what = str(error) if isinstance(error, SimmelError) else f"{type(error).__name__}: {error}"
    if isinstance(error, RecursionError):
        what = f"the recursion is deeper than Python's limit of {sys.getrecursionlimit():,} calls; does it ever end?"
    if not frames:
        return SimmelError(what)
    file = "" if frames[-1].filename == source else f"{frames[-1].filename}, "
    return SimmelError(f"{file}line {frames[-1].lineno}, in {frames[-1].name}: {what}")


@contextmanager
def watched(share: float = 1.0) -> Iterator[None]:
    """Stop a loop that makes no choices and never ends, at a share of the limit. It stands aside for a debugger."""
    lines, most = itertools.count(), round(share * MOST_LINES)

    def count(frame: types.FrameType, event: str, _: object) -> Any:
        if next(lines) > most:
            raise SimmelError(f"one run took more than {most:,} lines of Python; does it ever end?")
        return count if event != "call" or is_users(frame.f_code.co_filename) else None

    before = sys.gettrace()
    sys.settrace(before or count)
    try:
        yield
    finally:
        sys.settrace(before)
