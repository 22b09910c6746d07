"""Moving the state between lanes and a snapshot, which has a row for each sample."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from simmel.physics.engine.kernels import kernel
from simmel.physics.engine.lanes import WIDTH, Lanes, Vector
from simmel.physics.engine.records import Array


@kernel
def copy_lanes(state: Array, saved: Array, samples: Array, saving: bool) -> None:
    """Spare lanes have the same state as the last sample."""
    for start in range(0, len(state), WIDTH):
        _copy_square(state, saved, samples, min(start, len(state) - WIDTH), saving)


def _square(_: Any, state: Any, saved: Any, samples: Any, start: Any, saving: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        lanes, rows, numbers = (context.make_array(signature.args[at])(context, builder, values[at]) for at in range(3))
        vector, first, here, there = Vector(Lanes, state.dtype.bitwidth).machine_type.as_pointer(), values[3], [], []
        last = builder.sub(numbers.nitems, first.type(1))
        for lane in map(first.type, range(WIDTH)):
            own = builder.select(builder.icmp_signed("<", lane, numbers.nitems), lane, last)
            row = builder.mul(builder.load(builder.gep(numbers.data, [own])), builder.extract_value(rows.shape, 1))
            here.append(builder.gep(builder.bitcast(lanes.data, vector), [builder.add(first, lane)]))
            there.append(builder.bitcast(builder.gep(rows.data, [builder.add(row, first)]), vector))
        with builder.if_else(values[4]) as branches:
            for branch, (sources, targets) in zip(branches, ((here, there), (there, here)), strict=True):
                with branch:
                    square = _transposed(builder, [builder.load(source, align=4) for source in sources])
                    for run, target in zip(square, targets, strict=True):
                        builder.store(run, target, align=4)

    return types.none(state, saved, samples, start, saving), emit


def _transposed(builder: Any, runs: list[Any]) -> list[Any]:
    """Each round interleaves the first half of the vectors with the second."""
    half, kind = WIDTH // 2, ir.VectorType(ir.IntType(32), WIDTH)
    picks = [ir.Constant(kind, [at + n // 2 + n % 2 * WIDTH for n in range(WIDTH)]) for at in (0, half)]
    for _ in range(WIDTH.bit_length() - 1):
        runs = [builder.shuffle_vector(runs[n], runs[n + half], pick) for n in range(half) for pick in picks]
    return runs


_copy_square: Any = intrinsic(_square)
