"""Reading and writing a run of neighbouring numbers as one vector, so that a particle meets eight others at once."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from simmel.physics.engine.lanes import WIDTH, Lanes, Vector

_SINGLE = Vector(Lanes, 32)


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


load: Any = intrinsic(_load)
"""`load(table, row, column)` gives `WIDTH` numbers from there on. The table is contiguous and in single precision."""
store: Any = intrinsic(_store)
total: Any = intrinsic(_total)
"""The sum of a vector's numbers, always in the same order."""

__all__ = ["WIDTH", "load", "store", "total"]
