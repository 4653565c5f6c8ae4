"""Arrays of high-precision numbers, on which kernels run to confirm a counterexample."""

from typing import Any

import gmpy2
import numpy as np

from riskbounds.numerics.arrays import Array

PRECISE_BITS = 256


def high_precision() -> Any:
    """The context in which arrays from `precise` keep all their bits."""
    return gmpy2.context(precision=PRECISE_BITS)


def precise(values: Array) -> Array:
    """The same numbers, exactly, as an array of high-precision ones."""
    return np.frompyfunc(lambda number: gmpy2.mpfr(number, PRECISE_BITS), 1, 1)(values)
