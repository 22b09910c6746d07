"""Reading and writing a run of neighbouring numbers as one vector, so that a particle meets eight others at once."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from simmel.physics.engine.lanes import WIDTH, Lanes, Vector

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


def _totals(_: Any, table: Any, row: Any, column: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        rows = [[*values[:2], builder.add(values[2], values[2].type(n * WIDTH))] for n in range(WIDTH)]
        runs = [builder.load(_address(context, builder, signature, own), align=4) for own in rows]
        for picks in _FOLDS:
            masks = [ir.Constant(ir.VectorType(ir.IntType(32), WIDTH), pick) for pick in picks]
            pairs = zip(runs[::2], runs[1::2], strict=True)
            runs = [builder.fadd(*(builder.shuffle_vector(a, b, mask) for mask in masks)) for a, b in pairs]
        return runs[0]

    return _SINGLE(table, row, column), emit


load: Any = intrinsic(_load)
"""`load(table, row, column)` gives `WIDTH` numbers from there on. The table is contiguous and in single precision."""
store: Any = intrinsic(_store)
totals: Any = intrinsic(_totals)
"""`totals(table, row, column)` gives the sums of each of the `WIDTH` vectors from there on."""

__all__ = ["WIDTH", "load", "store", "totals"]
