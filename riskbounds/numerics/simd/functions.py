"""The compiled side of the elementary functions, for a number or a pack."""

import math
from collections.abc import Callable
from typing import Any

from numba.extending import overload

from riskbounds.numerics.simd.exponential import exp
from riskbounds.numerics.simd.lanes import lane_of, with_lane
from riskbounds.numerics.simd.packs import PACK, WIDTH, define, llvm_function

define(math.sqrt, 1, PACK, PACK, llvm_function("sqrt"))
define(math.floor, 1, PACK, PACK, llvm_function("floor"))
_WHOLE_PACKS: dict[str, Any] = {"sqrt": math.sqrt, "floor": math.floor, "exp": exp}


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


def compile_as(name: str, function: Callable[[float], float]) -> None:
    """In a kernel, let `function` stand for the function of `math` with this name."""
    single = _WHOLE_PACKS.get(name) or getattr(math, name)

    def implementation(x: Any) -> Any:
        return _lane_by_lane(single) if x == PACK and name not in _WHOLE_PACKS else lambda x: single(x)

    overload(function, strict=False, jit_options={"forceinline": True, "_nrt": False})(implementation)
