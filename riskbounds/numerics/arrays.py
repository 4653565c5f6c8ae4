"""The array type, and the spacing of its numbers."""

import math
import sys
from typing import Any

from numpy.typing import NDArray

Array = NDArray[Any]
EPS = sys.float_info.epsilon
TINY = math.ulp(0.0)
"""The least positive float, and the most that an underflow loses."""
