"""The likelihood, compiled. Importing this imports Numba."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

from numba.extending import intrinsic, overload, register_jitable

from simmel.core.compiling import entry_point
from simmel.induction.structures import likelihood

_Function = TypeVar("_Function", bound=Callable[..., Any])


def inlined(function: _Function) -> _Function:
    """For a small function that compiled code calls in its inner loops."""
    return cast(_Function, register_jitable(error_model="numpy", forceinline=True, _nrt=False)(function))


def _population_count(_typing: Any, mask: Any) -> Any:
    return mask(mask), lambda _context, builder, _signature, arguments: builder.ctpop(arguments[0])


_count_bits = intrinsic(_population_count)
overload(likelihood.count_bits, strict=False)(lambda mask: lambda mask: _count_bits(mask))
register_jitable(likelihood.new_scratch)
register_jitable(error_model="numpy", _nrt=False)(likelihood.score_family)
for _part in ("sort_cases", "renumber", "gate", "log_power", "rising", "lowest"):
    inlined(getattr(likelihood, _part))

score_all = entry_point("the scores of families")(likelihood.score_all)
