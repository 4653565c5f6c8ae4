"""Less work for Python's garbage collector while a claim is searched."""

import contextlib
import gc
from collections.abc import Iterator

_THRESHOLD = 600_000


@contextlib.contextmanager
def collecting_less() -> Iterator[None]:
    """A search keeps many formulas alive and makes few cycles, so most collections would find nothing.

    As a decorator, it lasts until those formulas have been freed.
    """
    before = gc.get_threshold()
    if not 0 < before[0] < _THRESHOLD:
        # The program, or another search, has seen to it.
        yield
        return
    gc.set_threshold(_THRESHOLD, *before[1:])
    try:
        yield
    finally:
        gc.set_threshold(*before)
