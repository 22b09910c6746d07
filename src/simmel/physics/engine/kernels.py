"""Kernels: functions that only compiled code calls.

`numba.njit` would optimise each together with all that it calls, and make machine code of it that nothing runs. These
are only typed and translated, so that the costly part of compiling is done once, for the whole.
"""

import functools
from collections.abc import Callable
from typing import Any, TypeVar, cast

from numba import types
from numba.core import codegen, compiler, typed_passes, untyped_passes
from numba.core.compiler_machinery import PassManager
from numba.core.registry import cpu_target
from numba.core.typing.templates import AbstractTemplate, infer_global, signature
from numba.extending import lower_builtin

_Function = TypeVar("_Function", bound=Callable[..., Any])

_PASSES = (
    *(untyped_passes.TranslateByteCode, untyped_passes.FixupArgs, untyped_passes.IRProcessing),
    *(untyped_passes.GenericRewrites, typed_passes.NopythonTypeInference, typed_passes.IRLegalization),
    *(typed_passes.AnnotateTypes, typed_passes.NativeLowering, typed_passes.NoPythonBackend),
)
"""Kernels have no closures, no array expressions and no variable that changes its type, so they need no more."""
_stages: set[Callable[..., Any]] = set()


class _Pipeline(compiler.CompilerBase):  # type: ignore[misc]
    def define_pipelines(self) -> list[Any]:
        manager = PassManager("kernel")
        for each in _PASSES:
            manager.add_pass(each)
        manager.finalize()
        return [manager]


class _Unfinished(codegen.JITCodeLibrary):  # type: ignore[misc]
    """Code that is only ever linked into other code."""

    def _optimize_final_module(self) -> None:
        """Left to the entry point."""

    def _finalize_final_module(self) -> None:
        self._finalized = True


@functools.cache
def _translate(function: Callable[..., Any], kinds: tuple[Any, ...]) -> Any:
    """A kernel allocates nothing, so it needs no reference counting."""
    flags, target = compiler.Flags(), cpu_target.target_context
    flags.no_compile = flags.no_cpython_wrapper = flags.no_cfunc_wrapper = True
    flags.nrt, flags.error_model, flags.forceinline = False, "numpy", function not in _stages
    library = _Unfinished(target.codegen(), function.__name__)
    return compiler.compile_extra(
        cpu_target.typing_context, target, function, kinds, None, flags, {}, library, _Pipeline
    )


def _register(name: Callable[..., Any], choose: Callable[[Any], Callable[..., Any]]) -> None:
    class Template(AbstractTemplate):  # type: ignore[misc]
        key = name

        def generic(self, kinds: tuple[Any, ...], _: Any) -> Any:
            kinds = tuple(map(types.unliteral, kinds))
            return signature(_translate(choose(kinds[0]), kinds).signature.return_type, *kinds)

    def call(context: Any, builder: Any, called: Any, values: Any) -> Any:
        translated = _translate(choose(called.args[0]), called.args)
        context.add_linking_libs([translated.library])
        return context.call_internal_no_propagate(builder, translated.fndesc, called, values)[1]

    infer_global(name, types.Function(Template))
    lower_builtin(name, types.VarArg(types.Any))(call)


def kernel(function: _Function) -> _Function:
    """Let compiled code call a function, which cannot raise. To Python it stays as it is."""
    _register(function, lambda _: function)
    return function


def stage(function: _Function) -> _Function:
    """A kernel that is called, where others are pasted in. Optimising one huge function takes far longer."""
    _stages.add(function)
    return kernel(function)


def by_type(choose: Callable[[Any], _Function]) -> _Function:
    """A kernel that is whichever one `choose` picks, at compile time, given the Numba type of its first argument.

    The others are never compiled.
    """

    def stub(*arguments: Any) -> Any:
        raise TypeError("only kernels can call this")

    _register(stub, choose)
    return cast(_Function, stub)
