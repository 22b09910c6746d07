"""Reading and writing a run of neighbouring numbers as one vector, so that a particle meets eight others at once."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from simmel.physics.engine.lanes import WIDTH, Lanes, Vector, widen

_SINGLE = Vector(Lanes, 32)
_NEIGHBOURS = ([0, 2, 8, 10, 4, 6, 12, 14], [1, 3, 9, 11, 5, 7, 13, 15])
_FOLDS = (_NEIGHBOURS, _NEIGHBOURS, ([0, 1, 2, 3, 8, 9, 10, 11], [4, 5, 6, 7, 12, 13, 14, 15]))
"""Each adds two picks from a pair of vectors of eight, so that three rounds leave one vector of sums."""


def _address(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    array = context.make_array(signature.args[0])(context, builder, values[0])
    row, column = (context.cast(builder, values[at], signature.args[at], types.intp) for at in (1, 2))
    offset = builder.add(builder.mul(row, builder.extract_value(array.shape, 1)), column)
    return builder.bitcast(builder.gep(array.data, [offset]), _SINGLE.machine_type.as_pointer())


def _load(_: Any, table: Any, row: Any, column: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(_address(context, builder, signature, values), align=4)

    return _SINGLE(table, row, column), emit


def _store(_: Any, table: Any, row: Any, column: Any, run: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        builder.store(values[3], _address(context, builder, signature, values), align=4)

    return types.none(table, row, column, run), emit


def _total(_: Any, run: Any) -> Any:
    def emit(_: Any, builder: Any, __: Any, values: Any) -> Any:
        vector, index = values[0], ir.IntType(32)
        while half := vector.type.count // 2:
            picks = (ir.Constant(ir.VectorType(index, half), list(range(at, at + half))) for at in (0, half))
            vector = builder.fadd(*(builder.shuffle_vector(vector, vector, pick) for pick in picks))
        return builder.extract_element(vector, index(0))

    return types.float32(run), emit


def _totals(_: Any, table: Any, row: Any, column: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        rows = [[values[0], builder.add(values[1], values[1].type(n)), values[2]] for n in range(WIDTH)]
        runs = [builder.load(_address(context, builder, signature, own), align=4) for own in rows]
        for picks in _FOLDS:
            masks = [ir.Constant(ir.VectorType(ir.IntType(32), WIDTH), pick) for pick in picks]
            pairs = zip(runs[::2], runs[1::2], strict=True)
            runs = [builder.fadd(*(builder.shuffle_vector(a, b, mask) for mask in masks)) for a, b in pairs]
        return runs[0]

    return _SINGLE(table, row, column), emit


def _fused(_: Any, a: Any, b: Any, c: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        kind = ir.FunctionType(_SINGLE.machine_type, [_SINGLE.machine_type] * 3)
        function = cgutils.get_or_insert_function(builder.module, kind, f"llvm.fmuladd.v{WIDTH}f32")
        pairs = zip(values, signature.args, strict=True)
        return builder.call(function, [widen(context, builder, value, given, _SINGLE) for value, given in pairs])

    return _SINGLE(a, b, c), emit


load: Any = intrinsic(_load)
"""`load(table, row, column)` gives `WIDTH` numbers from there on. The table is contiguous and in single precision."""
store: Any = intrinsic(_store)
total: Any = intrinsic(_total)
"""The sum of a vector's numbers, always in the same order."""

totals: Any = intrinsic(_totals)
"""`totals(table, row, column)` gives the sums of the vectors in `WIDTH` rows from there on."""
fused: Any = intrinsic(_fused)
"""`fused(a, b, c)` is a * b + c, in one instruction on a processor that has it."""

__all__ = ["WIDTH", "fused", "load", "store", "total", "totals"]
