"""Many tables under one name. Python fills a named tuple with arrays, and kernels get a pointer to its tables.

Numba would pass the tuple itself as hundreds of numbers, in each call of each kernel, which is slow to compile.
"""

import hashlib
from typing import Any, TypeVar, get_args, get_origin

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.imputils import lower_getattr_generic
from numba.core.typing.templates import AttributeTemplate, infer_getattr
from numba.extending import lower_builtin, models, register_model, type_callable

from simmel.physics.engine.records import Record, Table, confined, table_of, table_type

_Tables = TypeVar("_Tables")


class Bundle(types.Type):  # type: ignore[misc]
    """A field that is declared a `Table` is one, a `Record` is its array's only row, and any other stays as it is."""

    def __init__(self, arrays: Any, dimension: int) -> None:
        self.layout, self.dimension = arrays.instance_class, dimension
        declared = self.layout.__annotations__.items()
        self.members = {name: self._member(kind, given) for (name, kind), given in zip(declared, arrays, strict=True)}
        # Kernels from separate compilations meet in one process, where equal names are taken for equal code.
        super().__init__(f"{self.layout.__name__}{dimension}_{hashlib.sha256(arrays.name.encode()).hexdigest()[:12]}")

    def _member(self, declared: Any, given: Any) -> Any:
        if isinstance(given, types.BaseNamedTuple):
            return Bundle(given, self.dimension)
        if get_origin(declared) is Table:
            return table_type(get_args(declared)[0], given, self.dimension)
        is_record = isinstance(declared, type) and issubclass(declared, Record)
        return table_type(declared, given, self.dimension).record if is_record else given


@register_model(Bundle)
class _BundleModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, bundle: Bundle) -> None:
        super().__init__(manager, bundle, _contents(manager, bundle).as_pointer())


def _contents(manager: Any, kind: Any) -> Any:
    """An inner bundle lies within the outer one."""
    if not isinstance(kind, Bundle):
        return manager.lookup(kind).get_value_type()
    return ir.LiteralStructType([_contents(manager, member) for member in kind.members.values()])


def bundled(arrays: _Tables, axes: tuple[int, ...]) -> _Tables:
    """For an entry point, on whose stack the result lives. The dimension is the length of `axes`."""
    raise TypeError("bundles exist only inside kernels")


@type_callable(bundled)  # type: ignore[untyped-decorator]
def _type_bundled(_: Any) -> Any:
    return lambda arrays, axes: Bundle(arrays, len(axes))


@lower_builtin(bundled, types.Any, types.Any)  # type: ignore[untyped-decorator]
def _bundled(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    bundle = cgutils.alloca_once(builder, context.get_value_type(signature.return_type).pointee)
    _put(context, builder, bundle, values[0], signature.args[0], signature.return_type)
    return bundle


def _put(context: Any, builder: Any, place: Any, value: Any, given: Any, wanted: Any) -> None:
    if not isinstance(wanted, Bundle):
        builder.store(value if given == wanted else table_of(context, builder, value, given, wanted), place)
        return
    for index, kinds in enumerate(zip(given, wanted.members.values(), strict=True)):
        _put(context, builder, cgutils.gep(builder, place, 0, index), builder.extract_value(value, index), *kinds)


@infer_getattr
class _Members(AttributeTemplate):  # type: ignore[misc]
    key = Bundle

    def generic_resolve(self, bundle: Bundle, name: str) -> Any:
        return bundle.members.get(name)


@lower_getattr_generic(Bundle)  # type: ignore[untyped-decorator]
def _member(context: Any, builder: Any, bundle: Bundle, pointer: Any, name: str) -> Any:
    place = cgutils.gep(builder, pointer, 0, list(bundle.members).index(name))
    return place if isinstance(bundle.members[name], Bundle) else confined(builder.load(place), "bundles")
