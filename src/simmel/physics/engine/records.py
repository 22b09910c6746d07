"""Named fields over flat arrays, so that kernels can write `bodies[i].x += ...` at the cost of a load and a store.

A record class lists its fields. Its table is an array of shape (records, fields, lanes) if the fields are `Lanes`,
or (records, fields) if they are scalars that all lanes share. In a kernel, tables and records are bare pointers.
"""

import operator
from typing import Annotated, Any, ClassVar, NamedTuple, Protocol, TypeVar, cast

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.imputils import lower_getattr_generic, lower_setattr_generic
from numba.core.typing.templates import AttributeTemplate, infer_getattr
from numba.extending import lower_builtin, models, register_model, type_callable
from numpy.typing import NDArray

from simmel.physics.engine.formulas import Vec, VecType
from simmel.physics.engine.lanes import Bits, Lanes, Vector, fenced

_LONG = 16
"""Records this long are padded if need be. At a round length, one field of all would vie for one place in the cache."""

Array = NDArray[Any]
_Row_co = TypeVar("_Row_co", covariant=True)


class Table(Protocol[_Row_co]):
    """Records side by side, as a kernel sees them."""

    def __getitem__(self, index: int) -> _Row_co: ...
    def __len__(self) -> int: ...


class Span(NamedTuple):
    """Marks a field that is a `Vec`, with so many components in the plane and in space.

    It has room for the larger number, so that a layout does not depend on the dimension. With `first`, it is only
    another name for the fields from that one on.
    """

    flat: int
    solid: int
    first: str | None = None


Point = Annotated[Vec, Span(2, 3)]
Spin = Annotated[Vec, Span(1, 3)]
Frame = Annotated[Vec, Span(4, 9)]
Tensor = Annotated[Vec, Span(1, 9)]
Quaternion = Annotated[Vec, Span(1, 4)]


class Record:
    """The base of record classes."""

    fields: ClassVar[dict[str, int]]
    vectors: ClassVar[dict[str, tuple[int, Span]]]

    def __init_subclass__(cls) -> None:
        cls.fields, cls.vectors = {}, {}
        for name, annotation in cls.__annotations__.items():
            span = getattr(annotation, "__metadata__", [None])[0]
            if span:
                cls.vectors[name] = cls.fields[span.first] if span.first else len(cls.fields), span
            for slot in [name] if not span else [] if span.first else [f"{name}_{n}" for n in range(span.solid)]:
                cls.fields[slot] = len(cls.fields)
        if len(cls.fields) >= _LONG and len(cls.fields) % 4 == 0:
            cls.fields["padding"] = len(cls.fields)


class _Record(types.Type):  # type: ignore[misc]
    def __init__(self, layout: type[Record], element: Any, dimension: int) -> None:
        self.layout, self.element, self.dimension = layout, element, dimension
        self.memory = "lanes" if isinstance(element, Vector) else layout.__name__
        super().__init__(f"{layout.__name__}{dimension}[{element}]")

    def field_type(self, name: str) -> Any:
        if name not in self.layout.vectors:
            return self.element if name in self.layout.fields else None
        span = self.layout.vectors[name][1]
        return VecType(span.flat if self.dimension == 2 else span.solid, self.element.precision)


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


def table_type(layout: type[Record], array: Any, dimension: int) -> _Table:
    """The Numba type of the records that an array of this type holds."""
    element = Vector(Lanes, array.dtype.bitwidth) if array.ndim == 3 else array.dtype
    return _Table(_Record(layout, element, dimension))


def table_of(context: Any, builder: Any, value: Any, given: Any, wanted: Any) -> Any:
    """Emit code that views an array as a table, or as its first record."""
    array = context.make_array(given)(context, builder, value)
    first = builder.bitcast(array.data, context.get_value_type(getattr(wanted, "record", wanted)))
    if isinstance(wanted, _Record):
        return first
    return cgutils.make_anonymous_struct(builder, [first, builder.extract_value(array.shape, 0)])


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
        return record.field_type(name)


def _slots(builder: Any, record: _Record, pointer: Any, name: str) -> list[Any]:
    layout = record.layout
    first, count = (
        (layout.fields[name], 1) if name in layout.fields else (layout.vectors[name][0], record.field_type(name).length)
    )
    return [builder.gep(pointer, [ir.IntType(32)(slot)]) for slot in range(first, first + count)]


def confined(access: Any, memory: str) -> Any:
    """Tell the optimiser that a load or a store cannot touch memory of another name."""
    add, zero = access.module.add_metadata, ir.IntType(64)(0)
    kind = add([memory, add(["records"]), zero])
    access.set_metadata("tbaa", add([kind, kind, zero]))
    return access


@lower_getattr_generic(_Record)  # type: ignore[untyped-decorator]
def _get(context: Any, builder: Any, record: _Record, pointer: Any, name: str) -> Any:
    values = [confined(builder.load(slot, align=4), record.memory) for slot in _slots(builder, record, pointer, name)]
    return values[0] if name in record.layout.fields else cgutils.pack_array(builder, values)


@lower_setattr_generic(_Record)  # type: ignore[untyped-decorator]
def _set(context: Any, builder: Any, signature: Any, values: Any, name: str) -> None:
    record = signature.args[0]
    value = context.cast(builder, values[1], signature.args[1], record.field_type(name))
    for index, slot in enumerate(_slots(builder, record, values[0], name)):
        part = value if name in record.layout.fields else builder.extract_value(value, index)
        part = fenced(builder, part) if isinstance(record.element, Vector) else part
        confined(builder.store(part, slot, align=4), record.memory)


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
