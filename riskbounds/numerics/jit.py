"""One definition, two arithmetics: compiled on float64 arrays, interpreted on arrays of 256-bit numbers."""

from collections.abc import Callable
from typing import Any, cast

import numba
from numba.extending import register_jitable

from riskbounds.numerics.arrays import Array
from riskbounds.numerics.kernel_cache import cache_for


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


def _on_disk[Function: Callable[..., Any]](function: Function, **options: Any) -> Function:
    dispatcher = numba.njit(error_model="numpy", **options)(function)
    # Numba has no public way to give a function a cache of another kind.
    dispatcher._cache = cache_for(function)
    return cast(Function, dispatcher)


def compiled[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile `function` on first use and cache it on disk."""
    # Fusing a product with a sum only drops a rounding. The other fast-math licences would void error bounds.
    return _on_disk(function, nogil=True, fastmath={"contract"})


def compiled_as_written[Function: Callable[..., Any]](function: Function) -> Function:
    """As `compiled`, with every operation rounded on its own, for code that reasons about single roundings."""
    return _on_disk(function)


def broadcasting(function: Callable[..., Any], types: str, layout: str) -> Any:
    """Compile `function` as written into a NumPy ufunc, now. `types` and `layout` are as in `guvectorize`."""
    ufunc = numba.guvectorize(layout, is_dynamic=False)(function)
    ufunc.gufunc_builder.nb_func.cache = cache_for(function)
    ufunc.add(types)
    return ufunc.build_ufunc().ufunc


def kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """As `compiled`, but interpreted when the first argument is a high-precision array."""
    fast = compiled(function)

    def dispatch(first: Array, *others: Any) -> Any:
        return (function if first.dtype == object else fast)(first, *others)

    return cast(Function, dispatch)
