"""Elementary functions for kernels: on a number, a pack or a high-precision number."""

from collections.abc import Callable

import gmpy2

from riskbounds.numerics.simd import compile_as


def _elementary(name: str) -> Callable[[float], float]:
    exact = getattr(gmpy2, name)

    def function(x: float) -> float:
        return exact(x)

    function.__qualname__ = name
    compile_as(name, function)
    return function


log1p, sin, cos, sqrt, floor = map(_elementary, ["log1p", "sin", "cos", "sqrt", "floor"])
exp = _elementary("exp")
"""In a compiled kernel, only for x <= 0."""
