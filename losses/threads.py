"""Sharing the rows of a large batch among threads."""

import functools
import itertools
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

# The kernels call SciPy's BLAS, which a limit reaches only once it is loaded.
import scipy.linalg  # noqa: F401
from threadpoolctl import ThreadpoolController

# In multiply-adds. Starting a thread takes about as long as a tenth of this.
_WORTH_A_THREAD = 2e6


@functools.cache
def _blas() -> Any:
    return ThreadpoolController().select(user_api="blas")


def spread(task: Callable[[int, int], None], rows: int, tile: int, work: float) -> None:
    """Call `task(first, last)` on ranges of whole tiles, so that no result depends on the number of threads.

    It takes as many threads as BLAS may, so whatever limits that, as the check of a claim does, limits this too.
    """
    tiles = -(-rows // tile)
    threads = int(min(tiles, work / _WORTH_A_THREAD))
    if threads > 1:
        threads = min(threads, min((library.num_threads for library in _blas().lib_controllers), default=1))
    if threads <= 1:
        return task(0, rows)
    edges = [min(tile * (tiles * share // threads), rows) for share in range(threads + 1)]
    first, *others = itertools.pairwise(edges)
    with _blas().limit(limits=1), ThreadPoolExecutor(len(others)) as pool:
        started = [pool.submit(task, *span) for span in others]
        task(*first)
        for one in started:
            one.result()
