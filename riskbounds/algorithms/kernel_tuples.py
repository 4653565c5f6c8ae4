"""Moving a NamedTuple of any length out of an array and back, in Python and in a kernel."""

from typing import Any

from numba import types
from numba.core import cgutils
from numba.extending import lower_builtin, type_callable
from numba.np.arrayobj import load_item, store_item

from riskbounds.numerics.arrays import Array


def gather(kind: Any, values: Array, first: int, stride: int) -> Any:
    """The NamedTuple `kind` whose fields are values[first], values[first + stride], and so on."""
    return kind(*values[first::stride][: len(kind._fields)])


def scatter(fields: Any, values: Array, first: int, stride: int) -> None:
    """Write a NamedTuple to the places that `gather` reads."""
    for i, field in enumerate(fields):
        values[first + i * stride] = field


@type_callable(gather)
def _type_gather(_typing: Any) -> Any:
    def typed(kind: Any, values: Any, first: Any, stride: Any) -> Any:
        fields = [values.dtype] * len(kind.instance_class._fields)
        return types.BaseTuple.from_types(fields, kind.instance_class)(kind, values, types.intp, types.intp)

    return typed


@type_callable(scatter)
def _type_scatter(_typing: Any) -> Any:
    return lambda fields, values, first, stride: types.none(fields, values, types.intp, types.intp)


def _places(context: Any, builder: Any, array: Any, given: Any, count: int) -> list[Any]:
    _, values, first, stride = given
    source = context.make_array(array)(context, builder, values)
    indices = (builder.add(first, builder.mul(stride, cgutils.intp_t(i))) for i in range(count))
    return [cgutils.get_item_pointer(context, builder, array, source, [index]) for index in indices]


@lower_builtin(gather, types.NamedTupleClass, types.Array, types.intp, types.intp)
def _lower_gather(context: Any, builder: Any, signature: Any, given: Any) -> Any:
    kind, array = signature.return_type, signature.args[1]
    places = _places(context, builder, array, given, len(kind))
    return context.make_tuple(builder, kind, [load_item(context, builder, array, place) for place in places])


@lower_builtin(scatter, types.BaseNamedTuple, types.Array, types.intp, types.intp)
def _lower_scatter(context: Any, builder: Any, signature: Any, given: Any) -> Any:
    kind, array = signature.args[:2]
    for i, place in enumerate(_places(context, builder, array, given, len(kind))):
        field = context.cast(builder, builder.extract_value(given[0], i), kind[i], array.dtype)
        store_item(context, builder, array, field, place)
    return context.get_dummy_value()
