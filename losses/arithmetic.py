"""One definition, two arithmetics: compiled on float64 arrays, interpreted on arrays of 256-bit numbers."""

import functools
import hashlib
import math
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import gmpy2
import numba
import numpy as np
from numba.extending import overload, register_jitable
from numpy.typing import NDArray

from riskbounds.losses import exponential
from riskbounds.losses.lanes import lane_of, with_lane
from riskbounds.losses.packs import PACK, WIDTH, define, llvm_function

Array = NDArray[Any]
Function = TypeVar("Function", bound=Callable[..., Any])

EPS = float(np.finfo(np.float64).eps)
PRECISE_BITS = 256


def portable(function: Function) -> Function:
    """Let kernels call `function`, which stays an ordinary Python function and must not allocate arrays."""
    # Without Numba's runtime there is no reference counting, which would cost more than the arithmetic.
    return cast(Function, register_jitable(error_model="numpy", _nrt=False)(function))


def inlined(function: Function) -> Function:
    """As `portable`, for the small functions of an inner loop."""
    return cast(Function, register_jitable(error_model="numpy", _nrt=False, forceinline=True)(function))


def allocating(function: Function) -> Function:
    """As `portable`, for a function that creates arrays."""
    return cast(Function, register_jitable(error_model="numpy", _nrt=True)(function))


@functools.cache
def _digest(folder: Path) -> str:
    sources = b"".join(path.read_bytes() for path in sorted(folder.glob("*.py")))
    return hashlib.sha256(sources).hexdigest()[:8]


def compiled(function: Function) -> Function:
    """Compile `function` on first use and cache it on disk."""
    # Numba's cache watches only the kernel's own file, and would go on running an edited helper's old code.
    folders = {Path(__file__).parent, Path(function.__code__.co_filename).parent}
    function.__qualname__ += "".join(sorted(map(_digest, folders)))
    # Fusing a product with a sum only drops a rounding. The other fast-math licences would void error bounds.
    return cast(
        Function, numba.njit(cache=True, nogil=True, error_model="numpy", fastmath={"contract"})(function)
    )


def kernel(function: Function) -> Function:
    """As `compiled`, but interpreted when the first argument is a high-precision array."""
    fast = compiled(function)

    def dispatch(first: Array, *others: Any) -> Any:
        return (function if first.dtype == object else fast)(first, *others)

    return cast(Function, dispatch)


def high_precision() -> Any:
    """The context in which arrays from `precise` keep all their bits."""
    return gmpy2.context(precision=PRECISE_BITS)


def precise(values: Array) -> Array:
    """The same numbers, exactly, as an array of high-precision ones."""
    return np.frompyfunc(lambda number: gmpy2.mpfr(number, PRECISE_BITS), 1, 1)(values)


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
