"""Compiled kernels on disk. The cache only saves time, so no fault in it may stop a run or change a result.

Numba's own files would not do. They watch only the kernel's own source file, so an edited helper would go on
running as it was. And they have no checksum, so damaged machine code would be run.
"""

import contextlib
import hashlib
import pickle
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numba
from numba.core.caching import FunctionCache, NullCache
from numba.core.serialize import dumps

from riskbounds.numerics.kernel_sources import source_digest
from riskbounds.support.errors import Refusal
from riskbounds.support.files import write_cached

_CHECKSUM_BYTES = hashlib.sha256().digest_size


class _Files:
    """One file for each set of argument types, and no index, for which two processes could race."""

    def __init__(self, folder: Path, function: Callable[..., Any]) -> None:
        self._folder, self._name = folder, function.__qualname__
        self._module = Path(function.__code__.co_filename).stem
        self._current = f"{self._module}.{source_digest(function)}."

    def _path(self, key: Any) -> Path:
        variant = repr((self._name, key, numba.__version__, sys.implementation.cache_tag))
        return self._folder / f"{self._current}{hashlib.sha256(variant.encode()).hexdigest()[:16]}.nbc"

    def load(self, key: Any) -> Any:
        """None, which has the kernel compiled again, unless its file is whole."""
        try:
            content = self._path(key).read_bytes()
            checksum, payload = content[:_CHECKSUM_BYTES], content[_CHECKSUM_BYTES:]
            if hashlib.sha256(payload).digest() != checksum:
                return None
            saved_key, kernel = pickle.loads(payload)
        except OSError, ImportError, AttributeError:
            # The last two mean that it was compiled for a type that no longer exists.
            return None
        return kernel if saved_key == key else None

    def save(self, key: Any, kernel: Any) -> None:
        payload = dumps((key, kernel))
        write_cached(self._path(key), hashlib.sha256(payload).digest() + payload)
        for path in self._folder.glob(f"{self._module}.*.nb[ci]"):
            if not path.name.startswith(self._current):
                path.unlink(missing_ok=True)


class _Cache(FunctionCache):
    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        self._cache_file = _Files(Path(self.cache_path), function)

    def save_overload(self, signature: Any, kernel: Any) -> None:
        with contextlib.suppress(OSError, Refusal):
            super().save_overload(signature, kernel)


def cache_for(function: Callable[..., Any]) -> Any:
    """In the first writable one of NUMBA_CACHE_DIR, `__pycache__` and the user's cache folder, or nowhere."""
    try:
        return _Cache(function)
    except RuntimeError, OSError:
        return NullCache()
