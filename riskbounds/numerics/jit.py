"""One definition, two arithmetics: compiled on float64 arrays, interpreted on arrays of 256-bit numbers."""

import functools
import hashlib
from collections.abc import Callable
from importlib.util import find_spec
from pathlib import Path
from typing import Any, cast

import numba
from numba.extending import register_jitable

from riskbounds.numerics.arrays import Array

_LOSSES = Path(find_spec("riskbounds.losses").origin).parent


def portable[Function: Callable[..., Any]](function: Function) -> Function:
    """Let kernels call `function`, which stays an ordinary Python function and must not allocate arrays."""
    # Without Numba's runtime there is no reference counting, which would cost more than the arithmetic.
    return cast(Function, register_jitable(error_model="numpy", _nrt=False)(function))


def inlined[Function: Callable[..., Any]](function: Function) -> Function:
    """As `portable`, for the small functions of an inner loop."""
    return cast(Function, register_jitable(error_model="numpy", _nrt=False, forceinline=True)(function))


def allocating[Function: Callable[..., Any]](function: Function) -> Function:
    """As `portable`, for a function that creates arrays."""
    return cast(Function, register_jitable(error_model="numpy", _nrt=True)(function))


@functools.cache
def _digest(folder: Path) -> str:
    sources = b"".join(path.read_bytes() for path in sorted(folder.rglob("*.py")))
    return hashlib.sha256(sources).hexdigest()[:8]


def compiled[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile `function` on first use and cache it on disk."""
    # Numba's cache watches only the kernel's own file, and would go on running an edited helper's old code.
    folders = {Path(__file__).parent, _LOSSES, Path(function.__code__.co_filename).parent}
    function.__qualname__ += "".join(sorted(map(_digest, folders)))
    # Fusing a product with a sum only drops a rounding. The other fast-math licences would void error bounds.
    return cast(
        Function, numba.njit(cache=True, nogil=True, error_model="numpy", fastmath={"contract"})(function)
    )


def kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """As `compiled`, but interpreted when the first argument is a high-precision array."""
    fast = compiled(function)

    def dispatch(first: Array, *others: Any) -> Any:
        return (function if first.dtype == object else fast)(first, *others)

    return cast(Function, dispatch)
