"""Named fields over flat arrays, so that kernels can write `bodies[i].x += ...` at the cost of a load and a store.

A record class lists its fields. Its table is an array of shape (records, fields, lanes) if the fields are `Lanes`,
or (records, fields) if they are scalars that all lanes share. In a kernel, tables and records are bare pointers.
"""

import operator
from typing import Any, ClassVar, Protocol, TypeVar, cast

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.imputils import lower_getattr_generic, lower_setattr_generic
from numba.core.typing.templates import AttributeTemplate, infer_getattr
from numba.extending import lower_builtin, models, register_model, type_callable
from numpy.typing import NDArray

from simmel.physics.engine.lanes import Bits, Lanes, Vector

_Row = TypeVar("_Row", bound="Record")
_Row_co = TypeVar("_Row_co", covariant=True)


class Table(Protocol[_Row_co]):
    """Records side by side, as a kernel sees them."""

    def __getitem__(self, index: int) -> _Row_co: ...
    def __len__(self) -> int: ...


class Record:
    """The base of record classes. In a kernel, `Body(array)` is the table of bodies that the array holds."""

    fields: ClassVar[dict[str, int]]

    def __init_subclass__(cls) -> None:
        cls.fields = {name: index for index, name in enumerate(cls.__annotations__)}
        type_callable(cls)(lambda _: lambda array: _Table(_Record(cls, _element(array))))
        lower_builtin(cls, types.Array)(_make_table)

    def __new__(cls: type[_Row], array: NDArray[Any]) -> Table[_Row]:  # type: ignore[misc]
        raise TypeError("tables exist only inside kernels")


def _element(array: Any) -> Any:
    return Vector(Lanes, array.dtype.bitwidth) if array.ndim == 3 else array.dtype


class _Record(types.Type):  # type: ignore[misc]
    def __init__(self, layout: type[Record], element: Any) -> None:
        self.layout, self.element = layout, element
        super().__init__(f"{layout.__name__}[{element}]")


class _Table(types.Type):  # type: ignore[misc]
    def __init__(self, record: _Record) -> None:
        self.record = record
        super().__init__(f"Table[{record}]")


@register_model(_Record)
class _RecordModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, record: _Record) -> None:
        super().__init__(manager, record, manager.lookup(record.element).get_value_type().as_pointer())


@register_model(_Table)
class _TableModel(models.StructModel):  # type: ignore[misc]
    def __init__(self, manager: Any, table: _Table) -> None:
        super().__init__(manager, table, [("first", table.record), ("count", types.intp)])


def _make_table(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    array = context.make_array(signature.args[0])(context, builder, values[0])
    table = cgutils.create_struct_proxy(signature.return_type)(context, builder)
    table.first = builder.bitcast(array.data, context.get_value_type(signature.return_type.record))
    table.count = builder.extract_value(array.shape, 0)
    return table._getvalue()


@type_callable(len)  # type: ignore[untyped-decorator]
def _type_len(_: Any) -> Any:
    return lambda table: types.intp if isinstance(table, _Table) else None


@lower_builtin(len, _Table)  # type: ignore[untyped-decorator]
def _len(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    return builder.extract_value(values[0], 1)


@type_callable(operator.getitem)  # type: ignore[untyped-decorator]
def _type_item(_: Any) -> Any:
    return lambda table, index: table.record if isinstance(table, _Table) and isinstance(index, types.Integer) else None


@lower_builtin(operator.getitem, _Table, types.Integer)  # type: ignore[untyped-decorator]
def _item(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    index = context.cast(builder, values[1], signature.args[1], types.intp)
    offset = builder.mul(index, index.type(len(signature.return_type.layout.fields)))
    return builder.gep(builder.extract_value(values[0], 0), [offset])


@infer_getattr
class _Fields(AttributeTemplate):  # type: ignore[misc]
    key = _Record

    def generic_resolve(self, record: _Record, name: str) -> Any:
        return record.element if name in record.layout.fields else None


def _field(builder: Any, record: _Record, pointer: Any, name: str) -> Any:
    return builder.gep(pointer, [ir.IntType(32)(record.layout.fields[name])])


@lower_getattr_generic(_Record)  # type: ignore[untyped-decorator]
def _get(context: Any, builder: Any, record: _Record, pointer: Any, name: str) -> Any:
    return builder.load(_field(builder, record, pointer, name), align=4)


@lower_setattr_generic(_Record)  # type: ignore[untyped-decorator]
def _set(context: Any, builder: Any, signature: Any, values: Any, name: str) -> None:
    record = signature.args[0]
    value = context.cast(builder, values[1], signature.args[1], record.element)
    builder.store(value, _field(builder, record, values[0], name), align=4)


class Cell(Record):
    """A single value, for treating a table as a plain list."""

    value: Lanes


def gather(values: Table[Cell], index: Bits) -> Lanes:
    """For each lane, the entry at that lane's own index in a list of scalars."""
    return cast(Lanes, np.asarray(values)[cast(Any, index)])


@type_callable(gather)  # type: ignore[untyped-decorator]
def _type_gather(_: Any) -> Any:
    return lambda values, index: Vector(Lanes, index.precision)


@lower_builtin(gather, _Table, Vector)  # type: ignore[untyped-decorator]
def _gather(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    first, result = builder.extract_value(values[0], 0), ir.Constant(signature.return_type.machine_type, ir.Undefined)
    for lane in map(ir.IntType(32), range(result.type.count)):
        entry = builder.load(builder.gep(first, [builder.extract_element(values[1], lane)]))
        result = builder.insert_element(result, entry, lane)
    return result
