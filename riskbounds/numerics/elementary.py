"""Elementary functions for kernels: on a number, a pack or a high-precision number."""

import math
from collections.abc import Callable
from typing import Any

import gmpy2
from numba.extending import overload

from riskbounds.numerics.simd import exponential
from riskbounds.numerics.simd.lanes import lane_of, with_lane
from riskbounds.numerics.simd.packs import PACK, WIDTH, define, llvm_function


def _lane_by_lane(native: Any) -> Any:
    def apply(x: Any) -> Any:
        result, value = x, 0.0
        for lane in range(WIDTH):
            # Spare lanes repeat the last run, and a call costs more than this test.
            if lane == 0 or lane_of(x, lane) != lane_of(x, lane - 1):
                value = native(lane_of(x, lane))
            result = with_lane(result, lane, value)
        return result

    return apply


def _elementary(name: str, native: Any = None) -> Callable[[float], float]:
    """`native`, if given, takes packs too."""
    single, exact = native or getattr(math, name), getattr(gmpy2, name)

    def function(x: float) -> float:
        return exact(x)

    def implementation(x: Any) -> Any:
        return _lane_by_lane(single) if x == PACK and not native else lambda x: single(x)

    function.__qualname__ = name
    overload(function, strict=False, jit_options={"forceinline": True, "_nrt": False})(implementation)
    return function


define(math.sqrt, 1, PACK, PACK, llvm_function("sqrt"))
define(math.floor, 1, PACK, PACK, llvm_function("floor"))
log1p, sin, cos = map(_elementary, ["log1p", "sin", "cos"])
sqrt, floor = _elementary("sqrt", math.sqrt), _elementary("floor", math.floor)
exp = _elementary("exp", exponential.exp)
