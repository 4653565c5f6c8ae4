"""Sharing the rows of a large batch among threads."""

import contextlib
import contextvars
import functools
import itertools
import os
import sys
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from typing import Any

# The kernels call SciPy's BLAS, which a limit reaches only once it is loaded.
import scipy.linalg  # noqa: F401
from threadpoolctl import ThreadpoolController

from riskbounds.numerics.arrays import Array
from riskbounds.support.machine import cores

# In multiply-adds on packs. Handing work to a thread takes less than half as long.
_WORTH_A_THREAD = 1e7
_THREADED_PRODUCT = 2**18

_alone = contextvars.ContextVar("alone", default=False)


@functools.cache
def _blas() -> Any:
    return ThreadpoolController().select(user_api="blas")


@functools.lru_cache(maxsize=1)
def _libraries(_modules: int) -> ThreadpoolController:
    """Looking for them takes as long as a small claim's search. Only an import brings a new one."""
    return ThreadpoolController()


@contextlib.contextmanager
def one_thread() -> Iterator[None]:
    """For BLAS, OpenMP and the kernels."""
    with _libraries(len(sys.modules)).limit(limits=1), _alone.set(True):
        yield


def _allowed_threads() -> int:
    """As many as BLAS may use. Apple's BLAS does not say, and then all cores serve."""
    limits = (library.num_threads for library in _blas().lib_controllers)
    return 1 if _alone.get() else min(limits, default=cores())


@functools.lru_cache(maxsize=1)
def _pool_of(_process: int) -> ThreadPoolExecutor:
    """Starting a thread can take a tenth of a job, so they are kept. A forked process has none of them."""
    return ThreadPoolExecutor(os.cpu_count())


def product(left: Array, right: Array) -> Array:
    """On one thread. Those of BLAS would go on spinning, on the cores that `share_rows` is about to use."""
    if left.size * right.shape[1] < _THREADED_PRODUCT:
        return left @ right
    with _blas().limit(limits=1):
        return left @ right


def share_rows(task: Callable[[int, int], None], rows: int, tile: int, work: float) -> None:
    """Call `task(first, last)` on ranges of whole tiles, so that no result depends on the number of threads."""
    tiles = -(-rows // tile)
    threads = int(min(tiles, work / _WORTH_A_THREAD))
    if threads > 1:
        threads = min(threads, _allowed_threads())
    if threads <= 1:
        return task(0, rows)
    edges = [min(tile * (tiles * share // threads), rows) for share in range(threads + 1)]
    first, *others = itertools.pairwise(edges)
    with _blas().limit(limits=1):
        started = [_pool_of(os.getpid()).submit(task, *span) for span in others]
        try:
            task(*first)
        finally:
            wait(started)
    for one in started:
        one.result()
