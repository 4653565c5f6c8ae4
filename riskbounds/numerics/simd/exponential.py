"""exp in plain arithmetic. A call to the C library's would take a pack's lanes one at a time."""

import math
from typing import Any

from llvmlite import ir
from numba.extending import intrinsic, register_jitable

from riskbounds.numerics.simd.lanes import where
from riskbounds.numerics.simd.packs import INDICES, PACK

# Adding this rounds to a whole number, which is then in the low bits of the sum.
_ROUNDER = 1.5 * 2**52
# log 2 in two parts. The first has so few bits that its multiples are exact.
_LOG_2, _LOG_2_REST = 0.6931471803691238, 1.9082149292705877e-10
_LOG2_E = 1 / math.log(2)
_C2, _C3, _C4, _C5, _C6, _C7, _C8, _C9, _C10, _C11, _C12, _C13 = (1 / math.factorial(k) for k in range(2, 14))


@intrinsic
def _power_of_two(_typing: Any, rounded: Any) -> Any:
    """2^n, from n + _ROUNDER."""

    def build(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        bits = INDICES.vector if rounded == PACK else ir.IntType(64)
        exponent = builder.add(builder.bitcast(arguments[0], bits), bits(1023))
        return builder.bitcast(builder.shl(exponent, bits(52)), arguments[0].type)

    return rounded(rounded), build


@register_jitable(error_model="numpy", _nrt=False, forceinline=True)
def exp(x: float) -> float:
    """For compiled code and x <= 0, within two units in the last place."""
    x = where(x < -746.0, -746.0, x)
    rounded = x * _LOG2_E + _ROUNDER
    n = rounded - _ROUNDER
    r = (x - n * _LOG_2) - n * _LOG_2_REST
    # Pairs of terms shorten the chain of dependent operations.
    s = r * r
    high = (_C8 + r * _C9) + s * ((_C10 + r * _C11) + s * (_C12 + r * _C13))
    low = (_C2 + r * _C3) + s * ((_C4 + r * _C5) + s * (_C6 + r * _C7))
    series = 1 + (r + s * (low + (s * s * s) * high))
    # 2^n alone would underflow before the product does.
    return series * _power_of_two(rounded + 128) * 2.0**-128
