"""Letting answers and models travel between processes, whatever closures and caches they hold."""

import functools
import io
import pickle
import sys
from typing import Any, Self, SupportsIndex

_Cached = type(functools.cache(int))


class Picklable:
    """A base that makes plain `pickle`, and so `multiprocessing`, work. Caches arrive empty."""

    def __reduce_ex__(self, protocol: SupportsIndex) -> tuple[Any, ...]:
        return pickle.loads, (pickled(self),)

    def __copy__(self) -> Self:
        other = object.__new__(type(self))
        vars(other).update(vars(self))
        return other


def pickled(value: object) -> bytes:
    _pickler()(stream := io.BytesIO()).dump(value)
    return stream.getvalue()


@functools.cache
def _pickler() -> Any:
    import cloudpickle

    class Pickler(cloudpickle.Pickler):  # type: ignore[misc]
        def reducer_override(self, value: Any) -> Any:
            if isinstance(value, Picklable):
                return object.__reduce_ex__(value, pickle.HIGHEST_PROTOCOL)
            if type(value) is _Cached and not _is_global(value):
                return _cached, (value.__wrapped__, value.cache_parameters())
            return super().reducer_override(value)

    return Pickler


def _is_global(cached: Any) -> bool:
    return getattr(sys.modules.get(cached.__module__), getattr(cached, "__name__", ""), None) is cached


def _cached(function: Any, parameters: dict[str, Any]) -> Any:
    return functools.lru_cache(**parameters)(function)
