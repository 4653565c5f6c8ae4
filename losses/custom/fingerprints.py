"""Telling whether a user's function depends on its arguments alone, so that one trace of it can serve again."""

import dis
import functools
from collections.abc import Hashable
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np

_LIBRARIES = {"math", "numpy", "numpy.linalg", "torch", "torch.nn.functional"}
_BUILT_IN = (abs, dict, enumerate, float, int, len, list, max, min, pow, range, round, sum, tuple, zip)
_PURE_NAMES = {function.__name__ for function in _BUILT_IN}
_REACHING_OUT = {"IMPORT_NAME", "STORE_ATTR", "STORE_GLOBAL"}
_MAX_DEPTH = 8


class _Changeable(Exception):
    pass


@functools.lru_cache(maxsize=256)
def _globals_read(code: CodeType) -> tuple[str, ...]:
    if "random" in code.co_names:
        raise _Changeable
    names = []
    for one in dis.get_instructions(code):
        if one.opname in _REACHING_OUT or (one.opname == "STORE_DEREF" and one.argval in code.co_freevars):
            raise _Changeable
        if one.opname == "LOAD_GLOBAL":
            names.append(one.argval)
    inner = (name for value in code.co_consts if isinstance(value, CodeType) for name in _globals_read(value))
    return tuple(dict.fromkeys([*names, *inner]))


def _inputs(function: FunctionType) -> tuple[Any, ...]:
    names, known = _globals_read(function.__code__), function.__globals__
    if vars(function) or not all(name in known or name in _PURE_NAMES for name in names):
        raise _Changeable
    return (
        *map(known.get, names),
        *(cell.cell_contents for cell in function.__closure__ or ()),
        *(function.__defaults__ or ()),
        *(function.__kwdefaults__ or {}).values(),
    )


def _frozen(value: Any, depth: int) -> Hashable:
    if value is None or type(value) in (bool, int, float, str) or isinstance(value, np.number):
        return repr(value)
    if type(value) is tuple:
        return tuple([_frozen(part, depth) for part in value])
    home = value.__name__ if isinstance(value, ModuleType) else callable(value) and value.__module__
    if home in _LIBRARIES and not isinstance(value, type):
        return value
    if isinstance(value, FunctionType) and depth < _MAX_DEPTH:
        return value.__code__, _frozen(_inputs(value), depth + 1)
    raise _Changeable


def fingerprint(*functions: Any) -> Hashable | None:
    """It changes with anything that these functions can read. None if that cannot be told.

    They may read numbers, text, tuples, math, NumPy, torch, and other functions of the same kind.
    """
    try:
        return _frozen(functions, 0)
    except _Changeable, AttributeError, ValueError:
        return None
