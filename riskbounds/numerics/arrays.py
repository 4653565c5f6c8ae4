"""The array type, the spacing of its numbers, and computing a large one in parts."""

import math
import sys
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
EPS = sys.float_info.epsilon
TINY = math.ulp(0.0)
"""The least positive float, and the most that an underflow loses."""
BATCH = 1 << 21
"""How many numbers one batch of evaluations may produce."""


def in_parts(compute: Callable[[slice], Array], rows: int, most: int) -> Array:
    """All rows of a result, at most that many at a time."""
    step = max(most, 1)
    parts = [compute(slice(first, first + step)) for first in range(0, rows, step)]
    return parts[0] if len(parts) == 1 else np.concatenate(parts)
