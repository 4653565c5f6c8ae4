"""Choosing between lanes, and moving numbers into and out of them.

Each function's body says what it means for a single lane, which is how high-precision code runs. What follows
the body compiles it for a pack.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.imputils import impl_ret_borrowed
from numba.extending import intrinsic, lower_builtin, overload, type_callable
from numba.np.arrayobj import populate_array

from riskbounds.numerics.simd.packs import INDICES, MASK, PACK, WIDTH, PackType, assembled, define

_CACHE_LINE = 64


def where(condition: Any, one: Any, other: Any) -> Any:
    if isinstance(condition, np.ndarray):
        return np.where(condition, one, other)
    return one if condition else other


@type_callable(where)
def _type_where(typing: Any) -> Any:
    def typed(condition: Any, one: Any, other: Any) -> Any:
        result = types.unliteral(typing.unify_pairs(one, other))
        if condition == MASK and not isinstance(result, PackType):
            result = PACK
        return result(condition, result, result)

    return typed


lower_builtin(where, types.Any, types.Any, types.Any)(
    lambda _context, builder, _sign, given: builder.select(*given)
)


def anywhere(condition: Any) -> bool:
    return bool(condition)


def _any_bit(builder: Any, mask: Any) -> Any:
    bits = ir.IntType(WIDTH)
    return builder.icmp_unsigned("!=", builder.bitcast(mask, bits), bits(0))


define(anywhere, 1, MASK, types.boolean, _any_bit)
overload(anywhere, strict=False)(lambda condition: None if condition == MASK else lambda condition: condition)


def width(like: Any) -> int:
    """How many rows of such an array go in a pack."""
    return 1


overload(width, strict=False)(lambda like: lambda like: WIDTH)


def lane_of(pack: Any, lane: int) -> Any:
    return pack


type_callable(lane_of)(lambda _typing: lambda pack, lane: pack.element(pack, types.intp))
lower_builtin(lane_of, PackType, types.intp)(
    lambda _context, builder, _sign, given: builder.extract_element(*given)
)


def with_lane(pack: Any, lane: int, value: Any) -> Any:
    return value


type_callable(with_lane)(lambda _typing: lambda pack, lane, value: PACK(PACK, types.intp, types.float64))


@lower_builtin(with_lane, PACK, types.intp, types.float64)
def _lower_with_lane(_context: Any, builder: Any, _signature: Any, given: Any) -> Any:
    pack, lane, value = given
    return builder.insert_element(pack, value, lane)


def rows_from(first: int, stop: int) -> Any:
    """The indices of a pack's rows. Lanes beyond the last row repeat it."""
    return first


type_callable(rows_from)(lambda _typing: lambda first, stop: INDICES(types.intp, types.intp))


@lower_builtin(rows_from, types.intp, types.intp)
def _lower_rows_from(_context: Any, builder: Any, _signature: Any, given: Any) -> Any:
    first, last = given[0], builder.sub(given[1], cgutils.intp_t(1))
    rows = (builder.add(first, cgutils.intp_t(lane)) for lane in range(WIDTH))
    return assembled(
        builder, INDICES, [builder.select(builder.icmp_signed("<", row, last), row, last) for row in rows]
    )


def take(values: Any, indices: Any) -> Any:
    return values[indices]


@type_callable(take)
def _type_take(_typing: Any) -> Any:
    return lambda values, indices: (INDICES if isinstance(values.dtype, types.Integer) else PACK)(
        values, INDICES
    )


@lower_builtin(take, types.Array, INDICES)
def _lower_take(context: Any, builder: Any, signature: Any, given: Any) -> Any:
    """Single loads, which are faster than the processor's gather."""
    source, kind, lanes = signature.args[0], signature.return_type, []
    values = context.make_array(source)(context, builder, given[0])
    for lane in range(WIDTH):
        index = builder.extract_element(given[1], cgutils.int32_t(lane))
        value = builder.load(cgutils.get_item_pointer(context, builder, source, values, [index]))
        lanes.append(context.cast(builder, value, source.dtype, kind.element))
    return assembled(builder, kind, lanes)


def zero_packs(count: int, like: Any) -> Any:
    return np.zeros(count, dtype=like.dtype)


@intrinsic
def _as_packs(_typing: Any, numbers: Any, count: Any) -> Any:
    """A view from the first cache line in `numbers`. A load across two lines would take twice as long."""
    kind = types.Array(PACK, 1, "C", aligned=False)

    def build(context: Any, builder: Any, signature: Any, given: Any) -> Any:
        source = context.make_array(signature.args[0])(context, builder, given[0])
        packs, size = context.make_array(kind)(context, builder), cgutils.intp_t(8 * WIDTH)
        past = builder.and_(builder.neg(builder.ptrtoint(source.data, size.type)), size.type(_CACHE_LINE - 1))
        start = cgutils.pointer_add(builder, source.data, past, packs.data.type)
        populate_array(packs, start, [given[1]], [size], size, source.meminfo)
        return impl_ret_borrowed(context, builder, kind, packs._getvalue())

    return kind(numbers, types.intp), build


overload(zero_packs, strict=False)(
    lambda count, like: lambda count, like: _as_packs(np.zeros(count * WIDTH + _CACHE_LINE // 8), count)
)
