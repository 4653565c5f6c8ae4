"""The array type, and the spacing of its numbers."""

import sys
from typing import Any

from numpy.typing import NDArray

Array = NDArray[Any]
EPS = sys.float_info.epsilon
